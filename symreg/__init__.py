"""Prove or refute the matrix calculus of a machine-learning course, for all dimensions."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from symreg.errors import SymregError

if TYPE_CHECKING:
    from symreg.api.checking import check
    from symreg.api.deriving import derive
    from symreg.api.documents import check_file
    from symreg.api.fitting import fit, lstsq
    from symreg.api.grading import grade
    from symreg.api.lecture import least_squares
    from symreg.api.solving import lambdify, solver

__all__ = [
    "SymregError",
    "check",
    "check_file",
    "derive",
    "fit",
    "grade",
    "lambdify",
    "least_squares",
    "lstsq",
    "solver",
]

# Each name is imported on first use, so that checking a claim never waits for SciPy or SymPy.
_HOMES = {
    "check": "checking",
    "check_file": "documents",
    "derive": "deriving",
    "fit": "fitting",
    "grade": "grading",
    "lambdify": "solving",
    "least_squares": "lecture",
    "lstsq": "fitting",
    "solver": "solving",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'symreg' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"symreg.api.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
