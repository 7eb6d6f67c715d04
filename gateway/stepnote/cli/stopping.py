"""Makes SIGTERM stop a command as Ctrl-C does, wherever it lands."""

import signal
import sys
import threading
from collections.abc import Coroutine
from types import FrameType
from typing import Any, TypeVar

T = TypeVar("T")

_FINALISER_SECONDS = 0.05


def stop_when_terminated() -> None:
    signal.signal(signal.SIGTERM, _as_ctrl_c)
    if sys.platform != "win32":
        sys.unraisablehook = _interrupt_again


def run_until_stopped(work: Coroutine[Any, Any, T]) -> T:
    """As `asyncio.run`, which turns a signal into a cancellation only if Ctrl-C is not ignored.

    An interrupt raised in the loop's own code can lose a task, whose end is then awaited for ever.
    """
    import asyncio  # not every command needs it

    if sys.platform == "win32" or signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        return asyncio.run(work)
    handler = signal.getsignal(signal.SIGTERM)
    try:
        with asyncio.Runner() as runner:
            loop = runner.get_loop()
            task = loop.create_task(work)
            loop.add_signal_handler(signal.SIGTERM, task.cancel)
            return loop.run_until_complete(task)
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None
    finally:
        signal.signal(signal.SIGTERM, handler)


def _as_ctrl_c(number: int, frame: FrameType | None) -> None:
    """A script's background jobs ignore Ctrl-C, and must still stop when they are terminated."""
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)


def _interrupt_again(dropped: "sys.UnraisableHookArgs") -> None:
    """Python drops an interrupt that lands in a finaliser, and a supervisor sends only one."""
    if dropped.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(dropped)
        return
    main = threading.main_thread().ident
    again = threading.Timer(_FINALISER_SECONDS, signal.pthread_kill, (main, signal.SIGTERM))
    again.daemon = True
    again.start()
