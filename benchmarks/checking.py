"""From text to verdict, against SymPy's `diff` and `expand` on least-squares gradients that SymPy can settle."""

import time
from collections.abc import Callable
from statistics import median

import sympy
from sympy.core.cache import clear_cache

import symreg
from benchmarks.timing import duration, python, race, table
from tests.claims.cases import cases

Matrix = sympy.MatrixExpr
Sides = Callable[[Matrix, Matrix, Matrix], tuple[Matrix, Matrix]]

N, D, LAMBDA = (sympy.Symbol(name, positive=True, integer=name != "lambda") for name in ("n", "d", "lambda"))
RUN = 10
LET = [r"X \in \mathbb{R}^{n \times d}", r"y \in \mathbb{R}^n", r"w \in \mathbb{R}^d"]


def squared(residual: Matrix) -> Matrix:
    return residual.T * residual


# Each claim as text, and its loss and gradient for SymPy.
CLAIMS: dict[str, tuple[str, Sides]] = {
    "least squares": (
        r"\nabla_w \|y - Xw\|^2 = -2X^T y + 2X^T X w",
        lambda X, y, w: (squared(y - X * w), -2 * X.T * y + 2 * X.T * X * w),
    ),
    "factored": (
        r"\nabla_w (Xw - y)^T (Xw - y) = 2X^T (Xw - y)",
        lambda X, y, w: (squared(X * w - y), 2 * X.T * (X * w - y)),
    ),
    "ridge": (
        r"\nabla_w (\|y - Xw\|^2 + \lambda \|w\|^2) = 2X^T (Xw - y) + 2\lambda w",
        lambda X, y, w: (squared(y - X * w) + LAMBDA * squared(w), 2 * X.T * (X * w - y) + 2 * LAMBDA * w),
    ),
}


def ours(claim: str, let: list[str]) -> None:
    assert symreg.check(claim, let=let)


def theirs(sides: Sides, blocks: int = 1) -> None:
    """SymPy's cache is emptied, since a claim is checked once. It is spared the parsing."""
    clear_cache()
    w = sympy.MatrixSymbol("w", D, 1)
    parts = [sides(sympy.MatrixSymbol(f"X{k}", N, D), sympy.MatrixSymbol(f"y{k}", N, 1), w) for k in range(blocks)]
    loss, gradient = (sympy.MatAdd(*terms).doit(deep=False) for terms in zip(*parts, strict=True))
    assert sympy.expand(loss.diff(w) - gradient).doit().is_ZeroMatrix


def row(name: str, first: Callable[[], object], second: Callable[[], object], rounds: int) -> tuple[str, ...]:
    """Singly, each call finds the processor's caches filled by its rival, which costs the quicker one more."""
    own, other = race(first, second, rounds=rounds)
    runs = race(*(lambda call=call: [call() for _ in range(RUN)] for call in (first, second)), rounds=5)
    return name, duration(runs[0] / RUN), duration(runs[1] / RUN), f"{runs[1] / runs[0]:.1f}", f"{other / own:.1f}"


def against_sympy() -> list[tuple[str, ...]]:
    rows = [
        row(name, lambda: ours(claim, LET), lambda: theirs(sides), 41)  # noqa: B023
        for name, (claim, sides) in CLAIMS.items()
    ]
    loss = " + ".join(rf"\|y_{k} - X_{k} w\|^2" for k in range(10))
    gradient = " + ".join(rf"2X_{k}^T (X_{k} w - y_{k})" for k in range(10))
    let = [item for k in range(10) for item in (f"X_{k} in R^(n x d)", f"y_{k} in R^n")]
    tenfold = rf"\nabla_w ({loss}) = {gradient}"
    return [*rows, row("ten data sets", lambda: ours(tenfold, let), lambda: theirs(CLAIMS["factored"][1], 10), 5)]


def over_labelled_claims() -> list[tuple[object, ...]]:
    seconds: dict[str, list[float]] = {}
    for _, label, let, claim in cases():
        if label in ("unproved", "unaccused"):
            continue
        start = time.process_time()
        symreg.check(claim, let=let)
        kind = label if label in ("true", "ill-formed", "unreadable") else "false"
        seconds.setdefault(kind, []).append(time.process_time() - start)
    return [(kind, len(times), duration(median(times)), duration(max(times))) for kind, times in seconds.items()]


def cold_start() -> list[tuple[str, ...]]:
    options = [word for item in LET for word in ("--let", item)]
    check = python("-m", "symreg", "check", CLAIMS["least squares"][0], *options)
    own, other = race(check, python("-c", "import sympy"))
    return [("symreg check", duration(own), duration(other), f"{other / own:.1f}")]


def main() -> None:
    table("Checking a gradient", ("claim", "symreg", "SymPy", "times as fast", "the same, singly"), against_sympy())
    table("The labelled claims in tests/claims", ("kind", "claims", "median", "worst"), over_labelled_claims())
    table("From a cold start", ("command", "symreg", "import sympy", "times as fast"), cold_start())


if __name__ == "__main__":
    main()
