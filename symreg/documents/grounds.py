"""What an accusation may rest on. A small repair shows that a step was read as meant only if these hold too."""

import re
from dataclasses import replace

from symreg import expr as ex
from symreg.documents.context import Context
from symreg.documents.decisions import Chain
from symreg.documents.derivatives import has_derivative, has_differential
from symreg.documents.differences import brings_in_a_factor
from symreg.documents.examining import Outcome, examine, kind_of
from symreg.documents.facts import Assumption, Definition, Equation, Fact, Standing
from symreg.documents.outline import Link
from symreg.documents.prose.cues import Cue
from symreg.documents.slips import Diagnosis, count_of_sizes
from symreg.documents.steps import StepKind
from symreg.notation import head_of, nodes, tree
from symreg.notation.meaning.calls import calls_in
from symreg.notation.names import keys_in, reference
from symreg.notation.syntax import is_name, is_zero, unwrapped
from symreg.verify import Mistake

# An exclamation is read as a factorial, and the number of an equation as a factor.
_AFTERTHOUGHT = re.compile(r"^[^!]*!$|[A-Za-z].*[\s-]\(\d{1,2}(?:\.\d+)?\)$")
_NUMBER = kind_of(ex.SCALAR)
_MANY_FACTS = 8  # of which one is likely to be out of date
_TELLING = 4  # letters on each side


def is_unsure(link: Link, kind: StepKind, found: Diagnosis, chain: Chain, context: Context) -> bool:
    """Whether a false step rests on something that the author need not have had in mind."""
    outcome = found.outcome
    if outcome.question.is_inside or Cue.MAY_GO_ON in link.cues or (outcome.reading and outcome.reading.is_written_out):
        return True  # Var(X − Y) may well be Var(X + Y)
    return not context.is_closed and (
        (bool(outcome.customs) and link.sign != "=")  # a bound turns on signs, and these were taken from custom
        or (kind is not StepKind.CLAIM and _rests_on_untried_facts(found, chain))
        or _rescales_a_zero(link, found, chain, context)
        or any(_is_contested(fact, link, context) for fact in definitions_in(outcome))
        or all(type(unwrapped(side)) is tree.Number for side in link.nodes)  # no sum was done: 14 = 1 is modulo 13
        or (kind is StepKind.CLAIM and context.is_lone and _may_be_solved(link, found))
        or (found.judgement.mistake is Mistake.MISSING_TERM and has_differential(link.nodes))  # of a higher order
        or _AFTERTHOUGHT.search(link.right.text.string) is not None
        or (context.is_lone and _starts_a_case(outcome))
        or _may_vanish_for_a_reason(link, found)
        or _may_be_of_another_loss(link, chain)
        or _turns_on_a_guessed_shape(found, context)
        or (not _is_plainly_rescaled(link, found) and _writes_a_letter_in_two_ways(outcome, context))
    )


def may_be_explained(link: Link, kind: StepKind, found: Diagnosis, context: Context) -> bool:
    """Whether words could make even a near miss right, by changing the subject."""
    if kind is StepKind.OBJECTIVE:
        return found.blames_a_side and found.judgement.mistake is not Mistake.SIGN  # it may move no optimum
    if kind is StepKind.CONSEQUENCE:  # a second result for the same left side may be that of a variant
        lhs = found.outcome.question.relation.lhs
        is_solved = any(each.lhs == lhs for each in found.outcome.question.premises[:1])
        return is_solved and not (
            link.arrow or link.cues & (Cue.CONCLUDES | Cue.SETS_TO_ZERO) or link.formula.is_stacked
        )
    return kind is StepKind.CLAIM and _may_say_something_new(link, found, context)


def _may_be_of_another_case(fact: Fact) -> bool:
    """An equation or a mean that was only stated on the way. Nothing says where it stops holding."""
    if fact.is_lasting:
        return False
    if isinstance(fact, Equation):
        return fact.link is not None and not fact.link.opening & (Cue.SUPPOSES | Cue.PREMISE)
    if not isinstance(fact, Definition) or fact.is_name:
        return isinstance(fact, Definition) and fact.is_of_a_case
    return type(fact.head) is tree.Moment or any(is_name(part, "E", "V") for part in fact.head.args[:1])


def _may_say_something_new(link: Link, found: Diagnosis, context: Context) -> bool:
    """A first line that differs from what was stated before may be of another case, or be the one that is right."""
    if any(map(_may_be_of_another_case, found.outcome.setting.facts)):
        return True
    if has_derivative(*found.outcome.question.sides):
        return False
    if Cue.NAMES in link.cues and found.outcome.clash:
        return True
    return context.is_lone and not all(fact.is_lasting for fact in definitions_in(found.outcome))


