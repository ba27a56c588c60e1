"""Equals signs that give a name its meaning, and so claim nothing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from symreg.documents.consequences import as_consequence
from symreg.documents.context import Context
from symreg.documents.decisions import Chain, Decision, not_checked, passed_over
from symreg.documents.derivatives import first_derivative, has_derivative, slope, unknown_meant
from symreg.documents.evidence import weighed
from symreg.documents.examining import Outcome, Question
from symreg.documents.facts import Definition, Fact, Shape, letters_in
from symreg.documents.items import facts_in
from symreg.documents.outline import Link
from symreg.documents.prose.cues import STANCES, Cue
from symreg.documents.readings import AS_IDENTITY, readings
from symreg.documents.steps import Cause, NoteKind, StepKind
from symreg.documents.values import has_a_value
from symreg.errors import SymregError
from symreg.expr import symbols
from symreg.notation import Link as Relation
from symreg.notation import Node, Scope, head_of, nodes, tree
from symreg.notation.names import keys_in, reference
from symreg.notation.syntax import (
    EMPTY,
    constant,
    factors_of,
    is_name,
    product,
    substituted,
    terms_of,
    unwrapped,
    with_args,
)
from symreg.notation.vocabulary import INDEX_LETTERS
from symreg.verify import Mistake, Verdict

_DENSITIES = ("p", "P", "q", "Pr")
_DEFINING = Cue.NAMES | Cue.GLOSSES


def is_range(link: Link) -> bool:
    """i = 1, …, n and 1 ≤ i ≤ n."""
    has_dots = any(dots in link.text.string for dots in ("dots", "...", "…"))
    if has_dots and type(link.left.node) is tree.Name and constant(link.right.node) in (0, 1, 2):
        return True
    names = keys_in(*link.nodes) if link.sign in ("<", "<=") else set()
    is_index = bool(names & set("ijkl")) and names <= INDEX_LETTERS | set("NMKDdpt")
    return is_index and all(type(node) not in (tree.Sub, tree.Call) for node in nodes(*link.nodes))


def compares_indices(link: Link) -> bool:
    return link.sign in ("=", "!=") and all(is_name(side, *"ijkl") for side in link.nodes)


def name_in(node: Node) -> str | None:
    """The name that a side would define. The p of p(x | y) and p(y) is no one function."""
    head = head_of(node)
    if (
        head is None
        or head.key == "I"
        or (
            head.params
            and ((head.base in _DENSITIES and (head.params[1:] or head.base != "q")) or not _are_parameters(node))
        )
    ):
        return None
    return head.key


def _are_parameters(call: Node) -> bool:
    """X(w) could be a product, but is seldom a left side as one. E[x] is no function of x."""
    return call.args[1].text == "paren" and len(call.args) == 2


def rests_on(node: Node, name: str, context: Context) -> bool:
    """Whether a value has the name in it, directly or through definitions. L₁ + L₂ does not have L."""
    if found := reference(node):
        definition = context.definition(found.key)
        return found.key == name or (definition is not None and name in context.unfolded(definition.uses))
    return any(rests_on(arg, name, context) for arg in node.args)


def meaning_of(node: Node, context: Context) -> Node:
    name = name_in(node)
    definition = context.definition(name) if name else None
    return definition.body if definition else node


def definition(head: Node, body: Node, link: Link, context: Context) -> tuple[Fact, ...]:
    """t = (t₁, …, t_N)ᵀ and X = [x₁ᵀ; …; xₙᵀ] define nothing, but give a shape."""
    licence, scope = context.licence(link.text), Scope()
    with suppress(SymregError):
        scope.define(head, body)
    if scope.declared or scope.families:
        about = frozenset({*scope.declared, *scope.families, *keys_in(head)})
        return (
            Shape(
                about=about, licence=licence, text=link.text.string, listing=(head, body), bold=frozenset(scope.bold)
            ),
        )
    head, body = _of_its_argument(head, body)
    name = None if _is_mean(head, body, context) else name_in(head)
    about = frozenset([name]) if name else frozenset(keys_in(head) - INDEX_LETTERS)
    own = head_of(head) if name else None
    uses = letters_in(body) - about - keys_in(*(own.params if own else ())) | letters_in(*(own.params if own else ()))
    defined = Definition(about=about, licence=licence, head=head, body=body, uses=uses, is_name=bool(name))
    return (replace(defined, is_of_a_case=True) if context.is_in_a_case else defined,)


def _of_its_argument(head: Node, body: Node) -> tuple[Node, Node]:
    """g(θᵀx) = 1/(1 + e^(−θᵀx)) says what g is, since θ and x stand nowhere else in it."""
    if type(head) is not tree.Apply or len(head.args) != 2 or head.text or head_of(inner := unwrapped(head.args[1])):
        return head, body
    letter = tree.Name("u", span=inner.span)
    value = substituted(body, inner, letter)
    if head.args[0].text in _DENSITIES or "u" in keys_in(body) or keys_in(value) - {"e", "pi"} != {"u"}:
        return head, body
    return product([head.args[0], tree.Group("paren", (letter,), inner.span)]), value


def _defines(head: Node, body: Node, link: Link, context: Context) -> Decision:
    return Decision(NoteKind.DEFINITION, facts=definition(head, body, link, context))


def as_naming(link: Link, chain: Chain, context: Context) -> Decision | None:
    """The first link of a chain, if its left side is a name that has no meaning yet or is said to get a new one."""
    lhs, rhs = link.nodes[:: -1 if link.sign == "=:" else 1]
    if type(lhs) is tree.Call and lhs.text in ("log", "ln") and (name := name_in(lhs.args[0])) and name[0] in "Lℒ":
        is_new = not context.definition(name) and not has_derivative(rhs)
        return _defines(lhs.args[0], tree.Call("exp", (rhs,), rhs.span), link, context) if is_new else None
    if not link.arrow and (solved := solved_for_its_name(lhs, rhs, context))[0] is not lhs:
        return _defines(*solved, link, context)
    if spelt := _named_by_its_slope(lhs, rhs, context):
        return _defines(*spelt, link, context)
    name = name_in(lhs)
    if name is None or type(rhs) is tree.Empty or _is_mean(lhs, rhs, context):
        return None
    if link.right.text.string.startswith((r"\pm", "±")):
        return _choice_of_signs(link, context)
    if (terms_of(rhs)[1:] and rhs.args[0] == lhs) or (link.sign == ":=" and name in keys_in(rhs)):
        return passed_over(Cause.NO_CLAIM, "an update")
    old = context.definition(name)
    if old and old.body is rhs:
        return Decision(NoteKind.DEFINITION, facts=(old,))
    if (
        rests_on(rhs, name, context)
        and not isinstance(rhs, tree.Optimum)
        and not _lists_entries(lhs, rhs, link, context)
    ):
        return None
    if not (keys_in(rhs) or link.arrow) and has_a_value(lhs, context):
        return Decision(NoteKind.ASSUMPTION)
    if old and not old.is_lasting and not keys_in(old.body) and old.body != rhs and not link.arrow:
        old = None  # a name that had a number is given another for the next example
    if old and not old.is_lasting and _is_solved_anew(link, old, context):
        context, old = context.without(old), None
    is_other_case = old is not None and old.is_of_a_case and context.is_in_a_case and not link.arrow
    is_said = link.sign != "=" or bool(link.cues & _DEFINING)
    if old and not (is_said or is_other_case or context.is_stale(old) or _is_other_name(lhs, old)):
        if not old.is_solution:
            return None
        if (again := readings(Question(Relation("=", lhs, rhs)), context)[-1]).holds and not link.arrow:
            return Decision(StepKind.CLAIM, again.judgement, again)
    elif old and not (is_said or link.arrow or _is_other_name(lhs, old)) and old.body != rhs:
        again = readings(Question(Relation("=", lhs, rhs)), context, AS_IDENTITY)[-1]
        if again.is_proved:  # a definition from an earlier problem accuses no line, but may prove one
            return Decision(StepKind.CLAIM, again.judgement, again, facts=definition(lhs, rhs, link, context))
    unknown = unknown_meant(lhs, context)
    if Cue.GOAL in link.cues and unknown and not is_said:
        return passed_over(Cause.STATED, "this is what is to be shown")
    is_announced = link.arrow or (Cue.SETS_TO_ZERO in link.cues and (unknown or keys_in(rhs)))
    is_in_last = any(each.is_drawn and name in each.about for each in context.equations[-1:]) and not old
    may_follow = (
        link.sign == "="
        and not isinstance(rhs, tree.Optimum)
        and (is_announced or (not is_said and (unknown or is_in_last)))
    )
    drawn = as_consequence(link, Relation("=", lhs, rhs), chain, context) if may_follow else None
    if drawn and (unknown or link.arrow or drawn.cause is not Cause.UNRELATED):
        return drawn
    is_value = not keys_in(rhs) - {"I"} and type(rhs) not in (
        tree.Matrix,
        tree.Group,
        tree.Transpose,
        tree.Unparsed,
        tree.Opaque,
    )
    if may_follow and unknown is lhs and is_in_last and not link.cues & STANCES:
        return not_checked(StepKind.CONSEQUENCE, Cause.STATED, "this was not found to follow from what comes before")
    is_premise = chain.is_premise and not is_said and head_of(rhs) is not None
    if (
        is_value
        or is_premise
        or (Cue.CASE in link.cues and not is_said)
        or (unknown is lhs and not isinstance(rhs, tree.Optimum))
    ):
        return Decision(NoteKind.ASSUMPTION)
    if not is_said and _is_value_of_a_call(lhs, rhs, context):
        return None
    defined = _defines(lhs, rhs, link, context)
    return _as_gradient(link, chain, defined, context) if link.cues & (Cue.GRADIENT | Cue.HESSIAN) else defined


def _is_solved_anew(link: Link, old: Definition, context: Context) -> bool:
    """Whether this concludes from a condition that came after `old`. To match that is then no proof."""
    is_concluded = link.arrow or Cue.CONCLUDES in link.cues or link.formula.is_stacked
    conditions = (each for each in context.equations[-1:] if each.is_drawn and each.order > old.order)
    unknown = unknown_meant(link.left.node, context)
    return bool(is_concluded and unknown) and any(
        each.by == unknown and each.link and each.link.chain == context.last_chain for each in conditions
    )


def _choice_of_signs(link: Link, context: Context) -> Decision:
    """y = ±1 declares a label, unless it is a result."""
    if link.right.text.string.removeprefix(r"\pm").strip("± ") == "1" and not (
        link.arrow or Cue.CONCLUDES in link.cues
    ):
        with suppress(SymregError):
            item = f"{link.left.text.string} in {{-1, 1}}"
            return Decision(NoteKind.ASSUMPTION, facts=facts_in(item, context.licence(link.text), context))
    return passed_over(Cause.NO_CLAIM, "a choice of signs")


def solved_for_its_name(lhs: Node, rhs: Node, context: Context) -> tuple[Node, Node]:
    """S⁻¹ = …, dᵀ = … and S² = Σ … say what a new name is. Any other sides come back as they are."""
    stem = lhs.args[0] if type(lhs) in (tree.Sup, tree.Transpose) and not reference(lhs) else EMPTY
    name = name_in(stem)
    if name is None or name in context.unfolded(letters_in(rhs)) or not keys_in(rhs) - {"I"}:
        return lhs, rhs
    if context.definition(name) or context.is_written(name) or unknown_meant(stem, context):
        return lhs, rhs
    power = None if type(lhs) is tree.Transpose else constant(lhs.args[1])
    if type(lhs) is tree.Transpose or power == -1:
        return stem, with_args(lhs, tree.Group("paren", (rhs,), rhs.span), *lhs.args[1:])
    is_total = any(type(node) is tree.Sum for node in nodes(rhs))  # of a matrix, a square does not give the root
    return (stem, tree.Call("sqrt", (rhs,), rhs.span)) if power == 2 and is_total else (lhs, rhs)


def _named_by_its_slope(lhs: Node, rhs: Node, context: Context) -> tuple[Node, Node] | None:
    """∂y/∂a = ∂/∂a (…) spells out a y that the text has not given in terms of a."""
    old, new = (first_derivative(side, context) for side in (lhs, rhs))
    name = name_in(unwrapped(old[0])) if old else None
    if not (old and new and name) or old[1] != new[1] or head_of(unwrapped(new[0])) or name in keys_in(new[0]):
        return None
    meaning = context.definition(name)
    is_given = meaning is not None and (context.is_open(meaning) or context.is_closed)
    return None if is_given or keys_in(old[1]) & context.unfolded([name]) else (unwrapped(old[0]), unwrapped(new[0]))


def _is_mean(lhs: Node, rhs: Node, context: Context) -> bool:
    """E(y) = Xβ states a mean, where E(w) = ½‖y − Xw‖² defines a function."""
    head = head_of(lhs)
    arguments = keys_in(*head.params) if head and head.key in ("E", "V") and not context.definition(head.key) else set()
    is_of_chance = any(type(node) is tree.Moment for node in nodes(rhs))
    is_apart = is_of_chance or arguments.isdisjoint(context.unfolded(keys_in(rhs)))
    return bool(arguments) and is_apart and not arguments & {"w", "theta"}


def _is_value_of_a_call(lhs: Node, rhs: Node, context: Context) -> bool:
    """rank(A) = n, for an A that has a meaning, says something of A and defines no function."""
    head = head_of(lhs)
    arguments = keys_in(*head.params) if head else set()
    return (
        bool(arguments)
        and all(map(context.definition, arguments))
        and arguments.isdisjoint(context.unfolded(keys_in(rhs)))
    )


def _lists_entries(lhs: Node, rhs: Node, link: Link, context: Context) -> bool:
    return isinstance(definition(lhs, rhs, link, context)[0], Shape)


def _is_other_name(lhs: Node, old: Definition) -> bool:
    """x_i = … and x = … may both be defined, and so may f(x) and f(x, y)."""
    ours, theirs = head_of(lhs), head_of(old.head)
    return (
        bool(ours and theirs)
        and ours is not None
        and theirs is not None
        and bool(ours.params and theirs.params)
        and (len(ours.params) != len(theirs.params))
    )


def _as_gradient(link: Link, chain: Chain, defined: Decision, context: Context) -> Decision:
    """After "the gradient is" or "the Hessian is", g = … names it and also says what it is."""
    name = link.owner and name_in(link.owner)
    losses = [each for each in context.losses if link.owner is None or (name and name == name_in(each[0]))]
    if not losses or has_derivative(link.right.node):
        return defined
    loss, unknown = losses[-1]
    meant = slope(slope(loss, unknown) if Cue.HESSIAN in link.cues else loss, unknown)
    outcomes = readings(Question(Relation("=", meant, link.right.node)), context)
    if outcomes[-1].holds:
        return Decision(StepKind.CLAIM, outcomes[-1].judgement, outcomes[-1], facts=defined.facts)
    if Cue.OF_THE_WHOLE not in link.cues:
        return defined
    found = weighed(link, StepKind.CLAIM, outcomes, chain, context)
    return replace(found, facts=defined.facts) if found.is_false else defined


def as_meaning(link: Link, outcomes: Sequence[Outcome], context: Context) -> Decision | None:
    """p(y | x) = … says what a function is that has no other meaning."""
    lhs, rhs = link.nodes
    if name_in(lhs) or any(each.reading and not (each.unmatched or each.setting.reads_operators) for each in outcomes):
        return None
    inner = unwrapped(lhs.args[0]) if type(lhs) is tree.Call and lhs.text in ("log", "ln") else lhs
    parts = [node for outcome in outcomes[:1] for _, node in outcome.unmatched]
    part = next((node for node in parts if node.span == inner.span), None)
    if (
        _is_value_of_a_call(inner, rhs, context)
        or part is None
        or type(part) is not tree.Apply
        or reference(part.args[0]) is None
        or part.args[0].text in ("E", "V")
    ):
        return None
    if any(type(node) is tree.Apply and node.args[0] == part.args[0] and node is not part for node in parts):
        return None  # a rule of probability, and no definition
    return _defines(part, rhs if inner is lhs else tree.Call("exp", (rhs,), rhs.span), link, context)


def as_function(link: Link, outcomes: Sequence[Outcome], context: Context) -> Decision | None:
    """In h(x) = g(θᵀx) = …, the last side may say what g is."""
    found = as_meaning(link, outcomes, context)
    return found if found and all(isinstance(fact, Definition) and fact.is_name for fact in found.facts) else None


def unless_renamed(link: Link, decision: Decision, chain: Chain, context: Context) -> Decision:
    """A name that is set equal to something quite different, or in a later section, has been given a new meaning."""
    name = name_in(link.left.node) if chain.opening is None else None
    old = context.definition(name) if name else None
    if name is None or old is None or rests_on(link.right.node, name, context) or (old.is_given and decision.is_false):
        return decision
    renamed = _defines(*link.nodes, link, context)
    is_same_section = old.section == context.section
    if not decision.is_false:
        return replace(decision, facts=renamed.facts) if is_same_section else renamed
    judgement = decision.judgement
    assert judgement
    is_rescaled = judgement.is_near_miss and judgement.mistake is Mistake.FACTOR
    is_rescaled &= type(link.right.node) is not tree.Add or not context.is_of_subject(old)
    if Cue.LOOSENS in link.cues or (is_rescaled and not context.is_open(old)):
        return renamed
    sides = judgement.claim.conclusion.sides if judgement.claim else ()
    if context.is_lone and not context.is_closed and _keeps_the_form(old.body, link.right.node):
        return replace(decision, judgement=replace(judgement, verdict=Verdict.DOUBTFUL), facts=renamed.facts)
    has_other_letters = len({frozenset(symbols(side)) for side in sides}) != 1
    is_unlike = has_other_letters and context.is_lone and judgement.mistake is Mistake.OTHER and not context.is_closed
    if (is_same_section and not is_unlike) or (judgement.is_near_miss and context.is_of_subject(old)):
        return decision
    if context.is_stale(old) or has_other_letters:
        return renamed
    # The same letters in another form: either this or the old meaning may hold a slip.
    return replace(decision, judgement=replace(judgement, verdict=Verdict.DOUBTFUL), facts=renamed.facts)


def _keeps_the_form(old: Node, new: Node) -> bool:
    """A formula that is only scaled, negated or added to has not been worked on, and may be the next example."""

    def cores(side: Node) -> set[tuple[Node, ...]]:
        factors = (factors_of(unwrapped(term)) for term in terms_of(unwrapped(side)))
        return {tuple(each for each in term if keys_in(each) - set("nNm")) for term in factors}

    return cores(old) <= cores(new)
