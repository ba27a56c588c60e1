"""A repair changes no more of the author's text than it must."""

import pytest

from symreg.api.page import repaired
from symreg.api.page.fields import Document
from symreg.errors import SymregError


@pytest.mark.parametrize(
    ("kind", "text", "old", "new"),
    [
        ("txt", "∇_w ‖y − Xw‖² = 2Xᵀ(Xw + y)   (chain rule)", "+ y", "− y"),
        ("txt", "grad(norm(y - X@w)**2, w) = 2 * X.T @ (X@w + y)", "+ y", "- y"),
        ("txt", "d/dw (lambda w^T w) = lambda w", "= lambda", "= 2 lambda"),
        ("md", r"$$\nabla_w \|y - Xw\|^2 = 2 X^T \left[ Xw + y \right]$$", "+ y", "- y"),
        ("tex", r"\newcommand{\T}{^\top} \[ \nabla_w \|y - Xw\|^2 = 2X\T X w - X\T y \]", "- X\\T y", "- 2 X\\T y"),
        ("tex", "\\begin{align} (a + b)^2 &= a^2 + b^2 \\\\\n &\\quad - 2ab \\end{align}", "- 2ab", "+ 2ab"),
    ],
)
def test_only_the_mistake_is_retyped(kind, text, old, new):
    assert repaired(Document(text, kind), 0) == text.replace(old, new)


@pytest.mark.parametrize(
    ("document", "entry"),
    [(Document("(a + b)^2 = a^2 - 2ab + b^2", hints=True), 0), (Document("ab = ba"), 0), (Document("ab = -ba"), 5)],
)
def test_there_is_none_with_hints_only_or_without_a_mistake(document, entry):
    with pytest.raises(SymregError):
        repaired(document, entry)
