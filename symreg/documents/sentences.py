"""Gathering passages into sentences, in which each whole line of mathematics is one word."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from symreg.documents.passages import Passage, Role
from symreg.documents.rows import (
    STARTS_LINK,
    STARTS_OPERATOR,
    STARTS_RELATION,
    Row,
    has_relation,
    is_empty,
    is_unfinished,
    rows,
)
from symreg.documents.text import Text
from symreg.errors import LimitError

MAX_FORMULAS = 20_000
SLOT = re.compile(r"⟦(\d+)⟧")

_MARKUP = re.compile(
    r"\{#[^{}]*\}|={3,}|-{3,}|:{3,}[^\n]*|\\(?:(?:eq|c|C|auto)?ref|color(?:<[^<>]*>)?)\{[^{}]*\}|\\[A-Za-z]+\*?|\\[^A-Za-z]"
    r"|</?[A-Za-z][^<>\n]{0,200}>|\]\([^)\n]{0,300}\)|[{}~*⟦⟧`✓✔]|(?<!\w)_+|_+(?!\w)"
)
_SPACES, _BLANK_LINES = re.compile(r"[^\S\n]+"), re.compile(r"\n(?: ?\n)+")
_STOP = re.compile(
    r"(?<!\b[a-z]\.[a-z])(?<!\b[Ee]q)(?<!\bcf)(?<!\bwrt)[.!?](?=\s|$)|[。！？]"
    r"|\n[ \t]*\n(?=\s*[^\sa-z])|\n(?=[ \t]*(?:[-+|]|\d+\.)\s)"
)
_OPERATOR_WORD = re.compile(r"[ \t]*(?:[-+=]|:=|=>)[ \t]*")
_IS = re.compile(r"\s*(?:is|equals|is equal to|is just|is simply)\s*")
_DERIVATIVE = re.compile(r"\s*(?:\\nabla|∇|∂|\\partial|\\[dt]?frac\s*\{\s*(?:\\partial|d))")
_LONGEST = 200  # formulas in one sentence
_LONGEST_JOINED = 1_000  # characters in a formula that is typed in pieces


@dataclass
class Formula:
    """A line of mathematics, with the rows that only continue it joined on."""

    text: Text
    start: int  # where the display or the dollar sign that holds it begins
    display: bool = False
    aside: bool = False  # stands beside a row, so that the next row does not continue it
    quoted: bool = False  # is part of a remark or a title
    stacked: bool = False  # follows the line before it with no words between
    guessed: bool = False  # a row was joined on with no operator to say that it belongs
    before: str = ""  # the words between the last formula with a relation, or the start of the sentence, and this
    after: str = ""  # the words from here to the next such formula
    remark: str = ""


@dataclass
class Sentence:
    """`words` holds ⟦k⟧ in place of formula k."""

    words: str = ""
    formulas: list[Formula] = field(default_factory=list)
    heading: Passage | None = None  # one that comes just before it
    origin: int = 0

    def spelled(self, words: str) -> str:
        return SLOT.sub(lambda slot: self.formulas[int(slot[1])].text.string.strip(), words)


class _Gatherer:
    def __init__(self) -> None:
        self.sentences = [Sentence()]
        self._open: Formula | None = None  # the line that a next row could continue
        self._flush = False  # whether that line was set flush left, as each of a list of equations is
        self._before = ""
        self._in_title = False
        self._waiting: list[Formula] = []  # formulas that the words now coming are after

    def add(self, passage: Passage) -> None:
        if passage.role is Role.PROSE:
            self._prose(passage.text)
        elif passage.role in (Role.INLINE, Role.DISPLAY):
            self._formula(passage)
        else:
            self._stop()
            self._open, self._in_title = None, passage.role is Role.HEADING and not passage.opens
            if passage.role is Role.HEADING:
                self.sentences.append(Sentence(heading=passage))

    def _stop(self) -> None:
        if self.sentences[-1].words.strip():
            self.sentences.append(Sentence())
        self._before, self._waiting = "", []

    def _prose(self, text: Text) -> None:
        words = _BLANK_LINES.sub("\n\n", _SPACES.sub(" ", _MARKUP.sub(" ", text.string)))
        if self._in_title and "\n" in words:
            words, self._in_title = words.replace("\n", ". \n", 1), False
        if re.search(r"\n.*\w", words) or (self._open and not self._open.display and re.search(r"\w", words)):
            self._open = None
        for place, part in enumerate(_STOP.split(words)):
            if place:
                self._stop()
            if part.strip():
                self._say(" ".join(part.split()), text.origins[0])

    def _say(self, words: str, origin: int) -> None:
        sentence = self.sentences[-1]
        sentence.origin = sentence.origin if sentence.words else origin
        sentence.words += words + " "
        self._before = (self._before + words + " ")[-600:]
        for formula in self._waiting:
            formula.after += words + " " if len(formula.after) < 300 else ""

    def _place(self, formula: Formula) -> None:
        """Put a formula in the sentence. One that states nothing counts among the words around the others."""
        states = formula.display or has_relation(formula.text.string)
        formula.before = self._before
        if states:
            self._waiting = []
        self._say(f"⟦{len(self.sentences[-1].formulas)}⟧", formula.start)
        self.sentences[-1].formulas.append(formula)
        if states:
            self._before, self._waiting = "", [formula]

    def _formula(self, passage: Passage) -> None:
        cut = list(rows(passage.text))
        for place, row in enumerate(cut):
            start = passage.text.origins[0]
            for piece in row.lead:
                self._beside(piece, start, aside=True)
            if is_empty(row.main.string):
                continue
            line = self._line(row, start, passage.role is Role.DISPLAY, within=place > 0)
            is_continued = place + 1 < len(cut) and bool(STARTS_RELATION.match(cut[place + 1].main.string))
            mark = len(self.sentences[-1].words)
            for piece in row.beside:
                self._beside(piece, start, aside=is_continued)
            line.remark = self.sentences[-1].spelled(self.sentences[-1].words[mark:]).strip() or line.remark
            if row.beside:
                self._before = ""
        ending = passage.text.string.rstrip()
        if (
            re.search(r"(?<!\\right)\.\s*(?:\\end\{\w+\*?\}\s*)*$", ending[-60:])
            or len(self.sentences[-1].formulas) > _LONGEST
        ):
            self._stop()

    def _beside(self, piece: Passage, start: int, aside: bool) -> None:
        if piece.role is Role.PROSE:
            self._say(" ".join(_MARKUP.sub(" ", piece.text.string).split()), start)
        elif not is_empty(piece.text.string):
            self._place(Formula(piece.text, start, aside=aside or piece.quoted, quoted=piece.quoted))

    def _line(self, row: Row, start: int, display: bool, within: bool) -> Formula:
        main, above = row.main, self._open
        is_adjacent = above is not None and not self._before.strip(" ,;")
        if (
            above
            and (display or is_adjacent)
            and not row.lead
            and self._continues(above, main.string, within, row.indented)
        ):
            above.guessed |= not (is_unfinished(above.text.string) or STARTS_OPERATOR.match(main.string))
            above.text = Text.join([above.text, Text.made(" ", main.origins[0]), main])
            return above
        line = Formula(main, start, display, stacked=is_adjacent)
        self._place(line)
        if display or has_relation(main.string):
            self._open = line
            self._flush = row.indented and not STARTS_RELATION.match(main.string)
        return line

    def _continues(self, above: Formula, row: str, within: bool, indented: bool) -> bool:
        if STARTS_LINK.match(row):
            return False
        if is_unfinished(above.text.string) and (within or not has_relation(row)):
            return True
        operator = STARTS_OPERATOR.match(row)
        if operator and operator["sign"] in "-−" and has_relation(row):
            return within and indented and not (self._flush and has_relation(above.text.string))
        return bool(operator) or (within and has_relation(above.text.string) and _is_factor(row))


def _is_factor(row: str) -> bool:
    """Whether a row with no relation may be the rest of a product."""
    return not has_relation(row) and re.match(r"\s*(?:\\left|\\[Bb]ig|[(\[])", row) is not None


def _rejoined(passages: Iterable[Passage]) -> list[Passage]:
    """With $a$ = $b$, the table row $a$ & $=$ & $b$, and $∇J$ equals $b$, each as one formula."""
    joined: list[Passage] = []
    formulas = 0
    for passage in passages:
        formulas += passage.role in (Role.INLINE, Role.DISPLAY) and 1 + passage.text.string.count("\\\\")
        if formulas > MAX_FORMULAS:
            raise LimitError(f"a document may have {MAX_FORMULAS:,} formulas and rows, and this has more")
        if passage.role is Role.PROSE and not passage.text:
            continue
        joined.append(passage)
        roles = [part.role for part in joined[-3:]]
        if roles == [Role.INLINE, Role.PROSE, Role.INLINE] and len(joined[-3].text) < _LONGEST_JOINED:
            left, words, right = (part.text for part in joined[-3:])
            if (
                _IS.fullmatch(words.string)
                and _DERIVATIVE.match(left.string)
                and not has_relation(left.string + right.string)
            ):
                words = Text.made(" = ", words.origins[0]) if not re.search(r"\\times|×|\bR\b", right.string) else words
            is_cell = words.string.strip() == "&" and (is_unfinished(left.string) or STARTS_LINK.match(right.string))
            if is_cell or _OPERATOR_WORD.fullmatch(words.string):
                joined[-3:] = [Passage(Role.INLINE, Text.join((left, words, right)))]
    return joined


def sentences(passages: Iterable[Passage]) -> list[Sentence]:
    gatherer = _Gatherer()
    for passage in _rejoined(passages):
        gatherer.add(passage)
    return [sentence for sentence in gatherer.sentences if sentence.words or sentence.heading]
