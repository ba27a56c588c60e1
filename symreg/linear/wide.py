"""Far more columns than rows: w = Xᵀz with (XXᵀ + λW⁻¹) z = y, which is the same refinement on Xᵀ."""

import operator

import numpy as np

from symreg.arrays import Array
from symreg.linear import factors
from symreg.linear.moments import in_range, measure
from symreg.linear.precise import column_norms, precise_product
from symreg.linear.refinement import NormalEquations, refine
from symreg.linear.rows import SMALL_ENTRIES, Block, Rows
from symreg.linear.solve import Solution


def solve_wide(block: Block, ridge: Array) -> Solution | None:
    """None unless X is large and wide, its rows independent and its ridge even. The general routine does the rest."""
    count, width = block.X.shape
    if count >= width or block.X.size <= SMALL_ENTRIES or np.ptp(ridge):
        return None
    weights = np.ones(count) if block.weights is None else block.weights[:, 0].astype(np.float64)
    if not 0 < weights.min() <= weights.max() < np.inf:
        return None
    y, dual_ridge = block.y.astype(np.float64), ridge[0] / weights
    rows = Rows.of_block(Block(block.X.T, np.zeros((width, y.shape[1]))))
    with np.errstate(all="ignore"):
        moments = measure(rows, with_gram=True)
        factor = (
            factors.from_gram(moments.gram, dual_ridge) if in_range(moments.squares, column_norms(y) ** 2) else None
        )
        if factor is None or not (ridge[0] or _leading_columns_span(block)):
            return None
        norms = np.sqrt(moments.plain_squares)
        z, _ = refine(NormalEquations(rows, dual_ridge, norms, factor, offset=y), factor.root @ (factor.root.T @ y))
    parts: list[Array] = rows.fold(lambda piece: [precise_product(piece.X, norms, z)], operator.add)
    squares = weights @ (dual_ridge[:, None] * z[0]) ** 2
    return Solution(np.vstack(parts), () if ridge[0] else tuple(range(count, width)), squares)


def _leading_columns_span(block: Block) -> bool:
    """If so, all the later ones are rightly named as dependent."""
    square = block.X[:, : len(block.X)].astype(np.float64)
    return factors.from_gram(square.T @ square, np.zeros(len(square))) is not None
