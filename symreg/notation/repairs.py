"""Small edits that might make an ill-formed formula fit. Whether one also makes it true is for the prover."""

from collections.abc import Iterator

from symreg.notation import tree
from symreg.notation.syntax import Node, nodes, product, replaced, terms_of, transposed_part, with_args

_IDENTITY, _ONES = tree.Name("I"), tree.Number("1", style="bold")


def _toggled(node: Node) -> Node:
    """`node` with a transpose added or removed."""
    if type(node) in (tree.Add, tree.Product, tree.Neg, tree.Frac, tree.Sum):
        return tree.Transpose(args=(tree.Group("paren", (node,), node.span),), span=node.span, style="top")
    return transposed_part(node) or tree.Transpose(args=(node,), span=node.span, style="top")


def _parts(side: Node) -> Iterator[Node]:
    """The sums and products of a side, but none inside a script or a derivative's variable."""
    stack = [side]
    while stack:
        node = stack.pop()
        yield node
        stack += (
            node.args[:1]
            if type(node) in (tree.Sub, tree.Sup, tree.Sum, tree.Prod, tree.Derivative)
            else node.args[::-1]
        )


def edits(side: Node) -> Iterator[tuple[str, Node]]:
    """Each edited side, with what was wrong if that edit is the cure. Likelier slips come first."""
    products = [node for node in _parts(side) if type(node) is tree.Product]
    terms = [term for node in _parts(side) if type(node) is tree.Add or node is side for term in terms_of(node)]
    factors = [factor for node in products for factor in node.args]
    for part in [*factors, *terms, side]:
        if type(part) is not tree.Number:
            fault = "a transpose is out of place" if transposed_part(part) else "a transpose is missing"
            yield fault, replaced(side, part, _toggled(part))
    for term in terms:
        if not any(node.text[:1].isupper() for node in nodes(term)) or type(term) is not tree.Product:
            yield "an identity matrix is missing", replaced(side, term, _times(term, _IDENTITY))
        yield "a vector of ones is missing", replaced(side, term, _times(term, _ONES))
    for node in products:
        args = node.args
        for cut in range(1, len(args)):
            swapped = with_args(node, *args[: cut - 1], args[cut], args[cut - 1], *args[cut + 1 :])
            yield "two factors are in the wrong order", replaced(side, node, swapped)
            moved = with_args(node, *args[: cut - 1], _toggled(args[cut - 1]), _toggled(args[cut]), *args[cut + 1 :])
            yield "a transpose is on the wrong factor", replaced(side, node, moved)
            if len(args) > 2:
                yield (
                    "the factors are in the wrong order",
                    replaced(side, node, with_args(node, *args[cut:], *args[:cut])),
                )
    for term in terms:
        yield "a trace is missing", replaced(side, term, tree.Call("trace", (term,), term.span))


def _times(term: Node, factor: Node) -> Node:
    if type(term) is tree.Number and term.text == "1":
        return factor
    return product([*term.args, factor], term.text + " ") if type(term) is tree.Product else product([term, factor])
