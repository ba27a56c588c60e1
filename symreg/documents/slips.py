"""Looking for the slip in a false step. A small one with a proved repair shows that the step was read as meant."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from symreg import expr as ex
from symreg.documents.context import Context
from symreg.documents.customs import COVARIANCES
from symreg.documents.examining import Outcome, judged, misses_variable, random_names
from symreg.documents.facts import Definition
from symreg.documents.readings import under_all_assumptions
from symreg.notation.printing import unicode
from symreg.verify import Judgement, Mistake, Verdict, judge
from symreg.verify.effort import BRISK
from symreg.verify.text import with_remedy

_BETWEEN = 2  # readings


class Diagnosis(NamedTuple):
    outcome: Outcome
    judgement: Judgement
    is_near_miss: bool = False  # a sign, a constant factor or a transpose repairs it, and nothing else explains that

    @property
    def names_a_slip(self) -> bool:
        is_named = self.judgement.mistake not in (Mistake.OTHER, Mistake.NEEDS_ASSUMPTION)
        return is_named and self.judgement.repair is not None

    @property
    def blames_a_side(self) -> bool:
        claim = self.judgement.claim
        return claim is None or any(self.judgement.culprit is side for side in claim.conclusion.sides)

    @property
    def is_local(self) -> bool:
        """Whether the repair keeps some of the line."""
        return self.names_a_slip or (self.judgement.repair is not None and not self.blames_a_side)

    @property
    def only_copies(self) -> bool:
        """Aᵀ = −Aᵀ is repaired by a sign, but nobody meant to say that Aᵀ = Aᵀ."""
        repair = self.judgement.repair
        return repair is None or unicode(repair.sides[0]) == unicode(repair.sides[-1])


def refuted(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """The readings with a counterexample, the fullest first."""
    return [each for each in reversed(outcomes) if each.is_refuted and not each.unmatched]


def diagnoses(outcomes: Sequence[Outcome], context: Context, only_near: bool = False) -> Iterator[Diagnosis]:
    """From the barest reading to the fullest, up to the first near miss. Of those between, nothing else is asked."""
    familiar = list({each.judgement.claim: each for each in refuted(outcomes) if not each.strangers}.values())[::-1]
    between = familiar[1:-1][:_BETWEEN]
    ends = familiar[:1] + familiar[1:][-1:]
    for outcome in chain(ends[:1], between, ends[1:], () if only_near else _grouped_otherwise(ends[-1:])):
        is_between = all(outcome is not each for each in ends)
        outcome = outcome if only_near else under_all_assumptions(outcome, context)
        claim = outcome.judgement.claim
        assert claim
        if outcome.holds:
            return
        is_narrow = only_near or is_between or _may_be_misread(outcome, claim)
        found = judge(claim, explain=True, effort=BRISK._replace(is_narrow=is_narrow))
        if is_narrow and found.is_near_miss:  # an assumption may explain it as well
            found = judge(claim, explain=True, effort=BRISK)
        judgement = found if found.verdict is Verdict.REFUTED else outcome.judgement
        is_near = judgement.is_near_miss and not (_may_be_symmetric(outcome, judgement, context) or is_loose(judgement))
        is_near = is_near and not (idle_slopes(claim) or _needs_an_unwritten_size(outcome, judgement))
        is_near = is_near and not (outcome.reading and any(doubt.is_firm for doubt in outcome.reading.doubts))
        is_near = is_near and not (judgement.mistake is Mistake.FACTOR and has_a_free_identity(claim))
        # Whoever writes a covariance down does not mean it to vanish, so there a wrong sign is the better account.
        is_in_covariance = is_near and any(_is_covariance(part) for part in ex.walk(*filter(None, [judgement.culprit])))
        if outcome.reading and outcome.reading.remedies and (is_near or not is_narrow) and not is_in_covariance:
            mended = with_remedy(
                outcome.scope, outcome.step, outcome.reading, replace(judgement, is_near_miss=False), BRISK
            )
            judgement, is_near = (mended, False) if mended.mistake is Mistake.NEEDS_ASSUMPTION else (judgement, is_near)
        if is_between and (not is_near or judgement.mistake is Mistake.TRANSPOSE):
            continue
        yield Diagnosis(outcome, judgement, is_near)
        if is_near:
            return


def _is_covariance(part: ex.Expr) -> bool:
    return isinstance(part, ex.Named) and part.name == "Cov"


def _grouped_otherwise(outcomes: Sequence[Outcome]) -> Iterator[Outcome]:
    """A step in a chain may be one slip away from a reading that is not the usual one."""
    for outcome in outcomes:
        if outcome.reading and outcome.question.nearby:
            random = random_names(outcome.reading.claims[0])  # with fewer, a term vanishes and seems to be a slip
            alike = (claims[0] for _, claims in outcome.reading.alternatives() if random_names(claims[0]) == random)
            others = (judged(outcome, claim) for claim in alike)
            yield from (other for other in islice(others, _BETWEEN) if other.is_refuted)


def _may_be_misread(outcome: Outcome, claim: ex.Claim) -> bool:
    """Then nothing but a near miss is held against the author, and no other slip is worth looking for."""
    return bool((outcome.reading and outcome.reading.doubts) or outcome.question.is_inside or idle_slopes(claim))


def _needs_an_unwritten_size(outcome: Outcome, judgement: Judgement) -> bool:
    """The reader names the sizes that the text does not, so a factor d/p may only mean that its d is the p there."""
    parts = ex.walk(*judgement.repair.sides) if judgement.repair else ()
    counts = {name for part in parts if isinstance(part, ex.Size) for name in part.size.names}
    return not counts <= {*outcome.scope.sizes, *outcome.question.letters, *outcome.scope.in_bodies} and bool(
        counts - {min(counts)}
    )


def has_a_free_identity(claim: ex.Claim) -> bool:
    """Nothing says how large the I of tr(σ²I) is."""
    sizes = {size for symbol in ex.symbols(*claim.expressions).values() for size in symbol.shape}
    identities = (part for part in ex.walk(*claim.expressions) if isinstance(part, ex.Identity))
    return any(part.style != "sized" and part.size not in sizes for part in identities)


def _may_be_symmetric(outcome: Outcome, judgement: Judgement, context: Context) -> bool:
    """A missing transpose says little of a matrix that is known by more than its name."""
    if judgement.mistake is not Mistake.TRANSPOSE or judgement.culprit is None:
        return False
    unused = set(context.about(ex.symbols(judgement.culprit), Definition)) - set(outcome.setting.facts)
    return bool(
        outcome.step.premises
        or unused
        or any(
            isinstance(part, ex.Named) and part.shape.is_square and not part.indices
            for part in ex.walk(judgement.culprit)
            if not part.shape.is_scalar
        )
        or (COVARIANCES & ex.symbols(judgement.culprit).keys() and not ex.children(judgement.culprit))
    )


def is_loose(judgement: Judgement) -> bool:
    """Whether a near miss may come only from how far a sum or a product was taken to reach."""
    assert judgement.claim and judgement.repair
    parts = list(ex.walk(*judgement.claim.expressions))
    lacks_an_index = any(isinstance(node, ex.Filled) and ex.free_indices(node.value) for node in parts)  # y − ŷᵢ
    if judgement.mistake is not Mistake.FACTOR:
        return lacks_an_index and judgement.mistake is not Mistake.SIGN
    is_counted = any(isinstance(node, ex.Sum | ex.Product) and node.index.size.literal for node in parts)
    return (is_counted or is_by_a_size(judgement)) and (lacks_an_index or _may_reach_otherwise(parts))


def is_by_a_size(judgement: Judgement) -> bool:
    """Whether its repair brings in a size, or takes one out."""
    assert judgement.claim and judgement.repair
    return count_of_sizes(*judgement.repair.sides) != count_of_sizes(*judgement.claim.conclusion.sides)


def count_of_sizes(*sides: ex.Expr) -> int:
    return sum(isinstance(node, ex.Size) for node in ex.walk(*sides))


def _may_reach_otherwise(parts: Sequence[ex.Expr]) -> bool:
    """Sums whose terms are written without the index, or a last factor that may stand outside ∏, explain a factor n."""
    for product in (node for node in parts if isinstance(node, ex.Product) and isinstance(node.body, ex.Mul)):
        if product.index not in ex.free_indices(ex.children(product.body)[-1]):
            return True
    sums = [node for node in parts if isinstance(node, ex.Sum)]
    long = (each for each in sums if isinstance(each.body, ex.Add))
    inner = ((each, part) for each in long for part in ex.walk(each.body) if isinstance(part, ex.Sum))
    if any(each.index.name == part.index.name and _is_typed_in(part, each) for each, part in inner):
        return True  # braces are not printed, so a sum may be meant to end before they do
    return bool(sums) and not any(each.index in ex.free_indices(each.body) for each in sums)


def _is_typed_in(part: ex.Expr, whole: ex.Expr) -> bool:
    """Rather than in a definition that it uses."""
    return bool(part.span and whole.span and whole.span[0] <= part.span[0] <= whole.span[1])


def idle_slopes(claim: ex.Claim) -> list[ex.Derivative]:
    return [node for node in ex.walk(*claim.expressions) if isinstance(node, ex.Derivative) and _is_meant_to_vary(node)]


def _is_meant_to_vary(slope: ex.Derivative) -> bool:
    """Nobody differentiates J(w) by β on purpose, or f(βₜ) either: the letters are meant to be the same."""
    letter = ex.variable_symbol(slope.variable).name
    is_alike = isinstance(slope.body, ex.Named | ex.Symbol) or any(
        name.startswith((f"{letter}_", f"{letter}^")) or name == letter.upper() for name in ex.symbols(slope.body)
    )
    return is_alike and misses_variable(slope)
