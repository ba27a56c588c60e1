"""Checking a certificate. `accepts` is the only way to the verdict "proved".

The search hands in how each goal is made of the problem's facts. Nothing that it computed is
believed: every form is worked out again here.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import NamedTuple

from symreg.expr import Dim
from symreg.kernel.forms import FIRST_VARIABLE, Form, OutOfReachError, add, add_into, factors_of, free_in, subtract
from symreg.kernel.fractions import over_one_denominator
from symreg.kernel.naming import Factor, Indices
from symreg.kernel.problem import Inequality, Problem
from symreg.kernel.signs import POSITIVE


class Use(NamedTuple):
    """Σ over `summed` of context · source, the source being renamed: zero, since the source is."""

    source: "int | Lemma"  # a fact by its number (supposed ones count back from −1), or a lemma
    names: Mapping[int, int]
    context: Form
    summed: Indices = ()


@dataclass(frozen=True, eq=False)
class Lemma:
    """A sum of uses, and so zero at every value of its variables."""

    uses: Sequence[Use]


class Scale(NamedTuple):
    """Multiply the goal by something known not to be zero, and clear its denominators."""

    by: Form


class Multiply(NamedTuple):
    """Multiply the goal, along one of its variables, by one of the problem's invertible matrices."""

    matrix: int
    variable: int
    transposed: bool


class Square(NamedTuple):
    """Σ over `summed` of weight · root², with a weight known to be ≥ 0."""

    weight: Form
    root: Form
    summed: Indices = ()


class Dominate(NamedTuple):
    """Replace the goal by Σ weight · goal² + squares, which for a positive weight is zero only if the goal is."""

    weight: Form
    squares: Sequence[Square]


Move = Lemma | Scale | Multiply | Dominate  # a lemma is subtracted; after the last move nothing may be left


class SumOfSquares(NamedTuple):
    squares: Sequence[Square]
    moves: Sequence[Move]  # from the goal minus the squares to zero
    # For "> 0" where no square is plainly positive: were every root with a positive weight zero,
    # then by these moves so would be each block of one of the problem's nonzero vectors.
    vector: int = 0
    vanishing: Sequence[Sequence[Move]] = ()
    # Before all else, for each P ≥ 0 here in turn, the goal P − N is replaced by P² − N².
    larger_sides: Sequence[Form] = ()


