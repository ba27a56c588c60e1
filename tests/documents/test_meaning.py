"""What each line of a document is taken to say, and when it is called wrong."""

import re
from collections import Counter
from pathlib import Path

import pytest

from symreg.api.documents import check_source
from symreg.documents.walk import FAULT

# Model-written and model-labelled derivations in many styles. A line ends in @@, the number of its confirmed steps if
# that is not 1, and a letter if it has another step: W wrong, D doubtful, U false but left unchecked.
STYLES = Path(__file__).with_name("styles.txt").read_text(encoding="utf-8")
DOCUMENTS = dict(re.findall(r"^=== (\S+)\n(.*?)(?=^=== |\Z)", STYLES, re.S | re.M))
LABEL = re.compile(r" *@@(\d?)([WDU]?)$", re.M)
LOSS = r"Let $J(w) = \|y - Xw\|^2$. "


def verdicts(text, kind="md", **options):
    return [str(step.verdict) for step in check_source(text, kind, **options).steps]


@pytest.mark.parametrize("name", DOCUMENTS)
def test_wrong_lines_are_found_and_right_ones_confirmed(name):
    labels = {n: found for n, line in enumerate(DOCUMENTS[name].split("\n"), 1) if (found := LABEL.search(line))}
    right = Counter({n: int(label[1] or not label[2]) for n, label in labels.items()})
    report = check_source(LABEL.sub("", DOCUMENTS[name]), name.split(".")[-1])
    assert {step.line for step in report.wrong} == {n for n, label in labels.items() if label[2] == "W"}
    assert {step.line for step in report.doubtful} == {n for n, label in labels.items() if label[2] == "D"}
    assert not any(step.holds for step in report.steps if step.line in labels and labels[step.line][2] == "U")
    assert not any(FAULT in step.message for step in report.steps)
    assert not right - Counter(step.line for step in report.steps if step.holds)


@pytest.mark.parametrize(
    "words",
    [
        "Let $A$ be a symmetric matrix.",
        "Let $A$ and $B$ be symmetric matrices.",
        "Take a symmetric $n \\times n$ matrix $A$.",
        "Here A is symmetric.",
        "$A$ is the covariance matrix.",
        "Suppose $A^T = A$.",
        "Let $A \\succ 0$.",
        "<!-- symreg: let A symmetric -->",
    ],
)
def test_symmetry_is_taken_from_the_text(words):
    assert verdicts(words + r" Then $$\nabla_x x^TAx = 2Ax.$$") == ["proved"]


@pytest.mark.parametrize(
    "words",
    [
        "",
        "Let $A$ be square, but not necessarily symmetric.",
        "We do not assume that $A$ is symmetric.",
        "Let $B$ be symmetric.",
        "## Problem 1\nLet $A$ be symmetric.\n## Problem 2\nLet $A \\in R^{n \\times n}$.",
    ],
)
def test_symmetry_is_not_made_up(words):
    (step,) = check_source(words + r" Then $$\nabla_x x^TAx = 2Ax.$$", "md").steps
    assert (step.verdict, step.mistake) == ("refuted", "needs-assumption")


@pytest.mark.parametrize(
    "words",
    [
        r"$X$ is $n \times d$.",
        "$X$ has $n$ rows and $d$ columns.",
        "Take the $n$-by-$d$ design matrix $X$.",
        "`X` has shape `(n, d)`.",
        "| name | shape |\n|--|--|\n| $X$ | $n \\times d$ |",
    ],
)
def test_a_shape_is_taken_from_the_text(words):
    (note,) = check_source(words, "md").assumptions
    assert str(note.shapes["X"]) == "n×d"


@pytest.mark.parametrize(
    "text",
    [
        r"$$E[(x - \mu)^2] = E[x^2] - \mu^2$$",
        r"$$d(x^TAx) = (dx)^TAx + x^TA\,dx$$",
        r"$$\sum_i c_i x_i x_i^T = X^TKX$$",
        r"$$\frac13 x + x = 1.33x$$",
        r"A common mistake is to write $(AB)^T = A^TB^T$.",
        r"A projection satisfies $$P^2 = P.$$",
        r"$$x^2 = x \implies x = 0 \text{ or } x = 1$$",
        r"$$\|x\|^2 \le 1$$",
        r"$$\nabla_x x^T\Sigma x = 2\Sigma x$$",
        r"$$\sum_i (y_i - b - w^Tx_i)^2 = \|y - Xw\|^2$$",
        LOSS + r"$\nabla J = 2X^T(Xw - y) = 0$, so $w = (X^TX)^{-1}X^Ty$. When $X = I$ this reduces to $w = y$.",
    ],
)
def test_what_may_mean_something_else_is_not_called_wrong(text):
    assert check_source(text, "md").wrong == []


