"""The form of an expression: what is left of it when nobody minds how it was spelt.

Two expressions with one form differ only in brackets, defined names, the order of terms and of scalar
factors, and in zeros, ones and like terms. Going from one to the other is not a step.
"""

from collections import Counter
from collections.abc import Collection, Hashable, Iterator
from dataclasses import fields, replace
from fractions import Fraction
from functools import lru_cache
from itertools import product
from math import prod
from typing import Any

from symreg.expr import (
    DEFINITIONS,
    Add,
    Apply,
    Derivative,
    Div,
    Dot,
    Expectation,
    Expr,
    Filled,
    Identity,
    Inverse,
    MatrixPower,
    Mul,
    Named,
    Neg,
    Norm,
    Number,
    Power,
    Relation,
    Size,
    Sum,
    Symbol,
    Transpose,
    children,
    dim,
    map_children,
    transformed,
    unfold,
    walk,
)

# A product without its number: its scalar factors with their counts, and the others in order.
Term = tuple[frozenset[tuple[Hashable, int]], tuple[Hashable, ...]]
Count = int | Fraction  # whole numbers stay ints, which hash much faster
Form = frozenset[tuple[Term, Count]]
_MOST_TERMS = 64
_ONE: Term = (frozenset(), ())


@lru_cache(maxsize=4096)
def form(node: Expr) -> Form:
    return frozenset((term, count) for term, count in _terms(node).items() if count)


def _terms(node: Expr) -> dict[Term, Count]:
    match node:
        case Size(size=size) if size in map(dim, size.names):
            return {_atom(min(size.names), node): 1}
        case Symbol(name=name):
            return {_atom(name, node): 1}
        case Named(value=value) | Transpose(arg=Transpose(arg=value)):
            return _terms(value)
        case Apply(function="sigmoid" as name, arg=arg) if arg.shape.is_scalar:
            return _terms(DEFINITIONS[name](arg))
        case Transpose(arg=arg):
            return {_atom((Transpose, form(arg)), node): 1}
        case Number(value=number):
            return {_ONE: number.numerator if number.denominator == 1 else number}
        case Filled(value=Number(value=0)):
            return {}
        case Neg(arg=arg):
            return {term: -count for term, count in _terms(arg).items()}
        case Div(top=top, bottom=Number(value=number)) if number:
            return {term: count / number for term, count in _terms(top).items()}
        case Div(top=top, bottom=bottom) if bottom.shape.is_scalar and top != Number(Fraction(1)):
            return _product((Div(Number(Fraction(1)), bottom), top))
        case Inverse(arg=arg) | Power(base=arg, exponent=Neg(arg=Number(value=1)) | Number(value=-1)) if (
            arg.shape.is_scalar
        ):
            return _terms(Div(Number(Fraction(1)), arg))
        case Mul(factors=factors):
            return _product(factors)
        case Sum(index=index, body=body):
            inner, sign = _unsigned(body)
            return {_atom((Sum, index.size, inner), node): sign} if inner else {}
        case Derivative(body=body, variable=variable):
            return {_atom((Derivative, term, form(variable)), node): count for term, count in form(body)}
        case Power(base=base, exponent=Number(value=2)):
            return {_atom((Power, _unsigned(base)[0]), node): 1}
        case MatrixPower(base=base, exponent=exponent) if exponent in (2, 3):
            return _product((base,) * int(exponent))
        case Add(terms=terms):
            total: dict[Term, Count] = {}
            for part in terms:
                for term, count in _terms(part).items():
                    total[term] = total.get(term, 0) + count
            return total
    inside = [_spelling(getattr(node, field.name)) for field in fields(node) if field.compare]
    return {_atom((type(node), *inside), node): 1}


def _unsigned(node: Expr) -> tuple[Form, int]:
    """One form for a − b and b − a, and the sign that it stands with."""
    own = form(node)
    sign = 1 if not own or min(own, key=lambda pair: hash(pair[0]))[1] > 0 else -1
    return frozenset((term, sign * count) for term, count in own), sign


def _spelling(held: Any) -> Hashable:
    if isinstance(held, Expr):
        return form(held)
    return tuple(map(_spelling, held)) if type(held) is tuple else held


def _atom(name: Hashable, node: Expr) -> Term:
    return (frozenset({(name, 1)}), ()) if node.shape.is_scalar else (frozenset(), (name,))


