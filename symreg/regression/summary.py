"""Results as text and as JSON."""

import math
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from symreg.regression.estimates import Estimates
from symreg.regression.model import Model
from symreg.regression.statistics import Statistics

LONGEST_FRACTION = 40


def fit_text(model: Model, estimates: Estimates, statistics: Statistics, title: str, level: float) -> str:
    s = statistics
    columns: dict[str, Sequence[str]] = {"": model.design.names}
    columns["coef"] = [number(value, 8) for value in estimates.coef]
    if any(isinstance(value, Fraction) and value.denominator > 1 for value in estimates.coef):
        columns["decimal"] = [number(float(value), 8) for value in estimates.coef]
    low, high = f"{50 - 50 * level:g}%", f"{50 + 50 * level:g}%"
    inference = [("std err", s.stderr, 6), ("t", s.t, 4), ("p", s.p, 3), (low, s.low, 6), (high, s.high, 6)]
    for heading, values, digits in inference:
        if not all(map(math.isnan, values)):
            columns[heading] = [number(value, digits) for value in values]
    if "p" in columns:
        columns["p"] = [_probability(value) for value in s.p]
    lines = [title, "", *aligned([list(columns), *zip(*columns.values(), strict=True)]), ""]
    r2 = f"{'R²' if estimates.has_constant else 'Uncentred R²'} = {_with_decimal(s.r2)}"
    lines.append(r2 if math.isnan(s.r2_adjusted) else f"{r2}, adjusted {number(float(s.r2_adjusted), 8)}")
    if not math.isnan(s.residual_sd):
        lines.append(f"Residual standard deviation {number(s.residual_sd, 6)} on {s.df_residual:,} degrees of freedom")
    if not math.isnan(s.f):
        p = _probability(s.f_p)
        lines.append(f"F({s.df_model}, {s.df_residual}) = {number(s.f, 6)}, p {p if '<' in p else f'= {p}'}")
    return "\n".join(map(printable, lines))


def number(value: Any, digits: int) -> str:
    if isinstance(value, Fraction):
        return str(value)
    if math.isnan(value):
        return "undefined"
    return f"{value:.0f}" if 10 ** (digits - 1) <= abs(value) < 1e8 else f"{value + 0.0:.{digits}g}"


def _probability(value: float) -> str:
    return "< 1e-300" if value < 1e-300 else number(value, 3)


def _with_decimal(value: Any) -> str:
    decimal = number(float(value), 8)
    is_short_fraction = isinstance(value, Fraction) and value.denominator > 1 and len(str(value)) <= LONGEST_FRACTION
    return f"{value} ≈ {decimal}" if is_short_fraction else decimal


def aligned(rows: Sequence[Sequence[str]], left: Sequence[int] = (0,)) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    formats = [f"{'<' if index in left else '>'}{width}" for index, width in enumerate(widths)]
    return ["  ".join(map(format, row, formats)).rstrip() for row in rows]


def printable(text: str) -> str:
    """A name from a file must not steer the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)


def for_json(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: for_json(item) for key, item in value.items()}
    if isinstance(value, float | Fraction):
        return float(value) if math.isfinite(value) else None
    return [for_json(item) for item in value] if isinstance(value, Iterable) and not isinstance(value, str) else value
