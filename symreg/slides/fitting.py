"""Setting one chain of steps within the width of a page."""

from itertools import product
from typing import NamedTuple

from symreg.errors import LimitError
from symreg.notation.printing.boxes import Box, leading, row
from symreg.notation.printing.statements import RELATIONS
from symreg.slides.breaking import INDENT, break_lines, has_half_bracket
from symreg.slides.deck import GUTTER, REASON_SIZE, Chain, Line, Page, Row
from symreg.slides.entries import Entry
from symreg.slides.metrics import LINE, Extent, extent, prose_height

# What each blemish costs, where one more line costs 1.
_SCALES = {1.0: 0.0, 0.9: 1.4, 0.8: 5.0, 0.7: 12.0, 0.6: 30.0, 0.5: 60.0}
# TeX's small fonts are wider than their size would suggest.
_WIDTHS = {1.0: 1.0, 0.9: 0.93, 0.8: 0.87, 0.7: 0.84, 0.6: 0.8, 0.5: 0.76}
_UNALIGNED = 0.5
_CUT_BRACKET = 1.3

_LARGE = 1.4
_AROUND_LARGE = 2.0
_CHAIN_GAP = 0.35
_ROW_GAP = 0.75
_LINE_GAP = 0.45


class _Set(NamedTuple):
    """A row with its measures, at full size."""

    row: Row
    width: float
    line_heights: list[float]
    reason_height: float
    cost: float

    def height(self, scale: float) -> float:
        first, *rest = self.line_heights
        return max(scale * first, self.reason_height) + scale * sum(rest) + _LINE_GAP * len(rest) + _ROW_GAP


class Fitter:
    """The search for page breaks asks about each row many times, so its measures are kept."""

    def __init__(self, page: Page) -> None:
        self.page = page
        self._lefts: dict[Entry, Extent] = {}
        self._rows: dict[tuple[Entry, float, bool, bool], _Set] = {}

    def fit(self, entries: list[Entry], tallest: float) -> Chain:
        """The tidiest way in which no line is too wide and no step too tall: few breaks, full size, aligned."""
        room = self.page.width - GUTTER - self.page.reason * any(entry.reason for entry in entries)
        if entries[0].is_large and not entries[1:]:
            rows, width = self._set_all(entries, room / _LARGE, True)
            if not rows[0].cost and width * _LARGE <= room:
                return _chain(rows, _LARGE)
        best: tuple[float, Chain] | None = None
        for scale, aligned in product(_SCALES, (True, False)):
            cost = _SCALES[scale] + _UNALIGNED * (not aligned)
            if best and best[0] <= cost:
                break
            rows, width = self._set_all(entries, room / _WIDTHS[scale], aligned)
            cost += sum(one.cost for one in rows)
            fits = width * _WIDTHS[scale] <= room and all(one.height(scale) + _CHAIN_GAP <= tallest for one in rows)
            if fits and (best is None or cost < best[0]):
                best = cost, _chain(rows, scale)
        if best is None:
            raise LimitError("a step is too large for a slide, even in type of half the size: give a part of it a name")
        return best[1]

    def _set_all(self, entries: list[Entry], room: float, aligned: bool) -> tuple[list[_Set], float]:
        """The rows, and the width of the widest. Unless `aligned`, a left side starts its line like anything else."""
        margin = max(self._left(entry).width for entry in entries) * aligned
        is_lined_up = aligned and entries[0].left is not None and leading(entries[0].right).kind == "sign"
        rows = []
        for entry in entries:
            key = entry, room - margin, aligned, bool(entry.recap and not entry.left and not is_lined_up)
            if key not in self._rows:
                self._rows[key] = self._set(*key)
            rows.append(self._rows[key])
        return rows, margin + max(one.width for one in rows)

    def _left(self, entry: Entry) -> Extent:
        if entry not in self._lefts:
            self._lefts[entry] = extent(entry.left) if entry.left else Extent(0)
        return self._lefts[entry]

    def _set(self, entry: Entry, room: float, aligned: bool, hangs: bool) -> _Set:
        box = row(entry.left, entry.right) if entry.left and not aligned else entry.right
        lines = _lines(box, room, INDENT / 2 * hangs)
        sizes, left = [extent(line.box) for line in lines], self._left(entry)
        first = max(left.above, sizes[0].above) + max(left.below, sizes[0].below)
        return _Set(
            Row(entry.left if aligned else None, lines, entry.reason),
            max(line.indent + size.width for line, size in zip(lines, sizes, strict=True)),
            [max(height, LINE) for height in (first, *(size.height for size in sizes[1:]))],
            REASON_SIZE * prose_height(entry.reason, self.page.reason / REASON_SIZE),
            sum(1 + _CUT_BRACKET * has_half_bracket(line.box) for line in lines[1:]),
        )


def _chain(rows: list[_Set], scale: float) -> Chain:
    height = _CHAIN_GAP + _AROUND_LARGE * (scale > 1) + sum(one.height(scale) for one in rows)
    return Chain(tuple(one.row for one in rows), scale, height)


def _lines(box: Box, room: float, indent: float) -> tuple[Line, ...]:
    first, *rest = break_lines(box, max(room - indent, 1))
    indents = [INDENT / 2 if leading(piece).text in RELATIONS.values() else indent + INDENT for piece in rest]
    return (Line(first, indent), *map(Line, rest, indents))
