"""The numbers that examples and special cases put in for a name."""

from symreg.documents.context import Context
from symreg.documents.decisions import Decision, not_checked
from symreg.documents.facts import Equation
from symreg.documents.outline import Link
from symreg.documents.prose.cues import Cue
from symreg.documents.steps import Cause, StepKind
from symreg.notation import Node
from symreg.notation.names import keys_in
from symreg.notation.syntax import constant


def has_a_value(name: Node, context: Context) -> bool:
    """Then another number for it starts the next example or iteration, and is drawn from nothing."""
    return any(each.is_value and each.relation.lhs == name and context.is_live(each) for each in context.equations)


def is_in_passing(link: Link, value: Node) -> bool:
    """A 0 or a 1 that is only mentioned, as in "λ = 0 gives least squares", and not laid down by "let"."""
    is_laid_down = link.cues & (Cue.NAMES | Cue.CASE_OPENS) or Cue.PREMISE | Cue.SUPPOSES in link.cues
    return constant(value) in (0, 1) and not is_laid_down


def was_mentioned(equation: Equation, context: Context) -> bool:
    """In passing, and in an earlier sentence."""
    return equation.mentioned_in not in (None, context.sentence)


def equations_used(decision: Decision, context: Context) -> list[Equation]:
    """Beside the one that a consequence is drawn from."""
    if decision.outcome is None:
        return []
    facts, companions = decision.outcome.setting.facts, decision.outcome.question.premises[1:]
    return [each for each in context.equations if each in facts or each.relation in companions]


def unless_in_passing(link: Link, decision: Decision, context: Context) -> Decision:
    """Such a value makes terms and factors vanish. In a later sentence, they may as well have been lost."""
    if not (decision.holds and isinstance(decision.kind, StepKind) and keys_in(link.right.node)):
        return decision
    for each in equations_used(decision, context):
        if was_mentioned(each, context):
            message = f"this holds only if {each.licence.text}, which may be meant of its own sentence alone"
            return not_checked(decision.kind, Cause.WORDS, message, decision.outcome)
    return decision
