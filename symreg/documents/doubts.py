"""Reasons to think that a false step was misread. Any one of them keeps it from being called wrong."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from symreg.documents.setting import Setting, keys_in
from symreg.documents.slopes import differentiated
from symreg.documents.steps import Note, Step
from symreg.expr import Apply, Claim, Derivative, Expr, Named, Number, Span, Sum, symbols, unfold, walk
from symreg.notation import head_of, is_zero
from symreg.notation.printing import unicode
from symreg.notation.syntax import Link, Node, is_name, is_number, nodes
from symreg.verify.judgement import Judgement, Mistake, Verdict

_NEAR_MISSES = (Mistake.SIGN, Mistake.FACTOR, Mistake.TRANSPOSE, Mistake.ORDER, Mistake.MISSING_TERM)


def is_near_miss(judgement: Judgement) -> bool:
    """Whether one small change makes it true, which shows that it was meant to be."""
    if judgement.claim is None:
        return judgement.repair is not None
    # Some factor or term mends any equation between powers of one name, so there a repair shows nothing.
    parts = list(walk(*judgement.claim.expressions))
    is_rich = len(symbols(*parts)) > 1 or any(isinstance(part, Derivative | Apply | Sum | Named) for part in parts)
    return judgement.mistake in _NEAR_MISSES and is_rich


def unreadable(judgement: Judgement, cause: str) -> Judgement:
    return Judgement(Verdict.UNREADABLE, judgement.claim, cause, span=judgement.span)


def doubts(setting: Setting, link: Link, judgement: Judgement, premises: Sequence[Link]) -> Iterator[str]:
    for node in nodes(link.lhs, link.rhs):
        if node.kind == "product":
            yield from _no_product(node, setting.defined)
    yield from _lost_dependence(setting, link)
    if _may_use_constant_feature(setting, link) and judgement.mistake is not Mistake.SIGN:
        yield "this may use that the first feature is 1, which could not be taken into account"
    if judgement.claim is None:
        yield from _loose_calculus(setting, link, judgement)
        yield from _earlier_clash(setting, link, judgement, premises)
    else:
        yield from _rounding(judgement.claim)
        yield from _unsaid(setting, judgement, judgement.claim)


def _no_product(product: Node, defined: set[str]) -> Iterator[str]:
    """dX is a differential, and E[x] an expectation."""
    for factor, following, sign in zip(product.args, product.args[1:], product.text, strict=False):
        letter = factor.args[0] if factor.kind == "sub" else factor
        if sign != " " or letter.kind != "name" or keys_in(factor) & defined:
            continue
        if is_name(factor, "d") and not factor.style.startswith(("bold", "vec")) and following.kind != "call":
            yield "differentials are not checked"
        may_be_function = following.kind == "group" and re.fullmatch("[EPpqfgh]|N|Pr|phi|psi", letter.text)
        if may_be_function and _is_argument(letter, following):
            yield f"{letter.text} looks like a function here, and the text does not define it"


def _is_argument(letter: Node, group: Node) -> bool:
    if letter.text == "E":
        return group.text == "bracket" or bool(letter.style)
    return len(group.args) > 1 or group.args[0].kind != "add"


def _lost_dependence(setting: Setting, link: Link) -> Iterator[str]:
    """A name whose meaning was missed is taken for a constant, and every derivative through it comes out wrong."""
    scope = setting.scope
    slopes = [node.args[:2] for node in nodes(link.lhs, link.rhs) if node.kind == "derivative" and node.args[1:]]
    slopes += filter(None, [differentiated(scope, link.lhs)])
    if any(head_of(function) and not _involves(setting, function, variable) for function, variable in slopes):
        yield "as it was read, this function does not involve the variable at all"
    left, right = scope.mentions(link.lhs), scope.mentions(link.rhs)
    needed = (left ^ right) | scope.mentions(*(function for function, _ in slopes))
    for key in sorted(filter(setting.is_obscure, needed - keys_in(*(variable for _, variable in slopes)))):
        yield f"this rests on what {key} stands for, which could not be read"


def _may_use_constant_feature(setting: Setting, link: Link) -> bool:
    """Whether this is about θ₀, in a text that sets x₀ = 1."""
    is_set = any("x_0" in keys_in(given.lhs) and is_number(given.rhs, "1") for given in setting.spare_equations)
    return is_set and any(key.endswith("_0") for key in keys_in(link.lhs))


def _involves(setting: Setting, function: Node, variable: Node) -> bool:
    wanted = head_of(variable)
    if wanted is None or "_" in wanted.key or wanted.indices or not setting.scope.is_defined(function):
        return True
    keys = keys_in(*setting.scope.bodies(function)[1:])
    return wanted.key in keys or wanted.key.lower() in keys or f"{wanted.key}_0" in keys


def _loose_calculus(setting: Setting, link: Link, judgement: Judgement) -> Iterator[str]:
    """Why shapes may fail to fit in a step that every reader of the course would accept."""
    if "more than two axes" in judgement.message:
        yield "a derivative with more than two axes is not checked"
    products = (node for node in nodes(link.rhs) if node.kind == "product")
    if any(sum(part.kind == "derivative" for part in product.args) > 1 for product in products):
        yield f"a chain rule may be meant loosely, but as it stands {judgement.message}"
    left = setting.expression(link.lhs) if link.lhs.kind == "derivative" else None
    jacobian = next((node for node in walk(left) if isinstance(node, Derivative)), None) if left else None
    if jacobian and jacobian.body.shape.is_vector and isinstance(unfold(jacobian.body), Apply):
        yield "this derivative may be meant entry by entry, and not as a Jacobian"


def _earlier_clash(setting: Setting, link: Link, judgement: Judgement, premises: Sequence[Link]) -> Iterator[str]:
    is_elsewhere = judgement.span and not _touches(judgement.span, link)
    sources = setting.scope.bodies(link.lhs, link.rhs)[2:] if is_elsewhere else []
    sources += [side for premise in premises for side in premise[1:] if not is_zero(side)]
    if not all(map(setting.expression, sources)):
        yield f"this uses an earlier formula whose shapes do not fit: {judgement.message}"


def _touches(span: Span, link: Link) -> bool:
    return any(side.span[0] <= span[1] and span[0] <= side.span[1] for side in (link.lhs, link.rhs))


def _rounding(claim: Claim) -> Iterator[str]:
    if not symbols(*claim.expressions) and any(isinstance(node, Apply) for node in walk(*claim.expressions)):
        yield "the sides differ, but a worked value may have been rounded"
    if any(map(_is_rounded, walk(*claim.expressions))):
        yield "the sides differ, but a decimal in them may have been rounded"


def _is_rounded(node: Expr) -> bool:
    """0.5 and 0.25 are meant exactly, and 0.33 may not be."""
    return isinstance(node, Number) and "decimal" in node.style and node.value.denominator not in (1, 2, 4)


def _unsaid(setting: Setting, judgement: Judgement, claim: Claim) -> Iterator[str]:
    doubted = next(filter(setting.is_in_doubt, symbols(*claim.expressions)), None)
    is_slope = any(isinstance(node, Derivative) for node in walk(*claim.expressions))
    may_vanish = judgement.mistake is Mistake.MISSING_TERM and not (is_slope or claim.premises)
    if doubted and (may_vanish or not is_near_miss(judgement)):
        yield f"this does not hold in general, and something that the text assumes of {doubted} could not be read"
    *left, right = claim.conclusion.sides
    known = symbols(*left, *(side for premise in claim.premises for side in premise.sides))
    if judgement.repair and judgement.mistake is not Mistake.MISSING_TERM and is_near_miss(judgement):
        known |= symbols(*judgement.repair.sides)  # a name that was added and taken away again
    for name, symbol in symbols(right).items():
        if name not in known:
            yield f"the text does not say how {unicode(symbol)} is related to what comes before it"


def with_misfits_excused(entries: Sequence[Step | Note], declared: set[str]) -> tuple[Step | Note, ...]:
    """A name that clashes in several steps and fits in none has more likely been given the wrong shape by us."""
    steps = [entry for entry in entries if isinstance(entry, Step)]
    settled = declared.union(*(step.shapes for step in steps if step.holds))
    clashes = [step for step in steps if step.verdict is Verdict.ILL_FORMED]
    names = [name for step in clashes for name in step.shapes if name not in settled]
    misfits = {name for name in set(names) if names.count(name) > 1}
    cause = "no step fits the shape inferred for {}, so declare it: {}"
    excused = {
        id(step): replace(step, judgement=unreadable(step.judgement, cause.format(", ".join(own), step.message)))
        for step in clashes
        if (own := sorted(misfits & step.shapes.keys()))
    }
    return tuple(excused.get(id(entry), entry) for entry in entries)
