"""`symreg.lstsq` against exact fractions."""

import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from flint import fmpq, fmpq_mat
from hypothesis import given, settings
from hypothesis import strategies as st
from threadpoolctl import threadpool_info, threadpool_limits

import symreg
from symreg import SymregError
from symreg.api.fitting import RankWarning
from symreg.linear import Block
from symreg.linear.single import solve_by_single_precision
from symreg.linear.small import solve_small

pytestmark = pytest.mark.filterwarnings("error")

SALARY_X, SALARY_Y = [[1, 3, 3.7], [1, 6, 3.3], [1, 10, 3.1]], [85000, 95000, 105000]
TIMES = 1.7e9 + np.arange(20.0)
ONES = np.ones(20)
A, B = np.random.default_rng(0).normal(size=(2, 20))


def fractions(values):
    return fmpq_mat([[fmpq(*float(value).as_integer_ratio()) for value in np.atleast_1d(row)] for row in values])


def exact(X, y, weights=None, ridge=0.0):
    """The solution of least norm, which lies in the row space of the Gram matrix."""
    left = fractions(X).transpose() if weights is None else fractions(X).transpose() * fractions(np.diag(weights))
    gram = left * fractions(X) + fractions(np.eye(X.shape[1]) * ridge)
    echelon, rank = gram.rref()
    if not rank:
        return np.zeros(X.shape[1])
    basis = fmpq_mat(echelon.tolist()[:rank])
    w = basis.transpose() * (basis * gram * basis.transpose()).solve(basis * left * fractions(y))
    return np.array([int(value.p) / int(value.q) for value in w.entries()])


def digits(values, right):
    return -np.log10(max(np.linalg.norm(values - right) / (np.linalg.norm(right) or 1), 1e-17))


def conditioned(random, count, width, condition):
    left, right = (np.linalg.qr(random.normal(size=(size, width)))[0] for size in (count, width))
    return left * np.geomspace(1, 1 / condition, width) @ right


def test_the_salaries_of_the_lecture():
    assert symreg.lstsq(SALARY_X, SALARY_Y).tolist() == pytest.approx([116000, 2000, -10000], rel=1e-14)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.integers(0, 2**32),
    st.integers(1, 7),
    st.integers(0, 20),
    st.floats(0, 13),
    st.integers(0, 8),
    st.integers(-16, 2),
)
def test_never_half_a_digit_worse_than_numpy(seed, width, spare_rows, log_condition, log_scale, log_noise):
    random = np.random.default_rng(seed)
    X = conditioned(random, width + spare_rows, width, 10**log_condition) * 10 ** random.uniform(0, log_scale, width)
    y = X @ random.normal(size=width) + 10.0**log_noise * random.normal(size=len(X))
    right = exact(X, y)
    assert digits(symreg.lstsq(X, y), right) >= min(14, digits(np.linalg.lstsq(X, y)[0], right) - 0.5)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.integers(0, 2**32), st.integers(1, 9), st.integers(1, 7), st.integers(1, 7), st.integers(0, 20))
def test_least_norm_to_14_digits_at_any_rank_and_scale(seed, count, width, rank, log_scale):
    random = np.random.default_rng(seed)
    X = random.integers(-9, 9, (count, rank)) @ random.integers(-2, 3, (rank, width))
    X, y = X * 2.0 ** random.integers(-log_scale, log_scale + 1, width), random.normal(size=count)
    with warnings.catch_warnings(action="ignore", category=RankWarning):
        assert digits(symreg.lstsq(X, y), exact(X, y)) >= 14


@pytest.mark.parametrize("degree", [5, 10])
def test_polynomials_are_solved_to_the_last_bit(degree):
    x = np.linspace(-9, -3, 82)
    X, y = x[:, None] ** np.arange(degree + 1), np.sin(x) + np.resize(A, 82)
    assert symreg.lstsq(X, y) == pytest.approx(exact(X, y), rel=4e-16)


@pytest.mark.parametrize("condition", [1, 1e3, 3e5, 1e9])
@pytest.mark.parametrize("order", "CF")
def test_large_input_in_several_pieces(condition, order, monkeypatch):
    monkeypatch.setattr("symreg.linear.rows.PIECE_ENTRIES", 5000)
    random = np.random.default_rng(1)
    X = np.array(conditioned(random, 4100, 5, condition) * [1, 1e3, 1e-3, 10, 1], order=order)
    y = X @ random.normal(size=5) + 1e-3 * random.normal(size=len(X))
    # A well-conditioned design is refined in plain doubles, where the column that adds a millionth of y
    # gets 12 to 14 digits, as the BLAS happens to round.
    assert digits(symreg.lstsq(X, y), exact(X, y)) >= (12 if condition == 1 else 13)


@pytest.mark.parametrize("shape", [(20, 2), (150, 4), (500, 14)])
def test_the_short_way_takes_homework_and_loses_no_digit(shape):
    random = np.random.default_rng(4)
    X = random.normal(5, 1, shape) * 10 ** random.uniform(-1, 2, shape[1])
    y = X @ random.normal(size=shape[1]) + random.normal(size=len(X))
    assert solve_small(X, y) == pytest.approx(exact(X, y), rel=4e-16, abs=0)


