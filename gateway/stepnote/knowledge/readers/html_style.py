"""Finds the formatting that a page's own style sheets give each element.

Google Docs and Word put struck-out text, subscripts and bold type in classes, not in tags.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import tinycss2
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

_USED = re.compile(
    r"display|visibility|opacity|text-decoration(?:-line)?|vertical-align|font-(?:weight|size|family)"
    r"|margin-left|mso-(?:hide|list|element)"
)
_MAX_RULES = 5_000
_POINTS = {"pt": 1, "px": 0.75, "in": 72, "cm": 28.35, "mm": 2.835, "rem": 12}


class Styles:
    def __init__(self, page: LexborHTMLParser) -> None:
        self._of: defaultdict[int, dict[str, str]] = defaultdict(dict)
        sheets = (it for it in page.css("style") if it.attributes.get("media") != "print")
        rules = [rule for sheet in sheets for rule in _rules(sheet.text())][:_MAX_RULES]
        for selector, declarations in sorted(rules, key=lambda rule: _specificity(rule[0])):
            with suppress(SelectolaxError):
                for node in page.css(selector):
                    self._of[node.mem_id] |= declarations

    def of(self, node: LexborNode) -> dict[str, str]:
        own = node.attributes.get("style")
        return self._of.get(node.mem_id, {}) | (_declarations(own) if own else {})


def points(length: str, relative_to: float) -> float | None:
    number = re.fullmatch(r"(-?\d*\.?\d+)([a-z%]*)", length)
    if number is None:
        return None
    scale = (_POINTS | {"em": relative_to, "%": relative_to / 100, "": 0.75}).get(number[2])
    return None if scale is None else float(number[1]) * scale


def _rules(sheet: str) -> Iterator[tuple[str, dict[str, str]]]:
    for rule in tinycss2.parse_stylesheet(sheet, skip_comments=True, skip_whitespace=True):
        if rule.type == "qualified-rule" and (declarations := _declarations(rule.content)):
            for selector in re.split(r",(?![^()]*\))", tinycss2.serialize(rule.prelude)):
                if not re.search("::|:(?:before|after|hover|focus)", selector):
                    yield selector.strip(), declarations


def _declarations(content: str | Iterable[Any]) -> dict[str, str]:
    return {
        it.lower_name.removesuffix("-line"): tinycss2.serialize(it.value).strip().lower()
        for it in tinycss2.parse_blocks_contents(content)
        if it.type == "declaration" and _USED.fullmatch(it.lower_name)
    }


def _specificity(selector: str) -> tuple[int, int]:
    return selector.count("#"), len(re.findall(r"[.\[:]", selector))
