"""Parsed formulas, cut at arrows and commas into chains such as a = b = c."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from symreg.documents.sentences import Formula, Sentence
from symreg.documents.text import Text
from symreg.errors import LimitError
from symreg.expr import Span
from symreg.notation import parse
from symreg.notation.syntax import Mark, Node, Row
from symreg.notation.vocabulary import FUNCTIONS, SPELLED

ARROWS = ("=>", "<=>", "<==")

_RANGE = re.compile(
    r"(?<![{_\w])[a-z] ?(?:=|\\in|∈)\s*(?:\\\{)?\s*\d\s*(?:,\s*\d\s*)*,?\s*(?:\\[lc]?dots\w*|\.\.\.?|…)[^=]{0,20}$"
    r"|(?:\\forall|∀)\s*(?:\\[,; ]\s*)?\\?[A-Za-z]+(?:\s*,\s*[a-z]\b)?\s*[.,:]?(?=\s*$)|\\forall|∀"
)
# A word that a formula defines, such as loss, stays whole from then on.
_WORD = re.compile(
    r"\s*([A-Z]?[a-z]{3,}(?<!hat)(?<!bar)(?<!star)(?<!tilde)|[A-Z]t[A-Za-z]|CE|LL|SE|SS|KL|ELBO|WSS|WCSS)"
    r"\s*(?:\([^()]*\))?\s*:?="
)
_GOAL = r"(?:\\(?:text|mathrm|operatorname\*?|mbox)\s*\{\s*|\\)?(?P<goal>[Mm]in|[Mm]ax)(?:imi[sz]e|\.)\s*\}?"
_GROUP = r"(?:[^{}]|\{[^{}]*\})*"
_OPTIMISE = re.compile(
    rf"(?:\\underset\s*\{{(?P<under>{_GROUP})\}}\s*\{{\s*)?{_GOAL}(?(under)\s*\}}|\s*_\{{(?P<over>{_GROUP})\}})"
)
_SPACES = re.compile(r"\s{2,}")
_PADDING = re.compile(r"(?<!\\)\\(?:[,;:!\s]|$|(?=_))|\\displaystyle|~|:\s*$|(?<![\w}^_])\{\}(?![_^])")


class Side(NamedTuple):
    node: Node
    text: Text


@dataclass
class Chain:
    sides: list[Side]
    marks: list[Mark]
    text: Text
    formula: Formula
    arrow: str = ""  # the one that leads to it
    is_premise: bool = False  # an arrow leads on from it
    before: str = ""
    after: str = ""
    sentence: str = ""  # all the words of the sentence that it stands in

    @property
    def continues(self) -> bool:
        return self.sides[0].node.kind == "empty"


class Tape:
    """Every formula that has been parsed, end to end, so that a span in any of them leads back to its source."""

    def __init__(self, words: Collection[str]) -> None:
        self._origins: list[int] = []
        self._words = set(words)

    def origins(self, span: Span) -> list[int]:
        return self._origins[span[0] : max(span[1], span[0] + 1)] if span[0] >= 0 else []

    def chains(self, sentence: Sentence, formula: Formula) -> Iterator[Chain]:
        text = formula.text.replace(_SPACES, lambda _: " ").blank(_RANGE).blank(_PADDING)
        text = text.replace(_OPTIMISE, lambda match: rf"\{match['goal'].lower()}_{{{match['over'] or match['under']}}}")
        offset = len(self._origins)
        self._origins += text.origins
        if (word := _WORD.match(text.string)) and word[1] not in FUNCTIONS and word[1] not in SPELLED:
            self._words.add(word[1])
        try:
            row = parse(text.string, offset, self._words)
        except LimitError as error:
            whole = (offset, offset + len(text))
            row = Row([Node("error", str(error), span=whole)] * 2, [Mark("=", (offset, offset))])
        starts = [0, *(mark.span[1] - offset for mark in row.marks)]
        ends = [*(mark.span[0] - offset for mark in row.marks), len(text)]
        sides = [Side(node, _trimmed(text[a:b])) for node, a, b in zip(row.sides, starts, ends, strict=True)]
        before, after = sentence.spelled(formula.before), sentence.spelled(formula.after)
        first, arrow = 0, ""
        for place, mark in enumerate([*row.marks, None]):
            marks = row.marks[first:place]
            if mark is None or mark.kind in ARROWS or (mark.kind == "," and any(m.kind != "," for m in marks)):
                whole_text = _trimmed(text[starts[first] : ends[place]])
                if whole_text:
                    chain = Chain(sides[first : place + 1], marks, whole_text, formula, arrow, sentence=sentence.words)
                    chain.is_premise = mark is not None and mark.kind in ARROWS
                    chain.before, chain.after = "" if arrow and first > 1 else before, "" if mark else after
                    yield chain
                first, arrow = place + 1, mark.kind if mark and mark.kind in ARROWS else ""


def _trimmed(text: Text) -> Text:
    text = text.strip(" \t\n,;&")
    return text[:-1].strip() if text.string.endswith(".") and not text.string.endswith(("right.", "..")) else text
