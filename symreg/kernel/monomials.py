"""What expectations and integrals share. Each is linear, and an atom of every product that it cannot take apart."""

from collections.abc import Callable, Hashable, Sequence
from itertools import permutations, product
from math import prod
from typing import Any

from symreg.kernel.forms import Algebra, Form, Head, OutOfReachError, add_into, factors_of
from symreg.kernel.naming import Factor

MAX_ORDERS = 800  # in which the indices of one atom may be written


def depends_on(algebra: Algebra, form: Form) -> frozenset[str]:
    """The symbols, functions and variables of integration on which a value may depend."""
    return frozenset().union(*(of_head(algebra, head) for term in form for head, _, _ in factors_of(term)))


def of_head(algebra: Algebra, head: int) -> frozenset[str]:
    about = algebra.heads[head]
    if about.depends_on is None:
        detail: Any = about.detail
        if about.kind in ("symbol", "diagonal"):
            about.depends_on = frozenset([detail[0].name])
        elif about.kind == "view":
            about.depends_on = frozenset([detail[0][0].name])
        elif about.kind == "variable":
            about.depends_on = frozenset([detail[0]])
        elif about.kind in ("inverse", "root", "det", "repeated matrix"):
            about.depends_on = depends_on(algebra, dict(detail[0][1]))
        else:
            about.depends_on = depends_on(algebra, about.argument)
    return about.depends_on


def of_factors(algebra: Algebra, factors: Sequence[Factor]) -> frozenset[str]:
    return frozenset().union(*(of_head(algebra, head) for head, _, _ in factors))


def linearly(
    algebra: Algebra, form: Form, varies: Callable[[frozenset[str]], bool], operator: Callable[[list[Factor]], Form]
) -> Form:
    """An operator that passes through sums and constant factors, from what it does to the factors that vary."""
    total: Form = {}
    for term, coefficient in form.items():
        factors, summed = algebra.opened(term)
        moving = [factor for factor in factors if varies(of_head(algebra, factor[0]))]
        rest = algebra.term([factor for factor in factors if factor not in moving], ())
        add_into(total, algebra.sum_over(algebra.multiply(rest, operator(moving)), summed), coefficient)
    return total


def one_by_one(factors: Sequence[Factor]) -> list[Factor]:
    """x_i² as x_i x_i, so that it is x_i x_j at j = i."""
    spread: list[Factor] = []
    for head, indices, power in factors:
        is_whole = power.denominator == 1 and 1 < power <= MAX_ORDERS
        spread += [(head, indices, 1)] * int(power) if is_whole else [(head, indices, power)]
    return sorted(spread, key=lambda factor: (factor[0], factor[2]))


def atom_of(algebra: Algebra, kind: str, detail: Hashable, factors: Sequence[Factor], symbols: frozenset[str]) -> Form:
    """The atom for a product, with a slot for each index of each factor."""
    spread = one_by_one(factors)
    key = tuple((head, power) for head, _, power in spread)
    indices = tuple(index for _, own, _ in spread for index in own)
    ranges = tuple(algebra.range_of[index] for index in indices)
    head = algebra.intern((kind, detail, key), Head(kind, ranges, detail=detail, depends_on=symbols))
    about = algebra.heads[head]
    if not about.argument:
        slots = iter(range(len(indices)))
        in_slots = [(own, tuple(next(slots) for _ in at), power) for own, at, power in spread]
        about.symmetries = _orders(algebra, in_slots)
        about.argument = algebra.term(in_slots, ())
    return algebra.factor(head, indices)


def _orders(algebra: Algebra, factors: list[Factor]) -> tuple[tuple[int, ...], ...]:
    """Equal factors may change places, and each keeps its own symmetries."""
    groups: dict[Hashable, list[list[tuple[int, ...]]]] = {}
    for head, slots, power in factors:
        if slots:
            turned = [tuple(slots[slot] for slot in order) for order in algebra.heads[head].symmetries]
            groups.setdefault((head, power), []).append([slots, *turned])
    count = prod(place * len(ways) for group in groups.values() for place, ways in enumerate(group, 1))
    if count > MAX_ORDERS:
        raise OutOfReachError("too high a moment")
    algebra.spend(count)
    choices = [
        [sum(ways, ()) for order in permutations(group) for ways in product(*order)] for group in groups.values()
    ]
    return tuple(sum(parts, ()) for parts in product(*choices))[1:]
