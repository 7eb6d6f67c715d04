"""Gathers the authors' rows into a dataset. A step has a row for each passage and each pair."""

import logging
import os
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from stepnote.errors import InputError
from stepnote.pipeline.ports import OnProgress
from stepnote.training.dataset.clips import decoded, write_clip
from stepnote.training.dataset.conversations import Row
from stepnote.training.dataset.files import on_disk
from stepnote.training.dataset.records import Entry, ImportedStep
from stepnote.training.dataset.split import Split
from stepnote.training.dataset.store import Shelf, Store

log = logging.getLogger(__name__)


def refuse_contradictions(rows: Sequence[Row]) -> None:
    seen: dict[tuple[str, int], Row] = {}
    for row in rows:
        if row.step.rejected is None:
            first = seen.setdefault((row.video, row.step.number), row)
            if first.step.commentary != row.step.commentary:
                raise InputError(
                    f"{first.where} and {row.where} give one step two commentaries; keep one."
                )


def find_clips(rows: Sequence[Row], folder: Path) -> dict[PurePosixPath, Path]:
    """The rows hold their writer's paths, so a clip is known by the end of its path."""
    found = {row.clip: file for row in rows if row.clip and (file := _find(row.clip, folder))}
    claims = Counter(found.values())
    return {clip: file for clip, file in found.items() if claims[file] == 1}


def import_rows(
    store: Store,
    rows: Sequence[Row],
    clips: Mapping[PurePosixPath, Path],
    split: Split,
    on_progress: OnProgress,
) -> None:
    videos: dict[str, list[Row]] = {}
    for row in rows:
        videos.setdefault(row.video, []).append(row)
    for done, (video, own) in enumerate(videos.items()):
        on_progress("Importing", done, len(videos))
        name, discipline = own[0].step.title, own[0].discipline
        new = Entry(video=video, name=name, held_out=split.holds_out(video), discipline=discipline)
        shelf = store.shelves.setdefault(video, store.new_shelf(new))
        shelf.entry.held_out = split.holds_out(video, shelf.entry.held_out)
        if not shelf.document_file.exists():  # a document says more than its exported rows
            _merge(shelf, own, clips)
        shelf.save()


def _merge(shelf: Shelf, rows: Sequence[Row], clips: Mapping[PurePosixPath, Path]) -> None:
    steps = {step.number: step for step in shelf.entry.imported}
    for row in rows:
        step = steps[row.step.number] = _merged(steps.get(row.step.number), row.step)
        if row.clip and row.clip in clips and step.seconds is None:
            try:
                with decoded(clips[row.clip]) as recording:
                    write_clip(recording, shelf.imported_clip(step.number))
                    step.seconds = round(recording.duration, 2)
            except InputError as error:
                log.warning("A step has no clip: %s", error)
    shelf.entry.imported = [steps[number] for number in sorted(steps)]


def _merged(old: ImportedStep | None, new: ImportedStep) -> ImportedStep:
    step = new.model_copy()
    if old:
        # The chosen side of a pair is a model's sample, so it never displaces a reference.
        step.commentary = old.commentary if new.rejected else new.commentary
        kept = old.passages if old.commentary == step.commentary else []
        step.passages = list({each.passage.id: each for each in (*kept, *new.passages)}.values())
        step.rejected, step.seconds = old.rejected or new.rejected, old.seconds
    if step.rejected == step.commentary:
        step.rejected = None
    return step


def _find(clip: PurePosixPath, folder: Path) -> Path | None:
    parts = [part for part in clip.parts if part not in (clip.anchor, "..") and ":" not in part]
    for first in range(len(parts)):
        for form in ("NFC", "NFD"):  # macOS spells an accent as two characters
            file = folder / on_disk(unicodedata.normalize(form, "/".join(parts[first:])))
            if os.path.isfile(file):  # noqa: PTH113  (Path raises on a name that is too long)
                return file
    return None
