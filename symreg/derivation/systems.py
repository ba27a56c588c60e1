"""Three or more linear equations in scalars, as one matrix equation. Elimination would fill the board."""

from collections.abc import Mapping
from dataclasses import dataclass

from symreg.derivation.algebra import Algebra, TooManyTermsError
from symreg.derivation.factoring import common_coefficient, divided
from symreg.derivation.structure import Unknowns
from symreg.derivation.terms import Term, atom, column, negated, write
from symreg.expr import SCALAR, Block, Expr, Relation, Sum, Symbol, walk

_FEWEST = 3


@dataclass(frozen=True)
class System:
    matrix: Block
    right: Block
    equations: tuple[Relation, ...]  # its rows


def as_system(algebra: Algebra, gradients: Mapping[Symbol, Expr]) -> System | None:
    """None unless the coefficients are sums over data."""
    unknowns = Unknowns(*gradients)
    is_linear = all(variable.shape == SCALAR and unknowns.degree(slope) == 1 for variable, slope in gradients.items())
    if (
        len(gradients) < _FEWEST
        or not is_linear
        or not any(isinstance(node, Sum) for node in walk(*gradients.values()))
    ):
        return None
    try:
        rows = [algebra.opening(unknowns.occur_in).terms(slope) for slope in gradients.values()]
    except TooManyTermsError:
        return None
    matrix, equations = [], []
    for row in rows:
        row = divided(algebra, row, _common_number(algebra, row))
        varying = [term for term in row if any(unknowns.occur_in(base) for base, _ in term.scalars)]
        coefficients = [_coefficient(algebra, varying, variable) for variable in gradients]
        if sum(map(len, coefficients)) != len(varying):
            return None  # an unknown is still inside something, as in (y − Xw)ᵢ
        constant = negated(term for term in row if term not in varying)
        matrix.append(tuple(write(terms, SCALAR) for terms in coefficients))
        equations.append(Relation("=", write(varying, SCALAR), write(constant, SCALAR)))
    return System(Block(tuple(matrix)), column(equation.rhs for equation in equations), tuple(equations))


def _common_number(algebra: Algebra, row: list[Term]) -> Term:
    """With the denominators that all terms share, as in 2/n."""
    common = common_coefficient(algebra, row) if row else Term()
    return common._replace(scalars=tuple(power for power in common.scalars if power[1] < 0))


def _coefficient(algebra: Algebra, terms: list[Term], variable: Symbol) -> list[Term]:
    return divided(algebra, [term for term in terms if (variable, 1) in term.scalars], atom(variable))
