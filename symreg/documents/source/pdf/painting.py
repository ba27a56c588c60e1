"""What a PDF paints on each page, and which of it a reader can see. Only this file knows pdfminer."""

import io
import logging
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, NamedTuple

from pdfminer.encodingdb import name2unicode
from pdfminer.pdfdevice import PDFTextDevice
from pdfminer.pdfdocument import PDFEncryptionError
from pdfminer.pdffont import PDFFont, PDFUnicodeNotDefined
from pdfminer.pdfinterp import PDFPageInterpreter, PDFResourceManager
from pdfminer.pdfpage import PDFPage
from pdfminer.pdftypes import dict_value, list_value, resolve1
from pdfminer.psparser import LIT, literal_name
from pdfminer.utils import apply_matrix_pt, get_bound

from symreg.documents.source.pdf.boxes import UNKNOWN, Box, Face, Rule
from symreg.documents.source.pdf.fonts import Meaning, meaning, tex_text
from symreg.documents.source.pdf.programs import truetype_names, type1_names
from symreg.errors import LimitError, SymregError

MAX_PAGES = 200
MAX_MARKS = 30_000  # glyphs and rules on one page
_CHEAPER = 10  # so many strokes of a plot count as one, since nothing is rebuilt from them
_SMALLEST = 2.5  # points, of text that can be read
_FAINTEST = 0.06  # the least difference in colour, and the least opacity, that can be seen
_THICKEST_RULE = 1.6  # points
_LEAST_PICTURE = 2000  # square points; anything smaller is an icon
_LEAST_DRAWING = 60  # curves; fewer are the corners of boxes
_LEAST_BESIDE = 100  # glyphs before a figure; fewer may be a header
_INVISIBLE_MODES = (3, 7)
_DRAWN_NOTES = ("Ink", "Stamp", "FreeText")

logging.getLogger("pdfminer").addHandler(logging.NullHandler())  # it warns of every flaw that it gets past

Colour = tuple[float, ...]
_WHITE = (1.0, 1.0, 1.0)


class _Area(NamedTuple):
    bounds: tuple[float, float, float, float]
    colour: Colour | None  # None for a picture or a pattern

    def holds(self, x: float, y: float) -> bool:
        return self.bounds[0] <= x <= self.bounds[2] and self.bounds[1] <= y <= self.bounds[3]


@dataclass
class Painting:
    width: float
    height: float
    glyphs: list[Box] = field(default_factory=list)
    rules: list[Rule] = field(default_factory=list)
    has_picture: bool = False
    has_hidden_text: bool = False


def paintings(content: bytes, name: str) -> list[Painting]:
    fonts = _Fonts()
    device = _Device(fonts)
    start = max(content.find(b"%PDF-", 0, 1024), 0)  # a download may put something in front, and viewers allow that
    try:
        pages = list(PDFPage.get_pages(io.BytesIO(content[start:]), maxpages=MAX_PAGES + 1))
        if len(pages) > MAX_PAGES:
            raise LimitError(f"a PDF may have {MAX_PAGES} pages, and this has more")
        for page in pages:
            for turn in (0, 90, 180, 270):  # a page may have been saved on its side
                page.rotate = (page.rotate + 90 * bool(turn)) % 360
                _Interpreter(fonts, device).process_page(page)
                if device.askew <= len(device.pages[-1].glyphs) or turn == 270:
                    break
                device.pages.pop()
            device.pages[-1].has_picture |= device.askew > len(device.pages[-1].glyphs)
    except LimitError as error:
        raise LimitError(f"{name}: {error}") from error
    except PDFEncryptionError as error:
        raise SymregError(f"{name}: this PDF is locked with a password: save it without one") from error
    except MemoryError:
        raise
    except Exception as error:  # pdfminer reports a damaged file by errors of every kind
        raise SymregError(f"{name}: this PDF is damaged: export it again, or hand in its source") from error
    if not pages:
        raise SymregError(f"{name}: this PDF has no pages: export it again, or hand in its source")
    return device.pages


