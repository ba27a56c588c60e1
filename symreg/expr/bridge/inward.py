"""SymPy expressions as ours. Every shape is worked out afresh, for SymPy accepts X*y whatever the sizes."""

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial, reduce
from typing import Any, get_args

import sympy
from sympy.core.relational import Relational
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from symreg import expr as e
from symreg.errors import LimitError
from symreg.expr import ONE, SCALAR, Expr, Position, number
from symreg.expr.bridge.names import Names, UnsupportedError, is_sympy, shown
from symreg.expr.bridge.shaped import EvaluatedAt, Shaped

MAX_DEPTH = 100
MAX_DERIVATIVES = 8
MAX_DIGITS = 1_000

_OPERATORS: dict[str, e.Operator] = {"==": "=", "!=": "!=", "<": "<", "<=": "<=", ">": ">", ">=": ">="}
_FUNCTIONS: dict[Any, Callable[..., Expr]] = {
    **{getattr(sympy, name): partial(e.Apply, name) for name in e.FUNCTIONS if hasattr(sympy, name)},
    sympy.Abs: partial(e.Apply, "abs"),
    sympy.tan: lambda x: e.Div(e.Apply("sin", x), e.Apply("cos", x)),
    sympy.conjugate: lambda x: x,
    sympy.re: lambda x: x,
    sympy.Max: lambda *xs: reduce(_larger, xs),
    sympy.Min: lambda *xs: e.Neg(_FUNCTIONS[sympy.Max](*map(e.Neg, xs))),
}


def from_sympy(obj: Any) -> Expr:
    """One expression. To read several together, or to get what their symbols assume, use a SympyReader."""
    return SympyReader(obj).expression(obj)


