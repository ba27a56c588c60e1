"""Entries that are given one by one, as by x₁ = 1, are entries of x wherever x is used too."""

from collections.abc import Callable

from symreg.expr import Relation, ShapeError, Statement
from symreg.notation import tree
from symreg.notation.knowledge import Definition
from symreg.notation.meaning.attempt import Attempt, Term
from symreg.notation.meaning.definitions import unfolded
from symreg.notation.meaning.indices import place_of
from symreg.notation.meaning.references import indexed
from symreg.notation.names import Reference, key_of, reference
from symreg.notation.sizes import UNIT
from symreg.notation.syntax import EMPTY, Node


def given_entries(attempt: Attempt) -> list[Callable[[], list[Statement]]]:
    known = attempt.known
    numbered = [(each, _as_entry(each.name)) for each in (*known.definitions.values(), *known.indexed.values())]
    return [
        _equation(attempt, each, entry)
        for each, entry in numbered
        if entry and not each.params and _is_entry(attempt, each, entry)
    ]


def _as_entry(name: Reference) -> Reference | None:
    """x₁ and x^{(1)} with the digits as an index."""
    digits = name.look.sup[1:-1]
    if name.numbered or name.indices or not digits.isdigit():
        return name.numbered
    look = name.look._replace(sup="")
    return Reference(key_of(look), look, (tree.Number(digits),), is_upper=True)


def _is_entry(attempt: Attempt, definition: Definition, entry: Reference) -> bool:
    known, stem = attempt.known, entry.key
    if stem in known.definitions or stem in known.indexed or definition.name.key in known.apart:
        return False
    if _stands_whole(stem, definition.body):  # a step from w to w₁
        return False
    is_listed = any(stem + "[]" * count in attempt.evidence.used for count in (1, 2))
    is_pair = len(entry.indices) == 2 or len(definition.name.look.sub) == 2
    whole = attempt.unknowns.get(stem) or (attempt.unknowns.get(stem.capitalize()) if is_listed or is_pair else None)
    if whole is None or whole.rows is whole.cols is UNIT:
        return False
    return is_listed or (is_pair == (UNIT not in whole[:2]) and not entry.is_upper)


def _stands_whole(key: str, node: Node) -> bool:
    name = reference(node)
    return name.key == key if name else any(_stands_whole(key, arg) for arg in node.args)


def _equation(attempt: Attempt, definition: Definition, name: Reference) -> Callable[[], list[Statement]]:
    attempt.free = {}
    if (
        (name.key not in attempt.unknowns or name.key[0].isupper())
        and len(name.indices) == 1
        and len(digits := name.indices[0].text) == 2
    ):
        name = name._replace(indices=tuple(tree.Number(digit) for digit in digits))  # a₁₂ of A
    entry = indexed(attempt, definition.head, name, [place_of(attempt, index) for index in name.indices])
    value = unfolded(attempt, definition.head, definition)
    if _kind(entry) != _kind(value):  # a starting point w₀ is no entry of w
        return list
    attempt.same_shape(entry, value)

    def make() -> list[Statement]:
        try:
            equation = Relation("=", entry.expr, value.expr)
        except ShapeError:  # past the end of what the claim speaks of
            return []
        whole = attempt.unknowns.get(name.key)
        if whole and name.key not in attempt.known.declared and whole.rows.size.names - attempt.known.sizes:
            attempt.doubt(f"entries of {name.key} are given, but not how many it has", EMPTY)
        return [equation]

    return make


def _kind(term: Term) -> tuple[bool, bool]:
    return term.rows is UNIT, term.cols is UNIT
