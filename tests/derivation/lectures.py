"""The lectures of a first course, each derived once for all the tests that need it."""

from functools import cache

import symreg

DENSITY = r"\prod_{i=1}^n \frac{1}{\sqrt{2\pi\sigma^2}} \exp\left(-\frac{(x_i - \mu)^2}{2\sigma^2}\right)"
BACKWARDS = {"until": "gradient"}
LAYERS = ["z_1 = W_1 x + b_1", r"a = \operatorname{relu}(z_1)", "z_2 = W_2 a + b_2", r"p = \operatorname{softmax}(z_2)"]

LECTURES = {
    "mean": (r"R_{sq}(h) = \frac1n \sum_{i=1}^n (y_i - h)^2", "h", {}),
    "simple": (r"\frac1n \sum_{i=1}^n (y_i - (w_0 + w_1 x_i))^2", "w_0, w_1", {}),
    "multiple": (r"R_{sq}(\vec w) = \frac1n \|\vec y - X\vec w\|^2", "w", {}),
    "ridge": (r"\|y - Xw\|^2 + \lambda \|w\|^2", "w", {"let": r"\lambda > 0"}),
    "weighted": ("(y - Xw)^T W (y - Xw)", "w", {"let": "W diagonal"}),
    "logistic": (r"-\sum_{i=1}^n [y_i \log \sigma(w^T x_i) + (1 - y_i) \log(1 - \sigma(w^T x_i))]", "w", {}),
    "softmax": (r"-\sum_{i=1}^n y_i^T \log \operatorname{softmax}(W x_i)", "W", {"let": r"\mathbf{1}^T y_i = 1"}),
    "Gaussian": (DENSITY, r"\mu, \sigma^2", {"maximise": True}),
    "PCA": ("u^T S u", "u", {"let": "S symmetric", "subject_to": "u^T u = 1", "maximise": True}),
    "network": (
        r"L = \frac12 \|\hat y - y\|^2",
        "W_1, b_1, W_2, b_2",
        {"let": ["z = W_1 x + b_1", r"h = \sigma(z)", r"\hat y = W_2 h + b_2"], **BACKWARDS},
    ),
    "classifier": (r"-y^T \log p", "W_1, b_1, W_2, b_2", {"let": [*LAYERS, r"\mathbf{1}^T y = 1"], **BACKWARDS}),
    "batch": (r"\frac1{2n} \|\tanh(X W_1) W_2 - Y\|_F^2 + \lambda \|W_1\|_F^2", "W_1, W_2", BACKWARDS),
    "examples": (r"\frac12 \sum_{i=1}^n (y_i - v^T \sigma(W x_i))^2", "W, v", BACKWARDS),
    "multivariate": (
        r"\prod_{i=1}^n \mathcal{N}(x_i | \mu, \Sigma)",
        r"\mu, \Sigma",
        {"let": [r"\Sigma positive definite", r"\mu in R^d"], "maximise": True},
    ),
    "Bernoulli": (r"\prod_{i=1}^n p^{x_i} (1 - p)^{1 - x_i}", "p", {"maximise": True}),
    "constrained": (r"\|Ax - b\|^2", "x", {"subject_to": "Cx = d"}),
    "least norm": (r"\|x\|^2", "x", {"subject_to": "Ax = b"}),
    "portfolio": (r"w^T \Sigma w", "w", {"let": r"\Sigma positive definite", "subject_to": r"\mathbf{1}^T w = 1"}),
    "two constraints": (
        r"w^T \Sigma w",
        "w",
        {"let": r"\Sigma positive definite", "subject_to": [r"\mathbf{1}^T w = 1", r"\mu^T w = r"]},
    ),
    "entropy": (r"-\sum_{i=1}^n p_i \log p_i", "p", {"subject_to": r"\sum_{i=1}^n p_i = 1", "maximise": True}),
    "margins": (r"\frac1n \sum_{i=1}^n \log(1 + e^{-y_i (w^T x_i + b)}) + \frac\lambda2 \|w\|^2", "w, b", {}),
    "lasso": (r"\frac12 \|y - Xw\|^2 + \lambda \|w\|_1", "w", {"let": r"\lambda > 0"}),
    "hinge": (r"\sum_{i=1}^n \max(0, 1 - y_i w^T x_i) + \frac\lambda2 \|w\|^2", "w", {"let": r"\lambda > 0"}),
    "median": (r"\frac1n \sum_{i=1}^n |y_i - h|", "h", {}),
    "not negative": (r"\|y - Xw\|^2", "w", {"let": "w >= 0"}),
}


@cache
def derived(name):
    loss, wrt, options = LECTURES[name]
    return symreg.derive(loss, wrt, **options)
