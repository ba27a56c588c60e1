"""Derivatives, taken on the expression before any assumption is looked at.

Every derivative is made of directional ones, in the direction of a single entry of the variable.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count

from symreg import expr as e
from symreg.expr import ONE, Dim, Expr, Index, Position, Shape
from symreg.kernel import determinants
from symreg.kernel.forms import OutOfReachError

_SLOPES: dict[str, Callable[[Expr], Expr]] = {
    "exp": lambda x: e.Apply("exp", x),
    "abs": lambda x: e.Div(x, e.Apply("abs", x)),
    "sin": lambda x: e.Apply("cos", x),
    "cos": lambda x: e.Neg(e.Apply("sin", x)),
    "signum": lambda x: e.Div(e.number(0), x),
    "loggamma": lambda x: e.Apply("digamma", x),
    "digamma": lambda x: e.Apply("trigamma", x),
}
_LEAVES = (e.Symbol, e.Number)
_LINEAR = (e.Neg, e.Transpose, e.Trace, e.Vec, e.Diag, e.Entry, e.Sum, e.Build, e.Filled)

# Jacobi's formula brings in an inverse that the author did not write, so it may not be assumed to exist.
UNVOUCHED = "unvouched"

BOUND = "#∫"  # begins the name of the variable of an integral


@dataclass(frozen=True, slots=True)
class Slope(e.Call):
    """The derivative of an unknown function by these of its arguments, each in a direction."""

    by: tuple[int, ...] = ()
    along: tuple[Expr, ...] = ()


class Eliminator:
    """Rewrites expressions without Named, At, Derivative, Triangle and defined functions."""

    def __init__(self, spend: Callable[[int], None]) -> None:
        self.spend = spend
        self._done: dict[int, tuple[Expr, Expr]] = {}
        self._serial = count()

    def __call__(self, node: Expr) -> Expr:
        if isinstance(node, _LEAVES):
            return node
        if id(node) not in self._done:
            self.spend(1)
            self._done[id(node)] = node, self._rewrite(node)
        return self._done[id(node)][1]

    def _rewrite(self, node: Expr) -> Expr:
        match node:
            case e.Named():
                return self(node.value)
            case e.Apply() if node.function in e.DEFINITIONS:
                return self(e.DEFINITIONS[node.function](node.arg))
            case e.Triangle(size):
                # L = (𝟏𝟏ᵀ − I + L − Lᵀ)/2. With an unknown for L on the right, [i > j] + [j > i] = 1 − δ is kept.
                order = e.Symbol(f"#order {size}", node.shape)
                terms = e.filled(1, node.shape), e.Neg(e.Identity(size)), order, e.Neg(e.Transpose(order))
                return e.Div(e.Add(terms), e.number(2))
            case e.Integral() if not node.symbol.name.startswith(BOUND):
                own = replace(node.symbol, name=f"{BOUND}{next(self._serial)} {node.symbol.name}")
                body = e.rename_symbol(self(node.body), node.symbol.name, own)
                return e.Integral(body, own, node.domain, tuple(map(self, node.bounds)))
            case e.At():
                if not _is_constant(node.body, {node.symbol.name, *e.symbols(node.value)}, node.symbol.name):
                    raise OutOfReachError("a random value would come under an expectation")
                return e.substitute(self(node.body), {node.symbol.name: self(node.value)})
            case e.Derivative():
                return self._derivative(node)
            case e.Power(base=e.Norm(order=2) as norm) if isinstance(power := self(node.exponent), e.Number):
                if power.value % 2 == 0:  # unlike the norm itself, its even powers are smooth at 0
                    square = e.Dot(self(norm.arg), self(norm.arg))
                    return square if power.value == 2 else e.Power(square, e.number(power.value / 2))
        return e.map_children(node, self)

    def _index(self, size: Dim) -> Index | None:
        return None if size == ONE else Index(f"#{next(self._serial)}", size)

    def _derivative(self, node: e.Derivative) -> Expr:
        body, variable = self(node.body), node.variable
        # In ∂/∂w_j Σ_j w_j² the outer j must not be captured by the sum.
        outer = {index: index._replace(name=f"#{next(self._serial)}") for index in e.free_indices(variable)}
        variable = e.reindex(variable, {old: Position(new) for old, new in outer.items()})
        row, col = self._index(variable.shape.rows), self._index(variable.shape.cols)
        symbol, direction = _unit(variable, row and Position(row), col and Position(col))
        if not _is_constant(body, {symbol.name}, symbol.name):
            raise OutOfReachError("a derivative of an expectation by what is random")
        change = _Direction(symbol.name, direction, self.spend)(body)
        if change is None:
            # The body is kept, since the derivative is defined only where it is.
            return e.Filled(e.Mul((e.number(0), e.Dot(e.filled(1, body.shape), body))), node.shape)
        if body.shape.is_vector and not variable.shape.is_scalar:
            output = self._index(node.shape.rows)
            at = output and Position(output)
            change = e.Build(
                output, row or col, e.Entry(change, *((at, None) if body.shape.cols == ONE else (None, at)))
            )
        elif row or col:
            change = e.Build(row, col, change)
        return e.reindex(change, {new: Position(old) for old, new in outer.items()})


def _is_constant(body: Expr, names: set[str], used: str) -> bool:
    """Whether each expectation in `body` that has the symbol `used` holds these names constant."""
    means = (node for node in e.walk(body) if isinstance(node, e.Expectation))
    return all(names.isdisjoint(node.chance.random) for node in means if used in e.symbols(node))


def _unit(variable: Expr, row: Position | None, col: Position | None) -> tuple[e.Symbol, Expr]:
    """The symbol behind `variable`, and the matrix with a single 1 where that entry of `variable` is."""
    match variable:
        case e.Named():
            return _unit(variable.value, row, col)
        case e.Transpose():
            return _unit(variable.arg, col, row)
        case e.Entry():
            return _unit(variable.base, variable.row or row, variable.col or col)
        case e.Symbol(extent=(rows, cols)):
            sides = [e.Entry(e.Identity(rows), None, row)] * (rows != ONE)
            sides += [e.Entry(e.Identity(cols), col, None)] * (cols != ONE)
            return variable, _product(*sides)
    raise OutOfReachError("a derivative by something that is not part of a symbol")


def _product(*factors: Expr) -> Expr:
    return e.number(1) if not factors else factors[0] if len(factors) == 1 else e.Mul(factors)


def _entrywise(left: Expr, right: Expr) -> Expr:
    return e.Mul((left, right)) if left.shape.is_scalar or right.shape.is_scalar else e.Hadamard(left, right)


def _total(terms: list[Expr | None], shape: Shape) -> Expr | None:
    found = [term if term.shape == shape else e.Filled(term, shape) for term in terms if term]
    return None if not found else found[0] if len(found) == 1 else e.Add(tuple(found))


@dataclass
class _Direction:
    """The derivative in one direction; None stands for zero."""

    name: str
    direction: Expr
    spend: Callable[[int], None]

    def __post_init__(self) -> None:
        self._done: dict[int, tuple[Expr, Expr | None]] = {}

    def __call__(self, node: Expr) -> Expr | None:
        if isinstance(node, e.Symbol):
            return self.direction if node.name == self.name else None
        if id(node) not in self._done:
            self.spend(1)
            moves = any(map(self, e.children(node)))
            self._done[id(node)] = node, self._rule(node) if moves else None
        return self._done[id(node)][1]

    def _or_zero(self, node: Expr) -> Expr:
        return self(node) or e.filled(0, node.shape)

    def _rule(self, node: Expr) -> Expr | None:
        d = self._or_zero
        match node:
            case e.Add():
                return _total([self(term) for term in node.terms], node.shape)
            case e.Mul(factors=factors):
                varied = [(at, self(factor)) for at, factor in enumerate(factors)]
                terms: list[Expr | None] = [
                    e.Mul((*factors[:at], new, *factors[at + 1 :])) for at, new in varied if new
                ]
                return _total(terms, node.shape)
            case e.Dot() if node.left is node.right:
                return e.Mul((e.number(2), e.Dot(node.left, d(node.left))))
            case e.Dot() | e.Hadamard() | e.Kron():
                left, right = self(node.left), self(node.right)
                return _total([left and replace(node, left=left), right and replace(node, right=right)], node.shape)
            case e.Div(top=top, bottom=bottom):
                falling = self(bottom) and e.Neg(_entrywise(node, e.Div(d(bottom), bottom)))
                return _total([self(top) and e.Div(d(top), bottom), falling], node.shape)
            case e.Power(base=base, exponent=e.Number(value=power)):
                slope = e.Mul((node.exponent, e.Power(base, e.number(power - 1 if power else 0))))
                return _entrywise(slope, d(base))
            case e.Power(base=base, exponent=exponent):
                lowered = e.Power(base, e.Add((exponent, e.number(-1))))
                by_base = self(base) and _entrywise(e.Mul((exponent, lowered)), d(base))
                by_exponent = self(exponent) and e.Mul((d(exponent), _entrywise(node, e.Apply("log", base))))
                return _total([by_base, by_exponent], node.shape)
            case e.Apply(function="log", arg=e.Det() | e.Product() as inner):
                return _kept(node, self._relative(inner))
            case e.Apply(function="log"):
                return _kept(node, e.Div(d(node.arg), node.arg))
            case e.Apply() if node.function in _SLOPES:
                return _entrywise(_SLOPES[node.function](node.arg), d(node.arg))
            case e.Norm(order=1):
                return e.Dot(_SLOPES["abs"](node.arg), d(node.arg))
            case e.Norm():
                return e.Div(e.Dot(node.arg, d(node.arg)), node)
            case e.Inverse():
                return e.Neg(e.Mul((node, d(node.arg), node)))
            case e.MatrixPower() if node.exponent.denominator == 1:
                base = node.base if node.exponent > 0 else e.Inverse(node.base)
                self.spend(abs(int(node.exponent)))
                return self(_product(*[base] * abs(int(node.exponent))))
            case e.Det() if split := determinants.of_parts(node.arg):
                return self(split)
            case e.Det():
                return e.Mul((node, self._relative(node)))
            case e.Product(body=e.Apply(function="exp") as body):
                return e.Mul((node, e.Sum(node.index, d(body.arg))))
            case e.Product():
                return e.Mul((node, self._relative(node)))
            case e.Block():
                return e.map_children(node, d)
            case e.Call():
                return self._of_call(node if isinstance(node, Slope) else Slope(node.function, node.args))
            case e.Expectation() if not any(map(self, node.given)):
                return replace(node, arg=d(node.arg))
            case e.Integral():
                return self._of_integral(node)
            case e.WholePower(base=base, exponent=e.Size(size=size) as count):
                before = e.Count(Position(index := Index(f"#power {id(node)}", size)))
                after = e.Add((count, e.number(-1), e.Neg(before)))
                return e.Sum(index, e.Mul((e.WholePower(base, before), d(base), e.WholePower(base, after))))
            case e.Trace(arg=e.WholePower(base=base, exponent=e.Size() as count)):
                fewer = e.WholePower(base, e.Add((count, e.number(-1))))
                return e.Mul((count, e.Trace(e.Mul((fewer, d(base))))))
        if isinstance(node, _LINEAR):
            return e.map_children(node, d)
        raise OutOfReachError(f"no rule for the derivative of {type(node).__name__}")

    def _of_call(self, node: Slope) -> Expr | None:
        terms: list[Expr | None] = []
        for place, arg in enumerate(node.args):
            if change := self(arg):
                terms.append(replace(node, by=(*node.by, place), along=(*node.along, change)))
        for place, direction in enumerate(node.along):
            if change := self(direction):
                terms.append(replace(node, along=(*node.along[:place], change, *node.along[place + 1 :])))
        return _total(terms, node.shape)

    def _of_integral(self, node: e.Integral) -> Expr | None:
        """Leibniz's rule."""
        inside = self(node.body) if node.symbol.name != self.name else None
        terms: list[Expr | None] = [inside and replace(node, body=inside)]
        for place, bound in enumerate(node.bounds):
            if change := self(bound):
                if not _is_constant(node.body, set(e.symbols(bound)), node.symbol.name):
                    raise OutOfReachError("a random value would come under an expectation")
                term = e.Mul((change, e.substitute(node.body, {node.symbol.name: bound})))
                terms.append(e.Neg(term) if place == 0 and node.domain != "below" else term)
        return _total(terms, node.shape)

    def _relative(self, node: e.Det | e.Product) -> Expr:
        """The derivative of `node`, divided by `node`."""
        if isinstance(node, e.Det):
            return e.Trace(e.Mul((e.Inverse(node.arg, style=UNVOUCHED), self._or_zero(node.arg))))
        return e.Sum(node.index, e.Mul((e.Inverse(node.body, style=UNVOUCHED), self._or_zero(node.body))))


def _kept(original: Expr, derivative: Expr) -> Expr:
    """`derivative`, defined only where `original` is: that of log u says that u > 0."""
    return e.Add((e.Mul((e.number(0), original)), derivative))