def test_an_assumption_needs_words_that_name_its_letter_and_is_shown_with_the_proof():
    step = "\n$$x^TU^TUx = x^Tx$$"
    assert verdicts("The columns are orthonormal." + step) == ["unreadable"]
    (proved,) = check_source("$U$ has orthonormal columns." + step, "md").steps
    assert proved.verdict == "proved"
    assert [(each.text, each.line) for each in proved.uses] == [("U is orthonormal columns", 1)]


def test_a_typo_that_the_next_line_leaves_behind_is_charged_once():
    assert verdicts("(a + b)^2 = (a + b)(a - b)\n = a^2 + 2ab + b^2", "txt") == ["refuted", "proved"]


def test_an_unreadable_line_costs_only_its_own_links():
    text = "$$(a + b)^2 = \\unknown{a} = a^2 + 2ab + b^2 = a^2 + b^2$$"
    assert verdicts(text) == ["unreadable", "proved", "refuted"]


def test_an_equivalence_is_judged_both_ways():
    start = r"Let $X \in R^{n \times d}$. $$Xw = y "
    assert verdicts(start + r"\implies X^TXw = X^Ty$$") == ["proved"]
    assert verdicts(start + r"\iff X^TXw = X^Ty$$") == ["doubtful"]
    assert verdicts(r"$$a = b \iff a^2 = b^2$$") == ["doubtful"]


def test_an_inequality_that_points_the_wrong_way_is_wrong():
    assert verdicts(r"$$v^TX^TXv = \|Xv\|^2 \le 0$$") == ["proved", "refuted"]


def test_a_row_derivative_is_a_convention_until_the_author_switches():
    row, column = r"$$\frac{\partial a^Tx}{\partial x} = a^T$$", r"$$\frac{\partial x^Tx}{\partial x} = 2x$$"
    assert verdicts(row) == ["proved"]
    assert verdicts(f"{column} and {row}") == ["proved", "doubtful"]


def test_a_step_leads_back_to_what_it_followed_from():
    report = check_source(LOSS + r"$\nabla J = 2X^T(Xw - y)$. Setting this to zero, $X^TXw = X^Ty$.", "md")
    gradient, consequence = report.steps
    assert consequence.follows is report.conditions[0]
    assert report.conditions[0].follows is gradient


def test_a_given_loss_holds_in_every_section():
    let = [r"J(w) = \|y - Xw\|^2"]
    assert verdicts("# Question 1\n$$J(w) = y^Ty - y^TXw + w^TX^TXw$$", let=let) == ["refuted"]
    assert verdicts("Setting the gradient to zero gives $X^TXw = X^Ty$.", let=let) == ["proved"]
    assert check_source(r"Let $J(w) = \|w\|^2$.", "md", let=let).definitions[0].replaces


def test_an_empty_document_has_nothing_to_check():
    report = check_source("", "tex")
    assert (report.coverage, bool(report)) == ((0, 0), False)


def test_the_same_mistake_in_two_problems_is_charged_in_each():
    problem = r"Let $f(w) = C\|w\|^2 + a^Tw$. Then $\nabla f = Cw + a$. "
    assert verdicts(problem.replace("C", "3") + problem.replace("C", "5")) == ["refuted", "refuted"]


def test_a_prediction_is_no_optimum():
    text = r"$\hat y = Wa$, $L = \|\hat y - t\|^2$ "
    text += r"$$\nabla_{\hat y} L = 2(\hat y - t)$$ $$\nabla_a L = W^T(\hat y - t)$$"
    assert verdicts(text) == ["proved", "refuted"]


def test_a_second_mistake_in_a_chain_is_found():
    text = r"$r = y - Xw$ $$\nabla_w r^Tr = 2X^Tr = 2X^T(y - Xw) = X^Tr$$"
    assert verdicts(text) == ["refuted", "proved", "refuted"]


def test_a_left_side_is_marked_and_its_fault_charged_once():
    text = r"$J(w) = \|y - Xw\|^2 + \lambda w^Tw$, $\nabla J = 0$ "
    text += r"$$(X^TX + \lambda) w = X^Ty$$ $$w = (X^TX + \lambda)^{-1}X^Ty$$"
    (step,) = check_source(text, "md", let=["X in R^(n x d)", r"\lambda > 0"]).wrong
    assert step.mark.source[slice(*step.mark.columns)] == r"\lambda"


@pytest.mark.parametrize(
    "text",
    [
        r"Let $J(w) = \|y - Xw\|^2$. $$\nabla_\beta^2 J = 2X^TX$$",
        r"Let $a = \unknown{w}$. $$\nabla_w (a^2 + w^Tw) = 2aw + 2w$$",
        r"Let $Q$ be a permutation. $$\|Qx\|^2 + \|Qy\|^2 = x^Tx + y^Ty$$",
    ],
)
def test_a_step_that_rests_on_a_missed_meaning_is_unreadable(text):
    assert verdicts(text) == ["unreadable"]


