"""Writes the lead of a page of wikitext as plain text, with LOST for what cannot be written."""

import html
import re
from collections.abc import Collection
from dataclasses import dataclass

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.parser import ParserError
from mwparserfromhell.wikicode import Wikicode

from stepnote.knowledge.readers import wiki_templates
from stepnote.knowledge.readers.notation import LOST, subscript, superscript
from stepnote.knowledge.readers.source import clean
from stepnote.knowledge.readers.tex import from_mhchem, from_tex
from stepnote.knowledge.readers.wikipedia import without_broken_asides

_MAX_SOURCE_CHARACTERS = 100_000
_MAX_PROSE_CHARACTERS = 12_000
_NOT_AN_ARTICLE = re.compile(
    r"(?i)\{\{\s*(?:(?:[\w-]+ ){0,3}disambig(?:uation)?(?: cleanup)?|dab|disamb|hndis|geodis"
    r"|numberdis|mathdab|(?:\w+ )?set index(?: article)?|sia|surname|given name|nickname"
    r"|(?:ship|mountain|lake|river|road|sport|chemistry|molecular formula) ?index"
    r"|molformdisambig|(?:animal|plant|fungus) common name|list of lists"
    r"|(?:soft|wiktionary) redirect|begriffsklärung|homonymie|desambiguación)\s*[|}]"
)
_LIST_DESCRIPTION = re.compile(r"(?i)\{\{short description\|wikimedia (?:list|disambiguation)")
_COMMENT = re.compile(r"(?s)\n[ \t]*<!--(?:(?!-->).)*+-->[ \t]*(?=\n)|<!--.*?(?:-->|\Z)")
_HEADING = re.compile(r"\n=[^\n]*=[ \t]*(?:<!--[^\n]*)?(?=\n|\Z)")
_UNSHOWN = re.compile(
    r"(?is)<(?:ref|references|templatestyles|section)\b[^<>]*/\s*>|__[A-Z]+__"
    r"|<(ref|references|gallery|imagemap|timeline|includeonly|mapframe|table|s|del|strike)"
    r"(?:\s[^<>]*)?>.*?(?:</\1\s*>|\Z)|</?(?:onlyinclude|noinclude)>"
)
_VERBATIM = re.compile(r"(?is)<(math|chem|ce|nowiki)(?:\s[^<>]*)?(?<!/)>(.*?)(?:</\1\s*>|\Z)")
_BRACES = re.compile(r"\{\{|\}\}|^[ :]*\{\||^ *\|\}(?!\})", re.MULTILINE)
_TEMPLATE_NAME = re.compile(r"\{\{([^|{}]*)")
_PRONUNCIATION = re.compile(r"(?i)ipa|respell|audio|pronunciation")
_ALONE = re.compile(r"[ \t]*(?:\n|\Z|\{\{|'''|\[\[(?:File|Image):)")
_EMPHASIS = re.compile(r"'{5}|'{3}(?!')|''(?!')")
_HATNOTE = re.compile(r"(?m)^:+\s*''.*''\.?\s*$")
_LANGUAGE = re.compile(r"[a-z]{2,3}(?:-[a-z]+)*|simple")
_PLAIN_TAGS = re.compile(
    r"[biupq]|em|strong|small|big|span|font|abbr|code|tt|var|kbd|dfn|cite|bdi|div|center"
    r"|blockquote|poem|nowiki|wbr"
)
_LIST_ITEM = re.compile(r"([*#]+):*\s*(.*)")


def is_article(wikitext: str) -> bool:
    return not (
        wikitext[:9].upper() == "#REDIRECT"
        or "__DISAMBIG__" in wikitext
        # These templates stand at either end, and most of a long page need not be searched.
        or _NOT_AN_ARTICLE.search(wikitext[:1000] + wikitext[1000:][-3000:])
        or _LIST_DESCRIPTION.search(wikitext[:1000])
    )


def lead_text(wikitext: str, title: str, unshown: Collection[str]) -> str:
    """`unshown` names the namespaces whose links are not part of the text."""
    lead = _COMMENT.sub("", _before_heading(f"\n{wikitext[:_MAX_SOURCE_CHARACTERS]}"))
    lead = _without_boxes(_VERBATIM.sub(_verbatim, _UNSHOWN.sub("", lead)))
    if len(lead) > _MAX_PROSE_CHARACTERS:
        lead = lead[:_MAX_PROSE_CHARACTERS].rpartition("\n")[0]
    lead = _EMPHASIS.sub("", _HATNOTE.sub("", lead))
    # The parser would make tags of the list marks, which are easier to read as they are.
    lead = re.sub(r"(?m)^[*#:;]+", lambda marks: _escaped(marks[0]), lead)
    try:
        text = _Writer(title, unshown).text(mwparserfromhell.parse(lead, skip_style_tags=True))
    except (ParserError, RecursionError):
        return ""
    return _laid_out(clean(text))


