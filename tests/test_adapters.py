"""Which adapters a run accepts, and how it asks a server for one."""

import asyncio
import json
import shutil
from pathlib import Path

import pytest

from stepnote import InputError, ModelError
from stepnote.annotator.wiring import Backends
from stepnote.pipeline.ports import Message
from stepnote.settings import load_settings
from stepnote.settings.adapter import prompt_version
from tests.fakes.server import FakeServer, Response

pytestmark = pytest.mark.usefixtures("own_settings")

RELEASED = Path(__file__).parent / "fixtures/adapter-v1"
SMOLVLM = "HuggingFaceTB/SmolVLM2-500M-Video-Instruct"


@pytest.fixture
def card(tmp_path):
    return shutil.copytree(RELEASED, tmp_path / "adapter") / "stepnote-adapter.json"


def test_released_adapters_still_fit():
    """A change to these prompts would strand every school's adapter, so it needs a migration."""
    profiles = ("cpu", "gpu", "paper")
    versions = [prompt_version(load_settings(name, to_train=True)) for name in profiles]
    assert versions == ["a50b3e978651", "56e74acfb226", "120f2b810c32"]
    assert load_settings(adapter=str(RELEASED)).expstar.model == SMOLVLM


@pytest.mark.parametrize(
    ("variable", "value", "named"),
    [
        ("PROFILE", "gpu", "not for Qwen/Qwen2.5-VL-7B-Instruct"),
        ("EXPSTAR__MODEL", "another", "not for another"),
        ("PROMPTS__PROCEDURE__SYSTEM", "Be brief.", "other prompts"),
        ("PROMPTS__RELEVANT__YES", "Yes", "other prompts"),
    ],
)
def test_an_adapter_for_another_model_or_prompt_is_refused(monkeypatch, variable, value, named):
    monkeypatch.setenv("STEPNOTE_EXPSTAR__ADAPTER", str(RELEASED))
    monkeypatch.setenv("STEPNOTE_PROMPTS__RELEVANT__THRESHOLD", "0.9")
    assert load_settings().prompts.relevant.threshold == 0.9
    monkeypatch.setenv(f"STEPNOTE_{variable}", value)
    with pytest.raises(InputError, match=named):
        load_settings()


def test_an_adapter_brings_its_thresholds_and_the_user_s_own_win(monkeypatch, card):
    def thresholds():
        prompts = load_settings(adapter=str(card.parent)).prompts
        return prompts.retrieve.threshold, prompts.relevant.threshold

    fields = json.loads(card.read_text())
    card.write_text(json.dumps(fields | {"thresholds": None}))
    assert thresholds() == (0.5, 0.5)
    card.write_text(json.dumps(fields | {"thresholds": {"retrieve": 0.4, "relevant": 0.7}}))
    assert thresholds() == (0.4, 0.7)
    monkeypatch.setenv("STEPNOTE_PROMPTS__RELEVANT__THRESHOLD", "0.9")
    assert thresholds() == (0.4, 0.9)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_card_that_an_editor_saved_still_opens(card, encoding):
    card.write_bytes(card.read_text().replace("\n", "\r\n").encode(encoding))
    assert load_settings(adapter=str(card.parent)).clip.most_frames == 1


@pytest.mark.parametrize(
    ("content", "named"),
    [("{", "damaged"), ("[]", "damaged"), ('{"schema_version": 2}', "newer stepnote")],
)
def test_a_card_that_cannot_be_read_says_why(card, content, named):
    card.write_text(content)
    with pytest.raises(InputError, match=named):
        load_settings(adapter=str(card.parent))


@pytest.mark.parametrize("parent", [SMOLVLM, "another", None])
def test_a_server_must_hold_the_adapter_on_its_own_base(monkeypatch, card, parent):
    name = json.loads(card.read_text())["name"]

    async def ask():
        async with Backends(load_settings()) as plain:
            backends = plain.adapted(load_settings(adapter=str(card.parent)))
            await backends.check(["vlm", "expstar"])
            for chat in (backends.models.expstar, backends.models.vlm):
                await chat.choose([Message("user", "Well?")], ["Yes", "No"])

    with FakeServer() as server:
        adapters = [{"id": name, "parent": parent}] if parent else []
        server.listing = Response({"data": [{"id": SMOLVLM}, *adapters]})
        monkeypatch.setenv("STEPNOTE_VLM__URL", server.url)
        if parent == SMOLVLM:
            asyncio.run(ask())
            assert [request.body["model"] for request in server.requests] == [name, SMOLVLM]
        else:
            with pytest.raises(ModelError, match=f"--lora-modules {name}=FOLDER"):
                asyncio.run(ask())
