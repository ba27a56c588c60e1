"""What the symbols of SymPy expressions stand for: sizes, indices or unknowns."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import sympy

from symreg.errors import SymregError
from symreg.expr.dims import ONE, SCALAR, Dim, Shape, dim
from symreg.expr.nodes import Expr, Index, Position, Size, Symbol, number
from symreg.expr.statements import Operator, Relation

_SIGNS: dict[str, Operator] = {
    "positive": ">",
    "negative": "<",
    "nonnegative": ">=",
    "nonpositive": "<=",
    "nonzero": "!=",
}


class UnsupportedError(SymregError):
    """A SymPy expression that has no meaning here, or more than one."""


def is_sympy(obj: object) -> bool:
    return isinstance(obj, sympy.Basic | sympy.MatrixBase)


def shown(obj: Any) -> str:
    """SymPy's printer takes the derivatives in a product, and often fails to."""
    return "this expression" if obj.has(sympy.Derivative) else str(obj)


class Names:
    """Symbols of one name are one thing, whatever SymPy assumes about each."""

    def __init__(self, roots: Iterable[Any]) -> None:
        self.originals: dict[str, Any] = {}
        self.symbols: dict[str, Symbol] = {}
        self.assumptions: list[Relation] = []
        self.bound: dict[Any, Position] = {}
        self._free: dict[str, Index] = {}
        self._dummies: dict[Any, str] = {}
        self._sizes: set[str] = set()
        self._ranges: dict[tuple[str, int], tuple[Any, Any]] = {}
        parts = [part for root in roots for part in sympy.preorder_traversal(root)]
        self._spelled = {part.name for part in parts if type(part) in (sympy.Symbol, sympy.MatrixSymbol)}
        for part in parts:
            self._survey(part)

    def _survey(self, part: Any) -> None:
        extents: list[Any] = []
        if isinstance(part, sympy.MatrixSymbol | sympy.Identity | sympy.ZeroMatrix | sympy.OneMatrix):
            extents += part.shape
        elif isinstance(part, sympy.FunctionMatrix | sympy.IndexedBase):
            extents += part.shape or ()
        elif isinstance(part, sympy.Sum | sympy.Product):
            for letter, low, high in part.limits:
                extents.append(high - low)
                for entry in part.function.atoms(sympy.Indexed):
                    for axis in (axis for axis, place in enumerate(entry.indices) if place == letter):
                        self._ranges.setdefault((entry.base.name, axis), (low, high))
        for letter in (letter for extent in extents for letter in extent.free_symbols):
            self._sizes.add(self.name(letter))
            self.originals.setdefault(self.name(letter), letter)

    def name(self, letter: Any) -> str:
        """Dummies that share a name are different things, so they are told apart by primes."""
        if not isinstance(letter, sympy.Dummy):
            return str(letter.name)
        if letter not in self._dummies:
            name = letter.name
            while name in self._spelled:
                name += "′"
            self._spelled.add(name)
            self._dummies[letter] = name
        return self._dummies[letter]

    def size(self, extent: Any) -> Dim:
        if extent.is_Integer:
            return dim(int(extent))
        if extent.is_Symbol and extent not in self.bound:
            return dim(self.name(extent))
        if extent.is_Add or extent.is_Mul:
            return reduce(Dim.plus if extent.is_Add else Dim.times, map(self.size, extent.args))
        if extent.is_Pow and extent.exp.is_Integer and 0 < extent.exp < 10:
            return reduce(Dim.times, [self.size(extent.base)] * int(extent.exp))
        raise UnsupportedError(f"{extent} cannot be a size: use whole numbers and symbols, added or multiplied")

    def shape(self, matrix: Any) -> Shape:
        found = Shape(*map(self.size, matrix.shape))
        if any(size.literal is not None and size.literal < 1 for size in found):
            raise UnsupportedError(f"{matrix} has no entries")
        return found

    def unknown(self, original: Any, extent: Shape) -> Symbol:
        name = self.name(original)
        symbol = self.symbols.setdefault(name, Symbol(name, extent))
        if symbol.shape != extent or name in self._sizes:
            other = "a size" if name in self._sizes else symbol.shape
            raise UnsupportedError(f"two different symbols are named {name}: one is {other}, the other {extent}")
        self.originals.setdefault(name, original)
        return symbol

    def scalar(self, letter: Any) -> Expr:
        name = self.name(letter)
        if letter in self.bound or name in self._free:
            raise UnsupportedError(f"{name} is an index, and cannot also be used as a number")
        if not letter.is_commutative or letter.is_real is False:
            raise UnsupportedError(f"{name} is not a real number: for a matrix, use a MatrixSymbol")
        if name in self._sizes or (letter.is_integer and letter.is_positive):
            self.originals.setdefault(name, letter)
            return Size(dim(name))
        symbol = self.unknown(letter, SCALAR)
        self.assume(letter, symbol, number(0))
        return symbol

    def assume(self, original: Any, symbol: Symbol, zero: Expr) -> None:
        sign = next((sign for fact, sign in _SIGNS.items() if getattr(original, f"is_{fact}")), None)
        if sign and Relation(sign, symbol, zero) not in self.assumptions:
            self.assumptions.append(Relation(sign, symbol, zero))

    def axes(self, entry: Any) -> list[tuple[int, Dim]]:
        """The first index and the size of each axis of an IndexedBase, from the sums that run along it."""
        found = []
        for axis in range(entry.rank):
            low, high = self._ranges.get((entry.base.name, axis), (None, None))
            if entry.base.shape:
                whole = low is not None and high - low + 1 == entry.base.shape[axis]
                low, high = (low, high) if whole else (sympy.S.Zero, entry.base.shape[axis] - 1)
            if low is None or not low.is_Integer:
                raise UnsupportedError(f"the size of {entry.base} is not known: give the IndexedBase a shape")
            found.append((int(low), self.size(high - low + 1)))
        return found

    def position(self, place: Any, size: Dim, first: int = 0) -> Position | None:
        """Where `place` is along an axis whose entries are numbered from `first`."""
        # In a slice, SymPy 1.15 adds a term in sign(i) that wraps a negative i around.
        shift, letter = place.xreplace(dict.fromkeys(place.atoms(sympy.sign), sympy.S.One)).as_coeff_Add()
        if isinstance(letter, sympy.Idx) and letter not in self.bound:
            letter = letter.label
        if not shift.is_Integer or not (letter == 0 or letter in self.bound or letter.is_Symbol):
            raise UnsupportedError(f"{place} cannot be an index: use a whole number, a symbol or their sum")
        if letter == 0:
            index, offset = None, int(shift) - first
            if shift < 0 and size.literal:
                offset += size.literal
        elif letter in self.bound:
            index, offset = self.bound[letter].index, self.bound[letter].offset + int(shift) - first
        else:
            index, offset = self._free_index(letter, size), int(shift)
        spare = size.minus(index.size if index else ONE).literal
        if offset < 0 or (index is not None if spare is None else offset > spare):
            raise UnsupportedError(f"the index {place} does not stay within a size of {size}")
        return None if size == ONE else Position(index, offset)

    def _free_index(self, letter: Any, size: Dim) -> Index:
        name = self.name(letter)
        if name in self._sizes or name in self.symbols:
            raise UnsupportedError(f"{name} is a number, and cannot also be used as an index")
        self.originals.setdefault(name, letter)
        return self._free.setdefault(name, Index(name, size, 0))

    def bind(self, letter: Any, low: Any, size: Dim) -> Index:
        """Start the reach of a summed index. The caller restores `bound` where that ends."""
        if not low.is_Integer or (size.literal is not None and size.literal < 1):
            raise UnsupportedError(f"the index {letter} must run upwards from a whole number")
        name = self.name(letter.label if isinstance(letter, sympy.Idx) else letter)
        index = Index(name, size, int(low))
        self.bound = {**self.bound, letter: Position(index, int(low))}
        return index
