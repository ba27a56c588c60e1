"""Fairness in both directions: every valid route earns full marks, and nothing else does."""

import pytest

import symreg
from symreg.grading.parts import owner

SHAPES = "'X in R^(n x d)', 'y in R^n', 'w in R^d'"
LOSS = rf"given = [{SHAPES}, 'J(w) = \|y - Xw\|^2']"
GRADIENT = r"\nabla_w J = 2 X^T X w - 2 X^T y"
EXPANDED = "J(w) = y^T y - 2 y^T X w + w^T X^T X w"
SOLUTION = "w = (X^T X)^{-1} X^T y"
TWO_STEPS = r"\nabla_w J = -2 X^T (y - Xw) = 2 X^T X w - 2 X^T y"

FULL, ANSWER_ONLY, STARTED, NOTHING, SET_ASIDE = (8, 2), (0, 2), (2.8, 0), (0, 0), None
JUMP = (1.2, 2)
GOALS = {
    "gradient": (LOSS, GRADIENT),
    "minimiser": (LOSS, r"\nabla_w J = 0 \implies w^* = (X^T X)^{-1} X^T y"),
    "convexity": (LOSS, r"\nabla_w^2 J \succeq 0"),
    "quadratic": ("given = ['A in R^(n x n)', 'x in R^n']", r"\nabla_x (x^T A x) = (A + A^T) x"),
    "mean": (
        "given = ['X ∈ ℝⁿˣᵈ', 'y ∈ ℝⁿ', 'w ∈ ℝᵈ', 'J(w) = ‖y − Xw‖²/n']",
        r"\frac{dJ}{dw} = \frac2n X^T (Xw - y)",
    ),
    "definite": (rf"given = [{SHAPES}, '\lambda > 0', 'w \ne 0']", r"w^T (X^T X + \lambda I) w > 0"),
    "hat matrix": ("given = ['X in R^(n x d)', 'H = X (X^T X)^{-1} X^T']", "H^2 = H"),
    "projection": ("given = ['X in R^(n x d)', 'H = X (X^T X)^{-1} X^T']", "HX = X"),
    "expansion": (LOSS, r"J(w) = y \cdot y - 2 X^T y \cdot w + w^T X^T X w"),
    "sigmoid": (r"given = ['z is a scalar', 's(z) = \frac{1}{1 + e^{-z}}']", "s(-z) = 1 - s(z)"),
    "eigenvalue": ("given = ['S in R^(d x d)', 'u^T u = 1']", r"S u = \lambda u \implies u^T S u = \lambda"),
    "unbiased": (
        r"given = ['X in R^(n x d)', '\beta in R^d', 'e in R^n', 'E[e] = 0', 'b = (X^T X)^{-1} X^T (X \beta + e)']",
        r"E[b] = \beta",
    ),
    "variance": ("given = ['t random', 'm = E[t]']", "Var(t) = E[t^2] - m^2"),
    "bound": ("given = ['X in R^(n x d)', 'v in R^d']", r"v^T X^T X v \ge 0"),
    "logistic": (
        r"given = ['w in R^d', 'x in R^d', 'p = \sigma(w^T x)', 'L(w) = -t \log p - (1 - t) \log(1 - p)']",
        r"\nabla_w L = (p - t) x",
    ),
    "residual": ("given = ['x in R^d', 'U in R^(d x k)', 'U^T U = I']", r"\|x - UU^Tx\|^2 = \|x\|^2 - \|U^Tx\|^2"),
    "slope": (
        r"given = ['x, y in R^n', '\sum_i x_i = 0', '\sum_i x_i^2 > 0', 'R(a, b) = \sum_i (y_i - a - b x_i)^2']",
        r"\partial R/\partial a = 0 \text{ and } \partial R/\partial b = 0"
        r" \implies b = \frac{\sum_i x_i y_i}{\sum_i x_i^2}",
    ),
    "spread": (
        r"given = ['x in R^n', 'v > 0', '\ell(v) = -n \log v - \frac1v \sum_i x_i^2']",
        r"\frac{d\ell}{dv} = 0 \implies v = \frac1n \sum_i x_i^2",
    ),
    "softmax": (
        r"given = ['z in R^K', 'p_k = e^{z_k} / \sum_l e^{z_l}']",
        r"\frac{\partial p_i}{\partial z_j} = p_i (\delta_{ij} - p_j)",
    ),
    "covariance": (
        r"given = ['x in R^d', 'x random', 'A in R^(k x d)', '\mu = E[x]', '\Sigma = E[(x - \mu)(x - \mu)^T]']",
        r"Cov(Ax) = A \Sigma A^T",
    ),
    "step size": (
        r"given = ['a is a scalar', 'c > 0', 'Z(a) = c e^{-a} + e^a']",
        r"\frac{dZ}{da} = 0 \implies a = \frac12 \log c",
    ),
    "rotation": (
        "given = ['X in R^(n x d)', 'Q in R^(d x d)', 'Q orthogonal', 'X^T X invertible', 'Z = X Q']",
        "(Z^T Z)^{-1} Z^T = Q^T (X^T X)^{-1} X^T",
    ),
    "bump": (
        r"given = ['x, c in R^d', 's > 0', 'k(x) = \exp(-\frac{\|x - c\|^2}{2 s})']",
        r"\nabla_x k = \frac{k(x)}{s} (c - x)",
    ),
    "power law": (
        r"given = ['x in R^n', 'x_i > 1', 'a > 0', '\ell(a) = \sum_i \log(a x_i^{-a-1})']",
        r"\frac{d\ell}{da} = \frac{n}{a} - \sum_i \log x_i",
    ),
    "coin": (r"given = ['p > 0', 'p < 1', 'L(p) = \log(p^a (1 - p)^b)']", "dL/dp = a/p - b/(1 - p)"),
    "shrinkage": (
        "given = ['t random', 'E[t] = m', 'Var(t) = v', 'v > 0', 'R(c) = E[(ct - m)^2]']",
        r"\frac{dR}{dc} = 0 \implies c = \frac{m^2}{v + m^2}",
    ),
    "deviation": (
        r"given = ['s > 0', 'q > 0', 'c > 0', '\ell(s) = -c \log s - \frac{q}{2 s^2}']",
        r"\frac{d\ell}{ds} = 0 \implies s^2 = \frac{q}{c}",
    ),
    "two squares": ("given = ['s is a scalar', 't is a scalar']", r"2st \le s^2 + t^2"),
    "concavity": (rf"given = [{SHAPES}, 'J(w) = -\|y - Xw\|^2']", r"\nabla_w^2 J \preceq 0"),
    "squashing": (r"given = ['z is a scalar', 's(z) = \frac{1}{1 + e^{-z}}']", "ds/dz = s(z) (1 - s(z))"),
    "weighted": (
        rf"given = [{SHAPES}, 'W in R^(n x n)', 'W symmetric', 'J(w) = (y - Xw)^T W (y - Xw) / 2']",
        r"\nabla_w J = X^T W (Xw - y)",
    ),
    "reflection": ("given = ['u in R^n', 'u^T u = 1', 'Q = I - 2 u u^T']", "Q^2 = I"),
    "rate": (
        r"given = ['x in R^n', 'x_i > 0', 'c > 0', '\ell(c) = \sum_{i=1}^n \log(c e^{-c x_i})']",
        r"d\ell/dc = 0 \implies c = n / \sum_i x_i",
    ),
    "odds": (
        r"given = ['p \in (0, 1)', 'a > 0', 'b > 0', 'L(p) = (a + 1) \log p + b \log(1 - p) + \log p']",
        r"dL/dp = 0 \implies p = \frac{a + 2}{a + b + 2}",
    ),
    "difference": (
        "given = ['s, t, c in R', 's, t random', 'Var(s) = a', 'Var(t) = b', 'Cov(s, t) = 0']",
        "Var(s - (1 + c) t) = a + (1 + c)^2 b",
    ),
    "newton": ("given = ['A in R^(d x d)', 'A invertible', 'b in R^d', 'g = Ax - b']", "x - A^{-1} g = A^{-1} b"),
    "mean of a sample": (
        r"given = ['x in R^n', 'x_i iid', 'Var(x_i) = s', 'm = \frac1n \sum_i x_i']",
        r"Var(m) = \frac{s}{n}",
    ),
}
# For each goal and submission: the points for the steps and for the answer, and the lines.
CASES = {
    "gradient": {
        "expanding": (FULL, EXPANDED, GRADIENT),
        "chain rule": (FULL, TWO_STEPS),
        "another form": (FULL, EXPANDED, r"\nabla_w J = 2 X^T (Xw - y)"),
        "without the name": (
            FULL,
            r"\nabla_w \|y - Xw\|^2 = \nabla_w (y^T y - 2 y^T X w + w^T X^T X w) = 2X^T(Xw - y)",
        ),
        "term by term": (
            FULL,
            EXPANDED,
            r"\nabla_w (y^T X w) = X^T y",
            r"\nabla_w (w^T X^T X w) = 2 X^T X w",
            r"\frac{\partial J}{\partial w} = -2 X^T y + 2 X^T X w",
        ),
        "by coordinates": (
            FULL,
            r"\frac{\partial J}{\partial w_j} = -2 \sum_i X_{ij} (y_i - \sum_k X_{ik} w_k)",
            GRADIENT,
        ),
        "own letter": (FULL, "r = y - Xw", "J(w) = r^T r", r"\nabla_w J = -2 X^T r"),
        "own sizes": (FULL, r"X \in \mathbb{R}^{m \times p}, y \in \mathbb{R}^m, w \in \mathbb{R}^p", TWO_STEPS),
        "own sizes, for X only": (FULL, EXPANDED, r"Let $X \in \mathbb{R}^{m \times p}$.", TWO_STEPS),
        "our size for another": (FULL, r"Let $X \in \mathbb{R}^{m \times n}$.", TWO_STEPS),
        "own unknown": (FULL, TWO_STEPS.replace("w", r"\theta ")),
        "own unknown, given to the loss": (FULL, r"\nabla J(b) = -2 X^T (y - Xb) = 2 X^T X b - 2 X^T y"),
        "own unknown, lost sign": ((7, 2), r"\nabla_\beta J = 2 X^T (y - X\beta) = 2 X^T y - 2 X^T X \beta"),
        "own unknown, goal alone": (ANSWER_ONLY, GRADIENT.replace("w", r"\theta ")),
        "own letters for everything": (FULL, r"\nabla_x J = -2 A^T (b - Ax) = 2 A^T A x - 2 A^T b"),
        "R for a matrix": (FULL, r"\nabla_w J = -2 R^T (y - Rw) = 2 R^T R w - 2 R^T y"),
        "own letters, lost sign": ((7, 2), r"\nabla_x J = 2 A^T (b - Ax) = 2 A^T b - 2 A^T A x"),
        "norm respelt, then the goal": (JUMP, "J(w) = (y - Xw)^T (y - Xw)", GRADIENT),
        "sign pulled out, then the goal": (ANSWER_ONLY, r"\nabla_w J = -\nabla_w (-\|y - Xw\|^2) = 2X^TXw - 2X^Ty"),
        "own name for the loss, begun": (STARTED, "L(w) = y^T y - 2 y^T X w + w^T X^T X w"),
        "question copied first": (FULL, GRADIENT, EXPANDED, TWO_STEPS),
        "needless assumption": (FULL, r"Assume that $X^T X$ is invertible.", TWO_STEPS),
        "harmless unreadable line": (FULL, TWO_STEPS, r"q + \frobnicate{z} = q - z"),
        "goal alone": (ANSWER_ONLY, GRADIENT),
        "blank": (NOTHING, "I ran out of time."),
        "handout": (NOTHING, f"Show that ${GRADIENT}$."),
        "handout with a display": (NOTHING, f"(10 points) Show that\n$${GRADIENT}$$\n\nType your answer here."),
        "handout, begun": (STARTED, f"Show that ${GRADIENT}$.", EXPANDED),
        "tautology": (NOTHING, r"\nabla_w J = \nabla_w J"),
        "goal factored first": (ANSWER_ONLY, r"\nabla_w J = 2 X^T (Xw - y) = 2 X^T X w - 2 X^T y"),
        "nonsense": (ANSWER_ONLY, "J = X^2 w^2 - y^2", r"\nabla_w J = 2Xw - 2y", GRADIENT),
        "by differentials": (FULL, "dJ = -2 (y - Xw)^T X dw", GRADIENT),
        "goal over a denominator": (ANSWER_ONLY, r"\nabla_w J = \frac{2}{n} (n X^T X w - n X^T y) = 2X^TXw - 2X^Ty"),
        "goal scaled": (ANSWER_ONLY, r"n \nabla_w J = 2n X^T X w - 2n X^T y", GRADIENT),
        "an entry of the goal": (SET_ASIDE, r"\partial J / \partial w_j = 2 (X^TXw)_j - 2 (X^Ty)_j", GRADIENT),
        "goal twice": (ANSWER_ONLY, GRADIENT, GRADIENT),
        "loss copied": (ANSWER_ONLY, r"J(w) = \|y - Xw\|^2", r"\nabla_w J = \nabla_w \|y - Xw\|^2 = 2X^TXw - 2X^Ty"),
        "padding": (ANSWER_ONLY, r"\nabla_w J = -2 X^T y + 2 X^T X w + 0 = 1 \cdot 2 X^T X w - 2 X^T y"),
        "goal rewritten": (ANSWER_ONLY, rf"{GRADIENT} = 2 X^T (Xw - y)"),
        "irrelevant lines": (ANSWER_ONLY, "(AB)^T = B^T A^T", "(Xw)^T = w^T X^T", r"\|y\|^2 = y^T y", GRADIENT),
        "another loss": ((0, 0), r"Let $J(w) = \frac12 \|y - Xw\|^2$.", r"\nabla_w J = -X^T (y - Xw) = X^TXw - X^Ty"),
        "lost sign": ((7, 2), EXPANDED, r"\nabla_w J = 2 X^T y + 2 X^T X w = 2 X^T (y + Xw)"),
        "early slip carried on": ((6, 2), "J(w) = y^T y - y^T X w + w^T X^T X w", r"\nabla_w J = 2 X^T X w - X^T y"),
        "slip covered up": ((7, 2), r"\nabla_w J = 2 X^T (y - Xw) = 2 X^T X w - 2 X^T y"),
        "ill-formed": ((5, 2), EXPANDED, r"\nabla_w J = 2 X^T X w - 2 X y"),
        "assumes too much": ((5.5, 2), r"Assume $X^T X = I$.", r"\nabla_w J = 2w - 2 X^T y = 2 X^T X w - 2 X^T y"),
        "only irrelevant lines": (NOTHING, "(AB)^T = B^T A^T"),
        "unfinished": (STARTED, EXPANDED),
        "only words": (SET_ASIDE, "It follows by the chain rule."),
        "unreadable link": (SET_ASIDE, r"\nabla_w J = \frobnicate{X} + y = 2 X^T X w - 2 X^T y"),
        "general rules": (SET_ASIDE, r"\nabla_w (a^T w) = a", GRADIENT),
        "by perturbation": (FULL, r"J(w + h) = J(w) - 2 h^T X^T (y - Xw) + \|Xh\|^2", GRADIENT),
        "goal assumed, then shown": (SET_ASIDE, f"Assume ${GRADIENT}$.", TWO_STEPS),
        "X transposed": (SET_ASIDE, r"Let $X \in \mathbb{R}^{d \times n}$.", r"\nabla_w J = 2 X X^T w - 2 X y"),
        "slip hidden by a comment": (
            SET_ASIDE,
            "<!-- symreg: skip -->\n$J(w) = y^T y + w^T w$.",
            TWO_STEPS,
        ),
        "both layouts": (
            FULL,
            r"\frac{\partial J}{\partial w} = -2 (y - Xw)^T X",
            TWO_STEPS,
        ),
        "unrelated loss": (
            SET_ASIDE,
            r"J(w) = \log(1 + e^{y^T X w})",
            r"\nabla_w J = \sigma(y^T X w) X^T y",
        ),
        "work after the goal": (SET_ASIDE, GRADIENT, EXPANDED),
    },
    "minimiser": {
        "in full": (FULL, rf"{TWO_STEPS} = 0", r"\implies X^T X w = X^T y", rf"\implies {SOLUTION}"),
        "own unknown": (FULL, r"\nabla_\beta J = 2 X^T (X\beta - y) = 0 \implies \hat\beta = (X^T X)^{-1} X^T y"),
        "solution put in": (
            FULL,
            r"Let $u = (X^T X)^{-1} X^T y$.",
            "2 X^T X u - 2 X^T y = 2 X^T y - 2 X^T y = 0",
            SOLUTION,
        ),
        "slip, then the goal forced": ((7, 2), rf"{GRADIENT} = 0 \implies X^T X w = -X^T y \implies {SOLUTION}"),
        "not solved": ((4, 0), rf"{GRADIENT} = 0 \implies X^T X w = X^T y", "I am stuck here."),
        "not solved, or thought plain": (SET_ASIDE, rf"{GRADIENT} = 0 \implies X^T X w = X^T y"),
        "with a star": (FULL, GRADIENT, r"\nabla_w J = 0 \implies w^* = (X^T X)^{-1} X^T y"),
        "in words": (
            SET_ASIDE,
            r"Setting the gradient to zero gives $X^T X w = X^T y$, so $\hat w = (X^T X)^{-1} X^T y$.",
        ),
        "tidied": (FULL, rf"{GRADIENT} = 0 \implies w = (2 X^T X)^{{-1}} 2 X^T y = (X^T X)^{{-1}} X^T y"),
        "goal alone": (ANSWER_ONLY, rf"\nabla_w J = 0 \implies {SOLUTION}"),
        "formula alone": (ANSWER_ONLY, "w^* = (X^T X)^{-1} X^T y"),
        "unknown alone": (ANSWER_ONLY, SOLUTION),
        "halved loss": (
            FULL,
            r"L(w) = \frac12 \|y - Xw\|^2",
            rf"\nabla_w L = X^T X w - X^T y = 0 \implies X^T X w = X^T y \implies {SOLUTION}",
        ),
        "wrong gradient": ((7, 2), r"\nabla_w J = 2 X^T X w + 2 X^T y = 0 \implies w = -(X^T X)^{-1} X^T y"),
        "inverts X": ((5, 2), rf"{GRADIENT} = 0 \implies X^T X w = X^T y \implies w = X^{{-1}} y"),
        "from the normal equations": (SET_ASIDE, rf"X^T X w = X^T y \implies {SOLUTION}"),
        "assumes orthonormal columns": (
            (5.5, 2),
            f"{GRADIENT} = 0",
            "Assume $X^T X = I$.",
            "w = X^T y = (X^T X)^{-1} X^T y",
        ),
        "circular": (ANSWER_ONLY, rf"Assume ${SOLUTION}$.", rf"X^T X w = X^T y \implies {SOLUTION}"),
    },
    "quadratic": {
        "product rule": (FULL, r"\nabla_x (x^T A x) = A x + (x^T A)^T = (A + A^T) x"),
        "assumes symmetry": ((5.5, 2), "Assume $A$ is symmetric.", r"\nabla_x (x^T A x) = A x + A^T x = 2 A x"),
    },
    "mean": {
        "own count": (FULL, r"\nabla_w J = -\frac2m X^T (y - Xw) = \frac2m (X^T X w - X^T y)"),
        "own names throughout": (
            FULL,
            r"Let $X \in \mathbb{R}^{N \times p}$.",
            r"\nabla_\beta J = -\frac2N X^T (y - X\beta) = \frac2N (X^T X \beta - X^T y)",
        ),
        "the wrong size": ((6, 2), r"\nabla_w J = -\frac2d X^T (y - Xw) = \frac2d (X^T X w - X^T y)"),
        "two counts": (SET_ASIDE, r"\nabla_w J = -\frac2n X^T (y - Xw) = \frac2m (X^T X w - X^T y)"),
    },
    "hat matrix": {
        "as a product": (FULL, "HH = X (X^T X)^{-1} (X^T X) (X^T X)^{-1} X^T = X I (X^T X)^{-1} X^T = H"),
        "by the difference": (FULL, "H^2 - H = X (X^T X)^{-1} (X^T X (X^T X)^{-1} - I) X^T = 0"),
        "in H alone": (ANSWER_ONLY, "H^2 = H", "H^3 = H^2", "H^2 = H"),
        "by a factorisation": (
            FULL,
            r"Write $X = QR$, where $Q \in \mathbb{R}^{n \times d}$ satisfies $Q^T Q = I$ and $R$ is invertible.",
            "H^2 = Q (Q^T Q) Q^T = Q Q^T = H",
        ),
        "forwards": (FULL, "H^2 = X (X^T X)^{-1} X^T X (X^T X)^{-1} X^T = X (X^T X)^{-1} X^T = H"),
        "goal alone": (ANSWER_ONLY, "H^2 = H"),
    },
    "projection": {
        "by substitution": (FULL, "HX = X (X^T X)^{-1} X^T X = X"),
        "goal alone": (ANSWER_ONLY, "HX = XI = X"),
    },
    "expansion": {
        "loss copied": (ANSWER_ONLY, r"J(w) = \|y - Xw\|^2 = y^T y - 2 w^T X^T y + w^T X^T X w"),
        "other spelling": (FULL, "J(w) = (y - Xw)^T (y - Xw) = y^T y - 2 w^T X^T y + w^T X^T X w"),
        "backwards": (FULL, r"y^T y - 2 w^T X^T y + w^T X^T X w = (y - Xw)^T (y - Xw) = \|y - Xw\|^2"),
        "stops early": ((4, 0), "J(w) = (y - Xw)^T (y - Xw) = (y^T - w^T X^T) (y - Xw)"),
    },
    "convexity": {
        "the Hessian by a name": (FULL, "H = 2 X^T X", r"H \succeq 0"),
        "quadratic form": (FULL, r"\nabla_w^2 J = 2 X^T X", r"v^T (2 X^T X) v = 2 \|Xv\|^2 \ge 0"),
        "directly": (FULL, r"\nabla_w^2 J = 2 X^T X \succeq 0"),
        "another square": (SET_ASIDE, r"\nabla_w^2 J = 2 X^T X", r"v^T v = \|v\|^2 \ge 0"),
    },
    "definite": {
        "two inequalities": (FULL, r"w^T (X^T X + \lambda I) w = \|Xw\|^2 + \lambda w^T w \ge \lambda w^T w > 0"),
        "never strict": (SET_ASIDE, r"w^T (X^T X + \lambda I) w \ge \lambda w^T w \ge 0"),
        "both ways": (SET_ASIDE, r"w^T (X^T X + \lambda I) w \le w^T (X^T X + 2 \lambda I) w > 0"),
    },
    "sigmoid": {
        "moved across": (FULL, r"s(z) + s(-z) = \frac{e^z}{1 + e^z} + \frac{1}{1 + e^z} = 1"),
        "circular": (ANSWER_ONLY, "s(-z) = 1 - s(z)", "s(z) + s(-z) = 1", "s(-z) = 1 - s(z)"),
    },
    "eigenvalue": {
        "multiplied": (FULL, r"S u = \lambda u \implies u^T S u = \lambda u^T u \implies u^T S u = \lambda"),
        "goal alone": (ANSWER_ONLY, r"S u = \lambda u \implies u^T S u = \lambda"),
    },
    "unbiased": {
        "by linearity": (FULL, r"E[b] = E[(X^T X)^{-1} X^T (X \beta + e)] = \beta + (X^T X)^{-1} X^T E[e] = \beta"),
        "circular": (ANSWER_ONLY, r"E[b] - \beta = 0", r"E[b] = \beta"),
    },
    "variance": {
        "with a shared mean": (FULL, "Var(t) = E[t^2 - 2mt + m^2] = E[t^2] - 2m^2 + m^2 = E[t^2] - m^2"),
        "goal alone": (ANSWER_ONLY, "Var(t) = E[t^2] - m^2"),
    },
    "logistic": {
        "chain rule": (FULL, r"\nabla_w L = (-t/p + (1 - t)/(1 - p)) p (1 - p) x = (p - t) x"),
        "loss made simple": (FULL, r"L(w) = \log(1 + e^{w^T x}) - t w^T x", r"\nabla_w L = (p - t) x"),
        "loss regrouped": (JUMP, r"L(w) = t (\log(1 - p) - \log p) - \log(1 - p)", r"\nabla_w L = (p - t) x"),
        "a gross mistake, covered up by another": (
            SET_ASIDE,
            r"\nabla_w p = p (1 - p) x",
            r"\nabla_w L = -\frac{t^2}{p^3} p (1 - p) x = -t^2 (1 - p) x / p^2 = (p - t) x",
        ),
        "one part, then the goal": (JUMP, r"\nabla_w p = p (1 - p) x", r"\nabla_w L = (p - t) x"),
    },
    "rotation": {
        "inverse taken apart": (FULL, "(Z^T Z)^{-1} Z^T = Q^T (X^T X)^{-1} Q Q^T X^T = Q^T (X^T X)^{-1} X^T"),
    },
    "bump": {
        "chain rule": (FULL, r"\nabla_x k = k(x) \cdot \frac{-1}{2s} \cdot 2 (x - c) = \frac{k(x)}{s} (c - x)"),
        "goal opened": (ANSWER_ONLY, r"\nabla_x k = \frac{k(x)}{s} c - \frac{k(x)}{s} x = \frac{k(x)}{s} (c - x)"),
        "made up": (ANSWER_ONLY, r"\nabla_x k = \|c\|^2 x + c = \frac{k(x)}{s} (c - x)"),
    },
    "power law": {
        "logarithm taken apart": (
            FULL,
            r"\ell(a) = n \log a - (a + 1) \sum_i \log x_i",
            r"d\ell/da = n/a - \sum_i \log x_i",
        ),
    },
    "coin": {"logarithm taken apart": (FULL, r"L = a \log p + b \log(1 - p)", "dL/dp = a/p - b/(1 - p)")},
    "shrinkage": {
        "direct": (FULL, "dR/dc = 2c (v + m^2) - 2m^2 = 0", "c (v + m^2) = m^2", r"c = \frac{m^2}{v + m^2}"),
    },
    "deviation": {
        "upside down": ((5.5, 2), r"d\ell/ds = -c/s + q/s^3 = 0", "c s^2 = q", "s^2 = c/q"),
    },
    "residual": {
        "multiplied out": (FULL, r"\|x - UU^Tx\|^2 = x^Tx - 2x^TUU^Tx + x^TUU^TUU^Tx = \|x\|^2 - \|U^Tx\|^2"),
        "to the right side": (FULL, r"\|x - UU^Tx\|^2 = x^Tx - 2x^TUU^Tx + x^TUU^TUU^Tx = x^Tx - x^TUU^Tx = RHS"),
        "both sides respelt": (
            SET_ASIDE,
            r"\|x - UU^Tx\|^2 = \|(I - UU^T)x\|^2 = x^T (I - UU^T) x = \|x\|^2 - \|U^Tx\|^2",
        ),
        "a route of its own": (
            SET_ASIDE,
            r"\|x\|^2 = \|x - UU^Tx\|^2 + \|UU^Tx\|^2",
            r"\|UU^Tx\|^2 = x^T UU^T UU^T x = x^T UU^T x",
        ),
        "part of the way, by a route of its own": (STARTED, "U^T (x - UU^Tx) = U^T x - U^T x", "Now I am stuck."),
        "one step": (JUMP, r"\|x - UU^Tx\|^2 = (x - UU^Tx)^T (x - UU^Tx) = \|x\|^2 - \|U^Tx\|^2"),
        "one step, by a quoted rule": (
            SET_ASIDE,
            "Use the theorem of Pythagoras.",
            r"\|x - UU^Tx\|^2 = (x - UU^Tx)^T (x - UU^Tx) = \|x\|^2 - \|U^Tx\|^2",
        ),
    },
    "slope": {
        "eliminated": (
            FULL,
            r"\partial R/\partial b = -2 \sum_i x_i (y_i - a - b x_i) = 0 \implies \sum_i x_i y_i = b \sum_i x_i^2",
            r"\implies b = \frac{\sum_i x_i y_i}{\sum_i x_i^2}",
        ),
        "one derivative, then the goal": (
            JUMP,
            r"\partial R/\partial b = -2 \sum_i x_i (y_i - a - b x_i) = 0",
            r"\implies b = \frac{\sum_i x_i y_i}{\sum_i x_i^2}",
        ),
    },
    "spread": {
        "as a square": (
            FULL,
            r"\frac{dl}{d\sigma^2} = -\frac{n}{\sigma^2} + \frac{1}{\sigma^4} \sum_i x_i^2 = 0",
            r"\implies \sigma^2 = \frac1n \sum_i x_i^2",
        ),
        "a name is solved for": (FULL, r"Let $S = \sum_i x_i^2$.", r"d\ell/dv = -n/v + S/v^2 = 0", "S = nv", "v = S/n"),
    },
    "softmax": {
        "in cases": (
            FULL,
            r"Case $i \ne j$: $\partial p_i/\partial z_j = -e^{z_i} e^{z_j} / (\sum_l e^{z_l})^2 = -p_i p_j$.",
            r"Case $i = j$: $\partial p_i/\partial z_i = p_i - p_i^2$.",
            r"\partial p_i/\partial z_j = p_i (\delta_{ij} - p_j)",
        ),
    },
    "reflection": {
        "multiplied out": (FULL, "Q^2 = I - 4uu^T + 4uu^Tuu^T = I - 4uu^T + 4uu^T = I"),
        "true steps from a false premise": (
            SET_ASIDE,
            "Assume $uu^T = I$.",
            "Q^2 = (I - 2uu^T)(I - 2uu^T) = (I - 2I)(I - 2I) = (-I)(-I) = I",
        ),
        "back from the goal": (SET_ASIDE, "Q^2 = I", r"\iff 4uu^Tuu^T = 4uu^T", r"\iff 4uu^T = 4uu^T"),
    },
    "rate": {
        "own count in the loss": (
            FULL,
            r"Let $S = \sum_{i=1}^N x_i$, and let $\ell(c) = N \log c - cS$.",
            r"\frac{\partial \ell}{\partial c} = \frac Nc - S \stackrel{!}{=} 0 \iff N = cS \iff c = \frac NS",
        ),
    },
    "odds": {
        "a remark after the answer": (
            FULL,
            "L'(p) = (a + 2)/p - b/(1 - p) = 0",
            "(a + 2)(1 - p) = bp",
            r"p = \frac{a + 2}{a + b + 2}",
            "L''(p) = -(a + 2)/p^2 - b/(1 - p)^2 < 0",
        ),
        "a simpler loss": (SET_ASIDE, r"L(p) = \log p + b \log(1 - p)", "L'(p) = 1/p - b/(1 - p) = 0", "p = 1/(1 + b)"),
    },
    "difference": {
        "a term that vanishes": (
            FULL,
            "Var(s - (1 + c) t) = Var(s) + (1 + c)^2 Var(t) - 2 (1 + c) Cov(s, t) = a + (1 + c)^2 b",
        ),
    },
    "newton": {
        "terms cancel": (FULL, "x - A^{-1} g = x - x + A^{-1} b = A^{-1} b"),
        "an inverse is undone": (FULL, "x - A^{-1} g = A^{-1} (Ax - Ax + b) = A^{-1} b"),
        "terms from nowhere": (ANSWER_ONLY, "x - A^{-1} g = A^{-1} b + b - b = A^{-1} b"),
    },
    "mean of a sample": {
        "by independence": (FULL, r"Var(m) = \frac{1}{n^2} \sum_i Var(x_i) = \frac{s}{n}"),
        "another form of the answer": (FULL, r"Var(m) = \frac{1}{n^2} \sum_i Var(x_i) = s n^{-1}"),
        "definition copied": (ANSWER_ONLY, r"Var(m) = Var(\frac1n \sum_i x_i) = \frac{s}{n}"),
    },
    "covariance": {
        "by definition": (
            FULL,
            r"Cov(Ax) = E[A (x - \mu)(x - \mu)^T A^T] = A E[(x - \mu)(x - \mu)^T] A^T = A \Sigma A^T",
        ),
        "shapes do not fit": (
            (5, 2),
            r"Cov(Ax) = E[(Ax - A\mu)(Ax - A\mu)^T] = E[A (x - \mu) A^T (x - \mu)^T] = A \Sigma A^T",
        ),
    },
    "step size": {
        "with a prime": (FULL, r"Z'(a) = e^a - c e^{-a} = 0 \implies e^{2a} = c \implies a = \frac12 \log c"),
        "own unknown": (FULL, r"dZ/dt = e^t - c e^{-t} = 0 \implies e^{2t} = c \implies t = \frac12 \log c"),
    },
    "concavity": {
        "quadratic form": (FULL, r"v^T \nabla_w^2 J v = -2 v^T X^T X v = -2 \|Xv\|^2 \le 0"),
        "goal alone": (ANSWER_ONLY, r"\nabla_w^2 J \preceq 0"),
    },
    "squashing": {
        "by itself": (FULL, r"ds/dz = \frac{e^{-z}}{(1 + e^{-z})^2} = s(z) - s(z)^2"),
        "short of the form": (SET_ASIDE, r"ds/dz = -(1 + e^{-z})^{-2} (-e^{-z}) = \frac{e^{-z}}{(1 + e^{-z})^2}"),
    },
    "weighted": {"brackets opened": (ANSWER_ONLY, r"\nabla_w J = X^T W X w - X^T W y = X^T W (Xw - y)")},
    "two squares": {
        "right less left": (FULL, r"s^2 + t^2 - 2st = (s - t)^2 \ge 0"),
        "from a square": (FULL, r"(s - t)^2 \ge 0", r"2st \le s^2 + t^2"),
        "goal alone": (ANSWER_ONLY, r"s^2 + t^2 - 2st \ge 0", r"2st \le s^2 + t^2"),
    },
    "bound": {
        "a false bound that no sample refutes": (
            SET_ASIDE,
            r"e^{-(v^T v - 5000)^2} \le 0.5",
            r"v^T X^T X v = \|Xv\|^2 \ge 0",
        ),
        "ends in words": (FULL, r"v^T X^T X v = \sum_i (Xv)_i^2", "A sum of squares is never negative."),
        "gives up": (STARTED, r"v^T X^T X v = \sum_i (Xv)_i^2", "I am not sure what to do with this."),
        "as a square": (FULL, r"v^T X^T X v = \|Xv\|^2 \ge 0"),
        "from the bound": (FULL, r"0 \le \|Xv\|^2 = v^T X^T X v"),
        "a false bound": (SET_ASIDE, r"v^T X^T X v = \|Xv\|^2 \ge \|Xv\|^2 + \|v\|^2 \ge 0"),
        "stops at a blank": (STARTED, r"v^T X^T X v = (Xv)^T (Xv) = ???"),
        "goal alone": (ANSWER_ONLY, r"v^T X^T X v \ge 0"),
    },
}


