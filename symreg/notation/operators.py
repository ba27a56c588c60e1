"""The grammar of what stands before its operand: functions, sums and derivatives."""

from dataclasses import replace
from typing import TYPE_CHECKING

from symreg.notation.reach import first_free_index
from symreg.notation.scripts import exponent, script, subscript
from symreg.notation.syntax import (
    EMPTY,
    Node,
    Token,
    difference,
    factors_of,
    is_name,
    is_number,
    is_zero,
    product,
    unwrapped,
)

if TYPE_CHECKING:
    from symreg.notation.parser import Parser

MAX_ORDER = 4  # of a derivative

_TRACE_STOPS = frozenset(("trace", "det", "logdet", "log", "ln", "I", "·", "×", "/", "*"))
_ORDERS = ("<", "<=", ">", ">=")
_DERIVATIVE_CALLS = {"grad": ("nabla", 1), "jacobian": ("partial", 1), "hessian": ("nabla", 2)}


def function(parser: "Parser", token: Token) -> Node:
    """A function with its operand; tanh²x, tanh′(x) and log₂x carry their script on the name."""
    name, power, primes, base = token.text, None, 0, None
    if name == "sum" and _is_sum_sign(parser):
        return big_operator(parser, token)
    if parser.token.kind == "_":
        parser.take()
        base = script(parser)[0]
    while parser.token.kind == "prime":
        primes += bool(parser.take())
    if parser.token.kind == "^":
        power, _ = exponent(parser, parser.take())
        if power.kind != "number":
            raise parser.error(f"this superscript on {name} is not understood", token)
    if name in _DERIVATIVE_CALLS and not primes:
        return _derivative_word(parser, token, base, _order(parser, power) if power else 1)
    is_bracketed, is_spaced = parser.token.text in ("(", "[", "\\{"), parser.token.start > parser.end
    call = parser.node("call", name + "′" * primes, _operands(parser, name), token.start)
    call.style = "open" if not is_bracketed else "spaced" * is_spaced
    if base is not None and name in ("log", "ln"):
        call = Node("frac", "", (call, Node("call", name, (base,), base.span)), call.span)
    elif base is not None:
        call = Node("sub", "", (call, base), call.span)
    return call if power is None else Node("sup", "", (call, power), call.span)


def _is_sum_sign(parser: "Parser") -> bool:
    """The word "sum" stands for Σ in sum (y_i − b)² and sum(x_i − a)(y_i − b), but is a function in sum(x)²."""
    if parser.token.text != "(":
        return True
    inside = parser.group_ahead()
    if not any(token.kind == "_" for token in inside):
        return False
    following = parser.tokens[parser.after_group(parser.position)]
    is_difference = any(token.kind == "sign" for token in parser.outermost(parser.position + 1))
    return parser.token.start > parser.end or (is_difference and (following.kind == "^" or following.text == "("))


def _operands(parser: "Parser", name: str) -> tuple[Node, ...]:
    token = parser.token
    if token.kind == "open" and token.text in ("(", "[", "\\{"):
        after = parser.after_group(parser.position)
        if name != "trace" or not _is_transposed_then_multiplied(parser, after):
            group = parser.atom()
            return group.args if group.kind == "group" else (group,)
    if name == "trace":
        return (parser.product(_TRACE_STOPS),)
    factors = [parser.negatable()]
    # One factor, but f(x), 2π and the AB of det AB count as one.
    while parser.token.start == parser.end and len(factors) < 8 and _continues(parser.token, factors, name):
        factors.append(parser.factor())
    return (product(factors),)


def _is_transposed_then_multiplied(parser: "Parser", position: int) -> bool:
    following = parser.tokens[position : position + 6]
    return following[0].kind in ("^", "prime") and any(token.text in ("T", "top", "prime") for token in following[:4])


def _continues(token: Token, factors: list[Node], name: str) -> bool:
    last = factors[-1]
    if token.text == "(":
        return last.kind in ("name", "sub", "accent", "prime")
    return token.kind in ("name", "font") and (factors[0].kind == "number" or name in ("det", "logdet"))


