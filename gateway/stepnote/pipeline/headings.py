"""Names a topic, or a whole video, in words that it uses itself."""

import re
from collections.abc import Sequence

from stepnote.pipeline import checks, dynastride
from stepnote.pipeline.english import phrases
from stepnote.pipeline.english.orders import is_imperative
from stepnote.pipeline.english.roles import Role, Sentence
from stepnote.pipeline.english.words import as_sentence, clipped, content
from stepnote.pipeline.job import Job
from stepnote.pipeline.replies import ask

_MOST_WORDS = 130
_FRAMING = "how to use make do introduction overview"


async def heading(job: Job, talk: str) -> str:
    talk = clipped(talk, _MOST_WORDS)
    reply = await ask(job.models.aggregator, job.settings.prompts.heading, {"narration": talk})
    written = reply["text"].rstrip(".")
    # "Secure" may become "security", so words are compared by how they begin.
    known = {word[:4] for word in content(f"{talk} {_FRAMING}")}
    borne_out = all(word[:4] in known for word in content(written))
    if borne_out and not is_imperative(written) and not checks.unsupported(written, talk):
        return as_sentence(written).rstrip(".")
    return f'"{clipped(talk, 12)}"'


async def derive_title(job: Job, sentences: Sequence[Sentence]) -> str:
    """From what is said or, failing that, from what is shown. Never from the file's name."""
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
