"""Findings as the plain values of JSON. Formulas are Unicode text, which symreg reads back."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from symreg.documents.steps import Report, Step
from symreg.expr import Shape
from symreg.notation.printing import unicode
from symreg.reports.coverage import causes
from symreg.reports.findings import Finding, findings
from symreg.verify.counterexample import Counterexample


def report_data(report: Report, *, hints: bool = False) -> dict[str, Any]:
    found = findings(report, hints=hints)
    checked, total = report.coverage
    return {
        "file": report.file,
        "verdict": report.verdict,
        "checked": checked,
        "total": total,
        "not_checked": causes(report.entries),
        "steps": [finding_data(finding) for finding in found if finding.judgement],
        "notes": [finding_data(finding) for finding in found if not finding.judgement],
    }


def shapes_data(shapes: Mapping[str, Shape]) -> dict[str, list[str]]:
    return {name: [str(size) for size in shape] for name, shape in shapes.items()}


def finding_data(finding: Finding) -> dict[str, Any]:
    entry, judgement = finding.entry, finding.judgement
    data: dict[str, Any] = {}
    if entry:
        data |= {"file": entry.file, "cell": entry.cell, "page": entry.page, "line": entry.line, "source": entry.source}
        data["cause"] = entry.cause
    data |= {
        "verdict" if judgement else "kind": finding.label,
        "message": finding.message,
        "read_as": finding.reading and unicode(finding.reading),
    }
    if judgement:
        data |= {
            "mistake": judgement.mistake,
            "wrong_part": judgement.culprit and unicode(judgement.culprit),
            "repair": judgement.repair and unicode(judgement.repair),
            "counterexample": judgement.counterexample and _counterexample(judgement.counterexample),
            "conditions": [unicode(condition) for condition in finding.conditions],
        }
    if isinstance(entry, Step):
        mark = entry.mark and {"line": entry.mark.line, "columns": entry.mark.columns}
        data |= {"kind": entry.kind, "mark": mark, "shapes": shapes_data(entry.shapes)}
        data["carries"] = entry.carries and entry.carries.where
        data |= {"uses": list(map(asdict, entry.uses)), "not_understood": list(map(asdict, entry.unexplained))}
    return data


def _counterexample(found: Counterexample) -> dict[str, Any]:
    """Entries are texts such as "-1/2", since JSON's numbers are not exact."""
    values = {name: [list(map(str, row)) for row in table] for name, table in found.values.items()}
    sides = [[list(map(str, row)) for row in table] for table in found.sides]
    return {"sizes": found.sizes, "indices": found.indices, "values": values, "sides": sides, "text": str(found)}
