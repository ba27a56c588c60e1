"""Folding what stands on top of each other into one box: tall brackets, accents, fractions, roots and bars.

Every typesetter paints the parts of such a thing one after another, so they are looked for among neighbours in
the order of painting. Their positions then have to agree.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise, takewhile

from symreg.documents.source.pdf.boxes import (
    AXIS,
    BARS,
    BIG_OPERATORS,
    CLOSERS,
    DOTS,
    GAP,
    OPENERS,
    SMALLER,
    TINY,
    UNKNOWN,
    Box,
    Face,
    Rule,
    centred_start,
    joined,
    spelling,
    split_at_gaps,
    words,
)
from symreg.documents.source.pdf.boxes import letters_as_math as as_math
from symreg.documents.source.pdf.lines import one_formula
from symreg.documents.source.pdf.matrices import laid_out
from symreg.documents.source.pdf.sizes import resize

_ACCENTS = {"hat": "ˆ^\u0302", "bar": "¯ˉ‾\u0304\u0305", "tilde": "˜~\u0303", "vec": "\u20d7", "dot": "˙\u0307"}
_ACCENTS |= {"ddot": "¨\u0308", "check": "ˇ\u030c", "acute": "´\u0301", "grave": "`\u0300"}
_ACCENT_OF = {mark: name for name, marks in _ACCENTS.items() for mark in marks}
_PIECES = (*OPENERS, *CLOSERS, *BARS, "√", ".", UNKNOWN)
# Signs that TeX makes of two glyphs which overlap.
_LIGATURES = {("=", "⇒"): "⟹", ("⇐", "⇒"): "⟺", ("⇐", "="): "⟸", ("-", "→"): "⟶", ("←", "-"): "⟵"}
_LIGATURES |= {("-", "-"): "-", ("↦", "→"): "↦", ("∈", "/"): "∉", ("/", "∈"): "∉"}
_LIGATURES |= dict.fromkeys((("\u0338", "="), ("=", "\u0338"), ("/", "="), ("=", "/")), "≠")
_MOST_PARTS = 200
_LONGEST_OVERPRINT = 12  # glyphs
_BRACES = ("⏟", "⏞")


def stacked(glyphs: list[Box], rules: Sequence[Rule]) -> list[Box]:
    boxes = list(_with_tall_brackets(_without_overprints(glyphs)))
    resize(boxes)
    boxes = _with_accents(_with_reasons(_with_ligatures(boxes)))
    for rule in sorted(rules, key=lambda rule: (round(rule.right - rule.left, 1), rule.y)):
        if not _fold_root(boxes, rule, rules):
            _fold(boxes, rule)
    for sign in boxes:
        if sign.text == "√" and any(_may_be_bar(rule, sign) for rule in rules):
            sign.text = UNKNOWN  # without its bar, it would be the root of the first factor alone
    return _without_braces(boxes)


def _without_overprints(glyphs: list[Box]) -> list[Box]:
    """For want of a bold font, \\pmb paints a formula three times, a little apart."""
    found: list[Box] = []
    for box in glyphs:
        bold = rf"\boldsymbol{{{box.text}}}"
        same = (each for each in found[-_LONGEST_OVERPRINT:] if each.text in (box.text, bold))
        first = next((each for each in same if abs(each.left - box.left) + abs(each.y - box.y) < 0.09 * box.size), None)
        if not first:
            found.append(box)
        elif first.text.isalpha() and first.face is Face.MATH:
            first.text = bold
    return found


def _with_tall_brackets(glyphs: list[Box]) -> Iterator[Box]:
    for place, group in groupby(glyphs, lambda box: box.text in _PIECES and (round(box.left, 1), round(box.right, 1))):
        pieces = list(group)
        if not (place and pieces[1:]):
            yield from pieces
            continue
        text = next((box.text for box in pieces if box.text != UNKNOWN), UNKNOWN)
        text = "⋮" if text == "." else text
        size, top, bottom = pieces[0].size, max(box.top for box in pieces), min(box.bottom for box in pieces)
        yield replace(joined(text, pieces, (top + bottom) / 2 - AXIS * size, size), is_loose=True)


def _with_reasons(boxes: list[Box]) -> list[Box]:
    """Small type that is centred above a relation sign is a reason. TeX paints it just before the sign."""
    found: list[Box] = []
    for box in boxes:
        if box.text in "=≤≥≈∼∝→⟶⇒⟹⟺":
            above = (
                each.size < SMALLER * box.size and 0.4 < (each.y - box.y) / box.size < 1 for each in reversed(found)
            )
            run = found[len(found) - sum(takewhile(bool, above)) :]
            reason = centred_start(run[::-1], box.middle, 0.35 * box.size)[::-1]
            if text := spelling(reason).replace("△", "Δ"):
                del found[-len(reason) :]
                is_word = text.replace(".", "").isalpha() and len(text) > 1
                box.reason = rf"\text{{{text}}}" if is_word else text if text in "?!" or text.isalpha() else ""
                box.reason = box.reason.replace("Δ", r"\Delta")  # only so is it known as the sign of a definition
        found.append(box)
    return found


def _with_ligatures(boxes: list[Box]) -> list[Box]:
    found: list[Box] = []
    for box in boxes:
        last = found[-1] if found else box
        sign = _LIGATURES.get((last.text, box.text)) if found else None
        if (
            sign
            and abs(box.y - last.y) < 1
            and (box.left < last.right - 0.1 * box.size or {"\u0338", "↦"} & {last.text, box.text})
        ):
            found[-1] = joined(sign, (last, box), last.y, last.size)
        elif dots := _as_dots((*found[-2:], box)):
            found[-2:] = [dots]
        else:
            found.append(box)
    return found


def _as_dots(boxes: Sequence[Box]) -> Box | None:
    """Three stops in a row, or going down to the right."""
    if len(boxes) < 3 or not all(box.text == boxes[0].text in ".·" for box in boxes):
        return None
    size = boxes[0].size
    if all(box.y == boxes[0].y for box in boxes):
        return joined(r"\dots", boxes, boxes[0].y, size)
    if all(0 < a.y - b.y < size / 2 and 0 < b.left - a.left < size / 2 for a, b in pairwise(boxes)):
        return replace(joined("⋱", boxes, boxes[1].y, size), is_loose=True)
    return None


def _with_accents(boxes: list[Box]) -> list[Box]:
    """An accent on no letter stays as it is, and no formula may hold it."""
    for mark in sorted((box for box in boxes if box.text in _ACCENT_OF), key=lambda mark: mark.y):
        at = next(at for at, box in enumerate(boxes) if box is mark)
        size = mark.size
        # A mark without a width is drawn to the left of its origin.
        left, right = (mark.left, mark.right) if mark.right > mark.left else (mark.left - size / 2, mark.left)
        near = [box for box in boxes[max(at - 4, 0) : at + 5] if box.text not in _ACCENT_OF]
        near = [box for box in near if -0.15 < (mark.y - box.y) / size < 0.6 and box.size > 0.85 * size]
        shares = [(min(right, box.right) - max(left, box.left), box) for box in near]
        most = max((share for share, _ in shares), default=0)
        is_wide = right - left > 0.62 * size
        under = [
            box for share, box in shares if share > 0.1 * size and (share == most or (is_wide and share > most / 2))
        ]
        if not under:
            continue
        name, base = _ACCENT_OF[mark.text], under[0]
        if base.is_text_letter and name not in ("hat", "bar", "tilde", "vec", "dot"):
            made = base  # of a word in another language
        else:
            made = joined(rf"\{name}{{{' '.join(as_math([box]) for box in under)}}}", under, base.y, base.size)
        boxes = [made if box is base else box for box in boxes if box is base or not _is_among(box, (mark, *under))]
    return boxes


def _is_among(box: Box, others: Sequence[Box]) -> bool:
    return any(box is other for other in others)


def _may_be_bar(rule: Rule, sign: Box) -> bool:
    return -0.2 < (rule.left - sign.right) / sign.size < 0.06 and -0.5 < (rule.y - sign.y) / sign.size < 3


def _fold_root(boxes: list[Box], rule: Rule, rules: Sequence[Rule]) -> bool:
    """Whether `rule` is the bar of a root. What it covers is painted right after the sign or right before it."""
    at = next((at for at, box in enumerate(boxes) if box.text == "√" and _may_be_bar(rule, box)), None)
    if at is None:
        return False
    sign = boxes[at]
    spanning = [other for other in rules if other.left < rule.left + 0.1 and rule.right < other.right + 0.1]
    if any(other.left > sign.middle and 0 < other.y - rule.y < 0.9 * sign.size for other in spanning):
        return False  # a line over the first letters, just under the bar
    # The denominator is painted next, and may stand right under a root in the numerator.
    floors = (other.y for other in spanning if other.left < sign.middle and other.y < rule.y)
    floor = max((rule.y - 4 * sign.size, *floors))

    def is_under(box: Box) -> bool:
        return _is_within(box, rule) and floor < box.y < rule.y

    after, before = (list(takewhile(is_under, side)) for side in (boxes[at + 1 :], boxes[:at][::-1]))
    parts = after or before[::-1]
    is_covered = bool(parts) and rule.right - max(box.right for box in parts) <= 0.45 * sign.size
    if not is_covered or rule.y - max(box.top for box in parts) > 0.9 * sign.size:
        return False  # it may belong to the row above
    inside = laid_out(parts)
    made = joined(rf"\sqrt{{{one_formula(inside)}}}", parts, inside[0][0].y, inside[0][0].size)
    made.left, made.right = sign.left, rule.right
    start = at if after else at - len(parts)
    boxes[start : start + len(parts) + 1] = [made]
    return True


def _is_within(box: Box, rule: Rule) -> bool:
    return rule.left - 0.1 * box.size <= box.left and box.right <= rule.right + 0.1 * box.size


def _is_between(other: Box, box: Box, rule: Rule) -> bool:
    is_in_line = other.left < box.right - 0.1 and box.left < other.right - 0.1
    return is_in_line and min(box.y, rule.y) < other.y < max(box.y, rule.y)


def _fold(boxes: list[Box], rule: Rule) -> None:
    def is_within(box: Box) -> bool:
        """In a matrix, the dots or the fraction of the next row may be as close as a part of this one."""
        may_be_a_row = _is_within(box, rule) and (box.text in DOTS or box.text.startswith(r"\frac"))
        return not any(_is_between(other, box, rule) for other in boxes) if may_be_a_row else _is_within(box, rule)

    below = [
        at for at, box in enumerate(boxes) if 0 < rule.y - box.y < (box.height + 0.95) * box.size and is_within(box)
    ]
    if not below:
        return
    nearest = max(below, key=lambda at: boxes[at].top)
    run = [at for at in below if all(map(is_within, boxes[min(at, nearest) : max(at, nearest)]))]
    start = stop = max(run, key=lambda at: (boxes[at].size, boxes[at].top))
    full = boxes[start].size

    def distance(box: Box) -> float:
        return max(box.bottom - rule.y, rule.y - box.top) / full

    # Beside a fraction, a tall bracket or a sum, the other terms stand far from the rule, but on its baseline.
    before, after = boxes[max(start - _MOST_PARTS, 0) : start][::-1], boxes[start : start + _MOST_PARTS]
    near = (box for side in (before, after) for box in takewhile(is_within, side))
    tall = [box for box in near if box.height > 0.9 or box.text in BIG_OPERATORS]
    levels = [box for box in tall if distance(box) < (1.1 if box.text in BIG_OPERATORS else 0.6)]
    baseline = boxes[start].y
    full = max((full, *(box.size for box in levels)))

    def is_part(box: Box, *, may_be_script: bool) -> bool:
        is_script = may_be_script and (box.size < SMALLER * full or full < TINY)
        is_level = any(abs(box.y - each.y) < (each.height + 0.4 if is_script else 0.2) * full for each in levels)
        is_level |= abs(box.y - baseline) < 0.1 * full
        return is_within(box) and (is_level or distance(box) < (1.7 if is_script else 0.6))

    while start and is_part(boxes[start - 1], may_be_script=True):
        start -= 1
    while (
        not is_part(boxes[start], may_be_script=False) and start < stop and boxes[start + 1].text not in BIG_OPERATORS
    ):
        start += 1  # a script at the end of the line above
    stop += 1
    while stop < len(boxes) and is_part(boxes[stop], may_be_script=True):
        stop += 1
    parts = boxes[start:stop]
    size = max(box.size for box in parts)
    left, right = min(box.left for box in parts), max(box.right for box in parts)
    if max(left - rule.left, rule.right - right) > 0.45 * size or any(box.text in _BRACES for box in parts):
        # It belongs to a table or a frame. If it may be a fraction's, its parts must not pass for scripts.
        if rule.right - rule.left < 12 * size and parts[0].y > rule.y:
            parts[0].text += f" {UNKNOWN}"
        return
    upper, lower = (laid_out([box for box in parts if (box.y > rule.y) == side]) for side in (True, False))
    base, inside = lower[0][0], one_formula(lower)
    if upper and split_at_gaps(upper[0], 3 * GAP)[1:] and any(len(word) > 3 for word in words(upper[0])):
        return  # it is drawn under a page's header, or a table's
    neighbours = [*boxes[max(start - 3, 0) : start], *boxes[stop : stop + 3]]
    if upper:
        y, size = _baseline(rule, upper[0][0], base, neighbours)
        # A part that is off the middle has lost something to another line.
        is_whole = all(
            abs(each[0][0].left + each[0][-1].end - rule.left - rule.right) < size for each in (upper, lower)
        )
        is_whole &= not all(split_at_gaps(each[0], GAP)[1:] for each in (upper, lower))  # a line between blocks
        made = joined(rf"\frac{{{one_formula(upper)}}}{{{inside}}}" if is_whole else UNKNOWN, parts, y, size)
    elif rule.y - max(box.top for box in parts) > 0.22 * size:
        return  # it underlines the line above
    elif any(box.text in "=≥≤>≻" for line in lower for box in line) or sum(box.is_text_letter for box in parts) > 3:
        return  # the top of a box around a result, or a line above words
    else:
        made = joined(rf"\overline{{{inside}}}", parts, base.y, base.size)
    made.left, made.right = min(made.left, rule.left), rule.right
    boxes[start:stop] = [made]


def _baseline(rule: Rule, upper: Box, lower: Box, neighbours: Sequence[Box]) -> tuple[float, float]:
    """The baseline and the size of the formula that a fraction stands in."""
    size = max(upper.size, lower.size)
    for box in sorted(neighbours, key=lambda box: min(abs(box.right - rule.left), abs(box.left - rule.right))):
        is_near = rule.left - 2 * box.size < box.right and box.left < rule.right + 2 * box.size
        if is_near and size * 0.95 < box.size < size * 1.55 and abs((rule.y - box.y) / box.size - AXIS) < 0.06:
            return box.y, box.size
    size = size if upper.y - lower.y > 1.28 * size else size / 0.7
    return rule.y - AXIS * size, size


def _without_braces(boxes: list[Box]) -> list[Box]:
    """A brace and its label only comment on what they span."""
    dropped: set[int] = set()
    for is_brace, group in groupby(boxes, lambda box: box.text in _BRACES):
        brace = list(group)
        if is_brace:
            after = [box for box in boxes if box.order > brace[-1].order]
            # TeX paints from the top: the label of an upper brace, the brace, and then what it spans.
            is_upper = any(0 < brace[0].y - box.y < 2 * box.size and box.left < brace[-1].left for box in after[:1])
            before = [box for box in reversed(boxes) if box.order < brace[0].order and is_upper]
            label = _label(brace, after) or _label(brace, before)
            dropped |= {id(box) for box in (*brace, *label)}
    return [box for box in boxes if id(box) not in dropped]


def _label(brace: Sequence[Box], painted: Iterable[Box]) -> Sequence[Box]:
    y, size = brace[0].y, brace[0].size
    middle = (min(box.left for box in brace) + max(box.right for box in brace)) / 2
    small = list(takewhile(lambda box: box.size < 0.85 * size and 0.4 < abs(box.y - y) / size < 2.5, painted))
    return centred_start(small, middle, 0.35 * size)