@pytest.fixture
def few_columns_in_single_precision(monkeypatch):
    monkeypatch.setattr("symreg.linear.single.LEAST_WIDTH", 2)


@pytest.mark.parametrize("ridge", [0.0, 50.0])
@pytest.mark.parametrize("order", "CF")
def test_a_gram_matrix_in_single_precision_costs_no_digit(few_columns_in_single_precision, ridge, order):
    random = np.random.default_rng(6)
    X = np.array(random.normal(5, 1, (4200, 8)) + 3 * random.normal(size=(4200, 1)), order=order)
    y = X @ random.normal(size=8) + random.normal(size=len(X))
    found = solve_by_single_precision(Block(X, y[:, None]), np.full(8, ridge))
    assert digits(found.coef[:, 0], exact(X, y, ridge=ridge)) >= 14.5


@pytest.mark.parametrize("seed", range(10))
def test_single_precision_hides_no_lack_of_rank(few_columns_in_single_precision, seed):
    random = np.random.default_rng(seed)
    X = np.column_stack([np.ones(5000), np.eye(30)[random.integers(0, 30, 5000)]])
    with pytest.warns(RankWarning, match="column 30 depends"):
        symreg.lstsq(X, random.normal(size=5000))


@pytest.mark.parametrize(("x_scale", "y_scale"), [(1e-22, 1), (1e-30, 1), (1e25, 1), (1, 1e-290), (1, 1e290)])
def test_scales_that_single_precision_cannot_hold(few_columns_in_single_precision, x_scale, y_scale):
    X = np.random.default_rng(7).normal(size=(12_000, 2))
    w = symreg.lstsq(X * [x_scale, 1], X @ [2, 3] * y_scale)
    assert w == pytest.approx([2 * y_scale / x_scale, 3 * y_scale], rel=1e-14, abs=0)


@pytest.mark.parametrize("gap", [0, 1e-11, 1e-7])
@pytest.mark.parametrize("weight", [None, 3])
def test_a_tall_design_has_the_rank_that_its_gram_matrix_cannot_show(gap, weight):
    random = np.random.default_rng(5)
    X = random.integers(-99, 99, (4100, 6)) * [1.0, 1024, 1, 0, 1, 1]
    X[:, 4] = X[:, 0] + X[:, 2] + gap * X[:, 4]
    y = random.normal(size=len(X))
    with pytest.warns(RankWarning, match="column 3 depends" if gap else "columns 3, 4 depend"):
        w = symreg.lstsq(X, y, weights=weight and np.full(len(X), weight))
    assert digits(w, exact(X, y)) >= 14


@pytest.mark.parametrize("ridge", [0, 1e-12, 0.1, [0, 2, 2]])
def test_weights_and_ridge(ridge):
    X, weights = np.column_stack([ONES, TIMES, A]), np.where(A > 1, 0, B**2)
    assert symreg.lstsq(X, B, weights=weights, ridge=ridge) == pytest.approx(
        exact(X, B, weights, np.array(ridge)), rel=1e-15
    )


def test_several_right_hand_sides_keep_their_shape():
    X = np.column_stack([ONES, A])
    assert symreg.lstsq(X, np.column_stack([3 + A, 2 * A])) == pytest.approx(np.array([[3, 0], [1, 2]]), abs=1e-15)
    assert symreg.lstsq(X, A[:, None]).tolist() == [[0], [1]]
    assert symreg.lstsq(A, 2 * A).tolist() == [2]


@pytest.mark.parametrize(
    "convert",
    [
        np.int32,
        np.uint64,
        np.float32,
        np.longdouble,
        pd.DataFrame,
        pl.DataFrame,
        np.ndarray.tolist,
        np.ma.array,
        np.vectorize(Fraction),
        np.vectorize(lambda v: Decimal(int(v))),
        lambda X: np.float64(X)[::-1].copy()[::-1],
    ],
)
def test_kinds_of_input(convert):
    X = np.array([[1, 50000], [1, 60000], [1, 70000]])
    assert symreg.lstsq(convert(X), pd.Series([1, 2, 3])).tolist() == [-4, 1e-4]


def test_inputs_are_left_as_they_were():
    X, y, weights = np.column_stack([A, B]), A + ONES, B**2
    copies = X.copy(), y.copy(), weights.copy()
    symreg.lstsq(X, y, weights=weights, ridge=1)
    for array, copy in zip((X, y, weights), copies, strict=True):
        assert array.flags.writeable and np.array_equal(array, copy)


