"""The errors that stepnote raises. Each message names the cause and the remedy."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class StepnoteError(Exception):
    """Base of every error that stepnote raises on purpose."""


class InputError(StepnoteError):
    """A file, option or setting cannot be used as it is."""


class ModelError(StepnoteError):
    """A model could not be loaded or reached, or gave nothing usable."""


def without_addresses(cause: object) -> str:
    """For a document or a tenant: where the model servers run is the operator's business."""
    return re.sub(r" at (?:https?|grpcs?)://\S*[^\s,;:.)]", "", str(cause))


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """A failed write does not say where it failed, and the user must know which disk is full."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename is None:
            error.filename = str(path)
        raise
