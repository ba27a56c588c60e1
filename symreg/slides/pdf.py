"""PDF with no TeX installed, through Typst."""

from collections.abc import Iterable

from symreg.errors import MissingExtraError
from symreg.notation.printing.boxes import Box, Table, leading, render
from symreg.notation.printing.typst_table import TYPST, string
from symreg.slides.deck import REASON_SIZE, Chain, Deck, Frame, Grid, Line, Paragraph, Row
from symreg.slides.metrics import extent
from symreg.slides.styles import style
from symreg.slides.words import Words, spelled


def _blank(box: Box, body: str) -> str:
    width, above, below = extent(box)
    return f"#blank({width - 0.3:.2f}em, {above:.2f}em, {below:.2f}em) "


_PLAIN: Table = {**TYPST, "blank": _blank, "mark": lambda box, body: body}
_MARKED: Table = {**_PLAIN, "mark": lambda box, body: f"#changed(${body}$) "}


def write(deck: Deck) -> bytes:
    try:
        import typst
    except ImportError as error:
        raise MissingExtraError("writing a PDF", "pdf") from error
    return typst.compile(_source(deck).encode(), format="pdf")


def _source(deck: Deck) -> str:
    return style(
        "deck.typ",
        handout=str(deck.handout).lower(),
        title=_prose(deck.title),
        plain_title=string(deck.plain_title),
        footer=string(deck.footer),
        reason=deck.page.reason,
        small=REASON_SIZE,
        body="\n".join(page for number, frame in enumerate(deck.frames, 2) for page in _pages(frame, number, deck)),
    )


def _pages(frame: Frame, number: int, deck: Deck) -> Iterable[str]:
    """One for each reveal. What comes later is left off, and the margin of a chain is that of all its rows."""
    for reveal in [None] if deck.handout else range(1, frame.reveals + 1):
        blocks = "\n".join(_block(block, reveal) for block in frame.blocks)
        yield "#pagebreak(weak: true)\n" * frame.new_page + f"#slide({_prose(frame.title)}, {number})[\n{blocks}\n]"


def _prose(words: Words) -> str:
    parts = spelled(words, string, lambda box: f"${render(box, TYPST)}$", "strong({})")
    return f"[{''.join(f'#({part})' for part in parts)}]"


def _block(block: Chain | Paragraph | Grid, reveal: int | None) -> str:
    if isinstance(block, Grid):
        return f"#values({len(block.rows[0])}, {', '.join(_prose(cell) for row in block.rows for cell in row)})"
    if isinstance(block, Paragraph):
        command = "heading" if block.style == "heading" else "block"
        return f"#{command}({_prose(block.words)})" if block.reveal <= (reveal or block.reveal) else ""
    lefts = "".join(f"$ {render(row.left, _PLAIN)} $, " for row in block.rows if row.left)
    rows = [_row(row, reveal) for row in block.rows if row.reveal <= (reveal or row.reveal)]
    return f"#chain({block.scale}, ({lefts}), {', '.join(rows)})"


def _row(row: Row, reveal: int | None) -> str:
    table = _MARKED if reveal in (None, row.reveal) else _PLAIN
    left = f"$ {render(row.left, table)} $" if row.left else "[]"
    lines = "".join(
        f"({line.indent}em, {_line(line, table, bool(row.left) and not count)}), "
        for count, line in enumerate(row.lines)
    )
    return f"({left}, ({lines}), {_prose(row.reason) if row.reason else 'none'})"


def _line(line: Line, table: Table, has_left: bool) -> str:
    """Typst spaces a leading sign by what stands before it, as in a − x or as in −x."""
    first = leading(line.box)
    is_bare, is_negative = first.kind == "sign" and not has_left, (first.kind, first.text) == ("glyph", "−")
    before = "#box() " if is_bare else 'class("opening", "") ' if is_negative else ""
    return f"$ {before}{render(line.box, table)} $"
