"""dX is a direction of its own, and d(…) the derivative along the directions of all the names that have one."""

from itertools import pairwise

from symreg.expr import Add, At, Derivative, Expr, Look, Mul, Named, Symbol, number
from symreg.notation import tree
from symreg.notation.meaning.attempt import Attempt, Term, Unknown, span_of
from symreg.notation.meaning.references import whole
from symreg.notation.names import Reference, reference
from symreg.notation.syntax import Node, ReadError, core_of, cover, is_name, nodes, replaced, unwrapped


def joined_differentials(attempt: Attempt, parts: list[Node], signs: str) -> tuple[list[Node], str]:
    """The factors of a product, with each d joined to what it acts on. In dxᵀ that is x."""
    for place, (left, right) in enumerate(pairwise(parts)):
        if signs[place] == " " and _is_operator(attempt, left, right):
            operand = right if reference(right) or type(right) is not tree.Transpose else right.args[0]
            joined = replaced(right, operand, tree.Differential(args=(operand,), span=cover(left, operand)))
            rest = [*parts[:place], joined, *parts[place + 2 :]]
            return joined_differentials(attempt, rest, signs[:place] + signs[place + 1 :])
    return parts, signs


def _is_operator(attempt: Attempt, left: Node, right: Node) -> bool:
    """A d that is a size, a vector or a number is written apart from what follows, or stands somewhere alone."""
    if not is_name(left, "d") or left.style == "bold" or type(core_of(right)) in (tree.Number, tree.Frac):
        return False
    if left.style == "roman":
        return True
    if attempt.known.knows("d") or "d" in attempt.evidence.firm:
        return False
    parts = list(nodes(*attempt.sides))
    before_operand = sum(is_name(arg, "d") for part in parts if type(part) is tree.Product for arg in part.args[:-1])
    is_close = any(
        is_name(a, "d") and a.span[1] >= b.span[0]
        for part in parts
        if type(part) is tree.Product
        for a, b in pairwise(part.args)
    )
    is_size = "d" in attempt.known.sizes | attempt.evidence.sizes and type(right) in (tree.Call, tree.Group)
    return is_close and not is_size and before_operand == sum(is_name(part, "d") for part in parts)


def differential(attempt: Attempt, node: Node) -> Term:
    operand = unwrapped(node.args[0])
    name = reference(operand, attempt.frame.places)
    if name and not attempt.known.is_defined(operand):
        return _direction(attempt, node, name)
    moved = _moving(attempt)
    if moved.keys().isdisjoint(attempt.known.mentions(operand)):
        raise ReadError("no differential of a name in this part is written, so it is not clear what varies", node.span)
    step = Symbol(f"t{'′' * (len(attempt.varying) + 1)}")
    params = {key: _shifted(attempt, node, each, step) for key, each in moved.items()}
    outer, attempt.varying = attempt.varying, [*attempt.varying, *moved]
    with attempt.within(params=params):
        body = attempt.term(operand)
    attempt.varying = outer
    shown = attempt.term(node.args[0])

    def make() -> Expr:
        slope = At(Derivative(body.expr, step), step, number(0))
        return Named("d", slope, (shown.expr,), look=Look("d", "roman"), span=span_of(node))

    return body.like(make)


def _moving(attempt: Attempt) -> dict[str, Reference]:
    """The names whose differentials are written. All others are constant."""
    pairs = (pair for part in nodes(*attempt.sides) if type(part) is tree.Product for pair in pairwise(part.args))
    operands = [
        unwrapped(right.args[0] if type(right) is tree.Transpose else right)
        for left, right in pairs
        if _is_operator(attempt, left, right)
    ]
    names = (reference(operand) for operand in operands if not attempt.known.is_defined(operand))
    return {name.key: name for name in names if name and not name.indices}


def _direction(attempt: Attempt, node: Node, name: Reference) -> Term:
    if name.indices or name.key in attempt.frame.params:
        raise ReadError("a differential can be read only of a whole name, and only once", node.span)
    value = whole(attempt, node, name)
    key, look = "d" + name.key, name.look._replace(base="d" + name.look.base, font="roman")
    attempt.unknowns.setdefault(key, Unknown(value.rows, value.cols, look))
    return value.like(lambda: Symbol(key, value.shape, look, span=span_of(node)))


def _shifted(attempt: Attempt, node: Node, name: Reference, step: Symbol) -> Term:
    value, direction = whole(attempt, node, name), _direction(attempt, node, name)
    return value.like(lambda: Add((value.expr, Mul((step, direction.expr)))))
