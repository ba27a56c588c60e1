"""Reasons and conclusions name the fact that was used, and claim no more than was shown."""

import pytest
import sympy

import symreg

THREE = r"\sum_{i=1}^n (y_i - a - b x_i - c z_i)^2"


def text(loss, wrt, *let):
    return symreg.derive(loss, wrt, let=let).to_text(columns=400)


@pytest.mark.parametrize(
    ("loss", "wrt", "let", "words"),
    [
        (r"\|y - Xw\|^2 + \lambda \|w\|^2", "w", (), "So, if λ ≥ 0, J(w) is convex"),
        (r"\|y - Xw\|^2 + \lambda \|w\|^2", "w", (r"\lambda > 0",), "So J(w) is convex"),
        ("(y - Xw)^T W (y - Xw)", "w", ("W positive definite",), "uᵀv = vᵀu, and W is symmetric"),
        ("x^T A x - b^T x", "x", ("A positive definite",), "[proved] A is positive semidefinite"),
        (r"\log \sum_i \exp(x_i)", "x", (), "is never zero, so there is no stationary point"),
        (r"\|Y - XW\|_F^2", "W", (), "∇_W tr(WᵀAW) = 2AW"),
        (r"\sum_{i=1}^n (y_i - h)^2", "h", (), "the chain rule, with d/dz z² = 2z"),
        (r"\log(2\pi s) + \frac{a}{s}", "s", ("s > 0",), "log(2π) + log s"),
        (r"\ell = \|A - UV^T\|_F^2", "U, V", (), "d²ℓ(U + tD, V)/dt²"),
        (r"\frac1n \sum_i (y_i x_i^T w - e^{x_i^T w})", "w", (), "w ← w + (Xᵀ diag(e^{Xw})X)⁻¹Xᵀ(y − e^{Xw})"),
    ],
)
def test_wording(loss, wrt, let, words):
    assert words in text(loss, wrt, *let)


def test_a_vector_norm_is_not_called_a_trace():
    assert "Frobenius" not in text(r"\|Ax - b\|^2 + \mu \|Dx\|^2", "x")


def test_scalars_are_collected_without_a_word_of_transposes():
    reasons = [step.reason for step in symreg.derive(r"\sum_i (y_i - a x_i)^2", "a", method="expand").steps]
    assert reasons[:2] == ["multiply out", "collect like terms"]


@pytest.mark.parametrize(
    ("loss", "wrt", "let"),
    [
        (r"\frac n2 \log|S| + \frac12 \sum_{i=1}^n (x_i - m)^T S^{-1} (x_i - m)", "m, S", ["S positive definite"]),
        (r"\frac n2 \log|P| - \frac12 \sum_{i=1}^n (x_i - m)^T P (x_i - m)", "m, P", ["P positive definite"]),
        (r"-\sum_{i=1}^n \sum_{k=1}^K y_{ik} \log \frac{e^{w_k^T x_i}}{\sum_{l=1}^K e^{w_l^T x_i}}", "W", []),
    ],
    ids=["covariance", "precision", "softmax in entries"],
)
def test_a_deck_says_all_that_its_steps_rely_on(loss, wrt, let, tmp_path):
    assert symreg.check_file(symreg.derive(loss, wrt, let=let).save(tmp_path / "deck.md")).verdict == "proved"


def test_all_dimensions_are_claimed_only_where_sizes_are_letters():
    assert text("a^T x + x^T x", "x").endswith("Every step is proved, for all dimensions.")
    assert text("a^T x + x^T x", "x", "x in R^3").endswith("Every step is proved.")


def test_no_step_only_names_the_solution():
    steps = symreg.derive("x^2 - 4x + 3", "x").steps
    assert [str(step) for step in steps if not step.is_identity] == ["2x − 4 = 0", "2x = 4", "x* = 2"]


def test_a_lagrangian_is_not_minimised_in_its_multiplier():
    written = text(r"w^T S w - \lambda (w^T w - 1)", r"w, \lambda", "S symmetric")
    assert "Sw = λw" in written and "is linear in λ" in written and "←" not in written


def test_three_scalars_make_one_system(tmp_path):
    result = symreg.derive(THREE, "a, b, c")
    x, y, z = (sympy.MatrixSymbol(name, sympy.Symbol("n", integer=True, positive=True), 1) for name in "xyz")
    data = {x: [0, 1, 2, 5], z: [1, 0, 4, 2], y: [4, 3, 17, 17]}
    values = {x.rows: 4, **{name: sympy.ImmutableMatrix(entries) for name, entries in data.items()}}
    assert [value.xreplace(values).doit().doit() for value in result.solution] == [1, 2, 3]
    assert result.verdict == "proved"
    assert {step.verdict for step in symreg.check_file(result.save(tmp_path / "three.tex")).steps} == {"proved"}