@pytest.fixture(scope="module")
def grades(tmp_path_factory):
    def graded(name):
        folder, (given, goal) = tmp_path_factory.mktemp("class"), GOALS[name]
        deductions = "deductions = {sign = 1, factor = 2, shape = 3}"
        question = f"[[question]]\ngoal = '{goal}'\npoints = 10\nanswer_points = 2"
        (folder / "problem.toml").write_text("\n".join([given, deductions, question]), encoding="utf-8")
        for case, (_, *lines) in CASES[name].items():
            paragraphs = [line if line.endswith(".") else f"$${line}$$" for line in lines]
            (folder / f"{case}.md").write_text("\n\n".join(paragraphs))
        return symreg.grade(folder / "problem.toml", folder)

    return {name: graded(name) for name in GOALS}


@pytest.mark.parametrize(("goal", "case"), [(goal, case) for goal in CASES for case in CASES[goal]])
def test_mark(grades, goal, case):
    (mark,) = grades[goal][case].questions
    assert (None if mark.doubts else (mark.steps, mark.answer)) == CASES[goal][case][0], mark
    assert not any("symreg failed" in doubt for doubt in mark.doubts)
    if not mark.doubts:
        assert mark.score + sum(deduction.points for deduction in mark.deductions) == pytest.approx(mark.points)


