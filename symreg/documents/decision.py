"""The fourth stage: one link in its context, to one verdict."""

from contextlib import suppress
from dataclasses import replace

from symreg.documents import naming
from symreg.documents.consequences import as_consequence
from symreg.documents.context import Context
from symreg.documents.decisions import Chain, Decision, accepted, not_checked, passed_over
from symreg.documents.derivatives import ZERO, first_derivative, has_derivative, slope
from symreg.documents.evidence import near_miss, weighed
from symreg.documents.examining import Outcome, Question, examine
from symreg.documents.facts import Assumption, Equation, Fact
from symreg.documents.hidden_slips import hidden_slip
from symreg.documents.items import facts_in
from symreg.documents.misreadings import unread
from symreg.documents.objectives import is_beaten, may_share_optimum, same_optimum, unlike_optima
from symreg.documents.outline import Link
from symreg.documents.proportions import as_proportional
from symreg.documents.prose.cues import Cue
from symreg.documents.readings import AS_IDENTITY, readings
from symreg.documents.roles import in_another_role, may_carry_a_slip, repeats_a_slip
from symreg.documents.rounding import as_rounded, is_decimal
from symreg.documents.slips import refuted
from symreg.documents.source.text import Text
from symreg.documents.steps import Cause, NoteKind, StepKind
from symreg.documents.strays import stray_index
from symreg.documents.values import unless_in_passing
from symreg.errors import SymregError
from symreg.notation import Link as Relation
from symreg.notation import Node, Scope, head_of, is_zero, nodes, tree
from symreg.notation.meaning.calls import calls_in
from symreg.notation.names import keys_in
from symreg.notation.signatures import is_signature
from symreg.notation.syntax import is_name

_EQUALS = ("=", ":=", "=:")
_NO_CLAIMS = {"approx": "an approximation", "propto": "a proportion", "sim": "a distribution", "<-": "an update"}
_GRANTING = Cue.SUPPOSES | Cue.CASE | Cue.CITES


def decide(link: Link, chain: Chain, context: Context) -> Decision:
    """What is asked, quoted or said in passing counts only if it holds."""
    decision = unless_in_passing(link, _decided(link, chain, context), context)
    is_asserted = not (link.is_remark or Cue.DENIES in link.cues)
    if is_asserted and not (decision.holds or decision.is_false) and (stray := stray_index(link, chain, context)):
        return stray
    if decision.holds and link.arrow in ("<=>", "<==") and decision.kind is not StepKind.CONSEQUENCE:
        decision = _unless_one_way(decision, context)
    if decision.kind in (NoteKind.ASSUMPTION, NoteKind.DEFINITION) and Cue.SETS_ASIDE in link.cues:
        return passed_over(Cause.NOT_ASSERTED, "the words before it say that this is not assumed")
    if not isinstance(decision.kind, StepKind) or decision.holds:
        return decision
    if link.is_remark:
        rule = _as_symmetric_rule(link, chain, context)
        return rule or passed_over(Cause.NOT_ASSERTED, "this is a remark beside a step")
    if decision.is_false and (repeated := repeats_a_slip(link, decision.kind, decision.outcome, context)):
        return repeated
    if Cue.HEADS in link.cues and decision.is_false:
        return passed_over(Cause.NO_CLAIM, "the words before this sign may be its left side")
    if Cue.HAS_A_UNIT in link.cues and decision.is_false and not keys_in(link.right.node):
        return not_checked(decision.kind, Cause.WORDS, "the unit after this number may scale it", decision.outcome)
    if Cue.OTHER_NUMBERS in link.cues and decision.is_false:
        return not_checked(decision.kind, Cause.WORDS, "only real numbers can be checked", decision.outcome)
    is_denied = Cue.DENIES in link.cues
    return (
        not_checked(decision.kind, Cause.NOT_ASSERTED, "this is asked or quoted", decision.outcome)
        if is_denied
        else decision
    )


