"""The index normal form: sums of products of indexed factors, under summed indices.

A form maps each term to its coefficient, so the empty form is zero. A term holds its loose factors,
whose indices are all free, and its components: connected products with their own summed indices.
"""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count, permutations

from symreg.expr import Dim
from symreg.kernel.naming import Component, Factor, Indices, Rational, canonical

Term = tuple[tuple[Factor, ...], tuple[Component, ...]]
Form = dict[Term, Rational]
Key = tuple[tuple[Term, Rational], ...]

UNIT: Term = ((), ())

# Indices below 0 are summed. From 0 they are a head's own slots, then fixed places, then variables.
FIRST_LITERAL, FIRST_VARIABLE = 100, 1000


class OutOfReachError(Exception):
    """The kernel has no sound rule for this, or its budget is spent. It says nothing about the claim."""


@dataclass
class Head:
    """A function of indices: the entries of a symbol, or an atom such as exp(`argument`)."""

    kind: str
    ranges: tuple[Dim, ...]
    symmetries: tuple[Indices, ...] = ()
    argument: Form = field(default_factory=dict)  # in the slots 0, 1, …
    detail: Hashable = None
    period: int = 0  # if not 0, head^period is `cycle`
    cycle: Form = field(default_factory=dict)
    depends_on: frozenset[str] | None = None  # the symbols, where they are not those of the argument


def constant(value: Rational) -> Form:
    return {UNIT: whole(value)} if value else {}


def whole(value: Rational) -> Rational:
    """Whole numbers as `int`, which is many times as fast as `Fraction`."""
    return value.numerator if value.denominator == 1 else value


def absolute(value: Rational) -> Rational:
    return -value if value < 0 else value


def add(*forms: Form) -> Form:
    total: Form = {}
    for form in forms:
        add_into(total, form)
    return total


def add_into(total: Form, form: Form, times: Rational = 1) -> None:
    for term, coefficient in form.items():
        coefficient = total.get(term, 0) + times * coefficient
        if coefficient:
            total[term] = coefficient
        else:
            total.pop(term, None)


def scale(form: Form, times: Rational) -> Form:
    return {term: whole(times * coefficient) for term, coefficient in form.items()} if times else {}


def subtract(left: Form, right: Form) -> Form:
    total = dict(left)
    add_into(total, right, -1)
    return total


def factors_of(term: Term) -> Iterator[Factor]:
    yield from term[0]
    for component in term[1]:
        yield from component


def free_in(form: Iterable[Term]) -> list[int]:
    return sorted({i for term in form for _, indices, _ in factors_of(term) for i in indices if i >= 0})


def is_literal(index: int) -> bool:
    return FIRST_LITERAL <= index < FIRST_VARIABLE