def _derivative_word(parser: "Parser", token: Token, subscript: Node | None, times: int) -> Node:
    """grad(f, w), jacobian(f, w) and hessian(f, w) are calls, and grad_w f is the operator ∇_w."""
    style, order = _DERIVATIVE_CALLS[token.text]
    if parser.token.kind == "_":  # after a power
        parser.take()
        subscript = script(parser)[0]
    if parser.token.text != "(" or (subscript and not _has_comma(parser)):
        return _finish(parser, token, style, EMPTY, [subscript or EMPTY], order * times)
    body, *variables = parser.atom().args
    if len(variables) > 2 or order * times > 2:
        raise parser.error(f"{token.text} takes an expression and a variable", parser.peek(-1))
    if body.kind in ("add", "product", "neg"):
        body = Node("group", "paren", (body,), body.span)
    return parser.node("derivative", style, (body, *((variables or [EMPTY]) * order * times)[:2]), token.start)


def method(parser: "Parser", node: Node) -> Node:
    """NumPy's X.T, X.dot(y) and x.sum()."""
    token, start = parser.take(), node.span[0]
    if token.text == "T":
        return Node("transpose", "", (node,), (start, parser.end), "T")
    if token.kind != "function" or parser.token.text != "(":
        raise parser.error(f".{token.text} is not understood", token)
    if parser.peek().kind == "close":
        parser.skip_argument()
        return parser.node("call", token.text, (node,), start)
    return parser.node("call", token.text, (node, *parser.atom().args), start)


def indicator(parser: "Parser", length: int) -> Node | None:
    """1[z > 0], I(z > 0) or 1_{z > 0}, if a condition follows the `length` tokens of its sign."""
    length += parser.peek(length).kind == "_"
    is_set = parser.peek(length).text == "{" and parser.peek(length + 1).text in ("\\{", "[")
    length += is_set
    place, start = parser.position + length, parser.token.start
    if parser.peek(length).kind != "open" or not any(token.text in _ORDERS for token in parser.outermost(place + 1)):
        return None
    parser.move_to(place)
    font, parser.font = parser.font, ""
    opener, high = parser.take(), parser.sum()
    if parser.token.text not in _ORDERS:
        raise parser.unexpected()
    is_above, low = ">" in parser.take().text, parser.sum()
    parser.close(opener)
    if is_set:
        parser.close(opener._replace(text="{"))
    parser.font = font
    high, low = (high, low) if is_above else (low, high)
    return parser.node("call", "step", (high if is_zero(low) else difference(high, low),), start)


def big_operator(parser: "Parser", token: Token) -> Node:
    """Σ or Π, with limits, with indices alone, or bare."""
    indices: list[Node] = []
    low, high, skipped = EMPTY, EMPTY, None
    while parser.token.kind in ("_", "^"):
        if parser.take().kind == "^":
            high = unwrapped(parser.atom())
        else:
            indices, low, high, skipped = _range(parser, high)
    body = parser.signed()
    if low is EMPTY and high is not EMPTY:
        low = Node("number", "1")
    for index in reversed(indices or [Node("name", first_free_index(body), style="implied")]):
        if skipped is not None:
            body = product([Node("call", "differ", (index, skipped), index.span), body])
            skipped = None
        body = Node(token.text, "", (body, index, low, high), (token.start, parser.end), "bare" * (high is EMPTY))
    return body


