"""Equations that are no identities: consequences, right or wrong, and new conditions."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from symreg.documents import cues
from symreg.documents.chains import Chain, Side
from symreg.documents.conditions import Gradient, Thread
from symreg.documents.doubts import is_near_miss, unreadable
from symreg.documents.fairness import holds
from symreg.documents.naming import define
from symreg.documents.runs import Desk, Move
from symreg.documents.setting import keys_in
from symreg.documents.slopes import ZERO, letter_of
from symreg.documents.steps import StepKind
from symreg.documents.text import Text
from symreg.documents.values import under_conditions
from symreg.notation import Link, Node, head_of, is_zero, nodes
from symreg.verify.judgement import Judgement, Verdict

_OTHERS = 4  # equations tried beside the one before


class _Outcome(NamedTuple):
    thread: Thread
    premises: list[Link]
    found: Judgement


def set_to_zero(desk: Desk, move: Move, side: Side, variable: Node) -> None:
    """`side` is the gradient by `variable`, or the author's latest form of it."""
    run, conditions = move.run, desk.conditions
    gradient = Gradient(run.head.node, side.node, side.text, variable, run.entry)
    known = conditions.gradients.get(variable)
    if known and known.is_whole and side is run.head and _is_of_one_function(desk, known.head, side.node):
        gradient = known
    conditions.record(gradient)
    run.thread, run.variable, run.is_zero = conditions.set_to_zero(gradient, is_announced=True), variable, True
    run.thread.text = move.chain.text if side is run.head else run.thread.text
    desk.note_condition(run.thread)
    run.entry = run.thread.entry


def _is_of_one_function(desk: Desk, old: Node, new: Node) -> bool:
    names = [keys_in(node) & desk.setting.defined - desk.conditions.optima for node in (old, new)]
    return not names[0] or bool(names[0] & names[1]) or desk.setting.expression(new) is None


def take_consequence(desk: Desk, move: Move, equation: Link, only_if_right: bool = False) -> bool:
    """Judge an equation as following from the conditions. False if it does not claim to."""
    run, chain, conditions = move.run, move.chain, desk.conditions
    if run.thread and not run.is_new:
        conditions.last, chain = run.thread, replace(chain, arrow="=>")
    threads = _candidates(desk, equation, chain)
    if not threads:
        return False
    outcome = _derive(desk, equation, threads)
    if holds(outcome.found):
        found: Judgement | None = _both_ways(desk, equation, outcome) if chain.arrow == "<=>" else outcome.found
    else:
        found = None if only_if_right else _failed(desk, equation, chain, outcome)
    if found is None:
        return False
    thread = outcome.thread
    conditions.note_marks(move.link, equation)
    if not thread.is_noted:  # it is placed where it is first used, since the gradient may stand far above
        thread.text = Text.made(thread.text.string, chain.text.origins[0])
    desk.note_condition(thread, "" if thread.is_announced else "the next equation takes it for granted")
    run.entry, run.number = thread.entry, thread.number
    thread.advance(equation, desk.step(move, found, StepKind.CONSEQUENCE))
    run.thread = conditions.put_first(thread)
    if conditions.is_unknown(equation.lhs) and not keys_in(equation.lhs) & keys_in(equation.rhs):
        _solved(desk, move, equation, thread)
    return True


def take_estimate(desk: Desk, move: Move) -> bool:
    """The solution of a condition on b may go by another letter, as β̂ does. False if this is no such name."""
    run, chain, value, conditions = move.run, move.chain, move.side.node, desk.conditions
    head = head_of(run.head.node) if run.is_new and move.mark.kind == "=" else None
    is_drawn = bool(chain.arrow and conditions.last and not conditions.last.is_solved)
    if not (head and conditions.gradients and (is_drawn or conditions.is_announced)) or head.params:
        return False
    variable = next(reversed(conditions.gradients))
    is_taken = (
        head.key in desk.givens.used or head.base in conditions.unknowns or id(run.head.node) in desk.givens.foreseen
    )
    is_named = cues.DEFINES.search(chain.before) and not cues.SETS_TO_ZERO.search(chain.before)
    if is_taken or is_named or keys_in(variable) & desk.scope.mentions(value):
        return False
    is_estimate = bool(re.search("_hat|_star", head.key))
    has_inverse = any(node.kind == "sup" and node.args[1].kind == "neg" for node in nodes(value))
    shapes = [found and found.shape for found in map(desk.setting.expression, (variable, value))]
    if not (is_estimate or (has_inverse and shapes[0] == shapes[1])):
        return False
    equation = Link("=", variable, value)
    is_slip = is_near_miss(desk.bench.explained(equation, [Link("=", conditions.gradients[variable].value, ZERO)]))
    return take_consequence(desk, move, equation, only_if_right=not (is_slip or (is_drawn and is_estimate)))


