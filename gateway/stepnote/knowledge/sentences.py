"""Splits text into sentences, without cutting at the full stops of science writing."""

import re

_ENDING = re.compile(
    r"""
      (?<![.!?…]) (?P<stop>[.!?…]++) ["'”’»)\]]*+ (?:\[\d{1,3}\])*+ (?=\s)
    | [。！？｡।؟]++ [”’」』）)]*+
    | \n [^\S\n]*+ \n
    """,
    re.VERBOSE,
)
_NEXT_WORD = re.compile(r"""\s*+["'“‘«(\[]*+(\S{1,20})""")
_LAST_WORD = re.compile(r"[\w.°]*$")
_LONGEST_WORD = 20

_NEVER_LAST = re.compile(
    r"(?i:e\.g|i\.e|cf|vs|viz|approx|ca|conc|dil|sat|incl|esp)|Dr|Mrs?|Ms|Prof|St|Mt|Messrs"
)
_BEFORE_A_NUMBER = re.compile(r"(?i:nos?|figs?|eqn?s?|vol|pp?|ch|sec|ref|max|min|c|exp|al|tab)")
_INITIALS = re.compile(r"(?:[A-Z]\.)*[A-Z]")
_LIST_NUMBER = re.compile(r"(?:\A|[\n:])\s*(?:Step )?\d{1,2}\Z")
# After "tube A." or "5 V." one of these opens a sentence; after "J." comes a surname.
_OPENER = re.compile(
    r"(?:A|An|The|This|That|These|Those|It|Its|They|We|You|If|When|Then|Now|Next|In|On|At|As|For"
    r"|After|Before|Do|Never|Always|But|So|There|However)\b(?!\.)"
)
# What a capital letter follows when it is a label or a unit rather than an initial.
_LABELLED = re.compile(
    r"(?:\d|°|\b(?i:vitamin|tube|beaker|flask|solution|sample|point|terminal|type|class|group"
    r"|part|and|or|to|is|of|degrees))\s*\Z"
)


def split_sentences(text: str) -> list[str]:
    """Return the sentences of `text` as exact substrings; only the space between them is lost.

    A single line break is not an ending, because text is often wrapped; a blank line is.
    """
    sentences = []
    start = 0
    for ending in _ENDING.finditer(text):
        if ending["stop"] is None or _ends_sentence(text, start, ending):
            sentences.append(text[start : ending.end()].strip())
            start = ending.end()
    sentences.append(text[start:].strip())
    return [sentence for sentence in sentences if sentence]


def _ends_sentence(text: str, start: int, ending: re.Match[str]) -> bool:
    following = _NEXT_WORD.match(text, ending.end())
    if following is None:
        return True
    next_word = following[1]
    # "E. coli" goes on, but "pH" and "mRNA" can open a sentence.
    if next_word[0].islower() and not next_word[1:2].isupper():
        return False
    if ending[0] != ".":
        return True

    before = text[max(start, ending.start() - 2 * _LONGEST_WORD) : ending.start()]
    word = _LAST_WORD.search(before)[0]  # type: ignore[index]  # the pattern matches any text
    if _LIST_NUMBER.search(before):
        return False
    if _NEVER_LAST.fullmatch(word):
        return word == "Ca" and not next_word[0].isdigit()  # calcium, not circa
    if _INITIALS.fullmatch(word):
        is_label = len(word) == 1 and _LABELLED.search(before[:-1]) is not None
        is_initial_next = re.match(r"[A-Z]\.", next_word) is not None
        return (is_label and not is_initial_next) or _OPENER.match(next_word) is not None
    return not (_BEFORE_A_NUMBER.fullmatch(word) and next_word[0].isdigit())
