"""A checked document as plain data. Reports, grades and slides are views of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from symreg.expr import Claim, Expr, Shape, Statement
from symreg.verify.judgement import Judgement, Mistake, Verdict


@dataclass(frozen=True, kw_only=True)
class Placed:
    """Something that the author wrote, and where."""

    file: str  # the file that holds the line, which may be one that the document includes
    line: int  # from 1; in a notebook, within the cell
    cell: int | None = None  # from 1, in notebooks only
    source: str = ""  # that line as it was typed
    text: str = ""  # the mathematics, with macros expanded
    section: tuple[str, ...] = ()  # the headings, questions and parts that it stands under, outermost first

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.cell is None else f"{self.file}:cell {self.cell}:{self.line}"


@dataclass(frozen=True)
class Mark:
    """The part of a line to underline. A long step may go wrong below the line where it starts."""

    line: int
    source: str
    columns: tuple[int, int]  # a slice of `source`


class StepKind(StrEnum):
    CLAIM = "claim"  # the first link of a chain: left side = right side
    REWRITE = "rewrite"  # a later link, judged against the side before it
    CONSEQUENCE = "consequence"  # an equation, judged as following from a condition or from the equation before it
    OBJECTIVE = "objective"  # two objectives under argmin or argmax, judged to have the same optimum
    BOUND = "bound"  # an inequality, or definiteness


@dataclass(frozen=True, kw_only=True)
class Step(Placed):
    """One judged step, placed where its right side starts."""

    judgement: Judgement  # for the place of its span, see `mark`
    kind: StepKind = StepKind.CLAIM
    mark: Mark | None = None  # the wrong or unreadable part
    chain: int = 0  # equal for the links of one chain, and for the consequences of one condition
    follows: "Step | Note | None" = field(default=None, repr=False, compare=False)  # what it was judged against
    left: Expr | None = field(default=None, repr=False)  # the left side, if that much could be read
    remark: str = ""  # the author's reason, written beside the step
    shapes: Mapping[str, Shape] = field(default_factory=dict, repr=False)  # as declared or inferred

    @property
    def verdict(self) -> Verdict:
        return self.judgement.verdict

    @property
    def holds(self) -> bool:
        return self.verdict.holds

    @property
    def mistake(self) -> Mistake | None:
        return self.judgement.mistake

    @property
    def claim(self) -> Claim | None:
        return self.judgement.claim

    @property
    def message(self) -> str:
        return self.judgement.message


class NoteKind(StrEnum):
    DEFINITION = "definition"  # J(w) = …, at the first appearance of the name
    DECLARATION = "declaration"  # a shape, or the rows of a matrix
    ASSUMPTION = "assumption"  # λ > 0, "A is symmetric", a model or a constraint
    CONDITION = "condition"  # a gradient set to zero
    PASSED = "passed over"  # mathematics that claims nothing, or that a comment says to skip


@dataclass(frozen=True, kw_only=True)
class Note(Placed):
    """Mathematics that is taken as given or passed over, and so is not judged."""

    kind: NoteKind
    reason: str = ""  # why it was read so, where that is not plain
    name: str = ""  # what a definition or a declaration is about
    value: Expr | None = field(default=None, repr=False)  # the right side of a definition, if it could be read
    statement: Statement | None = field(default=None, repr=False)  # an assumption or a condition, likewise
    shapes: Mapping[str, Shape] = field(default_factory=dict, repr=False)  # what a declaration gives
    replaces: bool = False  # the name had another meaning before, in the document or among the givens
    follows: "Step | Note | None" = field(default=None, repr=False, compare=False)  # what a condition sets to zero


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
        from symreg.documents.reports.terminal import Terminal
        from symreg.documents.reports.text import report_text

        return report_text(self, Terminal())

    def _repr_html_(self) -> str:
        from symreg.documents.reports.html import report_snippet

        return report_snippet(self)
