"""Marks as plain data, which can pass from one process to another."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple


@dataclass(frozen=True)
class Deduction:
    kind: str  # a kind of mistake, or "changed-problem", "no-steps", "unfinished", "wrong-answer"
    points: float
    reason: str  # may give the answer away
    hint: str  # does not
    place: str = ""  # empty if it is about the answer as a whole
    source: str = ""
    error: Hashable = field(default=None, repr=False)  # equal for equal mistakes, however they were typed

    def remark(self, *, hints: bool) -> str:
        return ": ".join(filter(None, (self.place, self.hint if hints else self.reason)))


class Student(NamedTuple):
    name: str
    id: str = ""
    email: str = ""
    platform: str = ""


@dataclass(frozen=True)
class QuestionMark:
    name: str
    points: float
    steps: float = 0
    answer: float = 0
    deductions: tuple[Deduction, ...] = ()
    doubts: tuple[str, ...] = ()  # why a person has to look
    own_score: float | None = None  # what a person gave
    comment: str = ""

    @property
    def earned(self) -> float:
        """What is certain so far."""
        return round(self.steps + self.answer, 4) if self.own_score is None else self.own_score

    @property
    def is_waiting(self) -> bool:
        return bool(self.doubts) and self.own_score is None

    @property
    def score(self) -> float | None:
        """None while it is set aside for a person."""
        return None if self.is_waiting else self.earned

    def doubted(self, *reasons: str) -> "QuestionMark":
        return replace(self, steps=0, doubts=tuple(dict.fromkeys((*reasons, *self.doubts)))) if reasons else self

    def remarks(self, *, hints: bool) -> list[str]:
        if self.own_score is not None:
            return [": ".join(filter(None, ("marked by a person", self.comment)))]
        proviso = ", if confirmed" if self.doubts else ""
        return [
            *(f"set aside for a person: {doubt}" for doubt in self.doubts),
            *(
                item.remark(hints=hints) + f" (−{item.points:g}{proviso})" * bool(item.points)
                for item in self.deductions
            ),
            *filter(None, [self.comment]),
        ]


@dataclass(frozen=True)
class Mark:
    name: str
    path: str
    questions: tuple[QuestionMark, ...]
    feedback: str = field(default="", repr=False)  # a whole HTML page
    files: tuple[str, ...] = field(default=(), repr=False)  # all that was read, which no output may replace
    lines: Mapping[str, str] = field(default_factory=dict, repr=False)  # for each question, as HTML
    students: tuple[Student, ...] = ()
    own_score: float | None = None  # what a person gave for the whole
    comment: str = ""

    @property
    def points(self) -> float:
        return sum(question.points for question in self.questions)

    @property
    def earned(self) -> float:
        return (
            round(sum(question.earned for question in self.questions), 4) if self.own_score is None else self.own_score
        )

    @property
    def doubts(self) -> tuple[str, ...]:
        """Those that no person has settled yet."""
        waiting = [question for question in self.questions if question.is_waiting and self.own_score is None]
        return tuple(dict.fromkeys(doubt for question in waiting for doubt in question.doubts))

    @property
    def score(self) -> float | None:
        """None while any question is set aside for a person."""
        return None if self.doubts else self.earned

    def remarks(self, *, hints: bool) -> list[str]:
        if self.own_score is not None:
            return [": ".join(filter(None, ("marked by a person", self.comment)))]
        own = [f"question {each.name}, {remark}" for each in self.questions for remark in each.remarks(hints=hints)]
        return own + [self.comment] * bool(self.comment)
