"""Constraints, by a Lagrangian with one multiplier for each."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

from symreg.derivation.author import Author
from symreg.derivation.plans import Request
from symreg.derivation.plans.equalities import solve_equalities
from symreg.derivation.plans.kkt import state_conditions
from symreg.derivation.plans.multipliers import Constraint, with_multipliers
from symreg.derivation.script import Script, listed
from symreg.derivation.steps import Derivation
from symreg.derivation.structure import flattened
from symreg.errors import SymregError
from symreg.expr import SCALAR, Add, Claim, Derivative, Expr, Neg, Power, Relation, Statement, Sum, free_indices
from symreg.notation.printing import unicode
from symreg.verify import judge


def can_be_imposed(statement: Statement) -> bool:
    """Under a strict bound, the best point may not exist."""
    return isinstance(statement, Relation) and statement.operator in ("=", "<=", ">=")


def optimise_subject_to(
    author: Author, request: Request, relations: Sequence[Relation], opened: Script | None
) -> Derivation:
    """The results are those of the loss itself, and the steps those of its Lagrangian."""
    objective = author.aside(author.name)
    loss = author.rewritten(opened) if opened else author.setting.loss
    constraints = with_multipliers(author, relations)
    multipliers = [constraint.multiplier for constraint in constraints]
    value = flattened(Add((loss, *(_term(author, constraint, request) for constraint in constraints))))
    setting = author.setting.about(value)
    name = setting.new_function(("L", "F", "Lambda"), value, (*author.variables, *multipliers), font="cal")
    lagrangian = Author(setting, name, author.scripts)
    script = lagrangian.section("Form the Lagrangian")
    for given, constraint in zip(relations, constraints, strict=True):
        if isinstance(constraint.relation.lhs, Power) and constraint.relation.lhs not in given.sides:
            script.announce("Squared, the constraint is ", constraint.relation, ".")
    script.announce(
        "Give the constraint a multiplier, " if len(multipliers) == 1 else "Give each constraint a multiplier: ",
        *listed(multipliers),
        ", with one entry for each of its entries" * (len(multipliers) == 1 and multipliers[0].shape != SCALAR),
        ".",
    )
    script.define(name, "the Lagrangian")
    lagrangian.differentiate("chain" if request.method == "auto" else request.method, script)
    author.gradients = lagrangian.gradients
    found = objective.hessian(Script(()))
    derivation = replace(_confirmed(objective, request), hessian=found and found.shown, constraints=tuple(relations))
    if request.ends_at_gradient:
        return replace(derivation, ends_at_gradient=True)
    if all(constraint.is_equation for constraint in constraints) and not lagrangian.has_kinks:
        return solve_equalities(lagrangian, derivation, constraints)
    state_conditions(lagrangian, objective, constraints, request.goal)
    return derivation


def _term(author: Author, constraint: Constraint, request: Request) -> Expr:
    """With the sign that makes the multiplier of a bound not negative, and that of uᵀu = 1 an eigenvalue."""
    weight, excess = constraint.weight, constraint.excess
    product = author.setting.inner(weight, excess)
    term = reduce(lambda body, index: Sum(index, body), free_indices(excess)[::-1], product)
    is_subtracted = constraint.is_equation or (constraint.relation.operator == ">=") == (request.goal == "minimum")
    return Neg(term) if is_subtracted else term


def _confirmed(objective: Author, request: Request) -> Derivation:
    """No step shows these gradients, so they are judged here."""
    for variable, gradient in objective.gradients.items():
        identity = Relation("=", Derivative(objective.name, variable), gradient)
        if not judge(Claim(identity, objective.setting.assumptions), explain=False).verdict.holds:
            raise SymregError(f"the gradient of {unicode(objective.name)} could not be confirmed")
    return objective.result(request.goal)