def _solved(desk: Desk, move: Move, equation: Link, thread: Thread) -> None:
    run, conditions = move.run, desk.conditions
    thread.is_solved, conditions.is_announced = True, False
    conditions.results.appendleft(equation)
    head = head_of(run.head.node)
    is_marked = head and run.head.node != equation.lhs and not head.indices
    if head and is_marked and desk.givens.bind(run.head.node, move.side.node):
        conditions.solved.add(head.key)
        run.names = run.head.node


def _names(desk: Desk, *links: Link) -> set[str]:
    return desk.setting.unknowns_in(*(side for link in links for side in (link.lhs, link.rhs)))


def _candidates(desk: Desk, equation: Link, chain: Chain) -> list[Thread]:
    """The threads that an equation could belong to, the likeliest first."""
    conditions, names = desk.conditions, _names(desk, equation)
    conditions.open_for(names, chain.text.origins[0])

    def distance(thread: Thread) -> tuple[int, ...]:
        known, gradient = _names(desk, thread.latest), thread.gradient
        is_linked = thread is conditions.last and (
            bool(chain.arrow) or (chain.formula.stacked and not thread.is_solved)
        )
        is_target = gradient is not None and gradient.variable == equation.lhs
        is_akin = gradient is not None and letter_of(gradient.variable) == letter_of(equation.lhs)
        is_part = gradient is not None and not gradient.is_whole
        return not is_linked, is_part, not is_target, not names <= known, not is_akin, len(known ^ names)

    return sorted((thread for thread in conditions.threads if names & _names(desk, thread.latest)), key=distance)


def _premises(desk: Desk, equation: Link, threads: list[Thread]) -> Iterator[tuple[Thread, list[Link]]]:
    first, conditions = threads[0], desk.conditions
    yield from ((thread, [thread.latest]) for thread in threads)
    yield from ((first, [premise]) for premise in dict.fromkeys([first.root, *first.sound]) if premise != first.latest)
    names = _names(desk, equation, first.latest)
    known = [*conditions.results, *(t.latest for t in threads[1:]), *reversed(desk.setting.spare_equations)]
    known += conditions.constraints()
    others = [other for other in dict.fromkeys(known) if other != first.latest and names & _names(desk, other)]
    yield from ((first, [first.latest, other]) for other in others[:_OTHERS])
    if others[1:]:
        yield first, [first.latest, *others[:_OTHERS]]


def _derive(desk: Desk, equation: Link, threads: list[Thread]) -> _Outcome:
    """The premises that it follows from; or those that it may follow from; or the first with the same names."""
    outcomes = []
    for thread, plain in _premises(desk, equation, threads):
        premises = desk.conditions.at_optimum(plain, equation)
        outcomes.append(_Outcome(thread, premises, desk.bench.attempt(equation, premises)))
        if outcomes[-1].found.verdict is Verdict.PROVED:
            return outcomes[-1]
    if tested := next((outcome for outcome in outcomes if holds(outcome.found)), None):
        return tested
    names = _names(desk, equation)
    best = min(outcomes, key=lambda o: (o.thread is not threads[0], not names <= _names(desk, *o.premises)))
    unsettled = [o for o in outcomes if o.found.claim and o.found.verdict is Verdict.UNREADABLE]
    is_slip = best.found.verdict.is_wrong and is_near_miss(desk.bench.explained(equation, best.premises))
    return unsettled[0]._replace(thread=best.thread) if unsettled and not is_slip else best


def _both_ways(desk: Desk, equation: Link, outcome: _Outcome) -> Judgement:
    thread = outcome.thread
    is_system = sum(other.is_noted for other in desk.conditions.threads) > 1
    if thread is not desk.conditions.last or outcome.premises != [thread.latest] or is_system:
        return outcome.found
    back = desk.bench.attempt(thread.latest, [equation])
    message = "this follows from the equation before it, but not the other way round: write ⟹"
    return replace(back, message=message, span=equation.rhs.span) if back.verdict is Verdict.REFUTED else outcome.found


