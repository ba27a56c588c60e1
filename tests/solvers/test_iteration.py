"""Losses without a closed form, against statsmodels and against the conditions for a minimum."""

import pickle
from functools import cache

import numpy as np
import pytest
import scipy.optimize
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import expit, softmax

import symreg
from symreg import SymregError
from symreg.linear import RankWarning

RANDOM = np.random.default_rng(0)
X = np.column_stack([np.ones(200), RANDOM.normal(size=(200, 2))])
LABELS = (RANDOM.random(200) < expit(X @ [0.5, 1, -2])).astype(int)
CLASSES = np.eye(3)[[RANDOM.choice(3, p=p) for p in softmax(X @ RANDOM.normal(size=(3, 3)), axis=1)]]

LOGISTIC = r"-\sum_i (y_i \log \sigma(w^T x_i) + (1 - y_i) \log(1 - \sigma(w^T x_i)))"
SPELLINGS = [
    LOGISTIC,
    r"\sum_i (\log(1 + e^{w^T x_i}) - y_i w^T x_i)",
    r"-y^T \log \sigma(Xw) - (1 - y)^T \log(1 - \sigma(Xw))",
    r"\sum_i \log(1 + \exp(-(2y_i - 1) w^T x_i))",
    r"-\sum_i (y_i \log \frac{1}{1 + e^{-w^T x_i}} + (1 - y_i) \log(1 - \frac{1}{1 + e^{-w^T x_i}}))",
    r"-\sum_i (y_i \log \frac{e^{w^T x_i}}{1 + e^{w^T x_i}} + (1 - y_i) \log \frac{1}{1 + e^{w^T x_i}})",
]
SOFTMAX = r"\sum_i (\log(\mathbf{1}^T \exp(W^T x_i)) - y_i^T W^T x_i)"
SOFTMAX_LET = ("x_i^T rows of X", "y_i^T rows of Y", "W in R^(d x k)")


@cache
def solver(loss, wrt="w", let=(), method="auto"):
    return symreg.solver(loss, wrt=wrt, let=let, method=method)


@pytest.mark.parametrize("loss", SPELLINGS)
def test_logistic_regression_equals_statsmodels(loss):
    assert_allclose(solver(loss)(X=X, y=LABELS), sm.Logit(LABELS, X).fit(disp=False).params, rtol=1e-10)


@pytest.mark.parametrize("loss", SPELLINGS)
def test_huge_scores_do_not_overflow(loss):
    problem = solver(loss).bind(X=[[1000], [-2000], [3000]], y=[0, 1, 1])
    assert (problem.loss([1]), problem.gradient([1]), problem.hessian([1])) == (3000, 3000, 0)


def test_a_log_likelihood_is_maximised():
    assert_allclose(solver(LOGISTIC[1:])(X=X, y=LABELS), solver(LOGISTIC)(X=X, y=LABELS))


def test_units_do_not_matter():
    units = np.array([1, 1e9, 1e-9])
    assert_allclose(solver(LOGISTIC)(X=X * units, y=LABELS) * units, solver(LOGISTIC)(X=X, y=LABELS), rtol=1e-10)


def test_timestamps_are_not_mistaken_for_a_lack_of_rank():
    seconds = np.round(X * [1, 60, 1])
    assert_allclose(
        solver(LOGISTIC)(np.add(seconds, [0, 1.7e9, 0]), LABELS)[1:], solver(LOGISTIC)(seconds, LABELS)[1:], 1e-6
    )


SECONDS = np.round(X * [1, 64, 1]) / [1, 256, 1]  # exact even beside 1.7e9
SHIFT = np.array([0, 1.7e9, 0])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("loss", [*SPELLINGS, r"1^T \exp(Xw) - y^T X w", r"\sum_i \log \cosh(y_i - w^T x_i)"])
def test_timestamps_within_a_second_cost_no_digits(loss):
    assert_allclose(solver(loss)(SECONDS + SHIFT, LABELS)[1:], solver(loss)(SECONDS, LABELS)[1:], 1e-10)


