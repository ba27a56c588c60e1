"""Several unknowns, of any shapes, as one flat vector."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from math import prod
from typing import Any

import numpy as np

from symreg.arrays import Array
from symreg.codegen.arguments import Data, stored_axes
from symreg.codegen.compiler import Compiler
from symreg.codegen.naming import keyword

MOST_AXES = 20
GUESSES = 500
QUANTILES = 41
GUESSED_ENTRIES = 10_000_000  # guesses × entries of data


class Unknowns:
    """The unknowns follow each other in the order of `wrt`, and a matrix goes row by row."""

    def __init__(self, compiler: Compiler, data: Data) -> None:
        compiler.require_sizes(data)
        self.names = [keyword(symbol.name) for symbol in compiler.unknowns]
        self.shapes = [tuple(size.at(data.sizes) for size in stored_axes(symbol)) for symbol in compiler.unknowns]
        ends = list(accumulate(map(prod, self.shapes), initial=0))
        self.count, self._places = ends[-1], list(zip(ends, ends[1:], self.shapes, strict=False))
        self._square = [symbol.shape.is_square for symbol in compiler.unknowns]
        self._variables = [compiler.names.symbols[symbol.name].name for symbol in compiler.unknowns]

    def split(self, point: Array) -> list[Any]:
        return [point[start:stop].reshape(shape) if shape else point[start] for start, stop, shape in self._places]

    def values(self, point: Array) -> dict[str, Any]:
        """By their names in generated code."""
        return dict(zip(self._variables, self.split(point), strict=True))

    def listed(self, result: Any) -> list[Any]:
        """What generated code returns for each unknown."""
        return list(result) if len(self.names) > 1 else [result]

    def joined(self, parts: Sequence[Any]) -> Array:
        return np.concatenate(parts, axis=None, dtype=np.float64)

    def joined_blocks(self, rows: Sequence[Sequence[Any]]) -> Array:
        heights = map(prod, self.shapes)
        blocks = [[np.reshape(block, (height, -1)) for block in row] for height, row in zip(heights, rows, strict=True)]
        return np.block(blocks).astype(np.float64, copy=False)

    def entry_names(self) -> list[str]:
        return [
            f"{name}{list(place) or ''}"
            for name, shape in zip(self.names, self.shapes, strict=True)
            for place in np.ndindex(shape)
        ]

    def plain_starts(self) -> Iterator[Array]:
        """Zeros; then ones and identities for what may be a variance."""
        yield np.zeros(self.count)
        pairs = zip(self.shapes, self._square, strict=True)
        yield self.joined(
            [(np.eye(shape[0]) if shape else 1.0) if square else np.zeros(shape) for shape, square in pairs]
        )

    def random_starts(self) -> Iterator[Array]:
        """The same on every run, with no symmetry for the iteration to be caught in."""
        spread = np.random.default_rng(0).uniform(0.5, 1.5, self.count)
        for scale in (1, 0.1, 1e-3, -0.1, 10):
            yield scale * spread

    def rays(self, data: Data) -> Iterator[Array]:
        """Both ways along one fixed oblique line, and along as many axes as the size of the data allows."""
        axes = min(self.count, MOST_AXES, GUESSED_ENTRIES // (100 * data.entries or 1))
        for line in (next(self.random_starts()), *np.eye(axes, self.count)):
            yield from (line, -line)

    def guesses(self, data: Data) -> Array:
        """Points made of the data's own centres, widths and rates, which the unknowns of a curve mostly are."""
        values, places = [1.0], []
        with np.errstate(all="ignore"):
            for column in (data[name] for name in data.raw):
                width = np.std(column) or np.float64(1)
                values += [np.mean(column), np.max(column), width, width**2, 1 / width, -1 / width]
                places.append(np.quantile(column, np.linspace(0, 1, QUANTILES)))
        if self.count == 1:  # there is room to try every one, and every scale
            scales = np.geomspace(1e-3, 1e3, min(GUESSES, GUESSED_ENTRIES // (10 * data.entries or 1)))
            return np.unique(np.concatenate([values, np.negative(values), scales, -scales, *places]))[:, None]
        count = min(GUESSES, GUESSED_ENTRIES // (data.entries or 1))
        return np.unique(np.random.default_rng(0).choice(values, (count, self.count)), axis=0)


class Parts(tuple[Any, ...]):
    """The values of several unknowns. Unpack it, or ask by name: `parts.w` or `parts["w"]`."""

    names: Sequence[str] = ()

    @classmethod
    def of(cls, names: Sequence[str], values: Sequence[Any]) -> Any:
        """A single unknown is its own value."""
        parts = cls(values)
        parts.names = names
        return parts if len(parts) > 1 else parts[0]

    def __getitem__(self, key: Any) -> Any:
        return self._asdict()[keyword(key)] if isinstance(key, str) else super().__getitem__(key)

    def __getattr__(self, name: str) -> Any:
        if name not in self.names:
            raise AttributeError(f"there is no unknown named {name}")
        return self[name]

    def _asdict(self) -> dict[str, Any]:
        return dict(zip(self.names, self, strict=True))

    def __repr__(self) -> str:
        return f"({', '.join(f'{name}={value!r}' for name, value in self._asdict().items())})"
