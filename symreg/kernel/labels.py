"""A function of a label that takes two values is the straight line through its two cases."""

from collections.abc import Iterator, Sequence

from symreg import expr as e
from symreg.expr import Expr, Property, Statement

_MAX_LABELS = 3
_LOW = {"binary": 0, "plus-minus": -1}  # the other value is 1


def by_cases(node: Expr, givens: Sequence[Statement]) -> Iterator[Expr]:
    """Another expression for `node`, with each of its labels put in."""
    if isinstance(node, e.Apply | e.Power | e.Div) and node.shape.is_scalar:
        two_valued = [(g.subject, _LOW[g.kind]) for g in givens if isinstance(g, Property) and g.kind in _LOW]
        labels = {part: low for subject, low in two_valued for part in e.walk(node) if _is_label(part, subject)}
        yield from (_line_through(node, [label]) for label in labels.items())
        if 1 < len(labels) <= _MAX_LABELS:
            yield _line_through(node, list(labels.items()))


def _line_through(node: Expr, labels: list[tuple[Expr, int]]) -> Expr:
    if not labels:
        return node
    (label, low), *others = labels
    share = e.Div(e.Add((label, e.number(-low))), e.number(1 - low))
    at_low, at_one = (_line_through(_fixed(node, label, e.number(value)), others) for value in (low, 1))
    return e.Add((at_low, e.Mul((share, e.Add((at_one, e.Neg(at_low)))))))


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