@pytest.mark.filterwarnings("error")
def test_timestamps_beside_an_intercept_that_is_spared_the_penalty():
    solve = solver(r"\sum_i (\log(1 + e^{w^T x_i + b}) - y_i (w^T x_i + b)) + \|w\|^2", "w, b")
    assert_allclose(solve((SECONDS + SHIFT)[:, 1:], LABELS).w, solve(SECONDS[:, 1:], LABELS).w, 1e-10)


@pytest.mark.filterwarnings("ignore:the minimum is not unique")
def test_timestamps_in_softmax_regression():
    late, early = (solver(SOFTMAX, "W", SOFTMAX_LET)(design, CLASSES) for design in (SECONDS + SHIFT, SECONDS))
    assert_allclose(np.diff(late[1:]), np.diff(early[1:]), 1e-8)


def test_timestamps_with_an_assumption_about_the_unknown():
    solve = solver(LOGISTIC, let=("w^T w > 0",))
    assert_allclose(solve(X=SECONDS + SHIFT, y=LABELS)[1:], solve(X=SECONDS, y=LABELS)[1:], rtol=1e-9)


def test_timestamps_in_a_problem_too_large_to_rewrite_are_refused(monkeypatch):
    monkeypatch.setattr("symreg.solvers.whitening.MOST_ENTRIES", 0)
    with pytest.raises(SymregError, match="columns of X agree to six digits"):
        solver(SOFTMAX, "W", let=SOFTMAX_LET)(X=SECONDS + SHIFT, Y=np.eye(9)[np.arange(200) % 9])


def test_only_the_repeated_column_is_named_beside_timestamps():
    _, slope, weight = solver(LOGISTIC)(SECONDS, LABELS)
    with pytest.warns(RankWarning, match=r"unique: w\[2\], w\[3\] can change"):
        w = solver(LOGISTIC)(np.column_stack([SECONDS + SHIFT, 2 * SECONDS[:, 2]]), LABELS)
    assert_allclose(w[1:], [slope, weight / 5, 2 * weight / 5], 1e-10)


def test_an_intercept_as_a_second_unknown():
    w, b = solver(r"\sum_i (\log(1 + e^{w^T x_i + b}) - y_i (w^T x_i + b))", "w, b")(X=X[:, 1:], y=LABELS)
    assert_allclose([b, *w], solver(LOGISTIC)(X=X, y=LABELS), rtol=1e-10)


@pytest.mark.parametrize("loss", SPELLINGS[:3])
@pytest.mark.parametrize("partly", [False, True])
def test_separable_classes_are_an_error_that_says_so(loss, partly):
    flag = LABELS * (RANDOM.random(200) < 0.1)
    data = {"X": np.column_stack([X, flag]), "y": LABELS} if partly else {"X": X, "y": X[:, 1] > 0.3}
    with pytest.raises(SymregError, match="separable"):
        solver(loss)(**data)


def test_separation_is_noticed_in_uncentred_columns():
    flag = LABELS * (np.arange(200) < 20)
    with pytest.raises(SymregError, match="separable"):
        solver(LOGISTIC)(X=np.column_stack([X, 1000 + flag]) * [1e-3, 1, 10, 1e3], y=LABELS)


@pytest.mark.parametrize("seed", [6, 12, 13])
def test_separation_is_noticed_where_the_curvature_is_lost_first(seed):
    design = np.column_stack([np.ones(8), np.random.default_rng(seed).normal(size=(8, 3)) + np.array([1000, 0, 0])])
    with pytest.raises(SymregError, match="no minimum within reach"):
        solver(r"1^T \exp(Xw) - y^T X w")(X=design, y=[3, 0, 0, 0, 2, 0, 0, 0])


@pytest.mark.parametrize("penalty", [1, 1e-9])
def test_a_penalty_gives_separable_classes_a_minimum(penalty):
    labels = X[:, 1] > 0.3
    w = solver(LOGISTIC + r" + \lambda \|w\|^2")(X=X, y=labels, lam=penalty)
    signs = 2 * labels - 1
    assert_allclose(X.T @ (signs * expit(-signs * (X @ w))), 2 * penalty * w, rtol=1e-5)


