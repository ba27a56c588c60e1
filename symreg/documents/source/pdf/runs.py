"""Parting a line into runs of formulas and runs of words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import accumulate, groupby, pairwise, takewhile

from symreg.documents.source.pdf.boxes import (
    CLOSERS,
    OPENERS,
    OPERATOR_NAMES,
    SPACE,
    UNKNOWN,
    Face,
    Line,
    gap,
    spelling,
    words,
)
from symreg.documents.source.rows import RELATIONS
from symreg.notation.vocabulary import PROSE, TOKENS

_OPERATORS = frozenset(text for text, (kind, _) in TOKENS.items() if kind in ("sign", "times")) - {"–", "—", "•"}
JOINING = RELATIONS | _OPERATORS
PUNCTUATION = (*",.;:?!", "’", "”", "“", "–", "—", "•", "□", "■", "∎")
_WIDE_STOPS = tuple("，。；：（）")  # of Chinese and Japanese prose
ITEM = re.compile(r"(\d{1,2}[.)]|[a-h]\.|\(?[a-h]\)|\([ivx]{1,4}\))(?= |$)")
_ITEMS = re.compile(rf"{ITEM.pattern}(?: \([a-h]\)(?= |$))?")
_ITEM_IN_A_SENTENCE = re.compile(r"\(\d\d?\) ")
_TWO_NUMBERS = re.compile(r"\(?\d+=\d+")
# The names of functions that are as often words of a sentence.
_ALSO_WORDS = frozenset("gradient Hessian Jacobian mean sum square solve inner outer ones zeros dot rank norm".split())
_ALSO_WORDS |= {*"inverse identity maximum minimum transpose logistic sign multiply block array".split()}
_SHORT_WORDS = frozenset({*PROSE, *"a an in no do and but can its our see use was".split()})


class _Role(Enum):
    WORD = auto()
    MATH = auto()
    EITHER = auto()  # a number, a bracket, a stop or the name of a function


@dataclass
class Run:
    boxes: Line
    is_math: bool


def _role(word: Line, has_math_font: bool) -> _Role:
    text, first, last = spelling(word), word[0], word[-1]
    if first.face is Face.CODE or text in _WIDE_STOPS:
        return _Role.WORD
    if not first.is_text_letter:
        if (
            text in PUNCTUATION
            or text in (*OPENERS, *CLOSERS, *"-/*'", UNKNOWN, r"\dots", r"\%", r"\_")
            or text.isdigit()
        ):
            return _Role.MATH if (last.upper or last.lower) and text not in PUNCTUATION else _Role.EITHER
        return _Role.MATH if first.face is Face.MATH or text[0] in (*TOKENS, UNKNOWN) else _Role.WORD
    is_name = len(text) <= 3 and text.lower() not in _SHORT_WORDS - {"a"}
    if last.lower or (last.upper and is_name) or (len(text) == 1 and "Γ" <= text <= "ω"):
        return _Role.MATH
    if first.face is Face.ITALIC and not has_math_font and is_name:
        return _Role.MATH if len(text) == 1 and text != "a" else _Role.EITHER
    return _Role.EITHER if text in OPERATOR_NAMES - _ALSO_WORDS or (first.face is Face.BOLD and is_name) else _Role.WORD


def runs_of(line: Line, has_math_font: bool, is_wrapped: bool = False) -> list[Run]:
    units = words(line)
    roles = [_role(word, has_math_font) for word in units]
    label = None if is_wrapped else _ITEMS.match(as_words(line[:9]))  # "b)" may close a formula from the line above
    for at in range(len(units)):
        if roles[at] is _Role.WORD and units[at][0].is_text_letter and _is_operand(units, roles, at):
            roles[at] = _Role.MATH
    if is_wrapped and units[0][0].text.isdigit():
        roles[0] = _Role.MATH
    for at, word in enumerate(units):
        if label and sum(map(len, units[:at])) < len(label[0].replace(" ", "")) and word[0].face is not Face.MATH:
            roles[at] = _Role.WORD
    for is_bold, group in groupby(range(len(units)), lambda at: units[at][0].face is Face.BOLD):
        span = list(group)
        stops = [at for at in span[:-1] if units[at][0].text in ".:)" and gap(units[at][0], units[at + 1][0]) > SPACE]
        if stops and _starts_formula(units, roles, stops[-1] + 1, span[-1]):
            span = span[: span.index(stops[-1]) + 1]
        # Bold digits, stops and brackets are those of a title, and so are the letters among them.
        is_label = span[0] == 0 and _ends_a_label(units, span[-1])
        if is_bold and (is_label or any(roles[at] is _Role.WORD or units[at][0].text in ".:()" for at in span)):
            roles[span[0] : span[-1] + 1] = [_Role.WORD] * len(span)
    is_math = [False] * len(units)
    for is_word, group in groupby(range(len(units)), lambda at: roles[at] is _Role.WORD):
        for span in () if is_word else _sentences(units, list(group)):
            if _TWO_NUMBERS.fullmatch("".join(spelling(units[at]) for at in span)):
                continue  # as in "45 = 10 choose 2", where the words are a part of it
            if any(roles[at] is _Role.MATH or _is_bold_letter(units[at]) for at in span):
                for at in _trimmed(units, span, is_wrapped):
                    is_math[at] = True
    grouped = groupby(zip(units, is_math, strict=True), lambda pair: pair[1])
    return [Run([box for word, _ in group for box in word], math) for math, group in grouped]


def _starts_formula(units: list[Line], roles: list[_Role], first: int, last: int) -> bool:
    """Whether bold letters after a bold title are vectors, as in "Answer: x = y"."""
    is_name = first == last and roles[first] is not _Role.WORD and units[first][0].is_text_letter
    return is_name and (roles[first] is _Role.MATH or roles[first + 1 : first + 2] == [_Role.MATH])


def _ends_a_label(units: list[Line], at: int) -> bool:
    """The 2 of "Problem 2" has a whole space after it, and so has a short word. A factor has not."""
    last, rest = units[at][-1], units[at + 1 :]
    is_word = len(units[at]) > 1 and last.face is Face.BOLD and last.text.islower()
    is_label = (is_word or last.text.isdigit()) and not (last.upper or last.lower)
    return is_label and bool(rest) and gap(last, rest[0][0]) > 0.21 and rest[0][0].text not in JOINING


def _is_bold_letter(word: Line) -> bool:
    return len(word) == 1 and word[0].face is Face.BOLD and word[0].is_text_letter


def _is_operand(units: list[Line], roles: list[_Role], at: int) -> bool:
    """A word that a formula would be cut short without: the d of dx, the E of E[x], the "const" of + const."""
    word = units[at]
    before, after = units[at - 1][-1] if at else None, units[at + 1][0] if at + 1 < len(units) else None
    touches_next = after is not None and gap(word[-1], after) < SPACE
    if before and roles[at - 1] is _Role.MATH and not before.is_text_letter:
        is_sign = before.text in JOINING and before.text not in "⟹⇒⟺⇔→∴"
        if is_sign or (gap(before, word[0]) < SPACE and len(word) == 1):
            return True
    if before and before.text.isdigit() and len(word) == 1 and gap(before, word[0]) < SPACE:  # the e of 1e-4
        return _Role.MATH in takewhile(lambda role: role is not _Role.WORD, roles[at - 1 :: -1])
    if spelling(word) == "rank" and after and roles[at + 1] is _Role.MATH and gap(word[-1], after) < 0.2:
        return True
    if _is_an_argument(units, roles, at):
        return True
    if after and after.text in OPENERS and gap(word[-1], after) < 0.2:  # \left[ has a thin space before it
        return _Role.MATH in roles[at + 2 : at + 5]
    if after and roles[at + 1] is _Role.MATH:
        return (touches_next and len(word) == 1) or after.text == "=" or (after.text == "+" and len(word) == 1)
    return False


def _is_an_argument(units: list[Line], roles: list[_Role], at: int) -> bool:
    """As the word in P(rain | clouds)."""
    brackets = [other for other in range(max(at - 6, 1), at) if units[other][0].text in (*OPENERS, *CLOSERS)]
    if not brackets or units[opener := brackets[-1]][0].text not in OPENERS:
        return False
    is_applied = roles[opener - 1] is _Role.MATH and gap(units[opener - 1][-1], units[opener][0]) < SPACE
    return is_applied and any(word[0].text in CLOSERS for word in units[at : at + 7])


def _sentences(units: list[Line], span: list[int]) -> Iterator[list[int]]:
    """A stop in the text's own font parts two formulas, unless it stands between brackets."""
    start = depth = 0
    for done, (at, following) in enumerate(pairwise(span)):
        box = units[at][0]
        depth += (box.text in OPENERS) - (box.text in CLOSERS)
        is_stop = box.text in ",.;:" and box.face is not Face.MATH and gap(box, units[following][0]) > 0.2
        # As in f : ℝ → ℝ
        is_stop &= not (box.text == ":" and done and len(units[at - 1]) == 1 and gap(units[at - 1][0], box) > SPACE)
        if is_stop and depth <= 0 and units[following][0].text not in ("=", "."):
            yield span[start:done]
            start, depth = done + 1, 0
        elif depth <= 0 and _opens_an_aside(units, span[done:]):
            yield span[start : done + 1]
            start, depth = done + 1, 0
    yield span[start:]


