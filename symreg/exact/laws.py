"""Drawing a finite distribution that has the independence, the means and the covariances that a claim states.

The moments only guide the drawing: a sample is checked against the givens afterwards.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from random import Random
from typing import Literal, NamedTuple

from flint import fmpq, fmpq_mat

from symreg import expr as ex
from symreg.exact import functions
from symreg.exact import values as v
from symreg.exact.degrees import degree
from symreg.exact.evaluation import Point
from symreg.exact.families import GENERIC, SPARSE, families, orthonormal
from symreg.exact.outcomes import TABLE, Block, World
from symreg.exact.values import Matrix, Undefined

_NORMAL_DEGREE = 6  # up to which normal moments are evaluated
_MANY_OUTCOMES = 100


class _Moment(NamedTuple):
    """A given that states a moment of a symbol, or of each of its rows or entries."""

    kind: Literal["mean", "covariance", "square"]
    operand: ex.Expr
    value: ex.Expr


class Laws:
    def __init__(self, claim: ex.Claim, means: Sequence[ex.Expectation], symbols: Mapping[str, ex.Symbol]) -> None:
        self._chance = chance = means[0].chance
        self.random = [name for name in symbols if name in chance.random]
        self._conditions = sorted({symbol.name for mean in means for symbol in mean.given} & chance.random)
        self._restricted = {name for name, family in families(claim.givens).items() if family.kinds or family.bounds}
        self._has_equations = any(isinstance(given, ex.Relation) and given.operator == "=" for given in claim.givens)
        self._moments: dict[str, list[_Moment]] = {}
        for moment in filter(None, map(_stated_moment, claim.givens)):
            self._moments.setdefault(min(ex.symbols(moment.operand)), []).append(moment)

        def highest(names: frozenset[str]) -> float:
            return max(degree(mean.arg, dict.fromkeys(names, 1), of_outcome=True) for mean in means)

        # A law with a name is stood in for by a finite one with the same moments, as far as the claim needs them.
        named, normal_degree = chance.normal | chance.summarised, highest(chance.normal)
        is_conditional = bool(named and self._conditions)
        self._degree = int(normal_degree) if 2 < normal_degree <= _NORMAL_DEGREE and not is_conditional else 0
        self._is_apart = bool(named) and highest(chance.random) > 2
        bare = ex.outside_expectations(*claim.conclusion.sides)
        # A stand-in has neither the support of the law, nor the moments of what an equation ties to it.
        is_loose = not chance.summarised.isdisjoint(bare) or (
            not claim.is_equation and bool(chance.summarised or named & bare)
        )
        tied = [side for given in claim.givens for side in given.sides if named & ex.outside_expectations(side)]
        order = max((degree(side, dict.fromkeys(named, 1), of_outcome=True) for side in tied), default=0)
        is_loose |= bool(order) and order * highest(chance.random) > 2
        self.is_faithful = not (is_loose or highest(chance.summarised) > 2 or (normal_degree > 2 and not self._degree))
        self.is_faithful &= named.isdisjoint(self._conditions)
        # The drawing makes more independent than is said: pairs, samples, named laws, and what is conditioned on.
        is_apart = chance.independent or chance.samples or self._moments
        counts = (chance.independent, set(chance.samples), named if self._is_apart else (), self._conditions)
        self.is_general = max(map(len, counts)) < 2 and not (is_apart and self._conditions)
        self.is_general &= len({mean.law for mean in means}) < 2

    def fill(self, point: Point, draw: Callable[[str], Matrix], random: Random) -> None:
        """Give `point`, which has one value for each symbol, a table of outcomes for each random one."""
        extents = {name: v.extent(point.values[name]) for name in self.random}
        # Independent symbols meet most equations between their moments, but refute fewer claims.
        groups = self._groups(is_apart=self._has_equations and random.random() < 0.4)
        blocks = [self._block(names, sample, extents, random) for names, sample in groups]
        point.world = World(blocks, extents, self._degree)
        for block in blocks:
            for name in block.names:
                width = extents[name][1] if block.is_identical else extents[name][0] * extents[name][1]
                rows = [draw(name).entries()[:width] for _ in range(block.count_)]
                if name in self._conditions:  # if every outcome had a value of its own, a condition would tell all
                    rows = [rows[row & (1 + self._conditions.index(name) % 2)] for row in range(block.count_)]
                point.values[name + TABLE] = fmpq_mat(rows)
        for block in blocks:
            for name in block.names:
                if name in self._moments and name not in self._restricted:
                    with suppress(Undefined):
                        point.values[name + TABLE] = self._with_moments(point.moved({}), block, name, random)
        point.values |= next(point.world.outcomes(point, self.random)).values

    def _groups(self, is_apart: bool) -> list[tuple[list[str], frozenset[str]]]:
        """The symbols that take their outcomes together, with the sample that they belong to."""
        chance = self._chance
        alone = chance.normal | chance.summarised if self._is_apart else frozenset()
        groups: list[tuple[list[str], frozenset[str]]] = []
        for name in self.random:
            sample = frozenset[str]().union(*(each for each in chance.samples if name in each))
            for names, other in groups:
                is_alone = is_apart or not alone.isdisjoint((name, *names))
                if other == sample and not is_alone and not any(self._are_independent(name, each) for each in names):
                    names.append(name)
                    break
            else:
                groups.append(([name], sample))
        return groups

    def _are_independent(self, first: str, second: str) -> bool:
        return any(
            any(first in group and second not in group for group in groups) and any(second in group for group in groups)
            for groups in self._chance.independent
        )

    def _block(
        self, names: list[str], sample: frozenset[str], extents: dict[str, tuple[int, int]], random: Random
    ) -> Block:
        rows = extents[names[0]][0] if sample else 0
        if sample and any(extents[name][0] != rows for name in names):
            raise Undefined("a sample whose parts have different numbers of rows")
        is_normal = bool(self._degree) and names[0] in self._chance.normal
        spread = [name for name in names if any(each.kind != "mean" for each in self._moments.get(name, ()))]
        if spread:
            width = max(extents[name][1] * (1 if sample else extents[name][0]) for name in spread)
            count = 2 ** width.bit_length()
            count *= 2 if count == 2 and not is_normal and random.random() < 0.5 else 1
        else:
            count = random.choice((2, 3, 3))
        count = 4 if count < 4 and not set(names).isdisjoint(self._conditions) else count
        count = 2 if count <= 4 and count**rows > _MANY_OUTCOMES and all(extents[n][1] == 1 for n in spread) else count
        return Block(
            tuple(names), count, rows, any(not each.isdisjoint(names) for each in self._chance.identical), is_normal
        )

    def _with_moments(self, point: Point, block: Block, name: str, random: Random) -> Matrix:
        assert point.world
        table, (rows, cols) = point.values[name + TABLE], point.world.extents[name]
        count, width = v.extent(table)
        average = fmpq_mat(1, count, [fmpq(1, count)] * count)
        table, mean = table - fmpq_mat(count, 1, [1] * count) * average * table, (average * table).entries()
        numbered = point.moved({name: fmpq_mat(rows, cols, list(range(rows * cols)))})
        covariance: dict[tuple[int, int], v.Real] = {}
        for kind, operand, value in sorted(self._moments[name], key=lambda moment: moment.kind != "mean"):
            for inner in numbered.over(ex.free_indices(operand, value)):
                places = [int(place) % width for place in inner.value(operand).entries()]
                stated = inner.value(value).entries()
                if kind == "mean":
                    for place, entry in zip(places, stated, strict=True):
                        mean[place] = entry
                elif len(stated) == len(places) ** 2:
                    pairs = [(a, b) for a in places for b in places]
                    for (a, b), entry in zip(pairs, stated, strict=True):
                        covariance[a, b] = entry - (mean[a] * mean[b] if kind == "square" else 0)
        if not all(type(entry) is fmpq for entry in (*mean, *covariance.values())):
            raise Undefined("a moment that is not rational")
        variances = {a: entry for (a, b), entry in covariance.items() if a == b}
        if len(set(variances.values())) == 1 and random.random() < 0.5:  # entries may move together, unless told not to
            covariance = {(a, b): variances[a] for a in variances for b in variances} | covariance
        with suppress(Undefined):  # the covariance may be a symbol, and is then solved for
            if covariance:
                step = cols if block.rows else width
                parts = [_spread(covariance, range(at, at + step), count, random) for at in range(0, width, step)]
                table = fmpq_mat([[entry for part in parts for entry in part.tolist()[row]] for row in range(count)])
        return table + fmpq_mat([mean] * count)


def _spread(covariance: Mapping[tuple[int, int], fmpq], places: range, count: int, random: Random) -> Matrix:
    """Outcomes with mean 0 and this covariance: columns of a Hadamard matrix, turned, times a Cholesky factor."""
    size = len(places)
    if count <= size or count & (count - 1):
        raise Undefined("too few outcomes")
    rest, lines = fmpq_mat([[covariance.get((a, b), fmpq(a == b)) for b in places] for a in places]), []
    for place in range(size):
        root = functions.power(v.scalar(rest[place, place]), fmpq(1, 2))[0, 0]
        if type(root) is not fmpq:
            raise Undefined("a variance with no rational root")
        line = fmpq_mat([rest.tolist()[place]]) * (1 / root if root else 0)
        rest -= line.transpose() * line
        lines.append(line.entries())
    signs = fmpq_mat([[(-1) ** (row & col).bit_count() for col in range(1, count)] for row in range(count)])
    return signs * orthonormal(count - 1, size, random.choice((GENERIC, SPARSE)), random) * fmpq_mat(lines)


def _stated_moment(given: ex.Statement) -> _Moment | None:
    if not isinstance(given, ex.Relation) or given.operator != "=":
        return None
    for side, value in (given.sides, given.sides[::-1]):
        match ex.unfold(side):
            case ex.Expectation(arg=ex.Power(base=base, exponent=ex.Number(value=2))):
                kind, operand = "square", base
            case ex.Expectation(arg=ex.Mul(factors=(left, right))) if right in (left, ex.Transpose(left)):
                kind, operand = "square", left
            case ex.Expectation(arg=operand):
                kind = "mean"
            case _:
                continue
        match operand:
            case ex.Add(terms=(inner, ex.Neg(arg=ex.Expectation(arg=again)))) if kind == "square" and inner == again:
                kind, operand = "covariance", inner
        is_part = all(isinstance(part, ex.Symbol | ex.Entry | ex.Transpose) for part in ex.walk(operand))
        if is_part and ex.symbols(operand).keys().isdisjoint(ex.symbols(value)):
            return _Moment(kind, operand, value)  # type: ignore[arg-type]
    return None
