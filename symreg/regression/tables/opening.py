"""Choosing the reader by what a file begins with, since its suffix may be anything."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from symreg.errors import SymregError
from symreg.regression.tables.delimited import Delimited
from symreg.regression.tables.source import Source
from symreg.regression.tables.typed import InMemory, Parquet

WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_source(data: Any, names: Sequence[str], sheet: str | None = None) -> Source:
    """`names` are columns that the table must have: they tell which row is its header."""
    if not isinstance(data, str | os.PathLike):
        return InMemory(data)
    path = Path(os.path.expanduser(data))
    try:
        if path.exists() and not path.is_file():
            raise SymregError(f"{path} is not an ordinary file")
        with path.open("rb") as file:
            signature = file.read(4)
        if signature in WORKBOOK_SIGNATURES:
            from symreg.regression.tables.workbook import Workbook

            return Workbook(path, names, sheet)
        if sheet is not None:
            raise SymregError(f"{path} is not a spreadsheet, so it has no sheet {sheet!r}")
        return Parquet(path) if signature == b"PAR1" else Delimited(path, names)
    except OSError as error:
        raise SymregError(f"cannot read {path}: {error.strerror}") from error
