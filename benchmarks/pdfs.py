"""Whether a PDF gets the verdicts of its source: `python -m benchmarks.pdfs FOLDER`.

Every NAME.tex under FOLDER that has a NAME.pdf beside it is checked in both forms. Only the steps that the source
settles are counted. Each is paired with a step of the PDF by its text, and agrees if both hold or both are wrong.
"""

import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cache
from itertools import product
from pathlib import Path
from typing import NamedTuple

import symreg
from benchmarks.timing import table
from symreg.documents.steps import Step

_ALIKE = 0.6  # the least likeness of two steps that stand in the same order
_SAME = 0.85  # and of two that do not, since a float may move
_LAYOUT = re.compile(
    r"\\(begin|end)\{\w+\*?\}|binom|choose|\\(mat\w*|bold\w+|bm|text\w*|operatorname|left|right|[bB]igg?[lr]?|q?quad"
    r"|displaystyle|limits|nonumber|rm|bf|[lcvd]?dots|cdot|o?times|odot|star|ast|mid|dagger|[lr](floor|ceil))(?![a-zA-Z])"
)
_SIGNS = "⟨⟩≈→⊥∈⟹∝≠∑∏∫∂∇≤≥∞"
_NAMES = "langle rangle approx to perp in implies propto neq sum prod int partial nabla leq geq infty".split()
_SPELLINGS = dict(zip(_SIGNS, _NAMES, strict=True)) | {
    r"\rightarrow": "to",
    "dfrac": "frac",
    r"\prime": "",
    r"\var": "\\",
}
_SPELLINGS |= dict.fromkeys(("⊤", r"\top", r"\intercal"), "T") | dict.fromkeys(
    ("‖", r"\|", r"\parallel", r"\Vert"), "||"
)
_SPELLINGS |= dict.fromkeys((r"\vert", r"\lvert", r"\rvert"), "|")


class Score(NamedTuple):
    settled: int
    agree: int
    opposite: int
    wrong_in_pdf_only: int  # where the source settles nothing


@cache
def skeleton(text: str) -> str:
    """What is left of a formula however it was typed."""
    text = _LAYOUT.sub("", text)
    for sign, spelling in _SPELLINGS.items():
        text = text.replace(sign, spelling)
    text = unicodedata.normalize("NFKC", text)  # ϵ and ϕ are named as symbols
    text = re.sub("[Α-ω]", lambda letter: unicodedata.name(letter[0], "?").split()[-1].lower(), text)
    return re.sub(r"[^a-zA-Z0-9+\-=()|]", "", text.replace("lamda", "lambda"))


def likeness(first: Step, second: Step) -> float:
    matcher = SequenceMatcher(None, skeleton(first.text), skeleton(second.text), autojunk=False)
    ratio = matcher.real_quick_ratio() > _ALIKE and matcher.quick_ratio() > _ALIKE and matcher.ratio()
    return ratio if ratio > _ALIKE else 0


def partners(source: Sequence[Step], pdf: Sequence[Step]) -> dict[int, int]:
    """The pairing in order with the greatest total likeness, and then what has only moved."""
    alike = [[likeness(first, second) for second in pdf] for first in source]
    best = [[0.0] * (len(pdf) + 1) for _ in range(len(source) + 1)]
    for i, j in product(range(len(source)), range(len(pdf))):
        best[i + 1][j + 1] = max(best[i][j + 1], best[i + 1][j], best[i][j] + alike[i][j])
    found: dict[int, int] = {}
    i, j = len(source), len(pdf)
    while i and j:
        if best[i][j] == best[i - 1][j]:
            i -= 1
        elif best[i][j] == best[i][j - 1]:
            j -= 1
        else:
            i, j = i - 1, j - 1
            found[i] = j
    for i, row in enumerate(alike):
        free = [j for j, value in enumerate(row) if value > _SAME and j not in found.values()]
        if free and i not in found:
            found[i] = max(free, key=row.__getitem__)
    return found


def score(source: Sequence[Step], pdf: Sequence[Step]) -> Score:
    def is_settled(step: Step) -> bool:
        return step.verdict.holds or step.verdict.is_wrong

    pairs = {j: source[i] for i, j in partners(source, pdf).items() if is_settled(source[i]) and is_settled(pdf[j])}
    agree = sum(step.verdict.holds == pdf[j].verdict.holds for j, step in pairs.items())
    accused = sum(step.verdict.is_wrong and j not in pairs for j, step in enumerate(pdf))
    return Score(sum(map(is_settled, source)), agree, len(pairs) - agree, accused)


def steps_of(path: Path) -> list[Step]:
    try:
        return symreg.check_file(path).steps
    except symreg.SymregError as error:  # a PDF that is refused still counts
        print(error, file=sys.stderr)
        return []


def rows(folder: Path, sources: Sequence[Path]) -> Iterator[tuple[object, ...]]:
    scores = []
    for path in sources:
        scores.append(score(steps_of(path), steps_of(path.with_suffix(".pdf"))))
        yield path.relative_to(folder), *scores[-1]
    yield f"all {len(scores)}", *map(sum, zip(*scores, strict=True))


def main() -> None:
    folder = Path(sys.argv[1]) if len(sys.argv) == 2 else None
    sources = sorted(path for path in folder.rglob("*.tex") if path.with_suffix(".pdf").exists()) if folder else []
    if not (folder and sources):
        print(__doc__)
        return
    header = ["document", "steps that the source settles", "agree", "opposite verdicts", "wrong in the PDF only"]
    table("PDFs against their sources", header, rows(folder, sources))


if __name__ == "__main__":
    main()
