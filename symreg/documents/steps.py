"""A checked document as plain data. Reports, grades and slides are views of it."""

from dataclasses import dataclass

from symreg.expr import Shape
from symreg.verify.judgement import Verdict
from symreg.verify.steps import UNSEEN, Cause, Extent, Licence, Mark, Note, NoteKind, Placed, Step, StepKind

__all__ = ["UNSEEN", "Cause", "Extent", "Licence", "Mark", "Note", "NoteKind", "Placed", "Report", "Step", "StepKind"]


@dataclass(frozen=True)
class Report:
    file: str
    entries: tuple[Step | Note, ...] = ()  # in the order of reading
    files: tuple[str, ...] = ()  # every file that was read: the document, what it includes, the settings

    @property
    def steps(self) -> list[Step]:
        """Every step, the unreadable ones too."""
        return [entry for entry in self.entries if isinstance(entry, Step)]

    def notes(self, *kinds: NoteKind) -> list[Note]:
        return [entry for entry in self.entries if isinstance(entry, Note) and entry.kind in kinds]

    @property
    def definitions(self) -> list[Note]:
        return self.notes(NoteKind.DEFINITION)

    @property
    def conditions(self) -> list[Note]:
        return self.notes(NoteKind.CONDITION)

    @property
    def assumptions(self) -> list[Note]:
        return self.notes(NoteKind.DECLARATION, NoteKind.ASSUMPTION)

    @property
    def passed(self) -> list[Note]:
        return self.notes(NoteKind.PASSED)

    @property
    def wrong(self) -> list[Step]:
        return [step for step in self.steps if step.verdict.is_wrong]

    @property
    def doubtful(self) -> list[Step]:
        return [step for step in self.steps if step.verdict is Verdict.DOUBTFUL]

    @property
    def unread(self) -> list[Step]:
        return [step for step in self.steps if step.verdict is Verdict.UNREADABLE]

    @property
    def coverage(self) -> tuple[int, int]:
        """How many steps were checked, and how many there are."""
        return len(self.steps) - len(self.unread), len(self.steps)

    @property
    def shapes(self) -> dict[str, Shape]:
        """The shape that each name had when it was last used."""
        return {name: shape for step in self.steps for name, shape in step.shapes.items()}

    @property
    def verdict(self) -> Verdict:
        """The worst verdict of any step; unreadable if there was nothing to check."""
        return max((step.verdict for step in self.steps), key=list(Verdict).index, default=Verdict.UNREADABLE)

    def __bool__(self) -> bool:
        return self.verdict is Verdict.PROVED

    def __repr__(self) -> str:
        checked, total = self.coverage
        return f"<{self.file}: checked {checked} of {total} steps, {len(self.wrong)} wrong>"

    def __str__(self) -> str:
        from symreg.reports.terminal import Terminal
        from symreg.reports.text import report_text

        return report_text(self, Terminal())

    def _repr_html_(self) -> str:
        from symreg.reports.html import report_snippet

        return report_snippet(self)
