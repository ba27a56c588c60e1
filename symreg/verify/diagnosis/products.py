"""Lost transposes, and factors in the wrong order."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, permutations

from symreg import expr as ex
from symreg.notation.printing import unicode
from symreg.verify.diagnosis.case import Case, Fix
from symreg.verify.diagnosis.sites import Site, multiplied, shown, transposed

_MAX_SHUFFLED = 4  # factors of which every order is tried; of more, one is moved at a time


def transposes(case: Case) -> Iterator[Fix]:
    square = [site for site in reversed(case.sites) if site.node.shape.is_square and not site.node.shape.is_scalar]
    # Transposing a product of symmetric matrices only reorders it.
    symmetric = [
        given.subject
        for given in case.claim.givens
        if isinstance(given, ex.Property) and given.kind in ex.SYMMETRIC_KINDS
    ]
    square = [site for site in square if not all(symbol in symmetric for symbol in ex.symbols(site.node).values())]
    for site in square:
        outer = site.parent and site.parent.node
        said_outside = isinstance(outer, ex.Transpose | ex.Inverse) and not isinstance(site.node, ex.Transpose)
        if not said_outside and not isinstance(site.node, ex.Identity | ex.Filled):
            new = transposed(site.node)
            yield Fix(_wrong_transpose(site.node, new), site, site.put(new))
    for site in case.sites:
        node = site.node
        if isinstance(node, ex.Entry) and node.row and node.col and node.base.shape.is_square:
            new = replace(node, row=node.col, col=node.row)
            yield Fix(f"the indices are swapped: {shown(node)} should be {shown(new)}", site, site.put(new))
        if isinstance(node, ex.Mul):
            yield from _transposed_runs(site, node.factors)
        for new in _transposed_apart(node):
            yield Fix(f"transposes are wrong: {shown(node)} should be {shown(new)}", site, site.put(new))
    for side in case.sides:
        for part in dict.fromkeys(site.node for site in square if isinstance(site.node, ex.Symbol)):
            new = _with_transposed(side.node, part)
            yield Fix(f"{unicode(part)} and {unicode(ex.Transpose(part))} should change places", side, side.put(new))


def _wrong_transpose(old: ex.Expr, new: ex.Expr) -> str:
    fault = "a transpose is missing" if isinstance(new, ex.Transpose) else "this is transposed"
    return f"{fault}: {shown(old)} should be {shown(new)}"


def _transposed_runs(site: Site, factors: tuple[ex.Expr, ...]) -> Iterator[Fix]:
    """Neighbouring factors that are square together, such as the abᵀ of X⁻ᵀabᵀX⁻ᵀ."""
    for start in range(len(factors) - 1):
        pair = factors[start : start + 2]
        if (
            len(factors) > 2
            and pair[0].shape == pair[1].shape.transposed
            and any(isinstance(f, ex.Transpose) for f in pair)
        ):
            old = ex.Mul(pair)
            new = transposed(old)
            with suppress(ex.ShapeError):
                whole = multiplied([*factors[:start], new, *factors[start + 2 :]])
                yield Fix(_wrong_transpose(old, new), site, site.put(whole))


def _transposed_apart(node: ex.Expr) -> Iterator[ex.Expr]:
    """AᵀA for A², and AᵀBᵀ for AB."""
    match node:
        case ex.MatrixPower(base=base, exponent=2):
            yield from (ex.Mul((transposed(base), base)), ex.Mul((base, transposed(base))))
        case ex.Mul(factors=factors) if sum(factor.shape.is_square for factor in factors) > 1:
            yield ex.Mul(tuple(transposed(factor) if factor.shape.is_square else factor for factor in factors))


def _with_transposed(node: ex.Expr, part: ex.Expr) -> ex.Expr:
    if node == part or node == ex.Transpose(part):
        return transposed(node)
    if isinstance(node, ex.Named | ex.Derivative | ex.At):
        return node
    return ex.map_children(node, lambda child: _with_transposed(child, part))


def orders(case: Case) -> Iterator[Fix]:
    for site in case.sites:
        for new in _reordered(site.node):
            message = f"the factors are in the wrong order: {shown(site.node)} should be {shown(new)}"
            yield Fix(message, site, site.put(new))
    matrices = [part for part in case.parts if isinstance(part, ex.Symbol) and not part.shape.is_scalar]
    for a, b in combinations(matrices, 2) if case.sides else ():
        if a.shape == b.shape and a.shape.is_square:
            commute = ex.Relation("=", ex.Mul((a, b)), ex.Mul((b, a)))
            claim = replace(case.claim, assumptions=(*case.claim.assumptions, commute))
            message = f"this takes {unicode(commute.lhs)} for {unicode(commute.rhs)}, but matrices do not commute"
            yield Fix(message, None, claim)


def _reordered(node: ex.Expr) -> Iterator[ex.Expr]:
    if isinstance(node, ex.Kron):
        yield replace(node, left=node.right, right=node.left)
    if not isinstance(node, ex.Mul):
        return
    flat = [part for factor in node.factors for part in _repeated(factor)]
    scalars = [factor for factor in flat if factor.shape.is_scalar]
    matrices = tuple(factor for factor in flat if not factor.shape.is_scalar)
    for order in dict.fromkeys(_orders(matrices)):
        with suppress(ex.ShapeError):
            new = ex.Mul((*scalars, *order)) if order != matrices else None
            if new and new.shape == node.shape:
                yield new


def _orders(items: tuple[ex.Expr, ...]) -> Iterator[tuple[ex.Expr, ...]]:
    for source, target in permutations(range(min(len(items), 2 * _MAX_SHUFFLED)), 2):
        rest = items[:source] + items[source + 1 :]
        yield (*rest[:target], items[source], *rest[target:])
    yield from permutations(items) if len(items) <= _MAX_SHUFFLED else [items[::-1]]


def _repeated(factor: ex.Expr) -> list[ex.Expr]:
    """A square as two factors, since another may belong between them."""
    if isinstance(factor, ex.MatrixPower) and abs(factor.exponent) == 2:
        return [factor.base if factor.exponent > 0 else ex.Inverse(factor.base)] * 2
    return [factor]
