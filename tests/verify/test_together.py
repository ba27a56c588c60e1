"""Claims that are judged together get no verdict that they would not get alone."""

from dataclasses import replace
from random import Random

import pytest

from symreg import expr as e
from symreg.kernel.certificates import Checker
from symreg.notation import read_claim
from symreg.slides.mistakes import mistakes
from symreg.verify import judge, together
from symreg.verify.together import judge_together
from tests.derivation.lectures import derived

SCALARS = ["a in R", "b in R"]
CASES = {
    "slips that cancel": {"a + b = b + a + 1": "refuted", "a b = b a - 1": "refuted", "a = a": "proved"},
    "a condition of another step": {r"\sqrt{a}^2 = a": "proved", "|a| = a": "refuted", "b = b": "proved"},
    "a premise of another step": {
        r"2a = 2b \implies a = b": "proved",
        "a = b": "refuted",
        r"a^2 = b^2 \implies a = b": "refuted",
    },
    "a premise that nothing meets": {r"a^2 = -1 \implies 2a^2 = -2": "unreadable", "a = a": "proved"},
    "defined nowhere": {r"\frac{b}{a - a} = \frac{b}{a - a}": "unreadable", "a = a": "proved"},
}


@pytest.fixture
def credulous_samples(monkeypatch):
    """So that the kernel alone stands between a false claim and "proved"."""
    monkeypatch.setattr(together._Witnesses, "exist_for", lambda *claim: True)


def verdicts(texts):
    return [each.verdict for each in judge_together([read_claim(text, SCALARS).claims[0] for text in texts])]


@pytest.mark.parametrize("name", CASES)
def test_claims_cannot_cover_for_each_other(name):
    assert verdicts(CASES[name]) == list(CASES[name].values())


@pytest.mark.parametrize("name", list(CASES)[:3])
def test_the_kernel_alone_keeps_them_apart(name, credulous_samples):
    assert verdicts(CASES[name]) == list(CASES[name].values())


def test_the_samples_alone_notice_a_broken_kernel(monkeypatch):
    monkeypatch.setattr(Checker, "closes", lambda *goal: True)
    monkeypatch.setattr(together, "judge", lambda claim, explain: replace(judge(e.Claim(ONE_IS_TWO)), claim=claim))
    assert verdicts(["a + b = b + a + 1", "a = a", r"2a = 2b \implies a = b + 1"]) == ["refuted", "proved", "refuted"]


ONE_IS_TWO = e.Relation("=", e.number(1), e.number(2))


@pytest.mark.parametrize("name", ["ridge", "simple", "logistic", "Gaussian", "portfolio", "network"])
def test_slips_among_the_steps_of_a_derivation_get_the_verdicts_that_they_get_alone(name, credulous_samples):
    random, claims = Random(0), [step.claim for step in derived(name).derivation.steps if step.claim]
    slipped = [
        replace(claim, conclusion=replace(claim.conclusion, rhs=random.choice([*mistakes(claim.conclusion.rhs)])[0]))
        for claim in random.sample(claims, 6)
    ]
    found = judge_together([*slipped, *claims])
    alone = [judge(claim, explain=False) for claim in slipped]
    assert [(each.verdict, set(each.conditions)) for each in found[:6]] == [
        (each.verdict, set(each.conditions)) for each in alone
    ]
    assert sum(each.verdict == "refuted" for each in alone) >= 3
    assert {each.verdict for each in found[6:]} == {"proved"}
