"""Moving symbols until equations hold: exactly where they are affine, and by Newton's method elsewhere."""

from collections.abc import Callable, Sequence
from math import prod
from typing import NamedTuple

from flint import arb, arb_mat, fmpq_mat

from symreg import expr as ex
from symreg.exact import values as v
from symreg.exact.evaluation import Point
from symreg.exact.matrices import nearby_rationals
from symreg.exact.truth import Test
from symreg.exact.values import Matrix, Undefined, Value

_NEWTON_STEPS = 40
_PATIENCE = 6  # steps within which the squared error must halve
_SETTLED = arb(2) ** -110  # a step and a residual below this end Newton's method
_BLUR = arb(0, 2.0**-90)  # added to its result, to say that it is not exact
_DAMPING = arb(2) ** -30  # keeps the steps finite where equations repeat one another
_FAR = 10**8


class Equation(NamedTuple):
    """lhs − rhs = gap, at every value of the free indices."""

    test: Test
    gap: Matrix = None


def solve_affine(point: Point, equations: Sequence[Equation], names: Sequence[str]) -> Point | None:
    """Change as few entries as will do, those of the first names first. The equations must be affine in them.

    Where the coefficients are balls, so is the result, and it is certain to hold a true solution.
    """
    residual, jacobian = _linearise(point, equations, names)
    rows = [[*row, -gap] for row, gap in zip(jacobian.tolist(), residual.entries(), strict=True)]
    rows = [row for row in rows if not all(entry == 0 for entry in row)]
    if not rows:
        return point
    count = jacobian.ncols()
    system = v.matrix(len(rows), count + 1, [entry for row in rows for entry in row])
    reduced, rank = (system if type(system) is fmpq_mat else nearby_rationals(system)).rref()
    pivots = _pivots(reduced)
    if count in pivots:
        return None
    if type(system) is fmpq_mat:
        changes: list[v.Real] = [reduced[row, count] for row in range(rank)]
    elif rank == len(rows):
        square = arb_mat([[row[place] for place in pivots] for row in rows])
        changes = square.solve(arb_mat([row[-1:] for row in rows]), nonstop=True).entries()
    else:
        return None
    if any(type(change) is arb and not change.is_finite() for change in changes):
        return None
    step = dict(zip(pivots, changes, strict=True))
    return stepped(point, names, [step.get(place, 0) for place in range(count)])


def solve_nearly(point: Point, equations: Sequence[Equation], names: Sequence[str]) -> list[Point]:
    """Newton's method with shortest steps: the rationals that it seems to reach, then the approximation itself."""
    errors: list[arb] = []
    for _ in range(_NEWTON_STEPS):
        point = point.moved({name: arb_mat(point.values[name]).mid() for name in names})
        residual, jacobian = (arb_mat(part).mid() for part in _linearise(point, equations, names))
        error = (residual.transpose() * residual)[0, 0]
        if error == 0:
            break
        errors.append(error)
        if len(errors) > _PATIENCE and not 2 * error < errors[-_PATIENCE]:
            return []
        gram = jacobian * jacobian.transpose() + arb_mat(v.identity(residual.nrows())) * (error.min(1) * _DAMPING)
        step = (-jacobian.transpose() * gram.solve(residual, nonstop=True, algorithm="approx")).mid().entries()
        if not all(abs(change) < _FAR for change in step):
            raise Undefined("Newton's method diverges")
        # The step must be small too: on the way to infinity, as for exp(x) = 0, only the residual is.
        if all(abs(x) < _SETTLED for x in (*step, *residual.entries())):
            break
        point = stepped(point, names, step)
    else:
        return []
    return [
        point.moved({name: nearby_rationals(point.values[name]) for name in names}),
        point.moved({name: v.each(lambda x: x + _BLUR, point.values[name]) for name in names}),
    ]


def cleared(test: Test) -> Test:
    """An equation in Σ⁻¹SΣ⁻¹ multiplied by Σ on both sides. As it stands, Newton's method would send Σ to infinity."""
    sides = test.relation.sides
    for node in ex.walk(*sides):
        match node:
            case ex.Mul(factors=(*_, ex.Inverse(arg=matrix) as last)) if node.factors.count(last) > 1:
                if matrix.shape == sides[0].shape:
                    lhs, rhs = (ex.Mul((matrix, side, matrix)) for side in sides)
                    return Test(ex.Relation("=", lhs, rhs), test.indices)
    return test


def holds_a_solution(point: Point, equations: Sequence[Equation], names: Sequence[str]) -> bool:
    """Krawczyk's test: a Newton step that takes the balls of `point` into themselves has a fixed point there."""
    centre = point.moved({name: arb_mat(point.values[name]).mid() for name in names})
    residual, slopes = arb_mat(_residual(centre, equations)), arb_mat(_linearise(point, equations, names)[1])
    pivots = _pivots(nearby_rationals(slopes).rref()[0])
    if len(pivots) < slopes.nrows():
        return False
    square = arb_mat([[row[place] for place in pivots] for row in slopes.tolist()])
    one = arb_mat(v.identity(len(pivots)))
    undo = square.mid().solve(one, nonstop=True, algorithm="approx").mid()
    image = (one - undo * square) * arb_mat([[_BLUR]] * len(pivots)) - undo * residual
    return all(abs(entry) < _BLUR.rad() / 2 for entry in image.entries())


def _pivots(reduced: Matrix) -> list[int]:
    return [next(place for place, entry in enumerate(row) if entry) for row in reduced.tolist() if any(row)]


def _residual(point: Point, equations: Sequence[Equation]) -> Value:
    parts = []
    for test, gap in equations:
        for inner in test.cases(point):
            difference = v.subtract(inner.value(test.relation.lhs), inner.value(test.relation.rhs))
            parts.append(difference if gap is None else v.subtract(difference, gap))
    return v.column(parts)


def _linearise(point: Point, equations: Sequence[Equation], names: Sequence[str]) -> tuple[Matrix, Matrix]:
    return linearised(point, lambda inner: _residual(inner, equations), names)


def linearised(point: Point, column: Callable[[Point], Value], names: Sequence[str]) -> tuple[Matrix, Matrix]:
    """The value of a column, and its Jacobian by the entries of the named symbols."""
    extents = {name: v.extent(point.values[name]) for name in names}
    entries = [(name, place) for name in names for place in range(prod(extents[name]))]
    point.afford(len(entries) ** 2)
    directions = {
        name: [v.unit(rows, cols, place) if owner == name else fmpq_mat(rows, cols) for owner, place in entries]
        for name, (rows, cols) in extents.items()
    }
    residual, *slopes = point.slopes(directions, column)
    point.afford(len(slopes) * residual.nrows() * (4 + residual.nrows() // 8))
    return residual, v.stack(len(slopes), residual.nrows(), slopes).transpose()


def stepped(point: Point, names: Sequence[str], step: list[v.Real]) -> Point:
    values = {}
    for name in names:
        rows, cols = v.extent(point.values[name])
        values[name] = point.values[name] + v.matrix(rows, cols, step[: rows * cols])
        step = step[rows * cols :]
    return point.moved(values)
