"""What was decided about one link, and where its chain stands afterwards."""

from dataclasses import dataclass, replace

from symreg.documents.examining import Outcome
from symreg.documents.facts import Equation, Fact, Gradient
from symreg.documents.outline import Link
from symreg.documents.steps import Cause, Licence, NoteKind, StepKind
from symreg.notation import Node, is_zero
from symreg.verify import Judgement, Verdict


@dataclass(frozen=True)
class Decision:
    kind: StepKind | NoteKind
    judgement: Judgement | None = None  # of a step
    outcome: Outcome | None = None  # the reading that the judgement is of
    cause: Cause | None = None
    reason: str = ""
    source: Equation | Gradient | None = None  # what a consequence is drawn from
    unexplained: tuple[Licence, ...] = ()
    facts: tuple[Fact, ...] = ()  # what a note establishes

    @property
    def holds(self) -> bool:
        return self.judgement is not None and self.judgement.verdict.holds

    @property
    def is_carried(self) -> bool:
        """Whether it goes on from the result of a wrong chain."""
        return self.cause is Cause.CARRIED or (self.source is not None and self.kind is not StepKind.CONSEQUENCE)

    @property
    def is_false(self) -> bool:
        return self.judgement is not None and self.judgement.verdict.is_false


def accepted(outcome: Outcome, kind: StepKind) -> Decision:
    return Decision(kind, outcome.judgement, outcome)


def not_checked(kind: StepKind, cause: Cause, message: str, outcome: Outcome | None = None) -> Decision:
    claim = outcome.judgement.claim if outcome else None
    return Decision(kind, Judgement(Verdict.UNREADABLE, claim, message), outcome, cause)


def passed_over(cause: Cause, reason: str) -> Decision:
    return Decision(NoteKind.PASSED, cause=cause, reason=reason)


@dataclass(frozen=True)
class Chain:
    """A chain of links, as far as it has been decided."""

    head: Node  # its first side, or the first that is not zero
    last: Node  # what the next side is held against
    opening: StepKind | NoteKind | None = None  # what its first link was
    sound: Node | None = None  # the side before `last`, if the link between them did not hold
    is_zero: bool = False  # it has been set to zero
    is_shown: bool = True  # every link so far holds
    is_equation: bool = True  # every sign so far is =
    has_proof: bool = False
    has_slip: bool = False
    is_premise: bool = False  # an arrow leads from it to the next

    @classmethod
    def starting(cls, side: Node, is_premise: bool) -> "Chain":
        return cls(side, side, is_premise=is_premise)

    def after(self, link: Link, decision: Decision) -> "Chain":
        right, is_step = link.right.node, isinstance(decision.kind, StepKind)
        is_imposed = decision.kind in (NoteKind.CONDITION, StepKind.CONSEQUENCE) and any(map(is_zero, link.nodes))
        is_equal = link.sign in ("=", ":=", "=:")
        return replace(
            self,
            head=right if is_zero(self.head) and self.opening is None else self.head,
            last=self.last if is_imposed and is_zero(right) else right,
            opening=self.opening or decision.kind,
            sound=self.last if is_step and is_equal and not decision.holds else None,
            is_zero=self.is_zero or is_imposed,
            is_shown=self.is_shown and (decision.holds or decision.kind is NoteKind.DEFINITION),
            is_equation=self.is_equation and is_equal,
            has_proof=self.has_proof or decision.holds,
            has_slip=self.has_slip or decision.is_false or decision.is_carried,
        )
