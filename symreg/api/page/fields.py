"""The fields of the page's forms."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from symreg.slides import Options


@dataclass(frozen=True)
class Document:
    text: str
    kind: str = "txt"
    let: str = ""  # one item a line
    layout: str = ""
    hints: bool = False
    given: str = ""  # the items that a course has built in, as is all below
    macros: str = ""
    goal: str = ""  # of a practice problem
    min_steps: int = 0  # that its answer needs
    question: str = ""  # its name in the problem file
    questions: str = ""  # all the names there, one a line

    @property
    def givens(self) -> list[str]:
        return items(self.given) + items(self.let)


@dataclass(frozen=True)
class Loss:
    loss: str
    wrt: str
    let: str = ""
    subject_to: str = ""
    maximise: bool = False
    until: str = "solution"
    method: str = "auto"
    detail: str = "full"


@dataclass(frozen=True)
class Deck:
    show: str = "steps"  # or blanks, or quiz
    handout: bool = False
    title: str = ""

    @property
    def options(self) -> "Options":
        return {
            "blanks": self.show == "blanks",
            "question": self.show == "quiz",
            "handout": self.handout,
            "title": self.title.strip() or None,
        }


def items(lines: str) -> list[str]:
    return [line for line in lines.splitlines() if line.strip()]
