"""What a whole text without markup shows of how its author types names: err for one name, and xi for an entry of x."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize

from symreg.notation.vocabulary import SPELLED

_DEFINED = re.compile(r"^[ \t]*+([A-Za-z]{3,}+)[ \t]*+(?:\([^()\n]*+\)[ \t]*+)?:?=(?![=>])", re.M)
_SCRIPTED = re.compile(r"(?<![\w\\])([A-Za-z]{3,}+)(?:[ᵀ²]|\^[{T2(\\]|\.T\b)")
_ACCENTED = re.compile(r"(?![TtWwCc]hat)[A-Za-z](?:hat|bar|tilde)")
_SUM = re.compile(r"(?:\bsum|[Σ∑])(?:_[{(]?\s*([ijk])(?![a-z])|([ᵢⱼₖ])|(?=\s*\(|\s+(?:[A-Za-z]i)++\b))")
_ENTRY = re.compile(r"([A-Za-hl-z])([ijk]{1,2})")
# xi, Aij, xiyi and bxi. The ξ of xi_i has its subscript already.
_ENTRIES = re.compile(
    r"(?<![A-Za-z_\\])(?<!_\{)(?:[A-Za-z](?=[a-z][ij]))??(?:[A-Za-hl-z][ijk]{1,2})++(?![A-Za-z_\dᵢⱼₖ])"
)
_WORDS = frozenset({*SPELLED, "ok", "Ok", "hi", "Hi"} - {"xi", "pi"})
_SUBSCRIPTED = re.compile(r"\b[A-Za-z](?:_\{?[ijk]|[ᵢⱼₖ])")
_GREEK = {"pi": re.compile(r"(?:[24][ *·]*|sqrt\W*)pi\b|\bpi_|\\pi\b|π"), "xi": re.compile(r"\bxi_|\\xi\b|ξ")}
_CODE = re.compile(r"@|\b(?:np|jnp|torch)\.")  # where xi is a name like any other


class BareNames(NamedTuple):
    names: frozenset[str] = frozenset()  # those that are spelt like words
    entries: frozenset[str] = frozenset()  # the runs of letters that lack the _ before an index of a sum

    @classmethod
    def of(cls, text: str) -> "BareNames":
        indices = {normalize("NFKC", typed or lowered or "i") for typed, lowered in _SUM.findall(text)}
        runs = set(_ENTRIES.findall(text)) - _WORDS if indices and not _CODE.search(text) else set()
        entries = {run for run in runs if not indices.isdisjoint(run[1:])}
        if entries <= {"pi"} or (entries <= {"xi", "pi"} and _SUBSCRIPTED.search(text)):
            entries = set()  # nothing shows that these are not the Greek letters
        entries -= {name for name, sign in _GREEK.items() if sign.search(text)}
        return cls(frozenset((*_DEFINED.findall(text), *_SCRIPTED.findall(text))), frozenset(entries))

    def is_name(self, word: str) -> bool:
        return word in self.names or _ACCENTED.fullmatch(word) is not None

    def missing_marks(self, formula: str) -> Iterator[tuple[int, str]]:
        """Each mark that makes xi into x_{i}, with the place before which it goes."""
        for run in _ENTRIES.finditer(formula) if self.entries else ():
            for entry in _ENTRY.finditer(formula, *run.span()) if run[0] in self.entries else ():
                yield from zip(entry.span(2), ("_{", "}"), strict=True)

    def spelt_out(self, formula: str) -> str:
        marks = dict(self.missing_marks(formula))
        return "".join(marks.get(at, "") + each for at, each in enumerate((*formula, ""))) if marks else formula
