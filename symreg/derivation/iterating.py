"""The gradient-descent and Newton updates."""

from collections.abc import Mapping

from symreg.derivation.algebra import Algebra
from symreg.derivation.convexity import MAX_MATRIX, Blocks, second_derivative
from symreg.derivation.script import Script
from symreg.derivation.steps import Goal
from symreg.derivation.structure import length
from symreg.derivation.terms import minus, write
from symreg.expr import SCALAR, Add, Block, Div, Expr, Inverse, Mul, Named, Neg, Symbol


def descent(script: Script, algebra: Algebra, gradients: Mapping[Symbol, Expr], goal: Goal) -> None:
    rate = algebra.setting.letter_for("rate", ("eta", "alpha", "gamma"))
    signed, method = (Neg(rate), "descent") if goal == "minimum" else (rate, "ascent")
    for variable, gradient in gradients.items():
        step = write(algebra.factor(Mul((signed, gradient))), variable.shape)
        script.update(variable, Add((variable, step)), f"gradient {method}, with step size ", rate)


def newton(
    script: Script, algebra: Algebra, name: Named, gradients: Mapping[Symbol, Expr], blocks: Blocks | None
) -> None:
    """Several unknowns are stacked. Parts that are long are shown by their names."""
    if blocks is None or not all(algebra.terms(row[place]) for place, row in enumerate(blocks)):
        return
    why = "Newton's method, where the Hessian is invertible"
    first = [algebra.setting.derivative(name, variable) for variable in gradients]
    if len(gradients) > 1:
        stacked = Block(tuple((variable,) for variable in gradients))
        names = tuple(tuple(_block_name(algebra, slope, variable) for variable in gradients) for slope in first)
        matrix = Block(blocks) if length(Block(blocks)) <= MAX_MATRIX else Block(names)
        script.update(stacked, _step(stacked, matrix, Block(tuple((slope,) for slope in first))), why)
    else:
        ((variable, gradient),) = gradients.items()
        update = _step(variable, blocks[0][0], gradient)
        by_name = _step(variable, second_derivative(algebra, name, variable), first[0])
        script.update(variable, update if length(update) <= MAX_MATRIX else by_name, why)


def _block_name(algebra: Algebra, gradient: Expr, variable: Symbol) -> Expr:
    second = algebra.setting.derivative(gradient, variable)
    return algebra.setting.transpose(second) if gradient.shape == SCALAR else second


def _step(variable: Expr, hessian: Expr, gradient: Expr) -> Expr:
    if variable.shape == SCALAR:
        return minus(variable, Div(gradient, hessian))
    is_word = isinstance(gradient, Mul) and all(factor.shape != SCALAR for factor in gradient.factors)
    factors = gradient.factors if isinstance(gradient, Mul) and is_word else (gradient,)
    return minus(variable, Mul((Inverse(hessian), *factors)))