def test_an_equation_may_be_broken_before_a_minus():
    start = LOSS + r"$\nabla J = 2X^T(Xw - y) = 0$. "
    assert verdicts(start + r"\begin{align} & X^TXw \\ &\qquad - X^Ty = 0 \end{align}") == ["proved", "proved"]


def test_an_equation_on_the_way_to_the_unknown_gives_no_other_letter_a_value():
    text = r"""Let $f(t) = k \log t - n t$. Then $$f'(t) = k/t - n = 0 \implies k = nt \implies t = k/n.$$
    Also $$f''(t) = -k/t^2.$$"""
    assert verdicts(text) == ["proved"] * 4


def test_a_direction_is_not_taken_for_noise():
    let = ["x random", r"\mu = E[x]", r"\Sigma = E[(x - \mu)(x - \mu)^T]"]
    assert verdicts(r"$u^T \Sigma u = Var(u^T x)$", let=let, closed=True) == ["proved"]


def test_a_bare_gradient_after_the_entries_is_by_the_whole_vector():
    text = r"$$\frac{d}{dx_j} \sqrt{\sum_k x_k^2} = x_j / \|x\|$$ so $$\nabla \|x\| = x / \|x\|$$"
    assert verdicts(text, let=["x in R^d"]) == ["proved"] * 2


def test_under_closed_givens_only_what_is_declared_is_random():
    text = r"$E[(y + z)^2] = y^2 + 2y E[z] + E[z^2]$"
    assert verdicts(text, let=["z random", "y is a scalar"], closed=True) == ["proved"]


def test_an_identity_matrix_before_a_spelt_letter_is_no_pronoun():
    (step,) = check_source("(A + lambda I) theta = A theta + lambda theta", "txt").steps
    assert step.holds


def test_a_bold_letter_with_a_stop_starts_a_part():
    report = check_source("**a.** $(AB)^T = B^T A^T$\n\n**b.** $(A^T)^T = A$", "md")
    assert [step.section for step in report.steps] == [("a.",), ("b.",)]


def test_a_cited_rule_is_not_set_to_zero():
    text = LOSS + r"Recall $\nabla_z z^TX^Ty = X^Ty$. Setting the gradient to zero, $$X^TXw = 0$$"
    assert [step.holds for step in check_source(text, "md").steps] == [True, False]


def test_only_the_optimum_meets_its_condition():
    start = LOSS + r"Setting the gradient to zero, $X^TXw^* = X^Ty$. For any $w$, $$J(w) = J(w^*) "
    assert verdicts(start + r"+ \|X(w - w^*)\|^2$$") == ["proved", "proved"]
    assert verdicts(start + r"- \|X(w - w^*)\|^2$$") == ["proved", "refuted"]


def test_assumptions_that_contradict_one_another_prove_nothing():
    assert verdicts(r"Assume $\lambda < 0$. $$\nabla_w \lambda w^Tw = 5\lambda w$$", let=[r"\lambda > 0"]) == [
        "refuted"
    ]


def test_a_definition_settles_the_shapes_of_its_names():
    gradient = r"$$\nabla_w J = 2X^TXw - 2Xy$$"
    assert verdicts(r"$J = \|y - Xw\|^2$ " + gradient) == ["ill-formed"]
    assert verdicts(gradient) == ["unreadable"]


def test_samples_keep_their_shapes_from_one_equation_to_the_next():
    text = r"$\ell(w) = \sum_i (y_i - x_i^Tw)^2$. Let $A = \sum_i x_ix_i^T$ and $b = \sum_i y_ix_i$. "
    text += r"$$\nabla \ell = 2Aw - 2b = 0$$ $$Aw = b$$ $$w = bA^{-1}$$"
    assert [step.holds for step in check_source(text, "md").steps] == [True, True, False]


