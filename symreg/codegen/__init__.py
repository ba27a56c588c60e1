"""Formulas as array programs, to run here or to save as a module for NumPy, PyTorch or JAX.

An expression is lowered to a formula for one entry (`lowering`, `indexed`), in forms that cannot
overflow (`stable`). That is turned into whole-array operations, cheapest first (`vectorising`),
which make a `program`. It is printed in the spelling of one library (`backends`, `printing`), to
be called here (`running`) or saved (`source`).
"""
