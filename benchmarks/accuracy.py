"""Correct digits on NIST's eleven certified regressions: `python -m benchmarks.accuracy FOLDER`.

The sets are at https://www.itl.nist.gov/div898/strd/lls/lls.shtml. FOLDER holds each as NAME.csv, with y first, and
certified.json, which gives each NAME its "coef" (a list of strings) and says whether it has an "intercept".
"""

import json
import math
import sys
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import numpy as np
import scipy.linalg
from flint import fmpq, fmpq_mat

import symreg
from benchmarks.timing import table

MOST_DIGITS = 15  # all that NIST certifies

Dataset = tuple[str, list[list[str]], list[int], list[str]]  # name, rows, index of each coefficient, certified values


def datasets(folder: Path) -> Iterator[Dataset]:
    for index in folder.glob("certified.json"):
        for name, facts in sorted(json.loads(index.read_text()).items()):
            rows = [line.split(",") for line in (folder / f"{name}.csv").read_text().split()[1:]]
            first = int(not facts["intercept"])
            yield name, rows, list(range(first, first + len(facts["coef"]))), facts["coef"]


def digits(values: Sequence[float | Fraction], certified: Sequence[str]) -> str:
    error = max(abs(Fraction(value) / Fraction(right) - 1) for value, right in zip(values, certified, strict=True))
    return f"{min(MOST_DIGITS, max(0, -math.log10(error or 1e-99))):.1f}"


def exact_solution(X: np.ndarray, y: np.ndarray) -> list[Fraction]:
    A, b = (fmpq_mat([[fmpq(*value.as_integer_ratio()) for value in row] for row in M]) for M in (X, y[:, None]))
    return [Fraction(str(value)) for value in (A.transpose() * A).solve(A.transpose() * b).entries()]


def measure(name: str, rows: list[list[str]], indices: list[int], certified: list[str]) -> list[str]:
    text = {f"x{index}" if index else "y": column for index, column in enumerate(zip(*rows, strict=True))}
    data = np.array(rows, dtype=float)
    y, is_polynomial = data[:, 0], len(text) == 2
    X = data[:, 1:] ** np.array(indices) if is_polynomial else np.column_stack([np.ones(len(y)), data[:, 1:]])
    terms = f"poly(x1, {indices[-1]}, raw=True)" if is_polynomial else "."
    formula = f"y ~ {terms}" + (" - 1" if indices[0] else "")
    results = [
        exact_solution(X, y),
        symreg.lstsq(X, y),
        symreg.fit(text, formula).coef.values(),
        symreg.fit(text, formula, exact=True).coef.values(),
        np.linalg.lstsq(X, y)[0],
        scipy.linalg.lstsq(X, y, lapack_driver="gelsy")[0],
        np.linalg.inv(X.T @ X) @ X.T @ y,
    ]
    return [name, *(digits(result, certified) for result in results)]


def main() -> None:
    found = list(datasets(Path(sys.argv[1]))) if len(sys.argv) == 2 else []
    if not found:
        print(__doc__)
        return
    header = [
        "set",
        "exact solution of the float64 design",
        "`lstsq`",
        "`fit`",
        "`fit --exact`",
        "NumPy",
        "SciPy gelsy",
    ]
    table("Correct digits of the worst coefficient", [*header, "explicit inverse"], (measure(*data) for data in found))


if __name__ == "__main__":
    main()
