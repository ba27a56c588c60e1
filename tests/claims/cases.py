"""The labelled claims in this folder."""

import json
from pathlib import Path

FOLDER = Path(__file__).parent


def cases():
    """(name, label, let items, claim); the label of a false claim is the kind of its mistake."""
    for line in (FOLDER / "course.jsonl").read_text(encoding="utf-8").splitlines():
        case = json.loads(line)
        yield case["id"], case["mistake"] if case["expect"] == "false" else case["expect"], case["let"], case["claim"]
    for path in sorted(FOLDER.glob("*.txt")):
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
            if line and not line.startswith("#"):
                label, let, claim = (part.strip() for part in line.split("::"))
                yield f"{path.stem}:{number}", label, let.split(" ; "), claim
