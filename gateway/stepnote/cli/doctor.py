"""`stepnote doctor`: one line a check. It downloads nothing and loads no model."""

import asyncio
import platform
import shutil
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Literal, NamedTuple

from stepnote import hub
from stepnote.errors import InputError, ModelError
from stepnote.exports.wording import one_line
from stepnote.settings import cache_folder, load_settings
from stepnote.settings.schema import Role, Settings

# Those with compiled parts, which are the ones that break: each module and its distribution.
_LIBRARIES = {
    "av": "av",
    "onnxruntime": "onnxruntime",
    "faiss": "faiss-cpu",
    "faster_whisper": "faster-whisper",
    "torch": "torch",
    "sentence_transformers": "sentence-transformers",
}
_SERVABLE = ("vlm", "aggregator", "expstar", "speech")
_GB = 10**9
_MEMORY = 8 * _GB
_DISK_FOR_MODELS = 10 * _GB
_DISK_FOR_RUNS = 1 * _GB
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_PATIENCE = 60  # seconds for one tiny request


class _Check(NamedTuple):
    status: Literal["ok", "note", "FAIL"]
    subject: str
    finding: str


def main(arguments: Namespace) -> int:
    broken = False
    for status, subject, finding in _checks(arguments.profile):
        print(f"{status:<4}  {subject}: {one_line(finding)}", flush=True)
        broken |= status == "FAIL"
    return int(broken)


def _checks(profile: str | None) -> Iterator[_Check]:
    yield _Check("ok", "python", f"{platform.python_version()}, stepnote {version('stepnote')}")
    yield from (_library(module, package) for module, package in _LIBRARIES.items())
    yield _memory()
    try:
        settings = load_settings(profile)
    except InputError as error:
        yield _Check("FAIL", "settings", str(error))
        return
    yield _Check("ok", "settings", f"the {settings.profile} profile")

    from huggingface_hub.constants import HF_HUB_CACHE

    from stepnote.annotator.wiring import role_named

    roles = {name: role_named(settings, name) for name in (*_SERVABLE, "embedder", "frames")}
    missing = any(not role.url and not hub.cached(role.model) for role in roles.values())
    wanted = _DISK_FOR_MODELS if missing else _DISK_FOR_RUNS
    if missing:  # otherwise it is only read, and may well be a read-only volume
        yield _disk("model cache", Path(HF_HUB_CACHE), "HF_HUB_CACHE", wanted)
    yield _disk("stepnote cache", cache_folder(), "STEPNOTE_CACHE", wanted)
    for name, role in roles.items():
        yield asyncio.run(_served(name, role, settings)) if role.url else _in_process(name, role)


def _library(module: str, package: str) -> _Check:
    # In a child each: a bad build crashes its process, and so does FAISS beside torch on macOS.
    child = subprocess.run(
        [sys.executable, "-P", "-c", f"import {module}"],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if child.returncode == 0:
        return _Check("ok", package, "imports")
    cause = (child.stderr.strip().splitlines() or ["it crashed"])[-1][:200]
    remedy = f"run `pip install --force-reinstall {package}`"
    return _Check("FAIL", package, f"It cannot be imported ({cause}); {remedy}.")


def _memory() -> _Check:
    import psutil

    total = psutil.virtual_memory().total
    with suppress(OSError, ValueError):  # no container, or no limit
        total = min(total, int(_CONTAINER_LIMIT.read_bytes()))
    size = f"{total / _GB:.1f} GB"
    if total >= _MEMORY:
        return _Check("ok", "memory", size)
    remedy = "close other programs, or give the roles a server with STEPNOTE_VLM__URL and the like"
    return _Check("note", "memory", f"{size}, and {_MEMORY // _GB} GB is wanted; {remedy}.")


def _disk(subject: str, folder: Path, variable: str, wanted: int) -> _Check:
    remedy = f"set {variable} to another folder"
    try:
        existing = next((p for p in (folder, *folder.absolute().parents) if p.exists()), folder)
        tempfile.TemporaryFile(dir=existing).close()
        free = shutil.disk_usage(existing).free
    except OSError as error:
        return _Check(
            "FAIL", subject, f"Nothing can be written in {folder} ({error.strerror}); {remedy}."
        )
    room = f"{free / _GB:.1f} GB free in {folder}"
    if free >= wanted:
        return _Check("ok", subject, room)
    return _Check("note", subject, f"{room}; make room for {wanted // _GB} GB, or {remedy}.")


def _in_process(name: str, role: Role) -> _Check:
    from huggingface_hub.utils import validate_repo_id  # type: ignore[attr-defined]

    if hub.cached(role.model):
        return _Check("ok", name, f"{role.model} is cached")
    try:
        validate_repo_id(role.model)
    except ValueError:
        setting = "EMBEDDER__IMAGE_MODEL" if name == "frames" else f"{name.upper()}__MODEL"
        cause = f"{role.model} is neither a folder nor a model's name"
        return _Check("FAIL", name, f"{cause}; correct STEPNOTE_{setting}.")
    return _Check("note", name, f"{role.model} is not cached; the first run downloads it.")


async def _served(name: str, role: Role, settings: Settings) -> _Check:
    from stepnote.pipeline.ports import BadReply

    variable = f"STEPNOTE_{name.upper()}"
    try:
        async with asyncio.timeout(_PATIENCE):
            await _tiny_request(name, settings)
    except TimeoutError:
        cause = f"{role.url} gave no answer in {_PATIENCE} s"
        return _Check("FAIL", name, f"{cause}; check the server, or correct {variable}__URL.")
    except BadReply as error:
        remedy = f"check that {variable}__URL and {variable}__MODEL suit this role"
        return _Check("FAIL", name, f"{role.model} is not usable ({error}); {remedy}.")
    except ModelError as error:
        return _Check("FAIL", name, str(error))
    return _Check("ok", name, f"{role.model} answers at {role.url}")


async def _tiny_request(name: str, settings: Settings) -> None:
    """Of the kind that a run makes of this role."""
    import numpy as np
    from PIL import Image

    from stepnote.annotator.wiring import Backends
    from stepnote.pipeline.ports import Message

    sees = name == "vlm" or (name == "expstar" and settings.clip.most_frames > 0)
    images = [Image.new("RGB", (64, 64), "white")] if sees else []
    question = [Message("user", "Is snow white? Answer Yes or No.", images)]
    async with Backends(settings) as backends:
        models = backends.models
        if name == "speech":
            silence = np.zeros(16_000, np.float32)
            await models.speech.transcribe(silence, language="en", translate=False)
        elif name == "expstar":
            await models.expstar.choose(question, ["Yes", "No"])
        else:
            await getattr(models, name).write(question, max_tokens=8, temperature=0, seed=0)
