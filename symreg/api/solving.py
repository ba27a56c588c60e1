"""`symreg.solver` and `symreg.lambdify`: losses and formulas as NumPy functions."""

from collections.abc import Iterable
from typing import Any

from symreg.api.deriving import derivation_of, formula_of
from symreg.solvers.formula import Formula
from symreg.solvers.solver import Solver


def solver(
    loss: Any, wrt: Any, *, let: Iterable[Any] | str = (), method: str = "auto", maximise: bool = False
) -> Solver:
    r"""A function from the data of a loss, given as text or in SymPy, to the values of `wrt` that minimise it.

    It is maximised with `maximise`, or if it is shown to be concave, as a log-likelihood often is. `method` is
    "auto", "formula" for the derived closed form as it stands, "newton" or "gauss-newton".

    >>> solve = solver(r"\|y - Xw\|^2 + \lambda \|w\|^2", wrt="w")
    >>> solve(X=[[1, 0], [0, 3]], y=[4, 10], lam=1)
    array([2., 3.])
    """
    return Solver(derivation_of(loss, wrt, let, narrate=False)[0], method, maximise)


def lambdify(formula: Any, *, let: Iterable[Any] | str = ()) -> Formula:
    """Any formula, as text or in SymPy, as a function of its symbols. Sizes such as n come from the arguments.

    >>> lambdify("tr(A + I) / n", let="A in R^(n x n)")(A=[[1, 5], [7, 3]])
    np.float64(3.0)
    """
    read, _ = formula_of(formula, (), let)
    return Formula(read.expr, read.assumptions)
