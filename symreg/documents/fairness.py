"""Judging a step under every fair reading. It is called wrong only if it fails under them all."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from symreg.documents.hints import customary, guesses
from symreg.documents.setting import Setting, keys_in
from symreg.errors import LimitError
from symreg.expr import (
    Claim,
    Derivative,
    Expr,
    Named,
    Number,
    Relation,
    Statement,
    filled,
    map_children,
    symbols,
    unfold,
    variable_symbol,
    walk,
)
from symreg.notation.printing import unicode
from symreg.notation.syntax import Link, Node, is_name, is_zero, nodes
from symreg.verify import judge
from symreg.verify.judgement import Judgement, Mistake, Verdict
from symreg.verify.proving import prove
from symreg.verify.text import judge_link

_NEAR_MISSES = (Mistake.SIGN, Mistake.FACTOR, Mistake.TRANSPOSE, Mistake.ORDER, Mistake.MISSING_TERM)
_SLIPS = 4


class Slip(NamedTuple):
    """A result that the author got wrong, and may go on to use."""

    right: Expr
    wrong: Expr | None  # None if it is ill-formed
    mistake: Mistake | None
    line: int


def holds(judgement: Judgement) -> bool:
    return judgement.verdict in (Verdict.PROVED, Verdict.TESTED)


def is_near_miss(judgement: Judgement) -> bool:
    """Whether one small change makes it true, which shows that it was meant to be."""
    return judgement.mistake in _NEAR_MISSES or (judgement.verdict is Verdict.ILL_FORMED and bool(judgement.repair))


def unreadable(judgement: Judgement, cause: str) -> Judgement:
    return Judgement(Verdict.UNREADABLE, judgement.claim, cause, span=judgement.span)


def provable(claim: Claim) -> bool:
    try:
        return prove(claim)
    except (LimitError, RecursionError):
        return False


def assuming(claim: Claim, more: Sequence[Statement]) -> Claim:
    return replace(claim, assumptions=(*claim.assumptions, *more))


class Bench:
    def __init__(self, setting: Setting, explain: bool) -> None:
        self.setting = setting
        self.explain = explain
        self.slips: deque[Slip] = deque(maxlen=_SLIPS)

    def plainly(self, link: Link, premises: Sequence[Link] = (), explain: bool = False) -> Judgement:
        return judge_link(self.setting.scope, link, tuple(premises), explain=explain)

    def attempt(self, link: Link, premises: Sequence[Link] = ()) -> Judgement:
        """The best verdict that any reading of the setting gives. It has no diagnosis yet."""
        best = self.plainly(link, premises)
        if best.verdict is not Verdict.PROVED:
            for other in self._readings(link, tuple(premises), best):
                if other.verdict is Verdict.PROVED:
                    return other
                if not holds(best) and (
                    holds(other) or (best.verdict.is_wrong and other.message.startswith("this holds if"))
                ):
                    best = other
        return best

    def _readings(self, link: Link, premises: tuple[Link, ...], plain: Judgement) -> Iterator[Judgement]:
        claim = plain.claim
        if scope := self.setting.generous():
            generous = judge_link(scope, link, premises, explain=False)
            claim = generous.claim or claim
            yield generous
        if claim:
            yield from self._guessed(claim)
        sides = [side for part in (*premises, link) for side in (part.lhs, part.rhs)]
        if not holds(plain) and (scope := self.setting.afresh(sides)):
            yield judge_link(scope, link, premises, explain=False)

    def _guessed(self, claim: Claim) -> Iterator[Judgement]:
        if usual := customary(claim):
            claim = assuming(claim, usual)
            if provable(claim):
                yield judge(claim, explain=False)
        for hint, guess in guesses(claim, self.setting.hints, self.setting.general):
            if provable(assuming(claim, guess)):
                found, said = judge(assuming(claim, guess), explain=False), " and ".join(map(unicode, guess))
                if hint:
                    yield (
                        replace(found, message=f"taking “{hint}” in the text to mean {said}") if holds(found) else found
                    )
                else:
                    yield unreadable(found, f"this holds if {said}, which the text does not say")

    def value(self, link: Link, plain: Judgement, spare: Sequence[Link]) -> Judgement:
        """The verdict on a link between two values that is no identity, given the equations that are in force."""
        if plain.claim and (carried := self._carried(plain.claim)):
            return carried
        explained = self.plainly(link, explain=True) if plain.verdict.is_wrong else plain
        if plain.claim and (given := self._given(link, spare, explained)):
            return given
        return self.fair(link, explained)

    def _given(self, link: Link, spare: Sequence[Link], plain: Judgement) -> Judgement | None:
        names = self.setting.unknowns_in(link.lhs, link.rhs)
        related = [equation for equation in spare if names & self.setting.unknowns_in(equation.lhs, equation.rhs)]
        found = None
        for premises in [*([equation] for equation in related[:4]), *([related[:6]] if related[1:] else [])]:
            found = self.attempt(link, premises)
            if holds(found) and found.claim and not (is_near_miss(plain) and _is_vacuous(found.claim)):
                return found
        if found and found.claim and found.verdict is Verdict.UNREADABLE and not is_near_miss(plain):
            return found
        return None

    def _carried(self, claim: Claim) -> Judgement | None:
        """The verdict on a step that is false only because it uses an earlier wrong result."""
        conclusion = claim.conclusion
        for slip in reversed(self.slips):
            if not isinstance(conclusion, Relation) or not any(
                isinstance(n, Derivative | Named) for n in walk(*conclusion.sides)
            ):
                return None
            sides = [_exchanged(side, slip) for side in conclusion.sides]
            is_used = any(new is not old for new, old in zip(sides, conclusion.sides, strict=True))
            rests = f"this rests on the wrong step on line {slip.line}"
            if is_used:
                found = judge(replace(claim, conclusion=Relation(conclusion.operator, *sides)), explain=False)
            elif slip.wrong and provable(
                taken := replace(claim, premises=(*claim.premises, Relation("=", slip.right, slip.wrong)))
            ):
                found = judge(taken, explain=False)
            elif _derivatives(slip.right) & _derivatives(*conclusion.sides):
                return Judgement(Verdict.UNREADABLE, claim, rests)
            else:
                continue
            if holds(found):
                return replace(found, message=f"right, given the wrong step on line {slip.line}")
            if not is_used:
                return Judgement(Verdict.UNREADABLE, claim, rests)
        return None

    def fair(self, link: Link, judgement: Judgement) -> Judgement:
        """`judgement`, unless it accuses a step that may well mean something else."""
        cause = self._doubt(link, judgement) if judgement.verdict.is_wrong else None
        return unreadable(judgement, cause) if cause else judgement

    def _doubt(self, link: Link, judgement: Judgement) -> str | None:
        defined = self.setting.defined
        for node in nodes(link.lhs, link.rhs):
            if node.kind == "product" and (cause := _foreign(node, defined)):
                return cause
        claim = judgement.claim
        if claim is None or judgement.verdict is Verdict.ILL_FORMED:
            span, start, end = (
                judgement.span,
                min(link.lhs.span[0], link.rhs.span[0]),
                max(link.lhs.span[1], link.rhs.span[1]),
            )
            is_elsewhere = span is not None and span[0] >= 0 and not (start <= span[1] and span[0] <= end)
            return (
                f"this uses an earlier formula whose shapes do not fit: {judgement.message}" if is_elsewhere else None
            )
        if any(
            isinstance(node, Number) and node.style == "decimal" and node.value.denominator > 5
            for node in walk(*claim.expressions)
        ):
            return "the sides differ, but a decimal in them may have been rounded"
        *left, right = claim.conclusion.sides
        known = symbols(*(side for premise in claim.premises for side in premise.sides)) or symbols(*left)
        strangers = [symbol for name, symbol in symbols(*left, right).items() if name not in known]
        if strangers:
            return f"the text does not say how {unicode(strangers[0])} is related to what comes before it"
        return None


def _foreign(product: Node, defined: set[str]) -> str | None:
    """Why a product may be no product: dX is a differential, and E[x] an expectation."""
    for factor, following, sign in zip(product.args, product.args[1:], product.text, strict=False):
        letter = factor.args[0] if factor.kind == "sub" else factor
        if sign != " " or letter.kind != "name" or keys_in(factor) & defined:
            continue
        if is_name(factor, "d") and not factor.style.startswith(("bold", "vec")) and following.kind != "call":
            return "differentials are not checked"
        if (
            following.kind == "group"
            and re.fullmatch("[EPpqfgh]|N|Pr|phi|psi", letter.text)
            and _is_argument(letter, following)
        ):
            return f"{letter.text} looks like a function here, and the text does not define it"
    return None


def _is_argument(letter: Node, group: Node) -> bool:
    if letter.text == "E":
        return group.text == "bracket" or bool(letter.style)
    return len(group.args) > 1 or group.args[0].kind != "add"


def _is_vacuous(claim: Claim) -> bool:
    """Whether the premises make both sides zero, so that a wrong factor or sign could not show."""
    left = claim.conclusion.sides[0]
    return provable(replace(claim, conclusion=Relation("=", left, filled(0, left.shape))))


def _exchanged(node: Expr, slip: Slip) -> Expr:
    if slip.wrong is None:
        return node
    if isinstance(node, Derivative | Named) and node.shape == slip.right.shape and unfold(node) == unfold(slip.right):
        return slip.wrong
    return map_children(node, lambda child: _exchanged(child, slip))


def _derivatives(*roots: Expr) -> set[tuple[str, str]]:
    """Each defined name that is differentiated, with the variable."""
    return {
        (inner.name, variable_symbol(node.variable).name)
        for node in walk(*roots)
        if isinstance(node, Derivative)
        for inner in walk(node.body)
        if isinstance(inner, Named) and (inner is node.body or roots[1:])
    }


def sets_zero(link: Link) -> bool:
    return is_zero(link.rhs) or is_zero(link.lhs)
