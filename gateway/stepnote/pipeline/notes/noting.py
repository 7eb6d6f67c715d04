"""Gives a step its procedure, principle and safety note with ExpStar, and checks each."""

from collections.abc import Sequence
from itertools import groupby

from PIL.Image import Image

from stepnote.document import Note, Notice, Source, Step
from stepnote.knowledge.query import NoteKind, Query
from stepnote.pipeline import expstar
from stepnote.pipeline.asking.replies import loops
from stepnote.pipeline.evidence import DONE_AND_SEEN, Evidence
from stepnote.pipeline.notes import sourcing
from stepnote.pipeline.ports import BadReply, Embedder
from stepnote.pipeline.reading.clause import Clause
from stepnote.pipeline.reading.instruction import instruction_of
from stepnote.pipeline.records import Finished
from stepnote.pipeline.text.words import as_sentence
from stepnote.pipeline.verify import notes as checks
from stepnote.pipeline.verify.hazards import hazards
from stepnote.reader.tags import Role
from stepnote.settings.schema import QueryMode

_LONGEST_REWRITE = 60  # words; a longer narration is the procedure as it stands
_MOST_PASSAGES: dict[NoteKind, int] = {"principle": 1, "safety": 2}
_MOST_REASONS = 4


def done_and_seen(evidence: Evidence) -> str:
    return account_of(evidence.narration) or account_of(evidence.label)


def account_of(clauses: Sequence[Clause]) -> str:
    """The narration as ExpStar is given it, in training too."""
    return instruction_of([c for c in clauses if c.role in DONE_AND_SEEN and not c.doubt])


async def add_notes(
    commentator: expstar.Commentator,
    evidence: Evidence,
    query_frames: Sequence[Image],
    embedder: Embedder,
    record: Finished,
) -> None:
    """Fills in `record` as it goes, so that a failure keeps what came before it."""
    step, settings = record.step, commentator.settings
    subject = evidence.text or step.instruction or ""
    warned = _spoken(evidence.having(Role.WARNING))
    explained = _spoken(evidence.having(Role.REASON)[:_MOST_REASONS])
    step.safety, step.principle = sourcing.quoting(warned), sourcing.quoting(explained)
    if step.instruction and not any(flag.code == "narration_quoted" for flag in step.flags):
        try:
            step.procedure = await _procedure(commentator, is_narrated=bool(evidence.text))
        except BadReply as error:  # the safety note matters more, and can do without it
            record.fail("procedure", error)
    procedure = step.procedure or subject
    findings = await commentator.consult(
        procedure,
        queries(evidence, subject, procedure, settings.retrieval.query, query_frames),
        must_retrieve=record.is_hazardous or bool(warned or explained),
        may_apply=lambda hit: sourcing.is_about(hit, subject, evidence.title),
    )
    record.retrieval_odds, record.judgements = findings.retrieval_odds, findings.judgements

    principles = await _cited(embedder, findings, "principle", subject)
    precautions = await _cited(embedder, findings, "safety", subject)
    step.principle = sourcing.quoting(principles or explained)
    step.safety = sourcing.quoting([*warned, *precautions])
    if not settings.tuning.quote_notes and (principles or precautions):
        used = {source.id for source in (*principles, *precautions)}
        passages = {h.passage.id: h.passage for hits in findings.relevant.values() for h in hits}
        written = await commentator.notes(procedure, [p for i, p in passages.items() if i in used])
        if principles:
            principle = _checked(written["principle"], principles, step, subject)
            step.principle = principle or sourcing.quoting(explained)
        if precautions:
            safety = _checked(written["safety"], precautions, step, subject)
            step.safety = _after_narrator(warned, safety)


def queries(
    evidence: Evidence, subject: str, procedure: str, mode: QueryMode, frames: Sequence[Image]
) -> list[Query]:
    dangers = ", ".join(hazards(subject, evidence.title)).replace(" + ", " ")
    texts: dict[NoteKind, str] = {
        "principle": f"{subject} {evidence.title}",
        "safety": f"{dangers} {subject}".strip(),
    }
    if not evidence.text:  # no picture shows why something works
        del texts["principle"]
    return [
        Query(text, mode, kind, evidence.title, procedure, frames) for kind, text in texts.items()
    ]


async def _procedure(commentator: expstar.Commentator, *, is_narrated: bool) -> str | None:
    if not is_narrated:
        written = await commentator.procedure()
        borne_out = checks.adds_nothing(written, commentator.instruction)
        return as_sentence(written) if borne_out else None
    narration = commentator.narration
    is_short = len(narration.split()) <= _LONGEST_REWRITE
    if not (narration and is_short and commentator.settings.rewrite) or loops(narration):
        return narration or None
    written = await commentator.procedure()
    return as_sentence(written) if checks.retells(written, narration) else narration


def _spoken(clauses: Sequence[Clause]) -> list[Source]:
    runs = groupby(clauses, key=lambda clause: clause.on_screen)
    return [sourcing.narration_source(list(run)) for _, run in runs]


async def _cited(
    embedder: Embedder, findings: expstar.Findings, kind: NoteKind, subject: str
) -> list[Source]:
    hits = findings.relevant.get(kind, [])
    authority = [hit.passage.credit for hit in hits].index
    sources: list[Source] = []
    # Within a base, what this step names comes before what it shares with the whole video.
    for hit in sorted(
        hits, key=lambda h: (authority(h.passage.credit), not sourcing.is_about(h, subject, ""))
    ):
        if sources and hit.passage.is_encyclopedic:  # it only fills a gap
            break
        if quote := await sourcing.excerpt(hit.passage, kind, subject, embedder):
            sources.append(sourcing.passage_source(hit.passage, quote))
    return sources[: _MOST_PASSAGES[kind]]


def _checked(text: str, sources: list[Source], step: Step, subject: str) -> Note | None:
    if not text:
        return None
    quoted = " ".join(source.quote or "" for source in sources)
    if checks.unsupported(text, quoted):
        message = "A note was dropped, since it stated a fact that its sources do not hold."
        step.flags.append(Notice(code="unsupported_note", message=message))
        return None
    if not checks.keeps_to(text, f"{quoted} {subject}"):
        return sourcing.quoting(sources)  # code cannot tell a paraphrase from an invention
    return Note(text=as_sentence(text), sources=sources)


def _after_narrator(warned: list[Source], note: Note | None) -> Note | None:
    if not (warned and note):
        return note or sourcing.quoting(warned)
    said = " ".join(source.quote or "" for source in warned)
    return Note(text=f"{said} {note.text}", sources=[*warned, *note.sources])
