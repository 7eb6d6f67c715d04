"""Finds a model's files: in a folder, in the Hugging Face cache, or by download."""

import logging
from pathlib import Path

from stepnote.errors import ModelError

log = logging.getLogger(__name__)

# Weights in safetensors only: the other formats are duplicates, and pickles can run code.
_WANTED = ["*.json", "*.txt", "*.jinja", "*.model", "model*.safetensors"]
_UNWANTED = ["onnx/*", "openvino/*", "runs/*", "*.fp32*"]


def cached(model: str) -> Path | None:
    """The model's folder if it is whole on this machine. Uses no network."""
    if Path(model).expanduser().is_dir():
        return Path(model).expanduser()
    from huggingface_hub import snapshot_download

    try:
        folder = Path(
            snapshot_download(
                model, allow_patterns=_WANTED, ignore_patterns=_UNWANTED, local_files_only=True
            )
        )
    except (OSError, ValueError):
        return None
    return folder if any(folder.glob("model*.safetensors")) else None


def fetch(model: str) -> Path:
    if folder := cached(model):
        return folder
    from huggingface_hub import snapshot_download

    try:
        plan = snapshot_download(
            model, allow_patterns=_WANTED, ignore_patterns=_UNWANTED, dry_run=True
        )
        size = sum(file.file_size or 0 for file in plan if file.will_download)
        # A warning, so that a program which set up no logging shows it too.
        log.warning("Downloading %s (%s), once.", model, _size_in_words(size))
        snapshot_download(model, allow_patterns=_WANTED, ignore_patterns=_UNWANTED)
    except Exception as error:  # the hub's client raises its HTTP library's errors as well
        raise ModelError(
            f"{model} could not be downloaded ({first_line(error)}); check its name, the "
            "network and the free disk space, then run again."
        ) from error
    if folder := cached(model):
        return folder
    raise ModelError(f"{model} has no weights in safetensors format; choose a model that has.")


def revision(model: str) -> str:
    """Changes whenever the weights do. The hub names a snapshot's folder after its commit."""
    folder = fetch(model)
    if folder.parent.name == "snapshots":
        return folder.name
    newest = max((file.stat().st_mtime_ns for file in folder.iterdir()), default=0)
    return f"{folder.resolve()}@{newest}"


def first_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]


def _size_in_words(size: int) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
