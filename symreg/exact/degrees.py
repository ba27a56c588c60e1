"""The degree of an expression as a polynomial in some of its symbols."""

from collections.abc import Mapping
from math import inf

from symreg import expr as ex
from symreg.exact.domains import constant
from symreg.exact.polynomials import DEGREE


def degree(root: ex.Expr, unknowns: Mapping[str, float], *, of_outcome: bool = False) -> float:
    """An upper bound on the degree as a polynomial, given that of some symbols; infinite if it is none.

    A mean depends on all the outcomes of a symbol, but not on the one at hand, which `of_outcome` asks about.
    """
    known: dict[int, float] = {}

    def visit(node: ex.Expr) -> float:
        if id(node) not in known:
            known[id(node)] = measure(node)
        return known[id(node)]

    def measure(node: ex.Expr) -> float:
        match node:
            case ex.Symbol(name=name):
                return unknowns.get(name, 0)
            case ex.At(body=body, symbol=symbol, value=value):
                return degree(body, {**unknowns, symbol.name: visit(value)}, of_outcome=of_outcome)
            case ex.Derivative(body=body, variable=variable):
                return max(0, visit(body) - min(1, visit(variable)))
            case ex.Named(value=value):
                return visit(value)
            case ex.Power(base=ex.Norm(arg=arg, order=2), exponent=ex.Number(value=2)):
                return 2 * visit(arg)
            case ex.Power(base=base, exponent=exponent) if (power := constant(exponent)) in range(1, 100):
                return visit(base) * int(power or 0)
            case ex.Call(function=function, args=args):
                inner = DEGREE * max(map(visit, args), default=0)
                return (inner + unknowns.get(function.name, 0)) * (1 + function.is_positive)
            case ex.Expectation(arg=arg, given=given):
                return inf if any(map(visit, given)) else 0 if of_outcome and not given else visit(arg)
            case ex.Integral(body=body, symbol=symbol, domain=domain, bounds=bounds):
                ends = max(map(visit, bounds), default=0)
                inside = degree(body, {**unknowns, symbol.name: ends}, of_outcome=of_outcome)
                return inf if ends and domain != "interval" else inside + ends
            case ex.Div(top=top, bottom=bottom):
                return inf if visit(bottom) else visit(top)
        parts = [visit(child) for child in ex.children(node)]
        if isinstance(node, ex.Mul | ex.Dot | ex.Hadamard | ex.Kron):
            return sum(parts)
        highest = max(parts, default=0)
        return highest if isinstance(node, _LINEAR) or not highest else inf

    return visit(root)


_LINEAR = (ex.Add, ex.Neg, ex.Filled, ex.Transpose, ex.Trace, ex.Vec, ex.Diag, ex.Entry, ex.Sum, ex.Build, ex.Block)
