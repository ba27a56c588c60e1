"""The one least-squares routine, behind `lstsq`, `fit` and every closed-form solver."""

from symreg.linear.inputs import RankWarning, has_full_rank, least_squares
from symreg.linear.rows import Block, Rows
from symreg.linear.solve import Solution, solve_rows

__all__ = ["Block", "RankWarning", "Rows", "Solution", "has_full_rank", "least_squares", "solve_rows"]
