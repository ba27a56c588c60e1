"""Signs that a step is false only because it was not read as it was meant."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from symreg import expr as ex
from symreg.documents.context import Context
from symreg.documents.decisions import Decision
from symreg.documents.derivatives import has_derivative
from symreg.documents.differences import differing
from symreg.documents.examining import Outcome
from symreg.documents.facts import Standing, Unexplained, letters_in, variables_in
from symreg.documents.outline import Link
from symreg.documents.slips import Diagnosis, has_a_free_identity, idle_slopes, is_loose
from symreg.documents.steps import Cause, StepKind
from symreg.notation import Node, Reading, nodes, tree
from symreg.notation.names import reference
from symreg.notation.printing import unicode
from symreg.notation.reach import free_script_letters
from symreg.notation.syntax import factors_of, terms_of, unwrapped
from symreg.notation.vocabulary import INDEX_LETTERS
from symreg.verify import Judgement, Mistake, Verdict


def unread(kind: StepKind, outcomes: Sequence[Outcome]) -> Decision:
    """Why nothing can be said of a step that no reading settles."""
    for outcome in reversed(outcomes):
        for part, _ in outcome.unmatched[-1:]:
            failed = Judgement(Verdict.UNREADABLE, outcome.judgement.claim, str(part.cause), span=part.cause.span)
            return Decision(kind, failed, outcome, Cause.NOTATION)
    outcome = next((each for each in outcomes if each.judgement.verdict is Verdict.UNREADABLE), outcomes[0])
    cause = Cause.SHAPES if outcome.clash else Cause.UNSETTLED if outcome.reading else Cause.NOTATION
    said = outcome.judgement
    return Decision(kind, Judgement(Verdict.UNREADABLE, said.claim, said.message, span=said.span), outcome, cause)


def misreadings(diagnosis: Diagnosis, reading: Reading, context: Context) -> Iterator[tuple[Cause, str]]:
    """Each reason to distrust a counterexample that no near miss bears out."""
    outcome, parts = diagnosis.outcome, list(ex.walk(*reading.claims[0].expressions))
    for slope in idle_slopes(reading.claims[0]):
        yield Cause.UNRELATED, f"{unicode(slope.body)} does not depend on what it is differentiated by"
    yield from ((Cause.NOTATION, doubt.message) for doubt in reading.doubts)
    if outcome.question.is_inside:
        yield Cause.NOTATION, "what stands around the parts that differ is not understood, and may make them equal"
    if diagnosis.judgement.mistake is Mistake.ORDER and not shows_matrices(outcome, parts):
        yield Cause.SHAPES, "this holds of numbers, and it is not said that these are matrices"
    if diagnosis.judgement.is_near_miss and is_loose(diagnosis.judgement):
        yield Cause.NOTATION, "it is not clear which parts this sum or product runs over"
    if diagnosis.judgement.mistake is Mistake.FACTOR and has_a_free_identity(reading.claims[0]):
        yield Cause.NOTATION, "the size of this I is not said"
    if any(_may_be_identity(part) for part in parts):
        yield Cause.NOTATION, "a 1 beside a square matrix may be the identity"
    if index := _implied_sum(*outcome.question.relation[1:]):
        yield Cause.NOTATION, f"the repeated index {index} may be meant to be summed over"
    *_, last = reading.claims[0].conclusion.sides
    is_number = not ex.symbols(last) and ex.symbols(*parts) and _are_data(last, diagnosis)
    if is_number or (not diagnosis.names_a_slip and _sums_up_data(reading.claims[0])):
        yield Cause.UNRELATED, "numbers are put in that the formulas do not give"
    if diagnosis.is_local:
        return
    yield from ((Cause.NOTATION, f"this may rest on what {part.shown} means") for part, _ in reading.opaque)
    if not context.is_closed:  # each missing pair of brackets was tried alone, but several may be meant at once
        names = {node.span for node in nodes(*outcome.question.sides) if reference(node)}
        others = (doubt for doubt, claims in reading.alternatives() if claims[0] != reading.claims[0])
        groupings = (doubt for doubt in others if doubt.span and doubt.span not in names)
        yield from ((Cause.NOTATION, doubt.message) for doubt in islice(groupings, 1, 2))


def _are_data(numbers: ex.Expr, diagnosis: Diagnosis) -> bool:
    """They are being added up, or they are a value that no slip explains."""
    is_value = diagnosis.judgement.mistake is Mistake.OTHER and not has_derivative(*diagnosis.outcome.question.sides)
    is_value &= numbers not in (ex.number(0), ex.number(1)) and not diagnosis.outcome.question.premises
    return is_value or any(isinstance(node, ex.Add) for node in ex.walk(numbers))


def _sums_up_data(claim: ex.Claim) -> bool:
    """A sum over the samples has become numbers, in a line that has nothing but scalars left."""
    *before, last = claim.conclusion.sides
    parts = list(ex.walk(last))
    has_numbers = any(isinstance(part, ex.Number) and part.value not in (0, 1, 2) for part in parts)
    is_plain = has_numbers and all(part.shape.is_scalar and not isinstance(part, ex.Size) for part in parts)
    return is_plain and any(isinstance(part, ex.Sum) for part in ex.walk(*before))


def _implied_sum(lhs: Node, rhs: Node) -> str:
    """Einstein's convention, in a step that has no sum sign."""
    if any(type(node) is tree.Sum for node in nodes(lhs, rhs)):
        return ""
    terms = [Counter(_scripts(term)) for side in (lhs, rhs) for term in terms_of(side)]
    paired = (letter for letter in sorted(INDEX_LETTERS) if {term[letter] for term in terms} - {0} == {2})
    return next(paired, "")


def _scripts(term: Node) -> Iterator[str]:
    """The free index letters of each factor in turn."""
    factors = factors_of(unwrapped(term.args[0] if type(term) is tree.Derivative else term))
    return (letter for factor in factors for letter in set(free_script_letters(factor)))


def _may_be_identity(part: ex.Expr) -> bool:
    is_one = isinstance(part, ex.Filled) and "bare" in part.style and part.value == ex.number(1)
    return is_one and part.shape.is_square and not part.shape.is_scalar


def shows_matrices(outcome: Outcome, parts: Sequence[ex.Expr]) -> bool:
    """In statistics a capital is as often a random number."""
    scope = outcome.scope
    is_declared = any(shape.is_wide for shape in (*scope.declared.values(), *scope.likely.values()))
    has_inverse = any(isinstance(node, ex.Inverse) for node in parts)
    return is_declared or has_inverse or scope.evidence.is_algebraic or bool(scope.evidence.firm)


def unexplained(link: Link, outcome: Outcome, context: Context) -> list[Unexplained]:
    """The words around a step, and the words and equations about the part that differs, that it was not read with."""
    question = outcome.question
    letters = question.letters if question.premises else letters_in(*differing(*question.relation[1:]))
    letters = context.unfolded(letters)
    found = context.about({*letters, ""}, Unexplained)
    for each in context.equations:
        is_used = each in outcome.setting.facts or each.relation in question.premises
        is_other = each.link is not None and each.link.chain != link.chain and each.standing is Standing.SUPPOSED
        if is_other and not is_used and context.is_live(each) and variables_in(each.relation.lhs) & letters:
            found.append(Unexplained(about=each.about, licence=each.licence, order=each.order, is_equation=True))
    return sorted(found, key=lambda fact: -fact.order)
