"""How many of the passages found for the steps of a real video are on topic, for each query type.

python -m tests.benchmarks.retrieval BASE [--show | --unlabelled]

BASE is built from the optional Wikipedia data, with an image index. The queries are the pipeline's
own, from the video's frames, title and subtitles; the reference gives only the steps' times.
The labels and their criterion are in retrieval.json. Exits 1 if the default query falls short.
"""

import argparse
import asyncio
import json
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from stepnote import hub
from stepnote.annotator.wiring import Backends
from stepnote.document import Transcript
from stepnote.knowledge.base import KnowledgeBase
from stepnote.knowledge.encoders import SentenceEncoder
from stepnote.knowledge.image_text import load_image_text_encoder
from stepnote.knowledge.library import Library
from stepnote.media.decode import decode
from stepnote.media.subtitles import read_transcript
from stepnote.pipeline import expstar
from stepnote.pipeline.evidence import gather
from stepnote.pipeline.job import Job
from stepnote.pipeline.notes import noting
from stepnote.pipeline.outlining import outline
from stepnote.pipeline.reading.clauses import read
from stepnote.pipeline.records import Heard, Span
from stepnote.settings import load_settings
from tests.benchmarks.index import OPTIONAL_DATA, K

VIDEO = OPTIONAL_DATA / "co-combustion" / "co-combustion.mp4"
LABELS = Path(__file__).with_suffix(".json")
MODES = ("text", "fusion", "V", "V+T", "V+T+P")
LEAST_SHARE = 0.7


async def steps(job):
    reference = json.loads(VIDEO.with_suffix(".reference.json").read_bytes())
    spans = [Span(start=step["start"], end=step["end"]) for step in reference["steps"]]
    cues = read_transcript(VIDEO.with_name("transcript.en.srt"))
    heard = Heard(transcript=Transcript(language="en", cues=cues))
    job = replace(job, steps=spans, title=reference["title"])
    return gather(heard, await outline(job, heard, await read(cues, job.models.reader)))


async def queries(settings):
    """Return each step's number with its query for a principle, and with that for a safety note."""
    with tempfile.TemporaryDirectory() as scratch:
        footage = decode(
            VIDEO,
            Path(scratch),
            every_seconds=0.5,
            every_frames=None,
            longest_side=settings.windows.frame_side,
            audio=False,
            on_progress=lambda seconds: None,
        )
        async with Backends(settings) as backends:
            found = await steps(Job(footage, backends.models, settings))
        mode = settings.retrieval.query
        return [
            (str(step.index + 1), query)
            for step in found
            for frames in [await expstar.query_frames(footage, step.span, settings)]
            for query in noting.queries(step, step.text, step.text, mode, frames)
        ]


def searches(folder, settings):
    """Return the mode, the step's number, the query and its passages, for every search."""
    base = KnowledgeBase.open(folder)
    pictures = base.image_encoder_name and load_image_text_encoder(base.image_encoder_name)
    library = Library([base], SentenceEncoder(base.encoder_name, hub.fetch), pictures)
    return [
        (mode, step, query, [hit.passage for hit in library.search(replace(query, mode=mode), K)])
        for step, query in asyncio.run(queries(settings))
        for mode in (MODES if pictures else MODES[:2])
    ]


def print_unlabelled(found, labels):
    """In the order of their ids, so that the labeller cannot tell which query found them."""
    pool = {
        (step, passage.id): passage
        for _, step, _, passages in found
        for passage in passages
        if passage.id not in labels.get(step, {})
    }
    for (step, name), passage in sorted(pool.items()):
        print(f"step {step}  {name}  {passage.title}: {' '.join(passage.text.split())}")


def print_passages(found, labels):
    marks = {True: "on ", False: "off", None: " ? "}
    for mode, step, query, passages in found:
        print(f"step {step}, {query.kind}, {mode}: {query.text}")
        for passage in passages:
            print(f"  {marks[labels.get(step, {}).get(passage.id)]} {passage.id}  {passage.title}")


def share_on_topic(found, labels, mode):
    """A passage with no label counts as off topic."""
    verdicts = [
        labels.get(step, {}).get(passage.id)
        for its_mode, step, _, passages in found
        if its_mode == mode
        for passage in passages
    ]
    good, total = verdicts.count(True), len(verdicts)
    print(f"{mode:7} {good / total:4.0%} ({good} of {total}; {verdicts.count(None)} unlabelled)")
    return good / total


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("base", type=Path)
    parser.add_argument("--show", action="store_true", help="list each search's passages")
    parser.add_argument("--unlabelled", action="store_true", help="print what needs a label")
    arguments = parser.parse_args()
    if not VIDEO.exists():
        parser.error(f"{VIDEO} is missing; this benchmark needs the optional third-party data.")
    settings, labels = load_settings(), json.loads(LABELS.read_bytes())["on_topic_by_step"]
    found = searches(arguments.base, settings)
    if arguments.unlabelled:
        print_unlabelled(found, labels)
        return 0
    if arguments.show:
        print_passages(found, labels)
    print("On topic (model-labelled):")
    modes = dict.fromkeys(mode for mode, *_ in found)
    shares = {mode: share_on_topic(found, labels, mode) for mode in modes}
    return 0 if shares[settings.retrieval.query] >= LEAST_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())
