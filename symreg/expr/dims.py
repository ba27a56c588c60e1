"""Symbolic sizes such as n, d + 1 and m·p, and the shapes made of them."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple


class Dim(NamedTuple):
    """A polynomial in size names, as sorted (names multiplied, coefficient) pairs."""

    terms: tuple[tuple[tuple[str, ...], int], ...]

    def plus(self, other: "Dim") -> "Dim":
        return _collect([*self.terms, *other.terms])

    def minus(self, other: "Dim") -> "Dim":
        return self.plus(other.times(dim(-1)))

    def times(self, other: "Dim") -> "Dim":
        if ONE in (self, other):
            return other if self == ONE else self
        return _collect([(tuple(sorted(a + b)), c * k) for a, c in self.terms for b, k in other.terms])

    def at(self, sizes: Mapping[str, int]) -> int:
        total = 0
        for names, count in self.terms:
            for name in names:
                count *= sizes[name]
            total += count
        return total

    @property
    def names(self) -> frozenset[str]:
        return frozenset([name for names, _ in self.terms for name in names])

    @property
    def literal(self) -> int | None:
        """The size as a number, if it has no name in it."""
        return None if self.names else self.at({})

    def __str__(self) -> str:
        parts = [
            (str(count) if not names or abs(count) != 1 else "-" * (count < 0)) + "·".join(names)
            for names, count in sorted(self.terms, key=lambda term: not term[0])
        ]
        return "+".join(parts).replace("+-", "-") or "0"

    def __repr__(self) -> str:
        return str(self)


def _collect(terms: list[tuple[tuple[str, ...], int]]) -> Dim:
    counts: dict[tuple[str, ...], int] = {}
    for names, count in terms:
        counts[names] = counts.get(names, 0) + count
    return Dim(tuple(sorted(term for term in counts.items() if term[1])))


@lru_cache(maxsize=1024)
def dim(size: str | int) -> Dim:
    if isinstance(size, str):
        return Dim((((size,), 1),))
    return Dim((((), size),) if size else ())


ONE = dim(1)


class Shape(NamedTuple):
    """Everything is a matrix: a vector is a column, and a scalar is 1×1."""

    rows: Dim
    cols: Dim

    @property
    def is_scalar(self) -> bool:
        return self == SCALAR

    @property
    def is_vector(self) -> bool:
        """A column or a row, but not a scalar."""
        return (self.rows == ONE) != (self.cols == ONE)

    @property
    def is_square(self) -> bool:
        return self.rows == self.cols

    @property
    def transposed(self) -> "Shape":
        return Shape(self.cols, self.rows)

    def __str__(self) -> str:
        if self.is_scalar:
            return "scalar"
        return "×".join(f"({size})" if len(size.terms) > 1 else str(size) for size in self)

    def __repr__(self) -> str:
        return str(self)


SCALAR = Shape(ONE, ONE)


def shape(rows: str | int | Dim, cols: str | int | Dim = 1) -> Shape:
    return Shape(*(size if isinstance(size, Dim) else dim(size) for size in (rows, cols)))
