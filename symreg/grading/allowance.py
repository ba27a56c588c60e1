"""Holding a step to the givens: the document checker grants whatever its author assumes, and a marker does not."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache

from symreg.documents.steps import Step, StepKind
from symreg.expr import Claim, Statement, Symbol, symbols
from symreg.grading.problem import Question
from symreg.notation.printing import unicode
from symreg.verify import judge
from symreg.verify.judgement import Judgement, Mistake, Verdict


@lru_cache(maxsize=4096)  # a class writes the same lines over and over
def verdict_on(claim: Claim) -> Verdict:
    return judge(claim, explain=False).verdict


def holds(claim: Claim) -> bool:
    return verdict_on(claim).holds


def letters_in(statements: Iterable[Statement]) -> dict[str, Symbol]:
    return symbols(*(side for statement in statements for side in statement.sides))


def beyond_the_givens(step: Step, question: Question) -> Judgement | None:
    """A judgement on a step that holds only by more than is allowed, or inverts what may be singular."""
    if step.claim is None:
        return None
    letters, known = question.letters.keys(), (*question.allowed, *question.goal.premises)
    # A consequence may rest on the equations before it, each of which is judged where it stands.
    premises = step.claim.premises if step.kind is StepKind.CONSEQUENCE else question.goal.premises
    added = [item for item in step.claim.givens if item not in (*known, *premises)]
    # What is assumed of the student's own letters alone says nothing about the question.
    local = tuple(item for item in added if not letters_in([item]).keys() & letters)
    claim = Claim(step.claim.conclusion, (*question.allowed, *local), premises)
    needs = [(claim, [item for item in added if item not in local])] if len(local) < len(added) else []
    conditions = [
        item for item in step.judgement.conditions if item not in known and letters_in([item]).keys() & letters
    ]
    needs += [(replace(claim, conclusion=item), [item]) for item in conditions]
    for need, assumed in needs:
        if not (verdict := verdict_on(need)).holds:
            # New letters may be a legitimate device, such as a factorisation that always exists.
            return _reliance(claim, assumed, verdict.is_wrong and letters_in(assumed).keys() <= letters)
    return None


def _reliance(claim: Claim, assumed: Sequence[Statement], is_fault: bool) -> Judgement:
    message = f"this relies on {' and '.join(map(unicode, assumed))}, which is not given"
    if is_fault:
        return Judgement(Verdict.REFUTED, claim, message, Mistake.NEEDS_ASSUMPTION)
    return Judgement(Verdict.UNREADABLE, claim, message)
