"""The one infinite sum that can be read: a geometric series, as its closed form."""

from symreg import expr as ex
from symreg.notation import tree
from symreg.notation.meaning.attempt import Attempt, Term, scalar, span_of
from symreg.notation.ranges import is_count, letter_of
from symreg.notation.syntax import Node, ReadError, nodes, replaced, unwrapped


def series(attempt: Attempt, node: Node) -> Term:
    """The first term over 1 − r. It has a value only where r² < 1."""
    body, index, low, _ = node.args
    power = _factor_with(body, index) if type(node) is tree.Sum and is_count(low) else None
    uses = [part for part in nodes(*attempt.known.bodies(body)) if part == index]
    if power is None or len(uses) > 1 or letter_of(unwrapped(power.args[1])) != index.text:
        raise ReadError("of infinite sums only a geometric series can be checked", node.span)
    start = tree.Sup(args=(power.args[0], replaced(power.args[1], uses[0], low)), span=power.span, style="power")
    first, ratio = attempt.term(replaced(body, power, start)), attempt.term(power.args[0])

    def make() -> ex.Expr:
        if not ratio.is_scalar:
            raise ReadError("of infinite sums only a geometric series of numbers can be checked", node.span)
        one = ex.number(1)
        converges = ex.Mul((ex.number(0), ex.Apply("log", ex.Add((one, ex.Neg(ex.Power(ratio.expr, ex.number(2))))))))
        value = ex.Add((ex.Div(one, ex.Add((one, ex.Neg(ratio.expr)))), converges))
        return ex.Named("geometric", value, (ratio.expr,))

    total = scalar(make)
    return first.like(lambda: ex.Mul((first.expr, total.expr), span=span_of(node)))


def _factor_with(term: Node, index: Node) -> Node | None:
    """The power that has the index in it, if the term is a multiple of that."""
    term = unwrapped(term)
    if type(term) is tree.Sup:
        return term if index in nodes(term.args[1]) else None
    is_product = type(term) is tree.Product and not term.text.strip(" ·*×")
    factors = term.args if is_product else term.args[:1] if type(term) in (tree.Neg, tree.Frac) else ()
    plain = [
        factor for place, factor in enumerate(factors) if not (place and type(factor) is tree.Group)
    ]  # f(…) is a call
    return next((found for factor in plain if (found := _factor_with(factor, index))), None)
