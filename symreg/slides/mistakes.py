"""The slips that students make, as changes to a right formula. Nothing here knows that they are wrong."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import zip_longest

from symreg import expr as e
from symreg.derivation.slopes import is_call, is_softmax
from symreg.derivation.terms import bare_one, is_one, minus, opposite, unsigned
from symreg.expr import Expr

_TWO = e.number(2)


def _product(factors: tuple[Expr, ...], like: Expr) -> Expr:
    return replace(like, factors=factors) if isinstance(like, e.Mul) and len(factors) > 1 else factors[0]


def _without(parts: tuple[Expr, ...], place: int) -> tuple[Expr, ...]:
    return parts[:place] + parts[place + 1 :]


def _lost_factor(node: Expr) -> Iterator[Expr]:
    if isinstance(node, e.Mul) and isinstance(node.factors[0], e.Number):
        yield _product(node.factors[1:], node)
    if isinstance(node, e.Div) and node.top == _TWO:
        yield replace(node, top=e.number(1))


def _extra_factor(node: Expr) -> Iterator[Expr]:
    if isinstance(node, e.Div) and node.top == e.number(1) and node.shape.is_scalar:
        yield replace(node, top=_TWO)
    if isinstance(node, e.Mul) and not isinstance(node.factors[0], e.Number | e.Div):
        yield replace(node, factors=(_TWO, *node.factors))


def _wrong_sign(node: Expr) -> Iterator[Expr]:
    if isinstance(node, e.Add):
        for place, term in list(enumerate(node.terms))[1:]:
            yield replace(node, terms=(*node.terms[:place], opposite(term), *node.terms[place + 1 :]))


def _lost_term(node: Expr) -> Iterator[Expr]:
    """Of three terms or more, since nobody loses half of a difference."""
    if isinstance(node, e.Add) and node.terms[2:]:
        # The cross term of a square is the one that goes missing most, and the penalty after it.
        for place in (1, len(node.terms) - 1):
            yield replace(node, terms=_without(node.terms, place))


def _turned_difference(node: Expr) -> Iterator[Expr]:
    match node:
        case e.Add((first, e.Neg(second))) if not is_one(first):
            yield replace(node, terms=(second, e.Neg(first)))


def _lost_inner_slope(node: Expr) -> Iterator[Expr]:
    """The xᵢ of (yᵢ − wxᵢ)xᵢ, or the slope of an activation."""
    match node:
        case e.Mul((*front, e.Add() as bracket, last)) if last.shape.is_scalar:
            yield _product((*front, bracket), node)
        case e.Hadamard(e.Hadamard(first, _), _) | e.Hadamard(first, _) if first not in e.walk(e.children(node)[1]):
            yield first


def _half_a_slope(node: Expr) -> Iterator[Expr]:
    """p for p(1 − p)."""
    factors = (
        node.factors if isinstance(node, e.Mul) else (node.left, node.right) if isinstance(node, e.Hadamard) else ()
    )
    for place, factor in enumerate(factors):
        if isinstance(factor, e.Add) and is_one(factor.terms[0]):
            yield _product(_without(factors, place), node)


def _kept_slope(node: Expr) -> Iterator[Expr]:
    """σ(z) − y times σ′(z), as for a squared loss."""
    for share in map(unsigned, node.terms) if isinstance(node, e.Add) else ():
        if _is_logistic(share) and isinstance(node, e.Add) and not is_one(node.terms[0]):
            factors = (node, share, minus(bare_one(share.shape), share))
            yield e.Mul(factors) if share.shape.is_scalar else reduce(e.Hadamard, factors)


def _lost_activation(node: Expr) -> Iterator[Expr]:
    """z for σ(z), be that written out or named."""
    applied = node.value if isinstance(node, e.Named) and not node.args else node
    if isinstance(applied, e.Apply) and applied.function != "log":
        yield applied.arg
    elif is_softmax(applied):
        yield applied.args[0]


def _unchanged_power(node: Expr) -> Iterator[Expr]:
    if isinstance(node, e.Power) and isinstance(node.exponent, e.Number) and node.exponent.value > 1:
        lower = e.number(node.exponent.value - 1)
        yield node.base if node.exponent == _TWO else replace(node, exponent=lower)


def _is_logistic(node: Expr) -> bool:
    return is_call(node.value if isinstance(node, e.Named) else node, "sigmoid")


def _lost_transpose(node: Expr) -> Iterator[Expr]:
    if isinstance(node, e.Transpose) and "silent" not in node.style:
        yield node.arg


def _lost_inverse(node: Expr) -> Iterator[Expr]:
    if isinstance(node, e.Inverse):
        yield node.arg


def _swapped(node: Expr) -> Iterator[Expr]:
    if isinstance(node, e.Mul):
        for place, (left, right) in enumerate(zip(node.factors, node.factors[1:], strict=False)):
            if left.shape == right.shape and left.shape.is_square and not left.shape.is_scalar:
                yield replace(node, factors=(*node.factors[:place], right, left, *node.factors[place + 2 :]))


def _lost_constant(node: Expr) -> Iterator[Expr]:
    if isinstance(node, e.Mul):
        for place, factor in enumerate(node.factors):
            if factor.shape.is_scalar and not isinstance(factor, e.Number):
                yield _product(_without(node.factors, place), node)


# The likeliest first.
_SLIPS: dict[str, Callable[[Expr], Iterator[Expr]]] = {
    "the chain rule's inner derivative is missing": _lost_inner_slope,
    "the slope of σ has not cancelled": _kept_slope,
    "a factor of the slope is missing": _half_a_slope,
    "a constant factor is lost": _lost_factor,
    "a difference is the wrong way round": _turned_difference,
    "a term is missing": _lost_term,
    "a function's input stands for its output": _lost_activation,
    "a transpose is missing": _lost_transpose,
    "two matrices are swapped": _swapped,
    "an inverse is missing": _lost_inverse,
    "a sign is wrong": _wrong_sign,
    "an exponent is off by one": _unchanged_power,
    "a scalar factor is missing": _lost_constant,
    "there is a factor 2 too many": _extra_factor,
}


def mistakes(right: Expr) -> Iterator[tuple[Expr, str]]:
    """Well-shaped variants, each with what was done to it. Every kind has a turn before any has a second."""
    for turn in zip_longest(*(_applied(right, slip) for slip in _SLIPS.values())):
        yield from ((wrong, name) for wrong, name in zip(turn, _SLIPS, strict=True) if wrong)
    yield opposite(right), "the sign is wrong"


def _applied(root: Expr, slip: Callable[[Expr], Iterator[Expr]]) -> Iterator[Expr]:
    for node in _visible(root):
        for changed in slip(node):
            with suppress(e.ShapeError):
                if changed.shape == node.shape:
                    yield _swap(root, node, changed)


def _visible(node: Expr) -> Iterator[Expr]:
    """A change inside a name would not show, and one inside a function is a slip of copying."""
    yield node
    if not isinstance(node, e.Named | e.Filled | e.Apply):
        for child in e.children(node):
            yield from _visible(child)


def _swap(root: Expr, old: Expr, new: Expr) -> Expr:
    if root is old:
        return new
    return root if isinstance(root, e.Named) else e.map_children(root, lambda child: _swap(child, old, new))
