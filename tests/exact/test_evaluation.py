"""Values worked out by hand, for every kind of node."""

import math
from fractions import Fraction

import pytest
from flint import fmpq_mat

from symreg import expr as ex
from symreg.errors import LimitError
from symreg.exact import Point, Undefined, conditions, sides_at
from symreg.exact.values import fraction
from symreg.notation.printing import unicode
from tests.random_claims.expressions import D, N, T, add, div, entry, mul, power, sqrt, sub

A, S = ex.Symbol("A", ex.shape("d", "d")), ex.Symbol("S", ex.shape("d", "d"))
X, u, t = ex.Symbol("X", ex.shape("n", "d")), ex.Symbol("u", ex.shape("d")), ex.Symbol("t")
i, j = ex.Index("i", N), ex.Index("j", D)
grad = ex.Derivative
VALUES = {"A": [[1, 2], [3, 4]], "S": [[5, 4], [4, 5]], "X": [[1, 0], [2, 1], [0, 3]], "u": [[3], [4]], "t": [[-2]]}
HALF = Fraction(1, 2)


def matrix_at(node):
    return sides_at(Point({"n": 3, "d": 2}, {name: fmpq_mat(rows) for name, rows in VALUES.items()}), [node])[0]


def value(node):
    return [[fraction(x) for x in row] for row in matrix_at(node).tolist()]


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (div(ex.Size(N), 2), [[Fraction(3, 2)]]),
        (mul(T(u), u, A), [[25, 50], [75, 100]]),
        (sub(ex.Filled(t, A.shape), ex.Identity(D)), [[-3, -2], [-2, -3]]),
        (div(12, u), [[4], [3]]),
        (power(t, ex.Size(N)), [[-8]]),
        (power(power(u, 2), Fraction(-3, 2)), [[Fraction(1, 27)], [Fraction(1, 64)]]),
        (ex.Inverse(A), [[-2, 1], [Fraction(3, 2), -HALF]]),
        (ex.MatrixPower(A, Fraction(3)), [[37, 54], [81, 118]]),
        (ex.MatrixPower(S, HALF), [[2, 1], [1, 2]]),
        (ex.Dot(A, S), [[45]]),
        (ex.Norm(u), [[5]]),
        (ex.Norm(mul(t, u), 1), [[14]]),
        (add(ex.Trace(A), ex.Det(A)), [[3]]),
        (ex.Hadamard(A, S), [[5, 8], [12, 20]]),
        (ex.Kron(T(u), A), [[3, 6, 4, 8], [9, 12, 12, 16]]),
        (ex.Vec(A), [[1], [3], [2], [4]]),
        (ex.Diag(u), [[3, 0], [0, 4]]),
        (ex.Diag(A), [[1], [4]]),
        (entry(X, 1), [[2, 1]]),
        (ex.Sum(i, power(entry(X, i, 1), 2)), [[10]]),
        (ex.Product(j, entry(u, j)), [[12]]),
        (ex.Build(j, i, entry(X, i, j)), [[1, 2, 0], [0, 1, 3]]),
        (ex.Block(((A, u), (T(u), t))), [[1, 2, 3], [3, 4, 4], [3, 4, -2]]),
        (ex.Named("f", mul(A, u)), [[11], [25]]),
        (grad(mul(T(u), A, u), u), [[26], [47]]),
        (grad(mul(X, u), u), VALUES["X"]),
        (grad(grad(mul(T(u), A, u), u), u), [[2, 5], [5, 8]]),
        (grad(grad(grad(power(t, 4), t), t), t), [[-48]]),
        (grad(mul(t, grad(mul(t, t), t)), t), [[-8]]),
        (grad(ex.Det(A), A), [[4, -3], [-2, 1]]),
        (grad(ex.Det(mul(u, T(u))), u), [[0], [0]]),
        (grad(ex.Det(S), entry(S, 0, 1)), [[-4]]),
        (grad(power(ex.Norm(X), 2), T(entry(X, 1))), [[4], [2]]),
        (grad(power(ex.Norm(X), 2), entry(X, None, 1)), [[0], [2], [6]]),
        (
            grad(ex.Trace(ex.MatrixPower(S, HALF)), S),
            [[Fraction(1, 3), Fraction(-1, 6)], [Fraction(-1, 6), Fraction(1, 3)]],
        ),
        (grad(power(ex.Norm(sub(u, u)), 2), u), [[0], [0]]),
        (ex.At(grad(ex.Dot(u, u), u), u, mul(A, u)), [[22], [50]]),
    ],
    ids=lambda case: unicode(case) if isinstance(case, ex.Expr) else "",
)
def test_exact_values(node, expected):
    assert type(matrix_at(node)) is fmpq_mat
    assert value(node) == expected


