"""What Wikipedia's formats share: its credit, the pages to skip, and the marks of lost content."""

import re
from urllib.parse import quote

from stepnote.knowledge.prose import paragraphs, plain_lines
from stepnote.knowledge.readers.notation import LOST, whole_sentences
from stepnote.knowledge.sentences import split_sentences

CREDIT = "Wikipedia, CC BY-SA 4.0"

_URL = re.compile(r"https?://([a-z-]+)\.(?:m\.)?wikipedia\.org/")
_ID = re.compile(r"(simple|[a-z]{2})wiki:")
_LIST_TITLE = re.compile(
    r"(?:Lists?|Index|Outline|Glossary|Timeline) of (?!refraction|a subgroup)"
    r"|Liste (?:de[rs]?|von) |.*\((?:disambiguation|Begriffsklärung|homonymie|desambiguación)\)$"
)
_LIST_OPENING = re.compile(
    r"\b(?:(?:may|can|might|could)(?: also)? (?:refer to|mean|stand for)|refers? to)"
    r"(?: (?:any|one|either|several|the following)\b[^.:\n]{0,40})?\s*(?::|$)"
    r"|\b[Nn]otable (?:people|persons|bearers) (?:with|of)\b|^This is a list of",
    re.MULTILINE,
)
_ASIDE = re.compile(r"(?:(?<=\S) |^)\(((?:[^()]|\([^()]*\))*)\)")
_BROKEN_PART = re.compile(
    rf"{LOST}|^\W*$|^\s*,|[:,]\s*$|\s[,.](?!\d)|\S  +\S|^ (?:or|and|in|from)\b"
    r"|\b(?:formula|symbol|pronounced|or|and|from|about|of|also|lit\.)\s*$"
)
_GAP = re.compile(
    r"""
      [^\s.] [ ]+ (?:[,;]|\.(?![\w.]))             # "is equal to ."
    | \(\s*[,;)] | [\s,;]\) | ,, | ""
    | [{}] | \[\[ | \]\] | \\[A-Za-z]{2} | </?[a-z]+[ />] | \w\|\w | formula_\d
    | \b(?:of|about|approximately|at|is|to|between|than)\ (?:and\ (?:has|is)|above\ sea\ level)\b
    | \b(?:about|approximately|the|an)\ (?:from|of|in|at|is|and)\ (?!-)
    | \b(?:located|situated|lies)\ (?:about\ )?(?:away\ )?from\b
    | \b(?:the\ formula|an\ area\ of|approximately|equal\ to)[.,]
    """,
    re.VERBOSE,
)
# What is left when superscripts and templates are stripped: "6.02×1023", "10−3", "is  long".
# An extractor that puts variables in quotes has deleted their powers: "E" = "mc".
_FLATTENED = re.compile(
    r'"\w{1,3}" ?=|= ?"\w{1,3}"|'
    r"[×x·*]\s?10(?:[−–-]?\d|(?![⁰¹²³⁴-⁹⁻⁺^]))|\b10−\d|[\w,]  +[\w(]"
)
_POWER_OR_NUMBER = re.compile(
    r"(?<![\d,.])10[1-9]\d?\s(?:times|[kMGT]?(?:Hz|eV|Pa)|[JKWs]|kg|m/s|years|atoms|molecules|cells)\b"
)
_ENDED = re.compile(r"""[.!?…。！？।؟]["'”’»)\]」]*$""")
_ELEMENT = (
    "(?:A[glrsu]|B[aeir]?|C[adelorsu]?|Fe?|G[ade]|H[efg]?|I[nr]?|Kr?|L[ai]|M[gno]|N[abdei]?|Os?"
    "|P[bdtu]?|R[abehnu]|S[bceinr]?|T[aehil]|U|V|W|Xe|Y|Z[nr])"
)
_FORMULA = rf"(?:{_ELEMENT}|\({_ELEMENT}+\)){{2,}}"
_HAS_COUNT = re.compile(
    r"[A-Z][a-z]?\)?[₀-₉]|\b(?:[A-Z][a-z]?\d*)+\)?[A-Z][a-z]?\d|\b[A-Z]\d+[A-Z]"
)
_NAMED_FORMULA = re.compile(
    rf",? (?:with|having) (?:the |a )?(?:\w+ )?formula (?:of )?({_FORMULA}|[A-Z][a-z]?)(?:,|(?=\.))"
)
_CHEMICAL = re.compile(r"\b(?:chemical|compound|molecule|acid|ion|gas|\w+ide|formula)s?\b")
_BARE_FORMULA = re.compile(
    rf"(?<![\w-])(?!(?:U[SKVN]|SI|BC|[IV]+|[A-Z]{{3,}}s)\b){_FORMULA}(?![\w-])"
)


