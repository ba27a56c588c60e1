"""Under bounds: the Karush–Kuhn–Tucker conditions, and a method that keeps to them."""

from collections.abc import Sequence

from symreg.derivation.author import Author
from symreg.derivation.iterating import step_size, stepped
from symreg.derivation.plans.equalities import conclude_under_constraints
from symreg.derivation.plans.kinks import show_convexity
from symreg.derivation.plans.multipliers import Constraint
from symreg.derivation.plans.subgradients import impose_subgradients
from symreg.derivation.script import Script, Words
from symreg.derivation.slopes import entrywise
from symreg.derivation.stationary import solve_in_order
from symreg.derivation.steps import Goal
from symreg.derivation.terms import minus, positive_part
from symreg.expr import Add, Expr, Named, Relation, Symbol, filled


def state_conditions(author: Author, objective: Author, constraints: Sequence[Constraint], goal: Goal) -> None:
    """`author` has differentiated the Lagrangian, and `objective` the loss."""
    script = author.section("The KKT conditions")
    if author.has_kinks:
        impose_subgradients(script, author)
        script.remark.clear()
    for variable, gradient in () if author.has_kinks else author.gradients.items():
        script.impose(author.setting.derivative(author.name, variable), gradient)
        script.call("stationarity")
    for constraint in constraints:
        script.require(constraint.relation, "the constraint holds")
        script.call("feasibility")
    for constraint in (constraint for constraint in constraints if not constraint.is_equation):
        weight, zero = constraint.weight, filled(0, constraint.weight.shape)
        script.require(Relation(">=", weight, zero), "a bound can push only one way")
        script.call("dual feasibility")
        script.require(Relation("=", entrywise(weight, constraint.excess), zero), "it pushes only where it is reached")
        script.call("complementary slackness")
    if author.has_kinks:
        show_convexity(author.section("Look at the curvature"), author, goal)
    else:
        conclude_under_constraints(author, constraints, goal)
    iterating = author.section("Iterate")
    kind = "subgradient" if author.has_kinks else "gradient"
    if all(_is_box(author, constraint) for constraint in constraints):
        _project(iterating, objective, constraints, goal, kind)
    else:
        _primal_dual(iterating, author, constraints, goal, kind)


def _is_box(author: Author, constraint: Constraint) -> bool:
    lhs, rhs = constraint.relation.sides
    return lhs in author.variables and not constraint.is_equation and not author.unknowns.occur_in(rhs)


def _project(script: Script, author: Author, constraints: Sequence[Constraint], goal: Goal, kind: str) -> None:
    for variable, gradient in author.gradients.items():
        value = stepped(author.informed, variable, gradient, goal)
        bounds = [constraint.relation for constraint in constraints if constraint.relation.lhs == variable]
        for bound in bounds:
            value = _clipped(value, bound)
        why: list[Words] = [
            f"a {kind} step of size ",
            step_size(author.informed),
            ", then back to the bounds" * bool(bounds),
        ]
        script.update(variable, value, *why)
        script.call(f"the projected {kind} method")


def _clipped(value: Expr, bound: Relation) -> Expr:
    limit = bound.rhs
    if bound.operator == "<=":
        return Named("min", minus(value, positive_part(minus(value, limit))), (limit, value))
    return Named("max", Add((limit, positive_part(minus(value, limit)))), (limit, value))


def _primal_dual(script: Script, author: Author, constraints: Sequence[Constraint], goal: Goal, kind: str) -> None:
    """The unknowns go to the best point of the Lagrangian, exactly if they can, and the multipliers the other way."""
    algebra = author.informed
    exact: dict[Symbol, Expr] = {}
    if len(author.variables) == 1 and not author.has_kinks:
        point = solve_in_order(algebra, author.name, author.gradients, author.variables, eliminate=False)
        if point.solved:
            point.scripts[0].title = ("Solve for ", author.variables[0], ", given the multipliers")
            point.scripts[0].call("")
            author.scripts.insert(author.scripts.index(script), point.scripts[0])
            exact = {variable: solved.value for variable, solved in point.solved.items()}
    for variable, gradient in author.gradients.items():
        if variable in exact:
            script.update(variable, exact[variable], "the best point for these multipliers")
        else:
            script.update(variable, stepped(algebra, variable, gradient, goal), f"a {kind} step on the Lagrangian")
    for constraint in constraints:
        is_subtracted = constraint.relation.operator == ">=" or (constraint.is_equation and goal == "minimum")
        value = stepped(algebra, constraint.weight, constraint.excess, "minimum" if is_subtracted else "maximum")
        why = "push harder where the constraint is broken, with step size "
        script.update(
            constraint.weight, value if constraint.is_equation else positive_part(value), why, step_size(algebra)
        )
    if not exact:
        script.say("These plain steps may circle round the solution: average them, or use a solver for such programs.")
