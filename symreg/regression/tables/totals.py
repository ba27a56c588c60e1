"""A row of totals looks like one more observation, and would outweigh all the others.

Its name alone is weak evidence, since Average is a grade and Total sells petrol. So its numbers have to agree.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from symreg.arrays import Array
from symreg.errors import SymregError
from symreg.regression.tables.source import Source

NAMES = {
    "a total": r"(?i)\b((sub-?)?totals?|sum|summe|gesamt|somme|suma|totale|totaal|合计|总计)\b",
    "an average": r"(?i)\b(mean|average|avg)\b",
}
FEWEST_ROWS = 5  # with fewer, as in 1, 2, 3, 6, the last row is often the sum of the others by chance
OUTER_ROWS = 3
MOST_NAMED = 1000
SLACK = 0.01  # rounded parts do not quite add up to a rounded total


class NamedRow(NamedTuple):
    """`values` is a 1 and then its numbers, so that `before`, their sum over the rows above, begins with a count."""

    number: int
    label: str
    values: Array
    before: Array


def columns_to_watch(source: Source) -> list[int]:
    """The first, and any other whose first cells name a total."""
    heads = {column: source.head(column) for column in range(1, len(source.columns))}
    texts = {column: head for column, head in heads.items() if head.dtype == pl.String}
    return [0, *(column for column, head in texts.items() if head.str.contains("|".join(NAMES.values())).any())]


class TotalsWatch:
    """Sees every batch, and refuses a table with a row that sums up others."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.sums = np.zeros(1)
        self.ends: list[tuple[int, Array]] = []  # the first row and the last
        self.named: dict[tuple[int, str], list[NamedRow]] = defaultdict(list)

    def see(
        self,
        columns: Mapping[int, pl.Series],
        used: NDArray[np.bool_],
        numbers: Iterable[NDArray[Any]],
        rows: NDArray[np.int64],
    ) -> None:
        if not len(rows):
            return
        series = [np.ones(len(rows)), *(np.asarray(column, dtype=np.float64) for column in numbers)]
        texts = {column: cells.filter(used) for column, cells in columns.items() if cells.dtype == pl.String}
        with np.errstate(all="ignore"):
            for (column, labels), (kind, pattern) in product(texts.items(), NAMES.items()):
                named = self.named[column, kind]
                if places := labels.str.contains(pattern).arg_true().head(MOST_NAMED - len(named)).to_list():
                    values = np.column_stack(series)
                    before = self.sums + values.cumsum(axis=0)[places] - values[places]
                    named += map(NamedRow, rows[places].tolist(), labels[places], values[places], before)
            self.sums = self.sums + np.array([column.sum() for column in series])
        first, last = ((int(rows[place]), np.array([column[place] for column in series[1:]])) for place in (0, -1))
        self.ends = [self.ends[0] if self.ends else first, last]

    def finish(self) -> None:
        for (_, kind), named in self.named.items():
            if named and (found := self._summary_among(named, kind)):
                raise SymregError(
                    f"{self.source.place(found.number)} is called {kind}, so it is no observation. "
                    "Delete all such rows, or if it is an observation, give it another name"
                )
        for number, values in self.ends if self.sums[0] >= FEWEST_ROWS else ():
            if len(values) > 1 and values.all() and np.allclose(self.sums[1:] / 2, values, rtol=1e-9, atol=0):
                raise SymregError(
                    f"{self.source.place(number)} is the sum of the other rows. "
                    "Delete it, or if it is an observation, move it among them"
                )

    def _summary_among(self, named: list[NamedRow], kind: str) -> NamedRow | None:
        """Of a category that comes often, a few rows agree by chance. Of true totals, at least half do."""
        if kind == "a total" and (plain := self._plainly_total(named)):
            return plain
        values, before = np.array([row.values for row in named]), np.array([row.before for row in named])
        with np.errstate(all="ignore"):
            gaps = np.vstack([before, self.sums]) - np.vstack([0 * self.sums, before + values])
            runs = np.array([gaps[:-1], gaps[1:], gaps[:-1] + gaps[1:]])  # the rows above each, below it, and both
            counts, sums, own = runs[..., :1], runs[..., 1:], values[:, 1:]
            if kind == "a total":  # in any column, since another may hold a rate
                agrees = (np.abs(sums - own) < SLACK * np.abs(own)).any(axis=2)
            else:
                agrees = (np.abs(sums / counts - own) <= _rounding(own)).all(axis=2)
        found = np.flatnonzero((agrees & (counts[..., 0] > 1)).any(axis=0))
        return named[found[0]] if 2 * len(found) >= len(named) else None

    def _plainly_total(self, named: list[NamedRow]) -> NamedRow | None:
        """A subtotal, or one bare "Total" at either end, may also count rows that the table leaves out."""
        bare = [row for row in named if re.fullmatch(NAMES["a total"], row.label.strip(" :"))]
        if len(bare) == 1 and not OUTER_ROWS <= bare[0].before[0] < self.sums[0] - OUTER_ROWS:
            return bare[0]
        return next((row for row in named if re.search(r"(?i)\b(grand |sub-? ?)total", row.label)), None)


def _rounding(values: Array) -> Array:
    """How far each may lie from the number that it was rounded from, to judge by its decimals."""
    half_units = [(values.round(decimals) == values) * 0.5 / 10**decimals for decimals in range(10)]
    half_units[0] *= np.abs(values) >= 10  # nobody rounds an average of 3.4 to 3
    return np.max(half_units, axis=0) + 1e-9 * np.abs(values)
