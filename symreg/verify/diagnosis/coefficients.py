"""Finding the scalar that makes an equation true, and writing it into a term."""

from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import combinations, product
from math import isclose, prod
from typing import NamedTuple

from flint import arb

from symreg import expr as ex
from symreg.exact import Point, Undefined
from symreg.exact.degrees import degree
from symreg.exact.values import fraction
from symreg.verify.diagnosis.case import Case
from symreg.verify.diagnosis.sites import multiplied, negated, unsigned

_UNKNOWN = ex.Symbol("?")
_LARGEST_DENOMINATOR = 10**15
_MAX_ATOMS = 8
_SLOPES = {"softplus": "sigmoid", "sin": "cos", "cos": "sin", "sinh": "cosh", "cosh": "sinh"}
_COMPOUND = ex.Norm | ex.Det | ex.Trace | ex.Dot | ex.Mul | ex.Add | ex.Apply | ex.Named | ex.Sum | ex.Power | ex.Entry

Powers = tuple[tuple[ex.Expr, int], ...]


class Coefficient(NamedTuple):
    """A rational times whole powers of scalars, such as 2λ/n."""

    number: Fraction
    powers: Powers = ()

    def times(self, other: "Coefficient", exponent: int = 1) -> "Coefficient":
        powers = Counter(dict(self.powers))
        powers.update({atom: power * exponent for atom, power in other.powers})
        return Coefficient(self.number * other.number**exponent, tuple(item for item in powers.items() if item[1]))

    def cancels(self, other: "Coefficient") -> bool:
        """Whether anything cancels in the product."""
        product, powers = self.number * other.number, dict(self.powers)
        reduced = product.denominator != self.number.denominator * other.number.denominator
        return reduced or any(powers.get(atom, 0) * power < 0 for atom, power in other.powers)

    def part(self, side: int) -> list[ex.Expr]:
        """The factors above the line (1) or below it (−1), without the sign."""
        whole = abs(self.number.numerator) if side > 0 else self.number.denominator
        powers = [(atom, power * side) for atom, power in self.powers if power * side > 0]
        powers.sort(key=lambda item: not isinstance(item[0], ex.Size | ex.Pi))
        atoms = [atom if power == 1 else ex.Power(atom, ex.number(power)) for atom, power in powers]
        return [ex.number(whole), *atoms] if whole != 1 else atoms

    def applied(self, rest: list[ex.Expr]) -> ex.Expr:
        top, bottom = self.part(1), self.part(-1)
        if bottom:
            top = [ex.Div(multiplied(top or [ex.number(1)]), multiplied(bottom))]
        result = multiplied([*top, *rest] or [ex.number(1)])
        return negated(result) if self.number < 0 else result


UNIT = Coefficient(Fraction(1))


def split(node: ex.Expr) -> tuple[Coefficient, list[ex.Expr]]:
    """A term's coefficient and its other factors."""
    match node:
        case ex.Number(value=value) if value:
            return Coefficient(value), []
        case ex.Size() | ex.Pi() | ex.Symbol() if node.shape.is_scalar:
            return Coefficient(Fraction(1), ((node, 1),)), []
        case ex.Add(terms=(ex.Size() as size, ex.Neg(arg=ex.Number()) as less)):
            return Coefficient(Fraction(1), ((ex.Add((size, less)), 1),)), []
        case ex.Power(base=ex.Symbol() | ex.Size() as atom, exponent=ex.Number(value=2)) if node.shape.is_scalar:
            return Coefficient(Fraction(1), ((atom, 2),)), []
        case ex.Neg(arg=arg):
            inner, rest = split(arg)
            return inner._replace(number=-inner.number), rest
        case ex.Mul(factors=factors):
            whole, rest = UNIT, []
            for inner, more in map(split, factors):
                whole, rest = whole.times(inner), rest + ([multiplied(more)] if more else [])
            return whole, rest
        case ex.Div(top=top, bottom=bottom):
            (above, upper), (below, lower) = split(top), split(bottom)
            rest = [ex.Div(multiplied(upper or [ex.number(1)]), multiplied(lower))] if lower else upper
            return above.times(below, -1), rest
    return UNIT, [node]


def scaled(node: ex.Expr, factor: Coefficient) -> ex.Expr:
    own, rest = split(node)
    result = own.times(factor)
    for atom, power in result.powers:
        if power < 0 and atom in rest:
            rest.remove(atom)
            result = result.times(Coefficient(Fraction(1), ((atom, 1),)))
    return result.applied(rest)


