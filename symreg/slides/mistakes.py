"""The slips that students make, as changes to a right formula. Nothing here knows that they are wrong."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest

from symreg import expr as e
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
            flipped = term.arg if isinstance(term, e.Neg) else e.Neg(term)
            yield replace(node, terms=(*node.terms[:place], flipped, *node.terms[place + 1 :]))


def _lost_term(node: Expr) -> Iterator[Expr]:
    if isinstance(node, e.Add):
        # The cross term of a square is the one that goes missing most.
        for place in (*range(1, len(node.terms)), 0):
            rest = _without(node.terms, place)
            if e.symbols(*rest):
                yield replace(node, terms=rest) if rest[1:] else rest[0]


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


_SLIPS: dict[str, Callable[[Expr], Iterator[Expr]]] = {
    "a constant factor is lost": _lost_factor,
    "a sign is wrong": _wrong_sign,
    "a transpose is missing": _lost_transpose,
    "two matrices are swapped": _swapped,
    "a term is missing": _lost_term,
    "an inverse is missing": _lost_inverse,
    "there is a factor 2 too many": _extra_factor,
    "a scalar factor is missing": _lost_constant,
}


def mistakes(right: Expr) -> Iterator[tuple[Expr, str]]:
    """Well-shaped variants, each with what was done to it. Every kind has a turn before any has a second."""
    for turn in zip_longest(*(_applied(right, slip) for slip in _SLIPS.values())):
        yield from ((wrong, name) for wrong, name in zip(turn, _SLIPS, strict=True) if wrong)
    yield (right.arg if isinstance(right, e.Neg) else e.Neg(right)), "the sign is wrong"
    yield e.Div(right, _TWO), "it is half of what it should be"
    yield e.Mul((_TWO, *(right.factors if isinstance(right, e.Mul) else (right,)))), "it is twice what it should be"


def _applied(root: Expr, slip: Callable[[Expr], Iterator[Expr]]) -> Iterator[Expr]:
    for node in _visible(root):
        for changed in slip(node):
            with suppress(e.ShapeError):
                if changed.shape == node.shape:
                    yield _swap(root, node, changed)


def _visible(node: Expr) -> Iterator[Expr]:
    """A change inside a name would not show."""
    yield node
    if not isinstance(node, e.Named | e.Filled):
        for child in e.children(node):
            yield from _visible(child)


def _swap(root: Expr, old: Expr, new: Expr) -> Expr:
    if root is old:
        return new
    return root if isinstance(root, e.Named) else e.map_children(root, lambda child: _swap(child, old, new))
