"""One whole run as a new user makes it: the command, the default models, and a video alone."""

import os
import subprocess
import sys

import pytest

from stepnote import Document
from tests.sample import VIDEO, check_steps

pytestmark = pytest.mark.models


def run(folder, *options):
    own = {n: v for n, v in os.environ.items() if n == "STEPNOTE_CACHE" or "STEPNOTE_" not in n}
    command = [sys.executable, "-m", "stepnote", "run", VIDEO, "--json", *options]
    result = subprocess.run(command, cwd=folder, env=own, capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    return Document.model_validate_json(result.stdout)


def test_the_narrated_sample_gives_its_steps_and_notes(tmp_path):
    check_steps(run(tmp_path))


def test_the_vision_model_describes_a_step_that_nobody_narrates(tmp_path):
    (tmp_path / "steps.csv").write_text("start,end\n11,15\n")
    options = ("--no-speech", "--steps", "steps.csv", "--title", "Red cabbage indicator")
    [step] = run(tmp_path, *options).steps
    assert step.instruction and step.principle is None
    assert "picture_only" in [flag.code for flag in step.flags]
    assert "model_failed" not in [flag.code for flag in step.flags]
