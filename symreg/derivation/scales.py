"""The curvature in a scale, such as σ or a covariance. It may have one sign only at the stationary point."""

from fractions import Fraction
from math import inf

from symreg import expr as e
from symreg.derivation import rules
from symreg.derivation.algebra import Algebra, TooManyTermsError
from symreg.derivation.calculus import Calculus
from symreg.derivation.convexity import along_line, direction_of
from symreg.derivation.script import Script, Words
from symreg.derivation.structure import Unknowns, length, replaced
from symreg.derivation.terms import Term, square, write
from symreg.expr import SCALAR, Expr, Named, Relation, Symbol, number

_MAX_LENGTH = 100  # of a loss whose second derivative is multiplied out


def show_sign_in_scale(
    script: Script, algebra: Algebra, name: Named, loss: Expr, variable: Symbol, equation: Relation | None
) -> int | None:
    """The sign of the second derivative where `equation`, that of the stationary point, holds; None if not shown."""
    is_matrix = algebra.setting.is_given(variable, "positive definite")
    is_scale = is_matrix or (variable.shape == SCALAR and Unknowns(variable).degree(loss) == inf)
    if not is_scale or length(loss) > _MAX_LENGTH:
        return None
    direction = direction_of(algebra, variable) if is_matrix else number(1)
    symmetric = [e.Property("symmetric", direction)] if is_matrix else []
    free = algebra.freeing(variable)
    algebra = Algebra(algebra.setting.assuming(*symmetric))
    second = loss
    for _ in range(2):
        second = free.setting.inner(direction, free.tidy(Calculus(free, variable).gradient(second)))
    try:
        second = algebra.opening(lambda bracket: not algebra.setting.is_authors(bracket)).tidy(second)
    except TooManyTermsError:
        return None
    there = _using(algebra, second, equation) if equation else second
    terms = algebra.terms(there)
    squared = _as_square(algebra, terms[0], direction) if len(terms) == 1 else None
    if squared is None:
        return None
    relation: e.Operator = ">=" if terms[0].number > 0 else "<="
    weight = Term(scalars=tuple(power for power in terms[0].scalars if not isinstance(power[0], e.Trace)))
    # A second derivative of zero at one point would show nothing. A norm of roots around V is zero only if V is.
    is_strict = algebra.setting.is_positive(write([weight], SCALAR))
    if not (is_strict and algebra.setting.shows(Relation(relation, squared, number(0)))):
        return None
    script.begin(
        along_line(algebra, name, {variable: direction}, at_zero=True)
        if is_matrix
        else algebra.setting.second_derivative(name, variable)
    )
    along: list[Words] = [" along a symmetric ", direction] if is_matrix else []
    script.equals(second, "differentiate twice", *along, conditions=symmetric)
    if equation:
        script.equals(there, "at the stationary point, ", equation, conditions=[equation])
    script.equals(squared, rules.TRACE_AS_SQUARE)
    strictly: e.Operator = ">" if terms[0].number > 0 else "<"
    if not is_matrix and algebra.setting.shows(Relation(strictly, squared, number(0))):
        relation = strictly
    script.equals(number(0), "no square is negative" if is_matrix else "by the sign of each factor", relation=relation)
    return 1 if terms[0].number > 0 else -1


def _using(algebra: Algebra, node: Expr, equation: Relation) -> Expr:
    """`node` without the sum over the data that makes the right side of `equation`."""
    terms = algebra.terms(equation.rhs)
    if len(terms) != 1 or not (terms[0].scalars if terms[0].shape == SCALAR else terms[0].word):
        return node
    (term,) = terms
    data = write([term.matrix if term.word else Term(scalars=term.scalars[-1:])], term.shape)
    coefficient = term.coefficient if term.word else term._replace(scalars=term.scalars[:-1])
    return algebra.tidy(replaced(node, data, e.Div(equation.lhs, write([coefficient], SCALAR))))


def _as_square(algebra: Algebra, term: Term, direction: Expr) -> Expr | None:
    """tr(VM⁻¹VM⁻¹) as ‖M^(−1/2) V M^(−1/2)‖². A term without a direction stays as it is."""
    if direction.shape == SCALAR:
        return write([term], SCALAR)
    for power in term.scalars:
        trace = power[0]
        word = trace.arg.factors if isinstance(trace, e.Trace) and isinstance(trace.arg, e.Mul) else ()
        inverse = next((factor for factor in word if isinstance(factor, e.Inverse)), None)
        if inverse and power[1] == 1 and word in ((direction, inverse) * 2, (inverse, direction) * 2):
            root = e.MatrixPower(inverse.arg, Fraction(-1, 2))
            norm = square(e.Norm(e.Mul((root, direction, root)), style="F"))
            return replaced(write([term], SCALAR), trace, norm)
    return None
