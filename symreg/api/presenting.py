"""A lecturer's own checked document as slides."""

import re
from itertools import groupby
from pathlib import Path
from typing import Unpack

from pylatexenc.latex2text import LatexNodes2Text

from symreg import documents, slides
from symreg.derivation.steps import Role, Step
from symreg.documents import Note, NoteKind, Report, StepKind
from symreg.errors import SymregError
from symreg.expr import Claim, Named, Property, Relation, Statement
from symreg.slides.changes import differences
from symreg.slides.lecture import Item, Lecture, Remark, Setting, Topic, clause
from symreg.verify import Verdict

_FORMULA = re.compile(r"\$[^$]+\$")


def save_slides(report: Report, path: str | Path, **options: Unpack[slides.Options]) -> Path:
    """Write the checked steps of a document, under its headings, in the format that the suffix names."""
    return slides.save(lecture_of(report), path, inputs=report.files, **options)


def lecture_of(report: Report) -> Lecture:
    if report.wrong:
        first = report.wrong[0]
        raise SymregError(
            f'{first.place}: this step is {first.verdict}, so no slides are made: correct it, or mark it "symreg: skip"'
        )
    if not report.coverage[0]:
        raise SymregError(f"{report.file} has no step that could be checked, so there is nothing to put on slides")
    title = " ".join(re.split(r"[-_\s]+", Path(report.file).stem.strip("<>")))
    title = title[:1].upper() + title[1:]
    board = _Board()
    topics = []
    for headings, entries in groupby(report.entries, lambda entry: entry.section):
        items = tuple(item for entry in entries for item in board.items(entry))
        if items:
            topics.append(Topic(_words(headings[-1]) if headings else title, items))
    return Lecture((title,), tuple(topics))


def _words(text: str) -> str:
    return _FORMULA.sub(lambda formula: LatexNodes2Text().latex_to_text(formula[0]), text)


class _Board:
    """What has been written so far, which decides whether a step goes on from the last line or starts afresh."""

    def __init__(self) -> None:
        self.setting = Setting()
        self.last: Step | None = None
        self.equation: Statement | None = None  # the latest that is not an identity

    def items(self, entry: documents.Step | Note) -> list[Item]:
        if isinstance(entry, Note):
            return self._note(entry)
        if entry.claim is None or entry.verdict is Verdict.UNREADABLE:
            self.last = None
            return [Remark((f"(Line {entry.line} of {Path(entry.file).name} could not be checked, and is left out.)",))]
        return self._step(entry, entry.claim)

    def _note(self, note: Note) -> list[Item]:
        if note.kind is NoteKind.DEFINITION and isinstance(note.value, Named) and not self.setting.knows(note.value):
            return self._write(Step(note.value, note.value.value, (), Role.DEFINES))
        if note.kind is NoteKind.CONDITION and note.statement:
            return self._impose(
                note.statement, "set the derivative to zero" if note.follows else "suppose that this holds"
            )
        return []

    def _impose(self, statement: Statement, why: str) -> list[Item]:
        self.equation = statement
        if isinstance(statement, Property):
            return self.setting.introduce([], [statement])
        return self._write(Step(statement.lhs, statement.rhs, (why,), Role.IMPOSED, statement.operator))

    def _step(self, entry: documents.Step, claim: Claim) -> list[Item]:
        conclusion = claim.conclusion
        items = self.setting.introduce([], claim.assumptions)
        if claim.premises and (self.equation not in claim.premises or claim.premises[1:]):
            items += [item for premise in claim.premises for item in self._impose(premise, "start from this")]
        if isinstance(conclusion, Property):
            self.last = None
            return [*items, *self.setting.introduce(conclusion.sides), Remark(("So ", *clause(conclusion), "."))]
        why = (_words(entry.remark),) if entry.remark else ()
        role = self._role(entry, claim, conclusion)
        self.equation = conclusion if role is Role.FOLLOWS else None
        changed = differences(*conclusion.sides) if role is Role.CONTINUES else ()
        step = Step(conclusion.lhs, conclusion.rhs, why, role, conclusion.operator, entry.verdict, claim, changed)
        return items + self._write(step)

    def _role(self, entry: documents.Step, claim: Claim, conclusion: Relation) -> Role:
        if claim.premises:
            return Role.FOLLOWS
        goes_on = entry.kind is not StepKind.CLAIM and self.last is not None and self.last.rhs == conclusion.lhs
        return Role.CONTINUES if goes_on else Role.STARTS

    def _write(self, step: Step) -> list[Item]:
        self.last = step
        return self.setting.tell(step)
