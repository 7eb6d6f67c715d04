"""Writes a Llama-style checkpoint as an ONNX graph with int8 weights, one tensor at a time.

The ready-made converters hold several float copies of the model, more than a laptop has.
"""

import json
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

FORMAT = 1  # raise it when the graph changes, so that cached copies are made again
# Weights and activations share a scale within a block. Coarser ones break small models silently.
_BLOCK = 32
_CONTRIB = "com.microsoft"


def can_export(config: dict[str, Any]) -> bool:
    rope = config.get("rope_parameters") or config.get("rope_scaling") or {}
    return (
        config.get("model_type") == "llama"
        and config.get("hidden_act") == "silu"
        and rope.get("rope_type", rope.get("type", "default")) == "default"
        and not (config.get("attention_bias") or config.get("mlp_bias"))
        and config["hidden_size"] % _BLOCK == config["intermediate_size"] % _BLOCK == 0
    )


def export(source: Path, target: Path) -> None:
    """Write `model.onnx` and its weights into `target`.

    The graph takes `tokens`, their `length` with the earlier ones, and each layer's `past` keys and
    values. It gives the `logits` after the last token, and the `present` keys and values.
    """
    import onnx

    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    target.mkdir(parents=True)
    with (target / "weights.bin").open("wb") as weights:
        graph = _Graph(source, config, weights).build()
    opsets = [onnx.helper.make_opsetid("", 21), onnx.helper.make_opsetid(_CONTRIB, 1)]
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10)
    (target / "model.onnx").write_bytes(model.SerializeToString())


class _Graph:
    def __init__(self, source: Path, config: dict[str, Any], weights: BinaryIO) -> None:
        import onnx

        self._onnx = onnx
        self._source = source
        self._config = config
        self._weights = weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._heads = config["num_attention_heads"]
        self._kv_heads = config.get("num_key_value_heads", self._heads)
        self._head_size = config.get("head_dim") or config["hidden_size"] // self._heads

    def build(self) -> Any:
        types, declare = self._onnx.TensorProto, self._onnx.helper.make_tensor_value_info
        embeddings = "model.embed_tokens"
        table = self._constant(self._read(embeddings).astype(np.float16))
        state = self._node("Cast", self._node("Gather", table, "tokens"), to=types.FLOAT)
        last_place = self._node("Sub", "length", self._constant(np.array([1], np.int32)))
        shared = [last_place, "length", *self._rotations()]
        layers = range(self._config["num_hidden_layers"])
        for layer in layers:
            state = self._node("Add", state, self._attention(state, layer, shared))
            state = self._node("Add", state, self._feed_forward(state, layer))
        last = self._node("Gather", state, self._constant(np.array([-1])), axis=1)
        head = embeddings if self._config.get("tie_word_embeddings") else "lm_head"
        logits = self._linear(self._norm(last, "model.norm"), head)
        self._nodes.append(self._onnx.helper.make_node("Identity", [logits], ["logits"]))

        def caches(name: str) -> list[Any]:
            shape = [1, self._kv_heads, name, self._head_size]
            return [declare(f"{name}.{i}", types.FLOAT, shape) for i in range(2 * len(layers))]

        inputs = [declare("tokens", types.INT64, [1, "new"]), declare("length", types.INT32, [1])]
        return self._onnx.helper.make_graph(
            self._nodes,
            "llama",
            inputs + caches("past"),
            [declare("logits", types.FLOAT, None), *caches("present")],
            self._constants,
        )

    def _attention(self, state: str, layer: int, shared: list[str]) -> str:
        name = f"model.layers.{layer}"
        normed = self._norm(state, f"{name}.input_layernorm")
        packed = self._linear(normed, *(f"{name}.self_attn.{part}_proj" for part in "qkv"))
        caches = (2 * layer, 2 * layer + 1)
        attended = self._node(
            "GroupQueryAttention",
            *(packed, "", "", *(f"past.{i}" for i in caches), *shared),
            domain=_CONTRIB,
            num_heads=self._heads,
            kv_num_heads=self._kv_heads,
            do_rotary=1,
        )
        self._nodes[-1].output.extend(f"present.{i}" for i in caches)
        return self._linear(attended, f"{name}.self_attn.o_proj")

    def _feed_forward(self, state: str, layer: int) -> str:
        name = f"model.layers.{layer}"
        normed = self._norm(state, f"{name}.post_attention_layernorm")
        gate = self._linear(normed, f"{name}.mlp.gate_proj")
        gate = self._node("Mul", gate, self._node("Sigmoid", gate))
        hidden = self._node("Mul", gate, self._linear(normed, f"{name}.mlp.up_proj"))
        return self._linear(hidden, f"{name}.mlp.down_proj")

    def _rotations(self) -> list[str]:
        theta = (self._config.get("rope_parameters") or self._config).get("rope_theta", 10_000)
        speeds = float(theta) ** -(np.arange(0, self._head_size, 2) / self._head_size)
        angles = np.outer(np.arange(self._config["max_position_embeddings"]), speeds)
        return [self._constant(wave(angles).astype(np.float32)) for wave in (np.cos, np.sin)]

    def _norm(self, state: str, name: str) -> str:
        scale = self._constant(self._read(name))
        epsilon = self._config["rms_norm_eps"]
        return self._node("SimplifiedLayerNormalization", state, scale, axis=-1, epsilon=epsilon)

    def _linear(self, state: str, *names: str) -> str:
        matrix = np.concatenate([self._read(name) for name in names])
        rows, columns = matrix.shape
        blocks = matrix.reshape(rows, -1, _BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2, keepdims=True), 1e-12) / 127
        blocks /= scales
        levels = (np.rint(blocks, out=blocks) + 128).astype(np.uint8)
        return self._node(
            "MatMulNBits",
            *(state, self._constant(levels), self._constant(scales[..., 0])),
            domain=_CONTRIB,
            K=columns,
            N=rows,
            bits=8,
            block_size=_BLOCK,
            accuracy_level=4,  # int8 arithmetic
        )

    def _read(self, name: str) -> NDArray[np.float32]:
        import safetensors

        library: Any = safetensors
        for path in self._source.glob("model*.safetensors"):
            with library.safe_open(path, "pt") as file:  # NumPy has no bfloat16
                if f"{name}.weight" in set(file.keys()):
                    return np.array(file.get_tensor(f"{name}.weight").float().numpy())
        raise ValueError(f"the checkpoint has no tensor {name}")

    def _node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(self._onnx.helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        if array.nbytes < 1024:
            self._constants.append(self._onnx.numpy_helper.from_array(array, name))
            return name
        kind = self._onnx.helper.np_dtype_to_tensor_dtype(array.dtype)
        tensor = self._onnx.TensorProto(name=name, dims=array.shape, data_type=kind)
        tensor.data_location = self._onnx.TensorProto.EXTERNAL
        self._weights.write(bytes(-self._weights.tell() % 65_536))  # aligned, to be mapped
        place = {"location": "weights.bin", "offset": self._weights.tell(), "length": array.nbytes}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        self._weights.write(np.ascontiguousarray(array).data)
        self._constants.append(tensor)
        return name
