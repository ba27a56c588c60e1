"""Conditions on indices. Each is a factor [i < j], which is 1 where it holds and 0 elsewhere."""

from collections.abc import Callable
from dataclasses import replace

from symreg.expr import (
    Add,
    Entry,
    Expr,
    Identity,
    Mul,
    Named,
    Neg,
    Position,
    Property,
    Statement,
    Triangle,
    dim,
    filled,
    number,
)
from symreg.notation import tree
from symreg.notation.meaning.attempt import Attempt, Place, Slot, Term, scalar, span_of
from symreg.notation.meaning.indices import bind, place_of
from symreg.notation.names import keys_in
from symreg.notation.ranges import MIRRORED, comparison, letters_in
from symreg.notation.reach import free_script_letters
from symreg.notation.syntax import Link, Node, ReadError, is_name, names_in, nodes

MAX_LISTED = 20  # the largest number that an index may be compared with


def general_conditions(attempt: Attempt) -> dict[Link, Node]:
    """The assumptions that compare letters which the other statements use as indices."""
    known = attempt.known
    compared = {link: found for link in known.assumptions if (found := comparison(*link))}
    used = _indices_in_use(attempt) if compared else []
    conditions = {}
    for link, each in compared.items():
        letters = set(letters_in(each))
        if any(known.knows(letter) or letter in known.sizes for letter in letters) or all(
            map(letters.isdisjoint, used)
        ):
            continue
        if known.is_closed and not any(map(letters.issubset, used)):
            raise ReadError("no statement has both indices of this condition", each.span)
        conditions[link] = each
    return conditions


def refuse_unread_conditions(attempt: Attempt) -> None:
    """An assumption on an index, such as |i − j| > 1, is not one on a number that has the same letter."""
    numbers = attempt.given.intersection("ijkl") & attempt.unknowns.keys() if attempt.known.is_closed else set()
    for link in attempt.known.assumptions if numbers else ():
        for letter in sorted(numbers & keys_in(link.lhs, link.rhs)):
            if any(letter in letters for letters in _indices_in_use(attempt)):
                raise ReadError(f"this condition on the index {letter} cannot be read", link.lhs.span)


def _indices_in_use(attempt: Attempt) -> list[set[str]]:
    return [*(_indices_of(*link[1:]) for link in attempt.known.assumptions), _indices_of(*attempt.sides)]


def _indices_of(*sides: Node) -> set[str]:
    """The free letters in scripts. That of xᵏ is an exponent."""
    free = {letter for side in sides for letter in free_script_letters(side)}
    scripts = [part.args[1:] for part in nodes(*sides) if type(part) in (tree.Sub, tree.Index) or _picks_a_sample(part)]
    limits = [
        part.args[type(part) is not tree.Compare :]
        for part in nodes(*sides)
        if type(part) in (tree.Compare, tree.Sum, tree.Prod)
    ]
    return free.intersection(name for script in (*scripts, *limits) for item in script for name in names_in(item))


def _picks_a_sample(node: Node) -> bool:
    return type(node) is tree.Sup and (type(node.args[1]) is tree.Group or is_name(node.args[1], "i"))


def restricted(
    attempt: Attempt, link: Link, own: tuple[Node, ...], read: Callable[[], Callable[[], Statement]]
) -> Callable[[], Statement]:
    """The statement that `read` makes of `link`, only where its `own` and the general conditions hold."""
    if not (own or attempt.conditions):
        return read()
    letters = _indices_of(link.lhs, link.rhs)
    ranged = {each.args[0] for each in own if type(each) is tree.Range}
    general = [each for each in attempt.conditions if type(each) is not tree.Range or each.args[0] not in ranged]
    clauses = [*own, *(each for each in general if letters.issuperset(letters_in(each)))]
    for each in clauses:
        if type(each) is tree.Range and each.args[0].text not in attempt.free:
            attempt.free[each.args[0].text] = bind(attempt, *each.args)
        elif type(each) is tree.Compare and not letters.issuperset(letters_in(each)):
            raise ReadError("an index of this condition does not stand in the statement", each.span)
    make = read()
    factors = [compare(attempt, each) for each in clauses if type(each) is tree.Compare]

    def made() -> Statement:
        statement = make()
        for factor in factors:
            statement = _only_where(factor.expr, statement, link)
        return statement

    return made


def _opposite(holds: Expr) -> Expr:
    return Add((number(1), Neg(holds)))


