"""An array program: assignments and a result, in operations that belong to no library."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

import sympy
from sympy.core.symbol import Str

from symreg.errors import SymregError

Code = Any  # a SymPy expression whose symbols stand for arrays, and whose arithmetic acts on entries

MATMUL = "{} @ {}"
_FREE = re.compile(r"\{\}(\.T|\[[:, None]*\])|[^{}]*")  # views and literals, which cost nothing and read best in place


class _Operation(sympy.Expr):
    is_commutative = True
    is_number = False


class Written(_Operation):
    """Python that means the same in every library, as a template from this package and the operands that fill it."""


class Call(_Operation):
    """The name of an operation, which `backends` spells, and its operands."""


def written(template: str, *operands: Code) -> Code:
    return Written(Str(template), *operands)


def call(operation: str, *operands: Code, **options: object) -> Code:
    return Call(Str(operation), *operands, *(written(f"{name}={value!r}") for name, value in options.items()))


def matmul(left: Code, right: Code) -> Code:
    return written(MATMUL, left, right)


def transposed(code: Code) -> Code:
    return code.args[1] if code.args[:1] == (Str("{}.T"),) else written("{}.T", code)


class Program(NamedTuple):
    name: str
    parameters: tuple[Code, ...]
    opening: tuple[tuple[Code, Code], ...]  # assignments that read the parameters: diagonals and sizes
    steps: tuple[tuple[Code, Code], ...]
    result: Code


def program(
    name: str,
    parameters: Sequence[Code],
    result: Code,
    given: Sequence[tuple[Code, Code]] = (),
    called: Mapping[Code, Code] | None = None,
) -> Program:
    """`given` defines further variables, each from the parameters and those before it. Unused ones are left out.

    `called` has the variable for each value that the author gave a name.
    """
    if result.has(sympy.zoo, sympy.nan, sympy.I, sympy.oo):
        raise SymregError("the formula is not defined: it divides by 0, or takes the root or logarithm of a negative")
    steps, result = _shared_steps(result, called or {})
    opening: list[tuple[Code, Code]] = []
    for variable, value in reversed(given):
        if any(code.has(variable) for code in (result, *(step for _, step in opening + steps))):
            opening.insert(0, (variable, value))
    return Program(name, tuple(parameters), tuple(opening), tuple(steps), result)


def _shared_steps(result: Code, called: Mapping[Code, Code]) -> tuple[list[tuple[Code, Code]], Code]:
    """Assignments that compute each repeated or named array once."""
    result, temporaries = _with_one_orientation(result), (sympy.Symbol(f"t{number}") for number in count(1))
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
        if not (_is_work(node) and uses[node] > 1) and not (node in called and node.args):
            return new
        steps[node] = called[node] if node in called else next(temporaries), new
        return steps[node][0]

    tally(result)
    rewritten = rewrite(result)
    return list(steps.values()), rewritten


def _with_one_orientation(result: Code) -> Code:
    """B @ A.T as (A @ B.T).T, where that is computed anyway."""
    products = sorted(
        (node for node in result.atoms(Written) if node.args[0].name == MATMUL), key=sympy.default_sort_key
    )
    turned: dict[Code, Code] = {}
    for node in products:
        other = matmul(transposed(node.args[2]), transposed(node.args[1]))
        if other in products and other != node and node not in turned:
            turned[other] = written("{}.T", node)
    return result.xreplace(turned)


def _is_work(node: Code) -> bool:
    if isinstance(node, Written):
        return not _FREE.fullmatch(node.args[0].name)
    return isinstance(node, Call) or ((node.is_Add or node.is_Function) and node.has(_Operation))
