"""Which of a question's milestones a submission has reached, in any spelling."""

from collections.abc import Sequence

from symreg.expr import Claim, Relation
from symreg.grading.forms import form, gap, has_derivative, summands
from symreg.grading.lines import Line, Standing
from symreg.grading.problem import Question
from symreg.grading.values import Values


def reached(question: Question, lines: Sequence[Line], values: Values) -> float:
    """The points of those that some sound line states."""
    sound = [line for line in lines if line.standing is Standing.SOUND and line.relation]
    return sum(each.points for each in question.milestones if any(_states(line, each.claim, values) for line in sound))


def _states(line: Line, milestone: Claim, values: Values) -> bool:
    wanted, own = milestone.conclusion, line.relation
    assert isinstance(wanted, Relation) and own
    if own.operator != wanted.operator:
        return False
    if milestone.premises:  # an equation, whose terms may stand on either side and share a factor
        direction = values.direction(gap(wanted))
        is_zero = [not (form(each.lhs) and form(each.rhs)) for each in (own, wanted)]
        return (
            line.is_drawn
            and not has_derivative(*own.sides)
            and values.direction(gap(own)) == direction
            and is_zero[0] <= is_zero[1]
        )
    is_new = form(own.lhs) != form(own.rhs)
    return (
        is_new
        and any(
            values.terms(summands(side)) == values.terms(summands(wanted.rhs))
            for side in own.sides
            if not has_derivative(side)
        )
        and (values.of(own.lhs) == values.of(wanted.lhs))
    )
