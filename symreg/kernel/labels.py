"""A function of a label that takes two values is the straight line through its two cases."""

from collections.abc import Iterator, Sequence

from symreg import expr as e
from symreg.expr import Expr, Property, Statement

_LOW = {"binary": 0, "plus-minus": -1}  # the other value is 1


def by_cases(node: Expr, givens: Sequence[Statement]) -> Iterator[Expr]:
    """Other expressions for `node`, one for each label in it."""
    if not isinstance(node, e.Apply | e.Power | e.Div) or not node.shape.is_scalar:
        return
    for given in givens:
        if isinstance(given, Property) and given.kind in _LOW:
            low = _LOW[given.kind]
            for label in dict.fromkeys(part for part in e.walk(node) if _is_label(part, given.subject)):
                share = e.Div(e.Add((label, e.number(-low))), e.number(1 - low))
                at_low, at_one = (_fixed(node, label, e.number(value)) for value in (low, 1))
                yield e.Add((at_low, e.Mul((share, e.Add((at_one, e.Neg(at_low)))))))


def _is_label(node: Expr, subject: Expr) -> bool:
    match subject:
        case e.Entry(base=base, row=e.Position(index=e.Index(size=size)), col=None) if size == base.shape.rows:
            subject = base  # said of each y_i, so of all of y
    return node.shape.is_scalar and (node == subject or (isinstance(node, e.Entry) and node.base == subject))


def _fixed(node: Expr, label: Expr, value: Expr) -> Expr:
    if node == label:
        return value
    # Under a sum, y_i may be another entry.
    return (
        node
        if isinstance(node, e.Sum | e.Product | e.Build)
        else e.map_children(node, lambda part: _fixed(part, label, value))
    )
