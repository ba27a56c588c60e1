"""`symreg.least_squares`: the normal equations, starting from SymPy's own derivative of R_sq."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import sympy

from symreg import derivation as engine
from symreg import expr as e
from symreg.api.deriving import DerivationResult
from symreg.expr.bridge import from_sympy
from symreg.notation.printing import unicode
from symreg.verify import judge
from symreg.verify.judgement import Verdict

if TYPE_CHECKING:
    from symreg.solvers.solver import Solver


class LeastSquares(DerivationResult):
    """The derivation for R_sq(w) = (1/n)‖y − Xw‖². `symbols` holds X, y, w, n and d by name."""

    def __init__(self) -> None:
        n, d = sympy.symbols("n d", integer=True, positive=True)
        X, y, w = sympy.MatrixSymbol("X", n, d + 1), sympy.MatrixSymbol("y", n, 1), sympy.MatrixSymbol("w", d + 1, 1)
        self.symbols = {"X": X, "y": y, "w": w, "n": n, "d": d}
        residual = y - X * w
        self.loss = residual.T * residual / n

        # SymPy has no norm, and multiplies out (y − Xw)ᵀ, so the lecture's first line is put together here.
        squared_length = e.Power(e.Norm(from_sympy(residual)), e.number(2))
        narrated, unknown = e.Mul((from_sympy(1 / n), squared_length)), from_sympy(w)
        assert isinstance(unknown, e.Symbol)
        name = e.Named("R_sq", narrated, (unknown,))
        super().__init__(engine.derive(narrated, [unknown], name=name), self.symbols)
        _prove_equal(self.loss, narrated)
        _prove_equal(self.sympy_gradient, self.derivation.gradients[0])

    @cached_property
    def sympy_gradient(self) -> Any:
        """What `sympy.diff` gives. The kernel has proved it equal to `gradient`."""
        return sympy.diff(self.loss, self.symbols["w"])

    def solver(self, method: str = "auto") -> "Solver":
        """w* as a function of X and y. X is the design matrix, with its column of ones."""
        from symreg.solvers.solver import Solver

        return Solver(self.derivation, method)


def _prove_equal(built: Any, narrated: e.Expr) -> None:
    claim = e.Claim(e.Relation("=", from_sympy(built), narrated))
    if judge(claim, explain=False).verdict is not Verdict.PROVED:
        raise RuntimeError(f"SymPy {sympy.__version__} disagrees with the kernel: {unicode(claim)} was not proved")


def least_squares() -> LeastSquares:
    """The lecture on the normal equations, for an n × (d+1) design matrix with n and d symbolic.

    >>> m = least_squares()
    >>> m.normal_equations
    Eq(X.T*X*w, X.T*y)
    >>> m.solver()(X=[[1, 0], [1, 1], [1, 2]], y=[1, 3, 5])
    array([1., 2.])
    """
    return LeastSquares()
