"""A product of densities is maximised through its logarithm."""

from collections.abc import Iterator
from dataclasses import replace

from symreg.derivation.author import Author
from symreg.derivation.plans import Request
from symreg.derivation.slopes import is_call
from symreg.derivation.structure import Unknowns
from symreg.expr import SCALAR, Apply, Div, Expr, Mul, Named, Number, Power, Product, Relation, children, number, walk


def of_logarithm(author: Author, request: Request) -> Author | None:
    """An author for the logarithm, which has opened its first section; None unless the loss is a likelihood."""
    if not _is_likelihood(author.setting.loss, author.unknowns, request):
        return None
    setting = author.setting
    for factor in dict.fromkeys(_factors(setting.loss)):
        if not setting.is_positive(factor):
            if not request.wanted:
                return None
            setting = setting.assuming(Relation(">", replace(factor, style=""), number(0)))
    likelihood = author.name
    setting = setting.about(Apply("log", likelihood))
    setting.estimates = True
    logarithm = Author(setting, setting.new_function(("ell", "l", "g"), setting.loss, author.variables), author.scripts)
    script = logarithm.section("Take the logarithm")
    script.announce("The logarithm is increasing, so it moves no maximum, and it turns a product into a sum.")
    script.define(logarithm.name, "the log-likelihood")
    return logarithm


def _is_likelihood(loss: Expr, unknowns: Unknowns, request: Request) -> bool:
    """A product over the data or, if it is to be maximised, one of powers and exponentials such as pᵏ(1 − p)ⁿ⁻ᵏ."""
    match loss:
        case Named(value=value):
            return _is_likelihood(value, unknowns, request)
        case Product():
            return unknowns.occur_in(loss)
        case Mul() | Div() if all(part.shape == SCALAR for part in children(loss)):
            return any(_is_likelihood(part, unknowns, request) for part in children(loss))
    has_exponent = is_call(loss, "exp") or (isinstance(loss, Power) and not _is_numeral(loss.exponent))
    return bool(request.wanted) and has_exponent and unknowns.occur_in(loss)


def _is_numeral(node: Expr) -> bool:
    return all(isinstance(part, Number) for part in walk(node) if not children(part))


def _factors(node: Expr) -> Iterator[Expr]:
    """What has to be positive for the logarithm of `node` to be taken apart."""
    if isinstance(node, Named | Product | Power):
        yield from _factors(children(node)[0])
    elif isinstance(node, Mul | Div) and all(part.shape == SCALAR for part in children(node)):
        for part in children(node):
            yield from _factors(part)
    elif node.shape == SCALAR:
        yield node
