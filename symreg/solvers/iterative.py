"""A minimum by iteration: where to start, and which method to run from there."""

from contextlib import suppress
from functools import partial
from itertools import product

import numpy as np

from symreg.arrays import Array
from symreg.codegen.portable import FormulaError
from symreg.errors import LimitError
from symreg.linear.inputs import MOST_NAMED, warn_of_rank
from symreg.solvers.bound import BoundLoss
from symreg.solvers.curvature import MOST_UNKNOWNS, ConvergenceError, Curvature, UnboundedError
from symreg.solvers.newton import FAR, Minimum, Objective, StalledError, falls_without_bound, minimise
from symreg.solvers.squares import Squares

MOST_GUESSES = 5
MOST_FREQUENCIES = 1000
ILL_CONDITIONED = 1e-8  # the least curvature over the largest


def by_iteration(bound: BoundLoss, method: str, start: Array | None) -> Array:
    if not bound.model.is_smooth:
        raise ConvergenceError(
            "the loss has corners (from an absolute value, a 1-norm or a maximum), where Newton's method fails: "
            "smooth them, or use a method for such losses, as coordinate descent is for the lasso"
        )
    if bound.size > MOST_UNKNOWNS:
        raise LimitError(
            f"there are {bound.size:,} unknown numbers, and the limit for Newton's method is {MOST_UNKNOWNS:,}: "
            'give .loss and .gradient to scipy.optimize.minimize with method="L-BFGS-B"'
        )
    squares, are_scalars = bound.model.squares, not any(bound.unknowns.shapes)
    is_curve, may_guess = squares and not squares.is_linear and are_scalars, are_scalars and start is None
    if method != "newton" and squares and squares.has_no_negative_weight(bound.data):
        with suppress(FormulaError):
            if is_curve and may_guess:  # curve fits often have poor local minima
                start = _best_curve(bound.sample(), squares)
            start = squares.descended(bound.data, bound.unknowns, _starts(bound, start))[0]
    found = _newton(bound, start)
    if may_guess and not squares:
        found = _lowest(bound, found)
    if squares and not squares.is_linear and not are_scalars and not found.flat.size:
        found = _with_curve(bound, found)
    is_lost = found.flat.shape[1] == bound.size and not is_curve and bound.underflows(found.point)
    if is_lost or (not found.flat.size and _levels_off(bound, found.point)):
        raise UnboundedError(
            "the loss has no minimum: it levels off as the unknowns grow, until it is lost in rounding"
        )
    if found.flat.size:
        _report_free_unknowns(bound, found, bool(is_curve))
    return found.point


def _lowest(bound: BoundLoss, found: Minimum) -> Minimum:
    """Other starts may lead lower, or to a pole. Of one unknown every dip is tried, and of several the best guess."""
    for guess in _guesses(bound.sample())[: None if bound.size == 1 else 1]:
        level = bound.allowed_loss(found.point)
        lower = level - 1e-9 * abs(level)
        if bound.allowed_loss(guess) < lower and _loss_at_start(bound, guess) < np.inf:
            refuse_if_local(bound, found.point, is_chosen=True)
            found = _newton(bound, guess)
        elif bound.size == 1 and not np.allclose(guess, found.point, rtol=0.03):
            with suppress(StalledError):
                other = _newton(bound, guess)
                found = other if bound.allowed_loss(other.point) < lower else found
    return found


def _with_curve(bound: BoundLoss, found: Minimum) -> Minimum:
    """Minima on a curve, as the factors of a matrix are, hardly show in a Hessian. A start nearby ends elsewhere."""
    point, level = found.point, bound.allowed_loss(found.point)
    with suppress(ConvergenceError):
        other = _newton(bound, point * (1 + 1e-3 * next(bound.unknowns.random_starts()))).point
        has_moved = np.abs(other - point) > 1e-7 * (np.abs(point) + np.abs(point).mean())
        if has_moved.any() and abs(bound.allowed_loss(other) - level) <= 1e-12 * bound.allowed_loss(0.5 * point):
            return Minimum(point, ((other - point) * has_moved)[:, None])
    return found


def _levels_off(bound: BoundLoss, point: Array) -> bool:
    """Whether the loss is no higher far beyond the point, as where a logistic function has been rounded to 1."""
    level = bound.allowed_loss(point)
    is_level = all(bound.allowed_loss(times * point) <= level for times in (FAR, 2))
    return is_level and bound.allowed_loss(0 * point) > level + 1e-9 * abs(level)


def refuse_if_local(bound: BoundLoss, point: Array, *, is_chosen: bool) -> None:
    """A minimum that `is_chosen` by a start may be a local one, as long as the loss has a lower bound."""
    loss, level = bound.allowed_loss, bound.allowed_loss(point)
    for ray in bound.unknowns.rays(bound.data):
        far = 1e12 * (1 + np.abs(point).max()) * ray / np.abs(ray).max()
        if not (lowest := loss(point + far)) < level:
            continue
        if falls_without_bound(loss, point, level, far):
            raise UnboundedError("the loss has no lower bound: the minimum that was found is only a local one")
        lower = level - 1e-3 * (1 + abs(level))
        if not is_chosen and -np.inf < lowest < lower and loss(point + far / 1e9) < lower:
            raise ConvergenceError("the loss is lower far away than at the minimum that was found: try another start=")


