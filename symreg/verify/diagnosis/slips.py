"""Mistakes of no named kind that one small change still repairs, and the right result where none does."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, permutations

from symreg import expr as ex
from symreg.exact import constant
from symreg.notation.printing import unicode
from symreg.verify.diagnosis.case import Case, Fix
from symreg.verify.diagnosis.sites import Site, added, multiplied, negated, shown, terms, unsigned
from symreg.verify.readback import is_unknown_call, slopes

_WEAKER: dict[ex.Operator, ex.Operator] = {"<": "<=", ">": ">=", "succ": "succeq"}
_NAMES: dict[type[ex.Expr], str] = {
    ex.Det: "determinant",
    ex.Inverse: "inverse",
    ex.Norm: "norm",
    ex.Trace: "trace",
    ex.Power: "power",
}
_NAMES |= {ex.Expectation: "expectation", ex.Integral: "integral"}
_MAX_SHOWN = 160  # characters of a result that is offered as the right one
_MAX_TERMS = 6


def surplus_terms(case: Case) -> Iterator[Fix]:
    for site in case.sites if case.is_equation else ():
        if site.parent and isinstance(site.parent.node, ex.Add):
            rest = [term for place, term in enumerate(site.parent.node.terms) if place != site.place]
            yield Fix(f"{site.name} should not be there", site, site.parent.put(added(rest)))


def slips(case: Case) -> Iterator[Fix]:
    yield from surplus_terms(case)
    yield from _lost_slopes(case)
    for side in case.sides[:1]:
        if side.relation.operator in _WEAKER:
            weaker = replace(side.relation, operator=_WEAKER[side.relation.operator])
            yield Fix(f"only {unicode(weaker)} holds", None, weaker)
    for site in case.sites if case.is_equation else ():
        for new in _replacements(site, case):
            relation = site.put(new)
            if relation.lhs != relation.rhs:
                yield Fix(f"{shown(site.node)} should be {shown(new)}", site, relation)


def _lost_slopes(case: Case) -> Iterator[Fix]:
    """The g′ that the chain rule brings for an unknown g."""
    calls = filter(is_unknown_call, case.parts if case.is_equation else ())
    for slope in (slope for call in calls for slope in islice(slopes(call), 1)):
        for site in case.sites:
            if (
                site.is_term
                and slope.shape in (ex.SCALAR, site.node.shape)
                and set(ex.free_indices(slope)) <= {*site.bound, *case.indices}
            ):
                new = multiplied([site.node, slope]) if slope.shape.is_scalar else ex.Hadamard(site.node, slope)
                yield Fix(f"the chain rule's factor {unicode(slope)} is missing", site, site.put(new))


def _replacements(site: Site, case: Case) -> Iterator[ex.Expr]:
    node = site.node
    if isinstance(node, ex.Symbol | ex.Named) and not ex.free_indices(node):
        yield from (
            part for part in case.parts if type(part) is ex.Symbol and part.shape == node.shape and part != node
        )
    if isinstance(node, ex.Size | ex.Number):
        yield from (ex.Size(ex.dim(name)) for name in case.points[0].sizes)
    if isinstance(node, ex.Inverse | ex.Power | ex.MatrixPower | ex.Apply):
        yield ex.children(node)[0]
    if isinstance(node, ex.Power) and (exponent := constant(node.exponent)) is not None:
        others = [other for other in (exponent + 1, exponent - 1, 2 * exponent, -exponent) if other not in (0, 1)]
        yield from (ex.Power(node.base, ex.number(other)) for other in others)
    if node.shape.is_scalar and isinstance(node, ex.Norm | ex.Add | ex.Symbol | ex.Entry | ex.Dot):
        yield ex.Power(node, ex.number(2))
        yield ex.Power(node, ex.Div(ex.number(1), ex.number(2)), style="sqrt")
    if node.shape.is_square and not node.shape.is_scalar and not isinstance(node, ex.Inverse | ex.Identity):
        yield ex.Inverse(node)


def false_law(case: Case) -> str | None:
    """The message for a function that was taken apart as if it were linear: det(A + B) = det A + det B."""
    for whole, apart in permutations(case.claim.conclusion.sides) if case.is_equation else ():
        if _is_turned_round(whole, apart):
            return (
                f"the condition is turned round: {unicode(whole)} is not {unicode(apart)}, and Bayes' rule relates them"
            )
        inner = next(iter(ex.children(whole)), None)
        if (
            isinstance(whole, (ex.Apply, *_NAMES))
            and isinstance(inner, ex.Add | ex.Mul)
            and isinstance(apart, ex.Add | ex.Mul)
        ):
            expected = [_with_inside(whole, inner, unsigned(part)) for part in ex.children(inner)]
            if expected == list(map(unsigned, ex.children(apart))):
                within, outside = ("sum" if isinstance(node, ex.Add) else "product" for node in (inner, apart))
                name = whole.function if isinstance(whole, ex.Apply) else _NAMES[type(whole)]
                return f"the {name} of a {within} is not the {outside} of the {name}s"
    return None


def _is_turned_round(first: ex.Expr, second: ex.Expr) -> bool:
    if not (isinstance(first, ex.Named) and isinstance(second, ex.Named) and "|" in first.separators):
        return False
    return first.name == second.name and first.args != second.args and set(first.args) == set(second.args)


def _with_inside(node: ex.Expr, old: ex.Expr, new: ex.Expr) -> ex.Expr | None:
    with suppress(ex.ShapeError):
        return ex.map_children(node, lambda child: new if child is old else child)
    return None


def right_results(case: Case) -> Iterator[Fix]:
    """The other side worked out, in place of the one term that differs from it or else of the whole side."""
    if not case.is_equation or case.claim.premises:
        return
    side = case.sides[0]
    other = side.relation.sides[1 - side.place]
    whole = case.simplified(other)
    if whole is None:
        return
    own = [site for site in case.sites if site.parent is side] if isinstance(side.node, ex.Add) else []
    for site in own if len(own) <= _MAX_TERMS else ():
        rest = [term for term in own if term is not site]
        new = case.simplified(added([other, *(negated(term.node) for term in rest)]))
        if new is not None and len(terms(new)) + len(rest) <= len(terms(whole)) and len(unicode(new)) <= _MAX_SHOWN:
            yield Fix(f"{site.name} should be {shown(new)}", site, site.put(new))
    if _is_progress(other, whole):
        yield Fix(f"{side.name} should be {unicode(whole)}", side, side.put(whole))


def _is_progress(old: ex.Expr, new: ex.Expr) -> bool:
    """Whether a derivative was taken, a bracket opened or something cancelled, rather than the same said again."""
    parts, length = list(ex.walk(old)), len(unicode(new))
    if any(isinstance(part, ex.Derivative) for part in parts):
        return length <= _MAX_SHOWN
    opened = len(terms(new)) > len(terms(old)) and any(isinstance(part, ex.Add) for part in parts)
    return length <= _MAX_SHOWN // 3 and (opened or length < len(unicode(old)) - 2)
