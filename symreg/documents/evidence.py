"""Whether a false step is wrong or only doubtful. A counterexample alone shows that our reading of it is false."""

from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto

from symreg import expr as ex
from symreg.documents.context import Context
from symreg.documents.customs import by_custom
from symreg.documents.decisions import Chain, Decision, not_checked
from symreg.documents.derivatives import has_derivative
from symreg.documents.differences import is_within
from symreg.documents.examining import Outcome
from symreg.documents.facts import Equation, Shape, Standing, Unexplained
from symreg.documents.grounds import (
    acts_on_entries,
    combines_functions,
    definitions_in,
    held_fixed,
    is_loosely_meant,
    is_numerical_result,
    is_unsure,
    may_be_explained,
)
from symreg.documents.misreadings import misreadings, shows_matrices, unexplained, unread
from symreg.documents.outline import Link
from symreg.documents.prose.cues import Cue
from symreg.documents.slips import Diagnosis, diagnoses, refuted
from symreg.documents.steps import Cause, StepKind
from symreg.notation import head_of, nodes, tree
from symreg.notation.syntax import is_name
from symreg.verify import Mistake, Verdict
from symreg.verify.effort import BRISK
from symreg.verify.text import ill_formed, stray_scalar

_DESIGNS = ("X", "Phi")  # which custom makes oblong
_MEANS = frozenset(("mu", "mu_hat", "mu_x", "mu_y"))
_QUOTED = 3  # sentences that were not understood


class Evidence(Enum):
    """That a false step was read as it was meant."""

    NONE = auto()  # so any word that was not understood may excuse it
    SLIP = auto()  # a known slip explains it, after a proved line: only a premise or its own sentence may excuse it
    NEAR_MISS = auto()


def weighed(link: Link, kind: StepKind, outcomes: Sequence[Outcome], chain: Chain, context: Context) -> Decision:
    """The verdict on a step of which no reading holds."""
    for outcome in outcomes:
        if outcome.is_unusual:
            return Decision(kind, outcome.judgement, outcome)
    if all(each.clash for each in outcomes):
        as_declared = (each for each in reversed(outcomes) if not (each.question.is_inside or each.setting.is_afresh))
        return _clash(link, kind, next(as_declared, outcomes[0]), chain, context)
    read = [each for each in outcomes if each.reading and not each.unmatched]
    if not (false := refuted(outcomes) or (read if all(each.strangers for each in read) else [])):
        if clash := next((each for each in outcomes if each.clash and each.setting.reads_operators), None):
            if context.is_closed:
                return _clash(link, kind, clash, chain, context)
            return not_checked(kind, Cause.SHAPES, clash.judgement.message, clash)
        return unread(kind, outcomes)
    if not (found := list(diagnoses(outcomes, context))):
        fewest = min((each.strangers for each in false), key=len)
        message = f"the text does not relate {', '.join(fewest)} to what comes before"
        return not_checked(kind, Cause.UNRELATED, message, false[0])
    if found[-1].is_near_miss:
        return _verdict(link, kind, found[-1], Evidence.NEAR_MISS, chain, context)
    clearest = max(reversed(found), key=_clarity)
    if kind is not StepKind.CONSEQUENCE and not clearest.names_a_slip and (open_ := _unsettled_as_assumed(outcomes)):
        return not_checked(kind, Cause.UNSETTLED, "under the equations that are assumed, this was not settled", open_)
    return _without_near_miss(link, kind, clearest, chain, context)


def _unsettled_as_assumed(outcomes: Sequence[Outcome]) -> Outcome | None:
    """A counterexample that ignores an assumed equation says nothing, if none was found that meets it."""
    assuming = [
        each
        for each in outcomes
        if any(isinstance(fact, Equation) and fact.standing is Standing.SUPPOSED for fact in each.setting.facts)
    ]
    if any(each.is_refuted for each in assuming):
        return None
    return next((each for each in assuming if each.reading and not each.unmatched), None)