def test_labels_in_the_wrong_coding_are_an_error():
    with pytest.raises(SymregError, match="labels are coded"):
        solver(LOGISTIC)(X=X, y=2 * LABELS - 1)


def test_a_repeated_column_shares_its_weight():
    alone = solver(LOGISTIC)(X=X, y=LABELS)
    with pytest.warns(RankWarning, match=r"w\[2\], w\[3\] can change"):
        w = solver(LOGISTIC)(X=np.column_stack([X, 2 * X[:, 2]]), y=LABELS)
    assert_allclose(w, [*alone[:2], alone[2] / 5, 2 * alone[2] / 5])


@pytest.mark.parametrize("level", [0, 12])
def test_poisson_regression_equals_statsmodels(level):
    counts = RANDOM.poisson(np.exp(X @ [level, 0.5, -0.3]))
    expected = sm.GLM(counts, X, family=sm.families.Poisson()).fit(tol=1e-12).params
    assert_allclose(solver(r"\sum_i (e^{w^T x_i} - y_i w^T x_i)")(X=X, y=counts), expected, rtol=1e-8)


def test_softmax_regression_equals_statsmodels_up_to_a_shift():
    with pytest.warns(RankWarning, match="not unique"):
        W = solver(SOFTMAX, "W", SOFTMAX_LET)(X=X, Y=CLASSES)
    assert_allclose(W[:, 1:] - W[:, :1], sm.MNLogit(CLASSES.argmax(axis=1), X).fit(disp=False).params, rtol=1e-8)
    assert_allclose(W.sum(axis=1), 0, atol=1e-9)


def test_log_sum_exp_does_not_overflow():
    problem = solver(SOFTMAX, "W", SOFTMAX_LET).bind(X=[[1000.0]], Y=[[1, 0, 0]])
    assert problem.loss([[1, 3, 2]]) == 2000
    assert problem.gradient([[1, 3, 2]]).tolist() == [[-1000, 1000, 0]]
    assert not problem.hessian([[1, 3, 2]]).any()


@pytest.mark.parametrize("method", ["auto", "gauss-newton", "newton"])
def test_nonlinear_least_squares(method):
    x = np.linspace(0, 4, 30)
    y = 2.5 * np.exp(-1.3 * x) + RANDOM.normal(size=30) / 50
    expected = scipy.optimize.curve_fit(lambda x, a, b: a * np.exp(b * x), x, y, [2, -1], xtol=1e-14, ftol=1e-14)[0]
    assert_allclose(solver(r"\sum_i (y_i - a e^{b x_i})^2", "a, b", method=method)(x=x, y=y), expected, rtol=1e-6)


def test_a_curve_fit_is_not_left_in_the_first_local_minimum():
    x = np.arange(1, 41)
    assert_allclose(solver(r"\sum_i (y_i - \frac{a x_i}{b + x_i})^2", "a, b")(x=x, y=200 * x / (7 + x)), [200, 7])


@pytest.mark.parametrize(
    ("curve", "function", "right"),
    [
        (r"\frac{a}{1 + e^{-b (t_i - c)}}", lambda t, a, b, c: a * expit(b * (t - c)), [100, 0.3, 2005]),
        ("a e^{-(t_i - b)^2 / c}", lambda t, a, b, c: a * np.exp(-((t - b) ** 2) / c), [5, 2003, 30]),
    ],
)
@pytest.mark.parametrize("count", [31, 250_000])
def test_a_curve_is_found_far_from_the_origin(curve, function, right, count):
    t = np.linspace(1990, 2020, count)
    assert_allclose(solver(rf"\sum_i (y_i - {curve})^2", "a, b, c")(t=t, y=function(t, *right)), right)


