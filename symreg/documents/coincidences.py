"""Definitions under which a part that is written out would vanish, and any slip in it.

After "the model is y = Xw", nobody means ‖y − Xw‖² to be 0. Nor is the w of ∇J = Xᵀ(Xw − y) the solution that was
announced before it.
"""

from collections.abc import Iterator

from symreg import expr as ex
from symreg.verify.effort import BRISK
from symreg.verify.judge import is_proved


def not_meant(claim: ex.Claim) -> set[str]:
    """The defined names that a step about a derivative uses as free ones."""
    slopes = [node for node in ex.walk(*claim.expressions) if isinstance(node, ex.Derivative)]
    suspects = (*_residuals(slopes), *_results(claim)) if slopes else ()
    return {name for name, part in suspects if is_proved(_vanishing(part), BRISK)}


def _residuals(slopes: list[ex.Derivative]) -> Iterator[tuple[str, ex.Expr]]:
    """Each sum that has a defined name beside terms in all of its letters."""
    for part in ex.walk(*(slope.body for slope in slopes)):
        for term in part.terms if isinstance(part, ex.Add) else ():
            name = term.arg if isinstance(term, ex.Neg) else term
            others = ex.symbols(*(each for each in ex.children(part) if each is not term))
            if isinstance(name, ex.Named) and not name.args and set() < ex.symbols(name).keys() <= others.keys():
                yield name.name, part


def _results(claim: ex.Claim) -> Iterator[tuple[str, ex.Expr]]:
    """A result, or a term of one, that is still written in the defined name by which it was differentiated."""
    *before, last = claim.conclusion.sides
    points = [(node.symbol.name.rstrip("′"), node.value) for node in ex.walk(*before) if isinstance(node, ex.At)]
    varied = {name for name, value in points if isinstance(value, ex.Named) and value.name == name}
    for term in () if claim.premises else (last, *(last.terms if isinstance(last, ex.Add) else ())):
        written = {part.name for part in ex.walk(term) if isinstance(part, ex.Named)}
        yield from ((name, term) for name in sorted(varied & written))


def _vanishing(part: ex.Expr) -> ex.Claim:
    return ex.Claim(ex.Relation("=", part, ex.filled(0, part.shape)))
