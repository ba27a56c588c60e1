"""What the kernel accepts and what it must not, with no sampling to fall back on."""

from pathlib import Path

import pytest

from symreg.notation import read_claim
from symreg.verify.proving import prove

PROVABLE = (Path(__file__).parent / "provable.txt").read_text(encoding="utf-8").splitlines()[1:]

FALSE = [
    r"\det(A) = 0 \implies \nabla_A \det(A) = 0 ## A in R^(n x n)",
    r"\nabla_x \|x\|^2 = 0 \implies x = a ## x in R^n; a in R^n",
    r"\frac{\partial}{\partial w_j} \sum_j w_j^2 = 2 \sum_j w_j ## w in R^n",
    r"|x_2| = x_2 ## x in R^n; x_1 > 0",
    r"|A_{ij}| = A_{ij} ## A positive definite",
    r"|b| = b ## a in R; b in R; a^2 b \ge 0",
    r"\sqrt{a^2 b^2} = a b ## a in R; b in R",
    r"\sum_i x_i \neq 0 ## x in R^n; x_i \neq 0",
    r"a x = 0 \implies x = 0 ## a \ge 0; x in R^n",
    r"(X^T X + \lambda I) w = 0 \implies w = 0 ## X in R^(n x d); w in R^d; \lambda \ge 0",
    r"x_1 = 0 \implies x = 0 ## x in R^n",
    r"X^T X \succ 0 ## X in R^(n x d)",
    r"\|Xv\|^2 > 0 ## X in R^(n x d); v in R^d; v \neq 0",
    r"v_i^2 > 0 ## v in R^n; v \neq 0",
    r"AB \succeq 0 ## A positive definite; B positive definite",
    r"I + A \succ 0 ## A in R^(n x n); A^T = -A",
    r"u^T v \ge \|u\| \|v\| ## u in R^n",
    r"a^2 = b^2 \implies a = b ## a in R; b in R",
    r"\det(-A) = \det(A) ## A in R^(n x n)",
    r"\det(AB) = \det(BA) ## A in R^(n x d); B in R^(d x n)",
    r"\prod_i (x_i + y_i) = \prod_i x_i + \prod_i y_i ## x in R^n; y in R^n",
    r"vec(A) = vec(A^T) ## A in R^(n x d)",
    r"A \otimes B = B \otimes A ## A in R^(n x n); B in R^(n x n)",
    r"\begin{bmatrix} 1 \\ x \end{bmatrix} = \begin{bmatrix} x \\ 1 \end{bmatrix} ## x in R^n",
    r"(A^2)^{1/2} = A ## A symmetric",
    r"U U^T = I ## U in R^(n x d); U^T U = I",
]


def is_proved(line):
    text, _, let = line.partition("##")
    return all(map(prove, read_claim(text, let=[item for item in let.split(";") if item.strip()]).claims))


@pytest.mark.parametrize("line", PROVABLE)
def test_proved(line):
    assert is_proved(line)


@pytest.mark.parametrize("line", FALSE)
def test_never_proved(line):
    assert not is_proved(line)
