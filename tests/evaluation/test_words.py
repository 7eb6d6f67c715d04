"""BLEU, METEOR, ROUGE-L and CIDEr."""

import json
import math
import random

import pytest
from nltk.translate.bleu_score import SmoothingFunction, corpus_bleu
from pytest import approx

from stepnote.evaluation.metrics.words import plain_words
from stepnote.evaluation.row_file import read_rows
from stepnote.evaluation.rows import Row
from stepnote.evaluation.scoring import score
from tests.evaluation.parts import over_parts


def values(metrics, *pairs):
    """Each pair is a prediction, then its references."""
    rows = [Row("v", tuple(references), prediction) for prediction, *references in pairs]
    return {key: result.value for key, result in score(rows, metrics.split()).scores.items()}


def test_punctuation_is_deleted_and_not_spaced():
    assert plain_words(" Stir-fry 0.5 g of  CO₂, don’t!") == [
        *("stirfry", "05", "g", "of", "co2", "don’t")
    ]


def test_bleu_is_the_geometric_mean_of_the_precisions_times_the_brevity_penalty():
    found = values("bleu", ("Add the red salt now.", "add the red salt to it"))
    penalty = 100 * math.exp(1 - 6 / 5)
    shares = [4 / 5, 3 / 4, 2 / 3, 1 / 2]
    for n in (1, 2, 3, 4):
        assert found[f"bleu{n}"] == approx(penalty * math.prod(shares[:n]) ** (1 / n))


def test_expstars_bleu_is_a_bare_precision_that_minds_case_and_punctuation():
    found = values("bleu", ("Add the red salt now.", "add the red salt to it"))
    assert [found[f"bleu{n}_precision"] for n in (1, 2, 3, 4)] == approx([50, 40, 25, 0])


def test_a_missing_prediction_shortens_bleu():
    found = values("bleu1", ("add salt", "add salt"), (None, "stir well"))
    assert found["bleu1"] == approx(100 * math.exp(1 - 4 / 2) * 2 / 3)  # NLTK counts it as a word


@pytest.mark.parametrize("seed", range(40))
def test_bleu_of_any_resample_is_nltks_corpus_bleu_of_those_rows(seed):
    chance = random.Random(seed)

    def text(least):
        return " ".join(chance.choices("abcd", k=chance.randint(least, 7)))

    rows = [Row("v", (text(1), text(1))[: chance.randint(1, 2)], text(0)) for _ in range(4)]
    drawn = chance.choices(range(4), k=chance.randint(1, 5))
    scores = score(rows, ["bleu1", "bleu2", "bleu3", "bleu4"]).scores
    for n in (1, 2, 3, 4):
        expected = corpus_bleu(
            [[reference.split() for reference in rows[i].references] for i in drawn],
            [rows[i].text.split() for i in drawn],
            [1 / n] * n,
            SmoothingFunction().method4,
        )
        assert over_parts(scores[f"bleu{n}"], drawn) == approx(100 * expected)


@pytest.mark.parametrize(
    ("prediction", "expected"),
    [
        ("Cut the big onion.", 1 - 0.5 * (1 / 4) ** 3),
        ("cutting the big onions", 1 - 0.5 * (1 / 4) ** 3),  # by their stems
        ("cut the great onion", 1 - 0.5 * (1 / 4) ** 3),  # by WordNet
        ("cut the red onion", 3 / 4 * (1 - 0.5 * (2 / 3) ** 3)),
        ("cut the", 0.5 / (0.9 + 0.1 * 0.5) * (1 - 0.5 * (1 / 2) ** 3)),
        (None, 0),
    ],
)
def test_meteor(prediction, expected):
    assert values("meteor", (prediction, "cut the big onion"))["meteor"] == approx(100 * expected)


def test_expstars_meteor_counts_each_full_stop_as_a_word():
    found = values("meteor meteor_expstar", ("Add salt. Stir.", "Add salt. Stir."))
    assert found["meteor"] == approx(100 * (1 - 0.5 / 3**3))
    assert found["meteor_expstar"] == approx(100 * (1 - 0.5 / 5**3))


def test_rouge_l_is_the_f_measure_of_the_longest_common_subsequence():
    found = values("rouge_l", ("Add salt, then stir.", "add the salt and stir well"), ("", "wait"))
    assert found["rouge_l"] == approx(100 * (2 * 3 / (4 + 6) + 0) / 2)


def test_the_best_reference_counts():
    metrics = "bleu4 bleu4_precision meteor rouge_l"
    alone = values(metrics, ("pour it all out", "pour it all out"))
    assert values(metrics, ("pour it all out", "wait", "pour it all out")) == alone


def test_cider_is_ten_times_the_mean_cosine_over_four_lengths_of_phrase():
    # No word is in two references, so all weigh the same. The second row has half of its words.
    found = values("cider cider_x100", ("a b c d", "a b c d"), ("e x", "e f"), (None, "g h"))
    assert found == approx({"cider": (10 + 10 * 0.5 / 4) / 3, "cider_x100": 375})


@pytest.mark.parametrize("references", [["add salt"], ["?", "..."]])
def test_cider_is_not_reported_as_zero_where_it_has_no_meaning(references):
    report = score([Row("v", (text,), text) for text in references], ["cider"])
    assert not report.scores and "two rows" in report.not_computed["cider"]


@pytest.mark.parametrize("run", ["m10-run1", "m10-run2", "m10-run3", "m40-run1"])
def test_the_published_scores_are_reproduced(shared_data, run):
    folder, name = shared_data / "published-predictions", f"dynastride-{run}"
    published = json.loads((folder / "published-scores.json").read_text(encoding="utf-8"))[name]
    rows = read_rows(folder / f"{name}.jsonl")
    assert len(rows) == published["num_samples"]
    scores = score(rows, ["bleu4", "meteor", "cider"]).scores
    for key in ("BLEU4", "METEOR", "CIDEr"):
        assert scores[key.lower()].value == approx(published[key], abs=1e-6)
