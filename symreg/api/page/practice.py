"""Whether a derivation answers a practice problem, as `symreg grade` would decide."""

from dataclasses import replace
from typing import Any

from symreg.api.page.fields import Document, items
from symreg.documents.steps import Report
from symreg.grading.marking import Ledger, Marker
from symreg.grading.parts import Part, part_for
from symreg.grading.problem import problem_of
from symreg.verify.judgement import Mistake


def marked(report: Report, document: Document) -> tuple[Report, dict[str, Any]]:
    """The lines as they were marked, and how far they get."""
    asked = {"given": items(document.given), "goal": document.goal, "min_steps": document.min_steps, "points": 1}
    layout = {"layout": document.layout} if document.layout else {}
    (question,) = problem_of({"question": [asked], **layout}, "").questions
    # In a whole homework, the answer stands under its heading, but may rest on what an earlier question showed.
    headed = part_for(document.question, items(document.questions), report.entries)
    whole = Part(list(report.entries), is_alone=True)
    parts = [headed, whole] if len(headed.entries) < len(whole.entries) else [whole]
    markers = [Marker(question, report, part, Ledger(), lambda: document.text) for part in parts]
    best = max(markers, key=lambda each: each.mark.score == each.mark.points)
    part, mark, own = best.part, best.mark, best.shown
    as_marked = dict(zip(map(id, part.entries), own.entries, strict=True))
    lines = replace(report, entries=tuple(as_marked.get(id(entry), entry) for entry in report.entries))
    if mark.score == mark.points and not own.wrong:
        return lines, {"is_solved": True, "message": "Solved: the answer is right, and your steps lead to it."}
    faults = [f"in {each.place}, {each.hint}" if each.kind in set(Mistake) else each.hint for each in mark.deductions]
    reason = next(iter((*faults, *mark.doubts)), "a step is wrong")
    return lines, {"is_solved": False, "message": f"Not solved yet: {reason}."}
