"""What stands on a page: glyphs, and the fractions, roots and matrices that are made of them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

from symreg.notation.vocabulary import FUNCTIONS

UNKNOWN = "\ufffd"
AXIS = 0.25  # the height of a fraction's rule above the baseline, like all lengths here in units of the font's size
SPACE = 0.15  # the least gap between two words
SMALLER = 0.88  # a script is below this share of its base's size
TINY = 6.5  # points: the scripts of smaller type are as large as their base
GAP = 0.8  # the least gap between two columns or formulas
OPENERS, CLOSERS, BARS = ("(", "[", r"\{", "⟨"), (")", "]", r"\}", "⟩"), ("|", "‖")
BIG_OPERATORS = ("∑", "∏", "∫", "⋃", "⋂")
DOTS = (r"\dots", "⋮", "⋱")
EQUATION_NUMBER = re.compile(r"\((\d+(\.\d+)*[a-z]?|\*+)\)|[□■∎]")  # or the mark that ends a proof
OPERATOR_NAMES = frozenset({*FUNCTIONS, *"min max arg argmin argmax lim sup inf Var var Cov cov Pr rank".split()})


class Face(Enum):
    UPRIGHT = auto()
    ITALIC = auto()
    BOLD = auto()
    CODE = auto()
    MATH = auto()  # of a font that only formulas use, or built of several glyphs


@dataclass(slots=True)
class Box:
    text: str  # LaTeX
    face: Face
    left: float
    right: float
    y: float  # of the baseline, upwards
    size: float
    order: int  # in which it was painted
    height: float = 0.75
    depth: float = 0.25
    is_loose: bool = False  # an enlarged sign, whose baseline is known only roughly
    is_in_figure: bool = False
    reason: str = ""  # written above a relation sign
    upper: list["Box"] = field(default_factory=list)
    lower: list["Box"] = field(default_factory=list)

    @property
    def middle(self) -> float:
        return (self.left + self.right) / 2

    @property
    def top(self) -> float:
        return self.y + self.height * self.size

    @property
    def bottom(self) -> float:
        return self.y - self.depth * self.size

    @property
    def end(self) -> float:
        """The right edge, with the scripts."""
        return max(self.right, *(box.right for box in (self, *self.upper, *self.lower)))

    @property
    def is_text_letter(self) -> bool:
        return self.face is not Face.MATH and self.text.isalpha()


class Rule(NamedTuple):
    left: float
    right: float
    y: float


Line = list[Box]


def joined(text: str, parts: Sequence[Box], y: float, size: float) -> Box:
    """One box in the place of several."""
    left, right = min(box.left for box in parts), max(box.end for box in parts)
    height, depth = (max(box.top for box in parts) - y) / size, (y - min(box.bottom for box in parts)) / size
    return Box(text, Face.MATH, left, right, y, size, min(box.order for box in parts), height, depth)


def gap(first: Box, second: Box) -> float:
    return (second.left - first.end) / max(first.size, second.size)


def centred_start(boxes: Sequence[Box], middle: float, slack: float) -> Sequence[Box]:
    """As many of the first boxes as are centred on `middle`. Their two ends may be uneven by `slack`."""
    starts = (boxes[:count] for count in range(len(boxes), 0, -1))
    ends = ((run, min(box.left for box in run) + max(box.right for box in run)) for run in starts)
    return next((run for run, total in ends if abs(total - 2 * middle) < slack), ())


def words(line: Line) -> list[Line]:
    """Letters of a text font that touch are one word. Every other box stands alone."""
    found: list[Line] = []
    for box in line:
        last = found[-1][-1] if found else None
        goes_on = last and last.is_text_letter and box.is_text_letter and last.face is box.face
        if last and goes_on and not (last.upper or last.lower) and gap(last, box) < SPACE:
            found[-1].append(box)
        else:
            found.append([box])
    return found


def split_at_gaps(line: Line, width: float) -> list[Line]:
    breaks = [0, *(at for at in range(1, len(line)) if gap(line[at - 1], line[at]) > width), len(line)]
    return [line[start:stop] for start, stop in pairwise(breaks)]


def spelling(boxes: Iterable[Box]) -> str:
    return "".join(box.text for box in boxes)


def letters_as_math(word: Line) -> str:
    text = spelling(word)
    if word[0].face is Face.BOLD and text in ("0", "1"):
        return rf"\mathbf{{{text}}}"
    if not word[0].is_text_letter or word[0].face is Face.ITALIC:
        return " ".join(text) if word[0].is_text_letter else text
    if text in OPERATOR_NAMES:
        return rf"\{text}" if text in ("min", "max", "arg", "log", "exp", "ln", "det") else rf"\operatorname{{{text}}}"
    if word[0].face is Face.BOLD:
        return " ".join(rf"\mathbf{{{letter}}}" for letter in text)
    return rf"\mathrm{{{text}}}" if len(text) == 1 else rf"\text{{{text}}}"
