"""A whole document, from its text to its report."""

import re
from collections.abc import Iterable
from pathlib import Path

from symreg.documents import cues
from symreg.documents.formats import Document
from symreg.documents.loading import Folder, Settings, kind_of, nearest_settings, read_text
from symreg.documents.sentences import sentences
from symreg.documents.setting import Setting
from symreg.documents.steps import Note, Report, Step
from symreg.documents.walk import Walk
from symreg.notation import LAYOUTS


def check_file(
    path: str | Path,
    *,
    let: Iterable[str] = (),
    layout: str | None = None,
    macros: str = "",
    root: str | Path | None = None,
    settings: bool = True,
) -> Report:
    r"""Judge every step of a .tex, .md, .qmd, .ipynb or .txt file.

    `let`, `layout` and `macros` (LaTeX definitions) hold throughout, beside those of the nearest
    symreg.toml, which `settings=False` leaves unread. \input may reach only files under `root`:
    by default the folder of that settings file, or else the document's own.
    """
    path = Path(path)
    kind, content = kind_of(path), read_text(path)
    course = nearest_settings(path.parent) if settings else Settings()
    folder = Folder(path.parent, Path(root or (course.path or path).parent))
    document = Document(folder, f"{course.macros}\n{macros}".strip())
    entries = _check(document, content, kind, str(path), [*course.let, *_items(let)], layout or course.layout)
    return Report(str(path), entries, tuple(str(file) for file in (path, *document.files, course.path) if file))


def check_source(
    text: str,
    kind: str = "txt",
    *,
    name: str = "<text>",
    let: Iterable[str] = (),
    layout: str | None = None,
    macros: str = "",
) -> Report:
    """As `check_file`, for a document's text. No file is opened."""
    return Report(name, _check(Document(None, macros), text, kind, name, _items(let), layout))


def _items(let: Iterable[str]) -> list[str]:
    return [let] if isinstance(let, str) else list(let)


def _check(
    document: Document, content: str, kind: str, name: str, let: list[str], layout: str | None
) -> tuple[Step | Note, ...]:
    found = sentences(document.passages(content, kind, name))
    entries = Walk(document, Setting(let, layout), found).entries()
    wrong = _wrong(entries)
    if layout or not wrong:
        return entries
    # A layout is a convention if the text names it, or keeps to it throughout.
    stated = next(
        (each for sentence in found for each, cue in cues.LAYOUTS.items() if cue.search(sentence.words)), None
    )
    other = stated or next((each for step in wrong for each in LAYOUTS if _suggests(step, each)), None)
    if other is None:
        return entries
    again = Walk(document, Setting(let, other), found).entries()
    places, others = ({step.place for step in steps} for steps in (wrong, _wrong(again)))
    return again if others < places or (stated and len(others) <= len(places)) else entries


def _wrong(entries: tuple[Step | Note, ...]) -> list[Step]:
    return Report("", entries).wrong


def _suggests(step: Step, layout: str) -> bool:
    """A gradient written with ∇, or taken by a matrix, has the shape of its variable in nearly every course."""
    is_by_matrix = step.left is not None and not step.left.shape.is_vector and not step.left.shape.is_scalar
    is_transposed = is_by_matrix and layout == "numerator"
    return f"the {layout} layout" in step.message and not re.search(r"∇|nabla|grad", step.text) and not is_transposed
