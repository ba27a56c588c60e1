"""A first problem file, from the staff's own solution."""

import json
import re
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path

from symreg.documents.checking import check_file
from symreg.documents.steps import Note, NoteKind, Report, Step, StepKind
from symreg.errors import SymregError
from symreg.expr import Derivative, Expr, Named, Relation, Statement, Symbol, filled, symbols, walk
from symreg.grading.forms import form, has_derivative
from symreg.grading.parts import label_of
from symreg.notation.printing import Declaration, latex

POINTS = 4
_ADVICE = " (give with --let whatever the question says and the solution does not repeat)"


def draft(solution: Path, let: Sequence[str]) -> str:
    """Each heading with steps is a question, and its last result the goal."""
    report = check_file(solution, let=let)
    if report.wrong:
        raise SymregError(
            f"{report.wrong[0].place}: this step of the solution is wrong: {report.wrong[0].message}{_ADVICE}"
        )
    steps = [step for step in report.steps if step.holds and step.claim and isinstance(step.claim.conclusion, Relation)]
    if not steps:
        raise SymregError(f"{solution}: no step was found that could be a question's goal{_ADVICE}")
    sections = [(label_of(section), list(own)) for section, own in groupby(steps, lambda step: step.section)]
    sections = [each for each in sections if each[0]] or sections
    labels = [label for label, _ in sections]
    names = labels if all(labels) and len(set(labels)) == len(labels) else list(map(str, range(1, len(labels) + 1)))
    goals = [_goal(own, steps) for _, own in sections]
    lines = ["# Check the givens and the goals, and set the points.", f"title = {_text(solution.stem)}", "given = ["]
    lines += [*(f"    {_text(item)}," for item in (*let, *_givens(report, goals, let))), "]"]
    for name, goal, (_, own) in zip(names, goals, sections, strict=True):
        *premises, conclusion = map(latex, goal)
        text = " \\implies ".join(filter(None, (r" \text{ and } ".join(premises), conclusion)))
        lines += ["", "[[question]]", f"name = {_text(name)}", f"goal = {_text(text)}", f"points = {POINTS}"]
        for milestone in _milestones(own, goal)[:2]:
            lines += ["# [[question.milestone]]", f"# reach = {_text(latex(milestone))}", "# points = 1"]
    return "\n".join(lines) + "\n"


def _text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False) if "'" in text else f"'{text}'"


def _result(step: Step) -> Relation:
    """The chain that ends in `step`, as one relation."""
    assert step.claim and isinstance(step.claim.conclusion, Relation)
    last, above = step.claim.conclusion, step.follows
    if step.kind in (StepKind.REWRITE, StepKind.BOUND) and isinstance(above, Step) and above.holds:
        start = _result(above)
        is_strict = start.operator != "=" and (last.operator == "=" or start.operator in ("<", ">", "succ"))
        return Relation(start.operator if is_strict else last.operator, start.lhs, last.rhs)
    return last


def _is_drawn(step: Step) -> bool:
    return step.kind is StepKind.CONSEQUENCE or (
        step.kind is StepKind.REWRITE and isinstance(step.follows, Step) and _is_drawn(step.follows)
    )


def _goal(own: Sequence[Step], steps: Sequence[Step]) -> list[Relation]:
    """The premises, and then the conclusion."""
    result = _result(own[-1])
    if not _is_drawn(own[-1]):
        return [result]
    earlier = steps[: next(at for at, step in enumerate(steps) if step is own[-1]) + 1]
    sides = [side for step in earlier if step.claim for side in step.claim.expressions]
    slopes = [side for side in sides if isinstance(side, Derivative) and isinstance(side.body, Named)]
    latest = {side.variable: side for side in slopes if side.body.name == slopes[-1].body.name}  # type: ignore[attr-defined]
    stated = next((step.claim.premises for step in own if step.claim and step.claim.premises), ())
    zeros = [Relation("=", slope, filled(0, slope.shape)) for slope in latest.values()]
    return [*(zeros or (each for each in stated if isinstance(each, Relation))), result]


def _milestones(own: Sequence[Step], goal: Sequence[Relation]) -> list[Relation]:
    ends = [
        _result(list(chain)[-1]) for _, chain in groupby(own, lambda step: (step.chain, _is_drawn(step) and id(step)))
    ]
    letters = symbols(*(side for each in goal for side in each.sides)).keys()
    fitting = [each for each in ends if symbols(*each.sides).keys() <= letters and not has_derivative(each.rhs)]
    return [each for each in fitting if form(each.rhs) not in (form(goal[-1].rhs), form(each.lhs))]


def _givens(report: Report, goals: Sequence[Sequence[Relation]], let: Sequence[str]) -> list[str]:
    """The shapes, assumptions and definitions of the letters that the goals use. `let` has the shapes, if given."""
    sides: list[Expr] = [side for goal in goals for each in goal for side in each.sides]
    letters, defined = symbols(*sides), {node.name for node in walk(*sides) if isinstance(node, Named)}
    shapes = [] if let else [latex(Declaration(symbol)) for symbol in letters.values()]
    notes = [entry for entry in report.entries if isinstance(entry, Note) and entry.kind is not NoteKind.PASSED]
    assumed = [note.text for note in notes if note.kind is NoteKind.ASSUMPTION and _is_about(note.statement, letters)]
    named = [note for note in notes if note.name in defined and note.kind is not NoteKind.ASSUMPTION]
    return list(
        dict.fromkeys([*shapes, *(re.sub(r"^(.*?=[^=]*)=.*", r"\1", note.text).strip() for note in named), *assumed])
    )


def _is_about(statement: Statement | None, letters: dict[str, Symbol]) -> bool:
    return statement is not None and symbols(*statement.sides).keys() <= letters.keys()
