"""The documents of proofs/ are checked as any reader's would be."""

from pathlib import Path

import pytest

import symreg

LIBRARY = Path(__file__).parents[2] / "proofs"
STEPS = {
    "chain_rule.md": 5,
    "estimators.md": 7,
    "gauss_markov.md": 13,
    "gradient_descent.md": 9,
    "gradients.md": 11,
    "hat_matrix.md": 16,
    "linear_algebra.md": 18,
    "logistic_regression.md": 12,
    "minimum.md": 10,
    "moments.md": 9,
    "newton.md": 9,
    "normal_equations.md": 11,
    "probability.md": 9,
    "ridge.md": 12,
    "several_features.md": 11,
    "simple_regression.md": 11,
    "weighted_least_squares.md": 11,
}


@pytest.mark.parametrize("name", STEPS)
def test_every_step_is_found_and_proved(name):
    assert [step.verdict for step in symreg.check_file(LIBRARY / name).steps] == ["proved"] * STEPS[name]


def test_every_document_is_counted_here_and_listed_in_the_index():
    index = (LIBRARY / "README.md").read_text(encoding="utf-8")
    assert {path.name for path in LIBRARY.glob("*.md")} == {*STEPS, "README.md"}
    assert all(f"]({name})" in index for name in STEPS)
