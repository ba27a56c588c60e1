"""Random well-shaped expressions over the whole language."""

from fractions import Fraction

from symreg import expr as ex
from symreg.expr import ONE, SCALAR, Shape

N, D, P = ex.dim("n"), ex.dim("d"), ex.dim("p")
SIZES = (N, N, N, D, D, P, ex.dim(2), D.plus(ONE))


def T(a):
    return ex.Transpose(a)


def mul(*factors):
    return ex.Mul(tuple(map(_lifted, factors)))


def add(*terms):
    return ex.Add(tuple(map(_lifted, terms)))


def sub(a, b):
    return add(a, ex.Neg(_lifted(b)))


def div(a, b):
    return ex.Div(_lifted(a), _lifted(b))


def power(a, exponent):
    return ex.Power(_lifted(a), _lifted(exponent))


def sqrt(a):
    return power(a, Fraction(1, 2))


def ones(shape):
    return ex.filled(1, shape)


def zeros(shape):
    return ex.filled(0, shape)


def eye(size):
    return ex.number(1) if size == ONE else ex.Identity(size)


def entry(a, row=None, col=None):
    """An index, a number counted from 0, or None for the whole axis."""
    places = [p if p is None else ex.Position(None, p) if isinstance(p, int) else ex.Position(p) for p in (row, col)]
    return ex.Entry(a, *places)


def _lifted(a):
    return a if isinstance(a, ex.Expr) else ex.number(a)


class Expressions:
    """Few names for each shape, so that parts meet again and cancel."""

    def __init__(self, random):
        self.random = random
        self.bound = []

    def size(self):
        return self.random.choice(SIZES)

    def shape(self):
        rows = self.size()
        return self.random.choice((SCALAR, Shape(rows, ONE), Shape(rows, rows), Shape(rows, self.size())))

    def symbol(self, shape, number=None):
        letters = "abc" if shape.is_scalar else "uvw" if shape.is_vector else "ABC"
        letter = self.random.choice(letters[:2]) if number is None else letters[number]
        return ex.Symbol(letter if shape.is_scalar else f"{letter}_{shape.rows}{shape.cols}".replace("+", ""), shape)

    def index(self, size):
        return ex.Index(self.random.choice("ijk"), size)

    def any(self, shape, depth):
        if depth <= 0:
            return self._leaf(shape)
        makers = list(_ANY_SHAPE)
        if shape.is_scalar:
            makers += _SCALAR
        elif shape.is_square:
            makers += _SQUARE
        elif shape.cols == ONE:
            makers += _COLUMN
        if len(shape.rows.terms) > 1 or shape.rows.literal == 2:
            makers += [Expressions._stacked] * 6
        return self.random.choice(makers)(self, shape, depth - self.random.choice((1, 1, 2)))

    def under(self, indices, shape, depth):
        self.bound += indices
        body = self.any(shape, depth)
        del self.bound[-len(indices) :]
        return body

    def position(self, size):
        """A bound index, shifted where the axis is longer, or else a fixed place."""
        for index in self.random.sample(self.bound, len(self.bound)):
            spare = size.minus(index.size).literal
            if spare in (0, 1):
                return ex.Position(index, self.random.randint(0, spare))
        if self.random.random() < 0.3:
            return ex.Position(self.index(size))
        return ex.Position(None, self.random.randint(0, 1))

    def variable(self, body, shape):
        """A symbol of the body, or an entry, row or column of one, with the given shape."""
        found = []
        for symbol in ex.symbols(body).values():
            rows, cols = symbol.shape
            row, col = (None if size == ONE else self.position(size) for size in symbol.shape)
            parts = [symbol, symbol, ex.Entry(symbol, row, col)] if row or col else [symbol]
            if ONE not in (rows, cols):
                parts += [T(ex.Entry(symbol, row, None)), ex.Entry(symbol, None, col)]
            found += [part for part in parts if part.shape == shape]
        return self.random.choice(found) if found else self.symbol(shape)

    def positive(self, shape, depth):
        a = self.any(shape, depth - 1)
        return self.random.choice(
            (ex.Apply("exp", a), add(ones(shape), power(a, 2)), power(a, 2), a, self.symbol(shape))
        )

    def bent(self, a):
        """One of the rules of calculus put to work on `a`."""
        choices = [ex.Apply(name, a) for name in ex.FUNCTIONS] + [
            sqrt(a),
            div(1, a),
            power(a, 3),
            power(2, a) if a.shape.is_scalar else a,
        ]
        if a.shape.is_square:
            choices += [ex.Inverse(a), mul(ex.Det(a), a), ex.MatrixPower(a, Fraction(3))]
        return self.random.choice(choices)

    def _leaf(self, shape):
        roll = self.random.random()
        if self.bound and roll < 0.7 and (shape.is_scalar or shape.cols == ONE):
            return self._part(shape, 0)
        if roll < 0.85:
            return self.symbol(shape)
        if shape.is_scalar:
            return self.random.choice(
                (ex.number(2), ex.number(Fraction(1, 2)), ex.number(3), ex.Size(self.size()), ex.Pi())
            )
        return eye(shape.rows) if shape.is_square else ones(shape)

    def _part(self, shape, depth):
        size = self.random.choice(self.bound).size if self.bound and self.random.random() < 0.8 else self.size()
        if not shape.is_scalar:
            if self.random.random() < 0.5:
                return T(ex.Entry(self.any(Shape(size, shape.rows), depth), self.position(size), None))
            return ex.Entry(self.any(Shape(shape.rows, size), depth), None, self.position(size))
        other = self.random.choice((ONE, size, self.size()))
        base = self.any(Shape(size, other), depth) if depth > 0 else self.symbol(Shape(size, other))
        return ex.Entry(base, self.position(size), None if other == ONE else self.position(other))

    def _product(self, shape, depth):
        inner = self.random.choice((ONE, self.size(), shape.rows, shape.cols))
        return mul(self.any(Shape(shape.rows, inner), depth), self.any(Shape(inner, shape.cols), depth))

    def _sum(self, shape, depth):
        index = self.index(self.size())
        return ex.Sum(index, self.under([index], shape, depth))

    def _indexed_product(self, shape, depth):
        index = self.index(self.size())
        return ex.Product(index, self.under([index], shape, min(depth, 1)))

    def _build(self, shape, depth):
        row, col = (None if size == ONE else ex.Index(name, size) for name, size in zip("ij", shape, strict=True))
        return (
            ex.Build(row, col, self.under([i for i in (row, col) if i], SCALAR, depth))
            if row or col
            else self._leaf(shape)
        )

    def _stacked(self, shape, depth):
        parts = [ONE, shape.rows.minus(ONE)][:: self.random.choice((1, 1, -1))]
        return ex.Block(tuple((self.any(Shape(rows, shape.cols), depth),) for rows in parts))

    def _derivative(self, shape, depth):
        kinds = [(SCALAR, shape), (shape, SCALAR)]
        if ONE not in shape:
            kinds.append((Shape(shape.rows, ONE), Shape(shape.cols, ONE)))
        output, by = self.random.choice(kinds)
        body = self.any(output, depth + 1)
        return ex.Derivative(body, self.variable(body, by))

    def _substituted(self, shape, depth):
        body = self._derivative(shape, depth)
        symbol = ex.variable_symbol(body.variable)
        return ex.At(body, symbol, self.any(symbol.shape, depth - 1))

    def _function(self, shape, depth):
        name = self.random.choice((*ex.FUNCTIONS, "exp", "log", "sigmoid"))
        return ex.Apply(name, self.positive(shape, depth) if name == "log" else self.any(shape, depth))

    def _power(self, shape, depth):
        if self.random.random() < 0.6:
            return power(self.any(shape, depth), self.random.choice((2, 2, 3, -1, -2, ex.Size(N))))
        exponent = self.random.choice(
            (Fraction(1, 2), Fraction(1, 2), Fraction(-3, 2), Fraction(1, 3), self.symbol(SCALAR))
        )
        return power(self.positive(shape, depth), exponent)

    def _pair(self, depth):
        shape = self.shape()
        return self.any(shape, depth), self.any(shape, depth)

    def _square(self, depth):
        size = self.size()
        return self.any(Shape(size, size), depth)

    def _kronecker_form(self, shape, depth):
        first, second = self.random.choice((N, D)), self.random.choice((N, D))
        ends = [ex.Vec(self.any(Shape(*self.random.sample((first, second), 2)), depth - 1)) for _ in range(2)]
        middle = ex.Kron(self.any(Shape(first, first), depth - 1), self.any(Shape(second, second), depth - 1))
        return self.random.choice((mul(T(ends[0]), middle, ends[1]), ex.Dot(*ends), ex.Trace(middle)))