def _unless_one_way(decision: Decision, context: Context) -> Decision:
    """What stands before ⟺ has been taken as given. If the proof used it, it must follow in turn."""
    assert decision.outcome and isinstance(decision.kind, StepKind)
    question, setting = decision.outcome.question, decision.outcome.setting
    for fact in setting.facts:
        if isinstance(fact, Assumption | Equation) and fact.order == context.count - 1:
            scope, others = Scope(), replace(setting, facts=tuple(each for each in setting.facts if each is not fact))
            if isinstance(fact, Assumption):
                fact.telling.to(scope)
            goals = [fact.relation] if isinstance(fact, Equation) else scope.assumptions
            backwards = [
                examine(Question(goal, (question.relation,), is_announced=True), others, context) for goal in goals
            ]
            if not all(each.holds for each in backwards):
                return not_checked(
                    decision.kind, Cause.STATED, "this was not found to hold backwards", decision.outcome
                )
    return decision


def _as_symmetric_rule(link: Link, chain: Chain, context: Context) -> Decision | None:
    """ "A symmetric form: ∇xᵀAx = 2Ax" speaks of its one matrix, if the text has no other use for that letter."""
    matrices = [key for key in keys_in(*link.nodes) - {"I", "T"} if key.isupper()]
    if Cue.SYMMETRIC not in link.cues or len(matrices) != 1:
        return None
    (matrix,) = matrices
    if context.is_written(matrix) or context.definition(matrix) or matrix in keys_in(*context.recent):
        return None
    item = Text.made(f"{matrix} is symmetric", link.text.origins[0])
    with suppress(SymregError):
        decision = _decided(link, chain, context.knowing(*facts_in(item.string, context.licence(item), context)))
        return decision if decision.holds else None
    return None


def _decided(link: Link, chain: Chain, context: Context) -> Decision:
    if link.sign == "in":
        return _granted(link, NoteKind.DECLARATION, context) or passed_over(Cause.NO_CLAIM, "a range or a set")
    if link.sign == "sim" and link.before is None and (law := _granted(link, NoteKind.ASSUMPTION, context)):
        return law
    if link.before is None and is_signature(link.text.string):
        return _granted(link, NoteKind.DECLARATION, context) or passed_over(Cause.NO_CLAIM, "a map")
    if link.sign == "approx" and (loose := _approximately(link, chain, context)):
        return loose
    is_scaled = link.sign == "propto" and (link.before or not head_of(chain.last))
    if is_scaled and (loose := as_proportional(_question(link, chain, "propto"), _kind(chain), chain, context)):
        return loose
    if link.sign in (*_NO_CLAIMS, "=>", "<=>", "<=="):
        return passed_over(Cause.NO_CLAIM, _NO_CLAIMS.get(link.sign, "a limit or a map"))
    if _has_an_order(link, context):
        return passed_over(Cause.NO_CLAIM, "an order of growth")
    if naming.compares_indices(link):
        return _case_of_indices(link, context)
    if naming.is_range(link):
        return passed_over(Cause.NO_CLAIM, "the range of an index")
    if link.sign not in _EQUALS:
        return _bound(link, chain, context)
    if chain.opening is None and (named := naming.as_naming(link, chain, context)):
        return named
    if link.sign in (":=", "=:") and chain.opening and naming.name_in(link.right.node):
        return passed_over(Cause.NO_CLAIM, "a name for the value before it")
    if isinstance(chain.last, tree.Optimum):
        return _optimum(link, chain, context)
    return _equation(link, chain, context)


def _has_an_order(link: Link, context: Context) -> bool:
    """Whether the right side has an O(…), after which = is no equality."""
    names = {_bare(name).text for name, _ in calls_in(nodes(link.right.node)) if is_name(_bare(name), "O", "o")}
    return any(not (context.is_written(name) or context.definition(name)) for name in names)


def _bare(name: Node) -> Node:
    return name.args[0] if type(name) is tree.Accent else name


def _kind(chain: Chain) -> StepKind:
    return StepKind.CLAIM if chain.opening is None else StepKind.REWRITE


