"""Prose with formulas in it."""

from collections.abc import Callable

from symreg.notation.printing.boxes import Box


class Strong(str):
    """Words to set in bold, such as the name of a result."""


Words = tuple[str | Box, ...]


def spelled(words: Words, text: Callable[[str], str], formula: Callable[[Box], str], strong: str) -> list[str]:
    """Each word as a format writes it. `strong` has {} for the text."""
    return [
        formula(word)
        if isinstance(word, Box)
        else strong.format(text(word))
        if isinstance(word, Strong)
        else text(word)
        for word in words
    ]
