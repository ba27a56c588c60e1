"""Relations and properties, and the table that sends each kind of syntax to its meaning."""

from collections.abc import Callable
from typing import cast, get_args

from symreg.expr import Kind, Operator, Property, Relation, Statement
from symreg.notation.meaning import arithmetic, blocks, calculus, calls, functions, indices, products
from symreg.notation.meaning.attempt import Attempt, Handler, Term, span_of
from symreg.notation.meaning.references import lookup
from symreg.notation.names import index_parts, reference
from symreg.notation.syntax import Link, Node, ReadError, constant, cover, is_name, is_zero

PROPERTIES: tuple[str, ...] = get_args(Kind)

_MIRRORED = {"prec": "succ", "preceq": "succeq"}
_DEFINITE = {">": "succ", ">=": "succeq", "<": "prec", "<=": "preceq"}
_REFUSED = {
    "<-": "an update gives a name a new value, and claims nothing",
    "approx": "an approximation cannot be proved or refuted",
    "in": "a shape belongs in a let item",
}
_UNREAD = {
    "empty": "a side of this relation is missing",
    "dots": "these dots follow no pattern that could be recognised",
    "all": "this sign stands alone",
    **dict.fromkeys(("argmin", "argmax", "min", "max"), "a minimum or maximum cannot be checked as a value"),
}


def _scripted(attempt: Attempt, node: Node) -> Term:
    base = node.args[0] if node.args else node
    if node.kind == "sub" and (base.text in ("0", "1") or (is_name(base, "I") and not attempt.known.knows("I"))):
        parts = index_parts(node.args[1:], attempt.frame.places) or []
        if len(parts) != 2 or "×" in node.args[1].text or base.kind == "number":
            return arithmetic.sized(attempt, node, base.text, node.args[1:])
    name = reference(node, attempt.frame.places)
    if name:
        return lookup(attempt, node, name)
    if node.kind == "accent":
        raise ReadError("an accent can be read only over a name", node.span)
    return arithmetic.power(attempt, node) if node.kind == "sup" else indices.entry_of_expression(attempt, node)


def _is_list(node: Node) -> bool:
    return node.kind == "group" and (len(node.args) > 1 or node.args[0].kind == "stack")


def _group(attempt: Attempt, node: Node) -> Term:
    return blocks.listed(attempt, node) if _is_list(node) else arithmetic.bracketed(attempt, node)


def _transpose(attempt: Attempt, node: Node) -> Term:
    if _is_list(node.args[0]):
        return arithmetic.transposed(blocks.listed(attempt, node.args[0], is_transposed=True), node, "T")
    definition = calls.definition_of(attempt, reference(node.args[0])) if node.kind == "prime" else None
    if definition and definition.params:
        return attempt.term(Node("apply", "′", (node.args[0], *definition.params), node.span))
    return arithmetic.transpose(attempt, node)


def _refuse(attempt: Attempt, node: Node) -> Term:
    raise ReadError(_UNREAD.get(node.kind, node.text), node.span)


HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(("name", "accent", "sub", "sup"), _scripted),
    **dict.fromkeys(("transpose", "prime"), _transpose),
    **dict.fromkeys(("sum", "prod"), indices.big_operator),
    **dict.fromkeys(("error", *_UNREAD), _refuse),
    "number": arithmetic.literal,
    "add": arithmetic.addition,
    "neg": arithmetic.negation,
    "group": _group,
    "product": products.product,
    "frac": products.fraction,
    "index": indices.entry_of_expression,
    "apply": calls.application,
    "call": functions.call,
    "norm": functions.norm,
    "bars": functions.bars,
    "angle": functions.angle,
    "derivative": calculus.derivative,
    "at": calculus.evaluation,
    "matrix": blocks.matrix,
    "stack": blocks.run,
}


def statement(attempt: Attempt, link: Link, terms: dict[int, Term]) -> Callable[[], Statement]:
    """`terms` holds the sides read so far, so that the middle of a chain is one term in both its links."""
    operator = {":=": "=", "=:": "="}.get(link.operator, link.operator)
    if operator in _REFUSED:
        raise ReadError(_REFUSED[operator], (link.lhs.span[1], link.rhs.span[0]))
    for side in (link.lhs,) if operator in PROPERTIES else link[1:]:
        if isinstance(side, Node) and id(side) not in terms:
            terms[id(side)] = attempt.term(side)
    lhs = terms[id(link.lhs)]
    if operator in PROPERTIES:
        if operator not in ("binary", "plus-minus"):
            attempt.axes.tie(lhs.rows, lhs.cols)
        return lambda: Property(cast(Kind, operator), lhs.expr, span_of(link.lhs))
    return _relation(attempt, link, operator, lhs, terms[id(link.rhs)])


def _relation(attempt: Attempt, link: Link, operator: str, lhs: Term, rhs: Term) -> Callable[[], Statement]:
    whole = Node("empty", span=cover(link.lhs, link.rhs))
    model = arithmetic.model_among([lhs, rhs])
    if operator in _DEFINITE and model.is_matrix and model.rows.root is model.cols.root:
        doubt = "between square matrices this could compare entries or mean definiteness: write ≻ or ⪰ for the latter"
        operator = operator if attempt.ask(("definite", whole.span), 2, whole, doubt) else _DEFINITE[operator]
    if operator in ("succ", "succeq", *_MIRRORED):
        if model.is_vector:
            operator = next(plain for plain, definite in _DEFINITE.items() if definite == operator)
        else:
            attempt.axes.tie(model.rows, model.cols)
    left, right = (
        arithmetic.spread(term, model)
        if operator in _DEFINITE and term.is_scalar and not model.is_scalar and not is_zero(node) and constant(node)
        else arithmetic.adapted(attempt, term, model)
        for node, term in ((link.lhs, lhs), (link.rhs, rhs))
    )
    if operator in _MIRRORED:
        operator, left, right = _MIRRORED[operator], right, left
    return lambda: Relation(cast(Operator, operator), left.expr, right.expr, span_of(whole))
