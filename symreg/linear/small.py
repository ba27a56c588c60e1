"""A small problem of full rank, in as few NumPy calls as give every digit: at this size the calls are the whole cost.

It is one step of `refinement`, with the heads and tails of `precise`, for one right-hand side.
"""

from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symreg.arrays import Array

# Adding and subtracting this multiple of a norm leaves a head of 24 to 26 bits, so products of heads are exact.
ROUNDER = 2.0**28
TAIL = 2.0**-21  # about the size of a tail, relative to the whole
MOST_CONDITION = 1e10
MOST_ERROR = 16  # as estimated, in units of the last place of each coefficient


@np.errstate(all="ignore")
def solve_small(X: NDArray[Any], y: NDArray[Any]) -> Array | None:
    """None unless each coefficient comes out accurate, and so for NaN, extreme scales, lack of rank or an exact 0."""
    count, width = X.shape
    data = np.empty((width + 1, count))  # transposed, since NumPy is slow to broadcast along short rows
    data[:width], data[width] = X.T, y
    gram = data.dot(data.T)
    try:
        inverse = np.linalg.inv(gram[:width, :width])
    except np.linalg.LinAlgError:
        return None
    w = np.empty(width + 1)  # with −1 for y, so that w·data is the residual
    w[:width], w[width] = inverse.dot(gram[width, :width]), -1
    norms = np.sqrt(gram.diagonal())
    size = float(abs(w).dot(norms))

    rounder = (ROUNDER * norms)[:, None]
    head = data + rounder
    head -= rounder
    tail = np.subtract(data, head, data)
    rounder = ROUNDER * size / norms
    w_head = w + rounder - rounder
    exact, rest = w_head.dot(head), (w - w_head).dot(head) + w.dot(tail)
    residual = exact + rest
    misfit = sqrt(residual.dot(residual))
    residual_head = residual + ROUNDER * misfit - ROUNDER * misfit
    gradient = (head.dot(residual_head) + (head.dot(exact - residual_head + rest) + tail.dot(residual)))[:width]
    step = inverse.dot(gradient)
    coef: Array = w[:width] - step

    variances, lengths = inverse.diagonal().tolist(), norms.tolist()
    condition = sum([abs(variance) * length * length for variance, length in zip(variances, lengths, strict=False)])
    if not (condition < MOST_CONDITION and 1e-60 < min(lengths) <= max(lengths) < 1e60):
        return None
    error = (TAIL * (size + sqrt(condition) * misfit) + condition * sqrt(abs(step.dot(gradient)))) / MOST_ERROR
    for value, variance in zip(coef.tolist(), variances, strict=True):
        if not value * value > error * error * variance > 0:
            return None
    return coef
