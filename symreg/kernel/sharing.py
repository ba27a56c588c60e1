"""Several equations in one problem, so that a part which they share is worked out once."""

from collections.abc import Hashable, Sequence
from itertools import product

from symreg import expr as e
from symreg.expr import Claim, Expr, Relation, Statement
from symreg.kernel.axes import ONLY, Axes, Place
from symreg.kernel.entries import Bindings, Normaliser
from symreg.kernel.forms import FIRST_VARIABLE, Form, subtract
from symreg.kernel.problem import Problem
from symreg.kernel.scalars import Scalars

_NOTHING = Relation("=", e.number(0), e.number(0))


class _Remembering(Normaliser):
    """A form is never changed in place, and stays right however much more becomes known."""

    def __init__(self, scalars: Scalars, axes: Axes) -> None:
        super().__init__(scalars, axes)
        self._forms: dict[Hashable, tuple[Expr, Form]] = {}  # holding the node keeps its id from being reused
        self._chains: dict[Hashable, Form] = {}
        self._built: dict[Hashable, tuple[Form, tuple[int, ...]]] = {}

    def entry(self, node: Expr, row: Place = ONLY, col: Place = ONLY, bound: Bindings = ()) -> Form:
        if type(node) is e.Transpose:
            node, row, col = node.arg, col, row
        key = id(node), row, col, bound
        if (known := self._forms.get(key)) is None:
            known = self._forms[key] = node, self._new_entry(node, row, col, bound)
        return known[1]

    def _new_entry(self, node: Expr, row: Place, col: Place, bound: Bindings) -> Form:
        """A derivative is costly, and is met again at other indices."""
        places = row[1] + col[1]
        if (
            type(node) is not e.Build
            or bound
            or len(set(places)) < len(places)
            or min(places, default=0) < FIRST_VARIABLE
        ):
            return super().entry(node, row, col, bound)
        key = id(node), row[0], col[0]
        if key not in self._built:
            self._built[key] = super().entry(node, row, col, bound), places
        form, first = self._built[key]
        return form if first == places else self.algebra.rename(form, dict(zip(first, places, strict=True)))

    def _chain(self, chain: list[Expr], row: Place, col: Place, bound: Bindings) -> Form:
        """By value, since each line of a derivation builds its products anew."""
        key = tuple(chain), row, col, bound
        if (form := self._chains.get(key)) is None:
            form = self._chains[key] = super()._chain(chain, row, col, bound)
        return form


class SharedProblem(Problem):
    """It has no goal of its own. Whatever one of `equations` needs in order to be defined is assumed for all."""

    normaliser_type = _Remembering

    def __init__(self, equations: Sequence[Relation], assumptions: tuple[Statement, ...], budget: int) -> None:
        self._places: dict[Hashable, list[Place]] = {}
        super().__init__(Claim(_NOTHING, assumptions), budget, others=equations)
        # Taking derivatives brings in entries, but no free index.
        sides = (side for equation in equations for side in equation.sides)
        self._is_indexed = self._has_indices and any(isinstance(node, e.Entry | e.Count) for node in e.walk(*sides))

    def differences(self, number: int) -> list[Form]:
        """Forms that are all zero, at every value of their variables, just where that equation holds."""
        lhs, rhs = self.others[number].sides
        entry, indices = self.normaliser.entry, e.free_indices(lhs, rhs) if self._is_indexed else []
        self.normaliser.authored = True
        try:
            return [
                subtract(entry(lhs, row, col, bound), entry(rhs, row, col, bound))
                for places in product(*(self._along(index, index.size) for index in indices))
                for bound in [tuple(zip(indices, places, strict=True))]
                for row in self._along("rows", lhs.shape.rows)
                for col in self._along("columns", lhs.shape.cols)
            ]
        finally:
            self.normaliser.authored = False

    def _along(self, axis: str | e.Index, size: e.Dim) -> list[Place]:
        """The same variables in every equation, so that their sides can be shared."""
        if (axis, size) not in self._places:
            self._places[axis, size] = self.normaliser.axes.places(size)
        return self._places[axis, size]
