"""Words around a formula must neither make a slip pass nor make right work seem wrong."""

from pathlib import Path

import pytest

from symreg.api.documents import check_source

LINES = Path(__file__).with_name("passages.txt").read_text(encoding="utf-8").splitlines()
PASSAGES = {number: line.replace("⏎", "\n") for number, line in enumerate(LINES, 1) if not line.startswith("#")}


@pytest.mark.parametrize("number", [number for number, text in PASSAGES.items() if text.startswith("W ")])
def test_a_wrong_last_step_is_not_proved(number):
    assert not check_source(PASSAGES[number].removeprefix("W "), "tex").steps[-1].verdict.holds


@pytest.mark.parametrize("number", [number for number, text in PASSAGES.items() if not text.startswith("W ")])
def test_right_work_is_not_accused(number):
    assert not check_source(PASSAGES[number], "tex").wrong


@pytest.mark.parametrize("before", ["The model is $y = Xw$.", "Show that $w = (X^T X)^{-1} X^T y$."])
def test_a_model_or_an_announced_solution_hides_no_slip_in_a_gradient(before):
    def verdict(factor):
        return check_source(rf"{before} $$\nabla_w \|y - Xw\|^2 = {factor} X^T (y - Xw)$$", "tex").steps[-1].verdict

    assert (verdict("-2"), verdict("2")) == ("proved", "refuted")


def test_each_iteration_is_judged_at_its_own_point():
    text = "Let $f(x) = x^2$. Start at $x = 2$, so $f'(x) = 4$. Then $x = 1$, so $f'(x) = 2$."
    assert [step.verdict for step in check_source(text, "tex").steps] == ["proved", "proved"]


def test_a_consequence_lists_the_other_equations_that_it_used():
    text = r"Let $b = 3$. We have $$a + b = 5$$ $$\implies a = 2$$"
    assert "b = 3" in [each.text for each in check_source(text, "tex").steps[-1].uses]


def test_terms_that_vanish_by_an_assumption_may_be_dropped():
    text = r"Let $u, v \in R^n$. Assume $u^T v = 0$. $$u^T u + u^T v + v^T u + v^T v = u^T u + v^T v$$"
    assert check_source(text, "tex").steps[-1].verdict == "proved"


def test_a_wrong_solution_that_is_repeated_is_blamed_once():
    text = r"""Let $L(b) = (5b + 9)^2$. Setting the derivative to zero, $$10(5b + 9) = 0 \implies b = 9/5$$
    $$2c = 4 \implies c = 2$$ We have found that $b = 9/5$."""
    assert [step.line for step in check_source(text, "tex").wrong] == [1]


def test_a_word_that_starts_like_part_is_no_heading():
    text = "Part two\n\n$1 + 1 = 2$\n\nPartial results follow.\n\n$2 + 1 = 3$"
    assert [step.section for step in check_source(text, "tex").steps] == [("Part two",)] * 2
