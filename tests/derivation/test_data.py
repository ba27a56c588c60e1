"""A deck that ends with the fit on a table."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import symreg
from symreg.cli import main

SQUARES = r"\|y - Xw\|^2"
TABLE = {"size": [0, 1, 2, 3], "town": list("abab"), "age": [1, 0, 0, 2], "rent": [4, 3, 5, 13]}  # 1 + 2·size + 3·age


@pytest.mark.parametrize(
    ("loss", "wrt", "options", "fitted"),
    [
        (SQUARES, "w", {}, [1, 2, 3]),
        (r"\sum_i (y_i - w^T x_i - b)^2", "w, b", {}, [2, 3, 1]),
        (SQUARES, "w", {"use": {"X": "size", "y": "age"}}, [6 / 14]),
        (SQUARES + r" + \lambda w^T w", "w", {"use": {"X": ["1"], "lambda": 1}}, [5]),
        (r"\sum_i (y_i - a - b x_i)^2", "a, b", {"use": {"x": "size"}}, [1.9, 2.9]),
        (r"\prod_i N(x_i | m, s^2)", "m, s^2", {"maximise": True, "use": {"x": "size"}}, [1.5, 1.25]),
        (r"\|Xu\|^2", "u", {"subject_to": "u^T u = 1", "maximise": True, "use": {"X": "size"}}, [1]),
    ],
)
def test_the_fit(loss, wrt, options, fitted):
    assert_allclose(np.hstack(symreg.derive(loss, wrt, data=TABLE, **options).fitted), fitted)


@pytest.mark.parametrize("suffix", [".tex", ".md", ".html"])
def test_the_deck_says_what_was_fitted_and_still_passes_the_check(tmp_path, suffix):
    data, deck = tmp_path / "flats.csv", tmp_path / f"deck{suffix}"
    data.write_text("Rents\n\n<b>$a=1$|&;rent\n0;1,5\n1;3,5\n;7\n2;5,5\n", encoding="utf-8")
    assert main(["derive", SQUARES, "--wrt", "w", "--data", str(data), "-o", str(deck)]) == 0
    last = deck.read_text(encoding="utf-8").partition("The fit on flats.csv")[2]
    assert "3 rows, and 1 more with a blank cell" in last and "intercept" in last and "<b>" not in last
    assert "1.5" in last.replace("\\", "")
    assert suffix == ".html" or main(["check", str(deck)]) == 0


def test_the_table_is_never_overwritten(tmp_path):
    data = tmp_path / "table.md"
    data.write_text("x,y\n1,2\n2,5\n")
    with pytest.raises(symreg.SymregError, match="is also an input"):
        symreg.derive(SQUARES, "w", data=data).save(data)


@pytest.mark.parametrize(
    ("loss", "options", "message"),
    [
        (SQUARES + r" + \lambda w^T w", {}, "--use lambda="),
        (r"\sum_i (y_i - w x_i)^2", {}, "say which columns"),
        (SQUARES, {"use": {"Z": "age"}}, "those are X, y"),
        (SQUARES, {"use": {"y": "age, rent"}}, "is one column"),
        (SQUARES, {"use": {"y": "price"}}, "price"),
        (SQUARES, {"let": "w >= 0"}, "needs a closed form"),
        ("w^T A w - y^T w", {}, "is a square matrix"),
        (SQUARES, {"data": None, "use": {"y": "age"}}, "name the table"),
    ],
)
def test_what_cannot_be_fitted_is_named(loss, options, message):
    with pytest.raises(symreg.SymregError, match=message):
        symreg.derive(loss, "w", **{"data": TABLE} | options)


def test_a_table_without_names_is_refused(tmp_path):
    (tmp_path / "bare.csv").write_text("1,2\n3,4\n")
    with pytest.raises(symreg.SymregError, match="no row of column names"):
        symreg.derive(SQUARES, "w", data=tmp_path / "bare.csv")
