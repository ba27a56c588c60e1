"""Roots of the inverse: matrices T with TTᵀ ≈ (XᵀWX + Λ)⁻¹, from Cholesky's factor or from blocked QR."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from symreg.arrays import EPS, Array
from symreg.linear.precise import column_norms
from symreg.linear.rows import Pieces, Rows

# Cholesky often succeeds on a singular matrix, so its result is used only below this condition.
CHOLESKY_LIMIT = 1e12


@dataclass(frozen=True)
class Factor:
    """`condition` is the trace of the inverse once columns have unit `norms`; TTᵀ is wrong by about `error`."""

    root: Array
    norms: Array
    condition: float
    error: float


def from_gram(gram: Array, ridge: Array) -> Factor | None:
    """None if the columns are too near dependence for the Gram matrix to tell. Overwrites `gram`."""
    gram.flat[:: len(gram) + 1] += ridge
    norms = np.sqrt(gram.diagonal())
    try:
        root = inverse_root(gram)
    except np.linalg.LinAlgError:
        return None
    condition = _condition(root, norms)
    return Factor(root, norms, condition, EPS * condition) if condition < CHOLESKY_LIMIT else None


def from_triangle(triangle: Array) -> Factor:
    norms = column_norms(triangle)
    root = _invert_triangle(triangle.copy())
    condition = _condition(root, norms)
    return Factor(root, norms, condition, 4 * EPS * condition**0.5)


def _condition(root: Array, norms: Array) -> float:
    return float(np.einsum("ij,ij->i", root, root) @ norms**2)


def inverse_root(gram: Array) -> Array:
    return _invert_triangle(np.asarray(np.linalg.cholesky(gram), dtype=np.float64).T)


def _invert_triangle(upper: Array) -> Array:
    """In place, by halves. SciPy takes longer to import than most fits take, and its threads fight with NumPy's."""
    half = len(upper) // 2
    if half < 32:
        upper[:] = np.linalg.inv(upper)
    else:
        first, second = _invert_triangle(upper[:half, :half]), _invert_triangle(upper[half:, half:])
        upper[:half, half:] = -(first @ upper[:half, half:]) @ second
    return upper


def triangle_of(rows: Rows, ridge: Array) -> Array:
    """The leading rows of R in the QR factorisation of [√W X, √W y], with [√Λ, 0] below it."""
    width = rows.width

    def merge(upper: Array, lower: Array) -> Array:
        return upper_factor(np.vstack([upper, lower]), width)

    def of_block(pieces: Pieces) -> Array:
        return reduce(merge, (upper_factor(piece.weighted(np.hstack([piece.X, piece.y])), width) for piece in pieces))

    triangle = rows.reduce(of_block, merge, least_height=8 * width)
    if not ridge.any():
        return triangle
    return merge(triangle, np.eye(width, triangle.shape[1]) * np.sqrt(ridge)[:, None])


def upper_factor(matrix: Array, height: int) -> Array:
    return np.asarray(np.linalg.qr(matrix, mode="r"))[:height]
