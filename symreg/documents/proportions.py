"""Steps with ∝, which leave out whatever does not depend on the variables of the density that they work out."""

from dataclasses import replace

from symreg.documents.context import Context
from symreg.documents.decisions import Chain, Decision, accepted
from symreg.documents.examining import Outcome, Question
from symreg.documents.facts import variables_in
from symreg.documents.readings import AS_IDENTITY, readings
from symreg.documents.slips import refuted
from symreg.documents.steps import StepKind
from symreg.notation import Node, nodes, tree
from symreg.notation.meaning.calls import calls_in
from symreg.notation.names import keys_in, parameter
from symreg.notation.syntax import parted
from symreg.verify import Judgement, Mistake, Verdict

_MOST_LETTERS = 6  # that are each tried as the variable


def as_proportional(question: Question, kind: StepKind, chain: Chain, context: Context) -> Decision | None:
    """None if it cannot be settled. Where the chain names no variable, a step is doubted only if none would do."""
    variables = _before_the_bar(chain.head) if chain.opening is not None else []
    outcomes = [] if variables else readings(question, context, AS_IDENTITY)
    for variable in (each for each in variables if keys_in(each) <= context.unfolded(question.letters)):
        outcomes = readings(question, context.with_unknown(variable), AS_IDENTITY)
        if not outcomes[-1].holds:
            return _doubted(outcomes, kind, context.formulas.at(variable.span).string, context)
    if outcomes and outcomes[-1].holds:
        return replace(accepted(outcomes[-1], kind), reason="up to a constant factor")
    doubt = _doubted(outcomes, kind, "each of their letters", context)
    return doubt if doubt and _fails_in_every_letter(question, context) else None


def _fails_in_every_letter(question: Question, context: Context) -> bool:
    _, lhs, rhs = question.relation
    shared = sorted(variables_in(lhs) & variables_in(rhs) - {"e", "pi"})
    tried = (readings(question, context.with_unknown(tree.Name(key)), AS_IDENTITY) for key in shared)
    is_few = 0 < len(shared) <= _MOST_LETTERS and all(key.isalpha() for key in shared)
    return is_few and all(refuted(outcomes) and not outcomes[-1].holds for outcomes in tried)


def _before_the_bar(head: Node) -> list[Node]:
    """The θ and σ of p(θ, σ | x)."""
    (_, group), *others = [*calls_in(nodes(head))] or [(head, head)]
    variables = list(parted(group.args, group.marks)[0])
    return variables if group is not head and not others and all(map(parameter, variables)) else []


def _doubted(outcomes: list[Outcome], kind: StepKind, name: str, context: Context) -> Decision | None:
    for outcome in refuted(outcomes)[:1]:
        if outcome.reading and not (outcome.reading.doubts or outcome.opaque or _has_new_names(outcome, context)):
            message = f"these are not proportional: their quotient changes with {name}"
            return Decision(kind, Judgement(Verdict.DOUBTFUL, outcome.judgement.claim, message, Mistake.OTHER), outcome)
    return None


def _has_new_names(outcome: Outcome, context: Context) -> bool:
    _, lhs, rhs = outcome.question.relation
    new = context.unfolded(keys_in(rhs)) - context.unfolded(keys_in(lhs)) - {"e", "pi", "i", "j", "n", "N"}
    return any(not (context.definition(name) or name.endswith("_bar")) for name in new)