class SympyReader:
    """Reads the given objects, or parts of them, with one meaning for each name.

    `lay_out` turns each Derivative into what it means in the author's layout.
    """

    def __init__(self, *roots: Any, lay_out: Callable[[e.Derivative], Expr] = lambda derivative: derivative) -> None:
        roots = tuple(map(_basic, roots))
        _check_depth(roots)
        self.names = Names(roots)
        self.has_derivative = any(root.has(sympy.Derivative) for root in roots)
        self._lay_out = lay_out
        self._entrywise: dict[Any, Expr] = {}

    @property
    def assumptions(self) -> tuple[e.Statement, ...]:
        """What the symbols read so far assume, such as positive=True."""
        return tuple(self.names.assumptions)

    def expression(self, obj: Any) -> Expr:
        obj = _basic(obj)
        for kind, read in _READERS:
            if isinstance(obj, kind):
                return read(self, obj)
        raise UnsupportedError(f"SymPy's {type(obj).__name__} is not something that can be read: {shown(obj)}")

    def relation(self, operator: e.Operator, lhs: Any, rhs: Any) -> e.Relation:
        """The number 0 is a zero matrix of any shape, and an inequality holds any number against each entry."""
        sides = [self.expression(lhs), self.expression(rhs)]
        for this, other in ((0, 1), (1, 0)):
            bound = operator not in ("=", "!=") and _basic((lhs, rhs)[this]).is_number
            if (sides[this] == number(0) or bound) and sides[this].shape == SCALAR != sides[other].shape:
                sides[this] = e.Filled(sides[this], sides[other].shape)
        return e.Relation(operator, sides[0], sides[1])

    def statement(self, obj: Any) -> e.Statement:
        if isinstance(obj, sympy.AppliedPredicate) and (kind := obj.function.name.replace("_", " ")) in get_args(
            e.Kind
        ):
            return e.Property(kind, self.expression(obj.arguments[0]))
        if isinstance(obj, Relational):
            return self.relation(_OPERATORS[obj.rel_op], obj.lhs, obj.rhs)
        if isinstance(obj, bool | sympy.logic.boolalg.BooleanAtom):
            raise UnsupportedError(
                f"SymPy has already turned the claim into {obj}, which cannot be trusted for matrices: "
                "pass the two sides, as in check(lhs, rhs), or use Eq(lhs, rhs, evaluate=False)"
            )
        raise UnsupportedError(f"{shown(obj)} claims nothing: pass two sides, an Eq or an inequality")

    def statements(self, items: Iterable[Any]) -> list[e.Statement]:
        """Assumptions. SymPy turns one that its symbols already carry, as c > 0 for a positive c, into True."""
        return [self.statement(item) for item in items if _basic(item) is not sympy.true]

    def _symbol(self, obj: Any) -> Expr:
        return self._entrywise.get(obj) or self.names.scalar(obj)

    def _add(self, obj: Any) -> Expr:
        terms = [self.expression(term) for term in obj.args]
        terms.sort(key=lambda term: isinstance(term, e.Neg))  # SymPy stores y − Xw as −Xw + y
        return e.Add(tuple(terms)) if len(terms) > 1 else terms[0]

    def _mul(self, obj: Any) -> Expr:
        tops: list[Expr] = []
        bottoms: list[Expr] = []
        matrices: list[Expr] = []
        negative = False
        for factor in _factors(obj):
            if factor.is_Rational:
                top, bottom = _fraction(factor).as_integer_ratio()
                negative ^= top < 0
                tops += [number(abs(top))] * (abs(top) != 1)
                bottoms += [number(bottom)] * (bottom != 1)
            elif factor.is_Pow and factor.exp.is_Rational and factor.exp < 0 and factor.is_commutative:
                bottoms.append(self._power(factor.base, -factor.exp))
            else:
                read = self.expression(factor)
                (matrices if factor.is_Matrix or read.shape != SCALAR else tops).append(read)
        shaped = [part for part in matrices if part.shape != SCALAR]
        if len(shaped) > max(1, sum(bool(factor.is_Matrix) for factor in _factors(obj))):
            raise UnsupportedError(f"SymPy does not keep the place of a derivative or a Sum in a product: {shown(obj)}")
        if bottoms:
            tops = [e.Div(_product(tops), _product(bottoms))]
        product = _product([*tops, *matrices])
        return e.Neg(product) if negative else product

    def _power(self, base: Any, exponent: Any) -> Expr:
        read = self.expression(base)
        if exponent == 1:
            return read
        if read.shape == SCALAR:
            if exponent.is_Rational and exponent < 0:
                return e.Div(number(1), self._power(base, -exponent))
            return e.Power(read, self.expression(exponent), style="sqrt" * (exponent == sympy.S.Half))
        if exponent == -1:
            return e.Inverse(read)
        times = _fraction(exponent) if exponent.is_Rational or exponent.is_Float else None
        if times is None or times.denominator > 2:
            raise UnsupportedError(f"a matrix can be raised to whole numbers and halves only, not to {exponent}")
        return e.MatrixPower(read, times)

    def _function(self, obj: Any) -> Expr:
        if obj.func not in _FUNCTIONS:
            raise UnsupportedError(f"the function {obj.func} is not known")
        arguments = [self.expression(argument) for argument in obj.args]
        if any(argument.shape != SCALAR for argument in arguments):
            raise UnsupportedError(
                f"in SymPy, {shown(obj)} is a function of the whole matrix, such as the matrix exponential: "
                f"to act on entries, use .applyfunc({obj.func})"
            )
        if obj.func is sympy.log and len(arguments) == 2:
            return e.Div(*(e.Apply("log", argument) for argument in arguments))
        return _FUNCTIONS[obj.func](*arguments)

    def _applied(self, obj: Any) -> Expr:
        """The function is read at a stand-in scalar, which is then replaced by the matrix."""
        stand_in = e.Symbol(f"#{len(self._entrywise)}")
        letter = sympy.Dummy()
        self._entrywise[letter] = stand_in
        with sympy.evaluate(False):
            body = obj.function.expr.xreplace({obj.function.variables[0]: letter})
        return _spread(self.expression(body), stand_in, self.expression(obj.expr))

    def _element(self, obj: Any) -> Expr:
        base = self.expression(obj.parent)
        return _entry(base, *map(self.names.position, (obj.i, obj.j), base.shape))

    def _indexed(self, obj: Any) -> Expr:
        if obj.rank > 2:
            raise UnsupportedError(f"{shown(obj)} has more than two indices")
        axes = self.names.axes(obj)
        base = self.names.unknown(obj.base, e.shape(*(size for _, size in axes)))
        self.names.assume(obj.base, base, e.filled(0, base.shape))
        places = (self.names.position(at, size, first) for at, (first, size) in zip(obj.indices, axes, strict=True))
        return _entry(base, *places, first=axes[0][0])

    def _delta(self, obj: Any) -> Expr:
        sizes = [self.names.size(obj.args[2][1] + 1)] if len(obj.args) > 2 else []
        bound = [self.names.bound[letter].index for letter in obj.args[:2] if letter in self.names.bound]
        sizes += [index.size for index in bound if index]
        if not sizes:
            raise UnsupportedError(f"the range of the indices of {shown(obj)} is not known")
        first = bound[0].first if bound and bound[0] and len(obj.args) == 2 else 0
        return _entry(e.Identity(sizes[0]), *(self.names.position(at, sizes[0], first) for at in obj.args[:2]))

    def _slice(self, obj: Any) -> Expr:
        """Each axis is kept whole, fixed at one place, or cut to a run of places."""
        base, outer = self.expression(obj.parent), self.names.bound
        places: list[Position | None] = []
        runs: list[e.Index | None] = []
        for (start, stop, step), size in zip((obj.rowslice, obj.colslice), base.shape, strict=True):
            if step != 1:
                raise UnsupportedError(f"a slice cannot skip entries: {shown(obj)}")
            length, letter = self.names.size(stop - start), sympy.Dummy("k")
            runs.append(None if length == ONE else self.names.bind(letter, start, length))
            places.append(self.names.position(start if length == ONE else letter, size))
        self.names.bound = outer
        if all(run is None or run.size == size for run, size in zip(runs, base.shape, strict=True)):
            return _entry(base, *(None if run else place for run, place in zip(runs, places, strict=True)))
        return e.Build(runs[0], runs[1], _entry(base, *places))

    def _repeated(self, obj: Any) -> Expr:
        outer = self.names.bound
        indices = [self.names.bind(at, low, self.names.size(high - low + 1)) for at, low, high in obj.limits[::-1]]
        body = self.expression(obj.function)
        self.names.bound = outer
        node = e.Sum if isinstance(obj, sympy.Sum) else e.Product
        return reduce(lambda inner, index: node(index, inner), indices[::-1], body)

    def _built(self, obj: Any) -> Expr:
        body, (i, _), outer = obj.lamda.expr, obj.lamda.variables, self.names.bound
        if (
            isinstance(body, MatrixElement)
            and not body.parent.has(i)
            and obj.shape == (sympy.prod(body.parent.shape), 1)
        ):
            height = body.parent.rows
            if (body.i, body.j) == (sympy.Mod(i, height), sympy.floor(i / height)):
                return e.Vec(self.expression(body.parent))
        axes = zip(obj.lamda.variables, self.names.shape(obj), strict=True)
        row, col = (self.names.bind(letter, sympy.S.Zero, size) for letter, size in axes)
        entry = self.expression(body)
        self.names.bound = outer
        entry = e.reindex(entry, {index: Position(None) for index in (row, col) if index.size == ONE})
        return e.Build(None if row.size == ONE else row, None if col.size == ONE else col, entry)

    def _grid(self, rows: list[list[Any]]) -> Expr:
        blocks = tuple(tuple(map(self.expression, row)) for row in rows)
        if not blocks or not blocks[0]:
            raise UnsupportedError("a matrix has no entries")
        return blocks[0][0] if len(blocks) == len(blocks[0]) == 1 else e.Block(blocks)

    def _derivative(self, obj: Any) -> Expr:
        result = self.expression(obj.expr)
        for variable, count in obj.variable_count:
            by = self.expression(variable)
            if not isinstance(by.base if isinstance(by, e.Entry) else by, e.Symbol):
                raise UnsupportedError(f"a derivative is taken by a symbol or one of its entries, not by {variable}")
            if not count.is_Integer or count > MAX_DERIVATIVES:
                raise UnsupportedError(f"the order of a derivative must be a number, at most {MAX_DERIVATIVES}")
            for _ in range(count):
                result = self._lay_out(e.Derivative(result, by))
        return result

    def _evaluated_at(self, obj: Any) -> Expr:
        values = {}
        for variable, point in zip(*obj.args[1:], strict=True):
            symbol = self.expression(variable)
            if not isinstance(symbol, e.Symbol):
                raise UnsupportedError(f"only a symbol can be substituted for, not {variable}")
            values[symbol.name] = e.At(symbol, symbol, self.expression(point)).value
        return e.substitute(self.expression(obj.args[0]), values)

    def _dot(self, obj: Any) -> Expr:
        left, right = map(self.expression, obj.args)
        return e.Dot(left, right if left.shape.rows == right.shape.rows else e.Transpose(right))

    def _filled(self, obj: Any) -> Expr:
        return e.filled(int(isinstance(obj, sympy.OneMatrix)), self.names.shape(obj))

    def _diagonal(self, obj: Any) -> Expr:
        inner = self.expression(obj.args[0])
        if inner.shape != SCALAR and inner.shape.is_vector != isinstance(obj, sympy.DiagMatrix):
            raise UnsupportedError(
                f"DiagMatrix takes a vector, DiagonalOf and DiagonalMatrix a square matrix: {shown(obj)}"
            )
        return e.Diag(e.Diag(inner)) if isinstance(obj, sympy.DiagonalMatrix) else e.Diag(inner)