def _rests_on_untried_facts(found: Diagnosis, chain: Chain) -> bool:
    """No line of this chain has shown that what was said before is meant here too, and a repair may fit by chance."""
    facts = found.outcome.setting.facts
    stated = [fact for fact in facts if isinstance(fact, Definition | Equation) and not fact.is_lasting]
    is_untried = any(map(_may_be_of_another_case, stated)) or (bool(stated) and chain.sound is not None)
    return is_untried and not chain.has_proof and (_is_small(found) or len(stated) > _MANY_FACTS)


def _rescales_a_zero(link: Link, found: Diagnosis, chain: Chain, context: Context) -> bool:
    """What is equal to 0 may lose a factor or a sign, and still be equal."""
    is_zero = chain.is_zero or (context.vanishes and link.before is not None and not has_derivative(*link.nodes))
    return is_zero and found.is_near_miss and found.blames_a_side and not brings_in_a_factor(*link.nodes)


def _may_vanish_for_a_reason(link: Link, found: Diagnosis) -> bool:
    """A sum or a mean that is said to be 0 is mostly so by some fact. That a sign would cancel it too says little."""
    has_total = any(type(part) in (tree.Sum, tree.Integral, tree.Moment) for part in nodes(link.left.node))
    return (
        has_total and is_zero(link.right.node) and not (found.outcome.question.premises or has_derivative(*link.nodes))
    )


def _may_be_solved(link: Link, found: Diagnosis) -> bool:
    """Whether this may be an equation that is imposed, and no identity."""
    is_wanted = link.cues & (Cue.SUPPOSES | Cue.GLOSSES) == Cue.SUPPOSES
    is_wanted &= not (has_derivative(*link.nodes) or head_of(link.left.node))
    is_twice = _skeleton(link.left.node) == _skeleton(link.right.node)  # one formula, for two cases
    return is_wanted or is_twice or (found.is_near_miss and found.only_copies)


def _skeleton(side: tree.Node) -> list[tuple[type, str]]:
    parts = (part for part in nodes(side) if type(part) not in (tree.Neg, tree.Group))
    return [(type(part), "" if type(part) is tree.Number else part.text) for part in parts]


def _may_be_of_another_loss(link: Link, chain: Chain) -> bool:
    """A bare ∇ was taken to be of the latest loss, but words name what it is of."""
    is_named = link.cues & (Cue.GRADIENT | Cue.OF_THE_WHOLE) == Cue.GRADIENT
    return is_named and chain.opening is None and chain.head != link.left.node


def _starts_a_case(outcome: Outcome) -> bool:
    """What a name was defined as before may have been meant for another case."""
    cases = (fact for fact in outcome.setting.facts if isinstance(fact, Assumption) and fact.until is not None)
    defined = [fact for fact in definitions_in(outcome) if not fact.is_lasting]
    return any(fact.about & each.uses for fact in cases for each in defined) and not has_derivative(
        *outcome.question.sides
    )


def _is_small(found: Diagnosis) -> bool:
    """The more letters a step has, the less likely it is that one small change makes it true by chance."""
    claim = found.judgement.claim
    counts = (sum(type(part) is tree.Name for part in nodes(side)) for side in found.outcome.question.relation[1:])
    return min(counts) < _TELLING or (claim is not None and not all(map(ex.symbols, claim.conclusion.sides)))


def _is_contested(definition: Definition, link: Link, context: Context) -> bool:
    """Whether a name was last said to be something that was not found to agree with what it was before."""
    if definition.is_unshown:
        return definition.about <= keys_in(link.right.node)
    stated = (each for each in context.equations[-1:] if each.standing is Standing.SUPPOSED and each.link)
    others = (each for each in stated if each.link and each.link.chain != link.chain and each.order > definition.order)
    return any(definition.about <= keys_in(each.relation.lhs) <= keys_in(definition.head) for each in others)


def _turns_on_a_guessed_shape(found: Diagnosis, context: Context) -> bool:
    reading, culprit, claim = found.outcome.reading, found.judgement.culprit, found.judgement.claim
    if claim and found.judgement.mistake is Mistake.FACTOR and any(map(acts_on_entries, ex.walk(*claim.expressions))):
        repair = found.judgement.repair  # v² and 1/v may be meant as numbers, which explains a factor n
        return repair is not None and count_of_sizes(*repair.sides) > count_of_sizes(*claim.conclusion.sides)
    if found.judgement.mistake not in (Mistake.TRANSPOSE, Mistake.ORDER) or not (reading and culprit):
        return False
    names = ex.symbols(culprit)
    widened = (name for name, each in names.items() if not each.shape.is_scalar)  # a number may be transposed too
    return any(part.key in names for part, _ in reading.opaque) or _NUMBER in map(context.used.get, widened)


