"""A whole checked derivation, against the bare `diff` and `expand` of SymPy, which give only the gradient."""

import sympy
from sympy.core.cache import clear_cache

import symreg
from benchmarks.timing import duration, python, race, table

RIDGE = r"\|y - Xw\|^2 + \lambda \|w\|^2"
SYMPY_RIDGE = """
import sympy
n, d = sympy.symbols("n d", integer=True, positive=True)
X, y, w = sympy.MatrixSymbol("X", n, d), sympy.MatrixSymbol("y", n, 1), sympy.MatrixSymbol("w", d, 1)
r = y - X * w
print(sympy.expand((r.T * r + sympy.Symbol("lambda", positive=True) * w.T * w).diff(w)))
"""
OTHERS = {
    "simple regression": (r"\frac1n \sum_{i=1}^n (y_i - (w_0 + w_1 x_i))^2", "w_0, w_1", []),
    "logistic": (r"-\sum_{i=1}^n [y_i \log \sigma(w^T x_i) + (1 - y_i) \log(1 - \sigma(w^T x_i))]", "w", []),
    "softmax": (r"\sum_{i=1}^n [\log(\mathbf{1}^T \exp(W x_i)) - y_i^T W x_i]", "W", []),
    "Gaussian": (
        r"\frac n2 \log\det\Sigma + \frac12 \sum_{i=1}^n (x_i - \mu)^T \Sigma^{-1} (x_i - \mu)",
        r"\mu, \Sigma",
        [r"\Sigma positive definite"],
    ),
    "matrix factorisation": (r"\|A - U V^T\|_F^2", "U, V", []),
}


def ours(loss: str, wrt: str, let: list[str]) -> int:
    result = symreg.derive(loss, wrt, let=let)
    assert result.verdict == "proved"
    return len(result.steps)


def theirs(blocks: int) -> object:
    """Ridge on `blocks` sets of data. SymPy's cache is emptied, as a loss is derived once."""
    clear_cache()
    n, d = sympy.symbols("n d", integer=True, positive=True)
    w = sympy.MatrixSymbol("w", d, 1)
    loss = sympy.Symbol("lambda", positive=True) * w.T * w
    for block in range(blocks):
        residual = sympy.MatrixSymbol(f"y{block}", n, 1) - sympy.MatrixSymbol(f"X{block}", n, d) * w
        loss += residual.T * residual
    return sympy.expand(loss.diff(w))


def against_sympy() -> list[tuple[object, ...]]:
    tenfold = " + ".join(rf"\|y_{block} - X_{block} w\|^2" for block in range(10)) + r" + \lambda \|w\|^2"
    shapes = [item for block in range(10) for item in (f"X_{block} in R^(n x d)", f"y_{block} in R^n")]
    positive = [r"\lambda > 0"]
    rivals = {
        "ridge, in Python": (lambda: ours(RIDGE, "w", positive), lambda: theirs(1), 21),
        "ridge on ten sets of data, in Python": (lambda: ours(tenfold, "w", positive + shapes), lambda: theirs(10), 5),
        "ridge, as a whole process": (
            python("-m", "symreg", "derive", RIDGE, "--wrt", "w", "--let", *positive),
            python("-c", SYMPY_RIDGE),
            5,
        ),
    }
    times = {case: race(mine, peer, rounds=rounds) for case, (mine, peer, rounds) in rivals.items()}
    return [(case, duration(mine), duration(peer), f"{peer / mine:.1f}×") for case, (mine, peer) in times.items()]


def main() -> None:
    table("Deriving", ("case", "symreg: every step, proved", "SymPy: the gradient", "ratio"), against_sympy())
    rows = ((name, ours(*case), duration(*race(lambda case=case: ours(*case)))) for name, case in OTHERS.items())
    table("Other losses", ("loss", "steps", "symreg"), rows)


if __name__ == "__main__":
    main()
