"""Conditions that stand after the step that they limit, and words after a step that explain or withdraw it."""

import pytest

from symreg.api.documents import check_source
from tests.documents.test_meaning import verdicts


@pytest.mark.parametrize(
    "text",
    [
        r"$$|x| = x, \quad x > 0$$",
        r"$$\sqrt{x^2} = x \quad (x \ge 0)$$",
        r"$$\frac{d}{dx}|x| = -1 \quad \text{for } x < 0$$",
        r"$|x| = x$ if $x \geq 0$ and $|x| = -x$ otherwise.",
        r"\begin{align*} x<0: &\quad |x| = -x \\ x>0: &\quad |x| = x \end{align*}",
        r"Let $y = \pm 1$. $$(1 - y f)^2 = (y - f)^2$$",
        r"$$(A B)^T = B^T A = BA$$ The last step uses that $A$ and $B$ are symmetric.",
    ],
)
def test_a_step_is_proved_under_its_condition_and_says_so(text):
    steps = check_source(text, "tex").steps
    assert steps
    assert all(step.verdict == "proved" and step.uses for step in steps)


def test_a_step_that_is_false_under_its_condition_is_wrong():
    assert verdicts(r"$$|x| = -x, \quad x > 0$$") == ["refuted"]


def test_a_condition_does_not_reach_back_to_an_earlier_sentence():
    first, second = verdicts(r"We have $|x| = x$. Also $$|x| = x, \quad x > 0$$")
    assert (first != "proved", second) == (True, "proved")


@pytest.mark.parametrize(
    "text",
    [
        r"$$(a+b)^2 = a^2 - 2ab + b^2$$ This is wrong.",
        r"$$(a+b)^2 \stackrel{?}{=} a^2 - 2ab + b^2$$",
        r"Which holds? \begin{itemize}\item $(AB)^T = A^TB^T$ \item $(AB)^T = B^TA^T$ \end{itemize}",
        r"Select one. \begin{enumerate}\item $\nabla_x x^Tx = x$ \item $\nabla_x x^Tx = 2x$ \end{enumerate}",
    ],
)
def test_what_is_offered_or_withdrawn_is_not_asserted(text):
    assert check_source(text, "tex").steps[0].cause == "not asserted"


@pytest.mark.parametrize("words", ["instead of", "rather than", "not"])
def test_words_that_set_a_formula_aside_bind_no_later_one(words):
    wrong = "$(q+1)^2 = q^2 - 2q + 1$"
    assert check_source(f"We have $(q+1)^2 = q^2 + 2q + 1$, {words} {wrong}.", "tex").steps[1].cause == "not asserted"
    assert verdicts(f"With $q$, {words} $p$, we get {wrong}.") == ["refuted"]


@pytest.mark.parametrize(
    "text",
    [
        r"Since $x \perp y$, $\|x+y\|^2 = \|x\|^2 + \|y\|^2$.",
        r"Equating the two, $$a x + b = a x - b$$",
        r"$$\min_w \frac12 \|w\|^2 = \min_w \|w\|$$",
        r"Let $\ell(w) = -\|y-Xw\|^2$. The gradient of the negative log-likelihood is $\nabla_w = -2X^T(y-Xw)$.",
        r"$$x^2 = x \implies x = 0, x = 1$$",
        r"$$\frac{1000}{7} = 143$$",
        r"$$\frac23 = 0.6$$",
        r"$$a_i b_i = a^T b$$",
        r"$$\nabla_x x^T Q x = 2Qx$$",
        r"$$(x+dx)^2 - x^2 = 2x\,dx$$",
        r"$$x + x = 2x!$$",
        r"Let $h = wx$ and $f = h + x^2$. $$\frac{\partial f}{\partial x} = 2x$$",
    ],
)
def test_a_false_reading_of_right_work_is_neither_wrong_nor_proved(text):
    report = check_source(text, "tex")
    assert not report.wrong
    assert not any(step.verdict.holds for step in report.steps)


@pytest.mark.parametrize(
    "text",
    [
        r"We cannot assume $A = A^T$. $$\nabla_x x^T A x = 2Ax$$",
        r"Unless $b = 0$, $$(a + b)^2 = a^2 + b^2$$",
        r"For $c = 1$ the sum is 3. For any other ratio, $$1 + c + c^2 = 3c$$",
        r"A standard law has $s = 1$, but here $s$ is arbitrary. $$\frac{d}{dm} \frac{m^2}{2s} = m$$",
        r"Let $G = ZZ^T$. Then $G^T = G$, and $G \succ 0$.",
    ],
)
def test_what_is_denied_taken_back_or_claimed_is_not_assumed(text):
    assert verdicts(text)[-1] != "proved"


def test_each_case_may_give_a_name_its_own_value():
    assert verdicts(r"If $y = 1$ the loss is $h = -\log p$. If $y = 0$ it is $h = -\log(1-p)$.") == []
    assert verdicts(r"Let $h = y - p$. If $y = 1$, then $h = 1 - p$. If $y = 0$, then $h = -p$.") == ["proved"] * 2


def test_a_function_before_a_spelt_out_name_acts_on_it():
    right, wrong = (check_source(f"loss = w^2\ngrad loss = {value}\n", "txt").steps[0] for value in ("2w", "w^2"))
    assert (right.verdict, wrong.verdict) == ("proved", "refuted")
