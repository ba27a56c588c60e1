"""Solving a model, in floating point or in fractions."""

from dataclasses import dataclass, replace
from fractions import Fraction
from math import lcm
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symreg.arrays import EPS
from symreg.errors import LimitError
from symreg.linear import Block, Rows, solve_rows
from symreg.linear.precise import column_norms
from symreg.regression.model import Model

MOST_EXACT_COLUMNS = 40
MOST_EXACT_BITS = 12_000  # about 3,600 digits in a coefficient, which Python still agrees to print


@dataclass(frozen=True)
class Estimates:
    """`unit_errors` are the standard errors for residuals of variance 1. `has_constant` says how R² is centred."""

    coef: NDArray[Any]
    dependent: tuple[int, ...]
    squares: Any
    unit_errors: NDArray[np.float64]
    has_constant: bool


def estimate(model: Model, ridge: NDArray[Any]) -> Estimates:
    """Without an intercept the columns may still add up to a constant, which shows if ones are fitted beside y."""
    design = model.design
    rows = Rows.from_blocks(model.table.count, len(design.names), model.blocks)
    if not design.has_intercept:
        rows = rows.changed(_with_ones, rows.width)
    solution = solve_rows(replace(rows, names=("the design", model.response, "weights")), ridge, with_root=True)
    assert solution.root is not None
    has_constant = design.has_intercept or solution.squares[1] <= (8 * EPS) ** 2 * model.sums.weight
    scale = np.abs(solution.root).max(axis=1, initial=np.finfo(np.float64).tiny)
    unit_errors = column_norms(solution.root.T / scale) * scale
    return Estimates(solution.coef[:, 0], solution.dependent, solution.squares[0], unit_errors, bool(has_constant))


def _with_ones(block: Block) -> Block:
    return replace(block, y=np.hstack([block.y, np.ones_like(block.y)]))


def estimate_exactly(model: Model, ridge: NDArray[Any]) -> Estimates:
    """The normal equations as they stand. With B a basis of the columns of G, G⁺ = B (BᵀGB)⁻¹ Bᵀ."""
    from flint import fmpq, fmpq_mat

    def matrix(values: NDArray[Any]) -> Any:
        return fmpq_mat([[fmpq(value.numerator, value.denominator) for value in row] for row in values])

    def array(values: Any) -> NDArray[Any]:
        fractions = [Fraction(int(value.p), int(value.q)) for value in values.entries()]
        return np.array(fractions, dtype=object).reshape(values.nrows(), values.ncols())

    width = len(model.design.names)
    if width > MOST_EXACT_COLUMNS:
        raise LimitError(f"an exact fit may have {MOST_EXACT_COLUMNS} coefficients, and this has {width}")
    blocks = list(model.blocks())
    data = np.vstack([np.hstack([block.X, block.y, block.y * 0 + 1]) for block in blocks])
    weights = np.vstack([block.y * 0 + 1 if block.weights is None else block.weights for block in blocks])
    _require_short(np.hstack([data, weights]))
    products = array(matrix(data.T) * matrix(data * weights))
    gram, cross = products[:width, :width] + np.diag(ridge), products[:width, width:]
    echelon, rank = matrix(gram).rref()
    pivots = [int(np.argmax(row != 0)) for row in array(echelon)[:rank]]
    if rank == width:
        inverse = array(matrix(gram).inv())
    else:
        basis = matrix(gram[:, pivots])
        inverse = array(basis * (basis.transpose() * matrix(gram) * basis).inv() * basis.transpose())
    coef = inverse @ cross
    squares = products.diagonal()[width:] - (coef * (cross + ridge[:, None] * coef)).sum(axis=0)
    if max(np.abs(coef).max(), inverse.max()) > 1e300:
        raise LimitError("the coefficients or their variances are too large to show as decimals: rescale the columns")
    unit_errors = inverse.diagonal().astype(np.float64) ** 0.5
    dependent = tuple(index for index in range(width) if index not in pivots)
    return Estimates(coef[:, 0], dependent, squares[0], unit_errors, model.design.has_intercept or not squares[1])


def _require_short(data: NDArray[Any]) -> None:
    """A coefficient's length is at most about twice the sum of the columns' lengths over common denominators."""
    bits = 0
    for column in data.T:
        denominator = 1
        for value in column:
            denominator = lcm(denominator, value.denominator)
            if denominator.bit_length() > MOST_EXACT_BITS:
                break
        bits += 2 * int(np.abs(column).max() * denominator).bit_length()
    if bits > MOST_EXACT_BITS:
        raise LimitError("the exact coefficients would have thousands of digits: fit without exact")