class Algebra:
    """The heads and indices of one problem, and the arithmetic of forms over them."""

    def __init__(self, budget: int) -> None:
        self.budget = budget
        self.heads: dict[int, Head] = {}
        self.range_of: dict[int, Dim] = {}
        self._ids: dict[Hashable, int] = {}
        self.literals: dict[tuple[Dim, int], int] = {}
        self._from_end: set[int] = set()  # of the literals
        self._variables = count(FIRST_VARIABLE)
        self._components: dict[Component, Component] = {}

    def spend(self, work: int) -> None:
        self.budget -= work
        if self.budget < 0:
            raise OutOfReachError("the budget for one proof is spent")

    def fresh(self, size: Dim) -> int:
        index = next(self._variables)
        self.range_of[index] = size
        return index

    def literal(self, size: Dim, offset: int) -> int:
        index = self.literals.setdefault((size, offset), FIRST_LITERAL + len(self.literals))
        if not is_literal(index):
            raise OutOfReachError("too many fixed entries")
        if offset < 0:
            self._from_end.add(index)
        self.range_of[index] = size
        return index

    def intern(self, key: Hashable, head: Head) -> int:
        if (number := self._ids.get(key)) is None:
            # Deltas get negative numbers, so that a sorted term shows at once whether it has any.
            number = (len(self._ids) + 1) * (-1 if head.kind == "delta" else 1)
            self._ids[key], self.heads[number] = number, head
        return number

    def orient(self, head: int, indices: Indices) -> Indices:
        symmetries = self.heads[head].symmetries
        if not symmetries:
            return indices
        return min(indices, *[tuple([indices[slot] for slot in order]) for order in symmetries])

    def factor(self, head: int, indices: Indices = (), power: Rational = 1) -> Form:
        if head > 0 and type(power) is int and power == 1 and not self.heads[head].period:
            return {(((head, self.orient(head, indices), 1),), ()): 1}
        return self.term([(head, indices, power)], ())

    def delta(self, a: int, b: int) -> Form:
        size = self.range_of[a]
        return self.factor(self.intern(("delta", size), Head("delta", (size, size), ((1, 0),))), (a, b))

    def size(self, size: Dim) -> Form:
        total: Form = {}
        for names, times in size.terms:
            heads = [self.intern(("size", name), Head("size", (), detail=name)) for name in names]
            add_into(total, self.term([(head, (), 1) for head in heads], ()), times)
        return total

    def term(self, loose: Sequence[Factor], components: Sequence[Component]) -> Form:
        """The normal form of a product whose components are canonical already."""
        if not loose:
            return {((), tuple(sorted(components))): 1}
        deltas: list[Factor] = []
        if min(loose)[0] < 0:
            same = self._equalities(loose)
            if any(is_literal(index) for index in same):
                if any(is_literal(a) and (a in self._from_end) != (b in self._from_end) for a, b in same.items()):
                    raise OutOfReachError("the first entry may be the last")
                return {}
            delta_of = {index: head for head, indices, _ in loose if head < 0 for index in indices}
            deltas = [(delta_of[index], (least, index), 1) for index, least in same.items()]
            loose = [factor for factor in _moved(loose, same) if factor[0] > 0]
            components = [self._rename_component(component, same) for component in components]
        powers: dict[tuple[int, Indices], Rational] = {}
        for head, indices, power in loose:
            key = head, self.orient(head, indices) if self.heads[head].symmetries else indices
            powers[key] = powers[key] + power if key in powers else power
        kept, cycles = deltas, []
        for (head, indices), power in powers.items():
            period = self.heads[head].period
            if period and power >= period:
                self.spend(int(power))
                cycles += [self.rename(self.heads[head].cycle, dict(enumerate(indices)))] * (power // period)
                power %= period
            if power:
                kept.append((head, indices, power if type(power) is int else whole(power)))
        product: Form = {(tuple(sorted(kept)), tuple(sorted(components))): 1}
        return self.multiply(product, *cycles) if cycles else product

    @staticmethod
    def _equalities(loose: Sequence[Factor]) -> dict[int, int]:
        """Each index that the deltas equate with a smaller one, and the least such."""
        least: dict[int, int] = {}
        for head, indices, _ in loose:
            if head < 0:
                low, high = sorted([least.get(index, index) for index in indices])
                if low != high:
                    least = {index: low if old == high else old for index, old in least.items()}
                    least[high] = low
        return least

    def multiply(self, product: Form, *others: Form) -> Form:
        for other in others:
            self.spend(len(product) * len(other))
            total: Form = {}
            for (loose, components), coefficient in product.items():
                for (more_loose, more_components), times in other.items():
                    both = loose + more_loose
                    if (loose and more_loose) or (both and both[0][0] < 0):
                        add_into(total, self.term(both, components + more_components), coefficient * times)
                        continue
                    term = both, tuple(sorted(components + more_components))  # nothing to merge, and no delta to apply
                    if term in total:
                        add_into(total, {term: coefficient * times})
                    elif coefficient and times:
                        total[term] = coefficient * times
            product = total
        return product

    def sum_over(self, form: Form, indices: Iterable[int]) -> Form:
        for index in indices:
            self.spend(len(form))
            total: Form = {}
            for term, coefficient in form.items():
                add_into(total, self._sum_term(term, index), coefficient)
            form = total
        return form

    def _sum_term(self, term: Term, index: int) -> Form:
        loose, components = term
        for head, indices, _ in loose:
            if head < 0 and index in indices:
                return self._rename_term(term, {index: sum(indices) - index})
        inside = [factor for factor in loose if index in factor[1]]
        outside = tuple([factor for factor in loose if index not in factor[1]])
        untouched, lowest = [], -1
        for component in components:
            seen = {i for _, indices, _ in component for i in indices}
            if index in seen:
                inside += _moved(component, {i: i + lowest for i in seen if i < 0})
                lowest += min(seen)
            else:
                untouched.append(component)
        if not inside:
            return self.multiply({term: 1}, self.size(self.range_of[index]))
        untouched.append(self._canonical(_moved(inside, {index: -1})))
        return {(outside, tuple(sorted(untouched))): 1}

    def rename(self, form: Form, names: Mapping[int, int]) -> Form:
        self.spend(len(form))
        if not names:
            return dict(form)
        total: Form = {}
        for term, coefficient in form.items():
            add_into(total, self._rename_term(term, names), coefficient)
        return total

    def _rename_term(self, term: Term, names: Mapping[int, int]) -> Form:
        return self.term(_moved(term[0], names), [self._rename_component(part, names) for part in term[1]])

    def _rename_component(self, component: Component, names: Mapping[int, int]) -> Component:
        moved = _moved(component, names)
        return component if moved == component else self._canonical(moved)

    def _canonical(self, factors: Component) -> Component:
        if factors not in self._components:
            self.spend(len(factors) ** 2 // 4)
            self._components[factors] = canonical(factors, self.orient)
        return self._components[factors]

    def atom(self, kind: str, form: Form, detail: Hashable = None) -> tuple[int, Indices]:
        """The head and indices that stand for `kind(form)`. Equal forms give equal heads."""
        key, indices, symmetries = self.abstract(form)
        ranges = tuple(self.range_of[index] for index in indices)
        return self.intern((kind, key, detail), Head(kind, ranges, symmetries, dict(key), detail)), indices

    def weighted(self, form: Form, indices: Indices, tag: Hashable = None) -> Form:
        """One form that determines `form` at all values of `indices`: its sum with an unknown weight for each."""
        ranges = tuple(self.range_of[index] for index in indices)
        weight = self.factor(self.intern(("weight", ranges, tag), Head("weight", ranges)), indices)
        return self.sum_over(self.multiply(weight, form), indices)

    def opened(self, term: Term) -> tuple[list[Factor], Indices]:
        """A term as one list of factors, and the fresh variables that stand for its summed indices."""
        factors = list(term[0])
        summed: list[int] = []
        for component in term[1]:
            names: dict[int, int] = {}
            for head, indices, power in component:
                for index, size in zip(indices, self.heads[head].ranges, strict=True):
                    if index < 0 and index not in names:
                        names[index] = self.fresh(size)
                factors.append((head, tuple([names.get(index, index) for index in indices]), power))
            summed += names.values()
        return factors, tuple(summed)

    def abstract(self, form: Form) -> tuple[Key, Indices, tuple[Indices, ...]]:
        """`form` over slots 0, 1, …, the indices that fill them, and the orders that fill them alike."""
        free = tuple(free_in(form))
        if not free:
            return tuple(sorted(form.items())), (), ()
        orders = list(permutations(free)) if len(free) <= 4 else [free]
        keys = [tuple(sorted(self.rename(form, {i: s for s, i in enumerate(order)}).items())) for order in orders]
        least = min(keys)
        best, *alike = [order for order, key in zip(orders, keys, strict=True) if key == least]
        return least, best, tuple(tuple(best.index(index) for index in order) for order in alike)

    def argument(self, head: int, indices: Indices) -> Form:
        return self.rename(self.heads[head].argument, dict(enumerate(indices)))

    def primitive(self, form: Form) -> tuple[Rational, Form]:
        """A number and a form whose product is `form`, the form being the same for all its multiples."""
        size = min(map(absolute, form.values()))
        plus, minus = scale(form, Fraction(1) / size), scale(form, Fraction(-1) / size)
        balance = sum(plus.values())
        positive = balance > 0 if balance else self.abstract(plus)[0] > self.abstract(minus)[0]
        return (size, plus) if positive else (-size, minus)


def _moved(factors: Sequence[Factor], names: Mapping[int, int]) -> Component:
    return tuple([(head, tuple(map(names.get, indices, indices)), power) for head, indices, power in factors])
