"""Sizes as they are typed, and the unification that infers those that are not."""

from collections import Counter
from collections.abc import Mapping
from functools import reduce

from symreg.errors import LimitError
from symreg.expr import ONE, Dim, dim
from symreg.notation import tree
from symreg.notation.names import reference, with_index_as_label
from symreg.notation.syntax import Node, unwrapped

MAX_SIZE_TERMS = 32


def typed_size(node: Node) -> Dim | None:
    """n, d + 1, 2m or mn as a size; None if `node` is no size."""
    node = unwrapped(node)
    if type(node) is tree.Number:
        return dim(int(node.text)) if node.text.isdigit() else None
    if type(node) is tree.Sup and node.args[1].text == "2":
        node = tree.Product(" ", (node.args[0], node.args[0]))
    if type(node) in (tree.Add, tree.Neg) or (type(node) is tree.Product and not node.text.strip(" ·*")):
        sizes = [size for arg in node.args if (size := typed_size(arg)) is not None]
        if len(sizes) < len(node.args):
            return None
        return dim(0).minus(sizes[0]) if type(node) is tree.Neg else _combined(type(node) is tree.Add, sizes)
    found = reference(node)
    found = found and (with_index_as_label(found) or found)
    return dim(found.key) if found and not found.indices else None


def counts_from_zero(size: Dim) -> bool:
    """An axis of d + 1 entries starts with the intercept, number 0."""
    return bool(size.names) and size.terms[0] == ((), 1)


def _combined(is_sum: bool, sizes: list[Dim]) -> Dim:
    def step(so_far: Dim, size: Dim) -> Dim:
        if len(so_far.terms) > MAX_SIZE_TERMS or any(len(names) > MAX_SIZE_TERMS for names, _ in so_far.terms):
            raise LimitError(f"a size may have at most {MAX_SIZE_TERMS} terms and factors")
        return so_far.plus(size) if is_sum else so_far.times(size)

    return reduce(step, sizes)


def _substituted(size: Dim, name: str, value: Dim) -> Dim:
    terms = [[dim(count), *(value if each == name else dim(each) for each in names)] for names, count in size.terms]
    return _combined(True, [dim(0), *(_combined(False, factors) for factors in terms)])


