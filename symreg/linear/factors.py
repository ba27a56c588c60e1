"""Roots of the inverse: matrices T with TTᵀ ≈ (XᵀWX + Λ)⁻¹, from Cholesky's factor or from blocked QR."""

from dataclasses import dataclass
from functools import reduce

import numpy as np

from symreg.arrays import EPS, Array
from symreg.linear.moments import Moments
from symreg.linear.precise import column_norms
from symreg.linear.rows import SMALL_ENTRIES, Block, Pieces, Rows

# Cholesky often succeeds on a singular matrix, so its result is used only below this condition.
CHOLESKY_LIMIT = 1e12
SHORT = 1e-4  # an eigenvalue of the Gram matrix of unit columns; those above it are known to twelve digits
TALL = 8  # rows for each column, from which on work on square matrices is small beside a pass over the data


@dataclass(frozen=True)
class Factor:
    """`condition` is the trace of the inverse once columns have unit `norms`; TTᵀ is wrong by about `error`."""

    root: Array
    norms: Array
    condition: float
    error: float


def from_gram(gram: Array, ridge: Array) -> Factor | None:
    """None if the columns are too near dependence for the Gram matrix to tell."""
    diagonal = gram.diagonal().copy()
    norms = np.sqrt(diagonal + ridge)
    np.fill_diagonal(gram, diagonal + ridge)  # for the time being, since a copy would be most of the memory used
    try:
        root = inverse_root(gram)
    except np.linalg.LinAlgError:
        return None
    finally:
        np.fill_diagonal(gram, diagonal)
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


def triangle_of(rows: Rows, moments: Moments, ridge: Array) -> Array:
    """The leading rows of R in the QR factorisation of [√W X, √W y], with [√Λ, 0] below it."""
    width = rows.width

    def merge(upper: Array, lower: Array) -> Array:
        return upper_factor(np.vstack([upper, lower]), width)

    def of_block(pieces: Pieces) -> Array:
        return reduce(merge, (upper_factor(piece.weighted(np.hstack([piece.X, piece.y])), width) for piece in pieces))

    if moments.gram.size and rows.count >= max(TALL * (width + len(moments.y_squares)), SMALL_ENTRIES / width):
        triangle = upper_factor(_gram_root(rows, moments), width)
    else:
        triangle = rows.reduce(of_block, merge, least_height=8 * width)
    if not ridge.any():
        return triangle
    return merge(triangle, np.eye(width, triangle.shape[1]) * np.sqrt(ridge)[:, None])


def _gram_root(rows: Rows, moments: Moments) -> Array:
    """A square matrix that stands for [√W X, √W y] as well as R does, at a fraction of the cost.

    The Gram matrix has lost only the directions in which X is short. Its errors are relative to the columns' norms, so
    along its own eigenvectors, where those directions are columns, they can be measured again to full precision.
    """
    norms = np.sqrt(moments.squares)
    units = np.where(norms > 0, norms, 1)[:, None]
    values, vectors = np.linalg.eigh(moments.gram / units / units.T)
    axes, short = vectors / units, int((values < SHORT).sum())

    def products(piece: Block) -> Array:
        along = piece.X @ axes[:, :short]
        weighted = (along if piece.weights is None else along * piece.weights).T
        return np.hstack([weighted @ along, weighted @ piece.X @ axes[:, short:], weighted @ piece.y])

    # Only the columns of X matter, so any matrix above yᵀWy can stand in for that.
    gram = np.diag(np.concatenate([values, len(moments.y_squares) * moments.y_squares]))
    gram[: rows.width, rows.width :] = axes.T @ moments.cross
    gram[:short] = rows.total(products)
    lengths = np.sqrt(gram.diagonal())
    divisors = np.where(lengths > 0, lengths, 1)
    values, turned = np.linalg.eigh(gram / divisors / divisors[:, None], UPLO="U")
    root = np.sqrt(np.maximum(values, 0))[:, None] * turned.T * lengths
    root[:, : rows.width] = root[:, : rows.width] @ vectors.T * norms
    return root


def upper_factor(matrix: Array, height: int) -> Array:
    return np.asarray(np.linalg.qr(matrix, mode="r"))[:height]
