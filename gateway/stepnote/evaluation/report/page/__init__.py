"""One self-contained page that shows the systems side by side, and takes blind ratings."""

import base64
import hashlib
import io
import random
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from stepnote.document import Step
from stepnote.errors import InputError
from stepnote.evaluation.cache.store import CacheError, Store, key_of
from stepnote.evaluation.data.cases import Case, Reference
from stepnote.evaluation.pairing import paired
from stepnote.evaluation.results import Mode, Trial
from stepnote.exports.times import clock
from stepnote.media.frames import frame_at

_CRITERIA = {
    "fluency": "Is it grammatical and easy to read?",
    "clarity": "Could a student do the step from it?",
    "science": "Are its principle and safety note right and relevant?",
}
_FRAME_SIDE = 320


@dataclass(frozen=True)
class _Entry:
    system: str
    steps: Sequence[Step]
    key: str  # a rating belongs to the words, so it lapses when a rerun changes them


@dataclass(frozen=True)
class _Card:
    case: Case
    number: int
    mode: Mode
    reference: Reference
    frame: str | None
    entries: list[_Entry]


def render_page(trials: Sequence[Trial], figures: str, store: Store, *, is_commentary: bool) -> str:
    from jinja2 import Environment, StrictUndefined

    cards = []
    for mode in dict.fromkeys(trial.mode for trial in trials):
        cards += _cards([t for t in trials if t.mode == mode and t.system.writes], store)
    page, style, script = (
        (files(__name__) / f"page.{kind}").read_text(encoding="utf-8")
        for kind in ("html", "css", "js")
    )
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(page).render(
        cards=cards,
        criteria=_CRITERIA,
        figures=figures,
        is_commentary=is_commentary,
        sheet=key_of([entry.key for card in cards for entry in card.entries])[:16],
        style=style,
        script=script,
        digest=lambda text: base64.b64encode(hashlib.sha256(text.encode()).digest()).decode(),
        clock=clock,
    )


def _cards(trials: Sequence[Trial], store: Store) -> list[_Card]:
    """From the first seed."""
    cards: dict[int, _Card] = {}
    for trial in trials:
        for pair in paired(trial.seeds[0], trial.mode):
            if not (true := pair.reference):
                continue
            case = pair.outcome.video.case
            if pair.slot not in cards:
                frame = _frame(case.video, (true.start + true.end) / 2, store)
                number = case.first_number + case.steps.index(true)
                cards[pair.slot] = _Card(case, number, trial.mode, true, frame, [])
            card, name = cards[pair.slot], trial.system.name
            words = [
                [step.instruction, step.procedure, *(n and n.text for n in notes)]
                for step in pair.covering
                for notes in [(step.principle, step.safety)]
            ]
            key = key_of(case.name, card.number, trial.mode, name, words)[:20]
            card.entries.append(_Entry(name, pair.covering, key))
    for card in cards.values():
        card.entries.sort(key=lambda entry: entry.system)
        seed = trials[0].system.settings.retrieval.seed
        random.Random(f"{seed} {card.case.name} {card.number} {card.mode}").shuffle(card.entries)
    return [cards[slot] for slot in sorted(cards)]


def _frame(video: Path, seconds: float, store: Store) -> str | None:
    try:
        key = key_of("frame", store.hash_of(video), seconds, _FRAME_SIDE)
        if (kept := store.get(key)) is None:
            image, jpeg = frame_at(video, seconds), io.BytesIO()
            image.thumbnail((_FRAME_SIDE, _FRAME_SIDE))
            image.save(jpeg, "JPEG", quality=70)
            store.put(key, kept := jpeg.getvalue())
    except CacheError:
        raise
    except (InputError, OSError):  # the video has failed, and is reported there
        return None
    return f"data:image/jpeg;base64,{base64.b64encode(kept).decode()}"
