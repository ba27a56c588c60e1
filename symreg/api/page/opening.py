"""A file that was chosen in the browser, as a text to edit."""

from base64 import b64decode
from pathlib import Path

from symreg.api.page import notebooks
from symreg.documents.source.files import kind_of_name, text_of
from symreg.errors import SymregError
from symreg.reports.coverage import counted


def opened(name: str, content: str) -> dict[str, str]:
    """The text, its kind, and what the reader should know of it. `content` is in Base64."""
    try:
        kind, raw = kind_of_name(Path(name)), b64decode(content, validate=True)
    except SymregError:
        raise
    except ValueError as error:
        raise SymregError("the request is malformed: the content must be in Base64") from error
    if kind == "pdf":
        return _rebuilt(raw, name)
    text = text_of(raw, Path(name)).removeprefix("\ufeff")
    return {"text": notebooks.as_text(text, name) if kind == "ipynb" else text, "kind": kind, "notice": ""}


def _rebuilt(content: bytes, name: str) -> dict[str, str]:
    from symreg.documents.source.pdf import read_pages

    pages = read_pages(content, name)
    lines = [line for page in pages for line in page.text.splitlines() if line.strip()]
    if not lines:
        raise SymregError(f"{name} has no typeset text, and a scan cannot be checked: type the derivation")
    notice = f"This is LaTeX rebuilt from {name}."
    if pictures := sum(page.has_picture for page in pages):
        notice += f" Pictures, on {counted(pictures, 'page')}, are left out and not checked."
    return {"text": "\n".join(lines) + "\n", "kind": "tex", "notice": notice}
