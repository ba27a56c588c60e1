"""Numbers: least squares, tables, statistics and solvers. Nothing is imported here, to keep start-up short."""
