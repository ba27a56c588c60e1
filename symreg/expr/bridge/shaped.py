"""The two things that SymPy has no working class for. Both are only ever around a derivative."""

from typing import Any

import sympy


class Shaped(sympy.MatrixExpr):
    """An unevaluated derivative with its shape, so that it keeps its place in a matrix product or sum."""

    @property
    def content(self) -> Any:
        return self.args[0]

    @property
    def shape(self) -> tuple[Any, Any]:
        return self.args[1], self.args[2]

    def doit(self, **hints: Any) -> "Shaped":
        """SymPy's arithmetic calls this unasked, and its matrix derivatives can be wrong."""
        return self

    def _entry(self, i: Any, j: Any, **options: Any) -> Any:
        return sympy.matrices.expressions.matexpr.MatrixElement(self, i, j)

    def _sympystr(self, printer: Any) -> str:
        return printer._print(self.content)

    def _latex(self, printer: Any) -> str:
        return rf"\left({printer._print(self.content)}\right)"


class EvaluatedAt(sympy.Expr):
    """EvaluatedAt(expression, (symbol,), (point,)): Subs, which SymPy has only for scalar symbols."""

    is_commutative = True

    def doit(self, **hints: Any) -> "EvaluatedAt":
        return self

    def _latex(self, printer: Any) -> str:
        return printer._print_Subs(self)