def near_miss(
    link: Link, kind: StepKind, outcomes: Sequence[Outcome], chain: Chain, context: Context
) -> Decision | None:
    """The verdict on a step that may be no identity at all, if a small slip keeps it from being one."""
    for found in diagnoses(outcomes, context, only_near=True):
        if found.is_near_miss and not found.only_copies:
            return _verdict(link, kind, found, Evidence.NEAR_MISS, chain, context)
    return None


def _clarity(found: Diagnosis) -> tuple[bool, ...]:
    return not found.outcome.question.premises[1:], found.names_a_slip, not found.outcome.step.premises


def _without_near_miss(link: Link, kind: StepKind, found: Diagnosis, chain: Chain, context: Context) -> Decision:
    outcome, judgement, _ = found
    assert outcome.reading
    for cause, message in misreadings(found, outcome.reading, context):
        return not_checked(kind, cause, message, outcome)
    if stray := next(iter(outcome.reading.liberties), None) or stray_scalar(outcome.reading.claims[0]):
        return _clash(link, kind, replace(outcome, clash=stray), chain, context)
    if kind is StepKind.CONSEQUENCE:
        # Anything but a solution may be true of an optimum for other reasons than that the gradient vanishes.
        is_solved = Cue.SETS_TO_ZERO in link.cues and head_of(link.left.node) is not None
        is_stationary = Cue.SETS_TO_ZERO in link.cues and Cue.AT_AN_OPTIMUM not in link.cues
        is_drawn = is_solved or is_stationary or link.arrow or link.formula.is_stacked
        if not (judgement.repair or is_drawn or context.is_closed):
            return not_checked(kind, Cause.STATED, "this does not follow from the equation before it alone", outcome)
        is_slip = found.names_a_slip or (is_solved and judgement.mistake is not Mistake.NEEDS_ASSUMPTION)
    else:
        follows_proof = chain.has_proof and chain.sound is None
        may_be_symmetric = judgement.mistake is Mistake.TRANSPOSE and not judgement.is_near_miss
        is_slip = found.names_a_slip and not may_be_symmetric and (follows_proof or judgement.mistake is Mistake.ORDER)
    return _verdict(link, kind, found, Evidence.SLIP if is_slip else Evidence.NONE, chain, context)


def _clash(link: Link, kind: StepKind, outcome: Outcome, chain: Chain, context: Context) -> Decision:
    """Shapes that do not fit count only if each was declared, or was used by a definition or a proved step."""
    assert outcome.clash
    names = ex.symbols(*outcome.clash.parts).keys()
    known = {name for fact in context.about(names, Shape) if not context.is_stale(fact) for name in fact.about}
    for fact in context.definitions(outcome.question.letters):
        known |= fact.uses if fact.value and not context.is_stale(fact) else set()
    spans = [part.span for part in outcome.clash.parts if part.span]
    is_elsewhere = spans and not any(is_within(span, side) for span in spans for side in outcome.question.sides)
    is_guessed = not context.is_closed and any(map(acts_on_entries, ex.walk(*outcome.clash.parts)))  # v² may be v·v
    is_inferred = is_guessed or _is_of_unnamed_entries(outcome.clash) or not names <= known | context.used.keys()
    if is_elsewhere or is_inferred or (link.before and chain.sound is not None):
        return not_checked(kind, Cause.SHAPES, outcome.judgement.message or str(outcome.clash), outcome)
    judgement = ill_formed(outcome.scope, outcome.step, outcome.clash, BRISK)
    # A step about numbers holds of matrices too, so its proof shows no shape unless something is written as for one.
    is_shown = names <= known or shows_matrices(outcome, list(ex.walk(*outcome.clash.parts)))
    if not is_shown or (outcome.clash.is_of_oblong and names.isdisjoint(_DESIGNS) and not context.is_closed):
        return Decision(kind, replace(judgement, verdict=Verdict.DOUBTFUL), outcome)
    is_slip = chain.has_proof or kind is StepKind.CONSEQUENCE
    evidence = Evidence.NEAR_MISS if judgement.repair else Evidence.SLIP if is_slip else Evidence.NONE
    return _verdict(link, kind, Diagnosis(outcome, judgement), evidence, chain, context)


def _is_of_unnamed_entries(clash: ex.ShapeError) -> bool:
    """An Iₙₖ that is not square is a table of indicators, and no identity."""
    return any(isinstance(part, ex.Identity) for part in clash.parts) and not ex.symbols(*clash.parts)


