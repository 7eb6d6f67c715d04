"""`stepnote kb build` and `stepnote kb search`."""

import json
import logging
from argparse import Namespace

from stepnote import hub
from stepnote.cli.console import Progress
from stepnote.errors import InputError
from stepnote.exports.wording import one_line
from stepnote.knowledge.base import KnowledgeBase
from stepnote.knowledge.build import build
from stepnote.knowledge.encoders import SentenceEncoder
from stepnote.settings import load_settings

log = logging.getLogger(__name__)


def main(arguments: Namespace) -> int:
    (_build if arguments.action == "build" else _search)(arguments)
    return 0


def _build(arguments: Namespace) -> None:
    encoder = SentenceEncoder(load_settings().embedder.model, hub.fetch)
    with Progress() as progress:
        count = build(
            arguments.sources,
            arguments.output,
            encoder,
            credit=arguments.credit,
            on_progress=lambda done, total: progress("Indexing", done, total),
        )
    log.info("Wrote %s, with %d passage%s", arguments.output, count, "s" * (count != 1))


def _search(arguments: Namespace) -> None:
    top_k = load_settings().retrieval.top_k
    base = KnowledgeBase.open(arguments.base)
    if not arguments.query.strip():
        raise InputError("The query is empty; give some words to search for.")
    vector = SentenceEncoder(base.encoder_name, hub.fetch).encode([arguments.query])[0]
    hits = base.search(vector, top_k)
    if arguments.json:
        fields = {"id", "title", "text"}
        rows = [hit.passage.model_dump(include=fields) | {"score": hit.score} for hit in hits]
        print(json.dumps(rows, ensure_ascii=False))
        return
    for hit in hits:
        print(f"{hit.score:.2f}  {one_line(hit.passage.title)}\n      {one_line(hit.passage.text)}")
