"""The one full verdict on a claim: a proof with a witness, or a counterexample, or what was tried."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice, pairwise

from symreg.errors import LimitError
from symreg.exact import Trial, Trials, resized
from symreg.expr import Claim, Dim, Relation, ShapeError, Size, dim
from symreg.verify import proving
from symreg.verify.counterexample import Counterexample
from symreg.verify.diagnosis import diagnose
from symreg.verify.judgement import Judgement, Mistake, Verdict

_LARGE = 8  # a size written as a number above this is stood in for, where it is too costly to evaluate


def judge(claim: Claim, *, explain: bool = True) -> Judgement:
    """Without `explain`, a false claim gets the first counterexample found, and no diagnosis."""
    try:
        return _judge(claim, explain)
    except LimitError as error:
        return _unreadable(claim, str(error))
    except RecursionError:
        return _unreadable(claim, "this claim is nested too deeply")


def is_proved(claim: Claim) -> bool:
    """For trying many guesses. Samples go first, since a proof that fails costs far more than they do."""
    with suppress(LimitError, RecursionError):
        trials = Trials(claim)
        witness = trials.witness()
        return bool(witness and witness.agrees) and all(t.agrees for t in trials.glance()) and proving.prove(claim)
    return False


def _judge(claim: Claim, explain: bool) -> Judgement:
    trials = Trials(claim)
    try:
        witness = trials.witness()
    except LimitError:
        if max(trials.sampler.sizes.literals, default=0) <= _LARGE:
            raise
        return _judge_large(claim, trials)
    if witness and witness.refutes:
        return _refuted(claim, trials, witness, explain)

    proved, limit = False, None
    try:
        proved = proving.prove(claim)
    except LimitError as error:
        limit = error
    if proved and witness and witness.agrees:
        return Judgement(Verdict.PROVED, claim, conditions=trials.sampler.conditions)

    seen = _search(trials, witness)
    if seen and seen[-1].refutes:
        if proved:
            raise AssertionError(f"internal error: a claim was proved, yet {Counterexample.at(claim, seen[-1].point)}")
        return _refuted(claim, trials, seen[-1], explain)
    if limit:
        raise limit
    if not witness:
        return _unreadable(claim, _why_no_witness(trials, seen))
    if not all(trial.agrees for trial in seen):
        return _unreadable(claim, "this looks false, but no counterexample was found that meets the premises exactly")
    message = _what_was_tried(seen) + _at_size_one(trials, witness)
    return Judgement(Verdict.TESTED, claim, message, conditions=trials.sampler.conditions)


def _search(trials: Trials, witness: Trial | None) -> list[Trial]:
    """All trials up to the first counterexample."""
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
    return seen


def _judge_large(claim: Claim, trials: Trials) -> Judgement:
    """The proof is of the claim as it stands. Only its witness is at smaller sizes, which refute nothing."""
    large = [size for size in trials.sampler.sizes.literals if size > _LARGE]
    too_large = f"a size of {large[-1]} is too large to search for a counterexample: write the sizes as letters"
    try:
        witness = Trials(_with_stand_ins(claim, large)).witness()
    except ShapeError:
        witness = None
    if witness and proving.prove(claim):
        return Judgement(Verdict.PROVED, claim, conditions=trials.sampler.conditions)
    doubt = "this fails at smaller sizes, but " if witness and witness.refutes else "no proof was found, and "
    return _unreadable(claim, doubt + too_large)


def _with_stand_ins(claim: Claim, large: list[int]) -> Claim:
    """Names in place of large sizes, in the same order. Neighbours such as 784 and 785 share a name."""
    bases = [size for size in large if size - 1 not in large]

    def stand_in(size: Dim) -> Dim:
        base = max((base for base in bases if base <= (size.literal or 0)), default=None)
        return size if base is None else size.minus(dim(base)).plus(dim(f"#{base}"))

    ordered = [Size(stand_in(dim(size))) for size in large]
    smaller = resized(claim, stand_in)
    order = tuple(Relation("<", low, high) for low, high in pairwise(ordered))
    return replace(smaller, assumptions=smaller.assumptions + order)


def _refuted(claim: Claim, trials: Trials, found: Trial, explain: bool) -> Judgement:
    smallest = trials.smallest(found) if explain else found
    refuted = Judgement(
        Verdict.REFUTED,
        claim,
        "this does not follow" if claim.premises else "this is false",
        Mistake.OTHER,
        claim.conclusion.span,
        counterexample=Counterexample.at(claim, smallest.point),
    )
    return diagnose(refuted, trials, smallest) if explain else refuted


def _unreadable(claim: Claim, message: str) -> Judgement:
    return Judgement(Verdict.UNREADABLE, claim, message, span=claim.conclusion.span)


def _why_no_witness(trials: Trials, seen: list[Trial]) -> str:
    if seen:
        return "both sides seem to be defined only where sizes with different names are equal"
    if trials.givens_met:
        return f"this seems to be defined nowhere: every sample met {trials.undefined}"
    return "no values were found that meet all the assumptions and premises, so they may contradict one another"


def _at_size_one(trials: Trials, witness: Trial) -> str:
    """Whoever writes det(uuᵀ) = 0 means n ≥ 2, so a failure at size 1 alone is told but not held against them."""
    with suppress(LimitError):
        for trial in islice(trials.at_smallest_sizes(witness.point.sizes), 2 * len(witness.point.sizes) + 12):
            ones = [f"{name} = 1" for name, size in sorted(trial.point.sizes.items()) if size == 1]
            if trial.refutes and ones:
                return f"; it fails for {' and '.join(ones)}"
    return ""


def _what_was_tried(seen: list[Trial]) -> str:
    names = sorted(seen[0].point.sizes)
    spans = [sorted({trial.point.sizes[name] for trial in seen}) for name in names]
    ranges = [
        f"{name} from {span[0]} to {span[-1]}" if span[1:] else f"{name} = {span[0]}"
        for name, span in zip(names, spans, strict=True)
    ]
    samples = f"{len(seen)} samples" if seen[1:] else "1 sample"
    return f"no proof was found, but it holds at {samples}" + (f", with {', '.join(ranges)}" if ranges else "")
