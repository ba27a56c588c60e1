"""What every kind of table has in common: named columns, and a header that is found by the names asked for."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property
from unicodedata import normalize

import numpy as np
import polars as pl
from numpy.typing import NDArray

from symreg.errors import SymregError
from symreg.regression.tables.cells import MISSING_WORDS, POSSIBLE_LABELS, TEXT_TYPES, as_labels, holds_labels

HEAD_ROWS = 1000  # the header lies within these, and they settle whether a column holds numbers or labels
MOST_LISTED = 30
ANSWERS = ["true", "false", "yes", "no"]


@dataclass(frozen=True)
class Cells:
    """Some rows of some columns, by position. `rows` numbers them for users; `done` is the share read so far."""

    rows: NDArray[np.int64]
    columns: dict[int, pl.Series]
    done: float = 1.0


class Source(ABC):
    name: str
    columns: list[str]
    is_sheet = False  # rows count from 1
    usual_marks: Mapping[str, str] = {".": "."}  # the decimal mark to presume of 1.250 and of 1,250, by their signs

    @abstractmethod
    def head(self, column: int) -> pl.Series:
        """The first cells of a column."""

    @abstractmethod
    def read(self, wanted: Sequence[int], floats: Collection[int]) -> Iterator[Cells]:
        """All rows but blank ones. Columns in `floats` may be parsed already, if they hold only plain numbers."""

    def text_columns(self, beside: int) -> list[int]:
        """Those that may hold a label for each row of the column `beside`."""
        return [column for column in range(len(self.columns)) if self.head(column).dtype in TEXT_TYPES]

    def place(self, row: int) -> str:
        return f"{self.name}, row {row}" + ("" if self.is_sheet else " (counting from 0)")

    def find(self, name: str) -> int:
        """The column of exactly this name, or else the one that differs only in case and spacing."""
        found = [index for index, column in enumerate(self.columns) if column.strip() == name]
        found = found or [index for index, column in enumerate(self.columns) if folded(column) == folded(name)]
        if not found:
            raise missing_column(self.name, name, self.columns)
        if len(found) > 1:
            raise SymregError(f"{self.name}: columns {found[0] + 1} and {found[1] + 1} are both called {name!r}")
        return found[0]

    def is_categorical(self, name: str) -> bool:
        return holds_labels(self.head(self.find(name)))

    def declared_levels(self, name: str) -> list[str]:
        """The order that a data frame gives its categories, if it gives one."""
        kind = self.head(self.find(name)).dtype
        return as_labels(kind.categories, POSSIBLE_LABELS).to_list() if isinstance(kind, pl.Enum) else []

    def words_kept(self, name: str) -> dict[str, bool]:
        """Words such as NA that may be labels of the column and no missing cells, and whether each surely is."""
        head = self.head(self.find(name))
        if head.dtype not in TEXT_TYPES:
            return {}
        labels = as_labels(head).drop_nulls().unique()
        if len(labels) and (not holds_labels(head) or labels.str.to_lowercase().is_in(ANSWERS).all()):
            return {}
        if not self.is_sheet:  # a table with types has a missing value of its own
            return dict.fromkeys(POSSIBLE_LABELS, True)
        kept = {word: False for word in MISSING_WORDS if word not in self._among_numbers}
        are_codes = (
            2 * labels.str.contains("^[A-Z]{2,5}$").sum() >= len(labels) > 0
        )  # beside EU and APAC, NA is one too
        return kept | {"NA": "NA" in kept} if are_codes else kept

    @cached_property
    def _among_numbers(self) -> set[str]:
        texts = (head for head in map(self.head, range(len(self.columns))) if head.dtype == pl.String)
        found = [head for head in texts if head.is_in(MISSING_WORDS).any() and head.str.contains("[0-9]").any()]
        return {cell for head in found if not holds_labels(head) for cell in head}


def folded(name: str) -> str:
    return " ".join(normalize("NFKC", name).replace("_", " ").split()).casefold()


def missing_column(table: str, name: str, columns: Sequence[str]) -> SymregError:
    present = {folded(column): column.strip() for column in columns if column.strip()}
    listed = ", ".join(f"{column!r:.40}" for column in list(present.values())[:MOST_LISTED])
    message = f"{table} has no column {name!r}. Its columns are {listed or 'unnamed'}"
    message += ", ..." if len(present) > MOST_LISTED else ""
    close = [key for key in present if key.startswith(folded(name) + " ")] or get_close_matches(folded(name), present)
    if close:
        guess = present[close[0]]
        message += f". Did you mean {guess if guess.isidentifier() else f'`{guess}`, in backticks'}?"
    return SymregError(message)


def names_in(row: Sequence[str], names: Sequence[str]) -> list[str]:
    cells = {folded(cell) for cell in row}
    return [name for name in names if folded(name) in cells]


def filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def find_header(rows: Sequence[Sequence[str]], names: Sequence[str]) -> int | None:
    """The first row that holds all the names. A title may hold them too, but then so does the next row.

    With no names, it is the first row that is about as wide as the table, unless that holds a number.
    """
    if not names:
        widest = max(map(filled, rows), default=0)
        wide = (index for index, row in enumerate(rows) if filled(row) >= max(widest - 1, min(widest, 2), 1))
        first = next(wide, None)
        has_number = first is not None and any(re.fullmatch(r"\s*[-+.,0-9][-+.,0-9\s]*", cell) for cell in rows[first])
        return None if has_number else first
    found, wanted = None, set(map(folded, names))
    for index, row in enumerate(rows):
        if filled(row) >= max(1, len(wanted)) and wanted <= set(map(folded, row)):
            found = index
        elif found is not None and filled(row) >= min(2, filled(rows[found])):
            break
    return found


def no_header(table: str, rows: Sequence[Sequence[str]], names: Sequence[str]) -> SymregError:
    """Name what is missing from the row that is most like a header."""
    if not any(map(filled, rows)):
        return SymregError(f"{table} is empty")
    if not names:
        return SymregError(f"{table} has no row of column names above its numbers")
    nearest = max(rows, key=lambda row: (len(names_in(row, names)), filled(row)))
    present = names_in(nearest, names)
    return missing_column(table, next(name for name in names if name not in present), nearest)


def without_blank_rows(frame: pl.DataFrame, first_row: int) -> tuple[NDArray[np.int64], pl.DataFrame]:
    """The numbers of the rows that are not blank, and those rows. Any that was parsed as numbers is known not to be."""
    if pl.Float64 in frame.dtypes:
        return np.arange(first_row, first_row + len(frame)), frame
    has_text = frame.select(pl.any_horizontal(pl.all().str.contains(r"\S").fill_null(False))).to_series()
    return np.flatnonzero(has_text.to_numpy()) + first_row, frame.filter(has_text)
