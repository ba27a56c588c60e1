"""Tables whose columns have types already: data frames, mappings of columns, and Parquet files."""

from collections.abc import Collection, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from symreg.arrays import require_aligned
from symreg.errors import SymregError
from symreg.regression.tables.cells import TEXT_TYPES
from symreg.regression.tables.source import HEAD_ROWS, Cells, Source

BATCH_CELLS = 1 << 22


class InMemory(Source):
    """A column is converted only when it is asked for, so the others may hold anything."""

    def __init__(self, data: Any) -> None:
        self.name = "the data"
        if isinstance(data, pl.DataFrame):
            data = data.to_dict()
        if not (isinstance(data, Mapping) or hasattr(data, "iloc")):  # a pandas series is one row
            kind = type(data).__name__
            raise SymregError(f"the data must be a file's path, a data frame or a dict of columns, not {kind}")
        self.columns, self.values = [str(name) for name, _ in data.items()], [values for _, values in data.items()]
        if hasattr(data, "iloc") and data.ndim == 2:  # its index may name a total
            self.columns.append("")
            self.values.append(data.index)

    def head(self, column: int) -> pl.Series:
        values = self.values[column]
        if isinstance(values, list | tuple) or len(getattr(values, "shape", ())):
            values = getattr(values, "iloc", values)[:HEAD_ROWS]
        return as_series(self.columns[column], values).head(HEAD_ROWS)

    def text_columns(self, beside: int) -> list[int]:
        def holds_text(column: int) -> bool:
            values = self.values[column]
            with suppress(SymregError, TypeError, ValueError):
                is_numeric = getattr(getattr(values, "dtype", None), "kind", "O") in "biuf"
                is_column = not isinstance(values, str | Mapping | Set) and len(values) == len(self.values[beside])
                return is_column and not is_numeric and self.head(column).dtype in TEXT_TYPES
            return False

        return list(filter(holds_text, range(len(self.columns))))

    def read(self, wanted: Sequence[int], floats: Collection[int]) -> Iterator[Cells]:
        columns = {index: as_series(self.columns[index], self.values[index]) for index in wanted}
        require_aligned({self.columns[index]: self.values[index] for index in wanted}, strictly=True)
        lengths = {len(column): self.columns[index] for index, column in columns.items()}
        if len(lengths) > 1:
            sizes = " and ".join(f"{name} has {length:,}" for length, name in lengths.items())
            raise SymregError(f"the columns are not all of one length: {sizes}")
        yield Cells(np.arange(max(lengths, default=0)), columns)


def as_series(name: str, values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    if isinstance(values, np.ma.MaskedArray):
        return as_series(name, values.data).scatter(np.flatnonzero(np.ma.getmaskarray(values)), None)
    if hasattr(values, "cat"):
        labels = [str(level) for level in values.cat.categories]
        return pl.Series([*labels, None], dtype=pl.Enum(labels)).gather(values.cat.codes.to_numpy(np.int64))
    array = np.atleast_1d(np.asarray(values, dtype=None if hasattr(values, "dtype") else object))
    if array.ndim != 1:
        raise SymregError(f"column {name!r} must be a flat sequence, but has the shape {array.shape}")
    if array.dtype.kind in "biuf":
        return pl.Series(array.astype(np.float64) if array.dtype in (np.float16, np.longdouble) else array)
    if array.dtype.kind not in "OU":
        raise SymregError(f"column {name!r} holds {array.dtype}: convert it to real numbers or to labels")
    cells = array.tolist()
    kinds = set(map(type, cells))
    if kinds <= {float, np.float64} or (kinds <= {int, float} and all(abs(cell) < 2**53 for cell in cells)):
        return pl.Series(array.astype(np.float64))
    return pl.Series([cell if type(cell) is str else _as_text(cell) for cell in cells], dtype=pl.String)


def _as_text(cell: Any) -> str | None:
    if cell is None or cell is np.ma.masked or str(cell) == "NaT":
        return None
    return str(float(cell) if isinstance(cell, Real) and "/" in str(cell) else cell)


class Parquet(Source):
    def __init__(self, path: Path) -> None:
        self.name = str(path)
        self.scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        self.first_rows = self._collect(self.scan.head(HEAD_ROWS))
        self.columns = self.first_rows.columns

    def head(self, column: int) -> pl.Series:
        return self.first_rows.to_series(column)

    def read(self, wanted: Sequence[int], floats: Collection[int]) -> Iterator[Cells]:
        count, height = self._collect(self.scan.select(pl.len())).item(), BATCH_CELLS // len(wanted)
        for start in range(0, count, height):
            frame = self._collect(self.scan.select(pl.nth(wanted)).slice(start, height))
            stop = start + len(frame)
            yield Cells(np.arange(start, stop), dict(zip(wanted, frame, strict=True)), stop / count)

    def _collect(self, query: pl.LazyFrame) -> pl.DataFrame:
        try:
            return query.collect()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            raise SymregError(f"{self.name} is a damaged Parquet file: {str(error).splitlines()[0]}") from error
