"""Inverses, determinants and roots: atoms over a whole square matrix, with the facts that define them."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple

from symreg.expr import Dim
from symreg.kernel.axes import Axes, Place
from symreg.kernel.forms import (
    UNIT,
    Form,
    Head,
    Key,
    OutOfReachError,
    absolute,
    add,
    add_into,
    constant,
    free_in,
    scale,
    subtract,
)
from symreg.kernel.fractions import without_common_factors
from symreg.kernel.naming import Indices
from symreg.kernel.scalars import Scalars
from symreg.kernel.signs import POSITIVE

Entries = Callable[[Place, Place], Form]

MAX_COFACTOR_SIZE = 4


@dataclass
class Square:
    """A square matrix as `scalar` times a core that is the same for all its multiples and its transpose."""

    size: Dim
    rows: list[Place]
    cols: list[Place]
    scalar: Form
    blocks: dict[tuple[int, int], Form]
    key: tuple[Dim, Key]
    outer: Indices  # the free indices that pick this matrix out of a family
    flipped: bool  # whether `key` describes the transpose
    symmetric: bool

    @property
    def fingerprint(self) -> Hashable:
        return self.key, self.outer, frozenset(self.scalar.items())


class Invertible(NamedTuple):
    """The entries of a matrix and of its inverse, at this row and column index."""

    matrix: Form
    inverse: Form
    row: int
    col: int


class Matrices:
    def __init__(self, scalars: Scalars, axes: Axes) -> None:
        self.scalars, self.algebra, self.axes = scalars, scalars.algebra, axes
        self.invertible: list[Invertible] = []
        self.squares: dict[object, Square] = {}  # what the key of an atom stands for
        self._defined: set[object] = set()

    def identity(self, row: Place, col: Place) -> Form:
        if row[0] != col[0]:
            return {}
        return self.algebra.multiply(constant(1), *map(self.algebra.delta, row[1], col[1]))

    def product(self, left: Entries, right: Entries, inner: Dim) -> Entries:
        def entries(row: Place, col: Place) -> Form:
            terms = [(self.algebra.multiply(left(row, at), right(at, col)), at[1]) for at in self.axes.places(inner)]
            return add(*(self.algebra.sum_over(*term) for term in terms))

        return entries

    def square(self, entries: Entries, size: Dim) -> Square:
        rows, cols = self.axes.places(size), self.axes.places(size)
        blocks = {(row[0], col[0]): entries(row, col) for row in rows for col in cols}
        own = [index for _, indices in rows + cols for index in indices]
        core, parts = without_common_factors(self.algebra, self._tagged(blocks), own)
        if not core:
            raise OutOfReachError("a matrix of zeros")
        outer = tuple(index for index in free_in(core) if index not in own)
        blocks = {pair: self._block(core, pair) for pair in blocks}
        number = min(map(absolute, core.values()))
        number *= -1 if sum(core.values()) < 0 else 1
        blocks = {pair: scale(block, Fraction(1) / number) for pair, block in blocks.items()}
        scalar = self.algebra.multiply(constant(number), *(self.scalars.raised(part, power) for part, power in parts))
        key = self._key(blocks, rows + cols, outer)
        transposed = self._key({(b, a): block for (a, b), block in blocks.items()}, cols + rows, outer)
        least = size, min(key, transposed)
        self.squares[least] = Square(
            size, rows, cols, scalar, blocks, least, outer, transposed < key, transposed == key
        )
        return self.squares[least]

    def _tag(self, pair: tuple[int, int]) -> int:
        return self.algebra.intern(("block", pair), Head("block", ()))

    def _tagged(self, blocks: dict[tuple[int, int], Form]) -> Form:
        """All blocks as one form, each marked by a factor of its own."""
        return add(*(self.algebra.multiply(block, self.algebra.factor(self._tag(at))) for at, block in blocks.items()))

    def _block(self, tagged: Form, pair: tuple[int, int]) -> Form:
        tag = self._tag(pair), (), 1
        return {(tuple(f for f in loose if f != tag), sums): c for (loose, sums), c in tagged.items() if tag in loose}

    def _key(self, blocks: dict[tuple[int, int], Form], places: list[Place], outer: Indices) -> Key:
        order = [index for _, indices in places for index in indices] + list(outer)
        return tuple(sorted(self.algebra.rename(self._tagged(blocks), {i: s for s, i in enumerate(order)}).items()))

    def _core(self, matrix: Square) -> Entries:
        def entries(row: Place, col: Place) -> Form:
            names = zip(matrix.rows[row[0]][1] + matrix.cols[col[0]][1], row[1] + col[1], strict=True)
            return self.algebra.rename(matrix.blocks[row[0], col[0]], dict(names))

        return entries

    def _diagonal(self, matrix: Square) -> list[tuple[Place, Form]] | None:
        """The diagonal of the core, if that is all there is of it."""
        core = self._core(matrix)
        for row in matrix.rows:
            for col in matrix.cols:
                if core(row, col) != self.algebra.multiply(self.identity(row, col), core(row, row)):
                    return None
        return [(row, core(row, row)) for row in matrix.rows]

    def _is_small(self, matrix: Square) -> bool:
        return len(matrix.rows) <= MAX_COFACTOR_SIZE and not any(indices for _, indices in matrix.rows)

    def _minor(self, matrix: Square, rows: list[int], cols: list[int]) -> Form:
        if not rows:
            return constant(1)
        total: Form = {}
        for at, col in enumerate(cols):
            rest = self._minor(matrix, rows[1:], cols[:at] + cols[at + 1 :])
            add_into(total, self.algebra.multiply(matrix.blocks[rows[0], col], rest), (-1) ** at)
        return total

    def _core_determinant(self, matrix: Square) -> Form:
        if self._is_small(matrix):
            return self._minor(matrix, list(range(len(matrix.rows))), list(range(len(matrix.rows))))
        if diagonal := self._diagonal(matrix):
            return self.algebra.multiply(*(self.scalars.product_over(entry, at[1]) for at, entry in diagonal))
        ranges = tuple(self.algebra.range_of[index] for index in matrix.outer)
        return self.algebra.factor(
            self.algebra.intern(("det", matrix.key), Head("det", ranges, detail=(matrix.key,))), matrix.outer
        )

    def determinant(self, matrix: Square) -> Form:
        return self.algebra.multiply(
            self.scalars.power_of_size(matrix.scalar, matrix.size), self._core_determinant(matrix)
        )

    def must_not_vanish(self, matrix: Square) -> list[Form]:
        """The matrix is invertible exactly if none of these is zero."""
        diagonal = None if self._is_small(matrix) else self._diagonal(matrix)
        return [matrix.scalar, *([entry for _, entry in diagonal] if diagonal else [self._core_determinant(matrix)])]

    def is_invertible(self, matrix: Square) -> bool:
        return all(self.scalars.signs.of(form).nonzero for form in self.must_not_vanish(matrix))

    def inverse(self, matrix: Square) -> Entries:
        if not self.is_invertible(matrix):
            raise OutOfReachError("this may be singular")
        scalar, core = self.scalars.power(matrix.scalar, -1), self._core_inverse(matrix)
        return lambda row, col: self.algebra.multiply(scalar, core(row, col))

    def _core_inverse(self, matrix: Square) -> Entries:
        core = self._core(matrix)
        if self._is_small(matrix):
            reciprocal = self.scalars.power(self._core_determinant(matrix), -1)
            others = [[k for k in range(len(matrix.rows)) if k != at] for at in range(len(matrix.rows))]
            return lambda row, col: self.algebra.multiply(
                scale(self._minor(matrix, others[col[0]], others[row[0]]), (-1) ** (row[0] + col[0])), reciprocal
            )
        if self._diagonal(matrix):
            return self._on_diagonal(core, lambda entry: self.scalars.power(entry, -1))
        inverse = self._atom("inverse", matrix, matrix.symmetric)
        if self._is_new("inverse", matrix):
            self._state(matrix, self.product(core, inverse, matrix.size), self.identity)
            if not matrix.symmetric:
                self._state(matrix, self.product(inverse, core, matrix.size), self.identity)
            if len(matrix.rows) == len(matrix.rows[0][1]) == 1 and not matrix.outer:
                row, col = matrix.rows[0], matrix.cols[0]
                self.invertible.append(Invertible(core(row, col), inverse(row, col), row[1][0], col[1][0]))
        return inverse

    def root(self, matrix: Square) -> Entries:
        """The symmetric root of a matrix that the caller knows to be positive semidefinite."""
        core = self._core(matrix)

        def whole(row: Place, col: Place) -> Form:
            return self.algebra.multiply(matrix.scalar, core(row, col))

        if self._diagonal(matrix):
            return self._on_diagonal(whole, lambda entry: self.scalars.power(entry, Fraction(1, 2)))
        # With a scalar of unknown sign the core may be negative definite, and has no root of its own.
        if self.scalars.signs.of(matrix.scalar) != POSITIVE:
            raise OutOfReachError("the root of a multiple of unknown sign")
        root, scalar = self._atom("root", matrix, True), self.scalars.power(matrix.scalar, Fraction(1, 2))
        if self._is_new("root", matrix):
            self._state(matrix, self.product(root, root, matrix.size), core)
        return lambda row, col: self.algebra.multiply(scalar, root(row, col))

    def whole_power(self, matrix: Square, exponent: Form) -> Entries:
        """A power whose exponent is a polynomial in sizes and indices."""
        core = self._core(matrix)
        if self._diagonal(matrix):
            power = self._on_diagonal(core, lambda entry: self.scalars.whole_power(entry, exponent))
        else:
            power = self._core_power(matrix, exponent)
        scalar = constant(1) if matrix.scalar == constant(1) else self.scalars.whole_power(matrix.scalar, exponent)
        return lambda row, col: self.algebra.multiply(scalar, power(row, col))

    def _core_power(self, matrix: Square, exponent: Form) -> Entries:
        core, spare = self._core(matrix), exponent.get(UNIT, 0)
        self.algebra.spend(int(absolute(spare)))
        if not exponent:
            return self.identity
        if spare > 0:
            return self.product(core, self._core_power(matrix, subtract(exponent, constant(1))), matrix.size)
        if exponent.keys() == {UNIT}:
            raise OutOfReachError("this may be singular")
        key, indices, _ = self.algebra.abstract(exponent)
        power = self._atom("repeated matrix", matrix, matrix.symmetric, key, indices)
        self._state(matrix, self.product(core, power, matrix.size), self.product(power, core, matrix.size))
        if spare:
            higher = self._core_power(matrix, add(exponent, constant(1)))
            self._state(matrix, self.product(core, power, matrix.size), higher)
        return power

    def _on_diagonal(self, entries: Entries, change: Callable[[Form], Form]) -> Entries:
        return lambda row, col: self.algebra.multiply(self.identity(row, col), change(entries(row, row)))

    def _is_new(self, kind: str, matrix: Square) -> bool:
        before = len(self._defined)
        self._defined.add((kind, matrix.key, matrix.outer))
        return len(self._defined) > before

    def _state(self, matrix: Square, left: Entries, right: Entries) -> None:
        for row in matrix.rows:
            for col in matrix.cols:
                self.scalars.state(subtract(left(row, col), right(row, col)))

    def _atom(self, kind: str, matrix: Square, symmetric: bool, exponent: Key = (), indices: Indices = ()) -> Entries:
        name = (*matrix.key, exponent) if exponent else matrix.key

        def entries(row: Place, col: Place) -> Form:
            if matrix.flipped:
                row, col = col, row
            return self.block_entry((kind, name), row, col, symmetric, matrix.outer + indices)

        return entries

    def block_entry(
        self, name: tuple[str, object], row: Place, col: Place, symmetric: bool, outer: Indices = ()
    ) -> Form:
        """An entry of an unknown matrix, which has a head for each of its blocks."""
        if symmetric and row[0] > col[0]:
            row, col = col, row
        indices, width = row[1] + col[1] + outer, len(row[1])
        symmetries: tuple[Indices, ...] = ()
        if symmetric and width and row[0] == col[0]:
            symmetries = ((*range(width, 2 * width), *range(width), *range(2 * width, len(indices))),)
        ranges = tuple(map(self.algebra.range_of.__getitem__, indices))
        head = Head(name[0], ranges, symmetries, detail=(name[1], row[0], col[0]))
        return self.algebra.factor(self.algebra.intern((name, row[0], col[0]), head), indices)
