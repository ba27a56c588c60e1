"""The grammar of integrals. A body runs up to its dx."""

from typing import TYPE_CHECKING

from symreg.notation import tree
from symreg.notation.derivatives import starts_variable, take_differential
from symreg.notation.syntax import EMPTY, Node, ReadError, Token, unwrapped

if TYPE_CHECKING:
    from symreg.notation.parser import Parser


def is_at_differential(parser: "Parser") -> bool:
    return parser.token.kind != "partial" and starts_variable(parser, parser.position)


def integral(parser: "Parser", token: Token) -> Node:
    """One that cannot be read is an opaque part, up to its dx or else to the end of the side."""
    first, state = parser.position - 1, (parser.depth, parser.font, parser.integrals)
    try:
        return _integral(parser, token)
    except ReadError as fault:
        parser.depth, parser.font, parser.integrals = state
        tokens, stop = parser.tokens, first + 1
        while tokens[stop].kind not in ("close", "end", "mark"):
            is_last = tokens[stop].text == "d" and tokens[stop + 1].kind in ("name", "font")
            stop = parser.after_group(stop)
            while is_last and tokens[stop].kind not in ("sign", "close", "end", "mark", "times", "integral"):
                stop = parser.after_group(stop)
            if is_last:
                break
        return parser.opaque(first, stop, fault)


def _integral(parser: "Parser", token: Token) -> Node:
    limits = {"_": EMPTY, "^": EMPTY}
    while parser.token.kind in limits:
        sign = parser.take().kind
        limits[sign] = unwrapped(parser.argument())
    parser.integrals += 1
    body = tree.Number("1", (), (token.start, token.end)) if is_at_differential(parser) else parser.sum()
    parser.integrals -= 1
    if not is_at_differential(parser):
        raise parser.error("this integral lacks the dx that names its variable", token)
    count = 0
    while is_at_differential(parser) and (count <= (token.text == "double") or not parser.integrals):
        if count and limits["^"] is not EMPTY:
            raise parser.error("these limits could belong to either variable", token)
        take_differential(parser)
        body, count = parser.node(tree.Integral, "", (body, parser.factor(), *limits.values()), token.start), count + 1
    if parser.token.kind == "dots":
        raise parser.error("an integral over a run of variables cannot be checked", token)
    return body
