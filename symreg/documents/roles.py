"""What else an equals sign may mean where the two sides are not equal."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from symreg.documents.context import Context
from symreg.documents.decisions import Chain, Decision, accepted, not_checked
from symreg.documents.derivatives import ZERO, first_derivative, has_derivative, slope
from symreg.documents.differences import brings_in_a_factor, differing
from symreg.documents.evidence import weighed
from symreg.documents.examining import Outcome, Question
from symreg.documents.facts import Equation, Standing, letters_in
from symreg.documents.objectives import same_slopes
from symreg.documents.outline import Link
from symreg.documents.readings import AS_IDENTITY, WITHOUT_EQUATIONS, readings
from symreg.documents.slips import refuted
from symreg.documents.steps import Cause, StepKind
from symreg.notation import Link as Relation
from symreg.notation import Node, head_of, nodes, tree
from symreg.notation.meaning.calls import is_data
from symreg.notation.names import keys_in, reference
from symreg.notation.syntax import EMPTY, addition, bracketed, unwrapped, with_args
from symreg.verify.effort import BRISK
from symreg.verify.proving import prove

_CONSTANTS = ("const", "constant", "constants", "Const", "Constant", "cte", "cst")


def in_another_role(link: Link, question: Question, chain: Chain, context: Context) -> Decision | None:
    kind = StepKind.CLAIM if chain.opening is None else StepKind.REWRITE
    if chain.sound is not None:  # the line before was a slip of the pen, or could not be read
        skipping = replace(question, relation=question.relation._replace(lhs=chain.sound))
        back = readings(skipping, context, AS_IDENTITY if context.is_closed else WITHOUT_EQUATIONS)[-1]
        if back.holds:
            return accepted(back, kind)
    return (
        _equal_to_zero(link, question, chain, context)
        or _up_to_a_constant(link, question, kind, chain, context)
        or _carried_on(question, kind, context)
    )


def _equal_to_zero(link: Link, question: Question, chain: Chain, context: Context) -> Decision | None:
    """In 0 = a = b, a factor of a may be dropped. One that is brought in is more likely a slip."""
    lhs, rhs = question.relation[1:]
    if not chain.is_zero or brings_in_a_factor(lhs, rhs):
        return None
    last = readings(Question(Relation("=", rhs, ZERO), (Relation("=", lhs, ZERO),)), context)[-1]
    return accepted(last, StepKind.CONSEQUENCE) if last.holds else None


def _up_to_a_constant(
    link: Link, question: Question, kind: StepKind, chain: Chain, context: Context
) -> Decision | None:
    lhs, rhs = question.relation[1:]
    left, right = (_without_constant(side, context) for side in (lhs, rhs))
    if right is rhs:
        return None
    variables = _variables(chain.head, right, context)
    if not variables:
        return not_checked(kind, Cause.NOTATION, "it is not clear what the constant does not depend on")
    outcomes = same_slopes(left, right, variables, context)
    if outcomes[-1].holds:
        return replace(accepted(outcomes[-1], kind), reason="up to a constant")
    is_spelt_out = any(map(context.definition, keys_in(rhs) - keys_in(right)))
    return None if is_spelt_out and not refuted(outcomes) else weighed(link, kind, outcomes, chain, context)


def _without_constant(side: Node, context: Context) -> Node:
    """`side` without "const", or without a last term C that has no other meaning."""
    if type(side) is not tree.Add:
        return side
    *terms, last = side.args
    name = reference(last.args[0] if type(last) is tree.Prime else last)
    is_letter = name and name.look.base in ("c", "C", "K") and not (name.indices or context.definition(name.key))
    if is_letter and name and name.key not in keys_in(*terms) and not context.is_written(name.key):
        return addition(terms)
    kept = [term for term in side.args if not _says_constant(term)]
    return addition(kept) if 0 < len(kept) < len(side.args) else side


def _says_constant(term: Node) -> bool:
    return type(term) in (tree.Opaque, tree.Name) and any(node.text.strip(" .") in _CONSTANTS for node in nodes(term))


def _variables(head: Node, side: Node, context: Context) -> list[Node]:
    """The arguments of what a chain works out, or else the unknowns of the text."""
    written = context.unfolded(keys_in(side))
    groups = [node for node in nodes(head) if type(node) is tree.Group]
    first = [
        group.args[: 1 + len(list(takewhile(",".__eq__, group.marks or "," * len(group.args))))] for group in groups
    ]
    arguments = [arg for args in first[-1:] for arg in args if reference(arg) and (arg is args[0] or not is_data(arg))]
    unknowns = [each for each in context.unknowns if keys_in(each) <= written]
    own = [each for each in arguments if keys_in(each) <= written]
    return [each for each in own if each in unknowns] or unknowns[-1:] or own


def _carried_on(question: Question, kind: StepKind, context: Context) -> Decision | None:
    """A line that goes on from a wrong result is judged as if that were right, so that a slip is charged once."""
    for slip in _slips(question, context):
        lhs, rhs = question.relation[1:]
        carried = _with_result(lhs, slip.relation, context)
        attempts = [(replace(question, relation=Relation("=", carried, rhs)), context)] * (carried != lhs)
        attempts += [(question, redefined)] if (redefined := _as_it_ended(slip, question, context)) else []
        for attempt in attempts:
            if (last := readings(*attempt, WITHOUT_EQUATIONS)[-1]).holds:
                return replace(accepted(last, kind), source=slip)
    return None


def _as_it_ended(slip: Equation, question: Question, context: Context) -> Context | None:
    """With a name that the wrong chain defined as what that chain arrived at, as g′(0) needs of g(t)."""
    head, body = slip.relation[1:]
    old = next((fact for fact in context.definitions(question.letters) if fact.head is head), None)
    if old is None or old.about & context.unfolded(keys_in(body)):
        return None
    return context.knowing(replace(old, body=body, uses=old.uses | letters_in(body), value=None))


def _slips(question: Question, context: Context) -> list[Equation]:
    """The results of the latest wrong chains, other than the one at hand."""
    slips = [each for each in reversed(context.equations) if each.standing is Standing.SLIP and not each.is_drawn]
    return [
        each for each in slips if not any(side is each.relation.lhs for side in (*question.sides, *question.nearby))
    ][:2]


def repeats_a_slip(link: Link, kind: StepKind, outcome: Outcome | None, context: Context) -> Decision | None:
    """A wrong solution that is said once more, as in a summary, has been blamed already."""
    for slip in context.equations:
        if slip.standing is Standing.SLIP and slip.is_drawn and not link.before and slip.relation[1:] == link.nodes:
            return not_checked(kind, Cause.CARRIED, f"this repeats the mistake of line {slip.licence.line}", outcome)
    return None


def may_carry_a_slip(
    question: Question, outcomes: Sequence[Outcome], kind: StepKind, context: Context
) -> Decision | None:
    for slip in _slips(question, context):
        is_related = keys_in(*slip.relation[1:]) <= context.unfolded(keys_in(*question.sides))
        if kind is StepKind.REWRITE:  # it would have to replace what the wrong chain started from
            changed, start = differing(*question.relation[1:]), unwrapped(slip.relation.lhs)
            is_related &= has_derivative(*changed) if has_derivative(start) else start in nodes(*changed)
        if _is_at_another_point(question, slip, context) or (is_related and _would_follow(question, slip, outcomes)):
            message = f"this may carry on the mistake of line {slip.licence.line}"
            return not_checked(kind, Cause.CARRIED, message, outcomes[0])
    return None


def _is_at_another_point(question: Question, slip: Equation, context: Context) -> bool:
    """Whether a step has ∇J(wₜ), where ∇J(w) went wrong."""
    gradient = first_derivative(slip.relation.lhs, context)
    bodies = (node.args[0] for node in nodes(*question.sides) if type(node) is tree.Derivative)
    heads = (head_of(body) for body in bodies if gradient and _is_same_function(body, gradient[0]))
    return any(head and gradient and head.params[:1] not in ((), gradient[1:]) for head in heads)


def _with_result(node: Node, result: Relation, context: Context) -> Node:
    """`node` with what a wrong chain arrived at in place of what that chain started from."""
    head, value = result[1:]
    name, own = head_of(head), head_of(node)
    if unwrapped(node) == unwrapped(head) or (name and own and name.key == own.key and own.params in ((), name.params)):
        return bracketed(value)
    gradient = first_derivative(head, context)
    if gradient and type(node) is tree.Derivative and _is_same_function(node.args[0], gradient[0]):
        variables = [gradient[1] if each is EMPTY else each for each in node.args[1:]]
        if keys_in(*variables[:1]) == keys_in(gradient[1]):
            return slope(value, variables[1]) if variables[1:] else bracketed(value)
    if type(node) is tree.Derivative:
        variables = [context.unknowns[-1] if each is EMPTY and context.unknowns else each for each in node.args[1:]]
        body = _with_result(node.args[0], result, context)
        return node if body == node.args[0] else with_args(node, body, *variables)
    return (
        node
        if reference(node) or not node.args
        else with_args(node, *(_with_result(arg, result, context) for arg in node.args))
    )


def _is_same_function(first: Node, second: Node) -> bool:
    heads = head_of(first), head_of(second)
    return unwrapped(first) == unwrapped(second) or bool(heads[0] and heads[1] and heads[0].key == heads[1].key)


def _would_follow(question: Question, slip: Equation, outcomes: Sequence[Outcome]) -> bool:
    """A false premise may prove anything, so this only keeps a step from being charged."""
    outcome = next((each for each in reversed(outcomes) if each.reading), None)
    if outcome is None:
        return False
    try:
        claim = outcome.scope.copy().read(question.relation, [slip.relation]).claims[0]
    except ValueError:
        return False
    return prove(claim, BRISK.proving)
