"""Generated functions as a module that needs only NumPy and SciPy: the routines that they call are copied in."""

import ast
import inspect
from collections.abc import Iterable
from functools import cache

from symreg.codegen import routines, standalone
from symreg.codegen.program import Function

_IMPORTS = {
    "Any": "from typing import Any",
    "np": "import numpy as np",
    "scipy": "import scipy.linalg",
    "expit": "from scipy.special import expit",
}


def module(functions: Iterable[Function]) -> str:
    body = "\n\n".join(function.source for function in functions)
    names = _names_needed(body)
    imports = "\n".join(line for name, line in _IMPORTS.items() if name in names)
    copies = [text for name, text in _definitions().items() if name in names]
    return "\n\n\n".join(filter(None, [imports, *copies, body]))


def _names_needed(code: str) -> set[str]:
    """Those in the code, and in all the definitions that it leads to."""
    names: set[str] = set()
    waiting = [code]
    while waiting:
        new = {node.id for node in ast.walk(ast.parse(waiting.pop())) if isinstance(node, ast.Name)} - names
        waiting += [text for name, text in _definitions().items() if name in new]
        names |= new
    return names


@cache
def _definitions() -> dict[str, str]:
    """The text of each function, class and constant."""
    found: dict[str, str] = {}
    for text in map(inspect.getsource, (standalone, routines)):
        for node in ast.parse(text).body:
            match node:
                case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
                    found.setdefault(name, "\n".join(text.splitlines()[node.lineno - 1 : node.end_lineno]))
    return found
