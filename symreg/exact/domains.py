"""What must hold for an expression to have a value."""

from collections.abc import Iterator
from enum import Enum, auto
from fractions import Fraction

from symreg import expr as ex


class Exponent(Enum):
    WHOLE = auto()  # takes any base
    FRACTION = auto()  # needs a base ≥ 0
    REAL = auto()  # needs a base > 0


def constant(node: ex.Expr) -> Fraction | None:
    """The number in every entry, if it is written as a plain number or fraction."""
    if isinstance(node, ex.Number):
        return node.value
    if isinstance(node, ex.Filled | ex.Named):
        return constant(node.value)
    if isinstance(node, ex.Neg):
        inside = constant(node.arg)
        return None if inside is None else -inside
    if isinstance(node, ex.Div):
        top, bottom = constant(node.top), constant(node.bottom)
        return top / bottom if top is not None and bottom else None
    return None


def exponent_kind(node: ex.Expr) -> Exponent:
    number = constant(node)
    if number is not None:
        return Exponent.WHOLE if number.denominator == 1 else Exponent.FRACTION
    is_whole = isinstance(node, ex.Size | ex.Count) or (
        isinstance(node, ex.Add | ex.Neg | ex.Mul | ex.Named)
        and all(exponent_kind(child) is Exponent.WHOLE for child in ex.children(node))
    )
    return Exponent.WHOLE if is_whole else Exponent.REAL


def conditions(*roots: ex.Expr, varied: frozenset[str] = frozenset()) -> tuple[ex.Statement, ...]:
    """The side conditions of inverses, divisions, logs, roots and kinks, except those that always hold.

    `varied` names the symbols that a derivative around the roots is taken by.
    """
    found: list[ex.Statement] = []
    seen: set[tuple[int, frozenset[str]]] = set()
    stack: list[tuple[ex.Expr, frozenset[str]]] = [(root, varied) for root in reversed(roots)]
    while stack:
        node, varied = stack.pop()
        if type(node) is ex.Symbol or (id(node), varied) in seen:
            continue
        seen.add((id(node), varied))
        parts = ex.children(node)
        if type(node) is ex.Derivative:
            varied |= {ex.variable_symbol(node.variable).name}
        elif type(node) is ex.At:
            inner = varied if varied.isdisjoint(ex.symbols(node.value)) else varied | {node.symbol.name}
            found += [_at(condition, node) for condition in conditions(node.body, varied=inner)]
            parts = (node.value,)
        elif type(node) is ex.Named:
            parts = (node.value,)
        elif is_smooth_norm(node):
            parts = ex.children(parts[0])
        elif type(node) in _PARTIAL:
            found += _needs(node, varied)
        stack += [(part, varied) for part in reversed(parts)]
    return tuple(dict.fromkeys(found))


_PARTIAL = frozenset((ex.Inverse, ex.MatrixPower, ex.Div, ex.Power, ex.Apply, ex.Norm))


def _needs(node: ex.Expr, varied: frozenset[str]) -> Iterator[ex.Statement]:
    def moves(part: ex.Expr) -> bool:
        return bool(varied) and not varied.isdisjoint(ex.symbols(part))

    match node:
        case ex.Inverse(arg=arg):
            yield from _nonzero(arg) if arg.shape.is_scalar else [ex.Property("invertible", arg)]
        case ex.MatrixPower(base=base, exponent=exponent) if exponent.denominator == 2 or exponent < 0:
            yield ex.Property("positive definite" if exponent.denominator == 2 else "invertible", base)
        case ex.Div(bottom=bottom):
            yield from _nonzero(bottom)
        case ex.Power(base=base, exponent=exponent):
            kind, number = exponent_kind(exponent), constant(exponent)
            negative = number < 0 if number is not None else not (_is_positive(exponent) or _is_count(exponent))
            if kind is not Exponent.WHOLE:
                yield from _above_zero(base, strictly=negative or kind is Exponent.REAL or moves(base))
            elif negative:
                yield from _nonzero(base)
        case ex.Apply(function="log" | "loggamma", arg=arg):
            yield from _above_zero(arg, strictly=True)
        case ex.Apply(function=name, arg=arg) if name == "sign" or (name in ("abs", "relu", "signum") and moves(arg)):
            yield from _nonzero(arg)
        case ex.Norm(arg=arg) if moves(arg):
            yield from _nonzero(arg if node.order == 1 else node)


