"""Telling when an equals sign gives a name its meaning."""

import re
from itertools import dropwhile

from symreg.documents import cues
from symreg.documents.chains import Chain, Side
from symreg.documents.conditions import Loss
from symreg.documents.doubts import is_near_miss
from symreg.documents.fairness import holds
from symreg.documents.runs import Desk, Move, Run
from symreg.documents.setting import keys_in
from symreg.documents.slopes import has_derivative, letter_of
from symreg.documents.steps import Note, NoteKind
from symreg.documents.text import Text
from symreg.notation import Head, Node, head_of, is_zero
from symreg.notation.syntax import bracketed, factors_of, terms_of, unwrapped

_SIZES = frozenset("InNmdDpkK")
_LOSS = re.compile(r"[JLFfERSCQl]|ell|[A-Z]{2,}|[Ll]oss|[Cc]ost")


def take_name(desk: Desk, move: Move) -> bool:
    """Deal with a link that defines or updates a name. False if it does neither."""
    head = head_of(move.run.head.node) if move.run.is_new else None
    return bool(head and _name_first(desk, move, head)) or _name_under_log(desk, move) or _name_last(desk, move)


def _name_under_log(desk: Desk, move: Move) -> bool:
    """log L(θ) = … and −ln p(y | w) = … give L and p their meaning."""
    run, left, value = move.run, move.link.lhs, move.side.node
    if left.kind == "neg":
        left, value = left.args[0], Node("neg", "", (bracketed(value),), value.span)
    if not run.is_new or left.kind != "call" or left.text not in ("log", "ln") or value.kind == "error":
        return False
    name = unwrapped(left.args[0])
    head = head_of(name)
    if not head or head.indices or desk.scope.is_defined(name) or head.key in keys_in(value):
        return False
    if not (head.params or head.base == "L") or not desk.givens.bind(name, Node("call", "exp", (value,), value.span)):
        return False
    details = {"name": head.key, "value": desk.setting.expression(name)}
    run.entry = desk.ledger.note(NoteKind.DEFINITION, move.chain.text, **details)
    desk.conditions.add_loss(Loss(run.head.node, head.params, run.head.text.string))
    return True


def _name_first(desk: Desk, move: Move, head: Head) -> bool:
    run, mark, side, chain = move
    name, value = run.head.node, side.node
    is_marked = mark.kind == ":=" or bool(re.search("def|Delta|triangle", mark.note))
    is_marked |= id(name) in desk.givens.foreseen
    if name.kind == "product" and name.args[1].text == "bracket":
        desk.pass_over(move, "expectations are not checked")
        return True
    if value.kind in ("argmin", "argmax"):
        take_objective(desk, side)
        desk.conditions.solved.add(head.key)
        run.entry = desk.ledger.note(NoteKind.DEFINITION, chain.text, name=head.key, reason="an optimum")
        return True
    steps_on = value.kind == "add" and value.args[0] == name and not chain.arrow
    if not head.params and (steps_on or (is_marked and not head.indices and head.key in keys_in(value))):
        desk.pass_over(move, "an update")
        return True
    if (head.params or head.indices) and head.key in keys_in(value) and not desk.scope.is_defined(name):
        is_equation = not head.params and desk.conditions.is_unknown(name)
        if not is_equation:
            desk.pass_over(move, "the name stands on both sides")
        return not is_equation
    if desk.scope.is_defined(name) and head.key not in desk.conditions.optima:
        defines = is_marked or _is_redefined(desk, move, head)
    else:
        defines = is_marked or not _is_equation(desk, move, head)
    if defines:
        define(desk, run, side)
    return defines


