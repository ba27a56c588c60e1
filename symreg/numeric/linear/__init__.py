"""The one least-squares routine, behind `lstsq`, `fit` and every closed-form solver."""

from symreg.numeric.linear.inputs import RankWarning, least_squares
from symreg.numeric.linear.routine import Solution, solve_rows
from symreg.numeric.linear.rows import Block, Rows

__all__ = ["Block", "RankWarning", "Rows", "Solution", "least_squares", "solve_rows"]
