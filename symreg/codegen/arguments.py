"""Matching what the caller passes to the symbols of a formula, with every shape checked."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from math import prod
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from symreg.arrays import as_array, as_real, column_names, first_fault, flattened, is_dask, require_aligned
from symreg.codegen.naming import CodeNames, keyword
from symreg.errors import SymregError
from symreg.expr import ONE, SCALAR, Dim, Symbol, dim


class Measure(NamedTuple):
    """Axis `axis` of `symbol` has length times·name + rest, which settles the size `name`."""

    name: str
    symbol: Symbol
    axis: int
    times: Dim
    rest: Dim


def stored_axes(symbol: Symbol, diagonal: Iterable[str] = ()) -> list[Dim]:
    """Vectors are 1-D, whether rows or columns, and so are diagonal matrices."""
    sizes = [size for size in symbol.shape if size != ONE]
    return sizes[:1] if symbol.name in diagonal else sizes


@lru_cache(maxsize=256)
def measures(symbols: tuple[Symbol, ...], diagonal: frozenset[str], known: tuple[str, ...] = ()) -> list[Measure]:
    """How to read further sizes off the symbols, each from those before it."""
    settled, found = set(known), []
    axes = [(symbol, *axis) for symbol in symbols for axis in enumerate(stored_axes(symbol, diagonal))]
    for symbol, axis, size in axes * len(axes):
        if len(size.names - settled) == 1:
            (name,) = size.names - settled
            if all(names.count(name) < 2 for names, _ in size.terms):
                settled.add(name)
                times = Dim(
                    tuple((tuple(n for n in names if n != name), k) for names, k in size.terms if name in names)
                )
                found.append(Measure(name, symbol, axis, times, size.minus(times.times(dim(name)))))
    return found


class Data(dict[str, Any]):
    """Values by their names in generated code. An array is converted and checked when it is first needed."""

    def __init__(self, names: CodeNames, diagonal: frozenset[str]) -> None:
        self.sizes: dict[str, int] = {}
        self.raw: dict[str, Any] = {}
        self._names = names
        self._diagonal = diagonal
        self._symbols: dict[str, Symbol] = {}

    def __missing__(self, variable: str) -> Any:
        self[variable] = as_array(keyword(self._symbols[variable].name), self.raw[variable])[()]
        return self[variable]

    @property
    def entries(self) -> int:
        return sum(prod(array.shape) for array in self.raw.values())

    def check(self, but: Iterable[str] = ()) -> None:
        """Raises for NaN and infinity."""
        self.update({variable: self[variable] for variable in self.raw if variable not in but})

    def set_size(self, name: str, size: Any) -> None:
        if not isinstance(size, Integral) or int(size) < 0:
            raise SymregError(f"the size {name} must be a whole number, not {size!r}")
        self.sizes[name] = self[self._names.sizes[name].name] = int(size)

    def take(self, values: Mapping[Symbol, Any]) -> None:
        require_aligned({keyword(symbol.name): value for symbol, value in values.items()})
        for symbol, value in values.items():
            variable = self._names.symbols[symbol.name].name
            self._symbols[variable] = symbol
            self.raw[variable] = _stored(symbol, value, symbol.name in self._diagonal)
        shapes = {symbol: self.raw[variable].shape for variable, symbol in self._symbols.items()}
        origins: dict[str, Symbol] = {}
        for name, symbol, axis, times, rest in measures(tuple(shapes), self._diagonal, tuple(self.sizes)):
            self.set_size(name, max(0, (shapes[symbol][axis] - rest.at(self.sizes)) // (times.at(self.sizes) or 1)))
            origins[name] = symbol

        def cause(name: str) -> str:
            if origin := origins.get(name):
                return f"{keyword(origin.name)} ({origin.shape}) {_described(shapes[origin])}"
            return f"{name} is {self.sizes[name]}"

        for symbol, found in shapes.items():
            for size, length in zip(stored_axes(symbol, self._diagonal), found, strict=True):
                if size.names <= self.sizes.keys() and size.at(self.sizes) != length:
                    causes = " and ".join(dict.fromkeys(map(cause, sorted(size.names))))
                    clash = f"{keyword(symbol.name)} must be {symbol.shape}, but {_described(found)}"
                    raise SymregError(f"{clash}, while {causes}" if causes else clash)


def _described(shape: tuple[int, ...]) -> str:
    return f"is {shape[0]}×{shape[1]}" if len(shape) == 2 else f"has {shape[0]} entr{'y' if shape[0] == 1 else 'ies'}"


def _stored(symbol: Symbol, value: Any, diagonal: bool) -> Any:
    """`value` with the axes that generated code expects. Tables and Dask arrays are left as they are."""
    name, axes = keyword(symbol.name), len(stored_axes(symbol))
    whole = not diagonal and (is_dask(value) or column_names(value)) and not np.isnan(value.shape).any()
    array = value if whole and len(value.shape) == axes else as_real(name, value)
    if 0 in array.shape:
        raise SymregError(f"{name} is empty")
    if symbol.shape == SCALAR:
        if array.size > 1:
            raise SymregError(f"{name} must be a single number, but {_described(array.shape)}")
        return array.reshape(())
    if not array.shape:
        raise SymregError(f"{name} must be a {'vector' if axes == 1 else 'matrix'} ({symbol.shape}), not a number")
    if diagonal:
        return _diagonal(name, array)
    if len(array.shape) == axes:
        return array
    if axes == 1:
        return flattened(name, array.T if symbol.shape.rows == ONE and len(array) == 1 else array)
    if symbol.shape.is_square and array.size > 1:
        hint = f'to give only its diagonal, add let=["{name} diagonal"]'
        raise SymregError(f"{name} must be a {symbol.shape} matrix, but is a vector: {hint}")
    return array[:, None]


def _diagonal(name: str, array: Any) -> Any:
    if array.ndim == 1 or array.shape[0] != array.shape[1]:
        return flattened(name, array)
    if np.count_nonzero(array) != np.count_nonzero(array.diagonal()):
        row, column = next(place for place in np.argwhere(array) if place[0] != place[1])
        found = f"has {array[row, column]:g} in row {row}, column {column} (counting from 0)"
        raise SymregError(first_fault(name, array) or f"{name} is assumed to be diagonal, but {found}")
    return array.diagonal()


def matched(symbols: Sequence[Symbol], positional: Sequence[Any], keywords: Mapping[str, Any]) -> dict[Symbol, Any]:
    """Each symbol's value. A keyword may be spelled as the symbol is, or as Python needs."""
    expected = f"the arguments are {', '.join(keyword(symbol.name) for symbol in symbols) or 'none'}"
    if len(positional) > len(symbols):
        raise SymregError(f"{len(positional)} arguments were given, but {expected}")
    values = dict(zip(symbols, positional, strict=False))
    by_name = {keyword(symbol.name): symbol for symbol in symbols} | {symbol.name: symbol for symbol in symbols}
    for name, value in keywords.items():
        symbol = by_name.get(name) or by_name.get(keyword(name))
        if symbol is None or symbol in values:
            raise SymregError(f"{name} {'is given twice' if symbol else 'is not in the formula'}: {expected}")
        values[symbol] = value
    if missing := [keyword(symbol.name) for symbol in symbols if symbol not in values]:
        raise SymregError(f"no value was given for {' or '.join(missing)}: {expected}")
    return {symbol: values[symbol] for symbol in symbols}
