"""Gradient descent on R(w) = (1/n)(Σ weightᵢ (yᵢ − xᵢᵀw)² + Σ ridgeⱼ wⱼ²), from w = 0, beside the exact minimum.

R is quadratic with Hessian H, so its gradient is H(w − w*) and a step needs no pass over the data.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from symreg.arrays import Array, as_vector
from symreg.errors import LimitError, SymregError
from symreg.linear import Rows
from symreg.linear.moments import gram_of
from symreg.regression.estimates import Estimates
from symreg.regression.model import Model
from symreg.regression.summary import aligned, for_json, number

USUAL_RATES = (1e-4, 1e-3, 1e-2, 0.1, 1.0)
SHARE_OF_STABLE_RATE = 0.9
DIGITS = 6
MOST_STEPS = 100_000
MOST_RATES = 50
MOST_WORK = 2e10  # steps × rates × coefficients²
BLOW_UP = 1e12  # a loss this many times its start is followed no further


@dataclass(frozen=True)
class Run:
    """`losses` starts at w = 0. `coef` is in the data's own units, and None if the run diverged."""

    rate: float
    scaled: bool
    outcome: Literal["converged", "diverged", "unfinished"]
    losses: Array
    coef: dict[str, float] | None

    @property
    def steps(self) -> int:
        return len(self.losses) - 1


@dataclass(frozen=True)
class Sweep:
    """Rates below 2/λ_max(H) are stable: that bound is `stable_rate`, and `stable_rate_scaled` for scaled features."""

    runs: tuple[Run, ...]
    stable_rate: float
    stable_rate_scaled: float
    least_loss: float

    def __repr__(self) -> str:
        lines = [f"Gradient descent from 0 on the mean squared error, whose minimum is {number(self.least_loss, 8)}"]
        for name, stable_rate, runs in self.by_scaling():
            lines += ["", f"Features {name}: stable for rates below {number(stable_rate, 6)}"]
            lines += aligned([("rate", "steps", "loss", "outcome"), *map(_cells, runs)], left=(0, 3))
        return "\n".join(lines)

    def by_scaling(self) -> list[tuple[str, float, list[Run]]]:
        groups = ((False, "as given", self.stable_rate), (True, "scaled", self.stable_rate_scaled))
        return [(name, rate, [run for run in self.runs if run.scaled == scaled]) for scaled, name, rate in groups]

    def as_dict(self) -> dict[str, Any]:
        keys = ("rate", "scaled", "outcome", "steps", "coef")
        runs = [{key: getattr(run, key) for key in keys} | {"loss": run.losses[-1]} for run in self.runs]
        return dict(for_json(vars(self) | {"runs": runs}))


def _cells(run: Run) -> tuple[str, ...]:
    words = {"converged": f"converged to {DIGITS} digits", "diverged": "diverged", "unfinished": "not converged yet"}
    loss = "" if run.outcome == "diverged" else number(run.losses[-1], 8)
    return f"{run.rate:g}", f"{run.steps:,}", loss, words[run.outcome]


@dataclass(frozen=True)
class _Quadratic:
    """The loss in coordinates v, where w = to_coef · v. `slack` is how near each coefficient must come."""

    hessian: Array
    minimum: Array
    to_coef: Array
    slack: Array
    least_loss: float
    stable_rate: float


