"""From text to verdict: ill-formed claims, layouts, and readings that are open to doubt."""

import pytest

from symreg.notation.printing import unicode
from symreg.verify.text import judge_text

DATA = ["X in R^(n x d)", "y in R^n", "w in R^d", "λ > 0"]


def judged(text, let=(), layout=None):
    (judgement,) = judge_text(text, let, layout).judgements
    return judgement


def test_an_ill_formed_claim_names_both_parts_with_their_shapes():
    text = "∇_w ‖y − Xw‖² = 2X(Xw − y)"
    judgement = judged(text, DATA)
    assert (judgement.verdict, judgement.mistake) == ("ill-formed", "shape")
    assert "2X is n×d and (Xw − y) is n×1" in judgement.message
    assert text[slice(*judgement.span)] == "2X(Xw − y)"


@pytest.mark.parametrize(
    ("text", "fault", "repair"),
    [
        ("∇_w ‖y − Xw‖² = 2X(Xw − y)", "a transpose is missing", "2Xᵀ(Xw − y)"),
        ("∇²_w (‖Xw‖² + λ‖w‖²) = 2XᵀX + 2λ", "an identity matrix is missing", "2XᵀX + 2λI"),
        ("XᵀXw = Xᵀy ⟹ w = Xᵀy(XᵀX)⁻¹", "wrong order", "(XᵀX)⁻¹Xᵀy"),
    ],
)
def test_an_ill_formed_claim_gets_a_proved_repair(text, fault, repair):
    judgement = judged(text, DATA)
    assert fault in judgement.message
    assert unicode(judgement.repair.rhs) == repair


def test_no_repair_is_offered_that_only_fits():
    assert judged("∇_w ‖y − Xw‖² = 3X(Xw − y)", DATA).repair is None


def test_the_sound_links_of_an_ill_formed_chain_are_still_judged():
    judgements, _ = judge_text("‖Xw‖² = (Xw)ᵀXw = wᵀXXw", DATA)
    assert [judgement.verdict for judgement in judgements] == ["proved", "ill-formed"]


@pytest.mark.parametrize(
    ("text", "layout"),
    [("∂(yᵀXw)/∂w = yᵀX", "numerator"), ("∂(Xw)/∂w = Xᵀ", "denominator"), ("∂(XᵀXw + λw + Xᵀy)/∂y = X", "denominator")],
)
def test_a_claim_that_holds_in_another_layout_says_so(text, layout):
    judgement = judged(text, DATA)
    assert judgement.verdict.is_wrong
    assert f"--layout {layout}" in judgement.message
    assert judged(text, DATA, layout).verdict == "proved"


@pytest.mark.parametrize(
    ("text", "let"),
    [
        ("d/dx x^2 + 3x = 2x + 3", []),
        ("a/bc = a/(bc)", []),
        (r"\nabla_w (w^Tx + w_0) = x", []),
        (r"\nabla_b \|y - Xb\|^2 = 0", ["y = Xb + u"]),
    ],
)
def test_a_verdict_that_hangs_on_a_guess_is_no_accusation(text, let):
    judgement = judged(text, let)
    assert judgement.verdict == "unreadable"
    assert judgement.message.startswith("ambiguous")


def test_a_claim_that_is_false_on_every_reading_is_refuted():
    assert judged("d/dx x^2 + 3x = 2x + 4").verdict == "refuted"


@pytest.mark.parametrize(("rhs", "verdict"), [("yᵀy X", "proved"), ("2 yᵀy X", "ill-formed")])
def test_a_loose_product_passes_only_if_it_is_true(rhs, verdict):
    assert judged(f"X yᵀy = {rhs}", DATA).verdict == verdict
