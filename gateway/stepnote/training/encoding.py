"""Sequences as tensors, with a mask that picks out the model's own turns."""

from collections.abc import Sequence
from typing import Any

from stepnote.backends.chat_format import ChatFormat
from stepnote.backends.engine import shared_length
from stepnote.backends.torch_engine import picture_inputs
from stepnote.pipeline.ports import Message
from stepnote.training.decisions import OTHER_TOKEN, Decision
from stepnote.training.sequences import Exchange

IGNORED = -100


class Encoder:
    def __init__(self, chat: ChatFormat, config: Any) -> None:
        self._chat = chat
        self._config = config

    def prompt(self, messages: Sequence[Message], opening: str = "") -> dict[str, Any]:
        tokens, pictures = self._chat.encode(messages)
        return self._batch([tokens + self._chat.spell(opening)], pictures)

    def sequence(self, exchange: Exchange) -> dict[str, Any]:
        """The prompt's tokens are the very ones that serving sends."""
        import torch

        messages = exchange.messages()
        prompt, pictures = self._chat.encode(messages)
        tokens = prompt + self._reply(exchange.reply)
        learnt = list(range(len(prompt), len(tokens)))
        if exchange.teaches_procedure:
            learnt += self._own_turn(messages, prompt)
        batch = self._batch([tokens], pictures)
        labels = torch.full_like(batch["input_ids"], IGNORED)
        labels[0, learnt] = batch["input_ids"][0, learnt]
        return batch | {"labels": labels}

    def weighed(self, exchange: Exchange, decisions: Sequence[Decision]) -> dict[str, Any]:
        batch = self.sequence(exchange)
        weights = (batch["labels"] != IGNORED) * OTHER_TOKEN
        tokens = batch["input_ids"][0].tolist()
        for decision in decisions:
            other = decision.otherwise
            parting = self._chat.encode(other.messages())[0] + self._reply(other.reply)
            weights[0, shared_length(tokens, parting)] = decision.weight
        return batch | {"weights": weights}

    def pair(self, messages: Sequence[Message], chosen: str, rejected: str) -> dict[str, Any]:
        prompt, pictures = self._chat.encode(messages)
        batch = self._batch([prompt + self._reply(text) for text in (chosen, rejected)], pictures)
        replies = batch["attention_mask"].clone()
        replies[:, : len(prompt)] = 0
        return batch | {"completion_mask": replies}

    def _reply(self, text: str) -> list[int]:
        return [*self._chat.spell(text), self._chat.tokenizer.eos_token_id]

    def _own_turn(self, messages: Sequence[Message], prompt: Sequence[int]) -> range:
        """The places of the model's last turn in the prompt, with the token that ends it."""
        turns = [place for place, message in enumerate(messages) if message.role == "assistant"]
        if not turns:
            return range(0)
        start, end = (
            shared_length(self._chat.encode(messages[:count])[0], prompt)
            for count in (turns[-1], turns[-1] + 1)
        )
        return range(start, min(end + 1, len(prompt)))

    def _batch(self, rows: Sequence[list[int]], pictures: dict[str, Any]) -> dict[str, Any]:
        import torch

        width, filler = max(map(len, rows)), self._chat.tokenizer.eos_token_id
        ids = torch.tensor([row + [filler] * (width - len(row)) for row in rows])
        mask = torch.tensor([[1] * len(row) + [0] * (width - len(row)) for row in rows])
        for_each_row = {name: torch.cat([tensor] * len(rows)) for name, tensor in pictures.items()}
        seen = picture_inputs(self._config, ids, for_each_row)
        return {"input_ids": ids, "attention_mask": mask, **seen}
