"""The grammar of derivatives."""

from dataclasses import replace
from typing import TYPE_CHECKING

from symreg.notation import tree
from symreg.notation.scripts import script, subscript
from symreg.notation.syntax import (
    EMPTY,
    Node,
    Token,
    factors_of,
    is_name,
    is_number,
    product,
    unwrapped,
)

if TYPE_CHECKING:
    from symreg.notation.parser import Parser

MAX_ORDER = 4  # of a derivative

_STARTS_VARIABLE = ("name", "font", "accent", "open", "^", "function", "unknown")

_UNKNOWNS = (*"wxWb", "theta", "beta", "mu")

WORDS = {"grad": ("nabla", 1), "jacobian": ("partial", 1), "hessian": ("nabla", 2)}


def spelled(parser: "Parser", token: Token, subscript: Node | None, power: Node | None) -> Node:
    """grad(f, w), jacobian(f, w) and hessian(f, w) are calls, and grad_w f is the operator ∇_w."""
    style, order = WORDS[token.text]
    order *= _order(parser, power) if power else 1
    if parser.token.kind == "_":  # after a power
        parser.take()
        subscript = script(parser)[0]
    if parser.token.text != "(" or (subscript and not parser.has_comma()):
        return _finish(parser, token, style, EMPTY, [subscript or EMPTY], order)
    body, *variables = parser.atom().args
    if len(variables) > 2 or order > 2:
        raise parser.error(f"{token.text} takes an expression and a variable", parser.peek(-1))
    if type(body) in (tree.Add, tree.Product, tree.Neg):
        body = tree.Group("paren", (body,), body.span)
    return parser.node(tree.Derivative, style, (body, *((variables or [EMPTY]) * order)[:2]), token.start)


def physics(parser: "Parser", token: Token) -> Node:
    r"""\pdv and \dv of the physics package."""
    order = _order(parser, unwrapped(parser.atom())) if parser.token.text == "[" else 1
    is_operator = (parser.token.text, parser.peek().text) == ("{", "}")
    if is_operator:
        parser.skip_argument()
    parts = [*[EMPTY] * is_operator, parser.argument()]
    while parser.token.text == "{" and len(parts) < 3:
        parts.append(parser.argument())
    body, variables = (EMPTY, parts) if len(parts) == 1 else (parts[0], parts[1:])
    return _finish(parser, token, token.text, body, variables, max(order, len(variables)))


def nabla(parser: "Parser", token: Token) -> Node:
    variables = [EMPTY]
    upper: Node = tree.Number("1")
    while parser.token.kind in ("_", "^"):
        if parser.take().kind == "^":
            upper = parser.atom()
        else:
            variables = _subscript_variables(parser)
    if variables[0] is EMPTY and _has_fallen_subscript(parser):
        variables = [parser.atom()]
    if is_name(upper, "T") and variables[0] is not EMPTY:  # ∇_wᵀ f is the row ∂f/∂wᵀ
        variables[0], upper = parser.node(tree.Transpose, "", (variables[0],), variables[0].span[0]), tree.Number("1")
    order = _order(parser, upper)
    if len(variables) > order:
        raise parser.error("a gradient is taken by one variable at a time", token)
    return _finish(parser, token, token.text, EMPTY, variables, order)


def _has_fallen_subscript(parser: "Parser") -> bool:
    """The w of ∇w ‖y − Xw‖² and the θ of ∇θJ(θ), as text without TeX has them."""
    name, following = parser.token, parser.peek()
    is_clinging = name.text in _UNKNOWNS and name.start == parser.end
    is_operand = following.kind in ("name", "function", "big") or following.kind == "open"
    return is_clinging and is_operand and any(each.text == name.text for each in parser.tokens[parser.position + 1 :])


def _subscript_variables(parser: "Parser") -> list[Node]:
    """∇_w, ∇_{w_0} and ∇²_{xy}; without TeX also ∇_w_0 and ∇_β̂."""
    variables = [part for item in script(parser) for part in factors_of(item)]
    if len(variables) == 2 and type(variables[1]) is tree.Number:
        return [subscript(parser, variables[0], variables[1:])]
    if parser.token.kind == "_":
        parser.take()
        return [subscript(parser, variables[0], script(parser))]
    return variables


def _order(parser: "Parser", node: Node) -> int:
    if not any(is_number(node, str(order)) for order in range(1, MAX_ORDER + 1)):
        raise parser.error(f"the order of a derivative must be a number up to {MAX_ORDER}", parser.peek(-1))
    return int(node.text)


def _is_differential(token: Token) -> bool:
    return token.kind == "partial" or (token.kind == "name" and token.text == "d")


def _differential_at(parser: "Parser", position: int) -> int | None:
    """The position after a d or ∂ that stands at `position`, in whatever font."""
    tokens = parser.tokens[position : position + 4]
    if tokens and _is_differential(tokens[0]):
        return position + 1
    if len(tokens) > 1 and tokens[0].text == "roman" and _is_differential(tokens[1]):
        return position + 2
    return None


