"""How long the light commands take, over Python with the two libraries that they need.

python -m tests.benchmarks.startup
"""

import subprocess
import sys
import time
from collections import defaultdict

from tests.sample import VIDEO

COMMANDS = {
    "floor": ["-c", "import pydantic, av"],
    "--help": ["-m", "stepnote", "--help"],
    "inspect": ["-m", "stepnote", "inspect", str(VIDEO)],
}
ROUNDS = 9


def seconds(arguments):
    began = time.perf_counter()
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    return time.perf_counter() - began


if __name__ == "__main__":
    times = defaultdict(list)
    for _ in range(ROUNDS):
        for name, arguments in COMMANDS.items():
            times[name].append(seconds(arguments))
    floor = min(times.pop("floor"))
    for name, taken in times.items():
        print(
            f"stepnote {name}: {min(taken) / floor:.1f} times as long as importing pydantic and av"
        )
