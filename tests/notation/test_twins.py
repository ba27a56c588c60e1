"""What is read has the value of its twin in NumPy loops. It may be refused, but never be something else."""

import os
from collections import Counter

import numpy as np
from flint import fmpq, fmpq_mat

from symreg.exact import Point, sides_at
from symreg.exact.values import Undefined
from symreg.notation import ReadError, read_claim
from tests.random_claims.twins import LET, SIZES, random_twin

COUNT = int(os.environ.get("SYMREG_TWINS", "600"))


def exactly(array):
    rows = np.reshape(array, (len(array) if array.ndim else 1, -1))
    return fmpq_mat([[fmpq(round(4 * entry), 4) for entry in row] for row in rows])


def outcome(seed):
    twin, values = random_twin(seed)
    try:
        side = read_claim(f"{twin.text} = 0", LET).claims[0].conclusion.lhs
    except ReadError:
        return "refused"
    try:
        with np.errstate(all="raise"):
            expected = np.ravel(twin.value(values))
            nudged = np.ravel(twin.value({name: array * (1 + 1e-9) for name, array in values.items()}))
        (found,) = sides_at(Point(SIZES, {name: exactly(array) for name, array in values.items()}), [side])
    except (Undefined, ArithmeticError, np.linalg.LinAlgError):
        return "undefined"
    scale = 1 + np.abs(expected).max()
    if scale > 1e4 or np.abs(nudged - expected).max() > 1e-6 * scale:
        return "undefined"  # floats cannot tell
    entries = [float(entry) for entry in found.entries()]
    is_same = len(entries) == len(expected) and np.allclose(entries, expected, rtol=0, atol=1e-4 * scale)
    return "same" if is_same else twin.text


def test_the_value_is_that_of_the_twin():
    outcomes = Counter(map(outcome, range(COUNT)))
    assert outcomes.keys() <= {"same", "refused", "undefined"}
    assert outcomes["same"] > 0.8 * COUNT