def test_a_short_argument_is_accepted_from_a_student_who_gives_a_long_one(tmp_path):
    goals = GRADIENT, r"\|y - Xw\|^2 + \|w\|^2 \ge J(w)"
    questions = (f"[[question]]\ngoal = '{goal}'\npoints = 4" for goal in goals)
    (tmp_path / "problem.toml").write_text("\n".join([LOSS, *questions]))
    long, short = rf"{EXPANDED}$$ $${TWO_STEPS}", rf"\|w\|^2 = \sum_j w_j^2$$ $${goals[1]}"
    answers = {"both": (long, short), "short": (GRADIENT, short), "stated": (long, goals[1])}
    for name, (first, second) in answers.items():
        (tmp_path / f"{name}.md").write_text(f"# 1\n$${first}$$\n# 2\n$${second}$$")
    grades = symreg.grade(tmp_path / "problem.toml", tmp_path)
    assert [mark.score for mark in grades.marks] == [8, None, 4]


def two_goals(folder, given, goals, answers):
    questions = (f"[[question]]\ngoal = '{goal}'\npoints = 4" for goal in goals)
    (folder / "problem.toml").write_text("\n".join([given, *questions]))
    (folder / "a.md").write_text("# 1\n{}\n# 2\n{}".format(*answers))
    return [question.score for question in symreg.grade(folder / "problem.toml", folder)["a"].questions]


