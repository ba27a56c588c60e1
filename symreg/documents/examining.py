"""One relation, read and judged under one choice of facts."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

from symreg import expr as ex
from symreg.documents.coincidences import not_meant
from symreg.documents.context import Context
from symreg.documents.facts import Definition, Equation, Reservation, letters_in
from symreg.documents.scopes import Setting, brief_for
from symreg.documents.steps import Licence
from symreg.errors import LimitError, SymregError
from symreg.notation import Link as Relation
from symreg.notation import Node, ReadError, Reading, Scope, Step
from symreg.notation.knowledge import Declared
from symreg.notation.meaning.attempt import Opaque
from symreg.notation.printing import unicode
from symreg.notation.syntax import OperatorError
from symreg.verify import Judgement, Mistake, Verdict, judge
from symreg.verify.effort import BRISK, FULL, Effort
from symreg.verify.memory import once, once_for
from symreg.verify.proving import prove
from symreg.verify.text import shapes_clash

# Values that meet the givens are found at once or with much work, which is spent only where it can pay.
_LONG_SHOT, _GLANCE = Effort(8_000, 1_000, 0), BRISK._replace(sampling=30_000, proving=3_000)
_SOLVING = BRISK._replace(sampling=400_000)
_THOROUGH = FULL._replace(sampling=_SOLVING.sampling, proving=FULL.proving // 2)

_UNSETTLED = 800  # what a search that settles nothing costs, in parts read
_POSITIVE = frozenset(("lambda", "alpha", "sigma", "tau", "eta", "gamma", "rho", *"nNmMdD"))


@dataclass(frozen=True)
class Question:
    relation: Relation
    premises: tuple[Relation, ...] = ()
    nearby: tuple[Node, ...] = ()  # other sides, which show how the names are used
    is_announced: bool = False  # the text says that it follows from the premises, so a counterexample is worth work
    is_inside: bool = False  # it compares what differs inside two parts, such as E[…], that cannot be read
    verdicts: dict[ex.Claim, Judgement] = field(default_factory=dict, init=False, compare=False, repr=False)

    @property
    def sides(self) -> list[Node]:
        return [side for each in (self.relation, *self.premises) for side in (each.lhs, each.rhs)]

    @property
    def letters(self) -> frozenset[str]:
        return letters_in(*self.sides)


@dataclass(frozen=True)
class Outcome:
    question: Question
    setting: Setting
    judgement: Judgement
    scope: Scope = field(repr=False)
    reading: Reading | None = None
    clash: ex.ShapeError | None = None
    customs: tuple[ex.Statement, ...] = ()  # signs that were taken for granted
    is_blocked: bool = False  # by an operator that could not be opaque, as under a derivative

    @property
    def holds(self) -> bool:
        return self.judgement.verdict.holds

    @property
    def is_proved(self) -> bool:
        return self.judgement.verdict is Verdict.PROVED

    @property
    def is_refuted(self) -> bool:
        return self.judgement.verdict is Verdict.REFUTED

    @property
    def is_unusual(self) -> bool:
        """It holds, but only in a layout or with sizes that the text has given no sign of."""
        return self.judgement.verdict is Verdict.DOUBTFUL

    @property
    def step(self) -> Step:
        return _step(self.question, self.setting)

    @property
    def opaque(self) -> frozenset[str] | None:
        return frozenset(part.shown for part, _ in self.reading.opaque) if self.reading else None

    @cached_property
    def unmatched(self) -> list[tuple[Opaque, Node]]:
        """The parts that cannot be read and do not stand on both sides."""
        if not (self.reading and self.reading.opaque):
            return []
        claim = self.reading.claims[0]
        sides = [set(ex.symbols(side)) for side in claim.conclusion.sides]
        if self.question.premises:
            sides = [sides[0] | sides[-1], set(ex.symbols(*(s for each in claim.premises for s in each.sides)))]
        return [(part, node) for part, node in self.reading.opaque if (part.key in sides[0]) != (part.key in sides[-1])]

    @property
    def strangers(self) -> list[str]:
        """The names that a step brings in, and that nothing ties to what it starts from."""
        return self.strangers_in(self.judgement.claim) if self.judgement.claim else []

    def strangers_in(self, claim: ex.Claim) -> list[str]:
        *before, last = claim.conclusion.sides
        given = (side for each in claim.premises for side in each.sides)
        laws = (each.sides for each in claim.assumptions if ex.Expectation in map(type, ex.walk(*each.sides)))
        known = ex.symbols(*(() if self.question.premises else before), *given, *chain(*laws))
        new = ex.symbols(*claim.conclusion.sides) if self.question.premises else ex.symbols(last)
        return [name for name in new if name not in known and name not in tuple("nNmMd")]

    @property
    def licences(self) -> tuple[Licence, ...]:
        usual = (Licence(f"{unicode(sign)}, as is usual") for sign in self.customs)
        taken = [Licence(each) for each in (self.reading.taken[:1] if self.reading else ())]
        claim, first = self.judgement.claim, self.reading and self.reading.claims[0]
        if claim and first and claim != first and (random := random_names(claim)) != random_names(first):
            taken = [Licence(f"taking only {', '.join(random)} as random")] * bool(random)
        shown = (fact for fact in self.setting.facts if not (type(fact) is Definition and fact.is_name))
        return (*dict.fromkeys(fact.licence for fact in shown), *usual, *taken)


def _step(question: Question, setting: Setting) -> Step:
    equations = (fact.relation for fact in setting.facts if isinstance(fact, Equation))
    return Step(question.relation, (*question.premises, *equations))


def random_names(claim: ex.Claim) -> list[str]:
    means = (node for node in ex.walk(*claim.expressions) if isinstance(node, ex.Expectation))
    return sorted({name for mean in means for name in mean.chance.random})


def kind_of(shape: ex.Shape) -> Declared:
    """A shape without the names of its sizes."""
    rows, cols = (ex.ONE if size == ex.ONE else None for size in shape)
    return Declared(rows, cols)


def examine(question: Question, setting: Setting, context: Context) -> Outcome:
    nearby = (*question.nearby, *(() if setting.is_afresh else context.recent))
    is_guess = bool(question.premises) and not question.is_announced
    brief = brief_for(question.sides, setting, context, nearby, is_guess)
    scope, reading = brief.read(context, Scope.read_steps, [_step(question, setting)])
    outcome = Outcome(question, setting, Judgement(Verdict.UNREADABLE), scope)
    if isinstance(reading, ReadError | LimitError):
        failed = Judgement(Verdict.UNREADABLE, None, str(reading), span=getattr(reading, "span", None))
        return replace(outcome, judgement=failed, is_blocked=isinstance(reading, OperatorError))
    if isinstance(reading, ex.ShapeError):
        return replace(outcome, judgement=shapes_clash(reading), clash=reading)
    if isinstance(reading, SymregError):
        raise reading.with_traceback(None)
    for said in context.about({"", *question.letters, *reading.shapes}, Reservation):
        if any(map(said.bears_on, ex.walk(*reading.claims[0].expressions))):
            return replace(outcome, judgement=Judgement(Verdict.UNREADABLE, None, said.message))
    defined = [fact for fact in setting.facts if isinstance(fact, Definition) and fact.is_name and not fact.is_given]
    free = once_for(not_meant, reading.claims[0]) if defined else set()
    if unmeant := [fact for fact in defined if fact.about <= free]:
        kept = tuple(fact for fact in setting.facts if fact not in unmeant)
        return examine(question, replace(setting, facts=kept), context)
    return judged(replace(outcome, reading=reading), reading.claims[0])


def judged(outcome: Outcome, claim: ex.Claim) -> Outcome:
    """`outcome` with the verdict on one way to read it."""
    verdicts = outcome.question.verdicts  # a fact that bears on nothing leaves the claim as it was
    if (judgement := verdicts.get(claim)) is None:
        judgement = verdicts[claim] = _verdict(claim, _effort_for(outcome, claim))
        outcome.scope.work.spent += _UNSETTLED * (judgement.verdict is Verdict.UNREADABLE)
    customs: tuple[ex.Statement, ...] = ()
    if judgement.verdict.is_wrong and _turns_on_signs(claim) and (customs := customary(claim)):
        judgement = _verdict(replace(claim, assumptions=claim.assumptions + customs), _GLANCE)
    if judgement.verdict.holds and _is_vacuous(outcome, claim):
        judgement = Judgement(Verdict.UNREADABLE, claim, "as read, both sides are zero, so this shows nothing")
    if judgement.verdict is Verdict.TESTED and _rests_on_more(outcome, claim):
        judgement = Judgement(Verdict.UNREADABLE, claim, "no proof was found that this follows, and no counterexample")
    return replace(outcome, judgement=judgement, customs=customs)


def proved_otherwise(outcome: Outcome) -> Iterator[Outcome]:
    """The other fair readings that have a proof. One that is against custom leaves the step in doubt."""
    for doubt, (claim, *_) in outcome.reading.alternatives() if outcome.reading else ():
        if claim != outcome.judgement.claim and (other := judged(outcome, claim)).is_proved:
            unsure = replace(outcome.judgement, verdict=Verdict.DOUBTFUL, message=doubt.message, mistake=Mistake.OTHER)
            yield replace(outcome, judgement=unsure) if doubt.is_firm else other


def _effort_for(outcome: Outcome, claim: ex.Claim) -> Effort:
    """A step with an unread part or a new name on one side holds only if that cancels, which takes two of it."""
    if outcome.unmatched or outcome.strangers_in(claim):
        uses = Counter(part.key for part, _ in outcome.reading.opaque) if outcome.reading else Counter()
        return (
            _LONG_SHOT._replace(proving=0) if any(uses[part.key] == 1 for part, _ in outcome.unmatched) else _LONG_SHOT
        )
    return _SOLVING if outcome.question.is_announced else _GLANCE if claim.premises else BRISK


def _verdict(claim: ex.Claim, effort: Effort) -> Judgement:
    """A few samples say little, so a claim with no proof gets the full search. Even that misses much under premises."""
    judgement = judge(claim, explain=False, effort=effort)
    if judgement.verdict is Verdict.UNREADABLE and effort is not _SOLVING and _has_proof(claim, effort):
        judgement = judge(claim, explain=False, effort=_SOLVING)
    if judgement.verdict is not Verdict.TESTED:
        return judgement
    return judge(claim, explain=False, effort=BRISK if claim.premises[1:] else _THOROUGH if claim.is_equation else FULL)


def _has_proof(claim: ex.Claim, effort: Effort = _GLANCE) -> bool:
    with suppress(LimitError):
        return once(prove, claim, effort.proving)
    return False


def customary(claim: ex.Claim) -> tuple[ex.Statement, ...]:
    """Penalties, variances, rates and counts are positive."""
    names = ex.symbols(*claim.expressions).values()
    signs = (
        ex.Relation(">", s, ex.number(0)) for s in names if s.shape.is_scalar and s.name.split("_")[0] in _POSITIVE
    )
    return tuple(sign for sign in signs if sign not in claim.assumptions)


def _turns_on_signs(claim: ex.Claim) -> bool:
    if not claim.is_equation:
        return True
    parts = list(ex.walk(*claim.expressions))
    if any(isinstance(node, ex.Integral) and node.domain in ("above", "below", "line") for node in parts):
        return True
    powers = (node.exponent for node in parts if isinstance(node, ex.Power))
    return any(not (isinstance(power, ex.Number) and power.value.denominator == 1) for power in powers)


def _is_vacuous(outcome: Outcome, claim: ex.Claim) -> bool:
    """Equations that nobody checked, or a dependence that was missed, can make both sides zero whatever they say."""
    relation = claim.conclusion
    if not isinstance(relation, ex.Relation) or relation.operator != "=" or any(map(_is_zero, relation.sides)):
        return False
    is_flat = once_for(_has_flat_slope, relation)
    if not (is_flat or _rests_on_more(outcome, claim)):
        return False
    zero = replace(claim, conclusion=ex.Relation("=", relation.rhs, ex.filled(0, relation.rhs.shape)))
    return _has_proof(zero) and (is_flat or not _has_proof(replace(zero, premises=())))


def _rests_on_more(outcome: Outcome, claim: ex.Claim) -> bool:
    """Whether it has premises beside the one that the text draws it from. Samples that meet them all show little."""
    return len(claim.premises) > min(len(outcome.question.premises), 1)


def _has_flat_slope(relation: ex.Relation) -> bool:
    return any(misses_variable(node) for node in ex.walk(*relation.sides) if isinstance(node, ex.Derivative))


def misses_variable(slope: ex.Derivative) -> bool:
    return ex.variable_symbol(slope.variable).name not in ex.symbols(slope.body)


def _is_zero(side: ex.Expr) -> bool:
    return (side.value if isinstance(side, ex.Filled) else side) == ex.number(0)


def value_of(node: Node, setting: Setting, context: Context) -> ex.Expr | None:
    _, value = brief_for([node], setting, context, context.recent, is_guess=True).read(context, Scope.expression, node)
    return None if isinstance(value, SymregError) else value
