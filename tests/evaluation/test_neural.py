"""The neural metrics, on the smallest real models that can do each job."""

import random
from itertools import pairwise
from statistics import fmean

import pytest
from pytest import approx

from stepnote import hub
from stepnote.errors import InputError, ModelError
from stepnote.evaluation.models import DEFAULTS, Models
from stepnote.evaluation.rows import Row
from stepnote.evaluation.scoring import score
from tests.evaluation.parts import per_part, per_video

pytestmark = pytest.mark.models

MINILM = DEFAULTS["sbert_minilm"]
TINY_BERT = "google/bert_uncased_L-2_H-128_A-2"
NLI = "cross-encoder/nli-MiniLM2-L6-H768"  # a RoBERTa, with its labels in another order

CUT, SLICE = "Cut the onion.", "Slice an onion."
FILE = "Save the file to disk."
ROWS = [
    Row("a", (FILE, CUT), CUT),
    Row("a", (CUT,), SLICE),
    Row("b", (CUT,), FILE),
    Row("b", (CUT,), None),
]


def test_sbert_and_dtw():
    seen = []
    report = score(
        ROWS, ["sbert", "dtw"], models={"sbert": MINILM}, progress=lambda *at: seen.append(at)
    )
    same, near, far, missing = per_part(report.scores["sbert"])
    assert same == approx(1) and 0.7 < near < 0.99 and abs(far) < 0.3 and missing == 0
    assert per_video(report.scores["dtw_distance"]) == approx(
        {"a": 2 - far - near, "b": 2 - far}, abs=1e-5
    )
    assert per_video(report.scores["dtw_similarity"])["b"] == approx(far / 2, abs=1e-5)
    assert set(report.models.values()) == {MINILM}
    assert seen == [(f"Scoring with {MINILM}", 0, 3)]  # each text is embedded once


def test_bertscore_is_the_librarys_own_and_zero_for_a_missing_prediction():
    from bert_score import BERTScorer

    library = BERTScorer(model_type=str(hub.fetch(TINY_BERT)), num_layers=1)
    library._tokenizer.model_max_length = 512  # This model's files give none.
    *_, f1 = library.score([row.text for row in ROWS[:3]], [row.references for row in ROWS[:3]])
    report = score(ROWS, ["bertscore_expstar"], models={"bertscore_expstar": TINY_BERT})
    found = per_part(report.scores["bertscore_expstar"])
    assert found == approx([*(100 * f1).tolist(), 0], abs=1e-3)
    assert found[0] == approx(100, abs=1e-3) and found[1] > found[2]


def test_bertscore_is_rescaled_to_the_baseline_of_its_model_and_layer(tmp_path):
    # Under this name the small model is read at layer 5, and gets DistilBERT's baseline.
    folder = tmp_path / "distilbert-base-uncased"
    folder.symlink_to(hub.fetch(MINILM))
    rows = [Row("a", (CUT,), "Cut the onion. Then fry it in oil."), Row("a", (CUT,), None)]
    keys = ["bertscore", "bertscore_precision", "bertscore_recall", "bertscore_expstar"]
    scores = score(rows, keys, models=dict.fromkeys(keys[::3], str(folder))).scores
    f1, precision, recall, raw = (per_part(scores[key]) for key in keys)
    floor = 0.66620
    assert f1 == approx([(value / 100 - floor) / (1 - floor) for value in raw], abs=1e-3)
    assert precision[0] < f1[0] < recall[0]


def test_bertscore_reads_a_first_word_as_robertas_baseline_did():
    models = Models({"bertscore": NLI, "nli": NLI}, print)
    tokenizers = [
        models.load(role, "AutoModel", num_hidden_layers=1)[0] for role in ("bertscore", "nli")
    ]
    assert [tokenizer.tokenize("Cut") for tokenizer in tokenizers] == [["ĠCut"], ["Cut"]]


def test_nli_finds_its_labels_by_name():
    hot, cold, warm = "The water is very hot.", "The water is cold.", "The water is hot."
    rows = [
        Row("a", (cold,), hot),
        Row("a", (cold, warm), warm),
        Row("a", (cold,), cold),
        Row("a", (cold,), None),
        Row("b", (hot,), hot),
    ]
    scores = score(rows, ["nli"], models={"nli": NLI}).scores
    assert per_part(scores["nli_contradiction"]) == approx([1, 0, 0, 1, 0], abs=0.05)
    assert scores["nli_next_entailment"].value == approx(1 / 3)
    assert scores["nli_next_contradiction"].value == approx(2 / 3)


def test_nsp_is_the_mean_over_neighbours_in_true_and_in_seeded_order():
    from transformers import AutoTokenizer, BertForNextSentencePrediction

    folder = hub.fetch(TINY_BERT)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    model = BertForNextSentencePrediction.from_pretrained(folder)

    def follows(texts):
        logits = (model(**tokenizer(*pair, return_tensors="pt")).logits for pair in pairwise(texts))
        return fmean(own.softmax(-1)[0, 0].item() for own in logits)

    texts = [CUT, "Fry the onion in oil.", FILE, "Close the file."]
    rows = [*(Row("a", (CUT,), text) for text in texts), Row("b", (CUT,), CUT)]
    true, shuffled = follows(texts), follows(random.Random(b"a").sample(texts, 4))
    assert true != approx(shuffled, abs=1e-3)
    scores = score(rows, ["nsp"], models={"nsp": TINY_BERT}).scores
    assert [own.value for own in scores.values()] == approx(
        [true, shuffled, true - shuffled], abs=1e-5
    )


def test_videos_of_one_step_have_no_order_to_judge():
    report = score([Row("a", (CUT,), CUT)], ["nsp_true"], models={"nsp": TINY_BERT})
    assert report.not_computed == {"nsp_true": "No video has two steps."}


@pytest.mark.parametrize(
    ("metric", "model", "error", "complaint"),
    [
        ("nsp", MINILM, ModelError, "lacks weights that nsp needs"),
        ("nli", TINY_BERT, ModelError, "lacks weights that nli needs"),
        ("bertscore", TINY_BERT, InputError, "no baseline"),
        ("bertscore", MINILM, InputError, "which layer"),
    ],
)
def test_a_model_that_cannot_do_the_job_is_refused(metric, model, error, complaint):
    with pytest.raises(error, match=complaint):
        score(ROWS, [metric], models={metric: model})
