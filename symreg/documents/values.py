"""Links that say two values are equal, or that one bounds the other."""

from dataclasses import replace

from symreg.documents import cues
from symreg.documents.doubts import is_near_miss, unreadable
from symreg.documents.fairness import holds
from symreg.documents.objectives import same_optimum
from symreg.documents.runs import Desk, Move
from symreg.documents.setting import keys_in
from symreg.documents.slopes import ZERO, differentiated, has_derivative, slope
from symreg.documents.steps import StepKind
from symreg.notation import Link, head_of, is_zero, nodes
from symreg.notation.syntax import factors_of
from symreg.verify.judgement import Judgement, Mistake, Verdict

OPPOSITES = {"<": ">", "<=": ">=", "succ": "prec", "succeq": "preceq"}
OPPOSITES |= {right: left for left, right in OPPOSITES.items()}


def is_value(desk: Desk, move: Move) -> bool:
    """Whether the sides are offered as equal for all values, and not as an equation to be met."""
    run, link = move.run, move.link
    if _is_settled(desk, move):
        return True
    if desk.conditions.has_both(link) and keys_in(link.lhs) & desk.conditions.optima and not head_of(link.lhs):
        return True
    if is_zero(link.rhs) or is_zero(link.lhs):
        return False
    if has_derivative(desk.scope, link.lhs) or (not run.is_new and not run.is_given):
        return True
    if run.is_new and (head := head_of(link.lhs)):
        return desk.scope.is_defined(link.lhs) and head.key not in desk.conditions.optima
    return _looks_like_identity(desk, move)


def _looks_like_identity(desk: Desk, move: Move) -> bool:
    """An identity has the same names on both sides, as a rule, and no words that lay it down."""
    run, chain, link = move.run, move.chain, move.link
    left, right = desk.setting.unknowns_in(link.lhs), desk.setting.unknowns_in(link.rhs)
    is_solving = desk.conditions.last is not None and run.is_new and (chain.arrow or chain.formula.stacked)
    if (
        left < right
        and left
        and chain.formula.display
        and not (is_solving or run.is_given or desk.conditions.is_announced)
    ):
        found = desk.bench.explained(link)
        return is_near_miss(found) and desk.bench.fair(link, found) is found
    if not right or not right <= left or (is_solving and (chain.arrow or right != left)):
        return False
    if run.is_new and (chain.is_premise or cues.LAYS_DOWN.search(chain.before)):
        return False
    if not chain.formula.display and (cues.ASSUMES.search(chain.before) or run.is_given):
        return False
    if (cues.EXPLAINS.search(chain.before) or not chain.formula.display) and _is_property(desk, link):
        return False
    is_plain = chain.formula.display and not (run.is_given or desk.conditions.is_announced or is_solving)
    is_plain = is_plain and not cues.ASSUMES.search(chain.before) and not cues.SETS_TO_ZERO.search(chain.before)
    is_alone = not desk.conditions.gradients and not cues.ASSUMES.search(chain.before) and left == right
    return is_plain or (is_alone and not is_solving) or is_near_miss(desk.bench.explained(link))


def _is_settled(desk: Desk, move: Move) -> bool:
    """Whether there is nothing in it to solve for, as in HX = 0 where H is made of X."""
    link, chain = move.link, move.chain
    names = desk.setting.unknowns_in(link.lhs, link.rhs)
    is_imposed = chain.is_premise or desk.conditions.is_announced or cues.ASSUMES.search(chain.before)
    if is_imposed or head_of(link.lhs) or desk.conditions.last:
        return False
    if derivative := differentiated(desk.scope, link.lhs):
        is_written_out = not keys_in(derivative[0]) & desk.setting.defined and not head_of(derivative[0])
        return (
            is_written_out
            and is_zero(link.rhs)
            and holds(desk.bench.plainly(Link("=", slope(link.lhs, derivative[1]), ZERO)))
        )
    if link.lhs.kind == "derivative":
        return len(link.lhs.args) > 2 or has_derivative(desk.scope, link.lhs.args[0])
    is_of_one_matrix = len(names) == 1 and not names & desk.conditions.unknowns and next(iter(names))[0].isupper()
    return is_of_one_matrix and bool(keys_in(link.lhs) & desk.setting.defined)


