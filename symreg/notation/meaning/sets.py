"""Sums over the members of a set, as in Σ_{x ∈ C} ‖x − μ‖²."""

from symreg.expr import Look, Mul, Named, Sum, Transpose
from symreg.notation import tree
from symreg.notation.meaning.attempt import Attempt, Place, Term, span_of
from symreg.notation.meaning.indices import entry
from symreg.notation.meaning.unknowns import MATRIX, VECTOR, symbol
from symreg.notation.names import keys_in
from symreg.notation.reach import free_script_letters
from symreg.notation.syntax import EMPTY, Node, nodes, with_args
from symreg.notation.vocabulary import INDEX_LETTERS


def sum_over_members(attempt: Attempt, node: Node) -> Term | None:
    """x runs over a list of all that it could be, and the opaque weight of each term says which of them count."""
    whole, index = node.args[:2]
    if type(node) is not tree.Sum or type(whole) is not tree.Product or type(whole.args[0]) is not tree.Opaque:
        return None
    (weight, body, *_), key = whole.args, index.text
    is_value = key not in INDEX_LETTERS and key not in free_script_letters(body) and key in keys_in(body)
    if not is_value or weight.args[0] != index or attempt.known.is_closed or attempt.known.is_defined(index):
        return None
    number = tree.Name(f"{key}#", span=index.span)
    slot = attempt.slot(attempt.unused_index(number.text))
    is_vector = key in attempt.evidence.firm | attempt.evidence.wide
    kind = MATRIX if is_vector != attempt.ask(("members", key), 2, node) else VECTOR
    look = next(
        (Look(key, part.style) for part in nodes(body) if part == index and part.style in ("bold", "vec")), Look(key)
    )
    listed = symbol(attempt, node, f"all {key}", look._replace(sub="all"), kind)
    row = entry(attempt, EMPTY, listed, [Place(slot), None])
    member = Term(row.cols, row.rows, lambda: Named(key, Transpose(row.expr, style="silent"), look=look))
    with attempt.within(places={number.text: Place(slot)}):
        counts = attempt.term(with_args(weight, *(number if leaf == index else leaf for leaf in weight.args)))
        with attempt.within(params={key: member}):
            term = attempt.term(body)
    attempt.axes.clashes += not counts.is_scalar
    return term.like(lambda: Sum(slot.index, Mul((counts.expr, term.expr)), span=span_of(node)))