def is_its_url(url: str) -> bool:
    return bool(_URL.match(url))


def database(url: str) -> str | None:
    """The name by which dumps know the edition that this URL is in, such as "enwiki"."""
    edition = _URL.match(url)
    return f"{edition[1].replace('-', '_')}wiki" if edition else None


def url_from_id(entry_id: str, title: str) -> str | None:
    edition = _ID.match(entry_id)
    return page_url(f"https://{edition[1]}.wikipedia.org/wiki/", title) if edition else None


def page_url(prefix: str, title: str) -> str:
    return prefix + quote(title.replace(" ", "_"), safe="/:,()")


def is_list_title(title: str) -> bool:
    return bool(_LIST_TITLE.match(title))


def undamaged(title: str, lead: str) -> list[str]:
    """The sound paragraphs of a lead from which someone else has stripped the markup."""
    lines = []
    for line in lead.splitlines():
        sentences = split_sentences(without_broken_asides(line))
        for at, sentence in enumerate(sentences):
            if _FLATTENED.search(sentence) or _POWER_OR_NUMBER.search(sentence):
                sentences[at] = f"{LOST} {sentence}"
        lines.append(" ".join(sentences))
    return sound_paragraphs(title, "\n".join(lines))


def sound_paragraphs(title: str, lead: str) -> list[str]:
    """The lead's paragraphs, without sentences that show a gap; none if it only lists pages."""
    if is_list_title(title) or _LIST_OPENING.search(lead.strip().partition("\n")[0][:400]):
        return []
    first_word = title.partition(" ")[0].lower()
    marked = []
    for paragraph in paragraphs(plain_lines(lead), [title]):
        sentences = split_sentences(paragraph)
        for at, sentence in enumerate(sentences):
            opening = sentence.partition(" ")[0]
            lost_start = opening[0] in ",;:.)" or (
                opening.islower() and opening.isascii() and not opening.startswith(first_word)
            )
            if lost_start or _GAP.search(sentence) or not _ENDED.search(sentence):
                sentences[at] = f"{LOST}."
        marked.append(" ".join(sentences))
    return whole_sentences(marked)


def without_broken_asides(text: str) -> str:
    """Take what lost its content out of brackets; the sentence is true without it."""

    def mended(aside: re.Match[str]) -> str:
        pieces = aside[1].split(";")
        kept = [piece.strip() for piece in pieces if not _BROKEN_PART.search(piece)]
        if len(kept) == len(pieces):
            return aside[0]
        # In "x = (…)" the brackets are part of a formula.
        if text[max(aside.start() - 1, 0)] in "=+−×/(":
            return f" {LOST}"
        return f" ({'; '.join(kept)})" if kept and "(" not in aside[1] else ""

    return _ASIDE.sub(mended, text)


def without_bare_formulas(title: str, text: str) -> str:
    """Some extractors delete subscripts. Where none is left, "CO" may have been CO₂."""
    if _HAS_COUNT.search(text) or not _CHEMICAL.search(f"{title} {text}"):
        return text
    text = _NAMED_FORMULA.sub("", text)
    text = re.sub(r"\bformula (?:is |of )?(?=[A-Z])", rf"\g<0>{LOST}", text)
    return _BARE_FORMULA.sub(LOST, text)
