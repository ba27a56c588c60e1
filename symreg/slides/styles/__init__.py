"""The preambles, style sheets and scripts of each format."""

from pathlib import Path
from string import Template


class _Style(Template):
    # Dollar signs and braces belong to the formats.
    delimiter = "@@"


def style(name: str, /, **values: object) -> str:
    """The file, with each @@name replaced. Nothing in the values is looked at again."""
    return _Style(Path(__file__).with_name(name).read_text(encoding="utf-8")).substitute(values)
