"""Writes a step's instruction with DynaStride, and keeps it only if the evidence bears it out."""

import re
from collections.abc import Sequence

from stepnote.document import Notice
from stepnote.knowledge.sentences import split_sentences
from stepnote.pipeline import checks, dynastride, labels
from stepnote.pipeline.english import phrases
from stepnote.pipeline.english.orders import is_imperative, without_opening
from stepnote.pipeline.english.polish import shortened
from stepnote.pipeline.english.roles import CORRECTED, RECOUNTED, Role, Sentence
from stepnote.pipeline.english.words import as_sentence, clipped, content, quantities, significant
from stepnote.pipeline.evidence import Evidence
from stepnote.pipeline.headings import heading
from stepnote.pipeline.job import Job
from stepnote.pipeline.ports import BadReply
from stepnote.pipeline.records import Instructed
from stepnote.pipeline.replies import ask, loops
from stepnote.pipeline.second_opinion import doubted_orders

_LONGEST_QUOTE = 120  # words


async def instruct(job: Job, step: Evidence, record: Instructed) -> None:
    if step.is_topic:
        record.kind = "topic"
        record.text = step.span.label or await heading(job, step.text or await _seen(job, step))
        return
    try:
        record.doubted = await doubted_orders(job, step)
    except BadReply as error:
        record.fail("check of the narration", error)
    step = step.doubting(record.doubted)
    if step.orders:
        await _from_orders(job, step, record)
        record.text = _with_provisos(record.text or "", step, with_warnings=not job.notes)
    elif step.sentences:
        _from_talk(step, record)
    else:
        await _from_picture(job, step, record)
    text = record.text or ""
    record.flags = [*_doubts(step, text), *record.flags, *_misheard(step, text), *_misread(step)]


async def _from_orders(job: Job, step: Evidence, record: Instructed) -> None:
    tuning = job.settings.tuning
    orders = [sentence.order for sentence in step.orders]
    spoken = sum(sentence.role is Role.ORDER for sentence in step.narration)
    if (count := max(spoken, len(orders))) > len(orders := orders[: labels.MOST_ORDERS]):
        message = f"This step holds {count} actions, more than its instruction gives. Split it."
        record.flags.append(Notice(code="long_step", message=message))
    narration = " ".join(orders)
    # A small model's account of the picture may only fill in what the narrator points at.
    looks = tuning.trust_picture or phrases.VAGUE.search(narration)
    # A true copy of "push, push, push, push" would look like a model's fault.
    if loops(narration) or not (looks or job.settings.rewrite):
        record.text = _one_sentence(shortened(orders))
        return
    if looks:
        record.windows = await dynastride.look(job, step.span, tuning.windows_per_narrated_step)
    seen = dynastride.retained(record.windows)
    fields = {"title": job.title or "", "subcaptions": seen, "narration": narration}
    written = (await ask(job.models.aggregator, job.settings.prompts.aggregate, fields))["text"]
    if not checks.orders_the_same(written, orders, " ".join(seen)):
        record.text, record.rejected = _one_sentence(shortened(orders)), written
        return
    record.text = _one_sentence(split_sentences(written))
    if not tuning.trust_picture and not checks.adds_nothing(written, narration):
        who = "The screen" if all(s.on_screen for s in step.orders) else "The narrator"
        message = f'Some words come from the picture. {who} says only "{narration}"'
        record.flags.append(Notice(code="picture_only", message=message))


def _with_provisos(instruction: str, step: Evidence, *, with_warnings: bool) -> str:
    """Word for word, and on the side of the order on which they were said."""
    provisos, first = step.provisos(with_warnings=with_warnings), step.orders[0].start
    before = [sentence.text for sentence in provisos if sentence.start < first]
    after = [sentence.text for sentence in provisos if sentence.start >= first]
    return " ".join([*before, instruction, *after])


def _from_talk(step: Evidence, record: Instructed) -> None:
    """No order was given, so none is written."""
    record.kind = "observation"
    if doubts := step.having(Role.DOUBT):
        last = step.sentences.index(doubts[-1])
        record.text = _quoted(
            step,
            [
                s
                for s in step.sentences[: last + 2]
                if s.role is not Role.REMARK or s.start >= doubts[0].start
            ],
        )
    elif step.label and not step.having(Role.WARNING):
        record.kind, record.text = "topic", step.span.label
    elif statements := step.statements:
        record.text = _main_statement(statements)
    else:
        record.text = _quoted(step, step.having(Role.WARNING) or step.sentences)
        message = "No plain instruction is given here, so the words are quoted."
        record.flags.append(Notice(code="narration_quoted", message=message))


