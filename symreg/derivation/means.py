"""Means such as x̄, which make short work of an intercept."""

from dataclasses import replace

from symreg import expr as e
from symreg.derivation.algebra import Algebra
from symreg.derivation.script import Script, listed
from symreg.derivation.structure import bottom_up, replaced
from symreg.derivation.terms import Term, minus, write
from symreg.expr import Expr, Named, Relation, Symbol, number, walk


class Means:
    """The means named so far. They are `wanted` where one unknown is to be put into the equation of another."""

    def __init__(self, algebra: Algebra, *, wanted: bool) -> None:
        self.algebra, self.setting, self.wanted = algebra, algebra.setting, wanted
        self.of_sum: dict[e.Sum, Named] = {}

    def are_introduced(self, script: Script, lhs: Expr, rhs: Expr, variable: Symbol) -> bool:
        """Name the means in an equation n·b + … = …, and write any equation with the means that are known."""
        sums = [node for node in walk(lhs, rhs) if isinstance(node, e.Sum)]
        ends = (lhs.factors[0], lhs.factors[-1]) if isinstance(lhs, e.Mul) else None
        is_intercept = any(ends == (e.Size(node.index.size), variable) for node in sums)
        for node in sums if is_intercept and self.wanted else ():
            if node not in self.of_sum and (mean := self._mean(node)):
                self.of_sum[node] = mean
                script.define(mean, "the mean of the ", node.body)
        used = [self.of_sum[node] for node in sums if node in self.of_sum]
        if used:
            script.follows(self._with_means(lhs), self._with_means(rhs), "write with ", *listed(used), minor=True)
        return bool(used)

    def _mean(self, node: e.Sum) -> Named | None:
        datum = node.body.base if isinstance(node.body, e.Entry) else node.body
        is_datum = isinstance(datum, Symbol) or (isinstance(datum, Named) and datum.indices and not datum.args)
        if not is_datum or not isinstance(datum, Symbol | Named) or e.free_indices(node):
            return None
        look = datum.look or e.Look(datum.name)
        if look.accent or not self.setting.is_free(f"{datum.name}_bar"):
            return None
        value = e.Mul((e.Div(number(1), e.Size(node.index.size)), node))
        return Named(f"{datum.name}_bar", value, look=look._replace(accent="bar"))

    def _with_means(self, side: Expr) -> Expr:
        for node, mean in self.of_sum.items():
            side = replaced(side, node, e.Mul((e.Size(node.index.size), mean)))
        return self.algebra.tidy(side)

    def centred(self, side: Expr) -> Expr:
        """Σ xᵢyᵢ − n x̄ȳ as Σ (xᵢ − x̄)(yᵢ − ȳ)."""
        terms = self.algebra.terms(side)
        for term in terms if self.of_sum else ():
            whole = write([term], side.shape)
            centred = bottom_up(whole, self._centred_sum)
            for other in terms if centred != whole else ():
                if other is not term and self.setting.shows(Relation("=", write([term, other], side.shape), centred)):
                    rest: list[Term] = [third for third in terms if third is not term and third is not other]
                    return self.centred(write([*self.algebra.terms(centred), *rest], side.shape))
        return side

    def _centred_sum(self, node: Expr) -> Expr:
        if not isinstance(node, e.Sum) or any(part in self.of_sum.values() for part in walk(node)):
            return node
        body = node.body
        for summed, mean in self.of_sum.items():
            body = replaced(body, summed.body, minus(summed.body, mean))
        return replace(node, body=body)
