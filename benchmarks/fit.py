"""From a CSV file to a printed summary, beside pandas with statsmodels: as whole processes, and inside Python."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import polars as pl
import statsmodels.formula.api as smf

import symreg
from benchmarks.lstsq import correlated
from benchmarks.timing import duration, python, race, table

FORMULA = "y ~ " + " + ".join(f"x{index}" for index in range(1, 10))
TRANSFORMED = FORMULA + " + I(x1 ** 2) + x2:x3"
PEER = """
import sys, pandas, statsmodels.formula.api as smf
print(smf.ols(sys.argv[2], pandas.read_csv(sys.argv[1])).fit().summary())
"""


def write_table(path: Path, count: int) -> None:
    X, y = correlated(count, 10)
    pl.DataFrame({"y": y} | {f"x{index}": X[:, index] for index in range(1, 10)}).write_csv(path, float_precision=6)


def measure(path: Path, count: int) -> Iterator[list[str]]:
    write_table(path, count)
    ways = {
        "whole process": (python("-m", "symreg", "fit", path, FORMULA), python("-c", PEER, path, FORMULA)),
        "whole process, with transforms": (
            python("-m", "symreg", "fit", path, TRANSFORMED),
            python("-c", PEER, path, TRANSFORMED),
        ),
        "in Python": (
            lambda: symreg.fit(path, FORMULA).summary(),
            lambda: str(smf.ols(FORMULA, pd.read_csv(path)).fit().summary()),
        ),
    }
    for way, rivals in ways.items():
        ours, theirs = race(*rivals, rounds=3)
        yield [f"{count:,} × 10", way, duration(ours), duration(theirs), f"{theirs / ours:.1f}×"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = (row for count in (150, 200_000, 2_000_000) for row in measure(Path(folder, "table.csv"), count))
        table("A CSV file to a summary", ["size", "run as", "symreg", "pandas and statsmodels", "speed-up"], rows)


if __name__ == "__main__":
    main()
