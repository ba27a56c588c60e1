"""The lecture on the normal equations, from SymPy's derivative to numbers."""

import runpy
from functools import cache
from pathlib import Path

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose

import symreg

n, d = sympy.symbols("n d", integer=True, positive=True)
X, y, w = sympy.MatrixSymbol("X", n, d + 1), sympy.MatrixSymbol("y", n, 1), sympy.MatrixSymbol("w", d + 1, 1)

lecture = cache(symreg.least_squares)
solver = cache(lambda method: lecture().solver(method=method))
seeded = settings(derandomize=True, deadline=None, max_examples=40, database=None)


@st.composite
def problems(draw):
    """A design with its ones, a target and some weights. The rows of 10·I keep it well conditioned."""
    rows, features = draw(st.integers(0, 12)), draw(st.integers(0, 4))
    numbers = st.floats(-10, 10, allow_subnormal=False)
    inputs = np.vstack([draw(arrays(float, (rows, features), elements=numbers)), 10 * np.eye(features + 1, features)])
    target, weights = (draw(arrays(float, size, elements=numbers)) for size in (len(inputs), features + 1))
    return np.column_stack([np.ones(len(inputs)), inputs]), target, weights


def test_the_results_are_what_a_user_would_type():
    m = lecture()
    assert m.symbols == {"X": X, "y": y, "w": w, "n": n, "d": d}
    assert m.loss == (y - X * w).T * (y - X * w) / n
    assert m.gradient == (-2 * X.T * y + 2 * X.T * X * w) / n
    assert m.normal_equations == sympy.Eq(X.T * X * w, X.T * y)
    assert m.solution == (X.T * X).I * X.T * y
    assert m.steps and all(step.verdict == "proved" for step in m.steps)


def test_a_wrong_derivative_from_sympy_is_caught(monkeypatch):
    monkeypatch.setattr(sympy, "diff", lambda loss, by: sympy.ZeroMatrix(*by.shape))
    with pytest.raises(RuntimeError, match="disagrees with the kernel"):
        symreg.least_squares()


@pytest.mark.parametrize("method", ["auto", "formula"])
def test_the_salaries(method):
    salaries = solver(method)(X=[[1, 3, 3.7], [1, 6, 3.3], [1, 10, 3.1]], y=[85_000, 95_000, 105_000])
    assert_allclose(salaries, [116_000, 2_000, -10_000], rtol=1e-9)


@pytest.mark.parametrize("method", ["auto", "formula"])
@seeded
@given(problems())
def test_the_solver_agrees_with_numpy(method, problem):
    design, target, _ = problem
    assert_allclose(solver(method)(X=design, y=target), np.linalg.lstsq(design, target)[0], atol=1e-9)


@seeded
@given(problems())
def test_the_gradient_agrees_with_differences(problem):
    design, target, weights = problem
    steps = np.eye(len(weights))
    # For a quadratic, a central difference is exact at any step.
    slopes = [
        np.mean((target - design @ (weights + s)) ** 2 - (target - design @ (weights - s)) ** 2) / 2 for s in steps
    ]
    assert_allclose(solver("auto").gradient(weights, design, target), slopes, atol=1e-8)
    plain = sympy.lambdify((X, y, w, n), lecture().gradient)
    assert_allclose(plain(design, target, weights, len(target)), slopes, atol=1e-8)


def test_the_script_in_proofs_runs(capsys):
    runpy.run_path(str(Path(__file__).parents[2] / "proofs" / "least_squares.py"))
    assert "salary = 116000 +2000·experience -10000·GPA" in capsys.readouterr().out
