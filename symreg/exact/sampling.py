"""Samples that meet a claim's assumptions and premises.

Symbols are drawn from their families, what still fails is solved for, and then everything is checked
again. The draws are seeded, so a claim always meets the same samples.
"""

from contextlib import suppress
from math import prod
from random import Random
from typing import NamedTuple

from flint import arb_mat, ctx, fmpq_mat

from symreg import expr as ex
from symreg.exact import polynomials
from symreg.exact import values as v
from symreg.exact.degrees import degree
from symreg.exact.domains import conditions
from symreg.exact.equations import Equation, cleared, holds_a_solution, solve_affine, solve_nearly
from symreg.exact.evaluation import Budget, Point
from symreg.exact.families import STYLES, Family, Style, draw, families
from symreg.exact.laws import Laws
from symreg.exact.outcomes import TABLE
from symreg.exact.sizes import SizeChoices, Sizes
from symreg.exact.truth import Test, Truth
from symreg.exact.values import PRECISION, Undefined


class Sample(NamedTuple):
    point: Point
    exact: bool = True  # otherwise the givens hold only to some twenty digits, and it can refute nothing


class Sampler:
    def __init__(self, claim: ex.Claim, budget: Budget | None = None) -> None:
        self.budget = budget or Budget()
        self._random = Random(0)
        roots = claim.expressions
        nodes = list(ex.walk(*roots))
        kinds = set(map(type, nodes))
        indices = () if kinds.isdisjoint((ex.Entry, ex.Named, ex.Count)) else None
        self.conclusion = Test(claim.conclusion, indices)
        self.conditions = conditions(*roots)
        is_plain = kinds.isdisjoint((ex.At, ex.Call, ex.Integral))
        self._symbols = {n.name: n for n in nodes if type(n) is ex.Symbol} if is_plain else ex.symbols(*roots)
        means = [node for node in nodes if type(node) is ex.Expectation]
        self._laws = Laws(claim, means, self._symbols) if means else None
        self.is_faithful = not self._laws or self._laws.is_faithful  # otherwise no sample can refute the claim
        self.is_general = not self._laws or self._laws.is_general  # otherwise samples that agree show nothing
        spaces = {
            node.symbol.name.rstrip("′") for node in nodes if type(node) is ex.Integral and node.domain == "space"
        }
        self.is_general &= not spaces or (claim.is_equation and len(spaces) == 1)  # all have the same few points
        self.symbols = list(map(self._key, self._symbols))
        self.numbers = sorted({abs(node.value) for node in nodes if type(node) is ex.Number})
        self._families = families((*claim.givens, *self.conditions))
        tests = {Test(given, indices): frozenset(map(self._key, ex.symbols(*given.sides))) for given in claim.givens}
        self._givens = {test: names for test, names in tests.items() if names}
        self.sizes = SizeChoices(nodes, [test for test, names in tests.items() if not names], self.budget)
        self._equations = [test for test in self._givens if test.relation.operator == "="]
        self._affine: dict[tuple[Test, frozenset[str]], bool] = {}
        # A definite matrix must stay symmetric while it is solved for.
        for test, names in list(self._givens.items()):
            if test.relation.operator in ("succ", "succeq"):
                difference = ex.Add((test.relation.lhs, ex.Neg(test.relation.rhs)))
                self._equations.insert(0, Test(ex.Property("symmetric", difference), test.indices))
                self._givens[self._equations[0]] = names

    def _key(self, name: str) -> str:
        """Among the values, a random symbol has a table of its outcomes."""
        return name + TABLE if self._laws and name in self._laws.random else name

    @property
    def has_equations(self) -> bool:
        return bool(self._equations)

    @property
    def movable(self) -> list[str]:
        """The symbols that no equation ties down."""
        return [name for name in self.symbols if not any(name in self._givens[test] for test in self._equations)]

    def sample(self, sizes: Sizes, style: Style | None, *, newton: bool = False) -> Sample | None:
        """One try, which may fail. Without a style, each symbol gets its own."""
        point = Point(sizes, {}, self.budget)
        for name in self._symbols:
            point.values[name] = self._draw(point, name, style or self._random.choice(STYLES))
        if self._laws:
            self._laws.fill(point, lambda name: self._draw(point, name, style or STYLES[0]), self._random)
        if not self._givens:
            return Sample(point)
        with ctx.workprec(PRECISION), suppress(Undefined):
            return self._settle_nearly(point) if newton else self._settle(point)
        return None

    def _draw(self, point: Point, name: str, style: Style) -> v.Matrix:
        symbol, family = self._symbols[name], self._families.get(name)
        if isinstance(symbol, ex.Function):
            rows, cols = polynomials.extent(sum(prod(point.extent(shape)) for shape in symbol.parameters))
        else:
            rows, cols = point.extent(symbol.shape)
        self.budget.spend(2 * rows * cols)
        drawn = (family.draw if family else draw)(rows, cols, style, self._random)
        for entry, part in family.parts.items() if family else ():
            with suppress(Undefined):
                _redraw(point, drawn, name, entry, part.draw(rows, cols, style, self._random))
        return drawn

    def meets(self, point: Point) -> bool:
        """Whether every given is certain to hold."""
        return all(_truth(test, point) is Truth.HOLDS for test in self._givens)

    def _settle(self, point: Point) -> Sample | None:
        kept: list[Equation] = []
        failing = []
        for test in self._equations:
            if test.at(point).truth is Truth.HOLDS:
                kept.append(Equation(test))
            else:
                failing.append(test)
        solved: Point | None = point
        for test in (*failing, *(test for test in self._givens if test not in self._equations)):
            if solved is None:
                return None
            if test in failing or _truth(test, solved) is Truth.FAILS:
                if test.relation.operator == "!=":
                    return None
                kept.append(Equation(test, self._gap(test, solved)))
                solved = self._solve(solved, kept)
        if solved is None:
            return None
        # Balls cannot show that an equation holds. One that was solved for does, by construction.
        built = {equation.test for equation in kept}
        met = all(_truth(test, solved) <= (Truth.CLOSE if test in built else Truth.HOLDS) for test in self._givens)
        return Sample(solved) if met else None

    def _gap(self, test: Test, point: Point) -> v.Matrix:
        """A difference between the sides at which an inequality holds."""
        operator = test.relation.operator
        if operator == "=":
            return None
        family = Family({"positive definite"}) if "succ" in operator else Family(bounds=[(operator, v.fmpq(0))])
        return family.draw(*point.extent(test.relation.lhs.shape), self._random.choice(STYLES), self._random)

    def _solve(self, point: Point, equations: list[Equation]) -> Point | None:
        """Make the last equation hold and keep the others, moving symbols in which all of them are affine."""
        candidates = sorted(self._givens[equations[-1].test])
        others = sorted({name for test, _ in equations for name in self._givens[test]}.difference(candidates))
        self._random.shuffle(candidates)
        names: list[str] = []
        for name in candidates + others:
            if all(self._is_affine(test, frozenset((*names, name))) for test, _ in equations):
                names.append(name)
        if set(names).isdisjoint(candidates):
            return None
        for moved in dict.fromkeys((tuple(names[:1]), tuple(names))):  # one symbol is cheaper, and mostly enough
            solved = solve_affine(point, [eq for eq in equations if not self._givens[eq.test].isdisjoint(moved)], moved)
            if solved:
                return solved
        return None

    def _is_affine(self, test: Test, names: frozenset[str]) -> bool:
        key = test, names & self._givens[test]
        if key not in self._affine:
            unknowns = {name.removesuffix(TABLE): 1 for name in key[1]}
            self._affine[key] = all(degree(side, unknowns) <= 1 for side in test.relation.sides)
        return self._affine[key]

    def _settle_nearly(self, point: Point) -> Sample | None:
        for test in self._equations:  # what is affine is solved exactly, which leaves fewer symbols to move
            if test.at(point).truth is Truth.FAILS:
                solved = self._solve(point, [Equation(test)])
                point = solved if solved and _truth(test, solved) is Truth.HOLDS else point
        failing = [test for test in self._equations if test.at(point).truth is not Truth.HOLDS]
        names = sorted({name for test in failing for name in self._givens[test]})
        if not names:
            return self._settle(point)
        # With the other symbols held at integers, the solution is often rational.
        curved = [name for name in names if not all(self._is_affine(test, frozenset([name])) for test in failing)]
        if self._random.random() < 0.6:
            names = [self._random.choice(curved or names)]
        equations = [Equation(test) for test in self._equations if not self._givens[test].isdisjoint(names)]
        for found in solve_nearly(point, [Equation(cleared(test)) for test, _ in equations], names):
            worst = max(_truth(test, found) for test in self._givens)
            if worst is Truth.HOLDS:
                return Sample(found)
            if worst is Truth.CLOSE:
                others = (test for test in self._givens if Equation(test) not in equations)
                certain = all(_truth(test, found) is Truth.HOLDS for test in others)
                is_blurred = type(found.values[names[0]]) is arb_mat
                return Sample(found, exact=certain and is_blurred and holds_a_solution(found, equations, names))
        return None


def _redraw(point: Point, value: v.Matrix, name: str, entry: ex.Entry, drawn: v.Matrix) -> None:
    """Give the entries of a symbol that `entry` picks their values in `drawn`."""
    rows, cols = drawn.nrows(), drawn.ncols()
    numbered = point.moved({name: fmpq_mat(rows, cols, list(range(rows * cols)))})
    for inner in numbered.over(ex.free_indices(entry)):
        for place in map(int, inner.value(entry).entries()):
            value[divmod(place, cols)] = drawn[divmod(place, cols)]


def _truth(test: Test, point: Point) -> Truth:
    """A given that has no value is not met."""
    try:
        return test.at(point).truth
    except Undefined:
        return Truth.FAILS