def _newton(bound: BoundLoss, given: Array | None) -> Minimum:
    """Newton's method, with the columns made orthonormal if they are nearly dependent."""
    start = _starts(bound, given)[0]
    first_hessian = bound.signed_hessian(start)
    objective = Objective(
        bound.signed_loss_and_gradient,
        lambda point: first_hessian if point is start else bound.signed_hessian(point),
        lambda point: not bound.broken_constraint(point),
    )
    if Curvature(first_hessian).least_to_largest < ILL_CONDITIONED:
        kept = start if start.any() else given
        if found := bound.model.whitening.minimised(bound.data, bound.unknowns, kept, objective.allows):
            return found
    return minimise(objective, start)


def _guesses(bound: BoundLoss) -> list[Array]:
    """The lowest few. Those of one unknown are in order, and each dip among them needs only its lowest."""
    points = bound.unknowns.guesses(bound.data)
    losses = np.array([bound.allowed_loss(point) for point in points])
    order = losses.argsort(kind="stable")
    if bound.size == 1:
        walls = np.pad(np.where(losses < np.inf, losses, np.nan), 1, constant_values=np.nan)
        is_dip = losses < np.minimum(walls[:-2], walls[2:])
        order = order[is_dip[order] | (order == order[0])]
    return list(points[order[:MOST_GUESSES]])


def _best_curve(bound: BoundLoss, squares: Squares) -> Array:
    """A wave has a local minimum at nearly every frequency, so each unknown in one is swept through them.

    The right frequency stands out one way or the other, for the amplitude or the phase may still be wrong.
    """
    guesses, powers = _guesses(bound), bound.model.in_waves
    ends = squares.descended(bound.data, bound.unknowns, _starts(bound, None) + guesses)
    swept = [(place, powers[name]) for place, name in enumerate(bound.unknowns.values(ends[0])) if name in powers]
    columns = [x for name in bound.data.raw if name in powers and len(x := np.unique(bound.data[name])) > 1]
    tuned = []
    for (place, power), x, turn, point in product(swept, columns, (1, 2 * np.pi), (ends[0], *guesses[:1])):
        rates = np.arange(1, min(np.pi * len(x), MOST_FREQUENCIES)) / np.ptp(x) / turn  # higher ones are aliases
        points = np.where(np.arange(len(point)) == place, rates[:, None] ** power, point)
        losses = list(map(bound.allowed_loss, points))
        tuned += [points[np.argmin(losses)], points[np.argmax(losses)]]
    ends = squares.descended(bound.data, bound.unknowns, [ends[0], *tuned]) if tuned else ends
    return min(ends, key=lambda end: sum(abs(end[place]) ** power for place, power in swept))


def _starts(bound: BoundLoss, given: Array | None) -> list[Array]:
    """The most promising first: zeros, unless the loss is not defined there or some unknown has no slope."""
    others = list(bound.unknowns.random_starts()) if given is None else [given]
    for point in bound.unknowns.plain_starts() if given is None else ():
        if _loss_at_start(bound, point, sloped=True) < np.inf:
            return [point, *others]
    others.sort(key=partial(_loss_at_start, bound))
    if _loss_at_start(bound, others[0]) == np.inf:
        raise ConvergenceError(
            "the loss or its gradient is not finite at the start: pass a start= where both are, "
            "and check that data under a logarithm or an unknown power is positive"
        )
    return others


def _loss_at_start(bound: BoundLoss, point: Array, *, sloped: bool = False) -> float:
    """Infinity where that is no place to start."""
    loss, gradient = bound.signed_loss_and_gradient(point)
    is_level = sloped and not all(map(np.any, bound.unknowns.split(gradient)))
    return np.inf if is_level or not np.isfinite([loss, *gradient]).all() else loss


def _report_free_unknowns(bound: BoundLoss, found: Minimum, is_curve: bool) -> None:
    names, free = bound.unknowns.entry_names(), np.flatnonzero(found.flat.any(axis=1))
    listed = ", ".join(names[index] for index in free[:MOST_NAMED]) + ", …" * (len(free) > MOST_NAMED)
    if is_curve and (np.count_nonzero(found.flat, axis=0) == 1).any() and bound.loss(found.point):
        raise ConvergenceError(
            f"the fit ended where the curve does not depend on {listed}: "
            "pass a start= at which the curve is near the data"
        )
    choice = ", as when columns depend on each other, so this is the solution of least norm" * found.has_least_norm
    warn_of_rank(f"the minimum is not unique: {listed} can change with no change in the loss{choice}")
