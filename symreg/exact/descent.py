"""Steering a sample towards the place where an inequality is tightest, which chance may never reach."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from flint import arb, arb_mat, ctx

from symreg import expr as ex
from symreg.exact import matrices
from symreg.exact import values as v
from symreg.exact.equations import linearised, stepped
from symreg.exact.evaluation import Point
from symreg.exact.sampling import Sampler
from symreg.exact.values import PRECISION, Undefined, Value

_STEPS = 12
_HALVINGS = 4  # of a step that leaves the givens
_DENOMINATOR = 10**6  # samples are rounded to it, so that they land on a root such as 17/3


def descend(sampler: Sampler, start: Point, *, reach: int, together: bool) -> Iterator[Point]:
    """Newton's steps towards a margin of zero, times `reach`. Twice the step crosses a root, and meets a double one.

    Without `together`, only the entry with the steepest slope moves. Every point meets the givens exactly.
    """
    names, point = sampler.movable, start
    with suppress(Undefined):
        for _ in range(_STEPS if names else 0):
            step = _step(sampler, point, names, together)
            tries = (_rounded(point, names, step, arb(reach) / 2**halved) for halved in range(_HALVINGS))
            moved = next(filter(sampler.meets, tries), None)
            if moved is None or moved.values == point.values:
                return
            yield (point := moved)


def _step(sampler: Sampler, point: Point, names: Sequence[str], together: bool) -> list[arb]:
    with ctx.workprec(PRECISION):
        balls = point.moved({name: arb_mat(point.values[name]) for name in names})  # fractions would grow long
        margins, slopes = linearised(balls, lambda inner: _margins(sampler, inner), names)
        sizes = [abs(arb(margin)).mid() for margin in margins.entries()]
        tightest = sizes.index(min(sizes))
        slope = arb_mat(slopes).mid().tolist()[tightest]
        if not together:
            steepest = max(range(len(slope)), key=lambda place: abs(slope[place]))
            slope = [part * (place == steepest) for place, part in enumerate(slope)]
        length = sum(part * part for part in slope)
        if not length > 0:
            raise Undefined("no slope to follow")
        return [-margins[tightest, 0] * part / length for part in slope]


def _margins(sampler: Sampler, point: Point) -> Value:
    """A column of numbers, one of which passes through zero where the conclusion stops holding."""
    relation = sampler.conclusion.relation
    gap = ex.Add((relation.lhs, ex.Neg(relation.rhs)))
    parts = [inner.value(gap) for inner in sampler.conclusion.cases(point)]
    if relation.operator in ("succ", "succeq"):
        point.afford(len(parts) * v.extent(parts[0])[0] ** 4)
        parts = list(map(matrices.determinant, parts))
    elif relation.operator == "!=" and not gap.shape.is_scalar:
        parts = [v.dot(part, part) for part in parts]
    return v.column(parts)


def _rounded(point: Point, names: Sequence[str], step: list[arb], times: arb) -> Point:
    with ctx.workprec(PRECISION):
        moved = stepped(point, names, [change * times for change in step])
    return moved.moved({name: matrices.nearby_rationals(moved.values[name], _DENOMINATOR) for name in names})
