"""Random expressions with their exact values, for testing what must agree with the evaluator."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np
from flint import fmpq, fmpq_mat

from symreg import expr as ex
from symreg.errors import SymregError
from symreg.exact import Point, Undefined
from tests.random_claims.expressions import Expressions


class Case(NamedTuple):
    expr: ex.Expr
    sizes: dict
    symbols: dict
    value: np.ndarray | None = None


def as_floats(matrix):
    return np.array([float(entry) for entry in matrix.entries()]).reshape(matrix.nrows(), matrix.ncols())


def exact_value(expr, case):
    return as_floats(Point(case.sizes, case.symbols).value(expr))


def random_cases(random, count):
    while count:
        with suppress(SymregError, Undefined):
            source = Expressions(random)
            expr = source.any(source.shape(), 1 + count % 3)
            sizes = {name: 2 + place % 3 for place, name in enumerate(ex.size_names(expr))}
            case = Case(expr, sizes, {name: _matrix(s.shape, sizes, random) for name, s in ex.symbols(expr).items()})
            if not ex.free_indices(expr) and np.isfinite(value := exact_value(expr, case)).all():
                count -= 1
                yield case._replace(value=value)


def _matrix(shape, sizes, random):
    rows, cols = (size.at(sizes) for size in shape)
    return fmpq_mat(rows, cols, [fmpq(random.randint(1, 97), 53) for _ in range(rows * cols)])