def _failed(desk: Desk, equation: Link, chain: Chain, outcome: _Outcome) -> Judgement | None:
    """The verdict on an equation that does not follow, or None if it is not offered as following."""
    thread, premises, found = outcome
    is_linked = bool(chain.arrow) and thread is desk.conditions.last
    is_expected = is_linked or (thread.is_announced and not thread.is_solved)
    is_same = _names(desk, equation) == _names(desk, *premises)
    is_in_line = is_linked or (chain.formula.display and thread.gradient and (is_expected or is_same))
    is_contrast = cues.CONTRASTS.search(chain.before) and not (is_linked or is_same)
    is_point = not _names(desk, equation._replace(lhs=ZERO)) and cues.TRIES.search(chain.before)
    if is_point and not (chain.arrow or cues.SETS_TO_ZERO.search(chain.before) or thread.is_announced):
        return None
    if cues.disowns(chain.before, "") or is_contrast or (not is_in_line and _stands_apart(chain)):
        return None
    is_root = head_of(equation.lhs) is not None and not keys_in(equation.rhs)
    if is_root and holds(back := desk.bench.attempt(thread.root, [equation])):
        return replace(back, message="this is one solution")
    if desk.conditions.is_unknown(equation.lhs) and holds(back := desk.bench.attempt(thread.latest, [equation])):
        return replace(back, message="this solves the equation before it, though it need not be the only solution")
    if found.verdict.is_wrong:
        found = desk.bench.fair(equation, desk.bench.explained(equation, premises), premises)
    if found.verdict.is_wrong and _is_meant(desk, equation, chain, outcome._replace(found=found), is_expected):
        return found
    is_drawn = thread.gradient and (chain.formula.stacked or cues.CONCLUDES.search(chain.before))
    if not (is_expected or is_drawn):
        return None
    doubt = "this does not follow from the equation before it, but may not be meant to"
    return unreadable(found, doubt) if found.verdict.is_wrong else found


def _stands_apart(chain: Chain) -> bool:
    """Whether the words lay it down or quote it. "It is zero when …" draws a conclusion."""
    if cues.ASKS.search(chain.before):
        return True
    cue = cues.ASSUMES.search(chain.before) or cues.EXPLAINS.search(chain.before)
    if not cue or cues.SETS_TO_ZERO.search(chain.before):
        return False
    return not (chain.formula.display and cues.CONCLUDES.search(chain.before))


def _is_meant(desk: Desk, equation: Link, chain: Chain, outcome: _Outcome, is_expected: bool) -> bool:
    """Whether a false consequence is plainly offered as one, and not as something that is known otherwise."""
    thread, premises, found = outcome
    new, old = _names(desk, equation), _names(desk, *premises)
    is_answer = desk.conditions.is_unknown(equation.lhs)
    if not new <= old or chain.arrow == "<==":
        return False
    if chain.is_premise and not chain.arrow and not thread.gradient:
        return False
    if found.verdict is Verdict.ILL_FORMED:
        return is_expected or is_answer or chain.formula.stacked
    if thread.gradient and thread.gradient.entry is None and not chain.arrow:  # the author never wrote it out
        return is_expected and (is_near_miss(found) or new == old)
    if is_expected:
        return is_near_miss(found) or len(old - new) <= 1 < len(new)
    if chain.formula.stacked and thread is desk.conditions.last:
        return is_near_miss(found) or (new == old and thread.gradient is not None)
    is_next = chain.formula.display and thread.gradient and new == old and not thread.is_solved
    is_concluded = bool(cues.CONCLUDES.search(chain.before) or chain.arrow or is_answer or is_next)
    if (
        (is_answer or is_zero(equation.lhs) or is_zero(equation.rhs))
        and new == old
        and thread.gradient
        and not thread.is_solved
    ):
        return True
    return is_concluded and is_near_miss(found) and (new == old or not thread.is_solved)


def take_given(desk: Desk, move: Move, link: Link, found: Judgement) -> None:
    """An equation that is no identity and follows from no condition."""
    run, chain = move.run, move.chain
    head, is_assumed = head_of(link.lhs), cues.ASSUMES.search(chain.before)
    is_offered = not run.is_new or (chain.formula.display and not is_assumed)
    if is_offered and not run.is_given and found.claim:
        found = under_conditions(desk, move, link, found)
    if run.is_new and not head and link.lhs.kind in ("sub", "sup") and not link.lhs.args[1].text.isdigit():
        desk.setting.obscure |= dict.fromkeys(keys_in(link.lhs.args[0]) - keys_in(link.rhs), desk.setting.section)
    if holds(found) or (found.claim is None and is_offered and found.verdict is Verdict.UNREADABLE):
        desk.step(move, found)
    elif cues.ASKS.search(chain.before) or cues.disowns(chain.before, chain.after):
        desk.pass_over(move, "it is spoken of, and not claimed")
    elif run.is_new and head and head.key not in desk.givens.used and head.key != head.base and keys_in(link.rhs):
        define(desk, run, move.side)
    elif found.claim is None:
        desk.pass_over(move, f"it could not be read: {found.message}")
        run.head, run.is_given = run.last._replace(), True
        if is_assumed or cues.EXPLAINS.search(chain.before):
            desk.setting.unread |= dict.fromkeys(keys_in(link.lhs), desk.setting.section)
    else:
        desk.setting.spare_equations.extend(
            dict.fromkeys([link._replace(lhs=run.head.node), link] if run.is_given else [link])
        )
        run.thread = desk.conditions.put_first(Thread(desk.conditions.unmarked(link), chain.text))
        desk.note_condition(run.thread, "it is no identity, so it is taken as given")
        run.entry, run.is_given = run.thread.entry, True
        desk.setting.accept(*found.claim.conclusion.sides)
