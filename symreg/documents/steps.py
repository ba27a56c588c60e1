"""A checked document as plain data. Reports, grades and slides are views of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum

from symreg.documents.places import part_name, place_of
from symreg.expr import Claim, Expr, Shape, Statement
from symreg.verify.judgement import Judgement, Mistake, Verdict


class Cause(StrEnum):
    """Why a line was not checked."""

    NOTATION = "notation"  # a part of it is not understood
    UNRELATED = "unrelated"  # it has names that the text never ties to the rest
    STATED = "stated"  # an equation or a bound that is no identity, and is not drawn from another
    WORDS = "words"  # it is false as read, but no slip explains that, and words that were not understood may
    SHAPES = "shapes"  # they do not fit as inferred, and were not declared
    CARRIED = "carried"  # it rests on a wrong step in a way that could not be followed
    ROUNDED = "rounded"
    UNSETTLED = "unsettled"  # neither a proof nor a counterexample was found in the work allowed
    NOT_ASSERTED = "not asserted"  # a question, a choice or a quoted mistake
    NO_CLAIM = "no claim"  # an update, an approximation, a limit or a range
    SKIPPED = "skipped"
    MISSING_FILE = "missing file"
    PICTURE = "picture"  # a scan, a photo or a drawing on a page of a PDF
    HIDDEN = "hidden"  # mathematics that no reader of the document sees


UNSEEN = (Cause.MISSING_FILE, Cause.PICTURE, Cause.HIDDEN)


@dataclass(frozen=True, kw_only=True)
class Placed:
    """Something that the author wrote, and where."""

    file: str  # the file that holds the line, which may be one that the document includes
    line: int  # from 1; in a notebook, within the cell; in a PDF, within the page
    cell: int | None = None  # from 1, in notebooks only
    page: int | None = None  # from 1, in PDFs only
    source: str = ""  # that line as it was typed
    text: str = ""  # the mathematics, with macros expanded
    section: tuple[str, ...] = ()  # the headings, questions and parts that it stands under, outermost first
    cause: Cause | None = None  # of an unreadable step, or of a line that is passed over

    @property
    def place(self) -> str:
        return place_of(self.file, self.line, self.cell, self.page)

    @property
    def where(self) -> str:
        """The place within the file, in words."""
        return ", ".join(filter(None, (part_name(self.cell, self.page), f"line {self.line}")))


@dataclass(frozen=True)
class Mark:
    """The part of a line to underline. A long step may go wrong below the line where it starts."""

    line: int
    source: str
    columns: tuple[int, int]  # a slice of `source`


@dataclass(frozen=True)
class Extent:
    """Where one side of a step was typed, each end as a line and a column."""

    start: tuple[int, int]
    end: tuple[int, int]


class StepKind(StrEnum):
    CLAIM = "claim"  # the first link of a chain: left side = right side
    REWRITE = "rewrite"  # a later link, judged against the side before it
    CONSEQUENCE = "consequence"  # an equation, judged as following from a condition or from the equation before it
    OBJECTIVE = "objective"  # two objectives under argmin or argmax, judged to have the same optimum
    BOUND = "bound"  # an inequality, or definiteness


@dataclass(frozen=True)
class Licence:
    """Something that a verdict took from the text, and where the text says it."""

    text: str
    line: int | None = None  # None for a let item given from outside
    cell: int | None = None
    page: int | None = None


@dataclass(frozen=True, kw_only=True)
class Step(Placed):
    """One judged step, placed where its right side starts."""

    judgement: Judgement  # for the place of its span, see `mark`
    kind: StepKind = StepKind.CLAIM
    mark: Mark | None = None  # the wrong or unreadable part
    chain: int = 0  # equal for the links of one chain, and for the consequences of one condition
    follows: "Step | Note | None" = field(default=None, repr=False, compare=False)  # what it was judged against
    carries: "Step | None" = field(default=None, repr=False, compare=False)  # the wrong step that it goes on from
    extents: tuple[Extent | None, ...] = field(default=(), repr=False)  # of a step with a repair: its own two sides
    left: Expr | None = field(default=None, repr=False)  # the left side, if that much could be read
    uses: tuple[Licence, ...] = ()  # the assumptions and earlier equations that it was judged under
    unexplained: tuple[Licence, ...] = ()  # of a doubtful step: the words that may supply what it needs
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
    has_sign: bool = True  # it stands for a relation sign, and not for words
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
