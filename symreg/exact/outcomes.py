"""A finite distribution for the random symbols of a sample, and expectations as weighted sums over it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, reduce
from itertools import combinations_with_replacement, product
from math import comb, factorial, prod
from typing import TYPE_CHECKING, NamedTuple

from flint import fmpq, fmpq_mat

from symreg import expr as ex
from symreg.exact import values as v
from symreg.exact.values import Undefined, Value

if TYPE_CHECKING:
    from symreg.exact.evaluation import Point

TABLE = " outcomes"  # ends the key of a symbol's table, which has one row for each outcome
_OUTCOME_WORK = 30


class Block(NamedTuple):
    """Symbols that take their outcomes together, each as likely as another. Blocks are independent."""

    names: tuple[str, ...]
    count_: int  # of outcomes
    rows: int = 0  # how many rows take an outcome each, if it is a sample
    is_identical: bool = False  # then a table holds the outcomes of one row, which serve for all
    is_normal: bool = False  # the table gives only the mean and the covariance

    @property
    def draws(self) -> int:
        return self.rows or 1


Mix = tuple[fmpq, ...]  # of the rows of a table; an ordinary outcome has a single 1


@dataclass
class World:
    blocks: list[Block]
    extents: dict[str, tuple[int, int]]
    degree: int  # up to which the moments of normal blocks are exact
    _names: dict[int, tuple[ex.Expr, set[str]]] = field(default_factory=dict)

    def outcomes(self, point: "Point", names: Collection[str]) -> Iterator["Point"]:
        """`point` at each outcome of these names."""
        blocks = [block._replace(is_normal=False) for block in self.blocks if not set(block.names).isdisjoint(names)]
        return (inner for _, inner in self._weighted(point, blocks, ""))

    def mean(self, point: "Point", node: ex.Expectation) -> Value:
        if id(node) not in self._names:
            self._names[id(node)] = node, ex.outside_expectations(node.arg, *node.given)
        blocks = [block for block in self.blocks if not self._names[id(node)][1].isdisjoint(block.names)]
        given = [symbol.name for symbol in node.given]
        cases = [
            (weight, inner)
            for weight, inner in self._weighted(point, blocks, node.law)
            if all(v.plain(inner.values[name]) == v.plain(point.values[name]) for name in given)
        ]
        total = sum((weight for weight, _ in cases), fmpq(0))
        if not total:
            raise Undefined("a condition that no outcome meets exactly")
        return reduce(v.add, (v.scale(weight / total, inner.value(node.arg)) for weight, inner in cases))

    def _weighted(self, point: "Point", blocks: Sequence[Block], law: str) -> Iterator[tuple[fmpq, "Point"]]:
        plain = [block for block in blocks if not block.is_normal]
        normal = [block for block in blocks if block.is_normal]
        counts = [block.count_ for block in plain for _ in range(block.draws)]
        normal_counts = tuple(block.count_ for block in normal for _ in range(block.draws))
        coordinates = sum(normal_counts) - len(normal_counts)
        point.afford(_OUTCOME_WORK * prod(counts) * comb(coordinates + self.degree, self.degree) * bool(blocks))
        tilt = sum(map(ord, law))  # each named law has weights of its own
        for picks in product(*map(range, counts)):
            weight = fmpq(prod(1 + pick * tilt % 7 for pick in picks))
            mixes = [_unit(pick, count) for pick, count in zip(picks, counts, strict=True)]
            for share, more in _normal_rule(normal_counts, self.degree):
                yield weight * share, point.at_outcome(self._values(point, [*plain, *normal], [*mixes, *more]))

    def _values(self, point: "Point", blocks: Sequence[Block], mixes: list[Mix]) -> dict[str, Value]:
        values = {}
        for block in blocks:
            own, mixes = fmpq_mat(mixes[: block.draws]), mixes[block.draws :]
            for name in block.names:
                values[name] = self._value(block, name, v.bilinear(lambda a, b: a * b, own, point.values[name + TABLE]))
        return values

    def _value(self, block: Block, name: str, mixed: Value) -> Value:
        """`mixed` has a row for each draw."""
        rows, cols = self.extents[name]
        if not block.rows or block.is_identical:
            return v.stack(rows, cols, [mixed])
        places = [(row, row * cols + col) for row in range(rows) for col in range(cols)]
        return v.linear(lambda held: v.matrix(rows, cols, [held[place] for place in places]), mixed)


@cache
def _unit(place: int, count: int) -> Mix:
    return tuple(fmpq(other == place) for other in range(count))


@cache
def _normal_rule(counts: tuple[int, ...], degree: int) -> list[tuple[fmpq, list[Mix]]]:
    """Weights, some of them negative, that give every polynomial up to `degree` its mean under normal laws.

    A table of K rows has the covariance of its mean plus K − 1 contrasts, each times a normal number. Newton's
    forward differences express a polynomial in those numbers by its values at whole ones.
    """
    axes = [(draw, k) for draw, count in enumerate(counts) for k in range(1, count)]
    variances = [fmpq(1, counts[draw] * k * (k + 1)) for draw, k in axes]
    weights: dict[tuple[tuple[int, int], ...], fmpq] = {}
    for total in range(degree + 1):
        for chosen in combinations_with_replacement(range(len(axes)), total):
            orders = [(axis, chosen.count(axis)) for axis in dict.fromkeys(chosen)]
            mean = prod((_binomial_mean(order, variances[axis]) for axis, order in orders), start=fmpq(1))
            for steps in product(*(range(order + 1) for _, order in orders)) if mean else ():
                pairs = list(zip(orders, steps, strict=True))
                key = tuple((axis, step) for (axis, _), step in pairs if step)
                sign = prod((-1) ** (order - step) * comb(order, step) for (_, order), step in pairs)
                weights[key] = weights.get(key, fmpq(0)) + mean * sign
    rule = []
    for key, weight in weights.items():
        mixes = [[fmpq(1, count)] * count for count in counts]
        for axis, step in key:
            draw, k = axes[axis]
            for row in range(k + 1):
                mixes[draw][row] += step * (1 if row < k else -k)
        rule.append((weight, list(map(tuple, mixes))))
    return rule


def _binomial_mean(order: int, variance: fmpq) -> fmpq:
    """E[ξ(ξ − 1) … (ξ − order + 1)] / order!, for a normal ξ with mean 0."""
    powers = [1]
    for step in range(order):
        powers = [low - step * high for low, high in zip([0, *powers], [*powers, 0], strict=True)]
    even = (
        count * prod(range(1, power, 2)) * variance ** (power // 2)
        for power, count in enumerate(powers)
        if power % 2 == 0
    )
    return sum(even, fmpq(0)) / factorial(order)
