"""Matrix expressions as formulas for one entry."""

from collections.abc import Callable, Collection
from fractions import Fraction

import sympy

from symreg import expr as e
from symreg.codegen import indexed, stable
from symreg.codegen.indexed import Delta, Item, Label, Pair, Shift, Term, diagonal_of, total, totals
from symreg.codegen.naming import CodeNames
from symreg.derivation.slopes import RELU_SLOPE
from symreg.errors import LimitError, SymregError
from symreg.expr import ONE, SCALAR, Dim, Expr

Axis = Label | None  # an axis of size 1 has no label

MOST_MATRIX_POWER = 32

_FUNCTIONS: dict[str, Callable[[Term], Term]] = {
    **{name: getattr(sympy, name) for name in ("exp", "sin", "cos", "tanh", "sinh", "cosh")},
    "log": stable.log,
    "loggamma": stable.LogGamma,
    "abs": stable.Abs,
    "sign": stable.Sign,
    "relu": stable.Relu,
    "sigmoid": stable.Sigmoid,
    "softplus": stable.Softplus,
}


class Lowering:
    """The matrices named in `diagonal` are stored as their diagonals."""

    def __init__(self, names: CodeNames, diagonal: Collection[str] = ()) -> None:
        self.names = names
        self._diagonal = diagonal
        self._indices: dict[e.Index, Axis] = {}

    def axis(self, size: Dim) -> Axis:
        return None if size == ONE else Label(self.names.size(size))

    def whole(self, node: Expr) -> tuple[Term, list[Label]]:
        """An entry at new labels, and those labels."""
        i, j = map(self.axis, node.shape)
        return self.entry(node, i, j), _present(i, j)

    def scalar(self, node: Expr) -> Term:
        return self.entry(node, None, None)

    def entry(self, node: Expr, i: Axis, j: Axis) -> Term:
        """A scalar stands for itself in every entry."""
        if node.shape == SCALAR:
            i = j = None
        match node:
            case e.Number(value):
                return sympy.Rational(value.numerator, value.denominator)
            case e.Pi():
                return sympy.pi
            case e.Size(size):
                return self.names.size(size)
            case e.Symbol(name):
                array = self.names.symbols[name]
                if i and j and name in self._diagonal:
                    return Delta(i, j) * Item(array, i)
                return Item(array, *_present(i, j)) if i or j else array
            case e.Named(name, args=(arg,)) if name == RELU_SLOPE:
                return stable.Sign(stable.Relu(self.entry(arg, i, j)))  # 0 at the kink, as autograd has it
            case e.Named(value=value) | e.Filled(value=value):
                return self.entry(value, i, j)
            case e.Identity():
                return _delta(i, j)
            case e.Add(terms):
                return stable.add(self.entry(term, i, j) for term in terms)
            case e.Neg(arg):
                return -self.entry(arg, i, j)
            case e.Mul(factors):
                return self._product(factors, i, j)
            case e.Hadamard(left, right):
                return stable.times(self.entry(left, i, j), self.entry(right, i, j))
            case e.Div(top, bottom):
                return stable.times(self.entry(top, i, j), stable.power(self.entry(bottom, i, j), -sympy.S.One))
            case e.Power(base, exponent):
                return stable.power(self.entry(base, i, j), self.scalar(exponent))
            case e.Apply(function, arg):
                if function not in _FUNCTIONS:
                    return self.entry(e.DEFINITIONS[function](arg), i, j)
                return _FUNCTIONS[function](self.entry(arg, i, j))
            case e.Transpose(arg):
                return self.entry(arg, j, i)
            case e.Dot(left, right):
                inner, along = self.whole(e.Hadamard(left, right))
                return totals(along[::-1], inner)
            case e.Norm(arg, order):
                inner, along = self.whole(arg)
                if not along:
                    return stable.Abs(inner)
                return totals(along[::-1], stable.Abs(inner) ** order) ** sympy.Rational(1, order)
            case e.Trace(arg):
                k = self.axis(arg.shape.rows)
                return total(k, self.entry(arg, k, k))
            case e.Diag(arg):
                if not arg.shape.is_vector:
                    return self.entry(arg, i, i)
                return _delta(i, j) * self._along(arg, i)
            case e.Det(arg):
                return self._determinant(arg)
            case e.Inverse(arg):
                return self._matrix_power(arg, Fraction(-1), i, j)
            case e.MatrixPower(base, exponent):
                return self._matrix_power(base, exponent, i, j)
            case e.Entry(base, row, col):
                (a, row_link), (b, col_link) = (
                    self._place(row, base.shape.rows, i),
                    self._place(col, base.shape.cols, j),
                )
                return _linked(self.entry(base, a, b), row_link, col_link)
            case e.Sum(index, body) | e.Product(index, body):
                k = self.axis(index.size)
                inner = self._under({index: k}, body, i, j)
                return indexed.Product.over([k], inner) if k and isinstance(node, e.Product) else total(k, inner)
            case e.Build(row, col, body):
                return self._under({index: axis for index, axis in ((row, i), (col, j)) if index}, body, None, None)
            case e.Block(rows):
                return self._blocks(rows, i, j)
            case e.Vec(arg):
                b, a, link = self._paired(i, arg.shape.cols, arg.shape.rows)
                return _linked(self.entry(arg, a, b), link)
            case e.Kron(left, right):
                a, c, row_link = self._paired(i, left.shape.rows, right.shape.rows)
                b, d, col_link = self._paired(j, left.shape.cols, right.shape.cols)
                return _linked(self.entry(left, a, b) * self.entry(right, c, d), row_link, col_link)
        raise SymregError("a derivative that is evaluated at a point cannot be computed: write it out")

    def _along(self, vector: Expr, k: Axis) -> Term:
        return self.entry(vector, None, k) if vector.shape.rows == ONE else self.entry(vector, k, None)

    def _under(self, bound: dict[e.Index, Axis], body: Expr, i: Axis, j: Axis) -> Term:
        outer = self._indices
        self._indices = outer | bound
        inner = self.entry(body, i, j)
        self._indices = outer
        return inner

    def _product(self, parts: tuple[Expr, ...], i: Axis, j: Axis) -> Term:
        if len(parts) == 1:
            return self.entry(parts[0], i, j)
        left, right = e.Mul(parts[:-1]), parts[-1]
        if SCALAR in (left.shape, right.shape):
            return stable.times(self.entry(left, i, j), self.entry(right, i, j))
        k = self.axis(right.shape.rows)
        return total(k, stable.times(self.entry(left, i, k), self.entry(right, k, j)))

    def _determinant(self, matrix: Expr) -> Term:
        inner, along = self.whole(matrix)
        if not along:
            return inner
        diagonal = diagonal_of(inner, *along)
        return indexed.Det.over(along, inner) if diagonal is None else indexed.Product.over(along[:1], diagonal)

    def _matrix_power(self, matrix: Expr, exponent: Fraction, i: Axis, j: Axis) -> Term:
        inner, along = self.whole(matrix)
        times = sympy.Rational(exponent.numerator, exponent.denominator)
        if not (i and j):
            return stable.power(inner, times)
        if (diagonal := diagonal_of(inner, *along)) is not None:
            return Delta(i, j) * stable.power(diagonal.xreplace({along[0]: i}), times)
        if abs(exponent) > MOST_MATRIX_POWER:
            raise LimitError(f"the limit on the power of a matrix is {MOST_MATRIX_POWER}")
        if exponent == -1:
            return indexed.Inverse.over(along, inner, i, j)
        if exponent == Fraction(1, 2):
            return indexed.Root.over(along, inner, i, j)
        step = matrix if exponent.denominator == 1 else e.MatrixPower(matrix, Fraction(1, 2))
        repeated = (e.Inverse(step) if exponent < 0 else step,) * abs(exponent.numerator)
        return self._product(repeated, i, j) if repeated else Delta(i, j)

    def _place(self, position: e.Position | None, size: Dim, whole: Axis) -> tuple[Axis, "Link"]:
        """The label at which to read an axis of the base, and what ties it to the position."""
        if position is None or size == ONE:
            return (whole if position is None else None), _UNLINKED
        index, offset = position
        if index and index not in self._indices:
            self._indices[index] = self.axis(index.size)
        small = self._indices[index] if index else None
        if index and index.size == size:
            return small, _UNLINKED
        big = Label(self.names.size(size))
        return big, (Shift(sympy.Integer(offset), big, *_present(small)), [big])

    def _paired(self, k: Axis, slow: Dim, fast: Dim) -> tuple[Axis, Axis, "Link"]:
        if ONE in (slow, fast):
            return (None, k, _UNLINKED) if slow == ONE else (k, None, _UNLINKED)
        a, b = self.axis(slow), self.axis(fast)
        return a, b, (Pair(k, a, b), _present(a, b))

    def _blocks(self, rows: tuple[tuple[Expr, ...], ...], i: Axis, j: Axis) -> Term:
        def strips(big: Axis, sizes: list[Dim]) -> list[tuple[Axis, Link]]:
            if len(sizes) == 1:
                return [(big, _UNLINKED)]
            starts = [sympy.Add(*map(self.names.size, sizes[:place])) for place in range(len(sizes))]
            smalls = [_present(self.axis(size)) for size in sizes]
            return [
                (small[0] if small else None, (Shift(start, big, *small), small))
                for start, small in zip(starts, smalls, strict=True)
            ]

        down, across = strips(i, [row[0].shape.rows for row in rows]), strips(j, [top.shape.cols for top in rows[0]])
        return sympy.Add(
            *(
                _linked(self.entry(block, a, b), row_link, col_link)
                for row, (a, row_link) in zip(rows, down, strict=True)
                for block, (b, col_link) in zip(row, across, strict=True)
            )
        )


# A factor that ties the labels of a part to those of the whole, and the labels to sum over.
Link = tuple[Term, list[Label]]
_UNLINKED: Link = (sympy.S.One, [])


def _linked(term: Term, *links: Link) -> Term:
    for tie, along in links:
        term = totals(along, term * tie)
    return term


def _present(*axes: Axis) -> list[Label]:
    return [axis for axis in axes if axis]


def _delta(i: Axis, j: Axis) -> Term:
    return Delta(i, j) if i and j else sympy.S.One
