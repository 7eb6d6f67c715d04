"""How each family of text models that can be quantised differs from Llama."""

from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from stepnote.pipeline.ports import Floats

# Weights and activations share a scale within a block. Coarser ones break small models silently.
BLOCK = 32
# A family is listed once its logits are tested, since a detail that is missed raises no error.
FAMILIES = {
    "gemma": "Gemma",
    "gemma2": "Gemma2",
    "gemma3_text": "Gemma3",
    "granite": "Granite",
    "llama": "Llama",
    "mistral": "Mistral",
    "phi3": "Phi3",
    "qwen2": "Qwen2",
    "qwen3": "Qwen3",
    "smollm3": "SmolLM3",
}
_ROPE_TYPES = ("default", "linear", "dynamic", "llama3", "yarn", "longrope")
_MOST_POSITIONS = 32_768  # each costs a row in a table of rotations


@dataclass(frozen=True)
class Layer:
    kind: str | None  # set where each kind of layer has its own rotations
    window: int | None  # how many of the latest tokens it attends to
    rotates: bool


class Architecture:
    """Read through transformers, which knows each family's defaults and older spellings."""

    def __init__(self, folder: Path) -> None:
        from transformers import AutoConfig

        config: Any = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        self._config = config
        family = config.model_type
        gemma, granite = family.startswith("gemma"), family == "granite"
        later_gemma = gemma and family != "gemma"

        self.heads: int = config.num_attention_heads
        self.kv_heads: int = config.num_key_value_heads or self.heads
        self.head_size: int = getattr(config, "head_dim", None) or config.hidden_size // self.heads
        self.layers = [self._layer(i) for i in range(config.num_hidden_layers)]
        self.tied: bool = config.tie_word_embeddings
        self.activation: str = config.hidden_activation if later_gemma else config.hidden_act
        self.fused = family == "phi3"  # one matrix for q, k and v, and one for gate and up

        self.epsilon: float = config.rms_norm_eps
        self.norm_offset = 1.0 if gemma else 0.0
        self.norms_heads = family in ("qwen3", "gemma3_text")
        self.norms_outputs = later_gemma

        self.embedding_scale: float = config.hidden_size**0.5 if gemma else 1.0
        self.attention_scale: float = self.head_size**-0.5
        self.residual_scale = self.logit_scale = 1.0
        if later_gemma:
            self.attention_scale = config.query_pre_attn_scalar**-0.5
        if granite:
            self.embedding_scale = config.embedding_multiplier
            self.attention_scale = config.attention_multiplier
            self.residual_scale = config.residual_multiplier
            self.logit_scale = 1 / config.logits_scaling
        self.attention_cap = config.attn_logit_softcapping if family == "gemma2" else None
        self.logit_cap = config.final_logit_softcapping if later_gemma else None

    @property
    def context(self) -> int:
        """LongRoPE turns every key anew past its first length, which a cache cannot follow."""
        limits = [
            rope["original_max_position_embeddings"]
            for rope in self._ropes
            if rope["rope_type"] == "longrope"
        ]
        return int(min(self._config.max_position_embeddings, _MOST_POSITIONS, *limits))

    @property
    def exportable(self) -> bool:
        config = self._config
        widths = (config.hidden_size, config.intermediate_size, self.heads * self.head_size)
        turned = (self.head_size * (r.get("partial_rotary_factor") or 1) for r in self._ropes)
        return (
            self.activation in ("silu", "gelu", "gelu_pytorch_tanh")
            and all(rope["rope_type"] in _ROPE_TYPES for rope in self._ropes)
            and not getattr(config, "quantization_config", None)
            and not getattr(config, "use_bidirectional_attention", False)
            and all(width % BLOCK == 0 for width in widths)
            # The attention kernel needs these.
            and all(int(size) % 16 == 0 for size in (self.head_size, *turned))
        )

    def rotations(self, kind: str | None) -> list[Floats]:
        """The cosines and sines at each position, from the family's own code."""
        import torch

        name = FAMILIES[self._config.model_type]
        module = import_module(f"transformers.models.{name.lower()}.modeling_{name.lower()}")
        rotary = getattr(module, f"{name}RotaryEmbedding")(self._config)
        waves = rotary(torch.zeros(1), torch.arange(self.context)[None], *([kind] if kind else []))
        return [wave[0].chunk(2, dim=-1)[0].numpy() for wave in waves]  # the halves are alike

    @property
    def _ropes(self) -> list[dict[str, Any]]:
        ropes = self._config.rope_parameters
        return [ropes[layer.kind] if layer.kind else ropes for layer in self.layers]

    def _layer(self, i: int) -> Layer:
        config, family = self._config, self._config.model_type
        if family in ("llama", "granite", "gemma"):
            slides = False
        else:
            slides = family in ("mistral", "phi3") or config.layer_types[i] == "sliding_attention"
        return Layer(
            kind=config.layer_types[i] if family == "gemma3_text" else None,
            window=config.sliding_window if slides else None,
            rotates=family != "smollm3" or bool(config.no_rope_layers[i]),
        )