def _is_property(desk: Desk, link: Link) -> bool:
    """Whether this has the form of Aᵀ = A, Q⁻¹ = Qᵀ or AB = BA, which say something of particular matrices."""
    written = keys_in(link.lhs, link.rhs)
    if written & desk.setting.defined:
        return False
    is_of_one_matrix = len(written - {"I"}) == 1 and all(key[0].isupper() for key in written)
    return is_of_one_matrix or head_of(link.rhs) is not None or factors_of(link.lhs) == factors_of(link.rhs)[::-1]


def take_value(desk: Desk, move: Move, link: Link, found: Judgement) -> None:
    """Judge a link that `found` shows to be no identity."""
    run, chain = move.run, move.chain
    if run.sound and run.is_astray and holds(again := _from_sound(desk, move, Link("=", run.sound.node, link.rhs))):
        desk.bench.forgive(run.slip)
        run.last, run.sound, run.slip = run.sound, None, None
        desk.step(move, replace(again, message="judged against the last line that was right"))
        if run.names:
            desk.givens.bind(run.names, link.rhs)
    elif run.is_astray and desk.setting.expression(link.lhs) is None:
        desk.step(move, unreadable(found, "the line before this one is ill-formed, or could not be read"))
    elif found.claim and (carried := desk.bench.carried(found.claim, run.is_new)):
        desk.slipped(run, desk.step(move, carried))
    else:
        found = under_conditions(desk, move, link, found)
        if found.verdict.is_wrong and cues.disowns(chain.before, chain.after):
            desk.pass_over(move, "the text says that it does not always hold")
        else:
            desk.step(move, _excused(desk, move, found) if found.verdict.is_wrong else found)


def _from_sound(desk: Desk, move: Move, link: Link) -> Judgement:
    found = desk.bench.attempt(link)
    is_unsolved = holds(found) or not desk.conditions.in_force(but=move.run.variable)
    return found if is_unsolved else under_conditions(desk, move, link, found)


def under_conditions(desk: Desk, move: Move, link: Link, found: Judgement) -> Judgement:
    """A value may use ŵ as its definition has it, or as the unknown that meets the conditions."""
    conditions, written = desk.conditions, keys_in(link.lhs, link.rhs)
    spare, plain = conditions.in_force(but=move.run.variable), conditions.unmarked(link)
    unmarked, inside = written - keys_in(plain.lhs, plain.rhs), desk.scope.mentions(plain.lhs, plain.rhs)
    if plain != link and not written & conditions.unknowns and not unmarked & inside:
        other = desk.bench.attempt(plain)
        other = other if holds(other) else desk.bench.given(plain, other, spare)
        if holds(other) or not found.verdict.is_wrong or not written & conditions.optima:
            return other
    found = desk.bench.given(link, found, conditions.at_optimum(spare, link))
    earlier = conditions.in_force(move.run.variable, as_they_were=True) if found.verdict.is_wrong else []
    return next(filter(holds, (desk.bench.given(link, found, [equation]) for equation in earlier[:2])), found)


def _excused(desk: Desk, move: Move, found: Judgement) -> Judgement:
    """`found`, unless the words around a false step say that it is not meant as an identity."""
    chain, link, variable = move.chain, move.link, desk.scope.variable
    words = f"{chain.before[-200:]} {chain.formula.remark} {chain.after[:120]}"
    is_derivative = move.run.variable is not None or has_derivative(desk.scope, link.lhs)
    if variable and not is_derivative and cues.DROPS_CONSTANTS.search(words):
        loosely = same_optimum(desk.bench, link.lhs, link.rhs, [variable], is_flipped=False)
        if holds(loosely):
            if move.run.is_new and desk.scope.is_defined(link.lhs):
                desk.givens.bind(link.lhs, link.rhs)
            return replace(loosely, message="equal up to the constants that the text drops")
    cause = _said_to_differ(desk, move, found) or _rests_on_words(desk, move, found, words)
    return unreadable(found, cause) if cause else found


