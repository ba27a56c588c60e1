"""Losses with a closed form, against NumPy and against exact fractions."""

import tracemalloc
from functools import cache

import numpy as np
import pytest
import sympy
from numpy.testing import assert_allclose

import symreg
from symreg import SymregError
from symreg.linear import RankWarning

RANDOM = np.random.default_rng(0)
X, y, Y = RANDOM.normal(size=(30, 3)), RANDOM.normal(size=30), RANDOM.normal(size=(30, 2))
c, prior, G = RANDOM.uniform(0.5, 2, 30), RANDOM.normal(size=3), RANDOM.normal(size=(2, 3))
S = np.cov(RANDOM.normal(size=(30, 90)))
I = np.eye(3)  # noqa: E741
inv = np.linalg.inv

SQUARES, RIDGE, WEIGHTED = r"\|y - Xw\|^2", r"\|y - Xw\|^2 + \lambda \|w\|^2", "(y - Xw)^T W (y - Xw)"

CASES = {
    "mean square": (r"\frac{1}{2n} \|Xw - y\|^2", (), {}, inv(X.T @ X) @ X.T @ y),
    "expanded": ("w^T X^T X w - 2 y^T X w + y^T y", (), {}, inv(X.T @ X) @ X.T @ y),
    "in sums": (r"\sum_i (y_i - w^T x_i)^2", (), {}, inv(X.T @ X) @ X.T @ y),
    "ridge": (RIDGE, (), {"lam": 0.3}, inv(X.T @ X + 0.3 * I) @ X.T @ y),
    "ridge on a mean": (
        r"\frac1n \|y - Xw\|^2 + \frac{\alpha}{2} \|w\|^2",
        (),
        {"alpha": 0.2},
        inv(X.T @ X + 3 * I) @ X.T @ y,
    ),
    "slightly negative ridge": (RIDGE, (), {"lam": -1}, inv(X.T @ X - I) @ X.T @ y),
    "towards a prior": (r"\|y - Xw\|^2 + 2\|w - m\|^2", (), {"m": prior}, inv(X.T @ X + 2 * I) @ (X.T @ y + 2 * prior)),
    "Tikhonov": (r"\|y - Xw\|^2 + \|Gw\|^2", ("G in R^(k x d)",), {"G": G}, inv(X.T @ X + G.T @ G) @ X.T @ y),
    "weights as a vector": (WEIGHTED, ("W diagonal",), {"W": c}, inv(X.T * c @ X) @ (X.T * c) @ y),
    "weights as a matrix": (WEIGHTED, ("W diagonal",), {"W": np.diag(c)}, inv(X.T * c @ X) @ (X.T * c) @ y),
    "weights in sums": (r"\sum_i c_i (y_i - w^T x_i)^2", (), {"c": c}, inv(X.T * c @ X) @ (X.T * c) @ y),
    "any weight matrix": (WEIGHTED, (), {"W": S}, inv(X.T @ S @ X) @ X.T @ S @ y),
    "generalised": (
        r"(y - Xw)^T \Sigma^{-1} (y - Xw)",
        (r"\Sigma positive definite",),
        {"Sigma": S},
        inv(X.T @ inv(S) @ X) @ X.T @ inv(S) @ y,
    ),
}


@cache
def solver(loss, wrt="w", let=(), method="auto"):
    return symreg.solver(loss, wrt=wrt, let=let, method=method)


@pytest.mark.parametrize("method", ["auto", "formula", "newton"])
@pytest.mark.parametrize(("loss", "let", "more", "expected"), CASES.values(), ids=CASES)
def test_every_method_gives_the_textbook_answer(loss, let, more, expected, method):
    assert_allclose(solver(loss, "w", let, method)(X=X, y=y, **more), expected, rtol=1e-10)


def test_a_matrix_unknown():
    solve = solver(r"\|Y - XW\|_F^2 + \lambda \|W\|_F^2", "W")
    assert_allclose(solve(X=X, Y=Y, lam=2), inv(X.T @ X + 2 * I) @ X.T @ Y)


def test_samples_as_columns():
    assert_allclose(solver(r"\|Y - WX\|_F^2", "W")(X=X.T, Y=Y.T), (inv(X.T @ X) @ X.T @ Y).T)