def _unary(node: Callable[[Expr], Expr]) -> Callable[[SympyReader, Any], Expr]:
    return lambda reader, obj: node(reader.expression(obj.args[0]))


def _chained(node: Callable[[Expr, Expr], Expr]) -> Callable[[SympyReader, Any], Expr]:
    return lambda reader, obj: reduce(node, map(reader.expression, obj.args))


_READERS: list[tuple[Any, Callable[[SympyReader, Any], Expr]]] = [
    (sympy.Rational | sympy.Float, lambda _, obj: _number(obj)),
    (type(sympy.pi), lambda _, obj: e.Pi()),
    (type(sympy.E), lambda _, obj: e.Apply("exp", number(1))),
    (sympy.Symbol, SympyReader._symbol),
    (sympy.MatrixSymbol, lambda reader, obj: reader.names.unknown(obj, reader.names.shape(obj))),
    (sympy.Add, SympyReader._add),
    (sympy.Mul, SympyReader._mul),
    (sympy.Pow | sympy.MatPow, lambda reader, obj: reader._power(*obj.args)),
    (sympy.Transpose | sympy.Adjoint | sympy.transpose | sympy.adjoint, _unary(e.Transpose)),
    (sympy.Trace, _unary(e.Trace)),
    (sympy.Determinant, _unary(e.Det)),
    (Shaped | sympy.UnevaluatedExpr, _unary(lambda content: content)),
    (sympy.HadamardProduct, _chained(e.Hadamard)),
    (sympy.KroneckerProduct, _chained(e.Kron)),
    (sympy.HadamardPower, _chained(lambda base, exponent: _entrywise_power(base, exponent))),
    (sympy.DotProduct, SympyReader._dot),
    (sympy.Identity, lambda reader, obj: e.Identity(reader.names.shape(obj).rows)),
    (sympy.ZeroMatrix | sympy.OneMatrix, SympyReader._filled),
    (sympy.DiagMatrix | sympy.DiagonalOf | sympy.DiagonalMatrix, SympyReader._diagonal),
    (ElementwiseApplyFunction, SympyReader._applied),
    (MatrixElement, SympyReader._element),
    (sympy.Indexed, SympyReader._indexed),
    (sympy.KroneckerDelta, SympyReader._delta),
    (sympy.MatrixSlice, SympyReader._slice),
    (sympy.FunctionMatrix, SympyReader._built),
    (sympy.Sum | sympy.Product, SympyReader._repeated),
    (sympy.BlockMatrix, lambda reader, obj: reader._grid(obj.blocks.tolist())),
    (sympy.MatrixBase, lambda reader, obj: reader._grid(obj.tolist())),
    (sympy.Derivative, SympyReader._derivative),
    (sympy.Subs | EvaluatedAt, SympyReader._evaluated_at),
    (sympy.core.function.Application, SympyReader._function),
]


