"""The items of a lecture as boxes, with what they change marked or left blank."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from math import ceil

from symreg.expr import Derivative, Expr, Named, filled, walk
from symreg.notation.printing.boxes import Box, row, sign
from symreg.notation.printing.statements import RELATIONS, layout
from symreg.slides.deck import Grid, Paragraph
from symreg.slides.lecture import Choice, Lecture, Remark, Sentence, Topic, Values, heads
from symreg.slides.metrics import extent
from symreg.slides.words import Strong, Words
from symreg.verify.judgement import Verdict
from symreg.verify.steps import Step, StepKind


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


Piece = Entry | Paragraph | Grid

_GRID_ROWS = 7
_GRID_COLUMNS = 3


def words(sentence: Sentence) -> Words:
    return tuple(part if isinstance(part, str) else layout(part) for part in sentence)


def pieces_by_topic(lecture: Lecture, blanks: bool) -> Iterator[tuple[Topic, list[Piece]]]:
    starts = heads(lecture.steps)
    equation: Step | None = None  # what the next arrow goes on from
    for topic in lecture.topics:
        items: list[Piece] = []
        steps = [item for item in topic.items if isinstance(item, Step)]
        is_list = topic.is_list or (topic.large and len(steps) > 2)
        for before, item in zip((None, *topic.items), topic.items, strict=False):
            if isinstance(item, Step):
                recap = _recap(item, starts.get(id(item)), equation, blanks)
                entry = replace(
                    _entry(item, blanks), recap=recap, is_large=topic.large and len(steps) < 3 and item is steps[-1]
                )
                joins = isinstance(before, Step) and (is_list or _goes_on(item, before))
                items.append(replace(entry, joins=joins, at_once=entry.at_once or topic.is_list))
                equation = item if item.kind in (StepKind.CONDITION, StepKind.CONSEQUENCE) else equation
            elif isinstance(item, Choice):
                label = Box("text", f"({item.label}) ")
                items.append(Entry(label, layout(item.value), words(item.note), isinstance(before, Choice), True))
            elif isinstance(item, Remark):
                items.append(Paragraph(words(item.sentence), style="remark", leads=item.leads))
            elif isinstance(item, Values):
                items += _grids(item)
            else:
                items.append(Paragraph(words(item)))
        yield topic, items


def _grids(values: Values) -> Iterator[Grid]:
    cells = [(words(label), (number,)) for label, number in values.rows]
    for first in range(0, len(cells), _GRID_ROWS * _GRID_COLUMNS):
        some = cells[first : first + _GRID_ROWS * _GRID_COLUMNS]
        height = ceil(len(some) / ceil(len(some) / _GRID_ROWS))
        some += [((), ("",))] * (-len(some) % height)
        yield Grid(tuple(tuple(cell for pair in some[place::height] for cell in pair) for place in range(height)))


def _goes_on(step: Step, before: Step) -> bool:
    if step.kind is StepKind.CONSEQUENCE:
        return before.kind in (StepKind.CONDITION, StepKind.CONSEQUENCE)
    return step.kind is StepKind.REWRITE and step.lhs == before.rhs


def _relation(step: Step) -> Box:
    return sign("←" if step.kind is StepKind.UPDATE else RELATIONS[step.relation])


def _entry(step: Step, blanks: bool) -> Entry:
    left, right = (_outer_marks(layout(side, step.changed), "mark") for side in (step.lhs, step.rhs))
    if blanks and _teaches(step):
        left, right = _with_one_blank(left, right, step)
    reason = words(step.why)
    if step.called and step.kind in (StepKind.CONDITION, StepKind.CONSEQUENCE):
        reason += (": ", Strong(step.called))
    if step.claim and step.verdict is not Verdict.PROVED:
        reason += (f" (not proved: {step.verdict})",)
    if step.kind is StepKind.REWRITE:
        return Entry(None, row(_relation(step), right), reason)
    if step.kind in (StepKind.CONDITION, StepKind.CONSEQUENCE):
        return Entry(
            sign("⟹") if step.kind is StepKind.CONSEQUENCE else None, row(left, _relation(step), right), reason
        )
    return Entry(left, row(_relation(step), right), reason, at_once=not step.why and not step.claim)


def _teaches(step: Step) -> bool:
    """A step that only sets out which derivatives are still to be taken leaves nothing to work out, nor does ≥ 0."""
    subject = step.lhs
    while isinstance(subject, Derivative):
        subject = subject.body
    is_of_whole = isinstance(subject, Named) and any(isinstance(node, Derivative) for node in walk(step.rhs))
    return step.claim is not None and step.kind is not StepKind.CONDITION and step.relation == "=" and not is_of_whole


def _with_one_blank(left: Box, right: Box, step: Step) -> tuple[Box, Box]:
    """The largest change is hidden, or the right side of a result or of a move across. Any other change is a hint."""
    was_zero = step.claim and any(each.sides[-1] == filled(0, step.rhs.shape) for each in step.claim.premises[:1])
    is_on_right = (step.called and isinstance(step.lhs, Named)) or (was_zero and _marks(right))
    is_in_left = step.kind is StepKind.CONSEQUENCE and not is_on_right
    marks = [*_marks(right), *(_marks(left) if is_in_left else ())]
    if not marks:
        return left, Box("blank", "", (right,))
    hidden = max(marks, key=lambda mark: extent(mark).width)

    def blanked(box: Box) -> Box:
        """A change that is made twice is hidden twice, or one would give the other away."""
        return box._replace(kind="blank") if box == hidden else box._replace(parts=tuple(map(blanked, box.parts)))

    return blanked(left) if is_in_left else left, blanked(right)


def _recap(step: Step, head: Expr | None, equation: Step | None, blanks: bool) -> Entry | None:
    """With `blanks`, it must not give away the line that it repeats."""

    def repeated(side: Expr) -> Box:
        return Box("blank", "", (layout(side),)) if blanks else layout(side)

    if step.kind is StepKind.REWRITE and head:
        return Entry(layout(head), row(sign("="), repeated(step.lhs)), ("so far",))
    if step.kind is StepKind.REWRITE:
        return Entry(None, repeated(step.lhs), ())
    if step.kind is StepKind.CONSEQUENCE and equation:
        arrow = sign("⟹") if equation.kind is StepKind.CONSEQUENCE else None
        return Entry(arrow, row(repeated(equation.lhs), _relation(equation), repeated(equation.rhs)), ("so far",))
    return None


def _marks(box: Box) -> list[Box]:
    return [box] if box.kind == "mark" else [mark for part in box.parts for mark in _marks(part)]


def _outer_marks(box: Box, kind: str | None) -> Box:
    """With the outermost marks turned into `kind`, and those inside them gone."""
    if box.kind != "mark":
        parts = [_outer_marks(part, kind) for part in box.parts]
        return box._replace(parts=tuple(_merged(parts) if box.kind == "row" else parts))
    inner = _outer_marks(box.parts[0], None)
    return Box(kind, "", (inner,)) if kind else inner


def _merged(parts: list[Box]) -> Iterator[Box]:
    """Marks side by side become one."""
    for kind, run in groupby(parts, lambda part: part.kind):
        boxes = list(run)
        yield from [Box(kind, "", (row(*(box.parts[0] for box in boxes)),))] if kind == "mark" else boxes
