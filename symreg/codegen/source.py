"""Array programs as a module that runs alone: they check their shapes, and the helpers that they call are copied in."""

import ast
import inspect
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

import sympy

from symreg.codegen import portable
from symreg.codegen.arguments import stored_axes
from symreg.codegen.backends import Backend
from symreg.codegen.compiler import Compiler
from symreg.codegen.printing import Printer
from symreg.codegen.program import Program
from symreg.expr import Dim, Symbol

_WIDTH = 100


def module(compiler: Compiler, programs: Sequence[Program], backend: Backend, notes: Mapping[str, str] = {}) -> str:
    """`notes` has the docstrings: each under the name of its function, and that of the module under ""."""
    symbols = {compiler.names.symbols[symbol.name]: symbol for symbol in (*compiler.unknowns, *compiler.data)}
    shapes = {
        name.name: tuple(_size(compiler, size) for size in stored_axes(symbol, compiler.diagonal))
        for name, symbol in symbols.items()
    }
    functions = ["\n".join(_function(each, compiler, symbols, backend, notes.get(each.name))) for each in programs]
    definitions = {
        **backend.definitions,
        **{name: re.sub(r"\bnp\.", f"{backend.module}.", text) for name, text in _helpers().items()},
    }
    names = _names_needed(functions, definitions)
    needed = [text for name, text in definitions.items() if name in names]
    imports = "\n".join(text for text in needed if not text.startswith("def "))
    table = "SHAPES = " + repr(shapes).replace("'", '"')
    head = "\n\n".join(filter(None, [_docstring(notes[""]) if "" in notes else "", imports, table]))
    return "\n\n\n".join([head, *functions, *(text for text in needed if text.startswith("def "))]) + "\n"


def _size(compiler: Compiler, size: Dim) -> int | str:
    return str(compiler.names.size(size)) if size.literal is None else size.literal


def _docstring(text: str) -> str:
    """The text may hold a user's names, which must stay text."""
    printable = "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)
    return '"""' + printable.replace("\\", "\\\\").replace('"', '\\"') + '"""'


def _function(
    program: Program, compiler: Compiler, symbols: Mapping[sympy.Symbol, Symbol], backend: Backend, note: str | None
) -> Iterator[str]:
    arrays = [parameter.name for parameter in program.parameters if parameter in symbols]
    text = Printer(backend, arrays[0] if arrays else "arrays(0)[0]").doprint
    yield f"def {program.name}({', '.join(parameter.name for parameter in program.parameters)}):"
    if note:
        yield f"    {_docstring(note)}"
    if arrays:
        yield f"    {', '.join(arrays)}{',' * (len(arrays) == 1)} = arrays({', '.join(arrays)})"
        diagonals = (p for p in program.parameters if p in symbols and symbols[p].name in compiler.diagonal)
        yield from (f"    {matrix} = diagonal({matrix})" for matrix in diagonals if symbols[matrix].shape.is_square)
        yield f"    check_shapes({', '.join(f'{name}={name}' for name in arrays)})"
    for variable, value in (*(step for step in program.opening if step[0] not in symbols), *program.steps):
        yield f"    {variable} = {text(value)}"
    result = text(program.result)
    if isinstance(program.result, sympy.Tuple) and len(result) > _WIDTH:
        yield from ("    return (", *(f"        {text(part)}," for part in program.result), "    )")
    else:
        yield f"    return {result}"


def _names_needed(functions: Sequence[str], definitions: Mapping[str, str]) -> set[str]:
    """Those in the functions, and in all the definitions that they lead to."""
    names: set[str] = set()
    waiting = list(functions)
    while waiting:
        new = {node.id for node in ast.walk(ast.parse(waiting.pop())) if isinstance(node, ast.Name)} - names
        waiting += [text for name, text in definitions.items() if name in new]
        names |= new
    return names


@cache
def _helpers() -> dict[str, str]:
    own = (
        item for item in vars(portable).values() if inspect.isfunction(item) and item.__module__ == portable.__name__
    )
    return {function.__name__: inspect.getsource(function).rstrip() for function in own}
