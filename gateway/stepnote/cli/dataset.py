"""`stepnote dataset`."""

import asyncio
import json
import logging
import os
from argparse import Namespace
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from stepnote.annotator.inputs import open_bases
from stepnote.annotator.wiring import Backends
from stepnote.backends.http import Server
from stepnote.backends.remote_chat import RemoteChat
from stepnote.cli.console import Progress, complain
from stepnote.errors import InputError, ModelError
from stepnote.evaluation.data.files import transcript_beside, videos_in
from stepnote.knowledge.base import KnowledgeBase
from stepnote.settings import load_settings
from stepnote.settings.schema import Role, Settings
from stepnote.training.dataset.building import Builder, Narrated
from stepnote.training.dataset.reading import read_items
from stepnote.training.dataset.split import Split, video_id
from stepnote.training.dataset.statistics import as_table, statistics
from stepnote.training.dataset.store import Store, writing

log = logging.getLogger(__name__)

_VARIABLE = "STEPNOTE_LABELLER__"
_TIMEOUT = 600  # seconds; one reply may hold a whole video's steps


@dataclass(frozen=True)
class _Labelling:
    role: Role
    settings: Settings
    bases: list[KnowledgeBase | str]


def main(arguments: Namespace) -> int:
    actions = {"build": _build, "stats": _stats}
    return actions[arguments.action](arguments)


def _build(arguments: Namespace) -> int:
    labelling = _labelling(arguments)
    if labelling is None:
        raise InputError("There is no labelling model; give its --url and its --model.")
    held_out = _videos(arguments.held_out, arguments.output)
    videos = held_out | _videos(arguments.videos, arguments.output)
    split = Split(held_out.keys())
    with writing(arguments.output) as store:
        status = _label(store, labelling, lambda builder: builder.build(videos, split))
    if not store.shelves and not status:
        raise InputError("No video has narrated steps; put subtitles beside each, as NAME.srt.")
    _show([arguments.output])
    return status


def _stats(arguments: Namespace) -> int:
    if arguments.json:
        print(json.dumps(statistics(read_items(arguments.datasets))))
    else:
        _show(arguments.datasets)
    return 0


def _show(datasets: Sequence[Path]) -> None:
    columns = statistics(read_items(datasets))
    if not columns["total"]["clips"]:
        complain("The dataset has no steps yet.")
        return
    print(as_table(columns))
    if not columns["held_out"]["clips"]:
        complain("No video is held out, so training cannot be measured; name some in --held-out.")


def _videos(given: Sequence[Path], dataset: Path) -> dict[str, Narrated]:
    """By id, so that a copy counts once. The dataset may lie inside a folder of videos."""
    found: dict[str, Narrated] = {}
    for path in given:
        paths = [path]
        if path.is_dir():
            paths = [
                p for p in videos_in(path) if not p.resolve().is_relative_to(dataset.resolve())
            ]
        if not paths:
            raise InputError(f"{path} holds no videos; give a folder of files such as NAME.mp4.")
        for video in paths:
            name, subtitles = video_id(video), transcript_beside(video)
            if name not in found or (subtitles and not found[name].subtitles):
                found[name] = Narrated(video, subtitles)
    return found


def _labelling(arguments: Namespace) -> _Labelling | None:
    # Taken out of the environment, since the settings of a run have no such role.
    variables = {name: os.environ.pop(_VARIABLE + name.upper(), "") for name in Role.model_fields}
    flags = {"url": arguments.url, "model": arguments.model}
    chosen = {name: value for layer in (variables, flags) for name, value in layer.items() if value}
    if not chosen.keys() & flags.keys():
        return None
    if missing := [name for name in flags if not chosen.get(name, "").strip()]:
        raise InputError(f"The labelling model needs --{missing[0]} too; give it.")
    try:
        role = Role.model_validate({"timeout": _TIMEOUT} | chosen)
    except ValidationError as error:
        problem = error.errors()[0]
        name, cause = str(problem["loc"][0]), problem["msg"].removeprefix("Value error, ")
        where = f"--{name}" if flags.get(name) else _VARIABLE + name.upper()
        raise InputError(f"{where} is not valid ({cause}); correct it.") from None
    settings = load_settings(arguments.profile)
    return _Labelling(role, settings, open_bases(arguments.kb or [], settings))


def _label(store: Store, labelling: _Labelling, work: Callable[[Builder], Awaitable[None]]) -> int:
    """Returns the exit status."""

    async def run(progress: Progress) -> Builder:
        server, settings = Server("labeller", labelling.role), labelling.settings
        try:
            await server.check()
            async with Backends(settings, labelling.bases) as backends:
                backends.require_torch(["embedder", "retriever"])
                await backends.check(["embedder", "retriever"])
                chat = RemoteChat(server)
                builder = Builder(store, settings, backends, chat, server.model, progress)
                await work(builder)
                return builder
        finally:
            await server.close()

    try:
        with Progress() as progress:
            failures = asyncio.run(run(progress)).failures
    except (KeyboardInterrupt, ModelError):
        if any(store.folder.glob(".work/*/*")):
            complain("The finished work is kept. Run the same command to resume.")
        raise
    if not failures:
        return 0
    return 2 if all(isinstance(failure, InputError) for failure in failures) else 1
