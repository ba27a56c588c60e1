"""The sweep of learning rates against gradient descent written out on the rows."""

import numpy as np
import pytest

import symreg

RANDOM = np.random.default_rng(0)
DATA = {"a": RANDOM.normal(20, 4, 50), "b": RANDOM.normal(0, 0.1, 50), "y": RANDOM.normal(5, 1, 50)}
X = np.column_stack([np.ones(50), DATA["a"], DATA["b"]])
SCALED = np.column_stack([np.ones(50), (X[:, 1:] - X[:, 1:].mean(axis=0)) / X[:, 1:].std(axis=0)])
FIT = symreg.fit(DATA, "y ~ a + b")


def test_losses_are_those_of_plain_gradient_descent():
    for run, design in zip(FIT.descent([0.001], steps=30).runs, (X, SCALED), strict=True):
        w, losses = np.zeros(3), []
        for _ in range(31):
            residual = DATA["y"] - design @ w
            losses.append(np.mean(residual**2))
            w += 0.001 * 2 / 50 * design.T @ residual
        assert run.losses == pytest.approx(losses)
        assert DATA["y"] - X @ list(run.coef.values()) == pytest.approx(residual)
        assert run.outcome == "unfinished"


def test_the_largest_stable_rate_divides_convergence_from_divergence():
    sweep = FIT.descent()
    assert [sweep.stable_rate, sweep.stable_rate_scaled] == pytest.approx(
        [50 / np.linalg.norm(M, 2) ** 2 for M in (X, SCALED)]
    )
    below, above = FIT.descent(np.array([0.99, 1.01]) * sweep.stable_rate_scaled, steps=3000).runs[2:]
    assert (below.outcome, below.coef) == ("converged", pytest.approx(FIT.coef, rel=2e-6))
    assert (above.outcome, above.coef) == ("diverged", None)
    assert above.losses[-1] > 1e6 * above.losses[0]


@pytest.mark.parametrize("formula", ["y ~ a + b", "y ~ 0 + a + b"])
def test_ridge_and_weights_reach_the_same_minimum(formula):
    result = symreg.fit(DATA, formula, ridge=0.3, weights=DATA["a"] / 20)
    run = result.descent([0.2]).runs[1]
    assert (run.outcome, run.coef) == ("converged", pytest.approx(result.coef, rel=2e-6))


@pytest.mark.filterwarnings("ignore:The design has rank")
def test_without_full_rank_descent_still_reaches_a_minimum():
    run = symreg.fit(DATA, "y ~ a + b + I(3 * a)").descent([0.2]).runs[1]
    assert run.outcome == "converged"
    assert [run.coef["a"], run.coef["I(3 * a)"]] == pytest.approx([FIT.coef["a"] / 2, FIT.coef["a"] / 6], rel=1e-5)


@pytest.mark.parametrize("options", [{"rates": [0]}, {"rates": []}, {"steps": 0}, {"steps": 10**9}])
def test_bad_sweeps(options):
    with pytest.raises(symreg.SymregError):
        FIT.descent(**options)
