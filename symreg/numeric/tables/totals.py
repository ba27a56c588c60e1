"""A row of totals looks like one more observation, and would outweigh all the others."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from symreg.errors import SymregError
from symreg.numeric.tables.source import Source

SUBTOTAL = r"(?i)^\s*(grand |sub-? ?)totals?:?\s*$"
TOTAL = r"(?i)^\s*(totals?|sum|mean|average|avg|summe|gesamt|somme|suma|totale|totaal|合计|总计):?\s*$"
FEWEST_ROWS = 5  # with fewer, as in 1, 2, 3, 6, the last row is often the sum of the others by chance
LAST_ROWS = 3


class TotalsWatch:
    """Sees every batch, and refuses a table with a row that is called a total or that adds up the rows above it."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.count, self.last_row = 0, 0
        self.sums = self.last = np.zeros(1)
        self.called_total: list[tuple[int, int]] = []

    def see(
        self, first_column: pl.Series, used: NDArray[np.bool_], numbers: Iterable[NDArray[Any]], rows: NDArray[np.int64]
    ) -> None:
        if not len(rows):
            return
        if first_column.dtype == pl.String:
            first_column = first_column.filter(used)
            if (subtotals := first_column.str.contains(SUBTOTAL)).any():
                row = int(rows[subtotals.arg_true()[0]])
                raise SymregError(f"{self.source.place(row)} is called a total, so it is no observation. Delete it")
            found = first_column.str.contains(TOTAL).arg_true().head(2)
            self.called_total += [(self.count + index, int(rows[index])) for index in found]
        columns = [np.asarray(column, dtype=np.float64) for column in numbers]
        with np.errstate(all="ignore"):
            self.sums = self.sums + np.array([column.sum() for column in columns] or [0])
        self.last = np.array([column[-1] for column in columns] or [0])
        self.count, self.last_row = self.count + len(rows), int(rows[-1])

    def finish(self) -> None:
        # Where the word comes often, it is a category like any other.
        if len(self.called_total) == 1 and self.called_total[0][0] >= self.count - LAST_ROWS:
            raise self._refusal(self.called_total[0][1], "is called a total or an average")
        adds_up = np.allclose(self.sums / 2, self.last, rtol=1e-9, atol=0) and self.last.all()
        if adds_up and self.count >= FEWEST_ROWS and len(self.last) > 1:
            raise self._refusal(self.last_row, "is the sum of the rows above it")

    def _refusal(self, row: int, reason: str) -> SymregError:
        return SymregError(f"{self.source.place(row)} {reason}. Delete it, or if it is an observation, move it up")
