"""The Python interface to the main job."""

import asyncio
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from os import PathLike

from stepnote.document import Document

_File = str | PathLike[str]


async def annotate_async(
    video: _File,
    *,
    title: str | None = None,
    subject: str | None = None,
    steps: _File | Sequence[Mapping[str, object]] | None = None,
    transcript: _File | None = None,
    language: str | None = None,
    spoken_language: str | None = None,
    speech: bool = True,
    notes: bool = True,
    kb: _File | Sequence[_File] | None = None,
    profile: str | None = None,
) -> Document:
    """Find a video's steps and write their instructions and notes.

    Each keyword is the flag of `stepnote run` with that name. `steps` may also be a list of
    `{"start", "end", "text"}`. Raises InputError before any model loads, or ModelError.
    """
    from stepnote.annotator.inputs import read_inputs
    from stepnote.annotator.running import run_video
    from stepnote.annotator.wiring import Backends

    inputs = await asyncio.to_thread(
        read_inputs,
        video,
        title=title,
        subject=subject,
        steps=steps,
        transcript=transcript,
        language=language,
        spoken_language=spoken_language,
        speech=speech,
        notes=notes,
        kb=kb,
        profile=profile,
    )
    async with Backends(inputs.settings, inputs.bases) as backends:
        return await run_video(inputs, backends)


def annotate(
    video: _File,
    *,
    title: str | None = None,
    subject: str | None = None,
    steps: _File | Sequence[Mapping[str, object]] | None = None,
    transcript: _File | None = None,
    language: str | None = None,
    spoken_language: str | None = None,
    speech: bool = True,
    notes: bool = True,
    kb: _File | Sequence[_File] | None = None,
    profile: str | None = None,
) -> Document:
    """`annotate_async`, waited for. It also works where a loop is running, as in a notebook."""
    work = annotate_async(**locals())
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(max_workers=1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)
