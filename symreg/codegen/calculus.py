"""Second derivatives and Jacobians with any number of axes, which matrix notation cannot write."""

from collections import defaultdict

import sympy

from symreg.codegen import stable
from symreg.codegen.indexed import (
    Binder,
    Delta,
    Det,
    Inverse,
    Item,
    Label,
    LogDet,
    LogSumExp,
    Product,
    Term,
    Total,
    factors,
    labels,
    partition,
    total,
    totals,
)
from symreg.errors import SymregError


def derivative(term: Term, by: Term) -> Term:
    """`by` is a scalar's symbol, or an Item whose labels occur nowhere else."""
    array = by.args[0] if isinstance(by, Item) else by
    along = set(labels(by))

    def of(node: Term) -> Term:
        if array not in node.free_symbols:
            return sympy.S.Zero
        if node.is_Symbol or isinstance(node, Item):
            return sympy.Mul(*map(Delta, node.args[1:], by.args[1:]))
        if node.is_Add:
            return _collected([of(part) for part in node.args], along)
        if node.is_Mul:
            varying, constant = partition(node, lambda factor: array in factor.free_symbols)
            parts = factors(varying)
            terms = [stable.times(of(part), *parts[:place], *parts[place + 1 :]) for place, part in enumerate(parts)]
            return stable.times(constant, _collected(terms, along))
        if node.is_Pow:
            by_base = node.exp * node.base ** (node.exp - 1) * of(node.base)
            return by_base + (node * stable.log(node.base) * of(node.exp) if node.exp.has(array) else 0)
        if isinstance(node, Binder):
            inner, body = node.opened()
            return _of_binder(node, inner, body, of(body))
        return stable.times(node.fdiff(), of(node.args[0]))

    return of(term)


def _collected(terms: list[Term], along: set[Label]) -> Term:
    """a·Xᵢⱼ + b·Xᵢⱼ as (a + b)·Xᵢⱼ, so that X is multiplied once."""
    groups = defaultdict(list)
    for term in terms:
        shared, own = partition(term, lambda factor: along & factor.free_symbols)
        groups[shared].append(own)
    return sympy.Add(*(shared * stable.add(owns) for shared, owns in groups.items()))


def _of_binder(node: Binder, inner: list[Label], body: Term, change: Term) -> Term:
    if isinstance(node, Total):
        return total(inner[0], change)
    if isinstance(node, Product):
        return node * total(inner[0], change / body)
    if isinstance(node, LogSumExp):
        return total(inner[0], stable.times(sympy.exp(body - node), change))
    a, b = inner
    if isinstance(node, Det | LogDet):
        return (node if isinstance(node, Det) else 1) * totals(inner, Inverse.over(inner, body, b, a) * change)
    if isinstance(node, Inverse):
        i, j = node.outer
        return -totals(inner, Inverse.over(inner, body, i, a) * change * Inverse.over(inner, body, b, j))
    raise SymregError("the square root of a matrix that depends on the unknown cannot be differentiated")
