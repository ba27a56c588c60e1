"""Our expressions as ordinary SymPy ones, equal to what a user would build with SymPy's operators."""

from collections.abc import Callable, Mapping
from typing import Any

import sympy
from sympy.matrices.expressions.applyfunc import ElementwiseApplyFunction
from sympy.matrices.expressions.matexpr import MatrixElement

from symreg import expr as e
from symreg.expr import SCALAR, Expr
from symreg.expr.bridge.names import UnsupportedError
from symreg.expr.bridge.shaped import EvaluatedAt, Shaped

_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    "loggamma": sympy.loggamma,
    **{name: getattr(sympy, name) for name in ("exp", "log", "sin", "cos", "tanh", "sinh", "cosh", "sign")},
    "abs": sympy.Abs,
    "relu": lambda x: sympy.Max(0, x),
}
_RELATIONS = {"=": sympy.Eq, "!=": sympy.Ne, "<": sympy.Lt, "<=": sympy.Le, ">": sympy.Gt, ">=": sympy.Ge}
_INDEX = {"integer": True, "nonnegative": True}
_ENTRY = sympy.Symbol("x")


def to_sympy(node: Expr | e.Relation, like: Mapping[str, Any] | None = None) -> Any:
    """An expression, or a relation left unevaluated.

    `like` holds the user's own symbols by name (a SympyReader's `names.originals`). Other sizes
    become positive integer symbols, and other scalars plain ones. A product that is 1×1 stays a
    matrix, as w.T*w does, until it meets a scalar. Indices count from 0.
    """
    writer = _Writer(like or {})
    if not isinstance(node, e.Relation):
        result = writer.write(node)
        return result.content if isinstance(result, Shaped) else result
    if node.operator not in _RELATIONS:
        raise UnsupportedError("SymPy has no relation for a definite matrix")
    sides = map(writer.scalar if node.lhs.shape == SCALAR else writer.matrix, node.sides)
    return _RELATIONS[node.operator](*sides, evaluate=False)


def _tidy(raw: Any) -> Any:
    """SymPy's own form, unless its simplifier would take a derivative, expand an entry or turn √(A²) into A."""
    for part in sympy.preorder_traversal(raw):
        if isinstance(part, sympy.Derivative | sympy.Sum | sympy.Product | MatrixElement | sympy.DiagMatrix):
            return raw
        if isinstance(part, ElementwiseApplyFunction) and isinstance(part.expr, ElementwiseApplyFunction):
            return raw
        if isinstance(part, sympy.MatPow) and not part.exp.is_Integer:
            return raw
    return raw.doit()


def _times(*factors: Any) -> Any:
    parts = [part for factor in factors for part in (factor.args if isinstance(factor, sympy.MatMul) else (factor,))]
    scale = sympy.Mul(*(part for part in parts if not part.is_Matrix))
    matrices = [part for part in parts if part.is_Matrix]
    if not matrices:
        return scale
    kept = [scale] * (scale != 1) + matrices
    return _tidy(sympy.MatMul(*kept)) if len(kept) > 1 else kept[0]


def _each(function: Callable[[Any], Any], matrix: Any) -> Any:
    body = function(_ENTRY)
    # The letter is fixed so that equal functions compare equal, unless the function itself uses it.
    letter = sympy.Dummy("x") if function(sympy.Dummy()).has(_ENTRY) else _ENTRY
    return ElementwiseApplyFunction(sympy.Lambda(letter, body if letter is _ENTRY else function(letter)), matrix)


