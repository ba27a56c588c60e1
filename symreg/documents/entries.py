"""Decisions as the entries of a report, each given its place."""

from dataclasses import replace
from typing import Any

from symreg import expr as ex
from symreg.documents.context import Context
from symreg.documents.decisions import Chain, Decision
from symreg.documents.examining import value_of
from symreg.documents.facts import Definition, Fact, Gradient, Law, Shape
from symreg.documents.lineage import Draft
from symreg.documents.outline import Anchor, Link
from symreg.documents.relevance import unavoidable
from symreg.documents.scopes import Setting, brief_for
from symreg.documents.source.blocks import Prose
from symreg.documents.source.text import Sources, Text
from symreg.documents.steps import Extent, Mark, Note, NoteKind, Step, StepKind
from symreg.documents.values import equations_used
from symreg.errors import SymregError
from symreg.notation import Link as Relation
from symreg.notation import Node, Scope, is_zero
from symreg.notation import Step as Claimed


def drafts_for(link: Link, decision: Decision, chain: Chain, context: Context) -> list[Draft]:
    """`chain` and `context` are as they stood before this link."""
    source = decision.source if decision.kind is StepKind.CONSEQUENCE else None
    above = _number(source.link if source else link.before)
    if isinstance(decision.kind, NoteKind):
        if decision.kind is NoteKind.CONDITION and above is None and (gradient := context.gradient_like(chain.head)):
            above = _number(gradient.link)
        is_derived = decision.kind is not NoteKind.PASSED and not decision.facts
        return [Draft(_note(link, decision, chain, context), link.number, above if is_derived else None)]
    drafts = []
    if isinstance(source, Gradient):
        drafts.append(Draft(_condition(source, link, decision, context), link.number, above))
        above = link.number
    draft = Draft(_step(link, decision, chain, context), link.number, above)
    if decision.holds and decision.outcome:
        drawn_from = _number(decision.source.link) if decision.source else None
        is_past_a_slip = drawn_from is None and decision.outcome.question.relation.lhs is chain.sound
        draft = draft._replace(builds_on=above if drawn_from is None else drawn_from, leaves_it_behind=is_past_a_slip)
    return [*drafts, draft]


def _number(link: Link | Anchor | None) -> int | None:
    return link.number if link else None


def placed(origin: int, text: str, context: Context) -> dict[str, Any]:
    spot = context.sources.spot(origin)
    where = {"file": spot.file, "line": spot.line, "cell": spot.cell, "page": spot.page, "source": spot.source}
    return where | {"text": " ".join(text.split()), "section": tuple(heading.title for _, heading in context.headings)}


def _step(link: Link, decision: Decision, chain: Chain, context: Context) -> Step:
    judgement, outcome = decision.judgement, decision.outcome
    assert judgement and isinstance(decision.kind, StepKind)
    claim = judgement.claim
    left = claim.conclusion.sides[0] if claim else _value(chain.last, context) if judgement.verdict.is_wrong else None
    shapes = outcome.reading.shapes if outcome and outcome.reading else outcome.scope.shapes if outcome else {}
    opaque = {part.key for part, _ in outcome.reading.opaque} if outcome and outcome.reading else set()
    carried = (decision.source.licence,) if decision.source and decision.kind is not StepKind.CONSEQUENCE else ()
    used = (*(outcome.licences if outcome else ()), *(each.licence for each in equations_used(decision, context)))
    has_left = link.before is None and link.left.text.origins[0] not in link.text.origins
    text = f"{link.left.text.string} {link.text.string}" if has_left else link.text.string
    is_repaired = judgement.repair and decision.kind is not StepKind.OBJECTIVE  # there the repair is of a gradient
    return Step(
        claim.conclusion if claim else None,
        (remark,) if (remark := _remark(link)) else (),
        **placed(link.right.text.origins[0], text, context),
        judgement=replace(judgement, message=judgement.message or decision.reason),
        kind=decision.kind,
        mark=None if judgement.verdict.holds else _mark(link, judgement.span, context),
        chain=link.chain,
        left=left,
        extents=_extents(link, context.sources) if is_repaired else (),
        cause=decision.cause,
        uses=tuple(each for each in dict.fromkeys((*carried, *used)) if each.text),
        unexplained=decision.unexplained,
        shapes={name: shape for name, shape in shapes.items() if name not in opaque},
    )


