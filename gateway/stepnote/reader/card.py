"""A reader's folder: its weights, and a card that says what they fit and what they learnt from."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from stepnote.errors import InputError

SHIPPED = Path(__file__).with_name("weights")
CARD_FILE = "stepnote-reader.json"
WEIGHTS_FILE = "reader.safetensors"


class Card(BaseModel):
    format: Literal[1] = 1
    base_model: str = "FacebookAI/xlm-roberta-base"
    rank: int = 24
    first_layer: int = 2  # those below it are not adapted
    words: dict[str, int] = {}  # learnt from, by where they came from
    epochs: float = 0
    seed: int = 0


def folder_of(reader: str) -> Path:
    """For the setting `embedder.reader`."""
    return Path(reader).expanduser() if reader else SHIPPED


def read_card(folder: Path) -> Card:
    try:
        (folder / WEIGHTS_FILE).stat()
        return Card.model_validate_json((folder / CARD_FILE).read_bytes())
    except (OSError, ValidationError):
        raise InputError(
            f"{folder} is not a reader that this version can use; give the whole folder that "
            "`stepnote train reader` wrote."
        ) from None


def name_of(folder: Path) -> str:
    """It changes whenever the weights do."""
    base_model = read_card(folder).base_model
    with (folder / WEIGHTS_FILE).open("rb") as weights:
        return f"{base_model} + reader-{hashlib.file_digest(weights, 'sha256').hexdigest()[:12]}"
