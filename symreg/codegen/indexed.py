"""One entry of an array, as a scalar SymPy expression in labelled axes.

Identities and diagonals are deltas here, which sums absorb, so no later stage can build one.
"""

from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

import sympy

from symreg.errors import LimitError

Term = Any  # a scalar SymPy expression

MOST_TERMS = 2_000
_SERIAL = count()


class Label(sympy.AtomicExpr):
    """An axis. Free labels have tags from 0 up; a bound one has minus the height of its binder.

    So sums that differ only in the name of their index are equal, and are computed once.
    """

    is_commutative = True
    is_number = False
    tag: int
    size: Term

    def __new__(cls, size: Term, tag: int | None = None) -> "Label":
        label = super().__new__(cls)
        label.size, label.tag = size, next(_SERIAL) if tag is None else tag
        return label

    @property
    def free_symbols(self) -> set[Any]:
        return {self}

    def _hashable_content(self) -> tuple[Any, ...]:
        return self.tag, self.size

    def _sympystr(self, printer: Any) -> str:
        return f"i{self.tag:+012}"


class Node(sympy.Expr):
    is_commutative = True
    is_number = False

    def _eval_evalf(self, prec: int) -> None:
        return None


class Item(Node):
    """Item(array, *labels)."""


class Delta(Node):
    def __new__(cls, i: Label, j: Label) -> Term:
        return sympy.S.One if i == j else super().__new__(cls, *sorted((i, j), key=lambda label: label.tag))

    def _eval_power(self, exponent: Term) -> Term:
        return self if exponent.is_positive else None


class Shift(Node):
    """Shift(offset, i, j) is 1 where i = offset + j, and Shift(offset, i) where i = offset. Otherwise it is 0."""


class Pair(Node):
    """Pair(k, i, j) is 1 where k = i·size(j) + j, and otherwise 0."""


class Binder(Node):
    """Binder(bound labels, body, *free labels). Make one with `over`, and look inside with `opened`."""

    @classmethod
    def over(cls, inner: Iterable[Label], body: Term, *outer: Label) -> Term:
        height = max((-label.tag for node in body.atoms(Binder) for label in node.args[0]), default=0)
        names = {label: Label(label.size, -height - place) for place, label in enumerate(inner, 1)}
        return cls(sympy.Tuple(*names.values()), body.xreplace(names), *outer)

    def opened(self) -> tuple[list[Label], Term]:
        fresh = {label: Label(label.size) for label in self.args[0]}
        return list(fresh.values()), self.args[1].xreplace(fresh)

    @property
    def outer(self) -> tuple[Label, ...]:
        return self.args[2:]

    @property
    def free_symbols(self) -> set[Any]:
        return (self.args[1].free_symbols - set(self.args[0])) | set(self.outer)


class Total(Binder):
    """The sum along one axis."""


class Product(Binder):
    """The product along one axis."""


class LogSumExp(Binder):
    """log Σ exp along one axis."""


class Det(Binder):
    """The determinant of the matrix along two axes."""


class LogDet(Binder):
    """Its logarithm."""


class Inverse(Binder):
    """One entry of the inverse."""


class Root(Binder):
    """One entry of the positive definite square root."""


def labels(term: Term) -> list[Label]:
    """The free labels, oldest first."""
    return sorted((free for free in term.free_symbols if isinstance(free, Label)), key=lambda label: label.tag)


def factors(term: Term) -> tuple[Term, ...]:
    return sympy.Mul.make_args(term)


def partition(term: Term, test: Callable[[Term], object]) -> tuple[Term, Term]:
    """A product as the factors that pass the test, and the others."""
    passing, others = sympy.sift(factors(term), lambda factor: bool(test(factor)), binary=True)
    return sympy.Mul(*passing), sympy.Mul(*others)


def total(label: Label | None, body: Term) -> Term:
    """Σ body along `label`, with deltas absorbed and constant factors outside."""
    if label is None:
        return body
    varying, constant = partition(body, lambda factor: label in factor.free_symbols)
    if varying == 1:
        return label.size * constant
    for factor in factors(varying):
        if isinstance(factor, Delta):
            return constant * varying.xreplace({label: factor.args[factor.args[0] == label]})
    for factor in factors(varying):
        # Multiplying out is less accurate, so it is done only to reach a delta or to avoid an array of three axes.
        if factor.is_Add and (_has_delta(factor, label) or len(labels(factor)) > 2):
            others = sympy.Mul(*(part for part in factors(varying) if part != factor))
            result = sympy.Add(*(constant * total(label, others * term) for term in factor.args))
            if len(result.args) > MOST_TERMS:
                raise LimitError(f"the formula has more than {MOST_TERMS:,} terms when multiplied out")
            return result
    return constant * Total.over([label], varying)


def totals(along: Iterable[Label | None], body: Term) -> Term:
    for label in along:
        body = total(label, body)
    return body


def _has_delta(term: Term, label: Label) -> bool:
    if term.is_Add or term.is_Mul:
        return any(_has_delta(part, label) for part in term.args)
    return isinstance(term, Delta) and label in term.args


def diagonal_of(entry: Term, i: Label, j: Label) -> Term | None:
    """The entry (i, i), if the matrix is plainly diagonal."""

    def vanishes_off_diagonal(term: Term) -> bool:
        if term.is_Add or term.is_Mul:
            return (all if term.is_Add else any)(map(vanishes_off_diagonal, term.args))
        return term in (0, Delta(i, j))

    return entry.xreplace({j: i}) if vanishes_off_diagonal(entry) else None