def _main_statement(statements: Sequence[Sentence]) -> str:
    """The fullest one. Each is the narrator's own, since a model would turn it into an order."""
    # "This is because ..." means nothing without what it follows.
    first, *later = statements
    standing = [first, *(s for s in later if quantities(s.text) or not _leans_back(s))]
    explanations = [s for s in standing if s.role is Role.EXPLANATION]
    fullest = max(
        explanations or standing,
        key=lambda s: (bool(quantities(s.text)), min(len(content(s.text)), 12)),
    )
    return as_sentence(without_opening(fullest.text) or fullest.text)


def _leans_back(sentence: Sentence) -> bool:
    return bool(phrases.LEANS_BACK.match(without_opening(sentence.text) or sentence.text))


async def _from_picture(job: Job, step: Evidence, record: Instructed) -> None:
    record.windows = await dynastride.look(job, step.span, job.settings.tuning.windows_per_step)
    seen = dynastride.retained(record.windows)
    if not seen:
        raise BadReply("the vision model's replies were unusable")
    doings = [text for text in seen if not phrases.TITLE_CARD.search(text.partition(" | ")[0])]
    fields = {"title": job.title or "", "subcaptions": doings}
    prompt = job.settings.prompts.aggregate_picture
    written = (await ask(job.models.aggregator, prompt, fields))["text"] if doings else ""
    if is_imperative(written) and checks.adds_nothing(written, " ".join([*seen, job.title or ""])):
        record.text = _one_sentence(split_sentences(written))
    else:
        record.kind, record.rejected = "observation", written or None
        record.text = as_sentence((doings or seen)[0].partition(" | ")[0])
    message = "No instruction is spoken here, so this is a guess from the picture. Check it."
    record.flags.append(Notice(code="picture_only", message=message))


async def _seen(job: Job, step: Evidence) -> str:
    return " ".join(dynastride.retained(await dynastride.look(job, step.span, 1)))


def _doubts(step: Evidence, instruction: str) -> list[Notice]:
    flags = []
    doubts = step.having(Role.DOUBT)
    for why in dict.fromkeys(sentence.doubt for sentence in doubts):
        unsaid = [s for s in doubts if s.doubt == why and s.text not in instruction]
        lead = f"{_quoted(step, unsaid)} It is left out" if unsaid else "The words are quoted"
        flags.append(Notice(code="narration_quoted", message=f"{lead}, since {why}."))
    for sentence in step.having(Role.ORDER):
        if sentence.doubt == RECOUNTED:
            message = f"{_quoted(step, [sentence])} It is taken as a step to follow; check that."
            flags.append(Notice(code="recounted", message=message))
        elif sentence.doubt == CORRECTED:
            message = f"{_quoted(step, [sentence])} The corrected quantity is used; check it."
            flags.append(Notice(code="self_correction", message=message))
    if others := labels.contradicted(step.label, step.narration):
        message = f"{_quoted(step, others)} Your step list differs, and is used; check it."
        flags.append(Notice(code="label_differs", message=message))
    return flags


def _misheard(step: Evidence, instruction: str) -> list[Notice]:
    used = {*content(instruction), *{"not", "no"}.intersection(significant(instruction))}
    words = [word.strip(".,;:!?") for word in step.unsure if used.intersection(significant(word))]
    if not words:
        return []
    listed = ", ".join(f'"{word}"' for word in dict.fromkeys(words))
    return [
        Notice(code="unclear_speech", message=f"{listed} may be misheard. Listen to this step.")
    ]


def _misread(step: Evidence) -> list[Notice]:
    """Any word counts, since a misread one may be missing from the instruction for that reason."""
    words = dict.fromkeys(word.strip(".,;:!?") for s in step.narration for word in s.unsure)
    if not (listed := ", ".join(f'"{word}"' for word in words if word)):
        return []
    message = f"{listed} on the screen may be misread. Watch this step."
    return [Notice(code="unclear_text", message=message)]


def _quoted(step: Evidence, sentences: Sequence[Sentence]) -> str:
    written = " ".join(sentence.text for sentence in sentences if sentence in step.label)
    said = " ".join(s.text for s in sentences if s not in step.label and not s.on_screen)
    shown = " ".join(sentence.text for sentence in sentences if sentence.on_screen)
    quotes = (("The step list", written), ("The narrator", said), ("The screen", shown))
    return " ".join(
        f'{who} says: "{clipped(text, _LONGEST_QUOTE)}"' for who, text in quotes if text
    )


def _one_sentence(orders: Sequence[str]) -> str:
    later = [re.sub(r"^[A-Z](?=[a-z])", lambda m: m[0].lower(), order) for order in orders[1:]]
    joined = "; ".join(order.rstrip(".!") for order in [orders[0], *later])
    return as_sentence(re.sub(r"\?; (\w)", lambda m: f"? {m[1].upper()}", joined))
