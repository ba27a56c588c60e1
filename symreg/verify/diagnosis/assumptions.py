"""Claims that become true under one more of the assumptions that a course makes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

from symreg import expr as ex
from symreg.exact import resized
from symreg.notation.printing import unicode
from symreg.verify.diagnosis.case import Case, Fix

_MAX_SYMBOLS = 6
_KINDS: tuple[ex.Kind, ...] = ("invertible", "positive semidefinite", "positive definite", "diagonal", "orthogonal")


def symmetries(case: Case) -> Iterator[Fix]:
    for symbol in filter(_is_square, _symbols(case)):
        claim = _assuming(case.claim, ex.Property("symmetric", symbol))
        yield Fix(f"true only if {unicode(symbol)} is symmetric", None, claim)


def assumptions(case: Case) -> Iterator[Fix]:
    """Weaker ones first."""
    symbols = _symbols(case)
    square = list(filter(_is_square, symbols))
    if square[1:]:
        names = f"{', '.join(map(unicode, square[:-1]))} and {unicode(square[-1])}"
        claim = _assuming(case.claim, *(ex.Property("symmetric", symbol) for symbol in square))
        yield Fix(_true_if(f"{names} are symmetric"), None, claim)
    for symbol in symbols:
        for words, statement in _about(symbol, case):
            begs = isinstance(statement, ex.Relation) and statement.sides == case.claim.conclusion.sides
            if statement not in (*case.claim.givens, case.claim.conclusion) and not begs:
                yield Fix(_true_if(words or unicode(statement)), None, _assuming(case.claim, statement))
    for symbol in symbols:
        yield from _squared(symbol, case.claim)
    for a, b in combinations([symbol for symbol in symbols if _is_column(symbol)], 2):
        if a.shape == b.shape:
            orthogonal = ex.Relation("=", ex.Mul((ex.Transpose(a), b)), ex.number(0))
            yield Fix(_true_if(unicode(orthogonal)), None, _assuming(case.claim, orthogonal))


def _symbols(case: Case) -> list[ex.Symbol]:
    claim = case.claim
    sides = [side for statement in (claim.conclusion, *claim.premises) for side in statement.sides]
    plain = [symbol for symbol in ex.symbols(*sides).values() if not isinstance(symbol, ex.Function)]
    return sorted(plain, key=lambda symbol: not _is_square(symbol))[:_MAX_SYMBOLS]


def _is_square(symbol: ex.Symbol) -> bool:
    return symbol.shape.is_square and not symbol.shape.is_scalar


def _is_column(symbol: ex.Symbol) -> bool:
    return symbol.shape.is_vector and symbol.shape.cols == ex.ONE


def _true_if(words: str) -> str:
    return f"true if {words}, but that is not assumed"


def _assuming(claim: ex.Claim, *more: ex.Statement) -> ex.Claim:
    return replace(claim, assumptions=(*claim.assumptions, *more))


def _about(symbol: ex.Symbol, case: Case) -> Iterator[tuple[str, ex.Statement]]:
    """Each with its wording, where the formula alone would not do."""
    name, shape = unicode(symbol), symbol.shape
    zero = ex.filled(0, shape)
    if shape.is_scalar or shape.is_vector:
        yield "", ex.Relation("!=", symbol, zero)
        for operator in (">=", ">") if shape.is_scalar or not case.is_equation else (">=",):
            yield "", ex.Relation(operator, symbol, zero)
        every = name if shape.is_scalar else f"every entry of {name}"
        if any(isinstance(part, ex.Apply | ex.Power | ex.Hadamard) for part in case.parts):
            yield f"{every} is 0 or 1", ex.Property("binary", symbol)
            yield f"{every} is ±1", ex.Property("plus-minus", symbol)
    elif shape.is_square:
        kinds = _KINDS if case.is_equation else sorted(_KINDS, key=lambda kind: "definite" not in kind)
        yield from ((f"{name} is {kind}", ex.Property(kind, symbol)) for kind in kinds)
        yield "", ex.Relation("=", ex.MatrixPower(symbol, Fraction(2)), symbol)
        yield "", ex.Relation("=", ex.Transpose(symbol), ex.Neg(symbol))
    else:
        gram = ex.Mul((ex.Transpose(symbol), symbol))
        yield f"{unicode(gram)} is invertible", ex.Property("invertible", gram)
        yield f"the columns of {name} are orthonormal", ex.Relation("=", gram, ex.Identity(shape.cols))
    if shape.cols != shape.rows != ex.ONE:
        total = ex.Mul((ex.Transpose(ex.filled(1, ex.shape(shape.rows))), symbol))
        centred = f"{name} has mean 0" if _is_column(symbol) else f"the columns of {name} have mean 0"
        yield centred, ex.Relation("=", total, ex.filled(0, total.shape))
        if _is_column(symbol):
            yield f"the entries of {name} add up to 1", ex.Relation("=", total, ex.number(1))
            yield f"{name} is a unit vector", ex.Relation("=", ex.Mul((ex.Transpose(symbol), symbol)), ex.number(1))


def _squared(symbol: ex.Symbol, claim: ex.Claim) -> Iterator[Fix]:
    rows, cols = symbol.shape
    if rows == cols or rows.literal or cols.literal:
        return
    with suppress(ex.ShapeError):
        square = resized(claim, lambda size: rows if size == cols else size)
        matrix = replace(symbol, extent=ex.shape(rows, rows))
        name = unicode(symbol)
        yield Fix(_true_if(f"{name} is square"), None, square)
        for kind in ("invertible", "orthogonal"):
            yield Fix(_true_if(f"{name} is square and {kind}"), None, _assuming(square, ex.Property(kind, matrix)))
