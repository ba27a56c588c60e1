"""One column of numbers, read batch by batch with one decimal mark."""

from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from symreg.errors import LimitError, SymregError
from symreg.regression.tables import cells
from symreg.regression.tables.marks import Marks, marks_shown
from symreg.regression.tables.source import HEAD_ROWS, Source

MOST_EXACT_DIGITS = 400
SURE_POINT = r"^-?(0|[1-9][0-9]*)\.([0-9]{1,2}|[0-9]{4,})$"  # for it groups no thousands


class NumberColumn:
    """`mark` is the user's choice, or else None until a cell or the table's `marks` settle it."""

    def __init__(self, source: Source, name: str, mark: str | None, marks: Marks) -> None:
        self.source, self.name, self.mark, self.marks = source, name, mark, marks

    def expects_plain_numbers(self) -> bool:
        head = self.source.head(self.source.find(self.name))
        if self.mark or head.dtype != pl.String or head.str.contains(",", literal=True).any():
            return self.mark == "."
        return head.str.contains(SURE_POINT).any() or self.marks.presumed(head, ".") == "."

    def tidied(self, column: pl.Series, exact: bool) -> pl.Series:
        """Numbers, or text that should be numbers, with null where a cell is missing."""
        if column.dtype == pl.String and not exact and (floats := self._quickly(column)) is not None:
            return floats
        if column.dtype.is_float():
            self.mark = self.mark or "."
            column = column.rechunk()
            return column.fill_nan(None) if np.isnan(column.to_numpy()).any() else column
        if column.dtype.is_numeric():
            return column
        if column.dtype not in (*cells.TEXT_TYPES, pl.Boolean, pl.Null):
            raise SymregError(f"{self.source.name}: column {self.name!r} holds {column.dtype}, not numbers")
        return cells.as_number_text(column.cast(pl.String))

    def _quickly(self, text: pl.Series) -> pl.Series | None:
        """None unless the cells are plain numbers but for a decimal comma, which the first of them show."""
        if "," not in (self.mark or marks_shown([text.head(HEAD_ROWS)])):
            return None
        floats = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
        if floats.null_count() > text.null_count() or text.str.contains("[^-+0-9,eE]").any():
            return None
        self.mark = ","
        return floats

    def values(self, column: pl.Series, rows: NDArray[np.int64], exact: bool) -> NDArray[Any]:
        """Floats, or fractions if `exact`, from a tidied column with nothing missing."""
        if column.dtype == pl.String:
            column = self._plain(column, rows)
        floats = (column if column.dtype == pl.Float64 else column.cast(pl.Float64)).to_numpy()
        if not np.isfinite(floats).all():
            row = rows[int(np.argmin(np.isfinite(floats)))]
            raise SymregError(f"{self.source.place(row)}: {self.name} is infinite, or too large for floating point")
        if not exact:
            return floats
        text = column.cast(pl.String)
        exponents = text.str.extract(r"[eE][+-]?([0-9]+)").cast(pl.Float64).fill_null(0)
        if (too_long := text.str.len_bytes() + exponents > MOST_EXACT_DIGITS).any():
            place = self.source.place(rows[too_long.arg_true()[0]])
            raise LimitError(f"{place}: an exact number may have {MOST_EXACT_DIGITS} digits, and {self.name} has more")
        return np.array([Fraction(cell) for cell in text], dtype=object)

    def leniently(self, column: pl.Series) -> NDArray[np.float64]:
        """NaN for any cell that is no number."""
        if not column.dtype.is_numeric():
            column = cells.plain(cells.as_number_text(column.cast(pl.String)), self.mark or ".")
        return column.cast(pl.Float64, strict=False).to_numpy()

    def _plain(self, text: pl.Series, rows: NDArray[np.int64]) -> pl.Series:
        fitting = {mark: cells.fits(text, mark) for mark in self.mark or ".,"}
        possible = [mark for mark, fit in fitting.items() if fit.all()]
        if not possible:
            misfits = ~max(fitting.values(), key=lambda fit: fit.sum())
            raise self._not_a_number(text.filter(misfits)[0], rows[misfits.arg_true()[0]])
        if len(possible) == 1:
            self.mark = possible[0]
        elif (open_cells := text.str.contains("[.,]")).any():
            self.mark = self._settled(text, open_cells.arg_true()[0], rows)
        return cells.plain(text, self.mark or ".")

    def _settled(self, text: pl.Series, first: int, rows: NDArray[np.int64]) -> str:
        cell = text[first]
        if mark := self.marks.presumed(text, "," if "," in cell else "."):
            return mark
        point, comma = (float(cells.plain(pl.Series([cell]), mark)[0]) for mark in ".,")
        raise SymregError(
            f"{self.source.place(rows[first])}: {self.name} is {cell!r}, which is ambiguous: it may be {point:g} or "
            f"{comma:g}. Give the decimal mark, as --decimal point or --decimal comma (decimal= in Python)"
        )

    def _not_a_number(self, cell: str, row: int) -> SymregError:
        found = f"{self.source.place(row)}: {self.name} is {cell!r:.60}"
        for mark, own, other in ((",", "comma", "point"), (".", "point", "comma")):
            if cells.fits(pl.Series([cell]), mark)[0]:
                return SymregError(f"{found}, written for a decimal {own}, but the column has a decimal {other}")
        if cell.lstrip("+-").lower() in ("inf", "infinity"):
            return SymregError(f"{found}, and an infinite number cannot be fitted")
        name = self.name if self.name.isidentifier() else f"`{self.name}`"
        return SymregError(f"{found}, which is not a number. Correct it or empty it; for categories, write C({name})")
