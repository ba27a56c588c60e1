"""A false claim with some samples of it, against which repairs are tried before any is proved."""

from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import chain, islice

from symreg import expr as ex
from symreg.errors import LimitError
from symreg.exact import Point, Test, Trial, Trials, Truth, Undefined, sides_at
from symreg.exact.values import Matrix, fraction
from symreg.verify import readback
from symreg.verify.diagnosis.sites import Site, sites
from symreg.verify.effort import Effort

_MAX_SITES = 120
_MANY_TRIALS = 60


@dataclass(frozen=True)
class Fix:
    """A change that may make the claim true: to its conclusion, or to its setting."""

    message: str
    site: Site | None
    change: ex.Relation | ex.Claim
    is_small: bool = False  # only a sign, a constant factor or a transpose


class Case:
    def __init__(self, claim: ex.Claim, trials: Trials, found: Trial, effort: Effort) -> None:
        self.claim, self.effort = claim, effort
        self.budget = trials.sampler.budget
        self.points: list[Point] = []
        self.budget.left = effort.diagnosing
        with suppress(LimitError):
            for trial in trials.spread(newton=True):
                self.points.append(trial.point.keeping_all())
        self.points = self.points or [found.point.keeping_all()]
        self.failed_proofs = 0
        self._counterexample = found.point

    @cached_property
    def sides(self) -> list[Site]:
        """The sides that may be blamed. In a chain the left one is the line before, so it is spared."""
        relation = self.claim.conclusion
        if not isinstance(relation, ex.Relation):
            return []
        left, right = (next(sites(relation, place)) for place in (0, 1))
        if self.claim.premises and isinstance(left.node, ex.Symbol):
            return [right]  # the left one is what was solved for
        if _is_given(right.node) and not _is_given(left.node):
            return [left, right] if isinstance(right.node, ex.Derivative) or self.claim.premises else [right, left]
        return [right, left] if self.claim.premises else [right]

    @cached_property
    def sites(self) -> list[Site]:
        return [site for side in self.sides for site in islice(sites(side.relation, side.place), _MAX_SITES)]

    @cached_property
    def parts(self) -> list[ex.Expr]:
        """What the claim is made of, to build repairs from."""
        known = ex.symbols(*self.claim.expressions)
        nodes = islice(ex.walk(*self.claim.conclusion.sides, *self.claim.expressions), 3 * _MAX_SITES)
        return [node for node in dict.fromkeys(nodes) if ex.symbols(node).items() <= known.items()]

    @cached_property
    def indices(self) -> list[ex.Index]:
        return ex.free_indices(*self.claim.conclusion.sides)

    @property
    def is_equation(self) -> bool:
        return self.claim.is_equation

    def changed(self, fix: Fix) -> ex.Claim:
        return fix.change if isinstance(fix.change, ex.Claim) else replace(self.claim, conclusion=fix.change)

    def fits(self, fix: Fix) -> bool:
        """Whether the changed claim holds at the samples at hand, and then at some of its own."""
        if isinstance(fix.change, ex.Relation) and not self.holds_at_points(fix.change):
            return False
        trials = Trials(self.changed(fix), self.budget)
        if isinstance(fix.change, ex.Claim):
            spread = trials.spread(newton=False)
            first = next(spread, None)
            if first is None or not all(trial.agrees for trial in chain([first], spread)):
                return False
        # A false inequality holds at many samples, and a single point is too little to go by.
        more = trials.glance() if self.is_equation and self.points[1:] else islice(trials.search(), _MANY_TRIALS)
        return all(trial.agrees for trial in more)

    def holds_at_points(self, relation: ex.Relation) -> bool:
        test, defined = Test(relation, self.indices), False
        for point in (*self.points, self._counterexample):
            with suppress(Undefined):
                if test.at(point).truth is Truth.FAILS:
                    return False
                defined = True
        return defined

    def values(self, point: Point, *nodes: ex.Expr) -> list[Matrix]:
        """At the last value of each free index."""
        return sides_at(list(point.over(self.indices))[-1], nodes)

    def entries(self, point: Point, *nodes: ex.Expr) -> list[list[Fraction]]:
        """Those of each node, at every value of the free indices."""
        tables = zip(*(sides_at(inner, nodes) for inner in point.over(self.indices)), strict=True)
        return [[fraction(entry) for value in values for entry in value.entries()] for values in tables]

    def simplified(self, node: ex.Expr) -> ex.Expr | None:
        with suppress(LimitError):
            return readback.simplified(node, self.claim.assumptions)
        return None


def _is_given(node: ex.Expr) -> bool:
    """Whether it names a quantity, rather than working one out."""
    return isinstance(node, ex.Named | ex.Derivative | ex.Filled | ex.Number | ex.Identity | ex.Symbol)
