"""The part in which two sides differ. Most steps change one small part, and copy the rest."""

from symreg.notation import Node
from symreg.notation.syntax import EMPTY, addition, unwrapped

_SAME_WRAPPERS = {"neg", "frac", "sum", "prod", "call", "apply", "transpose", "norm", "bars", "angle", "derivative"}
_SAME_WRAPPERS |= {"argmin", "argmax", "min", "max", "group", "sup", "sub", "at", "moment", "integral"}


def differing(left: Node, right: Node) -> tuple[Node, Node]:
    """The smallest parts whose equality makes the sides equal. A side with nothing left of its own is empty."""
    while (inner := _inner(unwrapped(left), unwrapped(right))) is not None:
        left, right = inner
    return unwrapped(left), unwrapped(right)


def _inner(left: Node, right: Node) -> tuple[Node, Node] | None:
    if "add" in (left.kind, right.kind):
        return _own_terms(left, right)
    if (left.kind, left.text, len(left.args), left.marks) != (right.kind, right.text, len(right.args), right.marks):
        return None
    changed = [
        (place, pair) for place, pair in enumerate(zip(left.args, right.args, strict=True)) if pair[0] != pair[1]
    ]
    if len(changed) != 1:
        return None
    ((place, (first, second)),) = changed
    if left.kind == "product":  # a name or a bracket may belong to its neighbour, as in f(x)
        is_whole = first.kind == second.kind and first.kind in (
            "group",
            "sum",
            "frac",
            "call",
            "derivative",
            "transpose",
        )
        return (first, second) if is_whole else None
    is_operand = (
        place == 0 if left.kind not in ("frac", "call", "apply", "angle", "group") else place or left.kind != "apply"
    )
    is_operand = place == 1 if left.kind == "moment" else is_operand
    is_name = left.kind in ("sub", "sup") and first.kind != "group"
    return (first, second) if left.kind in _SAME_WRAPPERS and is_operand and not is_name else None


def _own_terms(left: Node, right: Node) -> tuple[Node, Node] | None:
    ours, theirs = (list(side.args) if side.kind == "add" else [side] for side in (left, right))
    count = len(ours)
    for term in list(ours):
        if term in theirs:
            ours.remove(term)
            theirs.remove(term)
    if len(ours) == count:
        return None
    return addition(ours) if ours else EMPTY, addition(theirs) if theirs else EMPTY
