"""The ways to read a relation, cheapest first. The first that holds is taken."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise

from symreg import expr as ex
from symreg.documents.context import Context
from symreg.documents.conventions import respellings, upstream
from symreg.documents.derivatives import has_derivative, varied_in
from symreg.documents.differences import differing, is_within
from symreg.documents.examining import Outcome, Question, examine, proved_otherwise
from symreg.documents.facts import (
    Assumption,
    Definition,
    Equation,
    Fact,
    Standing,
    letters_in,
)
from symreg.documents.operators import in_full, needs_operators, with_operators
from symreg.documents.relevance import assumptions_on, full_setting, related_equations, ties, unavoidable
from symreg.documents.scopes import Setting
from symreg.documents.steps import Licence
from symreg.notation import LAYOUTS, Node, head_of, nodes, tree
from symreg.notation import Link as Relation
from symreg.notation.names import keys_in
from symreg.notation.syntax import EMPTY, OperatorError, core_of, factors_of, is_name, unwrapped
from symreg.verify import Judgement, Mistake, Verdict

_EQUATIONS = 4  # used at once
_PAIRS = 4  # of opaque parts, compared by what is inside them

Reader = Callable[[Question, Context, Sequence[Outcome]], Iterator[Setting | Outcome]]


def readings(question: Question, context: Context, readers: Sequence[Reader] = ()) -> list[Outcome]:
    """The outcome of each reading that was tried. If any holds, it is the last."""
    outcomes: list[Outcome] = []
    tried: set[object] = set()
    for reader in readers or (_FROM_PREMISES if question.premises or context.is_closed else _READINGS):
        for found in reader(question, context, outcomes):
            if isinstance(found, Setting):
                if (key := (frozenset(found.facts), found.layout, found.is_afresh)) in tried or _is_hopeless(
                    found, outcomes
                ):
                    continue
                tried.add(key)
                found = examine(question, found, context)
            if (
                context.is_closed
                and (found.holds or found.is_refuted)
                and found.opaque
                and not found.setting.reads_operators
            ):
                found = in_full(found, context, full_setting(question, context))
            outcomes.append(found)
            if found.holds or context.work.is_spent:
                return outcomes
    return outcomes


def _is_hopeless(setting: Setting, outcomes: Sequence[Outcome]) -> bool:
    """A function or an operator that only one side has, and that cannot be read, stays so unless a fact has it too."""
    parts = [each for outcome in outcomes[:1] for each in outcome.unmatched]
    heads = {node.args[0] for _, node in parts if type(node) is tree.Apply}
    heads |= {node for part, node in parts if type(node) is not tree.Apply and isinstance(part.cause, OperatorError)}
    if not heads:
        return False
    written = [side for fact in setting.facts if isinstance(fact, Definition) for side in (fact.head, fact.body)]
    written += [side for fact in setting.facts if isinstance(fact, Equation) for side in fact.relation[1:]]
    sides = [set(nodes(side)) for side in outcomes[0].question.relation[1:]]
    return not (heads - (sides[0] & sides[1])) <= set(nodes(*written))


def _alone(question: Question, context: Context, _: Sequence[Outcome]) -> Iterator[Setting]:
    yield Setting(unavoidable(question.sides, context))


def _with_nearest_facts(question: Question, context: Context, outcomes: Sequence[Outcome]) -> Iterator[Setting]:
    """The definitions of the names that only one side has, and what is assumed of the part that differs."""
    left, right = (letters_in(side) for side in differing(*question.relation[1:]))
    definitions = [fact for fact in context.about(left | right, Definition) if _is_put_in(fact, left, right)]
    facts = (*unavoidable(question.sides, context), *definitions)
    letters = (left | right).union(*(fact.uses for fact in definitions))
    yield _like(Setting(tuple(dict.fromkeys((*facts, *assumptions_on(letters, context))))), outcomes)


def _with_bridging_facts(question: Question, context: Context, outcomes: Sequence[Outcome]) -> Iterator[Setting]:
    """Where shapes have clashed, only the definitions that give both sides the same names, the latest first."""
    left, right = (letters_in(side) for side in differing(*question.relation[1:]))
    chosen: list[Definition] = []
    while waiting := [each for key in left ^ right if (each := context.definition(key)) and each not in chosen]:
        chosen.append(latest := max(waiting, key=lambda fact: fact.order))
        left, right = (side - latest.about | latest.uses if latest.about <= side else side for side in (left, right))
    if chosen:
        facts = (*unavoidable(question.sides, context), *chosen)
        yield Setting(tuple(dict.fromkeys(facts)), is_afresh=outcomes[-1].reading is None and not context.is_closed)


def _is_put_in(definition: Definition, left: frozenset[str], right: frozenset[str]) -> bool:
    is_written = definition.about <= left, definition.about <= right
    return is_written[0] != is_written[1] if definition.is_name else any(is_written)


def under_all_assumptions(outcome: Outcome, context: Context) -> Outcome:
    """A counterexample that is shown must also meet what is assumed of the parts that a step only copies."""
    facts = outcome.setting.facts
    letters = outcome.question.letters.union(*(fact.letters for fact in facts))
    unused = [fact for fact in assumptions_on(letters, context) if fact not in facts]
    if not unused:
        return outcome
    fuller = examine(outcome.question, replace(outcome.setting, facts=(*facts, *unused)), context)
    return fuller if fuller.holds or (fuller.is_refuted and not fuller.unmatched) else outcome


def _with_all_facts(question: Question, context: Context, outcomes: Sequence[Outcome]) -> Iterator[Setting]:
    full = full_setting(question, context)
    yield _like(full, outcomes)
    # In ∇ by zᵢ of a later layer, zᵢ is free to vary, whatever it is made of.
    made_of = context.definitions(varied_in(*question.sides))
    yield _like(replace(full, facts=tuple(fact for fact in full.facts if fact not in made_of)), outcomes)


def _as_restated(question: Question, context: Context, _: Sequence[Outcome]) -> Iterator[Setting]:
    """∂J/∂r needs J in terms of r, as a later line may have shown it."""
    for node in nodes(*question.sides):
        head = head_of(unwrapped(node.args[0])) if type(node) is tree.Derivative else None
        old, varied = head and context.definition(head.key), keys_in(*node.args[1:])
        if not old or varied & context.unfolded(old.uses):
            continue
        for each in (each for each in reversed(context.equations) if each.standing is Standing.RESULT):
            lhs, rhs = each.relation[1:]
            if keys_in(core_of(factors_of(lhs)[0])) == old.about and head_of(lhs) and varied <= keys_in(rhs):
                new = replace(old, head=lhs, body=rhs, uses=letters_in(rhs), licence=each.licence)
                facts = (*unavoidable(question.sides, context), *context.definitions(new.uses))
                yield Setting(tuple(dict.fromkeys(fact for fact in (*facts, new) if fact is not old)))
                return


def _by_convention(question: Question, context: Context, outcomes: Sequence[Outcome]) -> Iterator[Setting]:
    sides = question.sides
    for meanings in () if context.is_closed else (list(respellings(sides, context)), list(upstream(sides, context))):
        if meanings:
            yield _like(full_setting(question, context.knowing(*meanings)), outcomes)


def _without_assumptions(question: Question, context: Context, outcomes: Sequence[Outcome]) -> Iterator[Setting]:
    """An assumption that was misread may contradict another, and one on a defined name is hard to meet."""
    last = outcomes[-1]
    if last.is_refuted or (question.premises and not question.is_announced):
        return
    facts = last.setting.facts
    defined = frozenset().union(*(fact.about for fact in facts if isinstance(fact, Definition) and fact.is_name))
    assumed = [fact for fact in facts if isinstance(fact, Assumption) and not fact.is_given]
    for dropped in ([fact for fact in assumed if fact.about & defined], assumed):
        if dropped and not outcomes[-1].is_refuted:
            yield replace(last.setting, facts=tuple(fact for fact in facts if fact not in dropped))


def _with_operators(question: Question, context: Context, outcomes: Sequence[Outcome]) -> Iterator[Outcome]:
    if needs_operators(question, outcomes):
        yield from with_operators(question, context, list(outcomes), full_setting(question, context))


def _best(outcomes: Sequence[Outcome]) -> Outcome:
    """The fullest reading that gave a counterexample, or else the first."""
    return next((outcome for outcome in reversed(outcomes) if outcome.is_refuted), outcomes[0])


def _afresh(question: Question, context: Context, outcomes: Sequence[Outcome]) -> Iterator[Setting]:
    last = outcomes[-1]
    if (last.clash or (question.is_announced and last.reading is None)) and not context.is_closed:
        yield replace(outcomes[-1].setting, is_afresh=True)


def _like(setting: Setting, outcomes: Sequence[Outcome]) -> Setting:
    """Where the declared shapes did not fit before, they are not tried again."""
    is_afresh = any(each.setting.is_afresh and each.reading for each in outcomes)
    return replace(setting, is_afresh=True) if is_afresh else setting


def _with_equations(question: Question, context: Context, outcomes: Sequence[Outcome]) -> Iterator[Setting]:
    read = [outcome for outcome in outcomes if outcome.reading]
    if question.premises or not read:
        return
    left, right = (letters_in(side) for side in differing(*question.relation[1:]))
    for base, letters in ((read[0], (left, right)), (_best(read), (context.unfolded(left), context.unfolded(right)))):
        setting, equations = base.setting, _helpful(related_equations(question, context, *letters), base)
        groups = [equations] if equations else []
        while groups:
            group = groups.pop(0)
            yield replace(setting, facts=(*setting.facts, *group))
            if group[1:] and not outcomes[-1].is_refuted:  # they may contradict one another
                groups = [[equation] for equation in group[:2]]


def _helpful(equations: Iterable[Equation], base: Outcome) -> list[Equation]:
    """None, unless together they have the parts that stand on one side only."""
    opaque = base.opaque or frozenset()
    found = [each for each in equations if each.opaque is not None and each.opaque <= opaque][:_EQUATIONS]
    parts = set(nodes(*(side for each in found for side in each.relation[1:])))
    return found if all(node in parts for _, node in base.unmatched[-1:]) else []


def _alike_inside(question: Question, context: Context, outcomes: Sequence[Outcome]) -> Iterator[Setting | Outcome]:
    """Two parts that cannot be read are equal if what differs inside them is: E[a(b + c)] and E[ab + ac]."""
    base = next((outcome for outcome in outcomes if outcome.reading), None)
    lhs, rhs = question.relation[1:]
    parts = {part.key: node for part, node in base.unmatched} if base and not question.premises else {}
    ours, theirs = ([node for node in parts.values() if is_within(node.span, side)] for side in (lhs, rhs))
    pairs = [(a, b) for a in ours for b in theirs] if base else [(lhs, rhs)]
    found: dict[Fact, Outcome] = {}
    for (first, second), (a, b) in islice(((pair, core) for pair in pairs if (core := _core(*pair))), _PAIRS):
        is_argument = type(first) not in (tree.Derivative, tree.Sum, tree.Add) or _is_argument(a, first)
        inner = Question(Relation("=", a, b), nearby=(*question.sides, *question.nearby), is_inside=is_argument)
        tried = readings(inner, context, WITHOUT_EQUATIONS)
        if tried[-1].is_proved:
            uses = letters_in(first)
            same = Definition(about=uses, licence=Licence(""), head=second, body=first, uses=uses, is_name=False)
            found[same] = tried[-1]
        elif len(pairs) == 1 and all(map(_covers, (first, second), differing(lhs, rhs))):  # or the rest may mend it
            yield from () if any(each.setting.reads_operators and each.is_refuted for each in outcomes) else tried
    if found and base:
        used = (fact for outcome in found.values() for fact in outcome.setting.facts)
        yield replace(base.setting, facts=tuple(dict.fromkeys((*base.setting.facts, *used, *found))))
    elif found:
        yield from found.values()


def _covers(whole: Node, part: Node) -> bool:
    return is_within(part.span, whole)


def _is_argument(part: Node, whole: Node) -> bool:
    """Whether it stands in the brackets after an operator or a word, such as 𝔼 or Var."""
    pairs = (pair for node in nodes(whole) if type(node) is tree.Product for pair in pairwise(node.args))
    heads = (core_of(head) for head, group in pairs if type(group) is tree.Group and is_within(part.span, group))
    is_averaged = any(
        type(node) in (tree.Moment, tree.Integral) and is_within(part.span, node) for node in nodes(whole)
    )
    return is_averaged or any(type(head) is tree.Opaque or is_name(head, *"EV") for head in heads)


def _core(first: Node, second: Node) -> tuple[Node, Node] | None:
    inner = differing(first, second)
    is_deeper = inner[0] is not first and EMPTY not in inner and keys_in(inner[0]) & keys_in(inner[1])
    return inner if is_deeper and all(type(node) is not tree.Opaque for node in inner) else None


def _grouped_otherwise(question: Question, context: Context, outcomes: Sequence[Outcome]) -> Iterator[Outcome]:
    """Where brackets were left out, the grouping that makes a step true is the one that was meant."""
    first, best = outcomes[0], _best(outcomes)
    if ties(question.sides, context):
        return  # another reading would hold the tied name fixed
    for outcome in (first, best) if best is not first else (first,):
        if outcome.reading and outcome.is_refuted and not (outcome.unmatched and outcome.strangers):
            yield from islice(proved_otherwise(outcome), 1)


def _in_other_layout(question: Question, context: Context, outcomes: Sequence[Outcome]) -> Iterator[Outcome]:
    """∂f/∂x may be a row. With ∇, or by a matrix, a derivative has the shape of its variable in nearly every course."""
    if context.layout or not has_derivative(*question.sides) or (question.premises and not question.is_announced):
        return
    base = _best(outcomes) if any(each.is_refuted for each in outcomes) else outcomes[-1]
    claim = base.judgement.claim
    slopes = [node for node in ex.walk(*claim.expressions) if isinstance(node, ex.Derivative)] if claim else []
    wide = [slope for slope in slopes if slope.shape.is_square or slope.shape.is_vector if not slope.shape.is_scalar]
    if base.unmatched or (not wide if claim else not base.clash):
        return
    has_jacobian = not claim or any(not slope.body.shape.is_scalar for slope in wide)
    variables = [node for side in nodes(*question.sides) if type(side) is tree.Derivative for node in side.args[1:]]
    is_fixed = any(node.text == "nabla" for node in nodes(*question.sides)) or any(
        k[0].isupper() for k in keys_in(*variables)
    )
    for layout in LAYOUTS[1 : 2 + has_jacobian]:
        is_known = layout == "denominator" or layout in context.layouts
        if is_known or not (is_fixed and LAYOUTS[0] in context.layouts):
            other = examine(question, replace(base.setting, layout=layout), context)
            if other.holds and not is_known and (is_fixed or LAYOUTS[0] in context.layouts):
                message = f"this holds only in {layout} layout, which nothing before it uses"
                yield replace(
                    other, judgement=Judgement(Verdict.DOUBTFUL, other.judgement.claim, message, Mistake.TRANSPOSE)
                )
            elif other.holds or (other.is_refuted and (layout in context.layouts or not claim)):
                yield other


WITHOUT_EQUATIONS: tuple[Reader, ...] = (
    _alone,
    _afresh,
    _with_nearest_facts,
    _with_bridging_facts,
    _with_all_facts,
    _afresh,
    _without_assumptions,
)
AS_IDENTITY: tuple[Reader, ...] = (_alone, _afresh, _with_all_facts, _with_operators)
_OTHERWISE: tuple[Reader, ...] = (
    _as_restated,
    _with_operators,
    _alike_inside,
    _with_equations,
    _grouped_otherwise,
    _in_other_layout,
    _by_convention,
)
_READINGS = (*WITHOUT_EQUATIONS, *_OTHERWISE)
_FROM_PREMISES = (_with_all_facts, _afresh, _without_assumptions, *_OTHERWISE)
