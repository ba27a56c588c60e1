"""Folding the rows between two tall brackets into a matrix."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, islice, pairwise, takewhile

from symreg.documents.source.pdf.boxes import (
    AXIS,
    BIG_OPERATORS,
    CLOSERS,
    GAP,
    OPENERS,
    SMALLER,
    SPACE,
    UNKNOWN,
    Box,
    Face,
    Line,
    gap,
    joined,
    spelling,
    split_at_gaps,
)
from symreg.documents.source.pdf.lines import formula, lines_of
from symreg.documents.source.rows import RELATIONS

_BETWEEN = (*BIG_OPERATORS, *RELATIONS, *"·×")  # no entry starts or ends with one
_COLUMN_GAP = 0.42
_MOST_PARTS = 600
_SHORT_ENTRY = 3  # boxes
_BINOMIAL_DISTANCES = (0.789, 1.363)  # of the two baselines, in text and in a display


def laid_out(boxes: Sequence[Box]) -> list[Line]:
    """The lines that boxes make, which are given in the order of painting."""
    found: list[Box] = []
    opened: list[int] = []
    for at, box in enumerate(boxes):
        found.append(box)
        is_tall_bar = box.text == "|" and box.is_loose and box.height > 1
        if box.text in OPENERS or (is_tall_bar and not (opened and found[opened[-1]].text == "|")):
            opened.append(len(found) - 1)
            continue
        while box.text in CLOSERS and opened and found[opened[-1]].text == "|":  # as in P(a | b)
            opened.pop()
        if (box.text in CLOSERS or is_tall_bar) and opened:
            start = opened.pop()
            if len(found) - start < _MOST_PARTS and (matrix := _matrix(found[start], found[start + 1 : -1], box)):
                # A browser may paint the parts of a formula in another order, and then these are only some of them.
                others = (*found[:start], *boxes[at + 1 :])
                if not any(_is_inside(other, matrix) for other in others):
                    found[start:] = [matrix]
    for start in reversed(opened):
        if found[start].text == r"\{" and found[start].is_loose:
            _fold_cases(found, start)
    return lines_of(found)


def _fold_cases(boxes: list[Box], at: int) -> None:
    """The rows beside a tall brace that is never closed."""
    brace = boxes[at]
    beside = takewhile(lambda box: box.left > brace.middle and brace.bottom < box.y < brace.top, boxes[at + 1 :])
    inside: list[Box] = []
    for box in islice(beside, _MOST_PARTS):
        is_back_up = inside and box.y > inside[-1].y + 0.3 * box.size and abs(box.y - brace.y) < 0.2 * box.size
        if is_back_up and box.size > SMALLER * brace.size and box.left >= max(each.right for each in inside):
            break  # the formula goes on after the last case
        inside.append(box)
    rows = [split_at_gaps(row, GAP) for row in lines_of(inside)]
    if len(rows) > 1 and all(len(row) <= 2 for row in rows):
        body = r" \\ ".join(" & ".join(map(formula, row)) for row in rows)
        made = joined(rf"\begin{{cases}} {body} \end{{cases}}", (brace, *inside), brace.y, brace.size)
        boxes[at : at + len(inside) + 1] = [replace(made, is_loose=True)]


def _is_inside(box: Box, matrix: Box) -> bool:
    return matrix.left < box.middle < matrix.right and abs(box.y - matrix.y) < matrix.size / 2


def _parts_columns(first: Line, second: Line) -> bool:
    """A stretched line has gaps after its signs, and wide limits leave some. A long formula has narrow ones."""
    is_operator = first[-1].text in (*"+-", *_BETWEEN) or second[0].text in _BETWEEN
    is_operator |= (
        second[0].text in "+-" and bool(second[1:]) and gap(second[0], second[1]) > SPACE
    )  # no sign of an entry
    is_operator |= second[0].text == "|" and spelling(second).count("|") % 2 == 1  # as in E[Y | x]
    return not is_operator and (gap(first[-1], second[0]) > GAP or max(len(first), len(second)) <= _SHORT_ENTRY)


def _pair(upper: Line, lower: Line, opener: Box, as_vector: str) -> str:
    """A binomial coefficient is set as a fraction is: in smaller type, or further apart than the rows of a matrix."""
    fractions = sum(any(box.text.startswith(r"\frac") for box in row) for row in (upper, lower))
    if fractions == 2:  # they push the rows apart, and no binomial coefficient has two
        return as_vector
    size = opener.size
    distance = (upper[0].y - lower[0].y) / size
    scales = (1, size / upper[0].size) if upper[0].size > SMALLER * size else (1,)  # Palatino enlarges its signs
    if any(abs(distance * scale - usual) < 0.015 for usual in _BINOMIAL_DISTANCES for scale in scales):
        return UNKNOWN if fractions else rf"\binom{{{formula(upper)}}}{{{formula(lower)}}}"
    # Wide line spacing parts rows further still. TeX centres them as boxes with 70% above the baseline.
    is_spaced = distance > 1.45 and abs((upper[0].y - opener.y) / size - AXIS - 0.3 * distance) < 0.03
    return (
        as_vector
        if upper[0].size > SMALLER * size and (distance * scales[-1] < (1.34 if opener.is_loose else 1.3) or is_spaced)
        else UNKNOWN
    )


def _with_blanks(rows: list[list[Line]], size: float) -> list[list[Line]]:
    """A short row has blank entries, if each of its own is centred on a column. No row needs to have all columns."""

    def is_in_line(first: Line, second: Line) -> bool:
        return abs(first[0].left + first[-1].end - second[0].left - second[-1].end) < 0.3 * size

    columns = max(rows, key=len).copy()
    for cell in (cell for row in rows for cell in row):
        if all(cell[-1].end < column[0].left or column[-1].end < cell[0].left for column in columns):
            columns.append(cell)
    if max(map(len, rows)) == 1 and len(columns) != len(rows):  # no diagonal, so these may be parts of something else
        return rows
    columns.sort(key=lambda column: column[0].left)
    filled = [[next((cell for cell in row if is_in_line(cell, column)), []) for column in columns] for row in rows]
    return [new if sum(map(bool, new)) == len(row) else row for row, new in zip(rows, filled, strict=True)]


def _matrix(opener: Box, inside: list[Box], closer: Box) -> Box | None:
    size = opener.size
    is_pair = abs(opener.y - closer.y) < 0.1 * size and all(opener.left < box.left < closer.right for box in inside)
    if not (inside and is_pair):
        return None
    is_flat = all(abs(box.y - opener.y) < 0.13 * size for box in inside)
    least = _COLUMN_GAP if opener.text == "[" and not any(box.text in BIG_OPERATORS for box in inside) else GAP
    if is_flat and not any(gap(*pair) > least for pair in pairwise(inside)):
        return None
    rows = lines_of(inside)
    pieces = split_at_gaps(rows[0], least)
    is_row = len(pieces) > 1 and all(_parts_columns(*pair) for pair in pairwise(pieces))
    depths = accumulate((box.text in OPENERS) - (box.text in CLOSERS) for box in rows[0])
    outermost = [box for box, depth in zip(rows[0], depths, strict=True) if not depth]
    is_row &= not any(box.text in ",=" or (box.is_text_letter and box.face is Face.UPRIGHT) for box in outermost)
    if len(rows) < 2 and not is_row:
        return None
    cells = _with_blanks([split_at_gaps(row, _COLUMN_GAP) for row in rows], size)
    is_grid = len(set(map(len, cells))) == 1 and all(
        max(cell[0].left for cell in column if cell) < min(cell[-1].end for cell in column if cell)
        for column in zip(*cells, strict=True)
    )
    if opener.text == "|" and not (is_grid and len(rows) == len(cells[0]) > 1 and "=" not in spelling(inside)):
        return None  # two bars that only happen to stand on one line
    is_plain = opener.text in "[(|" and (len(rows) > 1 or len(split_at_gaps(rows[0], GAP)) == len(cells[0]))
    body = r" \\ ".join(" & ".join(map(formula, row)) for row in cells)
    kind = "vmatrix" if opener.text == "|" else "bmatrix"
    text = rf"\begin{{{kind}}} {body} \end{{{kind}}}" if is_grid and is_plain else UNKNOWN
    if opener.text == "(" and is_grid and (len(rows), len(cells[0])) == (2, 1):
        text = _pair(rows[0], rows[1], opener, text)
    y = (rows[0][0].y + rows[-1][0].y) / 2 if opener.is_loose else opener.y
    made = joined(text, (opener, *inside, closer), y, size)
    made.is_loose = opener.is_loose
    return made
