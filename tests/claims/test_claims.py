"""Every labelled claim in this folder gets its verdict, from text."""

import pytest

from symreg.verify import Verdict
from symreg.verify.text import judge_text
from tests.claims.cases import cases

VERDICTS = {
    "true": {Verdict.PROVED},
    "holds": {Verdict.PROVED, Verdict.TESTED},
    "wrong": {Verdict.REFUTED, Verdict.ILL_FORMED},
    "ill-formed": {Verdict.ILL_FORMED},
    "unreadable": {Verdict.UNREADABLE},
    "unproved": {Verdict.REFUTED, Verdict.ILL_FORMED, Verdict.UNREADABLE},
    "unaccused": {Verdict.PROVED, Verdict.TESTED, Verdict.UNREADABLE},
}
# A lost transpose and an unstated symmetry are often the same slip.
ALIKE = {"transpose": "needs-assumption"}


def worst(claim, let):
    return max(judge_text(claim, let).judgements, key=lambda judgement: list(Verdict).index(judgement.verdict))


@pytest.mark.parametrize(("label", "let", "claim"), [pytest.param(*case, id=name) for name, *case in cases()])
def test_verdict(label, let, claim):
    judgement = worst(claim, let)
    assert judgement.verdict in VERDICTS.get(label, {Verdict.REFUTED}), judgement.message


def test_most_mistakes_are_named_as_labelled():
    false = [
        (label, worst(claim, let).mistake) for _, label, let, claim in cases() if label not in (*VERDICTS, "other")
    ]
    named = sum(ALIKE.get(label, label) == ALIKE.get(mistake, mistake) for label, mistake in false)
    assert named >= 0.8 * len(false)
