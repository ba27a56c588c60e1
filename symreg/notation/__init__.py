"""Reading LaTeX, Unicode and NumPy-style text into expressions, with one grammar."""

from symreg.notation.knowledge import LAYOUTS
from symreg.notation.names import Head, head_of
from symreg.notation.reading import Formula, read_assumptions, read_claim, read_expression, steps_of
from symreg.notation.rows import parse
from symreg.notation.scope import Reading, Scope, Step
from symreg.notation.syntax import Link, Mark, Node, ReadError, Row, is_zero, nodes

__all__ = [
    "LAYOUTS",
    "Formula",
    "Head",
    "Link",
    "Mark",
    "Node",
    "ReadError",
    "Reading",
    "Row",
    "Scope",
    "Step",
    "head_of",
    "is_zero",
    "nodes",
    "parse",
    "read_assumptions",
    "read_claim",
    "read_expression",
    "steps_of",
]
