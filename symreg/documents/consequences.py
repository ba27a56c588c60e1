"""An equation that is no identity, as following from the one before it or from a gradient set to zero."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from symreg.documents.context import Context
from symreg.documents.decisions import Chain, Decision, accepted, not_checked
from symreg.documents.derivatives import unknown_meant
from symreg.documents.evidence import near_miss, weighed
from symreg.documents.examining import Outcome, Question
from symreg.documents.facts import Assumption, Equation, Gradient, letters_in, variables_in
from symreg.documents.misreadings import unread
from symreg.documents.outline import Link
from symreg.documents.premises import Premise, candidates, companions, in_unknowns, is_condition, stated
from symreg.documents.prose.cues import Cue
from symreg.documents.readings import readings
from symreg.documents.steps import Cause, StepKind
from symreg.documents.values import was_mentioned
from symreg.expr import symbols
from symreg.notation import Link as Relation
from symreg.notation import nodes
from symreg.notation.names import keys_in, reference
from symreg.verify import Mistake, Verdict

_TRIED_ALONE = 3
_OTHER_STANCES = Cue.NAMES | Cue.CASE | Cue.SUPPOSES | Cue.GOAL


def as_consequence(link: Link, relation: Relation, chain: Chain, context: Context) -> Decision | None:
    """None if it neither follows from anything, nor is said to."""
    relation = in_unknowns(relation, context)
    marked = _marked(relation, context)
    fitting = (each for each in candidates(link, relation, context) if marked <= keys_in(*stated(each)[1:]))
    if not (likeliest := list(islice(fitting, _TRIED_ALONE))):
        return None
    first = likeliest[0]
    solved = _with_unknown(link, relation, first, context)
    found = _drawn_from(likeliest, link, solved, bool(marked), chain, context)
    if found is None or solved is relation or link.arrow or found.holds or _is_made_of_all(found):
        return found
    # That the new name stands for the unknown was a guess, and the line may as well define it.
    if found.judgement and found.judgement.is_near_miss:
        return replace(found, judgement=replace(found.judgement, verdict=Verdict.DOUBTFUL))
    return None


def _is_made_of_all(found: Decision) -> bool:
    """A part that is given a name, such as Xᵀy or XᵀX + λI, seldom has three letters and all those of the condition."""
    claim = found.judgement and found.judgement.claim
    if not claim:
        return False
    written = symbols(*claim.conclusion.sides).keys()
    return len(written) > 3 and symbols(*(side for each in claim.premises for side in each.sides)).keys() <= written


def _drawn_from(
    likeliest: list[Premise], link: Link, relation: Relation, marked: bool, chain: Chain, context: Context
) -> Decision | None:
    first = likeliest[0]
    if link.arrow == "<==":
        backwards = Question(in_unknowns(stated(first), context), (relation,), is_announced=True)
        return replace(_backwards(link, backwards, chain, context), source=first)
    is_drawn = _is_drawn(link, relation, first, context)
    failures: list[Outcome] = []
    tested: Decision | None = None  # it stands only if no other premise gives a proof
    for source, *others in _choices(link, likeliest, relation, context):
        premises = [stated(each) if marked else in_unknowns(stated(each), context) for each in (source, *others)]
        is_announced = is_drawn and source is first and not others
        is_read = not isinstance(source, Equation) or source.opaque is not None
        if (failures and context.work.is_spent) or not (
            is_announced or (is_read and _has_the_names(premises, relation, context))
        ):
            continue
        outcomes = readings(Question(relation, tuple(dict.fromkeys(premises)), is_announced=is_announced), context)
        if outcomes[-1].holds:
            # Equations that belong to different cases may together force a term to vanish, and its sign with it.
            slip = near_miss(link, StepKind.CONSEQUENCE, failures, chain, context) if others and is_drawn else None
            decision = replace(slip or _both_ways(link, outcomes[-1], chain, context), source=source)
            if (is_announced and link.arrow) or outcomes[-1].judgement.verdict is not Verdict.TESTED:
                return decision
            tested = tested or decision
        elif source is first:
            failures = outcomes + failures
    if tested:
        return tested
    if not failures or (not link.arrow and _is_new_case(relation, first, context)):
        return None
    if is_drawn:
        return replace(_not_following(link, failures, chain, context), source=first)
    found = _not_following(link, failures, chain, context) if _may_be_drawn(link, relation, first, context) else None
    mistake = found.judgement.mistake if found and found.judgement and found.is_false else Mistake.OTHER
    return replace(found, source=first) if found and mistake not in (Mistake.OTHER, Mistake.NEEDS_ASSUMPTION) else None


def _choices(link: Link, likeliest: list[Premise], relation: Relation, context: Context) -> Iterator[list[Premise]]:
    yield from ([premise] for premise in likeliest)
    others = companions(likeliest[0], link, relation, context)
    firm = [each for each in others if not (isinstance(each, Equation) and was_mentioned(each, context))]
    yield from ([likeliest[0], *some] for some in dict.fromkeys((tuple(firm), tuple(others))) if some)


def _not_following(link: Link, failures: Sequence[Outcome], chain: Chain, context: Context) -> Decision:
    """That it fails from one equation says little while it may follow from several."""
    together = [each for each in failures if each.question.premises[1:]]
    if together and all(each.reading and each.judgement.verdict is Verdict.UNREADABLE for each in together):
        return near_miss(link, StepKind.CONSEQUENCE, failures, chain, context) or unread(StepKind.CONSEQUENCE, together)
    found = weighed(link, StepKind.CONSEQUENCE, failures, chain, context)
    if found.is_false and found.outcome and not link.arrow and _is_one_solution(found.outcome.question, context):
        return not_checked(
            StepKind.CONSEQUENCE, Cause.STATED, "this is a solution, but not the only one", found.outcome
        )
    return found


def _is_one_solution(question: Question, context: Context) -> bool:
    is_value = reference(question.relation.lhs) and not keys_in(question.relation.rhs) and not question.premises[1:]
    return bool(is_value) and readings(Question(question.premises[0], (question.relation,)), context)[-1].is_proved


def _marked(relation: Relation, context: Context) -> set[str]:
    """The ŵ that stands beside w. What was set to zero then holds of ŵ alone."""
    names = (node for node in nodes(*relation[1:]) if reference(node))
    pairs = ((keys_in(node), keys_in(plain)) for node in names if (plain := unknown_meant(node, context)))
    written = keys_in(*relation[1:])
    return {key for own, plain in pairs if plain <= written for key in own - plain if not context.definition(key)}


def _with_unknown(link: Link, relation: Relation, premise: Premise, context: Context) -> Relation:
    """The solution of ∇J = 0 may be given a name that has not been seen."""
    variable = premise.variable if isinstance(premise, Gradient) else next(reversed(context.unknowns), None)
    name, known = reference(relation.lhs), keys_in(*stated(premise)[1:])
    if name is None or variable is None or name.key in context.unfolded(known) or context.definition(name.key):
        return relation
    is_mean = name.key.removesuffix("_bar") in known
    is_solved = keys_in(variable) <= known - keys_in(relation.rhs) and not is_mean
    return relation._replace(lhs=variable) if is_solved and (link.arrow or Cue.SETS_TO_ZERO in link.cues) else relation


def _has_the_names(premises: list[Relation], relation: Relation, context: Context) -> bool:
    """Whether at most one name would be brought in, as a factor on both sides may be."""
    written = variables_in(*relation[1:])
    known = context.unfolded(letters_in(*(side for each in premises for side in each[1:])))
    known |= keys_in(*(fact.head for fact in context.definitions(written)))
    new = {name for name in written - known if name.removesuffix("_bar") not in known}
    return not new or (len(new) == 1 and new <= variables_in(relation.lhs) & variables_in(relation.rhs))


def _is_drawn(link: Link, relation: Relation, premise: Premise, context: Context) -> bool:
    """Whether the text says, by a sign or by words, that this comes from `premise`."""
    is_solving = Cue.SETS_TO_ZERO in link.cues
    if link.arrow or (link.cues & _OTHER_STANCES and not is_solving):
        return bool(link.arrow)
    if isinstance(premise, Equation):
        lhs, rhs = premise.relation[1:]
        is_solved = unknown_meant(lhs, context) is not None and not keys_in(lhs) & keys_in(rhs)
        is_next = premise.link is not None and premise.link.chain == context.last_chain
        return premise.is_drawn and not is_solved and (is_next or is_solving or Cue.CONCLUDES in link.cues)
    is_solution = unknown_meant(relation.lhs, context) is not None and context.is_of_subject(premise)
    return premise.is_whole and not context.is_stale(premise) and (is_solving or is_solution)


def _may_be_drawn(link: Link, relation: Relation, premise: Premise, context: Context) -> bool:
    """No words say so, but it solves a condition for its unknown, or has just the names of that condition."""
    is_alike = variables_in(*relation[1:]) == variables_in(*stated(premise)[1:])
    is_otherwise = link.cues & (Cue.NAMES | Cue.GOAL) or (link.cues & _OTHER_STANCES and Cue.CONCLUDES not in link.cues)
    is_fit = is_condition(premise) and context.is_of_subject(premise) and not is_otherwise
    if in_unknowns(stated(premise), context).lhs == relation.lhs:  # a second value may be that of another case
        is_next = premise.link is not None and premise.link.chain == context.last_chain
        return is_fit and is_next and (link.formula.is_display or Cue.CONCLUDES in link.cues)
    return is_fit and (is_alike or unknown_meant(relation.lhs, context) is not None)


def _is_new_case(relation: Relation, premise: Premise, context: Context) -> bool:
    """Whether an unknown has been given a sign since `premise`, which may well change its form."""
    signs = (each for each in context.about(letters_in(*relation[1:]), Assumption) if each.is_sign and premise.link)
    return any(each.order > premise.order and each.about & letters_in(*context.unknowns) for each in signs)


def _both_ways(link: Link, forwards: Outcome, chain: Chain, context: Context) -> Decision:
    if link.arrow == "<=>":
        question = forwards.question
        back = _backwards(
            link, Question(question.premises[0], (question.relation, *question.premises[1:])), chain, context
        )
        if not back.holds:
            return back
    return accepted(forwards, StepKind.CONSEQUENCE)


def _backwards(link: Link, question: Question, chain: Chain, context: Context) -> Decision:
    outcomes = readings(question, context)
    if outcomes[-1].holds:
        return accepted(outcomes[-1], StepKind.CONSEQUENCE)
    back = weighed(link, StepKind.CONSEQUENCE, outcomes, chain, context)
    assert back.judgement
    message = f"read backwards, {back.judgement.message}"
    return replace(back, judgement=replace(back.judgement, message=message, span=None))
