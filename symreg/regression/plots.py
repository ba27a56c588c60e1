"""Pictures of a fit. Figures are made without pyplot, so they need no screen and leave no global state."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from symreg.arrays import Array
from symreg.errors import MissingExtraError, SymregError
from symreg.regression.descent import Sweep
from symreg.regression.model import Model
from symreg.regression.summary import printable
from symreg.regression.tables import Batch

try:
    import matplotlib
    from matplotlib.figure import Figure
except ImportError as error:
    raise MissingExtraError("Plotting", "plot") from error

FORMATS = ("png", "svg", "pdf")
MOST_POINTS = 5_000
MOST_PAIRS = 8
MOST_CURVES = 10
LINE_STYLES = {"converged": "-", "unfinished": "--", "diverged": ":"}
STYLE: Any = {"text.parse_math": False, "axes.spines.top": False, "axes.spines.right": False}


class Picture(Figure):
    """A figure that shows itself in Jupyter."""

    def rendered(self, suffix: str) -> bytes:
        output = io.BytesIO()
        self.savefig(output, format=suffix, dpi=150)
        return output.getvalue()

    def _repr_png_(self) -> bytes:
        return self.rendered("png")


def format_of(path: str | Path) -> str:
    suffix = Path(path).suffix.lower().removeprefix(".")
    if suffix not in FORMATS:
        raise SymregError(f"{path}: a plot is saved as {', '.join(FORMATS)}")
    return suffix


class Points:
    """An even random sample of the fitted rows, with the model's values there."""

    def __init__(self, model: Model, coef: Array) -> None:
        self.model, self.coef = model, coef
        share, random = MOST_POINTS / model.table.count, np.random.default_rng(0)
        parts = [batch.select(np.flatnonzero(random.random(len(batch)) < share)) for batch in model.table]
        numbers = {name: np.concatenate([part.numbers[name] for part in parts]) for name in parts[0].numbers}
        labels = {name: pl.concat([part.labels[name] for part in parts]) for name in parts[0].labels}
        self.batch = Batch(numbers, labels, np.concatenate([part.rows for part in parts]))
        self.y, self.fitted = model.response_of(self.batch).astype(np.float64), self.predicted(self.batch)
        self.variables = {name: numbers[name].astype(np.float64) for name in model.design.variables}
        self.response = printable(model.response)
        self.dots: dict[str, Any] = {
            "s": 28 if len(self.y) < 100 else 9,
            "alpha": 0.9 if len(self.y) < 100 else 0.45,
            "linewidths": 0,
        }
        self.bins = min(30, round(1.5 * len(self.y) ** 0.5))
        self.title = printable(model.text) + (f" ({len(self.y):,} of {model.table.count:,} rows)" if share < 1 else "")

    def predicted(self, batch: Batch) -> Array:
        matrix = self.model.design.matrix(batch, self.model.source, checked=False)
        return matrix.astype(np.float64) @ self.coef

    def predicted_at(self, numbers: dict[str, Array], labels: dict[str, str]) -> Array:
        count = next(iter(numbers.values())).size
        columns = {name: self.model.table.in_own_type(values.ravel()) for name, values in numbers.items()}
        repeated = {name: pl.Series([label] * count) for name, label in labels.items()}
        return self.predicted(Batch(columns, repeated, np.arange(count)))


def draw(painter: Callable[[Any], Picture], subject: Points | Sweep) -> Picture:
    with matplotlib.rc_context(STYLE):
        return painter(subject)


def pairs(points: Points) -> Picture:
    columns = [*list(points.variables.items())[: MOST_PAIRS - 1], (points.response, points.y)]
    side = max(4.5, 1.9 * len(columns))
    figure = Picture(figsize=(side, side), layout="constrained")
    grid = figure.subplots(len(columns), len(columns), squeeze=False, sharex="col")
    for row, (y_name, y) in enumerate(columns):
        for column, (x_name, x) in enumerate(columns):
            axes = grid[row, column]
            axes.scatter(x, y, **points.dots, visible=row != column)
            axes.set(xlabel=printable(x_name), ylabel=printable(y_name))
            axes.label_outer()
            if row == column:
                counts = axes.twinx()
                counts.hist(x, bins=points.bins, color="0.65")
                counts.set_axis_off()
    left_out = len(points.variables) + 1 - len(columns)
    figure.suptitle(points.title + (f" ({left_out} more variables not shown)" if left_out else ""), wrap=True)
    return figure


