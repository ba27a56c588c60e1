import pytest

import symreg
from symreg.api.presenting import save_slides

NOTES = r"""
\section{The gradient}
Let $X \in \mathbb{R}^{n \times d}$, $y \in \mathbb{R}^n$ and $w \in \mathbb{R}^d$.
\begin{align*}
L(w) &= \|y - Xw\|^2 \\
     &= y^T y - y^T X w - w^T X^T y + w^T X^T X w \\
     &= y^T y - 2 y^T X w + w^T X^T X w && \text{a scalar is its own transpose}
\end{align*}
\[ \nabla_w L(w) = -2 X^T y + 2 X^T X w \]
Setting the gradient to zero gives
\[ X^T X w = X^T y \]
"""


def checked(folder, text):
    (folder / "least_squares.tex").write_text(text, encoding="utf-8")
    return symreg.check_file(folder / "least_squares.tex")


def test_a_document_keeps_its_headings_remarks_and_notation(tmp_path):
    path = save_slides(checked(tmp_path, NOTES), tmp_path / "deck.tex")
    deck = path.read_text(encoding="utf-8")
    assert r"\title{Least squares}" in deck and "{The gradient}" in deck
    assert r"&= y^T y - \alert<3>{2 y^T X w} + w^T X^T X w" in deck
    assert r"\why{a scalar is its own transpose}" in deck
    assert r"\implies & X^T X w = X^T y" in deck
    assert symreg.check_file(path).verdict == "proved"


def test_a_wrong_step_gets_no_slides(tmp_path):
    with pytest.raises(symreg.SymregError, match=r"least_squares.tex:9: this step is refuted"):
        save_slides(checked(tmp_path, NOTES.replace("= -2 X^T y", "= 2 X^T y")), tmp_path / "deck.tex")
    assert not (tmp_path / "deck.tex").exists()


def test_a_line_that_could_not_be_checked_is_named(tmp_path):
    report = checked(tmp_path, NOTES + r"\[ \nabla_w^2 L(w) = 2 X^T \frobnicate{X} \]")
    deck = save_slides(report, tmp_path / "deck.html").read_text(encoding="utf-8")
    assert "Line 12 of least_squares.tex could not be checked" in deck


def test_the_document_itself_is_never_overwritten(tmp_path):
    with pytest.raises(symreg.SymregError, match="is also an input"):
        save_slides(checked(tmp_path, NOTES), tmp_path / "least_squares.tex")
    assert (tmp_path / "least_squares.tex").read_text(encoding="utf-8") == NOTES