def _opens_an_aside(units: list[Line], span: list[int]) -> bool:
    """After a formula and a space, a bracket that holds words, as in "(A is square)"."""
    last, *rest = (units[at] for at in span)
    depths = accumulate((word[0].text in OPENERS) - (word[0].text in CLOSERS) for word in rest)
    is_apart = rest[0][0].text == "(" and last[-1].text not in JOINING and gap(last[-1], rest[0][0]) > 0.22
    return is_apart and all(depths) and span[-1] + 1 < len(units)


def _trimmed(units: list[Line], span: list[int], is_wrapped: bool) -> list[int]:
    """Without the stops and brackets at its ends that belong to the words around it."""
    while span:
        first, last = units[span[0]][0], units[span[-1]][-1]
        texts = [units[at][0].text for at in span]
        balance = sum((text in OPENERS) - (text in CLOSERS) for text in texts)
        touches_word = span[-1] + 1 < len(units) and gap(last, units[span[-1] + 1][0]) < SPACE
        is_name = last.is_text_letter and last.face is not Face.BOLD and spelling(units[span[-1]]) in OPERATOR_NAMES
        is_in_prose = any(len(word) > 2 and spelling(word) not in OPERATOR_NAMES for word in units[span[-1] + 1 :])
        goes_on = span[0] == 0 and (is_wrapped or first.text in JOINING or not is_in_prose)  # from the line above
        if last.upper or last.lower:
            is_outside = False
        else:
            is_outside = last.text in (*PUNCTUATION, *OPENERS) or is_name or (last.text == "-" and touches_word)
            is_outside |= len(span) > 1 and _is_an_item(units, span[-1])
            is_outside |= last.text in CLOSERS and balance < 0 and (not goes_on or texts[-2:-1] == ["."])
        is_opening = first.text == "(" and balance > 0 and span[-1] + 1 < len(units)
        is_number = span[0] > 0 and _ends_a_label(units, span[0])
        item = _ITEM_IN_A_SENTENCE.match(as_words([box for at in span[:5] for box in units[at]]))
        rest = span[len(item[0]) - 1 :] if item else []
        if is_in_prose and _is_an_aside(texts) and not (last.upper or last.lower):
            span = span[1:-1]
        elif rest and units[rest[0]][0].text not in JOINING and units[span[1]][0].face is not Face.MATH:
            span = rest
        elif is_outside and not (last.text == "!" and len(span) > 1) and not (first.text in CLOSERS and span[1:]):
            span = span[:-1]
        elif (first.text in (*PUNCTUATION, *CLOSERS) and texts[:2] != [":", "="]) or is_opening or is_number:
            span = span[1:]
        else:
            break
    return span


def _is_an_item(units: list[Line], at: int) -> bool:
    """The 2 of "f(x) 2. Next", where a list was run into one paragraph."""
    before, number = units[at - 1][-1], units[at][0]
    is_apart = number.text.isdigit() and before.text in CLOSERS and gap(before, number) > 0.25
    return is_apart and at + 2 < len(units) and units[at + 1][0].text == "."


def _is_an_aside(texts: list[str]) -> bool:
    """A whole equation in brackets, which are the sentence's."""
    depths = list(accumulate((text in OPENERS) - (text in CLOSERS) for text in texts))
    has_relation = any(text in RELATIONS and depth == 1 for text, depth in zip(texts[2:], depths[2:], strict=True))
    return (texts[0], texts[-1]) == ("(", ")") and all(depths[:-1]) and not depths[-1] and has_relation


def as_words(boxes: Line) -> str:
    parts = []
    for is_code, group in groupby(zip([boxes[0], *boxes], boxes, strict=False), lambda pair: pair[1].face is Face.CODE):
        text = "".join(" " * (gap(before, box) > SPACE) + box.text for before, box in group)
        parts.append(" code" if is_code else text)
    return "".join(parts).replace("’", "'")
