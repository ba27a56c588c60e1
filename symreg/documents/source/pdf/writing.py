"""Lines of boxes as LaTeX: which lines are displays, which are headings, and which are no part of the text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

from symreg.documents.source.blocks import Prose
from symreg.documents.source.headings import labelled
from symreg.documents.source.pdf.boxes import (
    EQUATION_NUMBER,
    GAP,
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
from symreg.documents.source.pdf.runs import ITEM, JOINING, PUNCTUATION, Run, as_words, runs_of
from symreg.documents.source.rows import RELATIONS
from symreg.documents.source.text import Text

_BULLETS = (UNKNOWN, *"•‣▶▸►▪◦∘–")
_PAGE_NUMBER = re.compile(r"(?i)(page)?\d+((of|/)\d+)?")
_LEFT_NUMBER = re.compile(r"\(\d+(\.\d+)+\)")  # (1) may be the number of a question
_SECTION_NUMBER = re.compile(r"^\d+(?:\.\d+)* (?=(?:Problem|Question|Exercise|Part|Task|Q) ?[(\d]|\(?\w{1,2}[.)]?$)")
_SECTION = re.compile(r"^\\(sub)*section\*")
_SUBSECTION = re.compile(r"[1-9]\d?(?:\.\d{1,2})+(?=\.? [A-Z])")
_INNER_ITEM = re.compile(r"^ (\([a-h]\))(?= |$)")
_CAPITAL = re.compile(r"\(?[A-E]\)(?= |$)")
_HYPHEN = re.compile(r"(?<=[a-z]{2})-\n([a-z]{2,}[,.;:]?) ?")
_LONGEST_LABEL = 16  # such as "Solution to Part"


@dataclass
class _Row:
    runs: list[Run]
    is_display: bool = False
    text: str = ""
    is_mid_sentence: bool = False

    @property
    def ends_in_a_word(self) -> bool:
        return bool(self.runs) and not self.runs[-1].is_math and self.runs[-1].boxes[-1].text.islower()

    def has_sign_at(self, end: int) -> bool:
        return bool(self.runs) and self.runs[end].is_math and self.runs[end].boxes[end].text in JOINING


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
    rows = [_Row([]), *(_Row(runs_of(line, has_math_font=True)) for line in lines), _Row([])]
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
        row = _Row(runs_of(line, has_math_font, is_wrapped), is_mid_sentence=is_mid_sentence)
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
    title = as_words(line) if is_words else _prose(_Row([]), row, _Row([]))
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
    return len(split_at_gaps(line, GAP)) > 1 or line[0].text in JOINING


def _display(before: _Row, row: _Row, after: _Row) -> str:
    parts: list[str] = []
    last: Box | None = None
    for run in row.runs:
        parts += [r"\quad"] if last and gap(last, run.boxes[0]) > GAP else []
        is_stop = all(box.text in PUNCTUATION for box in run.boxes)
        parts.append(formula(run.boxes) if run.is_math or is_stop else rf"\text{{ {as_words(run.boxes)} }}")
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
            parts.append(space + as_words(run.boxes))
    text = "".join(parts)
    if row.is_mid_sentence:  # a label that the line starts with only refers to a part
        return "{}" * any(type(block) is not Prose for block in labelled(Text.made(f"\n{text}", 0))) + text
    if not (item := ITEM.match(text)) or not (item[0][0].isdigit() or "." in item[0]):
        return text
    return rf"\item[{item[0]}]" + _INNER_ITEM.sub(r" \\item[\1]", text[item.end() :])


def _goes_on(row: _Row, after: _Row) -> bool:
    is_prose = bool(row.runs and after.runs) and not (row.is_display or after.is_display)
    is_broken = is_prose and row.has_sign_at(-1) and after.runs[0].is_math
    return is_broken and not (row.runs[-1].boxes[-1].text == after.runs[0].boxes[0].text == "=")  # some repeat the sign
