"""Spreadsheets, through Polars' own reader for them."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

import fastexcel
import polars as pl

from symreg.errors import SymregError
from symreg.numeric.tables.cells import marks_shown
from symreg.numeric.tables.source import HEAD_ROWS, Cells, Source, find_header, no_header, without_blank_rows


class Workbook(Source):
    is_sheet = True

    def __init__(self, path: Path, names: Sequence[str], sheet: str | None) -> None:
        try:
            book = fastexcel.read_excel(path.read_bytes())
            sheet, header = _find_sheet(book, path, names, sheet)
            text, numbers = _load(book, sheet, "string"), _load(book, sheet, "float")
        except (fastexcel.FastExcelError, pl.exceptions.PolarsError) as error:
            raise SymregError(f"{path} is not a spreadsheet that can be read: {str(error).splitlines()[0]}") from error
        self.name = f"{path} (sheet {sheet!r})" if len(book.sheet_names) > 1 else str(path)
        self.columns = [cell or "" for cell in text.row(header)]
        cells = pl.DataFrame(map(_in_full, text.get_columns(), numbers.get_columns()))
        self.rows, self.cells = without_blank_rows(cells[header + 1 :], header + 2)
        self.marks = marks_shown(_first_rows(self.cells)) | {"."}

    def head(self, column: int) -> pl.Series:
        return self.cells.to_series(column).head(HEAD_ROWS)

    def read(self, wanted: Sequence[int], floats: Collection[int]) -> Iterator[Cells]:
        yield Cells(self.rows, {index: self.cells.to_series(index) for index in wanted})


def _load(book: Any, sheet: str, kind: str) -> pl.DataFrame:
    return pl.DataFrame(book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=kind))


def _first_rows(frame: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in frame.head(HEAD_ROWS).iter_rows()]


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text the library rounds a number to nine decimals, and as floats it drops all text: take the best of both."""
    is_number = text.str.contains(r"^-?[0-9]+(\.[0-9]*[1-9])?$") & numbers.is_not_null()
    digits = numbers.cast(pl.String).str.strip_suffix(".0")
    return pl.select(pl.when(is_number).then(digits).otherwise(text)).to_series().alias(text.name)


def _find_sheet(book: Any, path: Path, names: Sequence[str], chosen: str | None) -> tuple[str, int]:
    if chosen is not None and chosen not in book.sheet_names:
        raise SymregError(f"{path} has no sheet {chosen!r}. Its sheets are {', '.join(map(repr, book.sheet_names))}")
    heads = {sheet: _first_rows(_load(book, sheet, "string")) for sheet in ([chosen] if chosen else book.sheet_names)}
    found = [(sheet, header) for sheet, rows in heads.items() if (header := find_header(rows, names)) is not None]
    if not found:
        raise no_header(str(path), [row for rows in heads.values() for row in rows], names)
    if len(found) > 1:
        sheets = " and ".join(repr(sheet) for sheet, _ in found)
        raise SymregError(f"{path}: the sheets {sheets} all have these columns. Choose with --sheet (sheet= in Python)")
    return found[0]
