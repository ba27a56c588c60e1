"""What can be assumed or claimed about expressions."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Literal

from symreg.expr.nodes import Expr, ShapeError, Span, UnequalShapesError

# The order relations hold entry by entry, and "!=" says that some entry differs.
# "succ" and "succeq" say that lhs − rhs is positive definite or semidefinite.
Operator = Literal["=", "!=", "<", "<=", ">", ">=", "succ", "succeq"]

# Both kinds of definiteness include symmetry. "binary" entries are 0 or 1, "plus-minus" ones ±1.
Kind = Literal[
    "symmetric",
    "diagonal",
    "orthogonal",
    "invertible",
    "positive definite",
    "positive semidefinite",
    "binary",
    "plus-minus",
]
SYMMETRIC_KINDS: tuple[Kind, ...] = ("symmetric", "diagonal", "positive definite", "positive semidefinite")
SQUARE_KINDS: tuple[Kind, ...] = (*SYMMETRIC_KINDS, "orthogonal", "invertible")


@dataclass(frozen=True, slots=True)
class Relation:
    operator: Operator
    lhs: Expr
    rhs: Expr
    span: Span | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.lhs.shape != self.rhs.shape:
            raise UnequalShapesError("the two sides need equal shapes", self.lhs, self.rhs)
        if self.operator in ("succ", "succeq") and not self.lhs.shape.is_square:
            raise ShapeError("only a square matrix can be definite", self.lhs)

    @property
    def sides(self) -> tuple[Expr, ...]:
        return self.lhs, self.rhs

    def changed(self, change: Callable[[Expr], Expr]) -> "Relation":
        return replace(self, lhs=change(self.lhs), rhs=change(self.rhs))


@dataclass(frozen=True, slots=True)
class Property:
    kind: Kind
    subject: Expr
    span: Span | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.kind in SQUARE_KINDS and not self.subject.shape.is_square:
            raise ShapeError(f"only a square matrix can be {self.kind}", self.subject)

    @property
    def sides(self) -> tuple[Expr, ...]:
        return (self.subject,)

    def changed(self, change: Callable[[Expr], Expr]) -> "Property":
        return replace(self, subject=change(self.subject))


Statement = Relation | Property


@dataclass(frozen=True, slots=True)
class Claim:
    """One step to judge: wherever the assumptions and premises hold, so does the conclusion.

    Assumptions are the setting, and premises stand to the left of ⟹. Each statement holds for
    every value of its own free indices.
    """

    conclusion: Statement
    assumptions: tuple[Statement, ...] = ()
    premises: tuple[Statement, ...] = ()

    @property
    def is_equation(self) -> bool:
        return isinstance(self.conclusion, Relation) and self.conclusion.operator == "="

    @property
    def givens(self) -> tuple[Statement, ...]:
        return self.assumptions + self.premises

    @property
    def expressions(self) -> tuple[Expr, ...]:
        return tuple(side for statement in (*self.givens, self.conclusion) for side in statement.sides)

    def changed(self, change: Callable[[Expr], Expr]) -> "Claim":
        """With every side of every statement changed."""
        assumptions, premises = (tuple(s.changed(change) for s in part) for part in (self.assumptions, self.premises))
        return Claim(self.conclusion.changed(change), assumptions, premises)
