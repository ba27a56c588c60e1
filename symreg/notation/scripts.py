"""The grammar of subscripts and superscripts."""

from dataclasses import replace
from typing import TYPE_CHECKING

from symreg.notation import tree
from symreg.notation.syntax import Node, Token, factors_of, is_name, is_number, product, unwrapped, with_args
from symreg.notation.vocabulary import ACCENT_WORDS, INDEX_LETTERS

if TYPE_CHECKING:
    from symreg.notation.parser import Parser


def is_star(parser: "Parser") -> bool:
    """Whether the * of w* has nothing to multiply."""
    after = parser.peek()
    return after.kind in ("close", "mark", "end", "^") or (after.kind == "sign" and after.start > parser.token.end)


def is_index(parser: "Parser") -> bool:
    inside = parser.outermost(parser.position + 1)
    is_shifted = bool(inside[1:]) and inside[-2].kind == "sign" and inside[-1].text == "1"  # x[-1] and x[n-1]
    return 0 < len(inside) <= 3 and all(
        token.text in INDEX_LETTERS or token.text in (":", ",") or token.text.isdigit()
        for token in (inside[:-2] if is_shifted else inside)
    )


def script(parser: "Parser") -> list[Node]:
    """The items after _, in braces or bare."""
    token, outer = parser.token, (parser.font, parser.in_subscript)
    parser.font, parser.in_subscript = "", True
    if token.kind == "open" and token.text in "{(":
        parser.take()
        parser.descend()
        items = parser.enclosed(lambda: _script_items(parser))
        parser.depth -= 1
        parser.close(token)
    else:
        items = [_whole_axis(parser) if token.text == "*" else _plus(parser) if token.text == "+" else parser.atom()]
    parser.font, parser.in_subscript = outer
    return items


def _script_items(parser: "Parser") -> list[Node]:
    """X_{i,:}, X_{i:} and X_{\\cdot j} all hold two items."""
    inside = parser.outermost()
    if bar := next((token for token in inside if token.note == "|"), None):  # x_{i|j} is not x_{i,j}
        return [parser.opaque_inside(parser.position - 1, parser.error("a bar in a subscript cannot be read", bar))]
    if [token.text for token in inside] == ["+"]:
        return [_plus(parser)]
    if len(inside) == 2 and any(token.text in (":", "·", "*", ".") for token in inside):
        return [parser.atom() if token.kind in ("name", "number") else _whole_axis(parser) for token in inside]
    return parser.items()


def _plus(parser: "Parser") -> Node:
    return parser.node(tree.Name, "+", (), parser.take().start)


def _whole_axis(parser: "Parser") -> Node:
    return parser.node(tree.All, "", (), parser.take().start)


def subscript(parser: "Parser", node: Node, items: list[Node]) -> Node:
    start, first = node.span[0], items[0]
    if type(node) in (tree.Norm, tree.Bars, tree.Angle) and not node.text:
        order = "".join(part.text for part in factors_of(first.args[-1] if type(first) is tree.Sub else first))
        if type(node) is not tree.Bars and order not in ("1", "2", "F", "Fro", "fro", "f"):
            return parser.node(type(node), "weighted", (*node.args, first), start)
        return parser.node(tree.Norm if type(node) is tree.Bars else type(node), order[:1].upper(), node.args, start)
    if type(first) is tree.Name and first.text in ACCENT_WORDS:
        return parser.node(tree.Accent, first.text, (node,), start)
    if type(first) is tree.All and len(items) == 1:
        return parser.node(tree.Sub, "", (node, tree.Name("*")), start)
    if is_name(first, "star"):
        return parser.node(tree.Sup, "", (node, tree.Name("*")), start)
    if type(node) is tree.Sup and is_name(node.args[0], "e") and is_name(node.args[1], *"zxa", "theta"):  # e^z_i
        return parser.node(tree.Sup, "", (node.args[0], subscript(parser, node.args[1], items)), start)
    if type(node) in (tree.Sup, tree.Transpose, tree.Prime) and _is_beneath(node, items):
        inner = subscript(parser, node.args[0], items)
        return replace(node, args=(inner, *node.args[1:]), span=inner.span)
    return parser.node(tree.Sub, "", (node, *items), start)


def superscript(parser: "Parser", node: Node, caret: Token) -> Node:
    if type(node) is tree.Sub and _is_lower_limit(node):
        raise parser.error("a bracket with two limits cannot be read: write it as a difference", caret)
    if type(node) is tree.Sup and type(node.args[1]) is tree.Number and parser.token.kind == "number":
        raise parser.error("a power of a power needs brackets", caret)
    if primed := _with_primes(parser, node):
        return primed
    outer, parser.font = parser.font, ""
    parser.descend()
    upper, style = exponent(parser, caret)
    if is_name(node, "e") and caret.note == "plain":
        upper = _with_what_clings(parser, upper)
    parser.depth -= 1
    parser.font = outer
    parts = factors_of(upper)
    if type(upper) is tree.Transpose:  # in w^{(2)\top} the mark belongs to w
        parts = (upper.args[0], tree.Name("T", style=upper.style))
    if len(parts) == 2 and (type(parts[0]) is tree.Group or is_name(parts[0], "*")) and not is_name(node, "e"):
        is_label = type(parts[0]) is tree.Name or type(unwrapped(parts[0])) is not tree.Add or is_name(parts[1], "T")
        if is_label and (is_name(parts[1], "T") or is_number(parts[1], "2")):
            return raised(parser, raised(parser, node, parts[0], style), parts[1], style)
    return raised(parser, node, upper, style)


