"""Solvers made from a loss, beside the libraries that have that loss built in. Input checks are included."""

import time
from collections.abc import Iterator

import numpy as np
import scipy.optimize
import statsmodels.api as sm
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import symreg
from benchmarks.timing import duration, race, table

SQUARES = r"\frac1n \|y - Xw\|^2"
LOGISTIC = r"-\sum_i (y_i \log \sigma(w^T x_i) + (1 - y_i) \log(1 - \sigma(w^T x_i)))"


def design(n: int, d: int, random: np.random.Generator) -> np.ndarray:
    """Correlated, uncentred columns of mixed scale."""
    columns = random.standard_normal((n, d)) + 0.7 * random.standard_normal((n, 1)) + random.uniform(-2, 2, d)
    return columns * 10 ** random.uniform(-1, 2, d)


def least_squares_rows() -> Iterator[list[str]]:
    solve, random = symreg.solver(SQUARES, wrt="w"), np.random.default_rng(0)
    for n, d in ((150, 4), (1_000_000, 20)):
        X = design(n, d, random)
        y = X @ random.standard_normal(d) + random.standard_normal(n)
        ours, direct, peer = race(
            lambda X=X, y=y: solve(X=X, y=y),
            lambda X=X, y=y: symreg.lstsq(X, y),
            lambda X=X, y=y: np.linalg.lstsq(X, y),
            rounds=3 if n > 1000 else 101,
            clock=time.process_time,
        )
        yield [f"{n:,}×{d}", duration(ours), duration(direct), duration(peer), f"{peer / ours:.2g}"]


def logistic_rows() -> Iterator[list[str]]:
    """The error is the largest relative error in a coefficient, against a Newton step from statsmodels' answer."""
    solve, random = symreg.solver(LOGISTIC, wrt="w"), np.random.default_rng(1)
    for n, d in ((10_000, 50), (100_000, 50)):
        X = design(n, d, random)
        scores = (X - X.mean(axis=0)) @ (random.standard_normal(d) / X.std(axis=0))
        y = (random.random(n) < expit(2 * scores / scores.std())).astype(float)
        cholesky = LogisticRegression(C=np.inf, solver="newton-cholesky", fit_intercept=False, tol=1e-8)
        rivals = {
            "symreg": lambda X=X, y=y: solve(X=X, y=y),
            "statsmodels": lambda X=X, y=y: sm.Logit(y, X).fit(disp=False).params,
            "statsmodels, no rank check": lambda X=X, y=y: sm.Logit(y, X, check_rank=False).fit(disp=False).params,
            "scikit-learn newton-cholesky": lambda X=X, y=y, model=cholesky: model.fit(X, y).coef_[0],
        }
        best = rivals["statsmodels"]()
        p = expit(X @ best)
        best -= np.linalg.solve((X.T * (p * (1 - p))) @ X, X.T @ (p - y))
        seconds = race(*rivals.values(), rounds=3, clock=time.process_time)
        for (name, rival), taken in zip(rivals.items(), seconds, strict=True):
            error = np.abs(rival() / best - 1).max()
            yield [f"{n:,}×{d}", name, duration(taken), f"{taken / seconds[0]:.2g}", f"{error:.0e}"]


def curve_rows() -> Iterator[list[str]]:
    """SciPy runs from one start, and symreg from about ten."""
    solve, random = symreg.solver(r"\sum_i (y_i - a e^{-b x_i})^2", wrt="a, b"), np.random.default_rng(2)
    for n in (150, 1_000_000):
        x = random.uniform(0, 4, n)
        y = 3 * np.exp(-0.7 * x) + 0.05 * random.standard_normal(n)
        ours, peer = race(
            lambda x=x, y=y: solve(x=x, y=y),
            lambda x=x, y=y: scipy.optimize.curve_fit(lambda x, a, b: a * np.exp(-b * x), x, y),
            rounds=3,
            clock=time.process_time,
        )
        yield [f"{n:,}", duration(ours), duration(peer), f"{peer / ours:.2g}"]


def building_rows() -> Iterator[list[str]]:
    X, y = [[1, 0], [1, 1], [1, 2], [1, 3]], [0, 1, 0, 1]
    for name, loss in (("least squares", SQUARES), ("logistic", LOGISTIC)):
        yield [name, duration(*race(lambda loss=loss: symreg.solver(loss, wrt="w")(X=X, y=y), rounds=3))]


@threadpool_limits.wrap(1)
def main() -> None:
    header = ["X", "solver", "lstsq", "NumPy", "peer ÷ solver"]
    table("Least squares through a solver", header, least_squares_rows())
    table("Logistic regression", ["X", "library", "time", "time ÷ symreg's", "error"], logistic_rows())
    table("A curve fit", ["points", "solver", "curve_fit", "peer ÷ solver"], curve_rows())
    table("From the text of a loss to a first result", ["loss", "time"], building_rows())


if __name__ == "__main__":
    main()