_ANY_SHAPE = (
    *[lambda g, s, k: add(g.any(s, k), g.any(s, k)), lambda g, s, k: sub(g.any(s, k), g.any(s, k))] * 2,
    *[Expressions._product] * 6,
    *[lambda g, s, k: T(g.any(s.transposed, k)), lambda g, s, k: mul(g.any(SCALAR, k), g.any(s, k))] * 2,
    lambda g, s, k: ex.Neg(g.any(s, k)),
    lambda g, s, k: ex.Hadamard(g.any(s, k), g.any(s, k)),
    lambda g, s, k: div(g.any(s, k), g.any(g.random.choice((s, SCALAR)), k - 1)),
    lambda g, s, k: ex.Named("f", g.any(s, k)),
    lambda g, s, k: ex.Filled(g.any(SCALAR, k), s),
    Expressions._sum,
    Expressions._build,
    Expressions._function,
    Expressions._power,
    Expressions._derivative,
    lambda g, s, k: g._substituted(s, k - 1) if k > 0 else g.symbol(s),
)
_SCALAR = (
    *[lambda g, s, k: ex.Dot(*g._pair(k)), lambda g, s, k: ex.Trace(g._square(k)), Expressions._part] * 2,
    lambda g, s, k: ex.Norm(g.any(g.shape(), k), g.random.choice((2, 2, 1))),
    lambda g, s, k: power(ex.Norm(g.any(g.shape(), k)), 2),
    lambda g, s, k: ex.Det(g._square(k)),
    Expressions._sum,
    Expressions._indexed_product,
    Expressions._kronecker_form,
)
_SQUARE = (
    *[lambda g, s, k: ex.Inverse(g.any(s, k))] * 3,
    lambda g, s, k: ex.Diag(g.any(Shape(s.rows, ONE), k)),
    lambda g, s, k: ex.MatrixPower(g.any(s, k), Fraction(g.random.choice((2, 2, 3, -2, 0)))),
    lambda g, s, k: ex.MatrixPower(g.symbol(s), Fraction(g.random.choice((1, -1, 3)), 2)),
)
_COLUMN = (Expressions._part, lambda g, s, k: ex.Diag(g.any(Shape(s.rows, s.rows), k)))
