"""Exact evaluation at small sizes. It shares no logic with the kernel, so each can be held against the other."""

from symreg.exact.domains import conditions, constant
from symreg.exact.evaluation import Budget, Point
from symreg.exact.sizes import resized
from symreg.exact.trials import Trial, Trials
from symreg.exact.truth import Test, Truth, as_relation, sides_at
from symreg.exact.values import Undefined

__all__ = [
    "Budget",
    "Point",
    "Test",
    "Trial",
    "Trials",
    "Truth",
    "Undefined",
    "as_relation",
    "conditions",
    "constant",
    "resized",
    "sides_at",
]
