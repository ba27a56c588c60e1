"""Matrices that are written out: entries, blocks, tuples and runs of dots."""

from symreg.errors import LimitError
from symreg.expr import Block, Build, Entry, Expr, Filled, Position, Span, free_indices
from symreg.notation import tree
from symreg.notation.meaning.arithmetic import filled, transposed
from symreg.notation.meaning.attempt import Attempt, Place, Term, span_of
from symreg.notation.meaning.indices import bind
from symreg.notation.sizes import UNIT, Axis
from symreg.notation.syntax import EMPTY, MAX_TERMS, Node, ReadError, is_number, is_zero


def stacked(items: tuple[Node, ...], direction: str, span: Span) -> Node:
    """`items` one below the other, or side by side."""
    items = tuple(tree.Stack(direction, item.args, item.span) if type(item) is tree.Stack else item for item in items)
    rows = [(item,) for item in items] if direction == "down" else [items]
    return tree.Matrix(args=tuple(tree.Row(args=row, span=span) for row in rows), span=span)


def listed(attempt: Attempt, node: Node, is_transposed: bool = False) -> Term:
    """(a, b) and [a, b]: a row if it is transposed or holds columns side by side, and otherwise whichever fits."""
    if all(type(item) is tree.Group and item.text == "bracket" for item in node.args):
        rows = tuple(tree.Row(args=item.args, span=item.span) for item in node.args)
        return matrix(attempt, tree.Matrix(args=rows, span=node.span))
    is_row = is_transposed or (node.text == "bracket" and any(type(item) is not tree.Number for item in node.args))
    doubt = "this list could be a row or a column"
    is_row ^= bool(attempt.ask(("list", node.span), 2, node, doubt))
    if is_transposed and not is_row:  # (b, v)ᵀ is loosely written for a column
        return transposed(matrix(attempt, stacked(node.args, "down", node.span)), node, "T")
    return matrix(attempt, stacked(node.args, "across" if is_row else "down", node.span))


def matrix(attempt: Attempt, node: Node) -> Term:
    cells = [[cell if cell is not EMPTY else tree.Number("0") for cell in row.args] for row in node.args]
    if any(len(row) != len(cells[0]) for row in cells):
        raise ReadError("the rows of this matrix have different numbers of cells", node.span)
    if len(cells) * len(cells[0]) > MAX_TERMS:
        raise LimitError(f"a matrix may be written with at most {MAX_TERMS} cells")
    grid = [[attempt.term(cell) for cell in row] for row in cells]
    if len(grid) == len(grid[0]) == 1:
        return grid[0][0]
    is_elastic = [
        [bool(term.fill) or (is_number(cell, "1") and len(grid) == 1) for cell, term in zip(*pair, strict=True)]
        for pair in zip(cells, grid, strict=True)
    ]
    places = [(r, c) for r in range(len(grid)) for c in range(len(grid[0]))]
    firm = [(r, c) for r, c in places if not is_elastic[r][c]]
    heights = [
        _common(attempt, [grid[r][c].rows for k, c in firm if k == r], cells[r][0], "height") for r in range(len(grid))
    ]
    widths = [
        _common(attempt, [grid[r][c].cols for r, k in firm if k == c], cell, "width") for c, cell in enumerate(cells[0])
    ]
    for r, c in places:
        if is_elastic[r][c]:
            if UNIT not in (grid[r][c].rows, heights[r]):
                attempt.axes.tie(grid[r][c].rows, heights[r])
            grid[r][c] = filled(grid[r][c].fill or cells[r][c], heights[r], widths[c])
    return Term(
        attempt.axes.combine(heights, is_sum=True),
        attempt.axes.combine(widths, is_sum=True),
        lambda: Block(tuple(tuple(term.expr for term in row) for row in grid), span=span_of(node)),
    )


def _common(attempt: Attempt, axes: list[Axis], first: Node, side: str) -> Axis:
    """The height of a row or the width of a column. One of only zeros or ones is a single line, or whatever fits."""
    for axis in axes[1:]:
        attempt.axes.tie(axes[0], axis)
    if axes:
        return axes[0]
    is_bold = bool(first.style) and side == "height"
    is_block = attempt.ask((side, first.span), 2 if is_zero(first) or is_bold else 1, first) != is_bold
    return attempt.axes.fresh() if is_block else UNIT


def run(attempt: Attempt, node: Node) -> Term:
    """The entries, rows or columns that dots stand for."""
    body_node, index, low, high = node.args
    slot = bind(attempt, index, low, high)
    with attempt.within(places={index.text: Place(slot)}):
        body = attempt.term(body_node)
        other = attempt.unused_index("j")
    is_down = node.text == "down"
    along, across = (body.rows, body.cols) if is_down else (body.cols, body.rows)
    second = None if across is UNIT else attempt.slot(other, across)
    attempt.axes.clashes += along is not UNIT

    def make() -> Expr:
        if along is not UNIT:
            raise ReadError("dots can stand only for entries, rows or columns", node.span)
        value = body.expr
        if second is None and slot.index not in free_indices(value):
            return Filled(value, term.shape, span=span_of(node))
        inner = second.index if second else None
        if isinstance(value, Build) and (free := value.col if is_down else value.row):
            value, inner = value.body, free
        elif inner:
            value = Entry(value, None, Position(inner)) if is_down else Entry(value, Position(inner), None)
        row, col = (slot.index, inner) if is_down else (inner, slot.index)
        return Build(row, col, value, span=span_of(node))

    term = Term(slot.count, across, make) if is_down else Term(across, slot.count, make)
    return term
