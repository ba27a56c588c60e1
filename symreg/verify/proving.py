"""Looking for a proof: cheap searches first, and the kernel's check of whatever they find."""

from collections.abc import Callable

from symreg.expr import Claim, Property, walk
from symreg.kernel.certificates import Checker, Move, accepts, renormalise
from symreg.kernel.forms import Form, OutOfReachError
from symreg.kernel.problem import Problem
from symreg.kernel.series import may_telescope
from symreg.verify.memory import recalled
from symreg.verify.search.equations import solve_directly, solve_with_completion
from symreg.verify.search.rewriting import Rules
from symreg.verify.search.squares import find_squares

# Counted in operations on terms, so that a verdict is the same on a slow machine.
BUDGET = 60_000


@recalled
def prove(claim: Claim, budget: int = BUDGET) -> bool:
    """Whether the kernel accepts the claim. False says nothing against it."""
    return _attempt(claim, budget, spell_out=False) or (
        _can_spell_out(claim) and _attempt(claim, budget, spell_out=True)
    )


def _can_spell_out(claim: Claim) -> bool:
    if any(isinstance(given, Property) and given.kind in ("binary", "plus-minus") for given in claim.givens):
        return True
    nodes = list(walk(*claim.expressions))
    return any(1 < (size.literal or 0) <= 4 for node in nodes for size in node.shape) or any(map(may_telescope, nodes))


def _attempt(claim: Claim, budget: int, spell_out: bool) -> bool:
    try:
        problem = Problem(claim, budget, spell_out)
        rules = Rules(Checker(problem))
        for solve in (solve_directly, solve_with_completion):
            if _certify(rules, solve):
                return True
            if _hides_arguments(problem):
                renormalise(problem, lambda form: rules.reduce(form)[1])
                if _certify(rules, solve):
                    return True
    except (OutOfReachError, RecursionError):
        pass
    return False


def _hides_arguments(problem: Problem) -> bool:
    plain = ("symbol", "diagonal", "size", "delta", "block")
    return bool(problem.facts) and any(head.kind not in plain for head in problem.algebra.heads.values())


def _certify(rules: Rules, solve: Callable[[Rules, Form], list[Move] | None]) -> bool:
    equations, inequalities = [], []
    for goal in rules.problem.equations:
        if (moves := solve(rules, goal) if goal else []) is None:
            return False
        equations.append(moves)
    for inequality in rules.problem.inequalities:
        if (squares := find_squares(rules, inequality)) is None:
            return False
        inequalities.append(squares)
    return accepts(rules.problem, equations, inequalities)
