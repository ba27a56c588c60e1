"""The grader's own marks and comments: one table, which the first run starts and no later run changes."""

import csv
import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from symreg.documents.source.files import read_text
from symreg.errors import SymregError
from symreg.grading.marks import Mark
from symreg.grading.tables import Cell, cell, table

FILE = "own-marks.csv"
_COLUMNS = ("submission", "question", "score", "comment")
_HEADINGS = re.compile(r"(?i)submission\W*[,;\t][^\r\n]*score|score[^\r\n]*[,;\t]\W*submission")


class OwnMark(NamedTuple):
    place: str
    submission: str
    question: str  # empty for the submission as a whole
    score: float | None
    comment: str


def blank_form(marks: Sequence[Mark]) -> str:
    rows: list[list[Cell]] = [
        [mark.name, q.name, "", "", q.points, "; ".join(q.doubts)] for mark in marks for q in mark.questions if q.doubts
    ]
    return table([[*_COLUMNS, "out of", "why a person is needed"], *rows])


def read_own_marks(path: Path) -> list[OwnMark]:
    """The rows that have a score or a comment, as any spreadsheet saves them."""
    text = read_text(path).removeprefix("\ufeff") if path.exists() else ""
    if not text.strip():
        return []
    headings = _HEADINGS.search(text)  # a title may stand above them
    if headings is None:
        raise SymregError(f"{path}: no row has the headings {', '.join(_COLUMNS)}")
    delimiter = max(",;\t", key=headings[0].count)
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, strict=True)
    found = []
    try:
        rows = ([name.strip().lower() for name in row] for row in reader)
        header = next((row for row in rows if "submission" in row and "score" in row), [])
        if missing := [name for name in _COLUMNS if name not in header]:
            raise SymregError(f"{path}: its headings lack the column {missing[0]!r}")
        for row in reader:
            place = f"{path}:{reader.line_num}"
            if any(row[len(header) :]):
                raise SymregError(
                    f'{place}: this row has too many cells: put "quotes" around text with a {delimiter!r}'
                )
            cells = dict(zip(header, map(str.strip, row), strict=False))
            name, question, score, comment = (cells.get(column, "") for column in _COLUMNS)
            if score or comment:
                found.append(OwnMark(place, name, question, _number(score, place) if score else None, comment))
    except csv.Error as error:
        raise SymregError(f"{path}:{reader.line_num}: {error}") from error
    return found


def _number(text: str, place: str) -> float:
    try:
        return float(unicodedata.normalize("NFKC", text).replace(",", "."))
    except ValueError:
        raise SymregError(f"{place}: the score {text!r} is not a number") from None


def is_about(row: OwnMark, mark: Mark) -> bool:
    return _spells(row.submission, mark.name)


def _spells(typed: str, name: str) -> bool:
    """A spreadsheet writes 007 as 7 or 7.0, and may keep or drop the quote that guards a name such as =x."""
    number = re.fullmatch(r"(\d+)(?:[.,]0+)?", typed)
    is_same_number = bool(number and name.isdecimal() and int(number[1]) == int(name))
    return is_same_number or typed in (name.strip(), cell(name).strip())


def with_own_marks(mark: Mark, rows: Sequence[OwnMark]) -> Mark:
    questions, scored = {question.name: question for question in mark.questions}, set[str]()
    for row in (row for row in rows if is_about(row, mark)):
        name = next((name for name in questions if _spells(row.question, name)), "")
        if row.question and not name:
            raise SymregError(f"{row.place}: there is no question {row.question!r}, only {', '.join(questions)}")
        target = questions[name] if name else mark
        if row.score is not None and not 0 <= row.score <= target.points:
            raise SymregError(f"{row.place}: the score must be from 0 to {target.points:g}")
        if row.score is not None and name in scored:
            raise SymregError(f"{row.place}: this is a second score for the same work")
        scored |= set() if row.score is None else {name}
        changes = {
            "own_score": target.own_score if row.score is None else row.score,
            "comment": row.comment or target.comment,
        }
        if name:
            questions[name] = replace(questions[name], **changes)  # type: ignore[arg-type]
        else:
            mark = replace(mark, **changes)  # type: ignore[arg-type]
    return replace(mark, questions=tuple(questions.values()))
