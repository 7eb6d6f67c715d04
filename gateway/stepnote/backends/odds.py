"""Reads the probability of each allowed answer from a server's token log-probabilities."""

import math
from collections.abc import Sequence

from pydantic import BaseModel, ValidationError

from stepnote.backends.engine import shared_length
from stepnote.pipeline.ports import BadReply

_LEAST_WEIGHT = 0.1  # below this the model was writing something else, and the odds mean nothing


class _Alternative(BaseModel):
    token: str
    logprob: float


class _Token(_Alternative):
    top_logprobs: list[_Alternative] | None = None


class _Logprobs(BaseModel):
    content: list[_Token]


def odds_of(options: Sequence[str], reply: str, logprobs: object) -> list[float]:
    """Without usable log-probabilities, the answer that was written gets all the weight."""
    targets = [_plain(option) for option in options]
    weights = [float(_opens_with(_plain(reply), target)) for target in targets]
    if not any(weights):
        raise BadReply("the reply was none of the allowed answers")
    try:
        at_fork = _weights_at_fork(_Logprobs.model_validate(logprobs).content, targets)
    except ValidationError:
        at_fork = []
    weights = at_fork if sum(at_fork) > _LEAST_WEIGHT else weights
    return [weight / sum(weights) for weight in weights]


def _weights_at_fork(tokens: Sequence[_Token], targets: Sequence[str]) -> list[float]:
    """Add up the spellings of each option at the first token that tells them apart."""
    shared = targets[0][: min(shared_length(targets[0], other) for other in targets)]
    said = ""
    for token in tokens:
        if shared.startswith(_plain(said + token.token)):
            said += token.token
            continue
        weights = [0.0] * len(targets)
        for alternative in token.top_logprobs or [token]:
            text = _plain(said + alternative.token)
            fits = [i for i, t in enumerate(targets) if t.startswith(text) or _opens_with(text, t)]
            if len(fits) == 1:
                weights[fits[0]] += math.exp(min(alternative.logprob, 0))
        return weights
    return []


def _plain(text: str) -> str:
    return text.lstrip(" \n*\"'").lower()


def _opens_with(text: str, option: str) -> bool:
    return text.startswith(option) and not text[len(option) :][:1].isalpha()
