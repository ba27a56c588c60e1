"""The loss in coordinates v, with θ = Tv, in which the columns of its design are orthonormal.

A Hessian holds squares, and so loses a column of timestamps beside a column of ones. But a loss meets its unknowns in
parts that are affine, such as Xw + b. Each is rewritten as offset + (JT)v, with JT computed once, to full precision.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import sympy

from symreg import linear
from symreg.arrays import EPS, Array
from symreg.codegen.arguments import Data
from symreg.codegen.compiler import Compiler
from symreg.codegen.indexed import Binder, Item, Label, Term, Total, factors, labels, total
from symreg.codegen.program import program
from symreg.codegen.running import Function, compiled
from symreg.codegen.slopes import derivative
from symreg.errors import LimitError
from symreg.linear.precise import column_norms, precise_product
from symreg.solvers.newton import Minimum, Objective, minimise
from symreg.solvers.unknowns import Unknowns

MOST_ENTRIES = 10_000_000  # of slopes that are much larger than the data
MOST_HARMLESS, MOST_BEARABLE = 1e3, 1e6  # in the inverse of a design with unit columns

_V, _COUNT = sympy.Symbol("whitened"), sympy.Symbol("count", positive=True)


class Whitening:
    def __init__(self, loss: Term, compiler: Compiler) -> None:
        self._compiler, self._variables, code = compiler, compiler.variables, compiler.vectoriser.code
        self._parts: list[Term] = []
        self._loss = self._rewritten(loss)
        data = [compiler.names.symbols[symbol.name] for symbol in compiler.data]
        slopes = [compiler.slopes(part, labels(part)) for part in self._parts]
        self._has_data = [any(slope.has(*data) for slope, _ in row) for row in slopes]
        self._offsets = compiler.function("offsets", sympy.Tuple(*(code(part, labels(part)) for part in self._parts)))
        self._slopes = compiler.jacobians(slopes)
        arrays = [symbol for place in range(len(self._parts)) for symbol in _symbols(place)]
        self._parameters = [_V, _COUNT, *arrays, *data, *compiler.names.sizes.values()]

    def _rewritten(self, term: Term) -> Term:
        if not term.has(*self._variables):
            return term
        if swapped := self._with_data_summed_last(term):
            return self._rewritten(swapped)
        if self._is_affine(term) and not self._wraps_a_part(term):
            offset, slope = _symbols(len(self._parts))
            self._parts.append(term)
            axes, k = labels(term), Label(_COUNT)
            return (Item(offset, *axes) if axes else offset) + total(k, Item(slope, *axes, k) * Item(_V, k))
        if isinstance(term, Binder):
            along, body = term.opened()
            return term.over(along, self._rewritten(body), *term.outer)
        parts: Sequence[Term] = term.args
        if term.is_Add:
            affine, others = sympy.sift(parts, self._is_affine, binary=True)
            parts = [sympy.Add(*affine), *others]
        return term.func(*map(self._rewritten, parts))

    def _with_data_summed_last(self, term: Term) -> Term | None:
        """yᵀ(Xw) for (yᵀX)w, in which the digits that tell timestamps apart are rounded away."""
        if isinstance(term, Total):
            (j,), body = term.opened()
            for factor in factors(body):
                if isinstance(factor, Total) and not factor.has(*self._variables):
                    (i,), inner = factor.opened()
                    return total(i, total(j, body / factor * inner))
        return None

    def _is_affine(self, term: Term) -> bool:
        return not any(slope.has(*self._variables) for slope, _ in self._compiler.slopes(term, ()))

    def _wraps_a_part(self, term: Term) -> bool:
        """In Σᵢ yᵢ xᵢᵀw the part to take is xᵢᵀw, whose slopes are the data as stored, and not a rounded sum."""
        along_unknowns = {axis for item in term.atoms(Item) if item.has(*self._variables) for axis in item.args[1:]}
        is_wrapping = term.is_Mul or (isinstance(term, Total) and term.args[0][0] not in along_unknowns)
        return is_wrapping and any(part.has(*self._variables) for part in term.atoms(Total, sympy.Add) - {term})

    @cached_property
    def _functions(self) -> tuple[Function, Function]:
        code, i, j = self._compiler.vectoriser.code, Label(_COUNT), Label(_COUNT)
        gradient = derivative(self._loss, Item(_V, i))
        return (
            compiled(program("both", self._parameters, sympy.Tuple(code(self._loss), code(gradient, [i])))),
            compiled(program("hessian", self._parameters, code(derivative(gradient, Item(_V, j)), [i, j]))),
        )

    def minimised(
        self, data: Data, unknowns: Unknowns, start: Array | None, allows: Callable[[Array], bool]
    ) -> Minimum | None:
        """None if the design is too large to rewrite or if its columns are far from dependent.

        With no `start`, the parts start as near to zero as they can: for a robust loss, that is least squares.
        """
        at_zero, count = unknowns.values(np.zeros(unknowns.count)), unknowns.count
        offsets = self._offsets(data, at_zero)
        if not any(self._has_data):
            return None
        if count * max(map(np.size, offsets)) > max(MOST_ENTRIES, 4 * data.entries):
            for name in data.raw:
                _refuse_near_dependence(name, data[name])
            return None
        parts = [
            linear.Block(np.hstack([np.reshape(b, (np.size(offset), -1)) for b in row]), -np.reshape(offset, (-1, 1)))
            for offset, row in zip(offsets, self._slopes(data, at_zero), strict=True)
        ]
        design = list(compress(parts, self._has_data))
        norms = np.sqrt(sum(column_norms(block.X) ** 2 for block in design))
        root, null_space = _whitening_axes(design, norms)
        if np.abs(root * norms[:, None]).max(initial=0) < MOST_HARMLESS:
            return None
        axes, nearest = np.hstack([root, null_space]), np.zeros(count)
        values: dict[str, Any] = {_COUNT.name: count}
        for place, (part, offset) in enumerate(zip(parts, offsets, strict=True)):
            slope = precise_product(part.X, column_norms(part.X), (axes, np.zeros(1)))
            if self._has_data[place]:
                slope[:, root.shape[1] :] = 0  # or rounding errors would pass for columns of their own
                nearest += part.y[:, 0] @ slope
            values.update(zip(map(str, _symbols(place)), (offset, slope.reshape(*np.shape(offset), -1)), strict=True))
        loss_and_gradient, hessian = self._functions
        objective = Objective(
            lambda v: loss_and_gradient(data, values | {_V.name: v}),
            lambda v: hessian(data, values | {_V.name: v}),
            lambda v: allows(axes @ v),
            axes.dot,
        )
        found = minimise(objective, nearest if start is None else np.linalg.solve(axes, start).astype(float))
        return found._replace(point=axes @ found.point, flat=axes @ found.flat)


def _refuse_near_dependence(name: str, X: Array) -> None:
    if X.ndim == 2 and len(X) > X.shape[1]:
        norms = column_norms(X)
        root, _ = _whitening_axes([linear.Block(X, X[:, :1])], norms)
        if np.abs(root * norms[:, None]).max(initial=0) > MOST_BEARABLE:
            raise LimitError(
                f"columns of {name} agree to six digits, as ones and timestamps do, and in a problem this large "
                "Newton's method cannot tell them apart: subtract each column's mean"
            )


def _symbols(place: int) -> tuple[Term, Term]:
    return sympy.Symbol(f"offset{place}"), sympy.Symbol(f"slope{place}")


def _whitening_axes(design: list[linear.Block], norms: Array) -> tuple[Array, Array]:
    """Directions that the design maps to orthonormal columns, and those that it maps to zero."""
    width = design[0].X.shape[1]
    rows = linear.Rows.from_blocks(sum(len(block.X) for block in design), width, lambda: design)
    fit = linear.solve_rows(rows, np.zeros(width), with_root=True)
    assert fit.root is not None
    if not (dependent := list(fit.dependent)):
        return fit.root, np.empty((width, 0))
    own = rows.changed(lambda piece: linear.Block(piece.X, piece.X[:, dependent]), width)
    null_space = np.eye(width)[:, dependent] - linear.solve_rows(own, np.zeros(width)).coef
    shares = np.abs(null_space) * norms[:, None]
    return fit.root, np.where(shares >= EPS * shares.max(axis=0), null_space, 0)