def _extents(link: Link, sources: Sources) -> tuple[Extent | None, Extent]:
    def extent(side: Text) -> Extent:
        first, last = sources.spot(min(side.origins)), max(side.origins)
        line_start = last - sources.spot(last).column
        spot, (_, end) = sources.columns(sorted(origin for origin in side.origins if origin >= line_start))
        return Extent((first.line, first.column), (spot.line, end))

    return None if link.before else extent(link.left.text), extent(link.right.text)


def _remark(link: Link) -> str:
    blocks = [block for block in link.formula.remarks if isinstance(block, Prose) or not block.is_label]
    return " ".join(
        "".join(b.text.string if isinstance(b, Prose) else f"${b.text.string}$" for b in blocks).split()
    ).strip("() ")


def _mark(link: Link, span: ex.Span | None, context: Context) -> Mark:
    """The left side may be marked too, if it is new."""
    blamed = context.formulas.at(span).origins if span else ()
    right = link.right.text.origins
    own = {*right, *(link.left.text.origins if link.before is None and not set(blamed) & set(right) else ())}
    spot, columns = context.sources.columns([origin for origin in blamed if origin in own] or right)
    return Mark(spot.line, spot.source, columns)


def _note(link: Link, decision: Decision, chain: Chain, context: Context) -> Note:
    assert isinstance(decision.kind, NoteKind)
    note = Note(**placed(link.right.text.origins[0], link.text.string, context), kind=decision.kind)
    if decision.kind is NoteKind.PASSED:
        return replace(note, reason=decision.reason, cause=decision.cause)
    if decision.facts:
        return described(note, decision.facts, context)
    relation = Relation("=", *((link.right.node, chain.last) if is_zero(chain.last) else (chain.last, link.right.node)))
    return replace(note, statement=_statement(relation, context) if link.sign == "=" else None)


def _condition(gradient: Gradient, link: Link, decision: Decision, context: Context) -> Note:
    """The gradient that a consequence sets to zero without writing that down."""
    claim = decision.judgement and decision.judgement.claim
    value = context.formulas.at(gradient.value.span).string
    text = f"{value} = 0" if gradient.link else f"∇({value}) = 0"
    return Note(
        **placed(link.text.origins[0], text, context),
        kind=NoteKind.CONDITION,
        reason="the gradient is set to zero",
        statement=claim.premises[0] if claim and claim.premises else None,
        has_sign=False,
    )


def described(note: Note, facts: tuple[Fact, ...], context: Context) -> Note:
    """`note` with what its facts declare, define or assume."""
    for fact in facts:
        if isinstance(fact, Definition):
            name = min(fact.about, default="") if fact.is_name else ""
            old = context.definition(name)
            return replace(note, name=name, value=fact.value, replaces=old is not None and old.body is not fact.body)
    scope, assumed = brief_for([], Setting(facts), context.knowing(*facts)).read(context, _first_assumption)
    names = sorted(name for fact in facts for name in fact.about)
    shapes = {
        name: shape
        for name, shape in scope.shapes.items()
        if name in names and any(isinstance(f, Shape) for f in facts)
    }
    statement = None if isinstance(assumed, SymregError) else assumed
    kind = (
        NoteKind.ASSUMPTION
        if scope.assumptions or any(isinstance(fact, Law) for fact in facts)
        else NoteKind.DECLARATION
    )
    return replace(note, kind=kind, name=names[0] if names else "", shapes=shapes, statement=statement)


def _first_assumption(scope: Scope) -> ex.Statement | None:
    return next(iter(scope.solve([], lambda attempt: lambda: None)[2][1]), None) if scope.assumptions else None


def _setting(sides: list[Node], context: Context) -> Setting:
    return Setting(unavoidable(sides, context))


def _value(side: Node, context: Context) -> ex.Expr | None:
    return value_of(side, _setting([side], context), context)


def _statement(relation: Relation, context: Context) -> ex.Statement | None:
    sides = [relation.lhs, relation.rhs]
    brief = brief_for(sides, _setting(sides, context), context, context.recent)
    _, reading = brief.read(context, Scope.read_steps, [Claimed(relation)], False)
    return None if isinstance(reading, SymregError) else reading.claims[0].conclusion
