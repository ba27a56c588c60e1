"""What a generated module has in place of the parts of `routines` that need the rest of this package."""

from typing import Any

import numpy as np

Array = np.ndarray
EPS = np.finfo(np.float64).eps


class FormulaError(ValueError):
    """The formula does not hold for this data."""


def least_squares(X: Any, y: Any, ridge: Any = 0.0, weights: Any = 1.0, *, names: Any = None) -> Any:
    """(XᵀWX + Λ)⁻¹XᵀWy, for the diagonals of W and Λ. If that lacks rank, the solution of least norm."""
    if np.min(ridge) < 0 or np.min(weights) < 0:
        raise FormulaError("a weight or a penalty is negative")
    width = X.shape[1]
    A = np.vstack([(X.T * np.sqrt(weights)).T, np.sqrt(ridge) * np.eye(width)])
    b = np.concatenate([(y.T * np.sqrt(weights)).T, np.zeros((width, *y.shape[1:]))])
    lengths = np.linalg.norm(A, axis=0)  # so that units are not mistaken for a lack of rank
    w, _, rank, _ = np.linalg.lstsq(A / np.where(lengths, lengths, 1), b, rcond=None)
    return (w.T / lengths).T if rank == width else np.linalg.lstsq(A, b, rcond=None)[0]
