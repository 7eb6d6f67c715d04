"""`stepnote train reader`."""

import logging
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path

from stepnote.cli.console import Progress
from stepnote.cli.files import make_folder
from stepnote.document import Document
from stepnote.errors import InputError
from stepnote.exports.reading import read_document
from stepnote.reader.card import folder_of, name_of
from stepnote.settings import load_settings
from stepnote.training.reader.course import train

log = logging.getLogger(__name__)


def main(arguments: Namespace) -> int:
    afresh, output = arguments.afresh, arguments.output
    epochs = (6 if afresh else 1) if arguments.epochs is None else arguments.epochs
    rate = (6e-4 if afresh else 2e-4) if arguments.rate is None else arguments.rate
    if not (0 < epochs <= 100 and 0 < rate < 1):
        raise InputError("--epochs must be above 0 and at most 100, and --rate between 0 and 1.")
    marked = [path for path in arguments.examples if path.suffix == ".txt"]
    approved = _approved([path for path in arguments.examples if path not in marked])
    make_folder(output)
    with Progress() as progress:
        train(
            output,
            start=None if afresh else folder_of(load_settings().embedder.reader),
            narration=arguments.narration,
            approved=approved,
            marked=marked,
            epochs=epochs,
            rate=rate,
            seed=arguments.seed,
            on_progress=progress,
        )
    print(f"{output} holds {name_of(output)}. To use it, set STEPNOTE_EMBEDDER__READER to it.")
    return 0


def _approved(paths: Sequence[Path]) -> list[Document]:
    """A draft holds only what the reader itself said, mistakes and all."""
    files = [f for p in paths for f in (sorted(p.rglob("*.steps.json")) if p.is_dir() else [p])]
    usable = [d for d in map(read_document, files) if d.approval and d.transcript]
    if paths and not usable:
        raise InputError("None of those documents is approved and has a transcript; approve some.")
    if len(usable) < len(files):
        log.warning("Left out %d with no approval or no transcript.", len(files) - len(usable))
    return usable
