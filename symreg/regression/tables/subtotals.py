"""Whether the numbers of a row sum up other rows, in any language or with no label at all.

Small whole numbers often add up by chance, as 1, 2, 3 do. So each agreement is weighed by the odds against it, and
divided by the number of places in which it was looked for.
"""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from symreg.arrays import Array

# NumPy's median imports its masked arrays, which takes longer than this whole search.
STATISTICS: dict[str, Callable[..., Any]] = {
    "minimum": np.min,
    "maximum": np.max,
    "median": lambda rows, axis: np.sort(rows, axis)[[(len(rows) - 1) // 2, len(rows) // 2]].mean(axis),
    "range": np.ptp,
    "standard deviation": partial(np.std, ddof=1),
    "variance": partial(np.var, ddof=1),
}
KINDS = ("sum", "mean", "count", *STATISTICS)
ROUNDING = 2e-3  # of a total whose parts are rounded
OUTLIER_ODDS = 30  # against an observation being far above the others, at most
LEAST_STEPS = 50  # in a total that only some columns show
PEAKS = 4


class Match(NamedTuple):
    odds: float
    row: int
    kind: str


class Evidence:
    """A row of `sums` holds as many cells as `counts` says: 1, or 0 if it is empty, or more for rows passed over."""

    def __init__(self, sums: Array, counts: Array) -> None:
        self.sums, self.counts = sums, counts
        self.is_fitted = (counts == 1).all(axis=1)
        self.values = values = np.where(counts > 0, sums / counts, sums.sum(axis=0) / counts.sum(axis=0))
        self.units = _last_places(values)
        self.steps = np.maximum(self.units, [_resolution(column) for column in values[self.is_fitted].T])
        # For each row: itself and the three above it, and itself and the three below it.
        around = np.pad(values, ((3, 3), (0, 0)), mode="reflect")
        sides = np.array([[around[3 + way * k :][: len(values)] for way in (-1, 1)] for k in range(4)])
        self.stands_out = np.abs(values) > 1.3 * np.abs(sides[1:3]).mean(axis=(0, 1))
        # How widely a cell could have fallen: no more than its neighbours do, or than coarser columns leave open.
        self.widths = 3 * np.minimum(np.abs(sides[1:3] - values).mean(axis=(0, 1)), _spreads(values, self.steps))
        # The distance from the other rows, in their standard deviations.
        squares = (values - values.mean(axis=0)) ** 2
        distances = (squares * len(values) / np.abs(squares.sum(axis=0) - squares * (1 + 1 / len(values)))) ** 0.5
        self.outlier_odds = np.fmin(1 + distances**3, OUTLIER_ODDS)
        # The next term of 1, 2, 3 or of 1, 2, 4, 8 is no surprise.
        growth = np.log(sides[:-1] / sides[1:])
        is_next = np.isclose(2 * sides[1] - sides[2], values) | (np.ptp(growth, axis=0) < growth.min(axis=0) / 3)
        self.widths[is_next.any(axis=0)], self.outlier_odds[is_next.any(axis=0)] = 0, 1
        # Nor is a value that comes often, as 0 may. One copy is spared, since a maximum has one.
        repeats = (np.unique(column, return_inverse=True, return_counts=True) for column in values.T)
        self.shares = np.column_stack([times[which] - 2 for _, which, times in repeats]) / len(values)

    def odds(self, rows: Any, kind: str, expected: Array, counts: Array) -> Array:
        """Against each of `rows` being as near as it is to what is `expected` of that many cells; 0 if it is not."""
        own, units = self.values[rows], self.units[rows]
        gaps, slack = np.abs(own - expected), units / 2 * ((units < 1) | (np.abs(own) >= 10))  # 3.4 is not shown as 3
        if kind == "sum":
            slack = np.minimum(units * counts**0.5, ROUNDING * np.abs(own) + units * (np.abs(own) > 100 * units))
        agrees = gaps <= slack + 1e-9 * np.abs(own)
        chances = np.maximum(np.maximum(self.steps[rows], 3 * gaps) / self.widths[rows], self.shares[rows])
        odds = np.where(agrees, 1 / np.fmin(chances, 1), 1).prod(axis=-1)
        if kind != "sum":
            return odds * agrees.all(axis=-1)
        # Beside a sum, a column may hold a rate or a year, which is about the mean of its parts.
        is_rate = np.abs(own - expected / counts) <= np.abs(expected / counts) / 2
        is_large = self.stands_out[rows] & (np.abs(own) >= LEAST_STEPS * self.steps[rows])
        odds *= np.where(agrees, self.outlier_odds[rows], OUTLIER_ODDS).min(axis=-1)
        odds = np.maximum(odds, 4) * ((agrees.all(axis=-1) & own.any(axis=-1)) | (agrees & is_large).any(axis=-1))
        return odds / np.where(agrees, 1, np.where(is_rate, 4, 30)).prod(axis=-1)

    def best(self, row: int, groups: Iterable[NDArray[np.bool_]], kinds: Iterable[str]) -> Match:
        """The statistic of one of these groups of rows that `row` is least likely to be by chance."""
        found = [Match(0, row, "")]
        for group in filter(np.any, groups) if self.is_fitted[row] else ():
            sums, counts = self.sums[group].sum(axis=0), self.counts[group].sum(axis=0)
            known = {"sum": sums, "mean": sums / counts, "count": counts}
            for kind in kinds if counts.min() > 1 else ["mean"]:
                expected = known[kind] if kind in known else STATISTICS[kind](self.values[group], axis=0)
                found.append(Match(float(self.odds(row, kind, expected, counts)), row, kind))
        return max(found)

    def runs(self) -> list[Match]:
        """Rows that are the sum or the mean of all the others, or of a run just above or below them."""
        size = len(self.values)
        if self.values.shape[1] > 1 and np.linalg.matrix_rank(self.values) == 1:
            return []  # on a line through 0 any row may pass for a total, and none changes the fit
        places, edges = np.arange(size), np.arange(size + 1)
        peaks = (np.abs(self.values) / np.abs(self.values).mean(axis=0)).max(axis=1).argsort()[-PEAKS:]
        # Subtotals leave no row out, so the first or the last of them has its run at an end. A lone sum is a peak.
        pairs: list[Any] = [(places, 0, 1), (places, size, 1), (0, edges, 1), (size - 1, edges, 1)]
        pairs += [(row, edges, size) for row in (1, size - 2, *peaks)]
        rows, ends, tries = np.hstack([np.broadcast_arrays(*pair) for pair in pairs])
        starts, stops = np.minimum(rows + 1, ends), np.maximum(rows, ends)

        def over_runs(cells: Array) -> Array:
            before = np.vstack([0 * cells[0], cells]).cumsum(axis=0)
            return np.vstack([before[stops] - before[starts], before[-1] - cells])

        sums, counts = over_runs(self.sums), over_runs(self.counts)
        tries = np.append(tries * (stops - starts) / 2, np.where(places % (size - 1), size, 1))
        rows = np.append(rows, places)
        found: dict[int, Match] = {}
        # Observations lie near the mean anyway, and a mean that is fitted does little harm.
        for kind, expected, doubt in (("sum", sums, 1), ("mean", sums / counts, 4)):
            near = np.abs(self.values[rows] - expected) <= (self.units + 1e-9 * np.abs(self.values))[rows] * counts**0.5
            hits = np.flatnonzero(near.any(axis=1) & (counts.min(axis=1) > 1) & self.is_fitted[rows])
            odds = self.odds(rows[hits], kind, expected[hits], counts[hits]) / tries[hits] / doubt
            odds *= (kind == "mean") | self.stands_out[rows[hits]].any(axis=1)
            for own, row in zip(odds[odds > 4].tolist(), rows[hits][odds > 4].tolist(), strict=True):
                found[row] = max(Match(own, row, kind), found.get(row, Match(0, row, "")))
        return list(found.values())


def _spreads(values: Array, steps: Array) -> Array:
    """The standard deviation of what the coarser columns do not explain of each."""
    order = (values.std(axis=0) / steps.max(axis=0)).argsort()
    triangle, spreads = np.linalg.qr((values - values.mean(axis=0))[:, order], mode="r"), np.zeros(len(order))
    spreads[order[: len(triangle)]] = np.abs(np.diagonal(triangle)) / (len(values) - 1) ** 0.5
    return spreads


def _last_places(values: Array) -> Array:
    """The unit of each number's last decimal, to which it may have been rounded."""
    return np.max([(values.round(decimals) == values) * 10.0**-decimals for decimals in range(9)], axis=0)


def _resolution(column: Array) -> float:
    """The step of a column of short decimals, or else the least gap between its values."""
    whole = np.round(column * 1e4)
    if np.abs(whole).max() < 1e15 and np.allclose(whole, column * 1e4, rtol=1e-13, atol=0):
        return float(np.gcd.reduce(whole.astype(np.int64)) or 1) / 1e4
    gaps = np.diff(np.sort([0, *column]))
    return float(gaps[gaps > 1e-9 * gaps.max()].min()) / len(column)
