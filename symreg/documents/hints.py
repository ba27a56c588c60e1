"""Assumptions that a text only hints at, and those that a course takes for granted.

None is used unless a step fails without it, and then it is listed with the step.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import combinations

from symreg.expr import (
    ONE,
    Add,
    Claim,
    Dot,
    Entry,
    Expr,
    Identity,
    Index,
    Kind,
    Mul,
    Neg,
    Position,
    Property,
    Relation,
    Shape,
    Statement,
    Symbol,
    Transpose,
    filled,
    free_indices,
    number,
    symbols,
)

Guess = tuple[Statement, ...]

_POSITIVE = frozenset(("lambda", "alpha", "sigma", "tau", "eta", "gamma", "rho", "epsilon", *"nNmMdDCT"))
_MOST_GUESSES = 8


def _matrices(found: list[Symbol]) -> list[Symbol]:
    return [symbol for symbol in found if ONE not in symbol.shape]


def _columns(found: list[Symbol]) -> list[Symbol]:
    return [symbol for symbol in found if symbol.shape.is_vector and symbol.shape.cols == ONE]


def _totals(matrix: Expr, total: int) -> Relation:
    """Each column adds up to `total`."""
    sums = Mul((Transpose(matrix), filled(1, Shape(matrix.shape.rows, ONE))))
    return Relation("=", sums, filled(total, sums.shape))


def _square(*kinds: Kind) -> Callable[[list[Symbol]], list[Guess]]:
    return lambda found: [tuple(Property(kind, m) for kind in kinds) for m in _matrices(found) if m.shape.is_square]


def _entries(kind: Kind) -> Callable[[list[Symbol]], list[Guess]]:
    return lambda found: [(Property(kind, symbol),) for symbol in found if symbol.name[0] in "ytYTsz"]


def _orthogonal(found: list[Symbol]) -> list[Guess]:
    frames = [side for m in _matrices(found) if not m.shape.is_square for side in (m, Transpose(m))]
    pairs = [(u, v) for u, v in combinations(_columns(found), 2) if u.shape == v.shape]
    return [
        *_square("orthogonal")(found),
        *((Relation("=", Mul((Transpose(m), m)), Identity(m.shape.cols)),) for m in frames),
        *((Relation("=", Dot(u, v), number(0)),) for u, v in pairs),
        *_unit(found),
    ]


def _unit(found: list[Symbol]) -> list[Guess]:
    return [(Relation("=", Dot(u, u), number(1)),) for u in _columns(found)]


def _centred(found: list[Symbol]) -> list[Guess]:
    return [(_totals(data, 0),) for data in found if data.name[0] in "XxYyZzt" and data.shape.rows != ONE]


def _add_to_one(found: list[Symbol]) -> list[Guess]:
    return [(_totals(side, 1),) for side in (*_columns(found), *map(Transpose, _matrices(found)))]


def _covariances(found: list[Symbol]) -> list[Guess]:
    return _square("symmetric")([s for s in found if s.name.split("_")[0] in ("Sigma", "Lambda", "Omega")])


def _gaussian(found: list[Symbol]) -> list[Guess]:
    """Beside a Gaussian, these letters are covariances too."""
    return _covariances(found) + _square("symmetric")([s for s in found if s.name.split("_")[0] in tuple("CKRSV")])


def _projection(found: list[Symbol]) -> list[Guess]:
    squares = [m for m in _matrices(found) if m.shape.is_square]
    return [(Property("symmetric", m), Relation("=", Mul((m, m)), m)) for m in squares]


def _commuting(found: list[Symbol]) -> list[Guess]:
    pairs = [(a, b) for a, b in combinations(_matrices(found), 2) if a.shape == b.shape and a.shape.is_square]
    return [(Relation("=", Mul((a, b)), Mul((b, a))),) for a, b in pairs]


# What is said of nothing in particular, by the predicate of a `Fact`.
_PROPERTIES: dict[str, Callable[[list[Symbol]], list[Guess]]] = {
    "symmetric": _square("symmetric"),
    "positive definite": _square("positive definite"),
    "positive semidefinite": _square("symmetric"),
    "diagonal": _square("diagonal"),
    "invertible": _square("invertible"),
}
_WORDS: dict[str, Callable[[list[Symbol]], list[Guess]]] = {
    r"symmetry": _square("symmetric"),
    r"orthogonal\w*|orthonormal\w*|perpendicular|whitened|正交"
    r"|QR|SVD|singular values?|diagonali[sz]\w+|eigen-?decomposition|spectral": _orthogonal,
    r"unit|normali[sz]ed|length (?:one|1)|单位向量": _unit,
    r"cent(?:re|er|ere)d|cent(?:r|er)ing(?! matri)|zero[- ]mean|mean[- ](?:of )?(?:zero|0)|standardi[sz]ed"
    r"|(?:sum|add)s?(?: up)? to (?:zero|0)|de-?meaned|中心化": _centred,
    r"one[- ]hot|1-of-K|(?:sum|add)s?(?: up)? to (?:one|1)"
    r"|probability (?:vector|distribution)|simplex|独热": _add_to_one,
    r"Gaussians?|normal distribution|multivariate normal|\\mathcal ?\{?N\}?|高斯": _gaussian,
    r"idempotent|project(?:ion matri\w+|or)": _projection,
    r"(?<!not )commut(?:e|es|ing)": _commuting,
    r"0 or 1|0/1|binary|zero or one|indicator": _entries("binary"),
    r"\\pm ?1|± ?1|[-+]1 or [-+]?1": _entries("plus-minus"),
}
_WORD = re.compile("|".join(rf"(?<![A-Za-z])({words})(?![A-Za-z])" for words in _WORDS), re.I)


_CASE = re.compile(r"(?<![\w{\\])([ijklmc]) ?(=|≠|!=|\\neq?\b|\\not ?=) ?([ijklmc])(?!\w)")


def hints_in(words: str) -> list[str]:
    found = [match[0] for match in _WORD.finditer(words)]
    return found + [f"{case[1]} {'=' if case[2] == '=' else '≠'} {case[3]}" for case in _CASE.finditer(words)]


def cases(claim: Claim, hints: Iterable[str]) -> Iterator[tuple[str, Claim]]:
    """The claim for some indices only: equal or unequal ones, where the text takes those in turn, or all but 0."""
    if not isinstance(claim.conclusion, Relation) or claim.conclusion.operator != "=":
        return
    indices = {index.name: index for index in free_indices(*claim.conclusion.sides)}
    for case in filter(None, map(_CASE.fullmatch, hints)):
        first, second = indices.get(case[1]), indices.get(case[3])
        if first and second and first.size == second.size:
            yield case[0], _restricted(claim, first, Position(second), is_equal=case[2] == "=")
    for name, index in indices.items():
        has_intercept = index.size.names and index.size.at(dict.fromkeys(index.size.names, 0)) == 1
        if has_intercept:
            yield f"{name} ≥ 1", _restricted(claim, index, Position(None), is_equal=False)


def _restricted(claim: Claim, index: Index, place: Position, is_equal: bool) -> Claim:
    delta = Entry(Identity(index.size), Position(index), place)
    mask = delta if is_equal else Add((number(1), Neg(delta)))
    left, right = (Mul((mask, side)) for side in claim.conclusion.sides)
    return replace(claim, conclusion=Relation("=", left, right))


def customary(claim: Claim) -> Guess:
    """Penalties, variances, rates and counts are positive."""
    found = symbols(*claim.expressions).values()
    return tuple(Relation(">", s, number(0)) for s in found if s.shape.is_scalar and s.name.split("_")[0] in _POSITIVE)


def guesses(claim: Claim, hints: Iterable[str], general: set[str]) -> Iterator[tuple[str, Guess]]:
    """What each hint could mean for this claim. `general` names what the text says has no special form."""
    found = [symbol for symbol in symbols(*claim.expressions).values() if symbol.name not in general]
    for hint in hints:
        match = _WORD.fullmatch(hint)
        meaning = list(_WORDS.values())[(match.lastindex or 1) - 1] if match else _PROPERTIES.get(hint)
        options = meaning(found)[:_MOST_GUESSES] if meaning else []
        yield from ((hint, option) for option in options)
        if len(options) > 1:
            yield hint, sum(options, ())
    yield from (("", option) for option in _covariances(found))
