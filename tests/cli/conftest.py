import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.fakes.server import FakeServer, variables_for

ROOT = Path(__file__).parents[2]
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


class Command:
    """Runs `stepnote` in a folder of its own, in an ASCII locale, against a fake server."""

    def __init__(self, root, server):
        self.folder, self.temporary, self._stand_ins = (root / n for n in ("work", "tmp", "lib"))
        for folder in (self.folder, self.temporary, self._stand_ins):
            folder.mkdir()
        shutil.copy(ROOT / "samples/red-cabbage.mp4", self.folder / "video.mp4")
        shutil.copy(ROOT / "samples/red-cabbage.srt", self.folder / "video.srt")
        shutil.copy(ROOT / "tests/fixtures/document-v1.steps.json", self.folder / "done.json")
        inherited = {n: v for n, v in os.environ.items() if not n.startswith("STEPNOTE_")}
        self.variables = {
            **inherited,
            **ASCII_LOCALE,
            **variables_for(server.url),
            "STEPNOTE_CACHE": str(root / "cache"),
            "TMPDIR": str(self.temporary),
            "PYTHONPATH": str(self._stand_ins),
            "COLUMNS": "200",
        }

    def __call__(self, *arguments, **variables):
        with self.start(*arguments, **variables) as process:
            return self.finish(process)

    def start(self, *arguments, before=None, **variables):
        return subprocess.Popen(
            [sys.executable, "-m", "stepnote", *arguments],
            cwd=self.folder,
            env=self.variables | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            preexec_fn=before,
        )

    def finish(self, process, patience=300):
        try:
            output = process.communicate(timeout=patience)
        finally:
            process.kill()
        return subprocess.CompletedProcess(process.args, process.returncode, *output)

    def write(self, name, text):
        (self.folder / name).write_text(text, encoding="utf-8")

    def read(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def replace_library(self, name, code):
        (self._stand_ins / f"{name}.py").write_text(code, encoding="utf-8")

    def forbid_models(self):
        """Importing torch now ends the command with a status of its own, and no model is found."""
        self.replace_library("torch", "import os; os._exit(97)")
        self.variables |= {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(self.folder.parent / "hub")}


@pytest.fixture
def server():
    with FakeServer() as fake:
        yield fake


@pytest.fixture
def stepnote(tmp_path, server):
    return Command(tmp_path, server)
