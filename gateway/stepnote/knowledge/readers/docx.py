"""Reads a Word document as it would print with every tracked change accepted."""

import re
from collections.abc import Iterator
from contextlib import suppress
from xml.etree.ElementTree import Element

from stepnote.errors import InputError
from stepnote.knowledge.passage import Passage
from stepnote.knowledge.readers.docx_math import equation
from stepnote.knowledge.readers.docx_package import Package, Properties, is_on, value
from stepnote.knowledge.readers.notation import LOST, Shift, in_font, in_place_of_hidden
from stepnote.knowledge.readers.outline import FRESH_START, Block, Cell, Table, document_sections
from stepnote.knowledge.readers.runs import PICTURE, Run, blocks
from stepnote.knowledge.readers.source import Source

_REMOVED = {"del", "moveFrom", "Fallback", "pPr", "sdtPr", "rt"}
_NOT_BODY_STYLE = re.compile(r"toc |toc$|table of figures|index \d|contents (?:\d|heading)")
_BREAKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_MAX_COLUMNS = 63  # Word's own limit.


def read(source: Source) -> Iterator[Passage]:
    package = Package(source)
    if package.body is None:
        raise source.damaged()
    if package.body.find(".//altChunk") is not None:
        raise InputError(
            f"{source.path} wraps a document of another format; open it in Word and save it again."
        )
    return source.passages(document_sections(_content(package.body, package)))


def _shown(parent: Element, *tags: str) -> Iterator[Element]:
    """The outermost elements with these tags, through links, fields and insertions."""
    for child in parent:
        if child.tag in tags:
            yield child
        elif child.tag not in _REMOVED and child.find("sdtPr/showingPlcHdr") is None:
            yield from _shown(child, *tags)


def _content(parent: Element, package: Package) -> list[Block | Table]:
    content: list[Block | Table] = []
    boxes: list[Block | Table] = []
    runs: list[Run] = []
    for element in _shown(parent, "p", "tbl"):
        if element.tag == "tbl":
            content.append(_table(element, package))
            continue
        properties = package.paragraph(element)
        runs += _runs(element, properties, package)
        for box in _shown(element, "txbxContent"):
            boxes += [FRESH_START, *_content(box, package)]
        # A paragraph whose end was deleted runs on into the next.
        if element.find("pPr/rPr/del") is None:
            if not _NOT_BODY_STYLE.match(value(properties, "name").lower()):
                content += blocks(runs, _shape(properties))
            runs = []
    # A text box floats; where it is anchored, it could come between a list and its introduction.
    return [*content, *(blocks(runs, Block("")) if runs else ()), *boxes]


def _shape(paragraph: Properties) -> Block:
    name = value(paragraph, "name").lower()
    level = value(paragraph, "outlineLvl")
    if named := re.fullmatch(r"heading ([1-9])", name):
        return Block("", heading=int(named[1]) + 1)
    if name == "title" or re.fullmatch("[0-8]", level):
        return Block("", heading=1 if name == "title" else int(level) + 2)
    margins = paragraph.get("ind", {})
    indent = _number(margins.get("left") or margins.get("start") or "") / 20
    if value(paragraph, "numId") in ("", "0") or value(paragraph, "numFmt") == "none":
        return Block("", indent=indent)
    bullet = in_font(value(paragraph, "lvlText"), paragraph.get("rFonts", {}).get("ascii", ""))
    kind = f"{value(paragraph, 'numFmt')} {value(paragraph, 'ilvl') or 0}"
    indent = indent or 36 * (1 + _number(value(paragraph, "ilvl")))
    # A cross says "not this", so it stays.
    return Block("✗ " if bullet in ("✗", "✘", "❌", "×") else "", marker=kind, indent=indent)


def _runs(paragraph: Element, properties: Properties, package: Package) -> Iterator[Run]:
    for element in _shown(paragraph, "r", "oMath", "oMathPara"):
        if element.tag != "r":
            text = equation(element)
            yield Run(LOST if LOST in text else text)
            continue
        look = package.run(element, properties)
        if is_on(look, "strike") or is_on(look, "dstrike"):
            continue
        text = "".join(_text(child, look.get("rFonts", {}).get("ascii", "")) for child in element)
        text = in_place_of_hidden(text) if is_on(look, "vanish") else text
        yield Run(text, _shift(look), is_on(look, "b"), _number(value(look, "sz")) / 2)


def _text(child: Element, font: str) -> str:
    match child.tag:
        case "t":
            return in_font(child.text or "", font)
        case "sym":
            with suppress(ValueError, OverflowError):
                return in_font(chr(int(child.get("char", ""), 16)), child.get("font", ""))
            return LOST
        case "object":  # Such as an equation from the old editor.
            return LOST
        case "instrText":
            return LOST if re.match(r"\s*(?:EQ|SYMBOL)\b", child.text or "") else ""
        case "drawing" | "pict" | "AlternateContent":
            floats = child.find(".//anchor") is not None or child.find(".//textbox") is not None
            return "" if floats else PICTURE
        case "ruby":
            return "".join(text.text or "" for text in child.findall("rubyBase//t"))
    return _BREAKS.get(child.tag, "")


def _shift(look: Properties) -> Shift:
    half_points = _number(value(look, "position"))
    if value(look, "vertAlign") == "superscript" or half_points >= 5:
        return "super"
    return "sub" if value(look, "vertAlign") == "subscript" or half_points <= -4 else ""


def _number(text: str) -> float:
    return float(text) if re.fullmatch(r"-?\d{1,6}(?:\.\d+)?", text) else 0


def _table(element: Element, package: Package) -> Table:
    table = Table()
    for row in _shown(element, "tr"):
        if row.find("trPr/del") is not None:
            continue
        above = table.rows[-1] if table.rows else []
        repeats = row.find("trPr/tblHeader")
        is_header = repeats is not None and repeats.get("val") not in ("0", "false")
        cells = [Cell([])] * _span(row, "trPr/gridBefore", 0)
        for box in _shown(row, "tc"):
            merge = box.find("tcPr/vMerge")
            if merge is not None and merge.get("val") != "restart" and len(cells) < len(above):
                cell = above[len(cells)]
            else:
                cell = Cell(_content(box, package), is_header)
            cells += [cell] * _span(box, "tcPr/gridSpan", 1)
        table.rows.append(cells)
    return table


def _span(element: Element, path: str, least: int) -> int:
    found = element.find(path)
    columns = 0 if found is None else int(_number(found.get("val", "")))
    return min(max(columns, least), _MAX_COLUMNS)
