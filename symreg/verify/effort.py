"""How much work a verdict may take. It is counted, not timed, so that a verdict is the same on a slow machine."""

from typing import NamedTuple

from symreg.exact.evaluation import WORK
from symreg.verify.proving import BUDGET


class Effort(NamedTuple):
    sampling: int  # entries computed exactly
    proving: int  # operations on terms
    diagnosing: int  # entries computed for each kind of mistake
    is_narrow: bool = False  # only a wrong sign, factor or transpose is looked for

    @property
    def is_full(self) -> bool:
        """Only then are the corners searched where chance seldom looks."""
        return self == FULL


FULL = Effort(WORK, BUDGET, 400_000)
BRISK = Effort(120_000, 8_000, 200_000)  # for one of the readings of one of the steps of a document
