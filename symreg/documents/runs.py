"""Chains while they are being read, and the record of their steps."""

from dataclasses import dataclass
from typing import NamedTuple

from symreg.documents.chains import Chain, Side
from symreg.documents.conditions import Conditions, Thread
from symreg.documents.fairness import Bench, Slip
from symreg.documents.givens import Givens
from symreg.documents.ledger import Ledger
from symreg.documents.setting import Setting
from symreg.documents.slopes import ZERO
from symreg.documents.steps import Note, NoteKind, Step, StepKind
from symreg.expr import Shape, symbols
from symreg.notation import Link, Mark, Node
from symreg.notation.syntax import EMPTY
from symreg.verify.judgement import Judgement, Verdict

_SIGNS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne", ":=": "=", "=:": "="}


@dataclass(eq=False)
class Run:
    """A chain as far as it has been read. A row that starts with = takes it further."""

    head: Side
    last: Side
    number: int
    display: bool
    entry: Step | Note | None = None
    sound: Side | None = None  # the last side before a wrong or unread one
    slip: Slip | None = None
    variable: Node | None = None  # what its head is a derivative by
    thread: Thread | None = None  # if it is an equation, the condition that it belongs to
    names: Node | None = None  # the name that it defines
    is_astray: bool = False  # its last side is a wrong or unread one
    is_zero: bool = False  # it has been set to zero
    is_given: bool = False  # it began with an equation that was taken as given

    @property
    def is_new(self) -> bool:
        return self.last is self.head

    def stray(self) -> None:
        """The side that comes next is wrong, or was not read."""
        self.sound, self.is_astray = self.sound if self.is_astray else self.last, True

    def cut(self) -> None:
        """What comes next no longer equals the head."""
        self.head = Side(EMPTY, self.head.text)
        self.variable = self.thread = self.names = self.sound = self.slip = None


class Move(NamedTuple):
    """One sign of a chain, and the side after it."""

    run: Run
    mark: Mark
    side: Side
    chain: Chain

    @property
    def link(self) -> Link:
        return Link("=" if self.mark.kind in (":=", "=:") else self.mark.kind, self.run.last.node, self.side.node)


class Desk:
    """All that is known at one point of a document."""

    def __init__(self, setting: Setting, ledger: Ledger) -> None:
        self.setting = setting
        self.scope = setting.scope
        self.ledger = ledger
        self.bench = Bench(setting)
        self.givens = Givens(setting, ledger)
        self.conditions = Conditions(setting)

    def pass_over(self, move: Move, reason: str) -> None:
        move.run.entry = self.ledger.note(NoteKind.PASSED, move.chain.text, reason=reason)
        move.run.cut()

    def note_condition(self, thread: Thread, reason: str = "") -> None:
        if not thread.is_noted:
            details = {"statement": self.givens.statement(thread.root), "follows": thread.entry, "reason": reason}
            thread.entry = self.ledger.note(NoteKind.CONDITION, thread.text, **details)
            thread.number, thread.is_noted = self.ledger.new_chain(), True

    def step(self, move: Move, found: Judgement, kind: StepKind | None = None) -> Step:
        run, mark, side, chain = move
        sign = _SIGNS.get(mark.kind, "\\" * mark.kind.isalpha() + mark.kind)
        run.entry = step = self.ledger.step(
            found,
            f"{run.last.text.string} {sign} {side.text.string}",
            side.text,
            run.last.text if run.is_new else None,
            kind=kind or (StepKind.CLAIM if run.is_new else StepKind.REWRITE),
            chain=run.number,
            follows=run.entry,
            shapes=self._shapes(move.link, found),
            remark=chain.formula.remark,
            left=found.claim.conclusion.sides[0] if found.claim else self.setting.expression(run.last.node),
        )
        if found.claim and step.holds:
            self.setting.accept(*found.claim.expressions)
        if kind is None:
            self._after_value(run, step, side.node)
        return step

    def _shapes(self, link: Link, found: Judgement) -> dict[str, Shape]:
        if found.claim:
            return {name: symbol.shape for name, symbol in symbols(*found.claim.expressions).items()}
        known = self.scope.remembered | self.scope.shapes
        return {name: known[name] for name in sorted(self.scope.mentions(link.lhs, link.rhs)) if name in known}

    def slipped(self, run: Run, step: Step) -> None:
        """From here on the author may use a wrong value for the head of this run."""
        if not run.slip and not run.thread and (right := self.setting.expression(run.head.node)):
            run.slip = Slip(right, None, step.line)

    def _after_value(self, run: Run, step: Step, value: Node) -> None:
        if step.holds:
            run.is_astray = False
        else:
            run.stray()
        if step.verdict.is_wrong:
            self.slipped(run, step)
        if run.thread:
            left = value if run.is_zero else run.thread.latest.lhs
            run.thread.advance(self.conditions.unmarked(Link("=", left, ZERO if run.is_zero else value)), step)
        # A name is known by the form that the text goes on with, if its first form does not lead there by itself.
        if run.is_new and step.verdict is Verdict.UNREADABLE and self.scope.is_defined(run.head.node):
            run.names = run.head.node
        if run.names and (run.thread or self._is_leap(run, step, value)):
            self.givens.bind(run.names, value)

    def _is_leap(self, run: Run, step: Step, value: Node) -> bool:
        if step.holds:
            return not self.setting.unknowns_in(value) <= self.setting.unknowns_in(run.last.node)
        return step.verdict is Verdict.UNREADABLE and self.setting.expression(value) is not None
