import argparse
import re
from pathlib import Path

from stepnote import hub
from stepnote.errors import InputError
from stepnote.knowledge.encoders import SentenceEncoder
from stepnote.knowledge.image_text import load_image_text_encoder
from stepnote.settings import cache_folder
from stepnote.settings.schema import Settings
from stepnote_services.command import Parser, run
from stepnote_services.retriever.catalogue import Catalogue
from stepnote_services.retriever.service import Retriever


def _named_base(text: str) -> tuple[str, Path]:
    if not (match := re.fullmatch(r"(\w[\w.-]{0,63})=(.+)", text)):
        raise argparse.ArgumentTypeError("it must look like chemistry=/bases/chemistry")
    return match[1], Path(match[2])


def _make(settings: Settings, arguments: argparse.Namespace) -> Retriever:
    named = dict(arguments.named_kb)
    if len(named) < len(arguments.named_kb):
        raise InputError("Two knowledge bases have one name; give each --named-kb its own.")
    image_model = settings.retriever.model
    catalogue = Catalogue(
        SentenceEncoder(settings.embedder.model, hub.fetch),
        load_image_text_encoder(image_model) if image_model else None,
        shared=arguments.kb,
        named=named,
        cache=cache_folder(),
    )
    return Retriever(catalogue, queue=arguments.queue)


if __name__ == "__main__":
    parser = Parser("retriever", "Search knowledge bases over gRPC.", port=50052, metrics_port=9102)
    parser.add_argument(
        "--kb",
        action="append",
        default=[],
        type=Path,
        metavar="DIR",
        help="a base that every request searches; repeatable",
    )
    parser.add_argument(
        "--named-kb",
        action="append",
        default=[],
        type=_named_base,
        metavar="NAME=DIR",
        help="a base that is searched only when a request names it; repeatable",
    )
    run(parser, _make)
