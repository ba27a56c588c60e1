"""A wrong sign or factor on a part that is 0 by an earlier fact. The step holds, but hardly as it was meant."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from symreg import expr as ex
from symreg.documents.context import Context
from symreg.documents.decisions import Decision
from symreg.documents.examining import Outcome
from symreg.documents.slips import diagnoses, is_by_a_size, refuted
from symreg.documents.steps import StepKind
from symreg.verify import Judgement, Mistake, Verdict


def hidden_slip(kind: StepKind, outcomes: Sequence[Outcome], context: Context) -> Decision | None:
    """The doubt about a step of which the last reading holds, if one with fewer facts is a near miss."""
    *earlier, holding = outcomes
    used = set(holding.setting.facts)
    barer = [
        each for each in earlier if set(each.setting.facts) < used and each.setting.layout == holding.setting.layout
    ]
    identities = [each for each in barer[1:] if not each.step.premises] if holding.step.premises else []
    for outcome in refuted([*identities[-1:], *barer[:1]]):
        added = (fact.licence.text for fact in holding.setting.facts if fact not in outcome.setting.facts)
        where = " and ".join(dict.fromkeys(added))
        if slip := _sign_or_factor([outcome], context):
            message = f"{slip.message}, unless it is 0, as it is where {where}"
        elif turned := _sign_or_factor(list(_from_right_to_left(outcome)), context):
            message = f"the sides differ in the {turned.mistake} of a part that is 0 only where {where}"
            slip = replace(outcome.judgement, mistake=turned.mistake)  # the repair would blame the line before
        else:
            continue
        return Decision(kind, replace(slip, verdict=Verdict.DOUBTFUL, message=message), outcome)
    return None


def _sign_or_factor(outcomes: Sequence[Outcome], context: Context) -> Judgement | None:
    slips = (found.judgement for found in diagnoses(outcomes, context, only_near=True) if found.is_near_miss)
    kinds = (Mistake.SIGN, Mistake.FACTOR)
    return next((each for each in slips if each.mistake in kinds and not is_by_a_size(each)), None)


def _from_right_to_left(outcome: Outcome) -> Iterator[Outcome]:
    """A slip is sought on the right. One that is made while multiplying out shows as a single one only on the left."""
    claim = outcome.judgement.claim
    assert claim and isinstance(claim.conclusion, ex.Relation)
    lhs, rhs = claim.conclusion.sides
    before, after = (sum(len(part.terms) for part in ex.walk(side) if isinstance(part, ex.Add)) for side in (lhs, rhs))
    if after >= before:  # with fewer terms it may rightly have dropped what vanishes
        turned = replace(claim, conclusion=ex.Relation("=", rhs, lhs))
        yield replace(outcome, judgement=replace(outcome.judgement, claim=turned))
