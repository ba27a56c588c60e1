"""Facts as rules that replace their largest term, and bounded completion of those rules."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from heapq import heappop, heappush
from itertools import count

from symreg.kernel.certificates import Checker, Lemma, Use
from symreg.kernel.forms import (
    FIRST_VARIABLE,
    Form,
    Term,
    absolute,
    add_into,
    constant,
    factors_of,
    free_in,
    scale,
    whole,
)
from symreg.kernel.naming import Factor, Rational
from symreg.verify.search.matching import Match, Opened, matches, opened, overlaps

MAX_RULES = 80


@dataclass
class Rule:
    source: Lemma
    form: Form
    lead: Term
    pattern: Opened
    heads: frozenset[int]
    spare: list[int]  # variables that only the smaller terms have
    superseded: bool = False  # a later rule rewrites its leading term


class Rules:
    def __init__(self, checker: Checker) -> None:
        self.checker, self.problem, self.algebra = checker, checker.problem, checker.problem.algebra
        self.rules: list[Rule] = []
        self._facts_seen = 0
        self._paired = 0
        self._pending: list[tuple[Rational, int, list[Use]]] = []
        self._serial = count()
        self._ranks: dict[Term, tuple[object, ...]] = {}
        self._stuck: dict[Term, int] = {}  # how many of the rules are known not to apply
        for number in range(len(checker.supposed)):
            self._learn([Use(~number, {}, constant(1))])

    def rank(self, term: Term) -> tuple[object, ...]:
        """Orders terms so that multiplying by a context nearly always keeps the order."""
        if term not in self._ranks:
            factors = [(head, len(where), absolute(power)) for head, where, power in factors_of(term) if head > 0]
            self._ranks[term] = (
                sum(slots * power for _, slots, power in factors),
                sorted([(head, power) for head, slots, power in factors if slots], reverse=True),
                sum(power for _, slots, power in factors if not slots),
                sorted([(head, power) for head, slots, power in factors if not slots], reverse=True),
                sum(len({i for head, where, _ in part if head > 0 for i in where}) for part in (term[0], *term[1])),
                term,
            )
        return self._ranks[term]

    def reduce(self, form: Form) -> tuple[Form, Lemma]:
        """What is left of `form` when no rule applies, and the lemma that was subtracted."""
        while self._facts_seen < len(self.problem.facts):
            self._facts_seen += 1
            self._learn([Use(self._facts_seen - 1, {}, constant(1))])
        return self._reduce(form)

    def _reduce(self, form: Form) -> tuple[Form, Lemma]:
        form, uses = dict(form), []
        while live := [term for term in form if self._stuck.get(term, 0) < len(self.rules)]:
            self.algebra.spend(1 + len(live) // 8)
            term = max(live, key=self.rank)
            if found := next(self._rewrites(term, form), None):
                use, instance = found
                times = whole(Fraction(form[term]) / instance[term])
                add_into(form, instance, -times)
                uses.append(use._replace(context=scale(use.context, times)))
            else:
                self._stuck[term] = len(self.rules)
        return form, Lemma(uses)

    def _rewrites(self, term: Term, form: Form) -> Iterator[tuple[Use, Form]]:
        heads = {head for head, _, _ in factors_of(term)}
        candidates = [rule for rule in self.rules[self._stuck.get(term, 0) :] if rule.heads <= heads]
        target = opened(self.algebra, term) if candidates else Opened([], frozenset())
        for rule in candidates:
            for match in matches(self.algebra, rule.pattern, target):
                for index in rule.spare:  # any value will do, and one that `form` has may cancel
                    unused = [i for i in free_in(form) if i not in match.names.values()]
                    alike = (i for i in unused if self.algebra.range_of[i] == self.algebra.range_of[index])
                    match.names[index] = next(alike, index)
                use = self._use(rule, match)
                instance = self._instance(use, rule.form)
                if instance and max(instance, key=self.rank) == term:
                    yield use, instance

    def _use(self, rule: Rule, match: Match) -> Use:
        self.algebra.spend(1 + len(match.rest) // 2)
        return Use(rule.source, match.names, self.algebra.term(match.rest, ()), match.summed)

    def _instance(self, use: Use, form: Form) -> Form:
        return self.algebra.sum_over(
            self.algebra.multiply(use.context, self.algebra.rename(form, use.names)), use.summed
        )

    def _learn(self, uses: list[Use], tied: bool = True) -> bool:
        form, lemma = self._reduce(self.checker.value(Lemma(uses)))
        if not form:
            return False
        source = Lemma([*uses, *(use._replace(context=scale(use.context, -1)) for use in lemma.uses)])
        divisor = self._divisor(form, max(form, key=self.rank))
        source, form = Lemma([Use(source, {}, divisor)]), self.algebra.multiply(form, divisor)
        lead = max(form, key=self.rank)
        # Which of XᵀWX and XᵀWᵀX leads depends on the context, so in a given fact each gets a rule.
        leads = [term for term in form if self.rank(term)[:-1] == self.rank(lead)[:-1]]
        self.rules += [self._rule(source, form, term) for term in (leads if tied and len(leads) == 2 else [lead])]
        return True

    def _rule(self, source: Lemma, form: Form, lead: Term) -> Rule:
        """A rule whose leading coefficient is 1, and whose variables are shared with no other."""
        names = {i: self.algebra.fresh(self.algebra.range_of[i]) for i in free_in(form) if i >= FIRST_VARIABLE}
        use = Use(source, names, constant(Fraction(1) / form[lead]))
        (lead,) = self.algebra.rename({lead: 1}, names)
        heads = frozenset(head for head, _, _ in factors_of(lead))
        spare = sorted(set(names.values()) - set(free_in([lead])))
        return Rule(Lemma([use]), self._instance(use, form), lead, opened(self.algebra, lead), heads, spare)

    def _divisor(self, form: Form, lead: Term) -> Form:
        """One over as much of the leading term as is known not to be zero, if it still leads without it."""
        divisor = constant(1)
        for factor in lead[0]:
            if not self._can_invert(factor):
                continue
            trial = self.algebra.multiply(divisor, self.algebra.factor(factor[0], factor[1], -factor[2]))
            (shorter,) = self.algebra.multiply(trial, {lead: 1})
            if max(self.algebra.multiply(trial, form), key=self.rank) == shorter:
                divisor = trial
        return divisor

    def _can_invert(self, factor: Factor) -> bool:
        kind = self.algebra.heads[factor[0]].kind
        return kind not in ("base", "abs", "delta") and self.problem.signs.of_factor(factor).nonzero

    def grow(self, max_weight: Rational) -> bool:
        """Add one rule that follows from the overlaps of the others, smallest first. False if none is left."""
        while len(self.rules) < MAX_RULES:
            while self._paired < len(self.rules):
                self._paired += 1
                for weight, uses in self._consequences(self._paired - 1):
                    heappush(self._pending, (weight, next(self._serial), uses))
            if not self._pending or self._pending[0][0] > max_weight:
                break
            if self._learn(heappop(self._pending)[2], tied=False):
                return True
        return False

    def _consequences(self, at: int) -> Iterator[tuple[Rational, list[Use]]]:
        rule = self.rules[at]
        for factor in rule.lead[0]:
            if self._can_invert(factor):  # the overlap with x · x⁻¹ = 1
                reciprocal = self.algebra.factor(factor[0], factor[1], -factor[2])
                yield weight_of(rule.pattern.factors), [Use(rule.source, {}, reciprocal)]
            elif period := self.algebra.heads[factor[0]].period:  # the overlap with √x · √x = x
                cofactor = self.algebra.factor(factor[0], factor[1], period - factor[2])
                yield weight_of(rule.pattern.factors), [Use(rule.source, {}, cofactor)]
        for other in [*self.rules[:at], self._rule(rule.source, rule.form, rule.lead)]:
            if rule.heads & other.heads and not other.superseded:
                for mine, theirs in overlaps(self.algebra, rule.pattern, other.pattern):
                    other.superseded |= not theirs.rest and bool(mine.rest)
                    first, second = self._use(rule, mine), self._use(other, theirs)
                    second = second._replace(context=scale(second.context, -1))
                    yield weight_of(rule.pattern.factors + mine.rest), [first, second]


def weight_of(factors: list[Factor]) -> Rational:
    return sum(max(len(where), 1) * absolute(power) for head, where, power in factors if head > 0)