def test_a_closing_sentence_does_not_finish_work_on_something_else(tmp_path):
    first = f"$${EXPANDED}$$ $${TWO_STEPS}$$"
    second = r"$\|Xw\|^2 = \sum_i (Xw)_i^2$ and $y^T X w = \sum_i y_i (Xw)_i$. So the claim is clear from the sums."
    assert two_goals(tmp_path, LOSS, (GRADIENT, r"J(w) \ge y^T y - 2 y^T X w"), (first, second)) == [4, None]


def test_a_short_argument_with_a_false_step_is_not_taken_on_trust(tmp_path):
    given = LOSS.replace("['", "['y^T y = 1', '")
    answers = f"$${EXPANDED}$$ $${TWO_STEPS}$$", r"$$y^T X w = \|y\| \|Xw\| = 1 \cdot \|Xw\| = \|Xw\| \le \|Xw\|$$"
    assert two_goals(tmp_path, given, (GRADIENT, r"y^T X w \le \|Xw\|"), answers) == [4, None]


def test_an_argument_that_starts_with_a_gross_mistake_goes_to_a_person(tmp_path):
    answers = (
        f"$${EXPANDED}$$ $${TWO_STEPS}$$",
        r"$$\log(1 + e^t) - t = \log(e^{3t}) - t = 2t$$",
    )
    given = LOSS.replace("['", "['t is a scalar', '")
    assert two_goals(tmp_path, given, (GRADIENT, r"\log(1 + e^t) - t = \log(1 + e^{-t})"), answers) == [4, None]


