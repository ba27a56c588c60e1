"""Breaking a long formula into lines, before a relation, a plus or a minus, and outside brackets if possible."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from symreg.notation.printing.boxes import FENCES, SCRIPTS, Box, is_tall, leading, row
from symreg.slides.metrics import extent

INDENT = 2.0
_COSTS = {**dict.fromkeys("=≠<≤>≥≻⪰←", 1.0), "+": 2.0, "−": 2.0, "⊙": 3.0}
_PER_BRACKET = 2.5
_SHARES = (1.0, 0.9, 0.8, 0.7)  # of the room to aim at, since brackets and blanks grow when they are cut
_OVERFLOW = 1000.0


class _Place(NamedTuple):
    sign: Box | None
    offset: float
    cost: float


def break_lines(box: Box, room: float) -> list[Box]:
    """Lines no wider than `room`, less INDENT after the first, as far as there are places to break."""
    total = extent(box).width
    if total <= room:
        return [box]
    for share in _SHARES:
        lines = _broken(box, total, room * share)
        if all(extent(line).width + INDENT * bool(count) <= room for count, line in enumerate(lines)):
            break
    return lines


def _broken(box: Box, total: float, room: float) -> list[Box]:
    places = [_Place(None, 0, 0), *(place for place in _places(box, 0, 0) if place.offset), _Place(None, total, 0)]
    best: list[tuple[float, tuple[int, ...]]] = [(0, ())]
    for end in places[1:]:
        options: list[tuple[float, tuple[int, ...]]] = []
        for count in reversed(range(len(best))):
            start = places[count]
            spare = room - INDENT * bool(count) - (end.offset - start.offset)
            if spare < 0 and options:
                break
            badness = -spare * _OVERFLOW if spare < 0 else (spare / room) ** 2
            options.append((best[count][0] + badness + end.cost, (*best[count][1], id(end.sign))))
        best.append(min(options))
    return _cut(box, set(best[-1][1]))


def _places(box: Box, offset: float, depth: int) -> Iterator[_Place]:
    if box.kind == "sign" and box.text in _COSTS:
        yield _Place(box, offset, _COSTS[box.text] + _PER_BRACKET * depth)
    elif box.kind == "fence" and box.text != "at":
        yield from _places(box.parts[0], offset + (0.95 if is_tall(box) else 0.5), depth + 1)
    elif box.kind in SCRIPTS:
        yield from _places(box.parts[0], offset, depth + 1)
    elif box.kind in ("row", "tight", "mark", "blank"):
        for part in box.parts:
            yield from _places(part, offset, depth)
            offset += extent(part).width


def _cut(box: Box, signs: set[int]) -> list[Box]:
    """The box in pieces, a new one starting at each of the signs. Marks go on in every piece."""
    if box.kind in ("row", "tight"):
        lines: list[list[Box]] = [[]]
        for part in box.parts:
            first, *rest = _cut(part, signs)
            if id(leading(part)) in signs:
                lines.append([])
            lines[-1].append(first)
            lines += [[piece] for piece in rest]
        return [box._replace(parts=tuple(line)) for line in lines if line]
    pieces = _cut(box.parts[0], signs) if box.parts else []
    if len(pieces) < 2:
        return [box]
    if box.kind == "fence":
        left, right = FENCES[box.text]
        first, *middle, final = pieces
        return [Box("row", "", (Box("open", left), first)), *middle, Box("row", "", (final, Box("close", right)))]
    if box.kind in SCRIPTS:
        return [*pieces[:-1], _with_scripts(pieces[-1], box)]
    return [_marked(piece, box) for piece in pieces]


def has_half_bracket(box: Box) -> bool:
    return box.kind in ("open", "close") or any(map(has_half_bracket, box.parts))


def _marked(piece: Box, mark: Box) -> Box:
    """Term by term, without half brackets, so that each mark holds a whole formula."""
    marked: list[Box] = []
    parts = _flattened(piece)
    for stays_out, group in groupby(parts, lambda part: part.text in (*_COSTS, ",") or has_half_bracket(part)):
        run = list(group)
        parts = parts[len(run) :]
        is_cut_short = bool(parts) and parts[0].kind == "open"  # as a ∇ or a log, whose argument begins there
        marked += run if stays_out or is_cut_short else [mark._replace(parts=(row(*run),))]
    return Box("row", "", tuple(marked))


def _is_open(box: Box) -> bool:
    return box.kind == "row" or (box.kind == "tight" and has_half_bracket(box))


def _flattened(box: Box) -> list[Box]:
    return [inner for part in box.parts for inner in _flattened(part)] if _is_open(box) else [box]


def _with_scripts(piece: Box, scripted: Box) -> Box:
    """The scripts of a bracket that was cut go on its closing half."""
    if piece.kind == "row":
        return piece._replace(parts=(*piece.parts[:-1], _with_scripts(piece.parts[-1], scripted)))
    return scripted._replace(parts=(piece, *scripted.parts[1:]))
