"""Timing rivals side by side, and printing the result."""

import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from statistics import median


def race(*rivals: Callable[[], object], rounds: int = 7, clock: Callable[[], float] = time.perf_counter) -> list[float]:
    """Median seconds of each rival. They take turns, after one warm-up, so that a busy moment slows all alike."""
    seconds: list[list[float]] = [[] for _ in rivals]
    for _ in range(rounds + 1):
        for rival, record in zip(rivals, seconds, strict=True):
            start = clock()
            rival()
            record.append(clock() - start)
    return [median(record[1:]) for record in seconds]


def python(*words: object, statuses: Sequence[int] = (0,)) -> Callable[[], object]:
    """A whole new process as a rival: `python("-m", "symreg", "check", claim)`."""

    def run() -> None:
        done = subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True)
        if done.returncode not in statuses:
            raise RuntimeError(f"{words} ended with status {done.returncode}: {done.stderr}")

    return run


def duration(seconds: float) -> str:
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.3g} ms"


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, a row as soon as it is measured."""
    print(f"\n### {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