def _product(factors: tuple[Expr, ...]) -> dict[Term, Count]:
    factors = tuple(factor for factor in factors if not isinstance(factor, Identity)) or factors
    number: Count = 1
    scalars: Counter[Hashable] = Counter()
    others: list[Hashable] = []
    for factor in factors:
        whole = form(factor)
        if not whole or len(factors) == 1:
            return dict(whole)
        (commuting, ordered), count = next(iter(whole)) if len(whole) == 1 else (_atom(whole, factor), 1)
        number *= count
        scalars.update(dict(commuting))
        others += ordered
    return {(frozenset(scalars.items()), tuple(others)): number}


def summands(node: Expr) -> list[Expr]:
    """The terms of a sum, also of one that stands in brackets behind a scalar, each with its sign and scalar."""
    match node:
        case Named(value=value):
            return summands(value)
        case Add(terms=terms):
            return [term for part in terms for term in summands(part)]
        case Neg(arg=arg):
            return [Neg(term) for term in summands(arg)]
        case Div(top=top, bottom=bottom) if bottom.shape.is_scalar:
            return [Div(term, bottom) for term in summands(top)]
        case Mul(factors=(*front, Add() as last)) if all(factor.shape.is_scalar for factor in front):
            return [Mul((*front, term)) for term in summands(last)]
    return [node]


def multiplied_out(node: Expr) -> list[Expr]:
    """The terms that are left when all brackets are opened. None cancel, and none are joined."""
    match node:
        case Named(value=value):
            return multiplied_out(value)
        case Add(terms=terms):
            return [term for part in terms for term in multiplied_out(part)]
        case Neg(arg=arg) | Transpose(arg=arg):
            return [replace(node, arg=term) for term in multiplied_out(arg)]
        case Sum(body=body):
            return [replace(node, body=term) for term in multiplied_out(body)]
        case Div(top=top, bottom=bottom):
            return [Div(term, bottom) for term in multiplied_out(top)]
        case Dot(left=left, right=right):
            return [Dot(*pair) for pair in product(multiplied_out(left), multiplied_out(right))]
        case Mul(factors=factors):
            choices = list(map(multiplied_out, factors))
            return list(map(Mul, product(*choices))) if prod(map(len, choices)) <= _MOST_TERMS else [node]
    return [node]


def expanded(node: Expr) -> list[Expr]:
    """As `multiplied_out`, with squares and means opened too."""
    terms = multiplied_out(transformed(unfold(node), _as_product))
    return [part for term in terms for part in _term_by_term(term)]


def _as_product(node: Expr) -> Expr:
    match node:
        case Power(base=Norm(arg=arg, order=2), exponent=Number(value=2)) if arg.shape.is_vector:
            return Dot(arg, arg)
        case Power(base=base, exponent=Number(value=2)) if base.shape.is_scalar:
            return Mul((base, base))
    return node


def _term_by_term(node: Expr) -> list[Expr]:
    return [replace(node, arg=term) for term in multiplied_out(node.arg)] if isinstance(node, Expectation) else [node]


def gap(relation: Relation) -> Expr:
    return Add((relation.lhs, Neg(relation.rhs)))


def size(node: Expr) -> int:
    return sum(1 for _ in walk(unfold(node)))


@lru_cache(maxsize=4096)
def parts(*roots: Expr) -> frozenset[Form]:
    return frozenset(map(form, walk(*roots)))


@lru_cache(maxsize=4096)
def named(*roots: Expr) -> tuple[Named, ...]:
    return tuple(node for node in walk(*roots) if isinstance(node, Named))


def folded(node: Expr, names: Collection[str]) -> Expr:
    """With `names` as letters that stand for nothing, so that H is still H once X has been written as QR."""
    if isinstance(node, Named) and node.name in names and not (node.indices or node.args):
        return Symbol(node.name, node.shape)
    return node if isinstance(node, Derivative) else map_children(node, lambda child: folded(child, names))


def written(node: Expr, names: Collection[str]) -> Iterator[Expr]:
    """Every part of `node`, but nothing of what `names` stand for."""
    yield node
    if not (isinstance(node, Named) and node.name in names):
        for child in children(node):
            yield from written(child, names)


@lru_cache(maxsize=4096)
def has_derivative(*roots: Expr) -> bool:
    return any(isinstance(node, Derivative) for node in walk(*roots))


def bare(node: Expr) -> Expr:
    """`node` without the names and transposes around it, so that a gradient is found in either layout."""
    while isinstance(node, Named | Transpose):
        node = node.value if isinstance(node, Named) else node.arg
    return node
