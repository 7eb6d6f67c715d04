"""Tells an order by its grammar and WordNet's verbs, and not by the pipeline's own rules."""

import re
from functools import cache

from stepnote.errors import ModelError
from stepnote.evaluation.metrics.wordnet import wordnet

MOST_WORDS = 20

_LEADS = re.compile(
    r"(?:(?:and|then|now|next|first|second|finally|please|just|also|again|always|never|very"
    r"|meanwhile|do not|don't|(?!(?:ap|sup|multi|re)?ply|tally|fly)\w+ly)\b[\s,]*)*"
)
_SETTING = re.compile(
    r"(?:after|as|at|before|for|from|if|in|on|once|over|to|under|until|using|wearing|when|while"
    r"|with|without)\b[^,]{1,80},\s*"
)
_OBJECT = re.compile(r"(?:the|a|an|your|it|them|some|each|both|\d\S*)$")
_NO_VERB = re.compile(
    r"(?:\w{2,}(?:ing|ed|s)|a|an|the|this|that|it|i|we|you|he|she|they|here|there|so|well|like|in"
    r"|on|at|to|of|for|from|with|is|was|are|be|as|if|when|while|once|after|before|until|all|but|or"
    r"|now|then|how|what|why|where|because|into|onto|over|under|inside|through|without)$"
)
# After a noun that is also a verb: "Water is added", "Steam rises".
_PREDICATE = re.compile(
    r"(?:is|are|was|were|has|have|can|will|may|should|must|of|appears?|becomes?|boils|changes"
    r"|comes|contains|dissolves|escapes|flows|forms?|makes|means|melts|moves|reacts|rises?|turns)$"
)


def is_order(text: str) -> bool:
    sentence = text.lower().replace("’", "'").strip(' "')
    for opening in (_LEADS, _SETTING, _LEADS):
        if match := opening.match(sentence):
            sentence = sentence[match.end() :]
    first, second, *_ = [*re.findall(r"[\w']+(?:-\w+)*|[^\w\s]", sentence), "", ""]
    if not first[:1].isalpha() or _PREDICATE.match(second) or text.rstrip().endswith("?"):
        return False
    if first in _verbs() or first.removeprefix("re").lstrip("-") in _verbs():
        return first not in ("well", "like", "people")
    # WordNet lacks much of the laboratory: "Vortex the tube".
    return "'" not in first and not _NO_VERB.match(first) and bool(_OBJECT.match(second))


def is_short_order(text: str) -> bool:
    return is_order(text) and len(text.split()) <= MOST_WORDS


@cache
def _verbs() -> frozenset[str]:
    try:
        return frozenset(wordnet().all_lemma_names("v")) | {"pipette", "sauté", "vortex"}
    except ModuleNotFoundError as error:
        raise ModelError(
            'The library nltk is not installed; run `pip install ".[eval]"` in stepnote\'s folder.'
        ) from error