class Fitter:
    """Proposes coefficients made of the claim's own scalars. They are guesses, to be tried and then proved."""

    def __init__(self, case: Case) -> None:
        self._case = case

    def coefficients(self, relation: Callable[[ex.Expr], ex.Relation]) -> Iterator[Coefficient]:
        """`relation` writes the equation for a given coefficient."""
        if max(degree(side, {_UNKNOWN.name: 1}) for side in relation(_UNKNOWN).sides) > 1:
            # Nearly all of these fail at once, which is seen before any is put into words.
            yield from (each for each in self._usual if self._case.holds_at_points(relation(each.applied([]))))
            return
        at_zero, at_one = relation(ex.number(0)), relation(ex.number(1))
        needed = []
        for point in self._case.points:
            value = self._solve(point, at_zero, at_one)
            if not value:
                return
            needed.append(value)
        yield from self._recognise(needed)

    def _solve(self, point: Point, at_zero: ex.Relation, at_one: ex.Relation) -> Fraction | None:
        try:
            gaps = self._case.entries(point, *at_zero.sides, *at_one.sides)
        except Undefined:
            return None
        pairs = [(a - b, a - b - c + d) for a, b, c, d in zip(*gaps, strict=True)]
        gap, slope = max(pairs, key=lambda pair: abs(pair[1]))
        if not slope or any(abs(g * slope - s * gap) > abs(gap * slope) / 10**20 for g, s in pairs):
            return None
        return gap / slope

    def _recognise(self, needed: list[Fraction]) -> Iterator[Coefficient]:
        ratios = [
            float(arb(value.numerator * needed[0].denominator) / (value.denominator * needed[0].numerator))
            for value in needed
        ]
        for powers, first, changes in self._candidates():
            if all(isclose(ratio, change) for ratio, change in zip(ratios, changes, strict=True)):
                number = (needed[0] / first).limit_denominator(_LARGEST_DENOMINATOR)
                # Any irrational number is within 1/q² of some p/q.
                if number and abs(needed[0] / first - number) * number.denominator**2 < 1e-6:
                    yield Coefficient(number, powers)

    def _candidates(self) -> Iterator[tuple[Powers, Fraction, list[float]]]:
        """A plain number first, which needs no part of the claim to be worked out."""
        yield (), Fraction(1), [1.0] * len(self._case.points)
        yield from self._monomials

    @cached_property
    def _simple(self) -> list[ex.Expr]:
        sizes: list[ex.Expr] = [ex.Size(ex.dim(name)) for name in self._case.points[0].sizes]
        scalars = [
            node for node in self._case.parts if node.shape.is_scalar and isinstance(node, ex.Symbol | ex.Size | ex.Pi)
        ]
        # Where t = 1/c is meant, t = c is not to be "repaired" by a factor t².
        solved_for = self._case.claim.conclusion.sides if self._case.claim.premises else ()
        return [atom for atom in dict.fromkeys([*sizes[::-1], *scalars]) if atom not in solved_for][:_MAX_ATOMS]

    @cached_property
    def _compound(self) -> list[ex.Expr]:
        """Not a whole side: any scalar equation would be "repaired" by the ratio of its sides."""
        sides = [part for side in self._case.claim.conclusion.sides for part in (side, unsigned(side))]
        sides += [side.value for side in sides if isinstance(side, ex.Named)]
        scalars = [node for node in self._case.parts if node.shape.is_scalar and isinstance(node, _COMPOUND)]
        usable = [
            node for node in scalars if node not in sides and set(ex.free_indices(node)) <= set(self._case.indices)
        ]
        written = [node for node in usable if split(node) == (UNIT, [node]) or isinstance(node, ex.Mul)][:_MAX_ATOMS]
        applied = [node for node in written if isinstance(node, ex.Apply)]
        rests = [ex.Add((ex.number(1), ex.Neg(node))) for node in applied if node.function == "sigmoid"]
        slopes = [ex.Apply(_SLOPES[node.function], node.arg) for node in applied if node.function in _SLOPES]
        return [*written, *rests, *slopes]

    @cached_property
    def _by_size(self) -> list[Powers]:
        """The cⁿ of a determinant, and the n − 1 of a sample variance."""
        sizes = [atom for atom in self._simple if isinstance(atom, ex.Size)]
        bases = [ex.number(2), ex.number(-1), *(atom for atom in self._simple if isinstance(atom, ex.Symbol))]
        found: list[Powers] = []
        for size in sizes:
            fewer = ex.Add((size, ex.Neg(ex.number(1))))
            found += [((fewer, power), (size, -power)) for power in (1, -1)]
            found += [((ex.Power(base, size), 1),) for base in bases]
            found += [((ex.Power(base, size), 1), (base, -1)) for base in bases[2:]]
        return found

    @cached_property
    def _usual(self) -> list[Coefficient]:
        """To try one by one, where the equation cannot be solved for the coefficient."""
        numbers = [Coefficient(Fraction(number)) for number in ("1", "2", "1/2", "-1", "4", "1/4")]
        atoms = [Coefficient(Fraction(1), ((atom, power),)) for atom in self._simple for power in (1, -1)]
        pairs = [Coefficient(Fraction(1), ((a, 1), (b, 1))) for a, b in combinations(self._simple, 2)]
        return [*numbers, *(atom.times(number) for number in numbers[:3] for atom in atoms), *pairs]

    @cached_property
    def _monomials(self) -> list[tuple[Powers, Fraction, list[float]]]:
        """Each with its value at the first point, and its values at all points relative to that."""
        simple = self._simple
        choices: list[Powers] = [((atom, power),) for power in (1, -1, 2, -2) for atom in simple]
        choices += [((a, p), (b, q)) for a, b in combinations(simple, 2) for p, q in product((1, -1), repeat=2)]
        choices += [((atom, power),) for power in (1, -1, -2, 2) for atom in self._compound] + self._by_size
        atoms = dict.fromkeys(atom for powers in choices for atom, _ in powers)
        values = {atom: found for atom in atoms if (found := self._values(atom))}
        changes = {atom: [float(value / found[0]) for value in found] for atom, found in values.items()}
        return [
            (
                powers,
                prod((values[atom][0] ** power for atom, power in powers), start=Fraction(1)),
                [prod(changes[atom][k] ** power for atom, power in powers) for k in range(len(self._case.points))],
            )
            for powers in choices
            if all(atom in values for atom, _ in powers)
        ]

    def _values(self, atom: ex.Expr) -> list[Fraction] | None:
        try:
            found = [fraction(self._case.values(point, atom)[0][0, 0]) for point in self._case.points]
        except Undefined:
            return None
        return found if all(1e-70 < abs(value) < 1e70 for value in found) else None
