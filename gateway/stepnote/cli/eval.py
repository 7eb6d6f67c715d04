"""`stepnote eval`."""

import json
import logging
from argparse import Namespace
from collections.abc import Coroutine, Sequence
from contextlib import aclosing, closing
from typing import Any, TypeVar

from stepnote.cli.console import Progress, complain
from stepnote.cli.files import make_folder, write_file
from stepnote.cli.stopping import run_until_stopped
from stepnote.document import Document
from stepnote.errors import InputError, ModelError
from stepnote.evaluation.cache.store import Store
from stepnote.evaluation.data import read_dataset
from stepnote.evaluation.data.cases import Dataset
from stepnote.evaluation.narration.report import results_of, results_table
from stepnote.evaluation.narration.running import documents
from stepnote.evaluation.narration.sets import read_set
from stepnote.evaluation.report.measuring import Measurer, chosen_metrics
from stepnote.evaluation.report.page import render_page
from stepnote.evaluation.report.reading import reading_list
from stepnote.evaluation.report.row_files import file_stems, row_files
from stepnote.evaluation.report.summary import summarise
from stepnote.evaluation.report.table import as_text
from stepnote.evaluation.results import Mode, Trial
from stepnote.evaluation.running import Runner
from stepnote.evaluation.systems import read_systems
from stepnote.evaluation.systems.system import System
from stepnote.settings import cache_folder

log = logging.getLogger(__name__)

T = TypeVar("T")


def main(arguments: Namespace) -> int:
    for flag in ("limit", "seeds"):
        if (number := getattr(arguments, flag)) is not None and number < 1:
            raise InputError(f"--{flag} is {number}; give 1 or more.")
    is_narration = arguments.data.suffix.lower() == ".gz"
    return _narrations(arguments) if is_narration else _videos(arguments)


def _videos(arguments: Namespace) -> int:
    arguments.steps = arguments.steps or "given"
    names = None if arguments.metrics is None else arguments.metrics.replace(",", " ").split()
    metrics = chosen_metrics(names)
    systems = read_systems(arguments.system or ["default"], arguments.profile)
    dataset = read_dataset(arguments.data, videos=arguments.videos, subset=arguments.subset)
    _check(arguments, dataset, systems)
    dataset = dataset.first(arguments.limit)
    output, is_commentary = arguments.output, dataset.is_commentary
    make_folder(output / "rows")
    with closing(Store(cache_folder() / "evaluation")) as store, Progress() as progress:
        modes: list[Mode] = ["given", "found"] if arguments.steps == "both" else [arguments.steps]
        runner = Runner(
            store, modes, arguments.seeds, arguments.transcripts, arguments.kb or (), progress
        )
        trials = _resumably(runner.run(systems, dataset.cases), store)
        for name, rows in row_files(trials, is_commentary=is_commentary).items():
            write_file(output / "rows" / name, rows)
        progress("Scoring", 0, 1)
        measurer = Measurer(metrics, store, progress)
        summary = summarise(dataset, trials, measurer, arguments.apart or ())
        summary["calls"] = {kind: store.calls[kind] for kind in ("made", "cached")}
        table = as_text(summary)
        write_file(output / "report.json", json.dumps(summary, ensure_ascii=False, indent=1) + "\n")
        write_file(output / "reading.txt", reading_list(trials))
        page = render_page(trials, table, store, is_commentary=is_commentary)
        write_file(output / "steps.html", page)
    for warning in measurer.warnings:
        complain(warning)
    log.info("Model calls: %(made)d made, %(cached)d from the cache.", summary["calls"])
    log.info("Wrote report.json, reading.txt, steps.html and rows/ in %s", output)
    print(json.dumps(summary, ensure_ascii=False) if arguments.json else table)
    return _status(trials, named_but_missing=bool(names and measurer.not_computed))


def _narrations(arguments: Namespace) -> int:
    usual = {"steps": "found", "seeds": 1, "videos": None, "metrics": None, "apart": None}
    for flag, value in usual.items():
        if getattr(arguments, flag) not in (None, value):
            raise InputError(f"--{flag} does not apply to narrations; leave it out.")
    systems = read_systems(arguments.system or ["default", "no-notes"], arguments.profile)
    narrations = read_set(arguments.data, arguments.subset, arguments.limit)
    written: dict[str, list[Document]] = {system.name: [] for system in systems}
    output, folders = arguments.output, file_stems(written)
    make_folder(output)

    async def write(store: Store, progress: Progress) -> None:
        work = documents(systems, narrations, store, arguments.kb or (), progress)
        async with aclosing(work):
            async for system, narration, document in work:
                path = output / folders[system.name] / f"{narration.id}.steps.json"
                write_file(path, document.model_dump_json(indent=1) + "\n")
                written[system.name].append(document)

    with closing(Store(cache_folder() / "evaluation")) as store, Progress() as progress:
        _resumably(write(store, progress), store)
    results = results_of(narrations, written)
    calls = {kind: store.calls[kind] for kind in ("made", "cached")}
    summary = {"subset": arguments.subset, "results": results, "calls": calls}
    write_file(output / "report.json", json.dumps(summary, ensure_ascii=False, indent=1) + "\n")
    log.info("Model calls: %(made)d made, %(cached)d from the cache.", calls)
    log.info("Wrote report.json and a folder for each system in %s", output)
    print(json.dumps(summary, ensure_ascii=False) if arguments.json else results_table(results))
    return int(any(len(result["failed"]) == len(narrations) for result in results))


def _resumably(work: Coroutine[Any, Any, T], store: Store) -> T:
    try:
        return run_until_stopped(work)
    except (KeyboardInterrupt, ModelError):
        if store.calls:
            complain("The finished model calls are kept. Run the same command to resume.")
        raise


def _check(arguments: Namespace, dataset: Dataset, systems: Sequence[System]) -> None:
    if dataset.is_commentary and arguments.steps != "given":
        raise InputError("Each clip is one step, so there are none to find; leave --steps out.")
    for system in systems:
        if system.only_finds and arguments.steps == "given":
            raise InputError(f"The system {system.name} only finds steps; add --steps found.")
    known = {*dataset.absent, *(case.name for case in dataset.cases)}
    if unknown := [name for name in arguments.apart or () if name not in known]:
        raise InputError(
            f"--apart names {unknown[0]}, which is not in the data; give a video's name without "
            f"its ending, such as {dataset.cases[0].name}."
        )


def _status(trials: Sequence[Trial], *, named_but_missing: bool) -> int:
    broken = [trial for trial in trials if all(outcome.failure for outcome in trial.seeds[0])]
    for trial in broken:
        complain(f"Every video failed for {trial.system.name}; the causes are above.")
    if named_but_missing:
        complain("A metric that you named was not computed; the report says why.")
    return int(bool(broken) or named_but_missing)
