"""Reads Markdown as sections of plain paragraphs."""

import html
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from stepnote.knowledge.prose import Line, paragraphs, plain_lines

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n[\w-]+:.*?\n(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_CHECKBOX_OR_ALERT = re.compile(r"\A\[(?:[ xX]|![A-Za-z]+)\]\s+")
_HIDDEN_HTML = re.compile(r"(?is)<!--.*?(?:-->|\Z)|<(script|style|del|s)\b[^<>]*>.*?(?:</\1>|\Z)")
# Only real tags go: "a <b and c> d" and "<your name>" are text.
_HTML_TAG = re.compile(
    r"(?i)<(/?)(a|b|i|u|p|br|hr|em|ul|ol|li|h[1-6]|t[dhr]|div|img|kbd|su[bp]|code|font|mark|span"
    r"|small|table|tbody|thead|center|strong|details|summary|blockquote)(?:\s[^<>=]*=[^<>]*)?\s*/?>"
)
_TAG_AS_TEXT = {"sup": "^", "br": "\n", "li": "\n- ", "tr": "\n- ", "td": " ", "th": " "}
_BLOCK_TAG = re.compile(r"p|div|hr|h\d|[uo]l|table|summary|blockquote")


@dataclass
class _Section:
    headings: dict[int, str]
    lines: list[Line] = field(default_factory=list)


def read_sections(text: str) -> Iterator[tuple[str | None, list[str]]]:
    """Yield each section's heading and paragraphs."""
    sections = [_Section({})]
    for node in SyntaxTreeNode(_PARSER.parse(_FRONT_MATTER.sub("", text))).children:
        if node.type == "heading":
            level = int(node.tag[1])
            outer = {at: name for at, name in sections[-1].headings.items() if at < level}
            sections.append(_Section(outer | {level: _one_line(node)}))
        else:
            sections[-1].lines += _lines(node)

    for section, following in zip(sections, [*sections[1:], _Section({})], strict=True):
        headings = [name for name in section.headings.values() if name]
        if section.lines:
            yield (headings[-1] if headings else None), paragraphs(section.lines, headings)
        elif len(headings) > 1 and len(following.headings) <= len(section.headings):
            # A heading with nothing under it is itself the statement.
            yield headings[-2], paragraphs([Line(headings[-1], 1)], headings[:-1])


def _lines(node: SyntaxTreeNode) -> list[Line]:
    match node.type:
        case "paragraph" | "heading":
            return list(plain_lines(_CHECKBOX_OR_ALERT.sub("", _text(node))))
        case "html_block":
            return list(plain_lines(html.unescape(_without_tags(node.content))))
        case "fence" | "code_block":
            return [Line(row.strip(), 1) for row in node.content.splitlines() if row.strip()]
        case "table":
            return _rows([row for part in node.children for row in part.children])
    lines = [line for child in node.children for line in _lines(child)]
    if node.type != "list_item":
        return lines
    # What follows an item's first paragraph belongs to it.
    return [Line(line.text, line.depth + (2 if at else 1)) for at, line in enumerate(lines)]


def _rows(rows: Sequence[SyntaxTreeNode]) -> list[Line]:
    header, *body = ([_one_line(cell) for cell in row.children] for row in rows)
    texts = (
        "; ".join(
            f"{name}: {value}" if name else value
            for name, value in zip(header, row, strict=False)
            if value
        )
        for row in body
    )
    return [Line(text, 1) for text in texts if text]


def _one_line(node: SyntaxTreeNode) -> str:
    return " ".join(_text(node).split())


def _text(node: SyntaxTreeNode) -> str:
    return _without_tags(_inline(node))


def _inline(node: SyntaxTreeNode) -> str:
    match node.type:
        case "text" | "code_inline" | "html_inline":
            return node.content
        case "softbreak" | "hardbreak":
            return "\n"
        case "s" | "image":  # Struck-out text is what the author took back.
            return ""
    inner = "".join(map(_inline, node.children))
    if node.type == "em" and _is_multiplication(node):
        return f"*{inner}*"
    return inner


def _is_multiplication(emphasis: SyntaxTreeNode) -> bool:
    """CommonMark reads the stars of "m*c*T" and "2*3*4" as emphasis."""
    before = emphasis.previous_sibling
    return before is not None and bool(re.search(r"[A-Za-z0-9)]\Z", _inline(before)[-1:]))


def _without_tags(text: str) -> str:
    def as_text(tag: re.Match[str]) -> str:
        name = tag[2].lower()
        if _BLOCK_TAG.fullmatch(name):
            return "\n\n"
        return "" if tag[1] else _TAG_AS_TEXT.get(name, "")

    return _HTML_TAG.sub(as_text, _HIDDEN_HTML.sub("", text))
