"""From a loss to its gradient, its stationary point and its curvature, in steps that are each proved."""

from symreg.derivation.deriving import Detail, Method, derive, derive_text
from symreg.derivation.steps import Derivation, Goal, Prose, Role, Section, Step, plain

__all__ = [
    "Derivation",
    "Detail",
    "Goal",
    "Method",
    "Prose",
    "Role",
    "Section",
    "Step",
    "derive",
    "derive_text",
    "plain",
]
