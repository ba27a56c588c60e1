"""A normal form written back in matrix notation. It is a suggestion, to be proved before it is shown."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import reduce

from symreg import expr as e
from symreg.expr import Claim, Expr, Position, Property, Relation, Statement
from symreg.kernel.axes import Place
from symreg.kernel.certificates import Checker
from symreg.kernel.derivatives import Eliminator
from symreg.kernel.forms import Form, OutOfReachError, Term, absolute
from symreg.kernel.naming import Factor, Indices, Rational
from symreg.kernel.problem import Problem
from symreg.verify.proving import BUDGET
from symreg.verify.search.matching import opened
from symreg.verify.search.rewriting import Rules

_ALL_THERE_IS = "whole"  # marks the diagonal of a matrix that has nothing off it


def simplified(expr: Expr, assumptions: Sequence[Statement] = ()) -> Expr | None:
    """`expr` with derivatives taken, expanded and collected; None if matrix notation cannot say it."""
    kept = tuple(item for item in assumptions if isinstance(item, Property) or item.operator != "=")
    # Written this way round, the moment is replaced by its value and not the other way.
    moments = (item for item in assumptions if isinstance(item, Relation) and item.operator == "=" and _has_mean(item))
    kept += tuple(Relation("=", e.Add((each.rhs, e.Neg(each.lhs))), e.filled(0, each.lhs.shape)) for each in moments)
    try:
        problem = Problem(Claim(Relation("=", expr, e.filled(0, expr.shape)), kept), BUDGET // 4)
        bound = tuple((index, _only_place(problem, index.size)) for index in e.free_indices(expr))
        row, col = (_only_place(problem, size) for size in expr.shape)
        form = problem.normaliser.entry(problem.conclusion.sides[0], row, col, bound)
        writer = _Writer(problem, {place[1][0]: Position(index) for index, place in bound})
        writer.written = dict(_single_atoms(problem, expr))
        result = writer.form(Rules(Checker(problem)).reduce(form)[0], row[1] + col[1])
    except (OutOfReachError, RecursionError):
        return None
    symmetric = problem.normaliser.symmetric | problem.normaliser.diagonal
    return _without_idle_transposes(result if result.shape == expr.shape else _transposed(result), symmetric)


def _has_mean(statement: Statement) -> bool:
    return any(isinstance(node, e.Expectation) for node in e.walk(*statement.sides))


def _single_atoms(problem: Problem, expr: Expr) -> Iterator[tuple[int, Expr]]:
    """The atoms of unknown functions and of moments, each with a part that is written as just that atom."""
    eliminate = Eliminator(problem.algebra.spend)
    for node in e.walk(expr):
        for part in (
            [node] if isinstance(node, e.Expectation) else [node, *slopes(node)] if is_unknown_call(node) else []
        ):
            if not e.free_indices(part):
                row, col = (_only_place(problem, size) for size in part.shape)
                match list(problem.normaliser.entry(eliminate(part), row, col).items()):
                    case [((((head, indices, 1),), ()), 1)] if sorted(indices) == sorted(row[1] + col[1]):
                        is_turned = indices != row[1] + col[1] or (col[1] and not row[1])
                        yield head, e.Transpose(part) if is_turned else part


def is_unknown_call(node: Expr) -> bool:
    if not isinstance(node, e.Named) or len(node.args) != 1:
        return False
    inner = node.value.body if isinstance(node.value, e.Build) else node.value
    return isinstance(inner.body if isinstance(inner, e.At) else inner, e.Call | e.Derivative) and any(
        isinstance(part, e.Call) for part in e.walk(inner)
    )


def slopes(call: Expr) -> Iterator[Expr]:
    """The first and second derivative of an unknown function, at the argument of this call of it."""
    assert isinstance(call, e.Named)
    (argument,), look = call.args, call.look or e.Look(call.name)
    variable = e.Symbol("u#", argument.shape, e.Look("u"))
    value = e.transformed(call, lambda part: variable if part == argument else part)
    is_entrywise = call.shape == argument.shape and (call.shape.is_scalar or isinstance(call.value, e.Build))
    for order in (1, 2):
        if is_entrywise:
            value = e.Derivative(value if value.shape.is_scalar else e.Dot(e.filled(1, value.shape), value), variable)
            primed = look._replace(sup=look.sup + "′" * order)
            yield e.Named(call.name + "′" * order, e.At(value, variable, argument), (argument,), look=primed)
        elif value.shape.is_scalar or (value.shape.is_vector and argument.shape.is_vector):
            value = e.Derivative(value, variable)
            yield e.At(value, variable, argument)


def _without_idle_transposes(node: Expr, symmetric: set[str]) -> Expr:
    if isinstance(node, e.Transpose) and isinstance(node.arg, e.Symbol) and node.arg.name in symmetric:
        return node.arg
    return e.map_children(node, lambda child: _without_idle_transposes(child, symmetric))


def _only_place(problem: Problem, size: e.Dim) -> Place:
    place, *others = problem.normaliser.axes.places(size)
    if others or len(place[1]) > 1:
        raise OutOfReachError("blocks are not written back")
    return place


@dataclass(eq=False)
class _Piece:
    """A scalar, a column or a matrix, and the index along each of its axes."""

    expr: Expr
    indices: Indices

    def along(self, indices: Indices) -> Expr:
        return self.expr if indices == self.indices else _transposed(self.expr)

    def other(self, index: int) -> Indices:
        return tuple(own for own in self.indices if own != index)


class _Writer:
    def __init__(self, problem: Problem, outer: dict[int, Position]) -> None:
        self.algebra, self.matrices, self.outer = problem.algebra, problem.normaliser.matrices, outer
        self.written: dict[int, Expr] = {}
        self.outer |= {index: Position(None, offset) for (_, offset), index in self.algebra.literals.items()}

    def form(self, form: Form, axes: Indices) -> Expr:
        shape = e.shape(*(self.algebra.range_of[index] for index in axes)) if axes else e.SCALAR
        ordered = sorted(form.items(), key=lambda item: item[1] < 0)
        terms = [(self._term(term, absolute(number), axes, shape), number) for term, number in ordered]
        signed = [term if number > 0 else e.Neg(term) for term, number in terms]
        return e.filled(0, shape) if not signed else signed[0] if len(signed) == 1 else e.Add(tuple(signed))

    def _term(self, term: Term, number: Rational, axes: Indices, shape: e.Shape) -> Expr:
        factors, summed = opened(self.algebra, term)
        factors = self._with_whole_roots(factors)
        above: list[Expr] = [e.number(number.numerator)] * (number.numerator != 1)
        below: list[Expr] = [e.number(number.denominator)] * (number.denominator != 1)
        pieces = []
        for head, indices, power in factors:
            if power < 0 and all(index in self.outer for index in indices):
                below.append(self._piece((head, indices, -power)).expr)
            elif head > 0 or set(indices) != set(axes):
                pieces.append(self._piece((head, indices, power)))
        for index in sorted(summed, key=lambda index: sum(index in piece.indices for piece in pieces)):
            pieces = self._contracted(pieces, index)
        above += [piece.expr for piece in pieces if not piece.indices]
        scalar = [e.Div(_product(above), _product(below))] if below else above
        diagonal = any(head < 0 and set(indices) == set(axes) for head, indices, _ in factors)
        rest = _assembled([piece for piece in pieces if piece.indices], axes, shape, diagonal)
        return _product(scalar + rest)

    def _with_whole_roots(self, factors: list[Factor]) -> list[Factor]:
        """The kernel writes 1/√u as √u/u; people do not."""
        heads = self.algebra.heads
        for root in [factor for factor in factors if heads[factor[0]].kind == "abs" and heads[factor[0]].detail == 1]:
            for base in factors:
                if heads[base[0]].kind == "base" and (heads[base[0]].argument, base[1]) == (
                    heads[root[0]].argument,
                    root[1],
                ):
                    factors = [f for f in factors if f not in (root, base)] + [(root[0], root[1], root[2] + base[2])]
        return factors

    def _piece(self, factor: Factor) -> _Piece:
        head, indices, power = factor
        axes = tuple(dict.fromkeys(index for index in indices if index not in self.outer))
        about = self.algebra.heads[head]
        if len(axes) > 2:
            raise OutOfReachError("more than two axes")
        if about.kind == "exp":
            inner = {term: number * power for term, number in self.algebra.argument(head, indices).items()}
            return _Piece(e.Apply("exp", self.form(inner, axes)), axes)
        if about.kind in ("base", "abs", "log", "sin", "cos"):
            value = self.form(self.algebra.argument(head, indices), axes)
            if about.kind == "abs" and about.detail:
                value = value if about.detail == 1 else e.Neg(value)
            elif about.kind != "base":
                value = e.Apply(about.kind, value)
        else:
            value = self._indexed(self._whole(head), indices)
        return _Piece(_raised(value, power), axes)

    def _whole(self, head: int) -> Expr:
        about = self.algebra.heads[head]
        if head in self.written:
            return self.written[head]
        match about.kind, about.detail:
            case "size", str(name):
                return e.Size(e.dim(name))
            case "pi", _:
                return e.Pi()
            case "delta", _:
                return e.Identity(about.ranges[0])
            case "symbol" | "diagonal", (e.Symbol() as symbol, 0, 0) if not symbol.name.startswith(
                "#"
            ):  # the kernel's own
                value = e.Diag(symbol, style=_ALL_THERE_IS) if about.kind == "diagonal" else symbol
                if about.ranges == tuple(size for size in value.shape if size != e.ONE):
                    return value if value.shape.rows != e.ONE or value.shape.is_scalar else e.Transpose(value)
            case "inverse" | "det", (key, *_):
                square = self.matrices.squares[key]
                axes = square.rows[0][1] + square.cols[0][1]
                if len(square.rows) == 1 and len(axes) == 2 and not square.outer:
                    matrix = self.form(square.blocks[0, 0], axes)
                    if about.kind == "det":
                        return e.Det(matrix)
                    return _transposed(e.Inverse(matrix)) if square.flipped else e.Inverse(matrix)
        raise OutOfReachError("this atom is not written back")

    def _indexed(self, value: Expr, indices: Indices) -> Expr:
        positions = [self.outer.get(index) for index in indices]
        if any(positions):
            entry = e.Entry(value, positions[0], positions[1] if len(positions) == 2 else None)
            return entry if entry.shape.cols == e.ONE else e.Transpose(entry)
        return e.Diag(value) if len(indices) == 2 and indices[0] == indices[1] else value

    def _contracted(self, pieces: list[_Piece], index: int) -> list[_Piece]:
        vectors = [piece.expr for piece in pieces if piece.indices == (index,)]
        matrices = [piece for piece in pieces if index in piece.indices and len(piece.indices) == 2]
        rest = [piece for piece in pieces if index not in piece.indices]
        while len(matrices) > 2:
            first, second = _alike(matrices)
            merged = _Piece(e.Hadamard(first.expr, second.along(first.indices)), first.indices)
            matrices = [merged, *(piece for piece in matrices if piece not in (first, second))]
        ones = e.filled(1, e.shape(self.algebra.range_of[index]))
        if not matrices:
            if len(vectors) == 1 and isinstance(vectors[0], e.Diag):
                return [*rest, _Piece(e.Trace(vectors[0].arg), ())]
            if isinstance(vectors[0], e.Power) and vectors[0].exponent == e.number(2):
                vectors[:1] = [vectors[0].base] * 2
            left = vectors.pop(0) if len(vectors) > 1 else ones
            return [*rest, _Piece(_product([_transposed(left), reduce(e.Hadamard, vectors)]), ())]
        start = matrices[0].other(index)
        left = matrices[0].along((*start, index))
        if len(matrices) == 1:
            return [*rest, _Piece(_product([left, reduce(e.Hadamard, vectors or [ones])]), start)]
        end = matrices[1].other(index)
        middle = [_diagonal(reduce(e.Hadamard, vectors))] if vectors else []
        product = _product([left, *middle, matrices[1].along((index, *end))])
        return [*rest, _Piece(e.Diag(product), start) if start == end else _Piece(product, start + end)]


def _alike(matrices: list[_Piece]) -> tuple[_Piece, _Piece]:
    for at, first in enumerate(matrices):
        for second in matrices[at + 1 :]:
            if set(first.indices) == set(second.indices):
                return first, second
    raise OutOfReachError("three matrices share an index")


def _assembled(pieces: list[_Piece], axes: Indices, shape: e.Shape, diagonal: bool) -> list[Expr]:
    """The factors of what depends on the row and the column."""
    sides = [[piece.expr for piece in pieces if piece.indices == (axis,)] for axis in axes]
    matrices = [piece.along(axes) for piece in pieces if len(piece.indices) == 2]
    if diagonal:
        vectors = sides[0] + sides[1]
        return [_diagonal(reduce(e.Hadamard, vectors)) if vectors else e.Identity(shape.rows)]
    if matrices:
        left, right = ([_diagonal(reduce(e.Hadamard, side))] if side else [] for side in sides)
        return [*left, reduce(e.Hadamard, matrices), *right]
    columns = [
        reduce(e.Hadamard, side or [e.filled(1, e.shape(size))]) for side, size in zip(sides, shape, strict=False)
    ]
    return columns[:1] + [_transposed(column) for column in columns[1:]]


def _raised(value: Expr, power: Rational) -> Expr:
    if power < 0:
        return e.Div(e.number(1), _raised(value, -power))
    match value:
        case e.Mul((e.Transpose(vector), other)) if vector == other and power.denominator == 2:
            return _raised(e.Norm(vector), 2 * power)
    return value if power == 1 else e.Power(value, e.number(power), style="sqrt" if power == Fraction(1, 2) else "")


def _diagonal(vector: Expr) -> Expr:
    return e.children(vector)[0] if vector.style == _ALL_THERE_IS else e.Diag(vector)


def _product(factors: list[Expr]) -> Expr:
    flat: list[Expr] = []
    for factor in factors:
        is_chain = isinstance(factor, e.Mul) and (len(factors) == 1 or not factor.shape.is_scalar)
        flat += e.children(factor) if is_chain else [factor]
    return e.number(1) if not flat else flat[0] if len(flat) == 1 else e.Mul(tuple(flat))


def _transposed(node: Expr) -> Expr:
    match node:
        case e.Transpose():
            return node.arg
        case e.Mul():
            return e.Mul(tuple(_transposed(factor) for factor in reversed(node.factors)))
    symmetric = (
        node.shape.is_scalar or isinstance(node, e.Identity) or (isinstance(node, e.Diag) and node.shape.is_square)
    )
    return node if symmetric else e.Transpose(node)