def _before_heading(wikitext: str) -> str:
    for heading in _HEADING.finditer(wikitext):
        end = heading.start()
        if wikitext.rfind("<!--", 0, end) <= wikitext.rfind("-->", 0, end):
            return wikitext[:end]
    return wikitext


def _verbatim(tag: re.Match[str]) -> str:
    content = html.unescape(tag[2])
    if tag[1].lower() != "nowiki":
        content = from_tex(content) if tag[1].lower() == "math" else from_mhchem(content)
    return _escaped(content)


def _escaped(text: str) -> str:
    return re.sub(r"[][{}|=<>'*#:;&]", lambda sign: f"&#{ord(sign[0])};", text)


def _without_boxes(lead: str) -> str:
    """Cut out tables and the templates that stand outside sentences: most of a lead's bytes."""
    kept = ""
    depth = start = end = 0
    for brace in _BRACES.finditer(lead):
        if "{" in brace[0]:
            if not depth:
                start = brace.start()
                kept += lead[end:start]
            depth += 1
        elif depth:
            depth -= 1
            if not depth:
                end = brace.end()
                kept += _in_place_of(lead[start:end], kept, bool(_ALONE.match(lead, end)))
    return kept + (LOST if depth else lead[end:])


def _in_place_of(markup: str, before: str, ends_line: bool) -> str:
    name = _TEMPLATE_NAME.match(markup)
    if name and wiki_templates.is_silent(name[1]):
        return ""
    if name and _PRONUNCIATION.match(name[1]) and before.rstrip().endswith(("'''", "}}")):
        return ""
    if name and wiki_templates.is_written(name[1]):
        return markup
    starts_line = not before.rpartition("\n")[2].strip()
    in_sentence = before.rstrip()[-1:].isalnum() or before.rstrip().endswith((":", ","))
    return "" if starts_line and not in_sentence and (ends_line or "\n" in markup) else LOST


@dataclass
class _Writer:
    title: str
    unshown: Collection[str]

    def text(self, code: Wikicode | None) -> str:
        text = ""
        for node in code.nodes if code else ():
            piece = self._node(node)
            # "1{{frac|1|2}}" is not eleven halves.
            joins_numbers = isinstance(node, nodes.Template) and text[-1:].isdecimal()
            text += f" {piece}" if joins_numbers and piece[:1].isdecimal() else piece
        return text

    def _node(self, node: nodes.Node) -> str:
        match node:
            case nodes.Text():
                return str(node.value)
            case nodes.HTMLEntity():
                return html.unescape(str(node))
            case nodes.Wikilink():
                return self._link(node)
            case nodes.ExternalLink():
                return self.text(node.title) if node.brackets else str(node.url)
            case nodes.Tag():
                return self._tag(node)
            case nodes.Template():
                if str(node.name).strip() == "PAGENAME":
                    return self.title
                values = {str(it.name).strip(): self.text(it.value) for it in node.params}
                return wiki_templates.written(str(node.name), values)
        return LOST

    def _link(self, link: nodes.Wikilink) -> str:
        target = self.text(link.title).strip()
        prefix, colon, _ = target.partition(":")
        if colon and prefix.strip().lower() in self.unshown:
            # A picture with no frame or caption may be a symbol or formula in a sentence.
            is_symbol = re.fullmatch(r"x?\d{1,2}px", str(link.text or ""))
            return LOST if is_symbol else ""
        if link.text:
            return self.text(link.text)
        return "" if colon and _LANGUAGE.fullmatch(prefix) else target.lstrip(":")

    def _tag(self, tag: nodes.Tag) -> str:
        name, content = str(tag.tag).lower(), self.text(tag.contents)
        if name in ("sub", "sup"):
            return subscript(content) if name == "sub" else superscript(content)
        if name in ("br", "hr"):
            return " "
        if re.search(r"display:\s*none", "".join(map(str, tag.attributes))):
            return ""
        return content if _PLAIN_TAGS.fullmatch(name) else LOST


def _laid_out(text: str) -> str:
    """Join a formula on a line of its own to its sentence, and write lists with dashes."""
    laid_out = ""
    after_formula = False
    for block in text.split("\n"):
        line = " ".join(without_broken_asides(" ".join(block.split())).split())
        # A citation or tag that was removed leaves its space behind.
        line = re.sub(r"(?<=[\w)]) ([,.])(?= |$)", r"\1", line)
        if item := _LIST_ITEM.match(line):
            if item[2]:
                laid_out = f"{laid_out.rstrip()}\n{'  ' * len(item[1])}- {item[2]}\n\n"
        elif line.startswith(":") or (after_formula and line[:1].islower()):
            laid_out = f"{laid_out.rstrip()} {line.lstrip(': ')}\n"
            after_formula = line.startswith(":")
        elif line and after_formula:
            laid_out, after_formula = f"{_ended(laid_out)}\n\n{line}\n", False
        elif not line.startswith(";"):
            laid_out += f"{line}\n"
    return _ended(laid_out) if after_formula else laid_out


def _ended(text: str) -> str:
    return text.rstrip().rstrip(".,") + "."
