"""Integrals, and sums over all the values of a variable."""

from functools import partial

from symreg import expr as ex
from symreg.expr import Expr
from symreg.notation import tree
from symreg.notation.knowledge import fingerprint
from symreg.notation.meaning.attempt import Attempt, Term, scalar, span_of
from symreg.notation.meaning.calls import calls_in
from symreg.notation.meaning.dependence import refuse_tied
from symreg.notation.names import Reference, keys_in, reference
from symreg.notation.reach import free_script_letters
from symreg.notation.syntax import EMPTY, Link, Node, ReadError, core_of, is_name, names_in, nodes, unwrapped
from symreg.notation.vocabulary import LAWS


def bound_symbol(name: str, model: Term, look: ex.Look, primes: int) -> Term:
    """The variable of an integral has a name that no free symbol can have."""
    return model.like(lambda: ex.Symbol(name.rstrip("′") + "#" + "′" * primes, model.shape, look))


def integral(attempt: Attempt, node: Node) -> Term:
    attempt.require_operators("an integral", node)
    body, variable, low, high = node.args
    name = reference(variable, attempt.frame.places)
    if name is None or name.indices or attempt.known.is_defined(variable):
        raise ReadError("an integral can be read only over a plain name", variable.span)
    refuse_tied(attempt, {name.key}, body)
    if high is EMPTY and type(low) is tree.Group and low.text != "brace" and len(low.args) == 2:
        low, high = low.args
    is_line = (_infinity(low), _infinity(high)) == (-1, 1) or (high is EMPTY and _is_reals(low))
    if low is high is EMPTY and not _has_unknown_function(attempt):
        if not any(is_name(head, *LAWS) for head, _ in calls_in(nodes(*attempt.known.bodies(body)))):
            raise ReadError("an integral without limits could be an antiderivative: give them", node.span)
        is_line = True
    if high is EMPTY and not is_line:
        _require_set(attempt, node, names_in(low), name.key)
        return _over_space(attempt, node, name, name.key + (fingerprint(low, ()) if low is not EMPTY else ""))
    if is_line and _has_unknown_function(attempt):
        return _over_space(attempt, node, name, name.key)
    if not is_line and (low is EMPTY or _infinity(low) > 0 or _infinity(high) < 0):
        raise ReadError("these limits are not understood", node.span)
    if name.key in attempt.known.declared and attempt.known.declared[name.key].is_wide:
        raise ReadError("an integral of a known function can be checked only over one number", node.span)
    domain: ex.Domain = "line" if is_line else "below" if _infinity(low) else "above" if _infinity(high) else "interval"
    bounds = [attempt.term(each) for each in (low, high) if not (is_line or _infinity(each))]
    if domain != "interval" and _has_unknown_function(attempt):
        raise ReadError("an unknown function on a half-line cannot be checked", node.span)
    return _bound(attempt, node, name, name.key, scalar(lambda: ex.number(0)), domain, bounds)


def sum_over_values(attempt: Attempt, node: Node) -> Term | None:
    """The x of Σ_x p(x) is no index: it runs over all that x can be."""
    body, index, low, _ = node.args
    if not attempt.known.reads_operators:
        return None
    if (
        type(node) is not tree.Sum
        or low is not EMPTY
        or index.style == "implied"
        or index.text in free_script_letters(body)
    ):
        return None
    members: tuple[str, ...] = ()
    weight = body.args[0] if type(body) is tree.Product and type(body.args[0]) is tree.Opaque else None
    if weight and [part.text for part in weight.args[:2]] == [index.text, "in"] and len(weight.args) == 3:
        body, members = body.args[1], (weight.args[2].text,)  # of Σ_{x ∈ 𝒳}
        if len({part.args[0].args[0] for part in attempt.written if _has_set(part, index)}) > 1:
            raise ReadError("these sums run over different sets", node.span)
    if index.text not in attempt.known.mentions(body) or not any(calls_in(nodes(*attempt.known.bodies(body)))):
        return None
    if listed := listed_values(attempt, index):
        return _over_listed(attempt, node, listed)
    if not _is_everything(members, index.text):
        _require_set(attempt, tree.Sum(args=(body, index), span=node.span), members, index.text)
        if any(
            type(part) is tree.Sum and part.args[1] == index and not _has_set(part, index) for part in attempt.stated
        ):
            raise ReadError("these sums run over different sets", node.span)
    refuse_tied(attempt, {index.text}, body)
    name = Reference(index.text, ex.Look(index.text))
    return _over_space(attempt, tree.Sum(args=(body, index), span=node.span), name, name.key)


