"""The folder that the setting `embedder.reader` names, and what to say when it is unusable."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stepnote.errors import InputError, ModelError
from stepnote.reader.card import folder_of

VARIABLE = "STEPNOTE_EMBEDDER__READER"


@contextmanager
def opening(reader: str) -> Iterator[Path]:
    """A bad folder is no fault of the video's, so a worker's job waits for it to be mended."""
    try:
        yield folder_of(reader)
    except InputError:
        # A tenant is shown what comes before the bracket, so the path comes after it.
        raise ModelError(
            f"The reader cannot be used ({reader} is not one that this version can load); set "
            f"{VARIABLE} to the whole folder that `stepnote train reader` wrote."
            if reader
            else "The reader that comes with stepnote is missing or damaged; install stepnote "
            f"again, or set {VARIABLE}."
        ) from None
