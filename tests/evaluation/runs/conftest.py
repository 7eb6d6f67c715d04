import json
import logging
import signal
from types import SimpleNamespace

import pytest

from stepnote.cli import main
from tests.fakes.isolation import isolate
from tests.fakes.models import FakeModels
from tests.stack import lesson


class Bench:
    """`stepnote eval` in this process, on fake servers, with a folder of videos to fill."""

    def __init__(self, folder, server, capsys):
        self.folder, self.data, self.server, self._capsys = folder, folder / "data", server, capsys
        self.data.mkdir()

    def add(self, name, *, narrated=True, colour="teal", steps=None, seconds=6, **fields):
        (self.data / f"{name}.mp4").write_bytes(lesson.video(seconds, colour))
        if narrated:
            (self.data / f"{name}.srt").write_text(lesson.TRANSCRIPT, encoding="utf-8")
        usual = [step | {"text": t} for step, t in zip(lesson.STEPS, lesson.LINES, strict=True)]
        reference = {"title": f"About {name}", "steps": steps or usual} | fields
        (self.data / f"{name}.reference.json").write_text(json.dumps(reference), encoding="utf-8")

    def __call__(self, *arguments, data="data", metrics="bleu4"):
        before = len(self.server.requests)
        status = main(["eval", data, *(["--metrics", metrics] if metrics else []), *arguments])
        out, err = self._capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err, sent=self.server.requests[before:])

    def report(self, *arguments, **options):
        result = self("--json", *arguments, **options)
        assert result.status == 0, result.err
        return json.loads(result.out)

    def read(self, name):
        return (self.folder / "eval" / name).read_text(encoding="utf-8")

    def rows(self, stem="default.given.seed0"):
        return [json.loads(line) for line in self.read(f"rows/{stem}.jsonl").splitlines()]

    def predictions(self, stem="default.given.seed0"):
        return [row["prediction"] for row in self.rows(stem)]


@pytest.fixture
def bench(tmp_path, monkeypatch, capsys):
    isolate(monkeypatch, tmp_path)
    # The command sets these for its whole process.
    log = logging.getLogger("stepnote")
    level = log.level
    monkeypatch.setattr(log, "handlers", [])
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr("stepnote.cli.console.quieten_libraries", lambda: None)
    with FakeModels() as models:
        for name, value in models.variables().items():
            monkeypatch.setenv(name, value)
        yield Bench(tmp_path, models.chat, capsys)
    log.setLevel(level)
