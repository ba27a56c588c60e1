import pytest

from symreg.derivation.rules import RULES, SLOPE_RULES
from symreg.expr import FUNCTIONS
from symreg.verify import judge


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.formula)
def test_every_rule_is_proved(rule):
    assert judge(rule.claim, explain=False).verdict == "proved"


def test_every_function_has_a_rule():
    assert set(SLOPE_RULES) == set(FUNCTIONS)
