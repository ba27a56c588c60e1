"""Gradients through the nodes that only move entries about: an entry, a block matrix, vec and the Kronecker product."""

from collections.abc import Callable
from functools import reduce

from symreg import expr as e
from symreg.derivation.setting import Setting
from symreg.derivation.terms import column, product
from symreg.expr import ONE, Expr, Named, number

Pulled = list[tuple[Expr, Expr]]  # each child of a node, with the gradient by it


def _unit_vector(position: e.Position | None, size: e.Dim, style: str = "") -> Expr:
    if position is None or size == ONE:
        return number(1)
    # Its index is printed as that of the entry, which on an axis of d + 1 counts from zero.
    first = "zero" if "zero" in style or (len(size.terms) > 1 and "one" not in style) else "one"
    return Named(
        "e", e.Entry(e.Identity(size), None, position), indices=(position,), look=e.Look("e", "bold"), style=first
    )


def _identity(size: e.Dim) -> Expr:
    return number(1) if size == ONE else e.Identity(size)


def _entry(setting: Setting, node: e.Entry, outer: Expr) -> Pulled:
    rows, cols = node.base.shape
    down, across = _unit_vector(node.row, rows, node.style), _unit_vector(node.col, cols, node.style)
    return [(node.base, product(down, outer, setting.transpose(across)))]


def _block(setting: Setting, node: e.Block, outer: Expr) -> Pulled:
    heights, widths = [row[0].shape.rows for row in node.rows], [block.shape.cols for block in node.rows[0]]
    return [
        (block, e.Mul((setting.transpose(_selector(heights, down)), outer, _selector(widths, across))))
        for down, row in enumerate(node.rows)
        for across, block in enumerate(row)
    ]


def _selector(sizes: list[e.Dim], chosen: int) -> Expr:
    """Zeros stacked with one identity matrix, which picks out one block."""
    size = sizes[chosen]
    blocks = [
        _identity(size) if place == chosen else e.filled(0, e.Shape(other, size)) for place, other in enumerate(sizes)
    ]
    return column(blocks) if len(sizes) > 1 else number(1)


def _vec(setting: Setting, node: e.Vec, outer: Expr) -> Pulled:
    """The gradient cut back into columns."""
    rows, cols = node.arg.shape
    if cols == ONE or rows == ONE:
        return [(node.arg, outer if cols == ONE else setting.transpose(outer))]
    index = setting.new_index(cols)
    across = setting.transpose(_unit_vector(e.Position(index), cols))
    return [(node.arg, e.Sum(index, e.Mul((e.Kron(across, e.Identity(rows)), outer, across))))]


def _kron(setting: Setting, node: e.Kron, outer: Expr) -> Pulled:
    """Block (i, j) of A ⊗ B is AᵢⱼB."""
    indices = [None if size == ONE else setting.new_index(size) for size in node.left.shape]
    row, col = (index and e.Position(index) for index in indices)
    down, across = _unit_vector(row, node.left.shape.rows), _unit_vector(col, node.left.shape.cols)
    above, beside = (e.Kron(unit, _identity(size)) for unit, size in zip((down, across), node.right.shape, strict=True))
    block = e.Mul((setting.transpose(above), outer, beside))

    def summed(body: Expr) -> Expr:
        return reduce(lambda inner, index: e.Sum(index, inner), filter(None, indices[::-1]), body)

    by_left = e.Mul((setting.inner(node.right, block), down, setting.transpose(across)))
    weight = e.Entry(node.left, row, col) if row or col else node.left
    return [(node.left, summed(by_left)), (node.right, summed(e.Mul((weight, block))))]


PLACING_RULES: dict[type[Expr], Callable[..., Pulled]] = {e.Entry: _entry, e.Block: _block, e.Vec: _vec, e.Kron: _kron}
