"""Puts a page's lines in reading order, and joins them into paragraphs."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from statistics import median

from stepnote.knowledge.readers.outline import MARKER, Block, Cell, Table
from stepnote.knowledge.readers.pdf_lines import TextLine

_MIN_GUTTER = 9  # points
_PROSE_WORDS = 4
_BROKEN_WORD = re.compile(r"([^\W\d_]+)[-‐\xad]$")
_KEEPS_HYPHEN = re.compile(r"(?i)non|self|well|half|cross|[a-z]")
_STOP = re.compile(r"""[.!?:。！？：]["'”’)]*$""")
_UNSPACED = re.compile("[\u3000-\u30ff\u4e00-\u9fff\uff00-\uffef]{2}")


@dataclass
class PlacedTable:
    table: Table
    left: float
    right: float
    top: float
    bottom: float


Item = TextLine | PlacedTable


def reading_order(items: Sequence[Item], words: Collection[str]) -> list[Item]:
    """Read each stretch of columns column by column, or as a table if its lines pair up."""
    strips = _strips(items)
    margin = max((item.right for item in items), default=0)
    ordered: list[Item] = []
    at = 0
    while at < len(strips):
        end = _end_of_columns(strips, at)
        band = [item for strip in strips[at:end] for item in strip]
        columns = _columns(band)
        if len(columns) == 1 or len(_rows(band)) == 1:
            ordered += (_joined(row, margin) for row in _rows(band))
        elif table := _unruled_table(columns, words):
            ordered.append(table)
        else:
            # Each column is moved to the first one's place, so that indents can be compared.
            left = min(item.left for item in band)
            for column in columns:
                shift = min(item.left for item in column) - left if column is not columns[0] else 0
                moved = [replace(it, left=it.left - shift, right=it.right - shift) for it in column]
                ordered += reading_order(moved, words)
        at = end
    return ordered


def _strips(items: Sequence[Item]) -> list[list[Item]]:
    strips: list[list[Item]] = []
    bottom = 0.0
    for item in sorted(items, key=lambda item: item.top):
        if strips and item.top < bottom:
            strips[-1].append(item)
            bottom = max(bottom, item.bottom)
        else:
            strips.append([item])
            bottom = item.bottom
    return strips


def _columns(items: Sequence[Item]) -> list[list[Item]]:
    columns: list[list[Item]] = []
    right = 0.0
    for item in sorted(items, key=lambda item: item.left):
        if not columns or item.left - right > _MIN_GUTTER:
            columns.append([])
            right = item.right
        columns[-1].append(item)
        right = max(right, item.right)
    return columns


def _end_of_columns(strips: Sequence[Sequence[Item]], start: int) -> int:
    band = list(strips[start])
    end = start + 1
    if len(_columns(band)) == 1:
        return end
    while end < len(strips) and len(_columns([*band, *strips[end]])) > 1:
        band += strips[end]
        end += 1
    # Short lines below the columns, after a gap, begin the text that follows.
    columns = _columns(band)
    others_end = max(item.bottom for column in columns[1:] for item in column)
    if sum(map(len, columns[1:])) == len(columns) - 1 and len(strips[start]) == len(columns):
        return start + 1  # One line with a tab in it.
    for at in range(start + 1, end):
        first = strips[at][0]
        gap = first.top - max(item.bottom for item in strips[at - 1])
        is_apart = gap > (first.size if isinstance(first, TextLine) else 0)
        if first.top > others_end and is_apart and (end < len(strips) or _is_table(columns)):
            return at
    return end


def _rows(items: Sequence[Item]) -> list[list[Item]]:
    rows: list[list[Item]] = []
    for item in sorted(items, key=lambda item: item.bottom):
        first = rows[-1][0] if rows else None
        if isinstance(item, TextLine) and isinstance(first, TextLine) and item.y - first.y < 3:
            rows[-1].append(item)
        else:
            rows.append([item])
    return [sorted(row, key=lambda item: item.left) for row in rows]


def _joined(row: Sequence[Item], margin: float) -> Item:
    if isinstance(row[0], PlacedTable):
        return row[0]
    lines = [item for item in row if isinstance(item, TextLine)]
    text, bold = " ".join(line.text for line in lines), all(line.bold for line in lines)
    return replace(row[0], text=text, right=row[-1].right, bold=bold, margin=margin)


def _is_table(columns: Sequence[Sequence[Item]]) -> bool:
    texts = [[item.text for item in column if isinstance(item, TextLine)] for column in columns]
    if sum(map(len, texts)) < sum(map(len, columns)):
        return False
    if any(MARKER.match(text) or text.endswith(":") for column in texts[1:] for text in column):
        return False
    return any(
        median(max(len(text.split()), len(text) / 6) for text in column) < _PROSE_WORDS
        for column in texts
    )


