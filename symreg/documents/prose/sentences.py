"""Prose and formulas, grouped into sentences."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from symreg.documents.prose.cues import Cue, cues_in
from symreg.documents.source.blocks import Block, Break, Formula, Heading, Prose
from symreg.documents.source.text import Text

_WORD = re.compile(
    r"(?P<paragraph>\\par\b)|\\[A-Za-z]+|\\[^%]|(?P<word>(?i:[a-z](?:\.[a-z])+|eq|eqn|fig|cf|vs|sym|pos|def)\.|(?i:i\.i\.d)"
    r"|[\u3040-\u9fff]+|\d+(?:\.\d+)?|[^\W\d_]+(?:['’][a-z]+)?|[.,;:?!()%。，：；？]|\n\s*\n)"
)
_LAST_ABBREVIATIONS = ("i.i.d.", "p.s.d.", "p.d.", "r.v.", "p.d.f.")  # whose dot may end the sentence too
_ASKING = frozenset(("?", "select", "choose", "which", "circle", "tick"))
_STOPS = (".", "?", "!", "。", "？")


class Word(NamedTuple):
    """A word, a number or a punctuation mark."""

    text: str
    origin: int


class Sentence(NamedTuple):
    parts: tuple[Word | Formula, ...]
    is_offered: bool = False  # as a choice in a quiz, or as a mistake to be found


def words_of(text: Text) -> Iterator[Word]:
    found = (match for match in _WORD.finditer(text.string) if match.lastgroup)
    return (Word((match["word"] or "\n\n").replace("’", "'"), text.origins[match.start()]) for match in found)


def sentences(blocks: Iterable[Block]) -> Iterator[Sentence | Heading]:
    parts: list[Word | Formula] = []
    is_choice = may_end = False
    for block in blocks:
        for part in words_of(block.text) if isinstance(block, Prose) else (block,):
            is_new = may_end and isinstance(part, Word) and part.text[0].isupper()
            if isinstance(part, Heading | Break) or is_new:
                yield from [Sentence(tuple(parts), is_choice)] if parts else []
                parts, is_choice = [], isinstance(part, Break) and part.is_choice
            if isinstance(part, Heading):
                yield part
            elif isinstance(part, Formula):
                parts.append(part)
                may_end = part.is_display or part.text.string.endswith(".")
            elif isinstance(part, Word):
                may_end = part.text.isspace() or part.text.lower() in _LAST_ABBREVIATIONS
                parts += [] if part.text.isspace() else [part]
                if part.text in _STOPS:
                    yield Sentence(tuple(parts), is_choice)
                    parts, is_choice = [], False
    if parts:
        yield Sentence(tuple(parts), is_choice)


def with_offers(items: Sequence[Sentence | Heading]) -> Iterator[Sentence | Heading]:
    """Marks each sentence that the next calls wrong, and the formulas in a list that give one thing several values."""
    offers = _offers([item for item in items if isinstance(item, Sentence)])
    for item in items:
        yield item._replace(is_offered=True) if isinstance(item, Sentence) and next(offers) else item


def _offers(items: Sequence[Sentence]) -> Iterator[bool]:
    heads = [_lone_head(item) for item in items]
    is_asked = False
    for place, (item, head) in enumerate(zip(items, heads, strict=True)):
        is_asked = is_asked if head else not _ASKING.isdisjoint(_lowered(item))
        is_choice = is_asked and head != "" and heads[max(place - 1, 0) : place + 2].count(head) > 1
        yield is_choice or any(Cue.RETRACTS in cues_in(_lowered(each)) for each in items[place + 1 : place + 2])


def _lowered(sentence: Sentence) -> list[str]:
    return [part.text.lower() for part in sentence.parts if isinstance(part, Word)]


def _lone_head(sentence: Sentence) -> str:
    """The left side of a formula that has no words beside it but a label."""
    formulas = [part for part in sentence.parts if isinstance(part, Formula)]
    is_lone = len(formulas) == 1 and not any(word[1:] for word in _lowered(sentence))
    return formulas[0].text.string.rpartition("=")[0].strip() if is_lone else ""