def _quotient(total: Dim, factor: Dim) -> Dim:
    """`total` divided by a product of names; 0 if that leaves a remainder."""
    if len(factor.terms) != 1:
        return dim(0)
    (names, count), *_ = factor.terms
    terms = [(tuple(sorted((Counter(own) - Counter(names)).elements())), times // count) for own, times in total.terms]
    guess = Dim(tuple(sorted(terms)))
    return guess if guess.times(factor) == total else dim(0)


class Axis:
    """A size that may not be known yet. It is never 1 unless it is UNIT, so inference cannot shrink a name."""

    __slots__ = ("hint", "is_sum", "known", "parent", "parts")

    def __init__(self, known: Dim | None = None, hint: str = "") -> None:
        self.known, self.hint = known, hint
        self.parent: Axis | None = None
        self.parts: tuple[Axis, ...] = ()  # of a sum or a product of sizes
        self.is_sum = False

    @property
    def root(self) -> "Axis":
        while self.parent is not None:
            self = self.parent
        return self

    @property
    def is_open(self) -> bool:
        root = self.root
        return root.known is None and not root.parts

    @property
    def value(self) -> Dim | None:
        root = self.root
        if root.parts and root.known is None:
            sizes = [size for part in root.parts if (size := part.value) is not None]
            if len(sizes) == len(root.parts):
                root.known = _combined(root.is_sum, sizes)
        return root.known

    @property
    def size(self) -> Dim:
        """The size, once every axis has been named."""
        size = self.known or self.value
        assert size is not None
        return size

    def contains(self, other: "Axis") -> bool:
        return self.root is other or any(part.contains(other) for part in self.root.parts)


UNIT = Axis(ONE)


class Axes:
    """The axes of one reading. A failed tie is only counted: building the expression then names the clash."""

    def __init__(self, equal: Mapping[str, Dim]) -> None:
        self.equal = equal  # sizes that were given in terms of others, as by m = n or n = 2
        self.named: dict[Dim, Axis] = {ONE: UNIT}
        self.unknown: list[Axis] = []
        self.apart: list[tuple[Axis, Axis]] = []
        self.oblong: list[tuple[Axis, Axis]] = []  # which may turn out equal, but not for the sake of an inverse
        self.inverted: list[tuple[Axis, Axis]] = []
        self.is_free = False  # whether a tie may make any matrix square, as one in an assumption may
        self.waiting: list[tuple[Axis, Axis]] = []
        self.clashes = 0
        self.kept_apart = False  # whether a clash came from `apart`

    def of(self, size: Dim | None) -> Axis:
        if size is None:
            return self.fresh()
        for name, value in self.equal.items():
            size = _substituted(size, name, value)
        if size not in self.named:
            self.named[size] = Axis(size)
        return self.named[size]

    def fresh(self, hint: str = "") -> Axis:
        self.unknown.append(Axis(None, hint))
        return self.unknown[-1]

    def combine(self, parts: list[Axis], is_sum: bool) -> Axis:
        parts = parts if is_sum else [part for part in parts if part is not UNIT] or [UNIT]
        if len(parts) == 1:
            return parts[0]
        axis = Axis()
        axis.parts, axis.is_sum = tuple(parts), is_sum
        return axis if axis.value is None else self.of(axis.value)

    def tie(self, first: Axis, second: Axis) -> None:
        if first is not second and not self.try_tie(first, second, [] if self.is_free else self.apart):
            self.clashes += 1
            self.kept_apart |= any({a.root, b.root} == {first.root, second.root} for a, b in self.apart)

    def tie_for_inverse(self, rows: Axis, cols: Axis) -> None:
        if self.is_free or all({a.root, b.root} != {rows.root, cols.root} for a, b in self.oblong):
            self.tie(rows, cols)
        else:
            self.inverted.append((rows, cols))

    def check_inverted(self) -> None:
        """Once all else is tied: a matrix that is square for no reason but its inverse is not taken to be."""
        for rows, cols in self.inverted:
            if rows.root is not cols.root:
                self.apart.append((rows, cols))
                self.tie(rows, cols)

    def try_tie(self, first: Axis, second: Axis, apart: list[tuple[Axis, Axis]]) -> bool:
        first, second = first.root, second.root
        if first is second or first is UNIT or second is UNIT:
            return first is second
        if not second.is_open:
            first, second = second, first
        if not second.is_open:
            if first.value is None or second.value is None:
                self.waiting.append((first, second))
                return True
            return first.value == second.value
        if first.contains(second) or any({a.root, b.root} == {first, second} for a, b in apart):
            return False
        second.parent, first.hint = first, first.hint or second.hint
        return True

    def solve_waiting(self) -> None:
        """Ties of sums and products of sizes, which had to wait for the simple ones."""
        for _ in range(2):
            waiting, self.waiting = self.waiting, []
            for first, second in waiting:
                if first.value is not None and second.value is not None:
                    self.tie(first, second)
                elif not (self._solve(first.root, second.root) or self._solve(second.root, first.root)):
                    self.waiting.append((first, second))

    def _solve(self, compound: Axis, total: Axis) -> bool:
        if total.parts and (len(total.parts), total.is_sum) == (len(compound.parts), compound.is_sum):
            for first, second in zip(compound.parts, total.parts, strict=True):
                self.tie(first, second)
            return True
        unknown = [part for part in compound.parts if part.value is None]
        if total.value is None or len(unknown) != 1:
            return False
        others = _combined(compound.is_sum, [part.size for part in compound.parts if part is not unknown[0]])
        rest = total.value.minus(others) if compound.is_sum else _quotient(total.value, others)
        if any(count > 0 for _, count in rest.terms):
            self.tie(unknown[0], self.of(rest))
        return True
