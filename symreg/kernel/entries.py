"""The normal form of each entry of an expression that has no derivatives left in it."""

from collections.abc import Callable, Hashable
from fractions import Fraction
from functools import reduce
from typing import Any

from symreg import expr as e
from symreg.expr import ONE, Dim, Expr, Index, Position
from symreg.kernel import determinants
from symreg.kernel.axes import ONLY, Axes, Place, pairs_in, sums_in
from symreg.kernel.calls import called
from symreg.kernel.derivatives import BOUND, UNVOUCHED, Slope
from symreg.kernel.expectations import Expectations
from symreg.kernel.forms import UNIT, Form, Head, OutOfReachError, add, constant, scale, subtract
from symreg.kernel.integrals import Integrals
from symreg.kernel.matrices import Entries, Matrices, Square
from symreg.kernel.scalars import Scalars
from symreg.kernel.signs import NONNEGATIVE, NONZERO, POSITIVE, Sign

# The place of each index, and the head of each variable of integration. The innermost come last.
Bindings = tuple[tuple[Index | str, Place], ...]


class Normaliser:
    def __init__(self, scalars: Scalars, axes: Axes) -> None:
        self.scalars, self.signs, self.algebra, self.axes = scalars, scalars.signs, scalars.algebra, axes
        self.matrices = Matrices(scalars, axes)
        self.expectations, self.integrals = Expectations(scalars), Integrals(scalars)
        self.symmetric: set[str] = set()
        self.diagonal: set[str] = set()
        self.semidefinite: set[Hashable] = set()
        # What the author wrote may be taken to be defined. What a search proposes may not.
        self.authored = True
        self.simplify: Callable[[Form], Form] = lambda form: form
        self.memo: dict[tuple[int, Bindings], tuple[Expr, Entries]] = {}

    def entry(self, node: Expr, row: Place = ONLY, col: Place = ONLY, bound: Bindings = ()) -> Form:
        self.algebra.spend(1)
        return _RULES[type(node)](self, node, row, col, bound)

    def entries(self, node: Expr, bound: Bindings) -> Entries:
        return lambda row, col: self.entry(node, row, col, bound)

    def each_entry(self, node: Expr, bound: Bindings) -> list[tuple[Form, tuple[int, ...]]]:
        """The form of each block, with the variables that run over it."""
        rows, cols = self.axes.places(node.shape.rows), self.axes.places(node.shape.cols)
        return [(self.entry(node, row, col, bound), row[1] + col[1]) for row in rows for col in cols]

    def _total(self, forms: list[tuple[Form, tuple[int, ...]]]) -> Form:
        return add(*[self.algebra.sum_over(form, indices) for form, indices in forms])

    def _domain(self, form: Form, sign: Sign) -> Form:
        if self.authored:
            self.signs.assume(form, sign)
        return form

    def _inner(self, node: Expr, row: Place, col: Place, bound: Bindings) -> Form:
        """An entry that goes inside an atom, where facts can no longer reach it."""
        if node.shape.is_scalar:
            row = col = ONLY
        return self.simplify(self.entry(node, row, col, bound))

    def _once(self, node: Expr, bound: Bindings, make: Callable[[], Entries]) -> Entries:
        key = id(node), bound
        if key not in self.memo:
            self.memo[key] = node, make()
        return self.memo[key][1]

    def square(self, node: Expr, bound: Bindings) -> Square:
        return self.matrices.square(lambda row, col: self._inner(node, row, col, bound), node.shape.rows)

    def _symbol(self, node: e.Symbol, row: Place, col: Place, bound: Bindings) -> Form:
        if node.name.startswith(BOUND):
            if (variable := dict(bound).get(node.name)) is None:
                raise OutOfReachError("a variable outside its integral")
            return self.matrices.block_entry(("variable", self.integrals.names[variable[0]]), row, col, False)
        if node.name in self.diagonal:
            entry = self.matrices.block_entry(("diagonal", node), row, ONLY, False)
            return self.algebra.multiply(self.matrices.identity(row, col), entry)
        return self.matrices.block_entry(("symbol", node), row, col, node.name in self.symmetric)

    def _pi(self, node: e.Pi, row: Place, col: Place, bound: Bindings) -> Form:
        return self.algebra.factor(self.algebra.intern("pi", Head("pi", ())))

    def _mul(self, node: e.Mul, row: Place, col: Place, bound: Bindings) -> Form:
        parts, chain = [], []
        for factor in node.factors:
            if factor.shape.is_scalar:
                parts.append(self.entry(factor, ONLY, ONLY, bound))
                continue
            chain.append(factor)
            if chain[0].shape.rows == ONE == factor.shape.cols:
                parts.append(self._chain(chain, ONLY, ONLY, bound))
                chain = []
        if chain:
            parts.append(self._chain(chain, row, col, bound))
        return self.algebra.multiply(*parts)

    def _chain(self, chain: list[Expr], row: Place, col: Place, bound: Bindings) -> Form:
        reached: list[tuple[Place, Form]] = []
        for count, factor in enumerate(chain, 1):
            ends = [col] if count == len(chain) else self.axes.places(factor.shape.cols)
            if count == 1:
                reached = [(end, self.entry(factor, row, end, bound)) for end in ends]
                continue
            steps = [
                [(self.algebra.multiply(form, self.entry(factor, at, end, bound)), at[1]) for at, form in reached]
                for end in ends
            ]
            reached = [(end, self._total(step)) for end, step in zip(ends, steps, strict=True)]
        return reached[0][1]

    def _div(self, node: e.Div, row: Place, col: Place, bound: Bindings) -> Form:
        top = self.entry(node.top, *((ONLY, ONLY) if node.top.shape.is_scalar else (row, col)), bound)
        bottom = self._domain(self._inner(node.bottom, row, col, bound), NONZERO)
        return self.algebra.multiply(top, self.scalars.power(bottom, -1))

    def _power(self, node: e.Power, row: Place, col: Place, bound: Bindings) -> Form:
        base, exponent = self._inner(node.base, row, col, bound), self.entry(node.exponent, ONLY, ONLY, bound)
        if exponent.keys() <= {UNIT}:
            power = exponent.get(UNIT, 0)
            if power < 0 or power.denominator > 1:
                self._domain(base, Sign(int(power.denominator > 1), power < 0))
            return self.scalars.power(base, power)
        if self.scalars.is_whole(exponent):
            return self.scalars.whole_power(base, exponent)
        logarithm = self.scalars.log(self._domain(base, POSITIVE))
        return self.scalars.exp(self.algebra.multiply(exponent, logarithm))

    def _count(self, node: e.Count, row: Place, col: Place, bound: Bindings) -> Form:
        index, offset = node.place
        if index is None:
            return constant(offset)
        part, indices = dict(bound)[index]
        axis = self.axes(index.size)
        if indices[1:]:
            raise OutOfReachError("the number of a pair")
        before = [self.algebra.size(reduce(Dim.times, sizes, ONE)) for sizes in axis[:part]]
        own = self.algebra.intern(("count", axis[part]), Head("count", axis[part]))
        return add(constant(offset), *before, self.algebra.factor(own, indices) if indices else {})

    def _apply(self, node: e.Apply, row: Place, col: Place, bound: Bindings) -> Form:
        form = self._inner(node.arg, row, col, bound)
        match node.function:
            case "exp":
                for _, term in signed_terms(node.arg, 1) if self.authored else ():
                    if isinstance(term, e.Apply) and term.function == "log":  # of u > 0, and exp gives back |u|
                        inside = self._inner(term.arg, row, col, bound)
                        self.scalars.state(subtract(inside, self.scalars.magnitude(inside)))
                return self.scalars.exp(form)
            case "log":
                return self.scalars.log(self._domain(form, POSITIVE))
            case "abs":
                return self.scalars.magnitude(form)
            case "signum":
                return self.scalars.signum(form)
            case "loggamma":
                return self.scalars.log_gamma(self._domain(form, POSITIVE))
            case "digamma" | "trigamma":
                return self.algebra.factor(*self.algebra.atom(node.function, form))
        return self.scalars.sine_and_cosine(form)[("sin", "cos").index(node.function)]

    def _norm(self, node: e.Norm, row: Place, col: Place, bound: Bindings) -> Form:
        if node.order == 1:
            return self._total(self.each_entry(e.Apply("abs", node.arg), bound))
        square = self._inner(e.Dot(node.arg, node.arg), ONLY, ONLY, bound)
        self.signs.assume(square, NONNEGATIVE)
        return self.scalars.power(square, Fraction(1, 2))

    def _dot(self, node: e.Dot, row: Place, col: Place, bound: Bindings) -> Form:
        return self._total(self.each_entry(e.Hadamard(node.left, node.right), bound))

    def _hadamard(self, node: e.Hadamard, row: Place, col: Place, bound: Bindings) -> Form:
        left = self.entry(node.left, row, col, bound)
        return self.algebra.multiply(left, left if node.right is node.left else self.entry(node.right, row, col, bound))

    def _trace(self, node: e.Trace, row: Place, col: Place, bound: Bindings) -> Form:
        return self._total(
            [(self.entry(node.arg, at, at, bound), at[1]) for at in self.axes.places(node.arg.shape.rows)]
        )

    def _diag(self, node: e.Diag, row: Place, col: Place, bound: Bindings) -> Form:
        if not node.arg.shape.is_vector:
            return self.entry(node.arg, row, row, bound)
        along = (row, ONLY) if node.arg.shape.cols == ONE else (ONLY, row)
        return self.algebra.multiply(self.matrices.identity(row, col), self.entry(node.arg, *along, bound))

    def _kron(self, node: e.Kron, row: Place, col: Place, bound: Bindings) -> Form:
        rows, cols = (self.axes.within_pair(at, *pair) for at, pair in zip((row, col), pairs_in(node), strict=True))
        left, right = self.entry(node.left, rows[0], cols[0], bound), self.entry(node.right, rows[1], cols[1], bound)
        return self.algebra.multiply(left, right)

    def _vec(self, node: e.Vec, row: Place, col: Place, bound: Bindings) -> Form:
        inner_col, inner_row = self.axes.within_pair(row, *pairs_in(node)[0])
        return self.entry(node.arg, inner_row, inner_col, bound)

    def _block(self, node: e.Block, row: Place, col: Place, bound: Bindings) -> Form:
        (a, row), (b, col) = (self.axes.within_sum(*pair) for pair in zip((row, col), sums_in(node), strict=True))
        return self.entry(node.rows[a][b], row, col, bound)

    def _place(self, position: Position, size: Dim, bound: Bindings) -> Place:
        if position.index is None:
            return self.axes.fixed(position.offset, size)
        place = dict(bound)[position.index]
        return place if position.index.size == size else self.axes.shifted(place, position, size)

    def _entry(self, node: e.Entry, row: Place, col: Place, bound: Bindings) -> Form:
        positions = (node.row, node.base.shape.rows), (node.col, node.base.shape.cols)
        if _is_free_symbol(node.base) and not all(self.axes.can_shift(*each) for each in positions):
            # The axis is cut in another way, so these entries are taken for an unknown of their own.
            ranges = tuple(p and (p.index and p.index.size, p.offset) for p, _ in positions)
            row, col = (
                at if p is None else dict(bound)[p.index] if p.index else ONLY
                for (p, _), at in zip(positions, (row, col), strict=True)
            )
            return self.matrices.block_entry(("view", (node.base, ranges)), row, col, False)
        row = self._place(node.row, node.base.shape.rows, bound) if node.row else row
        col = self._place(node.col, node.base.shape.cols, bound) if node.col else col
        return self.entry(node.base, row, col, bound)

    def _sum(self, node: e.Sum, row: Place, col: Place, bound: Bindings) -> Form:
        places = self.axes.places(node.index.size)
        return self._total([(self.entry(node.body, row, col, (*bound, (node.index, at))), at[1]) for at in places])

    def _product(self, node: e.Product, row: Place, col: Place, bound: Bindings) -> Form:
        places = self.axes.places(node.index.size)
        factors = [(self._inner(node.body, ONLY, ONLY, (*bound, (node.index, at))), at[1]) for at in places]
        return self.algebra.multiply(*(self.scalars.product_over(*factor) for factor in factors))

    def _build(self, node: e.Build, row: Place, col: Place, bound: Bindings) -> Form:
        more = [(index, at) for index, at in ((node.row, row), (node.col, col)) if index]
        return self.entry(node.body, ONLY, ONLY, (*bound, *more))

    def _inverse(self, node: e.Inverse, row: Place, col: Place, bound: Bindings) -> Form:
        return self._once(node, bound, lambda: self._invert(node, bound))(row, col)

    def _invert(self, node: e.Inverse, bound: Bindings) -> Entries:
        matrix = self.square(node.arg, bound)
        if node.style != UNVOUCHED:
            for form in self.matrices.must_not_vanish(matrix):
                self._domain(form, NONZERO)
        return self.matrices.inverse(matrix)

    def _matrix_power(self, node: e.MatrixPower, row: Place, col: Place, bound: Bindings) -> Form:
        return self._once(node, bound, lambda: self._raise(node, bound))(row, col)

    def _raise(self, node: e.MatrixPower, bound: Bindings) -> Entries:
        if node.exponent == Fraction(1, 2):
            matrix = self.square(node.base, bound)
            if not self.authored and matrix.fingerprint not in self.semidefinite:
                raise OutOfReachError("this may have no root")
            self.semidefinite.add(matrix.fingerprint)
            return self.matrices.root(matrix)
        if node.exponent.denominator > 2:
            raise OutOfReachError("a matrix root other than the square root")
        base = node.base if node.exponent.denominator == 1 else e.MatrixPower(node.base, Fraction(1, 2))
        self.algebra.spend(abs(node.exponent.numerator))
        factors = (base if node.exponent > 0 else e.Inverse(base),) * abs(node.exponent.numerator)
        return self.entries(e.Mul(factors) if factors else e.Identity(node.shape.rows), bound)

    def _det(self, node: e.Det, row: Place, col: Place, bound: Bindings) -> Form:
        whole = self.matrices.determinant(self.square(node.arg, bound))
        if (split := determinants.of_parts(node.arg)) is None:
            return whole
        value = self.entry(split, ONLY, ONLY, bound)
        self.scalars.equate(whole, value)
        return value

    def _whole_power(self, node: e.WholePower, row: Place, col: Place, bound: Bindings) -> Form:
        exponent = self.entry(node.exponent, ONLY, ONLY, bound)
        if not self.scalars.is_whole(exponent):
            raise OutOfReachError("a matrix to a power that may not be whole")
        return self._once(node, bound, lambda: self.matrices.whole_power(self.square(node.base, bound), exponent))(
            row, col
        )

    def _blocks(self, node: Expr, bound: Bindings) -> list[tuple[Place, Place, Form]]:
        rows, cols = self.axes.places(node.shape.rows), self.axes.places(node.shape.cols)
        return [(row, col, self._inner(node, row, col, bound)) for row in rows for col in cols]

    def _call(self, node: e.Call, row: Place, col: Place, bound: Bindings) -> Form:
        slopes = zip(node.by, node.along, strict=True) if isinstance(node, Slope) else ()
        directions = [(by, self._blocks(along, bound)) for by, along in slopes]
        return called(self.algebra, node.function, [self._blocks(arg, bound) for arg in node.args], directions)

    def _expectation(self, node: e.Expectation, row: Place, col: Place, bound: Bindings) -> Form:
        return self.expectations.of(self._inner(node.arg, row, col, bound), node, self.simplify)

    def _integral(self, node: e.Integral, row: Place, col: Place, bound: Bindings) -> Form:
        bounds = [self._inner(each, ONLY, ONLY, bound) for each in node.bounds]
        around = {place[0] for name, place in dict(bound).items() if name in e.symbols(node)}
        variable = self.integrals.variable(node, bounds, around)
        body = self._inner(node.body, row, col, (*bound, (node.symbol.name, (variable, ()))))
        return self.integrals.of(body, variable)


