"""Where a claim can fail although no ordinary sample shows it: on a thin set, away from 0, or at a whole exponent."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import product

from symreg import expr as ex
from symreg.errors import LimitError
from symreg.exact import Point, Undefined
from symreg.exact.domains import Exponent, conditions, constant, exponent_kind
from symreg.exact.truth import Test, Truth, as_relation

_TELLING_SHARE = 0.1
_WHOLE = (3, 2)
_MOST_EXPONENTS = 2


def is_mostly_zero(claim: ex.Claim, points: list[Point]) -> bool:
    """Whether the givens were nearly always solved by zeros, as Av = λv is by v = 0, which shows nothing."""
    relation = claim.conclusion
    if not (claim.givens and isinstance(relation, ex.Relation)) or any(constant(side) == 0 for side in relation.sides):
        return False
    vanishes = Test(ex.Relation("=", relation.lhs, ex.filled(0, relation.lhs.shape)))
    with suppress(Undefined, LimitError):
        telling = sum(vanishes.at(point).truth is Truth.FAILS for point in points)
        return relation.operator == "=" and telling < _TELLING_SHARE * len(points)
    return False


def changes_sign(claim: ex.Claim, points: list[Point]) -> bool:
    """Whether two numbers that are said to differ are in one order at some points, and in the other at the rest."""
    relation = as_relation(claim.conclusion)
    if relation.operator != "!=" or not relation.lhs.shape.is_scalar:
        return False
    above, truths = Test(replace(relation, operator=">")), set()
    for point in points:
        with suppress(Undefined, LimitError):
            truths.add(above.at(point).truth)
    return len(truths) > 1


def boundaries(claim: ex.Claim) -> Iterator[ex.Claim]:
    """If the sides are said never to be equal: claims that they are, sampled where they may cross or touch."""
    conclusion = as_relation(claim.conclusion)
    if conclusion.operator != "!=" and not (conclusion.operator in ("<", ">") and conclusion.lhs.shape.is_scalar):
        return
    if not ex.symbols(*conclusion.sides):
        return
    gap, zero = sorted(conclusion.sides, key=lambda side: side == ex.number(0))
    while zero == ex.number(0) and _vanishes_with_its_operand(gap):  # Newton's method is slow at a double root
        gap = ex.children(gap)[0]
    equal = ex.Relation("=", gap, zero if gap.shape == zero.shape else ex.filled(0, gap.shape))
    yield ex.Claim(equal, claim.assumptions, (*claim.premises, equal))
    names, difference = ex.symbols(*equal.sides).values(), ex.Add((equal.lhs, ex.Neg(equal.rhs)))
    if all(part.shape.is_scalar for part in (difference, *names)):
        level = (ex.Relation("=", ex.Derivative(difference, name), ex.number(0)) for name in names)
        yield ex.Claim(equal, claim.assumptions, (*claim.premises, *level))


def _vanishes_with_its_operand(node: ex.Expr) -> bool:
    if isinstance(node, ex.Power):
        return (constant(node.exponent) or 0) > 0
    return isinstance(node, ex.Norm | ex.Named) or (isinstance(node, ex.Apply) and node.function == "abs")


def at_whole_exponents(claim: ex.Claim) -> Iterator[tuple[dict[ex.Symbol, int], ex.Claim]]:
    """A real exponent needs a positive base. But xⁿ has a value for x < 0 too, wherever n is whole."""
    exponents = [
        node.exponent
        for node in ex.walk(*claim.expressions)
        if type(node) is ex.Power
        and exponent_kind(node.exponent) is Exponent.REAL
        and ex.Relation(">", node.base, ex.filled(0, node.shape)) in conditions(node)
    ]
    names = [symbol for symbol in ex.symbols(*exponents).values() if symbol.shape.is_scalar]
    for numbers in product(_WHOLE, repeat=len(names)) if 0 < len(names) <= _MOST_EXPONENTS else ():
        values = dict(zip(names, numbers, strict=True))
        numerals: dict[str, ex.Expr] = {symbol.name: ex.number(value) for symbol, value in values.items()}
        yield values, ex.Claim(claim.conclusion, claim.givens).changed(partial(ex.substitute, values=numerals))


def with_sign_of_zero(claim: ex.Claim) -> ex.Claim | None:
    """The claim with sign(0) = 0, if its conclusion has a sign."""

    def is_sign(node: ex.Expr) -> bool:
        return type(node) is ex.Apply and node.function == "sign"

    def total(node: ex.Expr) -> ex.Expr:
        return ex.Apply("signum", *ex.children(node)) if is_sign(node) else node

    has_sign = any(map(is_sign, ex.walk(*claim.conclusion.sides)))
    return claim.changed(lambda side: ex.transformed(side, total)) if has_sign else None
