"""What a course builds into its page, as plain values for the browser. Students can read all of it."""

from collections.abc import Sequence
from math import ceil
from pathlib import Path
from typing import Any

from symreg.documents.checking import check_source
from symreg.documents.source.files import Settings, read_settings, read_text
from symreg.errors import SymregError
from symreg.expr import Claim, Derivative, Named, Relation, Symbol
from symreg.grading.problem import Problem, Question, read_problem
from symreg.reports.html import render
from symreg.slides.lecture import Sentence, Setting

_SOUGHT = Derivative | Named | Symbol


def course(
    *,
    title: str = "",
    settings: Path | None = None,
    let: Sequence[str] = (),
    macros: Sequence[Path] = (),
    hints: bool = False,
    problems: Sequence[Path] = (),
) -> dict[str, Any]:
    """Raises SymregError for anything that would otherwise fail in front of the students."""
    shared = read_settings(settings) if settings else Settings()
    given = [*shared.let, *let]
    if any("\n" in item for item in given):
        raise SymregError("each given must be on one line")
    definitions = "\n".join([shared.macros, *map(read_text, macros)]).strip()
    check_source("", let=given, layout=shared.layout, macros=definitions)
    read = [read_problem(path) for path in problems]
    practice = [_practice(problem, question, definitions) for problem in read for question in problem.questions]
    if len({each["name"] for each in practice}) < len(practice):
        raise SymregError("two problem files have the same title: students choose a problem by it")
    fields = {"given": "\n".join(given), "macros": definitions, "layout": shared.layout or ""}
    return {"title": title, "hints": hints, "fields": fields, "problems": practice}


def _practice(problem: Problem, question: Question, macros: str) -> dict[str, Any]:
    """A problem has its own givens, as it has when it is graded."""
    fields = {
        "given": "\n".join(question.given),
        "macros": f"{macros}\n{problem.macros}".strip(),
        "layout": problem.layout or "",
        "goal": question.goal_text,
        "min_steps": ceil(question.min_steps),
        "question": question.name,
        "questions": "\n".join(each.name for each in problem.questions),
    }
    name = f"{problem.title}, question {question.name}" if problem.questions[1:] else problem.title
    return {"name": name, "task": _task(question.goal), "fields": fields}


def _task(goal: Claim) -> str:
    """As HTML. What is to be worked out is not shown; an identity that is to be proved is."""
    result = goal.conclusion
    task: Sentence = ("Show that ", goal, ".")
    if isinstance(result, Relation) and result.operator == "=" and isinstance(result.lhs, _SOUGHT):
        premises = [part for premise in goal.premises for part in (" and ", premise)][1:]
        task = ("Solve ", *premises, " for ", result.lhs, ".") if premises else ("Work out ", result.lhs, ".")
    sides = [side for statement in (*goal.premises, result) for side in statement.sides]
    return render("task.html", setting=Setting().introduce(sides, goal.assumptions), task=task)
