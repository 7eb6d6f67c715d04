"""A signal stops a command even where Python cannot raise it."""

import subprocess
import sys

import pytest

PROGRAM = """
import signal, sys, time
import stepnote.cli.inspect
from stepnote.cli import main

class Finalised:
    def __del__(self):
        {finaliser}

def command(arguments):
    Finalised()
    time.sleep({seconds})
    return 0

signal.signal(signal.SIGINT, signal.{ctrl_c})
stepnote.cli.inspect.main = command
sys.exit(main(["inspect", "video.mp4"]))
"""

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")


def run(finaliser, seconds, ctrl_c="default_int_handler"):
    return python(PROGRAM.format(finaliser=finaliser, seconds=seconds, ctrl_c=ctrl_c))


def python(program):
    return subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=False
    )


@pytest.mark.parametrize(
    ("sent", "ctrl_c"),
    [("SIGTERM", "SIG_IGN"), ("SIGTERM", "default_int_handler"), ("SIGINT", "default_int_handler")],
)
def test_a_signal_that_lands_in_a_finaliser_still_stops_the_command(sent, ctrl_c):
    stopped = run(f"signal.raise_signal(signal.{sent})", 20, ctrl_c)
    assert stopped.returncode == 1
    assert "Interrupted." in stopped.stderr and "Traceback" not in stopped.stderr


def test_another_error_in_a_finaliser_is_shown_and_stops_nothing():
    finished = run("1 / 0", 0.2)
    assert finished.returncode == 0 and "ZeroDivisionError" in finished.stderr


IN_A_LOOP = """
import asyncio, signal, sys
import stepnote.cli.inspect
from stepnote.cli import main
from stepnote.cli.stopping import run_until_stopped

async def work():
    signal.raise_signal(signal.SIGTERM)
    print("between two awaits")
    try:
        await asyncio.sleep(20)
    except asyncio.CancelledError:
        print("cancelled")
        raise

signal.signal(signal.SIGINT, signal.{ctrl_c})
stepnote.cli.inspect.main = lambda arguments: run_until_stopped(work())
sys.exit(main(["inspect", "video.mp4"]))
"""


@pytest.mark.parametrize("ctrl_c", ["SIG_IGN", "default_int_handler"])
def test_in_an_event_loop_a_signal_takes_effect_only_at_an_await(ctrl_c):
    stopped = python(IN_A_LOOP.format(ctrl_c=ctrl_c))
    assert (stopped.returncode, stopped.stdout) == (1, "between two awaits\ncancelled\n")
    assert stopped.stderr.strip() == "Interrupted."
