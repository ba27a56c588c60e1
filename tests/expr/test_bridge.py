"""SymPy expressions in and out, held against the exact evaluator and against what users build themselves."""

from fractions import Fraction
from random import Random

import numpy as np
import pytest
import sympy
from sympy import Derivative, IndexedBase, MatrixSymbol, Sum, Trace

from symreg import expr as e
from symreg.errors import LimitError
from symreg.expr.bridge import SympyReader, UnsupportedError, from_sympy, to_sympy
from symreg.notation.printing import unicode
from tests.expr.random_values import exact_value, random_cases

n, d = sympy.symbols("n d", integer=True, positive=True)
i, lam = sympy.Symbol("i", integer=True, nonnegative=True), sympy.Symbol("lambda")
X, A, B = MatrixSymbol("X", n, d), MatrixSymbol("A", d, d), MatrixSymbol("B", d, d)
y, w, v = MatrixSymbol("y", n, 1), MatrixSymbol("w", d, 1), MatrixSymbol("v", d, 1)


def test_a_random_expression_keeps_its_value_there_and_back():
    for case in random_cases(Random(1), 150):
        back = from_sympy(to_sympy(case.expr))
        assert back.shape == case.expr.shape, unicode(case.expr)
        np.testing.assert_allclose(exact_value(back, case), case.value, atol=1e-12, err_msg=unicode(case.expr))


@pytest.mark.parametrize(
    "own",
    [
        (X.T * X).I * X.T * y,
        (X.T * X + lam * sympy.Identity(d)).I * X.T * y,
        (2 * X.T * X * w - 2 * X.T * y) / n,
        (y - X * w).T * (y - X * w) / n,
        (A + A.T) * w,
        A.I.T,
        Trace(A * B) + sympy.log(sympy.Determinant(A)),
        sympy.KroneckerProduct(A, X),
        sympy.DiagMatrix(w),
        sympy.ZeroMatrix(n, d),
        X[i, :],
        sympy.Matrix([[1, lam], [2, 3]]),
    ],
    ids=str,
)
def test_results_equal_what_a_user_builds(own):
    reader = SympyReader(own)
    assert to_sympy(reader.expression(own), reader.names.originals) == own


@pytest.mark.parametrize(
    ("given", "read"),
    [
        (y - X * w, "y − Xw"),
        (Derivative(Trace(A), A), "∇_A tr(A)"),
        (sympy.Float(0.1) * 3 * w, "0.3w"),
        ((X * w).applyfunc(sympy.exp), "exp(Xw)"),
        (sympy.Max(0, lam), "relu(λ)"),
    ],
)
def test_what_is_read(given, read):
    assert unicode(from_sympy(given)) == read


def test_a_python_third_is_a_third_but_a_typed_decimal_is_not():
    assert from_sympy(sympy.Float(1 / 3)).value == Fraction(1, 3)
    assert from_sympy(sympy.Float(0.3333)).value == Fraction(3333, 10000)


def test_the_users_own_symbols_come_back():
    m, p = sympy.symbols("m p")
    scale, M = sympy.Symbol("c", positive=True), MatrixSymbol("M", m, p)
    reader = SympyReader(scale * M / m)
    assert to_sympy(reader.expression(scale * M / m), reader.names.originals) == scale * M / m
    assert [unicode(statement) for statement in reader.assumptions] == ["c > 0"]


def test_results_can_be_substituted_into_and_lambdified():
    solution = to_sympy(from_sympy((X.T * X).I * X.T * y))
    design, targets = [[1, 0], [1, 1], [1, 2]], [[1], [3], [5]]
    assert solution.subs({X: sympy.Matrix(design), y: sympy.Matrix(targets)}).doit() == sympy.Matrix([1, 2])
    np.testing.assert_allclose(sympy.lambdify([X, y], solution)(np.array(design), np.array(targets)), [[1], [2]])


def test_a_product_that_is_one_by_one_can_scale_a_vector():
    vector = from_sympy(w)
    scaled = to_sympy(e.Mul((e.Dot(vector, vector), vector)))
    assert sympy.lambdify([w], scaled)(np.array([[1], [2]])).tolist() == [[5], [10]]


def test_a_derivative_survives_sympys_arithmetic_unevaluated():
    matrix = from_sympy(A)
    gradient = e.Derivative(e.Apply("log", e.Det(matrix)), matrix)
    product = B * to_sympy(e.Transpose(gradient))
    assert from_sympy(product) == e.Mul((from_sympy(B), e.Transpose(gradient)))


def test_sums_over_an_indexed_base_may_start_at_one():
    x = IndexedBase("x")
    read = from_sympy(Sum(x[i] ** 2, (i, 1, n)))
    assert e.symbols(read)["x"].shape == e.shape("n")
    assert unicode(read) == "∑ᵢ₌₁ⁿ xᵢ²"


def test_a_row_at_an_index_of_unknown_sign():
    assert unicode(from_sympy(X[sympy.Symbol("k"), :])) == unicode(from_sympy(X[i, :])).replace("i", "k")


def test_dummies_of_one_name_stay_apart():
    assert len(e.symbols(from_sympy(sympy.Dummy("t") - sympy.Dummy("t")))) == 2


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (sympy.exp(A), "matrix exponential"),
        (sympy.Symbol("w") * w, "two different symbols are named w"),
        (X.T * MatrixSymbol("X", n, 1), "two different symbols are named X"),
        (sympy.Function("f")(lam), "function f is not known"),
        (sympy.I * lam, "ImaginaryUnit"),
        (sympy.Symbol("P", commutative=False), "use a MatrixSymbol"),
        (Sum(i * w[i, 0], (i, 0, d - 1)), "i is an index"),
        (Sum(w[i, 0], (i, 1, d)), "does not stay within"),
        (A**lam, "whole numbers and halves"),
        (sympy.MatMul(X, Derivative(Trace(w.T * w), w)), "does not keep the place"),
        ("__import__('os')", "not str"),
    ],
)
def test_what_has_no_single_meaning_is_refused(given, cause):
    with pytest.raises(UnsupportedError, match=cause):
        from_sympy(given)


def test_a_huge_number_is_refused():
    with pytest.raises(LimitError, match="digits"):
        from_sympy(sympy.Integer(9) ** 9**5 * lam)


def test_deep_nesting_is_refused():
    deep = lam
    for _ in range(150):
        deep = sympy.sin(deep, evaluate=False)
    with pytest.raises(LimitError, match="nested"):
        from_sympy(deep)
