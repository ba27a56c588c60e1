"""Judging a step under every fair reading. It is called wrong only if it fails under them all."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from symreg.documents.doubts import doubts, is_near_miss, unreadable
from symreg.documents.hints import cases, customary, guesses
from symreg.documents.setting import Setting
from symreg.errors import LimitError
from symreg.expr import (
    At,
    Claim,
    Derivative,
    Expr,
    Named,
    Relation,
    Statement,
    Symbol,
    filled,
    map_children,
    rename_symbol,
    symbols,
    unfold,
    variable_symbol,
    walk,
)
from symreg.notation.printing import unicode
from symreg.notation.syntax import Link
from symreg.verify.judge import is_proved, judge
from symreg.verify.judgement import Judgement, Verdict
from symreg.verify.proving import prove
from symreg.verify.text import judge_link

_UNSAID = "this holds if"
_SLIPS, _EQUATIONS = 4, 5  # how many of the latest are tried on a failing step


class Slip(NamedTuple):
    """A result that the author got wrong, and may go on to use."""

    right: Expr
    wrong: Expr | None  # None if it is ill-formed
    line: int

    def fits(self, known: dict[str, Symbol]) -> bool:
        """Whether its letters still have the shapes that they had."""
        own = symbols(self.right, self.wrong or self.right)
        return all(known.get(name, symbol) == symbol for name, symbol in own.items())

    def excuses(self, found: Judgement) -> Judgement:
        return replace(found, message=f"right, given the wrong step on line {self.line}")


def holds(judgement: Judgement) -> bool:
    return judgement.verdict.holds


def provable(claim: Claim) -> bool:
    try:
        return prove(claim)
    except (LimitError, RecursionError):
        return False


def assuming(claim: Claim, more: Sequence[Statement]) -> Claim:
    return replace(claim, assumptions=(*claim.assumptions, *more))


class Bench:
    def __init__(self, setting: Setting) -> None:
        self.setting = setting
        self.slips: deque[Slip] = deque(maxlen=_SLIPS)
        self._judged: dict[tuple[int, Link, tuple[Link, ...], bool], Judgement] = {}

    def clear(self) -> None:
        """Begin on a new step. Deciding what one step is asks the same question several times."""
        self._judged.clear()

    def forgive(self, slip: Slip | None) -> None:
        if slip and slip in self.slips:
            self.slips.remove(slip)

    def keep_slips_in(self, names: set[str]) -> None:
        """A new loss can take over only the wrong results about the functions that it is made of."""
        for slip in list(self.slips):
            if not any(isinstance(node, Named) and node.name in names for node in walk(slip.right)):
                self.slips.remove(slip)

    def plainly(self, link: Link, premises: Sequence[Link] = (), explain: bool = False) -> Judgement:
        key = self.setting.version, link, tuple(premises), explain
        if key not in self._judged:
            self._judged[key] = judge_link(self.setting.scope, link, premises, explain)
        return self._judged[key]

    def explained(self, link: Link, premises: Sequence[Link] = ()) -> Judgement:
        plain = self.plainly(link, premises)
        return self.plainly(link, premises, explain=True) if plain.verdict.is_wrong else plain

    def attempt(self, link: Link, premises: Sequence[Link] = ()) -> Judgement:
        """The best verdict that any reading of the setting gives. It has no diagnosis yet."""
        best = plain = self.plainly(link, premises)
        if premises and holds(plain) and plain.claim and (recast := _recast(plain.claim, self.setting.accepted)):
            return unreadable(plain, f"this follows only if {' and '.join(recast)} have other shapes than before")
        for other in () if plain.verdict is Verdict.PROVED else self._readings(link, premises, plain):
            if holds(other):
                return plain if holds(plain) and other.verdict is Verdict.TESTED else other
            if best.verdict.is_wrong and other.message.startswith(_UNSAID):
                best = other
        return best

    def _readings(self, link: Link, premises: Sequence[Link], plain: Judgement) -> Iterator[Judgement]:
        claim = plain.claim
        is_stuck = claim and plain.verdict is Verdict.UNREADABLE  # more assumptions would be slow, and of no help
        if is_stuck:
            claim = None
        elif scope := self.setting.generous():
            generous = judge_link(scope, link, premises, explain=False)
            claim = generous.claim or claim
            yield generous
        if claim and (usual := customary(claim)):
            yield judge(claim := assuming(claim, usual), explain=False)
        if holds(plain) or (is_stuck and premises):
            return
        if claim:
            yield from self._guessed(claim)
        if scope := self.setting.afresh([side for part in (*premises, link) for side in part[1:]]):
            yield judge_link(scope, link, premises, explain=False)

    def _guessed(self, claim: Claim) -> Iterator[Judgement]:
        for hint, guess in guesses(claim, self.setting.hints, self.setting.general):
            if is_proved(guessed := assuming(claim, guess)) and holds(found := judge(guessed, explain=False)):
                said = " and ".join(map(unicode, guess))
                taken = replace(found, message=f"taking “{hint}” in the text to mean {said}")
                yield taken if hint else unreadable(found, f"{_UNSAID} {said}, which the text does not say")
        for hint, case in cases(claim, self.setting.hints):
            if holds(found := judge(case, explain=False)):
                yield replace(found, message=f"in the case {hint}")

    def given(self, link: Link, plain: Judgement, equations: Sequence[Link]) -> Judgement:
        """The verdict on a link that is no identity, in the light of the equations that are in force."""
        explained = self.explained(link) if plain.verdict.is_wrong else plain
        unknowns_in = self.setting.unknowns_in
        names = unknowns_in(link.lhs, link.rhs) if plain.claim else set()
        used = {other: unknowns_in(other.lhs, other.rhs) for other in equations}
        related = [other for other in used if len(used[other] - names) <= 1 <= len(used[other] & names)][:_EQUATIONS]
        new = unknowns_in(link.rhs) - unknowns_in(link.lhs)
        found, linking, tested = explained, None, None
        for premises in [*([other] for other in related), *([related] if related[1:] else [])]:
            found = self.attempt(link, premises)
            if holds(found) and found.claim and not (is_near_miss(explained) and _is_vacuous(found.claim)):
                if found.verdict is Verdict.PROVED:
                    return found
                tested = tested or found
            if found.verdict is Verdict.REFUTED and new and new <= unknowns_in(*(s for p in premises for s in p[1:])):
                linking = linking or self.explained(link, premises)
        if tested:
            return tested
        if linking and is_near_miss(linking) and self.fair(link, linking) is linking:
            return linking
        is_open = related and found.verdict is not Verdict.REFUTED and not holds(found)
        if is_open and explained.verdict.is_wrong and not is_near_miss(explained):
            return unreadable(
                explained, "this is no identity, and whether the given equations imply it was not settled"
            )
        return self.fair(link, explained)

    def carried(self, claim: Claim, is_first: bool) -> Judgement | None:
        """The verdict on a step that is false only because it uses an earlier wrong result."""
        sides, known = claim.conclusion.sides, symbols(*claim.expressions)
        slips = [slip for slip in reversed(self.slips) if slip.fits(known)]
        is_used = False
        for slip in slips:
            left, right = (_exchanged(side, slip) for side in sides)
            if left is not sides[0] or right is not sides[1]:
                is_used = True
                if holds(found := judge(replace(claim, conclusion=Relation("=", left, right)), explain=False)):
                    return slip.excuses(found)
        kinds = Derivative | Named if is_first else Derivative
        if is_used or not any(isinstance(node, kinds) for node in walk(*sides)):
            return None
        return next(filter(None, (_by_premise(claim, slip) for slip in slips)), None)

    def fair(self, link: Link, judgement: Judgement, premises: Sequence[Link] = ()) -> Judgement:
        """`judgement`, unless it accuses a step that may well mean something else."""
        cause = next(doubts(self.setting, link, judgement, premises), None) if judgement.verdict.is_wrong else None
        return unreadable(judgement, cause) if cause else judgement


def _recast(claim: Claim, met: set[str]) -> list[str]:
    """The letters that have changed places, as when xᵢ turns from a row of X to an entry of x, and yᵢ the other way."""
    names = symbols(*claim.expressions).keys()
    changed = [name.lower() for name in names - met if name.swapcase() in met - names]
    return sorted(changed) if changed[1:] else []


def _is_vacuous(claim: Claim) -> bool:
    """Whether the premises make both sides zero, so that a wrong factor or sign could not show."""
    left = claim.conclusion.sides[0]
    return holds(judge(replace(claim, conclusion=Relation("=", left, filled(0, left.shape))), explain=False))


def _exchanged(node: Expr, slip: Slip) -> Expr:
    """`node` with the author's wrong value wherever the right one stands, also at another point."""
    if slip.wrong is None:
        return node
    if isinstance(node, Derivative | Named) and node.shape == slip.right.shape and unfold(node) == unfold(slip.right):
        return slip.wrong
    if isinstance(node, At) and (name := node.symbol.name.rstrip("′")) != node.symbol.name:
        right, wrong = (rename_symbol(side, name, node.symbol) for side in (slip.right, slip.wrong))
        slip = slip._replace(right=right, wrong=wrong)
    return map_children(node, lambda child: _exchanged(child, slip))


