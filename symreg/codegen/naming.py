"""The names in generated code. Each comes from the tables here, never from the user's text."""

from collections.abc import Iterable
from itertools import count, product
from string import ascii_letters

import sympy

from symreg.codegen.indexed import Term
from symreg.expr import Dim
from symreg.notation.printing.names import GREEK

_STEMS = [*ascii_letters, *(name for name in GREEK if name != "lambda"), "lam"]
_ENDINGS = ["", *(f"_{ending}" for ending in ("hat", "bar", "tilde", "star", *"0123456789"))]
_OURS = {stem + ending: stem + ending for stem, ending in product(_STEMS, _ENDINGS)}
_SPELLINGS = {letter: name for name, letter in GREEK.items()} | {"lamda": "lambda"}


def keyword(name: str) -> str:
    r"""What a symbol is called in Python: λ, \lambda and lambda are all lam."""
    stem, mark, ending = name.replace("\\", "").replace("{", "").replace("}", "").partition("_")
    stem = _SPELLINGS.get(stem, stem)
    return ("lam" if stem == "lambda" else stem) + mark + ending


class CodeNames:
    """A variable for each symbol and each size."""

    def __init__(self, symbols: Iterable[str], sizes: Iterable[str]) -> None:
        self._spare = (f"a{number}" for number in count(1))
        self._taken: set[str] = set()
        self.symbols = {name: sympy.Symbol(self._choose(name)) for name in symbols}
        self.sizes = {name: sympy.Symbol(self._choose(name), positive=True) for name in sizes}

    def _choose(self, name: str) -> str:
        chosen = _OURS.get(keyword(name))
        if chosen is None or chosen in self._taken:
            chosen = next(self._spare)
        self._taken.add(chosen)
        return chosen

    def size(self, size: Dim) -> Term:
        return sympy.Add(*(times * sympy.prod(self.sizes[name] for name in names) for names, times in size.terms))