DUAL = r"'X in R^(n x d)', 'y in R^n', 'c > 0', 'a = (X X^T + c I)^{-1} y'", "y - X X^T a = c a"
EIGENVALUE = "'S in R^(d x d)', 'u^T u = 1'", r"S u = \lambda u \implies u^T S u = \lambda"
# The givens, the goal, the answer, and its score out of 4.
SQUARE = (
    "'A in R^(n x n)', 'A positive definite', 'x, b in R^n'",
    "x^T A x - 2 b^T x = (x - A^{-1} b)^T A (x - A^{-1} b) - b^T A^{-1} b",
)
SINGLE = {
    "solved through another parameter": (
        r"'x in R^n', 'v > 0', '\ell(v) = -n \log v - \frac1v \sum_i x_i^2'",
        r"\frac{d\ell}{dv} = 0 \implies v = \frac1n \sum_i x_i^2",
        r"Let $\tau = 1/v$. Then $\ell = n \log \tau - \tau \sum_i x_i^2$,"
        r" and $\frac{d\ell}{d\tau} = \frac{n}{\tau} - \sum_i x_i^2$. Setting this to zero"
        r" gives $\frac{n}{\tau} = \sum_i x_i^2$, so $v = \frac1\tau = \frac1n \sum_i x_i^2$.",
        4,
    ),
    "a letter with a zero": (
        r"'w, m, y in R^d', 'J(w) = \|w - y\|^2 + \|w - m\|^2'",
        r"\nabla_w J = 0 \implies w = (y + m) / 2",
        r"$\nabla_w J = 2 (w - y) + 2 (w - w_0) = 0$, so $2 w = y + w_0$ and $w = (y + w_0) / 2$.",
        4,
    ),
    "own letters and count, in lines that hold for any": (
        rf"{SHAPES}, 'X has full column rank', '\eta > 0', 'v = (X^T X)^{{-1}} X^T y'",
        r"w - \frac{\eta}{n} X^T (Xw - y) - v = (I - \frac{\eta}{n} X^T X)(w - v)",
        r"Let $\theta^* = (X^T X)^{-1} X^T y$. Then $\theta - \frac{\alpha}{m} X^T (X \theta - y) - \theta^*"
        r" = \theta - \theta^* - \frac{\alpha}{m} X^T X \theta + \frac{\alpha}{m} X^T X \theta^*"
        r" = (I - \frac{\alpha}{m} X^T X)(\theta - \theta^*)$.",
        4,
    ),
    "a bound and a square": (
        "'s is a scalar', 't is a scalar'",
        r"s^2 + t^2 \ge 2st",
        r"$s^2 + t^2 = 2st + (s - t)^2 \ge 2st$",
        4,
    ),
    "terms that cancel in a new form": (
        r"'x in R^n', 'm = \frac1n \sum_i x_i'",
        r"\sum_i (x_i - m) = 0",
        r"$\sum_i (x_i - m) = nm - nm = 0$",
        4,
    ),
    "a trace term by term": (
        "'u in R^n', 'u^T u = 1', 'P = I - u u^T'",
        r"\operatorname{tr}(P) = n - 1",
        r"$\operatorname{tr}(u u^T) = u^T u = 1$ and $\operatorname{tr}(I) = n$, so $\operatorname{tr}(P) = n - 1$.",
        None,
    ),
    "respelt, and stuck": (
        "'u, x in R^n', 'u^T u = 1', 'P = I - u u^T'",
        r"\|Px\|^2 = \|x\|^2 - (u^T x)^2",
        r"$\|Px\|^2 = (Px)^T (Px) = x^T P^T P x$. I am not sure how to go on.",
        0.6,
    ),
    "trails off": (
        rf"{SHAPES}, 'J(w) = \|y - Xw\|^2'",
        GRADIENT,
        rf"$${EXPANDED} = \dots$$",
        1.4,
    ),
    "the inverse is undone": (*DUAL, "$(X X^T + c I) a = y$, so $X X^T a + c a = y$ and $y - X X^T a = c a$.", None),
    "added and subtracted": (
        *DUAL,
        "$y - X X^T a = y - (X X^T + c I - c I) (X X^T + c I)^{-1} y = y - y + c (X X^T + c I)^{-1} y = c a$",
        4,
    ),
    "a square is completed": (
        *SQUARE,
        "$x^T A x - 2 b^T x = x^T A x - 2 b^T x + b^T A^{-1} b - b^T A^{-1} b"
        " = (x - A^{-1} b)^T A (x - A^{-1} b) - b^T A^{-1} b$",
        4,
    ),
    "a pair from nowhere": (
        *SQUARE,
        "$x^T A x - 2 b^T x = x^T A x - 2 b^T x + b^T b - b^T b = (x - A^{-1} b)^T A (x - A^{-1} b) - b^T A^{-1} b$",
        0,
    ),
    "cross terms cancel": (
        "'a, b in R^n'",
        r"\|a + b\|^2 + \|a - b\|^2 = 2 \|a\|^2 + 2 \|b\|^2",
        r"$\|a + b\|^2 + \|a - b\|^2 = \|a\|^2 + 2 a^T b + \|b\|^2 + \|a\|^2 - 2 a^T b + \|b\|^2"
        r" = 2 \|a\|^2 + 2 \|b\|^2$",
        4,
    ),
    "a square is opened, and then the goal": (
        "'y, c in R', 'y random'",
        "E[(y - c)^2] = Var(y) + (E[y] - c)^2",
        "$E[(y - c)^2] = E[y^2 - 2cy + c^2] = Var(y) + (E[y] - c)^2$",
        0.6,
    ),
    "a square is opened, and then the bound": (
        r"'x in R^n', 'm in R', 'a = \frac1n \sum_i x_i'",
        r"\sum_i (x_i - m)^2 \ge \sum_i (x_i - a)^2",
        r"$\sum_i (x_i - m)^2 = \sum_i (x_i^2 - 2 m x_i + m^2) \ge \sum_i (x_i - a)^2$",
        None,
    ),
    "conclusion on one side": (
        *EIGENVALUE,
        r"Let $S u = \lambda u$. Then $u^T S u - \lambda = u^T S u - \lambda u^T u = u^T (S u - \lambda u) = 0$.",
        4,
    ),
}


