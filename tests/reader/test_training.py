"""`stepnote train reader`, on a tiny encoder with random weights."""

import asyncio
import json

import pytest

from stepnote.backends.local_reader import LocalReader
from stepnote.backends.worker import Worker
from stepnote.cli import main
from stepnote.pipeline.reading.clauses import read_text
from stepnote.reader.card import CARD_FILE, Card
from stepnote.reader.tags import Role

OURS = "# ours\nO Hello there.\nS So now [zorble the flask.]\n"


@pytest.fixture
def untrained(tmp_path, own_settings):
    import transformers
    from tokenizers import Tokenizer, models, pre_tokenizers

    from stepnote.reader.network import Network

    words = [
        "<s>",
        "<pad>",
        "</s>",
        "<unk>",
        "|",
        ".",
        "Hello",
        "hello",
        "there",
        "So",
        "so",
        "now",
        "zorble",
        "the",
        "flask",
    ]
    vocabulary = Tokenizer(models.WordLevel({w: n for n, w in enumerate(words)}, "<unk>"))
    vocabulary.pre_tokenizer = pre_tokenizers.Whitespace()
    base, folder = tmp_path / "base", tmp_path / "untrained"
    transformers.PreTrainedTokenizerFast(
        tokenizer_object=vocabulary,
        cls_token="<s>",
        pad_token="<pad>",
        sep_token="</s>",
        unk_token="<unk>",
    ).save_pretrained(base)
    transformers.set_seed(0)
    sizes = {"hidden_size": 48, "intermediate_size": 48, "num_attention_heads": 2}
    config = transformers.XLMRobertaConfig(vocab_size=len(words), num_hidden_layers=1, **sizes)
    transformers.XLMRobertaModel(config).save_pretrained(base)
    card = Card(base_model=str(base), rank=4, first_layer=0)
    folder.mkdir()
    Network(card).save(folder)
    (folder / CARD_FILE).write_text(card.model_dump_json())
    own_settings.setenv("STEPNOTE_EMBEDDER__READER", str(folder))
    return folder


def orders(reader):
    clauses = asyncio.run(
        read_text("Hello there. So now zorble the flask.", LocalReader(str(reader), Worker()))
    )
    return [clause.text for clause in clauses if clause.role is Role.STEP]


def test_a_reader_learns_a_schools_own_examples(untrained, tmp_path):
    (ours := tmp_path / "ours.txt").write_text(OURS)
    assert (
        main(["train", "reader", str(ours), "-o", "new", "--epochs", "100", "--rate", "0.01"]) == 0
    )
    assert orders(untrained) != ["zorble the flask"] == orders(tmp_path / "new")
    assert json.loads((tmp_path / "new" / CARD_FILE).read_text())["words"]["own"] == 7


def test_a_draft_is_not_learnt_from(tmp_path, own_settings, capsys):
    draft = {"title": "T", "duration": 9, "steps": [], "transcript": {"cues": []}}
    (tmp_path / "a.steps.json").write_text(json.dumps(draft))
    assert main(["train", "reader", str(tmp_path), "-o", "new"]) == 2
    assert "approved" in capsys.readouterr().err