def _basic(obj: Any) -> Any:
    """Numbers and mutable matrices as SymPy expressions. Text is never handed to SymPy."""
    if isinstance(obj, sympy.MatrixBase):
        return obj.as_immutable()
    if is_sympy(obj):
        return obj
    if isinstance(obj, bool):
        return sympy.true if obj else sympy.false
    if isinstance(obj, int | Fraction):
        return sympy.Rational(obj.numerator, obj.denominator)
    if isinstance(obj, float):
        return sympy.Float(obj)
    raise UnsupportedError(f"expected a SymPy expression or a number, not {type(obj).__name__}")


def _check_depth(roots: tuple[Any, ...]) -> None:
    level = {id(root): root for root in roots}
    for _ in range(MAX_DEPTH):
        level = {id(child): child for parent in level.values() for child in getattr(parent, "args", ())}
    if level:
        raise LimitError(f"the expression is nested more than {MAX_DEPTH} deep")


def _fraction(obj: Any) -> Fraction:
    """A float has been rounded by the time we see it, so 0.1·3 is taken for 3/10, and 1/3 for a third."""
    if obj.is_Rational:
        if max(abs(obj.p), obj.q) >= 10**MAX_DIGITS:
            raise LimitError(f"a number has more than {MAX_DIGITS:,} digits")
        return Fraction(obj.p, obj.q)
    if not (obj.is_zero or 10**-300 < abs(obj) < 10**300):
        raise LimitError(f"{obj} is out of the range of floating point")
    written, exact = Fraction(str(obj)), _fraction(sympy.Rational(obj))
    simple = exact.limit_denominator(10**5)
    return simple if abs(simple - exact) <= abs(exact) / 2**50 else written


