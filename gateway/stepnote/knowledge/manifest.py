"""The small file that makes a folder a knowledge base and names its current data."""

import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from stepnote.errors import InputError

FORMAT_VERSION = 1
MANIFEST_FILE = "stepnote-kb.json"
DATA_FOLDER_PATTERN = r"^data-[0-9a-f]{12}$"
TEXT_VECTORS = "text.npy"
IMAGE_VECTORS = "image.npy"

IndexType = Literal["exact", "ivf"]


class IndexEntry(BaseModel):
    encoder: str
    type: IndexType


class Manifest(BaseModel):
    format_version: int = Field(ge=1)
    fingerprint: str
    passages: int = Field(ge=1)
    text: IndexEntry
    image: IndexEntry | None
    data: str = Field(pattern=DATA_FOLDER_PATTERN)
    file_sizes: dict[str, int]


def damaged(folder: Path) -> InputError:
    return InputError(
        f"The knowledge base {folder} is damaged; build it again with `stepnote kb build`."
    )


def read_manifest(folder: Path) -> Manifest:
    try:
        fields = json.loads((folder / MANIFEST_FILE).read_bytes())
        # A newer format may have other fields, so its version is read before they are checked.
        if fields["format_version"] > FORMAT_VERSION:
            raise InputError(
                f"The knowledge base {folder} was built by a newer stepnote "
                f"(format {fields['format_version']}); upgrade stepnote or build it again."
            )
        return Manifest.model_validate(fields)
    except (FileNotFoundError, NotADirectoryError):
        raise InputError(
            f"{folder} is not a knowledge base; give a folder that `stepnote kb build` made."
        ) from None
    except OSError as error:
        raise InputError(
            f"The knowledge base {folder} cannot be read ({error.strerror}); check its permissions."
        ) from error
    except (ValueError, KeyError, TypeError) as error:
        raise damaged(folder) from error
