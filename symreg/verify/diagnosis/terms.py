"""Terms that were dropped."""

from collections.abc import Iterator
from functools import partial

from symreg import expr as ex
from symreg.exact import constant
from symreg.notation.printing import unicode
from symreg.verify.diagnosis.case import Case, Fix
from symreg.verify.diagnosis.coefficients import Fitter, scaled, split
from symreg.verify.diagnosis.sites import Site, added, multiplied, negated, terms
from symreg.verify.diagnosis.slips import surplus_terms

_MAX_TRIED = 12  # terms for one place


def missing_terms(case: Case) -> Iterator[Fix]:
    # A term too many would otherwise be reported as its negative, missing.
    if not case.is_equation or any(map(case.fits, surplus_terms(case))):
        return
    fitter = Fitter(case)
    for fix in _from_difference(case):
        # Worked out, the difference would spell a softmax or a sigmoid with exp.
        yield from _inserted(case.sides[0], _in_own_words(case), fitter)
        yield fix
    pool = _pool(case)
    for site in case.sites:
        if (
            isinstance(site.node, ex.Add)
            or site.parent is None
            or isinstance(site.parent.node, ex.Inverse | ex.Apply | ex.Div)
        ):
            yield from _inserted(site, pool, fitter) if constant(site.node) is None else ()
    yield from _chain_rule(case)


def _missing(site: Site, part: ex.Expr) -> Fix:
    what = f"the terms {unicode(part)} are" if isinstance(part, ex.Add) else f"the term {unicode(part)} is"
    where = "" if site.parent is None and site.place else f" from {site.name}"
    return Fix(f"{what} missing{where}", site, site.put(added([site.node, part])))


def _from_difference(case: Case) -> Iterator[Fix]:
    """What the other side has besides, if it also has all that was written."""
    side = case.sides[0]
    other = side.relation.sides[1 - side.place]
    written, lacking = case.simplified(side.node), case.simplified(added([other, negated(side.node)]))
    if written is None or lacking is None or constant(written) == 0:
        return
    whole = case.simplified(other)
    if whole is None:
        return
    apart = len(terms(whole)) == len(terms(written)) + len(terms(lacking))
    # The two halves of a product rule may share terms once they are multiplied out.
    if apart or (isinstance(other, ex.Derivative) and _keeps(terms(whole), terms(written))):
        yield _missing(side, lacking)


def _keeps(whole: tuple[ex.Expr, ...], written: tuple[ex.Expr, ...]) -> bool:
    """Whether the right result has further terms, and at least as much of each written one."""
    amounts = {(own.powers, *rest): own.number for own, rest in map(split, whole)}
    shares = (amounts.get((own.powers, *rest), 0) / own.number for own, rest in map(split, written))
    return len(whole) > len(written) and all(share >= 1 for share in shares)


def _in_own_words(case: Case) -> list[ex.Expr]:
    """Terms made of the functions that the author wrote: ppᵀ, and σ′ times a symbol."""
    functions = [part for part in case.parts if isinstance(part, ex.Named | ex.Apply)]
    vectors = [part for part in functions if part.shape.is_vector and part.shape.cols == ex.ONE]
    slopes = [_slope(part, part) for part in functions if isinstance(part, ex.Apply) and part.shape.is_scalar]
    symbols = [part for part in case.parts if isinstance(part, ex.Symbol) and not part.shape.is_scalar]
    scaled_slopes = [multiplied([slope, *more]) for slope in slopes if slope for more in ([], *zip(symbols))]
    return [*(ex.Mul((vector, ex.Transpose(vector))) for vector in vectors), *scaled_slopes]


def _pool(case: Case) -> list[ex.Expr]:
    """Terms that the claim or its premises hold, without their coefficients."""
    sides = [side for statement in (case.claim.conclusion, *case.claim.premises) for side in statement.sides]
    collected = [term for side in sides if (whole := case.simplified(side)) for term in terms(whole)]
    written = [term for part in case.parts if isinstance(part, ex.Add) for term in part.terms]
    symbols = [part for part in case.parts if isinstance(part, ex.Symbol)]
    bare = [multiplied(split(term)[1] or [term]) for term in (*written, *collected, *symbols)]
    worked_out = [term for term in bare if not any(isinstance(node, ex.Derivative) for node in ex.walk(term))]
    return [term for term in dict.fromkeys(worked_out) if term not in sides[:2] and constant(term) is None]


def _inserted(site: Site, pool: list[ex.Expr], fitter: Fitter) -> Iterator[Fix]:
    shape = site.node.shape
    if shape.is_scalar and not split(site.node)[1]:
        return
    if site.parent is None and constant(site.relation.sides[1 - site.place]) == 0 and len(terms(site.node)) == 1:
        return  # the "missing term" would be the written one, negated
    present = [split(term)[1] for term in terms(site.node)]
    allowed = {*site.bound, *ex.free_indices(*site.relation.sides)}
    fitting = [term for term in pool if term.shape == shape and allowed.issuperset(ex.free_indices(term))]
    neutral = ex.Identity(shape.rows) if shape.is_square and not shape.is_scalar else ex.filled(1, shape)
    for term in dict.fromkeys([*fitting[:_MAX_TRIED], neutral]):
        if split(term)[1] not in present:
            for factor in fitter.coefficients(partial(_with_term, site, term)):
                yield _missing(site, scaled(term, factor))


def _with_term(site: Site, term: ex.Expr, coefficient: ex.Expr) -> ex.Relation:
    return site.put(ex.Add((site.node, ex.Mul((coefficient, term)))))


def _chain_rule(case: Case) -> Iterator[Fix]:
    """The derivative of an entrywise function that was passed through as if it were not there."""
    names = {part.value: part for part in case.parts if isinstance(part, ex.Named)}
    for part in case.parts:
        slope = _slope(part, names.get(part, part)) if isinstance(part, ex.Apply) else None
        for site in reversed(case.sites) if slope else ():
            if slope and site.node.shape == slope.shape and set(ex.free_indices(slope)) <= {*site.bound, *case.indices}:
                new = multiplied([site.node, slope]) if slope.shape.is_scalar else ex.Hadamard(site.node, slope)
                yield Fix(f"the chain rule's term {unicode(slope)} is missing", site, site.put(new))


def _slope(node: ex.Apply, shown: ex.Expr) -> ex.Expr | None:
    def times(a: ex.Expr, b: ex.Expr) -> ex.Expr:
        return ex.Mul((a, b)) if a.shape.is_scalar else ex.Hadamard(a, b)

    one = ex.filled(1, node.shape)
    return {
        "sigmoid": times(shown, ex.Add((one, ex.Neg(shown)))),
        "tanh": ex.Add((one, ex.Neg(times(shown, shown)))),
        "exp": shown,
    }.get(node.function)
