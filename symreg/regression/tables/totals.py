"""A row of totals or means looks like one more observation, and a total would outweigh all the others.

A label alone is weak evidence, since Average is a grade and Total sells petrol. It only says which rows to suspect, and
how much chance agreement of their numbers to allow for.
"""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from symreg.arrays import Array
from symreg.errors import SymregError
from symreg.regression.tables import summary_names as names
from symreg.regression.tables.cells import holds_plain_numbers
from symreg.regression.tables.source import Source
from symreg.regression.tables.subtotals import KINDS, Evidence, Match

NAMES = {names.TOTAL: ("sum", "mean"), names.MEAN: ("mean",), names.STATISTIC: KINDS[2:]}
LEAST_ODDS = 300  # against chance, for a table to be refused
LABEL_ODDS, MISS_ODDS = 100, 0.1  # what a label adds, and a row so labelled that agrees with nothing
OUTER_ROWS = 3
OUTLIER = 20  # times the usual size
LABEL_COLUMNS, NUMBER_COLUMNS = 3, 8
MOST_KEPT, LEAST_KEPT = 1000, 20  # rows of each kind from the first batch, and from a later one

Labels = list[NDArray[Any]]  # a column each


class Rows(NamedTuple):
    numbers: NDArray[np.int64]
    sums: Array
    counts: Array
    labels: NDArray[Any]


def label_columns(source: Source, beside: int) -> list[int]:
    """The first few that hold more than numbers, and the very first, where a total is named even among years."""
    texts = source.text_columns(beside)
    return [column for column in texts if not (column and holds_plain_numbers(source.head(column)))][:LABEL_COLUMNS]