class _Fonts(PDFResourceManager):
    """Keeps the names of glyphs, since many of TeX's have no Unicode text."""

    def __init__(self) -> None:
        super().__init__()
        self._names: dict[PDFFont, dict[int, str]] = {}
        self._recoded: set[PDFFont] = set()
        self._meanings: dict[tuple[PDFFont, int], Meaning] = {}

    def get_font(self, objid: object, spec: Mapping[str, object]) -> PDFFont:
        font = super().get_font(objid, spec)
        if font not in self._names:
            names = self._names[font] = {}
            if program := resolve1(font.descriptor.get("FontFile")):
                names |= type1_names(program.get_data())
            elif not font.is_multibyte() and (program := resolve1(font.descriptor.get("FontFile2"))):
                names |= truetype_names(program.get_data())
            encoding, code = resolve1(spec.get("Encoding")), 0
            if encoding is LIT("MacRomanEncoding"):  # macOS moves TeX's glyphs to the codes that their names have there
                self._recoded.add(font)
            for item in list_value(encoding.get("Differences", [])) if isinstance(encoding, dict) else ():
                if not isinstance(item, int):
                    names[code] = literal_name(item)
                code = item if isinstance(item, int) else code + 1
        return font

    def meaning(self, font: PDFFont, code: int) -> Meaning:
        if (font, code) not in self._meanings:
            text = ""
            with suppress(PDFUnicodeNotDefined):
                text = font.to_unichr(code)
            name = self._names[font].get(code, "")
            with suppress(KeyError):  # macOS writes a text that goes by the glyph's old code, so the name comes first
                named = name2unicode(name)
                text = text if unicodedata.category(named[0]) == "Co" else named
            mapped = getattr(getattr(font, "unicode_map", None), "cid2unichr", ())
            if not (name or code in mapped or font.is_multibyte() or font in self._recoded):
                text = tex_text(str(font.fontname), code) or text
            self._meanings[font, code] = meaning(str(font.fontname), code, name, text)
        return self._meanings[font, code]


class _Interpreter(PDFPageInterpreter):
    """Follows the opacity, which pdfminer leaves out."""

    def do_gs(self, name: Any) -> None:
        state = dict_value(dict_value(self.resources.get("ExtGState", {})).get(literal_name(name), {}))
        if isinstance(opacity := resolve1(state.get("ca")), int | float):
            self.graphicstate.flatness = opacity

    def do_i(self, flatness: Any) -> None:
        """Flatness changes nothing that is read here, and its place in the state holds the opacity."""


def _opacity(state: Any) -> float:
    return 1 if state.flatness is None else state.flatness


def _colour(given: Any) -> Colour | None:
    parts = tuple(given) if isinstance(given, tuple | list) else (given,)
    if not all(isinstance(part, int | float) for part in parts):
        return None
    if len(parts) == 4:
        return tuple((1 - ink) * (1 - parts[3]) for ink in parts[:3])
    return parts * 3 if len(parts) == 1 else parts


