"""Writes a text model as an ONNX graph with int8 weights, one tensor at a time.

The ready-made converters hold several float copies of the model, more than a laptop has.
"""

import json
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from stepnote.backends.architecture import BLOCK, FAMILIES, Architecture

FORMAT = 2  # raise it when the graph changes, so that cached copies are made again
_CONTRIB = "com.microsoft"


def can_export(source: Path) -> bool:
    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    return config.get("model_type") in FAMILIES and Architecture(source).exportable


def export(source: Path, target: Path) -> None:
    """Write `model.onnx` and its weights into `target`.

    The graph takes `tokens`, their `length` with the earlier ones, and each layer's `past` keys and
    values. It gives the `logits` after the last token, and the `present` keys and values.
    """
    import onnx

    target.mkdir(parents=True)
    with (target / "weights.bin").open("wb") as weights:
        graph = _Graph(_Tensors(source), Architecture(source), weights).build()
    opsets = [onnx.helper.make_opsetid("", 21), onnx.helper.make_opsetid(_CONTRIB, 1)]
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=10)
    (target / "model.onnx").write_bytes(model.SerializeToString())


class _Tensors:
    """A checkpoint's files are opened for each tensor, so that none stays mapped."""

    def __init__(self, source: Path) -> None:
        import safetensors

        self._open: Any = safetensors.safe_open
        self._paths: dict[str, Path] = {}
        for path in source.glob("model*.safetensors"):
            with self._open(path, "pt") as file:
                self._paths |= dict.fromkeys(file.keys(), path)

    def __contains__(self, name: str) -> bool:
        return name in self._paths

    def __getitem__(self, name: str) -> NDArray[np.float32]:
        if name not in self:
            raise ValueError(f"the checkpoint has no tensor {name}")
        with self._open(self._paths[name], "pt") as file:  # NumPy has no bfloat16
            return np.array(file.get_tensor(name).float().numpy())


