"""Turning what users pass as numbers into arrays. Results are read-only, so an input is never changed."""

from collections.abc import Mapping
from itertools import combinations
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symreg.errors import SymregError

Array = NDArray[np.float64]
EPS = float(np.finfo(np.float64).eps)


def as_array(name: str, value: Any) -> Array:
    """A finite float64 number, vector or matrix, in the shape that it came in."""
    array = as_real(name, value).astype(np.float64, copy=False)
    if fault := first_fault(name, array):
        raise SymregError(fault)
    array.flags.writeable = False
    return array


def as_vector(name: str, value: Any) -> Array:
    """A finite 1-D array, from a flat sequence or a single column."""
    return flattened(name, as_array(name, value))


def as_real(name: str, value: Any) -> NDArray[Any]:
    """A view of real numbers in their own type, not yet checked to be finite: large input is not copied."""
    if hasattr(value, "toarray"):
        raise SymregError(f"{name} is a sparse matrix: pass {name}.toarray()")
    parts = value if isinstance(value, list | tuple) else [value]
    try:
        if any(isinstance(part, np.ndarray) and hasattr(part, "mask") for part in parts):
            value = np.ma.asarray(value, dtype=np.float64).filled(np.nan)
        array = np.asarray(value)
    except ValueError as error:
        raise SymregError(f"the rows of {name} are not all of one length") from error
    if array.ndim > 2:
        raise SymregError(f"{name} has {array.ndim} axes, but must be a number, a vector or a matrix")
    if array.dtype.kind in "OUS":
        array = _from_objects(name, np.asarray(value, dtype=object))
    require_real(name, array.dtype)
    view = array.view()
    view.flags.writeable = False
    return view


def require_real(name: str, dtype: np.dtype[Any]) -> None:
    if dtype.kind not in "biuf":
        raise SymregError(f"{name} must hold real numbers, not {dtype}")


def flattened(name: str, array: Any) -> Any:
    if array.ndim == 2 and array.shape[1] != 1:
        raise SymregError(f"{name} must be a vector, but is {array.shape[0]}×{array.shape[1]}")
    return array.reshape(-1)


def is_dask(value: Any) -> bool:
    return hasattr(value, "dask") and hasattr(value, "chunks")


def column_names(value: Any) -> tuple[str, ...]:
    """The names of a data frame's columns; none for anything else."""
    return tuple(map(str, getattr(value, "columns", ())))


def require_aligned(values: Mapping[str, Any], *, strictly: bool = False) -> None:
    """Rows are paired by position. Where pandas would pair them otherwise, either may be what was meant.

    Labels that differ are a sign that position is meant, as for a lag, unless they are to agree `strictly`.
    """
    indexes = [(name, value.index) for name, value in values.items() if hasattr(value, "iloc")]
    for (first, labels), (second, others) in combinations(indexes, 2):
        if len(labels) != len(others) or labels.equals(others):
            continue
        if (is_shuffled := set(labels) == set(others)) or (strictly and set(labels) & set(others)):
            raise SymregError(
                f"{first} and {second} have {'the' if is_shuffled else 'some of the'} same row labels in different "
                "orders. To pair rows by label, use .reindex(); by position, .reset_index(drop=True)"
            )


def first_fault(name: str, array: NDArray[Any], first_row: int = 0) -> str | None:
    """A message about the first NaN or infinity, if there is one."""
    finite = np.isfinite(array)
    if finite.all():
        return None
    index = np.unravel_index(np.argmin(finite), array.shape)
    return f"{name} has {'NaN' if np.isnan(array[index]) else 'infinity'}{_place(index, array.shape, first_row)}"


def _place(index: tuple[Any, ...], shape: tuple[int, ...], first_row: int = 0) -> str:
    if not index:
        return " as its value"
    column = f", column {index[1]}" if len(index) == 2 and shape[1] > 1 else ""
    return f" in row {index[0] + first_row}{column} (counting from 0)"


def _from_objects(name: str, cells: NDArray[Any]) -> Array:
    """Fractions, decimals, huge integers and mixed data frames arrive as objects. Text is never read as a number."""
    array = np.empty(cells.shape)
    for index, cell in np.ndenumerate(cells):
        try:
            if not (isinstance(cell, Number) or hasattr(cell, "__float__")) or isinstance(cell, str | bytes):
                raise TypeError
            array[index] = float(cell)
        except (TypeError, OverflowError) as error:
            found = f"{cell!r:.40}{_place(index, cells.shape)}"
            raise SymregError(f"{name} has {found}, which is not a floating-point number") from error
    return array
