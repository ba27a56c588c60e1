"""The laws of determinants, each as another expression with the same value."""

from collections.abc import Iterator

from symreg import expr as e
from symreg.expr import Expr


def of_parts(matrix: Expr) -> Expr | None:
    """det(matrix) by the product rule, if `matrix` is a product of some kind."""
    match matrix:
        case e.Transpose():
            return of_parts(matrix.arg)
        case e.Inverse():
            return e.Inverse(e.Det(matrix.arg), style=matrix.style)
        case e.MatrixPower():
            return e.Power(e.Det(matrix.base), e.number(matrix.exponent))
        case e.Mul(factors=factors) if all(part.shape in (e.SCALAR, matrix.shape) for part in factors):
            size = e.Size(matrix.shape.rows)
            return e.Mul(tuple(e.Det(part) if part.shape == matrix.shape else e.Power(part, size) for part in factors))
        case e.Kron(left=left, right=right) if left.shape.is_square and right.shape.is_square:
            return e.Mul(tuple(e.Power(e.Det(a), e.Size(b.shape.rows)) for a, b in ((left, right), (right, left))))
        case e.Block(rows=((a, b), (c, d))) if a.shape.is_square and any(x == e.filled(0, x.shape) for x in (b, c)):
            return e.Mul((e.Det(a), e.Det(d)))
    return None


def through_inverses(matrix: Expr) -> Iterator[Expr]:
    """Values of det(matrix), each of which holds only where the inverse in it exists."""
    match matrix:
        case e.Block(rows=((a, b), (c, d))) if a.shape.is_square:
            yield _schur(a, b, c, d)
            yield _schur(d, c, b, a)
        case e.Add(terms=(first, second)):
            yield from _sylvester(first, second)
            yield from _sylvester(second, first)


def _schur(a: Expr, b: Expr, c: Expr, d: Expr) -> Expr:
    return e.Mul((e.Det(a), e.Det(e.Add((d, e.Neg(e.Mul((c, e.Inverse(a), b))))))))


def _sylvester(base: Expr, update: Expr) -> Iterator[Expr]:
    """det(P + UV) = det(P) det(I + VP⁻¹U), for each way to cut the update into U and V."""
    sign = e.number(-1 if isinstance(update, e.Neg) else 1)
    update = update.arg if isinstance(update, e.Neg) else update
    factors = update.factors if isinstance(update, e.Mul) else ()
    for cut in range(1, len(factors)):
        try:
            left, right = e.Mul((sign, *factors[:cut])), e.Mul(factors[cut:])
        except e.ShapeError:
            continue
        if left.shape.rows == base.shape.rows and left.shape == right.shape.transposed:
            inner = e.Add((e.Identity(right.shape.rows), e.Mul((right, e.Inverse(base), left))))
            yield e.Mul((e.Det(base), e.Det(inner)))
