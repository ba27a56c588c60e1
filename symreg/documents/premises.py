"""What an equation may be drawn from: the one before it, a gradient set to zero, or several of these together."""

from collections.abc import Iterator

from symreg.documents.context import Context
from symreg.documents.derivatives import ZERO, first_derivative, has_derivative, slope, unmarked
from symreg.documents.facts import Equation, Gradient, Standing, letters_in
from symreg.documents.outline import Link
from symreg.documents.prose.cues import Cue
from symreg.documents.steps import Licence
from symreg.notation import Link as Relation
from symreg.notation import head_of, is_zero
from symreg.notation.names import keys_in, reference
from symreg.notation.syntax import unwrapped

_COMPANIONS = 4

Premise = Equation | Gradient


def stated(premise: Premise) -> Relation:
    return premise.relation if isinstance(premise, Equation) else Relation("=", premise.value, ZERO)


def is_condition(premise: Premise) -> bool:
    return premise.is_drawn if isinstance(premise, Equation) else premise.is_whole


def in_unknowns(relation: Relation, context: Context) -> Relation:
    """After a gradient is set to zero, ŵ is the unknown w, unless it stands beside w or has a value of its own."""
    keys = keys_in(relation.lhs, relation.rhs)
    defined = {key for key in keys if (found := context.definition(key)) and not found.is_solution}
    kept = frozenset(keys & {name.key for name in map(reference, context.unknowns) if name} | defined)
    if head_of(relation.lhs):
        kept -= keys_in(relation.lhs) & defined
    return Relation(relation.operator, *(unmarked(side, context, kept) for side in relation[1:]))


def candidates(link: Link, relation: Relation, context: Context) -> Iterator[Premise]:
    """The likeliest first."""
    letters = context.unfolded(letters_in(relation.lhs, relation.rhs))
    equations = [
        each for each in context.equations if each.link and each.link.chain != link.chain and not each.link.is_remark
    ]
    is_solving = Cue.SETS_TO_ZERO in link.cues
    drawn = (each for each in equations if each.is_drawn and not _is_worked_out(each))
    conditions = [each for each in drawn if _solves_for(each, letters, context)]
    found: list[Premise] = [*conditions[-2:]]
    for gradient in context.gradients:
        is_related = keys_in(gradient.variable) <= letters or (is_solving and head_of(relation.lhs))
        if not is_solving and _is_about_the_loss(link, gradient, context):
            continue
        if is_related and _chain(gradient) not in map(_chain, conditions):
            found.append(gradient)
    found = sorted(found, key=lambda each: (_is_whole(each), _chain(each)))[::-1]
    for last in equations[-1:]:
        is_repeated = not last.is_drawn and last.relation == relation
        if not is_repeated and _is_next(link, last, context) and not (found and _chain(found[0]) > _chain(last)):
            found = [last, *(each for each in found if each is not last)]
    found.sort(key=lambda each: not (isinstance(each, Gradient) and stated(each) == relation))  # it is copied out
    yield from filter(_is_whole, found)
    name = reference(relation.lhs)
    is_optimum = name is not None and name.key not in keys_in(link.left.node)
    if (is_solving or is_optimum or is_zero(relation.rhs)) and not any(map(is_condition, found)):
        yield from _unwritten_gradient(letters, context)
    yield from (each for each in found if not _is_whole(each))


def _is_worked_out(equation: Equation) -> bool:
    """Nothing is left to solve in λ = 13/5."""
    return reference(equation.relation.lhs) is not None and not keys_in(equation.relation.rhs)


def _is_about_the_loss(link: Link, gradient: Gradient, context: Context) -> bool:
    """What is said of f(x) is said of every x, unless words have set the gradient to zero."""
    found = first_derivative(gradient.head, context)
    loss = head_of(unwrapped(found[0])) if found else None
    written = keys_in(*link.nodes)
    return loss is not None and {loss.key, *keys_in(gradient.variable)} <= written and not has_derivative(*link.nodes)


def companions(first: Premise, link: Link, relation: Relation, context: Context) -> list[Premise]:
    """The other conditions and constraints on the same names, since the last slip."""
    letters = context.unfolded(letters_in(*relation[1:], *stated(first)[1:])) | keys_in(*context.unknowns) | {"I"}
    equations = [
        each
        for each in context.equations
        if context.is_live(each) and each.standing is not Standing.RESULT and not each.is_made_of(link.nodes)
        if each.relation != relation and keys_in(*in_unknowns(each.relation, context)[1:]) <= letters
    ]
    since = max((_chain(each) for each in equations if each.standing is Standing.SLIP), default=-1)
    related: list[Premise] = [*equations, *(each for each in context.gradients if _is_of_a_loss(each, context))]
    latest = {_root(first): first}  # of several equations drawn one from another, the latest says it all
    for each in sorted(related, key=_chain, reverse=True):
        if _chain(each) >= since and not context.is_stale(each):
            latest.setdefault(_root(each), each)
    # But a name that is gone may have had its value put in, however much has been drawn from that since.
    gone = keys_in(*stated(first)[1:]) - keys_in(*relation[1:])
    values = [each for each in equations if (name := reference(each.relation.lhs)) and name.key in gone]
    put_in = [each for each in values[-1:] if each.is_drawn and _chain(each) >= since and not context.is_stale(each)]
    return list(dict.fromkeys([first, *put_in, *latest.values()]))[1 : 1 + _COMPANIONS]


def _chain(premise: Premise) -> int:
    return premise.link.chain if premise.link else 0


def _root(premise: Premise) -> int:
    return premise.root if isinstance(premise, Equation) and premise.root is not None else _chain(premise)


def _is_whole(premise: Premise) -> bool:
    return isinstance(premise, Equation) or premise.is_whole


def _is_of_a_loss(gradient: Gradient, context: Context) -> bool:
    found = first_derivative(gradient.head, context)
    return gradient.is_whole and (found is None or head_of(unwrapped(found[0])) is not None)


def _unwritten_gradient(letters: frozenset[str], context: Context) -> Iterator[Gradient]:
    for loss, variable in reversed(context.losses):
        if keys_in(variable) <= letters:
            about, value = frozenset(keys_in(variable)), slope(loss, variable)
            yield Gradient(about=about, licence=Licence(""), head=value, value=value, variable=variable)
            return


def _solves_for(equation: Equation, letters: frozenset[str], context: Context) -> bool:
    shared = letters & context.unfolded(letters_in(*in_unknowns(equation.relation, context)[1:]))
    return any(keys_in(each) <= shared for each in context.unknowns)


def _is_next(link: Link, equation: Equation, context: Context) -> bool:
    """Whether nothing but words stands between an equation and this link."""
    if _chain(equation) != context.last_chain or (equation.standing is Standing.RESULT and not link.arrow):
        return False
    is_set_apart = link.formula.is_stacked or link.formula.is_display
    return bool(link.arrow) or is_set_apart or equation.is_drawn or Cue.CONCLUDES in link.cues
