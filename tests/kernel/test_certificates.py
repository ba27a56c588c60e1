"""A search that is wrong, or that cheats, gets nothing past the kernel."""

import re
from pathlib import Path

import pytest

import symreg
from symreg.kernel.certificates import Dominate, Lemma, Scale, Square, SumOfSquares, Use, accepts
from symreg.kernel.forms import OutOfReachError, constant, free_in, scale
from symreg.kernel.problem import Problem
from symreg.notation import read_claim


def problem_of(text, *let):
    return Problem(read_claim(text, let=let).claims[0], budget=10_000)


def head_of(problem, name):
    heads = problem.algebra.heads.items()
    return next(number for number, head in heads if head.kind == "symbol" and head.detail[0].name == name)


def dividing_by_a(problem):
    (old,), (new,) = free_in(problem.facts[0]), free_in(problem.equations[0])
    return [[Lemma([Use(0, {old: new}, problem.algebra.factor(head_of(problem, "a"), (), -1))])]]


def test_it_divides_by_what_is_known_not_to_be_zero():
    problem = problem_of(r"a x = 0 \implies x = 0", "x in R^n", "a > 0")
    assert accepts(problem, dividing_by_a(problem), [])


def test_it_divides_by_nothing_else():
    problem = problem_of(r"a x = 0 \implies x = 0", "x in R^n", "a in R")
    with pytest.raises(OutOfReachError):
        accepts(problem, dividing_by_a(problem), [])


def test_a_fact_about_one_entry_is_not_renamed_into_one_about_all():
    problem = problem_of(r"x_1 = 0 \implies x = 0", "x in R^n")
    (first,), (any_other,) = free_in(problem.facts[0]), free_in(problem.equations[0])
    with pytest.raises(OutOfReachError):
        accepts(problem, [[Lemma([Use(0, {first: any_other}, constant(1))])]], [])


@pytest.mark.parametrize("move", [Scale({}), Dominate({}, [])])
def test_a_goal_is_not_multiplied_by_zero(move):
    with pytest.raises(OutOfReachError):
        accepts(problem_of("x = y", "x in R^n"), [[move]], [])


def test_every_goal_needs_moves_that_end_at_zero():
    problem = problem_of("x = y", "x in R^n")
    assert not accepts(problem, [], [])
    assert not accepts(problem, [[]], [])


def test_a_square_needs_a_weight_that_is_not_negative():
    problem = problem_of(r"-a^2 \ge 0", "a in R")
    square = Square(constant(-1), problem.algebra.factor(head_of(problem, "a")))
    with pytest.raises(OutOfReachError):
        accepts(problem, [], [SumOfSquares([square], [])])


@pytest.mark.parametrize(("relation", "accepted"), [(r"\ge", True), (">", False)])
def test_a_square_may_be_zero(relation, accepted):
    problem = problem_of(f"4 a^2 {relation} 0", "a in R")
    square = Square(constant(1), scale(problem.algebra.factor(head_of(problem, "a")), 2))
    assert accepts(problem, [], [SumOfSquares([square], [])]) is accepted


def test_only_the_kernel_adds_to_what_is_known():
    package = Path(symreg.__file__).parent
    outside = list((package / "verify").rglob("*.py"))
    adds_a_fact = re.compile(r"scalars\.(state|equate)\(|signs\.(assume|known)|\.authored|facts\.append")
    assert outside
    assert [path.name for path in outside if adds_a_fact.search(path.read_text(encoding="utf-8"))] == []
