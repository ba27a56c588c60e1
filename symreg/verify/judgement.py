"""What the checker concludes about one claim."""

from dataclasses import dataclass
from enum import StrEnum
from typing import TYPE_CHECKING

from symreg.expr import Claim, Expr, Span, Statement

if TYPE_CHECKING:
    from symreg.verify.counterexample import Counterexample


class Verdict(StrEnum):
    """From best to worst."""

    PROVED = "proved"
    TESTED = "tested"
    UNREADABLE = "unreadable"
    DOUBTFUL = "doubtful"  # in documents only: false as read, but the text may supply what it needs
    REFUTED = "refuted"
    ILL_FORMED = "ill-formed"

    @property
    def holds(self) -> bool:
        return self in (Verdict.PROVED, Verdict.TESTED)

    @property
    def is_wrong(self) -> bool:
        return self in (Verdict.REFUTED, Verdict.ILL_FORMED)

    @property
    def is_false(self) -> bool:
        """As it was read, whether or not that is held against the author."""
        return self.is_wrong or self is Verdict.DOUBTFUL


class Mistake(StrEnum):
    SIGN = "sign"
    FACTOR = "factor"
    TRANSPOSE = "transpose"
    ORDER = "order"
    MISSING_TERM = "missing-term"
    NEEDS_ASSUMPTION = "needs-assumption"
    SHAPE = "shape"
    OTHER = "other"


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    claim: Claim | None = None  # as it was read; None if it could not be
    message: str = ""  # one plain sentence, which may give the answer away
    mistake: Mistake | None = None
    span: Span | None = None  # the wrong or unreadable part of the text
    culprit: Expr | None = None  # the wrong part, as a node of `claim`
    repair: Statement | None = None  # a corrected conclusion that has been proved
    counterexample: "Counterexample | None" = None
    conditions: tuple[Statement, ...] = ()  # what must hold for both sides to be defined
    is_near_miss: bool = False  # a sign, a constant factor or a transpose repairs it, by a proof
    lacks: Statement | None = None  # an assumption under which it has been proved
