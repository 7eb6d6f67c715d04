"""A text model with int8 weights on ONNX Runtime, with a prefix cache."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from stepnote.backends.engine import shared_length
from stepnote.backends.worker import Checkpoint
from stepnote.devices import cores
from stepnote.pipeline.ports import BadReply, Floats

_CHUNK = 128  # tokens read between two checkpoints, and the step by which a cache grows
_CACHE_BYTES = 800_000_000
_WORTH_KEEPING = 24  # a shorter shared prefix is only the chat template's


@dataclass(eq=False)
class _Conversation:
    """The keys and values of `tokens`. They are written in place, so rewinding is free."""

    states: list[Floats]
    tokens: list[int] = field(default_factory=list)

    def make_room(self, length: int) -> None:
        if (short := length - self.states[0].shape[2]) > 0:
            padding = ((0, 0), (0, 0), (0, short + _CHUNK // 2), (0, 0))
            for i, state in enumerate(self.states):
                self.states[i] = np.pad(state, padding)

    @property
    def size(self) -> int:
        return sum(state.nbytes for state in self.states)


class OnnxEngine:
    def __init__(self, folder: Path, context: int) -> None:
        import onnxruntime

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cores()
        # Otherwise its idle threads spin, and take the cores from the other models.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(
            folder / "model.onnx", options, providers=["CPUExecutionProvider"]
        )
        pasts = self._session.get_inputs()[2:]
        self._empty = [(1, past.shape[1], 0, past.shape[3]) for past in pasts]
        self._context = context
        self._conversations: list[_Conversation] = []  # least recently used first

    def next_logits(
        self, tokens: Sequence[int], pictures: Mapping[str, Any], checkpoint: Checkpoint
    ) -> Floats:
        if len(tokens) > self._context:
            raise BadReply(f"the prompt and reply are over the model's {self._context} tokens")
        conversation = self._rewound_for(tokens)
        conversation.make_room(len(tokens))
        while sum(c.size for c in self._conversations) > _CACHE_BYTES and self._conversations[1:]:
            del self._conversations[0]
        for start in range(len(conversation.tokens), len(tokens), _CHUNK):
            checkpoint()
            logits = self._read(conversation, tokens[start : start + _CHUNK])
        return logits

    def _rewound_for(self, tokens: Sequence[int]) -> _Conversation:
        # The last token is always read, since its logits are not kept.
        shared = {c: shared_length(c.tokens, tokens[:-1]) for c in self._conversations}
        best = max(shared, key=shared.__getitem__, default=None)
        if best and shared[best] >= min(_WORTH_KEEPING, len(best.tokens)):
            self._conversations.remove(best)
            del best.tokens[shared[best] :]
        else:
            best = _Conversation([np.zeros(shape, np.float32) for shape in self._empty])
        self._conversations.append(best)
        return best

    def _read(self, conversation: _Conversation, tokens: Sequence[int]) -> Floats:
        length = len(conversation.tokens) + len(tokens)
        binding = self._session.io_binding()
        binding.bind_cpu_input("tokens", np.array([tokens], np.int64))
        binding.bind_cpu_input("length", np.array([length], np.int32))
        binding.bind_output("logits")
        for i, state in enumerate(conversation.states):
            place = ("cpu", 0, np.float32, state.shape, state.ctypes.data)
            binding.bind_input(f"past.{i}", *place)
            binding.bind_output(f"present.{i}", *place)
        self._session.run_with_iobinding(binding)
        conversation.tokens.extend(tokens)
        return np.array(binding.get_outputs()[0].numpy()[0, -1], np.float32)
