"""Makes SIGTERM stop a command as Ctrl-C does, wherever it lands."""

import signal
import sys
import threading
from types import FrameType

_FINALISER_SECONDS = 0.05


def stop_when_terminated() -> None:
    signal.signal(signal.SIGTERM, _as_ctrl_c)
    if sys.platform != "win32":
        sys.unraisablehook = _interrupt_again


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