def _range(parser: "Parser", high: Node) -> tuple[list[Node], Node, Node, Node | None]:
    """What stands under Σ: i; i, j; i = 1; i = 1..n; j ≠ i."""
    opener = parser.take() if parser.token.text in ("{", "(") else None
    if opener and parser.token.kind == "number" and parser.peek().text == "<=" == parser.peek(3).text:
        low, _, index, _, high = parser.atom(), parser.take(), parser.atom(), parser.take(), parser.sum()
        parser.close(opener)
        return [index], low, high, None
    items = parser.items() if opener else [parser.atom()]
    indices = [part for item in items for part in factors_of(item)]
    low, skipped = EMPTY, None
    if parser.token.text == "=" and (opener or parser.token.start == parser.end):
        parser.take()
        low = parser.atom()
        if opener and parser.token.kind != "close":
            while parser.token.kind in (".", "dots", ":") or parser.token.text == ",":
                parser.take()
            high = parser.sum()
    elif opener and parser.token.text == "in" and parser.peek().text == "[":
        parser.take()
        high = unwrapped(parser.atom())
    elif opener and parser.token.text == "<=" and parser.peek().text not in ("i", "j", "k", "l"):
        parser.take()
        high = parser.sum()
    elif opener and parser.token.text == "!=":
        parser.take()
        skipped = parser.atom()
    if any(index.kind != "name" for index in indices) or len(indices) > 4 or (opener and parser.token.kind != "close"):
        raise parser.error("a sum must run over an index, as in i = 1 … n", opener or parser.peek(-1))
    if opener:
        parser.close(opener)
    return indices, low, high, skipped


def listing(parser: "Parser", group: Node) -> Node:
    """[x_i²]_{i=1}^n lists the entries of a vector."""
    indices, low, high, _ = _range(parser, EMPTY)
    if parser.token.kind == "^":
        parser.take()
        high = unwrapped(parser.atom())
    return parser.node("stack", "down", (group.args[0], indices[0], low, high), group.span[0])


def optimum(parser: "Parser", token: Token, variables: list[Node] | None = None) -> Node:
    if parser.token.kind == "_":
        parser.take()
        variables = _optimised(parser)
    elif variables is None and parser.token.text == "(" and (token.text == "max" or _has_comma(parser)):
        return function(parser, token)
    return parser.node(token.text, "", (parser.sum(), *(variables or ())), token.start)


def _has_comma(parser: "Parser") -> bool:
    return any(token.text == "," for token in parser.outermost(parser.position + 1))


def _optimised(parser: "Parser") -> list[Node]:
    """The variables under argmin, without the space that they range over."""
    if parser.token.text != "{":
        return [parser.atom()]
    after = parser.after_group(parser.position)
    parser.take()
    variables = parser.items()
    if parser.token.kind != "close" and not (
        parser.token.text == "in" and "R" in (parser.peek(k).text for k in (1, 2, 3))
    ):
        raise parser.error("a constrained optimum is outside the language that can be checked", parser.token)
    parser.move_to(after - 1)
    parser.take()
    return variables


def macro(parser: "Parser", token: Token) -> Node:
    r"""\underset{w}{\arg\min}, and \norm, \abs, \pdv and \dv of the physics package."""
    if token.text == "under":
        variables = _optimised(parser)
        goals = [part for part in parser.group_ahead() if part.kind == "optimum"]
        if not goals:
            raise parser.error(r"\underset is understood only with min, max, argmin and argmax", token)
        parser.skip_argument()
        return optimum(parser, goals[0]._replace(start=token.start), variables)
    if parser.token.text == "*":
        parser.take()
    if token.text in ("norm", "bars"):
        return parser.node(token.text, "", (parser.argument(),), token.start)
    order = _order(parser, unwrapped(parser.atom())) if parser.token.text == "[" else 1
    parts = [parser.argument()]
    while parser.token.text == "{" and len(parts) < 3:
        parts.append(parser.argument())
    body, variables = (EMPTY, parts) if len(parts) == 1 else (parts[0], parts[1:])
    return _finish(parser, token, token.text, body, variables, max(order, len(variables)))


