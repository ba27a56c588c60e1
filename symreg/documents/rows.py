"""Cutting a formula into rows, and each row into its mathematics and the remarks beside it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from symreg.documents.passages import Passage, Role, split_dollars
from symreg.documents.text import Text, argument, group_end

_RELATIONS = (
    r"[=<>≤≥≠≈≡∝≻⪰≔≜∈←]|:=|\\(?:[gl]eq?(?:slant|q)?|neq?|approx|equiv|propto|simeq|succ(?:eq)?|prec(?:eq)?|triangleq"
    r"|coloneqq?|doteq|stackrel|overset|xlongequal|in|gets|leftarrow|[gl]t)(?![A-Za-z])"
)
_ARROWS = (
    r"[⇒⇔⟹⟺→⟶∴]|[-=]+>|<=+>|\\(?:implies|iff|therefore|to|(?:[Ll]ong)?[Rr]ightarrow"
    r"|(?:[Ll]ongl|[Ll])eftrightarrow)(?![A-Za-z])"
)
_OPERATORS = r"[-+−×·*/⊙]|\\(?:times|cdot|odot|pm)(?![A-Za-z])"
_FILLER = r"(?:[\s&~]|\\[,;:! ]|\\q?quad|\{\}|\\left\.|\\displaystyle)*"
STARTS_LINK = re.compile(rf"{_FILLER}(?:{_ARROWS}|{_RELATIONS})")
STARTS_RELATION = re.compile(rf"{_FILLER}(?!{_ARROWS})(?:{_RELATIONS})")
STARTS_OPERATOR = re.compile(rf"{_FILLER}(?!->)(?P<sign>{_OPERATORS})")
_ENDS_OPEN = re.compile(
    rf"(?:{_ARROWS}|{_RELATIONS}|(?<![\^{{\w])\*|(?!\*)(?:{_OPERATORS}))(?:{_FILLER}|\s*\\right\.\s*)$"
)
_RELATION = re.compile(f"{_RELATIONS}|{_ARROWS}")
_SCRIPT = re.compile(r"[_^]\s*\{[^{}]*\}")
_EMPTY = re.compile(rf"{_FILLER}[.,;:]?{_FILLER}")

_ALIGNMENTS = r"(?:align|aligned|alignat|alignedat|split|gather|gathered|multlined|eqnarray|equation|subequations)\*?"
_LAYOUT = re.compile(
    rf"\\begin\s*\{{{_ALIGNMENTS}\}}(?:\[[tcb]\])?(?:\{{\d\}})?|\\end\s*\{{{_ALIGNMENTS}\}}|\A\s*\{{(?:\d|[rclRCL]+)\}}(?=\s)"
    r"|\\(?:(?:IEEE)?nonumber|notag|checkmark|qed|square|blacksquare|Box|tiny|small|footnotesize|scriptsize|large|Large)(?![A-Za-z])"
    r"|\\(?:mkern|kern|hskip)\s*-?[\d.]+\s*[a-z]{2}|[✓✔∎□■]"
)
_SYSTEM = re.compile(
    r"(?:\\left\s*\\\{\s*)?\\begin\{(?P<name>array|cases)\}(?:\{[lcr@{} |]*\})?"
    r"(?P<rows>.*?)\\end\{(?P=name)\}(?:\s*\\right\s*\.)?",
    re.S,
)
_BRACED_SYSTEM = re.compile(r"\\left\s*\\\{(?=\s*\\begin\{aligned)|(?<=\\end\{aligned\})\s*\\right\s*\.")
_UNDER_EQUALS = re.compile(r"\\underset(?=\{(?:[^{}]|\{[^{}]*\})*\}\s*\{\s*=\s*\})")
_COLOUR = re.compile(r"\\color\s*(?:<[^<>]*>)?(?:\[\w*\])?\{[^{}]*\}")
_COLOURED = re.compile(r"(?P<owner>[_^]|\}|\\(?:[dt]?frac|sqrt|hat|bar|vec|math[a-z]+))?\{(?=\s*\\color\b)")
_NESTING = r"\\begin\s*\{[^{}]*\}|\\end\s*\{[^{}]*\}|\\.|[{}]"
_ROW_TOKEN = re.compile(
    rf"(?P<cut>(?:\\\\)+\*?(?:\[[-\d. ]+[a-z]{{2}}\])?|\\(?:newline|cr)\b|(?=\\(?:short)?intertext\b))|{_NESTING}",
    re.S,
)
_CELL_TOKEN = re.compile(rf"(?P<cut>&)|{_NESTING}", re.S)
_INTERTEXT = re.compile(r"\s*\\(?:short)?intertext")
_PIECE_TOKEN = re.compile(
    r"(?P<words>\\(?:text(?:rm|it|bf|sf|normal|up)?|mbox|hbox|emph)(?![A-Za-z]))|(?P<because>\\because\b|∵)"
    r"|(?P<script>[\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]+)"
    r"|(?P<gap>\\q?quad(?![A-Za-z])|&|(?:\\[ ;]\s*){3,}|(?=\\forall|∀).)"
    rf"|(?P<bracket>[(\[](?=\s*\\(?:because|text[a-z]*\s*\{{\s*[A-Za-z]+ )))|{_NESTING}",
    re.S,
)
_ENDS_IN_SUBJECT = re.compile(
    r"(?:^|quad|(?<!\\)[,;&(]|\s\})(?:[\s\w^{}'~]|\\[A-Za-z]+|\\[,;: ])*[\w}'](?:[\s~]|\\[,;: ])*$"
)
_ENDS_PHRASE = re.compile(r"\s*(?:$|[.,;]|(?:\\right)?\)\W*$|\\q?quad)")
_TAG = re.compile(r"\\tag(?![A-Za-z])\*?")
_LINKING_WORDS = re.compile(
    r"(?i)and|or|so|if|as|for|with|where|since|then|thus|hence|let|set|because|therefore|by|i\.?e\.?|s\.?t\.?"
)


class Row(NamedTuple):
    lead: list[Passage]  # words before the mathematics
    main: Text
    beside: list[Passage]  # remarks and further formulas after it
    indented: bool = False  # it starts after the alignment mark


def has_relation(string: str) -> bool:
    return _RELATION.search(_SCRIPT.sub("", string)) is not None


def is_empty(string: str) -> bool:
    return _EMPTY.fullmatch(string) is not None


def is_unfinished(string: str) -> bool:
    """Whether more must follow: it ends in an operator or a relation, or leaves a bracket open."""
    opened = sum(map(string.count, ("(", "[", r"\{"))) > sum(map(string.count, (")", "]", r"\}")))
    return opened or _ENDS_OPEN.search(" ".join(string.split())[-60:]) is not None


def _at_top(string: str, tokens: re.Pattern[str]) -> Iterator[re.Match[str]]:
    """The named tokens that stand outside all braces and environments."""
    depth = 0
    for match in tokens.finditer(string):
        if match.lastgroup is None:
            depth += match[0].startswith(("{", r"\begin")) - match[0].startswith(("}", r"\end"))
        elif depth <= 0:
            yield match


def _uncoloured(formula: Text) -> Text:
    r"""Without \color, and without the braces around it, which a reader of the page does not see."""
    characters = list(formula.string)
    for match in _COLOURED.finditer(formula.string):
        end = group_end(formula.string, match.end() - 1)
        if end and not match["owner"] and not formula.string[end : end + 9].lstrip().startswith(("^", "_")):
            characters[match.end() - 1] = characters[end - 1] = " "
    return Text("".join(characters), formula.origins).blank(_COLOUR)


def _unwrapped(formula: Text) -> Text:
    """Without the environments that only lay out rows. An array that holds equations is one of those."""

    def opened(match: re.Match[str]) -> Text:
        rows = match["rows"].split("\\\\")
        is_value = formula.string[: match.start()].rstrip(" \n&").endswith("=") or "\\begin{array" in match["rows"]
        return formula.group(match, "rows" if any(map(has_relation, rows)) and not is_value else 0)

    formula = formula.replace(_UNDER_EQUALS, lambda _: r"\overset")
    formula = _uncoloured(formula).blank(_BRACED_SYSTEM).replace(_SYSTEM, opened).blank(_LAYOUT).strip()
    is_braced = formula.string.startswith("{") and group_end(formula.string, 0) == len(formula)
    return formula[1:-1] if is_braced else formula


def _cut(text: Text, tokens: re.Pattern[str]) -> list[Text]:
    cuts = list(_at_top(text.string, tokens))
    starts, ends = [0, *(cut.end() for cut in cuts)], [*(cut.start() for cut in cuts), len(text)]
    return [text[start:end] for start, end in zip(starts, ends, strict=True)]


def _by_columns(lines: list[Text]) -> list[Text]:
    """Where two chains stand side by side, all the rows of the left one and then those of the right."""
    cells = [_cut(line, _CELL_TOKEN) for line in lines] if lines[1:] and lines[0].string.count("&") >= 3 else []
    if not cells or len(cells[0]) != 4 or any(len(row) > 4 for row in cells):
        return lines
    _, first, name, second = (cell.string for cell in cells[0])
    if not (STARTS_RELATION.match(first) and STARTS_RELATION.match(second)) or is_empty(name) or has_relation(name):
        return lines
    return [Text.join(row[column : column + 2]) for column in (0, 2) for row in cells]


def rows(formula: Text) -> Iterator[Row]:
    lead: list[Passage] = []
    for line in _by_columns(_cut(_unwrapped(formula), _ROW_TOKEN)):
        if interruption := _INTERTEXT.match(line.string):
            words, end = argument(line, interruption.end())
            lead, line = lead + split_dollars(words), line[end:]
        row = _row(line)
        lead += row.lead
        if not is_empty(row.main.string):
            yield row._replace(lead=lead)
            lead = []
    if lead:
        yield Row(lead, Text(), [])


def _is_remark(row: Text, start: int, end: int, words: str) -> bool:
    r"""Whether a \text{…} holds words, and not a name such as tr or RSS."""
    before, after = row.string[max(start - 12, 0) : start].rstrip(), row.string[end : end + 40]
    if before.endswith(("_", "^")):
        return False
    if _LINKING_WORDS.fullmatch(words.strip()) or not re.fullmatch(r"\s?[\w.-]+\s?", words):
        return True
    if _ENDS_IN_SUBJECT.search(row.string[max(start - 60, 0) : start]) and _ENDS_PHRASE.match(after):
        return True  # "Q symmetric"
    return before.endswith(("quad", "&")) and is_empty(after)


def _pieces(row: Text) -> Iterator[Passage]:
    """Words as prose and stretches of mathematics as inline formulas, cut at every gap."""
    done = 0
    for match in _at_top(row.string, _PIECE_TOKEN):
        if match.start() < done:
            continue
        words, end = [], match.end()
        if match["words"]:
            content, end = argument(row, end)
            if not _is_remark(row, match.start(), end, content.string):
                continue
            words = split_dollars(content) if content.string.strip() else []
        elif match["script"] or match["because"]:
            words = [Passage(Role.PROSE, Text.made(match["script"] or "because", row.origins[match.start()]))]
        elif match["bracket"] or row.string.startswith((r"\forall", "∀"), match.start()):
            end = match.start()
        yield Passage(Role.INLINE, row[done : match.start()])
        yield from words
        done = end
    yield Passage(Role.INLINE, row[done:])


def _belongs(left: str, right: str) -> bool:
    """Whether a gap between two stretches is only spacing within one formula."""
    if is_empty(left) or is_empty(right) or is_unfinished(left) or STARTS_LINK.match(right):
        return True
    if left.rstrip().endswith((",", ";")) or right.lstrip().startswith((r"\forall", "∀")):
        return False
    return STARTS_OPERATOR.match(right) is not None or not (has_relation(left) or STARTS_OPERATOR.match(left))


def _untagged(row: Text) -> tuple[Text, list[Passage]]:
    """A row without its tags, wherever they stand, and what those say."""
    kept, said, done = [], [], 0
    while tag := _TAG.search(row.string, done):
        kept.append(row[done : tag.start()])
        content, done = argument(row, tag.end())
        said += split_dollars(content)
    return (Text.join([*kept, row[done:]]) if kept else row), said


def _row(row: Text) -> Row:
    row, tags = _untagged(row)
    lead, main, beside = list[Passage](), Text(), list[Passage]()
    for piece in _pieces(row):
        is_words, string = piece.role is Role.PROSE, piece.text.string
        if piece.quoted or is_words:
            (beside if not is_empty(_RELATION.sub("", main.string)) else lead).append(piece)
        elif not beside and _belongs(main.string, string):
            main = _spaced(main, piece.text)
        elif (
            beside
            and beside[-1].role is Role.INLINE
            and not beside[-1].quoted
            and _belongs(beside[-1].text.string, string)
        ):
            beside[-1] = beside[-1]._replace(text=_spaced(beside[-1].text, piece.text))
        elif _goes_on(main.string, beside, string):
            main = _spaced(main, piece.text)
        elif not is_empty(string):
            beside.append(piece)
    return Row(lead, main, [_unbracketed(piece) for piece in beside] + tags, row.string.lstrip().startswith("&"))


def _goes_on(main: str, beside: list[Passage], string: str) -> bool:
    """Whether a row carries on after a remark in the middle of it."""
    if not all(piece.quoted or piece.role is Role.PROSE for piece in beside):
        return False
    return is_unfinished(main) or bool(STARTS_LINK.match(string)) or string.lstrip().startswith("+")


def _spaced(left: Text, right: Text) -> Text:
    if not left or not right:
        return left or right or Text()
    return Text.join([left, Text.made(" ", right.origins[0]), right])


def _unbracketed(piece: Passage) -> Passage:
    """A side remark without the brackets that set it off."""
    if piece.role is Role.PROSE:
        return piece
    text = piece.text.blank(re.compile(r"\\(?:left|right|[Bb]igg?[lr]?)(?=[][()])|(?<!\\)\\[,;: ]")).strip(" \n\t.,;")
    string = text.string
    spare = string.count("(") + string.count("[") - string.count(")") - string.count("]")
    if string[:1] in ("(", "[") and (spare > 0 or group_end(string, 0) == len(string)):
        text, spare = text[1:], spare - 1
    return piece._replace(text=text[:-1] if spare < 0 and string[-1] in ")]" else text)
