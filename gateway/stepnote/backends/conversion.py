"""Quantises a downloaded model once, in a child process that gives its memory back."""

import hashlib
import logging
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from stepnote.backends import hub
from stepnote.errors import ModelError
from stepnote.settings import cache_folder

log = logging.getLogger(__name__)

Command = Callable[[Path, Path], list[str]]


def _onnx_int8(source: Path, target: Path) -> list[str]:
    # Blocks of 32: activations quantised more coarsely break small models, with no error.
    return [
        *("onnxruntime_genai.models.builder", "-p", "int8", "-e", "cpu"),
        *("-i", str(source), "-o", str(target), "-c", str(target / "scratch")),
        *("--extra_options", "block_size=32", "prune_lm_head=true", "hf_token=false"),
    ]


def _whisper_int8(source: Path, target: Path) -> list[str]:
    return [
        *("ctranslate2.converters.transformers", "--quantization", "int8"),
        *("--model", str(source), "--output_dir", str(target)),
        *("--copy_files", "tokenizer.json", "preprocessor_config.json"),
    ]


def quantised_chat(model: str) -> Path:
    return _converted(model, _onnx_int8)


def quantised_whisper(model: str) -> Path:
    return _converted(model, _whisper_int8)


def _converted(model: str, command: Command) -> Path:
    recipe = f"{hub.revision(model)} {command(Path('source'), Path('target'))}"
    name = f"{Path(model).name}-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}"
    folder = cache_folder() / "models" / name
    if folder.is_dir():
        return folder
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not folder.is_dir():
            log.warning("Quantising %s, once; this takes about a minute.", model)
            _convert(model, command, folder)
    return folder


def _convert(model: str, command: Command, folder: Path) -> None:
    partial = Path(f"{folder}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    try:
        result = subprocess.run(
            [sys.executable, "-P", "-m", *command(hub.fetch(model), partial)],
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=os.environ | {"HF_HUB_OFFLINE": "1", "PYTHONUTF8": "1"},
        )
        if result.returncode != 0:
            said = result.stderr.strip().splitlines() if result.returncode > 0 else []
            cause = said[-1][:200] if said else "the system stopped the converter"
            raise ModelError(
                f"{model} could not be quantised ({cause}); free some memory and disk space, "
                "then run again."
            )
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)
