"""Integrals: exact over a few points or of a polynomial, and otherwise by the trapezoid rule in a new variable."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, reduce
from itertools import count
from typing import TYPE_CHECKING

from flint import arb, arb_mat, fmpq, fmpq_mat

from symreg import expr as ex
from symreg.exact import values as v
from symreg.exact.degrees import degree
from symreg.exact.values import Matrix, Real, Undefined, Value

if TYPE_CHECKING:
    from symreg.exact.evaluation import Point

POINTS = 3  # of a space, which has the counting measure
_EXACT_DEGREE = 40
_STEP = fmpq(1, 16)
_REACH = 66  # steps to either end of an interval, and to the near end of a half-line
_NEAR, _FAR = 100, 2000  # where a half-line may end, and where it must
_TAME = 8  # with values further from 1, a narrow peak could lie between two nodes
_AGREEMENT = arb(2) ** -32  # of the sums with one step and with two. Halving the step squares the error.
_NEGLIGIBLE = arb(2) ** -70


def integral(point: "Point", node: ex.Integral) -> Value:
    def at(place: Value) -> Value:
        return point.moved({node.symbol.name: place}).value(node.body)

    if node.domain == "space":
        return reduce(v.add, (at(_member(k, *point.extent(node.symbol.shape))) for k in range(POINTS)))
    bounds = [point.value(bound) for bound in node.bounds] or [fmpq_mat(1, 1)]
    if node.domain == "interval":
        width, order = v.subtract(bounds[1], bounds[0]), degree(node.body, {node.symbol.name: 1})

        def along(share: Real, weight: Real) -> Value:
            return v.scale(weight, v.hadamard(width, at(v.add(bounds[0], v.scale(share, width)))))

        if order <= _EXACT_DEGREE:
            return reduce(v.add, (along(*each) for each in _newton_cotes(int(order))))
        _require_tame(point, node)
        return _trapezoid([along(*each) for each in _tanh_sinh()])
    _require_tame(point, node)

    def outwards(sign: int) -> Iterator[Value]:
        for step in count(-_REACH):
            t = arb(step * _STEP)
            distance = (t - (-t).exp()).exp()
            if distance > _FAR:
                raise Undefined("an integral that does not converge, or only slowly")
            term = v.scale(distance * (1 + (-t).exp()) * _STEP, at(v.add(bounds[0], v.scalar(sign * distance))))
            yield term
            if distance > _NEAR and _size([v.plain(term)]) < _NEGLIGIBLE**2:
                return

    signs = {"above": (1,), "below": (-1,)}.get(node.domain, (1, -1))
    return reduce(v.add, (_trapezoid(list(outwards(sign))) for sign in signs))


def _member(number: int, rows: int, cols: int) -> Matrix:
    """The points of a space are 0, 1 and 2, or have these as their first entries."""
    return fmpq_mat(rows, cols, [(number + place * (number * number + place)) % 5 for place in range(rows * cols)])


@cache
def _newton_cotes(order: int) -> list[tuple[fmpq, fmpq]]:
    """Inner points of [0, 1], with the weights that are right up to this degree."""
    shares = [fmpq(k + 1, order + 2) for k in range(order + 1)]
    powers = fmpq_mat([[share**power for share in shares] for power in range(order + 1)])
    weights = powers.solve(fmpq_mat([[fmpq(1, power + 1)] for power in range(order + 1)]))
    return list(zip(shares, weights.entries(), strict=True))


def _tanh_sinh() -> Iterator[tuple[arb, arb]]:
    for step in range(-_REACH, _REACH + 1):
        t = arb(step * _STEP)
        share = 1 / (1 + (-arb.pi() * t.sinh()).exp())
        yield share, arb.pi() * t.cosh() * share * (1 - share) * _STEP


def _require_tame(point: "Point", node: ex.Integral) -> None:
    """The error is estimated only for a smooth integrand with no narrow peak. The whole line is split at 0."""
    for part in ex.walk(node.body):
        if isinstance(part, ex.Number) and part.value and not 1 <= 2 * _TAME * abs(part.value) <= 4 * _TAME**2:
            raise Undefined("an integral with numbers too large or too small to be sure of")
        if not (isinstance(part, ex.Apply) and part.function in ex.KINKS and node.symbol.name in ex.symbols(part)):
            continue
        ends_at_zero = node.domain == "line" or any(v.plain(point.value(end))[0, 0] == 0 for end in node.bounds)
        if not (ends_at_zero and ex.unfold(part.arg) == node.symbol):
            raise Undefined("an integral across a kink")
    for name in ex.symbols(node):
        for entry in v.plain(point.values[name]).entries():
            if not (entry == 0 or 1 <= _TAME * abs(entry) <= _TAME**2):
                raise Undefined("an integral with values too large or too small to be sure of")


def _size(parts: Iterable[Matrix]) -> arb:
    return sum((abs(arb(entry)).upper() for part in parts for entry in part.entries()), arb(0)).upper()


def _trapezoid(terms: list[Value]) -> Value:
    """The sum, as a ball that is wider than its estimated error."""
    mass = _size(map(v.plain, terms))

    def total(layer: Sequence[Matrix]) -> Matrix:
        even, odd = (reduce(v.add, map(arb_mat, layer[start::2])) for start in (0, 1))
        scale = (mass + _size(layer)).upper()
        if not (_size([even - odd]) <= _AGREEMENT * scale and _size([layer[0], layer[-1]]) <= _NEGLIGIBLE * scale):
            raise Undefined("an integral that does not converge, or only slowly")
        return v.each(lambda entry: entry + arb(0, (scale * _AGREEMENT**2 * 256).upper()), even + odd)

    return v.assemble(total, terms)
