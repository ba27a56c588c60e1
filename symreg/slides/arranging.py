"""Fitting the steps of a lecture onto frames."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, pairwise, product

from symreg.derivation.steps import Role, Step
from symreg.errors import LimitError
from symreg.expr import Expr
from symreg.notation.printing.boxes import Box, leading, row, sign
from symreg.notation.printing.statements import RELATIONS, layout
from symreg.slides.breaking import INDENT, break_lines, has_half_bracket
from symreg.slides.deck import GUTTER, REASON_SIZE, Chain, Frame, Line, Page, Paragraph, Row
from symreg.slides.lecture import Choice, Lecture, Remark, Sentence, Topic, heads
from symreg.slides.metrics import LINE, Words, extent, prose_height
from symreg.verify.judgement import Verdict

# What each blemish costs, where one more line costs 1.
_SCALES = {1.0: 0.0, 0.9: 1.4, 0.8: 5.0, 0.7: 12.0, 0.6: 30.0, 0.5: 60.0}
_UNALIGNED = 0.5
_CUT_BRACKET = 1.3
_LARGE = 1.4

_SHORT = 0.36  # of a frame
_HEADING = 2.9
_ROW_GAP = 0.75
_LINE_GAP = 0.45
_BLOCK_GAP = 0.35


@dataclass(frozen=True)
class _Entry:
    """A row before its lines are broken."""

    left: Box | None
    right: Box
    reason: Words
    joins: bool = False  # it belongs to the chain above it
    at_once: bool = False  # it appears together with what is above it
    is_large: bool = False
    recap: "_Entry | None" = None  # where its chain had got to, for the top of a new frame


_Item = _Entry | Paragraph


def arrange(lecture: Lecture, page: Page, *, blanks: bool, paged: bool) -> tuple[Frame, ...]:
    """One frame for each topic. If `paged`, as many as it needs, and a short one may share the frame before."""
    frames: list[tuple[Topic, list[_Item]]] = []
    for topic, items in _topics(lecture, blanks):
        parts = _split(items, page) if paged else [items]
        shared = [*frames[-1][1], Paragraph((topic.title,), style="heading"), *items] if frames else []
        if paged and shared and not topic.new_frame and _can_share(frames[-1][1], items, shared, page):
            frames[-1] = frames[-1][0], shared
        else:
            suffixes = [f" ({count} of {len(parts)})" * (len(parts) > 1) for count in range(1, len(parts) + 1)]
            titled = [replace(topic, title=topic.title + suffix) for suffix in suffixes]
            frames += zip(titled, parts, strict=True)
    return tuple(Frame(topic.title, _revealed(items, page), topic.new_page) for topic, items in frames)


def _can_share(first: list[_Item], second: list[_Item], both: list[_Item], page: Page) -> bool:
    is_short = min(_room_for(first, page), _room_for(second, page)) < page.height * _SHORT
    return is_short and _room_for(both, page) <= page.height


def words(sentence: Sentence) -> Words:
    return tuple(part if isinstance(part, str) else layout(part) for part in sentence)


def _topics(lecture: Lecture, blanks: bool) -> Iterator[tuple[Topic, list[_Item]]]:
    starts = heads(lecture.steps)
    equation: Step | None = None  # what the next arrow goes on from
    for topic in lecture.topics:
        items: list[_Item] = []
        for before, item in pairwise((None, *topic.items)):
            if isinstance(item, Step):
                entry = replace(
                    _entry(item, blanks), recap=_recap(item, starts.get(id(item)), equation), is_large=topic.large
                )
                items.append(replace(entry, joins=isinstance(before, Step) and _goes_on(item, before)))
                equation = item if item.role in (Role.IMPOSED, Role.FOLLOWS) else equation
            elif isinstance(item, Choice):
                label = Box("text", f"({item.label}) ")
                items.append(_Entry(label, layout(item.value), words(item.note), isinstance(before, Choice), True))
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


def _entry(step: Step, blanks: bool) -> _Entry:
    left, right = layout(step.lhs, step.changed), layout(step.rhs, step.changed)
    hides = blanks and step.verdict is not None and step.role is not Role.IMPOSED
    if hides and not (_has_mark(right) or (step.role is not Role.CONTINUES and _has_mark(left))):
        right = Box("mark", "", (right,))
    left, right = (_outer_marks(side, "blank" if hides else "mark") for side in (left, right))
    reason = words(step.why)
    if step.verdict not in (None, Verdict.PROVED):
        reason += (f" (not proved: {step.verdict})",)
    if step.role is Role.CONTINUES:
        return _Entry(None, row(_relation(step), right), reason)
    if step.role in (Role.IMPOSED, Role.FOLLOWS):
        return _Entry(sign("⟹") if step.role is Role.FOLLOWS else None, row(left, _relation(step), right), reason)
    return _Entry(left, row(_relation(step), right), reason, at_once=not step.why and not step.verdict)


def _recap(step: Step, head: Expr | None, equation: Step | None) -> _Entry | None:
    if step.role is Role.CONTINUES and head:
        return _Entry(layout(head), row(sign("="), layout(step.lhs)), ("so far",))
    if step.role is Role.CONTINUES:
        return _Entry(None, layout(step.lhs), ())
    if step.role is Role.FOLLOWS and equation:
        return _Entry(None, row(layout(equation.lhs), _relation(equation), layout(equation.rhs)), ("so far",))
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


def _chains(items: Sequence[_Item], recap: bool = True) -> list[list[_Entry] | Paragraph]:
    """Entries grouped into chains. One that would open with a bare = first says where it had got to."""
    groups: list[list[_Entry] | Paragraph] = []
    for item in items:
        if isinstance(item, Paragraph):
            groups.append(item)
        elif item.joins and groups and isinstance(groups[-1], list):
            groups[-1].append(item)
        else:
            groups.append([item.recap, item] if item.recap and recap and not _is_in_sight(item, groups) else [item])
    return groups


def _is_in_sight(entry: _Entry, above: list[list[_Entry] | Paragraph]) -> bool:
    """Whether only a sentence stands between an arrow and the equation that it goes on from."""
    return entry.left is not None and len(above) > 1 and isinstance(above[-1], Paragraph)


def _blocks(items: Sequence[_Item], page: Page) -> list[tuple[list[_Entry], Chain | Paragraph]]:
    for recap in (True, False):
        groups = _chains(items, recap)
        blocks = [([], group) if isinstance(group, Paragraph) else (group, _fit(group, page)) for group in groups]
        if len(items) > 1 or _height([block for _, block in blocks], page) <= page.height:
            break
    return blocks


def _fit(entries: list[_Entry], page: Page) -> Chain:
    """The tidiest way in which no line is too wide and no step too tall: few breaks, full size, aligned."""
    room = page.width - (page.reason + GUTTER) * any(entry.reason for entry in entries)
    if entries[0].is_large and not entries[1:]:
        rows = _rows(entries, room / _LARGE, True)
        if len(rows[0].lines) == 1 and (_margin(rows) + extent(rows[0].lines[0].box).width) * _LARGE <= room:
            return Chain(rows, _LARGE)
    best: tuple[float, Chain] | None = None
    for scale, aligned in product(_SCALES, (True, False)):
        cost = _SCALES[scale] + _UNALIGNED * (not aligned)
        if best and best[0] <= cost:
            break
        rows = _rows(entries, room / scale, aligned)
        widest = _margin(rows) + max(line.indent + extent(line.box).width for row in rows for line in row.lines)
        if widest * scale <= room and all(_row_height(row, scale, page) <= page.height - _BLOCK_GAP for row in rows):
            cost += sum(1 + _CUT_BRACKET * has_half_bracket(line.box) for row in rows for line in row.lines[1:])
            best = best if best and best[0] <= cost else (cost, Chain(rows, scale))
    if best is None:
        raise LimitError("a step is too large for a slide, even in type of half the size: give a part of it a name")
    return best[1]


def _margin(rows: Sequence[_Entry | Row]) -> float:
    return max((extent(row.left).width for row in rows if row.left), default=0.0)


def _rows(entries: list[_Entry], room: float, aligned: bool) -> tuple[Row, ...]:
    """Unless `aligned`, a left side starts its line like anything else."""
    margin = _margin(entries) * aligned
    rows = []
    for entry in entries:
        box = entry.right if aligned or not entry.left else row(entry.left, entry.right)
        hangs = (
            entry.recap is not None
            and not entry.left
            and not (aligned and entries[0].left and leading(entries[0].right).kind == "sign")
        )
        rows.append(Row(entry.left if aligned else None, _lines(box, room - margin, INDENT / 2 * hangs), entry.reason))
    return tuple(rows)


def _lines(box: Box, room: float, indent: float) -> tuple[Line, ...]:
    # Half an em is kept for the larger brackets of a broken line.
    first, *rest = [box] if extent(box).width <= room - indent else break_lines(box, max(room - indent - 0.5, 1))
    indents = [INDENT / 2 if leading(piece).text in RELATIONS.values() else indent + INDENT for piece in rest]
    return (Line(first, indent), *map(Line, rest, indents))


def _row_height(step: Row, scale: float, page: Page) -> float:
    boxes = [line.box for line in step.lines]
    boxes[0] = row(step.left, boxes[0]) if step.left else boxes[0]
    first, *rest = (scale * max(extent(box).height, LINE) for box in boxes)
    reason = REASON_SIZE * prose_height(step.reason, page.reason / REASON_SIZE)
    return max(first, reason) + sum(rest) + _LINE_GAP * len(rest) + _ROW_GAP


def _height(blocks: Sequence[Chain | Paragraph], page: Page) -> float:
    return sum(
        _BLOCK_GAP + 2 * (block.scale > 1) + sum(_row_height(step, block.scale, page) for step in block.rows)
        if isinstance(block, Chain)
        else _HEADING
        if block.style == "heading"
        else _BLOCK_GAP + _ROW_GAP / 2 + prose_height(block.words, page.width)
        for block in blocks
    )


def _room_for(items: Sequence[_Item], page: Page) -> float:
    return _height([block for _, block in _blocks(items, page)], page)


def _split(items: list[_Item], page: Page) -> list[list[_Item]]:
    """The fewest frames, and then as evenly filled as can be, so that no last step stands alone."""
    known: dict[tuple[int, int], float] = {}

    def height(start: int, stop: int) -> float:
        if (start, stop) not in known:
            known[start, stop] = _room_for(items[start:stop], page)
        return known[start, stop]

    def fill(limit: float) -> list[int]:
        cuts = [0]
        for stop in range(2, len(items) + 1):
            if height(cuts[-1], stop) > limit:
                # A sentence that introduces a step goes with it.
                before = items[stop - 2]
                leads = isinstance(before, Paragraph) and before.style == "text" and stop - 2 > cuts[-1]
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
            reveal, shown = reveal + (shown or block.style == "heading"), False
            blocks.append(replace(block, reveal=reveal))
            continue
        waits = [shown and not entries[0].at_once, *(not entry.at_once for entry in entries[1:])]
        reveals = list(accumulate(waits, initial=reveal))[1:]
        rows = tuple(replace(step, reveal=when) for step, when in zip(block.rows, reveals, strict=True))
        reveal, shown = reveals[-1], shown or not all(entry.at_once for entry in entries)
        blocks.append(replace(block, rows=rows))
    return tuple(blocks)
