"""A typeset PDF as LaTeX again, rebuilt from fonts, sizes, positions and rules.

`painting` lists what a reader sees, `stacking` and `matrices` fold what stands on top of each other, `lines` finds
the baselines and their scripts, `runs` parts formulas from prose, and `writing` finds the displays and headings. What
cannot be rebuilt with certainty becomes a character that no formula may hold, so that its step is not checked.
"""

from typing import NamedTuple

from symreg.documents.source.pdf.columns import columns, with_notes
from symreg.documents.source.pdf.footnotes import without_marks
from symreg.documents.source.pdf.matrices import laid_out
from symreg.documents.source.pdf.painting import paintings
from symreg.documents.source.pdf.stacking import stacked
from symreg.documents.source.pdf.writing import written


class Page(NamedTuple):
    text: str  # LaTeX, with one line for each line on the page
    has_picture: bool
    has_hidden_text: bool


def read_pages(content: bytes, name: str) -> list[Page]:
    pages = paintings(content, name)
    parted = [columns(without_marks(stacked(page.glyphs, page.rules)), page.width) for page in pages]
    lines = [[laid_out(with_notes(column)) for column in page] for page in parted]
    texts = written(lines, are_slides=all(page.width > page.height for page in pages))
    return [Page(text, page.has_picture, page.has_hidden_text) for text, page in zip(texts, pages, strict=True)]
