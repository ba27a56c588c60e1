"""Primes that are no transposes. Of numbers, only an inner product such as y′Xβ is ever transposed."""

from symreg.notation import tree
from symreg.notation.meaning.attempt import Attempt, Term
from symreg.notation.meaning.calls import calls_in
from symreg.notation.names import keys_in, reference
from symreg.notation.syntax import Node, ReadError, core_of, nodes, transposed_part, unwrapped

_FUNCTIONS = (*"fghuv", "sigma", "phi", "psi")


def as_derivative(attempt: Attempt, node: Node) -> Term | None:
    """(e²ˣ)′ and σ(z)′, by the one letter in them. None if the prime may be a transpose."""
    body = core = node.args[0]
    while type(core) is tree.Prime:
        core = core.args[0]
    if reference(core) and core is not body:
        raise ReadError("two primes on a name could be a derivative or part of that name", node.span)
    if reference(core) or not keys_in(core) or _may_have_vectors(attempt, core):
        return None
    is_quotient = type(unwrapped(core)) is tree.Frac or unwrapped(core).text == "/"
    if not (attempt.term(core).is_scalar or (is_quotient and not _shows_vectors(attempt))):
        return None
    known, called = attempt.known, keys_in(*(head for head, _ in calls_in(nodes(core))))
    functions = called.intersection((*_FUNCTIONS, *known.signatures, *known.definitions))
    letters = keys_in(*core.args[type(core) is tree.Apply :]) - {"e", "pi"} - functions
    if len(letters) != 1 or not letters.isdisjoint(known.definitions):
        raise ReadError("this prime does not say what it differentiates by: write d/dx", node.span)
    return attempt.term(tree.Derivative("prime", (body, tree.Name(letters.pop(), span=node.span)), node.span))


def doubt_transpose(attempt: Attempt, node: Node) -> None:
    """Where only primes suggest vectors, u′ may be a slope. Beside a ᵀ, x′ may be the next state."""
    is_small = not any(key[0].isupper() for key in keys_in(node))
    has_other_mark = any(type(part) is tree.Transpose for part in attempt.written)
    is_of_calculus = attempt.known.is_defined(node.args[0]) or any(type(part) is tree.Add for part in attempt.written)
    if is_small and attempt.known.is_closed and (has_other_mark or (is_of_calculus and not _shows_vectors(attempt))):
        attempt.doubt("this prime could be a transpose, a derivative or part of a name", node)


def _shows_vectors(attempt: Attempt) -> bool:
    return any(shape.is_wide for shape in attempt.known.declared.values()) or any(
        type(part) in (tree.Transpose, tree.Norm) or part.text[:1].isupper() or part.style == "bold"
        for part in attempt.written
    )


def _may_have_vectors(attempt: Attempt, node: Node) -> bool:
    slopes = [head for head, _ in calls_in(nodes(node)) if core_of(head).text in _FUNCTIONS]
    return any(
        transposed_part(part) or type(part) is tree.Angle or part.text[:1].isupper()
        for part in nodes(*attempt.known.bodies(node))
        if part not in slopes
    )