def fit(points: Points) -> Picture:
    """The curve or the surface where it can be drawn, and otherwise the response against its fitted value."""
    figure = Picture(figsize=(7, 5), layout="constrained")
    levels = points.model.design.levels
    if len(points.variables) == 1 and len(levels) <= 1 and sum(map(len, levels.values())) <= MOST_CURVES:
        _curves(figure.add_subplot(), points)
    elif len(points.variables) == 2 and not levels:
        _surface(figure.add_subplot(projection="3d"), points)
    else:
        axes = figure.add_subplot(xlabel=f"fitted {points.response}", ylabel=points.response)
        axes.scatter(points.fitted, points.y, **points.dots)
        axes.axline((points.fitted[0], points.fitted[0]), slope=1, color="C1", label="perfect fit")
        axes.legend()
    figure.suptitle(points.title, wrap=True)
    return figure


def _curves(axes: Any, points: Points) -> None:
    ((name, x),) = points.variables.items()
    grid = np.linspace(x.min(), x.max(), 300)
    axes.set(xlabel=printable(name), ylabel=points.response)
    for category, levels in points.model.design.levels.items():
        lines = []
        for level in levels:
            own = (points.batch.labels[category] == level).to_numpy()
            lines += axes.plot(grid, points.predicted_at({name: grid}, {category: level}))
            axes.scatter(x[own], points.y[own], color=lines[-1].get_color(), **points.dots)
        axes.legend(lines, map(printable, levels), title=printable(category))
    if not points.model.design.levels:
        axes.scatter(x, points.y, **points.dots)
        axes.plot(grid, points.predicted_at({name: grid}, {}), color="C1")


def _surface(axes: Any, points: Points) -> None:
    (first_name, first), (second_name, second) = points.variables.items()
    across, along = np.meshgrid(*(np.linspace(x.min(), x.max(), 21) for x in (first, second)))
    height = points.predicted_at({first_name: across, second_name: along}, {}).reshape(across.shape)
    axes.plot_surface(across, along, height, color="C1", alpha=0.3, shade=False, edgecolor="C1", linewidth=0.2)
    axes.scatter(first, second, points.y, depthshade=False, **points.dots)
    if len(first) < 100:
        for a, b, y, fitted in zip(first, second, points.y, points.fitted, strict=True):
            axes.plot([a, a], [b, b], [y, fitted], color="0.3", linewidth=0.8)
    axes.set_xlabel(printable(first_name), labelpad=8)
    axes.set_ylabel(printable(second_name), labelpad=12)
    axes.set_zlabel(points.response, labelpad=14)
    axes.tick_params(axis="z", pad=7)
    axes.locator_params(nbins=5)
    axes.set_box_aspect(None, zoom=0.92)


def residuals(points: Points) -> Picture:
    figure = Picture(figsize=(8, 4.5), layout="constrained")
    scatter, counts = figure.subplots(1, 2, sharey=True, width_ratios=[4, 1])
    scatter.axhline(0, color="C1")
    scatter.scatter(points.fitted, points.y - points.fitted, **points.dots)
    scatter.set(xlabel=f"fitted {points.response}", ylabel="residual")
    counts.hist(points.y - points.fitted, bins=points.bins, orientation="horizontal", color="0.65")
    counts.set(xlabel="rows")
    figure.suptitle(points.title, wrap=True)
    return figure


def descent(sweep: Sweep) -> Picture:
    figure = Picture(figsize=(11, 5.2), layout="constrained")
    start = sweep.runs[0].losses[0] or 1.0
    lowest = max(min(run.losses.min() for run in sweep.runs), sweep.least_loss, start * 1e-12)
    colours = {rate: f"C{index}" for index, rate in enumerate(sorted({run.rate for run in sweep.runs}))}
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    for axes, (name, stable_rate, runs) in zip(panels, sweep.by_scaling(), strict=True):
        for run in runs:
            label = f"{run.rate:g}: {run.outcome}"
            axes.plot(run.losses, LINE_STYLES[run.outcome], color=colours[run.rate], label=label)
        axes.axhline(sweep.least_loss, color="0.3", linewidth=0.8, label="normal equations", zorder=1)
        axes.set_xscale("symlog", linthresh=1, linscale=0.4)
        axes.set(yscale="log", ylim=(lowest / 2, start * 100), xlabel="iteration", ylabel="mean squared error")
        axes.set_xlim(0, max(1, *(run.steps for run in sweep.runs)))
        axes.set_title(f"Features {name}: stable below {stable_rate:.3g}")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter("{x:,.10g}")
        axes.label_outer()
        axes.legend(title="learning rate", loc="upper center", bbox_to_anchor=(0.5, -0.13), ncols=3, fontsize="small")
    return figure
