"""Each constraint with its multiplier."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from symreg import expr as e
from symreg.derivation.author import Author
from symreg.derivation.terms import minus, square
from symreg.errors import SymregError
from symreg.expr import ONE, SCALAR, Expr, Relation, Symbol
from symreg.notation.printing import unicode


class Constraint(NamedTuple):
    relation: Relation
    multiplier: Symbol
    weight: Expr  # the multiplier, or its entry at the indices of the relation

    @property
    def is_equation(self) -> bool:
        return self.relation.operator == "="

    @property
    def excess(self) -> Expr:
        """The left side less the right."""
        lhs, rhs = self.relation.sides
        if rhs == e.filled(0, rhs.shape):
            return lhs
        return e.Add((*lhs.terms, *minus(lhs, rhs).terms[1:])) if isinstance(lhs, e.Add) else minus(lhs, rhs)


def with_multipliers(author: Author, relations: Sequence[Relation]) -> list[Constraint]:
    return [_constraint(author, _without_root(author, _unknown_first(author, relation))) for relation in relations]


def _unknown_first(author: Author, relation: Relation) -> Relation:
    """0 ≤ wⱼ as w ≥ 0."""
    if not author.unknowns.occur_in(relation.lhs):
        turned: e.Operator = "=" if relation.operator == "=" else ">=" if relation.operator == "<=" else "<="
        relation = Relation(turned, relation.rhs, relation.lhs)
    lhs, rhs = relation.sides
    if isinstance(lhs, e.Entry) and lhs.shape == SCALAR and not e.free_indices(rhs):
        sizes = [index.size for index in e.free_indices(lhs)]
        if sizes == [size for size in lhs.base.shape if size != ONE]:
            return replace(relation, lhs=lhs.base, rhs=e.Filled(rhs, lhs.base.shape, style="bare"))
    return relation


def _without_root(author: Author, relation: Relation) -> Relation:
    """‖u‖ = 1 as ‖u‖² = 1, which says the same and has no kink."""
    lhs, rhs = relation.sides
    if isinstance(lhs, e.Norm) and lhs.order == 2 and author.setting.is_positive(rhs):
        return replace(relation, lhs=square(lhs), rhs=author.informed.tidy(square(rhs)))
    return relation


def _constraint(author: Author, relation: Relation) -> Constraint:
    indices, shape = e.free_indices(*relation.sides), relation.lhs.shape
    if indices and (shape != SCALAR or len(indices) > 2):
        raise SymregError(f"write the constraint {unicode(relation)} for whole matrices, or for single entries")
    wishes = ("lambda", "nu", "mu", "gamma") if relation.operator == "=" else ("mu", "nu", "alpha", "gamma")
    if not indices:
        multiplier = author.setting.letter_for(relation, wishes, shape)
        return Constraint(relation, multiplier, multiplier)
    row, col = [*map(e.Position, indices), None][:2]
    extent = e.Shape(indices[0].size, indices[1].size if col else ONE)
    multiplier = author.setting.letter_for(relation, ("alpha", *wishes), extent)
    return Constraint(relation, multiplier, e.Entry(multiplier, row, col))
