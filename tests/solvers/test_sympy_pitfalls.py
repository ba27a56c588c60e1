"""Calls that SymPy alone gets wrong or cannot make. Each has the right value here, on every SymPy that is supported."""

import numpy as np
import pytest
import sympy
from sympy import Derivative as D
from sympy import Determinant, HadamardPower, Identity, MatPow, MatrixSymbol, Q, S, Sum, Trace, ZeroMatrix, exp, log

import symreg
from symreg.notation import read_expression
from symreg.notation.printing import latex

n, d = sympy.symbols("n d", integer=True, positive=True)
i, lam = sympy.symbols("i lam")
A, B, X = MatrixSymbol("A", d, d), MatrixSymbol("B", d, d), MatrixSymbol("X", n, d)
w, v, y = MatrixSymbol("w", d, 1), MatrixSymbol("v", d, 1), MatrixSymbol("y", n, 1)
r, eye, hat = y - X * w, Identity(d), X * (X.T * X).I * X.T
squares = Sum(w[i, 0] ** 2, (i, 0, d - 1))

IDENTITIES = [
    (D(Trace(A) + 1, A), eye),
    (D(Trace(r.T * r) + lam * Trace(w.T * w), w), 2 * X.T * (X * w - y) + 2 * lam * w),
    (D(log(Determinant(A)), A), A.I.T),
    (D(exp(Trace(A)), A), exp(Trace(A)) * eye),
    (D(Determinant(A) * Trace(A), A), Determinant(A) * (eye + Trace(A) * A.I.T)),
    (D(exp(w.T * v), w), exp(Trace(w.T * v)) * v),
    (D((w.T * w)[0, 0], w), 2 * w),
    (D(squares, w), 2 * w),
    (D(squares, w[i, 0]), 2 * w[i, 0]),
    (D(sympy.sqrt(Trace(w.T * w)), w), w / sympy.sqrt(Trace(w.T * w))),
    (D((w.T * w) ** 2, w), 4 * w.T * w * w),
    (D(y.T * X * w, X), y * w.T),
    (D(r.T * r / (2 * n), w), -X.T * r / n),
    (D(r.T * r / n, w, w), 2 * X.T * X / n),
    (D(A * w, w), A),
    (w.T * v * w, Trace(w.T * v) * w),
    (MatPow(MatPow(w.T * v, 2), S.Half), sympy.Abs(Trace(w.T * v))),
    (w.T * v, v.T * w),
    (Trace(A * B), Trace(B * A)),
    (hat**2, hat),
    (X, MatrixSymbol("X", sympy.Symbol("n"), d)),
]


@pytest.mark.parametrize(("lhs", "rhs"), IDENTITIES, ids=range(len(IDENTITIES)))
def test_the_right_value_is_proved_and_zero_is_refuted(lhs, rhs):
    assert symreg.check(lhs, rhs).verdict == "proved"
    assert symreg.check(lhs, 0).verdict == "refuted"


