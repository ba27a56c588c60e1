"""Relations and properties, and the table that sends each kind of syntax to its meaning."""

from collections.abc import Callable
from typing import cast, get_args

from symreg.expr import ONE, Kind, Operator, Property, Relation, Statement, UnequalShapesError
from symreg.notation import tree
from symreg.notation.meaning import (
    arithmetic,
    blocks,
    calculus,
    calls,
    cases,
    choices,
    conditions,
    densities,
    differentials,
    evaluations,
    functions,
    geometric,
    indices,
    integrals,
    loose,
    moments,
    probabilities,
    products,
    sets,
    undefined,
    units,
)
from symreg.notation.meaning.applications import application
from symreg.notation.meaning.attempt import Attempt, Handler, Term, span_of
from symreg.notation.meaning.opaque import explained
from symreg.notation.meaning.primes import as_derivative, doubt_transpose
from symreg.notation.meaning.references import last_entry, lookup
from symreg.notation.names import index_parts, reference
from symreg.notation.phrases import ZERO_OR_MORE
from symreg.notation.reach import free_script_letters
from symreg.notation.syntax import (
    EMPTY,
    Link,
    Node,
    ReadError,
    addition,
    choices_in,
    constant,
    cover,
    is_list,
    is_name,
    nodes,
    spaced_apart,
    unwrapped,
    with_args,
)

PROPERTIES: tuple[str, ...] = get_args(Kind)

_MIRRORED = {"prec": "succ", "preceq": "succeq"}
_DEFINITE = {">": "succ", ">=": "succeq", "<": "prec", "<=": "preceq"}
_REFUSED = {
    "<-": "an update gives a name a new value, and claims nothing",
    "sim": "a distribution belongs in a let item",
    "in": "a shape belongs in a let item",
}
_UNREAD: dict[type[Node], str] = {
    tree.Empty: "a side of this relation is missing",
    tree.Dots: "these dots follow no pattern that could be recognised",
    tree.All: "this sign stands alone",
    tree.Event: "this condition is not understood",
    tree.Choice: "± can be read only where it is written in a single claim",
    tree.Infinity: "∞ can be read only as a limit of an integral",
    **dict.fromkeys(
        (tree.ArgMin, tree.ArgMax, tree.Min, tree.Max), "a minimum or maximum cannot be checked as a value"
    ),
}


def _scripted(attempt: Attempt, node: Node) -> Term:
    base = node.args[0] if node.args else node
    if type(node) is tree.Sub and (base.text in ("0", "1") or (is_name(base, "I") and not attempt.known.knows("I"))):
        parts = index_parts(node.args[1:], attempt.frame.places) or []
        if len(parts) != 2 or "×" in node.args[1].text or type(base) is tree.Number:
            return arithmetic.sized(attempt, node, base.text, node.args[1:])
    if type(node) is tree.Sub and is_name(node.args[1], "+"):
        if type(base) not in (tree.Group, tree.Apply):
            raise ReadError("this could be a positive part or a name: write max(0, …)", node.span)
        return attempt.term(tree.Call("relu", (unwrapped(base),), node.span, "max"))
    if last := last_entry(attempt, node):
        return last
    name = reference(node, attempt.frame.places)
    if name:
        return undefined.without_arguments(attempt, node, name) or lookup(attempt, node, name)
    if type(node) is tree.Accent:
        return _averaged(attempt, node)
    if type(node) is tree.Sup:
        evaluations.doubt_limits(attempt, node)
    if type(node) is tree.Sup and (inside := moments.power_inside(attempt, node)):
        return attempt.term(inside)
    if type(node) is tree.Sup and _may_raise_argument(base):
        inner = tree.Sup(args=(tree.Group("paren", base.args, base.span), node.args[1]), span=node.span)
        if attempt.ask(("power of", node.span), 2, node, "this power could be of the function or of its argument"):
            return attempt.term(tree.Call(base.text, (inner,), node.span))
    if type(node) is tree.Sup and _is_power_of_entry(node):
        doubt = "this could be the power of an entry, or an entry of the power: add brackets"
        if attempt.ask(("power of", node.span), 2, node, doubt):
            return attempt.term(with_args(base, with_args(node, base.args[0], node.args[1]), *base.args[1:]))
    return arithmetic.power(attempt, node) if type(node) is tree.Sup else indices.entry_of_expression(attempt, node)


def _is_power_of_entry(node: Node) -> bool:
    """A²ᵢⱼ, typed in that order, and Aᵢⱼ⁻¹."""
    base, exponent = node.args
    is_open = type(base) is tree.Sub and (exponent.span < base.args[1].span or constant(exponent) == -1)
    name = reference(base) if is_open else None
    return name is not None and len(name.indices) == 2 and name.key[0].isupper()


