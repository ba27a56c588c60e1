"""A whole document, from its text to its report."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from symreg.documents import cues
from symreg.documents.chains import Chain, Tape
from symreg.documents.formats import Document
from symreg.documents.ledger import Ledger
from symreg.documents.loading import Folder, Settings, kind_of, nearest_settings, read_text
from symreg.documents.naming import take_given_losses
from symreg.documents.reading import Reader
from symreg.documents.runs import Desk
from symreg.documents.sentences import Sentence, sentences
from symreg.documents.setting import Setting, keys_in
from symreg.documents.steps import Note, NoteKind, Report, Step
from symreg.errors import SymregError
from symreg.notation import LAYOUTS, head_of


def check_file(
    path: str | Path,
    *,
    let: Iterable[str] = (),
    layout: str | None = None,
    macros: str = "",
    root: str | Path | None = None,
    settings: bool = True,
) -> Report:
    r"""Judge every step of a .tex, .md, .qmd, .ipynb or .txt file.

    `let`, `layout` and `macros` (LaTeX definitions) hold throughout, beside those of the nearest
    symreg.toml, which `settings=False` leaves unread. \input may reach only files under `root`:
    by default the folder of that settings file, or else the document's own.
    """
    path = Path(path)
    kind, content = kind_of(path), read_text(path)
    course = nearest_settings(path.parent) if settings else Settings()
    folder = Folder(path.parent, Path(root or (course.path or path).parent))
    document = Document(folder, f"{course.macros}\n{macros}".strip())
    entries = _check(document, content, kind, str(path), [*course.let, *_items(let)], layout or course.layout)
    return Report(str(path), entries, tuple(str(file) for file in (path, *document.files, course.path) if file))


def check_source(
    text: str,
    kind: str = "txt",
    *,
    name: str = "<text>",
    let: Iterable[str] = (),
    layout: str | None = None,
    macros: str = "",
) -> Report:
    """As `check_file`, for a document's text. No file is opened."""
    return Report(name, _check(Document(None, macros), text, kind, name, _items(let), layout))


def _items(let: Iterable[str]) -> list[str]:
    return [let] if isinstance(let, str) else list(let)


@dataclass
class _Parsed:
    sentence: Sentence
    chains: list[Chain]
    is_glossed: bool = False


def _check(
    document: Document, content: str, kind: str, name: str, let: list[str], layout: str | None
) -> tuple[Step | Note, ...]:
    found = sentences(document.passages(content, kind, name))
    entries = _Walk(document, Setting(let, layout), found).entries()
    wrong = _wrong(entries)
    if layout or not wrong:
        return entries
    # A layout is a convention if the text names it, or keeps to it throughout.
    stated = next(
        (each for sentence in found for each, cue in cues.LAYOUTS.items() if cue.search(sentence.words)), None
    )
    other = stated or next((each for step in wrong for each in LAYOUTS if _suggests(step, each)), None)
    if other is None:
        return entries
    again = _Walk(document, Setting(let, other), found).entries()
    places, others = ({step.place for step in steps} for steps in (wrong, _wrong(again)))
    return again if others < places or (stated and len(others) <= len(places)) else entries


def _wrong(entries: tuple[Step | Note, ...]) -> list[Step]:
    return Report("", entries).wrong


def _suggests(step: Step, layout: str) -> bool:
    """A gradient written with ∇, or taken by a matrix, has the shape of its variable in nearly every course."""
    is_by_matrix = step.left is not None and not step.left.shape.is_vector and not step.left.shape.is_scalar
    is_transposed = is_by_matrix and layout == "numerator"
    return f"the {layout} layout" in step.message and not re.search(r"∇|nabla|grad", step.text) and not is_transposed


