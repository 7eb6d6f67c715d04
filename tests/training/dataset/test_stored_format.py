"""version-1/ was written by the first release that had datasets. Never write it again."""

import json
import shutil
from pathlib import Path

import pytest

from stepnote.training.examples import Commentary
from tests.training.dataset.school import document_file, examples


@pytest.fixture(autouse=True)
def stored(school):
    shutil.copytree(Path(__file__).with_name("version-1"), "data")


def test_version_1_is_read():
    pouring, drying, ringing = examples()
    assert (pouring.labelled_by, pouring.is_held_out) == ("person", False)
    assert pouring.rejected.safety == "Acid burns."
    assert pouring.narration == "Pour 5 mL of the acid. Do it slowly."
    assert [scored.score for scored in pouring.passages] == [5, 2, 2, 3, 2]
    assert drying.clip.is_file()
    assert ringing.commentary == Commentary("Lift it. Ring it", safety="Cover your ears")
    assert ringing.is_held_out and ringing.passages[0].is_relevant


def test_its_statistics(school):
    assert school("stats", "data", "--json") == 0
    columns = json.loads(school.out)
    assert list(columns) == ["total", "training", "held_out", "science"]
    assert columns["training"] == {
        "videos": 1,
        "clips": 2,
        "seconds": 1.5,
        "steps_per_video": 2,
        "words": 11,
        "procedure_words": 5.5,
        "principle_words": 4,
        "safety_words": 7,
        "principle_rate": 0.5,
        "safety_rate": 0.5,
        "passages": 5,
        "relevant_rate": 0.4,
        "approved": 2,
        "pairs": 1,
    }


@pytest.mark.parametrize(
    ("spoil", "said"),
    [
        (lambda: Path("data/dataset.json").write_text('{"format_version": 2}'), "newer stepnote"),
        (lambda: Path("data/dataset.json").unlink(), "is not a dataset"),
        (
            lambda: document_file().with_name("labels.json").write_text("{"),
            "labels.json is damaged",
        ),
        (lambda: document_file().write_text("{"), "not valid JSON"),
        (lambda: document_file().unlink(), "steps.json is missing"),
        (lambda: shutil.copytree(document_file().parent, "data/videos/copy"), "the same video"),
    ],
)
def test_a_dataset_that_cannot_be_read_says_why(school, spoil, said):
    spoil()
    assert school("stats", "data") == 2
    assert said in school.err