class TotalFinder:
    """Is shown every batch, with NaN for empty cells, and then refuses a table with a row that sums up others."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.kept: list[Rows] = []

    @np.errstate(all="ignore")
    def add(self, texts: Sequence[pl.Series], columns: Sequence[Array], numbers: NDArray[np.int64]) -> None:
        """Keeps the ends and, if they are few, the outliers and changes of label. The rest is added up."""
        columns, size, most = columns[:NUMBER_COLUMNS], len(numbers), LEAST_KEPT if self.kept else MOST_KEPT
        ends = np.arange(size if size <= most else most // 5)
        places: list[Any] = [
            ends,
            size - 1 - ends,
            *((text != text.shift()).fill_null(True).arg_true() for text in texts),
        ]
        places += [
            np.flatnonzero(column > OUTLIER * np.nan_to_num(np.abs(column[:MOST_KEPT])).mean()) for column in columns
        ]
        kept = np.concatenate([np.asarray(some, dtype=int) for some in places if len(some) <= most])
        starts = np.flatnonzero(np.bincount(np.append(kept, kept + 1))[:size])
        sums = np.column_stack([np.add.reduceat(column, starts) for column in columns])
        counts = np.diff(starts, append=size)[:, None] * np.ones(len(columns))
        for place in np.flatnonzero(np.isnan(sums).any(axis=0)).tolist():
            sums[:, place] = np.add.reduceat(np.nan_to_num(columns[place]), starts)
            counts[:, place] = np.add.reduceat(~np.isnan(columns[place]), starts)
        labels = [text.gather(starts).fill_null("").str.strip_chars().str.to_lowercase().to_list() for text in texts]
        self.kept.append(Rows(numbers[starts], sums, counts, np.array(labels, object).reshape(-1, len(starts)).T))

    @np.errstate(all="ignore")
    def refuse_any(self) -> None:
        rows = Rows(*map(np.concatenate, zip(*self.kept, strict=True)))
        if len(rows.numbers) < 3 or not (rows.counts == 1).all(axis=1).any() or not np.abs(rows.sums).max() < 1e100:
            return
        for row, cause in sorted(_summaries(Evidence(rows.sums, rows.counts), list(rows.labels.T))):
            raise SymregError(
                f"{self.source.place(rows.numbers[row])} is {cause}, so it seems to be no observation. "
                "Delete all such rows or, to fit them too, give --keep-totals (keep_totals=True in Python)"
            )


def _summaries(evidence: Evidence, columns: Labels) -> Iterator[tuple[int, str]]:
    stems = [_stems(labels) for labels in columns]
    for labels, own in zip(columns, stems, strict=True):
        yield from ((row, "called a total") for row in _named_totals(evidence, labels, own))
        yield from ((row, "called an average or another summary") for row in _named_statistics(evidence, labels))
    for odds, matches in _suspicions(evidence, columns, stems):
        found = [match for match in matches if match.odds > 1]
        if 2 * len(found) >= len(matches) and odds * math.prod(max(m.odds, MISS_ODDS) for m in matches) >= LEAST_ODDS:
            yield from ((match.row, f"the {match.kind} of other rows") for match in found)


def _stems(labels: NDArray[Any]) -> NDArray[Any]:
    """North for "North Total" or "Summe North", where North is a label too. Spreadsheets do so in every language."""
    known = set(labels) - {""}
    parts = ((label.rpartition(" ")[0], label.partition(" ")[2], label) for label in labels)
    return np.array([next((part for part in own if part in known), "") for own in parts], object)


def _suspicions(evidence: Evidence, columns: Labels, stems: Labels) -> Iterator[tuple[float, list[Match]]]:
    """Rows that are alike in their labels or their place: the odds that this adds, and how their numbers agree."""
    places = np.arange(len(evidence.values))
    for labels, own in zip(columns, stems, strict=True):
        for name, kinds in NAMES.items():
            named = {label for label in set(labels) if name.search(label)}
            yield _labelled(evidence, np.array([label in named for label in labels]), kinds, [*stems, places >= 0])
        yield _labelled(evidence, labels != own, KINDS, stems)
        yield _labelled(evidence, labels == "", KINDS[:2], stems)
    # The first or the last row of every group, as where "Both" follows the sexes of each year, however far down.
    for keys in (*columns, *(first + "\0" + second for first, second in combinations(columns, 2))):
        repeated = [key for key, count in Counter(keys).items() if count > 2]
        for end in (0, -1) if len(repeated) > 1 else ():
            rows = (int(places[keys == key][end]) for key in repeated)
            yield 1 / 4, _some(evidence.best(row, [(keys == keys[row]) & (places != row)], KINDS[:2]) for row in rows)
    yield 1, evidence.runs()
    for row in places[:2:-1][:OUTER_ROWS].tolist():
        if (evidence.values == evidence.values[row]).all(axis=1).sum() == 1:  # a copy may be a maximum
            yield 1 / OUTER_ROWS, [evidence.best(row, [places < row], KINDS)]


def _labelled(
    evidence: Evidence, is_suspect: NDArray[np.bool_], kinds: Sequence[str], keys: Labels
) -> tuple[float, list[Match]]:
    """Each suspect against the rows up to the next one above or below, and against those that share a key with it."""
    parts = (is_suspect & ~np.roll(is_suspect, 1)).cumsum()

    def match(row: int) -> Match:
        runs = [(parts == part) & ~is_suspect for part in (parts[row] - 1, parts[row])]
        groups = [run for run in runs if evidence.counts[run, 0].sum() > 1]
        return evidence.best(row, groups + [(own == own[row]) & ~is_suspect for own in keys if own[row]], kinds)

    rows = np.flatnonzero(is_suspect & evidence.is_fitted).tolist()
    return LABEL_ODDS / max(1, len(rows)) ** 2, _some(map(match, rows))


def _some(matches: Iterable[Match]) -> list[Match]:
    """Enough of them to decide by."""
    found: list[Match] = []
    for match in islice(matches, LEAST_KEPT):
        found.append(match)
        if sum(1 if match.odds <= 1 else -1 for match in found) > 1:
            break
    return found


def _named_totals(evidence: Evidence, labels: NDArray[Any], stems: NDArray[Any]) -> Iterator[int]:
    """These need not agree with the table, for a total may count rows that were left out."""
    counts, sizes = Counter(labels), np.abs(evidence.sums)
    rows = [row for row, label in enumerate(labels) if evidence.is_fitted[row] and names.TOTAL.search(label)]
    for row in rows:
        label, is_outer = labels[row], not 0 < row < len(labels) - OUTER_ROWS
        is_greatest = (sizes[row] > 0.9 * (sizes.sum(axis=0) - sizes[row])).any()
        is_overall = is_outer and (is_greatest or names.BARE_TOTAL.search(label))
        if counts[label] == 1 and (is_overall or counts[stems[row]] > 1 or "grand total" in label):
            yield row
    # Subtotal is also an extent of surgery, but then it is not always as large as the rows above it together.
    ends = [row for row in rows if names.SUBTOTAL.search(labels[row])]
    parts = [(end, slice(max([-1, *(row for row in rows if row < end)]) + 1, end)) for end in ends]
    if all((sizes[end] >= 0.9 * sizes[part].sum(axis=0)).any() for end, part in parts):
        yield from (end for end, part in parts if evidence.counts[part, 0].sum() > 1)


def _named_statistics(evidence: Evidence, labels: NDArray[Any]) -> Iterator[int]:
    """Rows whose label comes once. A mean may be rounded or weighted, and nobody need have all the possible points."""
    counts, values = Counter(labels), evidence.values
    is_central = (np.abs(values - values.mean(axis=0)) <= values.std(axis=0)).all(axis=1)
    is_highest = (values >= 0.9 * values.max(axis=0)).all(axis=1)
    has_grades, are_names = any(map(names.GRADE.search, counts)), len(counts) == len(labels)
    for row, label in enumerate(labels):
        if counts[label] == 1 and evidence.is_fitted[row]:
            is_outer = row in (0, len(labels) - 1) or names.STATISTIC.search(labels[row + 1])
            is_mean = names.MEAN.search(label) if is_outer else are_names and names.QUALIFIED_MEAN.search(label)
            is_ceiling = is_highest[row] and names.CEILING.search(label)
            if is_ceiling or names.SURE_STATISTIC.search(label) or (is_mean and is_central[row] and not has_grades):
                yield row
