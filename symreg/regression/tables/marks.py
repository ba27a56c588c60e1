"""The decimal mark of a column that reads both ways, as 85,000 and 95,500 do: from evidence, and never a guess."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import polars as pl

from symreg.regression.tables.cells import CURRENCY, fits
from symreg.regression.tables.source import Source


class Marks:
    """`used` are the formula's columns of numbers. Any other may hold anything, so it can only raise a doubt."""

    def __init__(self, source: Source, used: Sequence[str]) -> None:
        self._source, self._used = source, used

    def presumed(self, text: pl.Series, sign: str) -> str | None:
        """The mark of a column with this sign in its numbers, if all that there is to go by agrees."""
        usual, is_grouped = self._source.usual_marks.get(sign), _looks_grouped(text, sign)
        marks = self._in_used
        if usual and not (is_grouped and usual == sign):
            marks = {usual} | (marks or self._anywhere)
        return min(marks) if len(marks) == 1 and not (is_grouped and sign in marks) else None

    @cached_property
    def _in_used(self) -> set[str]:
        return marks_shown(self._source.head(self._source.find(name)) for name in self._used)

    @cached_property
    def _anywhere(self) -> set[str]:
        columns = range(len(self._source.columns)) if self._source.is_sheet else ()
        return marks_shown(map(self._source.head, columns))


def _looks_grouped(text: pl.Series, sign: str) -> bool:
    """Few would end every decimal after a comma in 0, or write 987 beside 1.234 and mean less than 2 by that."""
    if sign == "," and text.filter(text.str.contains(",", literal=True)).str.ends_with("0").all():
        return True
    hundreds = text.str.contains("^-?[1-9][0-9]{2}$")
    return hundreds.any() and text.str.contains(rf"^-?[1-9]\{sign}[0-9]{{3}}$").any()


def marks_shown(columns: Iterable[pl.Series]) -> set[str]:
    """The decimal marks that some cell can only have been written with, such as the comma of 3,7.

    A column that is padded with zeros, as in 01.2024, holds dates or codes, and shows nothing.
    """
    marked = (column for column in columns if column.dtype == pl.String and column.str.contains("[.,]").any())
    numbers = [column for column in marked if not column.str.contains("^ *0[0-9]").any()]
    text = pl.concat([pl.Series(dtype=pl.String), *numbers]).str.replace(CURRENCY, "")
    point, comma = (fits(text.str.strip_chars(), mark) for mark in ".,")
    return {mark for mark, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}