@pytest.mark.parametrize("period", [7, 24, 61])
def test_a_wave_is_fitted_at_its_own_frequency(period):
    t = np.arange(100)
    y = 15 - 8 * np.cos(2 * np.pi * t / period) + np.random.default_rng(0).normal(size=100) / 10
    rate = solver(r"\sum_i (y_i - c - a \cos(b t_i))^2", "a, b, c")(t=t, y=y).b
    found = solver(r"\sum_i (y_i - c - a \sin(2 \pi t_i / p + b))^2", "a, b, c, p")(t=t, y=y).p
    assert_allclose(np.abs([2 * np.pi / rate, found]), period, rtol=1e-2)


def test_a_plateau_is_not_passed_off_as_a_fit():
    t = np.arange(1990, 2021)
    with pytest.raises(SymregError, match="does not depend on b, c"):
        solver(r"\sum_i (y_i - \frac{a}{1 + e^{-b (t_i - c)}})^2", "a, b, c")(t=t, y=t - 1990, start=(1, 1, 1))


@pytest.mark.parametrize("seed", range(5))
def test_a_robust_loss_on_columns_of_mixed_scale(seed):
    random = np.random.default_rng(seed)
    design = np.add(X, [0, 1000, 1000]) * [1e-3, 1e3, 1]
    y = 5000 * (X @ random.normal(size=3) + random.normal(size=200))
    w = solver(r"\sum_i \log \cosh(y_i - w^T x_i)")(X=design, y=y)
    assert_allclose(X.T @ np.tanh(y - design @ w), 0, atol=1e-6)


def test_a_robust_loss_from_far_away():
    y = X @ [50_000, 2_000, -300] + RANDOM.normal(size=200)
    w = solver(r"\sum_i \log \cosh(y_i - w^T x_i)")(X=X, y=y)
    assert_allclose(X.T @ np.tanh(y - X @ w), 0, atol=1e-6)


def test_a_lower_minimum_near_the_data_is_not_passed_over():
    loss, x = r"\sum_i \log(1 + (x_i - m)^2)", np.array([-1, -1.1, 10, 10.1, 10.2])
    grid = np.linspace(-2, 12, 14_001)
    assert_allclose(solver(loss, "m")(x=x), grid[np.log1p((x[:, None] - grid) ** 2).sum(axis=0).argmin()], atol=1e-3)
    assert solver(loss, "m")(x=x, start=-1) < 0


def test_a_narrow_well_far_from_the_start_is_found():
    roots = np.roots([4, -60, 200, -3])
    assert solver("m^2 (m - 10)^2 - 3m", "m")() == pytest.approx(roots.max())


@pytest.mark.parametrize("loss", ["m^2 + 1/(m - 5)", r"m^2 + \log((m - 5)^2)"])
def test_a_pole_beside_a_local_minimum_is_an_error(loss):
    with pytest.raises(SymregError, match="no minimum"):
        solver(loss, "m")()


def test_a_start_chooses_among_minima():
    solve = solver("(w^2 - a)^2", let=("w in R",))
    assert_allclose([solve(a=4, start=-1), solve(a=4, start=5)], [-2, 2])


@pytest.mark.filterwarnings("ignore:the minimum is not unique")
def test_matrix_factorisation_leaves_the_saddle_at_zero():
    A = RANDOM.normal(size=(6, 5))
    solve = solver(r"\|A - UV^T\|_F^2", "U, V", ("U in R^(m x k)", "V in R^(n x k)"))
    with pytest.raises(SymregError, match="size k"):
        solve(A=A)
    U, V = solve(A=A, k=2)
    left, values, right = np.linalg.svd(A)
    assert_allclose(U @ V.T, left[:, :2] * values[:2] @ right[:2], atol=1e-9)


@pytest.mark.filterwarnings("ignore:the minimum is not unique")
def test_the_rayleigh_quotient_gives_the_lowest_eigenvector():
    A = X.T @ X
    w = solver(r"\frac{w^T A w}{w^T w}", let=("A symmetric",))(A=A)
    assert_allclose(A @ w, np.linalg.eigvalsh(A)[0] * w, atol=1e-7 * np.linalg.norm(w))