@pytest.mark.parametrize(
    ("lhs", "rhs", "verdict"),
    [
        (A - A, 0, "proved"),
        (X - MatrixSymbol("X", sympy.Symbol("n"), d), 0, "proved"),
        (D(A * w, w), A.T, "refuted"),
        (MatPow(MatPow(A, 2), S.Half), A, "refuted"),
        (MatPow(MatPow(w.T * v, 2), S.Half), w.T * v, "refuted"),
        (X * y, 0, "ill-formed"),
        (w + y, 0, "ill-formed"),
        (X.I, 0, "ill-formed"),
        (Trace(X), 0, "ill-formed"),
        (sympy.MatMul(X.I, X), Identity(n), "ill-formed"),
        (eye, 1, "ill-formed"),
        (sympy.MatMul((w * w.T).I, w, w.T), eye, "unreadable"),
        (D(w.T * w, sympy.Symbol("w")), 0, "unreadable"),
        (exp(A), A.applyfunc(exp), "unreadable"),
        (sympy.Eq(A - A, 0), None, "unreadable"),
        (sympy.Eq(A - A, 0, evaluate=False), None, "proved"),
        (sympy.Eq(A * B, B * A), None, "refuted"),
        (Trace(X.T * X) >= 0, None, "proved"),
        (Trace(A) >= 0, None, "refuted"),
        (Q.symmetric(X.T * X), None, "proved"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_verdicts(lhs, rhs, verdict):
    assert symreg.check(lhs, rhs).verdict == verdict


def test_what_a_symbol_assumes_is_assumed():
    c, positive = sympy.Symbol("c"), sympy.Symbol("c", positive=True)
    assert symreg.check(sympy.Abs(c), c).verdict == "refuted"
    assert symreg.check(sympy.Abs(c), positive).verdict == "proved"
    assert symreg.check(sympy.Abs(c), c, let=[c > 0]).verdict == "proved"
    assert symreg.check(sympy.Abs(positive), c, let=[positive > 0]).verdict == "proved"


@pytest.mark.parametrize(
    ("name", "item"),
    [
        ("A", "A symmetric"),
        ("A", "A = A^T"),
        ("Sigma", r"\Sigma symmetric"),
        (r"\Sigma", "Σ symmetric"),
        ("cov", "cov symmetric"),
    ],
)
def test_let_speaks_of_sympy_symbols_by_name(name, item):
    M = MatrixSymbol(name, d, d)
    assert symreg.check(D(w.T * M * w, w), 2 * M * w).verdict == "refuted"
    assert symreg.check(D(w.T * M * w, w), 2 * M * w, let=[item]).verdict == "proved"


def test_layouts():
    assert "denominator layout" in symreg.check(D(A * w, w), A.T).message
    assert symreg.check(D(A * w, w), A.T, layout="denominator")
    assert symreg.check(D(w.T * w, w), 2 * w.T, layout="numerator")


def test_a_stationary_point_is_solved_for_in_the_users_own_symbols():
    assert symreg.derive(r.T * r, wrt=w).solution == (X.T * X).I * X.T * y


@pytest.mark.parametrize(
    "claim",
    [
        r"w^T w + 1 = \|w\|^2 + 1",
        "(X^TX)^{-1}X^Ty = (X^T X)^{-1} (X^T y)",
        "a+{w}_{1}+b = b + a + w_1",
        r"\hat{y}-y = -(y - \hat y)",
        "X(y-w) = Xy - Xw",
    ],
)
def test_text_that_sympy_misreads(claim):
    assert symreg.check(claim)


def test_matrices_in_text_do_not_commute():
    assert symreg.check("AB-BA = 0").verdict == "refuted"


@pytest.mark.parametrize("text", [r"(y - Xw)^\top (y - Xw)", r"(AB)^\top", "AA^{-1}B", r"2 \cdot 3 \cdot A"])
def test_printing_keeps_the_authors_form(text):
    assert latex(read_expression(text).expr).replace(" ", "").replace(r"{\top}", r"\top") == text.replace(" ", "")


M, DESIGN = [[1, 2], [3, 4]], [[1, 0], [1, 1], [1, 2]]


@pytest.mark.parametrize(
    ("formula", "arguments", "value"),
    [
        (A + eye, {"A": M}, [[2, 2], [3, 5]]),
        (Trace(A), {"A": M}, 5),
        (Determinant(A), {"A": M}, -2),
        (HadamardPower(A, 2), {"A": M}, [[1, 4], [9, 16]]),
        (A.applyfunc(exp), {"A": M}, np.exp(M)),
        (ZeroMatrix(d, d), {"d": 2}, np.zeros((2, 2))),
        (r.T * r / n, {"X": DESIGN, "y": [1, 2, 4], "w": [1, 1]}, 1 / 3),
        (w * w.T, {"w": [1, 2]}, [[1, 2], [2, 4]]),
        (r.T * r, {"X": DESIGN, "y": [1, 2, 4], "w": [[1], [1]]}, 1),
        (
            (X.T * X).I * X.T * y,
            {"X": np.array([[1, 50_000], [1, 60_000], [1, 70_000]], np.int32), "y": [1, 2, 3]},
            [-4, 1e-4],
        ),
        (A * B, {"A": M, "B": M}, [[7, 10], [15, 22]]),
    ],
    ids=range(11),
)
def test_lambdified_values(formula, arguments, value):
    found = symreg.lambdify(formula)(**arguments)
    assert found.shape == np.shape(value)
    np.testing.assert_allclose(found, value, rtol=1e-10)


def test_collinear_columns_are_a_rank_error():
    with pytest.raises(symreg.SymregError, match="lacks rank"):
        symreg.lambdify((X.T * X).I * X.T * y)(X=[[0.1, 0.3], [0.2, 0.6], [0.7, 2.1]], y=[1, 2, 4])