def _may_raise_argument(call: Node) -> bool:
    """The brackets of tr(XᵀX)⁻¹ and log(1 + x)² may be there for the power. Those of tr(A)² are not."""
    is_loose = type(call) is tree.Call and call.text in ("log", "ln", "trace") and len(call.args) == 1
    return is_loose and (
        type(call.args[0]) in (tree.Add, tree.Product) or (call.style == "spaced" and call.text != "trace")
    )


def _addition(attempt: Attempt, node: Node) -> Term:
    """d/dx x² + 3x may mean the derivative of it all."""
    if (wider := evaluations.with_earlier_terms(attempt, node)) is not None:
        return attempt.term(wider)
    first, *later = node.args
    if (
        first.style == "operator"
        and type(first.args[0]) is not tree.Group
        and all(type(n) is not tree.Derivative for n in nodes(*later))
    ):
        doubt = "this derivative could act on the first term or on the whole sum: add brackets"
        if attempt.ask(("extent", first.span), 2, first, doubt):
            body = tree.Group("paren", (addition([first.args[0], *later]),), node.span)
            return attempt.term(tree.Derivative(first.text, (body, *first.args[1:]), node.span))
    return arithmetic.addition(attempt, node)


def _with_index(attempt: Attempt, node: Node, index: Node) -> Node:
    """`node` with x_i for each x that is a column of data, as a statistics course means by Σxy."""
    if type(node) is tree.Name:
        declared = attempt.known.declared.get(node.text)
        is_data = declared.rows != ONE == declared.cols if declared else node.text in "xyXY"
        return tree.Sub(args=(node, index), span=node.span) if is_data else node
    if not node.args or type(node) is tree.Sum or reference(node):
        return node
    return with_args(node, *(_with_index(attempt, arg, index) for arg in node.args))


def _total(attempt: Attempt, node: Node) -> Term:
    body, index, *limits = node.args
    if type(limits[1]) is tree.Infinity:
        return geometric.series(attempt, node)
    if total := integrals.sum_over_values(attempt, node) or sets.sum_over_members(attempt, node):
        return total
    if index.style == "implied" and index.text not in free_script_letters(body):
        node = with_args(node, _with_index(attempt, body, index), index, *limits)
    return indices.big_operator(attempt, node)


def _averaged(attempt: Attempt, node: Node) -> Term:
    """A bar over xy or x² is the mean of x_i y_i or x_i²."""
    if node.text != "bar":
        raise ReadError("this accent can be read only over a name", node.span)
    index = tree.Name(attempt.unused_index("i"))

    def total(body: Node) -> Node:
        return tree.Sum(args=(body, index, EMPTY, EMPTY), span=node.span, style="bare")

    return attempt.term(
        tree.Frac(args=(total(_with_index(attempt, node.args[0], index)), total(tree.Number("1"))), span=node.span)
    )


def _group(attempt: Attempt, node: Node) -> Term:
    cells = spaced_apart(node.args[0]) if node.text == "bracket" and len(node.args) == 1 else []
    if len(cells) > 1 and all(map(reference, cells)) and attempt.ask(("cells", node.span), 2, node):
        return blocks.matrix(attempt, blocks.stacked(tuple(cells), "across", node.span))  # [A B], if that is no product
    is_pair = node.text == "paren" and len(node.args) == 2 and attempt.has_matrices
    if is_pair and attempt.ask(("pair", node.span), 2, node, "this could be a list or an inner product"):
        left, right = map(attempt.term, node.args)
        if not (left.is_column and right.is_column):
            raise ReadError("an inner product takes two vectors", node.span)
        return products.inner(attempt, node, left, right, "angle")
    return blocks.listed(attempt, node) if is_list(node) else arithmetic.bracketed(attempt, node)


def _transpose(attempt: Attempt, node: Node) -> Term:
    evaluations.doubt_limits(attempt, node)
    if is_list(node.args[0]):
        return arithmetic.transposed(blocks.listed(attempt, node.args[0], is_transposed=True), node, "T")
    definition = calls.definition_of(attempt, reference(node.args[0])) if type(node) is tree.Prime else None
    if definition and definition.params:
        return attempt.term(tree.Apply("′", (node.args[0], *definition.params), node.span))
    if type(node) is tree.Prime:
        if slope := as_derivative(attempt, node):
            return slope
        doubt_transpose(attempt, node)
    return arithmetic.transpose(attempt, node)


def _application(attempt: Attempt, node: Node) -> Term:
    """A name with arguments is a defined function, a density, a probability or an unknown function."""
    name = reference(node.args[0], attempt.frame.places)
    if name is None or calls.is_explained(attempt, node, name):
        return application(attempt, node)
    if meant := explained(attempt, node):
        return meant
    attempt.require_operators(f"the function {name.key}, which is defined nowhere,", node)
    read = densities.density(attempt, node, name) or probabilities.probability(attempt, node, name)
    return read or undefined.call(attempt, node, name)


