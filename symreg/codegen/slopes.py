"""Derivatives of a formula for one entry, as Hessians with more than two axes need them. The kernel takes them.

The formula goes to the kernel as a function of t, which moves one entry of an array. What the kernel returns is lowered
again. A stable function goes as an unknown one, so that it is not taken apart into forms that overflow.
"""

from collections import defaultdict
from fractions import Fraction

import sympy

from symreg import expr as e
from symreg.codegen import indexed, stable
from symreg.codegen.indexed import Binder, Delta, Item, Label, Term, factors, partition, totals
from symreg.codegen.lowering import Axis, Lowering
from symreg.codegen.naming import CodeNames
from symreg.errors import SymregError
from symreg.expr import SCALAR, Expr
from symreg.kernel.derivatives import Eliminator, Slope
from symreg.kernel.forms import OutOfReachError

_T = e.Symbol("t")


def derivative(term: Term, by: Term) -> Term:
    """`by` is a scalar's symbol, or an Item whose labels occur nowhere else."""
    moving = _Moving(by)
    if moving.array not in term.free_symbols:
        return sympy.S.Zero
    try:
        return moving.scalar(Eliminator(lambda work: None)(e.Derivative(moving.lifted(term), _T)))
    except OutOfReachError:
        raise SymregError("the square root of a matrix that depends on the unknown cannot be differentiated") from None


class Differentiating(Lowering):
    """It lowers derivatives too: that by the whole symbol, summed against where the variable's entry lies in it."""

    def entry(self, node: Expr, i: Axis, j: Axis) -> Term:
        if not isinstance(node, e.Derivative):
            return super().entry(node, i, j)
        if SCALAR in (node.body.shape, node.variable.shape):
            value, part = self.entry(node.body, i, j), self.entry(node.variable, i, j)
        else:
            value, part = self._along(node.body, i), self._along(node.variable, j)
        by, along = self.whole(e.variable_symbol(node.variable))
        if by.has(Delta):
            raise SymregError("a derivative by a diagonal matrix cannot be computed: use diag(v) for a vector v")
        return totals(along, derivative(value, by) * derivative(part, by))


class _Moving(Lowering):
    def __init__(self, by: Term) -> None:
        super().__init__(CodeNames((), ()))
        self.array: Term = by.args[0] if isinstance(by, Item) else by
        self._place_of_entry: tuple[Label, ...] = by.args[1:]
        self._terms: dict[int, tuple[Expr, Term]] = {}  # what each node was lifted from
        self._slopes: dict[str, Term] = {}
        self._labels: dict[Label, e.Index] = {}

    def lifted(self, term: Term) -> Expr:
        node = self._lifted(term) if self.array in term.free_symbols else self._held(term)
        self._terms[id(node)] = node, term
        return node

    def _held(self, term: Term) -> Expr:
        node = e.Symbol(f"constant {len(self._terms)}")
        self._terms[id(node)] = node, term
        return node

    def _lifted(self, term: Term) -> Expr:
        if term.is_Symbol or isinstance(term, Item):
            return self._function(_T, sympy.Mul(*map(Delta, term.args[1:], self._place_of_entry)))
        if term.is_Add:
            return e.Add(tuple(map(self.lifted, term.args)))
        if term.is_Mul:
            varying, constant = partition(term, lambda factor: self.array in factor.free_symbols)
            return e.Mul((self._held(constant), e.Mul(tuple(map(self.lifted, factors(varying))))))
        if term.is_Pow:
            return e.Power(self.lifted(term.base), self.lifted(term.exp))
        if not isinstance(term, Binder):
            return self._function(self.lifted(term.args[0]), term.fdiff())
        along, body = term.opened()
        indices, inside = list(map(self._index, along)), self.lifted(body)
        if isinstance(term, indexed.LogSumExp):  # which is itself plus the log of Σ exp(body − itself), a sum of 1
            return self._function(e.Sum(indices[0], self._function(inside, sympy.exp(body - term))), sympy.S.One)
        if isinstance(term, indexed.Total | indexed.Product):
            return (e.Sum if isinstance(term, indexed.Total) else e.Product)(indices[0], inside)
        matrix = e.Build(indices[0], indices[1], inside)
        if isinstance(term, indexed.Det | indexed.LogDet):
            return e.Det(matrix) if isinstance(term, indexed.Det) else e.Apply("log", e.Det(matrix))
        whole = e.Inverse(matrix) if isinstance(term, indexed.Inverse) else e.MatrixPower(matrix, Fraction(1, 2))
        return e.Entry(whole, *(e.Position(self._index(label)) for label in term.outer))

    def _function(self, arg: Expr, slope: Term) -> Expr:
        self._slopes[name := f"function {len(self._slopes)}"] = slope
        return e.Call(e.Function(name, parameters=(SCALAR,)), (arg,))

    def _index(self, label: Label) -> e.Index:
        self.names.sizes[str(label.size)] = label.size
        self._labels[label] = index = e.Index(str(label.tag), e.dim(str(label.size)))
        self._indices[index] = label
        return index

    def _here(self, term: Term) -> Term:
        """At the labels that its indices have now."""
        return term.xreplace({label: self._indices[index] for label, index in self._labels.items()})

    def entry(self, node: Expr, i: Axis, j: Axis) -> Term:
        if id(node) in self._terms:
            return self._here(self._terms[id(node)][1])
        if isinstance(node, Slope):
            return stable.times(self._here(self._slopes[node.function.name]), self.scalar(node.along[0]))
        if isinstance(node, e.Add) and node.shape == SCALAR:
            return self._collected(list(map(self.scalar, node.terms)))
        if isinstance(node, e.Mul) and all(factor.shape == SCALAR for factor in node.factors):
            return stable.times(*map(self.scalar, node.factors))
        return super().entry(node, i, j)

    def _collected(self, terms: list[Term]) -> Term:
        """a·Xᵢⱼ + b·Xᵢⱼ as (a + b)·Xᵢⱼ, so that X is multiplied once."""
        groups = defaultdict(list)
        for term in terms:
            shared, own = partition(term, lambda factor: not factor.free_symbols.isdisjoint(self._place_of_entry))
            groups[shared].append(own)
        return sympy.Add(*(shared * stable.add(owns) for shared, owns in groups.items()))
