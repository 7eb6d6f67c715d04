"""The in-process engines against plain transformers, on tiny models with random weights."""

import numpy as np
import pytest

from stepnote.backends.architecture import FAMILIES, Architecture
from stepnote.backends.onnx_engine import OnnxEngine
from stepnote.backends.onnx_export import can_export, export
from stepnote.backends.torch_engine import TorchEngine
from stepnote.pipeline.ports import BadReply
from tests.backends.tiny import tiny_config, tiny_model

TOKENS = np.random.default_rng(0).integers(0, 96, 300).tolist()
# Each prompt extends, rewinds or leaves the ones before it, and one is longer than a chunk.
PROMPTS = [TOKENS[:40], TOKENS[:41], TOKENS[:200], TOKENS[:30] + TOKENS[250:], TOKENS[100:160]]


def rope(kind, **options):
    return {"rope_parameters": {"rope_type": kind, "rope_theta": 500.0, **options}}


# So short a window shows an error of one token.
MIXED = {"sliding_window": 4, "layer_types": ["sliding_attention", "full_attention"]}
STRETCHED = {"factor": 8.0, "original_max_position_embeddings": 64}
GEMMA = {"head_dim": 32, "query_pre_attn_scalar": 64, **MIXED}
MODELS = {
    "smollm2": ("llama", {"tie_word_embeddings": True}),
    "llama-biases": ("llama", {"attention_bias": True, "mlp_bias": True}),
    "llama3": ("llama", rope("llama3", low_freq_factor=1.0, high_freq_factor=4.0, **STRETCHED)),
    "llama-dynamic": ("llama", rope("dynamic", factor=2.0)),
    "llama-gelu": ("llama", {"hidden_act": "gelu"}),
    "smollm3": ("smollm3", {"no_rope_layers": [1, 0]}),
    "qwen2": ("qwen2", {"sliding_window": 4, "use_sliding_window": False}),
    "qwen2-window": ("qwen2", {"use_sliding_window": True, **MIXED}),
    "qwen3": ("qwen3", {"head_dim": 32}),
    "qwen3-yarn": ("qwen3", {"head_dim": 32, **rope("yarn", **STRETCHED)}),
    "mistral": ("mistral", {"sliding_window": None}),
    "mistral-window": ("mistral", {"sliding_window": 4}),
    "granite": (
        "granite",
        {
            "embedding_multiplier": 3.0,
            "attention_multiplier": 0.1,
            "residual_multiplier": 0.4,
            "logits_scaling": 8.0,
        },
    ),
    "phi3": ("phi3", {"sliding_window": 4}),
    "phi4-mini": (
        "phi3",
        {
            "num_attention_heads": 2,
            "original_max_position_embeddings": 256,
            **rope(
                "longrope",
                partial_rotary_factor=0.5,
                short_factor=[1.5] * 8,
                long_factor=[4.0] * 8,
            ),
        },
    ),
    "gemma": ("gemma", {"head_dim": 32}),
    "gemma2": ("gemma2", {"attn_logit_softcapping": 1.0, "final_logit_softcapping": 2.0, **GEMMA}),
    "gemma3": (
        "gemma3_text",
        {
            "rope_parameters": {
                "sliding_attention": {"rope_type": "default", "rope_theta": 100.0},
                "full_attention": {"rope_type": "linear", "rope_theta": 1e4, "factor": 8.0},
            },
            **GEMMA,
        },
    ),
}


def saved(folder, family, options):
    """The logits that transformers gives for each prompt."""
    import torch

    model = tiny_model(family, **options)
    model.save_pretrained(folder, max_shard_size="200KB")
    with torch.inference_mode():
        return [model(torch.tensor([prompt])).logits[0, -1].numpy() for prompt in PROMPTS]


def quantised(folder):
    assert can_export(folder)
    export(folder, folder / "onnx")
    return OnnxEngine(folder / "onnx", Architecture(folder).context)


def errors(engine, expected):
    twice = zip(PROMPTS * 2, expected * 2, strict=True)
    return [
        np.linalg.norm(engine.next_logits(prompt, {}, lambda: None) - right) / np.linalg.norm(right)
        for prompt, right in twice
    ]


def test_every_family_is_compared():
    assert {family for family, _ in MODELS.values()} == set(FAMILIES)


@pytest.mark.parametrize("name", MODELS)
def test_the_quantised_engine_agrees_whatever_it_has_cached(name, tmp_path):
    expected = saved(tmp_path, *MODELS[name])
    assert max(errors(quantised(tmp_path), expected)) < 0.05


@pytest.mark.parametrize("model", [*MODELS.values(), ("olmo2", {})], ids=[*MODELS, "olmo2"])
def test_the_fallback_agrees_whatever_it_has_cached(model, tmp_path):
    import torch

    expected = saved(tmp_path, *model)
    assert max(errors(TorchEngine(tmp_path, vision=False, dtype=torch.float32), expected)) < 1e-3


def test_a_prompt_past_the_rotations_costs_only_itself(tmp_path):
    expected = saved(tmp_path, *MODELS["phi4-mini"])
    engine = quantised(tmp_path)
    engine.next_logits(TOKENS[:256], {}, lambda: None)
    with pytest.raises(BadReply, match="256 tokens"):
        engine.next_logits(TOKENS[:257], {}, lambda: None)
    assert max(errors(engine, expected)) < 0.05


@pytest.mark.parametrize(
    ("family", "options"),
    [
        ("olmo2", {}),
        ("qwen3_moe", {}),
        ("llama", {"hidden_act": "relu"}),
        ("llama", {"intermediate_size": 100}),
        ("llama", {"head_dim": 24}),
        ("qwen3", {"quantization_config": {"quant_method": "fp8"}}),
        ("gemma3_text", {"use_bidirectional_attention": True}),
    ],
)
def test_a_model_that_the_exporter_would_get_wrong_is_left_to_the_fallback(
    family, options, tmp_path
):
    tiny_config(family, **options).save_pretrained(tmp_path)
    assert not can_export(tmp_path)
