"""An array program as Python, in the spelling of one back end."""

from typing import Any

import sympy
from sympy.printing.numpy import NumPyPrinter
from sympy.printing.precedence import PRECEDENCE

from symreg.codegen.backends import Backend
from symreg.codegen.program import MATMUL, Call, Code, Written


class Printer(NumPyPrinter):
    """`like` is the name of an array."""

    def __init__(self, backend: Backend, like: str = "") -> None:
        super().__init__({"fully_qualified_modules": False})
        self._backend, self._like, self._module = backend, like, backend.module

    def _module_format(self, fqn: str, register: bool = True) -> str:
        return fqn.replace("numpy.", f"{self._module}.")

    def _print(self, node: Any, **options: Any) -> str:
        if not (isinstance(node, sympy.Expr) and _is_plain_number(node)) or self._module == self._backend.numbers:
            return super()._print(node, **options)
        self._module = self._backend.numbers
        text = super()._print(node, **options)
        self._module = self._backend.module
        return text

    def parenthesize(self, item: Code, level: int, strict: bool = False) -> str:
        """In Python, a*u @ v is (a*u) @ v."""
        if isinstance(item, Written) and item.args[0].name == MATMUL:
            return f"({self._print(item)})"
        return super().parenthesize(item, level, strict)

    def _as_ordered_terms(self, node: Code, order: Any = None) -> list[Code]:
        """p − y, not −y + p."""
        return sorted(super()._as_ordered_terms(node, order), key=lambda term: term.could_extract_minus_sign())

    def _print_Written(self, node: Written) -> str:
        template, operands = node.args[0].name, node.args[1:]
        tight = len(operands) if template == MATMUL else int(template.startswith("{}"))
        texts = [self.parenthesize(operand, PRECEDENCE["Pow"]) for operand in operands[:tight]]
        return template.format(*texts, *map(self._print, operands[tight:]))

    def _print_Call(self, node: Call) -> str:
        operation, operands = node.args[0].name, list(map(self._print, node.args[1:]))
        spellings = self._backend.spellings
        if "constant" in spellings and operation in _ON_ENTRIES and _is_plain_number(node.args[1]):
            operands[0] = spellings["constant"].format(operands[0], like=self._like)
        template = spellings.get(operation, f"{{module}}.{operation}({{}})")
        filling = [", ".join(operands)] if "{}" in template else operands
        return template.format(*filling, module=self._backend.module, like=self._like)

    def _print_Tuple(self, node: sympy.Tuple) -> str:
        return f"({', '.join(map(self._print, node))}{',' * (len(node) == 1)})"

    def _print_Integer(self, number: Any) -> str:
        """No library has a use for an integer beyond 64 bits."""
        return str(number.p) if abs(number.p) < 2**63 else f"float({str(sympy.Float(number, 17))!r})"

    def _print_Pow(self, node: Any, rational: bool = False) -> str:
        if node.exp.is_Rational and node.exp < 0 and node.exp != -sympy.S.Half:
            return f"1/{self.parenthesize(1 / node, PRECEDENCE['Mul'])}"
        return self._hprint_Pow(node, rational=rational, sqrt="numpy.sqrt")


_ON_ENTRIES = ("abs", "loggamma", "relu", "sigmoid", "sign", "softplus")


def _is_plain_number(node: Code) -> bool:
    """Made of numbers and sizes. Only sizes are known to be positive."""
    return not node.has(Written, Call) and all(symbol.is_positive for symbol in node.free_symbols)
