"""Parting a page that is set in columns, or has a column of notes beside its formulas."""

from collections.abc import Sequence
from itertools import takewhile

from symreg.documents.source.pdf.boxes import SMALLER, Box, Face, words
from symreg.documents.source.pdf.matrices import laid_out
from symreg.documents.source.pdf.writing import as_remark

_LEAST_ROWS = 8
_LEAST_LETTERS = 80
_MOST_COLUMNS = 6
_NEAR = 12  # boxes, in the order of painting


def columns(boxes: Sequence[Box], width: float) -> list[list[Box]]:
    """A column is painted from top to bottom before the next begins, so the painting goes back up, and right."""
    found: list[list[Box]] = []
    start = 0
    for at in range(1, len(boxes)):
        last, first = boxes[at - 1], boxes[at]
        if first.y - last.y > _LEAST_ROWS * first.size and len(found) < _MOST_COLUMNS:
            rest = [box for box in boxes[at:] if box.y > last.y]
            beside = [box for box in boxes[start:at] if box.y <= first.y]
            edge = min(box.left for box in rest)
            # Tall matrices are painted in the same way, so away from the middle only words show a column.
            has_words = all(sum(box.is_text_letter for box in side) > _LEAST_LETTERS for side in (beside, rest))
            gutters = [edge] * has_words + [width / 2 + first.size] * (edge > width / 2 - first.size)
            if any(sum(box.right > gutter for box in beside) < len(beside) / 50 for gutter in gutters):
                found.append(list(boxes[start:at]))
                start = at
    return [*found, list(boxes[start:])] if boxes else []


def with_notes(boxes: list[Box]) -> list[Box]:
    """A note in small type is painted after its formula, well to the right. Its lines are no rows of the derivation."""
    found: list[Box] = []
    at = 0
    while at < len(boxes):
        before = found[-_NEAR:]
        if is_far_right := bool(before) and boxes[at].left >= before[-1].right + 2 * boxes[at].size:
            before = [box for box in before if abs(box.y - before[-1].y) < 2.5 * box.size]  # not the heading above
        note = _note(boxes, at, before) if is_far_right else []
        if note:
            row = max(reversed(before), key=lambda box: (not box.is_loose, round(box.size)))
            left, right = note[0].left, max(box.right for box in note)
            found.append(Box(as_remark(laid_out(note)), Face.MATH, left, right, row.y, row.size, note[0].order))
        else:
            found.append(boxes[at])
        at += len(note) or 1
    return found


def _note(boxes: list[Box], at: int, before: list[Box]) -> list[Box]:
    first = boxes[at]
    # Beside the middle of a formula of several rows, it stands well above the last of them.
    if not -3 * first.size <= first.y - before[-1].y <= 6 * first.size:
        return []
    size = max(box.size for box in before)
    note = list(takewhile(lambda box: box.size < SMALLER * size and box.left > first.left - 1, boxes[at:]))
    is_beside_formula = any(box.face is Face.MATH and box.size == size for box in before)
    return note if is_beside_formula and any(len(word) > 2 for word in words(note)) else []
