"""A prime after a bracket that holds a number. Only an inner product, as y′Xβ is, is ever transposed."""

from symreg.notation import tree
from symreg.notation.meaning.attempt import Attempt, Term
from symreg.notation.meaning.calls import calls_in
from symreg.notation.names import keys_in, reference
from symreg.notation.syntax import Node, ReadError, core_of, nodes, transposed_part

_FUNCTIONS = (*"fghuv", "sigma", "phi", "psi")


def as_derivative(attempt: Attempt, node: Node) -> Term | None:
    """(e²ˣ)′ and σ(z)′, by the one letter in them. None if the prime may be a transpose."""
    body = core = node.args[0]
    while type(core) is tree.Prime:
        core = core.args[0]
    if reference(core) or not keys_in(core) or _may_have_vectors(attempt, core) or not attempt.term(core).is_scalar:
        return None
    known, called = attempt.known, keys_in(*(head for head, _ in calls_in(nodes(core))))
    functions = called.intersection((*_FUNCTIONS, *known.signatures, *known.definitions))
    letters = keys_in(*core.args[type(core) is tree.Apply :]) - {"e", "pi"} - functions
    if len(letters) != 1 or not letters.isdisjoint(known.definitions):
        raise ReadError("this prime does not say what it differentiates by: write d/dx", node.span)
    return attempt.term(tree.Derivative("prime", (body, tree.Name(letters.pop(), span=node.span)), node.span))


def _may_have_vectors(attempt: Attempt, node: Node) -> bool:
    slopes = [head for head, _ in calls_in(nodes(node)) if core_of(head).text in _FUNCTIONS]
    return any(
        transposed_part(part) or type(part) is tree.Angle or part.text[:1].isupper()
        for part in nodes(*attempt.known.bodies(node))
        if part not in slopes
    )
