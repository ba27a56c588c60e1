import os
import shutil
import subprocess
from functools import cache

import pytest

import symreg

LOSSES = {
    "least squares": (r"R_{\text{sq}}(\vec w) = \frac1n \|\vec y - X\vec w\|^2", "w", []),
    "ridge": (r"\|y - Xw\|^2 + \lambda \|w\|^2", "w", [r"\lambda > 0"]),
    "sums": (r"\frac1n \sum_{i=1}^n (y_i - (w_0 + w_1 x_i))^2", ["w_0", "w_1"], []),
    "logistic": (r"\sum_{i=1}^n [\log(1 + e^{w^T x_i}) - y_i w^T x_i]", "w", ["x_i^T rows of X"]),
    "long": (r"\|y - Xw - Zu\|^2 + \alpha \|Aw - b\|^2 + \gamma \|w - m\|^2", "w", [r"\alpha > 0", r"\gamma > 0"]),
}


@pytest.fixture(scope="session")
def derived():
    return cache(lambda name: symreg.derive(*LOSSES[name][:2], let=LOSSES[name][2]))


@pytest.fixture(scope="session")
def program():
    """Runs a program that the machine may lack. In CI it has to be there."""

    def run(name, *words, cwd=None):
        if not shutil.which(name) and "CI" not in os.environ:
            pytest.skip(f"{name} is not installed")
        return subprocess.run([name, *map(str, words)], cwd=cwd, capture_output=True, text=True, errors="replace")

    return run
