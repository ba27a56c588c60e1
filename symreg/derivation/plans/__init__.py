"""One plan for each kind of lecture. Each writes its sections with an `Author`, and none is trusted."""

from typing import NamedTuple

from symreg.derivation.author import Method
from symreg.derivation.steps import Goal


class Request(NamedTuple):
    method: Method
    wanted: Goal | None  # None asks for a minimum, unless the loss is shown to be concave
    ends_at_gradient: bool

    @property
    def goal(self) -> Goal:
        return self.wanted or "minimum"