def _with_what_clings(parser: "Parser", first: Node) -> Node:
    """Where nothing is TeX, e^2x, e^-x^2 and e^z_i have all that is typed without a space in their exponent."""
    if type(first) is tree.Neg:
        return parser.node(tree.Neg, "", (_with_what_clings(parser, first.args[0]),), first.span[0])
    if type(first) not in (tree.Name, tree.Number) or first.span[1] < parser.end or is_name(first, "T"):
        return first
    factors = [parser.with_scripts(first) if parser.token.kind in ("_", "^") else first]
    while parser.token.kind == "name" and parser.token.start == parser.end and parser.token.text not in "de":
        factors.append(parser.factor())
    return product(factors)


def _is_lower_limit(node: Node) -> bool:
    """That of [x²/2]₀¹. An entry is picked by a letter, or by a number from 1."""
    base, *items = node.args
    return (
        type(base) is tree.Group and base.text == "bracket" and (is_number(items[0], "0") or type(items[0]) is tree.Neg)
    )


def _with_primes(parser: "Parser", node: Node) -> Node | None:
    """f^{''} and X^{*'}, where the braces hold only marks."""
    marks = parser.outermost(parser.position + 1) if parser.token.text == "{" else []
    primes = marks[bool(marks) and marks[0].text == "*" :]
    if len(marks) < 2 or any(mark.kind != "prime" for mark in primes):
        return None
    parser.skip_argument()
    for mark in marks:
        node = raised(parser, node, tree.Name(mark.text), "")
    return node


def exponent(parser: "Parser", caret: Token) -> tuple[Node, str]:
    token = parser.token
    style = {"**": "code", "∘": "entrywise"}.get(caret.text, "")
    if caret.text == "**":
        return unwrapped(parser.negatable()), style
    if token.text in ("*", "+") or token.kind == "prime" or (token.text == "-" and _is_lone_minus(parser)):
        return tree.Name(parser.take().text), style
    if token.kind == "sign":
        return parser.with_signs(parser.take().text, parser.atom(), token.start), style
    is_minus = parser.peek().text == "-" and parser.peek(2).text == "}"
    if token.text == "{" and (parser.peek().text in ("*", "prime", "⊙", "+") or is_minus):
        return _marked_exponent(parser)
    upper = parser.atom()
    inner = unwrapped(upper)
    is_label = is_name(factors_of(inner)[0], *"ijkt") or (type(inner) is tree.Add and is_name(inner.args[0], "k", "t"))
    # Without TeX's braces, x^(2) and e^(-x) are powers, and only x^(i) or θ^(t+1) keep their brackets.
    return inner if token.text == "(" and not is_label else upper, style


def _is_lone_minus(parser: "Parser") -> bool:
    """That of x^- + y, and not of x^-1."""
    return parser.peek().kind in ("sign", "close", "mark", "end", "_")


def _marked_exponent(parser: "Parser") -> tuple[Node, str]:
    r"""{*}, {*T}, {\prime} and the entrywise {\circ 2}."""
    brace, mark = parser.take(), parser.take()
    parts: list[Node] = [] if mark.text == "⊙" else [tree.Name(mark.text)]
    if parser.token.kind != "close" or not parts:
        parts.append(parser.sum())
    parser.close(brace)
    return product(parts), "entrywise" * (mark.text == "⊙")


def raised(parser: "Parser", node: Node, exponent: Node, style: str) -> Node:
    start = node.span[0]
    if is_name(exponent, "prime"):
        return parser.node(tree.Prime, "", (node,), start)
    if is_name(exponent, "T"):
        mark = exponent.style if exponent.style in ("top", "intercal", "mathsf") else "T"
        return tree.Transpose(args=(node,), span=(start, parser.end), style=mark)
    if type(exponent) is tree.Neg and is_name(exponent.args[0], "T"):
        inverse = parser.node(tree.Sup, "", (node, with_args(exponent, tree.Number("1"))), start)
        return raised(parser, inverse, exponent.args[0], style)
    return tree.Sup(args=(node, exponent), span=(start, parser.end), style=style)


def _is_beneath(node: Node, items: list[Node]) -> bool:
    """Whether a subscript typed after a superscript belongs to its base: x^T_i does, A^{-1}_{ij} does not."""
    if type(node) is tree.Sup and type(node.args[1]) is not tree.Neg:
        return True
    parts = [part for item in items for part in factors_of(item)]
    is_entry = len(parts) == 2 and all(part.text in INDEX_LETTERS for part in parts)
    return not is_entry and type(node.args[0]) is not tree.Group
