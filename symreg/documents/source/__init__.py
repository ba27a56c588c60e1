"""The first stage: from a file to prose, formulas and headings with their places."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from symreg.documents.source import markdown
from symreg.documents.source.blocks import Block, Break, Formula, Prose
from symreg.documents.source.delimiters import Math, separated
from symreg.documents.source.directives import Directives
from symreg.documents.source.files import Folder, read_text
from symreg.documents.source.headings import heading, labelled
from symreg.documents.source.hidden import Colours, without_hidden_html
from symreg.documents.source.latex import Scanner, math_blocks
from symreg.documents.source.lexer import MARKDOWN, PARAGRAPH, TEX, Token, Tokens, lex, made, spelled
from symreg.documents.source.macros import Expander, Included, Macro
from symreg.documents.source.markdown import Part
from symreg.documents.source.neighbours import borrowed_macros
from symreg.documents.source.plain import bare_lines, scan_plain
from symreg.documents.source.rows import RELATIONS
from symreg.documents.source.text import Sources, Text
from symreg.errors import LimitError, SymregError
from symreg.notation.bare_names import BareNames

MAX_INCLUDES = 500
MAX_FORMULAS = 20_000

_PLAIN_COMMENT = re.compile(r"(?:^[ \t]*%|(?:[%#]|//|<!--)(?=[ \t]*symreg:))(?P<comment>[^\n]*?)(?:-->)?$", re.M)
_BLANK_LINES = re.compile(r"\n\n+")
_ASKS_FOR_MACROS = re.compile(r"\\[A-Za-z]+")


@dataclass(frozen=True)
class Source:
    blocks: tuple[Block, ...]
    sources: Sources
    directives: Directives
    files: tuple[str, ...]  # those that were read beside the document
    missing: tuple[Text, ...]  # the names of included files that are not there
    pictures: tuple[Text, ...] = ()  # a word for each page of a PDF that has one
    hidden: tuple[Text, ...] = ()
    names: BareNames = field(default_factory=BareNames, kw_only=True)  # of a plain text, for reading its givens


def read_source(
    content: str,
    kind: str,
    name: str,
    folder: Folder | None = None,
    macros: str = "",
    as_seen: bool = False,
    let: Iterable[str] = (),
) -> Source:
    """Without a folder, no file is opened. `macros` are definitions that hold from the start."""
    reader = _Reader(folder, as_seen)
    readers = {"tex": reader.latex, "md": reader.markdown, "qmd": reader.markdown, "txt": reader.plain}
    if kind not in (*readers, "ipynb"):
        raise SymregError(f"unknown kind of document {kind!r}: the kinds are {', '.join(readers)} and ipynb")
    content = content.removeprefix("\ufeff")
    cells = markdown_cells(content, name) if kind == "ipynb" else {None: content}
    texts = [reader.sources.add(name, cell, number) for number, cell in cells.items()]
    reader.names = BareNames.of("\n".join([*let, *cells.values()]))
    if folder and not folder.is_sealed and r"\documentclass" not in content:
        reader.borrow(Path(name), folder, set(_ASKS_FOR_MACROS.findall("".join(cells.values()))))
    if macros:
        reader.expander.learn(reader.tokens(reader.sources.add("<macros>", macros)))
    source = reader.source((block for text in texts for block in readers.get(kind, reader.markdown)(text)), name)
    return replace(source, names=reader.names) if kind == "txt" else source


def read_pdf(content: bytes, name: str) -> Source:
    from symreg.documents.source.pdf import read_pages

    reader, texts = _Reader(None), []
    for number, page in enumerate(read_pages(content, name), 1):
        texts.append(reader.sources.add(name, page.text, page=number))
        start = texts[-1].origins[0]
        reader.pictures += [Text.made("a picture", start)] * page.has_picture
        reader.hidden += [Text.made("invisible text", start)] * page.has_hidden_text
    # A line that was left out, such as a page's number, ends no paragraph.
    return reader.source(reader.latex(Text.join(texts).replace(_BLANK_LINES, lambda _: "\n")), name)


def markdown_cells(content: str, name: str) -> dict[int | None, str]:
    try:
        cells = json.loads(content)["cells"]
        return {n: "".join(cell["source"]) for n, cell in enumerate(cells, 1) if cell["cell_type"] == "markdown"}
    except json.JSONDecodeError as error:
        raise SymregError(f"{name}:{error.lineno}: not a notebook, since it is not JSON: {error.msg}") from error
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise SymregError(f"{name}: not a notebook of format 4, which has a list of cells") from error


class _Reader:
    def __init__(self, folder: Folder | None, as_seen: bool = False) -> None:
        self.sources = Sources()
        self.directives = Directives()
        self.files: list[str] = []
        self.missing: list[Text] = []
        self.pictures: list[Text] = []
        self.hidden: list[Text] = []
        self.expander = Expander(self._include, self.sources.place)
        self._colours = Colours(as_seen)
        self.names = BareNames()
        self._folder = folder
        self._open: list[Path] = []  # the Markdown files that are being included

    def source(self, found: Iterable[Block], name: str) -> Source:
        blocks: list[Block] = []
        count = 0
        for block in found:
            blocks.append(block)
            count += isinstance(block, Formula)
            if count > MAX_FORMULAS:
                raise LimitError(f"{name}: a document may have {MAX_FORMULAS:,} formulas, and this has more")
        unread = map(tuple, (self.missing, self.pictures, self.hidden))
        return Source(tuple(blocks), self.sources, self.directives, tuple(self.files), *unread)

    def _shown(self, tokens: Tokens) -> list[Token]:
        shown = self._colours.shown(self.expander.expand(tokens))
        self._leave_out(self._colours.hidden)
        self._colours.hidden = []
        return shown

    def _leave_out(self, hidden: Tokens) -> None:
        """A sign alone is hidden only to take up room."""
        solid = [token for token in hidden if not token.is_space]
        if any(token.text in RELATIONS for token in solid[1:-1]):
            self.hidden.append(spelled(hidden).strip())

    def tokens(self, text: Text, syntax: re.Pattern[str] = TEX) -> list[Token]:
        """The tokens of a file up to its end, once its comments have been obeyed."""
        comments: list[Text] = []
        tokens = lex(text, syntax, comments)
        for comment in comments:
            self._obey(comment)
        end = next((place for place, token in enumerate(tokens) if token.text == r"\endinput"), None)
        return tokens[:end]

    def _obey(self, comment: Text) -> None:
        self.directives.obey(comment, self.sources)
        while self.directives.macros:
            learner = Expander(self._include, self.sources.place)
            learner.learn(lex(self.directives.macros.pop()))
            self.expander.insisted |= learner.learned

    def borrow(self, document: Path, folder: Folder, commands: set[str]) -> None:
        def learn(path: Path, preamble: str) -> dict[str, Macro]:
            neighbour = _Reader(folder)
            try:
                neighbour.expander.learn(lex(neighbour.sources.add(str(path), preamble)))
            except SymregError:
                return {}  # a file that the document does not name is not its fault
            self.files += [str(path), *neighbour.files]
            return neighbour.expander.learned

        self.expander.learned |= borrowed_macros(document, folder, commands, learn) if commands else {}

    def latex(self, text: Text) -> Iterator[Block]:
        tokens = self._shown(self.tokens(text))
        start = next((place for place, token in enumerate(tokens) if token.text == r"\begin{document}"), 0)
        ends = [place for place, token in enumerate(tokens) if token.text == r"\end{document}"]
        count = sum(token.text == r"\begin{document}" for token in tokens)  # an included file may be a whole document
        end = ends[: max(count, 1)][-1] if ends else None
        return Scanner().blocks([made("\n", text.origins[0]), *tokens[start:end]])

    def markdown(self, text: Text) -> Iterator[Block]:
        text, hidden = without_hidden_html(text) if self._colours.hides else (text, [])
        for element in hidden:  # notebooks define their macros in one
            self._leave_out(self.expander.expand(lex(element, MARKDOWN)))
        for part, content, level in markdown.pieces(text):
            if part is Part.ITEM:
                yield Break()
            elif part is Part.INCLUDE:
                yield from self._included_markdown(content)
            elif part is Part.PLAIN:
                yield from self.plain(content)
            elif content:
                yield from self._marked_up(part, content, level)

    def _marked_up(self, part: Part, content: Text, level: int) -> Iterator[Block]:
        tokens = self._shown(self.tokens(markdown.unescaped(content), MARKDOWN))
        edge = made(PARAGRAPH, content.origins[0])
        if part is Part.MATH:
            yield from math_blocks(Math(tokens, edge.renamed("$$")))
        elif part is Part.HEADING:
            yield heading(spelled(tokens).string.strip(" *#\n"), level)
            formulas = (each for each in separated(tokens) if isinstance(each, Math))
            yield from (*(block for each in formulas for block in math_blocks(each)), Break())
        elif part is Part.PARAGRAPH:
            yield from markdown.inline_blocks([edge, *tokens])

    def plain(self, text: Text) -> Iterator[Block]:
        if r"\begin{document}" in text.string:
            yield from self.latex(text)
            return
        for comment in _PLAIN_COMMENT.finditer(text.string):
            self._obey(text.group(comment, "comment"))
        text = text.replace(_PLAIN_COMMENT, lambda _: "")
        start = [made("\n", origin) for origin in text.origins[:1]]
        parts = list(separated(self._shown([*start, *lex(text, MARKDOWN)])))
        has_dollars = any(isinstance(part, Math) and not part.is_display and part.tokens[1:] for part in parts)
        for part in parts:
            for block in math_blocks(part) if isinstance(part, Math) else labelled(spelled(part)):
                if isinstance(block, Prose) and not isinstance(part, Math):
                    yield from (bare_lines if has_dollars else scan_plain)(block.text, self.names)
                else:
                    yield block

    def _find(self, name: str, suffix: str, origin: int) -> Path | None:
        path = self._folder and self._folder.find(name, suffix, self.sources.spot(origin).file)
        if len(self.files) > MAX_INCLUDES:
            raise LimitError(f"{self.sources.place(origin)}: a document may include {MAX_INCLUDES} files")
        return path or None

    def _text_of(self, path: Path) -> Text:
        self.files.append(str(path))
        return self.sources.add(str(path), read_text(path).removeprefix("\ufeff"))

    def _include(self, name: str, suffix: str, origin: int) -> Included | None:
        path = self._find(name, suffix, origin)
        has_text = suffix == ".tex" and bool(path and self._folder and self._folder.encloses(path))
        if path is None or (not has_text and str(path) in self.files):
            self.missing += [Text.made(name, origin)] if suffix == ".tex" and name else []
            return None
        tokens = self.tokens(self._text_of(path))
        if suffix == ".tex" and not has_text and not any(token.text.endswith(("command", r"\def")) for token in tokens):
            self.missing.append(Text.made(name, origin))
        return Included(tokens, has_text)

    def _included_markdown(self, name: Text) -> Iterator[Block]:
        path = self._find(name.string.strip("\"'/"), "", name.origins[0])
        if path is None or path in self._open or not (self._folder and self._folder.encloses(path)):
            self.missing.append(name)
            return
        self._open.append(path)
        yield from (self.latex if path.suffix == ".tex" else self.markdown)(self._text_of(path))
        self._open.pop()
