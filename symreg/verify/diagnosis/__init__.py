"""What went wrong in a false claim: the part, the kind of mistake, and a repair that has been proved.

Each kind proposes fixes. A fix is first tried at a few samples, which is cheap, and only then proved.
docs/mistakes.md describes the kinds and their order.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from symreg.errors import LimitError
from symreg.exact import Trial, Trials
from symreg.expr import Relation
from symreg.verify import proving
from symreg.verify.diagnosis.assumptions import assumptions, symmetries
from symreg.verify.diagnosis.case import Case, Fix
from symreg.verify.diagnosis.factors import factors, matrix_factors, signs
from symreg.verify.diagnosis.products import orders, transposes
from symreg.verify.diagnosis.slips import false_law, right_results, slips
from symreg.verify.diagnosis.terms import missing_terms
from symreg.verify.effort import Effort
from symreg.verify.judgement import Judgement, Mistake

Proposer = Callable[[Case], Iterator[Fix]]

# In the order that names the mistake. The last column says whether to look on after an earlier kind has fitted.
_KINDS: tuple[tuple[Mistake, Proposer, bool], ...] = (
    (Mistake.SIGN, signs, True),
    (Mistake.FACTOR, factors, False),
    (Mistake.TRANSPOSE, transposes, True),
    (Mistake.ORDER, orders, True),
    (Mistake.MISSING_TERM, missing_terms, False),
    (Mistake.NEEDS_ASSUMPTION, symmetries, True),
    (Mistake.NEEDS_ASSUMPTION, assumptions, False),
    (Mistake.FACTOR, matrix_factors, False),
    (Mistake.OTHER, slips, False),
)

# For a fix that holds at the samples but has no proof, and so is not shown.
_SUSPICIONS = {
    Mistake.SIGN: "a sign seems to be wrong",
    Mistake.FACTOR: "a factor seems to be wrong",
    Mistake.TRANSPOSE: "a transpose seems to be wrong",
    Mistake.ORDER: "factors seem to be in the wrong order",
    Mistake.MISSING_TERM: "a term seems to be missing",
    Mistake.NEEDS_ASSUMPTION: "this seems to need an assumption that is not stated",
}

_NEAR_KINDS = 3
_FAILED_PROOFS = 3  # in all, since each may take the prover's whole budget


def diagnose(refuted: Judgement, trials: Trials, found: Trial, effort: Effort) -> Judgement:
    assert refuted.claim
    case = Case(refuted.claim, trials, found, effort)
    proved: dict[Mistake, Fix] = {}
    suspected: dict[Mistake, Fix] = {}
    for kind, propose, always in _KINDS[:_NEAR_KINDS] if effort.is_narrow else _KINDS:
        if kind not in proved and (always or not proved):
            for fix, is_proved in _fitting(case, propose):
                is_small = propose in (signs, transposes) or fix.is_small
                (proved if is_proved else suspected).setdefault(kind, replace(fix, is_small=is_small))

    if proved:
        (kind, fix), *others = proved.items()
        message = "; or else ".join([fix.message, *(other.message for _, other in others)])
        refuted = _blaming(case, replace(refuted, mistake=kind, message=message), fix)
        if isinstance(fix.change, Relation):
            return replace(
                refuted, repair=fix.change, is_near_miss=fix.is_small and Mistake.NEEDS_ASSUMPTION not in proved
            )
        refuted = replace(refuted, lacks=next(reversed(fix.change.assumptions), None))
    elif effort.is_narrow:
        return refuted
    else:
        suspect = next((kind for kind in suspected if kind in _SUSPICIONS and case.is_equation), None)
        if suspect:
            refuted = _blaming(
                case, replace(refuted, mistake=suspect, message=_SUSPICIONS[suspect]), suspected[suspect]
            )
        elif case.sides and case.is_equation and not case.claim.premises:
            refuted = _blaming(case, refuted, None)
    refuted = _with_right_result(case, refuted)
    law = false_law(case) if refuted.mistake is Mistake.OTHER else None
    return replace(refuted, message=law) if law else refuted


def _fitting(case: Case, propose: Proposer) -> Iterator[tuple[Fix, bool]]:
    """The fixes that hold at the samples, up to the first that is proved."""
    case.budget.left = case.effort.diagnosing
    with suppress(LimitError):
        for fix in _trivial_last(propose(case)) if case.failed_proofs < _FAILED_PROOFS else ():
            if case.fits(fix):
                is_proved = proving.prove(case.changed(fix), case.effort.proving)
                case.failed_proofs += not is_proved
                yield fix, is_proved
                if is_proved or case.failed_proofs == _FAILED_PROOFS:
                    return


def _trivial_last(fixes: Iterator[Fix]) -> Iterator[Fix]:
    """A repair that only copies the other side is seldom what the author meant."""
    trivial = []
    for fix in fixes:
        if isinstance(fix.change, Relation) and fix.change.lhs == fix.change.rhs:
            trivial.append(fix)
        else:
            yield fix
    yield from trivial


def _blaming(case: Case, refuted: Judgement, fix: Fix | None) -> Judgement:
    site = (fix and fix.site) or (case.sides[0] if case.is_equation and not case.claim.premises else None)
    return replace(refuted, culprit=site.node, span=site.span) if site else refuted


def _with_right_result(case: Case, refuted: Judgement) -> Judgement:
    proposers = (slips, right_results) if refuted.mistake is Mistake.NEEDS_ASSUMPTION else (right_results,)
    fix = next((fix for propose in proposers for fix, is_proved in _fitting(case, propose) if is_proved), None)
    if fix is None:
        return refuted
    assert isinstance(fix.change, Relation)
    message = refuted.message
    if refuted.mistake is Mistake.OTHER:
        message = fix.message
    elif fix.site not in case.sides and refuted.mistake is Mistake.NEEDS_ASSUMPTION:
        message += f"; in general {fix.message}"
    return replace(_blaming(case, refuted, fix), message=message, repair=fix.change)
