"""Formulas as NumPy functions, and losses as solvers.

An expression is lowered to a formula for one entry (`lowering`, `indexed`), in forms that cannot
overflow (`stable`). That is turned into whole-array operations, cheapest first (`vectorising`),
which `sympy.lambdify` prints and compiles (`program`).
"""
