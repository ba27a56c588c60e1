"""Derivatives and optima as they are typed: what is differentiated, by what, and the names given to a solution."""

from collections.abc import Sequence
from operator import is_

from symreg.documents.context import Context
from symreg.notation import Node, head_of, nodes, tree
from symreg.notation.names import keys_in, reference
from symreg.notation.syntax import EMPTY, bracketed, core_of, remembered, transposed_part, unwrapped, with_args

ZERO = tree.Number("0")

_MARKS = ("ML", "MLE", "MAP", "OLS", "ols", "LS", "ls", "GLS", "gls", "WLS", "wls", "opt", "ridge", "min", "ast")


def slope(body: Node, variable: Node) -> Node:
    return tree.Derivative("partial", (bracketed(body), variable), body.span)


def has_derivative(*sides: Node) -> bool:
    return any(map(_has_derivative, sides))


@remembered
def _has_derivative(side: Node) -> bool:
    return any(type(node) in (tree.Derivative, tree.Differential) or _primed_call(node) for node in nodes(side))


def varying_parts(*sides: Node) -> list[Node]:
    """Derivatives, optima and whatever else may differentiate, such as a prime or a d. Most sides have none."""
    return [part for side in sides for part in _varying_parts(side)]


def varied_in(*sides: Node) -> set[str]:
    """The names that are differentiated by."""
    return keys_in(*(by for node in varying_parts(*sides) if type(node) is tree.Derivative for by in node.args[1:]))


@remembered
def _varying_parts(side: Node) -> tuple[Node, ...]:
    def may_vary(node: Node) -> bool:
        is_primed = type(node) is tree.Product and type(node.args[0]) is tree.Prime
        return isinstance(node, tree.Derivative | tree.Optimum | tree.At | tree.Prime) or is_primed or node.text == "d"

    return tuple(filter(may_vary, nodes(side)))


def _primed_call(node: Node, context: Context | None = None) -> bool:
    """The prime of A′(x) is a transpose, unless A is a function. Nobody puts a lone factor in brackets."""
    if type(node) is not tree.Product or type(node.args[0]) is not tree.Prime or type(node.args[1]) is not tree.Group:
        return False
    name = reference(core_of(node.args[0]) if type(node.args[0].args[0]) is tree.Prime else node.args[0].args[0])
    definition = context.definition(name.key) if name and context else None
    head = head_of(definition.head) if definition else None
    is_function = bool(head and head.params) or (name is not None and name.look.base in (*"fghlJLR", "ell", "phi"))
    is_lone = name is not None and type(node.args[1].args[0]) is tree.Name
    return (is_function or is_lone) and len(node.args) == 2


def first_derivative(node: Node, context: Context) -> tuple[Node, Node] | None:
    """What a side differentiates once, and by what, if that is all that it does."""
    node = unwrapped(node)
    if _primed_call(node, context) and type(node.args[0].args[0]) is not tree.Prime:
        return node.args[0].args[0], node.args[1].args[0]
    if type(node) is not tree.Derivative or len(node.args) != 2 or has_derivative(node.args[0]):
        return None
    body, variable = node.args
    variable = _implied(body, context) if variable is EMPTY else unwrapped(transposed_part(variable) or variable)
    return None if variable is EMPTY else (body, variable)


def with_its_loss(side: Node, context: Context) -> Node:
    """The "∇_w" of ∇_w = …, or the word "gradient" there, is of the one loss that there is."""
    if type(side) is not tree.Derivative or side.args[0] is not EMPTY or len({loss for loss, _ in context.losses}) != 1:
        return side
    loss, unknown = context.losses[-1]
    if EMPTY in side.args[1:] and context.losses[1:]:
        return side
    return with_args(side, bracketed(loss), *(unknown if each is EMPTY else each for each in side.args[1:]))


def _implied(body: Node, context: Context) -> Node:
    head = head_of(body)
    definition = head and context.definition(head.key)
    own = definition and head_of(definition.head)
    params = (own and own.params) or (head and head.params)
    if params:
        return params[0]
    letters = context.unfolded(keys_in(body))
    latest = next((each for each in reversed(context.unknowns) if keys_in(each) <= letters), None)
    return latest or usual_unknown(letters) or EMPTY


def usual_unknown(letters: frozenset[str]) -> Node | None:
    return next((tree.Name(key) for key in ("w", "theta", "beta", "W", "x") if key in letters), None)


def unknown_meant(name: Node, context: Context) -> Node | None:
    """The unknown w that ŵ, w* or w_ML stands for, or that `name` is itself."""
    found = reference(name)
    if found is None:
        return None
    for variable in reversed(context.unknowns):
        own = reference(
            unwrapped(variable.args[0]) if type(variable) is tree.Sup and not reference(variable) else variable
        )
        if own is None or own.look.base != found.look.base:
            continue
        look = found.look
        is_marked = look.accent in ("hat", "tilde") or look.sup == "*" or look.sub in _MARKS
        if found.key == own.key or (
            is_marked and look.sub in (own.look.sub, *_MARKS) and look.sup in ("*", own.look.sup)
        ):
            return _stripped(name) if found.key != own.key else name
    return None


def _stripped(name: Node) -> Node:
    if type(name) is tree.Name:
        return name
    inner, found = _stripped(name.args[0]), reference(name)
    is_mark = type(name) is tree.Accent or (
        found and (found.look.sup == "*" if type(name) is tree.Sup else found.look.sub in _MARKS)
    )
    return inner if is_mark else with_args(name, inner, *name.args[1:])


def unmarked(node: Node, context: Context, kept: frozenset[str]) -> Node:
    """`node` with each name of an optimum replaced by its unknown, unless it or that unknown is `kept`."""
    if name := reference(node):
        plain = unknown_meant(node, context) if name.key not in kept else None
        return node if plain is None or (plain is not node and keys_in(plain) <= kept) else plain
    args = [unmarked(arg, context, kept) for arg in node.args]
    return node if all(map(is_, args, node.args)) else with_args(node, *args)  # a node remembers what was worked out


def has_differential(sides: Sequence[Node]) -> bool:
    products = (node for node in nodes(*sides) if type(node) is tree.Product) if varying_parts(*sides) else ()
    return any(arg.text == "d" for node in products for arg in node.args[:-1])
