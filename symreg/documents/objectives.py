"""Whether two objectives have the same optimum."""

from collections.abc import Iterator
from dataclasses import replace

from symreg.documents.doubts import unreadable
from symreg.documents.fairness import Bench, assuming, holds
from symreg.documents.hints import customary
from symreg.documents.setting import Setting, keys_in
from symreg.documents.slopes import slope
from symreg.errors import SymregError
from symreg.expr import (
    Add,
    Apply,
    Claim,
    Derivative,
    Div,
    Expr,
    Mul,
    Named,
    Neg,
    Power,
    Relation,
    Sum,
    filled,
    free_indices,
    number,
    symbols,
    variable_symbol,
    walk,
)
from symreg.notation.printing import unicode
from symreg.notation.syntax import Link, Node
from symreg.verify import judge
from symreg.verify.judgement import Judgement, Mistake, Verdict

_TERMS = 3  # whose constant factors are tried as the scale


def _coefficients(node: Expr, names: set[str]) -> list[Expr]:
    """The constant factor of each term that varies, up to its sign."""

    def is_constant(part: Expr) -> bool:
        return part.shape.is_scalar and not names & symbols(part).keys() and not free_indices(part)

    if not names & symbols(node).keys():
        return []
    if isinstance(node, Add):
        return [found for term in node.terms for found in _coefficients(term, names)][:_TERMS]
    if isinstance(node, Neg | Named | Sum):
        return _coefficients(
            node.arg if isinstance(node, Neg) else node.value if isinstance(node, Named) else node.body, names
        )
    if isinstance(node, Div) and is_constant(node.bottom):
        return [Div(found, node.bottom) for found in _coefficients(node.top, names)]
    if isinstance(node, Mul):
        constants = [factor for factor in node.factors if is_constant(factor)]
        rest = [factor for factor in node.factors if not is_constant(factor)]
        return [
            Mul((number(1), *constants, found))
            for found in (_coefficients(rest[0], names) if not rest[1:] else [number(1)])
        ]
    return [number(1)]


def _scaled(old: Expr, new: Expr, names: set[str]) -> Iterator[tuple[Expr, Expr]]:
    """Increasing functions of `old`, each with a scale that could turn it into `new`."""
    for form in (old, Apply("log", old), Power(old, number(2))):
        yield form, number(1)
        is_plain = form is old
        inner = _coefficients(old, names)[:1] if is_plain else [number(1), *_coefficients_within(old, names)]
        yield from ((form, Div(top, bottom)) for top in _coefficients(new, names) for bottom in inner)
        if is_plain:
            yield from (
                (form, Div(top, bottom))
                for top in _coefficients(new, names)[:1]
                for bottom in _coefficients(old, names)[1:]
            )


def _coefficients_within(node: Expr, names: set[str]) -> list[Expr]:
    return [
        c
        for part in walk(node)
        if isinstance(part, Apply) and part.function == "exp"
        for c in _coefficients(part.arg, names)
    ][:2]


def same_optimum(bench: Bench, old: Node, new: Node, variables: list[Node], is_flipped: bool) -> Judgement:
    """`new` must be an increasing function of `old`, or a decreasing one where a maximum becomes a minimum."""
    links = [Link("=", slope(old, variable), slope(new, variable)) for variable in variables]
    found = [_same_slope(bench, link, is_flipped) for link in links]
    return max(found, key=lambda judgement: list(Verdict).index(judgement.verdict))


def _same_slope(bench: Bench, link: Link, is_flipped: bool) -> Judgement:
    try:
        claim = bench.setting.scope.read(link).claims[0]
    except SymregError as error:
        return unreadable(bench.plainly(link), str(error))
    left, right = claim.conclusion.sides
    if not (isinstance(left, Derivative) and isinstance(right, Derivative) and left.body.shape.is_scalar):
        return Judgement(Verdict.UNREADABLE, None, "an objective must be a scalar")
    claim = assuming(claim, customary(claim))
    for form, scale in _scaled(left.body, right.body, {variable_symbol(left.variable).name}):
        change = Mul((scale, Derivative(form, left.variable)))
        wanted, opposite = (
            Relation("=", side, right) for side in ((Neg(change), change) if is_flipped else (change, Neg(change)))
        )
        for relation in (wanted, opposite):
            if holds(judge(replace(claim, conclusion=relation), explain=False)) and _is_positive(scale, claim):
                found = judge(replace(claim, conclusion=wanted), explain=False)
                return found if relation is wanted or not found.verdict.is_wrong else _upside_down(found, link)
    return _different(bench, claim, link)


def _is_positive(scale: Expr, claim: Claim) -> bool:
    return holds(judge(replace(claim, conclusion=Relation(">", scale, number(0))), explain=False))


def _upside_down(found: Judgement, link: Link) -> Judgement:
    message = "the sign is wrong: a minimum of one objective is a maximum of the other"
    return replace(found, message=message, mistake=Mistake.SIGN, span=link.rhs.span, repair=None)


def _is_constrained(setting: Setting, variable: Node) -> bool:
    """Under a constraint, an optimum need not be a stationary point."""
    equations = (link for link in setting.spare_equations if keys_in(variable) & keys_in(link.lhs))
    return any(equations) or any(hint.startswith(("unit", "normali", "orthonormal")) for hint in setting.hints)


def _different(bench: Bench, claim: Claim, link: Link) -> Judgement:
    """Wrong only if a stationary point of the first objective is not one of the second."""
    old, new = (Relation("=", side, filled(0, side.shape)) for side in claim.conclusion.sides)
    found = judge(replace(claim, conclusion=new, premises=(old,)), explain=True)
    if not found.verdict.is_wrong or _is_constrained(bench.setting, link.lhs.args[1]):
        return Judgement(Verdict.UNREADABLE, claim, "it was not settled whether these objectives have the same optimum")
    variable = unicode(old.lhs.variable) if isinstance(old.lhs, Derivative) else ""
    message = f"the two objectives are not optimal at the same {variable}"
    return bench.fair(link, replace(found, message=message, span=link.rhs.span, repair=None, culprit=None))