class _Device(PDFTextDevice):
    def __init__(self, fonts: _Fonts) -> None:
        super().__init__(fonts)
        self.fonts = fonts
        self.pages: list[Painting] = []
        self._areas: list[_Area] = []
        self.askew = self._marks = self._curves = self._mode = 0
        self._spacing = 0.0
        self._visible = _Area((0, 0, 0, 0), None)
        self._outer: list[Any] = []

    def begin_page(self, page: PDFPage, ctm: Any) -> None:
        _, _, width, height = get_bound(
            apply_matrix_pt(ctm, corner) for corner in (page.mediabox[:2], page.mediabox[2:])
        )
        notes = (dict_value(note).get("Subtype") for note in list_value(page.annots or []))
        self.pages.append(Painting(width, height, has_picture=any(literal_name(n) in _DRAWN_NOTES for n in notes)))
        self._areas, self.askew, self._marks, self._curves = [], 0, 0, 0
        self._visible = _Area(get_bound(apply_matrix_pt(ctm, at) for at in (page.cropbox[:2], page.cropbox[2:])), None)

    def begin_figure(self, name: str, bbox: Any, matrix: Any) -> None:
        self._outer.append((self.ctm, self._marks))

    def end_figure(self, name: str) -> None:
        self.ctm, start = self._outer.pop()
        inside = list(takewhile(lambda box: box.order > start, reversed(self.pages[-1].glyphs)))
        if len(inside) < len(self.pages[-1].glyphs) - _LEAST_BESIDE:  # or else it is a whole page, put into another
            for box in inside:
                box.is_in_figure = True

    def _count(self) -> None:
        self._marks += 1
        if len(self.pages[-1].glyphs) + len(self.pages[-1].rules) + self._marks // _CHEAPER > MAX_MARKS:
            raise LimitError(f"a page may have {MAX_MARKS:,} letters and strokes, and page {len(self.pages)} has more")

    def render_string(self, textstate: Any, seq: Any, ncs: Any, graphicstate: Any) -> None:
        self._mode, self._spacing = textstate.render, textstate.charspace
        textstate.charspace = 0  # it follows every glyph, but pdfminer leaves it out after the last of a string
        super().render_string(textstate, seq, ncs, graphicstate)
        textstate.charspace = self._spacing

    def render_char(
        self, matrix: Any, font: PDFFont, size: float, scaling: float, rise: float, code: int, _: Any, state: Any
    ) -> float:
        self._count()
        page, width, found = self.pages[-1], font.char_width(code) * size * scaling, self.fonts.meaning(font, code)
        advance = width + self._spacing * scaling
        (left, y), size = apply_matrix_pt(matrix, (0, rise)), abs(size * matrix[3])
        is_askew = abs(matrix[1]) > matrix[0] / 20  # as a stamp in the margin is
        self.askew += is_askew
        if is_askew or not found.text.strip():
            return advance
        y -= found.drop * size
        right = left + width * matrix[0]
        if abs(matrix[0]) > 3 * abs(matrix[3]):  # MathJax stretches a bar far past its formula, and clips it
            found, left = Meaning(UNKNOWN, Face.MATH), (left + right) / 2
            right = left + size / 2
        if size < _SMALLEST or not self._shows(left, y, state):
            page.has_hidden_text = True
            return advance
        box = Box(found.text, found.face, left, right, y, size, self._marks)
        if found.length:
            box.height, box.depth = found.length / 2 + 0.25, found.length / 2 - 0.25
            box.is_loose = True
        page.glyphs.append(box)
        return advance

    def _shows(self, x: float, y: float, state: Any) -> bool:
        page, colour = self.pages[-1], _colour(state.ncolor)
        behind = next((area.colour for area in reversed(self._areas) if area.holds(x + 1, y + 1)), _WHITE)
        is_faint = colour and behind and max(abs(a - b) for a, b in zip(colour, behind, strict=False)) < _FAINTEST
        is_painted = self._mode not in _INVISIBLE_MODES and _opacity(state) >= _FAINTEST
        is_on_page = 0 <= x <= page.width and 0 <= y <= page.height and self._visible.holds(x, y)
        return is_painted and not is_faint and is_on_page

    def paint_path(self, graphicstate: Any, stroke: bool, fill: bool, evenodd: bool, path: Sequence[Any]) -> None:
        self._count()
        assert self.ctm
        points = [apply_matrix_pt(self.ctm, segment[-2:]) for segment in path if len(segment) > 2]
        if not points:
            return
        left, bottom, right, top = bounds = get_bound(points)
        is_box = len(points) <= 5 and all(segment[0] in "mlh" for segment in path)
        self._curves += 0 if is_box else len(points)
        self.pages[-1].has_picture |= self._curves > _LEAST_DRAWING * 10 or (len(points) > _LEAST_DRAWING and stroke)
        if top - bottom <= _THICKEST_RULE and right - left > 1.5 * _THICKEST_RULE:
            self.pages[-1].rules.append(Rule(left, right, (top + bottom) / 2))
        elif fill and min(top - bottom, right - left) > 3 * _THICKEST_RULE and _opacity(graphicstate) == 1:
            self._cover(_Area(bounds, _colour(graphicstate.ncolor) if len(points) < 20 else None), is_box)

    def render_image(self, name: str, stream: Any) -> None:
        assert self.ctm
        left, bottom, right, top = bounds = get_bound(apply_matrix_pt(self.ctm, corner) for corner in ((0, 0), (1, 1)))
        if top - bottom <= _THICKEST_RULE:  # dvips draws its rules as images
            self.pages[-1].rules.append(Rule(left, right, (top + bottom) / 2))
        else:
            self.pages[-1].has_picture |= (right - left) * (top - bottom) > _LEAST_PICTURE
            self._cover(_Area(bounds, None), is_opaque=False)

    def _cover(self, area: _Area, is_opaque: bool) -> None:
        page = self.pages[-1]
        self._areas = [*self._areas[-50:], area]
        if is_opaque and area.colour == _WHITE:  # a highlight in another colour is blended, and hides nothing
            shown = [box for box in page.glyphs if not area.holds(box.middle, box.y + box.size / 4)]
            page.has_hidden_text |= len(shown) < len(page.glyphs)
            page.glyphs = shown
