"""Fitting the steps of a lecture onto frames."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from symreg.slides.deck import Chain, Frame, Grid, Page, Paragraph
from symreg.slides.entries import Entry, Piece, pieces_by_topic, words
from symreg.slides.fitting import Fitter
from symreg.slides.lecture import Lecture, Topic
from symreg.slides.metrics import LINE, prose_height
from symreg.slides.words import Words

_SHORT = 0.36  # of a frame
_HEADING = 2.9
_TITLE_SIZE = 1.45
_PARAGRAPH_GAP = 0.75

_GRID_LINE = 1.5

_Block = tuple[list[Entry], Chain | Paragraph | Grid]
_Group = list[Entry] | Paragraph | Grid


def arrange(lecture: Lecture, page: Page, *, blanks: bool, paged: bool) -> tuple[Frame, ...]:
    """One frame for each topic. If `paged`, as many as it needs, and a short one may share the frame before."""
    fitter = Fitter(page)
    frames: list[tuple[Topic, list[Piece], _Room]] = []
    for topic, items in pieces_by_topic(lecture, blanks):
        is_open = paged and frames and not (topic.is_aside or frames[-1][0].is_aside)
        shared = _shared(frames[-1][1], topic, items, frames[-1][2]) if is_open else None
        if shared:
            frames[-1] = frames[-1][0], shared, frames[-1][2]
            continue
        room = _Room(fitter, _height_under(words(topic.title), page))
        parts = _split(items, room) if paged else [items]
        for count, part in enumerate(parts, 1):
            title = (*topic.title, f" ({count} of {len(parts)})") if parts[1:] else topic.title
            frames.append((replace(topic, title=title), part, room))
    return tuple(
        Frame(words(topic.title), _revealed(room.blocks(items)), topic.new_page, topic.is_aside)
        for topic, items, room in frames
    )


class _Room(NamedTuple):
    """The body of a frame."""

    fitter: Fitter
    height: float

    def blocks(self, items: Sequence[Piece]) -> list[_Block]:
        """A step that fills a frame by itself goes without the line before it."""
        blocks = self._fitted(_chains(items))
        return blocks if items[1:] or self._total(blocks) <= self.height else self._fitted(_chains(items, recap=False))

    def needed_by(self, items: Sequence[Piece]) -> float:
        return self._total(self.blocks(items))

    def _fitted(self, groups: list[_Group]) -> list[_Block]:
        return [(g, self.fitter.fit(g, self.height)) if isinstance(g, list) else ([], g) for g in groups]

    def _total(self, blocks: list[_Block]) -> float:
        return sum(block.height if isinstance(block, Chain) else self._prose(block) for _, block in blocks)

    def _prose(self, paragraph: Paragraph | Grid) -> float:
        if isinstance(paragraph, Grid):
            return 2 * _PARAGRAPH_GAP + _GRID_LINE * len(paragraph.rows)
        if paragraph.style == "heading":
            return _HEADING
        return _PARAGRAPH_GAP + prose_height(paragraph.words, self.fitter.page.width)


def _height_under(title: Words, page: Page) -> float:
    """Less than the page's, if the title takes more than one line."""
    return page.height - (prose_height((*title, " (1 of 2)"), page.width / _TITLE_SIZE) - LINE) * _TITLE_SIZE


def _shared(above: list[Piece], topic: Topic, items: list[Piece], room: _Room) -> list[Piece] | None:
    """The frame with a further topic on it, if one of the two is short and both fit."""
    both = [*above, Paragraph(words(topic.title), style="heading"), *items]
    if topic.new_frame or min(room.needed_by(above), room.needed_by(items)) > room.height * _SHORT:
        return None
    return both if room.needed_by(both) <= room.height else None


def _chains(items: Sequence[Piece], recap: bool = True) -> list[_Group]:
    """Entries grouped into chains. One that would open with a bare = first says where it had got to."""
    groups: list[_Group] = []
    for item in items:
        if not isinstance(item, Entry):
            groups.append(item)
        elif item.joins and groups and isinstance(groups[-1], list):
            groups[-1].append(item)
        else:
            groups.append([item.recap, item] if item.recap and recap and not _is_in_sight(item, groups) else [item])
    return groups


def _is_in_sight(entry: Entry, above: list[_Group]) -> bool:
    """Whether only a sentence stands between an arrow and the equation that it goes on from."""
    return entry.left is not None and len(above) > 1 and isinstance(above[-1], Paragraph)


def _split(items: list[Piece], room: _Room) -> list[list[Piece]]:
    """The fewest frames, and then as evenly filled as can be, so that no last step stands alone."""
    known: dict[tuple[int, int], float] = {}

    def height(start: int, stop: int) -> float:
        if (start, stop) not in known:
            known[start, stop] = room.needed_by(items[start:stop])
        return known[start, stop]

    def fill(limit: float) -> list[int]:
        cuts = [0]
        for stop in range(2, len(items) + 1):
            if height(cuts[-1], stop) > limit:
                cut = stop - 1
                while cut - 1 > cuts[-1] and _belong_together(items[cut - 1], items[cut]):
                    if height(cut - 1, stop) > room.height:
                        break
                    cut -= 1
                cuts.append(cut)
        return cuts

    cuts = fill(room.height)
    if len(cuts) > 1:
        tries = (fill(room.height * share) for share in (0.6, 0.7, 0.8, 0.9))
        cuts = next((even for even in tries if len(even) == len(cuts)), cuts)
    return [items[start:stop] for start, stop in zip(cuts, [*cuts[1:], len(items)], strict=True)]


def _belong_together(first: Piece, second: Piece) -> bool:
    """A sentence and the step that it introduces, or two choices of one question."""
    if isinstance(first, Paragraph):
        return first.leads
    return isinstance(second, Entry) and second.joins and second.left is not None and second.left.kind == "text"


def _revealed(fitted: list[_Block]) -> tuple[Chain | Paragraph | Grid, ...]:
    """One step a reveal. A sentence comes with the step that it introduces, and a remark on its own."""
    blocks: list[Chain | Paragraph | Grid] = []
    reveal, shown = 1, False
    for entries, block in fitted:
        if not isinstance(block, Chain):
            reveal, shown = reveal + (shown or (isinstance(block, Paragraph) and block.style == "heading")), False
            blocks.append(replace(block, reveal=reveal))
            continue
        waits = [shown and not entries[0].at_once, *(not entry.at_once for entry in entries[1:])]
        reveals = list(accumulate(waits, initial=reveal))[1:]
        rows = tuple(replace(step, reveal=when) for step, when in zip(block.rows, reveals, strict=True))
        reveal, shown = reveals[-1], shown or not all(entry.at_once for entry in entries)
        blocks.append(replace(block, rows=rows))
    return tuple(blocks)