def _by_premise(claim: Claim, slip: Slip) -> Judgement | None:
    """A wrong result may be used without being written, as a factor in a chain rule or as one term of a sum."""
    premises = (Relation("=", slip.right, slip.wrong),) if slip.wrong else ()
    taken = replace(claim, premises=(*claim.premises, *premises))
    found = judge(taken, explain=False)
    if holds(found) and not _is_vacuous(taken):
        return slip.excuses(found)
    if (
        holds(found)
        or _rests_on(claim.conclusion.sides, slip.right)
        or (not found.verdict.is_wrong and provable(taken))
    ):
        return Judgement(Verdict.UNREADABLE, claim, f"this rests on the wrong step on line {slip.line}")
    return None


def _rests_on(sides: Sequence[Expr], slipped: Expr) -> bool:
    """Whether the sides differentiate, by the same variable, something that holds the function that slipped."""
    derivative = next((node for node in walk(slipped) if isinstance(node, Derivative)), None)
    if derivative is None or not isinstance(derivative.body, Named):
        return False
    variable, name = variable_symbol(derivative.variable).name, derivative.body.name
    return any(
        variable_symbol(node.variable).name.rstrip("′") == variable
        and any(isinstance(inner, Named) and inner.name == name for inner in walk(node.body))
        for node in walk(*sides)
        if isinstance(node, Derivative)
    )
