"""Fitting the steps of a lecture onto frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from symreg.derivation.steps import Role, Step
from symreg.errors import LimitError
from symreg.expr import Expr
from symreg.notation.printing.boxes import Box, row, sign
from symreg.notation.printing.statements import RELATIONS, layout
from symreg.slides.breaking import INDENT, break_lines
from symreg.slides.deck import GUTTER, REASON_SIZE, Chain, Frame, Line, Page, Paragraph, Row
from symreg.slides.lecture import Choice, Lecture, Remark, Sentence, Topic
from symreg.slides.metrics import LINE, Words, extent, prose_height
from symreg.verify.judgement import Verdict

_SCALES = (1.0, 0.9, 0.8, 0.7, 0.6, 0.5)
_ROW_GAP = 0.75
_LINE_GAP = 0.45
_BLOCK_GAP = 0.35


@dataclass(frozen=True)
class _Entry:
    """A row before its lines are broken."""

    left: Box | None
    right: Box
    reason: Words
    joins: bool  # it belongs to the chain above it
    at_once: bool = False  # it appears together with what is above it
    recap: "_Entry | None" = None  # where its chain had got to, for the top of a new frame


_Item = _Entry | Paragraph


def arrange(lecture: Lecture, page: Page, *, blanks: bool, paged: bool) -> tuple[Frame, ...]:
    """One frame for each topic; if `paged`, as many as it needs."""
    frames = []
    for topic, items in _topics(lecture, blanks):
        parts = _split(items, page) if paged else [items]
        for count, part in enumerate(parts, 1):
            numbered = f"{topic.title} ({count} of {len(parts)})" if len(parts) > 1 else topic.title
            frames.append(Frame(numbered, _revealed(part, page), topic.new_page))
    return tuple(frames)


def words(sentence: Sentence) -> Words:
    return tuple(part if isinstance(part, str) else layout(part) for part in sentence)


def _topics(lecture: Lecture, blanks: bool) -> Iterator[tuple[Topic, list[_Item]]]:
    head: Expr | None = None  # what the latest right side is equal to
    for topic in lecture.topics:
        items: list[_Item] = []
        for before, item in pairwise((None, *topic.items)):
            if isinstance(item, Step):
                items.append(_entry(item, head, isinstance(before, Step), blanks))
                if item.role is not Role.CONTINUES or item.relation != "=":
                    is_identity = item.relation == "=" and item.role in (Role.STARTS, Role.DEFINES)
                    head = item.lhs if is_identity else None
            elif isinstance(item, Choice):
                after_choice = isinstance(before, Choice)
                label = Box("text", f"({item.label}) ")
                items.append(_Entry(label, layout(item.value), words(item.note), after_choice, at_once=True))
            elif isinstance(item, Remark):
                items.append(Paragraph(words(item.sentence), is_remark=True))
            else:
                items.append(Paragraph(words(item)))
        yield topic, items


def _entry(step: Step, head: Expr | None, joins: bool, blanks: bool) -> _Entry:
    hides = blanks and step.verdict is not None
    relation = sign("←" if step.role is Role.UPDATES else RELATIONS[step.relation])
    left, right = layout(step.lhs, step.changed), layout(step.rhs, step.changed)
    if hides and not (_has_mark(right) or (step.role is not Role.CONTINUES and _has_mark(left))):
        right = Box("mark", "", (right,))
    if hides:
        left, right = _blanked(left), _blanked(right)
    reason = words(step.why) + (
        (f" Not proved: {step.verdict}.",) if step.verdict not in (None, Verdict.PROVED) else ()
    )
    if step.role is Role.CONTINUES:
        earlier = layout(step.lhs)
        recap = _Entry(layout(head), row(sign("="), earlier), ("So far.",), False) if head else None
        opening = recap or _Entry(None, earlier, (), False)
        return _Entry(None, row(relation, right), reason, joins, recap=opening)
    follows = step.role is Role.FOLLOWS
    left = row(sign("⟹"), left) if follows else left
    return _Entry(left, row(relation, right), reason, joins and follows, at_once=not step.why and not step.verdict)


def _has_mark(box: Box) -> bool:
    return box.kind == "mark" or any(map(_has_mark, box.parts))


def _blanked(box: Box, inside: bool = False) -> Box:
    parts = tuple(_blanked(part, inside or box.kind == "mark") for part in box.parts)
    if box.kind == "mark":
        return parts[0] if inside else Box("blank", "", parts)
    return box._replace(parts=parts)


def _chains(items: Sequence[_Item], recap: bool = True) -> list[list[_Entry] | Paragraph]:
    """Entries grouped into chains. One that would open with a bare = first says where it had got to."""
    groups: list[list[_Entry] | Paragraph] = []
    for item in items:
        if isinstance(item, Paragraph):
            groups.append(item)
        elif item.joins and groups and isinstance(groups[-1], list):
            groups[-1].append(item)
        else:
            groups.append([item.recap, item] if item.recap and recap else [item])
    return groups


def _blocks(items: Sequence[_Item], page: Page) -> list[tuple[list[_Entry], Chain | Paragraph]]:
    for recap in (True, False):
        groups = _chains(items, recap)
        blocks = [([], group) if isinstance(group, Paragraph) else (group, _fit(group, page)) for group in groups]
        if len(items) > 1 or _height([block for _, block in blocks], page) <= page.height:
            break
    return blocks


def _fit(entries: list[_Entry], page: Page) -> Chain:
    """At the largest size at which no line is too wide, and no step is too tall for a frame."""
    room = page.width - (page.reason + GUTTER) * any(entry.reason for entry in entries)
    for scale in _SCALES:
        rows = _rows(entries, room / scale)
        margin = max((extent(row.left).width for row in rows if row.left), default=0.0)
        widest = margin + max(line.indent + extent(line.box).width for row in rows for line in row.lines)
        if widest * scale <= room and all(_row_height(row, scale, page) <= page.height - _BLOCK_GAP for row in rows):
            return Chain(rows, scale)
    raise LimitError("a step is too large for a slide, even in type of half the size: give a part of it a name")


def _rows(entries: list[_Entry], room: float) -> tuple[Row, ...]:
    """Aligned on the relation, unless the left side would crowd the right."""
    margin = max((extent(entry.left).width for entry in entries if entry.left), default=0.0)
    aligned = margin <= room / 5 or all(margin + extent(entry.right).width <= room for entry in entries)
    rows = []
    for entry in entries:
        if aligned and margin:
            left, lines = entry.left, _lines(entry.right, room - margin, 0)
        elif entry.left:
            left, lines = None, _lines(row(entry.left, *entry.right.parts), room, 0)
        else:
            left, lines = None, _lines(entry.right, room, INDENT / 2 * bool(entry.recap))
        rows.append(Row(left, lines, entry.reason))
    return tuple(rows)


def _lines(box: Box, room: float, indent: float) -> tuple[Line, ...]:
    # Half an em is kept for the larger brackets of a broken line.
    first, *rest = [box] if extent(box).width <= room - indent else break_lines(box, room - indent - 0.5)
    is_relation = [piece.parts[0].text in RELATIONS.values() for piece in rest]
    indents = [INDENT / 2 if relation else indent + INDENT for relation in is_relation]
    return (Line(first, indent), *map(Line, rest, indents))


def _row_height(step: Row, scale: float, page: Page) -> float:
    boxes = [line.box for line in step.lines]
    boxes[0] = row(step.left, boxes[0]) if step.left else boxes[0]
    first, *rest = (scale * max(extent(box).height, LINE) for box in boxes)
    reason = REASON_SIZE * prose_height(step.reason, page.reason / REASON_SIZE)
    return max(first, reason) + sum(rest) + _LINE_GAP * len(rest) + _ROW_GAP


def _height(blocks: Sequence[Chain | Paragraph], page: Page) -> float:
    return sum(
        _BLOCK_GAP + sum(_row_height(step, block.scale, page) for step in block.rows)
        if isinstance(block, Chain)
        else _BLOCK_GAP + _ROW_GAP / 2 + prose_height(block.words, page.width)
        for block in blocks
    )


def _split(items: list[_Item], page: Page) -> list[list[_Item]]:
    """The fewest frames, and then as evenly filled as can be, so that no last step stands alone."""
    known: dict[tuple[int, int], float] = {}

    def height(start: int, stop: int) -> float:
        if (start, stop) not in known:
            known[start, stop] = _height([block for _, block in _blocks(items[start:stop], page)], page)
        return known[start, stop]

    def fill(limit: float) -> list[int]:
        cuts = [0]
        for stop in range(2, len(items) + 1):
            if height(cuts[-1], stop) > limit:
                # A sentence that introduces a step goes with it.
                before = items[stop - 2]
                leads = isinstance(before, Paragraph) and not before.is_remark and stop - 2 > cuts[-1]
                cuts.append(stop - 2 if leads and height(stop - 2, stop) <= limit else stop - 1)
        return cuts

    cuts = fill(page.height)
    if len(cuts) > 1:
        tries = (fill(page.height * share) for share in (0.6, 0.7, 0.8, 0.9))
        cuts = next((even for even in tries if len(even) == len(cuts)), cuts)
    return [items[start:stop] for start, stop in zip(cuts, [*cuts[1:], len(items)], strict=True)]


def _revealed(items: list[_Item], page: Page) -> tuple[Chain | Paragraph, ...]:
    """One step a reveal. A sentence comes with the step that it introduces, and a remark on its own."""
    blocks: list[Chain | Paragraph] = []
    reveal, shown = 1, False
    for entries, block in _blocks(items, page):
        if isinstance(block, Paragraph):
            reveal, shown = reveal + shown, False
            blocks.append(replace(block, reveal=reveal))
            continue
        waits = [shown and not entries[0].at_once, *(not entry.at_once for entry in entries[1:])]
        reveals = list(accumulate(waits, initial=reveal))[1:]
        rows = tuple(replace(step, reveal=when) for step, when in zip(block.rows, reveals, strict=True))
        reveal, shown = reveals[-1], shown or not all(entry.at_once for entry in entries)
        blocks.append(replace(block, rows=rows))
    return tuple(blocks)