def _verdict(
    link: Link, kind: StepKind, found: Diagnosis, evidence: Evidence, chain: Chain, context: Context
) -> Decision:
    outcome, judgement, _ = found
    if evidence is not Evidence.NEAR_MISS and any(map(context.is_stale, definitions_in(outcome))):
        return not_checked(kind, Cause.UNRELATED, "this differs from what an earlier problem defined", outcome)
    if combines_functions(link):
        return not_checked(kind, Cause.NOTATION, "a sum or a multiple of functions cannot be called", outcome)
    words = unexplained(link, outcome, context)
    may_be_meant = is_loosely_meant(link, kind, found, evidence is Evidence.NEAR_MISS, context)
    may_be_meant |= bool(words) and not context.is_closed and may_be_explained(link, kind, found, context)
    if evidence is Evidence.NEAR_MISS and is_numerical_result(found) and not has_derivative(*link.nodes):
        evidence = Evidence.SLIP
    if not may_be_meant and (fixed := held_fixed(link, outcome, context)):
        message = f"this holds only if {fixed} is held fixed"
        return Decision(kind, replace(judgement, verdict=Verdict.DOUBTFUL, message=message), outcome)
    if not (may_be_meant or is_unsure(link, kind, found, chain, context)) and (
        context.is_closed
        or evidence is Evidence.NEAR_MISS
        or _has_no_excuse(link, kind, found, evidence, words, context)
    ):
        return Decision(kind, by_custom(judgement, context) or judgement, outcome)
    premises = [fact for fact in words if fact.may_suppose]
    quoted = tuple(dict.fromkeys(fact.licence for fact in premises or words))[:_QUOTED]
    if any(each.is_equation for each in words) and judgement.mistake is Mistake.OTHER and not judgement.repair:
        unsettled = not_checked(kind, Cause.WORDS, "this may rest on an equation that could not be used", outcome)
        return replace(unsettled, unexplained=quoted)
    return Decision(kind, replace(judgement, verdict=Verdict.DOUBTFUL), outcome, unexplained=quoted)


def _has_no_excuse(
    link: Link, kind: StepKind, found: Diagnosis, evidence: Evidence, words: list[Unexplained], context: Context
) -> bool:
    if found.outcome.opaque:
        return False
    is_consequence = kind is StepKind.CONSEQUENCE  # the words before a solution only say what it is called
    if evidence is Evidence.SLIP:
        return not any(each.may_suppose or (each.sentence == context.sentence and not is_consequence) for each in words)
    if found.judgement.mistake is Mistake.OTHER and not found.judgement.repair and _may_mean_more(link, kind, found):
        return False
    if _may_be_a_mean(found, context):
        return False
    is_divided = is_consequence and found.judgement.mistake is Mistake.NEEDS_ASSUMPTION  # by a matrix, without a word
    return not (words or is_divided or Cue.CITES in link.cues)


def _may_be_a_mean(found: Diagnosis, context: Context) -> bool:
    """A μ that the text says nothing of, in a sum over the data, may be their mean."""
    has_sum = any(type(node) is tree.Sum for node in nodes(*found.outcome.question.sides))
    means = found.outcome.question.letters & _MEANS
    return has_sum and any(not (context.definition(name) or context.is_written(name)) for name in means)


def _may_mean_more(link: Link, kind: StepKind, found: Diagnosis) -> bool:
    """No slip explains the step, so a name in it may have a meaning that was given where it cannot be seen.

    That may be a name that it drops, as on the sheet that set the problem, or a σ that it goes on to spell out.
    """
    claim, left = found.judgement.claim, link.left.node
    sides = [ex.symbols(side).keys() for side in claim.conclusion.sides] if claim and not claim.premises else []
    is_spelt_out = type(left) is tree.Apply or (type(left) is tree.Product and is_name(left.args[0], "sigma"))
    is_indirect = kind is StepKind.OBJECTIVE or found.outcome.setting.reads_operators
    return is_indirect or is_spelt_out or (bool(sides) and sides[0] != sides[-1])