def _unruled_table(columns: Sequence[Sequence[Item]], words: Collection[str]) -> PlacedTable | None:
    if not _is_table(columns):
        return None
    items = [item for column in columns for item in column]
    place = {id(item): at for at, column in enumerate(columns) for item in column}
    rows: list[list[list[Item]]] = []
    for row in _rows(items):
        # A line with nothing in the first column is the rest of the cells above it.
        if not rows or (place[id(row[0])] == 0 and len(row) > 1) or _is_title(row, rows[-1]):
            rows.append([[] for _ in columns])
        for item in row:
            rows[-1][place[id(item)]].append(item)
    table = Table([[Cell(content(cell, words)) for cell in row] for row in rows])
    left, right = min(it.left for it in items), max(it.right for it in items)
    return PlacedTable(table, left, right, min(it.top for it in items), max(it.bottom for it in items))


def _is_title(row: Sequence[Item], above: Sequence[Sequence[Item]]) -> bool:
    first = row[0]
    in_first_column = bool(above[0]) and abs(first.left - above[0][0].left) < _MIN_GUTTER
    return in_first_column and isinstance(first, TextLine) and not first.text[0].islower()


def content(items: Sequence[Item], words: Collection[str]) -> list[Block | Table]:
    """`words` are those of the whole document, which show how a broken word is spelled."""
    steps = [
        (below.y - above.y) / below.size
        for above, below in pairwise(items)
        if isinstance(above, TextLine) and isinstance(below, TextLine) and below.y > above.y
    ]
    leading = max(sorted(steps)[len(steps) // 5], 1.1) if steps else 1.2
    return list(_paragraphs(items, words, min(leading, 2.4)))


def _paragraphs(
    items: Sequence[Item], words: Collection[str], leading: float
) -> Iterator[Block | Table]:
    block, last, hang = None, None, 0.0
    for item in items:
        if block and last and isinstance(item, TextLine) and _runs_on(last, item, leading, hang):
            text = _unwrapped(block.text, item.text, words)
            indent = block.indent if hang else min(block.indent, item.left)
            block = replace(block, text=text, bold=block.bold and item.bold, indent=indent)
            last = item
            continue
        if block:
            yield block
        if isinstance(item, PlacedTable):
            block = last = None
            yield item.table
            continue
        if last and item.y - last.y > 2.2 * leading * item.size:
            yield Block("")
        block, last = Block(item.text, indent=item.left, size=item.size, bold=item.bold), item
        hang = item.left if MARKER.match(item.text) else 0
    if block:
        yield block


def _runs_on(above: TextLine, below: TextLine, leading: float, bullet_left: float) -> bool:
    if abs(above.size - below.size) > 0.08 * above.size:
        return False
    step = (below.y - above.y) / below.size  # Negative at the top of a column or page.
    if step > 1.25 * leading:
        return False
    first_word = 1 if _UNSPACED.match(below.text) else len(below.text.split()[0]) + 1
    needed = first_word * (below.right - below.left) / len(below.text) + 1.5 * below.size
    is_full = above.right + needed > above.margin and len(above.text) > 12
    is_open = not _STOP.search(above.text)
    hangs = bool(bullet_left) and below.left > bullet_left + 3
    if marker := MARKER.match(below.text):
        # "... heated to / 80. Then" is no list, and "- 5 °C" must not lose its sign.
        in_line = abs(below.left - above.left) < 2 and not bullet_left
        return is_full and is_open and in_line and len(above.text) > 50 and not marker["sign"]
    if above.text.endswith((":", "：")) and not (is_full and len(above.text) > 50):
        return False
    if bullet_left:
        return hangs or (is_full and is_open and below.text[0].islower())
    if above.bold != below.bold and not (is_open and below.text[0].islower() and is_full):
        return False
    if not is_open and (step < 0 or below.left > above.left + below.size):
        return False
    is_long = len(above.text) > 25 or bool(_BROKEN_WORD.search(above.text))
    return (is_full and is_long) or (is_open and below.text[0].islower() and (is_full or is_long))


def _unwrapped(text: str, line: str, words: Collection[str]) -> str:
    broken, rest = _BROKEN_WORD.search(text[-40:]), re.match(r"[^\W\d_]+", line)
    if broken and rest and rest[0] not in ("and", "or"):
        start, end = broken[1].lower(), rest[0].lower()
        is_compound = (
            f"{start}-{end}" in words
            or _KEEPS_HYPHEN.fullmatch(start)
            or rest[0][0].isupper()
            or (start in words and end in words and len(start) > 2)
        )
        keeps = is_compound and start + end not in words and not text.endswith("\xad")
        return (text if keeps else text[:-1]) + line
    is_unspaced = re.search(r"\w[-–/]$", text[-2:]) and not broken
    return text + line if is_unspaced or _UNSPACED.match(text[-1] + line[0]) else f"{text} {line}"