def sweep(model: Model, estimates: Estimates, ridge: Array, rates: Sequence[float] | None, steps: int) -> Sweep:
    chosen = None if rates is None else as_vector("rates", rates)
    if chosen is not None and not (len(chosen) and chosen.min() > 0):
        raise SymregError("learning rates must be positive")
    if not isinstance(steps, int | np.integer) or steps < 1:
        raise SymregError(f"steps must be a positive whole number, not {steps!r}")
    count = len(USUAL_RATES) + 1 if chosen is None else len(chosen)
    if steps > MOST_STEPS or count > MOST_RATES or steps * count * len(ridge) ** 2 > MOST_WORK:
        raise LimitError(f"a sweep may have {MOST_STEPS:,} steps and {MOST_RATES} rates, and fewer in a wide design")
    runs: list[Run] = []
    with np.errstate(all="ignore"):
        plain, scaled = (_quadratic(model, estimates, ridge, scaled) for scaled in (False, True))
        for loss in (plain, scaled):
            near_limit = float(f"{SHARE_OF_STABLE_RATE * loss.stable_rate:.2g}")
            tried = sorted({*USUAL_RATES, near_limit}) if chosen is None else chosen.tolist()
            runs += [_run(loss, rate, steps, loss is scaled, model.design.names) for rate in tried]
    return Sweep(tuple(runs), plain.stable_rate, scaled.stable_rate, plain.least_loss)


def _quadratic(model: Model, estimates: Estimates, ridge: Array, scaled: bool) -> _Quadratic:
    count, width, coef = model.table.count, len(ridge), estimates.coef.astype(np.float64)
    rows = Rows.from_blocks(count, width, model.blocks)
    centre, spread = _scaling(rows, model.design.has_intercept) if scaled else (np.zeros(width), np.ones(width))
    to_coef = np.diag(1 / spread)
    to_coef[0] -= centre / spread  # the intercept comes first; without one, nothing is centred

    gram = rows.total(lambda piece: gram_of(piece.weighted((piece.X - centre) / spread)))
    hessian = 2 / count * (gram + to_coef.T @ (ridge[:, None] * to_coef))
    if not (np.isfinite(hessian).all() and hessian.any()):
        raise SymregError("gradient descent needs a Hessian that is finite and not zero: rescale the columns")
    curvatures, directions = np.linalg.eigh(hessian)
    minimum = coef * spread
    minimum[0] += centre @ coef
    flat = directions[:, : len(estimates.dependent)]
    minimum -= flat @ (flat.T @ minimum)  # descent from 0 never moves along a flat direction
    # A coefficient that is zero cannot be met to six digits of itself, so it is held to the size of the whole fit.
    negligible = 1e-12 * np.abs(to_coef) @ np.nan_to_num((minimum @ hessian @ minimum / hessian.diagonal()) ** 0.5)
    slack = 10.0**-DIGITS * np.abs(to_coef @ minimum) + negligible
    least_loss = (float(estimates.squares) + ridge @ coef**2) / count
    return _Quadratic(hessian, minimum, to_coef, slack, float(least_loss), float(2 / curvatures[-1]))


def _scaling(rows: Rows, has_intercept: bool) -> tuple[Array, Array]:
    """Each feature's mean and standard deviation; with no intercept to absorb a shift, 0 and its root mean square."""
    centre = rows.total(lambda piece: piece.X.sum(axis=0)) / rows.count * has_intercept
    centre[0] = 0
    spread = np.sqrt(rows.total(lambda piece: ((piece.X - centre) ** 2).sum(axis=0)) / rows.count)
    return centre, np.where(spread > 1e-14 * np.abs(centre), spread, 1.0)


def _run(loss: _Quadratic, rate: float, steps: int, scaled: bool, names: Sequence[str]) -> Run:
    gap, losses = -loss.minimum, []
    while True:
        gradient = loss.hessian @ gap
        losses.append(loss.least_loss + max(float(gap @ gradient) / 2, 0))
        arrived = bool((np.abs(loss.to_coef @ gap) <= loss.slack).all())
        if arrived or len(losses) > steps or not losses[-1] <= BLOW_UP * losses[0]:
            break
        gap = gap - rate * gradient
    if not arrived and rate >= loss.stable_rate:
        return Run(rate, scaled, "diverged", np.array(losses), None)
    coef = dict(zip(names, (loss.to_coef @ (loss.minimum + gap)).tolist(), strict=True))
    return Run(rate, scaled, "converged" if arrived else "unfinished", np.array(losses), coef)
