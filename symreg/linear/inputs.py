"""Least squares on what users pass: lists, arrays, data frames and Dask arrays."""

import inspect
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from symreg.arrays import Array, as_array, as_real, column_names, flattened, is_dask, require_aligned, require_real
from symreg.errors import SymregError
from symreg.linear.rows import SMALL_ENTRIES, Block, Rows
from symreg.linear.single import solve_by_single_precision
from symreg.linear.small import solve_small
from symreg.linear.solve import Solution, solve_rows
from symreg.linear.wide import solve_wide

MOST_NAMED = 10


class RankWarning(UserWarning):
    """The design lacks rank, so many solutions fit equally well."""


def least_squares(
    X: Any, y: Any, *, weights: Any = None, ridge: Any = 0.0, names: tuple[str, str, str] = ("X", "y", "weights")
) -> Array:
    """(XᵀWX + Λ)⁻¹XᵀWy for W = diag(weights) and Λ = diag(ridge), where `ridge` is one number or one a column.

    The result is 1-D if y is, and otherwise has a column for each of y's. Messages call the arguments by `names`.
    """
    design, sides = _real(names[0], X), _real(names[1], y)
    if hasattr(X, "iloc") or hasattr(y, "iloc"):
        require_aligned(dict(zip(names, (X, y, weights), strict=True)))
    is_plain = weights is None and isinstance(ridge, int | float) and not ridge
    if is_plain and _is_small(design, sides) and (coef := solve_small(design, sides)) is not None:
        return coef
    arrays = [design, sides] if weights is None else [design, sides, flattened(names[2], _real(names[2], weights))]
    solution = _solve([array.reshape(-1, 1) if array.ndim == 1 else array for array in arrays], ridge, names)
    if solution.dependent:
        labels = column_names(X) or [f"{index}" for index in range(len(solution.coef))]
        message = f"{names[0]} {describe_dependence(solution.dependent, labels)}"
        warn_of_rank(message if column_names(X) else f"{message} (columns count from 0)")
    return solution.coef[:, 0] if sides.ndim == 1 else solution.coef


def has_full_rank(X: Array) -> bool:
    return not _solve([X, np.ones((len(X), 1))], 0.0, ("the matrix", "", "")).dependent


def _is_small(X: Any, y: Any) -> bool:
    is_in_memory = type(X) is type(y) is np.ndarray
    return is_in_memory and X.ndim == 2 and y.shape == X.shape[:1] and X.shape[1] ** 2 <= X.size <= SMALL_ENTRIES


def ridge_by_column(ridge: Any, width: int) -> Array:
    values = as_array("ridge", ridge)
    if values.ndim and values.shape != (width,):
        raise SymregError(f"ridge must be one number, or one for each of the {width} columns")
    if values.min() < 0:
        raise SymregError(f"ridge must not be negative, but is {values.min():g}")
    return np.full(width, values)


def describe_dependence(dependent: Sequence[int], labels: Sequence[str]) -> str:
    named = ", ".join(labels[index] for index in dependent[:MOST_NAMED])
    if len(dependent) > MOST_NAMED:
        named += f" and {len(dependent) - MOST_NAMED} more"
    cause = f"column {named} depends" if len(dependent) == 1 else f"columns {named} depend"
    rank = f"has rank {len(labels) - len(dependent)}, not {len(labels)}"
    return f"{rank}: {cause} linearly on the others, so this is the solution of least norm"


def warn_of_rank(message: str) -> None:
    """Point the warning at the user's own line, however deep in the package it arose."""
    package, level, frame = str(Path(__file__).parents[1]), 1, inspect.currentframe()
    while frame and frame.f_code.co_filename.startswith((package, "<lambdifygenerated")):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, RankWarning, stacklevel=level)


def _real(name: str, value: Any) -> Any:
    if type(value) is np.ndarray and value.dtype == np.float64 and value.ndim in (1, 2) and value.size:
        return value
    if not is_dask(value):
        value = as_real(name, value)
    elif np.isnan(value.shape).any():
        value = value.copy().compute_chunk_sizes()
    require_real(name, value.dtype)
    if value.ndim not in (1, 2):
        raise SymregError(f"{name} must be a vector or a matrix, but has {value.ndim} axes")
    if not value.size:
        raise SymregError(f"{name} is empty")
    return value


def _solve(arrays: list[Any], ridge: Any, names: tuple[str, str, str]) -> Solution:
    count, width = arrays[0].shape
    for name, array in zip(names, arrays, strict=False):
        if len(array) != count:
            raise SymregError(f"{names[0]} has {count:,} rows, but {name} has {len(array):,}")
    penalties = ridge_by_column(ridge, width)
    if any(map(is_dask, arrays)):
        from symreg.linear.cluster import cluster_source

        return solve_rows(Rows(count, width, cluster_source(*arrays), names), penalties)
    block = Block(*arrays)
    quick = solve_wide(block, penalties) or solve_by_single_precision(block, penalties)
    return quick or solve_rows(replace(Rows.of_block(block), names=names), penalties)