@pytest.mark.parametrize(
    ("kind", "text"),
    [
        ("md", r"$$f(x) = x^TQx, \quad Q \text{ symmetric}$$ Then $\nabla f = 2Qx$."),
        ("md", r"$$f(x) = x^TQx \qquad (Q\ \text{diagonal})$$ Then $\nabla f = 2Qx$."),
        ("md", r"$$\nabla_x x^TQx = 2Qx \quad (Q \text{ symmetric})$$"),
        ("md", r"Take $\mathbf{Q} \text{ symmetric}$. $$\nabla_x x^T\mathbf{Q}x = 2\mathbf{Q}x$$"),
        ("txt", "f(x) = x'Qx, Q symmetric\ng = Qx\n\ngrad f = 2g\n"),
    ],
)
def test_a_property_in_one_word_beside_a_formula_is_an_assumption(kind, text):
    report = check_source(text, kind)
    assert [(step.verdict, step.message) for step in report.steps] == [("proved", "")]
    assert report.assumptions


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"$$\nabla_x x^TAx = 2Ax \qquad (A = A^\top)$$", ["proved"]),
        (r"$$\nabla_x x^TAx = 2Ax \quad \text{since } A^T = A$$", ["proved"]),
        (r"$\|Ux\|^2 = x^TU^TUx = x^Tx$ because $U^TU = I$.", ["proved", "proved"]),
        (r"$$\nabla_x x^TAx = 2Ax \qquad (A = A^2)$$", ["refuted"]),
        (r"$$\nabla_x x^TAx = Ax \qquad (A = A^\top)$$", ["refuted"]),
        (r"$$\nabla_x x^TQx = 2Qx, \quad Q \text{ sym.}$$", ["proved"]),
        (r"Let $H$ be the Hessian of $f$. Then $\nabla_d \frac12 d^THd = Hd$.", ["proved"]),
        (r"Find the gradient and the Hessian. We have $\nabla_d \frac12 d^TAd = Ad$.", ["refuted"]),
        (r"With the scatter matrix $S$, $\nabla_w w^TSw = 2Sw$.", ["proved"]),
        (r"$x \sim \mathcal N(\mu, C)$, so $\nabla_x x^TC^{-1}x = 2C^{-1}x$.", ["proved"]),
        (r"Write $X = QR$. Then $X^TX = R^TQ^TQR = R^TR$.", ["proved", "proved"]),
        (r"Diagonalise $A = Q\Lambda Q^T$; then $A^2 = Q\Lambda^2Q^T$.", ["proved"]),
    ],
)
def test_a_property_that_the_text_gives_in_passing_is_used(text, expected):
    assert verdicts(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        LOSS + r"The term $y^Ty$ is fixed, so we can drop it: $$J(w) = -2y^TXw + w^TX^TXw$$",
        LOSS + r"For convenience we halve it: $$J(w) = \frac12\|y - Xw\|^2$$ $$\nabla J = X^T(Xw - y)$$",
        r"By abuse of notation, $w^Tx + b = w^Tx$.",
        r"Which of these holds: $\nabla_x x^Tx = x$?",
    ],
)
def test_what_is_not_meant_as_an_identity_is_not_blamed(text):
    assert not check_source(text, "md").wrong


@pytest.mark.parametrize(
    "text",
    [
        "f(x) = x’Ax – b’x\n\ngrad f = (A + A’)x – b\n",
        "∇_x xᵀAx = (A + Aᵀ)x – by the product rule\n",
        "∇_x xᵀAx = 2Ax – A symmetric\n",
    ],
)
def test_a_dash_between_terms_is_a_minus_and_before_words_is_not(text):
    assert verdicts(text, "txt") == ["proved"]


def test_a_gradient_that_nobody_set_to_zero_proves_nothing_of_the_loss():
    let = ["A positive definite", r"f(x) = \frac12 x^T A x - b^T x", "x^* = A^{-1} b"]
    text = "$\\nabla f = Ax - b$.\n\n$f(x) - f(x^*) = f(x - x^*)$"
    first, second = check_source(text, "md", let=let).steps
    assert first.holds
    assert not second.holds


def test_a_bound_that_contradicts_a_case_may_be_meant_to():
    text = r"若 $x > 0$，则 $x - z + a = 0$，那么 $x = z - a < 0$ 与假设矛盾。"
    assert check_source(text, "md").wrong == []


@pytest.mark.parametrize(
    ("text", "is_stray"),
    [
        (r"Let $$L = \sum_{i=1}^n (y_k - w^T x_k)^2.$$", True),
        (r"$$p_j = \frac{e^{z_j}}{\sum_{k=1}^K e^{z_l}}$$", True),
        (r"Let $$s_k = \sum_{i=1}^n y_k.$$", False),
        (r"Let $$L = \sum_k \sum_{i=1}^n y_k.$$", False),
        (r"Let $r = y_i - m$ and $$L = \sum_{i=1}^n r w_k.$$", False),
    ],
)
def test_a_sum_over_an_index_that_its_terms_lack_is_doubted(text, is_stray):
    assert bool(check_source(text, "md").doubtful) == is_stray


def test_a_bar_in_a_subscript_costs_only_its_name():
    text = r"$$\phi_{j|y=1} (a + b) = \phi_{j|y=1} a + \phi_{j|y=1} b = \phi_{j|y=0} a + \phi_{j|y=1} b$$"
    assert [step.holds for step in check_source(text, "md").steps] == [True, False]


def test_another_base_of_log_is_taken_only_among_numbers():
    assert verdicts(r"$$-\frac12 \log \frac12 - \frac12 \log \frac12 = 1$$") == ["proved"]
    assert verdicts(r"$$\frac{d}{dx} \log x + \log 2 = \frac{1}{x \ln 10} + \log 2$$") != ["proved"]
