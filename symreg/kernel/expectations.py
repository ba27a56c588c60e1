"""Expectations. What is constant comes out, and the moment that is left is split as far as the law allows."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from symreg.expr import Chance, Expectation, Symbol
from symreg.kernel.forms import Form, OutOfReachError, add, add_into, constant, factors_of, subtract
from symreg.kernel.monomials import atom_of, linearly, of_factors, of_head, one_by_one
from symreg.kernel.naming import Factor
from symreg.kernel.scalars import Scalars

_LAW = "#law "  # a mean under one law may be random under another
MAX_ROWS = 4  # of a sample, in one moment


class Expectations:
    def __init__(self, scalars: Scalars) -> None:
        self.algebra, self.signs = scalars.algebra, scalars.signs
        self.chance = Chance()
        self._simplify: Callable[[Form], Form] = lambda form: form
        self._conditions: list[tuple[str, frozenset[str]]] = []  # each with its law, the largest first

    def prepare(self, nodes: Sequence[Expectation]) -> None:
        if len({node.chance for node in nodes}) > 1:
            raise OutOfReachError("expectations that disagree on what is random")
        self.chance = nodes[0].chance if nodes else Chance()
        conditions = {(node.law, self._given(node)) for node in nodes}
        self._conditions = sorted(conditions, key=lambda each: (-len(each[1]), sorted(each[1])))

    def _given(self, node: Expectation) -> frozenset[str]:
        return frozenset(symbol.name for symbol in node.given) & self.chance.random

    def of(self, form: Form, node: Expectation, simplify: Callable[[Form], Form]) -> Form:
        """By the tower rule, each larger condition of the problem is passed through on the way to this one."""
        sign, given, self._simplify = self.signs.of(form), self._given(node), simplify
        last = self.chance.random
        for law, condition in self._conditions:
            if law == node.law and given < condition < last:
                form, last = simplify(self._conditional(form, law, condition)), condition
        form = self._conditional(form, node.law, given)
        if sign.direction and form:
            self.signs.assume(form, sign)
        return form

    def _random(self, names: frozenset[str], law: str) -> frozenset[str]:
        return frozenset(n for n in names if n in self.chance.random or (n.startswith(_LAW) and n != _LAW + law))

    def _conditional(self, form: Form, law: str, given: frozenset[str]) -> Form:
        return linearly(
            self.algebra,
            form,
            lambda names: not self._random(names, law) <= given,
            lambda factors: self._moment(factors, law, given),
        )

    def _moment(self, factors: list[Factor], law: str, given: frozenset[str]) -> Form:
        if not factors:
            return constant(1)
        names = self._random(of_factors(self.algebra, factors), law)
        if law or (given and not self._are_independent(names, given)):
            return self._atom(factors, law, given)
        if not given and (apart := self._independent_parts(factors)):
            return self.algebra.multiply(*(self._moment(part, law, given) for part in apart))
        if given:
            return self._moment(factors, law, frozenset())
        sample = next((group for group in self.chance.samples if names <= group), None)
        rows = [self._row(factor, sample) for factor in factors] if sample else [None]
        if sample and None not in rows:
            return self._over_rows(factors, [row[0] for row in rows if row], sample)
        return self._of_one_law(factors)

    def _atom(self, factors: Sequence[Factor], law: str = "", given: frozenset[str] = frozenset()) -> Form:
        names = of_factors(self.algebra, factors)
        left = (names - self._random(names, law)) | given | {_LAW + law}
        return atom_of(self.algebra, "mean", (law, given), factors, left)

    def _are_independent(self, first: frozenset[str], second: frozenset[str]) -> bool:
        for groups in self.chance.independent:
            ours, theirs = ([group for group in groups if group & names] for names in (first, second))
            if first | second <= frozenset().union(*groups) and set(ours).isdisjoint(theirs):
                return True
        return False

    def _independent_parts(self, factors: list[Factor]) -> tuple[list[Factor], list[Factor]] | None:
        def names(part: Sequence[Factor]) -> frozenset[str]:
            return self._random(of_factors(self.algebra, part), "")

        for group in (group for groups in self.chance.independent for group in groups):
            inside = [factor for factor in factors if names([factor]) <= group]
            rest = [factor for factor in factors if factor not in inside]
            if inside and rest and self._are_independent(names(inside), names(rest)):
                return inside, rest
        return None

    def _row(self, factor: Factor, sample: frozenset[str]) -> tuple[int, bool] | None:
        """The one row of the sample that a factor is made of, and whether its index has no other part in it."""
        rows, others = self._indices(factor, sample)
        return (row, row not in others) if len(rows) == 1 and (row := min(rows)) in factor[1] else None

    def _indices(self, factor: Factor, sample: frozenset[str]) -> tuple[set[int], set[int]]:
        """Those that pick a row of the sample, with −1 for a row that is not known, and all others."""
        head, indices, _ = factor
        about = self.algebra.heads[head]
        if of_head(self.algebra, head).isdisjoint(sample):
            return set(), set(indices)
        match about.kind, about.detail:
            case "symbol", (Symbol() as symbol, 0, _) if (
                about.ranges[:1] == (symbol.shape.rows,) and not about.symmetries
            ):
                return {indices[0]}, set(indices[1:])
        if not about.argument or about.kind in ("mean", "integral") or about.detail in sample:
            return {-1}, set()
        parts = [
            self._indices(inner, sample)
            for term in self.algebra.argument(head, indices)
            for inner in self.algebra.opened(term)[0]
        ]
        used = {index for term in about.argument for _, slots, _ in factors_of(term) for index in slots}
        spare = {index for slot, index in enumerate(indices) if slot not in used}
        return set().union(*(rows for rows, _ in parts)), spare.union(*(others for _, others in parts))

    def _over_rows(self, factors: list[Factor], rows: list[int], sample: frozenset[str]) -> Form:
        """A sum over the ways in which the rows may coincide. Those that do not are independent."""
        algebra, distinct = self.algebra, sorted(set(rows))
        if len(distinct) > MAX_ROWS or len({algebra.range_of[row] for row in distinct}) > 1:
            raise OutOfReachError("too many rows of a sample in one moment")
        total: Form = {}
        for blocks in _partitions(distinct):
            parts = [algebra.delta(block[0], row) for block in blocks for row in block[1:]]
            parts += [subtract(constant(1), algebra.delta(a[0], b[0])) for a, b in combinations(blocks, 2)]
            for block in blocks:
                own = [factor for factor, row in zip(factors, rows, strict=True) if row in block]
                parts.append(self._of_one_row(own, block, sample))
            add_into(total, algebra.multiply(*parts))
        return total

    def _of_one_row(self, factors: list[Factor], rows: list[int], sample: frozenset[str]) -> Form:
        """If the rows are distributed alike, any of them may be the first."""
        algebra = self.algebra
        others = set().union(*(self._indices(factor, sample)[1] for factor in factors))
        is_any = sample in self.chance.identical and others.isdisjoint(rows)
        row = algebra.literal(algebra.range_of[rows[0]], 0) if is_any else rows[0]
        product = self._simplify(algebra.rename(algebra.term(factors, ()), dict.fromkeys(rows, row)))
        return linearly(algebra, product, lambda names: bool(self._random(names, "")), self._of_one_law)

    def _of_one_law(self, factors: list[Factor]) -> Form:
        """For a normal x, Stein's lemma: E[x_a R] = E[x_a] E[R] + Σ_b Cov(x_a, x_b) E[∂R/∂x_b]."""
        algebra, spread = self.algebra, one_by_one(factors)
        names = of_factors(algebra, factors)
        is_plain = all(algebra.heads[head].kind == "symbol" and power == 1 for head, _, power in spread)
        if len(spread) < 3 or not (is_plain and len(names) == 1 and names <= self.chance.normal):
            return self._atom(factors) if factors else constant(1)
        first, *rest = spread
        mean = self._atom([first])
        terms = [algebra.multiply(mean, self._of_one_law(rest))]
        for place, other in enumerate(rest):
            covariance = subtract(self._atom([first, other]), algebra.multiply(mean, self._atom([other])))
            terms.append(algebra.multiply(covariance, self._of_one_law(rest[:place] + rest[place + 1 :])))
        return add(*terms)


def _partitions(items: list[int]) -> Iterator[list[list[int]]]:
    if not items:
        yield []
        return
    for blocks in _partitions(items[:-1]):
        yield [*blocks, items[-1:]]
        for place, block in enumerate(blocks):
            yield [*blocks[:place], block + items[-1:], *blocks[place + 1 :]]
