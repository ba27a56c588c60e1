"""Lines of boxes as LaTeX: which parts are formulas, which lines are displays, and which are headings."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import accumulate, count, groupby, pairwise, takewhile

from symreg.documents.source.blocks import Prose
from symreg.documents.source.headings import labelled
from symreg.documents.source.pdf.boxes import (
    CLOSERS,
    EQUATION_NUMBER,
    GAP,
    OPENERS,
    OPERATOR_NAMES,
    SPACE,
    UNKNOWN,
    Box,
    Face,
    Line,
    gap,
    spelling,
    split_at_gaps,
    words,
)
from symreg.documents.source.pdf.lines import formula
from symreg.documents.source.rows import RELATIONS
from symreg.documents.source.text import Text
from symreg.notation.vocabulary import PROSE, TOKENS

_OPERATORS = frozenset(text for text, (kind, _) in TOKENS.items() if kind in ("sign", "times")) - {"–", "—", "•"}
_JOINING = RELATIONS | _OPERATORS
_PUNCTUATION = (*",.;:?!", "’", "”", "“", "–", "—", "•", "□", "■", "∎")
_WIDE_STOPS = tuple("，。；：（）")  # of Chinese and Japanese prose
_BULLETS = (UNKNOWN, *"•‣▶▸►▪◦∘–")
_PAGE_NUMBER = re.compile(r"(?i)(page)?\d+((of|/)\d+)?")
_LEFT_NUMBER = re.compile(r"\(\d+(\.\d+)+\)")  # (1) may be the number of a question
_SECTION_NUMBER = re.compile(r"^\d+(?:\.\d+)* (?=(?:Problem|Question|Exercise|Part|Task|Q) ?[(\d]|\(?\w{1,2}[.)]?$)")
_SECTION = re.compile(r"^\\(sub)*section\*")
_SUBSECTION = re.compile(r"[1-9]\d?(?:\.\d{1,2})+(?=\.? [A-Z])")
_ITEM = re.compile(r"(\d{1,2}[.)]|[a-h]\.|\(?[a-h]\)|\([ivx]{1,4}\))(?= |$)")
_ITEMS = re.compile(rf"{_ITEM.pattern}(?: \([a-h]\)(?= |$))?")
_INNER_ITEM = re.compile(r"^ (\([a-h]\))(?= |$)")
_ITEM_IN_A_SENTENCE = re.compile(r"\(\d\d?\) ")
_TWO_NUMBERS = re.compile(r"\(?\d+=\d+")
_CAPITAL = re.compile(r"\(?[A-E]\)(?= |$)")
_HYPHEN = re.compile(r"(?<=[a-z]{2})-\n([a-z]{2,}[,.;:]?) ?")
_LONGEST_LABEL = 16  # such as "Solution to Part"
# The names of functions that are as often words of a sentence.
_ALSO_WORDS = frozenset("gradient Hessian Jacobian mean sum square solve inner outer ones zeros dot rank norm".split())
_ALSO_WORDS |= {*"inverse identity maximum minimum transpose logistic sign multiply block array".split()}
_SHORT_WORDS = frozenset({*PROSE, *"a an in no do and but can its our see use was".split()})


class _Role(Enum):
    WORD = auto()
    MATH = auto()
    EITHER = auto()  # a number, a bracket, a stop or the name of a function


@dataclass
class _Run:
    boxes: Line
    is_math: bool


@dataclass
class _Row:
    runs: list[_Run]
    is_display: bool = False
    text: str = ""
    is_mid_sentence: bool = False

    @property
    def ends_in_a_word(self) -> bool:
        return bool(self.runs) and not self.runs[-1].is_math and self.runs[-1].boxes[-1].text.islower()

    def has_sign_at(self, end: int) -> bool:
        return bool(self.runs) and self.runs[end].is_math and self.runs[end].boxes[end].text in _JOINING


def written(pages: Sequence[Sequence[Sequence[Line]]], are_slides: bool) -> list[str]:
    """The text of each page, given the lines of each of its columns."""
    lines = [line for page in pages for column in page for line in column]
    boxes = [box for line in lines for box in line]
    # Listings and the labels of plots may outnumber the letters of the prose, which would then pass for headings.
    prose = [box for box in boxes if box.is_text_letter and box.face is not Face.CODE]
    size = Counter(round(box.size) for box in prose or boxes).most_common(1)[0][0] if boxes else 0
    # Slides, Times and Palatino set the letters of formulas in the italics of their text, all but a few.
    letters = Counter(
        word[0].face
        for line in lines
        for word in words(line)
        if len(word) == 1 and word[0].text.isascii() and word[0].text.isalpha() and word[0].text not in "aAI"
    )
    has_math_font = letters[Face.MATH] > letters[Face.ITALIC]
    running = _running(pages, size)
    rows = [[row for column in page for row in _rows(column, size, has_math_font, running)] for page in pages]
    rows = list(_as_slides(rows)) if are_slides else rows
    shown = [row for page in rows for row in page if row.runs]
    for before, row, after in zip([_Row([]), *shown], shown, [*shown[1:], _Row([])], strict=False):
        row.text = row.text or (_display if row.is_display else _prose)(before, row, after)
    for at, row in enumerate(shown):
        near = (*shown[max(at - 3, 0) : at], *shown[at + 1 : at + 4])
        if (label := _CAPITAL.match(row.text)) and not any(_CAPITAL.match(other.text) for other in near):
            row.text = rf"\item[{label[0]}]{row.text[label.end() :]}"  # a part, since choices stand close together
    texts = [_HYPHEN.sub(r"\1\n", "\n".join(row.text for row in page)) for page in rows]
    # Numbered, or two parts that were not recognised would pass for one and the same term.
    numbers = count(1)
    return [re.sub(UNKNOWN, lambda _: f"{UNKNOWN}{next(numbers)}", text) for text in texts]


def _as_slides(pages: list[list[_Row]]) -> Iterator[list[_Row]]:
    """A slide that is uncovered bit by bit is read once, and what it defines holds on the next."""
    shown = [Counter(formula(run.boxes) for row in page for run in row.runs) for page in pages]
    for page, here, after in zip(pages, shown, [*shown[1:], Counter()], strict=True):
        for row in page if any(row.runs and not row.text for row in page) else ():  # a title alone opens a section
            row.text = _SECTION.sub(r"\\frametitle", row.text)
        yield [] if here <= after else page


def as_remark(lines: Sequence[Line]) -> str:
    rows = [_Row([]), *(_Row(_runs(line, has_math_font=True)) for line in lines), _Row([])]
    return rf"\text{{ {' '.join(map(_prose, rows, rows[1:], rows[2:]))} }}"


def _running(pages: Sequence[Sequence[Sequence[Line]]], size: float) -> list[Line]:
    """Headers and footers: words that recur at an edge, and whatever stands where most pages have those."""
    edges = [
        (re.sub(r"\d", "", spelling(line)), round(line[0].y), line)
        for page in pages
        for column in page
        for line in (*column[:1], *column[1:][-1:])
        if line[0].size < size + 0.6 and not any(box.text in RELATIONS for box in line)
    ]
    texts = Counter(text for text, _, _ in edges if len(text) > _LONGEST_LABEL)
    heights = Counter(y for text, y, line in edges if texts[text] > 1 or _PAGE_NUMBER.fullmatch(spelling(line)))
    return [
        line
        for text, y, line in edges
        if texts[text] > 1 or _PAGE_NUMBER.fullmatch(spelling(line)) or heights[y] > max(len(pages) / 2, 2)
    ]


def _rows(lines: Sequence[Line], size: float, has_math_font: bool, running: list[Line]) -> Iterator[_Row]:
    margin = min(line[0].left for line in lines)
    edge = Counter(round(line[-1].right) for line in lines).most_common(1)[0][0]
    last = _Row([])
    for at, line in enumerate(lines):
        # Beside a wide formula, its number stands closer than a remark would, but still at the margin.
        *rest, end = split_at_gaps(line, GAP / 2 if abs(line[-1].right - edge) < 1 else GAP)
        if EQUATION_NUMBER.fullmatch(spelling(end)) and (rest or end[0].left > margin + 10 * size):
            line = line[: -len(end)]
        if _LEFT_NUMBER.fullmatch(spelling(start := [*rest, end][0])):
            line = line[len(start) :]
        if line[1:] and line[0].text in _BULLETS and gap(line[0], line[1]) > 0.35:
            line = line[1:]
        is_code = all(box.face is Face.CODE or box.text.isdigit() for box in line) and not spelling(line).isdigit()
        if not line or is_code or any(lines[at] is each for each in running):
            yield _Row([])
            continue
        is_wrapped = not last.is_display and last.has_sign_at(-1)
        follows_word = at > 0 and last.ends_in_a_word and abs(lines[at - 1][0].left - line[0].left) < 0.1
        is_mid_sentence = follows_word and abs(lines[at - 1][-1].right - edge) < 1
        row = _Row(_runs(line, has_math_font, is_wrapped), is_mid_sentence=is_mid_sentence)
        row.text = _heading(line, row, size)
        is_indented = line[0].left > margin + 2.8 * size
        # In an indented paragraph, the lines end together.
        is_indented &= last.is_display or not (at and abs(lines[at - 1][-1].right - line[-1].right) < size / 5)
        has_words = any(box.is_text_letter for run in row.runs if not run.is_math for box in run.boxes)
        row.is_display = (
            not row.text
            and row.runs[0].is_math
            and not is_wrapped
            and not (follows_word and not any(box.text in RELATIONS for box in line))  # the end of a sentence
            and (not has_words or (is_indented and _has_gap(line)) or _has_note(row))
        )
        last = row
        yield row


def _heading(line: Line, row: _Row, size: float) -> str:
    """A line in large type, or one that starts with the number of a subsection. Empty for any other."""
    if line[0].is_in_figure:
        return ""
    is_words = not any(run.is_math for run in row.runs) or all(box.face is Face.BOLD for box in line)
    has_title = not row.runs[0].is_math and sum(box.face is Face.BOLD for box in row.runs[0].boxes) > 2
    title = _words(line) if is_words else _prose(_Row([]), row, _Row([]))
    if (is_words or has_title) and len(line) < 70 and line[0].size > size + 0.6:
        return rf"\{'sub' * (line[0].size < 1.3 * size)}section*{{{_SECTION_NUMBER.sub('', title)}}}"
    number = _SUBSECTION.match(title)
    if number and (line[0].face is Face.BOLD or number[0].count(".") > 1):
        return rf"\{'sub' * min(number[0].count('.'), 2)}section*{{{number[0]}}}{title[number.end() :]}"
    return ""


def _has_note(row: _Row) -> bool:
    """Its words all stand to the right of an equation, further off than the words of a sentence would."""
    equation, *rest = row.runs
    is_equation = any(box.text in RELATIONS for box in equation.boxes)
    return is_equation and bool(rest) and len(split_at_gaps([*equation.boxes, *rest[0].boxes[:2]], 0.95)) > 1


def _has_gap(line: Line) -> bool:
    return len(split_at_gaps(line, GAP)) > 1 or line[0].text in _JOINING


def _role(word: Line, has_math_font: bool) -> _Role:
    text, first, last = spelling(word), word[0], word[-1]
    if first.face is Face.CODE or text in _WIDE_STOPS:
        return _Role.WORD
    if not first.is_text_letter:
        if (
            text in _PUNCTUATION
            or text in (*OPENERS, *CLOSERS, *"-/*'", UNKNOWN, r"\dots", r"\%", r"\_")
            or text.isdigit()
        ):
            return _Role.MATH if (last.upper or last.lower) and text not in _PUNCTUATION else _Role.EITHER
        return _Role.MATH if first.face is Face.MATH or text[0] in (*TOKENS, UNKNOWN) else _Role.WORD
    is_name = len(text) <= 3 and text.lower() not in _SHORT_WORDS - {"a"}
    if last.lower or (last.upper and is_name) or (len(text) == 1 and "Γ" <= text <= "ω"):
        return _Role.MATH
    if first.face is Face.ITALIC and not has_math_font and is_name:
        return _Role.MATH if len(text) == 1 and text != "a" else _Role.EITHER
    return _Role.EITHER if text in OPERATOR_NAMES - _ALSO_WORDS or (first.face is Face.BOLD and is_name) else _Role.WORD


def _runs(line: Line, has_math_font: bool, is_wrapped: bool = False) -> list[_Run]:
    units = words(line)
    roles = [_role(word, has_math_font) for word in units]
    label = None if is_wrapped else _ITEMS.match(_words(line[:9]))  # "b)" may close a formula from the line above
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
    return [_Run([box for word, _ in group for box in word], math) for math, group in grouped]


def _starts_formula(units: list[Line], roles: list[_Role], first: int, last: int) -> bool:
    """Whether bold letters after a bold title are vectors, as in "Answer: x = y"."""
    is_name = first == last and roles[first] is not _Role.WORD and units[first][0].is_text_letter
    return is_name and (roles[first] is _Role.MATH or roles[first + 1 : first + 2] == [_Role.MATH])


def _ends_a_label(units: list[Line], at: int) -> bool:
    """The 2 of "Problem 2" has a whole space after it, and so has a short word. A factor has not."""
    last, rest = units[at][-1], units[at + 1 :]
    is_word = len(units[at]) > 1 and last.face is Face.BOLD and last.text.islower()
    is_label = (is_word or last.text.isdigit()) and not (last.upper or last.lower)
    return is_label and bool(rest) and gap(last, rest[0][0]) > 0.21 and rest[0][0].text not in _JOINING


def _is_bold_letter(word: Line) -> bool:
    return len(word) == 1 and word[0].face is Face.BOLD and word[0].is_text_letter


def _is_operand(units: list[Line], roles: list[_Role], at: int) -> bool:
    """A word that a formula would be cut short without: the d of dx, the E of E[x], the "const" of + const."""
    word = units[at]
    before, after = units[at - 1][-1] if at else None, units[at + 1][0] if at + 1 < len(units) else None
    touches_next = after is not None and gap(word[-1], after) < SPACE
    if before and roles[at - 1] is _Role.MATH and not before.is_text_letter:
        is_sign = before.text in _JOINING and before.text not in "⟹⇒⟺⇔→∴"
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
    is_apart = rest[0][0].text == "(" and last[-1].text not in _JOINING and gap(last[-1], rest[0][0]) > 0.22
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
        goes_on = span[0] == 0 and (is_wrapped or first.text in _JOINING or not is_in_prose)  # from the line above
        if last.upper or last.lower:
            is_outside = False
        else:
            is_outside = last.text in (*_PUNCTUATION, *OPENERS) or is_name or (last.text == "-" and touches_word)
            is_outside |= len(span) > 1 and _is_an_item(units, span[-1])
            is_outside |= last.text in CLOSERS and balance < 0 and (not goes_on or texts[-2:-1] == ["."])
        is_opening = first.text == "(" and balance > 0 and span[-1] + 1 < len(units)
        is_number = span[0] > 0 and _ends_a_label(units, span[0])
        item = _ITEM_IN_A_SENTENCE.match(_words([box for at in span[:5] for box in units[at]]))
        rest = span[len(item[0]) - 1 :] if item else []
        if is_in_prose and _is_an_aside(texts) and not (last.upper or last.lower):
            span = span[1:-1]
        elif rest and units[rest[0]][0].text not in _JOINING and units[span[1]][0].face is not Face.MATH:
            span = rest
        elif is_outside and not (last.text == "!" and len(span) > 1) and not (first.text in CLOSERS and span[1:]):
            span = span[:-1]
        elif (first.text in (*_PUNCTUATION, *CLOSERS) and texts[:2] != [":", "="]) or is_opening or is_number:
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


def _words(boxes: Line) -> str:
    parts = []
    for is_code, group in groupby(zip([boxes[0], *boxes], boxes, strict=False), lambda pair: pair[1].face is Face.CODE):
        text = "".join(" " * (gap(before, box) > SPACE) + box.text for before, box in group)
        parts.append(" code" if is_code else text)
    return "".join(parts).replace("’", "'")


def _display(before: _Row, row: _Row, after: _Row) -> str:
    parts: list[str] = []
    last: Box | None = None
    for run in row.runs:
        parts += [r"\quad"] if last and gap(last, run.boxes[0]) > GAP else []
        is_stop = all(box.text in _PUNCTUATION for box in run.boxes)
        parts.append(formula(run.boxes) if run.is_math or is_stop else rf"\text{{ {_words(run.boxes)} }}")
        last = run.boxes[-1]
    opening = "& " * row.has_sign_at(0) if before.is_display else r"\begin{align*} "
    return opening + " ".join(parts) + (r" \\" if after.is_display else r" \end{align*}")


def _prose(before: _Row, row: _Row, after: _Row) -> str:
    """TeX breaks a formula only after a sign, and then it goes on at the start of the next line."""
    parts = []
    for at, run in enumerate(row.runs):
        space = " " * (at > 0 and gap(row.runs[at - 1].boxes[-1], run.boxes[0]) > SPACE)
        if run.is_math:
            is_open = at == 0 and _goes_on(before, row)
            stays_open = run is row.runs[-1] and _goes_on(row, after)
            parts.append(space + "$" * (not is_open) + formula(run.boxes) + "$" * (not stays_open))
        else:
            parts.append(space + _words(run.boxes))
    text = "".join(parts)
    if row.is_mid_sentence:  # a label that the line starts with only refers to a part
        return "{}" * any(type(block) is not Prose for block in labelled(Text.made(f"\n{text}", 0))) + text
    if not (item := _ITEM.match(text)) or not (item[0][0].isdigit() or "." in item[0]):
        return text
    return rf"\item[{item[0]}]" + _INNER_ITEM.sub(r" \\item[\1]", text[item.end() :])


def _goes_on(row: _Row, after: _Row) -> bool:
    is_prose = bool(row.runs and after.runs) and not (row.is_display or after.is_display)
    is_broken = is_prose and row.has_sign_at(-1) and after.runs[0].is_math
    return is_broken and not (row.runs[-1].boxes[-1].text == after.runs[0].boxes[0].text == "=")  # some repeat the sign
