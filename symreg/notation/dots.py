"""What dots stand for: the pattern shared by the items before them and the item after them."""

from itertools import pairwise

from symreg.expr import Span
from symreg.notation import tree
from symreg.notation.syntax import (
    EMPTY,
    Node,
    ReadError,
    cover,
    factors_of,
    is_zero,
    nodes,
    product,
    terms_of,
    with_args,
)


class _Pattern:
    """The first and last item of a run, which differ only where an index goes from `low` to `high`."""

    def __init__(self, first: Node, last: Node, letters: str) -> None:
        used = {node.text for node in nodes(first, last) if type(node) is tree.Name}
        self.index = tree.Name(next((letter for letter in letters if letter not in used), "ι"))
        self.low = self.high = EMPTY
        self.body = self.merge(first, last, in_script=False)

    def merge(self, first: Node, last: Node, in_script: bool) -> Node:
        if first == last:
            return last
        if in_script and type(first) is tree.Number and len(factors_of(last)) == len(first.text) == 2:
            first = product([tree.Number(digit) for digit in first.text])
        if in_script and type(first) is tree.Number and type(last) in (tree.Name, tree.Add, tree.Number):
            if self.low is not EMPTY and (self.low, self.high) != (first, last):
                raise LookupError
            self.low, self.high = first, last
            return self.index
        if (type(first), first.text, len(first.args)) != (type(last), last.text, len(last.args)):
            raise LookupError
        is_scripted = type(first) is tree.Sub or (type(first) is tree.Sup and type(first.args[1]) is tree.Group)
        pairs = enumerate(zip(first.args, last.args, strict=True))
        return with_args(last, *(self.merge(a, b, in_script or (is_scripted and k > 0)) for k, (a, b) in pairs))

    def follows(self, first: Node, item: Node, steps: int) -> bool:
        """Whether `item` comes `steps` after the first one."""
        if self.low is EMPTY:
            return item == first
        try:
            short = _Pattern(_digits_apart(first), _digits_apart(item), "ι")
        except LookupError:
            return False
        return short.low == self.low and self.low.text.isdigit() and short.high.text == str(int(self.low.text) + steps)


def _digits_apart(node: Node) -> Node:
    """x_{12} as x_{1 2}."""
    if type(node) is tree.Sub and type(node.args[1]) is tree.Number and len(node.args[1].text) == 2:
        return with_args(node, node.args[0], product([tree.Number(digit) for digit in node.args[1].text]))
    return with_args(node, *map(_digits_apart, node.args))


def _run(before: list[Node], last: Node, letters: str) -> tuple[int, _Pattern]:
    """Where among the items before the dots their run begins, and its pattern."""
    for start in range(max(0, len(before) - 8), len(before)):
        try:
            pattern = _Pattern(before[start], last, letters)
        except LookupError:
            continue
        if all(pattern.follows(before[start], item, k) for k, item in enumerate(before[start + 1 :], 1)):
            return start, pattern
    raise ReadError("these dots follow no pattern that could be recognised", last.span)


def _fold(items: list[Node], kind: type[Node], text: str, letters: str) -> list[Node]:
    """`items` with a run such as x₁, x₂, …, xₙ made one node."""
    places = [k for k, item in enumerate(items) if type(item) is tree.Dots]
    if not places:
        return items
    if places[0] == 0 or places[-1] == len(items) - 1 or places[-1] - places[0] != len(places) - 1:
        raise ReadError("dots need an item before them and an item after them", items[places[0]].span)
    before, last, after = items[: places[0]], items[places[-1] + 1], items[places[-1] + 2 :]
    start, pattern = _run(before, last, letters)
    run = kind(text, (pattern.body, pattern.index, pattern.low, pattern.high), cover(before[start], last))
    return [*before[:start], run, *after]


def expand_series(terms: list[Node]) -> list[Node]:
    """a₁ + … + aₙ as a Σ, and likewise −a₁ − … − aₙ."""
    if not any(
        type(term) is tree.Dots or (type(term) is tree.Neg and type(term.args[0]) is tree.Dots) for term in terms
    ):
        return terms
    for term, following in pairwise(terms):
        if type(terms_of(term)[0]) is tree.Dots and (type(term) is tree.Neg) != (type(following) is tree.Neg):
            raise ReadError("the signs before and after these dots differ, so their pattern is not clear", term.span)
    plain = [term.args[0] if type(term) is tree.Neg and type(term.args[0]) is tree.Dots else term for term in terms]
    folded = _fold(plain, tree.Sum, "", "jikl")
    return [tree.Group(args=(term,), span=term.span) if term not in terms else term for term in folded]


def _is_filler(cell: Node) -> bool:
    return type(cell) in (tree.Dots, tree.Empty)


def expand_matrix(rows: list[list[Node]], span: Span) -> Node:
    if not rows:
        raise ReadError("this matrix is empty", span)
    if any(type(cell) is tree.Dots for row in rows for cell in row):
        off_diagonal = [cell for k, row in enumerate(rows) for cell in (*row[:k], *row[k + 1 :])]
        if len(rows[0]) == len(rows) > 2 and all(_is_filler(cell) or is_zero(cell) for cell in off_diagonal):
            diagonal = [row[k] if k < len(row) else EMPTY for k, row in enumerate(rows)]
            return tree.Call("diag", tuple(_fold(diagonal, tree.Stack, "down", "ijkl")), span)
        rows = _fold_both_ways(rows, span)
    return tree.Matrix(args=tuple(tree.Row(args=tuple(row), span=span) for row in rows), span=span)


def _fold_both_ways(rows: list[list[Node]], span: Span) -> list[list[Node]]:
    letters = "jkli" if len(rows) > 1 else "ijkl"
    lines: list[Node] = [
        tree.Dots(span=span)
        if all(map(_is_filler, row))
        else tree.Row(args=tuple(_fold(row, tree.Stack, "across", letters)), span=cover(row[0], row[-1]))
        for row in rows
    ]
    return [
        list(line.args)
        if type(line) is tree.Row
        else [tree.Stack("down", (cell, *line.args[1:]), cell.span) for cell in line.args[0].args]
        for line in _fold(lines, tree.Stack, "down", "ikl")
    ]
