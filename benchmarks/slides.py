"""Each format of slides, for a usual derivation and for one ten times as long, beside pdflatex on the same deck."""

import shutil
import subprocess
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import symreg
from benchmarks.timing import duration, python, race, table
from symreg import slides

LOSS, LET = r"\|y - Xw\|^2 + \lambda \|w\|^2", r"\lambda > 0"


def main() -> None:
    usual = symreg.derive(LOSS, wrt="w", let=[LET]).derivation
    sizes = (usual, replace(usual, sections=usual.sections * 10))
    with TemporaryDirectory() as name:
        folder = Path(name)

        def format_row(suffix: str) -> list[str]:
            command = python("-m", "symreg", "derive", LOSS, "--wrt", "w", "--let", LET, "-o", folder / f"a{suffix}")
            in_python = [partial(slides.render, derivation, suffix) for derivation in sizes]
            return [suffix, *map(duration, race(*in_python, command, rounds=3))]

        steps = [f"{len(derivation.steps)} steps, in Python" for derivation in sizes]
        table("Slides of ridge", ["format", *steps, "derive -o, cold start"], map(format_row, slides.SUFFIXES))
        if shutil.which("pdflatex"):
            ours = python("-m", "symreg", "derive", LOSS, "--wrt", "w", "--let", LET, "-o", folder / "b.pdf")
            words = ["pdflatex", "-interaction=batchmode", "a.tex"]
            mine, theirs = race(
                ours, partial(subprocess.run, words, cwd=folder, capture_output=True, check=True), rounds=3
            )
            header = ["symreg: derive, prove and typeset", "pdflatex: one pass over the finished .tex", "ratio"]
            table("A PDF deck from a cold start", header, [[duration(mine), duration(theirs), f"{theirs / mine:.1f}"]])


if __name__ == "__main__":
    main()
