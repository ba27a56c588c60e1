"""How the sizes of one problem are made up: d + 1 of a 1 and a d, m·p of pairs (m, p).

An axis is a list of parts, and a part is indexed by an ordered tuple of ranges; a single place has
none. Every axis of one size has the same parts, and a node that needs others is out of reach.
"""

from collections.abc import Iterable

from symreg.expr import ONE, Block, Dim, Entry, Expr, Kron, Position, Vec, dim
from symreg.kernel.forms import Algebra, OutOfReachError
from symreg.kernel.naming import Indices

Axis = tuple[tuple[Dim, ...], ...]
Place = tuple[int, Indices]  # a part of an axis, and an index for each of its ranges

ONLY: Place = (0, ())
MAX_PARTS = 16


class Axes:
    def __init__(self, algebra: Algebra, nodes: Iterable[Expr], spell_out: bool) -> None:
        """With `spell_out`, a size that is a small number has that many single places."""
        self.algebra, self.spell_out = algebra, spell_out
        self._sums: dict[Dim, list[Dim]] = {}
        self._pairs: dict[Dim, tuple[Dim, Dim]] = {}
        self._axes: dict[Dim, Axis] = {ONE: ((),)}
        for node in nodes:
            for sizes in sums_in(node):
                if len(sizes) > 1:
                    self._sums.setdefault(_total(sizes), sizes)
            for major, minor in pairs_in(node):
                if ONE not in (major, minor):
                    self._pairs.setdefault(major.times(minor), (major, minor))

    def __call__(self, size: Dim) -> Axis:
        if size not in self._axes:
            if self.spell_out and size.literal and size.literal <= MAX_PARTS:
                self._axes[size] = ((),) * size.literal
            elif size in self._sums:
                self._axes[size] = self._joined(self._sums[size])
            elif size in self._pairs:
                self._axes[size] = self._paired(*self._pairs[size])
            else:
                self._axes[size] = ((size,),)
        return self._axes[size]

    def _joined(self, sizes: list[Dim]) -> Axis:
        return tuple(part for size in sizes for part in self(size))

    def _paired(self, major: Dim, minor: Dim) -> Axis:
        if len(self(minor)) > 1 and any(self(major)):
            raise OutOfReachError("the parts of this product would interleave")
        return tuple(first + second for first in self(major) for second in self(minor))

    def places(self, size: Dim) -> list[Place]:
        """One place with fresh variables for each part; together they cover the axis."""
        return [(at, tuple(map(self.algebra.fresh, part))) for at, part in enumerate(self(size))]

    def within_sum(self, place: Place, sizes: list[Dim]) -> tuple[int, Place]:
        """Which of the joined sizes holds `place`, and where."""
        self._require(_total(sizes), self._joined(sizes))
        part, indices = place
        which = 0
        while part >= len(self(sizes[which])):
            part, which = part - len(self(sizes[which])), which + 1
        return which, (part, indices)

    def within_pair(self, place: Place, major: Dim, minor: Dim) -> tuple[Place, Place]:
        self._require(major.times(minor), self._paired(major, minor))
        first, second = divmod(place[0], len(self(minor)))
        cut = len(self(major)[first])
        return (first, place[1][:cut]), (second, place[1][cut:])

    def can_shift(self, position: Position | None, size: Dim) -> bool:
        """Whether the axis of `size` is cut where the places that `position` runs over begin and end."""
        return not (position and position.index) or self(size) == self._joined(_around(position, size))

    def shifted(self, place: Place, position: Position, size: Dim) -> Place:
        """The place on the axis of `size` that an index at `place` points to."""
        self._require(size, self._joined(_around(position, size)))
        return place[0] + position.offset, place[1]

    def fixed(self, offset: int, size: Dim) -> Place:
        axis, ahead = self(size), max(offset, ~offset)
        for passed, at in enumerate(range(len(axis))[:: -1 if offset < 0 else 1]):
            part = axis[at]
            if not part and ahead == passed:
                return at, ()
            if part:
                if len(part) > 1 or (ahead > passed and passed < len(axis) - 1):
                    break
                return at, (self.algebra.literal(part[0], offset + passed if offset < 0 else offset - passed),)
        raise OutOfReachError("which block holds this entry depends on the sizes")

    def _require(self, size: Dim, axis: Axis) -> None:
        if self(size) != axis:
            raise OutOfReachError(f"the size {size} is made up in two ways")


def sums_in(node: Expr) -> list[list[Dim]]:
    """The sizes that `node` joins end to end, for each axis where it does."""
    if isinstance(node, Block):
        return [[row[0].shape.rows for row in node.rows], [block.shape.cols for block in node.rows[0]]]
    if isinstance(node, Entry):
        along = zip((node.row, node.col), node.base.shape, strict=True)
        return [_around(position, size) for position, size in along if position and position.index]
    return []


def pairs_in(node: Expr) -> list[tuple[Dim, Dim]]:
    """The sizes that `node` multiplies, the slower first."""
    if isinstance(node, Kron):
        return list(zip(node.left.shape, node.right.shape, strict=True))
    return [(node.arg.shape.cols, node.arg.shape.rows)] if isinstance(node, Vec) else []


def _around(position: Position, size: Dim) -> list[Dim]:
    assert position.index
    if position.index.size == size:
        return [size]
    spare = size.minus(position.index.size).at({})
    if spare > MAX_PARTS:
        raise OutOfReachError("an index that skips too many entries")
    return [ONE] * position.offset + [position.index.size] + [ONE] * (spare - position.offset)


def _total(sizes: list[Dim]) -> Dim:
    total = dim(0)
    for size in sizes:
        total = total.plus(size)
    return total