def _refuse(attempt: Attempt, node: Node) -> Term:
    fault = node.fault  # raised anew, or its traceback would grow with each attempt
    raise ReadError(str(fault), fault.span) if fault else ReadError(_UNREAD.get(type(node), node.text), node.span)


HANDLERS: dict[type[Node], Handler] = {
    **dict.fromkeys((tree.Name, tree.Accent, tree.Sub, tree.Sup), _scripted),
    **dict.fromkeys((tree.Transpose, tree.Prime), _transpose),
    **dict.fromkeys((tree.Sum, tree.Prod), _total),
    **dict.fromkeys((tree.Unparsed, tree.Opaque, *_UNREAD), _refuse),
    tree.Number: units.number_or_share,
    tree.Add: _addition,
    tree.Neg: arithmetic.negation,
    tree.Group: _group,
    tree.Product: products.product,
    tree.Frac: products.fraction,
    tree.Index: indices.entry_of_expression,
    tree.Apply: _application,
    tree.Differential: differentials.differential,
    tree.Call: functions.call,
    tree.Norm: functions.norm,
    tree.Bars: functions.bars,
    tree.Angle: functions.angle,
    tree.Derivative: calculus.derivative,
    tree.At: evaluations.evaluation,
    tree.Compare: conditions.compare,
    tree.Masked: conditions.masked,
    tree.Column: lambda attempt, node: attempt.term(node.args[0]),
    tree.Matrix: blocks.matrix,
    tree.Stack: blocks.run,
    tree.Moment: moments.moment,
    tree.Integral: integrals.integral,
    tree.Indicator: cases.indicator,
    tree.Cases: cases.cases,
}


def statement(
    attempt: Attempt, link: Link, terms: dict[int, Term], provisos: tuple[Node, ...] = ()
) -> Callable[[], Statement]:
    """`terms` holds the sides read so far, so that the middle of a chain is one term in both its links."""
    attempt.reading = link
    return conditions.restricted(attempt, link, provisos, lambda: _statement(attempt, link, terms))


def _statement(attempt: Attempt, link: Link, terms: dict[int, Term]) -> Callable[[], Statement]:
    operator = {":=": "=", "=:": "="}.get(link.operator, link.operator)
    if attempt.known.is_closed and (choices_in(link.lhs) or choices_in(link.rhs)):
        return choices.relation(attempt, link)
    if operator in ("approx", "propto"):
        return (loose.rounded if operator == "approx" else loose.proportional)(attempt, link)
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


def doubt_lone_name(attempt: Attempt, link: Link) -> None:
    """H = XᵀX defines H, if H is met nowhere else."""
    name = reference(link.lhs)
    if name and link.operator == "=" and attempt.uses.count(name.key) == 1 and attempt.is_guessed(name.key):
        attempt.doubt(f"{name.key} appears nowhere else, so this defines it and claims nothing", link.lhs)


def _relation(attempt: Attempt, link: Link, operator: str, lhs: Term, rhs: Term) -> Callable[[], Statement]:
    whole = tree.Empty(span=cover(link.lhs, link.rhs))
    model = arithmetic.model_among([lhs, rhs])
    if link.rhs is ZERO_OR_MORE:
        doubt = "ℝ₊ could include 0 or not: write > 0 or ≥ 0"
        operator = ">" if attempt.ask(("edge", link.lhs), 2, link.lhs, doubt) else operator
    elif operator in _DEFINITE and model.is_matrix and model.rows.root is model.cols.root:
        doubt = "between square matrices this could compare entries or mean definiteness: write ≻ or ⪰ for the latter"
        operator = operator if attempt.ask(("definite", whole.span), 2, whole, doubt) else _DEFINITE[operator]
    if operator in ("succ", "succeq", *_MIRRORED):
        if model.is_vector:
            operator = next(plain for plain, definite in _DEFINITE.items() if definite == operator)
        else:
            attempt.axes.tie(model.rows, model.cols)
    left, right = (_side(attempt, operator, *pair, model) for pair in ((link.lhs, lhs), (link.rhs, rhs)))
    if operator in _MIRRORED:
        operator, left, right = _MIRRORED[operator], right, left
    return lambda: Relation(cast(Operator, operator), left.expr, right.expr, span_of(whole))


def _side(attempt: Attempt, operator: str, node: Node, term: Term, model: Term) -> Term:
    """A number is compared with every entry: p < 1, and more loosely Y𝟏 = 1."""
    if term.is_scalar and not model.is_scalar and constant(node):
        if operator in _DEFINITE:
            return arithmetic.spread(term, model)
        if model.is_vector:
            attempt.take_liberty("the two sides need equal shapes", model, term, error=UnequalShapesError)
            return arithmetic.spread(term, model)
    if term.fill and term.fill.text == "1" and model.is_matrix:
        attempt.take_liberty("the two sides need equal shapes", model, term, error=UnequalShapesError)
    return arithmetic.adapted(attempt, term, model)
