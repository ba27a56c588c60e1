"""One HTML file that needs no network, and the same markup for Jupyter."""

from html import escape

from symreg.notation.printing.boxes import Box, Table, render
from symreg.notation.printing.mathml_table import MATHML
from symreg.slides.deck import REASON_SIZE, Chain, Deck, Frame, Grid, Paragraph, Row
from symreg.slides.metrics import extent
from symreg.slides.styles import style
from symreg.slides.words import Words, spelled


def _blank(box: Box, body: str) -> str:
    width, above, below = extent(box)
    return f'<mspace class="blank" width="{width - 0.3:.1f}em" height="{above:.1f}em" depth="{below:.1f}em"></mspace>'


_TABLE: Table = {**MATHML, "blank": _blank, "mark": lambda box, body: f'<mrow class="changed">{body}</mrow>'}


def write(deck: Deck) -> str:
    if deck.fragment:
        return f'<style>\n{_shared(deck)}</style>\n<div class="symreg">\n{_sections(deck)}\n</div>\n'
    heading = f'<section class="title"><h1>{_prose(deck.title)}</h1><p>{escape(deck.footer)}</p></section>'
    return style(
        "page.html",
        title=escape(deck.plain_title),
        style=_shared(deck) + style("handout.css" if deck.handout else "slides.css"),
        body=f"{heading}\n{_sections(deck)}",
        script="" if deck.handout else f"<script>\n{style('slides.js')}</script>",
    )


def _shared(deck: Deck) -> str:
    return style("steps.css", reason=round(deck.page.reason / REASON_SIZE, 1), small=REASON_SIZE)


def _sections(deck: Deck) -> str:
    return "\n".join(_frame(frame, deck, number) for number, frame in enumerate(deck.frames, 2))


def _frame(frame: Frame, deck: Deck, number: int) -> str:
    footer = "" if deck.handout else f"<footer><span>{escape(deck.footer)}</span><span>{number}</span></footer>"
    opening = '<section class="new-page">' if frame.new_page else "<section>"
    return "\n".join([opening, f"<h2>{_prose(frame.title)}</h2>", *map(_block, frame.blocks), f"{footer}</section>"])


def _prose(words: Words) -> str:
    return "".join(spelled(words, escape, lambda box: f"<math>{render(box, MATHML)}</math>", "<strong>{}</strong>"))


def _block(block: Chain | Paragraph | Grid) -> str:
    if isinstance(block, Grid):
        rows = ("".join(f"<td>{_prose(cell)}</td>" for cell in row) for row in block.rows)
        return f'<table data-reveal="{block.reveal}">{"".join(f"<tr>{row}</tr>" for row in rows)}</table>'
    if isinstance(block, Paragraph):
        tag = "h2" if block.style == "heading" else "p"
        return f'<{tag} data-reveal="{block.reveal}">{_prose(block.words)}</{tag}>'
    return "\n".join(
        [
            f'<div class="chain{" large" * (block.scale > 1)}">',
            *(_row(row, block.scale) for row in block.rows),
            "</div>",
        ]
    )


def _row(row: Row, scale: float) -> str:
    def math(box: Box, indent: float = 0) -> str:
        size = f' mathsize="{scale:.0%}"' if scale != 1 else ""
        return f'<math displaystyle="true"{size}><mspace width="{indent:g}em"></mspace>{render(box, _TABLE)}</math>'

    lines = "".join(f"<div>{math(*line)}</div>" for line in row.lines)
    return (
        f'<div class="step" data-reveal="{row.reveal}"><div class="left">{math(row.left) if row.left else ""}</div>'
        f'<div class="lines">{lines}</div><div class="why">{_prose(row.reason)}</div></div>'
    )
