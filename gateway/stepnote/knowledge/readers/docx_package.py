"""Opens a Word file, and works out the formatting that its styles give."""

import zipfile
import zlib
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers.expat import ExpatError

from stepnote.errors import InputError
from stepnote.knowledge.readers.safe_xml import new_parser
from stepnote.knowledge.readers.source import Source

_MAX_UNPACKED_BYTES = 50_000_000
_OLD_OR_ENCRYPTED = b"\xd0\xcf\x11\xe0"

# Each property, such as "b" or "ind", with its attributes.
Properties = dict[str, dict[str, str]]


class Package:
    def __init__(self, source: Source) -> None:
        document, styles, self._numbering = _parts(source)
        self.body = document.find("body")
        self._styles = {style.get("styleId", ""): style for style in styles.iter("style")}
        default = styles.find("style[@type='paragraph'][@default='1']")
        self._default_style = "" if default is None else default.get("styleId", "")
        self._default_run = _properties(styles.find("docDefaults/rPrDefault/rPr"))
        self._inherited: dict[tuple[str, str], Properties] = {}
        self._levels: dict[tuple[str, str], Properties] = {}

    def paragraph(self, paragraph: Element) -> Properties:
        own = _properties(paragraph.find("pPr"))
        style = self._style(value(own, "pStyle") or self._default_style, "pPr")
        merged = style | own
        if value(merged, "numId") in ("", "0"):
            return merged
        level = self._level(value(merged, "numId"), value(merged, "ilvl") or "0")
        return style | level | own

    def run(self, run: Element, paragraph: Properties) -> Properties:
        own = _properties(run.find("rPr"))
        return (
            self._default_run
            | self._style(value(paragraph, "pStyle") or self._default_style, "rPr")
            | self._style(value(own, "rStyle"), "rPr")
            | own
        )

    def _style(self, style_id: str, kind: str) -> Properties:
        if (style_id, kind) not in self._inherited:
            self._inherited[style_id, kind] = {}  # Ends a cycle of styles.
            if (style := self._styles.get(style_id)) is not None:
                about = _properties(style)
                self._inherited[style_id, kind] = (
                    self._style(value(about, "basedOn"), kind)
                    | _properties(style.find(kind))
                    | {"name": about.get("name", {})}
                )
        return self._inherited[style_id, kind]

    def _level(self, list_id: str, level: str) -> Properties:
        if (list_id, level) not in self._levels:
            lists = (it for it in self._numbering.iter("num") if it.get("numId") == list_id)
            abstract = value(_properties(next(lists, None)), "abstractNumId")
            found = (
                _properties(it)
                | _properties(it.find("pPr"))
                | _properties(it.find("rPr/rFonts/.."))
                for definition in self._numbering.iter("abstractNum")
                if definition.get("abstractNumId") == abstract
                for it in definition.findall("lvl")
                if it.get("ilvl") == level
            )
            properties = next(found, {})
            kept = ("ind", "numFmt", "lvlText", "rFonts")
            self._levels[list_id, level] = {it: properties[it] for it in kept if it in properties}
        return self._levels[list_id, level]


def value(properties: Properties, name: str) -> str:
    return properties.get(name, {}).get("val", "")


def is_on(properties: Properties, name: str) -> bool:
    return name in properties and value(properties, name) not in ("0", "false", "off")


def _properties(element: Element | None) -> Properties:
    if element is None:
        return {}
    return {child.tag: child.attrib for child in [*element, *element.findall("numPr/*")]}


def _parts(source: Source) -> list[Element]:
    with source.path.open("rb") as file:
        if file.read(4) == _OLD_OR_ENCRYPTED:
            raise InputError(
                f"{source.path} has a password or is an old .doc file; "
                "save it from Word as .docx with no password."
            )
        try:
            with zipfile.ZipFile(file) as package:
                return _unpacked(package, source)
        except (zipfile.BadZipFile, zlib.error, ExpatError, EOFError, OSError) as error:
            raise source.damaged() from error
        except (NotImplementedError, RuntimeError, LookupError, ValueError) as error:
            raise source.damaged() from error


def _unpacked(package: zipfile.ZipFile, source: Source) -> list[Element]:
    entries = {entry.filename.replace("\\", "/"): entry for entry in package.infolist()}
    # Word for the web may call it document2.xml.
    main = min((name for name in entries if name.startswith("word/document")), default=None)
    if main is None:
        raise InputError(f"{source.path} is not a Word document; save it from Word as .docx.")
    parts = [entries.get(name) for name in (main, "word/styles.xml", "word/numbering.xml")]
    if sum(part.file_size for part in parts if part) > _MAX_UNPACKED_BYTES:
        raise InputError(
            f"{source.path} unpacks to over {_MAX_UNPACKED_BYTES:,} bytes of text; split it."
        )
    return [_tree(package, part, source) if part else Element("absent") for part in parts]


def _tree(package: zipfile.ZipFile, part: zipfile.ZipInfo, source: Source) -> Element:
    """Prefixes are dropped, so that the strict and the transitional format read alike."""
    builder, parser = TreeBuilder(), new_parser(source.path)
    parser.StartElementHandler = lambda tag, attributes: builder.start(
        _local(tag), {_local(name): text for name, text in attributes.items()}
    )
    parser.EndElementHandler = lambda tag: builder.end(_local(tag))
    parser.CharacterDataHandler = builder.data
    with package.open(part) as stream:  # It stops at the size that was declared.
        parser.ParseFile(stream)
    return builder.close()


def _local(name: str) -> str:
    return name.rpartition(":")[2]
