"""Designs that lack rank: which columns depend on the others, how, and the solution of least norm.

The usual truncated SVD mixes columns of all scales, so that a timestamp ruins it. Here the dependent columns are
regressed on a basis, X_N = X_B C, to full precision. Then every solution has w_B + C w_N = b, the fit on the basis.
"""

import numpy as np
from numpy.typing import NDArray

from symreg.arrays import EPS, Array
from symreg.linear.factors import Factor
from symreg.linear.precise import column_norms

Indices = NDArray[np.intp]


def tolerance(count: int, width: int) -> float:
    """Singular values of unit columns below this are rounding, of the data or of a QR in pieces of bounded height."""
    return EPS * (2 * width**0.5 + min(count, 1 << 16) ** 0.5)


def choose_basis(triangle: Array, units: Array, noise: float) -> tuple[Indices, Indices]:
    """Independent columns to compute with, and the columns to name as dependent: the later, given a choice."""
    norms = column_norms(triangle)
    unit_columns = triangle / np.where(norms > 0, norms, 1)
    width = len(norms)
    values = np.linalg.svd(unit_columns, compute_uv=False)
    rank = int((values > noise * values[0]).sum())
    if rank in (0, width):
        return np.arange(rank), np.arange(rank, width)
    import scipy.linalg

    row_space = np.linalg.svd(unit_columns, full_matrices=False)[2][:rank]

    def pivots(preference: Array) -> Indices:
        """A preference may span only so much that it cannot lift the noise in `row_space` above its signal."""
        span = (noise * values[0] / values[rank - 1]) ** -0.5
        weights = span ** ((preference - preference.max()) / max(np.ptp(preference), np.log(span)))
        order: Indices = scipy.linalg.qr(row_space * weights, mode="r", pivoting=True)[1]
        return order

    # On a basis of large columns C is small, so little cancels in the solution of least norm.
    sizes = np.log(np.where(norms > 0, norms, norms.max())) + np.log(units)
    return np.sort(pivots(sizes)[:rank]), np.sort(pivots(np.linspace(0, -100.0 * width, width))[rank:])


def without_noise(relations: Array, factor: Factor, noise: float) -> Array:
    """Zero the entries of C that only fit rounding errors, which a huge coefficient elsewhere would magnify."""
    sensitivity = column_norms(factor.root.T)
    cleaned = relations.copy()
    allowances = noise * (factor.norms @ np.abs(relations))
    negligible = np.abs(relations) <= sensitivity[:, None] * allowances
    for column in np.flatnonzero(negligible.any(axis=0)):
        relation, unused, allowance = cleaned[:, column], negligible[:, column], allowances[column]
        if factor.norms[unused] @ np.abs(relation[unused]) > allowance:
            # The entries cancel one another, so the rest must take over their part, at the least cost in fit.
            scales = sensitivity[unused]
            shift = np.linalg.lstsq(factor.root[unused] / scales[:, None], relation[unused] / scales)[0]
            if np.linalg.norm(shift) > allowance:
                continue
            relation -= factor.root @ shift
        relation[unused] = 0
    return cleaned


def least_norm(basis: Indices, others: Indices, relations: Array, on_basis: Array) -> Array:
    """The w of least norm with w[basis] + relations · w[others] = on_basis, for each column of `on_basis`."""
    w = np.zeros((len(basis) + len(others), on_basis.shape[1]))
    w[basis] = on_basis
    involved = relations.any(axis=1)
    if involved.any():
        equations = np.hstack([np.eye(involved.sum()), relations[involved]])
        w[np.concatenate([basis[involved], others])] = _shortest_solution(equations, on_basis[involved])
    return w


def _shortest_solution(equations: Array, targets: Array) -> Array:
    """QR with sorted rows and pivoted columns is stable row by row, so unknowns may differ widely in scale."""
    import scipy.linalg

    order = np.argsort(-np.abs(equations).max(axis=0), kind="stable")
    q, r, pivots = scipy.linalg.qr(equations.T[order], mode="economic", pivoting=True, check_finite=False)
    solution = np.zeros((len(order), targets.shape[1]))
    for _ in range(2):
        left = (targets - equations @ solution)[pivots]
        solution[order] += q @ scipy.linalg.solve_triangular(r, left, trans="T", check_finite=False)
    return solution
