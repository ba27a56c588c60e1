"""A fitted regression, and all that can be asked of it."""

import math
import os
from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symreg.arrays import as_array
from symreg.errors import SymregError
from symreg.files import write_output
from symreg.linear.inputs import describe_dependence, ridge_by_column
from symreg.regression import summary
from symreg.regression.descent import Sweep, sweep
from symreg.regression.estimates import estimate, estimate_exactly
from symreg.regression.model import Model
from symreg.regression.statistics import Statistics
from symreg.regression.tables import Table

PLOTS = ("pairs", "fit", "residuals", "descent")


class ByName(dict[str, Any]):
    """A value for each coefficient, in order. NumPy takes it as the array of the values."""

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(list(self.values()), dtype=dtype)


class Text(str):
    """Text that the prompt and Jupyter show as it would print."""

    __repr__ = str.__str__


class Fit:
    """`coef`, `stderr`, `t`, `p` and `intervals` map each coefficient's name to its value, NaN if undefined.

    `rows` were fitted and `dropped` had an empty cell. `dependent` names columns that are combinations of the others.
    """

    def __init__(self, model: Model, data: Any, *, ridge: float, level: float) -> None:
        if as_array("level", level).ndim or not 0 < level < 1:
            raise SymregError(f"the level of the intervals must lie between 0 and 1, as 0.95 does, not be {level}")
        if as_array("ridge", ridge).ndim:
            raise SymregError("ridge must be one number")
        names = model.design.names
        self._model, self._inputs = model, [Path(data)] if isinstance(data, str | os.PathLike) else []
        self.formula, self.ridge, self.level = model.text, float(ridge), float(level)
        self._penalties = ridge_by_column(ridge, len(names)) * [bool(parts) for parts in model.design.columns]
        solve = estimate_exactly if model.table.exact else estimate
        with np.errstate(all="ignore"):
            self._estimates = estimates = solve(model, model.table.in_own_type(self._penalties))
            s = self._statistics = Statistics(estimates, model, penalised=any(self._penalties), level=self.level)
        self.coef, self.stderr, self.t, self.p = (
            ByName(zip(names, values.tolist(), strict=True)) for values in (estimates.coef, s.stderr, s.t, s.p)
        )
        self.intervals = ByName(zip(names, zip(s.low.tolist(), s.high.tolist(), strict=True), strict=True))
        self.r2, self.r2_adjusted = (r2 if isinstance(r2, Fraction) else float(r2) for r2 in (s.r2, s.r2_adjusted))
        self.residual_sd, self.df_residual, self.f, self.f_p = s.residual_sd, s.df_residual, s.f, s.f_p
        self.rows, self.dropped = model.table.count, model.table.dropped
        self.dependent = tuple(names[index] for index in estimates.dependent)

    @property
    def notes(self) -> list[str]:
        """What a reader of the numbers should know: rows dropped, rank lacking, statistics undefined."""
        notes, first, weightless = [], self._model.table.first_dropped, self._model.sums.weightless
        if self.dropped:
            rows = ", ".join(map(str, first)) + ", ..." * (self.dropped > len(first))
            which = f"1 row for an empty, NA or NaN cell: row {rows}"
            if self.dropped > 1:
                which = f"{self.dropped:,} rows for empty, NA or NaN cells: rows {rows}"
            notes.append(f"Dropped {which}{'' if self._model.source.is_sheet else ' (counting from 0)'}.")
        if weightless:
            notes.append(f"Rows of weight 0 add no degrees of freedom: {weightless:,} of {self.rows:,}.")
        if self.dependent:
            notes.append(f"The design {describe_dependence(self._estimates.dependent, list(self.coef))}.")
        return [*notes, self._statistics.caveat] if self._statistics.caveat else notes

    def summary(self) -> str:
        model = self._model
        how = [f"{self.rows:,} {'row' if self.rows == 1 else 'rows'}"]
        if (weights := model.table.weights) is not None:
            how.append(f"weighted by {weights}" if isinstance(weights, str) else "weighted")
        how += [f"ridge {self.ridge:g}"] * bool(self.ridge)
        text = summary.fit_text(
            model, self._estimates, self._statistics, f"{self.formula}  ({', '.join(how)})", self.level
        )
        return Text("\n".join([text, *map(summary.printable, self.notes)]))

    def __repr__(self) -> str:
        return str(self.summary())

    def predict(self, data: Any = None) -> NDArray[Any]:
        """ŷ for each row of a file, data frame or dict, or else of the fitted table. NaN where a cell is empty."""
        return self._by_row(self._model.table if data is None else self._model.new_table(data), as_residuals=False)

    def residuals(self) -> NDArray[Any]:
        """y − ŷ for each row of the fitted table. NaN where a row was dropped."""
        return self._by_row(self._model.table, as_residuals=True)

    def _by_row(self, table: Table, *, as_residuals: bool) -> NDArray[Any]:
        design, coef = self._model.design, self._estimates.coef
        results = [coef[:0]]
        for batch in table:
            fitted = np.concatenate([coef[:0], *(design.matrix(p, table.source) @ coef for p in design.split(batch))])
            values = self._model.response_of(batch) - fitted if as_residuals else fitted
            if batch.complete is not None:
                values, known = np.full(len(batch.complete), math.nan, dtype=coef.dtype), values
                values[batch.complete] = known
            results.append(values)
        return np.concatenate(results)

    def descent(self, rates: Sequence[float] | None = None, steps: int = 1000) -> Sweep:
        """Gradient descent at each learning rate, with the features as given and scaled to mean 0 and variance 1."""
        return sweep(self._model, self._estimates, self._penalties, rates, steps)

    def plot(self, kind: str = "fit", path: str | Path | None = None, *, descent: Sweep | None = None) -> Any:
        """A Matplotlib figure of "fit", "residuals", "pairs" or "descent", saved too if there is a `path`."""
        if kind not in PLOTS:
            raise SymregError(f"there is no plot {kind!r}: choose from {', '.join(PLOTS)}")
        from symreg.regression import plots

        if kind == "descent":
            figure = plots.draw(plots.descent, descent or self.descent())
        else:
            painter = {"pairs": plots.pairs, "fit": plots.fit, "residuals": plots.residuals}[kind]
            figure = plots.draw(painter, plots.Points(self._model, self._estimates.coef.astype(np.float64)))
        if path is not None:
            write_output(path, figure.rendered(plots.format_of(path)), inputs=self._inputs)
        return figure

    def as_dict(self) -> dict[str, Any]:
        """For JSON: what is undefined is None, and an exact fit has its fractions as text under "exact"."""
        keys = "formula rows dropped coef stderr t p level intervals r2 r2_adjusted residual_sd df_residual f f_p ridge"
        result = {key: summary.for_json(getattr(self, key)) for key in (*keys.split(), "dependent", "notes")}
        if self._model.table.exact:
            coef = {name: str(value) for name, value in self.coef.items()}
            result["exact"] = {"coef": coef, "r2": None if result["r2"] is None else str(self.r2)}
        return result
