"""Giving each glyph the size of the formula that it stands in, which is not always that of its font."""

from collections import Counter
from collections.abc import Iterable
from itertools import groupby, pairwise

from symreg.documents.source.pdf.boxes import AXIS, BARS, BIG_OPERATORS, CLOSERS, OPENERS, SMALLER, Box, Face, gap

_ENLARGED = (*BIG_OPERATORS, *OPENERS, *CLOSERS)
_NEAR = 14  # glyphs, in the order of painting
_LONGEST_SCRIPT = 60
_TALLEST_IN_SCRIPT = 1.5  # in a matrix, the script of some entry is on the axis
_SCRIPT = 0.72  # the size of a script, and of the parts of a fraction in a script


def resize(glyphs: list[Box]) -> None:
    _resize_text(glyphs)
    _resize_subscripts(glyphs)
    _resize_operators(glyphs)
    _resize_pairs(glyphs)


def _resize_text(glyphs: list[Box]) -> None:
    """A browser sets formulas larger than the words around them, which must not pass for their scripts."""
    signs = Counter(round(box.size, 1) for box in glyphs if box.text == "=")
    letters = Counter(round(box.size, 1) for box in glyphs if box.is_text_letter and box.face is not Face.CODE)
    if signs and letters:
        (text, _), formulas = letters.most_common(1)[0], max(size for size, _ in signs.most_common(2))
        is_among_words = any(
            (round(word.size, 1), round(box.size, 1)) == (text, formulas) and abs(gap(word, box)) < 1
            for word, box in pairwise(glyphs)
            if word.is_text_letter and abs(word.y - box.y) < 1
        )
        for box in glyphs if 1.05 < formulas / text < 1.3 and is_among_words else ():
            box.size = formulas if round(box.size, 1) == text else box.size


def _resize_subscripts(glyphs: list[Box]) -> None:
    """Words in an \\mbox keep the size of the text, even as a subscript."""
    for at, (base, first) in enumerate(pairwise(glyphs), 1):
        is_lowered = 0.12 < (base.y - first.y) / base.size < 0.35 and abs(gap(base, first)) < 0.08
        if (
            is_lowered
            and first.is_text_letter
            and first.size == base.size
            and base.face is not Face.UPRIGHT
            and not base.is_loose
        ):
            _, word = next(groupby(glyphs[at : at + _LONGEST_SCRIPT], lambda box: box.y))
            for box in word:
                box.size *= _SCRIPT


def _resize_operators(glyphs: list[Box]) -> None:
    """Times and Palatino have no large ∑, so a small one is set in a larger size and lowered. So may a bracket be."""
    plain = {round(box.size, 1) for box in glyphs if box.text in "=+"}  # as a bracket between small fractions is
    for at, box in enumerate(glyphs):
        if box.text == "∫" and box.right - box.left > 0.9 * box.size:  # the tall one, which a font does not say
            box.height, box.depth = 1.35, 0.85
        elif box.text in _ENLARGED or (box.is_loose and box.text in BARS):
            near = [other for other in glyphs[max(at - _NEAR, 0) : at + _NEAR + 1] if other.text not in _ENLARGED]
            usual = max((other.size for other in near if abs(other.y - box.y) < 1.6 * box.size), default=box.size)
            if box.is_loose:  # Latin Modern has its large signs in 10 points only
                _set_size(box, _size_on_axis(box, near) or (usual if 0.8 * usual < box.size < usual else box.size))
            elif box.size > 1.15 * usual and round(box.size, 1) not in plain:
                box.y, box.size, box.is_loose = box.y + 0.33 * box.size - AXIS * usual, usual, True


def _resize_pairs(glyphs: list[Box]) -> None:
    """What stands between two brackets shows their size. In an exponent, TeX enlarges them by taking the text's."""
    opened: list[int] = []
    for at, closer in enumerate(glyphs):
        if closer.text in OPENERS:
            opened.append(at)
        elif closer.text in CLOSERS and opened:
            start = opened.pop()
            opener, inside = glyphs[start], glyphs[start + 1 : min(at, start + _LONGEST_SCRIPT)]
            if not inside or abs(_axis(opener) - _axis(closer)) > 0.1:
                continue
            size = _size_on_axis(opener, inside) or max(box.size for box in inside) / _SCRIPT
            if size < SMALLER * opener.size and opener.height < _TALLEST_IN_SCRIPT:
                _set_size(opener, size)
            _set_size(closer, opener.size)


def _axis(box: Box) -> float:
    return box.y + AXIS * box.size


def _size_on_axis(sign: Box, near: Iterable[Box]) -> float:
    """An enlarged sign is centred on the axis of its formula. A script of a script may be there by chance."""

    def is_level(box: Box) -> bool:
        is_rough = sign.is_loose and SMALLER < box.size / sign.size < 1.25  # not every font has TeX's lengths
        return abs(_axis(box) - _axis(sign)) < (0.25 if is_rough else 0.06) * box.size

    least = SMALLER if sign.height > _TALLEST_IN_SCRIPT else 0.65
    return max((box.size for box in near if box.size > least * sign.size and is_level(box)), default=0)


def _set_size(box: Box, size: float) -> None:
    if size != box.size:
        axis, half = _axis(box), (box.top - box.bottom) / size / 2
        box.y, box.size, box.height, box.depth = axis - AXIS * size, size, half + AXIS, half - AXIS
