"""Which assumptions about the unknowns have any force, and so are constraints."""

from collections.abc import Iterator

from symreg import expr as e
from symreg.derivation.algebra import whole_exponent
from symreg.derivation.slopes import is_call
from symreg.derivation.steps import Derivation
from symreg.errors import SymregError
from symreg.expr import Expr, Relation, Statement, children, number, symbols, walk
from symreg.verify.proving import prove
from symreg.verify.steps import clause, plain


def refuse_constraints(derivation: Derivation) -> None:
    """For a result that was found with the unknowns moving freely."""
    for constraint in unmet_constraints(derivation):
        raise SymregError(
            f"“{plain(clause(constraint))}” is a constraint on an unknown, and the result without it is not proved to "
            "meet it. Leave it out, add what is known of the data, or use derive with an equation or a ≤ or ≥"
        )


def unmet_constraints(derivation: Derivation) -> list[Statement]:
    """All but those that hold wherever the loss is defined, as σ > 0 does for log σ, or are proved of the solution."""
    names = [variable.name for variable in derivation.variables]
    constraints = [given for given in derivation.assumptions if symbols(*given.sides).keys() & names]
    of_data = tuple(given for given in derivation.assumptions if given not in constraints)
    if not constraints:
        return []
    domain = tuple(_domain(derivation.loss))
    solution = dict(zip(names, derivation.solutions or (), strict=False))

    def is_met(statement: Statement) -> bool:
        if prove(e.Claim(statement, (*of_data, *domain))):
            return True
        known = tuple(statement_at(solution, given) for given in (*of_data, *derivation.conditions, *domain))
        return bool(solution) and prove(e.Claim(statement_at(solution, statement), known))

    def is_idle(constraint: Statement) -> bool:
        """Symmetry has no force if the gradient keeps it. Nor has definiteness, if det Σ > 0 bars the way out."""
        match constraint:
            case e.Property("symmetric" | "positive definite" as kind, matrix) if matrix in derivation.variables:
                gradient = derivation.gradients[derivation.variables.index(matrix)]
                if not prove(e.Claim(Relation("=", e.Transpose(gradient), gradient), derivation.assumptions)):
                    return False
                return kind == "symmetric" or (
                    is_met(Relation(">", e.Det(matrix), number(0)))
                    and (not solution or is_met(e.Property("positive semidefinite", matrix)))
                )
        return False

    return [constraint for constraint in constraints if not (is_met(constraint) or is_idle(constraint))]


def _domain(loss: Expr) -> Iterator[Statement]:
    """What must hold for the loss to have a gradient."""
    for node in walk(loss):
        if is_call(node, "log") or (isinstance(node, e.Power) and whole_exponent(node) is None):
            inner = children(node)[0]
            yield Relation(">", inner, e.filled(0, inner.shape))
        elif isinstance(node, e.Div) and not isinstance(node.bottom, e.Number):
            yield Relation("!=", node.bottom, e.filled(0, node.bottom.shape))
        elif isinstance(node, e.Inverse):
            yield e.Property("invertible", node.arg)


def statement_at(values: dict[str, Expr], statement: Statement) -> Statement:
    return statement.changed(lambda side: e.substitute(side, values))