def test_timestamps_and_extreme_scales_are_not_taken_for_lack_of_rank():
    assert symreg.lstsq(np.column_stack([ONES, TIMES]), 3 * np.arange(20)).tolist() == [-5.1e9, 3]
    assert symreg.lstsq(np.column_stack([A * 1e200, B * 1e-200]), A + B) == pytest.approx(
        [1e-200, 1e200], rel=1e-14, abs=0
    )
    assert symreg.lstsq([5e-324], [1e-300]).tolist() == [1e-300 / 5e-324]
    assert symreg.lstsq([[1e300, 1e300], [0, 1e292]], [0, 1e308]) == pytest.approx([-1e16, 1e16], rel=1e-14)
    assert symreg.lstsq(A, A * 1e-300, weights=ONES * 1e300) == pytest.approx([1e-300], rel=1e-14, abs=0)


@pytest.mark.parametrize(
    ("columns", "y", "right", "named"),
    [
        ([TIMES, TIMES, ONES], 3 * np.arange(20) + 1, [1.5, 1.5, 1 - 5.1e9], "column 1 depends"),
        ([ONES, TIMES, A, B, A + B], np.arange(20) + A + B, [-1.7e9, 1, 1 / 3, 1 / 3, 2 / 3], "column 4 depends"),
        ([ONES, A > 0, A <= 0], 3 * (A > 0), [1, 2, -1], "column 2 depends"),
        ([ONES, 0 * ONES, A], A, [0, 0, 1], "column 1 depends"),
        ([[1], [2], [3]], [14], [1, 2, 3], "columns 1, 2 depend"),
        ([0 * ONES], A, [0], "rank 0, not 1"),
    ],
)
def test_lack_of_rank_gives_least_norm_and_names_the_columns(columns, y, right, named):
    with pytest.warns(RankWarning, match=named) as caught:
        assert symreg.lstsq(np.column_stack(columns), y) == pytest.approx(right, rel=1e-13)
    assert caught[0].filename == __file__


def test_a_data_frame_has_its_dependent_column_named():
    with pytest.warns(RankWarning, match="column fahrenheit depends"):
        symreg.lstsq(pd.DataFrame({"one": ONES, "celsius": A, "fahrenheit": 32 + 1.8 * A}), B)


def test_far_more_columns_than_rows():
    X, weights = np.random.default_rng(2).normal(size=(20, 30_000)), 1 + A**2
    with pytest.warns(RankWarning, match="columns 20, 21, .* more depend"):
        assert digits(symreg.lstsq(X, B), X.T @ np.linalg.solve(X @ X.T, B)) > 13
    right = X.T @ np.linalg.solve(X @ X.T + np.diag(500 / weights), B)
    assert digits(symreg.lstsq(X, B, weights=weights, ridge=500), right) > 13


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        ([[1, 2], [3, np.nan]], [1, 2], {}, "X has NaN in row 1, column 1"),
        ([[1], [2]], [1, -np.inf], {}, "y has infinity in row 1"),
        (np.where(np.arange(300_000) == 250_000, np.nan, 1), np.ones(300_000), {}, "X has NaN in row 250000"),
        (np.ma.array([1, 2], mask=[0, 1]), [1, 2], {}, "X has NaN in row 1"),
        ([1, 2], [1, 2], {"weights": [1, np.nan]}, "weights has NaN in row 1"),
        ([1, 2], [1, 2], {"weights": [1, -1]}, "negative weight in row 1"),
        ([1, 2], [1, 2], {"weights": [1]}, "X has 2 rows, but weights has 1"),
        ([1, 2], [1, 2], {"weights": np.eye(2)}, "weights must be a vector"),
        ([1, 2], [1, 2], {"ridge": -1}, "must not be negative"),
        ([1, 2], [1, 2], {"ridge": [1, 2]}, "one for each of the 1 columns"),
        ([[1, 2]], [1, 2], {}, "X has 1 rows, but y has 2"),
        ([[1, 2], [3]], [1, 2], {}, "not all of one length"),
        ([[1, "2"]], [1], {}, "X has '2' in row 0, column 1"),
        ([1, None], [1, 2], {}, "X has None in row 1"),
        ([1j], [1], {}, "real numbers"),
        ([], [], {}, "X is empty"),
        (3, 3, {}, "vector or a matrix"),
        ([1e-300], [1e300], {}, "too large"),
    ],
)
def test_bad_input(X, y, options, message):
    with pytest.raises(SymregError, match=message):
        symreg.lstsq(X, y, **options)


def test_large_input_is_never_copied_whole():
    X = np.random.default_rng(3).random((400_000, 10), dtype=np.float32)
    y = X @ np.arange(10.0)
    tracemalloc.start()
    w = symreg.lstsq(X, y, weights=y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 2
    assert w == pytest.approx(np.arange(10), abs=1e-12)


def test_blas_gets_its_threads_back_after_calls_from_several_threads():
    X = np.random.default_rng(8).normal(size=(20_000, 5))
    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        list(pool.map(symreg.lstsq, [X] * 40, [X[:, 0] + 1] * 40))
        assert threadpool_info() == before


def test_the_masks_of_rows_in_a_list_are_not_ignored():
    with pytest.raises(SymregError, match="X has NaN in row 1, column 1"):
        symreg.lstsq([np.ma.masked_equal(row, -9) for row in ([1, 2], [1, -9], [1, 4])], [1, 2, 3])
