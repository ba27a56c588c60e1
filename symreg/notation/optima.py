"""What it means for a point to be an argmin or an argmax."""

from symreg.notation import tree
from symreg.notation.knowledge import Knowledge, name_in
from symreg.notation.names import reference
from symreg.notation.phrases import ZERO
from symreg.notation.syntax import Link, Node, ReadError, bracketed, is_number, nodes
from symreg.notation.vocabulary import KINKED


def is_optimum(link: Link) -> bool:
    return link.operator in ("=", ":=") and (type(link.lhs) in (tree.ArgMin, tree.ArgMax)) != (
        type(link.rhs) in (tree.ArgMin, tree.ArgMax)
    )


def _parts(known: Knowledge, link: Link) -> tuple[Node, Node]:
    """The argmin, and the point that it is said to be."""
    optimum, point = (link.lhs, link.rhs) if type(link.lhs) in (tree.ArgMin, tree.ArgMax) else (link.rhs, link.lhs)
    if len(optimum.args) != 2:
        raise ReadError("an optimum can be read only over one variable, named below it", optimum.span)
    key = name_in(optimum.args[1]).key
    if key in known.mentions(point):
        raise ReadError(f"the optimum needs a name other than {key}", point.span)
    is_restricted = known.is_defined(optimum.args[1]) or key in known.integers or key in known.ranges
    if is_restricted or any(key in known.mentions(*each[1:]) for each in known.assumptions):
        raise ReadError(f"a let item constrains {key}, and a constrained optimum cannot be checked", optimum.span)
    return optimum, point


def _stationary(optimum: Node, point: Node) -> Link:
    body, variable = optimum.args
    gradient = tree.Derivative("partial", (bracketed(body), variable), optimum.span)
    return Link("=", tree.At(args=(gradient, variable, point), span=point.span), ZERO)


def claimed(known: Knowledge, link: Link) -> list[tuple[Link, str]]:
    """What must hold, each with the fault if it does not. The gradient shows a near miss that samples would not."""
    optimum, point = _parts(known, link)
    body, variable = optimum.args
    if names_optimum(known, link):
        raise ReadError("this gives the optimum a name, and claims nothing", link.lhs.span)
    best = tree.At(args=(body, variable, point), span=point.span)
    return [
        (_stationary(optimum, point), "the gradient is not zero at this point"),
        (Link(">=" if type(optimum) is tree.ArgMin else "<=", body, best), "another point does better"),
    ]


def names_optimum(known: Knowledge, link: Link) -> bool:
    """Whether this is the w* = argmin … that only gives the optimum a name."""
    name = reference(link.lhs)
    return is_optimum(link) and name is not None and not known.is_defined(link.lhs)


def assume(known: Knowledge, link: Link) -> None:
    """Of a let item w* = argmin …, only the zero gradient is used. At a kink there need be none."""
    optimum, point = _parts(known, link)
    parts = list(nodes(*known.bodies(optimum.args[0])))
    squared = [part.args[0] for part in parts if type(part) is tree.Sup and is_number(part.args[1], "2")]
    for part in parts:
        is_length = type(part) in (tree.Norm, tree.Bars) and (part.text == "1" or part not in squared)
        if is_length or (type(part) is tree.Call and part.text in (*KINKED, "sign", "step", "sqrt")):
            raise ReadError("an optimum can be assumed only of a smooth function", optimum.span)
    known.assume(_stationary(optimum, point))
    known.optima.add(name_in(point).key)
