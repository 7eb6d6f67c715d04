"""Gives a step its procedure, principle and safety note with ExpStar, and checks each."""

from collections.abc import Sequence
from itertools import groupby

from stepnote.document import Note, Notice, Source, Step
from stepnote.knowledge.query import NoteKind, Query
from stepnote.pipeline import checks, expstar, sourcing
from stepnote.pipeline.english.roles import Role, Sentence
from stepnote.pipeline.english.words import as_sentence, hazards
from stepnote.pipeline.evidence import Evidence, done_and_seen
from stepnote.pipeline.job import Job
from stepnote.pipeline.ports import BadReply
from stepnote.pipeline.records import Finished
from stepnote.pipeline.replies import loops

_LONGEST_REWRITE = 60  # words; a longer narration is the procedure as it stands
_MOST_PASSAGES: dict[NoteKind, int] = {"principle": 1, "safety": 2}


async def annotate(job: Job, evidence: Evidence, history: Sequence[str], record: Finished) -> None:
    tuning = job.settings.tuning
    doubtful = evidence.original is not None and not tuning.trust_translation
    record.is_hazardous = bool(_dangers(evidence, record.step)) or evidence.seems_risky
    try:
        if not doubtful and (evidence.sentences or tuning.trust_picture):
            await _add_notes(job, evidence, history, record)
    finally:
        record.step.flags += _unmet_hazard(evidence, record.step)


async def _add_notes(
    job: Job, evidence: Evidence, history: Sequence[str], record: Finished
) -> None:
    """Fills in `record` as it goes, so that a failure keeps what came before it."""
    step = record.step
    subject = evidence.text or step.instruction or ""
    warned = _spoken(evidence.warnings)
    explained = _spoken(_explanation(evidence))
    step.safety, step.principle = sourcing.quoting(warned), sourcing.quoting(explained)

    said = done_and_seen(evidence.narration or evidence.label)
    commentator = expstar.Commentator(
        job.models.expstar,
        job.models.retriever,
        job.settings,
        evidence.title,
        history,
        await expstar.clip(job, evidence.span, job.settings.clip.most_frames),
        instruction=step.instruction or "",
        narration=" ".join(said),
    )
    if step.instruction and not evidence.having(Role.DOUBT):
        try:
            step.procedure = await _procedure(commentator, evidence, said)
        except BadReply as error:  # the safety note matters more, and can do without it
            record.fail("procedure", error)
    procedure = step.procedure or subject
    findings = await commentator.consult(
        procedure,
        await _queries(job, evidence, subject, procedure),
        must_retrieve=record.is_hazardous or bool(warned or explained),
        may_apply=lambda hit: sourcing.is_about(hit, subject, evidence.title),
    )
    record.retrieval_odds, record.judgements = findings.retrieval_odds, findings.judgements

    principles = await _cited(job, findings, "principle", subject)
    precautions = await _cited(job, findings, "safety", subject)
    step.principle = sourcing.quoting(principles or explained)
    step.safety = sourcing.quoting([*warned, *precautions])
    if not job.settings.tuning.quote_notes and (principles or precautions):
        used = {source.id for source in (*principles, *precautions)}
        passages = {h.passage.id: h.passage for hits in findings.relevant.values() for h in hits}
        written = await commentator.notes(procedure, [p for i, p in passages.items() if i in used])
        if principles:
            principle = _checked(written["principle"], principles, step, subject)
            step.principle = principle or sourcing.quoting(explained)
        if precautions:
            safety = _checked(written["safety"], precautions, step, subject)
            step.safety = _after_narrator(warned, safety)


async def _queries(job: Job, evidence: Evidence, subject: str, procedure: str) -> list[Query]:
    dangers = ", ".join(hazards(subject, evidence.title)).replace(" + ", " ")
    texts: dict[NoteKind, str] = {
        "principle": f"{subject} {evidence.title}",
        "safety": f"{dangers} {subject}".strip(),
    }
    if not evidence.sentences:  # no picture shows why something works
        del texts["principle"]
    mode, frames = job.settings.retrieval.query, await expstar.query_frames(job, evidence.span)
    return [
        Query(text, mode, kind, evidence.title, procedure, frames) for kind, text in texts.items()
    ]


def _unmet_hazard(evidence: Evidence, step: Step) -> list[Notice]:
    dangers = _dangers(evidence, step)
    if step.safety or not (dangers or evidence.seems_risky):
        return []
    if names := ", ".join(dangers[:3]).replace(" + ", " with "):
        message = f"This step names a hazard ({names}) and has no safety note. Add one."
    else:
        message = "Steps like this one often have a hazard, and it has no safety note. Check it."
    return [Notice(code="hazard_without_note", message=message)]


def _dangers(evidence: Evidence, step: Step) -> list[str]:
    return evidence.hazards if evidence.text else hazards(step.instruction or "", evidence.title)


async def _procedure(
    commentator: expstar.Commentator, evidence: Evidence, said: Sequence[str]
) -> str | None:
    if not evidence.sentences:
        written = await commentator.procedure()
        borne_out = checks.adds_nothing(written, commentator.instruction)
        return as_sentence(written) if borne_out else None
    narration = commentator.narration
    is_short = len(narration.split()) <= _LONGEST_REWRITE
    if not (said and is_short and commentator.settings.rewrite) or loops(narration):
        return narration or None
    written = await commentator.procedure()
    return as_sentence(written) if checks.says_the_same(written, said) else narration


def _explanation(evidence: Evidence) -> list[Sentence]:
    """From the narrator's first "because", for as long as the statements go on."""
    statements = evidence.statements
    run: list[Sentence] = []
    for sentence in evidence.narration:
        if sentence in statements and (run or sentence.role is Role.EXPLANATION):
            run.append(sentence)
        elif run:
            break
    return run[:4]


def _spoken(sentences: Sequence[Sentence]) -> list[Source]:
    runs = groupby(sentences, key=lambda sentence: sentence.on_screen)
    return [sourcing.narration_source(list(run)) for _, run in runs]


async def _cited(
    job: Job, findings: expstar.Findings, kind: NoteKind, subject: str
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
        if quote := await sourcing.excerpt(hit.passage, kind, subject, job.models.embedder):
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
