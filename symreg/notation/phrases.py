"""The words that describe a matrix or a vector, and what each of them assumes."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from symreg.expr import ONE
from symreg.notation import tree
from symreg.notation.knowledge import Declared
from symreg.notation.syntax import Link, Node, product
from symreg.notation.vocabulary import PROPERTIES

Trait = Callable[[Node], list[Link]]

ZERO, UNITY, IDENTITY = tree.Number("0"), tree.Number("1"), tree.Name("I")
ZERO_OR_MORE = tree.Number("0", style="edge")  # of ℝ₊, which some authors include and others do not
ONES = tree.Number("1", style="bold")


def flipped(x: Node) -> Node:
    return tree.Transpose(args=(x,), span=x.span, style="top")


def gram(x: Node) -> Node:
    return product([flipped(x), x])


def being(kind: str) -> Trait:
    return lambda x: [Link(kind, x)]


def versus(operator: str, bound: Node = ZERO) -> Trait:
    return lambda x: [Link(operator, x, bound)]


def _totals(x: Node, total: Node) -> Link:
    return Link("=", product([flipped(ONES), x]), total)


def _idempotent(x: Node) -> Link:
    return Link("=", product([x, x]), x)


# Where one phrase begins another, the longer comes first.
_TRAITS: dict[str, Trait] = {
    r"negative[ -]semi-?definite": versus("preceq"),
    r"negative[ -]definite": versus("prec"),
    r"(?:skew|anti)[ -]?symmetric": lambda x: [Link("=", flipped(x), tree.Neg(args=(x,), span=x.span))],
    r"full[ -]column[ -]rank|(?:linearly )?independent columns": lambda x: [Link("invertible", gram(x))],
    r"full[ -]row[ -]rank|(?:linearly )?independent rows": lambda x: [Link("invertible", product([x, flipped(x)]))],
    r"full[ -]rank": being("full rank"),
    r"orthonormal columns|semi-?orthogonal": lambda x: [Link("=", gram(x), IDENTITY)],
    r"orthonormal rows": lambda x: [Link("=", product([x, flipped(x)]), IDENTITY)],
    r"orthogonal project(?:ion|or)": lambda x: [Link("symmetric", x), _idempotent(x)],
    r"idempotent|project(?:ion|or)": lambda x: [_idempotent(x)],
    **{spellings: being(kind) for kind, spellings in PROPERTIES.items()},
    r"covariance|precision": being("positive definite"),
    r"non-?negative": versus(">="),
    r"non-?zero": versus("!="),
    r"(?:strictly )?positive": versus(">"),
    r"negative": versus("<"),
    r"unit(?:[ -]length|[ -]norm)?|normali[sz]ed": lambda x: [Link("=", gram(x), UNITY)],
    r"cente?red|zero[ -]mean": lambda x: [_totals(x, ZERO)],
    r"one-?hot": lambda x: [Link("binary", x), _totals(x, UNITY)],
    r"probability(?= vector)": lambda x: [Link(">=", x, ZERO), _totals(x, UNITY)],
    r"sums to (?:1|one)": lambda x: [_totals(x, UNITY)],
    r"binary": being("binary"),
}
_NOUNS = {
    r"scalars?|numbers?": Declared(ONE, ONE),
    r"row vectors?": Declared(ONE, None),
    r"(?:column )?vectors?": Declared(None, ONE),
    r"square": Declared(None, None, is_square=True),
    r"matri(?:x|ces)": Declared(None, None),
}
_FILLERS = (
    "is|are|be|has|have|an?|the|with|of|both|all|any|reals?|entries|fixed|constants?|given|known|arbitrary"
    "|design|standard"
)
# Every word that may stand in a description.
DESCRIPTIVE = frozenset(
    "positive negative semi definite semidefinite non nonnegative nonzero strictly spd psd pd covariance precision "
    "skew anti antisymmetric symmetric diagonal invertible singular nonsingular full column row rank linearly "
    "independent orthonormal orthogonal perpendicular unitary projection projector idempotent unit norm normalised "
    "normalized centred centered one hot probability binary scalar scalars number numbers vector vectors square matrix "
    "matrices real fixed constant given known arbitrary".split()
)
_MEANINGS: list[Trait | Declared] = [*_TRAITS.values(), *_NOUNS.values()]


class Description(NamedTuple):
    traits: list[Trait]
    shapes: list[Declared]
    rest: str  # what was not understood


@cache
def _phrase() -> re.Pattern[str]:
    groups = "|".join(f"({pattern})" for pattern in (*_TRAITS, *_NOUNS))
    return re.compile(rf"\b(?:{groups}|{_FILLERS})\b", re.IGNORECASE)


def begins_description(text: str) -> bool:
    """A lone "a" or "A" is a name, unless a word follows it."""
    found = _phrase().match(text)
    return found is not None and (len(found[0]) > 1 or re.match(r"a [a-z]{3}", text) is not None)


def describe(text: str) -> Description:
    meanings = [_MEANINGS[found.lastindex - 1] for found in _phrase().finditer(text) if found.lastindex]
    return Description(
        [meaning for meaning in meanings if not isinstance(meaning, Declared)],
        [meaning for meaning in meanings if isinstance(meaning, Declared)],
        " ".join(re.sub(r"\band\b|[,()]", " ", _phrase().sub(" ", text)).split()),
    )
