"""The gradient-descent and Newton updates."""

from collections.abc import Mapping

from symreg.derivation.algebra import Algebra
from symreg.derivation.convexity import MAX_MATRIX, Blocks, named_hessian
from symreg.derivation.factoring import common_coefficient, divided
from symreg.derivation.script import Script
from symreg.derivation.steps import Goal
from symreg.derivation.structure import length
from symreg.derivation.terms import column, write
from symreg.expr import SCALAR, Add, Block, Div, Expr, Inverse, Mul, Named, Neg, Symbol


def step_size(algebra: Algebra) -> Symbol:
    return algebra.setting.letter_for("rate", ("eta", "alpha", "gamma"))


def stepped(algebra: Algebra, variable: Expr, gradient: Expr, goal: Goal) -> Expr:
    """Where one step of gradient descent or ascent leads."""
    rate = step_size(algebra)
    terms = algebra.factor(Mul((Neg(rate) if goal == "minimum" else rate, gradient)))
    return Add((variable, write(terms, variable.shape)))


def descent(
    script: Script, algebra: Algebra, gradients: Mapping[Symbol, Expr], goal: Goal, kind: str = "gradient"
) -> None:
    method = f"{kind} {'descent' if goal == 'minimum' else 'ascent'}"
    size = "step size " if kind == "gradient" else "a shrinking step size "
    for place, (variable, gradient) in enumerate(gradients.items()):
        why = ["at the same time"] if place else [f"{method}, with {size}", step_size(algebra)]
        script.update(variable, stepped(algebra, variable, gradient, goal), *why)
        script.call(method)


def newton(
    script: Script, algebra: Algebra, name: Named, gradients: Mapping[Symbol, Expr], blocks: Blocks | None
) -> None:
    """Several unknowns are stacked. Parts that are long are shown by their names."""
    if blocks is None or not all(algebra.terms(row[place]) for place, row in enumerate(blocks)):
        return
    if len(blocks) > 1 and length(Block(blocks)) > MAX_MATRIX:
        return  # such a Hessian fits on no slide as one matrix
    why = "Newton's method, where the Hessian is invertible"
    first = [algebra.setting.derivative(name, variable) for variable in gradients]
    if len(gradients) > 1:
        stacked = column(gradients)
        script.update(stacked, _step(stacked, named_hessian(algebra, blocks), column(first)), why)
    else:
        ((variable, gradient),) = gradients.items()
        update = _cancelled_step(algebra, variable, blocks[0][0], gradient)
        by_name = _step(variable, algebra.setting.second_derivative(name, variable), first[0])
        script.update(variable, update if length(update) <= MAX_MATRIX else by_name, why)


def _cancelled_step(algebra: Algebra, variable: Expr, hessian: Expr, gradient: Expr) -> Expr:
    """Without a factor such as 1/n that the two share, and with the sign of the Hessian in front."""
    terms = [*algebra.factor(hessian), *algebra.factor(gradient)]
    if len(terms) != 2:
        return _step(variable, hessian, gradient)
    common = common_coefficient(algebra, terms)
    curve, slope = divided(algebra, terms, common)
    sign = 1 if curve.number * slope.number > 0 else -1
    return _step(variable, write([curve.unsigned], hessian.shape), write([slope.unsigned], gradient.shape), sign)


def _step(variable: Expr, hessian: Expr, gradient: Expr, sign: int = 1) -> Expr:
    is_word = isinstance(gradient, Mul) and all(factor.shape != SCALAR for factor in gradient.factors)
    factors = gradient.factors if isinstance(gradient, Mul) and is_word else (gradient,)
    step = Div(gradient, hessian) if variable.shape == SCALAR else Mul((Inverse(hessian), *factors))
    return Add((variable, Neg(step) if sign > 0 else step))
