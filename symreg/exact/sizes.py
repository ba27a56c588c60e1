"""Choosing small sizes that fit a claim, and writing a claim at other sizes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import fields, is_dataclass, replace
from itertools import chain, islice, permutations, product
from typing import Any

from symreg import expr as ex
from symreg.exact.evaluation import Budget, Point
from symreg.exact.truth import Test, Truth
from symreg.exact.values import Undefined

Sizes = dict[str, int]

_ORDERS = 6  # of the names by size
_SMALL = 4  # named sizes start above those written as a number up to this
_REACH = 24  # how far a size is raised to meet what is assumed about it


class SizeChoices:
    """The size names of a claim, and what they must meet."""

    def __init__(self, nodes: Sequence[ex.Expr], tests: Sequence[Test], budget: Budget | None = None) -> None:
        self._tests, self._budget = tests, budget
        self._least: dict[ex.Dim, int] = {}
        tallness: dict[ex.Dim, int] = {}
        for node in nodes:
            if type(node) is ex.Symbol and ex.ONE not in node.shape:
                tallness[node.shape.rows] = tallness.get(node.shape.rows, 0) + 1
                tallness[node.shape.cols] = tallness.get(node.shape.cols, 0) - 1
            if type(node) in _SIZED:
                for size, least in _SIZED[type(node)](node):
                    self._least[size] = max(least, self._least.get(size, least))
        # Data matrices are tall, so that XᵀX has an inverse at the first try.
        ranked = sorted(self._least, key=lambda size: -tallness.get(size, 0))[::-1]
        self.names = list(dict.fromkeys(name for size in ranked for names, _ in size.terms for name in names))

    @property
    def literals(self) -> list[int]:
        return sorted(size.literal for size in self._least if size.literal)

    def fit(self, sizes: Sizes) -> bool:
        if not all(size.at(sizes) >= least for size, least in self._least.items()):
            return False
        try:
            return all(test.at(Point(sizes, {}, self._budget)).truth is Truth.HOLDS for test in self._tests)
        except Undefined:
            return False

    def distinct(self, start: int = 2, step: int = 1) -> Iterator[Sizes]:
        """Unequal sizes from `start` up, in several orders. Only what is assumed about sizes makes two equal."""
        spaced = (range(low, low + gap * len(self.names), gap) for low, gap in self._spacings(start, step))
        values = next(filter(self._keeps_apart, spaced), range(start, start + step * len(self.names), step))
        orders = chain([values, values[::-1]], islice(permutations(values), 1, None))
        return self._fitted(islice(orders, _ORDERS))

    def tied(self) -> Iterator[Sizes]:
        """Sizes of which some are equal."""
        count = len(self.names)
        mixed = (values for values in product((2, 3), repeat=count) if len(set(values)) < count)
        return self._fitted(chain([(2,) * count, (3,) * count], islice(mixed, 2 * _ORDERS)))

    def below(self, found: Sizes, count: int) -> list[Sizes]:
        """The smallest sizes up to those found, from the smallest on."""
        smallest = islice(product(*(range(1, found[name] + 1) for name in self.names)), 4096)
        choices = (dict(zip(self.names, values, strict=True)) for values in sorted(smallest, key=sum))
        return list(islice(filter(self.fit, choices), count))

    def _spacings(self, start: int, step: int) -> Iterator[tuple[int, int]]:
        start = max([start, *(size + start - 1 for size in self.literals if size <= _SMALL)])
        return ((start + higher, step + wider) for higher in range(2) for wider in range(3))

    def _keeps_apart(self, values: range) -> bool:
        """n = 3 and d = 2 would make an n × (d + 1) matrix square."""
        sizes = dict(zip(self.names, values, strict=True))
        return len({size.at(sizes) for size in self._least}) == len(self._least)

    def _fitted(self, choices: Iterator[Sequence[int]]) -> Iterator[Sizes]:
        seen: list[Sizes] = []
        for values in choices:
            sizes = next(filter(self.fit, self._raised(dict(zip(self.names, values, strict=True)))), None)
            if sizes is not None and sizes not in seen:
                seen.append(sizes)
                yield sizes

    def _raised(self, sizes: Sizes) -> Iterator[Sizes]:
        yield sizes
        sides = [side for test in self._tests for side in test.relation.sides]
        stated = [int(node.value) for node in ex.walk(*sides) if isinstance(node, ex.Number)]
        targets = [
            *range(2, _REACH),
            *(number + extra for number in (*stated, *self._least.values()) for extra in (0, 1)),
        ]
        single = [sizes | {name: target} for target in targets for name in sizes if target > 1]
        together = [{name: size + more for name, size in sizes.items()} for more in range(1, _REACH)]
        yield from sorted(single + together, key=lambda choice: (-len(set(choice.values())), sum(choice.values())))


def _entry_sizes(node: ex.Entry) -> Iterator[tuple[ex.Dim, int]]:
    for position, size in zip((node.row, node.col), node.base.shape, strict=True):
        if position:
            yield (position.index.size, 1) if position.index else (size, max(position.offset + 1, -position.offset))


def _shape_sizes(node: ex.Expr) -> list[tuple[ex.Dim, int]]:
    return [(node.shape.rows, 1), (node.shape.cols, 1)]


# For each node that names sizes: each of them, and the least that it may be.
_SIZED: dict[type[ex.Expr], Callable[[Any], Any]] = {
    **dict.fromkeys((ex.Symbol, ex.Filled, ex.Identity, ex.Triangle, ex.Build), _shape_sizes),
    **dict.fromkeys((ex.Sum, ex.Product), lambda node: [(node.index.size, 1)]),
    ex.Size: lambda node: [(ex.dim(name), 1) for name in sorted(node.size.names)],
    ex.Named: lambda node: [(place.index.size, 1) for place in node.indices if place.index],
    ex.Entry: _entry_sizes,
    ex.Count: lambda node: [(node.place.index.size, 1)] if node.place.index else [],
    ex.Integral: lambda node: _shape_sizes(node.symbol),
}


def resized(claim: ex.Claim, change: Callable[[ex.Dim], ex.Dim]) -> ex.Claim:
    """The claim with every size changed. Raises ShapeError if its parts no longer fit."""
    done: dict[int, Any] = {}

    def visit(held: Any) -> Any:
        if isinstance(held, ex.Dim):
            return change(held)
        if isinstance(held, tuple):
            items = map(visit, held)
            return tuple(items) if type(held) is tuple else type(held)(*items)
        if not is_dataclass(held) or isinstance(held, type):
            return held
        if id(held) not in done:
            done[id(held)] = replace(held, **{f.name: visit(getattr(held, f.name)) for f in fields(held) if f.init})
        return done[id(held)]

    return visit(claim)
