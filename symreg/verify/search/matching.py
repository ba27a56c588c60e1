"""Finding one product of indexed factors inside another, or overlapping it."""

from collections.abc import Iterator
from typing import NamedTuple

from symreg.kernel.forms import Algebra, Term, absolute, is_literal
from symreg.kernel.naming import Factor, Indices, Rational


class Opened(NamedTuple):
    """A term as one list of factors, with a variable of its own for each summed index."""

    factors: list[Factor]
    summed: frozenset[int]


class Match(NamedTuple):
    names: dict[int, int]  # for the pattern's free variables
    rest: list[Factor]
    summed: Indices


def opened(algebra: Algebra, term: Term) -> Opened:
    factors, summed = algebra.opened(term)
    return Opened(factors, frozenset(summed))


def _unify(algebra: Algebra, pattern: Factor, target: Factor, names: dict[int, int]) -> Iterator[dict[int, int]]:
    if pattern[0] != target[0] or (pattern[2] > 0) != (target[2] > 0):
        return
    orders = [target[1], *(tuple(target[1][slot] for slot in order) for order in algebra.heads[target[0]].symmetries)]
    for indices in dict.fromkeys(orders):
        more = dict(names)
        pairs = zip(pattern[1], indices, strict=True)
        if all((old if is_literal(old) else more.setdefault(old, new)) == new for old, new in pairs):
            yield more


def matches(algebra: Algebra, pattern: Opened, target: Opened) -> Iterator[Match]:
    """Each way to write `target` as a sum of (rest · pattern)."""

    def extend(at: int, names: dict[int, int], left: list[Rational]) -> Iterator[Match]:
        if at == len(pattern.factors):
            rest = [(head, where, power) for (head, where, _), power in zip(target.factors, left, strict=True) if power]
            free = {old: new for old, new in names.items() if old not in pattern.summed}
            used = {names[index] for index in pattern.summed}
            outside = {*free.values(), *(index for _, where, _ in rest for index in where)}
            if len(used) == len(pattern.summed) and used <= target.summed and not used & outside:
                yield Match(free, rest, tuple(sorted(target.summed - used)))
            return
        wanted = pattern.factors[at]
        for place, factor in enumerate(target.factors):
            if factor[0] == wanted[0] and absolute(left[place]) >= absolute(wanted[2]):
                algebra.spend(1)
                for more in _unify(algebra, wanted, factor, names):
                    yield from extend(at + 1, more, [*left[:place], left[place] - wanted[2], *left[place + 1 :]])

    return extend(0, {}, [power for _, _, power in target.factors])


def overlaps(algebra: Algebra, first: Opened, second: Opened) -> Iterator[tuple[Match, Match]]:
    """Each least product that holds both, sharing some factor, as a match of each.

    The two must have no variable in common.
    """

    def extend(at: int, names: dict[int, int], shared: dict[int, int]) -> Iterator[tuple[Match, Match]]:
        if at == len(second.factors):
            if shared and (pair := _glued(first, second, names, shared)):
                yield pair
            return
        algebra.spend(1)
        yield from extend(at + 1, names, shared)
        for place, factor in enumerate(first.factors):
            if place not in shared:
                for more in _unify(algebra, second.factors[at], factor, names):
                    if len(set(more.values())) == len(more):
                        yield from extend(at + 1, more, {**shared, place: at})

    return extend(0, {}, {})


def _glued(first: Opened, second: Opened, names: dict[int, int], shared: dict[int, int]) -> tuple[Match, Match] | None:
    moved = [(head, tuple(names.get(index, index) for index in where), power) for head, where, power in second.factors]
    summed = {names.get(index, index) for index in second.summed}
    only_first = _beyond(first.factors, {place: moved[at][2] for place, at in shared.items()})
    only_second = _beyond(moved, {at: first.factors[place][2] for place, at in shared.items()})
    for rest, private in ((only_second, first.summed), (only_first, summed)):
        if any(index in private for _, where, _ in rest for index in where):
            return None
    if any(map(is_literal, summed)):
        return None
    free = {old: new for old, new in names.items() if old not in second.summed}
    return (
        Match({}, only_second, tuple(sorted(summed - first.summed))),
        Match(free, only_first, tuple(sorted(first.summed - summed))),
    )


def _beyond(factors: list[Factor], covered: dict[int, Rational]) -> list[Factor]:
    return [
        (head, where, power - covered.get(at, 0))
        for at, (head, where, power) in enumerate(factors)
        if absolute(power) > absolute(covered.get(at, 0))
    ]
