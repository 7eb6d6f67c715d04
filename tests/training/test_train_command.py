"""`stepnote train` on a tiny random Qwen2.5-VL, with frames."""

import asyncio
import json
import math
from dataclasses import replace

import pytest
from safetensors.numpy import load_file

from stepnote.annotator.wiring import Backends
from stepnote.backends.chat_format import ChatFormat
from stepnote.cli import main
from stepnote.errors import InputError
from stepnote.settings import load_settings
from stepnote.training.encoding import Encoder
from stepnote.training.scenes import Scene
from tests.training.steps import POURING, ROUTINE

ONE_STEP = ("--epochs", "1", "--batch", "4", "--rate", "0.01")


@pytest.fixture
def examples(short_clip):
    steps = [replace(step, clip=short_clip) for step in (ROUTINE, POURING)]
    return steps + [replace(step, video="b", is_held_out=True) for step in steps]


@pytest.fixture
def train(own_settings, tiny_qwen, examples, capsys):
    own_settings.setenv("STEPNOTE_PROFILE", "gpu")
    own_settings.setenv("STEPNOTE_EXPSTAR__MODEL", str(tiny_qwen))
    own_settings.setenv("STEPNOTE_PROMPTS__PROCEDURE__SYSTEM", "Comment.")
    own_settings.setenv("STEPNOTE_PROMPTS__NOTES__MAX_TOKENS", "4")
    own_settings.setenv("STEPNOTE_PROMPTS__PROCEDURE__MAX_TOKENS", "4")
    own_settings.setattr("stepnote.cli.train.read_examples", lambda folders: examples)
    own_settings.setattr("signal.signal", lambda *_: None)
    own_settings.setattr("stepnote.cli.console.show_logs", lambda debug: None)

    def run(stage, folder, *flags, status=0):
        code = main(["train", stage, "data", "-o", folder, "--json", *flags])
        output = capsys.readouterr()
        assert code == status, output.err
        return output.err if status else json.loads(output.out)

    return run


def weights(folder):
    return load_file(f"{folder}/adapter_model.safetensors")


def test_one_sft_step_and_one_dpo_step_make_an_adapter_that_loads(train, examples, tmp_path):
    sft = train("sft", "sft", *ONE_STEP)
    assert sft["data"]["trained_on"] == {"no_retrieval": 1, "relevant": 2, "irrelevant": 1}
    assert (sft["data"]["videos"], sft["data"]["held_out_videos"]) == (["a"], ["b"])
    assert sft["scores"]["majority"]["rel"] == {"value": 0.5, "low": 0.5, "high": 0.5, "n": 3}
    assert [sft["scores"][system]["ret"]["n"] for system in ("prompted", "sft")] == [2, 2]
    assert sft["scores"]["sft"]["rel_auc"]["n"] == 3
    assert all("language_model" in name for name in weights("sft"))
    assert all(tensor.any() for tensor in weights("sft").values())
    assert (tmp_path / "sft/loss.png").read_bytes().startswith(b"\x89PNG")

    dpo = train("dpo", "dpo", "--adapter", "sft", "--candidates", "2", *ONE_STEP)
    [_, row] = (tmp_path / "dpo/loss.csv").read_text().splitlines()
    # Policy and reference start as the same adapter only if the reference is the SFT one.
    assert float(row.split(",")[1]) == pytest.approx(math.log(2), abs=1e-3)
    assert (dpo["from_adapter"], dpo["data"]["trained_on"]) == (sft["name"], {"label_pairs": 1})
    assert dpo["name"] != sft["name"] and weights("dpo").keys() == weights("sft").keys()
    assert dpo["scores"]["dpo"]["margin_gain"]["value"] != 0

    served, trained = odds_of_retrieval("dpo", examples[1])
    assert served == pytest.approx(trained, abs=1e-3)


