"""The mark for one question. Points are only taken off for a fault that was shown; what is unclear goes to a person."""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace

from symreg.documents.steps import Cause, Note, Report, Step
from symreg.expr import Claim, Derivative, Expr, Mul, Named, Relation, symbols
from symreg.grading.allowance import holds
from symreg.grading.forms import bare, form, gap, summands
from symreg.grading.lines import Entry, Line, Standing, lines_of
from symreg.grading.marks import Deduction, QuestionMark
from symreg.grading.milestones import reached
from symreg.grading.parts import Part
from symreg.grading.problem import CHANGED_PROBLEM, Question
from symreg.grading.progress import Earlier, Progress, progress_on
from symreg.grading.quantities import Quantities
from symreg.grading.words import asks, concludes, may_argue, only_asks
from symreg.reports.hints import hint_for
from symreg.verify import judge
from symreg.verify.judgement import Judgement, Mistake
from symreg.verify.readback import simplified

NO_STEPS, UNFINISHED, WRONG_ANSWER = "no-steps", "unfinished", "wrong-answer"
# Shares of the points for the steps, for work that stops short.
STARTED, HALFWAY, LOST = 0.35, 0.5, 0.15
_SUPPOSES = re.compile(r"(?i)\b(?:assum\w+|suppose|we know|we are told|since|start\w* (?:from|with))\b")


@dataclass
class Ledger:
    """What earlier questions have used, so that no line is charged or credited twice."""

    charged: set[Hashable] = field(default_factory=set)
    credited: set[Hashable] = field(default_factory=set)
    has_argued: bool = False
    earlier: Earlier = field(default_factory=Earlier)
    wrong_answers: list[Relation] = field(default_factory=list)


