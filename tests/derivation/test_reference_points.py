"""The x₀ of x − x₀ is a point of its own, with the shape of x."""

import re

import pytest

import symreg


@pytest.mark.parametrize(
    "loss", [r"\|D(x - x_0)\|^2", r"\|Ax - b\|^2 + \|D(x - x_0)\|^2", r"(x - x_0)^T P (x - x_0) + \|y - Hx\|^2"]
)
def test_it_keeps_its_name_and_is_a_vector(loss):
    goal, shapes = str(symreg.derive(loss, wrt="x")).splitlines()[:2]
    assert "x − x₀" in goal
    assert re.search("x₀ ∈ ℝ[ⁿᵐᵈᵖ]", shapes) and "X ∈" not in shapes
