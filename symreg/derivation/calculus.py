"""Gradients and Jacobians in matrix notation, by one rule for each kind of node.

A gradient is carried from the outside in: where the loss changes by ⟨G, dU⟩ with a node U, the rule
of U says what G is for each of its children. This never needs an object with more than two axes.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import reduce

from symreg import expr as e
from symreg.derivation import rules
from symreg.derivation.algebra import Algebra, TooManyTermsError
from symreg.derivation.placing import PLACING_RULES, Pulled
from symreg.derivation.rules import Rule
from symreg.derivation.slopes import entrywise, is_softmax, partials, softmax_jacobian, special_gradient
from symreg.derivation.structure import Unknowns
from symreg.derivation.terms import Term, product, total, write
from symreg.errors import SymregError
from symreg.expr import ONE, SCALAR, Expr, Named, Symbol, number, walk
from symreg.notation.printing import unicode
from symreg.verify.readback import simplified


class _NoRuleError(Exception):
    pass


class Calculus:
    """Derivatives by one variable. `facts` collects the rules that were used."""

    def __init__(self, algebra: Algebra, variable: Symbol) -> None:
        self.algebra, self.setting, self.variable = algebra, algebra.setting, variable
        self.depends = Unknowns(variable).occur_in
        self.facts: list[Rule] = []

    def gradient(self, node: Expr, outer: Expr | None = None) -> Expr:
        """Of a scalar; or of any f(node), given the gradient `outer` of f. The result is not tidied."""
        is_reshaped = any(isinstance(part, e.Vec | e.Kron) and self.depends(part) for part in walk(node))
        if is_reshaped and outer is None and (found := self._by_kernel(node)):
            return found  # shorter than what the rules for these two give
        try:
            return total(list(self._pull(node, outer or number(1))), self.variable.shape)
        except _NoRuleError:
            if outer is None and (found := self._by_kernel(node)):
                return found
            raise SymregError(f"no formula was found for the derivative of {unicode(node)}") from None

    def _by_kernel(self, node: Expr) -> Expr | None:
        found = simplified(e.Derivative(node, self.variable))
        return found and self.setting.with_mark(found)

    def jacobian(self, column: Expr) -> Expr | None:
        """By a scalar or a column, with one row for each entry of `column`."""
        try:
            return self._jacobian(column)
        except _NoRuleError:
            return self._by_kernel(column)
        except TooManyTermsError:
            return None

    def _pull(self, node: Expr, outer: Expr) -> Iterator[Expr]:
        if isinstance(node, Symbol):
            yield from [outer] * self.depends(node)
        elif self.depends(node):
            for child, gradient in self._rule(node, outer):
                yield from self._pull(child, gradient) if child is not self.variable else [gradient]

    def _rule(self, node: Expr, outer: Expr) -> Pulled:
        if special := special_gradient(self.setting, node, outer):
            rule, child, gradient = special
            self.facts.append(rule)
            return [(child, gradient)]
        if isinstance(node, e.Apply | e.Power | e.Div | e.Hadamard):
            return [(child, self._spread(child, outer, slope)) for child, slope in self._partials(node)]
        if isinstance(node, e.Sum | e.Product | e.Build):
            return [(self.variable, self._under_index(node, outer))]
        if type(node) in PLACING_RULES:
            return PLACING_RULES[type(node)](self.setting, node, outer)
        if type(node) not in _RULES:
            raise _NoRuleError
        self.facts += _FACTS.get(type(node), ())
        return _RULES[type(node)](self, node, outer)

    def _partials(self, node: Expr) -> list[tuple[Expr, Expr]]:
        found = [partial for partial in partials(node) if self.depends(partial.child)]
        self.facts += [partial.rule for partial in found if partial.rule]
        return [(partial.child, partial.slope) for partial in found]

    def _spread(self, child: Expr, outer: Expr, slope: Expr) -> Expr:
        gradient = entrywise(outer, slope)
        return gradient if gradient.shape == child.shape else self._entries_added(gradient)

    def _entries_added(self, node: Expr) -> Expr:
        rows, cols = node.shape
        left = self.setting.transpose(e.filled(1, e.Shape(rows, ONE)))
        return e.Mul((left, node, e.filled(1, e.Shape(cols, ONE))))

    def _under_index(self, node: e.Sum | e.Product | e.Build, outer: Expr) -> Expr:
        body = node.body
        bound = [node.row, node.col] if isinstance(node, e.Build) else [node.index]
        indices: list[e.Index | None] = []
        for index in bound:
            indices.append(
                index if index is None or index not in e.free_indices(outer) else self.setting.new_index(index.size)
            )
            if index and (fresh := indices[-1]) and fresh != index:
                body = e.reindex(body, {index: e.Position(fresh)})
        if isinstance(node, e.Build):
            outer = e.Entry(self.algebra.tidy(outer), *(index and e.Position(index) for index in indices))
        elif isinstance(node, e.Product):
            outer = e.Div(e.Mul((outer, node)), body)
        inside = total(list(self._pull(body, outer)), self.variable.shape)
        return reduce(lambda body, index: e.Sum(index, body, style=node.style), filter(None, indices), inside)

    def _jacobian(self, column: Expr) -> Expr:
        shape = e.Shape(column.shape.rows, self.variable.shape.rows)
        if column.shape == SCALAR:
            return self.setting.transpose(self.gradient(column))
        return total([part for term in self.algebra.terms(column) for part in self._jacobian_of_term(term)], shape)

    def _jacobian_of_term(self, term: Term) -> Iterator[Expr]:
        """The product rule, over the scalars and the column that ends the word."""
        for power in term.scalars:
            if self.depends(power[0]):
                others = term._replace(scalars=tuple(other for other in term.scalars if other is not power))
                yield e.Mul((write([others], term.shape), self._jacobian(write([Term(scalars=(power,))], SCALAR))))
        *front, last = term.word
        if any(map(self.depends, front)):
            opened = self.algebra.opening(self.depends).terms(write([term.matrix], term.shape))
            if any(map(self.depends, (factor for inner in opened for factor in inner.word[:-1]))):
                raise _NoRuleError
            yield e.Mul((write([term.coefficient], SCALAR), self._jacobian(write(opened, term.shape))))
        elif self.depends(last):
            yield e.Mul((write([term.coefficient], SCALAR), *front, self._jacobian_of_factor(last)))

    def _jacobian_of_factor(self, node: Expr) -> Expr:
        shape = e.Shape(node.shape.rows, self.variable.shape.rows)
        if isinstance(node, Symbol):
            self.facts.append(rules.LINEAR_MAP)
            return e.Identity(node.shape.rows)
        if isinstance(node, Named) and is_softmax(node):
            self.facts.append(rules.SOFTMAX)
            return e.Mul((softmax_jacobian(self.setting, node), self._jacobian(node.args[0])))
        if isinstance(node, e.Add | Named):
            return self._jacobian(node.value if isinstance(node, Named) else node)
        if isinstance(node, e.Sum):
            return replace(node, body=self._jacobian(node.body))
        if not isinstance(node, e.Apply | e.Power | e.Div | e.Hadamard):
            raise _NoRuleError
        parts = [
            e.Mul((e.Diag(slope) if SCALAR not in (child.shape, slope.shape) else slope, self._jacobian(child)))
            for child, slope in self._partials(node)
        ]
        return total(parts, shape)


def _product(calculus: Calculus, node: e.Mul, outer: Expr) -> Pulled:
    setting = calculus.setting
    left, right = product(*node.factors[:-1]), node.factors[-1]
    if left.shape == SCALAR:
        return [(left, setting.inner(outer, right)), (right, e.Mul((left, outer)))]
    if right.shape == SCALAR:
        return [(left, e.Mul((right, outer))), (right, setting.inner(outer, left))]
    return [(left, e.Mul((outer, setting.transpose(right)))), (right, e.Mul((setting.transpose(left), outer)))]


def _inverse(calculus: Calculus, node: e.Inverse, outer: Expr) -> Pulled:
    flipped = calculus.setting.transpose(node)
    return [(node.arg, e.Neg(e.Mul((flipped, outer, flipped))))]


def _matrix_power(calculus: Calculus, node: e.MatrixPower, outer: Expr) -> Pulled:
    if node.exponent.denominator != 1 or abs(node.exponent) > _MAX_FACTORS:
        raise _NoRuleError
    factors = [node.base if node.exponent > 0 else e.Inverse(node.base)] * abs(int(node.exponent))
    return [(product(*factors), outer)] if factors else []


_MAX_FACTORS = Fraction(16)


def _diag(calculus: Calculus, node: e.Diag, outer: Expr) -> Pulled:
    is_row = node.arg.shape.is_vector and node.arg.shape.rows == ONE
    return [(node.arg, calculus.setting.transpose(e.Diag(outer)) if is_row else e.Diag(outer))]


def _norm(calculus: Calculus, node: e.Norm, outer: Expr) -> Pulled:
    calculus.facts.append(rules.NORM if node.order == 2 else rules.ONE_NORM)
    return [(node.arg, e.Mul((outer, e.Div(node.arg, node) if node.order == 2 else e.Apply("sign", node.arg))))]


_RULES: dict[type[Expr], Callable[..., Pulled]] = {
    Named: lambda calculus, node, outer: [(node.value, outer)],
    e.Add: lambda calculus, node, outer: [(term, outer) for term in node.terms],
    e.Neg: lambda calculus, node, outer: [(node.arg, e.Neg(outer))],
    e.Filled: lambda calculus, node, outer: [(node.value, calculus._entries_added(outer))],
    e.Transpose: lambda calculus, node, outer: [(node.arg, calculus.setting.transpose(outer))],
    e.Dot: lambda calculus, node, outer: [
        (node.left, e.Mul((outer, node.right))),
        (node.right, e.Mul((outer, node.left))),
    ],
    e.Trace: lambda calculus, node, outer: [(node.arg, e.Mul((outer, e.Identity(node.arg.shape.rows))))],
    e.Det: lambda calculus, node, outer: [
        (node.arg, e.Mul((outer, node, calculus.setting.transpose(e.Inverse(node.arg)))))
    ],
    e.Mul: _product,
    e.Inverse: _inverse,
    e.MatrixPower: _matrix_power,
    e.Diag: _diag,
    e.Norm: _norm,
}
_FACTS: dict[type[Expr], tuple[Rule, ...]] = {e.Inverse: (rules.INVERSE,), e.Det: (rules.DETERMINANT,)}
