"""A line of text as sides with relations and arrows between them."""

import re
from collections.abc import Collection

from symreg.expr import Span
from symreg.notation import tree
from symreg.notation.names import head_of
from symreg.notation.parser import Parser
from symreg.notation.syntax import Mark, Node, ReadError, Row, Token, nodes
from symreg.notation.tokens import tokenize

_SPLIT_NUMBER = re.compile(r"\d,\d")
_NUMPY = re.compile(r"\b(?:np|numpy|jnp|torch)\.|\.(?:sum|mean)\(|None\]")
_BOXES = (r"\Box", r"\square", r"\blacksquare", r"\qed")
_LAYOUT = frozenset(("&", "break"))


def parse(text: str, offset: int = 0, words: Collection[str] = (), is_claim: bool = False) -> Row:
    """Each side is parsed by itself: one that fails is an "error" node, and a missing one is "empty"."""
    tokens = _unboxed(tokenize(text, offset, words, is_claim))
    while tokens and _is_after_the_end(tokens):
        tokens.pop()
    row = Row([], [])
    side: list[Token] = []
    opened: list[str] = []
    end = offset
    unclosed = _unclosed(tokens)
    for place, token in enumerate(tokens):
        if token.kind == "open":
            opened += [] if place in unclosed else [token.text]
        elif token.kind == "close" and opened:
            opened.pop()
        elif token.kind in _LAYOUT and "matrix" not in opened:
            continue
        elif token.kind in ("mark", ";") and not opened:
            row.sides.append(_side(side, (end, token.start)))
            row.marks.append(Mark("," if token.kind == ";" else token.text, (token.start, token.end), token.note))
            side, end = [], token.end
            continue
        side.append(token)
    row.sides.append(_side(side, (end, offset + len(text))))
    _refuse_commas_in_numbers(row, text, offset)
    is_numpy = _NUMPY.search(text) is not None
    if is_numpy or "@" in text:
        _mark_as_code(row.sides, "numpy" if ".T" in text else "array", is_numpy)
    return row


def _is_after_the_end(tokens: list[Token]) -> bool:
    """Punctuation, a remark, or a command after the full stop, such as the box that ends a proof."""
    last = tokens[-1]
    if last.kind == "unknown" and tokens[1:] and last.note.startswith("\\"):
        return tokens[-2].kind == "." or (last.note in _BOXES and tokens[-2].end < last.start)
    return last.kind in (".", ";", "break", "prose") or last.text == ","


def _refuse_commas_in_numbers(row: Row, text: str, offset: int) -> None:
    """The comma of 2 · 500 = 1,000 or 1/4 = 0,25 parts no statements. That of i = 1,2 is in a list."""
    for place, mark in enumerate(row.marks):
        at = mark.span[0] - offset
        if not (at and _SPLIT_NUMBER.match(text, at - 1)):
            continue
        unread = tree.Unparsed("this comma may be inside a number: leave it out", span=mark.span)
        if place and row.marks[place - 1].kind != ",":
            if all(later.kind == "," for later in row.marks[place:]) and head_of(row.sides[place - 1]) is None:
                row.sides[place] = unread
        elif not place and head_of(row.sides[0]) is None:
            row.sides[1] = unread


def _unclosed(tokens: list[Token]) -> list[int]:
    """The places of the brackets that are never closed. Each costs its own side, and hides no later relation."""
    opened: list[int] = []
    for place, token in enumerate(tokens):
        if token.kind == "open":
            opened.append(place)
        elif token.kind == "close" and opened:
            opened.pop()
    return opened


def _unboxed(tokens: list[Token]) -> list[Token]:
    r"""`tokens` without any \boxed{…} that holds a relation."""
    for place in [k for k, token in enumerate(tokens) if token.kind == "wrapper"][::-1][:50]:
        depth, has_mark = 0, False
        for end in range(place + 1, len(tokens)):
            depth += (tokens[end].kind == "open") - (tokens[end].kind == "close")
            has_mark |= depth == 1 and tokens[end].kind == "mark"
            if depth <= 0:
                if has_mark:
                    tokens = [*tokens[:place], *tokens[place + 2 : end], *tokens[end + 1 :]]
                break
    return tokens


def _side(tokens: list[Token], gap: Span) -> Node:
    while tokens and tokens[-1].kind in ("prose", "."):
        tokens.pop()
    if not tokens:
        return tree.Empty(span=gap)
    parser = Parser(tokens)
    try:
        node = parser.sum()
        if parser.token.kind != "end":
            raise parser.unexpected()
    except ReadError as error:
        return tree.Unparsed(str(error), span=error.span or gap)
    return node


def _mark_as_code(sides: list[Node], style: str, is_numpy: bool) -> None:
    """Where @ or np. is used, *, ** and functions act on entries; where .T is not, a vector has no orientation."""
    for node in nodes(*sides):
        if type(node) is tree.Product:
            node.style = style
        elif type(node) is tree.Transpose and (is_numpy or type(node.args[0]) is tree.Index):
            node.text = "numpy"
        elif type(node) is tree.Index:
            node.style = "flat"
        elif (type(node) is tree.Add and is_numpy) or (type(node) is tree.Call and not node.style):
            node.style = "numpy"
        elif type(node) is tree.Sup and node.style == "code":
            node.style = "strict" if is_numpy else "numpy"
