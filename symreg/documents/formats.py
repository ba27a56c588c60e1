"""From the text of a file to its passages, with comments and code left out and macros expanded."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from symreg.documents.loading import Folder, read_text
from symreg.documents.macros import Expander
from symreg.documents.passages import BREAK, Passage, Role, scan_markdown, scan_tex
from symreg.documents.plain import bare_lines, scan_plain
from symreg.documents.text import Sources, Text
from symreg.errors import LimitError, SymregError

MAX_INCLUDES = 500

_CODE_BLOCKS = "verbatim|Verbatim|lstlisting|minted|comment|tikzpicture|algorithmic|python|pycode|alltt|filecontents"
_TEX_HIDDEN = re.compile(
    rf"\\begin\{{(?P<block>(?:{_CODE_BLOCKS})\*?)\}}.*?(?:\\end\{{(?P=block)\}}|\Z)|\\iffalse\b.*?(?:\\fi\b|\\else\b|\Z)"
    r"|\\(?:verb\*?|lstinline)(?P<fence>[^A-Za-z{\s])[^\n]{0,500}?(?P=fence)|\\(?:texttt|lstinline|url)\{[^{}]*\}"
    r"|(?P<kept>\\[^A-Za-z])|%(?P<comment>[^\n]*)(?:\n(?=[ \t]*\S))?",
    re.S,
)
_MARKDOWN_HIDDEN = re.compile(
    r"\A---\n(?=\w[\w-]*:)(?P<front>.*?)\n(?:---|\.\.\.)\n|<!--(?P<comment>.*?)(?:-->|\Z)"
    r"|<(?P<tag>script|style|pre|del|strike)\b.*?(?:</(?P=tag)>|\Z)|^(?:[ ]{0,3}>)+(?!=)"
    r"|~~(?=[^\s~])[^\n~]{1,500}(?<=\S)~~|!\[[^]\n]{0,300}\]\([^)\n]*\)",
    re.S | re.M,
)
_FENCE = re.compile(
    r"^[ \t>]*(?P<fence>`{3,}|~{3,})[ \t]*(?P<language>[^`\n]*)\n(?P<content>.*?)(?:^[ \t>]*(?P=fence)[`~]*[ \t]*$|\Z)",
    re.S | re.M,
)
_PLAIN_COMMENT = re.compile(r"(?:^[ \t]*%|(?:[%#]|//|<!--)(?=[ \t]*symreg:))(?P<comment>[^\n]*?)(?:-->)?$", re.M)
_MATH_COMMENT = re.compile(r"(?<![\\\d])%(?P<comment>[^\n]*)")
_PROGRAM = re.compile(
    r"^\s*(?:import|from \w+ import|def|return|for \w+ in|>>>|\$ |pip|In \[)"
    r"|\b(?:np|torch|tf|jnp)\.|print\(|<-|;\s*$|%\*%",
    re.M,
)
_DIRECTIVE = re.compile(r"[%\s]*symreg:\s*(?P<verb>\S*)\s*(?P<rest>.*?)\s*", re.S)
_ENTITIES = {"&lt;": "<", "&gt;": ">", "&amp;": "&", "&nbsp;": " ", "\u00a0": " ", "\u200b": "", "\ufeff": ""}
_ENTITY = re.compile("|".join(_ENTITIES))


@dataclass
class Directives:
    """What comments of the form `symreg: …` ask for, by offset in the sources."""

    lets: list[Text] = field(default_factory=list)
    skipped: list[range] = field(default_factory=list)


class Document:
    """Reads one document. Without a folder it opens no file."""

    def __init__(self, folder: Folder | None = None, macros: str = "") -> None:
        self.sources = Sources()
        self.directives = Directives()
        self.files: list[str] = []
        self.missing: list[Text] = []  # the names of included files that are not there
        self._folder = folder
        self._expander = Expander(self.sources, self._include)
        if macros:
            self._expander.expand(self._hide(self.sources.add("<macros>", macros), _TEX_HIDDEN))

    def passages(self, content: str, kind: str, name: str) -> Iterator[Passage]:
        if kind == "ipynb":
            return (passage for cell in self._cells(content, name) for passage in (*self._markdown(cell), BREAK))
        text = self.sources.add(name, content.removeprefix("\ufeff"))
        readers = {"tex": self._tex, "md": self._markdown, "qmd": self._markdown, "txt": self._plain}
        if kind not in readers:
            raise SymregError(f"unknown kind of document {kind!r}: the kinds are {', '.join(readers)} and ipynb")
        return readers[kind](text)

    def _tex(self, text: Text) -> Iterator[Passage]:
        text = self._expander.expand(self._hide(text, _TEX_HIDDEN))
        start, end = text.string.find(r"\begin{document}"), text.string.rfind(r"\end{document}")
        return scan_tex(text[max(start, 0) : end if end > start else None])

    def _markdown(self, text: Text) -> Iterator[Passage]:
        done = 0
        text = self._hide(text, _MARKDOWN_HIDDEN, fences=True)
        for fence in _FENCE.finditer(text.string):
            yield from self._marked_up(text[done : fence.start()])
            yield from self._fenced(text.group(fence, "content"), fence["language"].strip(" {}=.").lower())
            done = fence.end()
        yield from self._marked_up(text[done:])

    def _marked_up(self, text: Text) -> Iterator[Passage]:
        for passage in scan_markdown(self._expanded(text)):
            if passage.role is Role.PROSE:
                yield from bare_lines(passage.text)
            else:
                yield passage._replace(text=self._hide(passage.text, _MATH_COMMENT))

    def _fenced(self, content: Text, language: str) -> Iterator[Passage]:
        if language == "math":
            yield Passage(Role.DISPLAY, self._expanded(self._hide(content, _MATH_COMMENT)))
        elif language in ("", "text", "txt", "plain", "plaintext", "latex", "tex") and not _PROGRAM.search(
            content.string
        ):
            yield from self._plain(content)

    def _plain(self, text: Text) -> Iterator[Passage]:
        if r"\begin{document}" in text.string:
            yield from self._tex(text)
            return
        passages = list(scan_markdown(self._expanded(self._hide(text, _PLAIN_COMMENT))))
        has_dollars = any(passage.role is Role.INLINE and len(passage.text) > 3 for passage in passages)
        for passage in passages:
            if passage.role is not Role.PROSE:
                yield passage
            else:
                yield from bare_lines(passage.text) if has_dollars else scan_plain(passage.text)

    def _expanded(self, text: Text) -> Text:
        return self._expander.expand(text.replace(_ENTITY, lambda match: _ENTITIES[match[0]]))

    def _cells(self, content: str, name: str) -> Iterator[Text]:
        try:
            cells = json.loads(content.removeprefix("\ufeff"))["cells"]
            written = [
                (n, "".join(cell["source"])) for n, cell in enumerate(cells, 1) if cell["cell_type"] == "markdown"
            ]
        except json.JSONDecodeError as error:
            raise SymregError(f"{name}:{error.lineno}: not a notebook, since it is not JSON: {error.msg}") from error
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            raise SymregError(f"{name}: not a notebook of format 4, which has a list of cells") from error
        for number, source in written:
            yield self.sources.add(name, source, number)

    def _include(self, name: str, suffix: str, origin: int) -> Text | None:
        path = self._folder and self._folder.find(name, suffix, self.sources.spot(origin).file)
        if not path:
            if suffix == ".tex":
                self.missing.append(Text.made(name, origin))
            return None
        if str(path) in self.files and suffix == ".sty":
            return None
        self.files.append(str(path))
        if len(self.files) > MAX_INCLUDES:
            raise LimitError(f"{self.sources.place(origin)}: a document may include {MAX_INCLUDES} files")
        return self._hide(self.sources.add(str(path), read_text(Path(path))), _TEX_HIDDEN)

    def _hide(self, text: Text, hidden: re.Pattern[str], fences: bool = False) -> Text:
        """`text` without its comments and code. What a comment asks of us is noted."""
        code = [range(*fence.span()) for fence in _FENCE.finditer(text.string)] if fences and "<" in text.string else []

        def remove(match: re.Match[str]) -> Text | str:
            groups = match.groupdict()
            if groups.get("kept") or (match[0][0] == "<" and any(match.start() in span for span in code)):
                return text.group(match)
            if groups.get("front"):
                self._expander.expand(text.group(match))
            if groups["comment"]:
                self._obey(text, match)
            return "" if match[0][0] == "%" else " "

        return text.replace(hidden, remove)

    def _obey(self, text: Text, comment: re.Match[str]) -> None:
        directive = _DIRECTIVE.fullmatch(text.string, *comment.span("comment")) if "symreg:" in comment[0] else None
        if directive is None:
            return
        verb, here, skipped = directive["verb"].strip(",.:;"), text.origins[comment.start()], self.directives.skipped
        if verb == "let" and directive["rest"]:
            self.directives.lets.append(text.group(directive, "rest"))
        elif verb == "macro":
            self._expander.insist(text.group(directive, "rest"))
        elif verb == "skip":
            spot = self.sources.spot(here)
            following = re.compile(r"\s*[^\n]*").match(text.string, comment.end())
            is_alone = not spot.source[: spot.column].strip()
            end = text.origins[following.end() - 1] + 1 if is_alone and following else here
            skipped.append(range(here - spot.column, end + 1))
        elif verb == "off":
            skipped.append(range(here, 2**62))
        elif verb == "on":
            skipped[:] = [range(span.start, min(span.stop, here)) for span in skipped]
        else:
            raise SymregError(
                f"{self.sources.place(here)}: a symreg comment says let ITEM, macro DEFINITION, skip, off or on"
            )
