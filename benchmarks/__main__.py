"""Every speed benchmark, or those named: `python -m benchmarks [NAME...]`. It needs the "dev" extra."""

import sys
from importlib import import_module

NAMES = ("checking", "documents", "page", "grading", "deriving", "slides", "lstsq", "solvers", "fit")

if __name__ == "__main__":
    chosen = sys.argv[1:] or NAMES
    if not set(chosen) <= set(NAMES):
        sys.exit(f"choose from: {', '.join(NAMES)}")
    for name in chosen:
        import_module(f"benchmarks.{name}").main()