def _question(link: Link, chain: Chain, sign: str = "=") -> Question:
    earlier = [chain.head, *([link.before.left.node] if link.before else [])]
    return Question(Relation(sign, chain.last, link.right.node), nearby=tuple(earlier) if link.before else ())


def _approximately(link: Link, chain: Chain, context: Context) -> Decision | None:
    """A step with ≈ that does not hold may be meant more loosely still."""
    outcomes = readings(_question(link, chain, "approx"), context, AS_IDENTITY) if is_decimal(link.right.node) else []
    is_rounded = outcomes and outcomes[-1].holds
    return replace(accepted(outcomes[-1], _kind(chain)), reason="after rounding") if is_rounded else None


def _granted(link: Link, kind: NoteKind, context: Context) -> Decision | None:
    """The statement as something that is given, if it can be read as a let item."""
    if link.before and link.before.text is link.text and link.before.sign in (link.sign, "<", "<=", ">", ">="):
        return Decision(kind)  # the 0 < p of 0 < p < 1 has taken it all
    text = link.text.string
    if link.sign == "in" and (link.before or link.text.string.count("=")):
        text = f"{link.first.left.text.string} \\in {link.right.text.string}"
    try:
        facts = facts_in(text, context.licence(link.text), context, context.until(link.cues))
    except SymregError:
        return None
    is_supposed = Cue.SUPPOSES in link.cues
    return Decision(
        kind, facts=tuple(replace(f, is_supposed=is_supposed) if isinstance(f, Assumption) else f for f in facts)
    )


def _case_of_indices(link: Link, context: Context) -> Decision:
    """Nobody derives i ≠ j, so in any language it is a case, and so is i = j. Each ends the other."""
    as_case = replace(link, cues=link.cues | Cue.CASE)
    is_case = Cue.CASE in link.cues or not (link.is_remark or link.arrow or Cue.DENIES in link.cues)
    if is_case and (case := _granted(as_case, NoteKind.ASSUMPTION, context)):
        return case
    ended = Fact(about=frozenset(side.text for side in link.nodes), licence=context.licence(link.text))
    return replace(passed_over(Cause.NO_CLAIM, "the range of an index"), facts=(ended,))


def _bound(link: Link, chain: Chain, context: Context) -> Decision:
    """A bound on a bare name is given. One that is false may rest on a condition, unless it points the wrong way."""
    is_first = chain.opening in (None, NoteKind.ASSUMPTION)
    is_plain = all(head_of(side) or not keys_in(side) for side in link.nodes)
    is_plain &= not any(context.definition(key) for key in keys_in(*link.nodes)) and not link.arrow
    is_concluded = Cue.CONCLUDES in link.cues and not link.cues & (_GRANTING | Cue.GLOSSES | Cue.NAMES)
    is_plain &= not (is_concluded and any(head.params for side in link.nodes if (head := head_of(side))))
    outcomes = [] if is_first and is_plain else readings(_question(link, chain, link.sign), context)
    if outcomes and outcomes[-1].holds:
        return accepted(outcomes[-1], StepKind.BOUND)
    is_granted = is_first and (is_plain or link.cues & _GRANTING) and not link.cues & (Cue.GOAL | Cue.DENIES)
    if is_granted and (granted := _granted(link, NoteKind.ASSUMPTION, context)):
        return granted
    if not outcomes and link.cues & (Cue.GOAL | Cue.DENIES):
        return passed_over(Cause.NOT_ASSERTED, "this is asked, or is to be shown")
    if not outcomes:
        return passed_over(Cause.NOTATION, "this bound could not be read")
    if not refuted(outcomes):
        return unread(StepKind.BOUND, outcomes)
    # A bound that contradicts an earlier equation may be meant to, so only one that fails by itself is a slip.
    alone = [each for each in outcomes if not any(isinstance(fact, Equation) for fact in each.setting.facts)]
    found = weighed(link, StepKind.BOUND, alone, chain, context) if link.before and refuted(alone) else None
    if found and found.judgement and found.judgement.is_near_miss:
        return found
    return not_checked(
        StepKind.BOUND, Cause.STATED, "this does not always hold, and may rest on a condition", outcomes[0]
    )


