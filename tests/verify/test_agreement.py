"""The kernel against the exact evaluator, on random claims."""

from collections import Counter

import pytest

from symreg import expr as ex
from symreg.kernel import certificates, derivatives, expectations, monomials, series, signs
from symreg.verify import proving
from tests.random_claims.generator import examine, random_claim
from tests.random_claims.wider import random_wider_claim


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    """Nearly all of the time would go into proofs that fail."""
    monkeypatch.setattr(proving, "BUDGET", 4000)


def test_no_proved_claim_has_a_counterexample():
    outcomes = {seed: examine(random_claim(seed)) for seed in range(200)}
    assert [seed for seed, outcome in outcomes.items() if outcome == "DISAGREEMENT"] == []
    counts = Counter(outcomes.values())
    assert counts["proved"] > 60 and counts["refuted"] > 50


def test_no_proved_claim_on_chance_functions_or_series_has_a_counterexample():
    outcomes = {seed: examine(random_wider_claim(seed)) for seed in range(150)}
    assert [seed for seed, outcome in outcomes.items() if outcome == "DISAGREEMENT"] == []
    counts = Counter(outcomes.values())
    assert counts["proved"] > 50 and counts["refuted"] > 20


def test_the_generator_reaches_every_kind_of_node_and_function():
    claims = [*map(random_claim, range(400)), *map(random_wider_claim, range(300))]
    nodes = [node for claim in claims for node in ex.walk(*claim.expressions)]
    assert {type(node).__name__ for node in nodes} == {kind.__name__ for kind in ex.Expr.__subclasses__()}
    assert {node.function for node in nodes if isinstance(node, ex.Apply)} == {*ex.FUNCTIONS, "signum", "loggamma"}


def mentions(*marks):
    def test(claim):
        found = {node.function if isinstance(node, ex.Apply) else type(node) for node in ex.walk(*claim.expressions)}
        return found.issuperset(marks)

    return test


# How a rule is broken, and which claims are worth the time to examine.
SABOTAGE = {
    "the derivative of sin": (
        lambda patch: patch.setitem(derivatives._SLOPES, "sin", lambda x: x),
        mentions("sin", ex.Derivative),
    ),
    "the definition of the sigmoid": (
        lambda patch: patch.setitem(ex.DEFINITIONS, "sigmoid", lambda x: ex.Apply("exp", x)),
        mentions("sigmoid"),
    ),
    "every sign is positive": (
        lambda patch: patch.setattr(signs.Signs, "of", lambda self, form: signs.POSITIVE),
        mentions(),
    ),
    "any certificate will do": (
        lambda patch: patch.setattr(certificates.Checker, "after", lambda *step: {}),
        mentions(),
    ),
}


@pytest.mark.parametrize("rule", SABOTAGE)
def test_a_broken_kernel_rule_is_noticed(rule, monkeypatch):
    sabotage, is_relevant = SABOTAGE[rule]
    sabotage(monkeypatch)
    claims = filter(is_relevant, map(random_claim, range(1000)))
    assert any(examine(claim) == "DISAGREEMENT" for claim in claims)


# Each takes for granted what was not assumed.
WIDER_SABOTAGE = {
    "all names are independent": (expectations.Expectations, "_are_independent", lambda *names: True),
    "everything is constant": (monomials, "of_head", lambda *head: frozenset()),
    "a sum has no ends": (series, "_past_the_end", lambda node, index: ex.reindex(node, {index: ex.Position(None)})),
}


@pytest.mark.parametrize("rule", WIDER_SABOTAGE)
def test_a_broken_rule_on_chance_or_series_is_noticed(rule, monkeypatch):
    monkeypatch.setattr(*WIDER_SABOTAGE[rule])
    claims = map(random_wider_claim, range(1000))
    assert any(proving.prove(claim) and examine(claim) == "DISAGREEMENT" for claim in claims)
