"""Writes the stubs beside the .proto files, or into a folder: python proto/generate.py [FOLDER]"""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

ROOT = Path(__file__).parent


def generate(folder: Path) -> None:
    contracts = sorted(path.relative_to(ROOT).as_posix() for path in ROOT.rglob("*.proto"))
    outputs = [f"--{kind}_out={folder}" for kind in ("python", "grpc_python", "mypy", "mypy_grpc")]
    # protoc looks for the two mypy plugins on PATH.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    subprocess.run(
        [sys.executable, "-m", "grpc_tools.protoc", "--proto_path=.", *outputs, *contracts],
        cwd=ROOT,
        env=os.environ | {"PATH": path},
        check=True,
    )
    for unused in folder.glob("stepnote_proto/*/common_pb2_grpc.*"):  # it declares no service
        unused.unlink()


if __name__ == "__main__":
    generate(Path(sys.argv[1] if sys.argv[1:] else ROOT).resolve())
