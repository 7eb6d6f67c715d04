"""Names a topic, or a whole video, in words that it uses itself."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from stepnote.pipeline import checks, dynastride
from stepnote.pipeline.english import phrases
from stepnote.pipeline.english.orders import is_imperative
from stepnote.pipeline.english.roles import Role, Sentence
from stepnote.pipeline.english.words import action_verb, as_sentence, clipped, content, stem
from stepnote.pipeline.job import Job
from stepnote.pipeline.replies import ask

_MOST_WORDS = 130
# Words that a heading may add, since they claim nothing.
_FRAMING = """how to use using usage make making do introduction overview basics guide technique
method procedure process instructions steps tips preparation experiment demonstration recipe"""
_ANNOUNCED = re.compile(
    r"(?:\b(?P<how>how to )|\b(?:we|i)(?:'re|'m| are| am|'ll be| will be) (?=(?!going)\w+ing )"
    r"|(?P<plan>\b(?:going to|gonna|we'll|we will) (?!be |show|learn|talk|look|see|teach)))"
    r"(?P<what>\w[^,.;!?]{5,60}?)(?: today| together)?(?:[,.;!?]|$)",
    re.IGNORECASE,
)


async def heading(job: Job, talk: str) -> str:
    talk = clipped(talk, _MOST_WORDS)
    reply = await ask(job.models.aggregator, job.settings.prompts.heading, {"narration": talk})
    written = _borne_out(reply["text"].rstrip("."), talk)
    if written and not is_imperative(written) and not checks.unsupported(written, talk):
        return as_sentence(written).rstrip(".")
    return _key_phrase(talk) or f'"{clipped(talk, 12)}"'


def _borne_out(written: str, talk: str) -> str | None:
    """The heading or, if it adds words, its longest part that adds none."""
    # "Secure" may become "security", so words are compared by how they begin.
    known = {word[:4] for word in content(f"{talk} {_FRAMING}")}
    parts: list[list[str]] = [[]]
    for word in written.split():
        if not all(root[:4] in known for root in content(word)):
            parts.append([])
        elif parts[-1] or len(parts) == 1 or content(word):
            parts[-1].append(word)
    if len(parts) == 1:
        return written
    best = max(parts, key=lambda part: len(content(" ".join(part))))
    while best and not content(best[-1]):
        best.pop()
    return " ".join(best).rstrip(":,") if len(content(" ".join(best))) > 1 else None


async def derive_title(job: Job, sentences: Sequence[Sentence]) -> str:
    """From what is said or, failing that, from what is shown. Never from the file's name."""
    for sentence in sentences[:8]:
        introduces = phrases.INTRODUCTION.search(sentence.text)
        if introduces and (said := _ANNOUNCED.search(sentence.text)):
            doubtful = phrases.MISTAKE.search(sentence.text) or phrases.CHATTER.search(said[0])
            if not doubtful and not phrases.VAGUE.search(said["what"]):
                lead = "how to " if said["how"] or said["plan"] else ""
                return as_sentence(lead + said["what"]).rstrip(".")
    talk = [
        sentence.order or sentence.text
        for sentence in sentences[:_MOST_WORDS]
        if sentence.role in (Role.ORDER, Role.REMARK, Role.EXPLANATION)
        or phrases.INTRODUCTION.search(sentence.text)
    ]
    if talk:
        return await heading(job, " ".join(talk))
    times = dynastride.evenly(0, job.footage.duration, min(job.settings.windows.size, 4))
    frames = await dynastride.frames_at(job.footage, times)
    seen = await dynastride.subcaption(
        job.models.vlm, frames, "", job.settings.windows, job.settings.prompts
    )
    doing = re.sub(r"(?i)^(?:(?:an?|the) \w+|someone) (?:is|are) (?=\w+ing\b)", "", seen)
    return as_sentence(doing.partition(" | ")[0]).rstrip(".")


def _key_phrase(talk: str) -> str | None:
    """The thing, of one or two words, that the talk keeps coming back to."""
    words = [
        word if len(word) > 3 and content(word) and not action_verb(word) else None
        for word in re.findall(r"[\w-]+|[^\w\s]", talk)
    ]
    phrases_said = [
        *((first, second) for first, second in pairwise(words) if first and second),
        *((word,) for word in words if word),
    ]
    counts = Counter(tuple(map(stem, phrase)) for phrase in phrases_said)
    repeated = [phrase for phrase in phrases_said if counts[tuple(map(stem, phrase))] > 1]
    best = max(repeated, key=lambda p: counts[tuple(map(stem, p))] * len(p), default=None)
    return as_sentence(" ".join(best)).rstrip(".") if best else None
