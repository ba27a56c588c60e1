"""Finding the moves that take a goal to zero."""

from collections.abc import Iterator

from symreg.kernel.certificates import Dominate, Move, Multiply, Scale
from symreg.kernel.forms import FIRST_VARIABLE, Form, constant, factors_of, free_in
from symreg.verify.search.halving import Halver
from symreg.verify.search.rewriting import Rules, weight_of

# How much larger than any goal or fact the overlap of two rules may be.
SLACK = 8
MAX_SQUARED_TERMS = 4


def solve_directly(rules: Rules, goal: Form) -> list[Move] | None:
    """With the rules as they are."""
    if not goal:
        return []
    rest, moves = _settle(rules, goal)
    if not rest:
        return moves
    for move in _multipliers(rules, rest):
        product, more = _settle(rules, rules.checker.after(rest, move))
        if not product:
            return [*moves, move, *more]
    return None


def solve_with_completion(rules: Rules, goal: Form) -> list[Move] | None:
    terms = [*goal, *(term for fact in rules.problem.facts for term in fact)]
    limit = max(weight_of(list(factors_of(term))) for term in terms) + SLACK
    rest, moves = _settle(rules, goal)
    batch = 4
    while True:
        grown = 0
        while rest and grown < batch and rules.grow(limit):
            rest, more = _settle(rules, rest)
            moves, grown = moves + more, grown + 1
        if (last := solve_directly(rules, rest)) is not None:
            return moves + last
        if grown < batch:
            return None
        batch *= 2


def _settle(rules: Rules, goal: Form) -> tuple[Form, list[Move]]:
    """Clear denominators and rewrite, for as long as rewriting brings in new ones."""
    moves: list[Move] = []
    for _ in range(3):
        clear = Scale(constant(1))
        cleared = rules.checker.after(goal, clear)
        if not cleared:
            return {}, [*moves, clear]
        goal, lemma = rules.reduce(cleared)
        moves += [clear, lemma]
        if not goal or not lemma.uses:
            break
    return goal, moves


def _multipliers(rules: Rules, goal: Form) -> Iterator[Move]:
    """To show that M⁻¹ = R, show that MR = I; and (1 + λ)w = 0 gives w = 0."""
    algebra = rules.algebra
    for number, (_, _, row, _) in enumerate(rules.problem.normaliser.matrices.invertible):
        for index in free_in(goal):
            if index >= FIRST_VARIABLE and algebra.range_of[index] == algebra.range_of[row]:
                yield Multiply(number, index, False)
                yield Multiply(number, index, True)
    yield from _dominating(rules, goal)
    for rule in rules.rules:
        for coefficient in _coefficients(rule.form):
            if any(term != ((), ()) for term in coefficient) and rules.problem.signs.of(coefficient).nonzero:
                yield Scale(coefficient)


def _dominating(rules: Rules, goal: Form) -> Iterator[Dominate]:
    """XᵀXw = 0 gives Xw = 0 through ‖Xw‖², and (XᵀX + λI)w = 0 gives w = 0 through ‖Xw‖² + λ‖w‖²."""
    algebra, own = rules.algebra, free_in(goal)
    if len(goal) > MAX_SQUARED_TERMS or not rules.rules:
        return
    yield Dominate(constant(1), [])
    for rule in rules.rules:
        theirs = free_in(rule.form)
        if (
            own
            and [*map(algebra.range_of.get, own)] == [*map(algebra.range_of.get, theirs)]
            and min(own + theirs) >= FIRST_VARIABLE
        ):
            product = algebra.multiply(goal, algebra.rename(rule.form, dict(zip(theirs, own, strict=True))))
            squares, complete = Halver(rules.problem).squares(algebra.sum_over(product, own))
            if complete and all(rules.problem.signs.of(square.weight).direction > 0 for square in squares):
                for square in squares:
                    if rules.problem.signs.of(square.weight).nonzero and not free_in(square.weight):
                        yield Dominate(square.weight, [other for other in squares if other is not square])


def _coefficients(form: Form) -> Iterator[Form]:
    """For each factor or component, the scalar that multiplies it."""
    groups: dict[object, Form] = {}
    for (loose, components), number in form.items():
        for at, factor in enumerate(loose):
            groups.setdefault(factor, {})[loose[:at] + loose[at + 1 :], components] = number
        for at, component in enumerate(components):
            groups.setdefault(component, {})[loose, components[:at] + components[at + 1 :]] = number
    return (group for group in groups.values() if not free_in(group))