def _equation(link: Link, chain: Chain, context: Context) -> Decision:
    question, kind = _question(link, chain), _kind(chain)
    is_condition = _sets_to_zero(link, chain, context)
    outcomes = readings(question, context, AS_IDENTITY if is_condition else ())
    if outcomes[-1].holds:
        other = _drawn_from_its_equations(link, outcomes[-1], chain, context)
        other = other or (None if context.vanishes else hidden_slip(kind, outcomes, context))
        return other or accepted(outcomes[-1], kind)
    if is_condition:
        drawn = as_consequence(link, question.relation, chain, context) if link.arrow and not link.before else None
        return drawn if drawn and drawn.holds else Decision(NoteKind.CONDITION)
    if other := in_another_role(link, question, chain, context):
        return other if other.holds else naming.unless_renamed(link, other, chain, context)
    if rounded := as_rounded(link, question, kind, outcomes, chain, context):
        return rounded
    if chain.opening is None and (other := _no_identity(link, question, outcomes, chain, context)):
        return other
    if chain.opening is NoteKind.DEFINITION and (meaning := naming.as_function(link, outcomes, context)):
        return meaning
    found = naming.unless_renamed(link, weighed(link, kind, outcomes, chain, context), chain, context)
    return (found.is_false and may_carry_a_slip(question, outcomes, kind, context)) or found


def _drawn_from_its_equations(link: Link, outcome: Outcome, chain: Chain, context: Context) -> Decision | None:
    """An equation that holds only by the one before it is a consequence of that, and ⟺ claims the reverse too."""
    used = [fact.link.chain for fact in outcome.setting.facts if isinstance(fact, Equation) and fact.link]
    if chain.opening is not None or link.is_remark or context.last_chain not in used:
        return None
    drawn = as_consequence(link, outcome.question.relation, chain, context)
    return drawn if drawn and (drawn.holds or link.arrow in ("<=>", "<==")) else None


def _sets_to_zero(link: Link, chain: Chain, context: Context) -> bool:
    if chain.is_zero or link.is_remark:
        return chain.is_zero and not link.is_remark and is_zero(link.right.node)
    if is_zero(chain.last) and chain.opening is None:
        return has_derivative(link.right.node)
    head = naming.meaning_of(chain.head, context)
    is_slope = first_derivative(head, context) is not None or has_derivative(chain.last)
    return is_zero(link.right.node) and (is_slope or _is_characteristic(head))


def _is_characteristic(side: Node) -> bool:
    """det(A − λI) is worked out in order to be set to zero."""
    is_determinant = type(side) is tree.Bars or (type(side) is tree.Call and side.text == "det")
    return is_determinant and {"lambda", "I"} <= keys_in(side)


def _no_identity(
    link: Link, question: Question, outcomes: list[Outcome], chain: Chain, context: Context
) -> Decision | None:
    """The first link of a chain, which is false as an identity. None if it is meant as one all the same."""
    lhs, rhs = question.relation[1:]
    is_value = _is_meant_as_identity(lhs, rhs, context)
    if not (is_value and has_derivative(lhs)) and not link.is_remark:
        drawn = as_consequence(link, question.relation, chain, context)
        if drawn and (drawn.holds or link.arrow or not is_value):
            return drawn
    if definition := naming.as_meaning(link, outcomes, context):
        return definition
    if is_value and not link.cues & (Cue.CASE | Cue.SUPPOSES) and not (chain.is_premise and not has_derivative(lhs)):
        return None
    if not any(outcome.reading for outcome in outcomes):
        return unread(StepKind.CLAIM, outcomes)
    is_supposed = Cue.PREMISE | Cue.SUPPOSES in link.cues or Cue.CASE in link.cues
    is_premise = is_supposed or (chain.is_premise and not link.arrow)
    identities = [] if is_premise or _is_name(lhs) else [each for each in outcomes if not each.step.premises]
    if slip := near_miss(link, StepKind.CLAIM, identities, chain, context):
        return slip
    is_reason = link.is_remark or Cue.CITES | Cue.PREMISE in link.cues
    if (is_premise or is_reason or Cue.SUPPOSES in link.cues) and Cue.GOAL not in link.cues:
        return Decision(NoteKind.ASSUMPTION)
    if all(outcome.unmatched for outcome in outcomes if outcome.reading):
        return unread(StepKind.CLAIM, outcomes)
    return not_checked(
        StepKind.CLAIM, Cause.STATED, "this is no identity, and is not drawn from another equation", outcomes[0]
    )


