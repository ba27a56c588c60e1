"""Spreadsheets, through Polars' own reader for them."""

import logging
import re
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import fastexcel
import polars as pl

from symreg.errors import LimitError, SymregError
from symreg.regression.tables.source import HEAD_ROWS, Cells, Source, find_header, no_header, without_blank_rows

MOST_CELLS = 50_000_000
MOST_UNPACKED_BYTES = 1 << 30
ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError)

# Otherwise the library's remarks on empty columns would be printed.
logging.getLogger("fastexcel").addHandler(logging.NullHandler())


class Workbook(Source):
    is_sheet = True
    usual_marks: Mapping[str, str] = {}  # a stored number tells nothing about those that were typed as text

    def __init__(self, path: Path, names: Sequence[str], sheet: str | None) -> None:
        try:
            _require_moderate_size(path)
            book = fastexcel.read_excel(path.read_bytes())
            sheet, text, header = _find_sheet(book, path, names, sheet)
            numbers = _load(book, sheet, "float")
            kinds = _load(book, sheet, None, header + 1).dtypes if header + 1 < len(text) else text.dtypes
        except (fastexcel.FastExcelError, pl.exceptions.PolarsError, *ARCHIVE_ERRORS) as error:
            cause = str(error).partition("\n")[0]
            raise SymregError(f"{path} is not a spreadsheet that can be read: {cause}") from error
        self.name = f"{path} (sheet {sheet!r})" if len(book.sheet_names) > 1 else str(path)
        self.columns = [cell or "" for cell in text.row(header)]
        cells = pl.DataFrame(map(_in_full, text.get_columns(), numbers.get_columns()))
        self.rows, cells = without_blank_rows(cells[header + 1 :], header + 2)
        stored = [name for name, kind in zip(text.columns, kinds, strict=True) if kind.is_numeric()]
        self.cells = cells.with_columns(numbers[name].gather(self.rows - 1) for name in stored)

    def head(self, column: int) -> pl.Series:
        return self.cells.to_series(column).head(HEAD_ROWS)

    def read(self, wanted: Sequence[int], floats: Collection[int]) -> Iterator[Cells]:
        yield Cells(self.rows, {index: self.cells.to_series(index) for index in wanted})


def _require_moderate_size(path: Path) -> None:
    """The library holds a sheet as one rectangle, so one stray cell far away would take all the memory."""
    if not zipfile.is_zipfile(path):
        return
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise LimitError(f"{path} unpacks to over {MOST_UNPACKED_BYTES >> 30} GB: save it as CSV or Parquet")
        for name in (name for name in archive.namelist() if name.startswith("xl/worksheets/")):
            with archive.open(name) as sheet:
                corner = re.search(rb'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"', sheet.read(4096))
            columns = reduce(lambda count, letter: 26 * count + letter - ord("@"), corner[1], 0) if corner else 0
            if corner and columns * int(corner[2]) > MOST_CELLS:
                size = f"{int(corner[2]):,} rows and {columns:,} columns"
                raise LimitError(f"{path}: a sheet spans {size}. Delete stray cells, or save it as CSV")


def _load(book: Any, sheet: str, kind: str | None, skipped: int = 0) -> pl.DataFrame:
    return pl.DataFrame(
        book.load_sheet(sheet, header_row=None, skip_rows=skipped, schema_sample_rows=None, dtypes=kind)
    )


def _in_full(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text the library rounds a number to nine decimals, and as floats it drops all text: take the best of both."""
    is_number = text.str.contains(r"^-?[0-9]+(\.[0-9]*[1-9])?$") & numbers.is_not_null()
    digits = numbers.cast(pl.String).str.strip_suffix(".0")
    return pl.select(pl.when(is_number).then(digits).otherwise(text)).to_series().alias(text.name)


def _find_sheet(book: Any, path: Path, names: Sequence[str], chosen: str | None) -> tuple[str, pl.DataFrame, int]:
    """Its name, its cells as text, and which row is its header."""
    if chosen is not None and chosen not in book.sheet_names:
        raise SymregError(f"{path} has no sheet {chosen!r}. Its sheets are {', '.join(map(repr, book.sheet_names))}")
    found, tried = [], []
    for sheet in [chosen] if chosen else book.sheet_names:
        text = _load(book, sheet, "string")
        rows = [[cell or "" for cell in row] for row in text.head(HEAD_ROWS).iter_rows()]
        tried += rows
        if (header := find_header(rows, names)) is not None:
            found.append((sheet, text, header))
    if not found:
        raise no_header(str(path), tried, names)
    if len(found) > 1:
        sheets = " and ".join(repr(sheet) for sheet, *_ in found)
        raise SymregError(f"{path}: the sheets {sheets} all have these columns. Choose with --sheet (sheet= in Python)")
    return found[0]
