"""Generated code against the exact evaluator, and what it is made of."""

from random import Random

import numpy as np
import pytest
from numpy.testing import assert_allclose

import symreg
from symreg import expr as e
from symreg.notation.printing import unicode
from symreg.numeric.solvers.formula import Formula
from tests.expr.random_values import as_floats, random_cases

SHAPES = ["X in R^(n x d)", "y in R^n", "A in R^(d x d)", "w in R^d"]


def test_random_formulas_have_their_exact_values():
    for case in random_cases(Random(2), 200):
        if not any(isinstance(node, e.At) for node in e.walk(case.expr)):
            value = Formula(case.expr)(**{name: as_floats(m) for name, m in case.symbols.items()}, **case.sizes)
            assert_allclose(np.reshape(value, case.value.shape), case.value, atol=1e-8, err_msg=unicode(case.expr))


@pytest.mark.parametrize(
    ("formula", "code"),
    [
        ("X^T X w", "X.T @ (X @ w)"),
        ("X X^T y", "X @ (X.T @ y)"),
        ("(X^T X)^{-1} X^T y", "solve(X.T @ X, X.T @ y)"),
        ("(I - X (X^T X)^{-1} X^T) y", "y - (X @ solve(X.T @ X, X.T @ y))"),
        ("X^T diag(y) X", "gram(X, y)"),
        ("tr(X A X^T)", None),
        (r"\log \det A", "logdet(A)"),
        (r"\log(1 + \exp(Xw))", "softplus(X @ w)"),
        (r"\log(\mathbf{1}^T \exp(w))", "logsumexp(w)"),
    ],
)
def test_the_code_is_the_cheap_and_stable_one(formula, code):
    function = symreg.lambdify(formula, let=SHAPES)
    if code:
        assert function.source.endswith(f"return {code}\n")
    else:
        X = np.ones((200_000, 2))
        assert function(X=X, A=np.eye(2)) == 400_000


def test_softmax_does_not_overflow():
    assert symreg.lambdify("softmax(w)", let=SHAPES)(w=[1000, -1000, 1000]).tolist() == pytest.approx([0.5, 0, 0.5])


def test_a_value_that_is_not_defined_is_an_error():
    with pytest.raises(symreg.SymregError, match="not defined"):
        symreg.lambdify(r"\log w", let=SHAPES)(w=[1, -1])
