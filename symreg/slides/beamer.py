"""LaTeX that a lecturer can edit: a Beamer deck, its frames alone, or an article to hand out."""

from symreg.notation.printing.boxes import Table, leading, render
from symreg.notation.printing.latex_table import COMMANDS, LATEX, escape
from symreg.slides.deck import REASON_SIZE, Chain, Deck, Frame, Line, Paragraph, Row
from symreg.slides.metrics import Words
from symreg.slides.styles import style

_PARAGRAPHS = {"text": r"\par {}", "remark": r"\remark{{{}}}", "heading": r"\nexttopic{{{}}}"}
_SIGNS_IN_PROSE = str.maketrans({mark: rf"\ensuremath{{{command}}}" for mark, command in COMMANDS.items()})


def write(deck: Deck) -> str:
    macros = style(
        "macros.tex",
        reason=f"{deck.page.reason / deck.page.width:.3f}",
        small=f"{_points(deck) * REASON_SIZE:.1f}",
        leading=f"{_points(deck) * REASON_SIZE * 1.2:.1f}",
    )
    body = "\n\n".join(_frame(frame, deck) for frame in deck.frames)
    if deck.fragment:
        return style("fragment.tex", macros=macros, body=body)
    name = "handout.tex" if deck.handout else "deck.tex"
    titles = {"title": _prose(deck.title), "footer": _text(deck.footer)}
    return style(name, macros=macros, body=body, **titles)


def _points(deck: Deck) -> float:
    return 9 if deck.fragment and not deck.handout else 10


def _text(text: str) -> str:
    return escape(" ".join(f"|{text}|".split())[1:-1]).translate(_SIGNS_IN_PROSE)


def _prose(words: Words) -> str:
    return "".join(_text(word) if isinstance(word, str) else f"${render(word, LATEX)}$" for word in words).strip()


def _frame(frame: Frame, deck: Deck) -> str:
    reveals = not deck.handout and frame.reveals > 1
    lines = [line for block in frame.blocks for line in _block(block, deck, reveals)]
    if deck.handout:
        return "\n".join([r"\clearpage" * frame.new_page + rf"\section*{{{_text(frame.title)}}}", *lines])
    lines = [r"\steps"] * deck.fragment + lines
    return "\n".join([rf"\begin{{frame}}[t]{{{_text(frame.title)}}}", *(f"  {x}" for x in lines), r"\end{frame}"])


def _block(block: Chain | Paragraph, deck: Deck, reveals: bool) -> list[str]:
    if isinstance(block, Paragraph):
        text = _PARAGRAPHS[block.style].format(_prose(block.words))
        return [_onslide(block.reveal, reveals) + text]
    rows = [_row(row, deck, reveals) for row in block.rows]
    body = (" \\\\[0.45em]\n".join(rows)).split("\n")
    lines = [r"\begin{flalign*}", *(f"  {line}" for line in body), r"\end{flalign*}"]
    if block.scale == 1:
        return lines
    size = _points(deck) * block.scale
    return [rf"\begingroup\fontsize{{{size:.1f}}}{{{size * 1.2:.1f}}}\selectfont", *lines, r"\endgroup"]


def _onslide(reveal: int, reveals: bool) -> str:
    return rf"\onslide<{reveal}-> " if reveals else ""


def _row(row: Row, deck: Deck, reveals: bool) -> str:
    alert = rf"\alert<{row.reveal}>" if reveals else r"\changed" if deck.handout else r"\alert"
    table = {**LATEX, "mark": lambda box, body: f"{alert}{{{body}}}", "blank": lambda box, body: rf"\blank{{{body}}}"}
    left = f"{render(row.left, table)} " if row.left else ""
    first, *rest = (f"&{line_text(line, table)}" for line in row.lines)
    reason = f"\n    && \\why{{{_prose(row.reason)}}}" if row.reason else " &&"
    return " \\\\\n  ".join([_onslide(row.reveal, reveals) + left + first + reason, *rest])


def line_text(line: Line, table: Table) -> str:
    """With its indent, and with a sign at its start spaced as one between two terms."""
    quads = round(line.indent)
    indent = r"\qquad " * (quads // 2) + r"\quad " * (quads % 2)
    text = render(line.box, table)
    return indent + (text if leading(line.box).kind == "sign" or indent else f" {text}")
