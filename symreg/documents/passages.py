"""Cutting LaTeX and Markdown into prose, formulas and headings."""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from symreg.documents.text import Text, argument, option


class Role(Enum):
    PROSE = auto()
    INLINE = auto()
    DISPLAY = auto()
    HEADING = auto()
    BREAK = auto()  # the end of a sentence that no full stop marks


class Passage(NamedTuple):
    role: Role
    text: Text = Text()
    level: int = 0  # of a heading: the lower, the more it holds
    opens: bool = False  # a heading that opens a new question or part, where names may be used afresh
    quoted: bool = False  # a formula between dollar signs within a title or a remark


QUESTION, PART, SLIDE = 10, 12, 20
BREAK = Passage(Role.BREAK)

_DISPLAYS = "equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|math|IEEEeqnarray|dmath|empheq"
_MATH_OPENER = (
    rf"(?P<math>\$\$|\$|\\\\?\[|\\\\?\(|\\begin\s*\{{(?P<environment>(?:{_DISPLAYS}|aligned|split|gathered)\*?)\}})"
)
_TEX = re.compile(
    rf"\\\\(?:\[[^]]{{0,12}}\])?|\\\$|{_MATH_OPENER}"
    r"|\\(?P<command>chapter|(?:sub)*section|(?:sub)?paragraph|frametitle|item|question|(?:sub)?part|problem)\b\*?(?:<[^<>\n]{1,20}>)?"
    r"|\\(?P<edge>begin|end)\s*\{(?P<block>[^{}]{1,40})\}(?:<[^<>\n]{1,20}>)?"
)
_MARKDOWN = re.compile(
    rf"\\\$|\$`(?P<github>[^`]{{1,5000}})`\$|(?P<ticks>`{{1,2}})(?P<code>[^`\n]{{1,2000}})(?P=ticks)|{_MATH_OPENER}"
    r"|^ {0,3}(?P<hashes>#{1,6})(?=[ \t]|[^\W\d])|<[hH](?P<rank>[1-6])\b[^<>]{0,200}>"
    r"|^(?P<underlined>)(?=[^\n=$]{2,120}\n(?:={3,}|-{3,})[ \t]*$)",
    re.M,
)
_LEVELS = {"chapter": 0, "section": 1, "subsection": 2, "subsubsection": 3, "paragraph": 7, "subparagraph": 8}
_ITEMS = {"question": QUESTION, "problem": QUESTION, "part": PART, "subpart": PART + 1}
_PROBLEM_BLOCK = re.compile(r"(?i)(?:homework)?(?:problem|exercise|question|prob|task|example|aufgabe)\*?")
_QUESTION_WORDS = r"(?:problem|exercise|question|task|aufgabe|exercice|ejercicio|problema|prob\.|ex\.|[QP])"
LABEL = re.compile(
    rf"(?P<question>(?i:{_QUESTION_WORDS})[ ~]*#?\d+(?:\.\d+)*(?: ?\(?[a-z]\)|[a-z]\b)?|(?:第.{{1,3}}题|[问习]题 ?\d+))"
    r"|(?P<both>\d{1,2}\.? ?\(?[a-h][.)])"
    r"|(?P<part>(?i:part)[ ~]*\(?\w{1,3}\b\)?|\((?:[a-h]|[ivx]{1,4})\)|[a-h]\)(?= ))"
)
_LINE_LABEL = re.compile(
    rf"^[ \t]*(?:[*_]{{1,3}}|\\noindent\s*|\\(?:med|big|small)skip\s*|\\textbf\s*\{{|\{{\\bf\w*\s*|<b>|<strong>)*"
    rf"(?P<label>{LABEL.pattern}|(?<=[*{{])(?P<number>\d{{1,2}}\.)(?=[*}} ]))",
    re.M,
)
_ENDS_OF_DOLLAR = re.compile(r"\\.|[{}$]|\n[ \t]*\n", re.S)
_PRICE = re.compile(r"\d[\d,.]*[kKmM]?(?:[-–/,;:)]|\s+[^\W\d]{2,}\b|\s+a\s|\s*$|\s+\()")
_GOES_ON = re.compile(r"[ ,.;)]+\w|[,.;)]")  # some blogs write every formula between double dollars


