"""The order of reading: what a sentence says of its names is taken in before its steps are judged."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, zip_longest

from symreg.documents import cues
from symreg.documents.chains import Chain, Tape
from symreg.documents.doubts import with_misfits_excused
from symreg.documents.formats import Document
from symreg.documents.ledger import Ledger
from symreg.documents.naming import take_given_losses
from symreg.documents.reading import Reader
from symreg.documents.runs import Desk
from symreg.documents.sentences import Sentence
from symreg.documents.setting import Setting, keys_in
from symreg.documents.steps import Note, NoteKind, Step
from symreg.errors import SymregError
from symreg.notation import head_of
from symreg.notation.syntax import nodes


@dataclass
class _Parsed:
    sentence: Sentence
    chains: list[Chain]
    is_heard: bool = False


class Walk:
    def __init__(self, document: Document, setting: Setting, sentences: list[Sentence]) -> None:
        tape = Tape(setting.scope.words)
        self._document = document
        self._desk = Desk(setting, Ledger(document.sources, tape))
        self._reader = Reader(self._desk)
        self._declared: set[int] = set()
        self._lets = sorted(document.directives.lets, key=lambda item: -item.origins[0])
        self._parsed = [
            _Parsed(sentence, [chain for formula in sentence.formulas for chain in tape.chains(sentence, formula)])
            for sentence in sentences
        ]

    def entries(self) -> tuple[Step | Note, ...]:
        desk = self._desk
        take_given_losses(desk)
        for missing in self._document.missing:
            desk.ledger.note(NoteKind.PASSED, missing, reason="this included file is not in the document's folder")
        for section in self._sections():
            desk.givens.survey([chain for parsed in section for chain in parsed.chains])
            for parsed, following in zip_longest(section, section[1:]):
                self._enter(parsed.sentence)
                is_glossed = (
                    following and not following.sentence.heading and cues.OPENS_GLOSS.match(following.sentence.words)
                )
                together = [parsed, following] if is_glossed else [parsed]
                self._look_ahead([chain for each in together for chain in self._hear(each)])
                self._read(parsed)
        return with_misfits_excused(desk.ledger.entries, set(desk.scope.shapes))

    def _sections(self) -> Iterator[list[_Parsed]]:
        section: list[_Parsed] = []
        for parsed in self._parsed:
            if parsed.sentence.heading and parsed.sentence.heading.opens and section:
                yield section
                section = []
            section.append(parsed)
        yield section

    def _enter(self, sentence: Sentence) -> None:
        desk = self._desk
        if heading := sentence.heading:
            desk.ledger.enter(heading)
            desk.setting.section = tuple(id(outer) for outer in desk.ledger.headings)
            desk.conditions.is_announced &= not heading.opens

    def _is_skipped(self, chain: Chain) -> bool:
        places = [chain.formula.start, *(side.text.origins[0] for side in chain.sides if side.text)]
        return any(place in span for span in self._document.directives.skipped for place in places)

    def _hear(self, parsed: _Parsed) -> list[Chain]:
        """Take in a sentence's shapes and assumptions, once. Returns its chains that count."""
        chains = [chain for chain in parsed.chains if not self._is_skipped(chain)]
        if not parsed.is_heard:
            parsed.is_heard = True
            self._obey(max((chain.text.origins[-1] for chain in parsed.chains), default=-1))
            self._declare([chain for chain in chains if any(mark.kind == "in" for mark in chain.marks)])
            if len(chains) == len(parsed.chains):
                self._desk.givens.listen(parsed.sentence, chains)
                self._take_reasons(chains)
        return chains

    def _obey(self, until: int) -> None:
        while self._lets and self._lets[-1].origins[0] <= until:
            item = self._lets.pop()
            if not self._desk.givens.let(item, NoteKind.ASSUMPTION):
                place = self._document.sources.place(item.origins[0])
                raise SymregError(f'{place}: cannot read the let item "{item.string}"')

    def _declare(self, chains: list[Chain]) -> None:
        for chain in chains:
            if id(chain) not in self._declared and self._reader.is_declaration(chain):
                self._declared.add(id(chain))
                self._reader.read(chain)

    def _take_reasons(self, chains: list[Chain]) -> None:
        for earlier, chain in pairwise(chain for chain in chains if chain.marks):
            keys = keys_in(*(side.node for side in chain.sides))
            is_new = id(chain) not in self._declared and not keys & self._desk.setting.defined
            if is_new and _is_reason(chain, earlier) and self._desk.givens.let(chain.text, NoteKind.ASSUMPTION):
                self._declared.add(id(chain))

    def _look_ahead(self, chains: list[Chain]) -> None:
        """Learn the names that are used first and explained after, as in "… XᵀSX, where S = …"."""
        desk = self._desk
        written, defining = set[str](), set[str]()
        taken = keys_in(*(variable for loss in desk.conditions.losses for variable in loss.variables))
        is_gloss = False
        for chain in (chain for chain in chains if chain.marks):
            name, head = chain.sides[0].node, head_of(chain.sides[0].node)
            goes_on = is_gloss and not chain.before.strip(" ,and") and not chain.formula.display
            is_gloss = goes_on or bool(cues.GLOSSES.search(chain.before))
            if head and chain.marks[0].kind in ("=", ":="):
                is_open = (
                    head.key in written - taken - defining
                    and not desk.scope.is_defined(name)
                    and not desk.conditions.is_unknown(name)
                )
                if is_open and (is_gloss or not (head.key in desk.givens.used or _is_drawn(chain))):
                    desk.givens.foresee(chain)
                defining.add(head.key)
                taken |= keys_in(*head.params)
            elif not (head and head.key in defining):
                self._declare([chain])
            written |= keys_in(*(side.node for side in chain.sides))

    def _read(self, parsed: _Parsed) -> None:
        stating = [chain for chain in parsed.chains if chain.marks]
        self._announce("" if stating else parsed.sentence.spelled(parsed.sentence.words))
        for chain in parsed.chains:
            self._announce(chain.before if chain.marks else "")
            if self._is_skipped(chain):
                self._reader.skip(chain)
            elif id(chain) not in self._declared:
                self._reader.read(chain)
            self._announce(chain.after if chain.marks else "")

    def _announce(self, words: str) -> None:
        self._desk.conditions.is_announced |= bool(words and cues.SETS_TO_ZERO.search(words))


def _is_reason(chain: Chain, earlier: Chain) -> bool:
    formula = chain.formula
    is_beside = earlier.formula.display and not formula.display and formula.start == earlier.formula.start
    is_slope = any(node.kind == "derivative" for node in nodes(*(side.node for side in chain.sides)))
    is_property = len(chain.marks) == 1 and not is_slope and cues.STATES_PROPERTY.search(chain.text.string)
    return bool(is_property and (is_beside or cues.GIVES_REASON.search(chain.before)))


def _is_drawn(chain: Chain) -> bool:
    """Whether an equation is a result, and no aside about a name."""
    is_concluded = cues.CONCLUDES.search(chain.before) or cues.SETS_TO_ZERO.search(chain.before)
    return bool(chain.arrow or chain.formula.display or is_concluded)
