"""The Chat port on a model in this process."""

import json
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from stepnote import hub
from stepnote.backends.conversion import quantised_chat
from stepnote.backends.engine import Engine, shared_length
from stepnote.backends.onnx_engine import OnnxEngine
from stepnote.backends.onnx_export import can_export
from stepnote.backends.torch_engine import TorchEngine, has_cuda
from stepnote.backends.worker import Checkpoint, Worker
from stepnote.errors import ModelError
from stepnote.pipeline.ports import BadReply, Floats, Message, Reply

_LONGEST_PROMPT = 8000
_SAMPLED_TOKENS = 20


class LocalChat:
    def __init__(self, model: str, worker: Worker, *, quantise: bool) -> None:
        self._model = model
        self._worker = worker
        self._quantise = quantise

    def prepare(self) -> None:
        """Download and quantise now, so that neither counts as time spent on a step."""
        if self._quantises:
            quantised_chat(self._model)

    async def write(
        self,
        messages: Sequence[Message],
        *,
        max_tokens: int,
        temperature: float,
        seed: int,
        constraint: str = "",
    ) -> Reply:
        def work(checkpoint: Checkpoint) -> Reply:
            prompt, pictures = self._encode(messages)
            random = np.random.default_rng(seed)
            written: list[int] = []
            while len(written) < max_tokens:
                logits = self._engine.next_logits(prompt + written, pictures, checkpoint)
                token = _sample(logits, temperature, random)
                if token in self._stop_tokens:
                    break
                written.append(token)
            return Reply(self._tokenizer.decode(written), finished=len(written) < max_tokens)

        return await self._worker.run_model(self._model, work)

    async def choose(self, messages: Sequence[Message], options: Sequence[str]) -> list[float]:
        def work(checkpoint: Checkpoint) -> list[float]:
            prompt, pictures = self._encode(messages)
            spelt = [self._tokenizer.encode(text, add_special_tokens=False) for text in options]
            # Markers may all begin alike, so they are compared where they first differ.
            fork = min(shared_length(spelt[0], other) for other in spelt[1:])
            logits = self._engine.next_logits(prompt + spelt[0][:fork], pictures, checkpoint)
            firsts = [[*tokens, self._tokenizer.eos_token_id][fork] for tokens in spelt]
            return [float(share) for share in _softmax(logits[firsts])]

        return await self._worker.run_model(self._model, work)

    def _encode(self, messages: Sequence[Message]) -> tuple[list[int], dict[str, Any]]:
        opening = messages[-1].text if messages[-1].role == "assistant" else ""
        messages = messages[:-1] if opening else messages
        turns = [{"role": message.role, "content": self._content(message)} for message in messages]
        inputs = self._processor.apply_chat_template(
            turns, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt"
        )
        tokens: list[int] = inputs.pop("input_ids")[0].tolist()
        tokens += self._tokenizer.encode(opening, add_special_tokens=False)
        if len(tokens) > _LONGEST_PROMPT:
            raise BadReply(f"the prompt is longer than {_LONGEST_PROMPT} tokens")
        inputs.pop("attention_mask", None)
        return tokens, dict(inputs) if "pixel_values" in inputs else {}

    def _content(self, message: Message) -> str | list[dict[str, Any]]:
        if self._sees:
            images = [{"type": "image", "image": image} for image in message.images]
            return [*images, {"type": "text", "text": message.text}]
        if message.images:
            raise ModelError(f"{self._model} reads only text; give this role a vision model.")
        return message.text

    def _config(self, name: str) -> dict[str, Any]:
        path = hub.fetch(self._model) / name
        return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}

    @cached_property
    def _quantises(self) -> bool:
        """Any other model, and every model where there is a GPU, runs on plain transformers."""
        return can_export(self._config("config.json")) and self._quantise and not has_cuda()

    @cached_property
    def _sees(self) -> bool:
        return "vision_config" in self._config("config.json")

    @cached_property
    def _processor(self) -> Any:
        import transformers

        kind: Any = transformers.AutoProcessor if self._sees else transformers.AutoTokenizer
        if self._config("config.json").get("model_type") == "smolvlm":
            # It reads images alike. SmolVLM's own needs a package that installs from source.
            kind = transformers.Idefics3Processor
        processor = kind.from_pretrained(hub.fetch(self._model))
        if self._sees and hasattr(processor.image_processor, "do_image_splitting"):
            # Frames are small already; splitting each into tiles costs 13 times as much.
            processor.image_processor.do_image_splitting = False
        return processor

    @property
    def _tokenizer(self) -> Any:
        return self._processor.tokenizer if self._sees else self._processor

    @cached_property
    def _stop_tokens(self) -> set[int]:
        listed = self._config("generation_config.json").get("eos_token_id", [])
        return {self._tokenizer.eos_token_id, *(listed if isinstance(listed, list) else [listed])}

    @cached_property
    def _engine(self) -> Engine:
        if self._quantises:
            return OnnxEngine(quantised_chat(self._model))
        return TorchEngine(hub.fetch(self._model), vision=self._sees)


def _softmax(logits: Floats) -> Any:
    weights = np.exp(logits.astype(np.float64) - logits.max())
    return weights / weights.sum()


def _sample(logits: Floats, temperature: float, random: np.random.Generator) -> int:
    if temperature == 0:
        return int(logits.argmax())
    likeliest = np.argsort(logits)[-_SAMPLED_TOKENS:]
    return int(random.choice(likeliest, p=_softmax(logits[likeliest] / temperature)))
