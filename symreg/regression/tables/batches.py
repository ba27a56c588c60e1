"""Rows that have been read and checked, kept so that a file is parsed only once however often it is passed over."""

import pickle
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import IO, Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from symreg.errors import SymregError

MOST_BYTES_IN_MEMORY = 1 << 28


@dataclass(frozen=True)
class Batch:
    """Rows that have every cell. `complete` marks them among all the rows that were read, if any were dropped."""

    numbers: dict[str, NDArray[Any]]
    labels: dict[str, pl.Series]
    rows: NDArray[np.int64]
    weights: NDArray[Any] | None = None
    complete: NDArray[np.bool_] | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def select(self, chosen: slice | NDArray[np.intp]) -> "Batch":
        numbers = {name: column[chosen] for name, column in self.numbers.items()}
        labels = {name: column[chosen] for name, column in self.labels.items()}
        return Batch(numbers, labels, self.rows[chosen], None if self.weights is None else self.weights[chosen])


class Batches:
    """The first stay in memory. The rest go to a temporary file that has no name, and are listed by their offsets."""

    def __init__(self, batches: Iterable[Batch]) -> None:
        self._items: list[Batch | int] = []
        size = 0
        for batch in batches:
            self._items.append(batch if size < MOST_BYTES_IN_MEMORY else self._written(batch))
            size += 8 * len(batch) * (2 + len(batch.numbers) + 2 * len(batch.labels))

    def __iter__(self) -> Iterator[Batch]:
        for item in self._items:
            if isinstance(item, int):
                self._file.seek(item)
                item = pickle.load(self._file)
            yield item

    def __reduce__(self) -> tuple[Any, ...]:
        return Batches, (list(self),)

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file

    def _written(self, batch: Batch) -> int:
        try:
            offset = self._file.tell()
            pickle.dump(batch, self._file, protocol=5)
            self._file.flush()
        except OSError as error:
            raise SymregError(f"a table this large needs room in {tempfile.gettempdir()}: {error.strerror}") from error
        return offset
