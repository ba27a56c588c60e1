"""The columns that a model uses, as batches of complete rows."""

import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from symreg.arrays import Array
from symreg.errors import LimitError, SymregError
from symreg.regression.tables.batches import Batch, Batches
from symreg.regression.tables.cells import as_labels
from symreg.regression.tables.marks import Marks
from symreg.regression.tables.numbers import NumberColumn
from symreg.regression.tables.source import Cells, Source
from symreg.regression.tables.totals import TotalFinder, label_columns

DECIMAL_MARKS = {None: None, "point": ".", ".": ".", "comma": ",", ",": ","}
MOST_EXACT_ROWS = 2_000
MOST_LISTED_ROWS = 5
QUICK_PASS = 0.02  # a first batch that is at least this share of the file leaves no wait worth a progress bar


class Table:
    """Iterating gives its batches. A table `to_fit` must have a complete row, and no totals unless they are kept.

    `labels` gives each column of categories those of its labels that do not mean a missing cell. `weights` is one of
    `numbers`, or has a number for each row.
    """

    def __init__(
        self,
        source: Source,
        numbers: Sequence[str],
        labels: Mapping[str, Collection[str]],
        *,
        weights: str | Array | None = None,
        decimal: str | None = None,
        exact: bool = False,
        to_fit: bool = True,
        keep_totals: bool = False,
    ) -> None:
        if decimal not in DECIMAL_MARKS:
            raise SymregError(f"decimal must be 'point' or 'comma', not {decimal!r}")
        self.source, self.labels, self.exact, self._to_fit = source, labels, exact, to_fit
        self.weights = weights
        self._positions = {name: source.find(name) for name in (*numbers, *labels)}
        marks = Marks(source, numbers)
        self.numbers = {name: NumberColumn(source, name, DECIMAL_MARKS[decimal], marks) for name in numbers}
        self.count, self.dropped = 0, 0
        self.first_dropped: list[int] = []
        try:
            self._batches = Batches(self._read(TotalFinder(source) if to_fit and not keep_totals else None))
        except OSError as error:
            raise SymregError(f"cannot read {source.name}: {error.strerror}") from error
        if isinstance(weights, np.ndarray) and len(weights) != (length := self.count + self.dropped):
            raise SymregError(f"{source.name} has {length:,} rows, but there are {len(weights):,} weights")
        if to_fit and not self.count:
            cause = f"no row in which {', '.join(self._positions)} are all filled in"
            raise SymregError(f"{source.name} has {cause if self.dropped else 'no rows of data'}")

    def __iter__(self) -> Iterator[Batch]:
        return iter(self._batches)

    def in_own_type(self, floats: NDArray[np.float64]) -> NDArray[Any]:
        """In an exact table, each float as the decimal that it prints as."""
        return np.array([Fraction(str(value)) for value in floats], dtype=object) if self.exact else floats

    def _read(self, totals: TotalFinder | None) -> Iterator[Batch]:
        watched = label_columns(self.source, min(self._positions.values())) if totals else []
        plain = {self._positions[name] for name, column in self.numbers.items() if column.expects_plain_numbers()}
        floats = set() if self.exact else plain - {self._positions[name] for name in self.labels}
        for cells in _with_progress(self.source, sorted({*self._positions.values(), *watched}), floats):
            batch = self._batch(cells)
            if totals and len(cells.rows):
                texts = [cells.columns[index].cast(pl.String) for index in watched if index not in floats]
                totals.add(texts, [self._with_gaps(name, cells, batch) for name in self.numbers], cells.rows)
            yield batch
        if totals and self.count:
            totals.refuse_any()

    def _with_gaps(self, name: str, cells: Cells, batch: Batch) -> NDArray[np.float64]:
        """A total also counts the rows that are dropped for an empty cell in another column."""
        if len(batch) == len(cells.rows):
            return np.asarray(batch.numbers[name], dtype=np.float64)
        return self.numbers[name].leniently(cells.columns[self._positions[name]])

    def _batch(self, cells: Cells) -> Batch:
        numbers = {
            name: column.tidied(cells.columns[self._positions[name]], self.exact)
            for name, column in self.numbers.items()
        }
        labels = {name: self._as_labels(name, cells) for name in self.labels}
        rows, complete, start = cells.rows, None, self.count + self.dropped
        if gaps := [column.is_null() for column in (*numbers.values(), *labels.values()) if column.has_nulls()]:
            complete = ~np.any([gap.to_numpy() for gap in gaps], axis=0)
            self.first_dropped += rows[~complete][: MOST_LISTED_ROWS - len(self.first_dropped)].tolist()
            rows, mask = rows[complete], pl.Series(complete)
            numbers = {name: column.filter(mask) for name, column in numbers.items()}
            labels = {name: column.filter(mask) for name, column in labels.items()}
        self.count, self.dropped = self.count + len(rows), self.dropped + len(cells.rows) - len(rows)
        if self.exact and self._to_fit and self.count > MOST_EXACT_ROWS:
            raise LimitError(f"an exact fit may have {MOST_EXACT_ROWS:,} rows, and {self.source.name} has more")
        values = {name: self.numbers[name].values(column, rows, self.exact) for name, column in numbers.items()}
        if not isinstance(self.weights, np.ndarray):
            return Batch(values, labels, rows, None if self.weights is None else values[self.weights], complete)
        places = start + (np.arange(len(rows)) if complete is None else np.flatnonzero(complete))
        weights = self.weights.take(places, mode="clip")  # too few are reported once the rows are counted
        return Batch(values, labels, rows, self.in_own_type(weights), complete)

    def _as_labels(self, name: str, cells: Cells) -> pl.Series:
        column = cells.columns[self._positions[name]]
        if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
            raise SymregError(f"{self.source.name}: column {name!r} holds {column.dtype}, not labels")
        labels = as_labels(column, self.labels[name])
        if (garbled := labels.str.contains("\ufffd", literal=True)).any():
            place = self.source.place(cells.rows[garbled.arg_true()[0]])
            raise SymregError(f"{place}: {name} has a character that cannot be read. Save the file as UTF-8")
        return labels


def _with_progress(source: Source, wanted: Sequence[int], floats: Collection[int]) -> Iterator[Cells]:
    batches = source.read(wanted, floats)
    for first in batches:
        yield first
        if first.done < QUICK_PASS and sys.stderr.isatty():
            from rich.console import Console
            from rich.progress import track

            console = Console(stderr=True)
            yield from track(batches, "Reading", round(1 / first.done) - 1, console=console, transient=True)
