"""The `stepnote` command. Exit 0 is success, 2 is bad input or usage, 1 is any other failure."""

import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence

from stepnote.cli.arguments import parse
from stepnote.errors import InputError, StepnoteError


def main(argv: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    arguments = parse(argv)
    from stepnote.cli.console import complain, show_logs

    show_logs(debug=arguments.debug)
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        # Imported only now, so that each command pays for its own libraries alone.
        command = importlib.import_module(f"stepnote.cli.{arguments.command}")
        return int(command.main(arguments))
    except KeyboardInterrupt:
        complain("Interrupted.")
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if arguments.debug:
            import traceback

            traceback.print_exc()
        complain(_explained(error))
        return 2 if isinstance(error, InputError) else 1
    return 1


def _explained(error: Exception) -> str:
    if isinstance(error, StepnoteError):
        return str(error)
    if isinstance(error, OSError):
        return f"A file could not be read or written ({error}); check the disk's space and rights."
    return f"stepnote failed unexpectedly ({error!r}); run again with --debug, and report it."
