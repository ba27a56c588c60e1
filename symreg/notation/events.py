"""The grammar of conditions inside a formula: the y = 1 of p(y = 1), indicators, and cases."""

from dataclasses import replace
from typing import TYPE_CHECKING

from symreg.notation import ranges, tree
from symreg.notation.syntax import EMPTY, Node, Token
from symreg.notation.vocabulary import INDEX_LETTERS

if TYPE_CHECKING:
    from symreg.notation.parser import Parser

_RELATIONS = (*ranges.MIRRORED, "in", "sim")
_BEFORE_A_CASE = ("if", "for", "when", "and")
_OTHERWISE = ("otherwise", "else", "elsewhere", "o.w", "ow", "o/w")


def event(parser: "Parser") -> Node:
    """A sum, or several with relations between them."""
    start, sides, marks = parser.token.start, [parser.sum()], []
    while parser.token.kind == "mark" and parser.token.text in _RELATIONS:
        marks.append(parser.take().text)
        sides.append(parser.sum())
    return tree.Event(args=tuple(sides), span=(start, parser.end), marks=tuple(marks)) if marks else sides[0]


def indicator(parser: "Parser", length: int) -> Node | None:
    """1[z > 0], I(y = k), 1_{z > 0} or [i = j], if a condition follows the `length` tokens of its sign."""
    is_bare = length == 0
    length += parser.peek(length).kind == "_"
    is_set = parser.peek(length).text == "{" and parser.peek(length + 1).text in ("\\{", "[", "(")
    place, start = parser.position + length + is_set, parser.token.start
    if parser.peek(length + is_set).kind != "open" or parser.peek(length + is_set).text == "matrix":
        return None
    inside = parser.outermost(place + 1)
    marks = [token for token in inside if token.kind == "mark"]
    if not any(token.text in _RELATIONS[:-1] for token in marks) or any(token.note == "|" for token in marks):
        return None
    if is_bare and parser.peek(-1).text in ("P", "Pr", "p"):
        return None
    parser.move_to(place)
    font, parser.font = parser.font, ""
    opener = parser.take()
    events = parser.enclosed(parser.items)
    parser.close(opener)
    if is_set:
        parser.close(opener._replace(text="{"))
    parser.font = font
    return _as_indicator(events, (start, parser.end))


def _as_indicator(events: list[Node], span: tuple[int, int]) -> Node:
    first = events[0]
    is_simple = len(events) == 1 and type(first) is tree.Event and len(first.args) == 2
    is_on_index = is_simple and ranges.is_index(first.args[0]) and ranges.letter_of(first.args[0])[0] in INDEX_LETTERS
    compared = ranges.comparison(first.marks[0], *first.args) if is_on_index else None
    return replace(compared, span=span) if compared else tree.Indicator(args=tuple(events), span=span)


def cases(parser: "Parser", token: Token) -> Node:
    parts: list[Node] = []
    while parser.token.kind != "close":
        parts.append(parser.sum())
        _skip(parser, _BEFORE_A_CASE)
        start, events = parser.token.start, []
        if _word(parser.token) in _OTHERWISE:
            parser.take()
        else:
            events.append(event(parser))
        while _skip(parser, ("and",)) and parser.token.kind not in ("break", "close"):
            events.append(event(parser))
        parts.append(_as_indicator(events, (start, parser.end)) if events else EMPTY)
        if parser.token.kind != "break":
            break
        parser.take()
    parser.close(token)
    if not parts:
        raise parser.error("there are no cases here", token)
    return parser.node(tree.Cases, "", tuple(parts), token.start)


def _word(token: Token) -> str:
    return (token.note if token.kind == "unknown" else token.text if token.kind == "prose" else "").strip(" .,").lower()


def _skip(parser: "Parser", words: tuple[str, ...]) -> bool:
    """Whether there was any punctuation, or any of these words, to pass over."""
    start = parser.position
    while parser.token.kind in ("&", ";", ":", ".") or parser.token.text == "," or _word(parser.token) in words:
        parser.take()
    return parser.position > start
