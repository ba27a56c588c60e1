"""A verdict on every claim of a derivation."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence

from symreg.derivation.terms import minus
from symreg.expr import Add, Claim, Expr, Mul, Relation, Symbol, filled
from symreg.verify import judge
from symreg.verify.judgement import Verdict


def verdicts_on(claims: Iterable[Claim], *, are_polynomial: bool) -> list[Verdict]:
    """Identities between polynomials are first tried together, so that what their sides share is worked out once."""
    claims = list(claims)
    batches: dict[Hashable, list[int]] = defaultdict(list)
    for place, claim in enumerate(claims):
        if are_polynomial and claim.is_equation and not claim.premises:
            batches[claim.conclusion.sides[0].shape, tuple(map(id, claim.assumptions))].append(place)
    proved: set[int] = set()
    for places in batches.values():
        if places[1:] and _hold_together([claims[place] for place in places]):
            proved.update(places)
    return [
        Verdict.PROVED if place in proved else judge(claim, explain=False).verdict for place, claim in enumerate(claims)
    ]


def _hold_together(claims: Sequence[Claim]) -> bool:
    """Σ tₖ(leftₖ − rightₖ) = 0 for all tₖ, which is so only if every term is zero.

    If it needed a condition to be defined, each term would be proved only under the conditions of all.
    """
    terms: list[Expr] = [
        Mul((Symbol(f"#weight {place}"), minus(*claim.conclusion.sides))) for place, claim in enumerate(claims)
    ]
    whole = Add(tuple(terms))
    found = judge(Claim(Relation("=", whole, filled(0, whole.shape)), claims[0].assumptions), explain=False)
    return found.verdict is Verdict.PROVED and not found.conditions
