"""Holding numbers against what was assumed about them. A formula is proved only where its assumptions hold."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import sympy

from symreg import expr as e
from symreg.arrays import EPS, Array
from symreg.codegen.compiler import Compiler
from symreg.codegen.indexed import diagonal_of, labels
from symreg.codegen.routines import SYMMETRY, is_symmetric
from symreg.expr import Expr, Property, Relation, Statement
from symreg.linear import has_full_rank
from symreg.notation import printing


def _close(a: Array, b: Array) -> Any:
    return np.abs(a - b) <= SYMMETRY * max(np.abs(a).max(), np.abs(b).max(), 0 if np.any(b) else 1e-3)


def _spectrum(A: Array) -> Array:
    """Eigenvalues in units that make the diagonal 1, with rounding noise set to 0. NaN unless A is symmetric."""
    if A.ndim < 2:
        return A
    if not is_symmetric(A):
        return np.array(np.nan)
    scales = np.sqrt(np.where(A.diagonal(), np.abs(A.diagonal()), 1))
    values = np.linalg.eigvalsh(A / np.outer(scales, scales))
    return np.where(np.abs(values) > 2 * EPS * np.sqrt(len(A)) * np.abs(values).max(), values, 0)


# A matrix that is plainly diagonal arrives as its diagonal.
_PROPERTIES: dict[str, Callable[[Array], Any]] = {
    "symmetric": lambda A: A.ndim < 2 or is_symmetric(A),
    "diagonal": lambda A: A.ndim < 2 or _close(A, np.diag(A.diagonal())).all(),
    "orthogonal": lambda A: np.all(_close(A * A, np.ones(())) if A.ndim < 2 else _close(A.T @ A, np.eye(len(A)))),
    "invertible": lambda A: np.all(A) if A.ndim < 2 else has_full_rank(A),
    "positive definite": lambda A: np.all(_spectrum(A) > 0),
    "positive semidefinite": lambda A: np.all(_spectrum(A) >= -SYMMETRY * (A.ndim == 2)),
    "binary": lambda A: (A == 0) | (A == 1),
    "plus-minus": lambda A: np.abs(A) == 1,
}
_RELATIONS: dict[str, Callable[[Array, Array], Any]] = {
    "=": _close,
    "!=": lambda a, b: np.any(a != b),
    "<": np.less,
    "<=": np.less_equal,
    ">": np.greater,
    ">=": np.greater_equal,
}
_DEFINITE: dict[str, e.Kind] = {"succ": "positive definite", "succeq": "positive semidefinite"}


class Check:
    """One assumption, compiled. `symbols` holds the names that it is about."""

    def __init__(self, statement: Statement, compiler: Compiler) -> None:
        self.statement = statement
        if isinstance(statement, Relation) and statement.operator in _DEFINITE:
            zero = isinstance(statement.rhs, e.Filled) and statement.rhs.value == e.number(0)
            subject = statement.lhs if zero else e.Add((statement.lhs, e.Neg(statement.rhs)))
            statement = Property(_DEFINITE[statement.operator], subject)
        sides = [e.unfold(side) for side in statement.sides]
        self._test: Callable[..., Any]
        self._of_matrix = isinstance(statement, Property) and statement.kind not in ("binary", "plus-minus")
        if isinstance(statement, Relation):
            self._test = _RELATIONS[statement.operator]
        elif statement.kind in ("invertible", "positive definite") and (design := _design_of(sides[0])):
            # XᵀX may have lost, to rounding, a rank that X has.
            self._test, sides = has_full_rank, [design]
        else:
            self._test = _PROPERTIES[statement.kind]
        used = e.symbols(*sides)
        self.symbols = used.keys()
        self._function = compiler.function("check", self._code(sides, compiler), list(used.values()))

    def _code(self, sides: list[Expr], compiler: Compiler) -> Any:
        """Each side with an axis for every free index, before its own."""
        i, j = map(compiler.lowering.axis, sides[0].shape)
        terms, own = [compiler.lowering.entry(side, i, j) for side in sides], [axis for axis in (i, j) if axis]
        if self._of_matrix and i and j and (diagonal := diagonal_of(terms[0], i, j)) is not None:
            terms, own = [diagonal], [i]
        free = [label for label in labels(sympy.Tuple(*terms)) if label not in own]
        self._free = len(free)
        return sympy.Tuple(*(compiler.vectoriser.code(term, [*free, *own]) for term in terms))

    def fault(self, values: Mapping[str, Any], own: Mapping[str, Any] | None = None) -> str | None:
        """What is wrong, if anything is."""
        sides = [np.asarray(side, dtype=float) for side in self._function(values, own)]
        shown = f"“{printing.unicode(self.statement)}”"
        if self._of_matrix:
            cases = (sides[0][place] for place in np.ndindex(sides[0].shape[: self._free]))
            return None if all(np.isfinite(A).all() and self._test(A) for A in cases) else shown
        holds = np.asarray(self._test(*sides))
        if holds.all():
            return None
        if holds.shape != sides[0].shape:
            return shown
        place = np.unravel_index(np.argmin(holds), holds.shape)
        where = ", ".join(f"{word} {at}" for word, at in zip(("row", "column"), place, strict=False))
        return f"{shown}: found {sides[0][place]:g}" + (f" in {where} (counting from 0)" if where else "")


def _design_of(matrix: Expr) -> Expr | None:
    """X, for XᵀX."""
    match matrix:
        case e.Mul((left, right)) if not right.shape.is_vector and right.shape != e.SCALAR:
            return right if left == e.Transpose(right) or right == e.Transpose(left) else None
    return None