def test_a_loss_with_corners_is_refused():
    with pytest.raises(SymregError, match="corners"):
        solver(r"\|y - Xw\|^2 + \|w\|_1")(X=X, y=LABELS)


def test_a_linear_loss_has_no_minimum():
    with pytest.raises(SymregError, match="falls without bound"):
        solver("a^T w")(a=[1, 2])
    with pytest.raises(SymregError, match="falls without bound"):
        solver("a^T S b", "S", ("S symmetric",))(a=[1, 2], b=[3, 1])


@pytest.mark.parametrize("loss", ["w^3", "(w - 1)^3"])
def test_an_inflection_is_no_minimum(loss):
    with pytest.raises(SymregError, match="no minimum"):
        solver(loss, let=("w in R",))()


@pytest.mark.parametrize(
    ("loss", "start", "minimum"),
    [("e^w - 2w", 300, np.log(2)), ("e^w + e^{-w}", 300, 0), ("w^4", 1, 0), ("(w - 1)^4", 0, 1)],
)
def test_a_slow_approach_is_followed_to_its_end(loss, start, minimum):
    assert solver(loss, "w", ("w in R",), "newton")(start=start) == pytest.approx(minimum, abs=1e-10)


def test_a_symmetric_unknown_by_newton():
    S = X.T @ X / 200
    solve = solver(r"tr(\Sigma^{-1} S) + \log\det\Sigma", r"\Sigma", (r"\Sigma positive definite",), "newton")
    assert_allclose(solve(S=S), S, atol=1e-9)


@pytest.mark.parametrize("method", ["trust-exact", "Newton-CG", "BFGS"])
def test_the_callables_fit_scipy(method):
    solve = solver(LOGISTIC)
    hessian = {} if method == "BFGS" else {"hess": solve.hessian}
    found = scipy.optimize.minimize(solve.loss, np.zeros(3), (X, LABELS), method, solve.gradient, **hessian)
    assert_allclose(found.x, solve(X, LABELS), rtol=1e-4)


@pytest.mark.parametrize(
    ("loss", "wrt", "let", "data"),
    [
        (LOGISTIC, "w", (), {"X": X, "y": LABELS}),
        (SOFTMAX, "W", SOFTMAX_LET, {"X": X, "Y": CLASSES}),
        (r"\|y - \tanh(XW)v\|^2", "W, v", ("W in R^(d x h)",), {"X": X, "y": LABELS, "h": 2}),
        (r"\|y - Xw - b\mathbf{1}\|", "b, w", (), {"X": X, "y": LABELS}),
    ],
)
def test_gradient_and_hessian_match_differences(loss, wrt, let, data):
    problem = solver(loss, wrt, let).bind(**data)
    point, steps = RANDOM.normal(size=problem.size), 1e-5 * np.eye(problem.size)
    for function, slope in ((problem.loss, problem.gradient), (problem.gradient, problem.hessian)):
        differences = [(function(point + step) - function(point - step)) / 2e-5 for step in steps]
        assert_allclose(slope(point), differences, rtol=1e-5, atol=1e-5)


def test_the_source_runs_and_reads_as_one_would_write_it():
    source, functions = solver(LOGISTIC).source, {}
    exec(source, functions)
    w = RANDOM.normal(size=3)
    assert_allclose(functions["gradient"](w, X, LABELS), X.T @ (expit(X @ w) - LABELS))
    assert "return X.T @ (expit(X @ w) - y)" in source


CAUCHY, SAMPLE = r"-\sum_i \log(1 + (x_i - m)^2)", np.array([-5, -4, 4, 5, 6])


@pytest.mark.parametrize(
    ("loss", "data"), [(CAUCHY, {"x": SAMPLE}), ("m^3 - 3m", {}), ("m^2 - m^4", {}), ("50m^2 - e^m", {})]
)
def test_a_local_minimum_of_a_loss_with_no_lower_bound_is_an_error(loss, data):
    with pytest.raises(SymregError, match=r"no lower bound.*maximise=True"):
        solver(loss, "m")(**data, start=0.1 if not data else None)