def heading(title: Text, level: int, opens: bool = False) -> Passage:
    return Passage(Role.HEADING, title.strip(), level, opens or LABEL.search(title.string) is not None)


class _Closers:
    """Finds what closes a formula, and remembers a miss so that many stray openers cost no more than one."""

    def __init__(self, string: str) -> None:
        self._string = string
        self._missing: set[str] = set()

    def formula(self, match: re.Match[str]) -> tuple[Role, int, int] | None:
        """The role of the formula that `match` opens, where its content ends, and where it ends."""
        opener = match["math"]
        if opener == "$":
            end = self._dollar(match.end())
            return (Role.INLINE, end, end + 1) if end else None
        closer = (
            rf"\end{{{match['environment']}}}" if match["environment"] else opener.replace("[", "]").replace("(", ")")
        )
        end = -1 if closer in self._missing else self._string.find(closer, match.end())
        if end < 0:
            self._missing.add(closer)
            return None
        return Role.INLINE if opener.endswith("(") else Role.DISPLAY, end, end + len(closer)

    def _dollar(self, start: int) -> int | None:
        depth = 0
        for match in _ENDS_OF_DOLLAR.finditer(self._string, start, start + 5_000):
            if match[0].isspace():
                return None
            depth += (match[0] == "{") - (match[0] == "}")
            if match[0] == "$" and (depth <= 0 or r"\text" not in self._string[start : match.start()]):
                return match.start()
        return None


def _is_price(string: str, start: int, end: int) -> bool:
    """Whether a pair of dollar signs is the two of "$5 and $6"."""
    content = string[start:end]
    closes_badly = string[end + 1 : end + 2].isdigit() or content[-1:].isspace() or content[-1:] in "(~`"
    return closes_badly and _PRICE.match(content) is not None and not re.search(r"\\[A-Za-z]|\^", content)


def _prose(text: Text) -> Iterator[Passage]:
    """Prose, with a heading wherever a line starts as "Problem 2" or "(b)" does."""
    done = 0
    for match in _LINE_LABEL.finditer(text.string, 1):
        yield Passage(Role.PROSE, text[done : match.start()])
        yield Passage(Role.HEADING, text.group(match, "label"), PART if match["part"] else QUESTION, True)
        done = match.end()
    yield Passage(Role.PROSE, text[done:])


def scan_tex(text: Text) -> Iterator[Passage]:
    text = Text.join([Text.made(" \n", text.origins[0] if text else 0), text])
    closers, lists = _Closers(text.string), list[list[int]]()
    counts: dict[str, int] = {}
    done = at = 0
    while match := _TEX.search(text.string, at):
        at = match.end()
        if match["math"] and (found := closers.formula(match)):
            role, end, at = found
            passages = [Passage(role, text[match.end() : end])]
        elif match["command"] or match["block"]:
            passages, at = _tex_structure(text, match, lists, counts)
        else:
            continue
        yield from _prose(text[done : match.start()])
        yield from passages
        done = at
    yield from _prose(text[done:])


def _tex_structure(
    text: Text, match: re.Match[str], lists: list[list[int]], counts: dict[str, int]
) -> tuple[list[Passage], int]:
    """The heading, if any, that a sectioning command, an item or an environment stands for."""
    name, origin = match["command"] or match["block"], text.origins[match.start()]
    if match["edge"] == "end":
        del lists[len(lists) - (name in ("enumerate", "itemize", "description")) :]
        return [BREAK], match.end()
    label, at = option(text, match.end())
    if name in ("enumerate", "itemize", "description"):
        lists.append([0] if name == "enumerate" else [])
    elif name in _LEVELS or name in ("frame", "frametitle"):
        title, at = option(text, at, "{") if name == "frame" else argument(text, at)
        if title:
            return [heading(title, _LEVELS.get(name, SLIDE)), *split_dollars(title), BREAK], at
    elif name == "item" and (label or (lists and lists[-1])):
        return [_item(label, lists, origin)], at
    elif name in _ITEMS or _PROBLEM_BLOCK.fullmatch(name):
        level = _ITEMS.get(name, QUESTION)
        counts[name] = counts.get(name, 0) + 1
        counts.update({item: 0 for item, deeper in _ITEMS.items() if deeper > level})
        given, at = option(text, at, "{")
        number = given.string if given and len(given) < 6 else counts[name]
        title = Text.made(f"{name.capitalize()} {number}" if level == QUESTION else _letter(counts[name]), origin)
        return [Passage(Role.HEADING, title, level, True), *split_dollars(given or Text())], at
    return [BREAK], at