def listed_values(attempt: Attempt, name: Node) -> list[int]:
    """Of a label that is declared to take two."""
    kinds = {"binary": [0, 1], "plus-minus": [-1, 1]}
    return next((kinds[kind] for kind in kinds if Link(kind, tree.Name(name.text)) in attempt.known.assumptions), [])


def _over_listed(attempt: Attempt, node: Node, values: list[int]) -> Term:
    terms = []
    for value in values:
        with attempt.within(params={node.args[1].text: scalar(partial(ex.number, value))}):
            terms.append(attempt.term(node.args[0]))
    return terms[0].like(lambda: ex.Add(tuple(term.expr for term in terms), span=span_of(node)))


def _is_everything(letters: tuple[str, ...], variable: str) -> bool:
    """𝒳, Ω and ℝⁿ hold all values of x; A need not."""
    return len(letters) < 2 and all(each in (variable, variable.upper(), "Omega", *"ndDNpm") for each in letters)


def _require_set(attempt: Attempt, node: Node, letters: tuple[str, ...], variable: str) -> None:
    """A set is stood in for by a few points, which suits only unknown functions, and p only if it is all of them."""
    inside = list(nodes(*attempt.known.bodies(node.args[0])))
    heads = [head for head, group in calls_in(inside) if variable in keys_in(group)]
    is_condition = type(node) is tree.Integral and type(node.args[2]) in (tree.Opaque, tree.Group, tree.Event)
    is_part = is_condition or not _is_everything(letters, variable)
    if (type(node) is tree.Integral and not _has_unknown_function(attempt)) or (
        is_part and any(is_name(core_of(head), "p", "P", "Pr", "q") for head in heads)
    ):
        raise ReadError("the set that this runs over is not understood", node.span)


def _has_set(node: Node, index: Node) -> bool:
    return (
        type(node) is tree.Sum
        and node.args[1] == index
        and type(node.args[0]) is tree.Product
        and type(node.args[0].args[0]) is tree.Opaque
    )


def _infinity(limit: Node) -> int:
    return 1 if type(limit) is tree.Infinity else -(type(limit) is tree.Neg and type(limit.args[0]) is tree.Infinity)


def _is_reals(limit: Node) -> bool:
    return type(limit) is tree.Opaque and [part.text for part in limit.args] == ["ℝ"]


def _has_unknown_function(attempt: Attempt) -> bool:
    """Whether any integral has one. Then all that have no finite limits are over a space."""
    known = attempt.known
    for part in attempt.stated:
        for head, group in calls_in(nodes(*known.bodies(part.args[0]))) if type(part) is tree.Integral else ():
            name = reference(unwrapped(head.args[0]) if type(head) is tree.Prime else head)
            is_undefined = name is not None and not known.knows(name.key) and name.key not in LAWS
            is_call = (
                bool(group.marks)
                or all(reference(arg) for arg in group.args)
                or (name is not None and name.key in known.signatures)
            )
            if is_undefined and is_call and keys_in(part.args[1]) & keys_in(group):
                return True
    return False


def _over_space(attempt: Attempt, node: Node, name: Reference, space: str) -> Term:
    body = node.args[0]
    inside = list(nodes(*attempt.known.bodies(body)))
    is_plain = all(
        is_name(head, "p", "P", "Pr")
        for head, group in calls_in(inside)
        if name.key in keys_in(group) and reference(head)
    )
    if not is_plain or any(type(part) in (tree.Derivative, tree.Call, tree.Sup) for part in inside):
        attempt.doubt("only what holds of every sum or integral was used of this one", node)
    return _bound(
        attempt,
        node,
        name,
        space,
        attempt.term(tree.Name(name.key.rstrip("′"), span=node.span) if name.key.endswith("′") else node.args[1]),
        "space",
        [],
    )


def _bound(
    attempt: Attempt, node: Node, name: Reference, space: str, model: Term, domain: ex.Domain, bounds: list[Term]
) -> Term:
    attempt.operators.has_integrals = True
    attempt.operators.integrals += 1
    symbol = bound_symbol(space, model, name.look, attempt.operators.integrals)
    with attempt.within(params={name.key: symbol}):
        body = attempt.term(node.args[0])
    attempt.operators.integrals -= 1
    attempt.axes.clashes += not all(bound.is_scalar for bound in bounds)

    def make() -> Expr:
        assert isinstance(symbol.expr, ex.Symbol)
        ends = tuple(bound.expr for bound in bounds)
        return ex.Integral(
            body.expr, symbol.expr, domain, ends, span=span_of(node), style="sum" * (type(node) is tree.Sum)
        )

    return body.like(make)
