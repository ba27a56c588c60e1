"""Losses as solvers: a closed form where there is one, and otherwise an iteration."""
