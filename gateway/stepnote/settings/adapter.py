"""The card in an adapter's folder, and whether that adapter fits a run's settings."""

import hashlib
import json
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError

from stepnote.errors import InputError
from stepnote.settings.schema import Settings
from stepnote.textfile import read_text

CARD_FILE = "stepnote-adapter.json"
WEIGHTS_FILE = "adapter_model.safetensors"

Stage = Literal["sft", "dpo", "plain"]

_VERSION = 1
_CONVERSATION = {"procedure", "retrieve", "relevant", "notes"}
_WORDING = {"system", "turns", "opening", "yes", "no"}


class Thresholds(BaseModel):
    """By the name of the prompt."""

    retrieve: float = Field(ge=0, le=1)
    relevant: float = Field(ge=0, le=1)


class Card(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True)

    schema_version: int = _VERSION
    name: str = Field(pattern=r"^[\w.-]{1,100}$")  # by which a server knows these very weights
    stage: Stage
    base_model: str
    profile: str
    prompt_version: str
    thresholds: Thresholds | None = None
    recipe: dict[str, JsonValue] = {}
    data: dict[str, JsonValue] = {}
    scores: dict[str, JsonValue] = {}


def prompt_version(settings: Settings) -> str:
    """Changes with ExpStar's wording. Thresholds and reply patterns are no part of it."""
    wording = settings.prompts.model_dump(include=dict.fromkeys(_CONVERSATION, _WORDING))
    return hashlib.sha256(json.dumps(wording, sort_keys=True).encode()).hexdigest()[:12]


def read_card(folder: str | Path) -> Card:
    path = Path(folder).expanduser() / CARD_FILE
    if not path.is_file():
        raise InputError(
            f"{folder} has no {CARD_FILE}; name a folder in which `stepnote train` has finished."
        )
    try:
        fields = json.loads(read_text(path, max_bytes=1_000_000))
        if isinstance(fields, dict) and fields.get("schema_version", _VERSION) > _VERSION:
            raise InputError(f"{folder} was trained by a newer stepnote; upgrade this one.")
        return Card.model_validate(fields)
    except (ValueError, TypeError, ValidationError):
        raise InputError(f"{path} is damaged; restore it, or train the adapter again.") from None


def fitting_card(folder: str | Path, settings: Settings) -> Card:
    """On another model or prompt, an adapter would still answer, fluently and wrongly."""
    card = read_card(folder)
    if card.stage == "plain":
        raise InputError(
            f"The adapter {folder} is the plain baseline, which cannot retrieve; "
            "train one without --plain."
        )
    if card.base_model != settings.expstar.model:
        raise InputError(
            f"The adapter {folder} was made for {card.base_model}, and not for "
            f"{settings.expstar.model}; use the {card.profile} profile with that model in "
            "STEPNOTE_EXPSTAR__MODEL, or train it again."
        )
    if card.prompt_version != prompt_version(settings):
        raise InputError(
            f"The adapter {folder} was made for other prompts than these; use the "
            f"{card.profile} profile and the prompts that it was trained on, or train it again."
        )
    return card
