"""Runs jobs on real Redis, PostgreSQL and S3 while their parts are killed, frozen and emptied.

python -m tests.drill [--jobs N] [--seed S]
"""

import argparse
import os
import random
import shutil
import sys
import tempfile
from pathlib import Path


def main():
    # With a gRPC server in this process, its fork handlers can crash a program that it starts.
    os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or the workers starve one another
    from tests.drill.drill import run_drill
    from tests.stack.stores import missing

    parser = argparse.ArgumentParser(prog="python -m tests.drill", description=__doc__)
    parser.add_argument("--jobs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    arguments = parser.parse_args()
    if reason := missing():
        sys.exit(reason)

    folder = Path(tempfile.mkdtemp(prefix="stepnote-drill-"))
    print(f"Seed {arguments.seed}. The logs are in {folder} until the drill passes.", flush=True)
    verdict = run_drill(folder, arguments.jobs, arguments.seed)
    width = max(map(len, verdict.figures))
    for name, figure in verdict.figures.items():
        print(f"{name:<{width}}  {figure}")
    if verdict.problems:
        sys.exit("\n".join([f"{len(verdict.problems)} problems:", *verdict.problems[:30]]))
    shutil.rmtree(folder)
    print("The drill passed.")


if __name__ == "__main__":
    main()