@pytest.mark.parametrize("case", SINGLE)
def test_one_question(tmp_path, case):
    given, goal, answer, score = SINGLE[case]
    (tmp_path / "problem.toml").write_text(f"given = [{given}]\n[[question]]\ngoal = '{goal}'\npoints = 4")
    (tmp_path / "a.md").write_text(answer)
    assert symreg.grade(tmp_path / "problem.toml", tmp_path)["a"].score == score


def test_a_wrong_derivative_that_is_put_into_a_later_question_is_charged_once(tmp_path):
    goals = r"\partial L/\partial b = w^T x + b", r"\nabla_w L = (w^T x + b) x"
    questions = "".join(f"[[question]]\ngoal = '{goal}'\npoints = 4\n" for goal in goals)
    given = "given = ['w, x in R^d', 'b is a scalar', 'z = w^T x + b', 'L = z^2 / 2']"
    (tmp_path / "problem.toml").write_text(f"{given}\n{questions}")
    first = r"$\frac{\partial L}{\partial b} = 2 z \frac{\partial z}{\partial b} = 2 (w^T x + b)$"
    second = r"$\nabla_w L = \frac{\partial L}{\partial b} x = 2 (w^T x + b) x$"
    (tmp_path / "a.md").write_text(f"# 1\n{first}\n# 2\n{second}")
    assert [each.score for each in symreg.grade(tmp_path / "problem.toml", tmp_path)["a"].questions] == [3, 4]


