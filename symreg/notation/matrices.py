"""The grammar of matrices that are written out, in a LaTeX environment or between square brackets."""

from typing import TYPE_CHECKING

from symreg.notation import tree
from symreg.notation.dots import expand_matrix
from symreg.notation.syntax import EMPTY, Node, Token, spaced_apart

if TYPE_CHECKING:
    from symreg.notation.parser import Parser


def matrix(parser: "Parser", token: Token) -> Node:
    rows: list[list[Node]] = [[]]
    while parser.token.kind != "close":
        rows[-1].append(EMPTY if parser.token.kind in ("&", "break") else _cell(parser))
        if parser.token.kind == "break":
            rows.append([])
        elif parser.token.kind != "&":
            break
        if parser.take().kind == "&" and parser.token.kind == "close":
            rows[-1].append(EMPTY)
    parser.close(token)
    node = expand_matrix([row for row in rows if row], (token.start, parser.end))
    return parser.node(tree.Call, "det", (node,), token.start) if token.note == "vmatrix" else node


def _cell(parser: "Parser") -> Node:
    """A cell, without the rules that people draw on both sides of a row: — xᵀ —."""
    is_ruled = parser.token.text in ("+", "-") and parser.cell_end().text in ("+", "-")
    if not is_ruled:
        return parser.sum()
    while parser.token.kind == "sign":
        parser.take()
    node = parser.product()
    while parser.token.kind == "sign":
        parser.take()
    return node


def has_cells(parser: "Parser") -> bool:
    """Whether a square bracket holds a matrix whose cells are set apart by semicolons or spaces: [1 x]."""
    inside = parser.outermost()
    if parser.peek(-2).kind == "moment" or any(token.note == "|" for token in inside):
        return False
    if any(token.kind == ";" for token in inside):
        return True
    signs = [(inside[at - 1], sign, inside[at + 1]) for at, sign in enumerate(inside[1:-1], 1) if sign.kind == "sign"]
    if signs and all(before.end < sign.start and sign.end == after.start for before, sign, after in signs):
        return all(token.kind in ("sign", "number") for token in inside)  # [1 -2], as MATLAB has it
    if any(token.kind in ("sign", "times", "mark") for token in inside):
        return False
    first = parser.tokens[parser.position : parser.position + 6]
    ones = next((k for k, token in enumerate(first) if token.kind not in ("font", "open")), 0)
    after = next((token for token in first[ones + 1 :] if token.text != "}"), first[ones])
    is_cell = after.kind == "number" or (first[ones].text == "1" and after.kind in ("name", "font"))
    return first[ones].kind == "number" and is_cell and after.start > first[ones].end


def spaced_matrix(parser: "Parser", token: Token) -> Node:
    rows = [_spaced_row(parser)]
    while parser.token.kind == ";":
        parser.take()
        rows.append(_spaced_row(parser))
    parser.close(token)
    return expand_matrix(rows, (token.start, parser.end))


def _is_before_another_number(parser: "Parser") -> bool:
    own, following, last = (parser.peek(count + (parser.token.kind == "sign")) for count in range(3))
    is_signed = following.kind == "sign" and own.end < following.start and following.end == last.start
    return own.kind == (last if is_signed else following).kind == "number"


def _spaced_row(parser: "Parser") -> list[Node]:
    numbers = []
    while _is_before_another_number(parser):
        start, sign = parser.token.start, parser.take().text if parser.token.kind == "sign" else ""
        numbers.append(parser.with_signs(sign, parser.atom(), start))
    cells = [parser.sum()]
    while parser.token.text == ",":
        parser.take()
        cells.append(parser.sum())
    return numbers + (cells if len(cells) > 1 else spaced_apart(cells[0]))
