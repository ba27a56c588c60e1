"""The columns that a model uses, as batches of complete rows. A large file is read again for each pass."""

import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from symreg.errors import SymregError
from symreg.regression.tables.cells import as_labels, holds_codes, holds_labels
from symreg.regression.tables.numbers import NumberColumn
from symreg.regression.tables.source import Cells, Source, find_column
from symreg.regression.tables.totals import TotalsWatch, columns_to_watch

MOST_KEPT_BYTES = 1 << 28
DECIMAL_MARKS = {None: None, "point": ".", ".": ".", "comma": ",", ",": ","}
QUICK_PASS = 0.125  # a first batch that is at least this share of the file leaves no wait worth a progress bar


@dataclass(frozen=True)
class Batch:
    """`complete` marks the rows read that have every cell; `numbers`, `labels` and `rows` hold only those."""

    numbers: dict[str, NDArray[Any]]
    labels: dict[str, pl.Series]
    rows: NDArray[np.int64]
    dropped_rows: NDArray[np.int64]
    complete: NDArray[np.bool_]

    @staticmethod
    def whole(numbers: dict[str, NDArray[Any]], labels: dict[str, pl.Series], rows: NDArray[np.int64]) -> "Batch":
        return Batch(numbers, labels, rows, rows[:0], np.ones(len(rows), dtype=bool))

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, chosen: slice | NDArray[np.intp]) -> "Batch":
        numbers = {name: column[chosen] for name, column in self.numbers.items()}
        labels = {name: column[chosen] for name, column in self.labels.items()}
        return Batch.whole(numbers, labels, self.rows[chosen])


class Table:
    """Iterating gives its batches. A table `to_fit` must have a complete row, and no row of totals.

    `labels` gives each column of categories those of its labels that are known not to mean a missing cell.
    """

    def __init__(
        self,
        source: Source,
        numbers: Sequence[str],
        labels: Mapping[str, Collection[str]],
        *,
        decimal: str | None = None,
        exact: bool = False,
        to_fit: bool = True,
    ) -> None:
        if decimal not in DECIMAL_MARKS:
            raise SymregError(f"decimal must be 'point' or 'comma', not {decimal!r}")
        self.source, self.labels, self.exact = source, labels, exact
        self.positions = {name: find_column(source, name) for name in (*numbers, *labels)}
        marks = source.marks([self.positions[name] for name in numbers])
        self.numbers = {name: NumberColumn(source, name, DECIMAL_MARKS[decimal], marks) for name in numbers}
        self.to_fit, self.watched = to_fit, columns_to_watch(source) if to_fit and source.is_sheet else []
        self._kept: list[Batch] | None = None
        self._passes = 0
        self._rows_read: int | None = None

    def __iter__(self) -> Iterator[Batch]:
        return iter(self._kept) if self._kept is not None else self._read()

    def in_own_type(self, floats: NDArray[np.float64]) -> NDArray[Any]:
        """In an exact table, each float as the decimal that it prints as."""
        return np.array([Fraction(str(value)) for value in floats], dtype=object) if self.exact else floats

    def _read(self) -> Iterator[Batch]:
        kept: list[Batch] = []
        count, complete, totals = 0, 0, TotalsWatch(self.source)
        wanted = sorted({*self.positions.values(), *self.watched})
        self._passes += 1
        try:
            for cells in _with_progress(self.source.read(wanted, self._plain_columns()), self.source, self._passes):
                batch = self._batch(cells)
                if self.watched:
                    totals.see(cells.columns, batch.complete, batch.numbers.values(), batch.rows)
                count, complete = count + len(batch.complete), complete + len(batch)
                kept = [*kept, batch] if self._fits_in_memory(count) else []
                yield batch
        except OSError as error:
            raise SymregError(f"cannot read {self.source.name}: {error.strerror}") from error
        if self.to_fit and not complete:
            cause = f"no row in which {', '.join(self.positions)} are all filled in" if count else "no rows of data"
            raise SymregError(f"{self.source.name} has {cause}")
        totals.finish()
        if self._rows_read not in (None, count):
            raise SymregError(f"{self.source.name} changed while it was in use")
        self._rows_read, self._kept = count, kept if self._fits_in_memory(count) else None

    def _fits_in_memory(self, count: int) -> bool:
        return 8 * count * (1 + len(self.numbers) + 2 * len(self.labels)) <= MOST_KEPT_BYTES

    def _plain_columns(self) -> set[int]:
        plain = {self.positions[name] for name, column in self.numbers.items() if column.expects_plain_numbers()}
        return set() if self.exact else plain - {self.positions[name] for name in self.labels}

    def _batch(self, cells: Cells) -> Batch:
        numbers = {name: column.tidied(cells.columns[self.positions[name]]) for name, column in self.numbers.items()}
        labels = {name: self._as_labels(name, cells) for name in self.labels}
        rows, complete = cells.numbers, np.ones(len(cells.numbers), dtype=bool)
        for column in (*numbers.values(), *labels.values()):
            if column.has_nulls():
                complete &= column.is_not_null().to_numpy()
        if not complete.all():
            rows = rows.filter(complete)
            numbers = {name: column.filter(complete) for name, column in numbers.items()}
            labels = {name: column.filter(complete) for name, column in labels.items()}
        values = {name: self.numbers[name].values(column, rows, self.exact) for name, column in numbers.items()}
        return Batch(values, labels, rows.to_numpy(), cells.numbers.to_numpy()[~complete], complete)

    def _as_labels(self, name: str, cells: Cells) -> pl.Series:
        column = cells.columns[self.positions[name]]
        if column.dtype.is_nested() or column.dtype in (pl.Object, pl.Binary, pl.Duration):
            raise SymregError(f"{self.source.name}: column {name!r} holds {column.dtype}, not labels")
        labels = as_labels(column, self.labels[name])
        if (garbled := labels.str.contains("\ufffd", literal=True)).any():
            place = self.source.place(cells.numbers.filter(garbled)[0])
            raise SymregError(f"{place}: {name} has a character that cannot be read. Save the file as UTF-8")
        return labels


def is_categorical(source: Source, name: str) -> bool:
    return holds_labels(source.head(find_column(source, name)))


def declared_levels(source: Source, name: str) -> list[str]:
    """The order that a data frame gives its categories, if it gives one."""
    kind = source.head(find_column(source, name)).dtype
    return as_labels(kind.categories, ["NA"]).to_list() if isinstance(kind, pl.Enum) else []


def known_labels(source: Source, name: str) -> list[str]:
    """The labels that would mean a missing cell in another column."""
    head = source.head(find_column(source, name))
    is_text = head.dtype in (pl.String, pl.Categorical, pl.Enum)
    return ["NA"] if is_text and holds_codes(head) else []


def _with_progress(batches: Iterable[Cells], source: Source, number: int) -> Iterator[Cells]:
    batches = iter(batches)
    for first in batches:
        yield first
        if first.done < QUICK_PASS and sys.stderr.isatty():
            from rich.console import Console
            from rich.markup import escape
            from rich.progress import Progress

            with Progress(console=Console(stderr=True), transient=True) as bar:
                task = bar.add_task(escape(f"Reading {source.name}, pass {number}"), total=1)
                for cells in batches:
                    yield cells
                    bar.update(task, completed=cells.done)
