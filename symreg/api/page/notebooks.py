"""A notebook as a text to edit: its Markdown cells, each under a line that gives its number."""

import json
import re

from symreg.documents.source import markdown_cells

_CELL = re.compile(r"<!-- cell (\d{1,4}) -->\s*")


def as_text(notebook: str, name: str) -> str:
    return "\n".join(f"<!-- cell {number} -->\n{cell}\n" for number, cell in markdown_cells(notebook, name).items())


def as_notebook(text: str) -> tuple[str, dict[int, int]]:
    """The notebook, and for each cell the number of lines of `text` above it."""
    cells: dict[int, list[str]] = {}
    above: dict[int, int] = {}
    number = 0
    for count, line in enumerate(text.split("\n")):
        if (marker := _CELL.fullmatch(line)) or (line.strip() and not cells):
            number = max(number + 1, int(marker[1]) if marker else 0)
            cells[number], above[number] = [], count + bool(marker)
        if cells and not marker:
            cells[number].append(f"{line}\n")
    listed = [
        {"cell_type": "markdown" if each in cells else "code", "source": cells.get(each)}
        for each in range(1, number + 1)
    ]
    return json.dumps({"cells": listed}), above
