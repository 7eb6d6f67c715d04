"""Runs a few spoken lines, parted by " / ", through the pipeline."""

from tests.fakes.ports import FakeFootage, document_of, make_job, make_settings, transcript_of

# The fake embedder knows no meanings, so here the rules stand alone.
RULES_ALONE = make_settings(tuning={"gist_threshold": 99})


def heard(talk, chat=None, **options):
    cues = [(4 * n, 4 * n + 3.6, text) for n, text in enumerate(talk.split(" / "))]
    given = {"title": "A lesson", "notes": False, "transcript": transcript_of(*cues), **options}
    return document_of(
        make_job(FakeFootage(4 * len(cues) + 1), chat, settings=RULES_ALONE, **given)
    )


def orders(talk, chat=None):
    return [s.instruction for s in heard(talk, chat).steps if s.kind == "action" and not s.flags]
