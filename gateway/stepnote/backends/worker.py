"""Runs in-process models off the event loop, one call at a time: each uses every core."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from stepnote.backends.oversight import OVERSEER
from stepnote.errors import ModelError, StepnoteError
from stepnote.hub import first_line

T = TypeVar("T")
# Long work calls this often. It raises once the caller has gone, so that Ctrl-C is quick.
Checkpoint = Callable[[], None]


class _Abandoned(Exception):
    pass


class ModelCrashed(ModelError):
    """A model in this process failed, perhaps because of what it was given."""


class Worker:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="stepnote")

    async def run(self, work: Callable[[Checkpoint], T]) -> T:
        abandoned = threading.Event()

        def checkpoint() -> None:
            if abandoned.is_set():
                raise _Abandoned

        try:
            return await asyncio.get_running_loop().run_in_executor(self._thread, work, checkpoint)
        finally:
            abandoned.set()

    async def run_model(self, model: str, work: Callable[[Checkpoint], T]) -> T:
        await OVERSEER.get().permit()
        try:
            return await self.run(work)
        except StepnoteError:
            raise
        except Exception as error:  # each engine has errors of its own, with no common base
            raise ModelCrashed(
                f"{model} failed ({first_line(error)}); check that it suits its role and that "
                "memory is free, or run `stepnote doctor`."
            ) from error

    def close(self) -> None:
        self._thread.shutdown(cancel_futures=True)
