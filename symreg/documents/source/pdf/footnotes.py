"""Keeping the number of a footnote from passing for a power."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from symreg.documents.source.pdf.boxes import SMALLER, SPACE, UNKNOWN, Box, Face, gap, spelling

_STOPS = ".,;:?”"


def without_marks(boxes: list[Box]) -> list[Box]:
    """A mark is set just as a power is. Unless one follows a word, each power that might be it is not known."""
    size = max((box.size for box in boxes if box.text == "="), default=0)
    numbers = list(_small_numbers(boxes))
    found: list[Box | None] = list(boxes)
    for note in numbers:
        before, first, after = boxes[note.start - 1], boxes[note.start], boxes[note.stop]
        is_foot = _is_raised(first, after) and after.size < 0.95 * size and after.is_text_letter
        if not (is_foot and first.left < before.left and before.y - first.y > after.size / 2):
            continue
        found[note] = [None] * len(boxes[note])
        marks = [
            mark
            for mark in numbers
            if mark.start < note.start
            and spelling(boxes[mark]) == spelling(boxes[note])
            and _is_raised(boxes[mark.start], boxes[mark.start - 1])
        ]
        certain = [mark for mark in marks if _ends_words(boxes[mark.start - 2], boxes[mark.start - 1])]
        for mark in certain or marks:
            if boxes[mark.start - 1].text in _STOPS:
                found[mark] = [None] * len(boxes[mark])
            elif not certain and _follows_formula(boxes[mark.stop]):
                found[mark.start] = replace(boxes[mark.start], text=UNKNOWN)
    return [box for box in found if box]


def _small_numbers(boxes: list[Box]) -> Iterator[slice]:
    for at in range(2, len(boxes)):
        first, before = boxes[at], boxes[at - 1]
        if first.text.isdigit() and not (before.text.isdigit() and before.y == first.y):
            stop = at + sum(takewhile(bool, (box.text.isdigit() and box.y == first.y for box in boxes[at : at + 3])))
            if stop < len(boxes):
                yield slice(at, stop)


def _is_raised(mark: Box, beside: Box) -> bool:
    is_near = min(abs(gap(beside, mark)), abs(gap(mark, beside))) < 0.6
    return is_near and mark.size < SMALLER * beside.size and 0.25 < (mark.y - beside.y) / beside.size < 0.5


def _ends_words(before: Box, last: Box) -> bool:
    return last.text in _STOPS or (last.is_text_letter and before.is_text_letter and gap(before, last) < SPACE)


def _follows_formula(after: Box) -> bool:
    return after.face is not Face.MATH and (after.is_text_letter or after.text in _STOPS)