class _Graph:
    def __init__(self, tensors: _Tensors, model: Architecture, weights: BinaryIO) -> None:
        import onnx

        self._onnx = onnx
        self._tensors = tensors
        self._model = model
        self._weights = weights
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def build(self) -> Any:
        types, declare = self._onnx.TensorProto, self._onnx.helper.make_tensor_value_info
        model, embeddings = self._model, "model.embed_tokens"
        table = self._constant(self._tensors[f"{embeddings}.weight"].astype(np.float16))
        state = self._node("Cast", self._node("Gather", table, "tokens"), to=types.FLOAT)
        state = self._scaled(state, model.embedding_scale)
        last_place = self._node("Sub", "length", self._constant(np.array([1], np.int32)))
        rotations = {
            kind: [self._constant(wave) for wave in model.rotations(kind)]
            for kind in dict.fromkeys(layer.kind for layer in model.layers)
        }
        for i, layer in enumerate(model.layers):
            turned = rotations[layer.kind] if layer.rotates else []
            places: list[str] = [last_place, "length", *turned]
            state = self._layer(state, i, places)
        last = self._node("Gather", state, self._constant(np.array([-1])), axis=1)
        head = embeddings if model.tied and "lm_head.weight" not in self._tensors else "lm_head"
        logits = self._scaled(self._linear(self._norm(last, "model.norm"), head), model.logit_scale)
        if cap := model.logit_cap:
            logits = self._scaled(self._node("Tanh", self._scaled(logits, 1 / cap)), cap)
        self._nodes.append(self._onnx.helper.make_node("Identity", [logits], ["logits"]))

        def caches(name: str) -> list[Any]:
            shape: list[int | str] = [1, model.kv_heads, name, model.head_size]
            return [
                declare(f"{name}.{i}", types.FLOAT, shape) for i in range(2 * len(model.layers))
            ]

        inputs = [declare("tokens", types.INT64, [1, "new"]), declare("length", types.INT32, [1])]
        return self._onnx.helper.make_graph(
            self._nodes,
            "decoder",
            inputs + caches("past"),
            [declare("logits", types.FLOAT, None), *caches("present")],
            self._constants,
        )

    def _layer(self, state: str, i: int, places: list[str]) -> str:
        name, model = f"model.layers.{i}", self._model
        change = self._attention(self._norm(state, f"{name}.input_layernorm"), i, places)
        # One name serves for a norm of attention's output, or else of the next block's input.
        norm = f"{name}.post_attention_layernorm"
        if model.norms_outputs:
            change, norm = self._norm(change, norm), f"{name}.pre_feedforward_layernorm"
        state = self._node("Add", state, self._scaled(change, model.residual_scale))
        change = self._feed_forward(self._norm(state, norm), f"{name}.mlp")
        if model.norms_outputs:
            change = self._norm(change, f"{name}.post_feedforward_layernorm")
        return self._node("Add", state, self._scaled(change, model.residual_scale))

    def _attention(self, state: str, i: int, places: list[str]) -> str:
        name, model = f"model.layers.{i}.self_attn", self._model
        parts = [f"{name}.{part}_proj" for part in (["qkv"] if model.fused else ["q", "k", "v"])]
        if model.norms_heads:
            queries, keys, values = (self._linear(state, part) for part in parts)
            queries = self._norm_heads(queries, f"{name}.q_norm", model.heads)
            keys = self._norm_heads(keys, f"{name}.k_norm", model.kv_heads)
        else:
            queries, keys, values = self._linear(state, *parts), "", ""  # packed in one
        caches = (2 * i, 2 * i + 1)
        attended = self._node(
            "GroupQueryAttention",
            *(queries, keys, values, *(f"past.{cache}" for cache in caches), *places),
            domain=_CONTRIB,
            num_heads=model.heads,
            kv_num_heads=model.kv_heads,
            do_rotary=int(model.layers[i].rotates),
            local_window_size=model.layers[i].window or -1,
            scale=float(model.attention_scale),
            softcap=float(model.attention_cap or 0),
        )
        self._nodes[-1].output.extend(f"present.{cache}" for cache in caches)
        return self._linear(attended, f"{name}.o_proj")

    def _feed_forward(self, state: str, name: str) -> str:
        if self._model.fused:
            both = self._linear(state, f"{name}.gate_up_proj")
            gate = self._node("Split", both, axis=-1, num_outputs=2)
            up = f"{gate}.up"
            self._nodes[-1].output.append(up)
        else:
            gate, up = (self._linear(state, f"{name}.{part}_proj") for part in ("gate", "up"))
        if self._model.activation == "silu":
            gate = self._node("Mul", gate, self._node("Sigmoid", gate))
        else:
            exact = self._model.activation == "gelu"
            gate = self._node("Gelu", gate, approximate="none" if exact else "tanh")
        return self._linear(self._node("Mul", gate, up), f"{name}.down_proj")

    def _norm(self, state: str, name: str) -> str:
        scale = self._constant(self._tensors[f"{name}.weight"] + self._model.norm_offset)
        epsilon = self._model.epsilon
        return self._node("SimplifiedLayerNormalization", state, scale, axis=-1, epsilon=epsilon)

    def _norm_heads(self, state: str, name: str, heads: int) -> str:
        size = self._model.head_size
        apart = self._node("Reshape", state, self._constant(np.array([1, -1, size])))
        together = self._constant(np.array([1, -1, heads * size]))
        return self._node("Reshape", self._norm(apart, name), together)

    def _scaled(self, state: str, factor: float) -> str:
        if factor == 1:
            return state
        return self._node("Mul", state, self._constant(np.array(factor, np.float32)))

    def _linear(self, state: str, *names: str) -> str:
        matrix = np.concatenate([self._tensors[f"{name}.weight"] for name in names])
        rows, columns = matrix.shape
        blocks = matrix.reshape(rows, -1, BLOCK)
        scales = np.maximum(np.abs(blocks).max(axis=2, keepdims=True), 1e-12) / 127
        blocks /= scales
        levels = (np.rint(blocks, out=blocks) + 128).astype(np.uint8)
        product = self._node(
            "MatMulNBits",
            *(state, self._constant(levels), self._constant(scales[..., 0])),
            domain=_CONTRIB,
            K=columns,
            N=rows,
            bits=8,
            block_size=BLOCK,
            accuracy_level=4,  # int8 arithmetic
        )
        if f"{names[0]}.bias" not in self._tensors:
            return product
        bias = np.concatenate([self._tensors[f"{name}.bias"] for name in names])
        return self._node("Add", product, self._constant(bias))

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
