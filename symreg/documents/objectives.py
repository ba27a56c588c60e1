"""Sides that are equal only up to a constant, and objectives that have the same optimum."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symreg import expr as ex
from symreg.documents.context import Context
from symreg.documents.derivatives import ZERO, slope
from symreg.documents.examining import Outcome, Question, customary, judged
from symreg.documents.readings import AS_IDENTITY, WITHOUT_EQUATIONS, readings
from symreg.documents.slips import refuted
from symreg.notation import Link as Relation
from symreg.notation import Node, tree
from symreg.notation.names import keys_in
from symreg.notation.syntax import substituted
from symreg.verify import Verdict, judge
from symreg.verify.effort import BRISK

_TERMS = 3  # whose constant factors are tried as the scale


def same_slopes(old: Node, new: Node, variables: Sequence[Node], context: Context) -> list[Outcome]:
    """The readings of "these differ by a constant", by the first variable at which none holds, or else the last."""
    outcomes: list[Outcome] = []
    for variable in variables:
        outcomes = readings(Question(Relation("=", slope(old, variable), slope(new, variable))), context)
        if not outcomes[-1].holds:
            break
    return outcomes


def same_optimum(old: Node, new: Node, variables: Sequence[Node], is_flipped: bool, context: Context) -> list[Outcome]:
    """`new` must be an increasing function of `old`, or a decreasing one where a maximum becomes a minimum."""
    signed = tree.Neg(args=(tree.Group("paren", (old,), old.span),), span=old.span) if is_flipped else old
    outcomes = readings(Question(Relation("=", signed, new)), context)
    if outcomes[-1].holds or not variables:
        return outcomes
    outcomes = same_slopes(signed, new, variables, context)
    read = refuted(outcomes)
    if outcomes[-1].holds or not read or variables[1:]:
        return outcomes
    return [*outcomes, *filter(None, [_rescaled(read[0], 1) or _rescaled(read[0], -1)])]


def may_share_optimum(old: Node, new: Node, variables: Sequence[Node], is_flipped: bool, context: Context) -> bool:
    """Whether they are proved to be stationary at the same points, and one is not the other turned upside down."""
    if same_optimum(old, new, variables, not is_flipped, context)[-1].holds:
        return False
    before, after = (Relation("=", slope(side, variables[0]), ZERO) for side in (old, new))
    shared = readings(Question(after, (before,), is_announced=True), context, AS_IDENTITY)[-1]
    return shared.is_proved or same_optimum(old, new, variables, is_flipped, context)[-1].holds


def unlike_optima(old: Node, new: Node) -> str:
    """Why two optima cannot be compared by their objectives, if they cannot."""
    are_values = [type(each) in (tree.Min, tree.Max) for each in (old, new)]
    ours, theirs = (keys_in(*each.args[1:]) for each in (old, new))
    if are_values[0] != are_values[1]:
        return "one of these is the value of an optimum, and the other its place"
    is_apart = ours != theirs if all(are_values) else ours.isdisjoint(theirs)
    return "these optima are over different names" if ours and theirs and is_apart else ""


def is_beaten(optimum: Node, place: Node, context: Context) -> bool:
    """Whether the objective can be better elsewhere than at a stationary point."""
    body, variable = optimum.args
    there = substituted(body, variable, tree.Group("paren", (place,), place.span))
    bound = Relation(">=" if type(optimum) is tree.ArgMin else "<=", body, there)
    outcomes = readings(Question(bound), context, WITHOUT_EQUATIONS)
    return not outcomes[-1].holds and bool(refuted(outcomes))


def _rescaled(outcome: Outcome, direction: int) -> Outcome | None:
    claim = outcome.judgement.claim
    assert claim
    left, right = claim.conclusion.sides[::direction]
    if not (isinstance(left, ex.Derivative) and isinstance(right, ex.Derivative) and left.body.shape.is_scalar):
        return None
    customs = customary(claim)
    claim = replace(claim, assumptions=claim.assumptions + customs)
    for form, scale in _scaled(left.body, right.body, {ex.variable_symbol(left.variable).name}):
        change = ex.Mul((scale, ex.Derivative(form, left.variable)))
        found = judged(outcome, replace(claim, conclusion=ex.Relation("=", change, right)))
        if found.holds and _holds(replace(claim, conclusion=ex.Relation(">", scale, ex.number(0)))):
            return replace(found, customs=customs)
    return None


def _holds(claim: ex.Claim) -> bool:
    return judge(claim, explain=False, effort=BRISK).verdict is Verdict.PROVED


def _coefficients(node: ex.Expr, names: set[str]) -> list[ex.Expr]:
    """The constant factor of each term that varies, up to its sign."""

    def is_constant(part: ex.Expr) -> bool:
        return part.shape.is_scalar and not names & ex.symbols(part).keys() and not ex.free_indices(part)

    if not names & ex.symbols(node).keys():
        return []
    match node:
        case ex.Add(terms=terms):
            return [found for term in terms for found in _coefficients(term, names)][:_TERMS]
        case ex.Neg(arg=inner) | ex.Named(value=inner) | ex.Sum(body=inner):
            return _coefficients(inner, names)
        case ex.Div(top=top, bottom=bottom) if is_constant(bottom):
            return [ex.Div(found, bottom) for found in _coefficients(top, names)]
        case ex.Mul(factors=factors):
            constants = [factor for factor in factors if is_constant(factor)]
            first, *others = (factor for factor in factors if not is_constant(factor))
            inner_ones = [ex.number(1)] if others else _coefficients(first, names)
            return [ex.Mul((ex.number(1), *constants, found)) for found in inner_ones]
    return [ex.number(1)]


def _scaled(old: ex.Expr, new: ex.Expr, names: set[str]) -> Iterator[tuple[ex.Expr, ex.Expr]]:
    """Increasing functions of `old`, each with a scale that could turn it into `new`."""
    tops, bottoms = _coefficients(new, names), _coefficients(old, names)
    yield from ((old, ex.Div(top, bottom)) for top in tops for bottom in bottoms[:1])
    yield from ((old, ex.Div(top, bottom)) for top in tops[:1] for bottom in bottoms[1:])
    exponents = [part.arg for part in ex.walk(old) if isinstance(part, ex.Apply) and part.function == "exp"]
    within = [found for exponent in exponents for found in _coefficients(exponent, names)][:2]
    forms: list[ex.Expr] = [ex.Apply("log", old)] if not isinstance(old, ex.Neg) else [ex.Neg(ex.Apply("log", old.arg))]
    forms += [ex.Power(old, ex.number(2))] if isinstance(old, ex.Norm) else []
    for form in forms:
        yield form, ex.number(1)
        yield from ((form, ex.Div(top, bottom)) for top in tops[:1] for bottom in (ex.number(1), *within))
