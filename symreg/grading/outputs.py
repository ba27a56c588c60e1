"""The feedback pages, the class summary, and the results that course platforms read."""

import re
from collections.abc import Callable, Hashable, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from symreg.grading.marks import Deduction, Mark, QuestionMark
from symreg.grading.problem import Problem
from symreg.reports.coverage import counted
from symreg.reports.html import render

_LONGEST_PAGE_NAME = 60


def feedback_pages(marks: Sequence[Mark]) -> dict[str, str]:
    """For each name, a file name that is safe and is its own, also where letter case is ignored."""
    pages: dict[str, str] = {}
    taken: set[str] = set()
    for mark in marks:
        stem = re.sub(r"[^\w-]+", "_", mark.name)[:_LONGEST_PAGE_NAME]
        while stem.casefold() in taken:
            stem = f"{stem}-{len(taken)}"
        taken.add(stem.casefold())
        pages[mark.name] = f"feedback/{stem}.html"
    return pages


def headline(problem: Problem, marks: Sequence[Mark]) -> str:
    scores = [mark.score for mark in marks if mark.score is not None]
    parts = [f"marked {len(scores)} of {counted(len(marks), 'submission')}"]
    if scores:
        parts.append(f"mean {round(fmean(scores), 2):g} of {problem.points:g}")
    if len(scores) < len(marks):
        parts.append(f"{len(marks) - len(scores)} set aside for a person")
    return ", ".join(parts)


class Group(NamedTuple):
    example: Deduction
    marks: list[Mark]


def equal_mistakes(marks: Sequence[Mark], question: int) -> list[Group]:
    """The mistakes in one question, the commonest first. What is set aside may be no mistake, and is left out."""
    groups: dict[Hashable, Group] = {}
    for mark in marks:
        own = mark.questions[question]
        deductions = () if own.doubts or own.own_score is not None else own.deductions
        # A wrong answer that follows from a wrong step is not a second mistake.
        causes = [item for item in deductions if item.kind != "wrong-answer"] or deductions
        for key, item in {(item.kind, item.error or item.reason): item for item in causes}.items():
            groups.setdefault(key, Group(item, [])).marks.append(mark)
    return sorted(groups.values(), key=lambda group: -len(group.marks))


def summary_page(problem: Problem, marks: Sequence[Mark]) -> str:
    groups = {question.name: equal_mistakes(marks, at) for at, question in enumerate(problem.questions)}
    values = {"groups": groups, "pages": feedback_pages(marks), "headline": headline(problem, marks)}
    return render("summary.html", problem=problem, marks=marks, **values)


def feedback_page(problem: Problem, mark: Mark, *, hints: bool, has_summary: bool) -> str:
    return render("feedback.html", title=problem.title, mark=mark, hints=hints, has_summary=has_summary)


def _output(mark: QuestionMark, hints: bool) -> str:
    return "\n".join(mark.remarks(hints=hints)) or "The steps lead to the answer, and no mistake was found."


def gradescope(mark: Mark, hints: bool) -> dict[str, Any]:
    """Gradescope has no way to say "not yet marked", so the words say it. It takes output for HTML unless told."""
    tests = [
        {
            "name": f"Question {question.name}{' (not final: a person will look)' if question.is_waiting else ''}",
            "score": question.earned,
            "max_score": question.points,
            "status": "passed" if question.score == question.points else "failed",
            "output": _output(question, hints),
        }
        for question in mark.questions
    ]
    return {
        "score": mark.earned,
        "output": "This score is not final: a person has to look at the submission." if mark.doubts else "",
        **dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text"),
        "tests": tests,
        "extra_data": {"set_aside": bool(mark.doubts)},
    }


def prairielearn(mark: Mark, hints: bool) -> dict[str, Any]:
    """Work that is not gradable costs the student neither points nor an attempt."""
    if mark.doubts:
        return {"gradable": False, "format_errors": list(mark.doubts)}
    tests = [
        {"name": f"Question {q.name}", "points": q.earned, "max_points": q.points, "output": _output(q, hints)}
        for q in mark.questions
    ]
    return {"gradable": True, "score": min(mark.earned / mark.points, 1.0), "tests": tests}


PLATFORMS: dict[str, Callable[[Mark, bool], dict[str, Any]]] = {"gradescope": gradescope, "prairielearn": prairielearn}
