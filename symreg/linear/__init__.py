"""The one least-squares routine, behind `lstsq`, `fit` and every closed-form solver."""

from symreg.linear.inputs import RankWarning, least_squares
from symreg.linear.routine import Solution, solve_rows
from symreg.linear.rows import Block, Rows

__all__ = ["Block", "RankWarning", "Rows", "Solution", "least_squares", "solve_rows"]