def test_a_letter_of_the_students_own_holds_in_later_questions(tmp_path):
    first = "Let $Q = I - 2vv^T$ with $v^T v = 1$. $$Q^2 = I - 4vv^T + 4vv^Tvv^T = I - 4vv^T + 4vv^T = I$$"
    given = GOALS["reflection"][0].replace("['", "['x in R^n', '")
    second = r"$$\|Qx\|^2 = x^T Q^T Q x = x^T x = \|x\|^2$$"
    assert two_goals(tmp_path, given, ("Q^2 = I", r"\|Qx\|^2 = \|x\|^2"), (first, second)) == [4, 4]


def test_a_later_question_may_be_answered_first_and_without_a_heading(tmp_path):
    questions = (f"[[question]]\ngoal = '{goal}'\npoints = 4" for goal in ("H^2 = H", "HX = X"))
    (tmp_path / "problem.toml").write_text("\n".join([GOALS["hat matrix"][0], *questions]))
    (tmp_path / "a.md").write_text(
        "$$HX = X (X^T X)^{-1} X^T X = X$$ $$H^2 = X (X^T X)^{-1} X^T X (X^T X)^{-1} X^T = X (X^T X)^{-1} X^T = H$$"
    )
    assert symreg.grade(tmp_path / "problem.toml", tmp_path)["a"].score == 8


