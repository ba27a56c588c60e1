"""What may be passed to a solver, and what is said when it cannot be used."""

import pickle
from fractions import Fraction
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sympy
from numpy.testing import assert_allclose

import symreg
from symreg import SymregError
from symreg.linear import RankWarning

X, y = [[1, 50_000], [1, 60_000], [1, 70_000]], [1, 2, 3]
SQUARES, RIDGE = r"\|y - Xw\|^2", r"\|y - Xw\|^2 + \lambda \|w\|^2"
METHODS = ["auto", "formula", "newton"]


@cache
def solver(loss, method="auto", let=()):
    return symreg.solver(loss, wrt="w", let=let, method=method)


KINDS = {
    "lists": (X, y),
    "a column": (X, [[1], [2], [3]]),
    "int32": (np.array(X, np.int32), np.array(y, np.uint8)),
    "float32": (np.array(X, np.float32), np.array(y, np.float32)),
    "column-major": (np.asfortranarray(X), tuple(y)),
    "pandas": (pd.DataFrame(X), pd.Series(y)),
    "pandas, y as a frame": (pd.DataFrame(X), pd.DataFrame({"y": y})),
    "polars": (pl.DataFrame(X, orient="row"), pl.Series(y)),
    "fractions": (X, [Fraction(k) for k in y]),
    "sympy": (sympy.Matrix(X), sympy.Matrix(y)),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("design", "target"), KINDS.values(), ids=KINDS)
def test_every_kind_of_input_gives_the_same_vector(design, target, method):
    w = solver(SQUARES, method)(X=design, y=target)
    assert (w.shape, w.dtype) == ((2,), np.float64)
    assert_allclose(w, [-4, 1e-4], rtol=1e-11)


@pytest.mark.parametrize("method", METHODS)
def test_inputs_are_not_changed(method):
    design, target = np.array(X, float), np.array(y, float)
    solver(RIDGE, method)(X=design, y=target, lam=1)[:] = 0
    assert design.tolist() == X and target.tolist() == y and design.flags.writeable


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": [[1, 2], [3, np.nan], [5, 6]]}, "X has NaN in row 1, column 1"),
        ({"y": [1, 2, np.inf]}, "y has infinity in row 2"),
        ({"lam": np.nan}, "lam has NaN"),
        ({"y": [1, 2]}, "y must be n×1, but has 2 entries, while X .* is 3×2"),
        ({"y": [1]}, "y must be n×1, but has 1 entry"),
        ({"y": 1}, "y must be a vector"),
        ({"y": [[1, 2], [3, 4], [5, 6]]}, "y must be a vector, but is 3×2"),
        ({"y": ["1", "2", "3"]}, "y has '1' in row 0"),
        ({"lam": [1, 2]}, "lam must be a single number"),
        ({"X": np.empty((0, 2)), "y": []}, "X is empty"),
        ({"alpha": 1}, "alpha is not in the formula: the arguments are X, y, lam"),
        ({"n": 4}, "X must be n×d, but is 3×2, while n is 4"),
    ],
)
def test_bad_arguments_are_named(change, message, method):
    with pytest.raises(SymregError, match=message):
        solver(RIDGE, method)(**{"X": X, "y": y, "lam": 1} | change)


def test_a_missing_argument_is_named():
    with pytest.raises(SymregError, match="no value was given for lam"):
        solver(RIDGE)(X, y)


def test_lambda_has_several_spellings():
    solve = solver(RIDGE)
    assert solve.arguments == ("X", "y", "lam")
    assert solve(X, y, 2).tolist() == solve(X, y, λ=2).tolist() == solve(X, y, **{"lambda": 2}).tolist()


def test_a_data_frames_own_columns_are_named():
    frame = pd.DataFrame({"feet": [1, 2, 4], "inches": [12, 24, 48]})
    with pytest.warns(RankWarning, match="inches"):
        solver(SQUARES)(X=frame, y=y)


@pytest.mark.parametrize(
    ("assumption", "A", "message"),
    [
        ("A symmetric", [[2, 1], [0, 2]], "assumption “A symmetric”"),
        ("A positive definite", [[1, 2], [2, 1]], "assumption “A positive definite”"),
        ("A positive semidefinite", [[1, 0], [0, -1e-3]], "assumption “A positive semidefinite”"),
        ("A invertible", [[1, 2], [2, 4]], "assumption “A invertible”"),
        ("A orthogonal", [[1, 0], [0, 2]], "assumption “A orthogonal”"),
        ("A diagonal", [[1, 0], [3, 2]], "diagonal, but has 3 in row 1, column 0"),
        ("A^T A = I", [[1, 0], [0, 2]], "found 4 in row 1, column 1"),
        ("b_i > 0", [[1, 0], [0, 1]], "found -1 in row 1"),
    ],
)
def test_data_that_breaks_an_assumption_is_an_error(assumption, A, message):
    solve = solver("w^T A w - b^T w", let=("A in R^(n x n)", assumption))
    assert_allclose(solve(A=np.eye(2), b=[2, 4]), [1, 2])
    with pytest.raises(SymregError, match=message):
        solve(A=A, b=[1, -1])


def test_timestamps_do_not_break_the_assumption_of_full_rank():
    design = np.column_stack([np.ones(3), 1.7e9 + np.arange(3)])
    assert_allclose(solver(SQUARES, let=("X^T X invertible",))(X=design, y=y), [1 - 1.7e9, 1], rtol=1e-13)


def test_a_vector_is_not_taken_for_a_diagonal_unless_that_was_said():
    with pytest.raises(SymregError, match="W diagonal"):
        solver("(y - Xw)^T W (y - Xw)")(X=X, y=y, W=[1, 2, 3])


def test_a_constraint_is_not_ignored():
    with pytest.raises(SymregError, match="does not impose constraints"):
        solver(SQUARES, let=("w_j >= 0",))(X=X, y=y)
    with pytest.raises(SymregError, match="does not impose constraints"):
        solver(SQUARES, let=("w_j >= c",))
    with pytest.raises(SymregError, match="is a constraint"):
        _ = solver(SQUARES, let=("w_j >= 0",)).source


def test_a_loss_that_is_defined_nowhere_is_refused():
    with pytest.raises(SymregError, match="not defined"):
        solver(SQUARES + " + 1/0")


def test_methods_that_do_not_apply_are_refused():
    with pytest.raises(SymregError, match="no closed form"):
        solver(r"\sum_i e^{w^T x_i}", "formula")
    with pytest.raises(SymregError, match="sum of squares"):
        solver(r"\sum_i e^{w^T x_i}", "gauss-newton")
    with pytest.raises(SymregError, match="no method 'qr'"):
        solver(SQUARES, "qr")


def test_the_users_names_never_reach_the_generated_code():
    name = "print('hi')"
    a, x = sympy.Symbol(name), sympy.Symbol("solve")
    solve = symreg.solver((x - a) ** 2, wrt=x)
    assert solve(**{name: 3}) == 3
    assert "print" not in solve.source and "solve" not in solve.source


def test_x_comes_before_y_however_the_loss_is_written():
    assert_allclose(symreg.solver(r"\sum_i (y_i - a - b x_i)^2", wrt="a, b")([0, 1, 2], [1, 3, 5]), [1, 2])
    assert symreg.solver(r"\|Y - XW\|_F^2", wrt="W").arguments == ("X", "Y")


def test_a_solver_survives_pickling():
    copy = pickle.loads(pickle.dumps(solver(SQUARES, "formula")))
    assert copy.method == "formula"
    assert_allclose(copy(X, y), [-4, 1e-4])
