"""Iterative refinement: w ← w + TTᵀ(XᵀW(y − Xw) − Λw), with the bracket to more than double precision.

The root T only sets the speed. The answer is fixed by the bracket, which is computed from the data as stored.
"""

from dataclasses import dataclass
from itertools import chain

import numpy as np

from symreg.arrays import EPS, Array
from symreg.linear import precise
from symreg.linear.factors import CHOLESKY_LIMIT, Factor, inverse_root
from symreg.linear.moments import gram_of
from symreg.linear.precise import Pair, Slicer, column_norms, precise_product
from symreg.linear.rows import Block, Pieces, Rows

MOST_PASSES = 30
SMALL_ENTRIES = 20_000  # up to here the greatest precision costs next to nothing


@dataclass(frozen=True)
class Effort:
    """How many heads the products use, and the error in Xw, relative to its terms, at which to stop."""

    heads: int
    goal: float


PLAIN, SPLIT, THOROUGH = Effort(0, EPS), Effort(1, EPS * 2.0**-10), Effort(2, EPS * 2.0**-45)


@dataclass(frozen=True)
class Problem:
    """A problem of full rank. `plain_norms` are those of the columns of X without weights or ridge.

    `pull` is added to the right side of the normal equations.
    """

    rows: Rows
    ridge: Array
    plain_norms: Array
    factor: Factor
    pull: Array | None = None

    @property
    def effort(self) -> Effort:
        if self.rows.count * self.rows.width <= SMALL_ENTRIES or self.factor.condition >= CHOLESKY_LIMIT:
            return THOROUGH
        return PLAIN if self.factor.condition < 10 * self.rows.width else SPLIT


def refine(problem: Problem, start: Array) -> tuple[Pair, Array]:
    """The coefficients, and the weighted sum of squared residuals of each right-hand side."""
    factor, ridge = problem.factor, problem.ridge[:, None]
    reach = column_norms(factor.root.T)[:, None]  # how far a unit of error in Xw can move each coefficient
    w, previous = (start, np.zeros_like(start)), np.full(start.shape[1], np.inf)
    for _ in range(MOST_PASSES):
        gradient, squares = _gradient(problem, w)
        if ridge.any():
            gradient = precise.add(gradient, precise.times(w, -ridge))
        if problem.pull is not None:
            gradient = precise.add(gradient, (problem.pull, np.zeros(1)))
        whitened = factor.root.T @ (gradient[0] + gradient[1])
        step, size = factor.root @ whitened, column_norms(whitened)
        squares = squares - size**2 - (ridge * step * (2 * w[0] + step)).sum(axis=0)
        w = precise.add(w, (step, np.zeros_like(step)))
        error, floor = factor.error * size, problem.effort.goal * (factor.norms @ np.abs(w[0]))
        settled = (error * reach <= EPS / 16 * np.abs(w[0])).all(axis=0) | (error <= floor) | (size > 0.9 * previous)
        if settled.all():
            break
        previous = np.where(settled, 0, size)
    # A coefficient that the last step all but cancelled, to far below rounding, is on its way to exactly zero.
    vanishing = (np.abs(w[0]) <= np.abs(step)) & (np.abs(w[0]) <= 64 * reach * floor) & (problem.effort is THOROUGH)
    return (np.where(vanishing, 0.0, w[0]), w[1]), np.maximum(squares, 0)


def _gradient(problem: Problem, w: Pair) -> tuple[Pair, Array]:
    """XᵀWr and rᵀWr for r = y − Xw, in one pass."""
    norms, heads = problem.plain_norms, problem.effort.heads

    def plainly(piece: Block) -> tuple[Pair, Array]:
        residual = piece.y - piece.X @ w[0]
        weighted = residual if piece.weights is None else residual * piece.weights
        return (piece.X.T @ weighted, np.zeros_like(w[0])), np.einsum("ij,ij->j", residual, weighted)

    def precisely(pieces: Pieces) -> tuple[Pair, Array]:
        first = next(pieces)
        slicer = Slicer(first.X, norms, heads)
        minus_w = slicer.cut_coefficients((-w[0], -w[1]))
        high, low, squares = np.zeros_like(w[0]), np.zeros_like(w[0]), np.zeros(w[0].shape[1])
        for piece in chain([first], pieces):
            slicer.load(piece.X)
            residual = slicer.add_product(piece.y, minus_w)
            weighted = residual if piece.weights is None else precise.times(residual, piece.weights)
            high, small = slicer.add_transposed_product(high, weighted)
            low += small
            squares += np.einsum("ij,ij->j", residual[0], weighted[0])
        return (high, low), squares

    def merge(a: tuple[Pair, Array], b: tuple[Pair, Array]) -> tuple[Pair, Array]:
        return precise.add(a[0], b[0]), a[1] + b[1]

    return problem.rows.reduce(precisely, merge) if heads else problem.rows.fold(plainly, merge)


def sharpened_root(problem: Problem) -> Array:
    """A root good enough for standard errors. XT is nearly orthonormal, so its own Gram matrix loses nothing."""
    root, norms, thorough = problem.factor.root, problem.plain_norms, problem.effort is THOROUGH
    if problem.factor.condition < 1e4 and not thorough:
        return root

    def of_piece(piece: Block) -> Array:
        product = precise_product(piece.X, norms, (root, np.zeros(1))) if thorough else piece.X @ root
        return gram_of(piece.weighted(product))

    gram = problem.rows.total(of_piece) + root.T @ (problem.ridge[:, None] * root)
    return root @ inverse_root(gram)
