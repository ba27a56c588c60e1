"""Forms as rational functions: common denominators, common factors and irreducible parts."""

from collections.abc import Collection
from fractions import Fraction
from math import lcm

from flint import fmpq, fmpq_mpoly_ctx

from symreg.kernel.forms import Algebra, Form, Term, add_into, constant, whole
from symreg.kernel.naming import Component, Indices, Rational

Parts = list[tuple[Form, Rational]]  # a product of powers

MAX_FACTORED_DEGREE = 24


def over_one_denominator(algebra: Algebra, form: Form, avoiding: Collection[int] = ()) -> tuple[Form, Parts]:
    """`form` as a numerator times negative powers. Factors with an index in `avoiding` stay as they are."""
    divisors = [
        (head, indices)
        for loose, _ in form
        for head, indices, power in loose
        if power < 0 and algebra.heads[head].kind != "exp" and not any(index in avoiding for index in indices)
    ]
    parts: Parts = []
    for head, indices in dict.fromkeys(divisors):
        # Measured only now: a δ in an earlier divisor may have merged 1/x_j with 1/x_i.
        depth = min([0, *(factor[2] for loose, _ in form for factor in loose if factor[:2] == (head, indices))])
        if not depth:
            continue
        # A "base" head stands for its argument, and only ever has negative powers.
        divisor = (
            algebra.argument(head, indices) if algebra.heads[head].kind == "base" else algebra.factor(head, indices)
        )
        cleared: Form = {}
        for (loose, components), coefficient in form.items():
            power = sum(factor[2] for factor in loose if factor[:2] == (head, indices))
            rest = tuple(factor for factor in loose if factor[:2] != (head, indices))
            algebra.spend(int(power - depth))
            add_into(cleared, algebra.multiply({(rest, components): coefficient}, *[divisor] * int(power - depth)))
        form = cleared
        parts.append((divisor, depth))
    return form, parts


def without_common_factors(algebra: Algebra, form: Form, avoiding: Collection[int] = ()) -> tuple[Form, Parts]:
    """`form` as what is left of it, times its denominators and the loose factors that all terms share."""
    form, parts = over_one_denominator(algebra, form, avoiding)
    powers = [{factor[:2]: factor[2] for factor in loose} for loose, _ in form]
    shared = {}
    for head, indices in sorted({key for row in powers for key in row}):
        least = min(row.get((head, indices), 0) for row in powers)
        if least and algebra.heads[head].kind != "block" and not any(index in avoiding for index in indices):
            shared[head, indices] = least
            parts.append(({(((head, indices, 1),), ()): 1}, least))
    rest: Form = {}
    for row, ((_, components), coefficient) in zip(powers, form.items(), strict=True):
        left = [(*key, whole(row.get(key, 0) - shared.get(key, 0))) for key in sorted({*row, *shared})]
        rest[tuple(factor for factor in left if factor[2]), components] = coefficient
    return rest, parts


def factorise(algebra: Algebra, form: Form) -> tuple[Rational, Parts]:
    """A number times powers of parts, each one factor, one component or an irreducible sum."""
    rest, parts = without_common_factors(algebra, form)
    if not rest:
        return 0, []
    if len(rest) == 1:
        (((_, components), number),) = rest.items()
        return number, parts + [({((), (component,)): 1}, 1) for component in components]
    number = 1
    for polynomial, power in _irreducible(algebra, rest):
        size, part = algebra.primitive(polynomial)
        number *= size**power
        if part != constant(1):
            parts.append((part, power))
    return number, parts


def _irreducible(algebra: Algebra, form: Form) -> list[tuple[Form, int]]:
    rows = [_powers(term) for term in form]
    if max(sum(row.values()) for row in rows) <= 1:
        return [(form, 1)]
    keys = dict.fromkeys(key for row in rows for key in row)
    algebra.spend(len(form) * len(keys))
    # A fractional power counts as a whole power of a root.
    steps = {key: lcm(*(row.get(key, 0).denominator for row in rows)) for key in keys}
    exponents = [tuple(int(row.get(key, 0) * step) for key, step in steps.items()) for row in rows]
    if max(map(sum, exponents)) > MAX_FACTORED_DEGREE:
        return [(form, 1)]
    ring = fmpq_mpoly_ctx.get(("x", len(steps)), "lex")
    coefficients = [fmpq(value.numerator, value.denominator) for value in form.values()]
    content, factors = ring.from_dict(dict(zip(exponents, coefficients, strict=True))).factor()
    found = [(constant(Fraction(int(content.p), int(content.q))), 1)]
    for polynomial, power in factors:
        part: Form = {}
        for monomial, value in polynomial.to_dict().items():
            loose, components = [], []
            for ((head, indices, component), step), exponent in zip(steps.items(), map(int, monomial), strict=True):
                if component:
                    components += [component] * exponent
                elif exponent:
                    loose.append((head, indices, whole(Fraction(exponent, step))))
            part[tuple(sorted(loose)), tuple(sorted(components))] = whole(Fraction(int(value.p), int(value.q)))
        found.append((part, int(power)))
    return found


def _powers(term: Term) -> dict[tuple[int, Indices, Component], Rational]:
    powers: dict[tuple[int, Indices, Component], Rational] = {(head, at, ()): power for head, at, power in term[0]}
    return powers | {(0, (), component): term[1].count(component) for component in term[1]}
