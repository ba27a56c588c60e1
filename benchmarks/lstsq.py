"""`symreg.lstsq`, input checks included, beside the fastest of NumPy's lstsq and SciPy's gelsd and gelsy."""

import time
import tracemalloc
import warnings
from collections.abc import Callable

import numpy as np
import scipy.linalg

import symreg
from benchmarks.timing import duration, race, table

Problem = tuple[np.ndarray, np.ndarray]


def correlated(count: int, width: int, own_share: float = 0.3) -> Problem:
    """Ones, and uncentred columns that share a factor and whose scales span six orders of magnitude."""
    random = np.random.default_rng(0)
    X = own_share * random.standard_normal((count, width))
    X += random.standard_normal((count, 1))
    X += random.uniform(1, 10, width)
    X *= 10 ** random.uniform(-3, 3, width)
    X[:, 0] = 1
    return X, X @ random.standard_normal(width) + random.standard_normal(count)


def lacking_rank(count: int, width: int) -> Problem:
    X, y = correlated(count, width)
    X[:, -1] = X[:, 1] + X[:, 2]
    return X, y


CASES: list[tuple[str, Callable[[], Problem]]] = [
    ("correlated", lambda: correlated(1_000_000, 20)),
    ("correlated", lambda: correlated(100_000, 200)),
    ("correlated", lambda: correlated(20_000, 1000)),
    ("correlated", lambda: correlated(100_000, 20)),
    ("small", lambda: correlated(10_000, 10)),
    ("small", lambda: correlated(100, 3)),
    ("columns alike to 4 digits", lambda: correlated(100_000, 50, 1e-4)),
    ("columns alike to 9 digits", lambda: correlated(100_000, 50, 1e-9)),
    ("lacking rank", lambda: lacking_rank(100_000, 50)),
]


def seconds_once(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def measure(kind: str, X: np.ndarray, y: np.ndarray) -> list[str]:
    peers = {
        "NumPy": lambda: np.linalg.lstsq(X, y),
        "gelsd": lambda: scipy.linalg.lstsq(X, y, lapack_driver="gelsd"),
        "gelsy": lambda: scipy.linalg.lstsq(X, y, lapack_driver="gelsy"),
    }
    is_large = X.size > 10**6
    # On large input one trial picks the peer, so that the whole run stays near a minute.
    times = map(seconds_once, peers.values()) if is_large else race(*peers.values())
    best = min(zip(times, peers, strict=True))[1]
    ours, gram, theirs = race(lambda: symreg.lstsq(X, y), lambda: X.T @ X, peers[best], rounds=3 if is_large else 51)
    tracemalloc.start()
    symreg.lstsq(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    speeds = [duration(ours), f"{duration(theirs)} ({best})", f"{theirs / ours:.2g}×", f"{ours / gram:.1f}"]
    return [f"{len(X):,} × {X.shape[1]}", kind, *speeds, f"{peak / 2**20:.1f} MiB"]


def main() -> None:
    warnings.filterwarnings("ignore", ".*least norm")
    header = ["size", "design", "`lstsq`", "fastest peer", "speed-up", "cost in `X.T @ X`", "extra memory"]
    table("Least squares", header, (measure(kind, *make()) for kind, make in CASES))


if __name__ == "__main__":
    main()
