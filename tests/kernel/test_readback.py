import pytest

from symreg.expr import Claim, Relation
from symreg.notation import read_expression
from symreg.notation.printing import unicode
from symreg.verify.proving import prove
from symreg.verify.readback import simplified

LET = ["X in R^(n x d)", "y in R^n", "w in R^d", "A in R^(d x d)", "W in R^(n x n)", "W diagonal"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (r"\nabla_w \|y - Xw\|^2", "2XᵀXw − 2Xᵀy"),
        (r"\nabla_X \log\det(X^T X)", "2X(XᵀX)⁻¹"),
        (r"\nabla_w^2 (Xw)^T W (Xw)", "2XᵀWX"),
        (r"\nabla_A w^T A w", "wwᵀ"),
        (r"\nabla_w \frac{1}{\|w\|}", "−(1/‖w‖³)w"),
        (r"(A + A^T)^T - A", "Aᵀ"),
    ],
)
def test_it_reads_as_a_person_would_write_it(text, expected):
    read = read_expression(text, let=LET)
    assert unicode(simplified(read.expr, read.assumptions)) == expected


@pytest.mark.parametrize(
    "text",
    [
        r"\nabla_w \|y - Xw\|",
        r"\nabla_w^2 y^T \log(1 + \exp(Xw))",
        r"\nabla_A tr(A^{-1} X^T X) \det(A)",
        r"\frac{\partial}{\partial w_j} w^T A w",
        r"w^T A^T + \frac{w^T}{n}",
        r"diag(w) A diag(A) + A \mathbf{1}",
        r"\nabla_X \|X \odot X\|_F^2",
        r"y w^T - \mathbf{1} w^T A",
    ],
)
def test_it_keeps_the_value(text):
    read = read_expression(text, let=LET)
    assert prove(Claim(Relation("=", read.expr, simplified(read.expr, read.assumptions)), read.assumptions))