def split_dollars(words: Text) -> list[Passage]:
    """A title or a remark, which may have formulas in it."""
    return [
        Passage(Role.PROSE, words.group(match))
        if match[1] is None
        else Passage(Role.INLINE, words.group(match, 1), quoted=True)
        for match in re.finditer(r"(?:\$|\\\()(.*?)(?:\$|\\\))|(?:(?!\\\()[^$])+", words.string, re.S)
    ]


def _letter(count: int) -> str:
    return f"({chr(ord('a') + (count - 1) % 26)})"


def _item(label: Text | None, lists: list[list[int]], origin: int) -> Passage:
    depth = max(sum(map(len, lists)), 1)
    if label:
        is_part = re.fullmatch(r"\W*(?:[a-z]|[ivx]+)\W*", label.string) is not None
        return heading(label, QUESTION + max(depth, 1 + is_part), opens=len(label) < 8)
    lists[-1][0] += 1
    title = f"{lists[-1][0]}." if depth == 1 else _letter(lists[-1][0])
    return Passage(Role.HEADING, Text.made(title, origin), QUESTION + depth, True)


def scan_markdown(text: Text) -> Iterator[Passage]:
    """Markdown whose fences and comments have been taken out."""
    text = Text.join([Text.made(" \n", text.origins[0] if text else 0), text])
    string, closers = text.string, _Closers(text.string)
    done = at = 0
    while match := _MARKDOWN.search(string, at):
        at, resume = max(match.end(), match.start() + 1), None
        if match["math"]:
            found = closers.formula(match)
            if not found or (match["math"] == "$" and _is_price(string, at, found[1])):
                continue
            role, end, at = found
            is_within = re.search(r"\w $", string[max(match.start() - 2, 0) : match.start()]) and _GOES_ON.match(
                string, at
            )
            passage = Passage(Role.INLINE if is_within else role, text[match.end() : end])
        elif match["github"]:
            passage = Passage(Role.INLINE, text.group(match, "github"))
        elif match["code"]:
            passage = _code(text.group(match, "code"))
        elif match[0] != r"\$":
            end = string.find("\n", match.end())
            title = text[match.end() : end if end >= 0 else None].blank(re.compile(r"<[^<>]*>|[#*]|\{[#.][^{}]*\}"))
            passage, resume = heading(title, len(match["hashes"] or "") or int(match["rank"] or 1)), match.end()
        else:
            continue
        yield from _prose(text[done : match.start()])
        yield passage
        done = at if resume is None else resume
    yield from _prose(text[done:])


_CODE_MENTION = re.compile(r"[A-Za-z]|[(\[]?\w{1,3}(?: ?[,x×] ?\w{1,3}(?: ?\+ ?1)?|,)?[)\]]?")
_TYPED_MATHEMATICS = re.compile(r"[ᵀ∇‖∂∈²]|\^T|\\[a-z]{2}")


def _code(code: Text) -> Passage:
    """Code counts only if it is a name or a shape, or is mathematics that no program would hold."""
    is_mathematics = _CODE_MENTION.fullmatch(code.string) or _TYPED_MATHEMATICS.search(code.string)
    return Passage(Role.INLINE, code) if is_mathematics else Passage(Role.PROSE, Text.made(" code ", code.origins[0]))