@dataclass
class Checker:
    problem: Problem
    supposed: Sequence[Form] = ()
    _values: dict[Lemma, Form] = field(default_factory=dict)

    def value(self, source: int | Lemma) -> Form:
        if isinstance(source, int):
            return self.problem.facts[source] if source >= 0 else self.supposed[~source]
        if source not in self._values:
            total: Form = {}
            for use in source.uses:
                add_into(total, self._instance(use))
            self._values[source] = total
        return self._values[source]

    def _instance(self, use: Use) -> Form:
        algebra = self.problem.algebra
        for old, new in use.names.items():
            _require(old >= FIRST_VARIABLE and algebra.range_of[old] == algebra.range_of[new])
        renamed = algebra.rename(self.value(use.source), use.names)
        return self._summed(algebra.multiply(self.defined(use.context), renamed), use.summed)

    def _summed(self, form: Form, indices: Indices) -> Form:
        _require(all(index >= FIRST_VARIABLE for index in indices))
        return self.problem.algebra.sum_over(form, indices)

    def defined(self, form: Form) -> Form:
        """`form`, if each index stays in its range and nothing in it divides by what may be zero."""
        algebra = self.problem.algebra
        for term in form:
            for part in (term[0], *term[1]):
                ranges: dict[int, Dim] = {}
                for head, indices, _ in part:
                    for index, size in zip(indices, algebra.heads[head].ranges, strict=True):
                        _require(size == (ranges.setdefault(index, size) if index < 0 else algebra.range_of[index]))
            _require(all(map(self._is_defined, factors_of(term))))
        return form

    def _is_defined(self, factor: Factor) -> bool:
        head, _, power = factor
        about, signs = self.problem.algebra.heads[head], self.problem.signs
        if about.kind == "abs":
            return power > 0 and about.detail in (0, signs.of(signs.argument_at(factor)).direction)
        if about.kind != "exp" and (power.denominator > 1 or (about.kind == "base" and power > 0)):
            return False
        return power > 0 or signs.of_factor(factor).nonzero

    def after(self, goal: Form, move: Move) -> Form:
        """A form that is zero everywhere only if `goal` is."""
        algebra = self.problem.algebra
        if isinstance(move, Lemma):
            return subtract(goal, self.value(move))
        if isinstance(move, Scale):
            _require(self.problem.signs.of(self.defined(move.by)).nonzero)
            return over_one_denominator(algebra, algebra.multiply(goal, move.by))[0]
        if isinstance(move, Dominate):
            _require(self.problem.signs.of(self.defined(move.weight)) == POSITIVE)
            variables = tuple(index for index in free_in(goal) if index >= FIRST_VARIABLE)
            own = self._summed(algebra.multiply(move.weight, goal, goal), variables)
            return add(own, *map(self.expanded, move.squares))
        matrix, _, row, col = self.problem.normaliser.matrices.invertible[move.matrix]
        _require(move.variable >= FIRST_VARIABLE and algebra.range_of[move.variable] == algebra.range_of[row])
        inner = algebra.fresh(algebra.range_of[row])
        names = {row: inner, col: move.variable} if move.transposed else {row: move.variable, col: inner}
        return algebra.sum_over(
            algebra.multiply(algebra.rename(matrix, names), algebra.rename(goal, {move.variable: inner})), [inner]
        )

    def closes(self, goal: Form, moves: Sequence[Move]) -> bool:
        for move in moves:
            goal = self.after(goal, move)
        return not goal

    def expanded(self, square: Square) -> Form:
        weight, root = self.defined(square.weight), self.defined(square.root)
        _require(self.problem.signs.of(weight).direction > 0)
        return self._summed(self.problem.algebra.multiply(weight, root, root), square.summed)

    def squared(self, goal: Form, larger: Form) -> Form:
        _require(self.problem.signs.of(self.defined(larger)).direction > 0)
        smaller, multiply = subtract(larger, goal), self.problem.algebra.multiply
        return subtract(multiply(larger, larger), multiply(smaller, smaller))

    def shows(self, goal: Inequality, proof: SumOfSquares) -> bool:
        rest = dict(reduce(self.squared, proof.larger_sides, goal.form))
        for square in proof.squares:
            add_into(rest, self.expanded(square), -1)
        if not self.closes(rest, proof.moves):
            return False
        signs = self.problem.signs
        roots = [square.root for square in proof.squares if signs.of(square.weight) == POSITIVE]
        if not goal.strict or any(signs.of(root).nonzero for root in roots):
            return True
        # A goal with variables may vanish at one value of them, but a supposed fact holds at all.
        closed = all(set(free_in([*s.root, *s.weight])) <= set(s.summed) for s in proof.squares)
        blocks = self.problem.nonzero_vectors[proof.vector] if proof.vanishing else []
        supposing = Checker(self.problem, roots)
        return closed and bool(blocks) and _all(supposing.closes, blocks, proof.vanishing)


def renormalise(problem: Problem, find: Callable[[Form], Lemma]) -> None:
    """Let facts reach inside atoms: from each argument, the lemma that `find` gives is subtracted."""
    checker = Checker(problem)
    problem.normalise(lambda form: checker.after(form, find(form)))


def accepts(problem: Problem, equations: Sequence[Sequence[Move]], inequalities: Sequence[SumOfSquares]) -> bool:
    checker = Checker(problem)
    return _all(checker.closes, problem.equations, equations) and _all(
        checker.shows, problem.inequalities, inequalities
    )


def _all(check: Callable[..., bool], goals: Sequence[object], proofs: Sequence[object]) -> bool:
    return len(goals) == len(proofs) and all(map(check, goals, proofs))


def _require(condition: bool) -> None:
    if not condition:
        raise OutOfReachError("the certificate takes a step that is not allowed")
