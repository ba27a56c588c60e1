"""Model-written derivations, with the model-labelled place of each step and of each mistake."""

import json
from collections import Counter
from pathlib import Path

import pytest

import symreg

CORPUS = Path(__file__).parent / "corpus"
LABELS = json.loads(CORPUS.with_suffix(".json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", LABELS)
def test_every_mistake_is_found_and_every_other_step_confirmed(name):
    report = symreg.check_file(CORPUS / name)
    right = Counter((step["cell"], step["line"]) for step in LABELS[name] if not step["mistake"])
    confirmed = Counter((step.cell, step.line) for step in report.steps if step.verdict in ("proved", "tested"))
    assert [(s.cell, s.line) for s in report.wrong] == [(s["cell"], s["line"]) for s in LABELS[name] if s["mistake"]]
    assert not right - confirmed