def odds_of_retrieval(adapter, example):
    """As the pipeline reads them in process, and from the tensors that training is given."""
    import torch
    from peft import PeftModel
    from transformers import AutoModelForImageTextToText

    settings = load_settings(adapter=adapter)
    messages = Scene(example, settings).messages(settings.prompts.retrieve)

    async def serve():
        async with Backends(settings) as backends:
            assert "expstar-" in backends.model_names(["expstar"])["expstar"]
            chat = backends.models.expstar
            await chat.choose(messages[:-1], ["a", "b"])  # so that the frames come from its cache
            return (await chat.choose(messages, ["[Retrieval]", "[No Retrieval]"]))[0]

    base = AutoModelForImageTextToText.from_pretrained(settings.expstar.model)
    chat, model = ChatFormat(settings.expstar.model), PeftModel.from_pretrained(base, adapter)
    with torch.no_grad():
        logits = model(**Encoder(chat, model.config).prompt(messages, "[")).logits[0, -1]
    return asyncio.run(serve()), logits[chat.spell("RN")].softmax(0)[0].item()


def test_an_interrupted_run_resumes_to_the_same_weights(train, monkeypatch):
    flags = ("--epochs", "1", "--batch", "1", "--held-out", "0")
    whole, encoded, encode = train("sft", "whole", *flags), [], Encoder.sequence

    def interrupted(encoder, exchange):
        encoded.append(exchange)
        if len(encoded) == 4:
            raise KeyboardInterrupt
        return encode(encoder, exchange)

    monkeypatch.setattr(Encoder, "sequence", interrupted)
    assert "Interrupted" in train("sft", "cut", *flags, status=1)
    assert "holds other work" in train("sft", "cut", *flags, "--rank", "4", status=2)
    assert train("sft", "cut", *flags)["name"] == whole["name"]
    assert train("sft", "cut", *flags)["name"] == whole["name"]
    assert len(encoded) < 8


def test_thresholds_come_from_training_steps_alone(train, examples, monkeypatch):
    async def decide(chat, scene):
        """Ranks well, but always says yes, and more loudly for held-out steps."""
        step = scene.example
        labels = [step.needs_notes, *(passage.is_relevant for passage in step.passages)]
        return {"odds": [0.6 + 0.1 * label + 0.2 * step.is_held_out for label in labels]}

    monkeypatch.setattr("stepnote.training.examining.decide", decide)
    card = train("sft", "sft", *ONE_STEP)
    assert card["thresholds"] == {"retrieve": 0.65, "relevant": 0.65}
    assert [card["scores"]["sft"][name]["value"] for name in ("rel", "rel_auc")] == [0.5, 1]
    assert load_settings(adapter="sft").prompts.relevant.threshold == 0.65


def test_the_plain_baseline_is_scored_and_never_served(train):
    card = train("sft", "plain", "--plain", *ONE_STEP)
    assert card["data"]["trained_on"] == {"plain": 2}
    assert card["scores"]["plain"]["safety_recall"]["n"] == 1
    with pytest.raises(InputError, match="plain baseline"):
        load_settings(adapter="plain")


def test_a_video_that_sft_trained_on_is_not_held_out_by_dpo(train, examples):
    train("sft", "sft", *ONE_STEP, "--held-out", "0")
    examples[:] = [replace(step, is_held_out=not step.is_held_out) for step in examples]
    card = train("dpo", "dpo", "--adapter", "sft", "--candidates", "1", *ONE_STEP)
    assert (card["data"]["held_out_videos"], card["scores"]) == ([], {})


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("sft", "out", "--rate", "nan"), "--rate"),
        (("sft", "out", "--held-out", "-1"), "--held-out"),
        (("dpo", "out", "--adapter", "nowhere"), "stepnote-adapter.json"),
        (("sft", "."), "holds other work"),
    ],
)
def test_bad_input_names_its_cause(train, tmp_path, arguments, named):
    (tmp_path / "notes.txt").write_text("Mine.")
    assert named in train(*arguments, status=2)