def test_a_loss_that_is_bounded_where_it_is_allowed_keeps_its_minimum():
    assert solver("m^3 - 3m", "m", ("m > 0",))(start=2) == pytest.approx(1)
    assert solver(r"-e^{-m^2} - 2 \tanh(m - 30)", "m")(start=0.1) == pytest.approx(0, abs=1e-9)
    assert solver(r"m^2 - \log(2^m + 2^{-m})", "m")(start=0.1) == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("loss", [r"\sum_i e^{-(x_i - m)^2}", r"3 + \sum_i e^{-(x_i - m)^2}"])
def test_where_a_loss_underflows_is_no_minimum(loss):
    with pytest.raises(SymregError, match="no minimum"):
        solver(loss, "m")(x=[-2, -1.5, 1.5, 2])


@pytest.mark.parametrize(("seed", "rank"), [(0, 1), (4, 1), (9, 2), (91, 2)])
def test_the_factors_of_a_matrix_are_said_not_to_be_unique(seed, rank):
    factorise = symreg.solver(r"\|A - U V^T\|_F^2", "U, V", let="U in R^(n x k)")
    with pytest.warns(RankWarning, match="not unique"):
        factorise(A=np.random.default_rng(seed).normal(size=(5, 4)), k=rank)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("shift", [0, 2000])
def test_a_single_minimum_of_nonlinear_squares_is_not_called_a_curve(shift):
    w = solver(r"\sum_i (y_i - \sigma(w^T x_i))^2")(X=X + np.array([0, shift, 0]), y=expit(X @ [0.5, 1, -2]))
    assert_allclose(w, [0.5 - shift, 1, -2])


@pytest.mark.parametrize(
    ("loss", "wrt", "data", "message"),
    [
        (r"\sum_i (y_i - \sigma(w^T x_i))^2", "w", {"X": X[:20, 1:], "y": X[:20, 1] > 0}, "no minimum"),
        (r"-\sum_i (y_i \log p + (1 - y_i) \log(1 - p))", "p", {"y": [1, 2, 2]}, "labels are coded"),
        (r"\sum_i c_i (y_i - m)^2", "m", {"c": [0.1, 0.2, -0.3], "y": [1, 2, 4]}, "≠ 0"),
        (r"(1 + m^2) e^{-m^2 / 9}", "m", {}, "no minimum"),
        (r"(1 + \|w - a\|^2) e^{-\|w - a\|^2 / 9}", "w", {"a": [0.1, 0.2]}, "lower far away"),
        ("tr(W^T A W) - tr(W)", "W", {"A": np.diag([1] * 7 + [-1e-3])}, "saddle"),
    ],
)
def test_a_point_that_only_looks_like_a_minimum_is_refused(loss, wrt, data, message):
    with pytest.raises(SymregError, match=message):
        solver(loss, wrt)(**data)


def test_maximise():
    solve = pickle.loads(pickle.dumps(symreg.solver(CAUCHY, "m", maximise=True)))
    assert solve(x=SAMPLE) == pytest.approx(solver(CAUCHY[1:], "m")(x=SAMPLE)) == pytest.approx(4.78, abs=0.005)
    assert_allclose(symreg.solver(LOGISTIC[1:], "w", maximise=True)(X, LABELS), solver(LOGISTIC)(X, LABELS))


@pytest.mark.parametrize(
    ("loss", "wrt", "data"),
    [(r"\|y - Xw\|^2", "w", (X, LABELS)), (r"\|A - W\|_F^2 + tr(W)", "W", (np.eye(2),)), (LOGISTIC, "w", (X, LABELS))],
)
def test_a_minimum_is_not_passed_off_as_a_maximum(loss, wrt, data):
    with pytest.raises(SymregError, match=r"to be maximised.*no minimum"):
        symreg.solver(loss, wrt, maximise=True)(*data)
