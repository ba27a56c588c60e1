"""Which of the facts in force bear on a question."""

import re
from collections.abc import Sequence

from symreg.documents.context import Context
from symreg.documents.derivatives import has_derivative, has_differential, varied_in, varying_parts
from symreg.documents.differences import differing
from symreg.documents.examining import Question
from symreg.documents.facts import (
    Assumption,
    Definition,
    Equation,
    Fact,
    Law,
    Shape,
    Standing,
    letters_in,
    sizes_in,
    variables_in,
)
from symreg.documents.prose.cues import Cue
from symreg.documents.scopes import Setting
from symreg.notation import Node, head_of, nodes, tree
from symreg.notation.knowledge import NOISE, RESPONSES
from symreg.notation.meaning.ties import DATA
from symreg.notation.names import keys_in, reference
from symreg.notation.syntax import EMPTY, is_name, is_zero, names_in, terms_of
from symreg.notation.vocabulary import INDEX_LETTERS

_STEP = re.compile(r"([A-Za-z]+)[_^]\W?[a-z](?![a-z])")  # the x of x_t-1, which a recurrence may tie to x_t


def _changed(question: Question) -> frozenset[str]:
    return question.letters if question.premises else letters_in(*differing(*question.relation[1:]))


def unavoidable(sides: Sequence[Node], context: Context) -> tuple[Fact, ...]:
    """The givens, and the definitions that a derivative must see through."""
    parts = varying_parts(*sides)
    bodies = [node for node in parts if type(node) in (tree.Derivative, tree.At)]
    has_others = any(type(node) is tree.Prime or node.text == "d" for node in parts)
    is_plain = not ((has_others and has_derivative(*sides)) or has_differential(sides))
    variables = [each for node in bodies if type(node) is tree.Derivative for each in node.args[1:]]
    varied = keys_in(*variables) if is_plain and EMPTY not in variables else set()
    definitions = context.definitions(
        letters_in(*(bodies if is_plain else sides)), sizes_in(*sides) | _always(bodies, varied)
    )
    given = [fact for fact in context.about(context.unfolded(letters_in(*sides)), Fact) if fact.is_given]
    seen_through = (fact for fact in definitions if not varied or _may_vary(fact, letters_in(*variables), context))
    return tuple(
        dict.fromkeys((*(fact for fact in given if not isinstance(fact, Shape)), *seen_through, *ties(bodies, context)))
    )


def ties(sides: Sequence[Node], context: Context) -> list[Fact]:
    """y = Xw + ε makes ε vary with w, though a derivative of εᵀε names no y. So does Ux = h make h vary with x."""
    written = keys_in(*(node.args[0] for node in varying_parts(*sides) if type(node) is tree.Derivative))
    varied = varied_in(*sides)
    free = {key for key in written - varied if not context.definition(key)}
    models = context.about(RESPONSES, Definition) if free & NOISE else ()
    found: list[Fact] = [
        fact
        for fact in models
        if free & NOISE & keys_in(*filter(reference, terms_of(fact.body))) and varied & fact.uses
    ]
    for equation in context.equations if free - DATA else ():
        value, name = equation.relation.lhs, reference(equation.relation.rhs)
        is_tied = name and name.key in free - DATA - keys_in(value) and varied & keys_in(value)
        if is_tied and not (keys_in(value) <= written or has_derivative(value)):  # λᵀ(Cx − d) is of a constraint
            found += [equation] * (equation.standing is Standing.SUPPOSED and context.is_live(equation))
    return found


def _always(derivatives: Sequence[Node], varied: set[str]) -> set[str]:
    """The names that are only ever differentiated by, as the z of ∂L/∂z is, whatever z is made of."""
    return {name for name in varied if all(name in keys_in(*node.args[1:]) for node in derivatives)}


def _may_vary(definition: Definition, variables: frozenset[str], context: Context) -> bool:
    head = head_of(definition.head)
    parts = [definition, *context.definitions(definition.uses)]
    is_function = head is None or bool(head.params) or any(type(each.body) is tree.Unparsed for each in parts)
    steps = {match[1] for key in variables if (match := _STEP.match(key))}
    has_other_step = any((match := _STEP.match(key)) and match[1] in steps for each in parts for key in each.letters)
    return is_function or has_other_step or any(not variables.isdisjoint(each.letters) for each in parts)


def assumptions_on(letters: frozenset[str], context: Context) -> list[Assumption]:
    return [fact for fact in context.about(letters, Assumption) if fact.about <= letters or fact.is_given]


def full_setting(question: Question, context: Context) -> Setting:
    letters = question.letters if context.is_closed else _changed(question)
    has_all_cases = any(
        type(part) in (tree.Cases, tree.Indicator) or _is_delta(part) for part in nodes(*question.sides)
    )
    indices = frozenset(name for side in question.sides for name in names_in(side) if not has_all_cases) & INDEX_LETTERS
    facts = (*unavoidable(question.sides, context), *context.definitions(letters, sizes_in(*question.sides)))
    assumed = assumptions_on(context.unfolded(letters) | indices, context)
    # Given Cov(x) = Σ and Σ = LLᵀ, a step in x and L needs Σ without naming it.
    given = [fact for fact in (*facts, *assumed) if fact.is_given]
    named = context.definitions(key for fact in given for key in (fact.uses if type(fact) is Law else fact.letters))
    return Setting(tuple(dict.fromkeys((*facts, *assumed, *(fact for fact in named if fact.is_given)))))


def _is_delta(node: Node) -> bool:
    return type(node) is tree.Sub and is_name(node.args[0], "delta", "I") and len(list(names_in(node))) > 2


def _only_locates(equation: Equation) -> bool:
    """An equation such as wᵀx + b = 0 that nobody supposes says where something lies, and fixes no variable."""
    is_supposed = equation.link is None or equation.link.opening & (Cue.PREMISE | Cue.CASE | Cue.CITES)
    return is_zero(equation.relation.rhs) and not (is_supposed or equation.is_value or equation.is_lasting)


def related_equations(
    question: Question, context: Context, left: frozenset[str], right: frozenset[str]
) -> list[Equation]:
    """The latest equations that say something of these letters, and of no others. Saying one twice proves nothing."""
    is_slope = has_derivative(*question.sides, *question.nearby[:1])
    found: list[Equation] = []
    for equation in reversed(context.equations):
        lhs, rhs = equation.relation[1:]
        names = variables_in(lhs, rhs)
        is_value = head_of(lhs) is not None and not variables_in(rhs)
        is_needed = (names <= left) != (names <= right) if is_value else names <= left | right
        is_usable = equation.standing is Standing.SUPPOSED or (equation.standing is Standing.CONDITION and not is_slope)
        is_usable &= not (_only_locates(equation) and names & varied_in(*question.sides, *question.nearby[:1]))
        is_own = equation.is_made_of((*question.sides, *question.nearby))
        is_repeated = not (question.nearby or equation.is_drawn) and {lhs, rhs} == set(question.sides)
        is_other_case = head_of(lhs) is not None and any(each.relation.lhs == lhs for each in found)
        if (
            names
            and is_needed
            and is_usable
            and context.is_live(equation)
            and not (is_own or is_repeated or is_other_case)
        ):
            found.append(equation)
    return found
