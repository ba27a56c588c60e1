"""What a Hessian says about the step to take, and about the directions in which the loss is level or falls."""

import numpy as np
import scipy

from symreg.arrays import Array
from symreg.errors import SymregError

MOST_UNKNOWNS = 5_000  # each step of Newton's method factors a square matrix of this size
FLAT = 1e-14  # a curvature this far below the largest is rounding error


class ConvergenceError(SymregError):
    """No minimum was found."""


class UnboundedError(ConvergenceError):
    """The loss has no least value, so its greatest may be what is wanted."""


class Curvature:
    """A Hessian in units that make its diagonal 1, so that no decision depends on the units of the data.

    Negative curvature is taken as positive, which makes every step go downhill.
    """

    def __init__(self, hessian: Array) -> None:
        if not np.isfinite(hessian).all():
            raise ConvergenceError("the loss has no finite second derivative at a point on the way: try another start")
        sizes = np.abs(hessian.diagonal())
        self.units = np.sqrt(np.where(sizes > 1e-300, sizes, 1))
        scaled = (hessian + hessian.T) / 2 / self.units / self.units[:, None]
        self.flat = self.downward = np.empty((len(scaled), 0))
        self._corrections: list[tuple[Array, Array]] = []
        self._factor, failed = scipy.linalg.lapack.dpotrf(scaled)
        self.least_to_largest = 0 if failed else scipy.linalg.lapack.dpocon(self._factor, np.linalg.norm(scaled, 1))[0]
        self.is_positive = self.least_to_largest > 1e-11
        if not self.is_positive:
            values, vectors = np.linalg.eigh(scaled)
            curved = np.abs(values) > FLAT * np.abs(values).max()
            self._factor = vectors[:, curved] / np.sqrt(np.abs(values[curved]))
            self.flat = vectors[:, ~curved] / self.units[:, None]
            self.downward = vectors[:, values < -1e-9 * np.abs(values).max()] / self.units[:, None]

    def free_directions(self) -> Array:
        """The span of `flat`, with exact zeros: a change of units would blow up rounding errors in their places."""
        if not self.flat.size:
            return self.flat
        basis = self.flat * self.units[:, None]
        pivots = scipy.linalg.qr(basis.T, mode="r", pivoting=True)[1][: basis.shape[1]]
        reduced = np.linalg.solve(basis[pivots].T, basis.T).T
        return np.where(np.abs(reduced) > 1e-6, reduced, 0) / self.units[:, None]

    def correct(self, moved: Array, change: Array) -> None:
        """A BFGS correction from a step and the change in the gradient, which costs far less than a new Hessian."""
        if moved @ change > 0:
            self._corrections.append((moved, change))

    def step(self, gradient: Array) -> Array:
        shares = []
        for moved, change in reversed(self._corrections):
            shares.append(moved @ gradient / (moved @ change))
            gradient = gradient - shares[-1] * change
        step = self._plain_step(gradient)
        for (moved, change), share in zip(self._corrections, reversed(shares), strict=True):
            step = step - moved * (share + change @ step / (moved @ change))
        return step

    def _plain_step(self, gradient: Array) -> Array:
        scaled = gradient / self.units
        if self.is_positive:
            return -scipy.linalg.lapack.dpotrs(self._factor, scaled)[0] / self.units
        return -(self._factor @ (scaled @ self._factor)) / self.units

    def length(self, vector: Array) -> float:
        return float(np.linalg.norm(self.units * vector))
