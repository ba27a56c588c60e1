"""Weighted sums of squares: one least-squares problem if the residuals are linear, and otherwise Gauss–Newton."""

from collections.abc import Sequence
from contextlib import suppress
from math import prod
from typing import Any, NamedTuple

import numpy as np
import sympy

from symreg.numeric import linear
from symreg.numeric.arrays import Array
from symreg.numeric.linear.inputs import describe_dependence, warn_of_rank
from symreg.numeric.solvers.arguments import Data
from symreg.numeric.solvers.calculus import derivative
from symreg.numeric.solvers.compiler import Compiler
from symreg.numeric.solvers.indexed import Label, Term, Total, factors, partition
from symreg.numeric.solvers.routines import FormulaError
from symreg.numeric.solvers.unknowns import Unknowns

MOST_ENTRIES = 50_000_000  # of a Jacobian that is much larger than the data
MOST_EVALUATIONS = 300
SMALL_STEP = 2_000_000  # multiplications


class Square(NamedTuple):
    """Σ weight·residual² along `axes`, where only the residual depends on the unknowns."""

    weight: Term
    residual: Term
    axes: tuple[Label, ...]


def find_squares(loss: Term, unknowns: Sequence[Term]) -> list[Square] | None:
    """Squares whose sum has the same minimiser as the loss, if it is of that kind."""

    def split(term: Term, weight: Term, axes: tuple[Label, ...]) -> list[Square] | None:
        varying, constant = partition(term, lambda factor: factor.has(*unknowns))
        if varying == 1:
            return []
        if varying.is_Add:
            parts = [split(part, weight * constant, axes) for part in varying.args]
            return None if None in parts else [square for part in parts for square in part or ()]
        if isinstance(varying, Total):
            along, body = varying.opened()
            return split(body, weight * constant, (*axes, *along))
        powers = [factor.as_base_exp() for factor in factors(varying)]
        if any(exponent != 2 for _, exponent in powers):
            return None
        return [Square(weight * constant, sympy.Mul(*(base for base, _ in powers)), axes)]

    varying, constant = partition(loss, lambda factor: factor.has(*unknowns))
    rooted = varying.is_Pow and varying.exp == sympy.S.Half and constant.is_positive
    return split(varying.base if rooted else loss, sympy.S.One, ())


class Squares:
    def __init__(self, squares: list[Square], compiler: Compiler) -> None:
        self._squares, self._compiler = squares, compiler
        entries = [compiler.lowering.whole(unknown) for unknown in compiler.unknowns]
        self._slopes = [[(derivative(s.residual, by), (*s.axes, *along)) for by, along in entries] for s in squares]
        variables = [compiler.names.symbols[unknown.name] for unknown in compiler.unknowns]
        self.is_linear = not any(slope.has(*variables) for row in self._slopes for slope, _ in row)
        code = compiler.vectoriser.code
        weights = sympy.Tuple(*(code(s.weight, s.axes if s.weight.has(Label) else ()) for s in squares))
        used = [symbol for symbol in compiler.data if weights.has(compiler.names.symbols[symbol.name])]
        self._weights = compiler.function("weights", weights, used)
        self.residuals = compiler.function("residuals", sympy.Tuple(*(code(s.residual, s.axes) for s in squares)))
        blocks = (sympy.Tuple(*(code(*slope) for slope in row)) for row in self._slopes)
        self.jacobians = compiler.function("jacobians", sympy.Tuple(*blocks))

    def has_no_negative_weight(self, data: Data) -> bool:
        return all(np.all(np.isfinite(weight) & (weight >= 0)) for weight in self._weights(data))

    def solved(self, data: Data, unknowns: Unknowns) -> Array:
        """Linear residuals are r(0) + Jθ."""
        at_zero = unknowns.values(np.zeros(unknowns.count))
        residuals, weights = self._weighted(data, at_zero, unknowns)
        design = self._jacobian(data, at_zero)
        if not (np.isfinite(residuals).all() and np.isfinite(design).all()):
            raise FormulaError("the residuals are not defined for this data")
        equal = weights.min() == weights.max() > 0
        solution = linear.least_squares(design, -residuals, weights=None if equal else weights, warn=False)
        if solution.dependent:
            warn_of_rank(f"the design {describe_dependence(solution.dependent, unknowns.entry_names())}")
        return solution.coef

    def descended(self, data: Data, unknowns: Unknowns, starts: list[Array]) -> Array:
        """Gauss–Newton steps, damped by a trust region, until they gain little.

        Curve fits often have poor local minima, so a small one is tried from every start.
        """
        from scipy.optimize import least_squares

        roots = np.sqrt(self._weighted(data, unknowns.values(starts[0]), unknowns)[1])
        is_small = not self.is_linear and len(roots) * unknowns.count**2 <= SMALL_STEP

        def residuals(point: Array) -> Array:
            return roots * _joined(self.residuals(data, unknowns.values(point)))

        def jacobian(point: Array) -> Array:
            slopes = roots[:, None] * self._jacobian(data, unknowns.values(point))
            if not np.isfinite(slopes).all():
                raise FormulaError("the residuals have no derivative at a point on the way")
            return slopes

        ends = []
        for start in starts if is_small else starts[:1]:
            with np.errstate(all="ignore"), suppress(FormulaError):
                if np.isfinite(np.sum(residuals(start) ** 2)):
                    ends.append(least_squares(residuals, start, jacobian, x_scale="jac", max_nfev=MOST_EVALUATIONS))
        lowest = min((end.cost for end in ends), default=0)
        return next((end.x for end in ends if end.cost <= lowest * (1 + 1e-6)), starts[0])

    def _weighted(self, data: Data, point: dict[str, Any], unknowns: Unknowns) -> tuple[Array, Array]:
        residuals = self.residuals(data, point)
        entries = unknowns.count * sum(map(np.size, residuals))
        if entries > max(MOST_ENTRIES, 4 * sum(prod(array.shape) for array in data.raw.values())):
            raise FormulaError(f"the Jacobian would have {entries:,} entries")
        weights = [np.broadcast_to(w, np.shape(r)) for w, r in zip(self._weights(data), residuals, strict=True)]
        return _joined(residuals), _joined(weights)

    def _jacobian(self, data: Data, point: dict[str, Any]) -> Array:
        rows = [
            [np.reshape(block, (prod(np.shape(block)[: len(square.axes)]), -1)) for block in row]
            for square, row in zip(self._squares, self.jacobians(data, point), strict=True)
        ]
        return np.block(rows) if len(rows) + len(rows[0]) > 2 else rows[0][0]


def _joined(arrays: Sequence[Any]) -> Array:
    return np.concatenate([np.ravel(array) for array in arrays], dtype=np.float64)
