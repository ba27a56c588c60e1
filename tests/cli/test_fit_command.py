"""`symreg fit` at the command line."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from symreg.cli import main

SALARIES = str(Path(__file__).parents[2] / "docs" / "examples" / "salaries.csv")
FORMULA = "salary ~ experience + GPA"


def test_json(capsys):
    assert main(["fit", SALARIES, FORMULA, "--json", "--rates", "0.1", "--steps", "5", "--predict", SALARIES]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["coef"] == pytest.approx({"Intercept": 116000, "experience": 2000, "GPA": -10000})
    assert report["stderr"] == {"Intercept": None, "experience": None, "GPA": None}
    assert [run["outcome"] for run in report["descent"]["runs"]] == ["diverged", "unfinished"]
    assert report["predictions"] == pytest.approx([85000, 95000, 105000])


def test_plots(tmp_path):
    assert main(["fit", SALARIES, FORMULA, "--plots", str(tmp_path / "new")]) == 0
    pictures = {path.stem: path.read_bytes()[:4] for path in (tmp_path / "new").iterdir()}
    assert pictures == dict.fromkeys(["pairs", "fit", "residuals", "descent"], b"\x89PNG")


def test_a_missing_file_is_a_bad_call(capsys):
    assert main(["fit", "nowhere.csv", FORMULA]) == 2
    assert capsys.readouterr().err == "symreg: cannot read nowhere.csv: No such file or directory\n"


@pytest.mark.parametrize("formula", [FORMULA, "salary ~ I(experience^1) + abs(GPA)"])
def test_a_plain_fit_waits_for_no_library_that_it_does_not_need(formula):
    script = f"import sys; from symreg.cli import main; main(['fit', {SALARIES!r}, {formula!r}]); print(*sys.modules)"
    words = set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )
    assert "116000" in words
    assert not words & {"pandas", "scipy", "sympy", "formulaic", "matplotlib"}