def _is_count(node: ex.Expr) -> bool:
    """An index, perhaps with a number added."""
    if isinstance(node, ex.Named | ex.Add):
        return all(_is_count(part) or _is_positive(part) for part in ex.children(node))
    return isinstance(node, ex.Count) and node.place.offset >= 0


def is_smooth_norm(node: ex.Expr) -> bool:
    """Whether it is a Euclidean norm to an even number, which is a polynomial and so has a derivative at zero."""
    match node:
        case ex.Power(base=ex.Norm(order=2), exponent=exponent):
            while isinstance(exponent, ex.Named):
                exponent = exponent.value
            return isinstance(exponent, ex.Number) and _even(exponent)
    return False


def _even(exponent: ex.Expr) -> bool:
    number = constant(exponent)
    return number is not None and number > 0 and number % 2 == 0


def _nonzero(node: ex.Expr) -> Iterator[ex.Statement]:
    """No entry is zero."""
    if _is_positive(node) or constant(node):
        return
    if isinstance(node, ex.Power):
        yield from _nonzero(node.base)
    elif isinstance(node, ex.Mul) and all(factor.shape.is_scalar for factor in node.factors):
        for factor in node.factors:
            yield from _nonzero(factor)
    elif node.shape.is_scalar:
        yield ex.Relation("!=", node, ex.number(0))
    else:
        yield ex.Relation(">", ex.Apply("abs", node), ex.filled(0, node.shape))


def _above_zero(node: ex.Expr, *, strictly: bool) -> Iterator[ex.Statement]:
    if not _is_positive(node) and (strictly or not _is_square(node)):
        yield ex.Relation(">" if strictly else ">=", node, ex.filled(0, node.shape))


def _is_square(node: ex.Expr) -> bool:
    match node:
        case ex.Mul(factors=(ex.Transpose(arg=left), right)) | ex.Dot(left=left, right=right):
            return node.shape.is_scalar and left == right
        case ex.Add() | ex.Sum():
            return all(_is_square(part) or _is_positive(part) for part in ex.children(node))
    return isinstance(node, ex.Norm) or (isinstance(node, ex.Power) and _even(node.exponent))


def _is_positive(node: ex.Expr) -> bool:
    """Whether every entry is positive by its form alone."""
    match node:
        case ex.Number(value=value):
            return value > 0
        case ex.Size(size=size):
            return all(count > 0 for _, count in size.terms)
        case ex.Apply(function=name):
            return name in ("exp", "sigmoid", "softplus", "cosh")
        case ex.Call(function=function):
            return function.is_positive
        case ex.Integral(body=inside, domain="space") | ex.Expectation(arg=inside):
            return _is_positive(inside)
        case ex.Power(base=inside) | ex.Named(value=inside):
            return _is_positive(inside)
        case ex.Add(terms=terms):
            return any(map(_is_positive, terms)) and all(
                _is_positive(t) or _is_square(t) or _is_count(t) for t in terms
            )
        case ex.Pi() | ex.Filled() | ex.Mul() | ex.Div() | ex.Dot() | ex.Sum() | ex.Entry() | ex.Transpose():
            return all(map(_is_positive, ex.children(node)))
    return False


def _at(condition: ex.Statement, place: ex.At) -> ex.Statement:
    return condition.changed(lambda side: ex.substitute(side, {place.symbol.name: place.value}))
