"""Reads the visible characters and ruled lines of each page of a PDF."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, pairwise
from typing import Any

from pdfminer.converter import PDFPageAggregator
from pdfminer.layout import LTChar, LTComponent, LTCurve, LTFigure, LTImage
from pdfminer.pdfdocument import PDFDocument, PDFEncryptionError
from pdfminer.pdfinterp import PDFGraphicState, PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage
from pdfminer.pdfparser import PDFParser
from pdfminer.utils import apply_matrix_pt, decode_text

from stepnote.errors import InputError
from stepnote.knowledge.readers.notation import LOST, in_font
from stepnote.knowledge.readers.source import Source

_MAX_BYTES = 200_000_000
_MAX_PAGES = 2_000
_THIN = 2.5  # points
_INVISIBLE_MODES = (3, 7)
_BOLD = ("bold", "black", "heavy", "cmbx", "-medi")

# It warns of every small fault in a file, about which a teacher can do nothing.
logging.getLogger("pdfminer").setLevel(logging.CRITICAL)


@dataclass
class Glyph:
    """`y` is the baseline; like every height here, it is measured down the page."""

    text: str
    left: float
    right: float
    y: float
    size: float
    bold: bool = False
    order: int = 0


@dataclass(frozen=True)
class Rule:
    """A level or upright line: where it is on one axis, and its ends on the other."""

    at: float
    start: float
    end: float


@dataclass
class Page:
    height: float
    glyphs: list[Glyph] = field(default_factory=list)
    level: list[Rule] = field(default_factory=list)
    upright: list[Rule] = field(default_factory=list)
    has_picture: bool = False


def read_pages(source: Source) -> Iterator[Page]:
    source.check_size(_MAX_BYTES)
    with source.path.open("rb") as file:
        try:
            document = PDFDocument(PDFParser(file))
            pages = list(islice(PDFPage.create_pages(document), _MAX_PAGES + 1))
            if len(pages) > _MAX_PAGES:
                raise InputError(f"{source.path} has over {_MAX_PAGES:,} pages; split it.")
            if not pages:
                raise source.damaged()
            resources = PDFResourceManager()
            for page in pages:
                yield _upright(page, resources)
        except PDFEncryptionError as error:
            raise InputError(f"{source.path} has a password; save a copy without one.") from error
        except InputError:
            raise
        except Exception as error:  # A damaged file can raise any type of error in pdfminer.
            raise source.damaged() from error


def _upright(page: PDFPage, resources: PDFResourceManager) -> Page:
    """A page that was saved on its side is turned until most of its text is level."""
    for _ in range(4):
        device = _Device(resources)
        PDFPageInterpreter(resources, device).process_page(page)
        found = device.page()
        if device.turned <= 2 * len(found.glyphs):
            break
        page.rotate = (page.rotate + 90) % 360
    return found


class _Device(PDFPageAggregator):
    def __init__(self, resources: PDFResourceManager) -> None:
        super().__init__(resources)
        self.turned = 0
        self._mode = 0
        self._shown: list[Glyph] = []
        self._white: list[Glyph] = []
        self._invisible: list[Glyph] = []
        self._marks: list[tuple[int, dict[str, Any]]] = []

    def begin_tag(self, tag: object, props: object = None) -> None:
        self._marks.append((len(self._shown), props if isinstance(props, dict) else {}))

    def end_tag(self) -> None:
        start, properties = self._marks.pop() if self._marks else (0, {})
        marked, actual = self._shown[start:], properties.get("ActualText")
        if getattr(properties.get("Type"), "name", "") == "Pagination":
            del self._shown[start:]
        elif marked and isinstance(actual, bytes):  # The letters of a ligature, for one.
            marked[0].text, marked[0].right = decode_text(actual), marked[-1].right
            del self._shown[start + 1 :]

    def render_string(self, textstate: Any, *others: Any) -> None:
        self._mode = textstate.render
        super().render_string(textstate, *others)

    def handle_undefined_char(self, font: object, cid: int) -> str:
        return LOST

    def render_char(
        self, matrix: Any, font: Any, size: float, scaling: float, rise: float, *others: Any
    ) -> float:
        advance = super().render_char(matrix, font, size, scaling, rise, *others)
        character = self.cur_item._objs.pop()
        assert isinstance(character, LTChar)
        if matrix[0] <= 0 or abs(matrix[1]) > 0.1 * matrix[0]:  # A watermark, or a turned label.
            self.turned += abs(matrix[0] * matrix[1]) < 0.01 * (matrix[0] ** 2 + matrix[1] ** 2)
            return advance
        name = str(character.fontname).rpartition("+")[2].lower()
        text = character.get_text().replace("\x00", LOST)
        if "\uf000" <= text <= "\uf0ff" or name.startswith("wingdings"):
            text = in_font(text, name)
        y = -apply_matrix_pt(matrix, (0, rise))[1]
        bold = self._mode == 2 or any(word in name for word in _BOLD)
        order = len(self._shown) + len(self._invisible)
        glyph = Glyph(text, character.x0, character.x1, y, abs(size * matrix[3]), bold, order)
        if self._mode in _INVISIBLE_MODES:
            self._invisible.append(glyph)
        elif glyph.size >= 2:
            self._shown.append(glyph)
            if _is_white(character.graphicstate):
                self._white.append(glyph)
        return advance

    def page(self) -> Page:
        layout = self.get_result()
        page = Page(layout.height)
        backgrounds: list[LTComponent] = []
        for item in _flattened(list(layout)):
            if isinstance(item, LTImage):
                page.has_picture = True
                backgrounds.append(item)
            elif isinstance(item, LTCurve):
                _add_shape(page, item)
                if item.fill and item.non_stroking_color not in (1, (1, 1, 1), (0, 0, 0, 0)):
                    backgrounds.append(item)
        for it in self._white:
            # White on white is often the answer in a blank, without which a sentence is not true.
            if it.text.isalnum() and not any(
                b.x0 <= it.left <= b.x1 and b.y0 <= -it.y <= b.y1 for b in backgrounds
            ):
                it.text = LOST
        # Text recognition lays invisible text over the picture of a page.
        is_recognised = page.has_picture and len(self._invisible) > 5 * len(self._shown)
        glyphs = [
            it
            for it in (self._invisible if is_recognised else self._shown)
            if 0 <= it.left <= layout.width and 0 <= -it.y <= page.height
        ]
        page.glyphs = [*glyphs, *page.glyphs] if glyphs else []
        return page


def _is_white(state: PDFGraphicState) -> bool:
    is_ink = state.ncs.name in ("Separation", "DeviceN")  # There, 1 is full strength.
    return not is_ink and state.ncolor in (1, (1, 1, 1), (0, 0, 0, 0))


def _flattened(items: Sequence[LTComponent]) -> Iterator[LTComponent]:
    for item in items:
        yield from _flattened(list(item)) if isinstance(item, LTFigure) else [item]


def _add_shape(page: Page, shape: LTCurve) -> None:
    if shape.height <= _THIN and shape.width > 2 * shape.height:
        page.level.append(Rule(-(shape.y0 + shape.y1) / 2, shape.x0, shape.x1))
    elif shape.width <= _THIN and shape.height > 2 * shape.width:
        page.upright.append(Rule((shape.x0 + shape.x1) / 2, -shape.y1, -shape.y0))
    elif 2 < shape.width < 7 and abs(shape.width - shape.height) < 0.5:
        # Browsers draw their bullets.
        page.glyphs.append(Glyph("•", shape.x0, shape.x1, 1.5 - shape.y0, 10))
    elif shape.stroke:
        for (x0, y0), (x1, y1) in pairwise([*shape.pts, shape.pts[0]]):
            if abs(y0 - y1) < 0.5 < abs(x0 - x1):
                page.level.append(Rule(-y0, min(x0, x1), max(x0, x1)))
            elif abs(x0 - x1) < 0.5 < abs(y0 - y1):
                page.upright.append(Rule(x0, -max(y0, y1), -min(y0, y1)))