class Marker:
    def __init__(self, question: Question, report: Report, part: Part, ledger: Ledger) -> None:
        self.question, self.report, self.part, self.ledger = question, report, part, ledger
        own = set(map(id, part.entries))
        end = max((at for at, entry in enumerate(report.entries) if id(entry) in own), default=-1)
        self.read = list(lines_of(report.entries[: end + 1], question))
        self.quantities = Quantities(question, self.read)
        self.lines = [line for line in self.read if id(line.entry) in own and line.place not in ledger.credited]
        self.deductions: list[Deduction] = []
        self.doubts: list[str] = []
        self.is_only_stated = False

    def marked(self, words: Callable[[], str]) -> tuple[QuestionMark, Report]:
        """The mark, and the lines that it was given for."""
        question, ledger = self.question, self.ledger
        progress = progress_on(question, self.lines, self.quantities, ledger.earlier)
        if progress.answer and not progress.is_complete and self._is_the_task(progress.answer, words):
            self.lines.remove(progress.answer)
            progress = progress_on(question, self.lines, self.quantities, ledger.earlier)
        if self.part.is_elsewhere and not progress.answer:
            progress, self.lines = Progress(), []
        if not self.part.is_alone and progress.answer:
            self.lines = self.lines[: self.lines.index(progress.answer) + 1]
        for_steps, for_answer = self._for_steps(progress), self._for_answer(progress)
        if not progress.is_complete and for_steps < question.step_points:
            self._doubt_missing_work(progress, words)
        self._doubt_lines(progress)
        self._record(progress)
        deductions, doubts = tuple(self.deductions), tuple(dict.fromkeys(self.doubts))
        # Only a right answer is certain, until a person has followed the steps.
        mark = QuestionMark(question.name, question.points, 0 if doubts else for_steps, for_answer, deductions, doubts)
        return mark, replace(self.report, entries=tuple(map(self._as_marked, self.part.entries)))

    def _is_the_task(self, answer: Line, words: Callable[[], str]) -> bool:
        """The goal as the handout has it is no answer of the student's."""
        is_first = not any(
            line.is_equality and line.standing is Standing.SOUND for line in self.lines[: self.lines.index(answer)]
        )
        return is_first and (asks(answer.entry.source) or only_asks(words()))

    def _record(self, progress: Progress) -> None:
        ledger, goal = self.ledger, () if self.question.goal.premises else (self.question.wanted,)
        ledger.has_argued |= progress.is_complete and bool(progress.work)
        if not self.part.is_alone:
            ledger.credited |= {line.place for line in progress.work}
        ledger.earlier = Earlier(ledger.earlier.asked + goal, ledger.earlier.shown + goal * progress.is_complete)
        if progress.answer and progress.answer.relation and not progress.is_right:
            ledger.wrong_answers.append(progress.answer.relation)

    def _as_marked(self, entry: Entry) -> Entry:
        line = next((line for line in self.read if line.entry is entry), None)
        if not (line and line.judgement and isinstance(entry, Step)) or line.judgement is entry.judgement:
            return entry
        entry = replace(entry, judgement=line.judgement)
        return replace(entry, cause=None, mark=None) if entry.holds else entry

    def _deduct(self, kind: str, points: float, reason: str, entry: Entry | None = None) -> None:
        place, source = (entry.where, entry.source.strip()) if entry else ("", "")
        self.deductions.append(Deduction(kind, points, reason, reason, place, source))

    def _for_answer(self, progress: Progress) -> float:
        points, answer = self.question.answer_points, progress.answer
        if points and not progress.is_right:
            is_carried = not self.deductions and self.ledger.charged
            fault = "carries an earlier mistake" if is_carried else "is not right" if answer else "is missing"
            self._deduct(WRONG_ANSWER, points, f"the final answer {fault}", answer.entry if answer else None)
        return points * progress.is_right

    def _for_steps(self, progress: Progress) -> float:
        question, total = self.question, self.question.step_points
        if changed := self._changed_problem(progress):
            self._deduct(
                CHANGED_PROBLEM, question.deduction(CHANGED_PROBLEM), "this is not the function that was given", changed
            )
            progress.is_complete = True
        else:
            slips = self._slips(progress)
            share = self._share(progress, slips)
            for line, judgement in slips:
                self._charge(line, judgement, is_costly=share == 1)
            if share < 1:
                self._deduct(*self._shortfall(progress, total * (1 - share)))
        # Deductions stop at nothing left, so that those listed add up to what was lost.
        left = total
        for at, deduction in enumerate(self.deductions):
            self.deductions[at] = replace(deduction, points=round(min(deduction.points, left), 2))
            left -= self.deductions[at].points
        return round(left, 4)

    def _share(self, progress: Progress, slips: Sequence[tuple[Line, Judgement]]) -> float:
        """Of the points for the steps, before slips are charged."""
        question, work = self.question, len({frozenset(map(form, line.sides)) for line in progress.work})
        blunders = sum(not line.is_slip_of_the_pen for line, _ in slips)
        if progress.answer and question.min_steps <= 1:
            return 1
        if progress.is_complete and blunders > 1 and blunders >= work:
            return LOST
        if progress.is_complete:
            return min(1, max(work, 1) / (question.min_steps - 1))
        if question.milestones and question.step_points:
            lines = [line for line in self.lines if line is not progress.answer]
            return min(1, reached(question, lines, self.quantities.values) / question.step_points)
        return 0 if not work else LOST if blunders else HALFWAY if progress.is_halfway else STARTED

    def _shortfall(self, progress: Progress, points: float) -> tuple[str, float, str, Entry | None]:
        if progress.is_complete:
            return NO_STEPS, points, "too little of the argument is written out and right", None
        if progress.answer:
            return NO_STEPS, points, "the result is stated, but no steps lead to it", progress.answer.entry
        if progress.work:
            return UNFINISHED, points, "the work stops before the result", progress.work[-1].entry
        return NO_STEPS, points, "no work on this question was found", None

    def _slips(self, progress: Progress) -> list[tuple[Line, Judgement]]:
        """Each mistake once: not where it is carried on, taken back, or relied on again."""
        found: dict[Hashable, tuple[Line, Judgement]] = {}
        for line in self.lines:
            if (
                line.standing is Standing.WRONG
                and line.judgement
                and self._is_ours(line)
                and not self._is_carried(line)
            ):
                is_assumed = isinstance(line.entry, Step) and line.entry.holds
                found.setdefault(line.judgement.message if is_assumed else line, (line, line.judgement))
        if progress.answer and not progress.is_right and not found and not self.ledger.charged:
            # The reader gave a line the benefit of the doubt, but the answer shows that it was meant as it reads.
            for line in self.lines:
                if line.standing is Standing.DOUBTFUL and line.relation and self._is_ours(line):
                    judgement = judge(
                        Claim(line.relation, self.question.allowed, self.question.goal.premises * line.is_drawn)
                    )
                    if judgement.verdict.is_wrong:
                        wrong = replace(line, standing=Standing.WRONG, judgement=judgement)
                        self.read[self.read.index(line)] = self.lines[self.lines.index(line)] = wrong
                        return [(wrong, judgement)]
            self.doubts.append(f"{progress.answer.entry.where}: the answer is not right, but no wrong step was found")
        return list(found.values())

    def _is_ours(self, line: Line) -> bool:
        """A line under no heading of this question counts only if it has this question's letters."""
        return self.part.is_alone or not line.sides or bool(symbols(*line.sides).keys() & self.question.letters.keys())

    def _is_carried(self, line: Line) -> bool:
        if line in self.quantities.carried or line.place in self.ledger.charged:
            return True
        claim = line.judgement and line.judgement.claim
        if not (claim and line.is_drawn and self.ledger.wrong_answers):
            return False
        return holds(replace(claim, premises=(*claim.premises, *self.ledger.wrong_answers)))

    def _charge(self, line: Line, judgement: Judgement, *, is_costly: bool) -> None:
        """A slip in work that has lost its points already is named, and costs nothing more."""
        self.ledger.charged.add(line.place)
        kind = str(judgement.mistake or Mistake.OTHER)
        words = judgement.message, hint_for(judgement), line.entry.where, line.entry.source.strip()
        self.deductions.append(Deduction(kind, self.question.deduction(kind) * is_costly, *words, _error(judgement)))

    def _changed_problem(self, progress: Progress) -> Entry | None:
        """Where the student gives a name of the question another meaning, or differentiates another loss."""
        question = self.question
        notes = {note.name: note for note in self.part.entries if isinstance(note, Note) and note.value}
        for name, note in notes.items():
            own, given = note.value, question.defined.get(name)
            if own and given and not self._is_equal(own, given):
                if symbols(own).keys() <= symbols(given).keys() and len(summands(own)) <= len(summands(given)):
                    return note
                if not progress.is_right:
                    self.doubts.append(
                        f"{note.where} may be meant as the given function, but was not shown equal to it"
                    )
        for line in self.lines if not progress.answer else ():
            if line.sides and self._is_another_loss(bare(line.sides[0])):
                self.doubts.append(f"{line.entry.where} differentiates another function than the given one")
        return None

    def _is_another_loss(self, side: Expr) -> bool:
        """Only a named function is a loss: the derivative of a bare term is a side calculation."""
        if not (isinstance(side, Derivative) and isinstance(side.body, Named) and side.body.args):
            return False
        is_given = any(self.quantities.same(side.body, each) for each in self.question.defined.values())
        return side.variable in self.question.variables and not is_given

    def _is_equal(self, own: Expr, given: Expr) -> bool:
        return own.shape == given.shape and holds(Claim(Relation("=", own, given), self.question.allowed))

    def _doubt_missing_work(self, progress: Progress, words: Callable[[], str]) -> None:
        """The steps that seem to be missing may stand where they were not followed."""
        slips = [line for line in self.lines if line.standing is Standing.WRONG and self._is_ours(line)]
        has_blundered = any(not line.is_slip_of_the_pen for line in slips)
        hints = [
            line
            for line in progress.hints
            if not has_blundered or (line.is_equality and line.standing is Standing.SOUND)
        ]
        is_lost = bool(slips) and not (progress.work or hints)
        for line in self.lines:
            if line.standing is Standing.UNREAD and not is_lost:
                self.doubts.append(f"{line.entry.where} could not be read")
            elif (
                line.standing is Standing.DOUBTFUL
                and isinstance(line.entry, Step)
                and line.entry.cause is not Cause.STATED
                and not is_lost
            ):
                self.doubts.append(f"{line.entry.where} may be a step, and may be wrong")
        if hints:
            self.doubts.append(f"{hints[0].entry.where} may be part of an argument that was not followed")
        elif self._declares_other_shapes():
            self.doubts.append("a letter has another shape than the given one")
        elif not is_lost and (progress.answer or not progress.work) and may_argue(words()):
            self.doubts.append("the argument may be in words")
        elif progress.work and not progress.answer and concludes(words()):
            self.doubts.append("the last step may be in words")
        self.is_only_stated = progress.answer is not None and not is_lost

    def _declares_other_shapes(self) -> bool:
        letters = self.question.letters
        declared = (pair for note in self.report.assumptions for pair in note.shapes.items())
        return any(name in letters and letters[name].shape != shape for name, shape in declared)

    def _doubt_lines(self, progress: Progress) -> None:
        """Lines that would change the mark if a person found them wrong."""
        has_slip = any(item.kind in set(Mistake) for item in self.deductions)
        for line in self.lines if progress.work else ():
            where = line.entry.where
            if line.entry.cause is Cause.SKIPPED:
                self.doubts.append(f"{where} was not checked, since a comment says to skip it")
            elif line.standing is Standing.DOUBTFUL and not has_slip and self._matters(line):
                self.doubts.append(f"{where}: {line.judgement.message}" if line.judgement else f"{where} may be wrong")
            elif line is not progress.answer and self._supposes_goal(line):
                self.doubts.append(f"{where} seems to assume what is to be shown")
        if progress.is_complete and progress.answer and not progress.is_right:
            strangers = sorted(symbols(*progress.answer.sides).keys() - self.question.names)
            self.doubts += [f"the final answer uses {', '.join(strangers)}, which the question does not"] * bool(
                strangers
            )
        for note in self.report.entries if progress.work else ():
            if (
                isinstance(note, Note)
                and note.value
                and note.name in self.question.letters
                and not _is_factorisation(note, self.question)
            ):
                self.doubts.append(f"{note.where} gives {note.name} a value of its own")

    def _supposes_goal(self, line: Line) -> bool:
        return (
            self._is_goal(line)
            and bool(_SUPPOSES.search(line.entry.source))
            and line is next(filter(self._is_goal, self.lines))
            and not self.question.goal.premises
        )

    def _is_goal(self, line: Line) -> bool:
        return list(map(form, line.sides)) == list(map(form, self.question.wanted.sides))

    def _matters(self, line: Line) -> bool:
        is_in_our_letters = line.judgement or symbols(*line.sides).keys() <= self.question.names
        return (
            bool(line.sides and is_in_our_letters)
            and line not in self.quantities.carried
            and not self._is_carried(line)
        )


def _is_factorisation(note: Note, question: Question) -> bool:
    """X = QR or X = USVᵀ, in new letters. The solution for an unknown is no change of the question either."""
    value = note.value.value if isinstance(note.value, Named) else note.value
    assert value
    is_new = isinstance(value, Mul) and len(symbols(value).keys() - question.letters.keys()) > 1
    return is_new or any(note.name == variable.name for variable in question.variables)


def _error(judgement: Judgement) -> Hashable:
    """By how much a step is off, which is the same for one mistake in any notation."""
    claim = judgement.claim
    if claim is None or claim.premises or judgement.mistake is Mistake.NEEDS_ASSUMPTION:
        return judgement.message
    difference = isinstance(claim.conclusion, Relation) and simplified(gap(claim.conclusion), claim.assumptions)
    return form(difference) if difference else judgement.message
