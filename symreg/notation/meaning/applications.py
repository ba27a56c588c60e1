"""A call of a defined function or of a feature map, with its arguments put in."""

from fractions import Fraction

from symreg.expr import Named, Power, number
from symreg.notation import tree
from symreg.notation.knowledge import Definition, Family
from symreg.notation.meaning.arithmetic import adapted
from symreg.notation.meaning.attempt import Attempt, Term, span_of
from symreg.notation.meaning.calls import FEATURE_MAPS, definition_of, is_data, sample_index
from symreg.notation.meaning.definitions import unfolded
from symreg.notation.meaning.indices import place_of
from symreg.notation.meaning.references import defined_member, member
from symreg.notation.meaning.unknowns import undefined
from symreg.notation.names import Reference, keys_in, parameter, reference
from symreg.notation.syntax import (
    EMPTY,
    Node,
    ReadError,
    core_of,
    nodes,
    with_args,
)


def arguments(attempt: Attempt, node: Node, definition: Definition) -> tuple[list[Term], dict[str, Term]]:
    """The arguments of a call, and those of them that are not simply the parameter itself."""
    args, params = tuple(arg for arg in node.args[1:] if type(arg) is not tree.Stack), definition.params
    for listing in (arg for arg in node.args[1:] if type(arg) is tree.Stack and definition.body is not EMPTY):
        if not _lists_its_data(attempt, listing, definition):
            raise ReadError(f"{definition.name.key} is defined for other data than these", listing.span)
    if definition.body is EMPTY and len(args) != len(params):
        raise ReadError(f"{definition.name.key} is called with different numbers of arguments", node.span)
    surplus = args[len(params) :] if params else ()
    if params and len(args) != len(params) and not all(map(is_data, (*surplus, *params[len(args) :]))):
        raise ReadError(f"{definition.name.key} is defined with {len(params)} parameters", node.span)
    terms = [attempt.term(arg) for arg in args[: len(args) - len(surplus)]]
    bound = {}
    for param, arg, term in zip(params, args, terms, strict=False):
        name = parameter(param)
        if name and param != arg:
            if name.indices:
                raise ReadError("a parameter with an index can only be called with itself", arg.span)
            if not (attempt.known.is_closed or definition.body is EMPTY or _varies_with(attempt, definition, name)):
                raise ReadError(f"{definition.name.key} is given only for one value of this argument", arg.span)
            value = adapted(attempt, term, attempt.term(param)) if term.fill else term
            bound[name.key] = value if reference(param) else _root(value)
    return terms, bound


def _lists_its_data(attempt: Attempt, listing: Node, definition: Definition) -> bool:
    """The x₁, …, xₙ of a call is not put in, so it must be what the definition runs over anyway."""
    item, _, _, last = listing.args
    members = [reference(each) for each in (item.args if type(item) is tree.Group else (item,))]
    ends = {part.args[3] for part in nodes(definition.body) if type(part) in (tree.Sum, tree.Prod)}
    written = {key.lower() for key in attempt.known.mentions(definition.body)}
    is_used = any(member and member.key.lower() in written for member in members)
    is_vector = all(member and member.key in keys_in(*definition.params) for member in members)
    is_other = bool(ends) or any(map(is_data, definition.params))
    return all(members) and (is_used or is_vector or not is_other) and (last in ends or ends <= {EMPTY})


def _varies_with(attempt: Attempt, definition: Definition, name: Reference) -> bool:
    """MSE(μ̂) = σ²/n tells of one estimator, and of no other."""
    written = attempt.known.mentions(definition.body)
    return name.key in written or name.key.swapcase() in written


def _root(square: Term) -> Term:
    return square.like(lambda: Power(square.expr, number(Fraction(1, 2)), style="sqrt"))


def application(attempt: Attempt, node: Node) -> Term:
    head = node.args[0]
    name = reference(head, attempt.frame.places)
    if name is None:
        fault = core_of(head).fault
        raise ReadError(str(fault) if fault else "this condition is not understood", node.span)
    definition = definition_of(attempt, name)
    if definition is None or definition.body is EMPTY:
        return _feature(attempt, node, name)
    if node.text:
        return attempt.term(_primed(node, definition))
    terms, bound = arguments(attempt, node, definition)
    places = [place_of(attempt, index) for index in name.indices]
    with attempt.within(params=bound):
        if places:
            return defined_member(attempt, node, name, definition, places, lambda: tuple(t.expr for t in terms))
        value = unfolded(attempt, node, definition)
    return value.like(
        lambda: Named(name.key, value.expr, tuple(term.expr for term in terms), look=name.look, span=span_of(node))
    )


def _primed(node: Node, definition: Definition) -> Node:
    """g′(z) as the derivative of g by its parameter, at z."""
    params = definition.params or node.args[1:]  # L = … may later be written L′(w)
    if len(params) != 1 or len(node.text) > 4:
        raise ReadError("a prime needs a function of one parameter", node.span)
    call = tree.Apply(args=node.args, span=node.span)
    return tree.Derivative("prime", (call, *params * len(node.text)), node.span)


def _feature(attempt: Attempt, node: Node, name: Reference) -> Term:
    """φ(x_i) for a φ that is never defined: row i of Φ."""
    index = sample_index(attempt, with_args(node, *node.args[1:]))
    if index is None or node.text or not (name.key in FEATURE_MAPS or name.key in attempt.known.families):
        raise undefined(node, name.key)
    family = attempt.known.families.get(name.key, Family())
    return member(attempt, node, name, family, [place_of(attempt, each) for each in (index, *name.indices)])
