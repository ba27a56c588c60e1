"""Gradients through the nodes that only move entries about: an entry, a block matrix, vec and the Kronecker product."""

from collections.abc import Callable
from functools import reduce

from symreg.derivation.setting import Setting
from symreg.derivation.terms import column, product
from symreg.expr import (
    ONE,
    Block,
    Dim,
    Entry,
    Expr,
    Identity,
    Kron,
    Look,
    Mul,
    Named,
    Position,
    Shape,
    Sum,
    Vec,
    filled,
    number,
)

Pulled = list[tuple[Expr, Expr]]  # each child of a node, with the gradient by it


def _unit_vector(position: Position | None, size: Dim, style: str = "") -> Expr:
    if position is None or size == ONE:
        return number(1)
    # Its index is printed as that of the entry, which on an axis of d + 1 counts from zero.
    first = "zero" if "zero" in style or (len(size.terms) > 1 and "one" not in style) else "one"
    return Named("e", Entry(Identity(size), None, position), indices=(position,), look=Look("e", "bold"), style=first)


def _identity(size: Dim) -> Expr:
    return number(1) if size == ONE else Identity(size)


def _entry(setting: Setting, node: Entry, outer: Expr) -> Pulled:
    rows, cols = node.base.shape
    down, across = _unit_vector(node.row, rows, node.style), _unit_vector(node.col, cols, node.style)
    return [(node.base, product(down, outer, setting.transpose(across)))]


def _block(setting: Setting, node: Block, outer: Expr) -> Pulled:
    heights, widths = [row[0].shape.rows for row in node.rows], [block.shape.cols for block in node.rows[0]]
    return [
        (block, Mul((setting.transpose(_selector(heights, down)), outer, _selector(widths, across))))
        for down, row in enumerate(node.rows)
        for across, block in enumerate(row)
    ]


def _selector(sizes: list[Dim], chosen: int) -> Expr:
    """Zeros stacked with one identity matrix, which picks out one block."""
    size = sizes[chosen]
    blocks = [
        _identity(size) if place == chosen else filled(0, Shape(other, size)) for place, other in enumerate(sizes)
    ]
    return column(blocks) if len(sizes) > 1 else number(1)


def _vec(setting: Setting, node: Vec, outer: Expr) -> Pulled:
    """The gradient cut back into columns."""
    rows, cols = node.arg.shape
    if cols == ONE or rows == ONE:
        return [(node.arg, outer if cols == ONE else setting.transpose(outer))]
    index = setting.new_index(cols)
    across = setting.transpose(_unit_vector(Position(index), cols))
    return [(node.arg, Sum(index, Mul((Kron(across, Identity(rows)), outer, across))))]


def _kron(setting: Setting, node: Kron, outer: Expr) -> Pulled:
    """Block (i, j) of A ⊗ B is AᵢⱼB."""
    indices = [None if size == ONE else setting.new_index(size) for size in node.left.shape]
    row, col = (index and Position(index) for index in indices)
    down, across = _unit_vector(row, node.left.shape.rows), _unit_vector(col, node.left.shape.cols)
    above, beside = (Kron(unit, _identity(size)) for unit, size in zip((down, across), node.right.shape, strict=True))
    block = Mul((setting.transpose(above), outer, beside))

    def summed(body: Expr) -> Expr:
        return reduce(lambda inner, index: Sum(index, inner), filter(None, indices[::-1]), body)

    by_left = Mul((setting.inner(node.right, block), down, setting.transpose(across)))
    weight = Entry(node.left, row, col) if row or col else node.left
    return [(node.left, summed(by_left)), (node.right, summed(Mul((weight, block))))]


PLACING_RULES: dict[type[Expr], Callable[..., Pulled]] = {Entry: _entry, Block: _block, Vec: _vec, Kron: _kron}
