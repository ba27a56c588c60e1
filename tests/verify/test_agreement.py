"""The kernel against the exact evaluator, on random claims."""

from collections import Counter

import pytest

from symreg import expr as ex
from symreg.kernel import certificates, derivatives, signs
from symreg.verify import proving
from tests.random_claims.generator import examine, random_claim


@pytest.fixture(autouse=True)
def short_searches(monkeypatch):
    """Nearly all of the time would go into proofs that fail."""
    monkeypatch.setattr(proving, "BUDGET", 4000)


def test_no_proved_claim_has_a_counterexample():
    outcomes = {seed: examine(random_claim(seed)) for seed in range(200)}
    assert [seed for seed, outcome in outcomes.items() if outcome == "DISAGREEMENT"] == []
    counts = Counter(outcomes.values())
    assert counts["proved"] > 60 and counts["refuted"] > 50


def test_the_generator_reaches_every_kind_of_node_and_function():
    nodes = [node for seed in range(400) for node in ex.walk(*random_claim(seed).expressions)]
    assert {type(node).__name__ for node in nodes} == {kind.__name__ for kind in ex.Expr.__subclasses__()}
    assert {node.function for node in nodes if isinstance(node, ex.Apply)} == set(ex.FUNCTIONS)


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
