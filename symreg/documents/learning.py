"""What a sentence, and then each decision in it, adds to the context."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from symreg import expr as ex
from symreg.documents import naming
from symreg.documents.context import Context
from symreg.documents.decisions import Chain, Decision
from symreg.documents.derivatives import (
    ZERO,
    first_derivative,
    has_derivative,
    unknown_meant,
    usual_unknown,
    varying_parts,
)
from symreg.documents.examining import kind_of
from symreg.documents.facts import (
    Definition,
    Equation,
    Fact,
    Function,
    Gradient,
    Law,
    Reservation,
    Standing,
    Unexplained,
    letters_in,
    variables_in,
)
from symreg.documents.implied import implied_items
from symreg.documents.items import facts_in
from symreg.documents.outline import Link, Mention, Passage
from symreg.documents.prose.chance import drawn_alike, on_chance
from symreg.documents.prose.cues import Cue, cues_in, may_suppose
from symreg.documents.prose.descriptions import Part, descriptions, unexplained
from symreg.documents.prose.reservations import activations, functions, reservations
from symreg.documents.prose.sentences import Word
from symreg.documents.source.text import Text
from symreg.documents.steps import Cause, Licence, NoteKind, StepKind
from symreg.documents.values import is_in_passing
from symreg.errors import SymregError
from symreg.notation import LAYOUTS, Node, head_of, is_zero, tree
from symreg.notation import Link as Relation
from symreg.notation.names import keys_in, parameter, reference
from symreg.notation.phrases import DESCRIPTIVE
from symreg.notation.syntax import unwrapped
from symreg.verify.memory import once_for

_NO_LOSSES = ("sigma", "g", "h", "p", "P", "phi", "k", "K", "y", "softmax", "a", "b", "T")
_LOSSES = ("J", "L", "E", "R", "C", "S", "Q", "ell", "l", "f", "RSS", "SSE", "MSE", "loss", "cost")
_LOOSE_SPACE = re.compile(r"(?<=…)(?: …)+| (?=[,.;:)])|(?<=\() ")
_RECENT = 4  # sides
_QUOTED = 100  # characters of a sentence


def said(passage: Passage, context: Context) -> Iterator[tuple[Text, tuple[Fact, ...]]]:
    """What the words of a sentence say of its names, each with the place where they say it."""
    until = context.until(passage.cues) if not passage.cues & Cue.NAMES else None
    for parts in (passage.parts, *passage.remarks):
        understood = []
        for description in descriptions(parts):
            words = Text.made(description.item, description.subject.text.origins[0])
            with suppress(SymregError):
                yield words, facts_in(description.item, context.licence(words), context, until)
                understood.append(description)
        for description in (*on_chance(parts), *activations(parts)):
            words = Text.made(description.item, description.subject.text.origins[0])
            with suppress(SymregError):
                yield words, facts_in(description.item, context.licence(words), context, until)
        for side in functions(parts):
            yield Text(), (Function(about=frozenset(keys_in(side.node)), licence=context.licence(side.text)),)
        for names, message, bears_on in reservations(parts):
            licence = _licence(parts, context)
            yield (
                Text(),
                (Reservation(about=names or frozenset([""]), licence=licence, message=message, bears_on=bears_on),),
            )
        if strange := unexplained(parts, understood):
            yield Text(), _not_understood(parts, strange, context)
    for link in passage.links:
        for item in (*implied_items(link, context), *(each.item for each in drawn_alike(link, passage))):
            with suppress(SymregError):
                yield Text.made(item, link.text.origins[0]), facts_in(item, context.licence(link.text), context)


def _licence(parts: Sequence[Part], context: Context) -> Licence:
    spelt = " ".join(
        part.text if isinstance(part, Word) else part.text.string if part.is_bare else "…" for part in parts
    )
    spelt = _LOOSE_SPACE.sub("", spelt)
    first = parts[0].origin if isinstance(parts[0], Word) else parts[0].text.origins[0]
    return context.licence(Text.made(spelt if len(spelt) <= _QUOTED else spelt[:_QUOTED] + "…", first))


def _not_understood(parts: Sequence[Part], strange: Sequence[str], context: Context) -> tuple[Fact, ...]:
    """Such words bear on the names that they mention, and on any step nearby. If they suppose something, on all."""
    licence = _licence(parts, context)
    mentioned = keys_in(
        *(side.node for part in parts if isinstance(part, Mention) and part.is_bare for side in part.subjects)
    )
    words = [part.text for part in parts if isinstance(part, Word) and not mentioned]
    until = None if not DESCRIPTIVE.isdisjoint(strange) or Cue.SUPPOSES in cues_in(words) else context.sentence + 1
    supposes = may_suppose([part.text for part in parts if isinstance(part, Word)])
    here = Unexplained(
        about=frozenset([""]), licence=licence, until=until, may_suppose=supposes, sentence=context.sentence
    )
    return here, replace(here, about=frozenset(mentioned), until=None)


def foreseen(links: Sequence[Link], later: Sequence[Link], context: Context) -> Iterator[Fact]:
    """What is said just after a step and needed by it: "…, where S = XᵀX", "since A = Aᵀ", a label under a brace."""
    written, defined = set[str](), set[str]()
    context = with_objectives([side for link in links for side in link.nodes], context)
    has_claim = False  # before which no reason stands, so that "since" may lead to a reason for it
    for link in links:
        lhs, rhs = link.nodes if link.arrow or link.before else naming.solved_for_its_name(*link.nodes, context)
        name = naming.name_in(lhs)
        has_claim |= Cue.CITES not in link.cues or link.before is not None
        is_result = Cue.CONCLUDES in link.cues and lhs is link.left.node
        is_aside = link.before is None and not link.arrow and written and not is_result
        if (
            is_aside
            and link.sign in ("=", ":=")
            and not has_derivative(lhs)
            and tree.Unparsed not in (type(lhs), type(rhs))
        ):
            is_new = name in written - defined and not naming.rests_on(rhs, name or "", context)
            is_new &= bool(keys_in(rhs)) and not unknown_meant(lhs, context) and not link.cues & Cue.CASE
            is_plain = not (context.definition(name or "") or Cue.SETS_TO_ZERO in link.cues)
            if is_new and (Cue.GLOSSES in link.cues or is_plain):
                yield from naming.definition(lhs, rhs, link, context)
            elif (Cue.CITES in link.cues and has_claim) or (link.cues & Cue.GLOSSES and not name):
                licence, until = context.licence(link.text), context.sentence + 1
                relation = Relation("=", lhs, rhs)
                yield Equation(
                    about=letters_in(lhs, rhs),
                    licence=licence,
                    until=until,
                    relation=relation,
                    standing=Standing.SUPPOSED,
                )
        elif link.sign == "in" and link.before is None and written:
            with suppress(SymregError):
                yield from facts_in(link.text.string, context.licence(link.text), context)
        written |= keys_in(lhs, rhs)
        head = head_of(lhs) if link.before is None else None
        defined |= {head.key, *keys_in(*head.params)} if head else set()  # nor is a parameter ever given a meaning
    yield from _defined_later(links, later, defined, context)


def _defined_later(links: Sequence[Link], later: Sequence[Link], defined: set[str], context: Context) -> Iterator[Fact]:
    """The S of "… = wᵀSw. Here we wrote S = XᵀX": a name that a step brings in, and that has no meaning yet."""
    brought_in = {key for link in links if link.before for key in keys_in(link.right.node) - keys_in(link.left.node)}
    brought_in -= defined | keys_in(*(link.left.node for link in links if not link.before), *context.unknowns)
    for link in later:
        lhs, rhs = naming.solved_for_its_name(*link.nodes, context)
        name = naming.name_in(lhs) if link.before is None and link.sign in ("=", ":=") and not link.arrow else None
        if name and name in brought_in and keys_in(rhs) and not link.cues & (Cue.CASE | Cue.SETS_TO_ZERO):
            brought_in.remove(name)
            if not (context.definition(name) or naming.rests_on(rhs, name, context) or unknown_meant(lhs, context)):
                yield from naming.definition(lhs, rhs, link, context)


def with_objectives(sides: Sequence[Node], context: Context) -> Context:
    """Take note of what is differentiated by, and of what is minimised."""
    for node in varying_parts(*sides):
        if isinstance(node, tree.Optimum) and node.args[1:]:
            for variable in filter(reference, node.args[1:]):
                context = context.with_unknown(variable, node.args[0])
        elif (found := first_derivative(node, context)) and parameter(found[1]):
            context = context.with_unknown(found[1])
    return context


def with_goals(passage: Passage, context: Context) -> Context:
    """What the words say is minimised, and by what. "Call this F(w)" names the last objective."""
    for side in passage.objectives:
        loss = side.node.args[0] if isinstance(side.node, tree.Optimum) else side.node
        context = context.but(objective=loss)
        context = (
            with_objectives([side.node], context)
            if loss is not side.node and side.node.args[1:]
            else with_loss(loss, context)
        )
    for side in passage.variables:
        is_in_loss = context.objective is not None and keys_in(side.node) <= context.unfolded(
            keys_in(context.objective)
        )
        if reference(side.node) and side.node not in (by for _, by in context.losses):
            context = context.with_unknown(side.node, context.objective if is_in_loss else None)
    names = [side for part in passage.parts if isinstance(part, Mention) for side in part.subjects]
    if Cue.POINTS_BACK in passage.cues and context.losses and len(names) == 1 and not passage.links:
        (head, text), (loss, variable) = names[0], context.losses[-1]
        if (found := head_of(head)) and found.params == (variable,):
            about, uses = frozenset([found.key]), letters_in(loss)
            return context.knowing(
                Definition(about=about, licence=context.licence(text), head=head, body=loss, uses=uses)
            )
    return context


def with_losses(facts: Sequence[Fact], context: Context) -> Context:
    """A function that has been defined may be what is minimised next."""
    for fact in facts:
        head = head_of(fact.head) if isinstance(fact, Definition) and fact.is_name else None
        if isinstance(fact, Definition) and head and head.base not in _NO_LOSSES and not head.indices:
            params = [each for each in head.params if reference(each) and each.text not in tuple("XYyt")]
            only_t = [each for each in head.params if each.text == "t" and len(head.params) == 1]
            for variable in reversed(params or only_t):
                context = context.with_unknown(variable, fact.head)
            if not head.params and head.base in _LOSSES and not (fact.kind and fact.kind.is_wide):
                context = with_loss(fact.head, context)
    return context


def with_loss(loss: Node, context: Context) -> Context:
    """A loss whose unknown is not named is taken to be a function of the usual one."""
    usual = usual_unknown(context.unfolded(keys_in(loss)))
    return context.with_unknown(usual, loss) if usual else context


def learned(link: Link, decision: Decision, chain: Chain, context: Context) -> Context:
    """`chain` is as it stands after this link."""
    context = context.knowing(*decision.facts, *_consequences(link, decision, chain, context))
    context = with_losses(decision.facts, context)
    # A property that was to be shown is not assumed, but the author may well use it later.
    is_property = Cue.GOAL in link.cues and decision.cause in (Cause.STATED, Cause.NOT_ASSERTED)
    is_property &= len(variables_in(*link.nodes)) == 1
    if is_property or (isinstance(decision.kind, StepKind) and decision.cause in (Cause.NOTATION, Cause.UNRELATED)):
        about, licence = frozenset(variables_in(*link.nodes)), context.licence(link.text)
        context = context.knowing(Unexplained(about=about, licence=licence, may_suppose=False))
    if not link.is_remark:
        recent = (*context.recent, link.right.node) if link.before else (*context.recent, *link.nodes)
        context = context.but(last_chain=link.chain, recent=recent[-_RECENT:])
        if isinstance(decision.kind, StepKind):
            context = context.but(has_steps=True, count_at_last_step=context.count)
    outcome = decision.outcome
    if outcome and outcome.is_unusual and outcome.setting.layout:
        return context.but(layouts=context.layouts | {outcome.setting.layout})
    if not (decision.holds and outcome and outcome.reading):
        return context
    guessed = {part.key for part, _ in outcome.reading.opaque}
    used = {key: kind_of(shape) for key, shape in outcome.reading.shapes.items() if key not in guessed}
    layouts = {outcome.setting.layout or LAYOUTS[0]} if once_for(_needs_layout, outcome.reading.claims[0]) else set()
    return context.but(used={**context.used, **used}, layouts=context.layouts | layouts)


def _needs_layout(claim: ex.Claim) -> bool:
    """Whether a derivative that is no number stands on one side only."""
    slopes = ((node for node in ex.walk(side) if isinstance(node, ex.Derivative)) for side in claim.conclusion.sides)
    return sum(any(not slope.shape.is_scalar for slope in side) for side in slopes) == 1


def _consequences(link: Link, decision: Decision, chain: Chain, context: Context) -> Iterator[Fact]:
    """What the chain as a whole now says: of its first side, that it is its last."""
    head, last, licence = chain.head, chain.last, context.licence(link.text)
    if (
        decision.kind in (NoteKind.PASSED, NoteKind.DECLARATION)
        or not chain.is_equation
        or link.cues & (Cue.DENIES | Cue.GOAL)
    ):
        return
    if decision.cause is Cause.NOTATION and type(link.right.node) in (tree.Unparsed, tree.Empty):
        yield Unexplained(about=frozenset(keys_in(head)), licence=licence)
        return
    gradient = first_derivative(naming.meaning_of(head, context), context)
    is_misshapen = decision.cause is Cause.SHAPES or (decision.outcome and decision.outcome.clash)
    if gradient and not (link.is_remark or is_misshapen) and not (is_zero(last) and not chain.is_zero):
        is_whole = _is_whole(gradient[0], gradient[1], context)
        yield Gradient(
            about=frozenset(keys_in(gradient[1])),
            licence=licence,
            head=head,
            value=head if decision.cause is Cause.UNRELATED and chain.has_proof else last,
            variable=gradient[1],
            link=link.anchor,
            is_whole=is_whole,
        )
    yield from _new_meanings(link, decision, chain, context)
    is_drawn = chain.is_zero or chain.opening is StepKind.CONSEQUENCE
    is_restated = link.before and chain.is_shown
    if chain.opening is NoteKind.DEFINITION and not (chain.has_slip or is_drawn or is_restated):
        return
    relation = Relation("=", last, ZERO) if chain.is_zero else Relation("=", head, last)
    standing = _standing(link, chain, is_drawn)
    root = _root(link, decision, context)
    is_value = not keys_in(last) and head_of(head) is not None and not is_drawn
    is_brief = is_value and not link.cues & (Cue.NAMES | Cue.SUPPOSES)
    until = context.sentence + 2 if is_brief else None if is_drawn else context.until(link.first.cues)
    used = decision.outcome.setting.facts if decision.holds and decision.outcome else ()
    until = min(filter(None, (until, *(fact.until for fact in used if isinstance(fact, Law)))), default=None)
    yield Equation(
        about=letters_in(*relation[1:]),
        licence=licence,
        until=until,
        relation=relation,
        standing=standing,
        link=link.anchor,
        is_drawn=is_drawn,
        root=root,
        by=gradient[1] if gradient and chain.is_zero else _variable_of(decision),
        opaque=decision.outcome.opaque if decision.outcome and not link.before else frozenset(),
        mentioned_in=context.sentence if is_value and is_in_passing(link.first, last) else None,
    )


def _variable_of(decision: Decision) -> Node | None:
    """That of the one gradient which an equation is drawn from."""
    source = None if decision.outcome and decision.outcome.question.premises[1:] else decision.source
    return source.variable if isinstance(source, Gradient) else source.by if source else None


def _standing(link: Link, chain: Chain, is_drawn: bool) -> Standing:
    if chain.has_slip:
        return Standing.SLIP
    if Cue.PREMISE | Cue.SUPPOSES in link.cues and not (link.arrow or chain.is_zero or has_derivative(chain.head)):
        return Standing.SUPPOSED
    return Standing.CONDITION if is_drawn else Standing.RESULT if chain.is_shown else Standing.SUPPOSED


def _root(link: Link, decision: Decision, context: Context) -> int | None:
    """The chain that an equation only restates. One that is drawn from several says something new."""
    source, outcome = decision.source, decision.outcome
    for earlier in context.equations:
        if earlier.link and earlier.link.chain == link.chain:
            return earlier.root
    if source is None or source.link is None or (outcome and outcome.question.premises[1:]):
        return link.chain
    return source.root if isinstance(source, Equation) else source.link.chain


def _new_meanings(link: Link, decision: Decision, chain: Chain, context: Context) -> Iterator[Fact]:
    """A solution gives its name a value. So does a line that follows one which could not be read."""
    head, last = chain.head, chain.last
    name = naming.name_in(head)
    if name and not naming.rests_on(last, name, context) and not chain.is_zero:
        unknown = unknown_meant(head, context)
        # On the way to θ = k/n, the equation k = nθ solves for nothing.
        is_solved = unknown is not head and (unknown is not None or not keys_in(last) & keys_in(*context.unknowns))
        is_solved &= unknown is not None or not _has_formula(name, context)
        is_solution = chain.opening is StepKind.CONSEQUENCE and is_solved and not link.before
        was_optimum = isinstance(link.left.node, tree.Optimum) and not isinstance(last, tree.Optimum)
        if is_solution or (
            chain.opening is NoteKind.DEFINITION and (decision.cause or was_optimum) and not decision.facts
        ):
            for fact in naming.definition(head, last, link, context):
                if isinstance(fact, Definition):
                    fact = replace(fact, is_solution=is_solution, is_unshown=decision.cause is not None)
                yield fact
    elif (decision.outcome and decision.cause is Cause.NOTATION) or (
        chain.opening is NoteKind.DEFINITION and link.before
    ):
        parts = [node for _, node in decision.outcome.unmatched] if decision.outcome else []
        old = [fact.head for fact in context.about(keys_in(head), Definition) if fact.head.span == unwrapped(head).span]
        for part in [node for node in (*parts, *old) if node.span == unwrapped(head).span][:1]:
            if decision.cause and not chain.is_zero:
                yield from naming.definition(part, last, link, context)


def _has_formula(name: str, context: Context) -> bool:
    """Then a value that is drawn for it, as σ(z) = ½ is from z = 0, holds only there."""
    old = context.definition(name)
    return old is not None and not (old.is_solution or isinstance(old.body, tree.Optimum))


def _is_whole(body: Node, variable: Node, context: Context) -> bool:
    """Whether this differentiates a whole loss, and not one of its terms or a step on the way to it."""
    losses = [loss for loss, by in context.losses if keys_in(by) == keys_in(variable)]
    head = head_of(unwrapped(body))
    meanings = [unwrapped(node) for loss in losses for node in (loss, naming.meaning_of(loss, context))]
    return (
        not losses
        or unwrapped(body) in meanings
        or (head is not None and not head.indices and head.base not in _NO_LOSSES)
    )