def _only_where(holds: Expr, statement: Statement, link: Link) -> Statement:
    """Where the condition fails, this says 0 = 0 or 1 > 0."""
    if isinstance(statement, Property) or statement.operator in ("succ", "succeq"):
        raise ReadError("a property can be read for a range of indices, but not under a condition", link.lhs.span)
    zero = filled(0, statement.lhs.shape)
    sides = [side if side == zero else Mul((holds, side)) for side in statement.sides]
    if statement.operator in ("<", ">", "!="):
        larger = int(statement.operator == "<")
        sides[larger] = Add((sides[larger], Mul((_opposite(holds), filled(1, zero.shape)))))
    return replace(statement, lhs=sides[0], rhs=sides[1])


def masked(attempt: Attempt, node: Node) -> Term:
    """A term of a sum that is 0, or a factor of a product that is 1, where the condition fails."""
    body, holds = attempt.term(node.args[0]), attempt.term(node.args[1])

    def make() -> Expr:
        if holds.expr == number(1):
            return body.expr
        kept = Mul((holds.expr, body.expr), span=span_of(node))
        return kept if node.text == "sum" else Add((kept, number(1), Neg(holds.expr)), span=span_of(node))

    return body.like(make)


def compare(attempt: Attempt, node: Node) -> Term:
    left, right = (place_of(attempt, side) for side in node.args)
    assert left and right
    operator = node.text
    if left.slot is None:
        operator, left, right = MIRRORED[operator], right, left
    if left.slot is None:
        raise ReadError("a condition can be read only on an index that runs", node.span)
    for slot, other in ((left.slot, right.slot), (right.slot, left.slot)):
        if slot and other and slot.low is None and slot.count.is_open:
            attempt.axes.tie(slot.count, other.axes[0] if other.axes else other.count)

    def make() -> Expr:
        assert left.slot
        if right.slot:
            value = _between(node, operator, left, right)
        else:
            value = _against(node, operator, left.slot, right.shift - left.shift)
        if value in (number(0), number(1)):
            return value
        shown = tuple(Position(place.slot.index if place.slot else None, place.shift) for place in (left, right))
        return Named(operator, value, (), shown, span=span_of(node), style="condition")

    return scalar(make)


def _against(node: Node, operator: str, slot: Slot, bound: int) -> Expr:
    """An index against a number, by listing the places up to that number."""
    if bound > MAX_LISTED:
        raise ReadError(f"an index can be compared with a number up to {MAX_LISTED}", node.span)
    size, place = slot.count.size, bound - slot.first
    places = [place] if operator in ("=", "!=") else range(place + (operator in ("<=", ">")))
    hits = [
        Entry(Identity(size), Position(slot.index), Position(None, each))
        for each in places
        if each >= 0 and (size.literal is None or each < size.literal)
    ]
    is_listed = operator in ("=", "<", "<=")
    if not hits:
        return number(int(not is_listed))
    listed = Add(tuple(hits)) if hits[1:] else hits[0]
    return listed if is_listed else _opposite(listed)


def _between(node: Node, operator: str, left: Place, right: Place) -> Expr:
    """Two indices, as an entry of a matrix whose axis has room for the values of both."""
    if "<" in operator:
        operator, left, right = MIRRORED[operator], right, left
    a, b = left.slot, right.slot
    assert a and b
    longer = a.count.size.minus(b.count.size).literal
    if longer is None:
        raise ReadError(f"these indices run to {a.count.size} and to {b.count.size}, so cannot be compared", node.span)
    if a.first != b.first and any(slot.low is None and slot.origin == 0 for slot in (a, b)):
        raise ReadError(
            "one of these indices counts from 0, as in NumPy, and the other from 1: give its limits", node.span
        )
    ahead = a.first + left.shift - b.first - right.shift + (operator == ">=")  # a ≥ b is a + 1 > b
    is_reversed = ">" in operator and ahead > 0  # then a + 1 > b is read as "not b > a", which needs no longer axis
    ahead -= is_reversed
    row, col = Position(a.index, max(ahead, 0)), Position(b.index, max(-ahead, 0))
    size = b.count.size.plus(dim(max(longer + row.offset, col.offset)))
    if is_reversed:
        return _opposite(Entry(Triangle(size), col, row))
    value = Entry(Triangle(size) if ">" in operator else Identity(size), row, col)
    return _opposite(value) if operator == "!=" else value