def acts_on_entries(node: ex.Expr) -> bool:
    operand = node.base if isinstance(node, ex.Power) else node.bottom if isinstance(node, ex.Div) else None
    return operand is not None and operand.shape.is_vector and not operand.shape.is_scalar


def _is_plainly_rescaled(link: Link, found: Diagnosis) -> bool:
    """The step is true but for a number that it brings in, which no other meaning of a letter would explain."""
    return found.is_near_miss and found.judgement.mistake is Mistake.FACTOR and brings_in_a_factor(*link.nodes)


def _writes_a_letter_in_two_ways(outcome: Outcome, context: Context) -> bool:
    """As 𝕏 and 𝐗, or Rᵢ and rᵢ, which are read alike but may be two things."""
    parts = list(nodes(*outcome.question.relation[1:]))
    members = {(name.key, len(name.indices)) for part in parts if (name := reference(part)) and name.indices}
    capitals = ((key.lower(), count) for key, count in members if key.isupper())
    if any((key, count) in members or (key != "x" and (key, count - 1) in members) for key, count in capitals):
        return True  # the aⱼ beside Aᵢⱼ may be a row or a column
    bold = [part for part in parts if type(part) is tree.Name and part.style == "bold"]
    spellings = {(part.text, "\\mathbb" in context.formulas.at(part.span).string) for part in bold}
    return len(spellings) > len({part.text for part in bold})


def held_fixed(link: Link, outcome: Outcome, context: Context) -> str:
    """The names that a true ∂f/∂x would keep as they are, as backpropagation does where f has x directly too."""
    slope = link.first.left.node
    name = head_of(unwrapped(slope.args[0])) if type(slope) is tree.Derivative and slope.text == "partial" else None
    own = context.definition(name.key) if name and not (link.before or context.is_closed) else None
    if own is None or not keys_in(*slope.args[1:]) <= keys_in(own.body):
        return ""
    inner = [fact for fact in definitions_in(outcome) if fact is not own and fact.is_name and fact.about <= own.uses]
    facts = tuple(fact for fact in outcome.setting.facts if fact not in inner)
    is_true = bool(inner) and examine(outcome.question, replace(outcome.setting, facts=facts), context).holds
    return ", ".join(context.formulas.at(fact.head.span).string for fact in inner) if is_true else ""


def combines_functions(link: Link) -> bool:
    """The f of (f + g)(x) and (αf)(x) was read as a number."""
    calls = list(calls_in(nodes(*link.nodes)))
    called = {head for head, _ in calls if is_name(head, *"fgh")}
    return any(type(head) is tree.Group and called.intersection(head.args[0].args) for head, _ in calls)


def is_numerical_result(found: Diagnosis) -> bool:
    """Any wrong number is a factor away from the right one, so that repair says nothing of the names it came from."""
    *before, last = found.outcome.question.relation[1:]
    return found.judgement.mistake is Mistake.FACTOR and not _has_letters(last) and _has_letters(*before)


def _has_letters(*sides: tree.Node) -> bool:
    return any(type(part) is tree.Name for part in nodes(*sides))


def is_loosely_meant(link: Link, kind: StepKind, found: Diagnosis, is_near_miss: bool, context: Context) -> bool:
    """Authors drop constants, rescale or negate a loss in a later section, and give a letter a like meaning there."""
    definitions = definitions_in(found.outcome)
    if any(fact.is_unshown and _has_another_argument(link, fact) for fact in definitions):
        return True  # a letter that came in unexplained may depend on the argument
    is_distant = kind is StepKind.CLAIM and not context.is_closed and not all(map(context.is_open, definitions))
    if not is_near_miss:
        return Cue.LOOSENS in link.cues or (Cue.SETS_TO_ZERO in link.cues and kind is StepKind.CLAIM)
    if found.blames_a_side and brings_in_a_factor(*link.nodes) and (link.before or not has_derivative(*link.nodes)):
        return False
    if found.blames_a_side:
        is_distant |= Cue.FOREIGN in link.cues and found.judgement.mistake is Mistake.FACTOR
        return is_distant or Cue.LOOSENS in link.cues or any(map(context.is_stale, definitions))
    if Cue.LOOSENS in link.cues and found.judgement.mistake is Mistake.FACTOR and not brings_in_a_factor(*link.nodes):
        return True
    return is_distant and not (has_derivative(*link.nodes) or head_of(link.left.node))


def definitions_in(outcome: Outcome) -> list[Definition]:
    return [fact for fact in outcome.setting.facts if isinstance(fact, Definition)]


def _has_another_argument(link: Link, definition: Definition) -> bool:
    head = head_of(definition.head)
    brackets = (group for name, group in calls_in(nodes(*link.nodes)) if head and name.text == head.base)
    return head is not None and bool(head.params) and any(group.args != head.params for group in brackets)
