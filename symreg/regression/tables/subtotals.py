"""Rows that sum up their neighbours, with no name to say so.

Small whole numbers often add up by chance, as 1, 2, 3 do. So each sum is weighed by the odds against that.
"""

import math

import numpy as np
from numpy.typing import NDArray

from symreg.arrays import Array

LEAST_ODDS = 1e4
COVERING_ODDS = 100  # against sums that leave no row out
PEAK_ODDS = 50  # against a row in the middle being the largest in every column
PEAK_RUN = 8  # among longer runs, an outlier would find one that it matches
GRID_ODDS = 10  # the most that the coarsest column counts, since it may have been laid out on purpose


def find_subtotal(values: Array, is_unlabelled: NDArray[np.bool_]) -> int | None:
    """The position of the first row that is beyond doubt the sum, in every column, of rows just above or below it."""
    places = np.flatnonzero(values.any(axis=1))
    for order in (places, places[::-1]):
        rows = values[order]
        if not (runs := _summed_runs(rows)):
            continue
        found = order[list(runs)]
        unlabelled = found[is_unlabelled[found]]
        if 2 * len(unlabelled) >= is_unlabelled.sum() > 0:
            return int(unlabelled.min())
        steps = rows / [_resolution(column) for column in rows.T]
        steps = steps[:, np.abs(steps).max(axis=0).argsort()]
        others = np.delete(rows, list(runs), axis=0).max(axis=0)
        odds, follows = [], {-1}
        for row, start in runs.items():
            follows |= {row} if start - 1 in follows else set()
            is_peak = row < len(rows) - 1 and (rows[row] > others).all() and row - start <= PEAK_RUN
            # A peak, or a run from the top or from another sum, had one chance to agree. Others had one in each row.
            weight = PEAK_ODDS if is_peak else 1 if row in follows else 1 / len(rows)
            odds.append(max(1, weight * _odds(steps[start : row + 1])))
        if math.prod(odds) * (COVERING_ODDS if len(rows) - 1 in follows else 1) >= LEAST_ODDS:
            return int(min(place for place, own in zip(found, odds, strict=True) if own > 1))
    return None


def _summed_runs(rows: Array) -> dict[int, int]:
    """For each row that is the sum of two or more just above it, and stands out from its neighbours: the first."""
    count, width = rows.shape
    sums = np.vstack([np.zeros(width), rows]).cumsum(axis=0) / np.abs(rows).sum(axis=0).clip(1e-300)
    wanted = 2 * sums[:-1] - sums[1:]  # what the rows above the run must add up to
    mixture = np.sqrt(np.arange(2, width + 2))  # one number to search by, which tells rows apart
    keys = sums @ mixture
    order = keys.argsort()
    starts = order[keys[order].searchsorted(wanted @ mixture - 1e-12).clip(max=count)]
    agrees = (np.abs(sums[starts] - wanted) < 1e-12).all(axis=1) & (starts < np.arange(count) - 1)
    runs = {int(row): int(starts[row]) for row in np.flatnonzero(agrees)}
    return {
        row: start
        for row, start in runs.items()
        if ((rows[start:row] > 0).all(axis=0) & (rows[row + 1 : row + 2] < rows[row]).all(axis=0)).any()
    }


def _resolution(column: Array) -> float:
    """The step of a column of short decimals, or else the least gap between its values."""
    whole = np.round(column * 1e4)
    if np.abs(whole).max() < 1e15 and np.allclose(whole, column * 1e4, rtol=1e-13, atol=0):
        return float(np.gcd.reduce(whole.astype(np.int64)) or 1) / 1e4
    gaps = np.diff(np.sort([0, *column]))
    return float(gaps[gaps > 1e-9 * gaps.max()].min())


def _odds(rows: Array) -> float:
    """Against the last row being the sum of the rest. A column counts by the steps that coarser ones do not explain."""
    run, rises = rows[:-1], np.diff(rows[:, 0])
    if np.allclose(rises, rises[0]):  # as in 0, 1, 2, 3, which is no evidence at all
        return 0
    spreads = np.abs(np.diagonal(np.linalg.qr(run, mode="r")))
    spreads[0] = min(spreads[0], GRID_ODDS)
    return math.factorial(min(len(run), 4)) * float(spreads.cumprod()[1:].max())
