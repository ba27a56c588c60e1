"""One line of plain text."""

import re
import unicodedata

from symreg.notation.printing.boxes import ACCENTS, FENCES, SCRIPTS, Box, Table, leading, unmarked
from symreg.notation.printing.names import styled_letter

_LOWERED = dict(zip("0123456789+−=ijklmnptx", "₀₁₂₃₄₅₆₇₈₉₊₋₌ᵢⱼₖₗₘₙₚₜₓ", strict=True))
_RAISED = dict(zip("0123456789+−()indkmpt⊤⊺𝖳T′*", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁱⁿᵈᵏᵐᵖᵗᵀᵀᵀᵀ′*", strict=True))
_SMALL = {*_LOWERED.values(), *_RAISED.values()}
_GAP = re.compile("[^+−⊙⊗,;] [^+−⊙⊗]")
_PLAIN = {"ϵ": "ε", "ϕ": "φ"}


def width(text: str) -> int:
    """The columns that a terminal gives it."""
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _text(box: Box) -> str:
    """Control characters in a name could drive the terminal."""
    return box.text if box.text.isprintable() else "".join(c if c.isprintable() else "�" for c in box.text)


def _script(mark: str, small: dict[str, str], box: Box, text: str) -> str:
    if box.kind == "word" and text.isalnum():
        return mark + text
    for sign in "+−=×,":
        text = text.replace(f" {sign} ", sign).replace(f"{sign} ", sign)
    is_power_of_t = box.kind == "letter" and text == "T"
    if all(c in small for c in text) and not is_power_of_t:
        return "".join(small[c] for c in text)
    return f"{mark}{text}" if len(text) == 1 else f"{mark}{{{text}}}"


def _below(box: Box, text: str) -> str:
    return _script("_", _LOWERED, box.parts[1], text)


def _above(box: Box, text: str) -> str:
    return _script("^", _RAISED, box.parts[-1], text)


def _trailing(box: Box) -> Box:
    while box.kind in ("row", "tight", "mark") and box.text != "operator":
        box = box.parts[-1]
    return box


def _needs_gap(left: Box, text: str, right: Box) -> bool:
    """Whether two neighbours in a product would run together."""
    start, end = leading(right), _trailing(left)
    if "sign" in (start.kind, end.kind) or "text" in (start.kind, end.kind):
        return False
    if end.text == "operator" or leading(end).kind == "big" or leading(end).text == "∇":
        return True
    if end.kind in ("word", "function") or start.kind in ("word", "function", "big") or start.text in ("∇", "e"):
        return True
    if unmarked(right).kind == "row" and unmarked(right).parts[0].text == "operator":
        return True
    stem = text.rstrip("\x00\x01")
    return end.kind in SCRIPTS and (stem[-1] == "*" or (stem[-1].isalnum() and stem[-1] not in _SMALL))


def _row(box: Box, *parts: str) -> str:
    text = parts[0]
    for count in range(1, len(parts)):
        text += " " * _needs_gap(box.parts[count - 1], parts[count - 1], box.parts[count]) + parts[count]
    return text


def _cells(box: Box, *cells: str) -> str:
    """In a row without commas, a gap between two factors would part two cells."""
    return f"({cells[0]})" if len(cells) == 1 and _GAP.search(cells[0]) else ", ".join(cells)


UNICODE: Table = {
    "letter": lambda box: _PLAIN.get(box.text, box.text),
    "word": _text,
    "function": _text,
    "number": _text,
    "text": _text,
    "sign": lambda box: {",": ", ", "·": "·"}.get(box.text) or f" {box.text} ",
    "glyph": _text,
    "big": _text,
    "row": _row,
    "tight": lambda box, *parts: "".join(parts),
    "sub": lambda box, base, below: base + _below(box, below),
    "sup": lambda box, base, above: base + _above(box, above),
    "subsup": lambda box, base, below, above: base + _below(box, below) + _above(box, above),
    "root": lambda box, body: f"√{body}",
    "fence": lambda box, body: FENCES[box.text][0].strip() + body + FENCES[box.text][1],
    "font": lambda box, body: "𝟏" if body == "1" else styled_letter(body, box.text),
    "accent": lambda box, body: body + ACCENTS.get(box.text, ""),
    "grid": lambda box, *rows: f"[{'; '.join(rows)}]",
    "cells": _cells,
    # No name can hold these two, so they can be found again and replaced.
    "mark": lambda box, body: f"\x00{body}\x01",
}
