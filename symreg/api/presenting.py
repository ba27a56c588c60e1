"""A lecturer's own checked document as slides."""

import re
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Unpack

from pylatexenc.latex2text import LatexNodes2Text

from symreg import slides
from symreg.derivation.changes import differences
from symreg.documents import Note, NoteKind, Report
from symreg.errors import SymregError
from symreg.expr import Claim, Named, Property, Relation, Statement
from symreg.slides.lecture import Item, Lecture, Remark, Setting, Topic, definition, unbroken
from symreg.verify.steps import Step, StepKind, clause

_WORD = re.compile(r"(?<![\\{\w])[^\W\d_]{3}|[^\x00-\u2e7f]")  # a remark without one is only another formula


def save_slides(report: Report, path: str | Path, **options: Unpack[slides.Options]) -> Path:
    """Write the checked steps of a document, under its headings, in the format that the suffix names."""
    return slides.save(lecture_of(report), path, inputs=report.files, **options)


def lecture_of(report: Report) -> Lecture:
    if report.wrong:
        first = report.wrong[0]
        raise SymregError(
            f'{first.place}: this step is {first.verdict}, so no slides are made: correct it, or mark it "symreg: skip"'
        )
    if not any(step.holds for step in report.steps):
        raise SymregError(f"{report.file} has no step that could be checked, so there is nothing to put on slides")
    title = " ".join(re.split(r"[-_\s]+", Path(report.file).stem.strip("<>")))
    title = title[:1].upper() + title[1:]
    board = _Board()
    topics = []
    for headings, entries in groupby(report.entries, lambda entry: entry.section):
        items = tuple(unbroken(item for entry in entries for item in board.items(entry)))
        if items:
            topics.append(Topic((_words(headings[-1]) if headings else title,), items))
    return Lecture((title,), tuple(topics))


def _words(text: str) -> str:
    """A heading or a remark, with any LaTeX in it as plain text."""
    return (
        LatexNodes2Text(strict_latex_spaces="based-on-source").latex_to_text(text.replace("%", r"\%"))
        if "\\" in text or text.count("$") > 1
        else text
    )


class _Board:
    """What has been written so far, which decides whether a step goes on from the last line or starts afresh."""

    def __init__(self) -> None:
        self.setting = Setting()
        self.last: Step | None = None
        self.equations: list[Statement] = []  # those that are not identities

    def items(self, entry: Step | Note) -> list[Item]:
        if isinstance(entry, Note):
            return self._note(entry)
        if entry.claim is None or not entry.holds:
            self.last = None
            return [Remark((f"(Line {entry.line} of {Path(entry.file).name} could not be checked, and is left out.)",))]
        return self._step(entry, entry.claim)

    def _note(self, note: Note) -> list[Item]:
        if note.kind is NoteKind.DEFINITION and isinstance(note.value, Named) and not self.setting.knows(note.value):
            return self._write(definition(note.value))
        if note.kind is NoteKind.CONDITION and note.statement:
            return self._impose(
                note.statement, "set the derivative to zero" if note.follows else "suppose that this holds"
            )
        return []

    def _impose(self, statement: Statement, why: str) -> list[Item]:
        self.equations.append(statement)
        if isinstance(statement, Property):
            return self.setting.introduce([], [statement])
        return self._write(Step(statement, (why,), StepKind.CONDITION))

    def _step(self, entry: Step, claim: Claim) -> list[Item]:
        conclusion = claim.conclusion
        follows = entry.kind is StepKind.CONSEQUENCE and bool(claim.premises)
        in_view = self.equations[-1:] if follows else self.equations
        unseen = [premise for premise in claim.premises if premise not in in_view]
        items = self.setting.introduce(conclusion.sides, claim.assumptions)
        items += [item for premise in unseen for item in self._impose(premise, "start from this")]
        if isinstance(conclusion, Property):
            return [*items, Remark(("So ", *clause(conclusion), "."))]
        if conclusion in claim.premises:
            return items
        why = (_words(entry.reason),) if _WORD.search(entry.reason) else ()
        step = replace(entry, statement=conclusion, why=why, kind=StepKind.CONSEQUENCE if follows else StepKind.CLAIM)
        if follows:
            self.equations.append(conclusion)
            return items + self._write(step)
        if claim.premises and not why:
            step = replace(step, why=("using ", claim.premises[0]))
        return items + self._write(self._linked(step, entry.kind))

    def _linked(self, step: Step, kind: StepKind) -> Step:
        """As the next line of the chain above it, if it is that."""
        last = self.last
        if last is None or last.kind is StepKind.CONDITION:
            return step
        unfolds = last.kind is StepKind.DEFINITION and last.lhs == step.lhs
        if unfolds or (kind is not StepKind.CLAIM and last.rhs == step.lhs):
            link = Relation(step.relation, last.rhs, step.rhs)
            return replace(step, statement=link, kind=StepKind.REWRITE, changed=differences(last.rhs, step.rhs))
        return step

    def _write(self, step: Step) -> list[Item]:
        self.last = step
        return self.setting.tell(step)
