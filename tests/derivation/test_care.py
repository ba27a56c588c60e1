"""Losses on which a careless derivation says something false."""

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

import symreg
from symreg.api.deriving import derivation_of
from symreg.derivation import derive, slopes
from symreg.expr import SCALAR, At, Derivative, Kron, MatrixPower, Vec, free_indices, symbols, walk
from symreg.notation.printing import unicode
from tests.random_claims.expressions import Expressions


def gradient(*args, **options):
    result = symreg.derive(*args, **options)
    assert result.verdict == "proved"
    return unicode(result.derivation.gradients[0])


def test_a_square_matrix_is_not_taken_to_be_symmetric():
    assert gradient("x^T A x", "x") == "(A + Aᵀ)x"
    assert 'let "A symmetric"' in str(symreg.derive("x^T A x", "x"))
    assert gradient("x^T A x", "x", let="A symmetric") == "2Ax"


def test_what_is_assumed_of_the_unknown_is_used_only_after_differentiating():
    for loss, wrt, let, right in [
        ("x^T x + a^T x", "x", "x^T x = 1", "2x + a"),
        ("a^T S b", "S", "S symmetric", "abᵀ"),
    ]:
        assert unicode(derivation_of(loss, wrt, let, narrate=False)[0].gradients[0]) == right


@pytest.mark.parametrize(
    ("loss", "let"),
    [
        (r"\|y - Xw\|^2", ["w > 0"]),
        (r"k \log w + (n - k) \log(1 - w)", ["w > 1/2"]),
        (r"\|w - A\|_F^2", ["w symmetric"]),
        (r"\|w - A\|_F^2", ["w positive definite", "A symmetric"]),
        (r"tr(Sw) - \log\det w", ["w positive definite", "S symmetric"]),
    ],
)
def test_a_constraint_that_cannot_be_imposed_is_refused(loss, let):
    with pytest.raises(symreg.SymregError, match="is a constraint on an unknown"):
        symreg.derive(loss, "w", let=let)


@pytest.mark.parametrize(
    ("loss", "let"),
    [
        ("(w - a)^2", ["w >= 0", "a > 0"]),
        (r"k \log w + (n - k) \log(1 - w)", ["0 <= w <= 1"]),
        (r"n \log(2 \pi w^2) + \frac{1}{w^2} \sum_{i=1}^n x_i^2", ["w > 0"]),
        (r"\|w - A\|_F^2", ["w symmetric", "A symmetric"]),
        (r"tr(Sw) - \log\det w", ["w positive definite", "S positive definite"]),
    ],
)
def test_a_constraint_that_the_solution_meets_is_accepted(loss, let):
    assert symreg.derive(loss, "w", let=let).solution is not None


@pytest.mark.parametrize("loss", ["x^2 - |x|", r"\frac{1}{x^2} + x^2", r"x^2 - \log(x^2)"])
def test_convexity_is_not_claimed_across_a_kink_or_a_pole(loss):
    text = str(symreg.derive(loss, "x"))
    assert "local minimum" in text or "need not be a minimum" in text
    assert "is convex" not in text


@pytest.mark.parametrize(
    ("loss", "method"),
    [
        (r"\|y - Xw\|^2 + \lambda \|w\|_1", "proximal"),
        (r"\|y - Xw\|^2 + \sum_j |w_j|", "proximal"),
        (r"\|y - Xw\|^2 + \|w\|", "proximal"),
        (r"\|y - Xw\|^2 + \sqrt{w^T w}", "subgradient"),
        (r"\|y - Xw\|_1^2", "subgradient"),
        (r"\sum_i \max(0, 1 - y_i w^T x_i) + \|w\|^2", "subgradient"),
        (r"\sum_i \max(0, 1 - y_i w^T x_i)^2 + \|w\|^2", "Newton"),
        (r"\sum_i \sqrt{1 + (y_i - w^T x_i)^2}", "Newton"),
        (r"\sum_i |a_i| \exp(w^T x_i) + \|w\|^2", "Newton"),
    ],
)
def test_newton_is_recommended_only_without_kinks(loss, method):
    text = str(symreg.derive(loss, "w"))
    assert method in text
    assert ("Newton" in text) == (method == "Newton") == ("subgradient" not in text)


def test_a_saddle_is_not_called_a_minimum():
    text = str(symreg.derive("x^2 - z^2", "x, z"))
    assert "upwards in x" in text and "downwards in z" in text
    assert "every stationary point" not in text


@pytest.mark.parametrize(
    ("loss", "wrt"),
    [
        ("3x - x^3", "x"),  # two roots, of different kinds
        ("a^T w", "w"),  # no stationary point
        (r"\|w\|", "w"),  # zero solves the cleared equation, but has no gradient
        ("(a^T w - b)^2", "w"),  # aaᵀ has no inverse
        (r"\|AX - B\|_F^2 + \|XC\|_F^2", "X"),  # a Sylvester equation
    ],
)
def test_no_solution_is_made_up(loss, wrt):
    assert symreg.derive(loss, wrt).solution is None


def test_new_letters_avoid_the_authors():
    text = str(symreg.derive(r"\sum_{i=1}^n \log(1 + \exp(v^T z_i)) - \eta v^T z_i + J", "v"))
    assert "L(v) =" in text and "step size α" in text and "for any u" in text


@settings(derandomize=True, max_examples=20, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.randoms(use_true_random=False), st.sampled_from(["auto", "expand", "chain"]))
def test_no_step_from_a_random_loss_is_wrong(random, method):
    loss = Expressions(random).any(SCALAR, 3)
    assume(symbols(loss) and not free_indices(loss))
    assume(not any(isinstance(node, At | Derivative | Kron | MatrixPower | Vec) for node in walk(loss)))
    derivation = derive(loss, [random.choice(list(symbols(loss).values()))], method=method)
    assert derivation.steps and not derivation.verdict.is_wrong


@pytest.mark.parametrize("loss", [r"(\tanh(aw) - y)^2", r"\|\tanh(Xw) - y\|^2"])
def test_a_function_with_no_rule_is_differentiated_through_its_definition(loss, monkeypatch):
    monkeypatch.delitem(slopes._SLOPES, "tanh")
    assert "exp(" in gradient(loss, "w")
