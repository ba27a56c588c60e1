"""Whether a statement holds at a point. No tolerance ever makes one fail."""

from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

from flint import arb, ctx, fmpq_mat

from symreg import expr as ex
from symreg.exact.evaluation import Point
from symreg.exact.matrices import eigenvalue_sums
from symreg.exact.values import PRECISION, Matrix, Real, Undefined

_NARROW = arb(2) ** -50  # a ball around zero that is wider than this tells nothing


class Truth(IntEnum):
    """From best to worst: several statements together have the last of these that any has."""

    HOLDS = 0
    CLOSE = 1  # as far as narrow balls can tell
    FAILS = 2


class Outcome(NamedTuple):
    truth: Truth
    point: Point  # with the values of the free indices at which it fails, if it does


def as_relation(statement: ex.Statement) -> ex.Relation:
    if isinstance(statement, ex.Relation):
        return statement
    subject = statement.subject
    match statement.kind:
        case "symmetric":
            return ex.Relation("=", subject, ex.Transpose(subject))
        case "diagonal":
            return ex.Relation("=", subject, ex.Diag(ex.Diag(subject)))
        case "orthogonal":
            return ex.Relation("=", ex.Mul((ex.Transpose(subject), subject)), ex.Identity(subject.shape.rows))
        case "invertible":
            return ex.Relation("!=", ex.Det(subject), ex.number(0))
        case "positive definite":
            return ex.Relation("succ", subject, ex.filled(0, subject.shape))
        case "positive semidefinite":
            return ex.Relation("succeq", subject, ex.filled(0, subject.shape))
        case "binary":
            return ex.Relation("=", ex.Hadamard(subject, subject), subject)
        case "plus-minus":
            return ex.Relation("=", ex.Hadamard(subject, subject), ex.filled(1, subject.shape))


class Test:
    """A statement made ready for many points. `indices` are its free ones, if they are known already."""

    __slots__ = ("_loose", "indices", "relation")

    def __init__(self, statement: ex.Statement, indices: Sequence[ex.Index] | None = None) -> None:
        self.relation = as_relation(statement)
        self.indices = ex.free_indices(*statement.sides) if indices is None else indices
        self._loose: set[str] | None = None

    def cases(self, point: Point) -> Iterable[Point]:
        """`point` at every value of the free indices, and at every outcome that the sides depend on."""
        points: Iterable[Point] = [point]
        if point.world:
            self._loose = ex.outside_expectations(*self.relation.sides) if self._loose is None else self._loose
            points = point.world.outcomes(point, self._loose)
        return (inner for each in points for inner in each.over(self.indices)) if self.indices else points

    def at(self, point: Point) -> Outcome:
        """Raises Undefined unless both sides have a value at every value of the free indices."""
        operator, lhs, rhs = self.relation.operator, self.relation.lhs, self.relation.rhs
        with ctx.workprec(PRECISION):
            outcomes = [
                Outcome(_compare(operator, _difference(inner.value(lhs), inner.value(rhs))), inner)
                for inner in self.cases(point)
            ]
        return max(outcomes, key=lambda outcome: outcome.truth)


def sides_at(point: Point, sides: Iterable[ex.Expr]) -> list[Matrix]:
    with ctx.workprec(PRECISION):
        return [point.value(side) for side in sides]


def _difference(left: Matrix, right: Matrix) -> Matrix:
    """Balls are scaled down with large sides, so that "narrow" is relative to them. That changes no sign."""
    difference = left - right
    if type(difference) is fmpq_mat:
        return difference
    return difference / max(arb(1), *(arb(entry).abs_lower() for entry in left.entries()))


def _compare(operator: ex.Operator, difference: Matrix) -> Truth:
    if operator == "=":
        return _is_zero(difference)
    if operator == "!=":
        equal = _is_zero(difference)
        if equal is Truth.CLOSE:
            raise Undefined("too close to tell apart")
        return Truth.HOLDS if equal is Truth.FAILS else Truth.FAILS
    if operator in ("succ", "succeq"):
        symmetric = _is_zero(difference - difference.transpose())
        if symmetric is Truth.FAILS:
            return symmetric
        return max(symmetric, _are_positive(eigenvalue_sums(difference), strictly=operator == "succ"))
    return _are_positive((difference if ">" in operator else -difference).entries(), strictly="=" not in operator)


def _is_zero(a: Matrix) -> Truth:
    if type(a) is fmpq_mat:
        return Truth.FAILS if a else Truth.HOLDS
    entries = a.entries()
    if any(entry.is_finite() and not entry.contains(0) for entry in entries):
        return Truth.FAILS
    return _close([entry for entry in entries if not entry == 0])  # noqa: SIM201 (balls: "not equal" is not "unequal")


def _are_positive(numbers: list[Real], *, strictly: bool) -> Truth:
    if any(x <= 0 if strictly else x < 0 for x in numbers):
        return Truth.FAILS
    unsure = [x for x in numbers if not (x > 0 or x == 0)]
    if strictly and unsure:
        raise Undefined("too close to tell apart")
    return _close(unsure)


def _close(balls: list[arb]) -> Truth:
    if not all(ball.is_finite() and ball.rad() < _NARROW for ball in balls):
        raise Undefined("too imprecise to tell")
    return Truth.CLOSE if balls else Truth.HOLDS
