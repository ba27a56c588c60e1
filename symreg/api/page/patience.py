"""Stopping what takes too long, without ending the process and losing what it remembers.

Whoever runs the page's work sends it TICK several times a second: a thread does under `serve`, and Pyodide's
interrupt buffer in a browser, which has no threads.
"""

import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager

from symreg.errors import Stopped

TICK = signal.SIGABRT  # Windows has it too, and Ctrl+C does not send it
STEP_SECONDS = 10
DERIVATION_SECONDS = 25

_deadlines: list[float] = []


def listen_for_ticks() -> None:
    signal.signal(TICK, _tick)


def _tick(*_: object) -> None:
    if _deadlines and time.monotonic() > _deadlines[0]:
        _deadlines.clear()
        raise Stopped


@contextmanager
def within(seconds: float) -> Iterator[None]:
    _deadlines[:] = [time.monotonic() + seconds]
    try:
        yield
    finally:
        _deadlines.clear()
