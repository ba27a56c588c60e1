"""Cells of text as numbers or labels."""

import re
from collections.abc import Collection
from unicodedata import normalize

import polars as pl

# As programs spell them: Na and Nan are labels.
MISSING_WORDS = ["NA", "na", "NULL", "null"]  # but NA is North America too, and null a genotype
POSSIBLE_LABELS = [*MISSING_WORDS, "N/A", "n/a"]  # "not applicable" is an answer
MISSING_LABELS = ["", "#N/A", "NaN", "nan", "<NA>", *POSSIBLE_LABELS]
MISSING_IN_LOWER_CASE = [label.lower() for label in MISSING_LABELS]
MISSING_NUMBER = r"(?i)^(none|missing|n\.a\.|-nan|[.?]|:?[-–—]+:?)$"
WHOLE_NUMBER = re.compile(r"^(-?[0-9]+)\.0+$")
TEXT_TYPES = (pl.String, pl.Categorical, pl.Enum)
CURRENCY = r"[$€£¥₹]"
TRUTH = {"true": "1", "false": "0"}
GROUP_SPACE = r"[\s'’]"


def _number_pattern(point: str, comma: str) -> str:
    grouped = (
        rf"[1-9][0-9]{{0,2}}((({comma}[0-9]{{2}})+{comma}[0-9]{{3}})|({comma}[0-9]{{3}})+|({GROUP_SPACE}[0-9]{{3}})+)"
    )
    return rf"^[+-]?(([0-9]+|{grouped})({point}[0-9]*)?|{point}[0-9]+)([eE][+-]?[0-9]+)?$"


# For each decimal mark: how a number looks, and what may stand between its thousands.
PATTERNS = {".": _number_pattern(r"\.", ","), ",": _number_pattern(",", r"\.")}
GROUPING = {".": rf",|{GROUP_SPACE}", ",": rf"\.|{GROUP_SPACE}"}


def as_labels(cells: pl.Series, kept: Collection[str] = ()) -> pl.Series:
    """Null where a cell is missing, which those in `kept` never are. 4 and 4.0 are one label."""
    text = cells.cast(pl.String)
    if cells.dtype == pl.Boolean:
        return text.str.to_titlecase()
    changes: dict[str, str | None] = {}
    for cell in text.unique().drop_nulls():
        label = WHOLE_NUMBER.sub(r"\1", normalize("NFC", cell).strip())
        if label in MISSING_LABELS and label not in kept:
            changes[cell] = None
        elif label != cell:
            changes[cell] = label
    return text.replace(changes) if changes else text


def holds_plain_numbers(cells: pl.Series) -> bool:
    """The usual case, which needs no patterns."""
    return cells.dtype == pl.String and cells.cast(pl.Float64, strict=False).null_count() == cells.null_count()


def as_number_text(cells: pl.Series) -> pl.Series:
    """Null where a cell is missing; without spaces around it, or a currency sign that the column shares."""
    if cells.str.contains(r"^-?[0-9][0-9.,]*$").all():  # the usual case, at a fraction of the cost
        return cells
    text = cells.str.strip_chars()
    lower = text.str.to_lowercase()
    is_missing = lower.is_in(MISSING_IN_LOWER_CASE) | text.str.contains(MISSING_NUMBER)
    text = pl.select(pl.when(~is_missing).then(text)).to_series()
    if lower.is_in([*TRUTH, *MISSING_IN_LOWER_CASE]).all():
        return text.str.to_lowercase().replace(TRUTH)
    text = text.str.replace("−", "-", literal=True)
    signs = text.filter(text.str.contains(CURRENCY)).head(1).str.extract(f"({CURRENCY})")
    return text.str.replace(rf"^([+-]?)[{signs[0]}]\s*|\s*[{signs[0]}]$", "${1}") if len(signs) else text


def holds_labels(cells: pl.Series) -> bool:
    """A column in which anything begins like a number is one of numbers, so that a typing slip is reported."""
    if cells.dtype != pl.String or cells.str.contains("^-?[0-9]").any():
        return cells.dtype in (pl.Boolean, pl.Categorical, pl.Enum)
    labels = as_labels(cells).drop_nulls()
    is_missing = labels.str.contains(MISSING_NUMBER) | labels.str.to_lowercase().is_in(MISSING_IN_LOWER_CASE)
    has_words = not is_missing.all() and not labels.str.starts_with("#").all()
    return has_words and not labels.str.contains(r"^(\W*|[A-Z]{1,2}\$\s*|[A-Z]{3}\s)\d").any()


def fits(text: pl.Series, mark: str) -> pl.Series:
    return text.str.contains(PATTERNS[mark]).fill_null(True)


def plain(text: pl.Series, mark: str) -> pl.Series:
    """Numbers that fit `mark`, as Python would write them."""
    return text.str.replace_all(GROUPING[mark], "").str.replace(",", ".", literal=True)
