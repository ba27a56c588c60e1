"""When a false step is called wrong, when doubtful, and what a report then says."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from symreg.api.documents import check_source
from symreg.api.reports import Terminal, report_data, report_text
from symreg.documents.walk import FAULT
from tests.documents.test_meaning import LOSS, verdicts

QUADRATIC = r"$$\nabla_x x^TAx = 2Ax$$"


def test_a_near_miss_is_wrong_whatever_the_words_say():
    assert verdicts(r"Let $A$ be frobnicated. $$\nabla_x x^TAx = (A - A^T)x$$") == ["refuted"]


@pytest.mark.parametrize("words", ["Let $A$ be self-adjoint.", "Sei $A$ selbstadjungiert.", "设 $A$ 是对称矩阵。"])
def test_words_that_were_not_understood_make_a_doubt_and_are_quoted(words):
    (step,) = check_source(f"{words}\n{QUADRATIC}", "md").steps
    assert (step.verdict, step.mistake) == ("doubtful", "needs-assumption")
    assert "symmetric" in step.message
    assert step.judgement.counterexample
    assert step.unexplained[0].line == 1


def test_foreign_prose_costs_no_step_that_does_not_need_it():
    assert verdicts(r"Damit folgt $$\|x - y\|^2 = x^Tx - 2x^Ty + y^Ty = x^Tx + 2x^Ty + y^Ty$$") == ["proved", "refuted"]


@pytest.mark.parametrize("part", [r"\mathbb{E}[z]", r"\int_0^1 g(t)\,dt", r"p(y \mid x)", r"\binom{m}{k}"])
def test_a_part_that_cannot_be_read_is_one_term(part):
    assert verdicts(rf"$$(a + b)^2 + {part} = a^2 + 2ab + b^2 + {part}$$") == ["proved"]
    assert verdicts(rf"$$(a + b)^2 + {part} = a^2 - 2ab + b^2 + {part}$$") == ["refuted"]
    assert verdicts(rf"$$(a + b)^2 + {part} = a^2 + 2ab + b^2$$") == ["unreadable"]


def test_a_part_that_cannot_be_read_is_no_constant():
    assert "proved" not in verdicts(r"$$\nabla_x (\mathbb{E}[x^Tz] + x^Tx) = 2x$$")
    assert "proved" not in verdicts(r"$$\nabla_x (\energy + x^Tx) = 2x$$")


def test_a_letter_starts_afresh_in_a_new_problem():
    first = "## Problem 1\nLet $x \\in R^n$ and $A$ be symmetric. " + QUADRATIC
    assert verdicts(first + "\n## Problem 2\n" + r"$$\frac{d}{dx} x^3 = 3x^2$$") == ["proved", "proved"]
    assert verdicts(first + "\n## Problem 2\n" + QUADRATIC) == ["proved", "doubtful"]


def test_a_section_that_only_sets_things_up_holds_for_all_after_it():
    sections = "".join(f"\n## {title}\n{QUADRATIC}" for title in ("Gradient", "Again", "Once more"))
    assert verdicts("## Notation\nLet $A$ be symmetric." + sections) == ["proved"] * 3


def test_the_solution_for_an_earlier_loss_proves_nothing_of_a_later_one():
    text = LOSS + r"$\nabla J = 2X^T(Xw - y)$, and so $\hat w = (X^TX)^{-1}X^Ty$. "
    text += r"Now let $J(w) = \|y - Xw\|^2 + \lambda w^Tw$. "
    text += r"Solving $\nabla J = 0$, $$\hat w = (X^TX - \lambda I)^{-1}X^Ty$$"
    assert verdicts(text) == ["proved", "proved", "refuted"]


def test_a_loss_that_is_restated_with_a_slip_is_not_taken_for_a_new_one():
    start = "## Loss\n" + LOSS + r"$\nabla J = 2X^T(Xw - y)$" + "\n## Expanded\n"
    assert verdicts(start + "$$J(w) = y^Ty + 2y^TXw + w^TX^TXw$$") == ["proved", "doubtful"]
    assert verdicts(start + r"$$J(w) = \|y - Xw\|^2 + \lambda w^Tw$$") == ["proved"]


@pytest.mark.parametrize("words", ["It leaves things where they are:", "By the rule,", "To avoid mistakes,"])
def test_no_word_in_passing_hides_a_slip(words):
    assert verdicts(words + " $$(A^T)^T = 3A$$") == ["refuted"]


def test_a_named_factorisation_gives_its_factors_their_properties():
    step = r" $$X^TX = VDU^TUDV^T = VDDV^T$$"
    assert verdicts(r"Take the SVD $X = UDV^T$, with $D$ diagonal." + step) == ["proved", "proved"]
    assert verdicts(r"Take $X = UDV^T$, with $D$ diagonal." + step)[1] != "proved"


def test_a_case_of_two_indices_holds_until_the_next():
    step = r"$$\frac{\partial x_i^2}{\partial x_j} = 0 \cdot x_i$$"
    assert verdicts(rf"Case $i \ne j$: {step}") == ["proved"]
    assert verdicts(rf"Case $i \ne j$: {step} Case $i = j$: {step}")[1] != "proved"


def test_a_counterexample_meets_what_is_assumed_of_the_terms_that_are_copied():
    (step,) = check_source(r"Let $c > 0$. $$(a - b)^2 + c = a^2 + 2ab + b^2 + c$$", "md").wrong
    assert step.judgement.counterexample.values["c"][0][0] > 0


def test_a_number_and_a_vector_that_share_a_letter_stay_apart():
    text = r"Let $D \in R^{p \times p}$. $$df(c) = \sum_{j=1}^p \frac{d_j^2}{d_j^2 + c} \implies c = 0$$"
    (step,) = check_source(text, "md").steps
    assert FAULT not in step.message


def test_a_cited_equation_does_not_prove_itself():
    assert "proved" not in verdicts(r"$$u^Tv = 1$$ Since $$u^Tv + v^Tv = 3$$ we are done.")


def test_saying_an_equation_twice_does_not_prove_it():
    assert "proved" not in verdicts("We have $$u^Tv = 1$$ and so $$u^Tv = 1$$")


def test_two_values_of_one_name_are_not_used_together():
    assert "proved" not in verdicts("Suppose $x = 0$. Suppose instead that $x = z - 1$. Then $$x + 2z = x + z + 1$$")


@pytest.mark.parametrize(
    "text",
    [
        r"$$\left(\frac{XU}{s}\right)^2 = \frac{X^2U^2}{s^2}$$",
        r"$$\operatorname{var}(AX) = A \operatorname{var}(X) A^T$$",
        r"$$\operatorname{Var}(u - v) = \operatorname{Var}(u + v)$$",
        r"Let $b = c(t) t$. $$\frac{db}{dt} = \frac{dc}{dt} t + c(t)$$",
        r"For scalars this reads $$(AB)^T = A^TB^T.$$",
        r"$$\nabla_\beta \|y - X\beta^{(t)}\|^2 = -2X^T(y - X\beta^{(t)})$$",
        r"$$\exp\left(\sum_{j=1}^m b_j + a\right) = \prod_{j=1}^m \exp(b_j) \exp(a)$$",
    ],
)
def test_a_likely_misreading_is_no_accusation(text):
    assert not check_source(text, "md").wrong


@pytest.mark.parametrize(
    "text",
    [
        r"Let $t = y - c$ and $f(t) = t^2$. $$c < 0: \quad f(t) = (y + c)^2$$",
        r"$$var(z) = (I - \mathbf{1}u^T/n) (1 - \mathbf{1}u^T/n)' = I - \mathbf{1}u^T/n$$",
        r"$$R(h) = \|y - Xh\|^2 = y^Ty + \|Xh\|^2 - 2g^Ty$$ $$R(-h) = y^Ty + \|Xh\|^2 + 2g^Ty$$",
    ],
    ids=["a case as a label", "1 for I", "a letter that hides the argument"],
)
def test_loose_notation_is_no_accusation(text):
    assert not check_source(text, "md").wrong


def test_a_given_moment_brings_the_definition_of_its_parameter():
    let = ["x in R^d", "x random", r"Cov(x) = \Sigma", "L in R^(d x d)", r"\Sigma = L L^T"]
    text = "$$Cov(2x) = 4 Cov(x) = 4 L L^T$$"
    assert [step.verdict for step in check_source(text, "md", let=let).steps] == ["proved", "proved"]


def test_a_term_of_a_loss_leaves_the_loss_as_it_is():
    text = r"$L = \sum_i (y_i - w^T x_i)^2$. Let $L_i = (y_i - w^T x_i)^2$. $$\nabla_w L = \sum_i \nabla_w L_i$$"
    assert verdicts(text) == ["proved"]


def test_a_mean_that_is_not_followed_defines_no_function_e():
    text = r"$$var(Y - m) = V$$ $$\therefore E(\hat s^2) = tr[V^{-1} var(Y - \hat m)]$$ $$E(\hat r^2) = r^2$$"
    assert not check_source(text, "md").definitions


MIXED = "\n\n".join(
    [
        r"$$\mathbb{E}[x^2] = \mu^2 + \sigma^2$$",
        "Let $A$ be self-adjoint. " + QUADRATIC,
        "$$(a + b)^2 = a^2 - 2ab + b^2$$",
        r"$$w \leftarrow w - g$$",
    ]
)


def test_a_report_gives_the_wrong_then_the_doubtful_then_one_line_of_coverage():
    report = check_source(MIXED, "md", name="a.md")
    text = report_text(report, Terminal())
    assert re.findall(r"^a.md:(\d+)  (\w+)", text, re.M) == [("5", "refuted"), ("3", "doubtful")]
    assert "not understood: Let A be self adjoint. (line 3)" in text
    assert text.splitlines()[-1] == (
        "a.md: checked 2 of 3 steps: 1 doubtful, 1 refuted, 1 unreadable (1 in notation that is not understood); "
        "passed over 1 without a claim"
    )
    listed = report_text(report, Terminal(), with_unchecked=True)
    assert re.findall(r"^a.md:(\d+)", listed, re.M) == ["5", "3", "1", "7"]
    assert report_data(report)["not_checked"] == {"notation": 1, "no claim": 1}


def test_a_hint_does_not_give_a_doubtful_step_away():
    text = report_text(check_source(MIXED, "md"), Terminal(), hints=True)
    assert "would hold as" not in text
    assert "symmetric" not in text


SIDES = st.sampled_from(
    ["a + b", "w", "J(w)", r"\nabla J", "0", "X^TXw", r"\mathbb{E}[x]", r"\unknown{z}", "(a", r"\|x\|^2", "p(y|x)"]
)
SIGNS = st.sampled_from(["=", "=", "=", ":=", r"\le", r"\approx"])
CHAINS = st.builds(lambda first, rest: (first, rest), SIDES, st.lists(st.tuples(SIGNS, SIDES), min_size=1, max_size=3))
WORDS = st.sampled_from(["", "Let", "so", "where", "Setting this to zero,", "It is false that", "Wir setzen"])


@settings(max_examples=120, derandomize=True, deadline=None)
@given(st.lists(st.tuples(WORDS, CHAINS), max_size=4), st.sampled_from(["tex", "md"]))
def test_every_sign_is_accounted_for_once(sentences, kind):
    lines = [f"{words} $${first} {' '.join(map(' '.join, rest))}$$" for words, (first, rest) in sentences]
    entries = check_source("\n".join(lines), kind).entries
    found = sorted(entry.line for entry in entries if getattr(entry, "has_sign", True))
    assert found == [line for line, (_, (_, rest)) in enumerate(sentences, 1) for _ in rest]


def test_a_later_line_of_the_same_sentence_is_no_reason_for_an_earlier_one():
    lines = [r"(a + b)^2 = a^2 + b^2", r"(a + b)^2 = b^2 + a^2"]
    text = "Since we may expand the square:\n\n" + "\n\n".join(f"$${line}$$" for line in lines)
    assert not check_source(text, "md").steps[0].holds


SLOPE = r"Let $J = \sum_{i=1}^n (y_i - h)^2$. Then $$\frac{dJ}{dh} = -2 \sum_{i=1}^n (y_i - h)$$ Set this to zero."


@pytest.mark.parametrize(
    "line", [r"\bar{y} = \frac1n \sum_{i=1}^n y_i", r"q = \sum_{i=1}^n y_i^2", r"s = \sum_{i=1}^n y_i"]
)
def test_a_new_name_after_setting_to_zero_is_not_accused_of_being_a_wrong_solution(line):
    assert not check_source(f"{SLOPE} $${line}$$", "md").wrong


def test_a_new_name_for_the_solution_is_still_proved():
    assert verdicts(rf"{SLOPE} $$m = \frac1n \sum_{{i=1}}^n y_i$$") == ["proved", "proved"]


def test_an_assumed_equation_outlasts_many_later_ones():
    others = " ".join(f"$$(a + {count})^2 = a^2 + {2 * count} a + {count**2}$$ Next," for count in range(1, 25))
    text = rf"Assume that $u^T u = 1$. {others} $$u^T (u + v) = 1 + u^T v$$"
    assert verdicts(text) == ["proved"] * 25


def test_a_bound_is_not_called_wrong_under_a_sign_that_is_only_customary():
    assert verdicts(r"$$-2 \lambda v^T v = -2 \lambda \|v\|^2 \geq 0$$") == ["proved", "doubtful"]
    assert verdicts(r"Let $\lambda > 0$. $$-2 \lambda v^T v = -2 \lambda \|v\|^2 \geq 0$$") == ["proved", "refuted"]


@pytest.mark.parametrize(
    "text",
    [
        r"Let $f(x) = x^2 + 1$. In the oblique regime, $f(x) = x^2 - 1$.",
        r"$E[X] = \frac32$. Calls last longer: $$E[X] = 2 \cdot \frac12$$",
        r"Here $\rho = 1$ holds. Conversely $$\mathrm{Var}(z) = 1 - \rho = 1 - (-1)$$",
        r"Modulo 13, $$7 + 7 = 14 = 1$$",
        r"$$(1 2)(3 4) = (3 5)(2 4)$$",
        r"$$A = U \Gamma^{\star\star} V = U \Gamma V^T V \Gamma^{-1} U^T = U U^T$$",
        r"$f(t) = e^{t^2}$. $$\log f(t) = -t^2 + \log 2$$ $$\frac{d}{dt} \log f(t) = -2t$$",
        r"$$0 = \frac{d}{dt} R = \frac{d}{dt} (1 - \pi(t \mid y)) = \frac{d}{dt} \pi(t \mid y)$$",
        r"$$\sum_n \frac{d}{dx} \tanh(w^T x_n) = \sum_n (1 - \tanh^2(w^T x_n)) x_n$$",
        r"$g(c) = (n + 1) c^2 - 2c$. Setting $g'(c) = 0$, $$c = 1/(n + 1)$$ $a + a = 2a$. Unbiased: $c = 1/(n - 1)$",
    ],
)
def test_a_step_that_may_be_of_another_case_is_not_called_wrong(text):
    assert not check_source(text, "md").wrong


@pytest.mark.parametrize(
    ("step", "verdict"),
    [
        (r"\frac{10}{3} = 3.3", "proved"),
        (r"\frac{10}{3} = 3.8", "refuted"),
        (r"2 \cdot 3.15 + 0.25 \cdot 4 = 7.31", "unreadable"),
        (r"2 \cdot 3.15 + 0.25 \cdot 4 = 9.30", "doubtful"),
        (r"1.23 - 1.22 = 0.008", "unreadable"),
    ],
)
def test_decimals_may_be_rounded_but_not_far_off(step, verdict):
    assert verdicts(f"$${step}$$") == [verdict]


def test_a_result_that_is_far_off_is_told_what_the_numbers_give():
    (step,) = check_source(r"$$2 \cdot 3.15 + 0.25 \cdot 4 = 9.30$$", "md").steps
    assert "7.3," in step.message


@pytest.mark.parametrize(
    "text",
    [
        r"We get $a = 2 \cdot 3$. Training error $= 5$.",
        r"$$a = 2 \cdot 3$$ $$\text{Test error} = 5$$",
        r"$$(x - \mu)^2 = (x + \mu)^2$$",
        r"$$\nabla_w \|y - Xw\|^2 = 2X^T(Xw - y) = X^T(Xw - y) = 0$$",
        r"$$\frac1n\sum_i (x_i - \mu)^2 = \frac1n \sum_i x_i^2 - \mu^2$$",
        r"$$\ell(w) = -\frac{n}{2}\log 2\pi - \frac12 w^Tw \overset{c}{=} -\frac12 w^Tw$$",
        r"$$\ell(w) = -\frac{n}{2}\log 2\pi - \frac12 w^Tw \equiv -\frac12 w^Tw$$",
        r"$$a + b = c \quad / -b$$ $$a = c - b$$",
        r"$$E(w) = z^T R z = \sum_{i=1}^N R^{(i)} z_i^2 = \frac12 \sum_{i=1}^N r^{(i)} z_i^2$$",
        r"Show that $|e^{At}| = e^{\text{tr}(A)t}$ for any square matrix $A$.",
        r"$$\mathbb{E}{(X - \mathbb{E}{X})Y} = \mathbb{E}{XY - \mathbb{E}{X} Y}$$",
        r"$\hat y_i = a + b x_i$. $$E = \sum_i (y - \hat y_i)^2$$ $$\partial_a E = -2 \sum_i (y_i - a - b x_i)$$",
    ],
)
def test_a_line_that_may_be_meant_otherwise_is_not_called_wrong(text):
    assert not check_source(text, "md").wrong


def test_words_that_lead_on_do_not_hide_a_slip():
    assert verdicts(r"$(a+b)^2 = (a+b)(a+b)$, which is $= a^2 - 2ab + b^2$.") == ["proved", "refuted"]


def test_a_value_at_one_point_leaves_a_function_as_it_is():
    text = "$$h(z) = z^2 + 1$$\n\n- when $$z = 0$$, $$h(z) = 1$$\n\nThe derivative is $$h'(z) = 2z$$."
    assert verdicts(text) == ["proved", "proved"]


def test_a_noun_with_its_own_verb_describes_no_name_before_it():
    assert verdicts(r"For $X, Y$ the covariance is defined. $$(XY)^T = YX$$") != ["proved"]


@pytest.mark.parametrize(
    "text",
    [
        r"$$a.(b + c) = a.b + a.c$$",
        r"$$\frac{1}{m}.\sum_i x_i.(1 - x_i) = \frac1m \sum_i (x_i - x_i^2)$$",
        r"$$\frac{a}{b}.2 = \frac{2a}{b}$$",
        r"$$(n-1)a = na - a\ (\because\ n > 1)$$",
        r"$$(n-1)a = na - a \; [\text{by algebra}]$$",
        r"$$\frac{\partial}{\partial a} {\sum_{j=1}^{n}}{\sum_{k=1}^{n}} a x_j x_k = (\sum_{j=1}^n x_j)^2$$",
        r"$$\frac{\partial a x}{\partial x}{} = a$$",
        r"$$[2\ 3\ 4] \begin{bmatrix}1\\2\\1\end{bmatrix} = 12$$",
        r"$$\partial_\phi \sum_i (-\frac{M}{2}\log 2\pi + y^{(i)}\log\phi) = \sum_i \frac{y^{(i)}}{\phi}$$",
        r"\DeclarePairedDelimiterXPP\E[1]{\mathbb{E}}{[}{]}{}{#1} $$\E{X - \E{X}} = \E{X} - \E{X}$$",
    ],
)
def test_homely_typing_is_read(text):
    assert [step.verdict for step in check_source(text, "tex").steps] == ["proved"]


@pytest.mark.parametrize(
    ("step", "custom"),
    [
        (r"$U^T A = U^T U D V^T = D V^T$", "U"),
        (r"$S = Q D^{1/2} D^{1/2} Q^T = Q D^{1/2} Q^T Q D^{1/2} Q^T$", "Q has orthonormal columns"),
        (
            r"$g = p_i (t_i + \sum_{k \ne i} t_k) - t_i = p_i \sum_k t_k - t_i = p_i - t_i$",
            "if the entries of t add up",
        ),
        (r"$M = B + (\Sigma_{22}^{-1} B^T)^T = B + B \Sigma_{22}^{-1}$", "symmetric"),
    ],
)
def test_what_is_true_by_custom_is_doubtful_and_names_the_custom(step, custom):
    last = check_source(step, "tex").steps[-1]
    assert (last.verdict, last.mistake) == ("doubtful", "needs-assumption")
    assert custom in last.message


def test_custom_says_nothing_of_a_matrix_that_the_text_describes():
    assert verdicts(r"Let $U \in \mathbb{R}^{n \times k}$. $M = U^T U D V^T = D V^T$")[-1] == "refuted"


@pytest.mark.parametrize(
    "text",
    [
        r"$\frac{\partial L}{\partial s} = n(4 - s^2) = 0$. Therefore we take $s = 2$ (and not $s = -2$).",
        r"Train with the rate $\eta = 10^{-3}$, \texttt{epochs} $= 20$, and plot the loss.",
        r"$I = \frac12 \int_{-1}^1 (k P_k P_{k-1} + k P_k P_{k-1}) dx = 0$",
        r"$v = c\, trace E_{\mathcal{D}}[(NI)^{-1}] = c\, trace [\frac{1}{N} I_{(d+1) \times (d+1)}]$",
        r"Let $z_i = \sigma(a_i) = \frac{e^{a_i}}{\sum_{k=1}^n e^{a_k}}$.",
        r"Over GF(2) the key cancels: $c + k = m + k + k = m$.",
        r"The gain is $g = (1 - a e^{-j\omega})(1 - a e^{j\omega}) = 1 - 2a\cos\omega + a^2$.",
        r"The cost is $\mathcal{O}(nd^2) + \mathcal{O}(nd) = \mathcal{O}(nd^2)$.",
        r"$\lambda = \frac{\sum_{i=1}^5 x_i}{5} = 6/5$",
        r"$\mathrm{softmax}(z_l) = \frac{e^{z_l}}{\sum_{k=1}^K e^{z_k}}$",
    ],
)
def test_right_lines_in_a_loose_hand_are_not_accused(text):
    report = check_source(text, "tex")
    assert report.entries and not report.wrong


@pytest.mark.parametrize(
    "text",
    [
        r"$Var[\frac1N \sum_{n=1}^N e_n] = \frac1{N^2}\sum_n Var(e_n) + \frac1{N^2}\sum^N_{m \ne n} Cov(e_m, e_n)$",
        r"$\phi(x)^T S \phi(z) = \phi(z)^T S^T \phi(x)$",
        r"Let $y \sim N(m, \sigma^2 V)$. $(y - m)^T V^{-1} (y - m) = y^TV^{-1}y - 2y^TV^{-1}m + m^TV^{-1}m$",
        r"$\|x_i - \sum z_{ik} v_k\|^2 = x_i^Tx_i - 2\sum z_{ik} x_i^T v_k + \|\sum z_{ik} v_k\|^2$",
        r"The median is $m = (3 + 4)/2 = 3\frac12$.",
        r"$\det(S - \lambda I) = \det(-\lambda I + S) = 0$",
        r"Let $P(C) = 0.015$. Then $2 P(C) = 0.03$.",
        r"$Z = X - \frac1N 1 1^T X = X - 1 \frac1N \begin{bmatrix}\sum_i x_{i1} & \dots & \sum_i x_{id}\end{bmatrix}$",
    ],
)
def test_loose_notation_is_read_as_it_is_meant(text):
    assert check_source(text, "tex")


@pytest.mark.parametrize(
    "text",
    [
        r"$\operatorname{Var}(a + b) = \operatorname{Var}(a) + \operatorname{Var}(b)$",
        r"$\mathbb{E}[wy] = \mathbb{E}[w]\mathbb{E}[y]$",
        r"$\mathbb{E}[\log \theta] + E[y] = \log \mathbb{E}[\theta] + E[y]$",
        r"$t = \operatorname{tr}((X^TX)^{-1}X^TX) = n$",
        r"$\theta^{\texttt{old}} + a = \theta^{\texttt{new}} + a$",
        r"Put $H = I - 2uu^\top$. Then $H^\top = H$ and $\det H = 1$.",
        r"The layer satisfies $Ux = h$, and so $$\nabla_x (h^\top h + x^\top x) = 2x.$$",
    ],
)
def test_no_kind_reading_makes_a_false_line_true(text):
    report = check_source(text, "tex")
    assert report.steps and not report.steps[-1].holds


def test_a_sum_without_its_index_excuses_a_count_and_no_other_slip():
    assert verdicts(r"$V = \sum_{i=1}^n \theta(1-\theta) = n\theta(1+\theta)$") == ["refuted"]
    assert verdicts(r"$V = \sum_{i=1}^n \theta(1-\theta) = \theta(1-\theta)$") == ["unreadable"]


def test_a_function_with_other_letters_is_a_new_one():
    report = check_source(r"First $l(x) = ax + b$. The hinge loss is $l(x) = \max(1 - x, 0)$.", "tex")
    assert not report.steps and len(report.definitions) == 2


@pytest.mark.parametrize(
    ("head", "last", "verdict"),
    [
        ("m", r"\exp(-m^2 s/2 + xms)", "proved"),
        ("m", r"\exp(-m^2 s/2 - xms)", "doubtful"),
        ("m, s", r"\exp(-m^2 s/2 + xms)", "doubtful"),
        ("s", r"s^2 s^{-1} \exp(-s(m-x)^2/2)", "proved"),
    ],
)
def test_a_proportion_is_in_the_variables_of_its_density(head, last, verdict):
    assert verdicts(rf"$$p({head} \mid x) \propto s \exp(-s (x - m)^2/2) \propto {last}$$") == [verdict]


def test_capitals_under_a_fraction_bar_are_numbers():
    assert verdicts(r"$$v = (1 - \frac{P}{P + R})P = \frac{PR}{P + R} = \frac{P}{P + R}$$")[0] == "proved"


def test_a_slip_in_a_definition_is_not_charged_again_at_its_derivative():
    steps = check_source("$g(t) = (a + tb)^2 = a^2 - 2abt + b^2t^2$. So $g'(0) = -2ab$.", "tex").steps
    assert [step.verdict for step in steps] == ["refuted", "proved"]
    assert steps[1].carries is steps[0]


@pytest.mark.parametrize(
    "text",
    [
        r"$c = \int_y^\infty \lambda e^{-\lambda t} dt = \left. -e^{-\lambda t}\right|_y^\infty = e^{-\lambda y}$",
        r"$c = \int q(z) \log \frac{q(z)}{p(z)} dz = KL(q \| p)$",
        r"$c = \sum_x x p(x) = E[X]$",
        r"$c = E_{q(z)}[\log p(x)] = E_{q(z)}[\log \frac{p(x,z)}{q(z)}] + KL(q(z) \| p(z|x))$",
    ],
)
def test_averages_and_their_integrals_are_one_thing(text):
    assert set(verdicts(text)) == {"proved"}


def test_a_density_that_is_said_to_be_unnormalised_need_not_add_up_to_one():
    step = r"Then $c = \int p(x) dx = 1$."
    assert verdicts(rf"Here $p(x)$ is a density. {step}") == ["proved"]
    assert verdicts(rf"Here $p(x)$ is an unnormalised density. {step}") == ["unreadable"]


def test_a_wrong_sign_of_a_divergence_is_caught():
    step = r"$c = E_{q(z)}[\log p(x, z) - \log q(z)] = E_{q(z)}[\log p(x | z)] %s KL(q(z) \| p(z))$"
    assert verdicts(step % "-") == ["proved"]
    assert verdicts(step % "+") == ["doubtful"]


def test_the_texts_own_entropy_wins_over_the_usual_one():
    text = r"Let $H(q) = %s \sum_z q(z) \log q(z)$. Then $c = E_{q(z)}[f(z) - \log q(z)] = E_{q(z)}[f(z)] + H(q)$."
    assert verdicts(text % "-") == ["proved"]
    assert verdicts(text % "") != ["proved"]


def test_the_texts_own_divergence_wins_over_the_usual_one():
    text = r"Let $KL(p \| q) = \sum_x p(x) \log \frac{%s}$. Then $c = E_{q(x)}[\log q(x) - \log p(x)] = KL(q \| p)$."
    assert verdicts(text % "p(x)}{q(x)") == ["proved"]
    assert verdicts(text % "q(x)}{p(x)") != ["proved"]


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (r"$$e^{-(w - m)^2} \propto e^{-w^2 + 2wm}$$", "proved"),
        (r"$$e^{-(w - m)^2} \propto e^{-w^2 - 2wm}$$", "doubtful"),
        (r"Let $R(h) = (h - 3)^2$. $$\frac{dR(h_0)}{dh} = 2(h_0 - 3)$$", "proved"),
        (r"Let $A(t) = B + t C$. $$A^{-1}(B + C) = A^{-1}B + A^{-1}C$$", "proved"),
        (r"Let $R(h) = \sum_i (h - y_i)^2$. $$h_0 - \frac{dR(h_0)}{dh} = h_0 - (8h_0 - 14)$$", "unreadable"),
    ],
)
def test_proportions_points_and_data_are_read_as_meant(text, verdict):
    assert [step.verdict for step in check_source(text, "tex").steps] == [verdict]