def _is_name(side: Node) -> bool:
    """δx and Δw are names too."""
    is_increment = type(side) is tree.Product and len(side.args) == 2 and is_name(side.args[0], "delta", "Delta")
    return head_of(side.args[1] if is_increment else side) is not None


def _is_meant_as_identity(lhs: Node, rhs: Node, context: Context) -> bool:
    """A constraint relates different names. An identity works out a value, or has the same names on both sides."""
    if has_derivative(lhs) or ((head := head_of(lhs)) and context.definition(head.key)):
        return True
    indexed = {node.args[0].text for node in nodes(lhs, rhs) if type(node) is tree.Sub} - {"I"}
    left, right = (keys_in(side) - ({"I", "n", "N", "m", "i", "j"} - indexed) for side in (lhs, rhs))
    if not (left or right):
        return True
    is_same = left == right or context.unfolded(left) - _defined(left, context) == context.unfolded(right) - _defined(
        right, context
    )
    is_rich = len(left) > 1 or any(type(node) in (tree.Call, tree.Sum) for node in nodes(lhs))
    return is_same and is_rich and not head_of(lhs)


def _defined(letters: set[str], context: Context) -> set[str]:
    return {key for key in context.unfolded(letters) if context.definition(key)}


def _optimum(link: Link, chain: Chain, context: Context) -> Decision:
    """A link that has argmin, or the like, on its left."""
    old, new = chain.last, link.right.node
    body, *variables = old.args
    if isinstance(new, tree.Optimum):
        by = variables or new.args[1:]
        if unlike := unlike_optima(old, new):
            return not_checked(StepKind.OBJECTIVE, Cause.NOTATION, unlike)
        is_flipped = (type(old) in (tree.ArgMax, tree.Max)) != (type(new) in (tree.ArgMax, tree.Max))
        if any(type(each) in (tree.Min, tree.Max) for each in (old, new)):
            outcomes = readings(Question(Relation("=", body, new.args[0])), context) if not is_flipped else []
        else:
            outcomes = same_optimum(body, new.args[0], by, is_flipped, context)
        if outcomes and outcomes[-1].holds:
            return accepted(outcomes[-1], StepKind.OBJECTIVE)
        if outcomes:
            found = weighed(link, StepKind.OBJECTIVE, outcomes, chain, context)
            if found.is_false and by and may_share_optimum(body, new.args[0], by, is_flipped, context):
                return not_checked(StepKind.OBJECTIVE, Cause.UNSETTLED, "these differ, but may share their optimum")
            return found
    elif (
        type(old) in (tree.ArgMin, tree.ArgMax)
        and len(variables) == 1
        and not any(isinstance(node, tree.Optimum) for node in nodes(new))
    ):
        gradient = Relation("=", slope(body, variables[0]), ZERO)
        outcomes = readings(Question(Relation("=", variables[0], new), (gradient,)), context)
        if outcomes[-1].holds and is_beaten(old, new, context):
            return not_checked(StepKind.CONSEQUENCE, Cause.UNSETTLED, "this is stationary, but need not be the optimum")
        if outcomes[-1].holds:
            return accepted(outcomes[-1], StepKind.CONSEQUENCE)
        if not head_of(new):
            return weighed(link, StepKind.CONSEQUENCE, outcomes, chain, context)
    elif (outcomes := readings(_question(link, chain), context))[-1].holds:
        return accepted(outcomes[-1], StepKind.OBJECTIVE)
    return not_checked(StepKind.OBJECTIVE, Cause.NOTATION, "the value of an optimum is not checked")
