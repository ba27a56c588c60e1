"""From a loss to its gradient, its stationary point and its curvature, in steps that are each proved."""

from symreg.derivation.deriving import derive
from symreg.derivation.steps import Derivation, Goal, Prose, Role, Section, Step, plain

__all__ = [
    "Derivation",
    "Goal",
    "Prose",
    "Role",
    "Section",
    "Step",
    "derive",
    "plain",
]
