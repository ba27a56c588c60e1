"""Inverses, determinants, powers and roots of square matrices, with their derivatives."""

from flint import arb, arb_mat, fmpq, fmpq_mat

from symreg.exact.values import (
    PRECISION,
    Dual,
    Matrix,
    Real,
    Undefined,
    Value,
    add,
    check_bits,
    each,
    extent,
    fraction,
    identity,
    kronecker,
    multiply,
    negate,
    rational,
    scalar,
    scale,
    stack,
    subtract,
    trace,
    transpose,
)

_ROOT_STEPS = 60


def inverse(a: Value) -> Value:
    if type(a) is Dual:
        value = inverse(a.value)
        minus = negate(value)
        return Dual(a.level, value, [multiply(multiply(minus, slope), value) for slope in a.slopes])
    try:
        return a.inv()
    except ZeroDivisionError:
        raise Undefined("the inverse of a singular matrix") from None


def determinant(a: Value) -> Value:
    if type(a) is not Dual:
        return scalar(a.det())
    cofactors = _adjugate(a.value)
    return Dual(a.level, determinant(a.value), [trace(multiply(cofactors, slope)) for slope in a.slopes])


def _adjugate(a: Value) -> Value:
    """By the Faddeev–LeVerrier recurrence, which holds for singular matrices too."""
    size = extent(a)[0]
    result = one = identity(size)
    for step in range(1, size):
        product = multiply(a, result)
        result = subtract(multiply(scale(fmpq(1, step), trace(product)), one), product)
    return result


def whole_power(a: Value, exponent: int) -> Value:
    if exponent < 0:
        return whole_power(inverse(a), -exponent)
    if exponent < 2:
        return a if exponent else identity(extent(a)[0])
    check_bits(a, exponent)
    half = whole_power(a, exponent // 2)
    square = multiply(half, half)
    return multiply(square, a) if exponent % 2 else square


def eigenvalue_sums(a: Matrix) -> list[Real]:
    """The sums of the products of 1, 2, … eigenvalues. If they are real, they are all ≥ 0 exactly when these are."""
    size = a.nrows()
    characteristic = a.charpoly()
    return [characteristic[size - count] * (-1) ** count for count in range(1, size + 1)]


def nearby_rationals(a: Matrix, denominator: int = 10**9) -> Matrix:
    """A guess at the rationals that some approximations stand for."""
    return each(lambda x: rational(fraction(x).limit_denominator(denominator)), a)


def square_root(a: Value) -> Value:
    """The positive definite root S. Its slope solves S dS + dS S = dA."""
    if type(a) is not Dual:
        return _square_root(a)
    root = square_root(a.value)
    size = extent(root)[0]
    one = identity(size)
    undo = inverse(add(kronecker(root, one), kronecker(one, transpose(root))))
    slopes = [stack(size, size, [multiply(undo, stack(size * size, 1, [slope]))]) for slope in a.slopes]
    return Dual(a.level, root, slopes)


def _is_definite(a: Matrix) -> bool:
    symmetric = a == a.transpose() if type(a) is fmpq_mat else a.overlaps(a.transpose())
    return symmetric and all(part > 0 for part in eigenvalue_sums(a))


def _square_root(a: Matrix) -> Matrix:
    """An approximate root X, widened by ‖√A − X‖ ≤ ‖A − X²‖^½, which holds for positive definite A and X."""
    if not _is_definite(a):
        raise Undefined("the root of a matrix that is not positive definite")
    root = _approximate_root(arb_mat(a).mid())
    guess = nearby_rationals(root)
    if type(a) is fmpq_mat and guess * guess == a and _is_definite(guess):
        return guess
    if not _is_definite(root):
        raise Undefined("the root of a nearly singular matrix")
    radius = sum(map(abs, (root * root - a).entries()), arb(0)).upper().sqrt().upper()
    return each(lambda x: x + arb(0, radius), root)


def _approximate_root(a: Matrix) -> Matrix:
    """The Denman–Beavers iteration."""
    root, reciprocal = a, arb_mat(identity(a.nrows()))
    for _ in range(_ROOT_STEPS):
        last = root
        root, reciprocal = ((root + inverse(reciprocal)) / 2).mid(), ((reciprocal + inverse(root)) / 2).mid()
        if all(abs(change) < arb(2) ** (-PRECISION // 2) for change in (root - last).entries()):
            break
    return ((root + root.transpose()) / 2).mid()
