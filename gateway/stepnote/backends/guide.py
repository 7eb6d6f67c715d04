"""Holds an in-process model's reply to a pattern or a JSON schema, with llguidance."""

import json
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from stepnote.backends.chat_format import ChatFormat
from stepnote.errors import ModelError
from stepnote.pipeline.ports import BadReply, Floats


class Guide:
    """Follows one reply. This one allows any."""

    def __init__(self, chat_format: ChatFormat) -> None:
        self._format = chat_format

    @property
    def complete(self) -> bool:
        """Whether nothing more may be written."""
        return False

    def forced(self) -> list[int]:
        """The tokens that must come next, which the model need not be asked for."""
        return []

    def allowed(self, logits: Floats) -> Floats:
        return logits

    def accept(self, tokens: list[int]) -> None:
        pass

    def text(self, tokens: list[int]) -> str:
        return str(self._format.tokenizer.decode(tokens))


class _GrammarGuide(Guide):
    def __init__(self, matcher: Any, vocabulary: Any) -> None:
        self._matcher = matcher
        self._vocabulary = vocabulary

    @property
    def complete(self) -> bool:
        return bool(self._matcher.is_stopped() and self._matcher.is_accepting())

    def forced(self) -> list[int]:
        return list(self._matcher.compute_ff_tokens())

    def allowed(self, logits: Floats) -> Floats:
        mask = np.frombuffer(self._matcher.compute_bitmask(), np.uint8)
        self._check()
        # A model may have more rows than its tokenizer has tokens, or fewer.
        bits = np.unpackbits(mask, count=len(logits), bitorder="little")
        return np.where(bits, logits, np.float32(-np.inf))

    def accept(self, tokens: list[int]) -> None:
        self._matcher.consume_tokens(tokens)
        self._check()

    def text(self, tokens: list[int]) -> str:
        """Exactly what was matched: a tokenizer's own decoding may tidy the spaces."""
        return str(self._vocabulary.decode_str(tokens))

    def _check(self) -> None:
        if self._matcher.is_error():
            raise BadReply(f"the reply could not be held to its form ({_reason(self._matcher)})")


class Guides:
    """Starts a guide for each reply of one model."""

    def __init__(self, chat_format: ChatFormat) -> None:
        self._format = chat_format

    def start(self, pattern: str, schema: Mapping[str, object] | None) -> Guide:
        """Given both, the schema holds."""
        if schema is None and not pattern:
            return Guide(self._format)
        from llguidance import LLMatcher

        if schema is None:
            grammar = LLMatcher.grammar_from_regex(pattern)
        else:
            # Free to write white space, a small model may write nothing else.
            grammar = LLMatcher.grammar_from_json_schema(
                json.dumps(schema, default=dict),
                {"whitespace_flexible": False, "item_separator": ", ?", "key_separator": ": ?"},
            )
        matcher = LLMatcher(self._vocabulary, grammar, log_level=0)
        if matcher.is_error():
            what = f"the constraint {pattern!r}" if schema is None else "a JSON schema"
            raise ModelError(
                f"{self._format.model} cannot be held to {what} ({_reason(matcher)}); "
                "make it plainer."
            )
        return _GrammarGuide(matcher, self._vocabulary)

    @cached_property
    def _vocabulary(self) -> Any:
        from llguidance.hf import from_tokenizer

        stops = sorted(token for token in self._format.stop_tokens if token is not None)
        return from_tokenizer(self._format.tokenizer, eos_token=stops)


def _reason(matcher: Any) -> str:
    """A pattern's fault is named below a drawing of where it is."""
    lines = [line.strip() for line in matcher.get_error().strip().splitlines()]
    faults = [line.removeprefix("error: ") for line in lines if line.startswith("error: ")]
    return str((faults or lines)[0][:200])
