"""Matrix products to more than double precision, at the speed of BLAS.

Each factor is cut into heads and a tail. A head's entries are whole multiples of one unit, 2⁻²⁶ of the norm, so every
partial sum in a product of heads is a whole number below 2⁵³ and BLAS makes no rounding error, in whatever order it
adds. Only the small products with a tail are rounded: each head gains about 20 bits.
"""

from collections.abc import Callable, Sequence

import numpy as np

from symreg.arrays import Array

Pair = tuple[Array, Array]  # a double-double number: the value, and what rounding left out of it
HEAD_BITS = 26
ROUNDER = 1.5 * 2.0 ** (52 - HEAD_BITS)  # adding and subtracting this rounds |x| ≤ 1 to a multiple of 2⁻²⁶


def two_sum(a: Array, b: Array) -> Pair:
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


def add(a: Pair, b: Pair) -> Pair:
    total, error = two_sum(a[0], b[0])
    return two_sum(total, error + a[1] + b[1])


def times(a: Pair, factor: Array) -> Pair:
    """Dekker's product."""
    (a_high, a_low), (high, low) = _halves(a[0]), _halves(factor)
    product = a[0] * factor
    return product, (a_high * high - product) + a_high * low + a_low * high + a_low * low + a[1] * factor


def _halves(x: Array) -> Pair:
    spread = x * (2.0**27 + 1)
    high = spread - (spread - x)
    return high, x - high


def power_above(x: Array) -> Array:
    """The next power of two; 1 for 0."""
    return np.ldexp(1.0, np.frexp(x)[1])


def column_norms(x: Array) -> Array:
    return np.sqrt(np.einsum("ij,ij->j", x, x))


class Splitter:
    """Cuts pieces of a matrix into heads and a tail, in buffers that it reuses, and multiplies by them."""

    def __init__(self, first_piece: Array, norms: Array, heads: int) -> None:
        self.bounds = power_above(norms)[:, None]
        # One allocation, which the allocator keeps for the next call: fresh pages cost more than the arithmetic.
        by_columns = first_piece.strides[0] < first_piece.strides[1]
        space = np.empty((2 * heads + 1, *(first_piece.T if by_columns else first_piece).shape))
        space = space.mT if by_columns else space
        self.buffers, self.rounders = list(space[heads:]), list(space[:heads])
        # What a head leaves has at most half a unit in each entry, which bounds the norm of the next head.
        shrink = 2.0 ** (len(first_piece).bit_length() // 2 - HEAD_BITS)
        for level, rounder in enumerate(self.rounders):
            rounder[:] = self.bounds.T * (ROUNDER * shrink**level)  # in full: NumPy is slow to broadcast short rows
        self.parts: list[Array] = []

    def load(self, piece: Array) -> None:
        height = len(piece)
        *heads, tail = (buffer[:height] for buffer in self.buffers)
        for head, rounder in zip(heads, self.rounders, strict=True):
            np.add(piece, rounder[:height], out=head)
            head -= rounder[:height]
            piece = np.subtract(piece, head, out=tail)
        self.parts = [*heads, piece]

    def cut_coefficients(self, w: Pair) -> list[Pair]:
        return self._cut(w, lambda rest: power_above((np.abs(rest) * self.bounds).sum(axis=0)) / self.bounds)

    def add_product(self, start: Array, coefficients: list[Pair]) -> Pair:
        """start + X w, for w as `cut_coefficients` gives it."""
        return two_sum(*_accumulate(start, self.parts, coefficients))

    def add_transposed_product(self, start: Array, r: Pair) -> Pair:
        """start + Xᵀ r"""
        slices = self._cut(r, lambda rest: power_above(column_norms(rest)))
        return _accumulate(start, [part.T for part in self.parts], slices)

    def _cut(self, value: Pair, bound: Callable[[Array], Array]) -> list[Pair]:
        """Entry k holds head k (entry 0 has none) and all that is left after it."""
        rest, low = value
        slices = [(rest, rest)]
        for _ in self.rounders:
            rounder = bound(rest) * ROUNDER
            head = (rest + rounder) - rounder
            rest = rest - head
            slices.append((head, rest + low))
        return slices


def precise_product(X: Array, norms: Array, w: Pair) -> Array:
    """Xw, rounded once. `norms` bound those of the columns of X."""
    splitter = Splitter(X, norms, heads=1)
    splitter.load(X)
    return splitter.add_product(np.zeros(1), splitter.cut_coefficients(w))[0]


def _accumulate(total: Array, parts: Sequence[Array], slices: Sequence[Pair]) -> Pair:
    """Add up the exact products of the large slices, and the rounded products of all that is smaller."""
    small = parts[-1] @ slices[0][1]
    for level, part in enumerate(parts[:-1]):
        used = slices[1 : len(slices) - level]
        small += part @ used[-1][1]
        for head, _ in used:
            total, error = two_sum(total, part @ head)
            small += error
    return total, small
