"""The second stage: from formulas to chains of links. It knows syntax only, and proves nothing.

Every relation sign becomes exactly one link. A side that cannot be parsed keeps its place, so that its neighbours
are never joined.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import count, pairwise
from typing import NamedTuple
from zlib import crc32

from symreg.documents.joining import ARROWS, has_relation, unbroken
from symreg.documents.prose.cues import STANCES, Cue, cues_before, cues_in
from symreg.documents.prose.sentences import Sentence, Word, sentences, with_offers, words_of
from symreg.documents.rereading import parse
from symreg.documents.source.blocks import Block, Formula, Heading, Prose
from symreg.documents.source.text import MAX_CHARACTERS, Text
from symreg.documents.surroundings import (
    adjoins,
    cues_after,
    cues_beside,
    ends_a_clause,
    has_words_for_a_side,
    is_question,
)
from symreg.errors import LimitError
from symreg.expr import Span
from symreg.notation import Mark, Node, Row, head_of, tree
from symreg.notation.names import keys_in
from symreg.notation.vocabulary import FUNCTIONS, SPELLED, TOKENS

_LOOSE_SIGNS = (r"\equiv", "≡", r"\doteq", "≐")  # which some write for "up to a constant"
_GAP = re.compile(r"\?|^(?:\\?_){3,}$")
_NAMED = re.compile(r"\s*(?:\\(?:text\w*|mathrm|operatorname)\s*\{\s*)?([A-Za-z]{2,})\}?\s*(?:\([^()=]*\))?\s*:?=")


class Side(NamedTuple):
    node: Node
    text: Text


class Mention(NamedTuple):
    """A formula as a sentence sees it: the names that it starts with, as the x and y of x, y ∈ ℝⁿ."""

    subjects: tuple[Side, ...]
    text: Text
    is_bare: bool  # it holds no relation


class Anchor(NamedTuple):
    """What a fact keeps of the link that it comes from."""

    number: int
    chain: int
    is_remark: bool
    opening: Cue  # of the words that lead to its chain


@dataclass(frozen=True, eq=False, slots=True)
class Link:
    """One relation sign, between two sides."""

    left: Side
    sign: str
    right: Side
    text: Text  # of the whole statement, with all its subjects
    formula: Formula
    chain: int
    before: "Link | None"  # in its chain
    arrow: str  # the one that leads to it
    cues: Cue  # of the words that lead to it
    is_remark: bool
    number: int  # in the document
    owner: Node | None  # the J of "the gradient of J is"

    @property
    def first(self) -> "Link":
        link = self
        while link.before:
            link = link.before
        return link

    @property
    def anchor(self) -> Anchor:
        return Anchor(self.number, self.chain, self.is_remark, self.first.cues)

    @property
    def has_blank(self) -> bool:
        """As in a worksheet or a template that is not yet filled in."""
        return any(_GAP.search(side.text.string) for side in (self.left, self.right))

    @property
    def nodes(self) -> tuple[Node, Node]:
        return self.left.node, self.right.node


class Passage(NamedTuple):
    """A sentence. Each remark beside one of its formulas is a list of parts of its own."""

    parts: tuple[Word | Mention, ...]
    remarks: tuple[tuple[Word | Mention, ...], ...]
    links: tuple[Link, ...]
    cues: Cue
    objectives: tuple[Side, ...]  # bare formulas that are said to be minimised
    variables: tuple[Side, ...]  # bare names after "with respect to"
    sentence: Sentence

    @property
    def ending(self) -> Sequence[Word | Mention]:
        """What stands after its last relation."""
        stated = (at for at, part in enumerate(self.parts) if isinstance(part, Mention) and not part.is_bare)
        return self.parts[max(stated, default=len(self.parts)) + 1 :]

    @property
    def is_gloss(self) -> bool:
        """Whether it speaks of the steps before it, as "where …" and "the last step uses …" do."""
        first = self.parts[0].text.lower() if isinstance(self.parts[0], Word) else ""
        has_steps = any(link.formula.is_display or link.before for link in self.links)
        is_reason = Cue.EXPLAINS in self.cues and not (has_steps or Cue.CASE in self.cues)
        return is_reason or (first != "for" and Cue.GLOSSES in cues_in([first]))


class Formulas:
    """All the formulas of a document, each in a slot, so that the span of a node says where it was typed.

    The slot comes from the text. An edit so moves no other formula, and what was read of those can be used again.
    """

    def __init__(self) -> None:
        self._texts: dict[int, Text] = {}
        self._repeats: Counter[str] = Counter()

    def add(self, text: Text) -> int:
        slot = crc32(text.string.encode(errors="replace"), self._repeats[text.string])
        self._repeats[text.string] += 1
        while slot in self._texts:
            slot += 1
        self._texts[slot] = text
        return slot * MAX_CHARACTERS

    def at(self, span: Span) -> Text:
        slot, start = divmod(span[0], MAX_CHARACTERS)
        end = span[1] - slot * MAX_CHARACTERS
        return self._texts.get(slot, Text())[start : end if end >= 0 else None]


class Outline(NamedTuple):
    items: tuple[Passage | Heading, ...]
    formulas: Formulas
    words: frozenset[str]  # the names of several letters


def outline(blocks: Sequence[Block], words: Collection[str] = ()) -> Outline:
    """`words` are the names that are known beforehand."""
    words = frozenset(
        {*(word for word in words if word[1:]), *_spelt_names(blocks, "".join(word for word in words if not word[1:]))}
    )
    reader = _Outliner(words)
    found = with_offers(list(sentences(unbroken(blocks))))
    items = [item if isinstance(item, Heading) else reader.passage(item) for item in found]
    return Outline(tuple(items), reader.formulas, words)


def _spelt_names(blocks: Sequence[Block], given: str) -> Iterator[str]:
    """The "loss" of loss = …, which is otherwise a product. So are Ax and KS, if their letters stand alone too."""
    texts = [block.text.string for block in blocks if isinstance(block, Formula)]
    runs = (
        {found[1] for text in texts if (found := _NAMED.match(text))}
        - FUNCTIONS.keys()
        - SPELLED.keys()
        - TOKENS.keys()
    )
    runs = {run for run in runs if not run.endswith(("hat", "bar", "tilde", "star")) and run[0] != "d"}
    letters = re.sub(
        r"\\[A-Za-z]+|" + "|".join(rf"(?<![A-Za-z]){run}(?![A-Za-z])" for run in runs), " ", " ".join(texts)
    )
    for run in runs:
        is_word = len(run) > 2 and run[1:].islower() and not any(name in run for name in SPELLED if name[2:])
        if is_word or (run.isupper() and run[0] not in letters + given):
            yield run


class _Outliner:
    def __init__(self, words: frozenset[str]) -> None:
        self.formulas = Formulas()
        self._words = words
        self._chains, self._numbers = count(1), count()
        # What a row that starts with a sign goes on from: by column in displays, and under None within the text.
        self._ends: dict[int | None, Link | Side] = {}
        self._was_display = False
        self._carried = Cue.NONE  # from sentences that had no relation in them
        self._owner: Node | None = None

    def passage(self, sentence: Sentence) -> Passage:
        parts: list[Word | Mention] = []
        remarks, links, objectives, variables = [], list[Link](), list[Side](), list[Side]()
        lead: list[str] = []
        is_asked = sentence.is_offered or is_question(sentence.parts)
        cues = always = Cue.DENIES if is_asked else Cue.NONE
        for place, part in enumerate(sentence.parts):
            if isinstance(part, Word):
                parts.append(part)
                lead.append(part.text)
                continue
            after = cues_after(sentence.parts[place + 1 : place + 8]) | cues_beside(part.remarks)
            is_next = bool(links) and links[-1].formula.is_display == part.is_display
            is_listed = is_next and set(lead) <= {",", "and"} and Cue.IS_LIMITED not in after
            is_listed = is_listed and not (Cue.CASE in links[0].cues and ends_a_clause(sentence.parts[place + 1 :]))
            cues = cues_before(lead) | after | always | self._carried | (cues & _SHARED if is_listed else Cue.NONE)
            cues |= Cue.ADJOINS if links and adjoins(part, lead, bool(links[-1].cues & _OF_A_CONDITION)) else Cue.NONE
            cues |= Cue.HEADS if has_words_for_a_side(part, sentence.parts[place - 1 : place], lead) else Cue.NONE
            self._owner = _owner(parts)
            aside = Cue.DENIES if Cue.SETS_ASIDE in cues else Cue.NONE
            mention, own = self._formula(part, cues | aside, is_remark=False)
            parts.append(mention)
            goals = (side for side in mention.subjects if Cue.MINIMISES in cues or isinstance(side.node, tree.Optimum))
            objectives += goals if mention.is_bare else ()
            variables += mention.subjects if mention.is_bare and Cue.BY in cues else ()
            remark, beside = self._remark(part)
            remarks += [(mention, *remark) if mention.is_bare else remark] if remark else []
            links += own + beside
            lead, self._carried = ([], Cue.NONE) if own else ([*lead, _as_word(part)], self._carried)
            always |= cues & (Cue.DENIES | Cue.LOOSENS | Cue.GOAL | Cue.FACTORISES | Cue.OTHER_NUMBERS)
        whole = cues_in([part.text if isinstance(part, Word) else "_" for part in parts]) | cues_in(lead)
        self._carried |= cues_in(lead) & (Cue.SETS_TO_ZERO | Cue.LOOSENS | Cue.FACTORISES)
        return Passage(
            tuple(parts), tuple(remarks), tuple(links), whole | always, tuple(objectives), tuple(variables), sentence
        )

    def _remark(self, formula: Formula) -> tuple[tuple[Word | Mention, ...], list[Link]]:
        parts: list[Word | Mention] = []
        links: list[Link] = []
        for block in formula.remarks:
            if isinstance(block, Prose):
                parts += words_of(block.text)
            else:
                cues = cues_in([part.text for part in parts if isinstance(part, Word)]) | Cue.CITES | Cue.GLOSSES
                mention, own = self._formula(block, cues, is_remark=True)
                parts += [] if block.is_label else [mention]
                links += own
        return tuple(parts), links

    def _row(self, formula: Formula, offset: int) -> Row:
        text = formula.text.string
        try:
            row = parse(text, offset, self._words)
        except (LimitError, RecursionError) as error:
            unread = tree.Unparsed(str(error), span=(offset, offset + len(text)))
            return Row([unread, unread], [Mark("=", unread.span)]) if has_relation(text) else Row([unread], [])
        if formula.is_broken:
            row.sides[:] = [tree.Unparsed("this formula is never closed", span=side.span) for side in row.sides]
        return row

    def _formula(self, formula: Formula, cues: Cue, is_remark: bool) -> tuple[Mention, list[Link]]:
        start = self.formulas.add(formula.text)
        nodes, marks = self._row(formula, start)
        edges = [start, *(edge for mark in marks for edge in mark.span), start + len(formula.text)]
        sides = [
            Side(node, self.formulas.at((low, high)).strip(" \n.,;") or formula.text[:1])
            for node, low, high in zip(nodes, edges[::2], edges[1::2], strict=True)
        ]
        links: list[Link] = []
        statements = list(_statements(sides, marks))
        cues |= Cue.DENIES if _lists_roots([sides[first : last + 1] for first, last, _ in statements]) else Cue.NONE
        for first, last, arrow in statements:
            text = self.formulas.at((edges[2 * first], edges[2 * last + 1])).strip(" \n.,;")
            statement = _Statement(sides[first : last + 1], marks[first:last], text, formula, arrow, cues, is_remark)
            links += self._links(statement._replace(cues=cues & ~STANCES) if arrow else statement, is_first=not links)
            cues = cues & (_SHARED | Cue.DENIES | Cue.LOOSENS | Cue.GOAL | Cue.OTHER_NUMBERS) | Cue.ADJOINS
        named = next((place for place, mark in enumerate(marks) if mark.kind != ","), len(marks))
        subjects = tuple(
            side for side in sides[: named + 1] if type(side.node) not in (tree.Empty, tree.Unparsed, tree.Dots)
        )
        is_unread = formula.is_display and type(sides[-1].node) is tree.Unparsed  # which still parts its neighbours
        if not links and not is_remark and (subjects or is_unread):
            self._ends[formula.column if formula.is_display else None] = sides[-1]
            self._was_display = formula.is_display or (self._was_display and 0 in self._ends)
        return Mention(subjects, formula.text, not links), links

    def _links(self, statement: "_Statement", is_first: bool) -> Iterator[Link]:
        sides, marks, text, formula, arrow, cues, is_remark = statement
        before: Link | None = None
        left = sides[0]
        if type(left.node) is tree.Empty and marks and not is_remark:
            end = (
                self._end_above(formula) if is_first else self._ends.get(formula.column if formula.is_display else None)
            )
            before, left = (end, end.right) if isinstance(end, Link) else (None, end or left)
        chain = before.chain if before else next(self._chains)
        for mark, right in zip(marks, sides[1:], strict=True):
            if mark.kind != ",":
                before = Link(
                    left,
                    mark.kind,
                    right,
                    text,
                    formula,
                    chain,
                    before,
                    arrow,
                    cues | Cue.LOOSENS if self.formulas.at(mark.span).string in _LOOSE_SIGNS else cues,
                    is_remark,
                    next(self._numbers),
                    self._owner,
                )
                arrow, cues = "", cues & (Cue.DENIES | Cue.LOOSENS | Cue.SETS_TO_ZERO | _OF_WHAT_FOLLOWS)
                yield before
            left = right
        if before and not is_remark:
            self._ends[formula.column if formula.is_display else None] = before
            self._was_display = formula.is_display

    def _end_above(self, formula: Formula) -> Link | Side | None:
        """A display goes on from the display before it: a formula among the words in between is only a reason."""
        display = self._ends.get(formula.column) or self._ends.get(0)
        inline = self._ends.get(None)
        return (display or inline) if formula.is_display or self._was_display else (inline or display)


_SHARED = STANCES | Cue.SETS_TO_ZERO | Cue.LIMITS  # by formulas in a list
_OF_A_CONDITION = Cue.CASE | Cue.LIMITS | Cue.CITES
_OF_WHAT_FOLLOWS = Cue.MAY_GO_ON | Cue.IS_LIMITED | Cue.OTHERWISE | Cue.OTHER_NUMBERS | Cue.HAS_A_UNIT


class _Statement(NamedTuple):
    sides: list[Side]
    marks: list[Mark]
    text: Text
    formula: Formula
    arrow: str
    cues: Cue
    is_remark: bool


def _statements(sides: list[Side], marks: list[Mark]) -> Iterator[tuple[int, int, str]]:
    """The first and last side of each statement in a row, and the arrow before it. Commas and arrows part them."""
    first, arrow = 0, ""
    for place, mark in enumerate(marks):
        has_sign = any(each.kind not in (",", *ARROWS) for each in marks[first:place])
        later = next((each.kind for each in marks[place + 1 :] if each.kind != ","), "=>")
        if later not in ARROWS and (mark.kind in ARROWS or (mark.kind == "," and has_sign)):
            yield first, place, arrow
            first, arrow = place + 1, mark.kind * (mark.kind != ",")
    yield first, len(sides) - 1, arrow


def _lists_roots(statements: Sequence[Sequence[Side]]) -> bool:
    """The comma of x = 0, x = 1 means "or"."""
    values = [(each[0].node, each[1].node) for each in statements if len(each) == 2 and head_of(each[0].node)]
    return any(a[0] == b[0] and not keys_in(a[1], b[1]) and a != b for a, b in pairwise(values))


def _owner(parts: Sequence[Word | Mention]) -> Node | None:
    match [part for part in parts[-4:] if not (isinstance(part, Word) and part.text == ":")][-3:]:
        case [Word(text="of"), Mention(subjects=[side], is_bare=True), Word(text="is")]:
            return side.node
    return None


def _as_word(formula: Formula) -> str:
    """How the cues see a formula without a relation: as zero, as a constant factor such as 1/m, or as any other."""
    text = formula.text.string
    if re.fullmatch(r"\W*(?:\\[a-z]+\W*)?0\W*", text):
        return "0"
    return "½" if re.fullmatch(r"\W*(?:2|(?:\\[dt]?frac\W*1|1\s*/)\W*2?[nNm]?)\W*", text) else "_"
