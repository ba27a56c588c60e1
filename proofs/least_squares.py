"""The normal equations, from SymPy symbols to numbers. Run it with `python proofs/least_squares.py`."""

import sympy

import symreg

# X is the design matrix: a column of ones, then d features. The sizes n and d stay symbolic.
n, d = sympy.symbols("n d", integer=True, positive=True)
X = sympy.MatrixSymbol("X", n, d + 1)
y = sympy.MatrixSymbol("y", n, 1)
w = sympy.MatrixSymbol("w", d + 1, 1)
R_sq = (y - X * w).T * (y - X * w) / n

# SymPy differentiates. Its matrix derivatives can be wrong, so the kernel checks this one for every n and d.
gradient = sympy.diff(R_sq, w)
assert symreg.check(sympy.Derivative(R_sq, w), gradient)
print("SymPy's gradient:", gradient)

# The same loss, step by step. Each line is proved, and the last ones solve "gradient = 0" for w.
lecture = symreg.least_squares()
assert lecture.loss == R_sq
assert symreg.check(gradient, lecture.gradient)
print(lecture)

# The derived solution makes SymPy's gradient vanish, wherever XᵀX is invertible.
assert symreg.check(gradient.subs(w, lecture.solution), 0)
print("w* =", lecture.solution)

# sympy.lambdify turns it into a function. Each row is (1, years of experience, GPA).
solve = lecture.solver()
salaries = solve(X=[[1, 3, 3.7], [1, 6, 3.3], [1, 10, 3.1]], y=[85_000, 95_000, 105_000])
print("salary = {:.0f} {:+.0f}·experience {:+.0f}·GPA".format(*salaries))