def _is_equation(desk: Desk, move: Move, head: Head) -> bool:
    """Whether `name = value` says something of a thing that is already there."""
    chain, value, conditions = move.chain, move.side.node, desk.conditions
    if head.params or has_derivative(desk.scope, value):
        return False
    if conditions.is_unknown(move.run.head.node) and not cues.SUBSTITUTES.search(chain.before):
        return True
    if desk.givens.is_model(head.key, value) or (not keys_in(value) and value.kind in ("number", "neg", "frac")):
        return True
    if head.key == "I" or (head.key in keys_in(*desk.scope.bodies(value)) and not head.indices):
        return True
    if cues.SPECIAL_CASE.search(chain.before) and (head.key in desk.givens.used or desk.scope.knows(head.key)):
        return True
    if head.key not in desk.givens.used:
        return False
    is_parameter = any(head.key in keys_in(*loss.variables) for loss in conditions.losses)
    is_concluded = conditions.threads and (chain.formula.display or cues.CONCLUDES.search(chain.before))
    is_drawn = is_parameter or is_concluded or chain.arrow or (chain.formula.stacked and conditions.last)
    return chain.formula.quoted or bool(is_drawn and not cues.DEFINES.search(chain.before))


def _is_redefined(desk: Desk, move: Move, head: Head) -> bool:
    """Whether a defined name is given another meaning, and not another form of the same one."""
    link, chain = move.link, move.chain
    found = desk.bench.attempt(link)
    if holds(found) or link.rhs.kind == "error" or chain.formula.quoted or head.key in keys_in(link.rhs):
        return False
    models = list(desk.setting.spare_equations)[::-1]
    if models and found.claim and holds(desk.bench.given(link, found, models)):
        return False
    if is_zero(link.rhs):
        return False
    if desk.conditions.last and not head.params and (chain.formula.stacked or chain.arrow):
        return False
    old, new = desk.setting.unknowns_in(link.lhs), desk.setting.unknowns_in(link.rhs)
    if head.key not in desk.givens.homes and new <= old and not cues.SUBSTITUTES.search(chain.before):
        return False  # it is among the givens, which hold throughout
    is_elsewhere = desk.givens.homes.get(head.key, desk.setting.section) != desk.setting.section
    if cues.REDEFINES.search(chain.before):
        return not (new <= old and cues.REWRITES.search(chain.before) and is_near_miss(desk.bench.explained(link)))
    if cues.REWRITES.search(chain.before) and new <= old:
        return False
    if cues.DEFINES.search(chain.before) or (is_elsewhere and (not new <= old or found.claim is None)):
        return True
    if not found.verdict.is_wrong or (chain.formula.stacked and not is_elsewhere):
        return False
    old_value = (desk.scope.definitions.get(head.key) or desk.scope.indexed[head.key]).body
    before, after = (_cores(value, head) for value in (old_value, link.rhs))
    if before <= after or after <= before:  # the same terms, weighted otherwise
        return True
    is_asked_anew = is_elsewhere and any(heading.opens for heading in desk.ledger.headings[-1:])
    is_expansion = new == old and len(after) > len(before)
    is_slip = is_near_miss(desk.bench.explained(link)) and new <= old and (is_expansion or not is_asked_anew)
    return not is_slip and (is_elsewhere or new != old)


def _cores(value: Node, head: Head) -> set[tuple[Node, ...]]:
    """The terms of a function that vary, each without the number or the penalty in front of it."""
    varying = keys_in(*head.params) or keys_in(value)
    terms = (factors_of(term.args[0] if term.kind == "neg" else term) for term in terms_of(value))
    cores = (tuple(dropwhile(lambda factor: not keys_in(factor) & varying, factors)) for factors in terms)
    return {core for core in cores if core}


