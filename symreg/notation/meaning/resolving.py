"""Which name is meant: aliases, and whether the digits of w_0 are a label or an index."""

from symreg.expr import (
    dim,
)
from symreg.notation import tree
from symreg.notation.evidence import use_of
from symreg.notation.knowledge import BOLD
from symreg.notation.meaning.attempt import Attempt
from symreg.notation.names import Reference, keys_in, reference, with_index_as_label
from symreg.notation.syntax import (
    Node,
    is_list,
    transposed_part,
)


def resolved(attempt: Attempt, node: Node, name: Reference) -> Reference:
    """`name` with its alias followed, and its digits settled as a label or as indices."""
    known = attempt.known
    if name.key + BOLD in known.declared and (name.look.font or name.indices):
        name = name._replace(key=name.key + BOLD)
    labelled = with_index_as_label(name) if name.indices and name.indices[0].text not in attempt.frame.places else None
    name = labelled if labelled and (labelled.key in known.declared or labelled.key in known.sizes) else name
    for _ in range(4):
        if name.numbered and _digits_are_indices(attempt, node, name, name.numbered):
            is_pair = _is_entry_of_capital(attempt, name) and len(name.numbered.indices) == 1
            digits = tuple(tree.Number(digit) for digit in name.look.sub)
            name = name.numbered._replace(indices=digits) if is_pair else name.numbered
        target = reference(known.aliases[name.key]) if name.key in known.aliases else None
        if target is None:
            break
        name = target._replace(indices=target.indices + name.indices, look=name.look, is_upper=name.is_upper)
    return name


def is_bound(attempt: Attempt, key: str) -> bool:
    return key in attempt.frame.params or attempt.known.knows(key)


def _digits_are_indices(attempt: Attempt, node: Node, name: Reference, numbered: Reference) -> bool:
    """w_0 beside a vector w is its entry, unless it is a name or a vector in its own right."""
    known, stem = attempt.known, numbered.key
    if is_bound(attempt, name.key) or stem in attempt.unfolding or name.key in known.apart:
        return False
    if stem in known.definitions and name.key in known.mentions(known.definitions[stem].body):
        return False
    if stem in known.indexed or stem in known.families or _is_entry_of_capital(attempt, name):
        return True
    evidence = attempt.evidence
    if name.indices:
        return is_bound(attempt, stem.capitalize()) or not evidence.used.isdisjoint((stem + "[][]", stem.capitalize()))
    is_matrix_entry = len(name.look.sub) == 2 and (known.knows(stem) or stem in evidence.used)
    is_listed = stem + "[]" in evidence.used and (name.look.sub != "0" or evidence.counts_from_zero)
    if is_listed and stem.islower() and {use_of(name), stem + "[]"} <= evidence.firm | evidence.wide:
        return True  # one of the vectors xᵢ
    if use_of(name) in evidence.firm or (stem[0].isupper() and not is_matrix_entry):
        return False
    if not (is_listed or _is_vector_name(attempt, stem)):
        return False
    is_apart = use_of(name) in evidence.wide or (name.key in evidence.origins and not is_listed)
    doubt = f"{name.key} could be an entry of {stem} or a name of its own: declare it"
    return attempt.ask(("entry", name.key), 2, node, doubt) == is_apart


def _is_entry_of_capital(attempt: Attempt, name: Reference) -> bool:
    """a₁₂ beside a declared matrix A."""
    capital = name.look.base.capitalize()
    return len(name.look.sub) == 2 and capital in attempt.known.declared and capital not in attempt.known.definitions


def _is_vector_name(attempt: Attempt, key: str) -> bool:
    known, evidence = attempt.known, attempt.evidence
    if key in known.declared:
        return known.declared[key][:2] != (dim(1), dim(1))
    if key in known.definitions:
        body = known.definitions[key].body
        listing = transposed_part(body) or body
        return not known.definitions[key].params and (
            attempt.has_matrices or type(listing) is tree.Matrix or is_list(listing)
        )
    if key not in evidence.used:  # f(x) = x₁x₂
        return any(tree.Name(key) in definition.params for definition in known.definitions.values())
    return attempt.has_matrices or any(_has_entry_taken(part, key) for part in attempt.written)


def _has_entry_taken(node: Node, key: str) -> bool:
    """The x of (x + y)₁ is a vector, though nothing else in the claim is one."""
    if type(node) not in (tree.Sub, tree.At) or type(node.args[0]) is not tree.Group:
        return False
    return node.args[1 if type(node) is tree.Sub else 2].text.isdigit() and key in keys_in(node.args[0])
