"""Array operations as Python functions, through `sympy.lambdify` with a printer of our own."""

import inspect
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import scipy.special
import sympy
from sympy.core.symbol import Str
from sympy.printing.numpy import NumPyPrinter
from sympy.printing.precedence import PRECEDENCE

from symreg.codegen import routines
from symreg.errors import SymregError

Code = Any  # a SymPy expression whose symbols stand for arrays, and whose arithmetic acts on entries

_NAMESPACE = {"np": np, "expit": scipy.special.expit} | {name: getattr(routines, name) for name in routines.__all__}
_MATMUL = "{} @ {}"
_FREE = re.compile(r"\{\}(\.T|\[[:, None]*\])")  # views, which cost nothing and read best in place


class _Written(sympy.Expr):
    """A template from this package, and the operands that fill it."""

    is_commutative = True
    is_number = False


def written(template: str, *operands: Code) -> Code:
    return _Written(Str(template), *operands)


def call(function: str, *arguments: Code) -> Code:
    return written(f"{function}({', '.join(['{}'] * len(arguments))})", *arguments)


def matmul(left: Code, right: Code) -> Code:
    return written(_MATMUL, left, right)


class _Printer(NumPyPrinter):
    def _module_format(self, fqn: str, register: bool = True) -> str:
        return fqn.replace("numpy.", "np.")

    def parenthesize(self, item: Code, level: int, strict: bool = False) -> str:
        """In Python, a*u @ v is (a*u) @ v."""
        if isinstance(item, _Written) and item.args[0].name == _MATMUL:
            return f"({self._print(item)})"
        return super().parenthesize(item, level, strict)

    def _as_ordered_terms(self, node: Code, order: Any = None) -> list[Code]:
        """p − y, not −y + p."""
        return sorted(super()._as_ordered_terms(node, order), key=lambda term: term.could_extract_minus_sign())

    def _print__Written(self, node: _Written) -> str:
        template, operands = node.args[0].name, node.args[1:]
        tight = len(operands) if template == _MATMUL else int(template.startswith("{}"))
        texts = [self.parenthesize(operand, PRECEDENCE["Pow"]) for operand in operands[:tight]]
        return template.format(*texts, *map(self._print, operands[tight:]))

    def _print_Integer(self, number: Any) -> str:
        """NumPy has no use for an integer beyond 64 bits."""
        return str(number.p) if abs(number.p) < 2**63 else f"np.float64({str(sympy.Float(number, 17))!r})"

    def _print_Pow(self, node: Any, rational: bool = False) -> str:
        if node.exp.is_Rational and node.exp < 0 and node.exp != -sympy.S.Half:
            return f"1/{self.parenthesize(1 / node, PRECEDENCE['Mul'])}"
        return self._hprint_Pow(node, rational=rational, sqrt="np.sqrt")


class Function(NamedTuple):
    run: Callable[..., Any]
    parameters: tuple[str, ...]
    source: str

    def __call__(self, values: Mapping[str, Any], own: Mapping[str, Any] | None = None) -> Any:
        """Overflow and 0/0 give infinity and NaN in silence: callers look at the result."""
        with np.errstate(all="ignore"):
            return self.run(*(own[name] if own and name in own else values[name] for name in self.parameters))


def compiled(name: str, parameters: Sequence[Code], result: Code, given: Sequence[tuple[Code, Code]] = ()) -> Function:
    """`given` defines further variables, each from the parameters and those before it. Unused ones are left out."""
    if result.has(sympy.zoo, sympy.nan, sympy.I, sympy.oo):
        raise SymregError("the formula is not defined: it divides by 0, or takes the root or logarithm of a negative")
    steps, result = _shared_steps(result)
    for variable, value in reversed(given):
        if any(code.has(variable) for code in (result, *(step for _, step in steps))):
            steps.insert(0, (variable, value))
    printer = _Printer({"fully_qualified_modules": False})
    options = {"printer": printer, "cse": lambda _: (steps, result), "use_imps": False, "docstring_limit": 0}
    run = sympy.lambdify(list(parameters), result, [_NAMESPACE], **options)
    source = inspect.getsource(run).replace(run.__name__, name, 1)
    return Function(run, tuple(parameter.name for parameter in parameters), source)


def _shared_steps(result: Code) -> tuple[list[tuple[Code, Code]], Code]:
    """Assignments that compute each repeated array once."""
    uses: Counter[Code] = Counter()
    steps: dict[Code, tuple[Code, Code]] = {}

    def tally(node: Code) -> None:
        uses[node] += 1
        if uses[node] == 1 or not _is_work(node):
            for part in node.args:
                tally(part)

    def rewrite(node: Code) -> Code:
        if node in steps:
            return steps[node][0]
        new = node.func(*map(rewrite, node.args)) if node.args else node
        if uses[node] < 2 or not _is_work(node):
            return new
        steps[node] = sympy.Symbol(f"t{len(steps) + 1}"), new
        return steps[node][0]

    tally(result)
    rewritten = rewrite(result)
    return list(steps.values()), rewritten


def _is_work(node: Code) -> bool:
    if isinstance(node, _Written):
        return not _FREE.fullmatch(node.args[0].name)
    return (node.is_Add or node.is_Function) and node.has(_Written)