REFERENCE = {
    **{name: getattr(math, name) for name in ("exp", "log", "sin", "cos", "tanh", "sinh", "cosh")},
    "abs": abs,
    "sigmoid": lambda x: 1 / (1 + math.exp(-x)),
    "softplus": lambda x: math.log1p(math.exp(x)),
    "relu": lambda x: max(x, 0),
    "sign": lambda x: math.copysign(1, x),
}


@pytest.mark.parametrize("name", ex.FUNCTIONS)
@pytest.mark.parametrize("factor", [Fraction(-3, 8), Fraction(3, 8)])
def test_functions_and_two_derivatives_match_floating_point(name, factor):
    factor = -abs(factor) if name == "log" else factor
    node, step = ex.Apply(name, mul(factor, t)), 1e-4
    below, at, above = (REFERENCE[name](float(factor) * (-2 + k * step)) for k in (-1, 0, 1))
    found = [float(value(n)[0][0]) for n in (node, grad(node, t), grad(grad(node, t), t))]
    assert found == pytest.approx([at, (above - below) / (2 * step), (above - 2 * at + below) / step**2], abs=1e-6)


def test_an_irrational_matrix_root_is_enclosed():
    matrix = add(S, ex.Identity(D))
    root = matrix_at(ex.MatrixPower(matrix, HALF))
    assert all(x.contains(0) and x.rad() < 1e-12 for x in (root * root - matrix_at(matrix)).entries())
    assert float(root[0, 1]) == pytest.approx((math.sqrt(10) - math.sqrt(2)) / 2)


@pytest.mark.parametrize(
    "node",
    [
        ex.Inverse(mul(u, T(u))),
        div(1, X),
        ex.Apply("log", t),
        sqrt(t),
        power(t, t),
        ex.MatrixPower(A, HALF),
        grad(ex.Norm(sub(u, u)), u),
        grad(ex.Norm(X, 1), X),
        entry(u, 2),
    ],
    ids=unicode,
)
def test_undefined_points_are_reported(node):
    with pytest.raises(Undefined):
        value(node)


@pytest.mark.parametrize(
    "node", [power(9, power(9, power(9, 9))), ex.MatrixPower(A, Fraction(10**9)), ex.Identity(ex.dim(10**6))]
)
def test_huge_values_are_refused(node):
    with pytest.raises(LimitError):
        value(node)


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        (mul(div(1, mul(2, ex.Size(N))), ex.Apply("log", add(1, ex.Apply("exp", t)))), []),
        (div(ex.Inverse(A), mul(2, power(t, 2))), ["t ≠ 0", "A invertible"]),
        (ex.Apply("log", ex.Det(A)), ["det(A) > 0"]),
        (grad(power(ex.Norm(u), 2), u), []),
        (grad(ex.Norm(u), u), ["‖u‖ ≠ 0"]),
        (ex.At(sqrt(t), t, ex.Trace(A)), ["tr(A) ≥ 0"]),
    ],
)
def test_side_conditions(node, expected):
    assert list(map(unicode, conditions(node))) == expected
