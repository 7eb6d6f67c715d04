"""Messages as one model's tokens and picture tensors. Serving and training share it."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from stepnote import hub
from stepnote.errors import ModelError
from stepnote.pipeline.ports import Message

_FOR_EACH_TOKEN = ("input_ids", "attention_mask", "mm_token_type_ids")


class ChatFormat:
    """Nothing is read until it is needed."""

    def __init__(self, model: str) -> None:
        self.model = model

    def encode(self, messages: Sequence[Message]) -> tuple[list[int], dict[str, Any]]:
        """Up to where the model goes on: in a turn of its own, or in the last if that is its."""
        from jinja2 import TemplateError

        try:
            return self._encode(messages)
        except TemplateError:
            if [message.role for message in messages[:2]] != ["system", "user"]:
                raise
        # Gemma 2's template, among others, refuses a system turn.
        system, user, *rest = messages
        return self._encode([replace(user, text=f"{system.text}\n\n{user.text}"), *rest])

    def _encode(self, messages: Sequence[Message]) -> tuple[list[int], dict[str, Any]]:
        goes_on = messages[-1].role == "assistant"
        inputs = self._processor.apply_chat_template(
            [{"role": message.role, "content": self._content(message)} for message in messages],
            add_generation_prompt=not goes_on,
            continue_final_message=goes_on,
            tokenize=True,
            return_dict=True,
            return_tensors="pt",
            # Qwen3 and SmolLM3 would otherwise reason where the answer is read.
            **({} if self.sees else {"enable_thinking": False}),
        )
        pictures = {name: value for name, value in inputs.items() if name not in _FOR_EACH_TOKEN}
        return inputs["input_ids"][0].tolist(), pictures

    def spell(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def config(self, name: str = "config.json") -> dict[str, Any]:
        path = hub.fetch(self.model) / name
        return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}

    @cached_property
    def sees(self) -> bool:
        return "vision_config" in self.config()

    @property
    def tokenizer(self) -> Any:
        return self._processor.tokenizer if self.sees else self._processor

    @cached_property
    def stop_tokens(self) -> set[int]:
        listed = self.config("generation_config.json").get("eos_token_id", [])
        return {self.tokenizer.eos_token_id, *(listed if isinstance(listed, list) else [listed])}

    def _content(self, message: Message) -> str | list[dict[str, Any]]:
        if self.sees:
            images = [{"type": "image", "image": image} for image in message.images]
            return [*images, {"type": "text", "text": message.text}]
        if message.images:
            raise ModelError(f"{self.model} reads only text; give this role a vision model.")
        return message.text

    @cached_property
    def _processor(self) -> Any:
        import transformers

        kind: Any = transformers.AutoProcessor if self.sees else transformers.AutoTokenizer
        if self.config().get("model_type") == "smolvlm":
            # It reads images alike. SmolVLM's own needs a package that installs from source.
            kind = transformers.Idefics3Processor
        processor = kind.from_pretrained(hub.fetch(self.model))
        if self.sees and hasattr(processor.image_processor, "do_image_splitting"):
            # Frames are small already; splitting each into tiles costs 13 times as much.
            processor.image_processor.do_image_splitting = False
        return processor