def signed_terms(node: Expr, sign: int) -> list[tuple[int, Expr]]:
    if isinstance(node, e.Add):
        return [signed for term in node.terms for signed in signed_terms(term, sign)]
    return signed_terms(node.arg, -sign) if isinstance(node, e.Neg) else [(sign, node)]


def _is_free_symbol(node: Expr) -> bool:
    return isinstance(node, e.Symbol) and not node.name.startswith(BOUND)


_RULES: dict[type[Expr], Callable[[Normaliser, Any, Place, Place, Bindings], Form]] = {
    e.Number: lambda _, node, row, col, bound: constant(node.value),
    e.Size: lambda self, node, row, col, bound: self.algebra.size(node.size),
    e.Filled: lambda self, node, row, col, bound: self.entry(node.value, ONLY, ONLY, bound),
    e.Identity: lambda self, node, row, col, bound: self.matrices.identity(row, col),
    e.Add: lambda self, node, row, col, bound: add(*[self.entry(term, row, col, bound) for term in node.terms]),
    e.Neg: lambda self, node, row, col, bound: scale(self.entry(node.arg, row, col, bound), -1),
    e.Transpose: lambda self, node, row, col, bound: self.entry(node.arg, col, row, bound),
    e.Symbol: Normaliser._symbol,
    e.Pi: Normaliser._pi,
    e.Mul: Normaliser._mul,
    e.Div: Normaliser._div,
    e.Power: Normaliser._power,
    e.Apply: Normaliser._apply,
    e.Norm: Normaliser._norm,
    e.Dot: Normaliser._dot,
    e.Hadamard: Normaliser._hadamard,
    e.Trace: Normaliser._trace,
    e.Diag: Normaliser._diag,
    e.Kron: Normaliser._kron,
    e.Vec: Normaliser._vec,
    e.Block: Normaliser._block,
    e.Entry: Normaliser._entry,
    e.Sum: Normaliser._sum,
    e.Product: Normaliser._product,
    e.Build: Normaliser._build,
    e.Inverse: Normaliser._inverse,
    e.MatrixPower: Normaliser._matrix_power,
    e.Det: Normaliser._det,
    e.Count: Normaliser._count,
    e.WholePower: Normaliser._whole_power,
    e.Call: Normaliser._call,
    Slope: Normaliser._call,
    e.Expectation: Normaliser._expectation,
    e.Integral: Normaliser._integral,
}
