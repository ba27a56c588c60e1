"""Seeing a single term as a weighted square: vᵀXᵀWXv is Σᵢ wᵢ (Xv)ᵢ²."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations

from symreg import expr as e
from symreg.kernel.certificates import Square
from symreg.kernel.forms import Form, Term, add_into, scale
from symreg.kernel.naming import Factor
from symreg.kernel.problem import Problem
from symreg.verify.search.matching import opened

MAX_SHARED_INDICES = 3
MAX_UNFOLDINGS = 3


class Halver:
    def __init__(self, problem: Problem) -> None:
        self.problem, self.algebra, self.signs = problem, problem.algebra, problem.signs
        # For the head of a symmetric matrix, its entries as a product that mirrors itself.
        self.mirrored: dict[int, tuple[Form, tuple[int, ...]]] = {}

    def mirror_matrices(self) -> None:
        """Also see a definite A as A^½ A^½, and M⁻¹ as M⁻¹ M M⁻¹. The facts about roots slow other searches."""
        for given in self.problem.definite:
            if isinstance(given.subject, e.Symbol):
                self._factor_by_root(given.subject)
        for matrix, inverse, row, col in self.problem.normaliser.matrices.invertible:
            a, b = (self.algebra.fresh(self.algebra.range_of[row]) for _ in range(2))
            parts = [(inverse, {col: a}), (matrix, {row: a, col: b}), (inverse, {row: b})]
            product = self.algebra.multiply(*(self.algebra.rename(*part) for part in parts))
            self._note(inverse, self.algebra.sum_over(product, (a, b)))

    def _factor_by_root(self, matrix: e.Symbol) -> None:
        root, normaliser = e.MatrixPower(matrix, Fraction(1, 2)), self.problem.normaliser
        for row in normaliser.axes.places(matrix.shape.rows):
            for col in normaliser.axes.places(matrix.shape.rows):
                self._note(normaliser.entry(matrix, row, col), normaliser.entry(e.Mul((root, root)), row, col))

    def _note(self, entry: Form, product: Form) -> None:
        match list(entry):
            case [(((head, indices, 1),), ())] if self.algebra.heads[head].symmetries:
                self.mirrored[head] = product, indices

    def squares(self, form: Form) -> tuple[list[Square], bool]:
        """The terms that are squares, whatever the sign of their weights, and whether all terms are."""
        found: dict[object, Square] = {}
        complete = True
        for term, coefficient in form.items():
            squares = self._of_term(term, MAX_UNFOLDINGS)
            complete = complete and squares is not None
            for weight, root, summed in squares or ():
                key, order, _ = self.algebra.abstract(root)
                shared = tuple(index for index in order if index in summed)
                weight = self.algebra.sum_over(weight, set(summed) - set(shared))
                outer = tuple(None if index in summed else index for index in order)
                known = found.setdefault((key, outer), Square({}, root, shared))
                add_into(
                    known.weight, self.algebra.rename(weight, dict(zip(shared, known.summed, strict=True))), coefficient
                )
        return [square for square in found.values() if square.weight], complete

    def _of_term(self, term: Term, unfoldings: int) -> list[Square] | None:
        factors, summed = opened(self.algebra, term)
        totals: Counter[int] = Counter()
        for factor in factors:
            totals[factor[0]] += 0 if self._has_sign(factor) else int(factor[2])
        odd = {head for head, total in totals.items() if total % 2}
        if not odd <= self.mirrored.keys():
            return None
        product = self.algebra.term(factors, ())
        for count in range(min(len(summed), MAX_SHARED_INDICES) + 1) if not odd else ():
            for shared in combinations(sorted(summed), count):
                (inner,) = self.algebra.sum_over(product, sorted(summed - set(shared)))
                if halves := self._halves(inner):
                    return [Square(*halves, shared)]
        for unfolded in self._unfoldings(factors, odd) if unfoldings else ():
            whole = self.algebra.sum_over(unfolded, sorted(summed))
            parts = [(self._of_term(part, unfoldings - 1), number) for part, number in whole.items()]
            if all(squares for squares, _ in parts):
                return [s._replace(weight=scale(s.weight, number)) for squares, number in parts for s in squares or ()]
        return None

    def _unfoldings(self, factors: list[Factor], heads: set[int]) -> Iterator[Form]:
        for at, (head, indices, power) in enumerate(factors):
            if head in heads and power == 1:
                product, own = self.mirrored[head]
                rest = self.algebra.term(factors[:at] + factors[at + 1 :], ())
                yield self.algebra.multiply(rest, self.algebra.rename(product, dict(zip(own, indices, strict=True))))

    def _halves(self, term: Term) -> tuple[Form, Form] | None:
        """`term` as weight · root², with all that has a known sign in the weight."""
        signed = [factor for factor in term[0] if self._has_sign(factor)]
        unsigned = [factor for factor in term[0] if factor not in signed]
        sums = [component for component in term[1] if not all(map(self._has_sign, component))]
        if any(power % 2 for _, _, power in unsigned) or sums[::2] != sums[1::2]:
            return None
        weight = self.algebra.term(signed, [component for component in term[1] if component not in sums])
        return weight, self.algebra.term([(head, at, power // 2) for head, at, power in unsigned], sums[::2])

    def _has_sign(self, factor: Factor) -> bool:
        return self.signs.of_factor((factor[0], factor[1], 1)).direction != 0
