"""From a loss to its gradient, its stationary point and its curvature, in steps that are each proved."""

from symreg.derivation.deriving import derive
from symreg.derivation.steps import Derivation, Goal

__all__ = ["Derivation", "Goal", "derive"]
