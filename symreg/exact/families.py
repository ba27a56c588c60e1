"""Drawing values for one symbol that meet what is assumed about it alone."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from random import Random
from typing import NamedTuple

from flint import fmpq, fmpq_mat

from symreg import expr as ex
from symreg.exact.domains import constant
from symreg.exact.values import Matrix, Real, identity, rational, unit


class Style(NamedTuple):
    """What kind of numbers to draw. Each finds faults, or reaches domains, that the others miss."""

    pool: Sequence[Real]
    low_rank: bool = False


GENERIC = Style((-4, -3, -2, -1, 1, 2, 3, 4))
POSITIVE = Style((1, 2, 3, 4))
NEGATIVE = Style((-1, -2, -3))
BELOW_ONE = Style([fmpq(top, bottom) for top, bottom in ((1, 2), (1, 3), (1, 4), (1, 5), (1, 6), (1, 8), (1, 10))])
FRACTIONS = Style([fmpq(top, 47) for top in range(-119, 120, 4)])  # so many that nothing cancels by chance
LARGE = Style((-200, -31, -10, -7, -5, 5, 6, 8, 10, 19, 150))
SPARSE = Style((0, 0, 0, 1, 1, -1, 2))
ZERO_ONE = Style((0, 1))
LOW_RANK = Style((-2, -1, 1, 1, 2), low_rank=True)
STYLES = (GENERIC, POSITIVE, BELOW_ONE, SPARSE, LOW_RANK, FRACTIONS, ZERO_ONE, NEGATIVE, LARGE)

EXTREME = Style([sign * fmpq(10) ** power for sign in (1, -1) for power in (-12, -6, -3, 3, 5, 12)])

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


@dataclass
class Family:
    kinds: set[str] = field(default_factory=set)  # of Property, and "columns", "rows" (orthonormal) and "projection"
    bounds: list[tuple[str, fmpq]] = field(default_factory=list)  # on every entry
    parts: dict[ex.Entry, "Family"] = field(default_factory=dict)  # what is said only of some entries
    _pools: dict[int, tuple[Sequence[Real], Sequence[Real]]] = field(default_factory=dict)  # each cut to the bounds

    def draw(self, rows: int, cols: int, style: Style, random: Random) -> Matrix:
        if id(style.pool) not in self._pools:
            self._pools[id(style.pool)] = style.pool, self._pool(style.pool)
        kinds, pool = self.kinds, self._pools[id(style.pool)][1]
        if "diagonal" in kinds:
            entries: list[Real] = [0] * (rows * cols)
            entries[:: cols + 1] = random.choices(self._diagonal_pool(pool), k=rows)
            return fmpq_mat(rows, cols, entries)
        if "projection" in kinds:
            onto = _projection(rows, style, random)
            slant = onto * draw(rows, rows, style, random) * (identity(rows) - onto)
            return onto if kinds & {"symmetric", "positive semidefinite"} or random.random() < 0.3 else onto + slant
        if kinds & {"orthogonal", "columns"} and rows >= cols:
            if "symmetric" in kinds:
                return identity(rows) - _projection(rows, style, random) * 2
            return orthonormal(rows, cols, style, random)
        if "rows" in kinds and rows <= cols:
            return orthonormal(cols, rows, style, random).transpose()
        if "binary" in kinds and random.random() < 0.5:
            return _one_hot(rows, cols, random)
        low_rank = style.low_rank and pool is style.pool and "invertible" not in kinds
        drawn = draw(rows, cols, Style(pool, low_rank), random)
        if "positive definite" in kinds:
            return drawn * drawn.transpose() + identity(rows) * (abs(random.choice(pool)) or 1)
        if "positive semidefinite" in kinds:
            return drawn * drawn.transpose()
        if "symmetric" in kinds:
            return fmpq_mat([[drawn[min(i, j), max(i, j)] for j in range(cols)] for i in range(rows)])
        return drawn

    def _pool(self, pool: Sequence[Real]) -> Sequence[Real]:
        if "binary" in self.kinds or "plus-minus" in self.kinds:
            return (0 if "binary" in self.kinds else -1, 1)
        if not self.bounds:
            return pool
        edges = [edge for _, edge in self.bounds]
        low, high = min(edges), max(edges)
        near = (edge + side * step for edge in edges for side in (1, -1) for step in pool)
        between = (low + (high - low) * fmpq(step, 12) for step in range(13))
        for numbers in (pool, near, between):
            allowed = [x for x in numbers if all(_within(x, *bound) for bound in self.bounds)]
            if len(set(allowed)) > (low != high):
                return allowed
        return pool

    def _diagonal_pool(self, pool: Sequence[Real]) -> Sequence[Real]:
        if self.kinds & {"orthogonal", "columns", "rows"}:
            return (1, -1)
        if "projection" in self.kinds:
            return (0, 1)
        if self.kinds & {"positive definite", "positive semidefinite"}:
            pool = [abs(x) for x in pool]
        return [x or 1 for x in pool] if self.kinds & {"positive definite", "invertible"} else pool


def around(numbers: Iterable[Fraction]) -> Style:
    """At and beside the numbers that a claim names, where its kinks and roots tend to be."""
    near = [(x, x + 1, x - 1, 2 * x, x / 2) for x in map(rational, (Fraction(1), *numbers))]
    return Style([sign * x for group in near for x in group for sign in (1, -1)])


def draw(rows: int, cols: int, style: Style, random: Random) -> Matrix:
    if style.low_rank and min(rows, cols) > 1:
        rank, full = random.randint(1, min(rows, cols) - 1), Style(style.pool)
        return draw(rows, rank, full, random) * draw(rank, cols, full, random)
    return fmpq_mat(rows, cols, random.choices(style.pool, k=rows * cols))


def _within(x: Real, operator: str, edge: fmpq) -> bool:
    return "=" in operator if x == edge else (x > edge) == (">" in operator)


def _one_hot(rows: int, cols: int, random: Random) -> Matrix:
    if min(rows, cols) == 1:
        return unit(rows, cols, random.randrange(rows * cols))
    return fmpq_mat([unit(1, cols, random.randrange(cols)).entries() for _ in range(rows)])


def _reflection(size: int, style: Style, random: Random) -> Matrix:
    normal = draw(size, 1, style, random)
    length = (normal.transpose() * normal)[0, 0]
    return identity(size) - normal * normal.transpose() * (2 / length) if length else identity(size)


def _projection(size: int, style: Style, random: Random) -> Matrix:
    """An orthogonal one. It is 0 or I only in the styles that draw zeros."""
    rank = random.randint(0, size) if 0 in style.pool else random.randint(1, max(1, size - 1))
    basis = orthonormal(size, rank, style, random)
    return basis * basis.transpose()


def orthonormal(rows: int, cols: int, style: Style, random: Random) -> Matrix:
    """Signed unit vectors, reflected: reflections are rational, and make up every orthogonal matrix."""
    result = fmpq_mat(rows, cols)
    for col, row in enumerate(random.sample(range(rows), cols)):
        result[row, col] = random.choice((1, -1)) if style.pool[0] < 0 or 0 in style.pool else 1
    for _ in range(0 if 0 in style.pool else min(cols, 3)):
        result = _reflection(rows, style, random) * result
    return result


def families(statements: Iterable[ex.Statement]) -> dict[str, Family]:
    """What the statements say about single symbols. These only guide the drawing: a sample is checked afterwards."""
    found: dict[str, Family] = {}

    def of(node: ex.Expr) -> Family:
        node = _bare(node)
        if isinstance(node, ex.Symbol):
            return found.setdefault(node.name, Family())
        if isinstance(node, ex.Entry) and _covers_all(node):
            return of(node.base)
        if isinstance(node, ex.Entry) and isinstance(_bare(node.base), ex.Symbol):
            return of(node.base).parts.setdefault(node, Family())
        return Family()

    for statement in statements:
        if isinstance(statement, ex.Property):
            if statement.kind in ("binary", "plus-minus") or not _has_index(statement.subject):
                of(statement.subject).kinds.add(statement.kind)
            continue
        lhs, rhs, operator = _bare(statement.lhs), _bare(statement.rhs), statement.operator
        for left, right, facing in ((lhs, rhs, operator), (rhs, lhs, _MIRRORED.get(operator, operator))):
            edge = constant(right)
            if facing == "=" and (known := _equation_kind(left, right)):
                found.setdefault(known[0], Family()).kinds.add(known[1])
            elif edge is not None and facing in _MIRRORED:
                of(left).bounds.append((facing, rational(edge)))
            elif edge == 0 and facing in ("succ", "succeq") and left is lhs and not _has_index(left):
                of(left).kinds.add("positive definite" if facing == "succ" else "positive semidefinite")
    return found


def _bare(node: ex.Expr) -> ex.Expr:
    return _bare(node.value) if isinstance(node, ex.Named) else node


def _has_index(node: ex.Expr) -> bool:
    return not isinstance(_bare(node), ex.Symbol)


def _covers_all(entry: ex.Entry) -> bool:
    """Whether its free indices run over all entries, which those of Aᵢᵢ and of x₂ … xₙ do not."""
    along = [(place, size) for place, size in zip((entry.row, entry.col), entry.base.shape, strict=True) if place]
    is_full = all(place.index and place.index.size == size for place, size in along)
    return is_full and len({place.index for place, _ in along}) == len(along)


def _equation_kind(left: ex.Expr, right: ex.Expr) -> tuple[str, str] | None:
    """The equations that are quadratic, so that they cannot be solved for, but have a known construction."""
    is_one = isinstance(right, ex.Identity) or (right.shape.is_scalar and constant(right) == 1)
    match left:
        case ex.Mul(factors=(ex.Transpose(arg=ex.Symbol(name=name) as a), b)) if a == b and is_one:
            return name, "columns"
        case ex.Mul(factors=(ex.Symbol(name=name) as a, ex.Transpose(arg=b))) if a == b and is_one:
            return name, "rows"
        case ex.Dot(left=ex.Symbol(name=name) as a, right=b) if a == b and is_one:
            return name, "columns"
        case ex.Norm(arg=ex.Symbol(name=name)) | ex.Power(base=ex.Norm(arg=ex.Symbol(name=name))) if is_one:
            return name, "columns"
        case ex.Mul(factors=(ex.Symbol(name=name) as a, b)) if a == b == right:
            return name, "projection"
        case ex.MatrixPower(base=ex.Symbol(name=name) as a, exponent=2) if a == right:
            return name, "projection"
        case ex.Transpose(arg=ex.Symbol(name=name) as a) if a == right:
            return name, "symmetric"
    return None
