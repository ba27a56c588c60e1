"""Writing a goal as a sum of squares."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import permutations, product

from symreg import expr as e
from symreg.expr import Expr
from symreg.kernel.axes import ONLY
from symreg.kernel.certificates import Checker, Square, SumOfSquares
from symreg.kernel.entries import Bindings
from symreg.kernel.forms import Form, add, add_into, constant, free_in, scale, subtract
from symreg.kernel.naming import Indices
from symreg.kernel.problem import Inequality
from symreg.kernel.signs import POSITIVE
from symreg.verify.search.equations import solve_directly, solve_with_completion
from symreg.verify.search.halving import Halver
from symreg.verify.search.matching import matches, opened
from symreg.verify.search.rewriting import Rules

MAX_GUESSES_IN_A_ROW = 4
MAX_SQUARINGS = 2


def find_squares(rules: Rules, goal: Inequality) -> SumOfSquares | None:
    for form, squares, larger_sides in _Finder(rules).candidates(goal):
        rest = subtract(form, add(*map(rules.checker.expanded, squares)))
        moves = solve_with_completion(rules, rest) if rest else []
        if moves is not None and (
            proof := _with_strictness(rules, goal, SumOfSquares(squares, moves, larger_sides=larger_sides))
        ):
            return proof
    return None


def _with_strictness(rules: Rules, goal: Inequality, proof: SumOfSquares) -> SumOfSquares | None:
    if rules.checker.shows(goal, proof):
        return proof
    roots = [square.root for square in proof.squares if rules.problem.signs.of(square.weight) == POSITIVE]
    supposing = Rules(Checker(rules.problem, roots))
    for vector, blocks in reversed(list(enumerate(rules.problem.nonzero_vectors))):
        vanishing = [moves for block in blocks if (moves := solve_with_completion(supposing, block)) is not None]
        if len(vanishing) == len(blocks):
            return proof._replace(vector=vector, vanishing=vanishing)
    return None


def _all(parts: Iterable[list[Square] | None]) -> list[Square] | None:
    found = list(parts)
    return None if None in found else [square for part in found for square in part or ()]


def _weights_and_roots(node: Expr) -> tuple[Expr, Expr] | None:
    """p and u, if `node` is written as the sum of p ⊙ u²."""
    match node:
        case e.Power(root, e.Number(2)):
            return e.number(1), root
        case e.Dot(weights, e.Power(root, e.Number(2))) | e.Mul((e.Transpose(weights), e.Power(root, e.Number(2)))):
            return weights, root
        case e.Dot(root, other) | e.Mul((e.Transpose(root), other)) if root == other:
            return e.filled(1, root.shape), root
    return None


class _Finder:
    def __init__(self, rules: Rules) -> None:
        self.rules, self.algebra, self.signs = rules, rules.algebra, rules.problem.signs
        self.normaliser, self.scalars = rules.problem.normaliser, rules.problem.scalars
        self.halver = Halver(rules.problem)
        self.halver.mirror_matrices()

    def candidates(self, goal: Inequality) -> Iterator[tuple[Form, list[Square], list[Form]]]:
        """The goal or what squaring both sides makes of it, squares that may add up to that, and the sides."""
        if goal.source.shape.is_scalar:
            for source in dict.fromkeys((goal.source, self._with_roots(goal.source))):
                if written := self.as_written(source, goal.bound, constant(1), ()):
                    yield goal.form, written, []
        form = goal.form
        sides: list[Form] = []
        for _ in range(MAX_SQUARINGS + 1):
            if (squares := self.search(form, MAX_GUESSES_IN_A_ROW)) is not None:
                yield form, squares, sides
            if not any(self.algebra.heads[head].kind == "abs" for loose, _ in form for head, _, _ in loose):
                return
            larger = {term: number for term, number in form.items() if self.signs.of({term: number}).direction > 0}
            form, sides = self.rules.checker.squared(form, larger), [*sides, larger]

    def _with_roots(self, node: Expr) -> Expr:
        """`node` with each compound matrix that is given as definite written as its root, twice."""
        if not isinstance(node, e.Symbol) and any(node == given.subject for given in self.rules.problem.definite):
            return e.Mul((e.MatrixPower(node, Fraction(1, 2)),) * 2)
        return e.map_children(node, self._with_roots)

    def as_written(self, node: Expr, bound: Bindings, weight: Form, summed: Indices) -> list[Square] | None:
        """Σ weight · node as squares, following the sums and squares that the author wrote."""

        def times(*others: Expr) -> Form:
            return self.algebra.multiply(weight, *(self.normaliser.entry(other, ONLY, ONLY, bound) for other in others))

        found = None
        match node:
            case e.Add():
                found = _all(self.as_written(term, bound, weight, summed) for term in node.terms)
            case e.Sum(index=index, body=body):
                places = self.normaliser.axes.places(index.size)
                found = _all(self.as_written(body, (*bound, (index, at)), weight, summed + at[1]) for at in places)
            case e.Neg():
                found = self.as_written(node.arg, bound, scale(weight, -1), summed)
            case e.Div():
                found = self.as_written(node.top, bound, times(e.Div(e.number(1), node.bottom)), summed)
            case e.Mul(factors=(only,)):
                return self.as_written(only, bound, weight, summed)
            case e.Mul(factors=(first, *rest)) if first.shape.is_scalar:
                others = e.Mul(tuple(rest))
                found = self.as_written(others, bound, times(first), summed) or self.as_written(
                    first, bound, times(others), summed
                )
            case _ if weighted := _weights_and_roots(node):
                found = []
                for row, col in product(*map(self.normaliser.axes.places, weighted[1].shape)):
                    weights, roots = (self.normaliser.entry(part, row, col, bound) for part in weighted)
                    found.append(Square(self.algebra.multiply(weight, weights), roots, summed + row[1] + col[1]))
        if found and all(self.signs.of(square.weight).direction > 0 for square in found):
            return found
        whole = times(node)
        unsplit = [Square(whole, constant(1), summed)] if self.signs.of(whole).direction > 0 else None
        return self._plainly(self.algebra.sum_over(whole, summed)) or unsplit

    def _plainly(self, form: Form) -> list[Square] | None:
        """Squares that need no guess: each term is one, or the whole is known not to be negative."""
        squares, complete = self.halver.squares(form)
        if complete and all(self.signs.of(square.weight).direction > 0 for square in squares):
            return squares
        return [Square(form, constant(1))] if self.signs.of(form).direction > 0 else None

    def search(self, form: Form, guesses: int) -> list[Square] | None:
        if (squares := self._plainly(form)) is not None:
            return squares
        form = self.rules.reduce(form)[0]
        if solve_directly(self.rules, form) is not None:
            return []
        if (squares := self._plainly(form)) is not None or not guesses:
            return squares
        for square in self._guesses(form):
            rest = self.rules.reduce(subtract(form, self.rules.checker.expanded(square)))[0]
            is_progress = len(rest) < len(form) or solve_directly(self.rules, rest) is not None
            if is_progress and (more := self.search(rest, guesses - 1)) is not None:
                return [square, *more]
        return None

    def _guesses(self, form: Form) -> Iterator[Square]:
        found, _ = self.halver.squares(form)
        for square in found:
            if self.signs.of(square.weight).direction <= 0:
                continue
            weight, root, summed = square
            if completed := self._completed(square, form):
                yield completed
            for other in found:
                for order in permutations(other.summed):
                    if [*map(self.algebra.range_of.get, order)] == [*map(self.algebra.range_of.get, summed)]:
                        partner = self.algebra.rename(other.root, dict(zip(order, summed, strict=True)))
                        if partner != root:
                            # A root against its own transpose is Lagrange's identity, which counts each pair twice.
                            share = scale(weight, Fraction(1, 2) if other is square else 1)
                            yield Square(share, subtract(root, partner), summed)
            total = self.algebra.sum_over(weight, summed[-1:])
            if summed and self.signs.of(total).nonzero:  # a variance
                moment = self.algebra.sum_over(self.algebra.multiply(weight, root), summed[-1:])
                mean = self.algebra.multiply(moment, self.scalars.power(total, -1))
                yield Square(weight, subtract(root, mean), summed)

    def _completed(self, square: Square, form: Form) -> Square | None:
        """w·a² + 2w·a·b completed to w·(a + b)², with every term of `form` that can be part of b."""
        weight, root, summed = square
        if not self.signs.of(weight).nonzero:
            return None
        (term,) = root
        pattern, own = opened(self.algebra, term), self.rules.checker.expanded(square)
        cross: Form = {}
        for other, coefficient in form.items():
            for match in matches(self.algebra, pattern, opened(self.algebra, other)) if other not in own else ():
                back = {match.names.get(index, index): index for index in summed}
                if len(back) == len(summed) and back.keys() <= set(match.summed):
                    rest = self.algebra.sum_over(self.algebra.term(match.rest, ()), set(match.summed) - back.keys())
                    add_into(cross, self.algebra.rename(rest, back), Fraction(coefficient) / 2)
                    break
        if not cross or not set(free_in(cross)) <= {*summed, *free_in(form)}:
            return None
        return Square(weight, add(root, self.algebra.multiply(cross, self.scalars.power(weight, -1))), summed)