def starts_variable(parser: "Parser", position: int) -> bool:
    after = _differential_at(parser, position)
    return after is not None and parser.tokens[after].kind in _STARTS_VARIABLE


def is_slashed_derivative(parser: "Parser") -> bool:
    """Whether the d just taken begins d/dx or df/dx."""
    place = parser.position
    for _ in range(12):
        token = parser.tokens[place]
        if token.kind in ("sign", "mark", "close", "end", "times"):
            return token.text == "/" and starts_variable(parser, place + 1 + (parser.tokens[place + 1].text == "("))
        place = parser.after_group(place)
    return False


def is_derivative_fraction(parser: "Parser", position: int, between: str = "") -> bool:
    r"""Whether {d…}{d…} starts at `position`, as after \frac, or {d…}/{d…}."""
    second = parser.after_group(position)
    _take_deltas_as_partials(parser, position, second)
    if _differential_at(parser, position + (parser.tokens[position].text == "{")) is None:
        return False
    if between and parser.tokens[second].text != between:
        return False
    second += bool(between)
    return parser.tokens[second].text == "{" and starts_variable(parser, second + 1)


def _take_deltas_as_partials(parser: "Parser", top: int, bottom: int) -> None:
    """Nobody writes δf/δx for a δ that cancels."""
    starts = [[token.text for token in parser.tokens[place : place + 3]] for place in (top, bottom)]
    if all(start[:2] == ["{", "delta"] for start in starts) and parser.tokens[bottom + 2].kind in ("name", "font"):
        for place in (top + 1, bottom + 1) if starts[0][2] not in ("_", "+", "-") else ():
            parser.tokens[place] = parser.tokens[place]._replace(kind="partial", text="partial")


def derivative_fraction(parser: "Parser", token: Token) -> Node:
    opener = parser.take() if parser.token.text == "{" else None
    style = take_differential(parser)
    order, body = 1, EMPTY
    if opener:
        order = _written_order(parser)
        body = EMPTY if parser.token.kind == "close" else parser.sum()
        parser.close(opener)
    if parser.token.text == "/":
        parser.take()
    opener = parser.take()
    variables = _variables(parser, MAX_ORDER)
    parser.close(opener)
    return _finish(parser, token, style, body, variables, max(order, len(variables)))


def partial(parser: "Parser", token: Token) -> Node:
    """∂_w f, ∂f/∂w and d/dw f."""
    if parser.token.kind == "_" or (parser.token.kind == "^" and parser.peek(2).kind == "_"):
        return nabla(parser, token)
    order = _written_order(parser)
    body = EMPTY if parser.token.text == "/" else parser.product(frozenset("/"))
    if parser.token.text != "/":
        raise parser.error("this ∂ lacks the /∂x that names its variable", token)
    parser.take()
    opener = parser.take() if parser.token.text == "(" else None
    variables = _variables(parser, order)
    if opener:
        parser.close(opener)
    return _finish(parser, token, token.text, body, variables, order)


def take_differential(parser: "Parser") -> str:
    after = _differential_at(parser, parser.position)
    if after is None:
        raise parser.unexpected()
    parser.move_to(after - 1)
    return parser.take().text


def _written_order(parser: "Parser") -> int:
    if parser.token.text == "2" and parser.token.start == parser.end:
        raise parser.error("this 2 could be a factor or the order of the derivative: write d^2", parser.token)
    if parser.token.kind != "^":
        return 1
    parser.take()
    return _order(parser, parser.atom())


def _variables(parser: "Parser", most: int) -> list[Node]:
    variables: list[Node] = []
    while not variables or (len(variables) < most and starts_variable(parser, parser.position)):
        take_differential(parser)
        _written_order(parser)
        variable = parser.factor()
        if parser.token.text == "(" and parser.tokens[parser.after_group(parser.position)].text == "}":
            variable = product([variable, parser.atom()])  # the f(xᵢ) of ∂L/∂f(xᵢ)
        variables.append(variable)
    return variables


def _finish(parser: "Parser", token: Token, style: str, body: Node, variables: list[Node], order: int) -> Node:
    last = variables[-1]
    if order > len(variables) and type(last) is tree.Sup and is_number(last.args[1], str(order - len(variables) + 1)):
        variables[-1] = last.args[0]
    variables += variables[-1:] * (order - len(variables))
    node = parser.node(tree.Derivative, style, (body, *variables), token.start)
    if body is not EMPTY or parser.token.text == ")" or parser.token.kind == "end":
        return node
    return apply_derivative(parser, node, token.start)


def apply_derivative(parser: "Parser", operator: Node, start: int) -> Node:
    """An operator such as d/dx takes the product that follows it."""
    outer, parser.is_operand = parser.is_operand, True
    body = parser.signed()
    parser.is_operand = outer
    return replace(operator, args=(body, *operator.args[1:]), span=(start, parser.end), style="operator")
