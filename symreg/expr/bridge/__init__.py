"""Expressions to and from SymPy. Importing this package imports SymPy.

Only SymPy's notation crosses the bridge. Shapes are checked again on the way in, and nothing that
could be a derivative is ever evaluated by SymPy on the way out.
"""

from symreg.expr.bridge.inward import SympyReader, from_sympy
from symreg.expr.bridge.names import UnsupportedError, is_sympy
from symreg.expr.bridge.outward import to_sympy

__all__ = ["SympyReader", "UnsupportedError", "from_sympy", "is_sympy", "to_sympy"]