def define(desk: Desk, run: Run, side: Side) -> None:
    """Give the head of a run the value of a side."""
    head = head_of(run.head.node)
    assert head is not None
    if side.node.kind in ("min", "max"):
        side = Side(side.node.args[0], side.text)
    run.names = run.head.node
    run.entry = desk.givens.define(run.head, side)
    if run.entry is None:
        if not side.text.string.startswith((r"\pm", "±")):  # labels stay unknowns, whichever values they take
            desk.setting.obscure[head.key] = desk.setting.section
        run.entry = desk.ledger.note(
            NoteKind.PASSED, side.text, reason=f"this definition of {head.key} could not be read"
        )
    value = run.entry.value if isinstance(run.entry, Note) else None
    if value:
        desk.setting.accept(value)
    is_scalar = value.shape.is_scalar if value else bool(head.params)
    is_loss = is_scalar and not head.indices and (head.params or _LOSS.fullmatch(head.base))
    if is_loss and not has_derivative(desk.scope, side.node):
        loss = Loss(run.head.node, head.params, run.head.text.string)
        if id(run.head.node) in desk.givens.foreseen:  # the steps before it were already about it
            desk.conditions.losses.appendleft(loss)
        else:
            desk.conditions.add_loss(loss)
            desk.bench.keep_slips_in(desk.scope.mentions(side.node))


def _name_last(desk: Desk, move: Move) -> bool:
    """`… = H`, where H is new, names what stands before it."""
    run, mark, side, _ = move
    head = head_of(side.node)
    if not head or run.last.node.kind == "error":
        return False
    known = desk.givens.used | desk.setting.defined | desk.scope.mentions(run.last.node, run.head.node)
    is_customary = head.base in _SIZES | desk.conditions.unknowns or head.key.endswith("_bar")
    if mark.kind == "=" and (run.is_new or is_customary or head.key in known or desk.scope.is_declared(side.node)):
        return False
    run.entry = desk.givens.define(side, run.last) or run.entry
    return True


def take_given_losses(desk: Desk) -> None:
    """A function that `let` defines may be minimised like any other."""
    for name, head, params, body, _ in list(desk.scope.definitions.values()):
        value = desk.setting.expression(body) if params else None
        if value and value.shape.is_scalar:
            desk.conditions.add_loss(Loss(name, params, head.key))


def take_objective(desk: Desk, side: Side) -> None:
    """Note what stands under argmin, max or the like."""
    body, *variables = side.node.args
    desk.conditions.add_loss(Loss(body, tuple(variables), side.text.string))
    desk.conditions.letters.update(map(letter_of, variables))
    if len(variables) == 1:
        desk.scope.variable = variables[0]


def _nameless_loss(desk: Desk, name: Node) -> Loss | None:
    """The latest objective, if it has no name and `name` has no meaning."""
    head, losses = head_of(name), desk.conditions.losses
    if not head or not losses or head_of(losses[0].node) or desk.scope.is_defined(name):
        return None
    return None if head.key in desk.scope.mentions(losses[0].node) else losses[0]


def take_mention(desk: Desk, chain: Chain) -> None:
    """A formula with no relation may still be an objective, or the name of one: "call it F(w)"."""
    side, losses = chain.sides[0], desk.conditions.losses
    head = head_of(side.node)
    if side.node.kind in ("argmin", "argmax", "min", "max"):
        take_objective(desk, side)
    elif not head and cues.MINIMISES.search(chain.before):
        desk.conditions.add_loss(Loss(side.node, (), side.text.string))
    elif head and cues.WITH_RESPECT_TO.search(chain.before) and losses and not losses[0].variables:
        losses[0] = losses[0]._replace(variables=(side.node,))
    elif head and head.params and cues.NAMES.search(chain.before) and (loss := _nameless_loss(desk, side.node)):
        desk.givens.define(side, Side(loss.node, Text.made(loss.text, side.text.origins[0])), "the objective before it")


def adopt_objective(desk: Desk, side: Node) -> None:
    """∇L, where L was never defined, is about the objective that has no name."""
    body = unwrapped(side.args[0]) if side.kind == "derivative" else side
    if body is not side and _LOSS.fullmatch(letter_of(body)) and (loss := _nameless_loss(desk, body)):
        desk.givens.bind(body, loss.node)
