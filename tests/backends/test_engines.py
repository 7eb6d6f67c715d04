"""The in-process engines against plain transformers, on a tiny Llama with random weights."""

import numpy as np
import pytest

from stepnote.backends.onnx_engine import OnnxEngine
from stepnote.backends.onnx_export import can_export, export
from stepnote.backends.torch_engine import TorchEngine

TOKENS = np.random.default_rng(0).integers(0, 96, 300).tolist()
# Each prompt extends, rewinds or leaves the ones before it, and one is longer than a chunk.
PROMPTS = [TOKENS[:40], TOKENS[:41], TOKENS[:200], TOKENS[:30] + TOKENS[250:], TOKENS[100:160]]


@pytest.fixture(scope="module", params=[True, False], ids=["tied", "untied"])
def llama(request, tmp_path_factory):
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM

    torch.manual_seed(0)
    config = LlamaConfig(
        vocab_size=96,
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        max_position_embeddings=512,
        initializer_range=0.1,
        tie_word_embeddings=request.param,
    )
    model, folder = LlamaForCausalLM(config).eval(), tmp_path_factory.mktemp("llama")
    model.save_pretrained(folder)
    with torch.inference_mode():
        expected = [model(torch.tensor([prompt])).logits[0, -1].numpy() for prompt in PROMPTS]
    return folder, config.to_dict(), expected


def errors(engine, expected):
    twice = zip(PROMPTS * 2, expected * 2, strict=True)
    return [
        np.linalg.norm(engine.next_logits(prompt, {}, lambda: None) - right) / np.linalg.norm(right)
        for prompt, right in twice
    ]


def test_the_quantised_engine_agrees_whatever_it_has_cached(llama, tmp_path):
    folder, config, expected = llama
    assert can_export(config)
    export(folder, tmp_path / "onnx")
    assert max(errors(OnnxEngine(tmp_path / "onnx"), expected)) < 0.05


def test_the_fallback_agrees_whatever_it_has_cached(llama):
    import torch

    folder, _, expected = llama
    assert max(errors(TorchEngine(folder, vision=False, dtype=torch.float32), expected)) < 1e-3


@pytest.mark.parametrize(
    "other",
    [{"model_type": "qwen3"}, {"attention_bias": True}, {"rope_parameters": {"rope_type": "yarn"}}],
)
def test_a_model_that_the_exporter_would_get_wrong_is_left_to_the_fallback(llama, other):
    assert not can_export(llama[1] | other)