def _number(obj: Any) -> Expr:
    value = _fraction(obj)
    size = e.Number(abs(value), style="decimal" * (obj.is_Float and 10**20 % value.denominator == 0))
    return e.Neg(size) if value < 0 else size


def _factors(product: Any) -> list[Any]:
    """A product's factors, with those of an inner scalar product among them. SymPy stores wᵀw·w as wᵀw²."""
    found = []
    for factor in product.args:
        if isinstance(factor, sympy.MatPow) and factor.exp == 2 and factor.base.rows != factor.base.cols:
            found += [factor.base] * 2
        else:
            found += factor.args if type(factor) is sympy.Mul else [factor]
    return found


def _product(factors: list[Expr]) -> Expr:
    return e.Mul(tuple(factors)) if len(factors) > 1 else factors[0] if factors else number(1)


def _entry(base: Expr, row: Position | None, col: Position | None = None, *, first: int = 0) -> Expr:
    return e.Entry(base, row, col, style="one" if first else "zero") if row or col else base


def _larger(a: Expr, b: Expr) -> Expr:
    return e.Apply("relu", b) if a == number(0) else e.Add((a, e.Apply("relu", e.Add((b, e.Neg(a))))))


def _entrywise_power(base: Expr, exponent: Expr) -> Expr:
    if exponent.shape == SCALAR:
        return e.Power(base, exponent)
    logarithm = e.Apply("log", base)
    return e.Apply("exp", e.Mul((logarithm, exponent)) if base.shape == SCALAR else e.Hadamard(logarithm, exponent))


def _spread(body: Expr, stand_in: e.Symbol, matrix: Expr) -> Expr:
    """The scalar formula `body` in `stand_in`, applied to each entry of `matrix`."""

    def full(node: Expr) -> Expr:
        return node if node.shape == matrix.shape else e.Filled(node, matrix.shape, style="bare")

    def visit(node: Expr) -> Expr:
        if stand_in.name not in e.symbols(node):
            return node
        match node:
            case e.Symbol():
                return matrix
            case e.Add(terms):
                return e.Add(tuple(full(visit(term)) for term in terms))
            case e.Mul(factors):
                parts = [visit(factor) for factor in factors]
                varying = [part for part in parts if part.shape != SCALAR]
                return _product([part for part in parts if part.shape == SCALAR] + [reduce(e.Hadamard, varying)])
            case e.Power(base, exponent):
                return _entrywise_power(visit(base), visit(exponent))
            case e.Neg() | e.Div() | e.Apply():
                return e.map_children(node, visit)
        raise UnsupportedError("applyfunc can be read only with arithmetic and elementary functions")

    return e.substitute(body, {stand_in.name: matrix}) if matrix.shape == SCALAR else full(visit(body))
