"""The one full verdict on a claim: a proof with a witness, or a counterexample, or what was tried."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice

from symreg.errors import LimitError
from symreg.exact import Trial, Trials, Undefined, conditions
from symreg.exact.evaluation import Budget
from symreg.expr import Claim, Relation, ShapeError
from symreg.verify import edges, large, proving
from symreg.verify.counterexample import Counterexample
from symreg.verify.diagnosis import diagnose
from symreg.verify.effort import FULL, Effort
from symreg.verify.judgement import Judgement, Mistake, Verdict
from symreg.verify.memory import memory_in_use, recalled

_LARGE = 8  # a size written as a number above this is stood in for, where it is too costly to evaluate
_CORNER_WORK = 1_000_000  # of exact evaluation, once the ordinary samples have all agreed


def judge(claim: Claim, *, explain: bool = True, effort: Effort = FULL) -> Judgement:
    """Without `explain`, a false claim gets the first counterexample found, and no diagnosis."""
    if memory := memory_in_use():
        # A proof points at no part of the text, so it serves wherever the same claim is typed again.
        proofs: list[Judgement] = memory.recall((judge, claim, effort), list)
        if proofs:
            return replace(proofs[0], claim=claim, conditions=proofs[0].conditions and conditions(*claim.expressions))
        found = _judge_as_typed(claim, explain, effort)
        proofs += [found] * (found.verdict is Verdict.PROVED)
        return found
    return _judge_as_typed(claim, explain, effort)


@recalled
def _judge_as_typed(claim: Claim, explain: bool, effort: Effort) -> Judgement:
    try:
        return _judge(claim, explain, effort)
    except LimitError as error:
        return _unreadable(claim, str(error))
    except RecursionError:
        return _unreadable(claim, "this claim is nested too deeply")


@recalled
def is_proved(claim: Claim, effort: Effort = FULL) -> bool:
    """For trying many guesses. Samples go first, since a proof that fails costs far more than they do."""
    with suppress(LimitError, RecursionError):
        trials = Trials(claim, Budget(effort.sampling))
        witness = trials.witness()
        holds = bool(witness and witness.agrees) and all(trial.agrees for trial in trials.glance())
        return holds and proving.prove(claim, effort.proving)
    return False


def _judge(claim: Claim, explain: bool, effort: Effort) -> Judgement:
    trials = Trials(claim, Budget(effort.sampling))
    try:
        witness = trials.witness()
    except LimitError:
        if not _large_sizes(trials):
            raise
        return _judge_large(claim, trials, explain, effort)
    if witness and witness.refutes:
        # At smaller sizes there is time to find the mistake, and a counterexample that is nearly all zeros.
        if (
            explain
            and _large_sizes(trials)
            and (sparse := _judge_large(claim, trials, explain, effort)).verdict.is_wrong
        ):
            return sparse
        return _refuted(trials, witness, explain, effort)

    proved, limit = False, None
    try:
        proved = proving.prove(claim, effort.proving)
    except LimitError as error:
        limit = error
    if witness and witness.agrees and (refuted := _at_whole_exponent(claim, trials, effort)):
        return refuted
    if witness and witness.agrees and _fails_at_sign_of_zero(claim, trials, effort):
        return _unreadable(
            claim, "this depends on what the sign of 0 is taken to be: assume that its argument is not 0"
        )
    if proved and witness and witness.agrees:
        return Judgement(Verdict.PROVED, claim, conditions=trials.sampler.conditions)

    seen = _search(trials, witness, effort)
    if seen and seen[-1].refutes:
        if proved:
            raise AssertionError(f"internal error: a claim was proved, yet {Counterexample.at(claim, seen[-1].point)}")
        return _refuted(trials, seen[-1], explain, effort)
    if limit:
        raise limit
    if not witness:
        return _unreadable(claim, _why_no_witness(trials, seen))
    if not trials.sampler.is_faithful and not all(trial.agrees for trial in seen):
        return _unreadable(claim, "no proof was found, and this needs more of a named law than its moments")
    if not all(trial.agrees for trial in seen):
        return _unreadable(claim, "this looks false, but no counterexample was found that meets the premises exactly")
    if not trials.sampler.is_general:
        return _unreadable(claim, "no proof was found, and the samples cover too few of the possible laws")
    if edges.is_mostly_zero(claim, [trial.point for trial in seen]):
        return _unreadable(claim, "no proof was found, and both sides are 0 at nearly every sample that met the givens")
    largest = max((size for trial in seen for size in trial.point.sizes.values()), default=None)
    is_bound = isinstance(claim.conclusion, Relation) and claim.conclusion.operator not in ("=", "!=")
    if is_bound and largest and max(trials.sampler.numbers, default=0) >= largest:
        return _unreadable(claim, "no proof was found, and the sizes that were tried are small beside this bound")
    if _may_fail_on_a_thin_set(claim, seen, effort):
        return _unreadable(claim, "no proof was found, and samples cannot show that two things are never equal")
    exception = _exception_at_size_one(trials, witness, effort)
    if padded := exception and trials.padded(exception, witness.point.sizes):
        return _refuted(trials, padded, explain, effort)
    ones = [name for name, size in sorted(exception.point.sizes.items()) if size == 1] if exception else []
    message = _what_was_tried(seen) + ("; it fails for " + " and ".join(f"{name} = 1" for name in ones)) * bool(ones)
    return Judgement(Verdict.TESTED, claim, message, conditions=trials.sampler.conditions)


def _at_whole_exponent(claim: Claim, trials: Trials, effort: Effort) -> Judgement | None:
    for values, special in edges.at_whole_exponents(claim) if trials.sampler.conditions else ():
        with suppress(LimitError):
            within = Trials(special, Budget(effort.sampling))
            if found := next((trial for trial in within.glance() if trial.refutes), None):
                point = within.smallest(found, effort.diagnosing // 4).point
                example = Counterexample.at(special, point).with_numbers(values)
                message = "this is false for a base that is not positive, which a whole exponent allows"
                span = claim.conclusion.span
                return Judgement(Verdict.REFUTED, claim, message, Mistake.NEEDS_ASSUMPTION, span, None, None, example)
    return None


def _fails_at_sign_of_zero(claim: Claim, trials: Trials, effort: Effort) -> bool:
    """Some take it as 0 and some as 1, so a proof leaves it out. What fails if it is 0 is still not called true."""
    if trials.sampler.conditions and (total := edges.with_sign_of_zero(claim)):
        with suppress(LimitError):
            return any(trial.refutes for trial in Trials(total, Budget(effort.sampling)).with_zeros())
    return False


def _may_fail_on_a_thin_set(claim: Claim, seen: list[Trial], effort: Effort) -> bool:
    """Chance never meets the one x at which eˣ = 2."""
    if edges.changes_sign(claim, [trial.point for trial in seen]):
        return True
    for equal in edges.boundaries(claim):
        with suppress(LimitError):
            if any(trial.agrees for trial in Trials(equal, Budget(effort.sampling // 10)).solved()):
                return True
    return False


def _search(trials: Trials, witness: Trial | None, effort: Effort) -> list[Trial]:
    """The trials that tell: the ordinary ones, up to the first counterexample of any kind."""
    seen = [witness] if witness else []
    with suppress(LimitError):
        for trial in trials.search():
            seen.append(trial)
            if trial.refutes:
                return seen
        doubt = next((trial for trial in seen if not trial.agrees), None)
        if doubt:
            refuting = (trial for trial in trials.exactly_near(doubt) if trial.refutes)
            return [*seen, next(refuting, doubt)]
    trials.sampler.budget.left = _CORNER_WORK if effort.is_full else 0
    with suppress(LimitError):
        return [*seen, *islice((trial for trial in trials.corners() if trial.refutes), 1)]
    return seen


def _judge_large(claim: Claim, trials: Trials, explain: bool, effort: Effort) -> Judgement:
    """The proof and the counterexample are of the claim as it stands. Only the search is at smaller sizes."""
    sizes = _large_sizes(trials)
    doubt = "no proof was found, and"
    with suppress(ShapeError, LimitError):
        smaller = Trials(large.with_stand_ins(claim, sizes))
        witness = smaller.witness()
        if witness and proving.prove(claim, effort.proving):
            return Judgement(Verdict.PROVED, claim, conditions=trials.sampler.conditions)
        seen = [witness] if witness and witness.refutes else _search(smaller, witness, effort)
        if seen and seen[-1].refutes:
            doubt, found = "this fails at smaller sizes, but", smaller.smallest(seen[-1], effort.diagnosing // 4)
            with suppress(Undefined):
                if refuted := large.at_true_sizes(claim, _refuted(smaller, found, explain, effort), found.point):
                    return refuted
    too_large = f"a size of {sizes[-1]} is too large to search for a counterexample: write the sizes as letters"
    return _unreadable(claim, f"{doubt} {too_large}")


def _large_sizes(trials: Trials) -> list[int]:
    return [size for size in trials.sampler.sizes.literals if size > _LARGE]


def _refuted(trials: Trials, found: Trial, explain: bool, effort: Effort) -> Judgement:
    claim, smallest = trials.claim, trials.smallest(found, effort.diagnosing // 4) if explain else found
    refuted = Judgement(
        Verdict.REFUTED,
        claim,
        "this does not follow" if claim.premises else "this is false",
        Mistake.OTHER,
        claim.conclusion.span,
        counterexample=Counterexample.at(claim, smallest.point) if explain or effort.is_full else None,
    )
    return diagnose(refuted, trials, smallest, effort) if explain else refuted


def _unreadable(claim: Claim, message: str) -> Judgement:
    return Judgement(Verdict.UNREADABLE, claim, message, span=claim.conclusion.span)


def _why_no_witness(trials: Trials, seen: list[Trial]) -> str:
    if seen:
        return "both sides seem to be defined only where sizes with different names are equal"
    if trials.givens_met:
        return f"this seems to be defined nowhere: every sample met {trials.undefined}"
    return "no values were found that meet all the assumptions and premises, so they may contradict one another"


def _exception_at_size_one(trials: Trials, witness: Trial, effort: Effort) -> Trial | None:
    """Whoever writes det(uuᵀ) = 0 has made no slip, but has left n ≥ 2 unsaid."""
    trials.sampler.budget.left = min(_CORNER_WORK, effort.sampling)
    with suppress(LimitError):
        return next((trial for trial in trials.at_size_one(witness.point.sizes) if trial.refutes), None)
    return None


def _what_was_tried(seen: list[Trial]) -> str:
    names = sorted(seen[0].point.sizes)
    spans = [sorted({trial.point.sizes[name] for trial in seen}) for name in names]
    ranges = [
        f"{name} from {span[0]} to {span[-1]}" if span[1:] else f"{name} = {span[0]}"
        for name, span in zip(names, spans, strict=True)
    ]
    samples = f"{len(seen)} samples" if seen[1:] else "1 sample"
    return f"no proof was found, but it holds at {samples}" + (f", with {', '.join(ranges)}" if ranges else "")
