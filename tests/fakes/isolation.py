"""Keeps a developer's own settings out of a test."""

import os


def isolate(monkeypatch, folder):
    for name in [name for name in os.environ if name.startswith("STEPNOTE_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("STEPNOTE_CACHE", str(folder / "cache"))
    monkeypatch.chdir(folder)
