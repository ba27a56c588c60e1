"""A defined name put in: as a whole, at given indices, or assembled from its entries."""

from collections.abc import Mapping

from symreg.expr import (
    Build,
    Diag,
    Dim,
    Expr,
    Named,
    Relation,
    Symbol,
    dim,
)
from symreg.notation import tree
from symreg.notation.evidence import use_of
from symreg.notation.knowledge import NOISE, Definition
from symreg.notation.meaning.attempt import Attempt, Place, Slot, Term, span_of
from symreg.notation.meaning.indices import limits
from symreg.notation.meaning.unknowns import declared_axes
from symreg.notation.names import Reference, keys_in
from symreg.notation.sizes import UNIT
from symreg.notation.syntax import (
    Link,
    Node,
    ReadError,
    unwrapped,
)


def stays_an_equation(attempt: Attempt, node: Node, definition: Definition) -> bool:
    """Unfolded under a derivative, the model y = Xβ + ε would make ‖y − Xβ‖² constant in β."""
    known, key = attempt.known, definition.name.key
    if definition.params or not (definition.is_model or key in known.declared):
        return False
    bodies = [part.args[0] for part in attempt.written if type(part) is tree.Derivative]
    names = {key, *(NOISE & keys_in(definition.body) if definition.is_model else ())}
    if all(names.isdisjoint(known.mentions(body)) for body in bodies if unwrapped(body) != definition.head):
        return False
    doubt = f"the equation for {key} could be a fact about the data or a definition"
    if attempt.ask(("model", key), 2, node, doubt, is_cure=False) == definition.is_model:
        return False
    attempt.equations[key] = Link("=", definition.head, definition.body)
    return True


def unfolded(attempt: Attempt, node: Node, definition: Definition) -> Term:
    """The body of a definition, with parameters and indices as they stand in the present frame."""
    key = use_of(definition.name)
    if key in attempt.unfolding:
        raise ReadError(f"{definition.name.key} is defined in terms of itself", node.span)
    if key in attempt.frame.unfolded:
        return attempt.again(attempt.frame.unfolded[key])
    attempt.unfolding.append(key)
    value = attempt.frame.unfolded[key] = attempt.term(definition.body)
    attempt.unfolding.pop()
    if not definition.params:
        _hold_to_declaration(attempt, key, value)
    return value


def _hold_to_declaration(attempt: Attempt, key: str, value: Term) -> Term:
    """In a document the letter may simply have been reused, so only a single claim is held to it strictly."""
    if key in attempt.known.declared:
        declared: Term = Term(*declared_axes(attempt, attempt.known.declared[key]), lambda: Symbol(key, declared.shape))
        attempt.same_shape(value, declared)
        if attempt.known.is_closed:
            attempt.checks.append(lambda: Relation("=", declared.expr, value.expr))
    return value


def instance(attempt: Attempt, node: Node, definition: Definition, places: Mapping[str, Place]) -> Term:
    if any(type(index) is not tree.Name for index in definition.name.indices):
        raise ReadError(f"{definition.name.key} is defined only in part", node.span)
    for each in definition.ranges:
        if each.args[0].text in places:
            _keep_within(attempt, node, definition.name.key, places[each.args[0].text], *limits(*each.args[1:]))
    with attempt.within(places=places):
        return unfolded(attempt, node, definition)


def _keep_within(attempt: Attempt, node: Node, key: str, place: Place, first: int, count: Dim) -> None:
    """A name that is defined for a range of its index has no value outside it."""
    slot, last = place.slot, count.plus(dim(first - 1))
    if slot and slot.low is None:
        attempt.axes.tie(slot.count, attempt.axes.of(count))
        slot.origin = first

    def check() -> None:
        start = place.shift + (slot.first if slot else 0)
        end = slot.count.size.plus(dim(start - 1)) if slot else dim(start)
        room = attempt.axes.of(count).size.plus(dim(first - 1)).minus(end).literal
        if start < first or (slot is not None if room is None else room < 0):
            raise ReadError(f"{key} is defined only from {first} to {last}", node.span)

    attempt.checks.append(check)


def assembled(attempt: Attempt, node: Node, name: Reference, definition: Definition) -> Term:
    """The vector p of p_i = …, the matrix H of H_{jk} = …, and the diagonal matrix S of S_{ii} = …."""
    letters = [index.text for index in definition.name.indices]
    slots: dict[str, Slot] = {}
    for letter in dict.fromkeys(letters):
        with attempt.within(places={slot.name: Place(slot) for slot in slots.values()}):
            slots[letter] = attempt.slot(attempt.unused_index(letter))
    body = instance(attempt, node, definition, {letter: Place(slot) for letter, slot in slots.items()})
    if not body.is_scalar or len(letters) > 2 or definition.params:
        raise ReadError(f"{name.key} is defined only with an index", node.span)
    first, last = slots[letters[0]], slots[letters[-1]]

    def make() -> Expr:
        value: Expr = Build(first.index, None if first is last else last.index, body.expr)
        is_diagonal = first is last and len(letters) == 2
        return Named(name.key, Diag(value) if is_diagonal else value, look=name.look, span=span_of(node))

    return _hold_to_declaration(attempt, name.key, Term(first.count, last.count if len(letters) == 2 else UNIT, make))
