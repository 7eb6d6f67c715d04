"""The Reader port with no model behind it."""

import re

import numpy as np

from stepnote.reader.card import CARD_FILE, WEIGHTS_FILE, Card
from stepnote.reader.tags import COLUMNS, MOST_WORDS, NEW_LINE, STOPS, WIDTH, Role
from stepnote.training.reader.marks import marked_clause

_OPENINGS = {
    Role.CHATTER: r"hello|thanks|thank you|subscribe|today",
    Role.WARNING: r"be careful|never|don['’]t|do not",
    Role.RESULT: r"the|it|this",
    Role.REASON: r"because",
}
_DOER = re.compile(r"((?:an?|the) (?:person|man|woman|hand)|someone) is (?=\w+ing\b)", re.I)
_CLOSERS = "\"'”’)"


class FakeReader:
    """Gives the tags of the `marked` talk wherever its words come, and naive ones elsewhere.

    Naively, each sentence is one kept clause, and a step unless it has one of a few openings.
    `odds` gives a clause, marked or not, mixed roles by its words, as in
    `{"Pour it in.": {Role.STEP: 0.6, Role.NOT_MEANT: 0.4}}`.
    """

    def __init__(self, *marked, odds=None):
        self.windows = []  # as they were asked
        self._odds = odds or {}
        lines = (line.strip() for talk in marked for line in talk.splitlines())
        clauses = [marked_clause(line) for line in lines if line and not line.startswith("#")]
        self._words = [word.text for clause in clauses for word in clause]
        self._opens = [word.answers["opens"] for clause in clauses for word in clause] + [True]
        self._rows = [
            row
            for clause in clauses
            for row in self._clause([word.text for word in clause], [w.answers for w in clause])
        ]

    async def tag(self, words):
        return self.rows(words)

    def rows(self, window):
        assert len(window) <= MOST_WORDS
        self.windows.append(list(window))
        words = [word.removeprefix(NEW_LINE) for word in window]
        rows, unmarked = [], []
        while (place := len(rows) + len(unmarked)) < len(words):
            if marked := self._marked_from(words, place):
                rows += [*self._naive(unmarked), *marked]
                unmarked = []
            else:
                unmarked.append(window[place])
        return np.array([*rows, *self._naive(unmarked)], np.float32).reshape(-1, WIDTH)

    def _marked_from(self, words, place):
        """The longest run of marked clauses. Only the window's edges may cut one."""
        best = []
        for start in range(len(self._words)):
            if place and not self._opens[start]:
                continue
            pairs = zip(self._words[start : start + MOST_WORDS], words[place:], strict=False)
            for length, (ours, theirs) in enumerate(pairs, 1):
                if ours != theirs:
                    break
                is_whole = self._opens[start + length] or place + length == len(words)
                if is_whole and length > len(best):
                    best = self._rows[start : start + length]
        return best

    def _naive(self, window):
        return [row for words in _sentences(window) for row in self._clause(words, _guess(words))]

    def _clause(self, words, answers):
        rows = np.zeros((len(words), WIDTH), np.float32)
        mixed = self._odds.get(" ".join(words))
        for row, word, given in zip(rows, words, answers, strict=True):
            # Marks do not say what chatter keeps, and a doubted clause must still be worded.
            known = {"kept": not given.get("private"), "stop": _stop(word)} | given
            for head, columns in COLUMNS.items():
                row[columns][int(known.get(head, 0))] = 1
            if mixed:
                row[COLUMNS["role"]] = [mixed.get(role, 0) for role in Role]
            is_step = row[COLUMNS["role"]][Role.STEP]
            row[COLUMNS["key"]] = 1 - is_step, is_step
        return list(rows)


def _sentences(window):
    """A cue begins one too, if it has a capital or the talk has no full stops."""
    has_stops = any(STOPS[_stop(word)] == "." for word in window)
    sentences, stop = [], "."
    for given in window:
        word = given.removeprefix(NEW_LINE)
        if stop == "." or (word != given and not stop and (word[:1].isupper() or not has_stops)):
            sentences.append([])
        sentences[-1].append(word)
        stop = STOPS[_stop(word)]
    return sentences


def _guess(words):
    text = " ".join(words)
    roles = (role for role, opening in _OPENINGS.items() if re.match(rf"(?i)({opening})\b", text))
    doer = _DOER.match(text)
    role, verb = (Role.STEP, len(doer[0].split())) if doer else (next(roles, Role.STEP), -1)
    return [
        {"role": role, "opens": place == 0, "kept": place >= verb, "plain": place == verb}
        for place in range(len(words))
    ]


def _stop(word):
    last = word.rstrip(_CLOSERS)[-1:]
    return STOPS.index("." if last in tuple(".!?") else "," if last in tuple(",;:") else "")


def reader_folder(folder, weights=b"one", **card):
    """It has a name and a card, as `stepnote train reader` writes, but cannot be loaded."""
    folder.mkdir(exist_ok=True)
    (folder / CARD_FILE).write_text(Card(**card).model_dump_json(), encoding="utf-8")
    (folder / WEIGHTS_FILE).write_bytes(weights)
    return folder
