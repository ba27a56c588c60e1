"""Fitting the steps of a lecture onto frames."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, product

from symreg.errors import LimitError
from symreg.notation.printing.boxes import Box, leading, row
from symreg.notation.printing.statements import RELATIONS
from symreg.slides.breaking import INDENT, break_lines, has_half_bracket
from symreg.slides.deck import GUTTER, REASON_SIZE, Chain, Frame, Line, Page, Paragraph, Row
from symreg.slides.entries import Entry, Piece, pieces_by_topic
from symreg.slides.lecture import Lecture, Topic
from symreg.slides.metrics import LINE, extent, prose_height

# What each blemish costs, where one more line costs 1.
_SCALES = {1.0: 0.0, 0.9: 1.4, 0.8: 5.0, 0.7: 12.0, 0.6: 30.0, 0.5: 60.0}
_UNALIGNED = 0.5
_CUT_BRACKET = 1.3
_LARGE = 1.4

_SHORT = 0.36  # of a frame
_HEADING = 2.9
_TITLE_SIZE = 1.45
_ROW_GAP = 0.75
_LINE_GAP = 0.45
_BLOCK_GAP = 0.35


def arrange(lecture: Lecture, page: Page, *, blanks: bool, paged: bool) -> tuple[Frame, ...]:
    """One frame for each topic. If `paged`, as many as it needs, and a short one may share the frame before."""
    frames: list[tuple[Topic, list[Piece]]] = []
    for topic, items in pieces_by_topic(lecture, blanks):
        parts = _split(items, _under(topic.title, page)) if paged else [items]
        shared = [*frames[-1][1], Paragraph((topic.title,), style="heading"), *items] if frames else []
        if (
            paged
            and shared
            and not topic.new_frame
            and _can_share(frames[-1][1], items, shared, _under(frames[-1][0].title, page))
        ):
            frames[-1] = frames[-1][0], shared
        else:
            suffixes = [f" ({count} of {len(parts)})" * (len(parts) > 1) for count in range(1, len(parts) + 1)]
            titled = [replace(topic, title=topic.title + suffix) for suffix in suffixes]
            frames += zip(titled, parts, strict=True)
    return tuple(Frame(topic.title, _revealed(items, page), topic.new_page) for topic, items in frames)


def _under(title: str, page: Page) -> Page:
    """The room that a title leaves, if it takes more than one line."""
    height = prose_height((f"{title} (1 of 2)",), page.width / _TITLE_SIZE)
    return page._replace(height=page.height - (height - LINE) * _TITLE_SIZE)


def _can_share(first: list[Piece], second: list[Piece], both: list[Piece], page: Page) -> bool:
    is_short = min(_room_for(first, page), _room_for(second, page)) < page.height * _SHORT
    return is_short and _room_for(both, page) <= page.height


def _chains(items: Sequence[Piece], recap: bool = True) -> list[list[Entry] | Paragraph]:
    """Entries grouped into chains. One that would open with a bare = first says where it had got to."""
    groups: list[list[Entry] | Paragraph] = []
    for item in items:
        if isinstance(item, Paragraph):
            groups.append(item)
        elif item.joins and groups and isinstance(groups[-1], list):
            groups[-1].append(item)
        else:
            groups.append([item.recap, item] if item.recap and recap and not _is_in_sight(item, groups) else [item])
    return groups


def _is_in_sight(entry: Entry, above: list[list[Entry] | Paragraph]) -> bool:
    """Whether only a sentence stands between an arrow and the equation that it goes on from."""
    return entry.left is not None and len(above) > 1 and isinstance(above[-1], Paragraph)


def _blocks(items: Sequence[Piece], page: Page) -> list[tuple[list[Entry], Chain | Paragraph]]:
    blocks: list[tuple[list[Entry], Chain | Paragraph]] = []
    for recap in (True, False):
        groups = _chains(items, recap)
        blocks = [([], group) if isinstance(group, Paragraph) else (group, _fit(group, page)) for group in groups]
        if len(items) > 1 or _height([block for _, block in blocks], page) <= page.height:
            break
    return blocks


def _fit(entries: list[Entry], page: Page) -> Chain:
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


def _margin(rows: Sequence[Entry | Row]) -> float:
    return max((extent(row.left).width for row in rows if row.left), default=0.0)


def _rows(entries: list[Entry], room: float, aligned: bool) -> tuple[Row, ...]:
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


def _room_for(items: Sequence[Piece], page: Page) -> float:
    return _height([block for _, block in _blocks(items, page)], page)


def _split(items: list[Piece], page: Page) -> list[list[Piece]]:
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


def _revealed(items: list[Piece], page: Page) -> tuple[Chain | Paragraph, ...]:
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