def nabla(parser: "Parser", token: Token) -> Node:
    variables, upper = [EMPTY], Node("number", "1")
    while parser.token.kind in ("_", "^"):
        if parser.take().kind == "^":
            upper = parser.atom()
        else:
            variables = _subscript_variables(parser)
    if is_name(upper, "T") and variables[0] is not EMPTY:  # ∇_wᵀ f is the row ∂f/∂wᵀ
        variables[0], upper = parser.node("transpose", "", (variables[0],), variables[0].span[0]), Node("number", "1")
    order = _order(parser, upper)
    if len(variables) > order:
        raise parser.error("a gradient is taken by one variable at a time", token)
    return _finish(parser, token, token.text, EMPTY, variables, order)


def _subscript_variables(parser: "Parser") -> list[Node]:
    """∇_w, ∇_{w_0} and ∇²_{xy}; without TeX also ∇_w_0 and ∇_β̂."""
    variables = [part for item in script(parser) for part in factors_of(item)]
    if len(variables) == 2 and variables[1].kind == "number":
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


def _starts_variable(parser: "Parser", position: int) -> bool:
    after = _differential_at(parser, position)
    return after is not None and parser.tokens[after].kind in ("name", "font", "accent", "open", "^", "function")


def is_slashed_derivative(parser: "Parser") -> bool:
    """Whether the d just taken begins d/dx or df/dx."""
    place = parser.position
    for _ in range(12):
        token = parser.tokens[place]
        if token.kind in ("sign", "mark", "close", "end", "times"):
            return token.text == "/" and _starts_variable(parser, place + 1)
        place = parser.after_group(place)
    return False


def is_derivative_fraction(parser: "Parser", position: int, between: str = "") -> bool:
    r"""Whether {d…}{d…} starts at `position`, as after \frac, or {d…}/{d…}."""
    if _differential_at(parser, position + (parser.tokens[position].text == "{")) is None:
        return False
    second = parser.after_group(position)
    if between and parser.tokens[second].text != between:
        return False
    second += bool(between)
    return parser.tokens[second].text == "{" and _starts_variable(parser, second + 1)


def derivative_fraction(parser: "Parser", token: Token) -> Node:
    opener = parser.take() if parser.token.text == "{" else None
    style = _take_differential(parser)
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


def _take_differential(parser: "Parser") -> str:
    after = _differential_at(parser, parser.position)
    if after is None:
        raise parser.unexpected()
    parser.move_to(after - 1)
    return parser.take().text


def _written_order(parser: "Parser") -> int:
    if parser.token.kind != "^":
        return 1
    parser.take()
    return _order(parser, parser.atom())


def _variables(parser: "Parser", most: int) -> list[Node]:
    variables: list[Node] = []
    while not variables or (len(variables) < most and _starts_variable(parser, parser.position)):
        _take_differential(parser)
        _written_order(parser)
        variables.append(parser.factor())
    return variables


def _finish(parser: "Parser", token: Token, style: str, body: Node, variables: list[Node], order: int) -> Node:
    last = variables[-1]
    if order > len(variables) and last.kind == "sup" and is_number(last.args[1], str(order - len(variables) + 1)):
        variables[-1] = last.args[0]
    variables += variables[-1:] * (order - len(variables))
    node = parser.node("derivative", style, (body, *variables), token.start)
    if body is not EMPTY or parser.token.text == ")":
        return node
    return apply_derivative(parser, node, token.start)


def apply_derivative(parser: "Parser", operator: Node, start: int) -> Node:
    """An operator such as d/dx takes the product that follows it."""
    outer, parser.is_operand = parser.is_operand, True
    body = parser.signed()
    parser.is_operand = outer
    return replace(operator, args=(body, *operator.args[1:]), span=(start, parser.end), style="operator")


def evaluated(parser: "Parser", node: Node) -> Node:
    """The bar of f(x)|_{x = a}."""
    bar = parser.take()
    parser.take()
    if parser.token.text != "{":
        raise parser.error("an evaluation bar needs a subscript such as {x = 0}", bar)
    opener = parser.take()
    variable, value = EMPTY, parser.sum()
    if parser.token.text == "=":
        parser.take()
        variable, value = value, parser.sum()
    parser.close(opener)
    return parser.node("at", "", (node, variable, value), node.span[0])
