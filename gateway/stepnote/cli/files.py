"""Writes results whole or not at all."""

import os
import tempfile
from pathlib import Path

from stepnote.errors import InputError


def make_folder(folder: Path) -> None:
    """Find out now, and not after the work, that results cannot go there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(
            f"Nothing can be written in {folder} ({error.strerror}); choose another folder."
        ) from error


def refuse_folder(path: Path) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder, so no file can go there; write somewhere else.")


def write_file(path: Path, content: str | bytes) -> None:
    refuse_folder(path)
    data = content.encode() if isinstance(content, str) else content
    if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
        path.write_bytes(data)
        return
    make_folder(path.parent)
    path = path.resolve()
    partial = path.with_name(f".stepnote-{os.getpid()}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def refuse_to_overwrite(output: Path, *inputs: Path | None) -> None:
    for given in filter(None, inputs):
        if output.exists() and given.exists() and output.samefile(given):
            raise InputError(f"{output} is one of the inputs; write to another file.")


def link_to(video: Path, folder: Path) -> str:
    """The video's path as a file in `folder` should refer to it."""
    try:
        return Path(os.path.relpath(video, folder)).as_posix()
    except ValueError:  # on another Windows drive
        return video.resolve().as_posix()
