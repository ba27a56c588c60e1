"""A derivation as plain data. Slides, the terminal and the solvers are views of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from symreg.expr import ONE, Expr, Named, Relation, Statement, Symbol, symbols
from symreg.verify.judgement import Verdict
from symreg.verify.steps import Prose, Step

Goal = Literal["minimum", "maximum"]
SOLUTION, ESTIMATOR = "the solution", "the estimator"
GRADIENTS = ("the gradient", "the derivative")  # what the last step towards one is called


def has_free_sizes(steps: Iterable[Step]) -> bool:
    """Whether there are vectors or matrices, and all their sizes are letters."""
    shown = symbols(*(side for step in steps for side in (step.lhs, step.rhs)))
    sizes = {size for symbol in shown.values() for size in symbol.shape} - {ONE}
    return bool(sizes) and all(size.names for size in sizes)


@dataclass(frozen=True)
class Section:
    title: Prose
    steps: tuple[Step, ...]
    remark: Prose = ()  # whole sentences, shown after the steps


@dataclass(frozen=True)
class Example:
    """The best point for a table of data."""

    title: Prose
    setting: Prose  # whole sentences: what stands for each symbol
    values: tuple[tuple[Prose, str], ...]  # each number after what it is
    remark: Prose


@dataclass(frozen=True)
class Derivation:
    """Every tuple of results has one item for each of `variables`.

    Results may hold Named nodes, such as p for σ(Xw); `symreg.expr.unfold` removes them.
    """

    loss: Expr  # as the author wrote it; for a likelihood, its logarithm
    name: Named  # J(w), whose value is `loss`
    variables: tuple[Symbol, ...]
    assumptions: tuple[Statement, ...]
    gradients: tuple[Expr, ...]
    # hessian[a][b] is the Jacobian of gradients[a] by variables[b]. None if a variable is a matrix, or none was found.
    hessian: tuple[tuple[Expr, ...], ...] | None = None
    normal_equations: tuple[Relation, ...] = ()  # as XᵀXw = Xᵀy; empty unless the gradient is linear
    solutions: tuple[Expr, ...] | None = None  # in the data alone; None where no closed form is found
    conditions: tuple[Statement, ...] = ()  # what the solutions need beyond the assumptions
    goal: Goal = "minimum"  # "maximum" if that was asked for, or if the loss is shown to be concave
    constraints: tuple[Relation, ...] = ()  # the gradients and the Hessian are still those of the loss alone
    likelihood: Named | None = None  # what the author wrote, if `loss` is its logarithm
    # If the best point is the unit eigenvector of this symmetric matrix, for its least or greatest eigenvalue.
    eigenproblem: Expr | None = None
    ends_at_gradient: bool = False
    sections: tuple[Section, ...] = ()  # empty if it was not narrated
    recalled: tuple[Step, ...] = ()  # the rules that the steps cite, each with its name as its reason
    example: Example | None = None

    @property
    def stated(self) -> Named:
        return self.likelihood or self.name

    @property
    def steps(self) -> tuple[Step, ...]:
        return tuple(step for section in self.sections for step in section.steps)

    @property
    def verdict(self) -> Verdict:
        """The worst that any step has."""
        verdicts = [step.verdict for step in self.steps if step.claim]
        return max(verdicts, key=list(Verdict).index, default=Verdict.PROVED)
