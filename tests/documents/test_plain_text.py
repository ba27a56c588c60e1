"""Derivations typed without dollar signs."""

import pytest

from symreg import check
from symreg.documents.checking import check_source
from symreg.notation.printing import unicode

NAMED = "yhat = Xw\nerr = y - yhat\nloss = err^T err\n"


def verdicts(text, **options):
    return [step.verdict for step in check_source(text, **options).steps]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (NAMED + "dloss/dw = -2 X^T err", "proved"),
        (NAMED + "dloss/dw = 2 X^T err", "refuted"),
        (NAMED + "dloss/dw = -2 X^T err    loss falls fastest this way", "proved"),
        (NAMED + "dloss/dw = -2 X^T y + 2 X^T yhat", "proved"),
        ("L = sum (y_i - m)^2\ndL/dm = -2 sum (y_i - m)\nm = 1/n sum y_i", "proved"),
        ("L = sum (y_i - m)^2\ndL/dm = -2 sum (y_i - m)\nm = 2/n sum y_i", "refuted"),
    ],
)
def test_the_last_line_is_judged_whole(text, verdict):
    assert verdicts(text)[-1] == verdict


def test_a_name_among_the_givens_is_no_word():
    assert verdicts("d/dw ||y - Xw||^2 = -2 X^T err", let=["err = y - Xw"]) == ["proved"]


@pytest.mark.parametrize(
    "line",
    ["= (y - Xw)^T (y - Xw", "= (y - Xw)^T y - Xw)", "= (y - Xw)^T (y - Xw  by expanding", "= (y - Xw^T (y - Xw)"],
)
def test_a_lone_bracket_is_named_and_not_held_against_the_author(line):
    (step,) = check_source(f"L(w) = ||y - Xw||^2\n{line}", let=["X in R^(n x d)", "y in R^n", "w in R^d"]).steps
    assert step.verdict == "unreadable" and "close" in step.message


@pytest.mark.parametrize(
    "text",
    [
        "(AB)^T = B^T A^T (A is any matrix)",
        "We transpose (using (AB)^T = B^T A^T) and go on.",
        "(AB)^T = B^T A^T (A is any matrix\nthat fits)",
        "(a + b)^2 = (a^2 + 2ab\n   + b^2)",
    ],
)
def test_brackets_that_are_matched_further_off(text):
    assert verdicts(text) == ["proved"]


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("sum_i xi yi = x^T y", "∑ᵢ xᵢyᵢ = xᵀy"),
        ("sum xiyi = x^T y", "∑ᵢ xᵢyᵢ = xᵀy"),
        ("sum_i (yi - bxi) = sum_i yi - b sum_i xi", "∑ᵢ (yᵢ − bxᵢ) = ∑ᵢ yᵢ − b ∑ᵢ xᵢ"),
        ("sum_i sum_j Aij xi xj = x^T A x", "∑ᵢ ∑ⱼ Aᵢⱼxᵢxⱼ = xᵀAx"),
        ("sum_i xi y_i = xi sum_i y_i", "∑ᵢ ξyᵢ = ξ ∑ᵢ yᵢ"),
        ("sum_i 2 pi yi = 2 pi sum_i yi", "∑ᵢ 2πyᵢ = 2π ∑ᵢ yᵢ"),
        ("sum_i phi yi = phi sum_i yi", "∑ᵢ φyᵢ = φ ∑ᵢ yᵢ"),
    ],
)
def test_an_index_without_its_underscore(text, reading):
    (step,) = check_source(text).steps
    assert (step.verdict, unicode(step.claim)) == ("proved", reading)
    assert check(text).read_as == reading


def test_givens_may_leave_out_the_underscore_too():
    assert verdicts("d/dw sum_i ri^2 = -2 sum_i xi ri", let=["ri = yi - w xi"]) == ["proved"]
    assert check("d/dw sum_i ri^2 = -2 sum_i xi ri", let=["ri = yi - w xi"])


def test_in_code_xi_is_a_name():
    assert "ξ" in check("np.sum(xi * w) = xi @ w", let=["xi in R^n", "w in R^n"]).read_as


@pytest.mark.parametrize(
    ("text", "carried"),
    [
        ("(a + b)^2 = a^2 - 2ab + b^2\n= (a - b)^2\n= (b - a)^2", [None, 1, 1]),
        ("(a + b)^2 = a^2 - 2ab + b^2\n= a^2 + 2ab + b^2\n= (b + a)^2", [None, None, None]),
        (
            "J(w) = ||y - Xw||^2\ngrad_w J = 2 X^T X w + 2 X^T y = 0\n=> X^T X w = -X^T y\n\n(AB)^T = B^T A^T",
            [None, 2, None],
        ),
    ],
)
def test_a_right_step_knows_the_mistake_that_it_carries_on(text, carried):
    assert [step.carries and step.carries.line for step in check_source(text).steps] == carried
