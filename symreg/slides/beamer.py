"""LaTeX that a lecturer can edit: a Beamer deck, its frames alone, or an article to hand out."""

import re
import unicodedata

from symreg.notation.printing.boxes import ACCENTS, Box, Table, leading, render
from symreg.notation.printing.latex_table import COMMANDS, LATEX, escape
from symreg.slides.breaking import has_half_bracket
from symreg.slides.deck import REASON_SIZE, Chain, Deck, Frame, Grid, Line, Paragraph, Row
from symreg.slides.styles import style
from symreg.slides.words import Words, spelled

_PARAGRAPHS = {"text": "{}", "remark": r"\remark{{{}}}", "heading": r"\nexttopic{{{}}}"}
_ACCENTS = {mark: f"\\{name}" for name, mark in ACCENTS.items()}
_FORMS = {"<sub>": "{}_", "<super>": "{}^", "<font>": r"\boldsymbol"}
_MATHEMATICAL = re.compile(rf"\w[{''.join(_ACCENTS)}]+|[^\x00-\x7f]")


def write(deck: Deck) -> str:
    macros = style(
        "macros.tex",
        reason=f"{deck.page.reason / deck.page.width:.3f}",
        small=f"{_points(deck) * REASON_SIZE:.1f}",
        leading=f"{_points(deck) * REASON_SIZE * 1.2:.1f}",
    )
    # After the goal, or a constraint that is stated there would count as a step that is proved by itself.
    goal, *frames = (_frame(frame, deck) for frame in deck.frames)
    body = "\n\n".join([goal + "".join(f"\n% symreg: let {given}" for given in deck.givens), *frames])
    if deck.fragment:
        return style("fragment.tex", macros=macros, body=body)
    name = "handout.tex" if deck.handout else "deck.tex"
    titles = {"title": _prose(deck.title), "footer": _text(deck.footer)}
    return style(name, macros=macros, body=body, **titles)


def _points(deck: Deck) -> float:
    return 9 if deck.fragment and not deck.handout else 10


def _text(text: str) -> str:
    return _MATHEMATICAL.sub(_as_formula, escape(re.sub(r"[\x00- ]+", " ", text)))


def _as_formula(found: re.Match[str]) -> str:
    """pdflatex stops at a character such as λ, ₀ or 𝐰."""
    letter, accents = found[0][0], found[0][1:]
    commands = [_ACCENTS[accent] for accent in accents]
    form = unicodedata.decomposition(letter).partition(" ")[0]
    if form in _FORMS and letter not in COMMANDS:
        letter, commands = unicodedata.normalize("NFKC", letter), [_FORMS[form], *commands]
    if not (letter in COMMANDS or (letter.isascii() and letter.isalnum()) or (commands and letter in "+=()")):
        return found[0]
    text = COMMANDS.get(letter, letter)
    for command in commands:
        text = f"{command}{{{text}}}"
    return rf"\ensuremath{{{text}}}"


def _prose(words: Words) -> str:
    return "".join(spelled(words, _text, lambda box: f"${render(box, LATEX)}$", r"\textbf{{{}}}")).strip()


def _frame(frame: Frame, deck: Deck) -> str:
    text = _frame_text(frame, deck)
    return f"% symreg: off\n{text}\n% symreg: on" if frame.is_aside else text


def _frame_text(frame: Frame, deck: Deck) -> str:
    reveals = not deck.handout and frame.reveals > 1
    lines = [line for block in frame.blocks for line in _block(block, deck, reveals)]
    # Without this, a display that opens a paragraph has an empty line above it.
    lines = [r"\noindent"] * lines[0].startswith(r"\begin{") + lines
    if deck.handout:
        return "\n".join([r"\clearpage" * frame.new_page + rf"\section*{{{_prose(frame.title)}}}", *lines])
    lines = [r"\steps"] * deck.fragment + lines
    return "\n".join([rf"\begin{{frame}}[t]{{{_prose(frame.title)}}}", *(f"  {x}" for x in lines), r"\end{frame}"])


def _block(block: Chain | Paragraph | Grid, deck: Deck, reveals: bool) -> list[str]:
    if isinstance(block, Grid):
        cells = ["  " + " & ".join(f"{{{_prose(cell)}}}" for cell in row) + r" \\[0.2em]" for row in block.rows]
        columns = r"@{\qquad}".join(["lr"] * (len(block.rows[0]) // 2))
        return [rf"\par\medskip\begin{{tabular}}{{{columns}}}", *cells, r"\end{tabular}\par\smallskip"]
    if isinstance(block, Paragraph):
        text = _PARAGRAPHS[block.style].format(_prose(block.words))
        return [rf"\par{_onslide(block.reveal, reveals) or ' '}{text}"]
    rows = [_row(row, deck, reveals) for row in block.rows]
    body = (" \\\\[0.45em]\n".join(rows)).split("\n")
    lines = [r"\begin{flalign*}", *(f"  {line}" for line in body), r"\end{flalign*}"]
    if block.scale == 1:
        return lines
    size = _points(deck) * block.scale
    skip = r"\bigskip" * (block.scale > 1)
    return [
        rf"\par{skip}\begingroup\fontsize{{{size:.1f}}}{{{size * 1.2:.1f}}}\selectfont\noindent",
        *lines,
        rf"\endgroup\par{skip}",
    ]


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
    """With its indent, for the place after &."""
    quads = round(line.indent)
    indent = r"\qquad " * (quads // 2) + r"\quad " * (quads % 2)
    text = render(_guarded(line.box), {**table, "group": lambda box, body: f"{{{body}}}"})
    return indent + (text if leading(line.box).kind == "sign" or indent else f" {text}")


def _guarded(box: Box) -> Box:
    """After &, the minus of −x would be spaced like that of a − x, unless the term is in braces."""
    if box.kind in ("row", "mark"):
        return box._replace(parts=(_guarded(box.parts[0]), *box.parts[1:]))
    is_negative = box.kind == "tight" and box.parts[0].text == "−" and not has_half_bracket(box)
    return Box("group", "", (box,)) if is_negative else box
