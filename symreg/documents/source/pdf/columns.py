"""Parting a page that is set in two columns."""

from collections.abc import Sequence

from symreg.documents.source.pdf.boxes import Box

_LEAST_ROWS = 8


def columns(boxes: Sequence[Box], width: float) -> list[list[Box]]:
    """A column is painted from top to bottom before the next begins, so the painting goes back up once, and right."""
    middle = width / 2
    for at in range(1, len(boxes)):
        last, first = boxes[at - 1], boxes[at]
        if first.y - last.y > _LEAST_ROWS * first.size and first.left > middle - first.size:
            rest = [box for box in boxes[at:] if box.y > last.y]
            beside = [box for box in boxes[:at] if box.y <= first.y]
            is_apart = all(box.left > middle - box.size for box in rest)
            if is_apart and sum(box.right > middle + box.size for box in beside) < len(beside) / 50:
                return [list(boxes[:at]), list(boxes[at:])]
    return [list(boxes)] if boxes else []