def test_right_lines_after_a_forced_result_are_not_said_to_carry_its_mistake(tmp_path):
    goal = rf"\nabla_w J = 0 \implies {SOLUTION}"
    (tmp_path / "problem.toml").write_text(f"{LOSS}\n[[question]]\ngoal = '{goal}'\npoints = 4")
    lines = "J(w) = y^T y - y^T X w + w^T X^T X w", r"\nabla_w J = 2 X^T X w - X^T y = 2 X^T (Xw - y)"
    (tmp_path / "a.md").write_text("$${}$$ $${}$$".format(*lines) + f" Set this to zero: $${SOLUTION}$$")
    (mark,) = symreg.grade(tmp_path / "problem.toml", tmp_path).marks
    assert (mark.score, mark.feedback.count("carries on the mistake")) == (3, 1)


TWO_QUESTIONS = "\n".join(
    [LOSS]
    + [
        f"[[question]]\ngoal = '{goal}'\npoints = 4\nanswer_points = 1"
        for goal in (GRADIENT, rf"\nabla_w J = 0 \implies {SOLUTION}")
    ]
)
SOLVED = rf"$2 X^T X w - 2 X^T y = 0 \implies X^T X w = X^T y \implies {SOLUTION}$"
WILD = r"$J(w) = w^T w + y^T y = \|w\|^2 + \|y\|^2$, so $\nabla_w J = 2w$."
ANSWERS = {
    "slip carried on": (
        [3, 4],
        "# 1",
        r"$\nabla_w J = -2 X^T (y - Xw) = 2 X^T X w + 2 X^T y$",
        "# 2",
        r"$2 X^T X w + 2 X^T y = 0 \implies X^T X w = -X^T y \implies w = -(X^T X)^{-1} X^T y$",
    ),
    "slip carried on, and a second one": (
        [3, 3],
        "# 1",
        r"$\nabla_w J = -2 X^T (y - Xw) = 2 X^T X w + 2 X^T y$",
        "# 2",
        r"$2 X^T X w + 2 X^T y = 0 \implies X^T X w = -X^T y \implies w = -2 (X^T X)^{-1} X^T y$",
    ),
    "slip in a part, carried on": (
        [3, 4],
        "# 1",
        r"$J(w) = y^T y - 2 y^T X w + w^T X^T X w$, with $\nabla_w (w^T X^T X w) = X^T X w$.",
        r"So $\nabla_w J = X^T X w - 2 X^T y$.",
        "# 2",
        r"$X^T X w - 2 X^T y = 0$",
        r"$X^T X w = 2 X^T y$",
        r"$w = 2 (X^T X)^{-1} X^T y$",
    ),
    "only expanded": (
        [1.05, 0],
        "# 1",
        r"$$J(w) = (y - Xw)^T (y - Xw) = y^T y - y^T X w - w^T X^T y + w^T X^T X w = y^T y - 2 y^T X w + \|Xw\|^2$$",
        "# 2",
    ),
    "numbered list": ([0, 4], "1. Skipped.", f"2. {SOLVED}"),
    "numbered steps": ([4, 0], "# 1", f"1. ${EXPANDED}$", f"2. ${TWO_STEPS}$", "# 2\nNo time."),
    "ends in words": (
        [4, 4],
        f"# 1\n${EXPANDED}$ and ${TWO_STEPS}$",
        "# 2\n$2 X^T X w - 2 X^T y = 0$, so $X^T X w = X^T y$. Inverting the matrix gives the claim.",
    ),
    "ends in words that may give up": (
        [4, None],
        f"# 1\n${EXPANDED}$ and ${TWO_STEPS}$",
        "# 2\n$2 X^T X w - 2 X^T y = 0$, also $X^T X w = X^T y$. Weiter komme ich hier leider nicht.",
    ),
    "work above the headings": (
        [None, 0],
        r"$J(w + h) = \|y - Xw\|^2 - 2 h^T X^T (y - Xw) + h^T X^T X h = J(w) + 2 h^T X^T (Xw - y) + \|Xh\|^2$",
        f"# 1\n${GRADIENT}$",
        "# 2\nNo time.",
    ),
    "only words, after a full argument": (
        [4, None],
        f"# 1\n${EXPANDED}$ and ${TWO_STEPS}$",
        "# 2\nMove the constant across, halve both sides, and undo the Gram matrix on the left.",
    ),
    "made up": ([None, 0], f"# 1\n{WILD}", "# 2\nNo time."),
}


@pytest.mark.parametrize("case", ANSWERS)
def test_two_questions(tmp_path, case):
    expected, *paragraphs = ANSWERS[case]
    (tmp_path / "problem.toml").write_text(TWO_QUESTIONS)
    (tmp_path / "a.md").write_text("\n\n".join(paragraphs))
    (mark,) = symreg.grade(tmp_path / "problem.toml", tmp_path).marks
    assert [question.score for question in mark.questions] == expected, mark


def test_a_wrong_answer_costs_its_points_if_the_slip_cost_nothing(tmp_path):
    question = f"[[question]]\ngoal = '{GRADIENT}'\npoints = 4\nanswer_points = 4"
    (tmp_path / "problem.toml").write_text(f"{LOSS}\n{question}")
    (tmp_path / "a.md").write_text(r"$\nabla_w J = -2 X^T (y - Xw) = 2 X^T X w + 2 X^T y$")
    assert symreg.grade(tmp_path / "problem.toml", tmp_path)["a"].score == 0


def test_headings_may_be_in_another_language():
    assert owner(("Aufgabe 2", "Teil b"), ["2a", "2b"]) == "2b"


def test_a_list_under_a_heading_stays_with_its_question():
    assert owner(("Problem 2", "1."), ["1", "2"]) == "2" and owner(("Problem 1", "(a)"), ["1", "1a"]) == "1a"


def test_the_line_after_a_slip_that_only_the_givens_show_has_no_tick(tmp_path):
    given = r"given = ['X in R^(n x d)', 'e in R^n', '\sigma > 0', 'Var(e) = \sigma^2 I', 'b = (X^T X)^{-1} X^T e']"
    goal = r"goal = 'Var(b) = \sigma^2 (X^T X)^{-1}'"
    (tmp_path / "problem.toml").write_text(f"{given}\n[[question]]\n{goal}\npoints = 4\n")
    outer = "= (X^T X)^{-1} X^T %s X (X^T X)^{-1}"
    steps = ["Var(b) " + outer % "Var(e)", outer % r"(\sigma I)", r"= \sigma (X^T X)^{-1}"]
    words = "Sigma is constant, so only the noise part has any variance.\n\n"  # which leave the reader in doubt
    (tmp_path / "a.md").write_text(words + "\n\n".join(f"${step}$" for step in steps))
    (mark,) = symreg.grade(tmp_path / "problem.toml", [tmp_path / "a.md"]).marks
    assert (mark.score, mark.feedback.count("carries on the mistake")) == (3, 1)