def _said_to_differ(desk: Desk, move: Move, found: Judgement) -> str | None:
    chain = move.chain
    leading = f"{chain.before[-200:]} {chain.formula.remark}"
    if chain.formula.guessed:
        return "it is not clear whether the row below belongs to this one"
    if found.mistake is Mistake.FACTOR and cues.DROPS_FACTOR.search(chain.sentence):
        return "the sides differ by a factor, which the text says it drops"
    if found.mistake is Mistake.MISSING_TERM and _is_said_to_vanish(desk, move):
        return "the text says that a term vanishes, for a reason that was not understood"
    is_truncated = found.mistake in (Mistake.MISSING_TERM, Mistake.OTHER)
    if is_truncated and cues.APPROXIMATES.search(leading) and not cues.SETS_TO_ZERO.search(leading):
        return "the sides differ, but the text speaks of an approximation"
    is_cited = move.run.is_new and not chain.formula.display and cues.EXPLAINS.search(chain.before)
    has_own_letters = not keys_in(move.link.lhs) <= desk.givens.used | desk.setting.general
    if is_cited and has_own_letters and found.mistake is Mistake.NEEDS_ASSUMPTION:
        return f"this cites a rule without its condition: {found.message}"
    return None


def _is_said_to_vanish(desk: Desk, move: Move) -> bool:
    is_derivative = move.run.variable is not None or has_derivative(desk.scope, move.link.lhs)
    return not is_derivative and cues.DROPS_TERM.search(move.chain.sentence) is not None


def _rests_on_words(desk: Desk, move: Move, found: Judgement, words: str) -> str | None:
    """Why a step in which a name comes or goes may rest on something that was said and not understood."""
    link, scope = move.link, desk.scope
    if has_derivative(scope, link.lhs):
        return None
    lost = desk.setting.unknowns_in(link.lhs) - desk.setting.unknowns_in(link.rhs)
    has_sum = [any(node.kind == "sum" for node in nodes(*scope.bodies(side))) for side in (link.lhs, link.rhs)]
    is_stacked_up = has_sum == [True, False]
    has_lost_bias = move.run.variable is None and any(key == "b" or key.endswith("_0") for key in lost)
    if has_lost_bias and (is_stacked_up or cues.AUGMENTS.search(move.chain.sentence)):
        return "the intercept may have been taken into the matrix, as a column of ones"
    if found.verdict is not Verdict.REFUTED or is_near_miss(found):
        return None
    has_rows = "x" in scope.families and scope.families["x"].matrix
    is_first_use = "X" in keys_in(link.rhs) - keys_in(*scope.bodies(link.lhs)) - desk.givens.used
    if is_stacked_up and is_first_use and not has_rows:
        return "this is false if the samples are the rows of X, but the text may build X otherwise"
    if lost and cues.REASONS.search(words):
        return "this does not hold in general, and the reason given for it was not understood"
    return None


def take_bound(desk: Desk, move: Move) -> None:
    """An inequality is wrong only if it points the wrong way. Otherwise it may rest on what the text says."""
    run, chain, link = move.run, move.chain, move.link
    found = desk.bench.attempt(link)
    is_assumed = cues.ASSUMES.search(chain.before)
    is_aside = (run.is_new and (is_assumed or not chain.formula.display)) or chain.formula.quoted
    if found.verdict is not Verdict.PROVED and (is_aside or link.operator == "!="):
        if is_assumed and found.claim:
            desk.setting.spare_equations.append(link)
        desk.pass_over(move, "a condition, or a remark")
        return
    if found.verdict.is_wrong:
        found = desk.bench.given(link, found, desk.conditions.in_force(but=run.variable))
    if found.verdict.is_wrong:
        opposite = desk.bench.attempt(link._replace(operator=OPPOSITES[link.operator]))
        if opposite.verdict is not Verdict.PROVED or run.sound or desk.bench.slips:
            found = unreadable(found, "this holds only under conditions that were not found in the text")
    desk.step(move, found, StepKind.BOUND)
    run.cut()
