"""The usual inference for a linear model. What is undefined is NaN."""

import math

import numpy as np

from symreg.arrays import EPS
from symreg.regression.distributions import f_tail, t_bound
from symreg.regression.estimates import Estimates
from symreg.regression.model import Model


class Statistics:
    """`caveat` says why some of them are undefined. In an exact fit, `r2` and `r2_adjusted` are fractions."""

    def __init__(self, estimates: Estimates, model: Model, *, penalised: bool, level: float) -> None:
        coef, squares, sums = estimates.coef.astype(np.float64), estimates.squares, model.sums
        rank, constant = len(coef) - len(estimates.dependent), int(estimates.has_constant)
        count = model.table.count - sums.weightless  # a row of weight 0 is no observation
        self.df_model, self.df_residual = df_model, df = rank - constant, max(count - rank, 0)
        uncentred = sums.squares + sums.weight * sums.mean**2
        total = sums.squares if constant else uncentred
        # Residuals no larger than the rounding of y itself say nothing about noise.
        is_perfect = squares == 0 if estimates.coef.dtype == object else squares <= (EPS / 2) ** 2 * uncentred
        self.caveat = _caveat(penalised, df, bool(is_perfect))
        has_variance = df > 0 and not penalised
        self.residual_sd = sd = math.sqrt(squares / df) if has_variance else math.nan
        self.r2 = 1 - squares / total if total else math.nan
        self.r2_adjusted = 1 - (1 - self.r2) * (count - constant) / df if has_variance else math.nan
        self.stderr = sd * estimates.unit_errors
        self.t = np.full_like(coef, math.nan) if self.caveat else coef / self.stderr
        self.p = np.array([f_tail(square, 1, df) for square in (self.t * self.t).tolist()])
        margin = t_bound(level, df) * self.stderr
        self.low, self.high = coef - margin, coef + margin
        self.f = max(float(total - squares), 0) / df_model / sd**2 if df_model and not self.caveat else math.nan
        self.f_p = f_tail(self.f, df_model, df)


def _caveat(penalised: bool, df_residual: int, is_perfect: bool) -> str | None:
    if penalised:
        return "Ridge biases the coefficients, so the usual standard errors and tests do not apply."
    if not df_residual:
        return "There are no more rows than coefficients, so the fit is perfect and standard errors are undefined."
    return "The fit is perfect, so t and p are undefined." if is_perfect else None
