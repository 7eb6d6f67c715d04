"""The configs fit what the profiles send. services/vllm/check.py asks vLLM's own parser."""

from pathlib import Path

import pytest
import yaml
from PIL import Image

from stepnote.backends.sizing import with_fitted_images
from stepnote.pipeline.asking.prompts import render
from stepnote.settings import load_settings
from tests.fakes.isolation import isolate

FOLDER = Path(__file__).parents[2] / "services/vllm"
CONFIGS = {path.stem: yaml.safe_load(path.read_bytes()) for path in FOLDER.glob("*.yaml")}
PROMPTS = {
    "vlm": ["subcaption", "objects"],
    "aggregator": ["aggregate", "aggregate_picture", "heading", "translate"],
    "expstar": ["procedure", "retrieve", "relevant", "notes"],
}
PATCH = 28
LISTS = {"history", "subcaptions", "passages"}


@pytest.fixture(params=["gpu", "paper"])
def settings(request, monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)
    return load_settings(request.param)


def most_images(settings, role):
    windows, side = settings.windows, settings.windows.frame_side
    if role == "vlm" and windows.layout == "strip":
        return [Image.new("RGB", (side * windows.size, side))]
    count = {"vlm": windows.size, "expstar": settings.clip.most_frames}.get(role, 0)
    return [Image.new("RGB", (side, side))] * count


def test_each_role_has_its_profiles_model_on_a_port_of_its_own(settings):
    served = {role: config["model"] for role, config in CONFIGS.items()}
    assert served == {role: getattr(settings, role).model for role in (*PROMPTS, "speech")}
    assert len({config["port"] for config in CONFIGS.values()}) == len(CONFIGS)


def test_no_checkpoint_sets_the_sampling_and_no_one_run_fills_a_queue(settings):
    for role, config in CONFIGS.items():
        assert config["generation-config"] == "vllm"
        assert getattr(settings, role).concurrency <= config["max-num-seqs"]
        assert config["max-num-seqs"] < config["max-num-queued-reqs"]


@pytest.mark.parametrize("role", PROMPTS)
def test_the_largest_request_fits_and_the_server_shrinks_no_image(settings, role):
    assert {name for names in PROMPTS.values() for name in names} == set(dict(settings.prompts))
    config, limits, images = CONFIGS[role], getattr(settings, role), most_images(settings, role)
    for name in PROMPTS[role]:
        prompt = getattr(settings.prompts, name)
        fields = {
            f: ["x" * 80] * 500 if f in LISTS else "x" * 40_000 for f in prompt.placeholders()
        }
        messages = render(prompt, fields, images)
        messages = with_fitted_images(messages, limits.max_images, limits.image_tokens)
        sent = [image for message in messages for image in message.images]
        patches = [round(image.width / PATCH) * round(image.height / PATCH) for image in sent]
        assert len(sent) == len(images)
        if sent:
            assert limits.max_images <= config["limit-mm-per-prompt"]["image"]
            assert max(patches) * PATCH**2 <= config["mm-processor-kwargs"]["max_pixels"]
        # A token a character, as in Chinese, and a few for the markers around each part.
        tokens = sum(len(m.text) + 8 for m in messages) + sum(patches) + 2 * len(sent)
        assert tokens + getattr(prompt, "max_tokens", 16) <= config["max-model-len"], name


def test_expstar_takes_the_papers_adapter():
    assert CONFIGS["expstar"]["enable-lora"] and CONFIGS["expstar"]["max-lora-rank"] >= 8
