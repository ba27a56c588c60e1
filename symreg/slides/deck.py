"""A lecture laid out as frames, with every line broken to fit. The writers only spell it."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from symreg.notation.printing.boxes import Box
from symreg.slides.words import Words

REASON_SIZE = 0.78  # of the size of the text
GUTTER = 1.2


class Page(NamedTuple):
    """The room for the body of a frame, in ems of its text."""

    width: float
    height: float
    reason: float  # the width of the column of reasons


class Line(NamedTuple):
    box: Box
    indent: float = 0.0


@dataclass(frozen=True)
class Row:
    """One step. The lines start where `left` ends, in all rows of a chain."""

    left: Box | None
    lines: tuple[Line, ...]
    reason: Words
    reveal: int = 1  # when it appears on its frame, from 1


@dataclass(frozen=True)
class Chain:
    rows: tuple[Row, ...]
    scale: float  # below 1 where nothing else would fit; reasons keep their size
    height: float


@dataclass(frozen=True)
class Paragraph:
    words: Words
    reveal: int = 1
    # A remark only comments, so its formulas are not steps. A heading starts a second topic on a frame.
    style: Literal["text", "remark", "heading"] = "text"
    leads: bool = True  # it introduces what follows, and stays on a frame with it


@dataclass(frozen=True)
class Grid:
    """Pairs of a label and a number, in as many columns of pairs as it takes."""

    rows: tuple[tuple[Words, ...], ...]
    reveal: int = 1


@dataclass(frozen=True)
class Frame:
    title: Words
    blocks: tuple[Chain | Paragraph | Grid, ...]
    new_page: bool = False  # in a handout too
    is_aside: bool = False  # its formulas are not steps

    @property
    def reveals(self) -> int:
        last = self.blocks[-1]
        return (last.rows[-1] if isinstance(last, Chain) else last).reveal


@dataclass(frozen=True)
class Deck:
    title: Words
    plain_title: str
    footer: str
    frames: tuple[Frame, ...]
    page: Page
    handout: bool  # pages to print: frames are sections, and nothing is revealed
    fragment: bool  # to go into another file
    givens: tuple[str, ...] = ()  # let items in LaTeX, for `symreg check`