def test_several_unknowns_unpack_and_have_names():
    design = np.column_stack([X, np.ones(30)])
    expected = inv(design.T @ design + np.diag([2, 2, 2, 0])) @ design.T @ y
    result = solver(r"\|y - Xw - b\mathbf{1}\|^2 + \lambda\|w\|^2", "w, b")(X=X, y=y, lam=2)
    w, b = result
    assert_allclose([*w, b], expected)
    assert result.b == result["b"] == b


def test_several_outputs_with_intercepts():
    W, b = solver(r"\|Y - XW - \mathbf{1}b^T\|_F^2", "W, b")(X=X, Y=Y)
    assert_allclose([*W, b], np.linalg.lstsq(np.column_stack([X, np.ones(30)]), Y)[0])


def test_a_line_through_timestamps():
    times = 1.7e9 + np.arange(20)
    intercept, slope = solver(r"\sum_i (y_i - a - b x_i)^2", "a, b")(x=times, y=3 * times - 5e9)
    assert_allclose([intercept, slope], [-5e9, 3], rtol=1e-13)


def test_gaussian_mean_and_covariance():
    loss = r"\frac{n}{2} \log\det\Sigma + \frac12 \sum_{i=1}^n (x_i - \mu)^T \Sigma^{-1} (x_i - \mu)"
    mean, covariance = solver(loss, r"\mu, \Sigma", (r"\Sigma positive definite", "x_i^T rows of X"))(X=X)
    assert_allclose(mean, X.mean(axis=0))
    assert_allclose(covariance, np.cov(X.T, bias=True))


def test_a_concave_objective_is_maximised():
    assert_allclose(solver(r"-\frac12 \|y - Xw\|^2")(X=X, y=y), np.linalg.lstsq(X, y)[0])


def test_a_loss_in_sympy():
    n, d, penalty = sympy.symbols("n d lamda", positive=True)
    A, b, x = sympy.MatrixSymbol("A", n, d), sympy.MatrixSymbol("b", n, 1), sympy.MatrixSymbol("x", d, 1)
    solve = symreg.solver((A * x - b).T * (A * x - b) + penalty * x.T * x, wrt=x)
    assert_allclose(solve(A=X, b=y, lam=2), inv(X.T @ X + 2 * I) @ X.T @ y)
    with pytest.raises(SymregError, match="breaks the assumption"):
        solve(A=X, b=y, lamda=0)


@pytest.mark.parametrize("loss", [SQUARES, r"\sum_i (y_i - w^T x_i)^2"])
@pytest.mark.parametrize("design", [np.column_stack([X, X[:, 0] - X[:, 2]]), RANDOM.normal(size=(30, 40))])
def test_a_lack_of_rank_gives_the_least_norm_and_names_columns(loss, design):
    with pytest.warns(RankWarning, match=r"columns? \S+.* depends? linearly"):
        assert_allclose(solver(loss)(X=design, y=y), np.linalg.pinv(design) @ y)


def test_the_bare_formula_refuses_a_lack_of_rank():
    with pytest.raises(SymregError, match="lacks rank"):
        solver(SQUARES, method="formula")(X=np.column_stack([X, X[:, 0] - X[:, 2]]), y=y)


@pytest.mark.parametrize("method", ["auto", "formula"])
def test_units_are_not_mistaken_for_a_lack_of_rank(method):
    units = np.array([1e-12, 1, 1e12])
    assert_allclose(solver(SQUARES, method=method)(X=X * units, y=y) * units, np.linalg.lstsq(X, y)[0])


@pytest.mark.parametrize(("diagonal", "kind"), [([1, -1], "a saddle"), ([-1, -2], "a maximum")])
def test_a_stationary_point_that_is_no_minimum_is_an_error(diagonal, kind):
    with pytest.raises(SymregError, match=kind):
        solver(r"\frac12 w^T A w - b^T w", let=("A symmetric",))(A=np.diag(diagonal), b=[1, 1])


@pytest.mark.parametrize("method", ["auto", "formula", "newton"])
def test_no_square_matrix_of_the_sample_size_is_built(method):
    solve, n = solver(WEIGHTED + r" + \lambda w^T w", let=("W diagonal",), method=method), 5_000
    data = {"X": RANDOM.normal(size=(n, 2)), "y": RANDOM.normal(size=n), "W": np.ones(n), "lam": 1}
    solve(**data)
    tracemalloc.start()
    solve(**data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < n * n / 4
