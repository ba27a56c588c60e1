"""The items of a lecture as boxes, with what they change marked or left blank."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from symreg.derivation.steps import Role, Step
from symreg.expr import Expr
from symreg.notation.printing.boxes import Box, row, sign
from symreg.notation.printing.statements import RELATIONS, layout
from symreg.slides.deck import Paragraph
from symreg.slides.lecture import Choice, Lecture, Remark, Sentence, Topic, heads
from symreg.slides.metrics import Words
from symreg.verify.judgement import Verdict


@dataclass(frozen=True, eq=False)
class Entry:
    """A row before its lines are broken."""

    left: Box | None
    right: Box
    reason: Words
    joins: bool = False  # it belongs to the chain above it
    at_once: bool = False  # it appears together with what is above it
    is_large: bool = False
    recap: "Entry | None" = None  # where its chain had got to, for the top of a new frame


Piece = Entry | Paragraph


def words(sentence: Sentence) -> Words:
    return tuple(part if isinstance(part, str) else layout(part) for part in sentence)


def pieces_by_topic(lecture: Lecture, blanks: bool) -> Iterator[tuple[Topic, list[Piece]]]:
    starts = heads(lecture.steps)
    equation: Step | None = None  # what the next arrow goes on from
    for topic in lecture.topics:
        items: list[Piece] = []
        for before, item in zip((None, *topic.items), topic.items, strict=False):
            if isinstance(item, Step):
                recap = _recap(item, starts.get(id(item)), equation, blanks)
                entry = replace(_entry(item, blanks), recap=recap, is_large=topic.large)
                items.append(replace(entry, joins=isinstance(before, Step) and _goes_on(item, before)))
                equation = item if item.role in (Role.IMPOSED, Role.FOLLOWS) else equation
            elif isinstance(item, Choice):
                label = Box("text", f"({item.label}) ")
                items.append(Entry(label, layout(item.value), words(item.note), isinstance(before, Choice), True))
            elif isinstance(item, Remark):
                items.append(Paragraph(words(item.sentence), style="remark"))
            else:
                items.append(Paragraph(words(item)))
        yield topic, items


def _goes_on(step: Step, before: Step) -> bool:
    if step.role is Role.FOLLOWS:
        return before.role in (Role.IMPOSED, Role.FOLLOWS)
    return step.role is Role.CONTINUES and step.lhs == before.rhs


def _relation(step: Step) -> Box:
    return sign("←" if step.role is Role.UPDATES else RELATIONS[step.relation])


def _entry(step: Step, blanks: bool) -> Entry:
    left, right = layout(step.lhs, step.changed), layout(step.rhs, step.changed)
    hides = blanks and step.verdict is not None and step.role is not Role.IMPOSED
    if hides and not (_has_mark(right) or (step.role is not Role.CONTINUES and _has_mark(left))):
        right = Box("mark", "", (right,))
    left, right = (_outer_marks(side, "blank" if hides else "mark") for side in (left, right))
    reason = words(step.why)
    if step.verdict not in (None, Verdict.PROVED):
        reason += (f" (not proved: {step.verdict})",)
    if step.role is Role.CONTINUES:
        return Entry(None, row(_relation(step), right), reason)
    if step.role in (Role.IMPOSED, Role.FOLLOWS):
        return Entry(sign("⟹") if step.role is Role.FOLLOWS else None, row(left, _relation(step), right), reason)
    return Entry(left, row(_relation(step), right), reason, at_once=not step.why and not step.verdict)


def _recap(step: Step, head: Expr | None, equation: Step | None, blanks: bool) -> Entry | None:
    """With `blanks`, it must not give away the line that it repeats."""

    def repeated(side: Expr) -> Box:
        return Box("blank", "", (layout(side),)) if blanks else layout(side)

    if step.role is Role.CONTINUES and head:
        return Entry(layout(head), row(sign("="), repeated(step.lhs)), ("so far",))
    if step.role is Role.CONTINUES:
        return Entry(None, repeated(step.lhs), ())
    if step.role is Role.FOLLOWS and equation:
        arrow = sign("⟹") if equation.role is Role.FOLLOWS else None
        return Entry(arrow, row(repeated(equation.lhs), _relation(equation), repeated(equation.rhs)), ("so far",))
    return None


def _has_mark(box: Box) -> bool:
    return box.kind == "mark" or any(map(_has_mark, box.parts))


def _outer_marks(box: Box, kind: str | None) -> Box:
    """With the outermost marks turned into `kind`, and those inside them gone."""
    if box.kind != "mark":
        parts = [_outer_marks(part, kind) for part in box.parts]
        return box._replace(parts=tuple(_merged(parts) if box.kind == "row" else parts))
    inner = _outer_marks(box.parts[0], None)
    return Box(kind, "", (inner,)) if kind else inner


def _merged(parts: list[Box]) -> Iterator[Box]:
    """Marks or blanks side by side become one."""
    for kind, run in groupby(parts, lambda part: part.kind):
        boxes = list(run)
        yield from [Box(kind, "", (row(*(box.parts[0] for box in boxes)),))] if kind in ("mark", "blank") else boxes
