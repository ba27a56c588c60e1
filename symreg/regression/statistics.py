"""The usual inference for a linear model. What is undefined is NaN."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from symreg.arrays import EPS, Array
from symreg.regression.distributions import f_tail, t_bound
from symreg.regression.estimates import Estimates
from symreg.regression.model import Model


@dataclass(frozen=True)
class Statistics:
    """`caveat` says why some of them are undefined. In an exact fit, `r2` and `r2_adjusted` are fractions."""

    stderr: Array
    t: Array
    p: Array
    low: Array
    high: Array
    r2: Any
    r2_adjusted: Any
    residual_sd: float
    df_model: int
    df_residual: int
    f: float
    f_p: float
    caveat: str | None


def infer(estimates: Estimates, model: Model, *, penalised: bool, level: float) -> Statistics:
    coef, squares, sums = estimates.coef.astype(np.float64), estimates.squares, model.sums
    rank, constant = len(coef) - len(estimates.dependent), int(estimates.has_constant)
    count = model.table.count - sums.weightless  # a row of weight 0 is no observation
    df_model, df_residual = rank - constant, max(count - rank, 0)
    uncentred = sums.squares + sums.weight * sums.mean**2
    total = sums.squares if constant else uncentred
    # Residuals no larger than the rounding of y itself say nothing about noise.
    is_perfect = squares == 0 if estimates.coef.dtype == object else squares <= (EPS / 2) ** 2 * uncentred
    caveat = _caveat(penalised, df_residual, bool(is_perfect))
    has_variance = df_residual > 0 and not penalised
    sd = math.sqrt(squares / df_residual) if has_variance else math.nan
    r2 = 1 - squares / total if total else math.nan
    stderr = sd * estimates.unit_errors
    t = coef / stderr if caveat is None else np.full_like(coef, math.nan)
    margin = t_bound(level, df_residual) * stderr
    f = max(float(total - squares), 0) / df_model / sd**2 if df_model and caveat is None else math.nan
    return Statistics(
        stderr=stderr,
        t=t,
        p=np.array([f_tail(square, 1, df_residual) for square in (t * t).tolist()]),
        low=coef - margin,
        high=coef + margin,
        r2=r2,
        r2_adjusted=1 - (1 - r2) * (count - constant) / df_residual if has_variance else math.nan,
        residual_sd=sd,
        df_model=df_model,
        df_residual=df_residual,
        f=f,
        f_p=f_tail(f, df_model, df_residual),
        caveat=caveat,
    )


def _caveat(penalised: bool, df_residual: int, is_perfect: bool) -> str | None:
    if penalised:
        return "Ridge biases the coefficients, so the usual standard errors and tests do not apply."
    if not df_residual:
        return "There are no more rows than coefficients, so the fit is perfect and standard errors are undefined."
    return "The fit is perfect, so t and p are undefined." if is_perfect else None
