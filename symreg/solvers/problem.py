"""A loss together with its data: its value and derivatives at a point, and its minimiser."""

import heapq
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from symreg.arrays import Array, as_array
from symreg.codegen.arguments import Data
from symreg.codegen.routines import FormulaError
from symreg.errors import LimitError, SymregError
from symreg.linear.inputs import MOST_NAMED, warn_of_rank
from symreg.solvers.curvature import ConvergenceError, Curvature, UnboundedError
from symreg.solvers.formula import require
from symreg.solvers.model import Model
from symreg.solvers.newton import Minimum, Objective, StalledError, falls_without_bound, minimise
from symreg.solvers.squares import Squares
from symreg.solvers.unknowns import Parts, Unknowns

MOST_UNKNOWNS = 5_000  # for Newton's method, whose every step factors a square matrix of this size
MOST_GUESSES = 5
SAMPLE_ROWS = 2_000
ILL_CONDITIONED = 1e-8  # the least curvature over the largest


class Problem:
    """`loss`, `gradient` and `hessian` take one array: the unknown, or all the unknowns as one flat vector."""

    def __init__(self, model: Model, data: Data) -> None:
        self._model, self._data = model, data
        self._unknowns = Unknowns(model.compiler, data)
        self._last: tuple[Array, float, Array] | None = None
        require(model.checks, data)

    @property
    def size(self) -> int:
        """How many numbers are unknown."""
        return self._unknowns.count

    def split(self, point: Any) -> Any:
        """A flat vector as the unknowns, each in its own shape."""
        return Parts.of(self._unknowns.names, self._unknowns.split(self._flat(point).copy()))

    def loss(self, point: Any) -> float:
        return self._loss(self._flat(point))

    def gradient(self, point: Any) -> Array:
        """In the shape of `point`."""
        parts = self._listed(self._model.gradient(self._data, self._unknowns.values(self._flat(point))))
        gradient = self._unknowns.joined(parts)
        return self.split(gradient) if isinstance(point, Parts) else gradient.reshape(np.shape(point))[()]

    def hessian(self, point: Any) -> Array:
        """A square matrix, with a row for each entry of the flat vector."""
        return self._hessian(self._flat(point))

    def _flat(self, point: Any) -> Array:
        unknowns = self._unknowns
        name = " and ".join(unknowns.names)
        if isinstance(point, Parts):
            point = unknowns.joined(point)
        array = as_array(name, point)
        if array.size != self.size or array.shape not in ((self.size,), (self.size, 1), (), *unknowns.shapes):
            wanted = f"shape {unknowns.shapes[0]}" if len(unknowns.names) == 1 else f"{self.size} entries in all"
            raise SymregError(f"{name} must have {wanted}, not shape {array.shape}")
        return array.reshape(-1)

    def _listed(self, result: Any) -> list[Any]:
        return list(result) if len(self._unknowns.names) > 1 else [result]

    def _loss(self, point: Array) -> float:
        return float(self._model.loss(self._data, self._unknowns.values(point)))

    def _hessian(self, point: Array) -> Array:
        rows = self._listed(self._model.hessian(self._data, self._unknowns.values(point)))
        return self._unknowns.joined_blocks([self._listed(row) for row in rows])

    def _loss_and_gradient(self, point: Array) -> tuple[float, Array]:
        """The last point is remembered, for the search begins where the choice of a start ended."""
        if self._last is None or self._last[0] is not point:
            try:
                loss, *gradients = self._model.loss_and_gradient(self._data, self._unknowns.values(point))
            except FormulaError:  # a singular matrix at a trial point only means that the step was too long
                return np.nan, np.full(self.size, np.nan)
            self._last = point, self._model.sign * float(loss), self._model.sign * self._unknowns.joined(gradients)
        return self._last[1:]

    def _broken_constraint(self, point: Array) -> str | None:
        faults = (check.fault(self._data, self._unknowns.values(point)) for check in self._model.constraints)
        return next(filter(None, faults), None)

    def solve(self, method: str = "auto", start: Any = None) -> Any:
        try:
            return Parts.of(self._unknowns.names, self._unknowns.split(self._minimiser(method, start)))
        except ConvergenceError as error:
            if self._model.sign < 0:
                error.args = (f"to be maximised, the function is negated and taken as a loss. Then {error}",)
            elif isinstance(error, UnboundedError):
                error.args = (f"{error}. If its maximum is wanted, as a likelihood's is, give solver maximise=True",)
            raise

    def _minimiser(self, method: str, start: Any) -> Array:
        point = self._by_formula() if method == "formula" else self._in_closed_form() if method == "auto" else None
        if point is None:
            point = self._by_iteration(method, None if start is None else self._flat(start))
        if fault := self._broken_constraint(point):
            raise SymregError(f"the solver does not impose constraints, and the point that it found breaks {fault}")
        if not self._is_convex_quadratic():
            level = self._allowed_loss(point)
            if any(
                falls_without_bound(self._allowed_loss, point, level, ray) for ray in self._unknowns.rays(self._data)
            ):
                raise UnboundedError("the loss has no lower bound: the minimum that was found is only a local one")
        return point

    def _allowed_loss(self, point: Array) -> float:
        """What is minimised, or infinity where that is undefined or the unknowns may not go."""
        with suppress(FormulaError):
            loss = self._model.sign * self._loss(point)
            if not (np.isnan(loss) or self._broken_constraint(point)):
                return loss
        return np.inf

    def _in_closed_form(self) -> Array | None:
        for way in self._closed_forms():
            with suppress(FormulaError):
                return way()
        return None

    def _closed_forms(self) -> Iterator[Callable[[], Array]]:
        """The most accurate first."""
        model = self._model
        if model.regression:
            yield self._by_regression
        self._data.check()
        if (model.formula is None or model.formula_divides_by_data) and self._is_convex_quadratic():
            yield self._by_stacked_residuals
        if model.formula:
            yield self._by_formula

    def _is_convex_quadratic(self) -> bool:
        squares = self._model.squares
        return bool(squares and squares.is_linear and squares.has_no_negative_weight(self._data))

    def _by_regression(self) -> Array:
        assert self._model.regression
        function, direct = self._model.regression
        self._data.check(but=direct)
        return self._confirmed([function(self._data, {name: self._data.raw[name] for name in direct})])

    def _by_stacked_residuals(self) -> Array:
        assert self._model.squares
        return self._model.squares.solved(self._data, self._unknowns)

    def _by_formula(self) -> Array:
        assert self._model.formula
        return self._confirmed(self._listed(self._model.formula(self._data)))

    def _confirmed(self, parts: list[Any]) -> Array:
        """A closed form gives a stationary point, which the data can make a saddle or a maximum."""
        point = self._unknowns.joined(parts)
        if not np.isfinite(point).all():
            raise FormulaError("the formula is not defined for this data: it divides by 0, or overflows")
        if self._is_convex_quadratic():
            return point
        if not np.isfinite(self._loss(point)):
            raise FormulaError("the loss is not defined at its stationary point")
        # Along a square matrix, the Hessian also counts directions that break its symmetry.
        square = any(symbol.shape.is_square and not symbol.shape.is_scalar for symbol in self._model.compiler.unknowns)
        if not square and self.size <= MOST_UNKNOWNS:
            downward = Curvature(self._model.sign * self._hessian(point)).downward.shape[1]
            if downward:
                kind = "a maximum" if downward == self.size else "a saddle"
                raise UnboundedError(f"the loss has no minimum for this data. Its stationary point is {kind}")
        elif self._model.sign < 0 and self._model.derivation.goal == "minimum":
            raise FormulaError("the stationary point is not shown to be a maximum")
        return point

    def _by_iteration(self, method: str, start: Array | None) -> Array:
        model = self._model
        if not model.is_smooth:
            raise ConvergenceError(
                "the loss has corners (from an absolute value, a 1-norm or a maximum), where Newton's method fails: "
                "smooth them, or use a method for such losses, as coordinate descent is for the lasso"
            )
        if self.size > MOST_UNKNOWNS:
            raise LimitError(
                f"there are {self.size:,} unknown numbers, and the limit for Newton's method is {MOST_UNKNOWNS:,}: "
                'give .loss and .gradient to scipy.optimize.minimize with method="L-BFGS-B"'
            )
        squares = model.squares
        is_curve = bool(squares and not squares.is_linear and not any(self._unknowns.shapes))
        if method != "newton" and squares and squares.has_no_negative_weight(self._data):
            with suppress(FormulaError):
                if is_curve and start is None:
                    start = self._sample()._best_curve(squares)
                start = squares.descended(self._data, self._unknowns, self._starts(start))
        found = self._minimised(self._starts(start)[0], is_chosen=start is not None)
        if is_curve and (np.count_nonzero(found.flat, axis=0) == 1).any() and self._loss(found.point):
            raise ConvergenceError(
                f"the fit ended where the curve does not depend on {self._free_names(found)}: "
                "pass a start= at which the curve is near the data"
            )
        if found.flat.size:
            choice = ", as when columns depend on each other, so this is the solution of least norm"
            fact = f"the minimum is not unique: {self._free_names(found)} can change with no change in the loss"
            warn_of_rank(fact + choice * found.has_least_norm)
        return found.point

    def _sample(self) -> "Problem":
        """The same loss on some of the rows, which is enough to choose among starts."""
        count, compiler = max(self._data.sizes.values(), default=0), self._model.compiler
        if count <= SAMPLE_ROWS:
            return self
        rows = np.sort(np.random.default_rng(0).choice(count, SAMPLE_ROWS, replace=False))
        arrays = [self._data[compiler.names.symbols[symbol.name].name] for symbol in compiler.data]
        try:
            return Problem(self._model, compiler.bind([a[rows] if a.shape[:1] == (count,) else a for a in arrays], {}))
        except SymregError:  # the rows are not independent of each other
            return self

    def _best_curve(self, squares: Squares) -> Array:
        """Curve fits often have poor local minima, so several starts are tried."""
        guesses = heapq.nsmallest(MOST_GUESSES, self._unknowns.guesses(self._data), key=self._allowed_loss)
        return squares.descended(self._data, self._unknowns, self._starts(None) + guesses)

    def _minimised(self, start: Array, *, is_chosen: bool) -> Minimum:
        """Newton's method, with the columns made orthonormal if they are nearly dependent or if it stalls."""
        model, first_hessian = self._model, self._model.sign * self._hessian(start)

        def whitened(*, always: bool) -> Minimum | None:
            kept = start if is_chosen or start.any() else None
            return (
                None
                if model.constraints
                else model.whitening.minimised(self._data, self._unknowns, kept, always=always)
            )

        if Curvature(first_hessian).least_to_largest < ILL_CONDITIONED and (found := whitened(always=False)):
            return found
        objective = Objective(
            self._loss_and_gradient,
            lambda point: first_hessian if point is start else model.sign * self._hessian(point),
            lambda point: not self._broken_constraint(point),
        )
        try:
            return minimise(objective, start)
        except StalledError:
            if found := whitened(always=True):
                return found
            raise

    def _loss_at_start(self, point: Array, *, sloped: bool = False) -> float:
        """The loss, or infinity where that is no place to start."""
        loss, gradient = self._loss_and_gradient(point)
        level = sloped and not all(map(np.any, self._unknowns.split(gradient)))
        return np.inf if level or not np.isfinite([loss, *gradient]).all() else loss

    def _starts(self, given: Array | None) -> list[Array]:
        """The most promising first: zeros, unless the loss is not defined there or some unknown has no slope."""
        others = list(self._unknowns.random_starts()) if given is None else [given]
        if given is None:
            for point in self._unknowns.plain_starts():
                if self._loss_at_start(point, sloped=True) < np.inf:
                    return [point, *others]
        others.sort(key=self._loss_at_start)
        if self._loss_at_start(others[0]) == np.inf:
            raise ConvergenceError(
                "the loss or its gradient is not finite at the start: pass a start= where both are, "
                "and check that data under a logarithm or an unknown power is positive"
            )
        return others

    def _free_names(self, found: Minimum) -> str:
        names = self._unknowns.entry_names()
        moving = np.flatnonzero(found.flat.any(axis=1))
        return ", ".join(names[index] for index in moving[:MOST_NAMED]) + ", …" * (len(moving) > MOST_NAMED)
