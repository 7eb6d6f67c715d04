import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from stepnote.cli import main
from stepnote.evaluation.models import DEFAULTS
from stepnote.evaluation.scoring import METRICS

ROWS = """\
{"video": "a", "step": 0, "reference": "pour the water out", "prediction": "Pour the water out."}
{"video": "b", "step": 0, "reference": "wait", "prediction": null}
"""


@pytest.fixture
def rows(tmp_path):
    (tmp_path / "rows.jsonl").write_text(ROWS, encoding="utf-8")
    return str(tmp_path / "rows.jsonl")


@pytest.fixture
def stepnote(tmp_path):
    """Offline with an empty cache. Importing torch ends the command with a status of its own."""
    (tmp_path / "torch.py").write_text("import os; os._exit(97)", encoding="utf-8")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "PYTHONPATH": str(tmp_path)}
    return lambda *arguments: subprocess.run(
        [sys.executable, "-m", "stepnote", "score", *arguments],
        env=os.environ | offline,
        capture_output=True,
        encoding="utf-8",
    )


@pytest.fixture
def in_process(capsys, monkeypatch):
    # Both would outlast the command.
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("stepnote.cli.console.show_logs", lambda debug: None)
    return lambda *arguments: (main(["score", *arguments]), capsys.readouterr())


def test_the_word_metrics_print_one_object_and_load_no_model(stepnote, rows):
    done = stepnote(rows, "--metrics", "bleu4,meteor,cider", "--json")
    assert (done.returncode, done.stderr) == (0, "")
    assert json.loads(done.stdout) == {
        "bleu4": pytest.approx(100 * 2.718281828**-0.25 * (4 / 5 * 3 / 4 * 2 / 3 * 1 / 2) ** 0.25),
        "meteor": pytest.approx(100 * (1 - 0.5 / 4**3) / 2),
        "cider": pytest.approx(5),
        "rows": 2,
        "videos": 2,
        "missing_predictions": 1,
        "missing_references": 0,
        "models": {},
        "not_computed": {},
    }


def test_the_default_lists_what_it_could_not_compute(in_process, no_models, rows):
    status, printed = in_process(rows)
    assert (status, printed.err) == (0, "")
    assert "missing predictions: 1" in printed.out
    assert ["rouge_l", "50.0000"] in [line.split() for line in printed.out.splitlines()]
    cause = f"{DEFAULTS['sbert']} could not be downloaded"
    assert f"Not computed: sbert, dtw_distance, dtw_similarity\n  {cause}" in printed.out


def test_offline_a_named_model_is_a_failure(stepnote, rows):
    done = stepnote(rows, "--metrics", "sbert", "--json")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith(f"sbert cannot be computed. {DEFAULTS['sbert']} could not be")


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["--metrics", "blue4"], "There is no metric 'blue4'; give all, or some of bleu1, "),
        (["--metrics", ","], "No metric is named"),
        (["--metrics", "boundary_f1"], '"reference_span"'),
        (["--model", "roberta"], "is not ROLE=MODEL"),
        (["--model", "judge=roberta"], "No model has the role 'judge'"),
    ],
)
def test_bad_usage(in_process, rows, flags, complaint):
    status, printed = in_process(rows, *flags)
    assert (status, printed.out) == (2, "") and complaint in printed.err


def test_the_manual_names_every_metric_and_model():
    manual = (Path(__file__).parents[2] / "docs/scoring.md").read_text(encoding="utf-8")
    assert [name for name in (*METRICS, *DEFAULTS.values()) if f"`{name}`" not in manual] == []
