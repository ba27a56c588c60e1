"""Ways in which a part may change with a variable that its expression does not show. The kernel would miss them."""

from symreg import expr as ex
from symreg.expr import Claim, Expr
from symreg.notation import tree
from symreg.notation.meaning.attempt import Attempt
from symreg.notation.meaning.calls import calls_in
from symreg.notation.names import keys_in, reference
from symreg.notation.syntax import Node, ReadError, nodes

_STEPS = ("sign", "signum")


def tied_to(attempt: Attempt, keys: set[str]) -> set[str]:
    """These names, and those that plain equations among the let items tie to them."""
    known, tied = attempt.known, set(keys)
    equations = [link[1:] for link in known.assumptions if link[0] == "="]
    plain = [known.mentions(*sides) for sides in equations if not _has_operator(list(nodes(*sides)))]
    for _ in plain:
        tied = tied.union(*(names for names in plain if names & tied))
    return tied


def _has_operator(parts: list[Node]) -> bool:
    return any(type(part) in (tree.Moment, tree.Integral) for part in parts) or any(calls_in(parts))


def refuse_tied(attempt: Attempt, keys: set[str], *parts: Node) -> None:
    """With x² = y given, the y of ∫ y dx is no constant."""
    if others := sorted((tied_to(attempt, keys) - keys) & attempt.known.mentions(*parts)):
        raise ReadError(f"an equation ties {others[0]} to {min(keys)}: write it as {others[0]} = …", parts[0].span)


def law_parameters(attempt: Attempt) -> set[str]:
    """The names in which let items state a mean, as the θ of E[x] = θ and not that of E[x(y − θx)] = 0."""
    found: set[str] = set()
    for link in attempt.known.assumptions:
        if any(type(part) is tree.Moment for part in nodes(*link[1:])):
            found |= attempt.known.mentions(*(name for side in link[1:] for name in _outside_moments(side)))
    return tied_to(attempt, found)


def _outside_moments(node: Node) -> list[Node]:
    if type(node) is tree.Moment:
        return []
    return [node] if reference(node) else [name for arg in node.args for name in _outside_moments(arg)]


def parameters_in_scripts(attempt: Attempt, head: Node) -> list[Node]:
    """The θ of h_θ(x) is an argument too, if it is a quantity of the claim."""
    scripts = [arg for part in nodes(head) if type(part) in (tree.Sub, tree.Sup) for arg in part.args[1:]]
    if not scripts:
        return []
    quantities = keys_in(*attempt.stated_sides) | attempt.known.definitions.keys() | attempt.frame.params.keys()
    names = (part for part in nodes(*scripts) if type(part) in (tree.Name, tree.Accent) and keys_in(part) & quantities)
    indices = (*attempt.frame.places, *attempt.free, *attempt.known.functions, *attempt.known.signatures)
    name = reference(head, attempt.frame.places)
    own = list(nodes(*name.indices)) if name else []
    return [part for part in dict.fromkeys(names) if part.text not in indices and part not in own]


def refuse_averaged_steps(claim: Claim) -> None:
    """A step has slope 0 almost everywhere, but its average over where it stands has another."""

    def visit(node: Expr, variables: tuple[set[str], ...], averaged: tuple[set[str], ...]) -> None:
        if isinstance(node, ex.Apply) and node.function in ex.KINKS:
            order = sum(not names.isdisjoint(ex.symbols(node.arg)) for names in averaged)
            if order > (node.function not in _STEPS):
                raise ReadError("the slope of a step under an expectation or an integral cannot be checked", node.span)
        if isinstance(node, ex.Derivative):
            variables = (*variables, set(ex.symbols(node.variable)))
        is_average = isinstance(node, ex.Expectation | ex.Integral)
        for child in ex.children(node):
            visit(child, variables, variables if is_average else averaged)

    for node in ex.walk(*claim.expressions):
        if isinstance(node, ex.Derivative) and any(
            isinstance(part, ex.Expectation | ex.Integral) for part in ex.walk(node.body)
        ):
            visit(node, (), ())
