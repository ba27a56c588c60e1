import subprocess
import sys

import pytest
import sympy

import symreg

QUADRATIC = r"\nabla_x x^T A x = 2Ax"


def test_only_a_proved_claim_is_true():
    assert symreg.check(QUADRATIC, let=["A symmetric"])
    assert symreg.check(QUADRATIC, let="A symmetric")
    assert not symreg.check(QUADRATIC)
    assert not symreg.check("A = = B")


def test_the_counterexample_is_sympy_and_refutes_the_claim():
    result = symreg.check(QUADRATIC, let=["A in R^(n x n)", "x in R^n"])
    A, x, n = (result.counterexample[name] for name in ("A", "x", "n"))
    assert (result.verdict, result.mistake) == ("refuted", "needs-assumption")
    assert A.shape == (n, n) == (2, 2)
    assert (A + A.T) * x != 2 * A * x
    assert {name: str(shape) for name, shape in result.shapes.items()} == {"A": "n×n", "x": "n×1"}


def test_the_repair_and_the_conditions_can_be_checked_in_turn():
    assert symreg.check(symreg.check(QUADRATIC).repair)
    conditions = symreg.check("(AB)^{-1} = B^{-1} A^{-1}").conditions
    assert symreg.check("det(B) != 0", let=conditions).verdict in ("proved", "tested")
    assert symreg.check("det(B) != 0").verdict == "refuted"


def test_a_chain_speaks_of_its_first_wrong_link():
    result = symreg.check("(x + y)^T (x + y) = x^T x + 2 x^T y + y^T y = x^T x - 2 x^T y + y^T y")
    assert [link.verdict for link in result.links] == ["proved", "refuted"]
    assert (result.verdict, result.mistake) == ("refuted", "sign")


def test_sympy_sides():
    n = sympy.Symbol("n", integer=True, positive=True)
    A, B = sympy.MatrixSymbol("A", n, n), sympy.MatrixSymbol("B", n, n)
    assert symreg.check(sympy.Trace(A * B), sympy.Trace(B * A))
    assert symreg.check(A * B, B * A).mistake == "order"
    assert symreg.check(A.T, A, let=["A symmetric"])


def test_let_given_by_position_is_a_clear_error():
    with pytest.raises(symreg.SymregError, match="let="):
        symreg.check(QUADRATIC, ["A symmetric"])


def test_a_notebook_gets_mathml_and_no_markup_from_the_claim():
    assert "<math" in symreg.check(QUADRATIC)._repr_html_()
    assert "<img" not in symreg.check("<img src=x> = = 1")._repr_html_()


def test_checking_a_claim_imports_no_heavy_library():
    heavy = ("sympy", "numpy", "scipy", "jinja2", "rich", "pebble", "markdown_it")
    script = (
        f"import sys; from symreg.cli import main; main(['check', 'AB = BA']); print(*{set(heavy)} & {{*sys.modules}})"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, encoding="utf-8", check=True)
    assert done.stdout.startswith("refuted")
    assert done.stdout.splitlines()[-1] == ""
