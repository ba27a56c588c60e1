"""Trying a claim at many samples: for a witness, for a counterexample, and for the smallest one."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from flint import fmpq, fmpq_mat

from symreg import expr as ex
from symreg.errors import LimitError
from symreg.exact import families as styles
from symreg.exact.descent import descend
from symreg.exact.evaluation import WORK, Budget, Point
from symreg.exact.families import STYLES, Style
from symreg.exact.sampling import Sampler
from symreg.exact.sizes import Sizes
from symreg.exact.truth import Truth
from symreg.exact.values import Matrix, Real, Undefined, padded

_ROUNDS = (styles.GENERIC, *STYLES, None, None, None)
_SMALL_ROUNDS = (styles.ZERO_ONE, styles.SPARSE, styles.POSITIVE, styles.SPARSE, styles.GENERIC, styles.SPARSE)
_SPREAD_ROUNDS = (styles.FRACTIONS, styles.FRACTIONS, styles.POSITIVE, styles.BELOW_ONE) * 2
_NEWTON_ROUNDS = (styles.FRACTIONS, styles.BELOW_ONE, styles.POSITIVE, None)
_GUESSES = 300
_SEARCH_WORK = WORK // 3  # after this much, a search that has seen the claim hold somewhere ends


class Trial(NamedTuple):
    """A sample at which both sides of the conclusion are defined."""

    point: Point
    agrees: bool
    exact: bool

    @property
    def refutes(self) -> bool:
        return self.exact and not self.agrees


class Trials:
    def __init__(self, claim: ex.Claim, budget: Budget | None = None) -> None:
        self.claim = claim
        self.sampler = Sampler(claim, budget)
        self.givens_met = False  # at any sample so far
        self.undefined = ""  # why the conclusion last had no value

    def witness(self) -> Trial | None:
        """The first trial at unequal sizes of at least 2, or at equal ones if the givens allow no others."""
        found = self._first_witness() or self._unequal_witness()
        if found is None and not self.givens_met:
            tied = list(self.sampler.sizes.tied())
            found = next(chain(self.run(tied, _ROUNDS), self._newton(tied)), None)
        elif found is None and self.sampler.conditions:
            # Chance did not reach the domain, so it is solved for as the givens are.
            within = replace(self.claim, assumptions=self.claim.assumptions + self.sampler.conditions)
            self.sampler = Sampler(within, self.sampler.budget)
            found = next(self.run(self.sampler.sizes.distinct(), _ROUNDS * 2), None)
        return found

    def _first_witness(self) -> Trial | None:
        """Small integers may agree by chance. Where a proof that fails would be slow, more samples are tried first."""
        sampler = self.sampler
        sizes = list(islice(sampler.sizes.distinct(), 1))
        found = next(self.run(sizes, [styles.GENERIC]), None)
        if not found or not found.agrees:
            return found
        if sampler.conclusion.relation.operator != "=":
            return next((trial for trial in self.glance() if trial.refutes), found)
        if sampler.conditions or sampler.has_equations:
            return next(self.run(sizes, [styles.FRACTIONS]), found)
        return found

    def _unequal_witness(self) -> Trial | None:
        sizes = self.sampler.sizes
        unequal = list(sizes.distinct())
        roomy = chain(sizes.distinct(3, 2), islice(sizes.distinct(4), 1))
        return next(chain(self.run(unequal, _ROUNDS * 2), self._newton(unequal), self.run(roomy, _ROUNDS)), None)

    def search(self) -> Iterator[Trial]:
        """Trials in every style, at equal sizes too, and at larger ones: some false claims hold up to 3×3."""
        sizes, budget = self.sampler.sizes, self.sampler.budget
        unequal, stop = list(sizes.distinct()), budget.left - _SEARCH_WORK
        small = [*unequal, *islice(sizes.tied(), 2)]
        larger = [choice for start in (3, 4, 5, 6) for choice in islice(sizes.distinct(start), 1)]
        trials = chain(
            self.run(small, (styles.GENERIC, styles.LOW_RANK, styles.SPARSE)),
            self.run(larger, (styles.GENERIC, styles.LOW_RANK)),
            islice(self._newton(unequal), 3),
            self.run(small, _ROUNDS * max(2, 12 // max(1, len(small)))),
            self.run(larger[:2], _ROUNDS),
        )
        for trial in trials:
            yield trial
            if budget.left < stop:
                return

    def corners(self) -> Iterator[Trial]:
        """Trials for claims that fail only where chance seldom looks: far out, on a thin set, on another branch."""
        sampler, sizes = self.sampler, self.sampler.sizes
        first, named = list(islice(sizes.distinct(), 1)), styles.around(sampler.numbers)
        yield from self.run(first, (named, styles.EXTREME) * 8)
        if sampler.has_equations:
            yield from self.run(first, (named, styles.LARGE, styles.NEGATIVE, styles.GENERIC) * 3, newton=True)
        if sampler.conclusion.relation.operator != "=":
            yield from self._descents(first)
            # Bounds such as ‖x‖₁ ≤ 3‖x‖ hold up to some size.
            yield from self.run(islice(sizes.distinct(12), 1), (styles.POSITIVE, styles.GENERIC))
            yield from self._descents(islice(sizes.distinct(10), 1))
            yield from self.run(islice(sizes.distinct(40), 1), (styles.POSITIVE, styles.GENERIC))

    def _descents(self, choices: Iterable[Sizes]) -> Iterator[Trial]:
        for start in self.run(choices, (styles.POSITIVE, styles.FRACTIONS, styles.BELOW_ONE)):
            for reach, together in ((2, True), (1, False), (2, False)):
                for point in descend(self.sampler, start.point, reach=reach, together=together):
                    yield from self._trial(point)

    def at_size_one(self, found: Sizes) -> Iterator[Trial]:
        """Trials with each size at 1, then with all."""
        ones = [*(found | {name: 1} for name in found), dict.fromkeys(found, 1)]
        choices = list(filter(self.sampler.sizes.fit, ones if found else ()))
        return chain(self.run(choices, _SMALL_ROUNDS), islice(self._newton(choices[::-1]), 4))

    def padded(self, small: Trial, sizes: Sizes) -> Trial | None:
        """A counterexample at larger sizes, if zeros around this one make one."""
        sampler, point = self.sampler, Point(sizes, {}, self.sampler.budget)
        sampler.budget.left = WORK
        for name, symbol in ex.symbols(*self.claim.expressions).items():
            if small.point.world or type(symbol) is not ex.Symbol:
                return None
            point.values[name] = padded(small.point.values[name], *point.extent(symbol.shape))
        return next((trial for trial in self._trial(point) if trial.refutes), None) if sampler.meets(point) else None

    def spread(self, *, newton: bool) -> Iterator[Trial]:
        """One trial at each of three sets of sizes, with few zeros: for telling formulas apart."""
        for start, step in ((2, 1), (3, 2), (4, 1)):
            choices = list(islice(self.sampler.sizes.distinct(start, step), 2))
            drawn = (self.run([sizes], _SPREAD_ROUNDS) for sizes in choices)
            trials = chain(*drawn, islice(self._newton(choices), 4 if newton else 0))
            yield from islice(trials, 1)

    def solved(self) -> Iterator[Trial]:
        """Trials at which the given equations were solved, exactly or by Newton's method."""
        choices = list(islice(self.sampler.sizes.distinct(), 1))
        return chain(self.run(choices, _ROUNDS), self._newton(choices))

    def glance(self) -> Iterator[Trial]:
        """A few trials, with zeros and signs among them."""
        choices = islice(self.sampler.sizes.distinct(), 2)
        return self.run(choices, (styles.SPARSE, styles.GENERIC, styles.LOW_RANK, styles.ZERO_ONE, styles.NEGATIVE))

    def with_zeros(self) -> Iterator[Trial]:
        return self.run(islice(self.sampler.sizes.distinct(), 1), (styles.SPARSE, styles.ZERO_ONE) * 6)

    def at_smallest_sizes(self, found: Sizes) -> Iterator[Trial]:
        """Trials with small integers, at sizes from 1 up to those given."""
        for sizes in self.sampler.sizes.below(found, 30):
            yield from self.run([sizes], _SMALL_ROUNDS * (3 if self.sampler.has_equations else 1))

    def exactly_near(self, doubt: Trial) -> Iterator[Trial]:
        """Premises that were solved approximately often have exact solutions from small integers, or at size 1."""
        yield from self.run([doubt.point.sizes], [styles.GENERIC] * 6, newton=True)
        yield from self.at_smallest_sizes(doubt.point.sizes)
        yield from self.run([doubt.point.sizes], [styles.SPARSE] * _GUESSES)

    def run(self, choices: Iterable[Sizes], rounds: Iterable[Style | None], *, newton: bool = False) -> Iterator[Trial]:
        choices = list(choices)
        for style in rounds:
            for sizes in choices:
                sample = self.sampler.sample(sizes, style, newton=newton)
                if sample:
                    self.givens_met = True
                    yield from self._trial(*sample)

    def smallest(self, found: Trial, work: int = WORK // 30) -> Trial:
        """A counterexample that is as easy to check by hand as a short search can make it."""
        budget = self.sampler.budget
        budget.left = work
        with suppress(LimitError):
            best_sizes = None
            for trial in self.at_smallest_sizes(found.point.sizes):
                if best_sizes not in (None, trial.point.sizes):
                    break
                if trial.refutes and _effort(trial) < _effort(found):
                    found = trial
                    best_sizes = trial.point.sizes if _effort(trial)[0] == 0 else None
        budget.left = work
        with suppress(LimitError):
            for simpler in self._simplified(found):
                found = simpler
        budget.left = WORK
        return found

    def _simplified(self, trial: Trial) -> Iterator[Trial]:
        """Put 0, 1 or round numbers for entries, half a matrix at a time, while it stays a counterexample."""
        for name in self.sampler.symbols:
            value = trial.point.values[name]
            spans = [range(value.nrows() * value.ncols())] if type(value) is fmpq_mat else []
            while spans:
                span = spans.pop()
                for simpler in _simpler(trial.point.values[name], span):
                    point = trial.point.changed({name: simpler})
                    better = next(self._trial(point), None) if self.sampler.meets(point) else None
                    if better and better.refutes:
                        trial = better
                        yield trial
                        break
                entries = trial.point.values[name].entries()
                if len(span) > 1 and any(entries[place] for place in span):
                    spans += [span[: len(span) // 2], span[len(span) // 2 :]]

    def _newton(self, choices: list[Sizes]) -> Iterator[Trial]:
        return self.run(choices[:2], _NEWTON_ROUNDS * 3 if self.sampler.has_equations else (), newton=True)

    def _trial(self, point: Point, exact: bool = True) -> Iterator[Trial]:
        try:
            truth, place = self.sampler.conclusion.at(point)
        except Undefined as reason:
            self.undefined = str(reason)
        else:
            yield Trial(place, truth is not Truth.FAILS, exact and self.sampler.is_faithful)


def _simpler(value: Matrix, span: range) -> Iterator[Matrix]:
    entries = value.entries()
    rounded = (fmpq((entries[span.start] * 10**digits).round(), 10**digits) for digits in range(4))
    plain = map(fmpq, (0, 1, -1, 2))
    for number in chain(plain, rounded) if len(span) == 1 else islice(plain, 1):
        if all(entries[place] == number for place in span):
            return
        changed = [*entries[: span.start], *[number] * len(span), *entries[span.stop :]]
        yield fmpq_mat(value.nrows(), value.ncols(), changed)


def _effort(trial: Trial) -> tuple[int, int, int]:
    """Integers before fractions before balls, then few entries, then small ones."""
    values = trial.point.values.values()
    entries: list[Real] = [entry for value in values if type(value) is fmpq_mat for entry in value.entries()]
    kind = 2 if any(type(value) is not fmpq_mat for value in values) else any(entry.q != 1 for entry in entries)
    return int(kind), sum(trial.point.sizes.values()), sum(entry.height_bits() for entry in entries if entry)