class _Walk:
    def __init__(self, document: Document, setting: Setting, found: list[Sentence]) -> None:
        tape = Tape(setting.scope.words)
        self._document = document
        self._setting = setting
        self._ledger = Ledger(document.sources, tape)
        self._desk = Desk(setting, self._ledger)
        self._givens, self._conditions = self._desk.givens, self._desk.conditions
        self._reader = Reader(self._desk)
        take_given_losses(self._desk)
        self._done: set[int] = set()
        self._lets = sorted(document.directives.lets, key=lambda item: -item.origins[0])
        self._parsed = [
            _Parsed(sentence, [chain for formula in sentence.formulas for chain in tape.chains(sentence, formula)])
            for sentence in found
        ]

    def entries(self) -> tuple[Step | Note, ...]:
        for missing in self._document.missing:
            self._ledger.note(NoteKind.PASSED, missing, reason="this included file is not in the document's folder")
        for section in self._sections():
            self._givens.survey([chain for parsed in section for chain in parsed.chains])
            for parsed, following in zip(section, [*section[1:], None], strict=False):
                self._enter(parsed.sentence)
                self._gloss(parsed)
                if following and not following.sentence.heading and cues.OPENS_GLOSS.match(following.sentence.words):
                    self._gloss(following, is_later=True)
                self._read(parsed)
        return tuple(self._ledger.entries)

    def _sections(self) -> Iterator[list[_Parsed]]:
        section: list[_Parsed] = []
        for parsed in self._parsed:
            if parsed.sentence.heading and parsed.sentence.heading.opens and section:
                yield section
                section = []
            section.append(parsed)
        yield section

    def _enter(self, sentence: Sentence) -> None:
        if heading := sentence.heading:
            self._ledger.enter(heading)
            self._setting.section = tuple(id(outer) for outer in self._ledger.headings)
            self._conditions.is_announced &= not heading.opens

    def _is_skipped(self, chain: Chain) -> bool:
        places = [chain.formula.start, *(side.text.origins[0] for side in chain.sides if side.text)]
        return any(place in span for span in self._document.directives.skipped for place in places)

    def _gloss(self, parsed: _Parsed, is_later: bool = False) -> None:
        """Take in first what a sentence says of its names, since "where S is …" comes after S is used."""
        if parsed.is_glossed:
            return
        parsed.is_glossed = True
        self._obey(max((chain.text.origins[-1] for chain in parsed.chains), default=-1))
        chains = [chain for chain in parsed.chains if not self._is_skipped(chain)]
        for chain in chains:
            if self._reader.is_declaration(chain) and chain.marks[0].kind in ("in", ","):
                self._once(chain)
        if len(chains) == len(parsed.chains):
            self._givens.listen(parsed.sentence, chains)
        written: set[str] = set()
        parameters = keys_in(*(variable for loss in self._conditions.losses for variable in loss.variables))
        is_gloss = False
        for chain in chains:
            goes_on = is_gloss and not chain.before.strip(" ,and") and not chain.formula.display
            is_gloss = bool(cues.GLOSSES.search(chain.before)) or goes_on
            if self._reader.is_declaration(chain) or self._explains(chain, written - parameters, is_gloss, is_later):
                self._once(chain)
            if head := head_of(chain.sides[0].node):
                parameters |= keys_in(*head.params)
            if chain.marks:
                written |= keys_in(*(side.node for side in chain.sides))

    def _explains(self, chain: Chain, written: set[str], is_gloss: bool, is_later: bool) -> bool:
        """Whether a chain defines a name that the formulas before it have already used."""
        name = chain.sides[0].node
        head = head_of(name)
        if not head or not chain.marks or self._setting.scope.is_defined(name) or self._conditions.is_unknown(name):
            return False
        if is_gloss:
            return is_later or bool(written)
        is_drawn = chain.arrow or chain.formula.display or cues.CONCLUDES.search(chain.before)
        return head.key in written - self._givens.used and not is_drawn and not cues.SETS_TO_ZERO.search(chain.before)

    def _hear(self, words: str) -> None:
        self._conditions.is_announced |= bool(cues.SETS_TO_ZERO.search(words))

    def _obey(self, until: int) -> None:
        while self._lets and self._lets[-1].origins[0] <= until:
            item = self._lets.pop()
            if not self._givens.let(item, NoteKind.ASSUMPTION):
                raise SymregError(
                    f"{self._document.sources.place(item.origins[0])}: cannot read the let item {item.string!r}"
                )

    def _once(self, chain: Chain) -> None:
        if id(chain) not in self._done:
            self._done.add(id(chain))
            self._reader.read(chain, aside=True)

    def _read(self, parsed: _Parsed) -> None:
        sentence = parsed.sentence
        if not any(chain.marks for chain in parsed.chains):
            self._hear(sentence.spelled(sentence.words))
        for chain in parsed.chains:
            if chain.marks:
                self._hear(chain.before)
            if self._is_skipped(chain):
                if chain.marks:
                    self._reader.skip(chain)
            elif id(chain) not in self._done:
                self._reader.read(chain)
            if chain.marks:
                self._hear(chain.after)
