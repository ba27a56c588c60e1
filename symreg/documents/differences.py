"""The part in which two sides differ. Most steps change one small part, and copy the rest."""

from symreg.expr import Span
from symreg.notation import Node, tree
from symreg.notation.syntax import EMPTY, addition, nodes, unwrapped

_SAME_WRAPPERS = (
    tree.Neg,
    tree.Frac,
    tree.Total,
    tree.Call,
    tree.Apply,
    tree.Transpose,
    tree.Norm,
    tree.Bars,
    tree.Angle,
    tree.Derivative,
    tree.Optimum,
    tree.Group,
    tree.Sup,
    tree.Sub,
    tree.At,
    tree.Moment,
    tree.Integral,
)


def differing(left: Node, right: Node) -> tuple[Node, Node]:
    """The smallest parts whose equality makes the sides equal. A side with nothing left of its own is empty."""
    while (inner := _inner(unwrapped(left), unwrapped(right))) is not None:
        left, right = inner
    return unwrapped(left), unwrapped(right)


def brings_in_a_factor(left: Node, right: Node) -> bool:
    """Whether the right side has more numbers as factors. That is no way to drop a constant."""
    products = ([node for node in nodes(side) if type(node) is tree.Product] for side in (left, right))
    before, after = (sum(type(factor) is tree.Number for node in each for factor in node.args) for each in products)
    return after > before


def is_within(span: Span, side: Node) -> bool:
    return side.span[0] <= span[0] <= span[1] <= side.span[1]


def _inner(left: Node, right: Node) -> tuple[Node, Node] | None:
    if tree.Add in (type(left), type(right)):
        return _own_terms(left, right)
    if (type(left), left.text, len(left.args), left.marks) != (type(right), right.text, len(right.args), right.marks):
        return None
    changed = [
        (place, pair) for place, pair in enumerate(zip(left.args, right.args, strict=True)) if pair[0] != pair[1]
    ]
    if len(changed) != 1:
        return None
    ((place, (first, second)),) = changed
    if type(left) is tree.Product:  # a name or a bracket may belong to its neighbour, as in f(x)
        is_whole = type(first) is type(second) and type(first) in (
            tree.Group,
            tree.Sum,
            tree.Frac,
            tree.Call,
            tree.Derivative,
            tree.Transpose,
        )
        return (first, second) if is_whole else None
    is_operand = (
        place == 0
        if type(left) not in (tree.Frac, tree.Call, tree.Apply, tree.Angle, tree.Group)
        else place or type(left) is not tree.Apply
    )
    is_operand = place == 1 if type(left) is tree.Moment else is_operand
    is_name = type(left) in (tree.Sub, tree.Sup) and type(first) is not tree.Group
    return (first, second) if isinstance(left, _SAME_WRAPPERS) and is_operand and not is_name else None


def _own_terms(left: Node, right: Node) -> tuple[Node, Node] | None:
    ours, theirs = (list(side.args) if type(side) is tree.Add else [side] for side in (left, right))
    count = len(ours)
    for term in list(ours):
        if term in theirs:
            ours.remove(term)
            theirs.remove(term)
    if len(ours) == count:
        return None
    return addition(ours) if ours else EMPTY, addition(theirs) if theirs else EMPTY
