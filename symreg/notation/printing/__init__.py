r"""Expressions, statements, claims and shapes as Unicode, LaTeX, Typst and MathML.

The author's symbols, brackets and order are kept, and Unicode and LaTeX read back as the same
expression. `highlight` takes nodes of the thing printed, by identity. A claim is printed without
its assumptions.

>>> from symreg.expr import Mul, Symbol, Transpose, shape
>>> X, beta = Symbol("X", shape("n", "d")), Symbol("beta_hat", shape("d"))
>>> unicode(Mul((Transpose(X), X, beta))), latex(Declaration(beta))
('XᵀXβ̂', '\\hat{\\beta} \\in \\mathbb{R}^d')
"""

from collections.abc import Iterable

from symreg.expr import Expr
from symreg.notation.printing.boxes import render
from symreg.notation.printing.latex_table import LATEX
from symreg.notation.printing.mathml_table import MATHML
from symreg.notation.printing.statements import Declaration, Printable, layout
from symreg.notation.printing.typst_table import TYPST
from symreg.notation.printing.unicode_table import UNICODE, width

__all__ = ["Declaration", "Printable", "columns", "latex", "mathml", "typst", "underline", "unicode", "width"]


def latex(thing: Printable, highlight: Iterable[Expr] = ()) -> str:
    """Without dollar signs."""
    return render(layout(thing, highlight), LATEX)


def typst(thing: Printable, highlight: Iterable[Expr] = ()) -> str:
    """Without dollar signs."""
    return render(layout(thing, highlight), TYPST)


def mathml(thing: Printable, highlight: Iterable[Expr] = (), *, block: bool = False) -> str:
    """A whole <math> element, safe to put in a page. Highlights are coloured and have the class "highlight"."""
    attribute = 'display="block"' if block else 'displaystyle="true"'
    return f"<math {attribute}>{render(layout(thing, highlight), MATHML)}</math>"


def unicode(thing: Printable, highlight: Iterable[Expr] = (), *, marks: tuple[str, str] = ("⟦", "⟧")) -> str:
    """One line, with `marks` around each highlighted node."""
    text = render(layout(thing, highlight, linear=True), UNICODE)
    return text.replace("\x00 ", " \x00").translate({0: marks[0], 1: marks[1]}) if "\x00" in text else text


def columns(thing: Printable, nodes: Iterable[Expr]) -> list[tuple[int, int]]:
    """The terminal columns, from 0 and the end left out, that each visible node has in `unicode(thing)`."""
    nodes = list(nodes)
    plain, marked = unicode(thing), unicode(thing, nodes, marks=("\x00", "\x01"))
    spans, starts, column = [], [], 0
    for character in marked:
        if character == "\x00":
            starts.append(column)
        elif character == "\x01":
            spans.append((starts.pop(), column))
        else:
            column += width(character)
    # A mark inside a script changes how the script is written, so then only the whole is sure.
    return sorted(spans) if column == width(plain) else [(0, width(plain))]


def underline(thing: Printable, nodes: Iterable[Expr]) -> str:
    """The line of ^^^ to print under `unicode(thing)`."""
    spans = columns(thing, nodes)
    end = max((stop for _, stop in spans), default=0)
    return "".join("^" if any(start <= at < stop for start, stop in spans) else " " for at in range(end))
