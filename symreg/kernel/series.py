"""Two laws that rest on induction, each as an expression that is zero."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product

from symreg import expr as e
from symreg.expr import Expr, Index, Position

_POWERS = (2, 3, 4)  # of an index, whose differences give the sums of the lower ones
_MAX_LINKS = _MAX_TERMS = 8


def may_telescope(node: Expr) -> bool:
    return isinstance(node, e.Sum) and any(_steps_along(part, node.index) for part in e.walk(node.body))


def _steps_along(node: Expr, index: Index) -> bool:
    if isinstance(node, e.Entry):
        along = zip((node.row, node.col), node.base.shape, strict=True)
        return any(place and place.index == index and size != index.size for place, size in along)
    return isinstance(node, e.Count) and node.place.index == index


def telescoping(node: Expr) -> Iterator[Expr]:
    """Σ_{k<n} (T(k + 1) − T(k)) = T(n) − T(0), for each term T of a sum that steps along its index."""
    if not (isinstance(node, e.Sum) and may_telescope(node)):
        return
    index, parts = node.index, list(e.walk(node.body))
    if any(isinstance(part, e.Sum | e.Product | e.Build) and index not in e.free_indices(part) for part in parts):
        return
    terms = list(_terms(node.body))
    if any(isinstance(part, e.Count) for part in parts):
        count = e.Count(Position(index))
        is_polynomial = not any(isinstance(p, e.Power | e.WholePower) and e.free_indices(p.exponent) for p in parts)
        terms += [e.Power(count, e.number(p)) for p in _POWERS] if is_polynomial else []
    for term in terms:
        with suppress(e.ShapeError):
            following, first = (e.reindex(term, {index: place}) for place in (Position(index, 1), Position(None)))
            last = e.transformed(term, lambda part: _past_the_end(part, index))
            yield e.Add((e.Sum(index, e.Add((following, e.Neg(term)))), e.Neg(last), first))


def _terms(node: Expr) -> Iterator[Expr]:
    if isinstance(node, e.Add | e.Neg):
        for part in e.children(node):
            yield from _terms(part)
    elif isinstance(node, e.Mul):
        yield from map(e.Mul, islice(product(*map(_terms, node.factors)), _MAX_TERMS))
    elif isinstance(node, e.Div):
        yield from (e.Div(top, node.bottom) for top in _terms(node.top))
    else:
        yield node


def _past_the_end(node: Expr, index: Index) -> Expr:
    """With the index at its size. T(k + 1) has been seen to fit, so there is room."""
    if isinstance(node, e.Count) and node.place.index == index:
        return e.Add((e.Size(index.size), e.number(node.place.offset)))
    if not isinstance(node, e.Entry):
        return node
    row, col = (
        Position(None, place.offset - size.minus(index.size).at({}) + (size.literal or 0))
        if place and place.index == index
        else place
        for place, size in zip((node.row, node.col), node.base.shape, strict=True)
    )
    return replace(node, row=row, col=col)


def intertwined(powers: Sequence[e.WholePower], nodes: Sequence[Expr]) -> Iterator[tuple[Expr, Expr]]:
    """If MX = XN, then MᵏX = XNᵏ. Each pair is what must be zero, and what then is. N may be a number."""
    for power in powers:
        others = [n for n in nodes if isinstance(n, e.WholePower | e.Power) and n.exponent == power.exponent]
        links = dict.fromkeys(n for n in nodes if isinstance(n, e.Symbol) and n.shape.rows == power.shape.rows)
        for other in dict.fromkeys(others):
            for link in islice(links, _MAX_LINKS):
                if other.shape.is_scalar or (isinstance(other, e.WholePower) and other.shape.rows == link.shape.cols):
                    yield _commutator(power.base, link, other.base), _commutator(power, link, other)


def _commutator(left: Expr, link: Expr, right: Expr) -> Expr:
    return e.Add((e.Mul((left, link)), e.Neg(e.Mul((link, right)))))
