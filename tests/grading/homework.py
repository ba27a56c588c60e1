"""The worked example of the manual, which most tests of grading vary."""

import csv
from pathlib import Path

EXAMPLE = Path(__file__).parents[2] / "docs" / "examples" / "homework"
PROBLEM = EXAMPLE / "problem.toml"
RIGHT = (EXAMPLE / "submissions" / "expanded.tex").read_text(encoding="utf-8")
SLIP = (EXAMPLE / "submissions" / "lost-factor.txt").read_text(encoding="utf-8")


def scores(grades):
    return {mark.name: mark.score for mark in grades.marks}


def table(folder, name="marks.csv", key="submission"):
    with (folder / name).open(encoding="utf-8-sig", newline="") as file:
        return {row[key]: row for row in csv.DictReader(file)}


ANSWERS = (EXAMPLE / "submissions" / "answers-only.md").read_text(encoding="utf-8")
