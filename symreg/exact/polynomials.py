"""The polynomial that stands for an unknown function at a sample. Its coefficients are the function's value."""

from fractions import Fraction

from flint import fmpq_mat, fmpq_mpoly_ctx

from symreg.exact import values as v
from symreg.exact.values import Matrix, Value

DEGREE = 4
# For each entry u of the arguments, the powers of u, of the next entry and of the sum of all entries.
_MONOMIALS = ((0, 0, 0), (1, 0, 0), (2, 0, 0), (3, 0, 0), (1, 1, 0), (2, 0, 2))


def extent(entries: int) -> tuple[int, int]:
    """Of the coefficients."""
    return len(_MONOMIALS), max(entries, 1)


def value(coefficients: Value, entries: Value) -> Value:
    count = v.extent(entries)[0]
    following = v.linear(lambda held: v.matrix(count, 1, [*held.entries()[1:], held[0, 0]]), entries)
    parts = entries, following, v.total(entries)
    products: dict[tuple[int, ...], Value] = {(): fmpq_mat(count, 1, [1] * count), (0,): entries}
    columns = []
    for powers in _MONOMIALS:
        factors = tuple(place for place, power in enumerate(powers) for _ in range(power))
        for end in range(1, len(factors) + 1):
            if factors[:end] not in products:
                products[factors[:end]] = v.hadamard(products[factors[: end - 1]], parts[factors[end - 1]])
        columns.append(products[factors])
    return v.dot(v.column([coefficients]), v.column(columns))


def terms(coefficients: Matrix) -> dict[tuple[int, ...], Fraction]:
    """The coefficient of each product of powers of the entries."""
    ring = fmpq_mpoly_ctx.get(("u", coefficients.ncols()), "deglex")
    entries, total = ring.gens(), ring.constant(0)
    for (own, following, whole), row in zip(_MONOMIALS, coefficients.tolist(), strict=True):
        for place, coefficient in enumerate(row):
            monomial = entries[place] ** own * entries[(place + 1) % len(row)] ** following
            total += monomial * sum(entries, ring.constant(0)) ** whole * v.rational(v.fraction(coefficient))
    return {tuple(map(int, powers)): v.fraction(coefficient) for powers, coefficient in total.terms()}