class _Writer:
    def __init__(self, like: Mapping[str, Any]) -> None:
        self._like = like
        self._bound: dict[e.Index, Any] = {}

    def scalar(self, node: Expr) -> Any:
        return self._as_scalar(self.write(node))

    def matrix(self, node: Expr) -> Any:
        result = self.write(node)
        return result if result.is_Matrix else sympy.ImmutableMatrix([[result]])

    def _as_scalar(self, result: Any) -> Any:
        return self._at(result, 0, 0) if result.is_Matrix else result

    def _at(self, matrix: Any, i: Any, j: Any) -> Any:
        return matrix[i, j] if isinstance(matrix, sympy.OneMatrix | sympy.ZeroMatrix) else MatrixElement(matrix, i, j)

    def _letter(self, name: str, **assumptions: bool) -> Any:
        known = self._like.get(name)
        return known if isinstance(known, sympy.Symbol) else sympy.Symbol(name, **assumptions)

    def _size(self, size: e.Dim) -> Any:
        terms = (
            count * sympy.prod(self._letter(n, integer=True, positive=True) for n in names)
            for names, count in size.terms
        )
        return sympy.Add(*terms)

    def _shape(self, node: Expr) -> tuple[Any, Any]:
        return self._size(node.shape.rows), self._size(node.shape.cols)

    def _place(self, position: e.Position | None) -> Any:
        if position is None or position.index is None:
            return sympy.Integer(position.offset if position else 0)
        return self._bound.get(position.index, self._letter(position.index.name, **_INDEX)) + position.offset

    def _under(self, indices: list[e.Index | None], body: Expr) -> tuple[list[Any], Any]:
        """Letters for newly bound indices, and the body written with them."""
        outer = self._bound
        taken = {*e.size_names(body), *e.symbols(body), *(i.name for i in e.free_indices(body) if i not in indices)}
        taken |= {letter.name for letter in outer.values()}
        letters = []
        for index in indices:
            name = next((name for name in (index.name if index else "j", *"ijklpqr") if name not in taken), None)
            letters.append(sympy.Symbol(name, **_INDEX) if name else sympy.Dummy("i", **_INDEX))
            taken.add(letters[-1].name)
        self._bound = outer | {index: letter for index, letter in zip(indices, letters, strict=True) if index}
        written = self.write(body)
        self._bound = outer
        return letters, written

    def _entries(self, node: Expr, entry: Callable[[Any, Any], Any]) -> Any:
        i, j = sympy.Dummy("i", integer=True), sympy.Dummy("j", integer=True)
        rows, cols = self._shape(node)
        return sympy.FunctionMatrix(
            rows, cols, sympy.Lambda((i, j), entry(i if rows != 1 else 0, j if cols != 1 else 0))
        )

    def _entrywise(self, function: Callable[[Any], Any], node: Expr) -> Any:
        return function(self.scalar(node)) if node.shape == SCALAR else _each(function, self.matrix(node))

    def _unevaluated(self, content: Any, node: Expr) -> Any:
        return content if node.shape == SCALAR else Shaped(content, *self._shape(node))

    def write(self, node: Expr) -> Any:
        match node:
            case e.Number():
                return sympy.Rational(node.value.numerator, node.value.denominator)
            case e.Pi():
                return sympy.pi
            case e.Size(size):
                return self._size(size)
            case e.Symbol(name):
                known = self._like.get(name)
                if isinstance(known, sympy.MatrixSymbol):
                    return known
                return self._letter(name) if node.shape == SCALAR else sympy.MatrixSymbol(name, *self._shape(node))
            case e.Named():
                return self.write(node.value)
            case e.Filled(value):
                if node.shape == SCALAR:
                    return self.write(value)
                return _times(self.scalar(value), sympy.OneMatrix(*self._shape(node)))
            case e.Identity(size):
                return sympy.Identity(self._size(size))
            case e.Add(terms):
                parts = [self.write(term) for term in terms]
                if all(part.is_Matrix for part in parts):
                    return _tidy(sympy.MatAdd(*parts))
                return sympy.Add(*map(self._as_scalar, parts))
            case e.Neg(arg):
                return _times(sympy.S.NegativeOne, self.write(arg))
            case e.Mul(factors):
                return self._product(factors)
            case e.Div(top, bottom):
                if bottom.shape == SCALAR:
                    return _times(1 / self.scalar(bottom), self.write(top))
                reciprocal = _each(lambda x: 1 / x, self.matrix(bottom))
                if top.shape == SCALAR:
                    return _times(self.scalar(top), reciprocal)
                return sympy.HadamardProduct(self.matrix(top), reciprocal)
            case e.Power(e.Norm(arg, 2), e.Number(2)):
                return self.write(e.Dot(arg, arg))
            case e.Power(base, exponent):
                return self._entrywise(lambda x: x ** self.scalar(exponent), base)
            case e.Inverse(arg):
                return 1 / self.scalar(arg) if node.shape == SCALAR else _tidy(sympy.Inverse(self.matrix(arg)))
            case e.MatrixPower(base, fraction):
                times = sympy.Rational(fraction.numerator, fraction.denominator)
                return (
                    self.scalar(base) ** times
                    if node.shape == SCALAR
                    else _tidy(sympy.MatPow(self.matrix(base), times))
                )
            case e.Transpose(arg):
                return self.write(arg) if node.shape == SCALAR else _tidy(sympy.Transpose(self.matrix(arg)))
            case e.Dot(left, right):
                pair = (left, e.Transpose(right)) if left.shape.rows == e.ONE else (e.Transpose(left), right)
                return self.write(e.Trace(e.Mul(pair)))
            case e.Norm(arg, 2):
                return sympy.Abs(self.scalar(arg)) if arg.shape == SCALAR else sympy.sqrt(self.scalar(e.Dot(arg, arg)))
            case e.Norm(arg):
                return self.write(e.Dot(e.filled(1, arg.shape), e.Apply("abs", arg)))
            case e.Trace(arg) | e.Det(arg) | e.Diag(arg) | e.Vec(arg) if arg.shape == SCALAR:
                return self.write(arg)
            case e.Trace(arg):
                return sympy.Trace(self.matrix(arg))
            case e.Det(arg):
                return sympy.Determinant(self.matrix(arg))
            case e.Hadamard(left, right) | e.Kron(left, right) if SCALAR in (left.shape, right.shape):
                return self._product((left, right))
            case e.Hadamard(left, right):
                return sympy.HadamardProduct(self.matrix(left), self.matrix(right))
            case e.Kron(left, right):
                return sympy.KroneckerProduct(self.matrix(left), self.matrix(right))
            case e.Vec(arg) if arg.shape.is_vector:
                return self.write(arg if arg.shape == node.shape else e.Transpose(arg))
            case e.Vec(arg):
                inner = self.matrix(arg)
                return self._entries(
                    node, lambda i, _: MatrixElement(inner, i % inner.rows, sympy.floor(i / inner.rows))
                )
            case e.Diag(arg):
                return (sympy.DiagMatrix if arg.shape.is_vector else sympy.DiagonalOf)(self.matrix(arg))
            case e.Apply(function, arg):
                return self._entrywise(lambda x: _apply(function, x), arg)
            case e.Entry():
                return self._entry(node)
            case e.Sum(index, body) | e.Product(index, body):
                (letter,), written = self._under([index], body)
                limits = (letter, 0, self._size(index.size) - 1)
                if node.shape == SCALAR:
                    return (sympy.Sum if isinstance(node, e.Sum) else sympy.Product)(self._as_scalar(written), limits)
                return self._entries(node, lambda i, j: sympy.Sum(self._at(written, i, j), limits))
            case e.Build(row, col, body):
                letters, written = self._under([row, col], body)
                return sympy.FunctionMatrix(*self._shape(node), sympy.Lambda(tuple(letters), self._as_scalar(written)))
            case e.Block(rows):
                if all(block.shape == SCALAR for row in rows for block in row):
                    return sympy.ImmutableMatrix([[self.scalar(block) for block in row] for row in rows])
                return sympy.BlockMatrix([[self._block(block) for block in row] for row in rows])
            case e.Derivative():
                return self._derivative(node)
            case e.At(body, symbol, value):
                kind, point = (sympy.Subs, self.scalar) if symbol.shape == SCALAR else (EvaluatedAt, self.matrix)
                at = sympy.Tuple(self.write(symbol)), sympy.Tuple(point(value))
                return self._unevaluated(kind(self.write(body), *at), node)
        raise TypeError(f"no SymPy form for {type(node).__name__}")

    def _product(self, factors: tuple[Expr, ...]) -> Any:
        """SymPy has no product of a 1×1 matrix with a larger one, so such a part becomes a scalar."""
        result, so_far = self.write(factors[0]), factors[0].shape
        for count, factor in enumerate(factors[1:], 2):
            written = self.write(factor)
            if so_far == SCALAR != factor.shape:
                result = self._as_scalar(result)
            elif factor.shape == SCALAR != so_far:
                written = self._as_scalar(written)
            result, so_far = _times(result, written), e.Mul(factors[:count]).shape
        return result

    def _block(self, block: Expr) -> Any:
        written = self.write(block)
        return written if written.is_Matrix else _times(written, sympy.Identity(1))

    def _entry(self, node: e.Entry) -> Any:
        if node.base.shape == SCALAR:
            return self.write(node.base)
        base, places = self.matrix(node.base), (node.row, node.col)
        if node.shape == SCALAR:
            return self._at(base, *map(self._place, places))
        cuts = [
            (self._place(at), self._place(at) + 1) if at else (0, size)
            for at, size in zip(places, base.shape, strict=True)
        ]
        return sympy.MatrixSlice(base, *cuts)

    def _derivative(self, node: e.Derivative) -> Any:
        variable = e.unfold(node.variable)
        if isinstance(variable, e.Transpose):
            inner = e.Derivative(node.body, variable.arg)
            return self.write(e.Transpose(inner) if node.body.shape == SCALAR else inner)
        if isinstance(variable, e.Entry) and variable.shape != SCALAR:
            return self.write(_by_entries(node.body, variable))
        body = self.scalar(node.body) if variable.shape == node.body.shape == SCALAR else self.write(node.body)
        # Built without SymPy's constructor, which merges and reorders the variables of nested derivatives.
        return self._unevaluated(sympy.Expr.__new__(sympy.Derivative, body, sympy.Tuple(self.write(variable), 1)), node)


def _apply(function: str, x: Any) -> Any:
    if function in _FUNCTIONS:
        return _FUNCTIONS[function](x)
    return to_sympy(e.DEFINITIONS[function](e.Symbol(_ENTRY.name))).xreplace({_ENTRY: x})


def _by_entries(body: Expr, part: e.Entry) -> Expr:
    """A derivative by a row or a column, which SymPy can take only one entry at a time."""
    along = e.Index("k′", part.shape.rows.times(part.shape.cols))
    entry = e.Entry(part.base, part.row or e.Position(along), part.col or e.Position(along))
    if body.shape == SCALAR:
        return e.Build(None if part.row else along, None if part.col else along, e.Derivative(body, entry))
    output = e.Index("l′", body.shape.rows.times(body.shape.cols))
    return e.Build(output, along, e.Derivative(e.Entry(e.Vec(body), e.Position(output), None), entry))
