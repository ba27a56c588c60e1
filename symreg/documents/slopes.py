"""Recognising derivatives in what was typed."""

from symreg.errors import SymregError
from symreg.expr import Derivative, variable_symbol, walk
from symreg.notation import Node, Scope, head_of, nodes
from symreg.notation.syntax import factors_of, is_name, unwrapped

ZERO = Node("number", "0")


def slope(body: Node, variable: Node) -> Node:
    return Node("derivative", "nabla", (Node("group", "paren", (body,), body.span), variable), body.span)


def letter_of(node: Node) -> str:
    """The letter of a variable such as w, w_j or σ²."""
    return next((part.text for part in nodes(node) if part.kind == "name"), "")


def _parameter(scope: Scope, function: Node) -> Node | None:
    """The parameter of a defined function that has only one."""
    head = head_of(function)
    definition = head and scope.definitions.get(head.key)
    return definition.params[0] if definition and len(definition.params) == 1 else None


def _is_function(scope: Scope, name: Node) -> bool:
    return is_name(name, "sigma") or _parameter(scope, name) is not None


def has_derivative(scope: Scope, side: Node) -> bool:
    """A prime on a function counts."""
    return any(
        node.kind == "derivative" or (node.kind == "prime" and _is_function(scope, node.args[0]))
        for node in nodes(side)
    )


def _guessed_variable(scope: Scope, gradient: Node) -> Node | None:
    """What a bare ∇ is read as differentiating by."""
    written = {part.text: part for part in nodes(*scope.bodies(gradient)) if part.kind == "name"}
    if scope.variable and letter_of(scope.variable) in written:
        return scope.variable
    try:
        found = next((node for node in walk(scope.expression(gradient)) if isinstance(node, Derivative)), None)
    except SymregError:
        return scope.variable
    return written.get(variable_symbol(found.variable).name) if found else None


def differentiated(scope: Scope, side: Node) -> tuple[Node, Node] | None:
    """The body and the variable of a first derivative, which may be scaled, transposed or taken at a point."""
    side = unwrapped(side)
    if side.kind in ("neg", "transpose", "at"):
        return differentiated(scope, side.args[0])
    if side.kind == "product":
        found = [factor for factor in factors_of(side) if has_derivative(scope, factor)]
        return differentiated(scope, found[0]) if len(found) == 1 else None
    if side.kind not in ("derivative", "prime") or len(side.args) > 2 or has_derivative(scope, side.args[0]):
        return None
    body = unwrapped(side.args[0])
    given = side.args[1] if side.args[1:] and side.args[1].kind != "empty" else None
    variable = (
        given or _parameter(scope, body) or (_guessed_variable(scope, side) if side.kind == "derivative" else None)
    )
    if variable is None:
        return None
    return body, unwrapped(variable.args[0] if variable.kind == "transpose" else variable)
