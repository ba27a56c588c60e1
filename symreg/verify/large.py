"""Claims whose sizes are numbers too large to sample at, such as 1000×784.

They are sampled with names in place of those numbers. That gives a witness, but refutes nothing
until the counterexample, padded with zeros, has been evaluated at the true sizes.
"""

from dataclasses import replace
from itertools import pairwise

from flint import fmpq_mat

from symreg import expr as ex
from symreg.exact import Budget, Point, Test, Truth, conditions, resized
from symreg.exact.values import padded
from symreg.expr import Claim, Dim, Expr, Relation, dim
from symreg.verify import proving, readback
from symreg.verify.counterexample import Counterexample
from symreg.verify.judgement import Judgement

_WORK = 15_000_000  # entries, nearly all of them zeros
_ENTRIES = 1_100_000  # of one matrix


def with_stand_ins(claim: Claim, large: list[int]) -> Claim:
    """Each large size as a name made of its digits, in the same order. Neighbours such as 784 and 785 share one."""
    bases = [size for size in large if size - 1 not in large]

    def stand_in(size: Dim) -> Dim:
        base = max((base for base in bases if base <= (size.literal or 0)), default=None)
        return size if base is None else size.minus(dim(base)).plus(dim(str(base)))

    ordered = [ex.Size(stand_in(dim(size))) for size in large]
    smaller = resized(claim, stand_in)
    order = tuple(Relation("<", low, high) for low, high in pairwise(ordered))
    return replace(smaller, assumptions=smaller.assumptions + order)


def at_true_sizes(claim: Claim, small: Judgement, found: Point) -> Judgement | None:
    """`small`, a refutation with stand-ins, as one of `claim`, if its counterexample is one at the true sizes too."""
    plain = _without_derivatives(claim)
    sizes = {name: size for name, size in found.sizes.items() if not name.isdigit()}
    point = Point(sizes, {}, Budget(_WORK, _ENTRIES))
    for name, symbol in ex.symbols(*claim.expressions).items():
        if type(found.values[name]) is not fmpq_mat or type(symbol) is not ex.Symbol or found.world:
            return None
        point.values[name] = padded(found.values[name], *point.extent(symbol.shape))
    if any(Test(given).at(point).truth is not Truth.HOLDS for given in claim.givens + conditions(*claim.expressions)):
        return None
    truth, place = Test(plain.conclusion).at(point)
    if truth is not Truth.FAILS:
        return None
    point.budget.left = _WORK
    culprit = next((node for node in ex.walk(*claim.conclusion.sides) if node.span == small.span), None)
    repair = small.repair and resized(Claim(small.repair), _true_size).conclusion
    return replace(small, claim=claim, culprit=culprit, repair=repair, counterexample=Counterexample.at(plain, place))


def _true_size(size: Dim) -> Dim:
    is_stand_in = size.names and all(name.isdigit() for name in size.names)
    return dim(size.at({name: int(name) for name in size.names})) if is_stand_in else size


def _without_derivatives(claim: Claim) -> Claim:
    """The evaluator takes a gradient entry by entry, which is too slow here. A proved formula for it will do."""

    def worked_out(node: Expr) -> Expr:
        formula = readback.simplified(node, claim.assumptions) if isinstance(node, ex.Derivative) else None
        if formula and proving.prove(Claim(Relation("=", node, formula), claim.assumptions)):
            return formula
        return node if isinstance(node, ex.Derivative | ex.At) else ex.map_children(node, worked_out)

    old = claim.conclusion
    if not isinstance(old, Relation):
        return claim
    return replace(claim, conclusion=replace(old, lhs=worked_out(old.lhs), rhs=worked_out(old.rhs)))
