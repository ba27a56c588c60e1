"""Regression from a formula and a table: the design, the statistics, gradient descent and plots."""
