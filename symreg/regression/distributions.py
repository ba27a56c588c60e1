"""Tails of the t and F distributions. SciPy has them, but takes as long to import as a million rows take to read."""

import math
from statistics import NormalDist

MOST_TERMS = 10_000
PRECISION = 1e-15


def f_tail(f: float, df_top: int, df_bottom: int) -> float:
    """P(F > f), which is the regularised incomplete beta function. The two-sided p of a t is f_tail(t², 1, df)."""
    if math.isnan(f):
        return math.nan
    odds, a, b = f * df_top / df_bottom, df_bottom / 2, df_top / 2
    if odds in (0, math.inf):
        return float(odds == 0)
    x, complement = 1 / (1 + odds), odds / (1 + odds)
    front = math.exp(b * math.log(complement) - a * math.log1p(odds) - _log_beta(a, b))
    if complement > (b + 1) / (a + b + 2):
        return front * _continued_fraction(a, b, x) / a
    return 1 - front * _continued_fraction(b, a, complement) / b


def t_bound(level: float, df: int) -> float:
    """The t with P(|T| ≤ t) = level. The tail is convex, so Newton's method climbs to it from the normal's bound."""
    if df < 1:
        return math.nan
    t = -NormalDist().inv_cdf((1 - level) / 2)
    for _ in range(100):
        density = math.exp(-(df + 1) / 2 * math.log1p(t * t / df) - _log_beta(df / 2, 0.5)) / math.sqrt(df)
        step = (f_tail(t * t, 1, df) - (1 - level)) / (2 * density)
        t += step
        if step <= 1e-9 * t:
            break
    return t


def _log_beta(a: float, b: float) -> float:
    small, large = sorted((a, b))
    if large < 1e4:
        return math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    # Stirling's series for the difference of the two large terms, which would cancel.
    rise = (large - 0.5) * math.log1p(small / large) + small * (math.log(a + b) - 1 - 1 / (12 * large * (a + b)))
    return math.lgamma(small) - rise


def _continued_fraction(a: float, b: float, x: float) -> float:
    """1/(1 + d₁/(1 + d₂/(1 + ...))) by Lentz's method."""
    value, upper, lower = 1.0, 1.0, 0.0
    for index in range(1, MOST_TERMS):
        m = index // 2
        top = -(a + m) * (a + b + m) if index % 2 else m * (b - m)
        d = top * x / ((a + index - 1) * (a + index))
        upper, lower = (1 + d / upper) or 1e-300, 1 / ((1 + d * lower) or 1e-300)
        value *= upper * lower
        if index % 2 and abs(upper * lower - 1) < PRECISION:
            break
    return 1 / value
