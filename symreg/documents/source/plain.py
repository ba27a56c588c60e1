"""Telling mathematics from words where no dollar signs do it."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from symreg.documents.source.blocks import Block, Break, Prose
from symreg.documents.source.lexer import MARKDOWN, lex
from symreg.documents.source.moving import made_once
from symreg.documents.source.rows import formulas
from symreg.documents.source.text import Text
from symreg.notation.bare_names import BareNames
from symreg.notation.vocabulary import SPELLED

_FUNCTION = re.compile(r"log|ln|exp|tr|trace|det|diag|sum|sqrt|tanh|sigmoid|softmax|grad|nabla|argmin|argmax|vec|inv")
_PRODUCT = re.compile(
    rf"(?!I')[A-Za-z]'[A-Za-z]{{1,2}}|[A-Z]'?(?:{'|'.join(name for name in SPELLED if name[3:])})"
)  # X'u, Xbeta
_MARKED = re.compile(rf"(?![ctwCTW]hat)(?:[A-Za-z]|{'|'.join(SPELLED)})(?:hat|bar|tilde|star)")  # xbar, but not that
_SHORT_WORD = re.compile(r"(?i)so|is|to|we|of|if|in|at|by|as|it|be|or|on|an|my|no|up|do|me|us|eg|ie|ok|et|la|le|el|de")
_WORD = re.compile(r"""[("'*_\[]*(?P<word>[^\W\d_]+(?:['’-][^\W\d_]+)*|i\.e|e\.g|w\.r\.t|s\.t)[)"'*_\].,;:!?]*""")
_TOKEN = re.compile(
    r"[\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]+|(?:\{[^{}\n]*\}|[^\s\u3000-\u9fff\uac00-\ud7af\uff00-\uffef])+"
)
_SIGNS = "=+−*/^·×@<>≤≥≠∈-"
_RELATION = re.compile(r"[=<>≤≥≠∈≻⪰⇒⇔→⟹⟺]|\\(?:[gl]eq?|in|succ|succeq|implies|iff|Rightarrow)\b")
_BULLET = re.compile(r"[ \t]*(?:[•>]+|\(?\d{1,2}[.):]|\[\d{1,2}\]|\*|(?P<dash>-))[ \t]+")
_SET = re.compile(r"R\^|R\b|ℝ|\\mathbb|\\?\{")
_SIDE_REMARK = re.compile(r"(?<=\S) {2,}(?=\[[^][]*=[^][]*\]\s*$|\(\d{1,2}\)\s*$|\([^()]*=[^()]*\)\s*$)")
# Three letters or more with a vowel among them, or a longer run: Xw and XTX are products.
_SPELLED_OUT = re.compile(r"(?=.*[aeiouà-ÿа-я.]|[A-Z]?[a-z]{3}|[Ww]hy|[Tt]ry)[^\W\d][a-zß-ÿа-я'’.-]{2,}")
_LINKING = re.compile(r"(?i)and|the|then|thus|hence|therefore|where|since|gives")
_LEFT_DIVISION = re.compile(r"(?<=[\w)] )\\(?= [\w(])")  # MATLAB's A \ b, which to TeX would be a space
_POINTER = re.compile(r"(?<=  )(?:<-+|←)(?= [^\W\d]{2})")  # an arrow from a remark, and no update
_RULE = re.compile(r"[-=_*~#+ \t]{3,}")
_NEAR = 12  # stretches of words or of mathematics, in which the other half of a bracket is looked for


def _is_word(tokens: list[str], place: int) -> bool:
    token = tokens[place]
    before, after = tokens[place - 1] if place else "", "".join(tokens[place + 1 : place + 2])
    match = _WORD.fullmatch(token)
    if token == "–":
        return not _is_minus(tokens, place)
    if "\u3000" <= token[0] <= "\uffef" or token in ("--", "—", "#", "//", "✓", "✔"):
        return True
    if (
        not match
        or _MARKED.fullmatch(match["word"])
        or match["word"].lower() in SPELLED
        or _PRODUCT.fullmatch(match["word"])
    ):
        return False
    word = match["word"]
    is_open = token[-1] not in ".,;:!?"
    in_formula = (before and before[-1] in _SIGNS and before not in ("->", "=>", "--")) or (
        is_open and after and after[0] in _SIGNS and after not in ("--", "->", "=>")
    )
    if _SHORT_WORD.fullmatch(word) and word not in ("AT", "BY", "AS", "US", "DO", "BE"):
        return not (word == "in" and _SET.match(after)) and not (in_formula and word[0].isupper())
    if _FUNCTION.fullmatch(word):
        return not in_formula and (not after or bool(re.fullmatch(r"[a-z]{2,}\W*", after)) or not is_open)
    if len(word) == 1:
        follows = re.fullmatch(r"[a-z]{3,}\W*", after) and not re.match(r"(?:and|has|are|symmetric|gives)\b", after)
        in_formula = in_formula or after in SPELLED or token.endswith(")")  # (A + lambda I) theta
        return bool(follows) and not in_formula and (word in "aI" or (word == "A" and not before))
    is_spelled_out = _SPELLED_OUT.fullmatch(word) or (word.isupper() and len(word) > 2 and token.endswith(":"))
    return bool(is_spelled_out) and (not in_formula or bool(_LINKING.fullmatch(word)))


def _is_minus(tokens: list[str], place: int) -> bool:
    """Word processors turn a typed minus into a dash. It is one between two terms, unless a remark follows it."""
    if not 0 < place < len(tokens) - 1 or "–" in (tokens[place - 1], tokens[place + 1]):
        return False
    is_subject = len(tokens[place + 1]) == 1 and _SPELLED_OUT.match("".join(tokens[place + 2 : place + 3]))
    return not (is_subject or _is_word(tokens, place - 1) or _is_word(tokens, place + 1))


def _is_factor(matches: list[re.Match[str]], place: int, words: list[bool], names: BareNames) -> bool:
    """Whether a word is a name that goes on with the formula before it. A remark stands further off."""
    before, match = matches[place - 1], matches[place]
    name = match[0].rstrip(").,;")
    if not place or words[place - 1] or before[0][-1] in ".,;:" or match.start() - before.end() > 1:
        return False
    return names.is_name(name) and not _LINKING.fullmatch(name)


def _acts_on_a_name(tokens: list[str], place: int, words: list[bool], names: BareNames) -> bool:
    """The log of log lik = …, which would be a word before any other word."""
    is_named = words[place + 1 : place + 2] == [False] and names.is_name(tokens[place + 1])
    return is_named and _FUNCTION.fullmatch(tokens[place]) is not None


def _runs(line: Text, names: BareNames) -> Iterator[tuple[bool, Text]]:
    """Stretches of words and stretches of mathematics, in turn."""
    matches = list(_TOKEN.finditer(line.string))
    tokens = [match[0].replace("’", "'") for match in matches]
    start = 0
    words = [_is_word(tokens, place) for place in range(len(tokens))]
    for place in range(len(words)):
        is_name = _is_factor(matches, place, words, names) or _acts_on_a_name(tokens, place, words, names)
        words[place] = words[place] and not is_name
    for place, is_word in enumerate(words):
        run = line[matches[start].start() : matches[place].end()] if tokens[place][-1] == "," else Text()
        ends_item = (
            (place > start or "×" in run.string)
            and run
            and run.string.count("(") + run.string.count("[") <= run.string.count(")") + run.string.count("]")
            and "," not in run.string[:-1]
            and any(words)
        )
        if words[place + 1 : place + 2] != [is_word] or (not is_word and (ends_item or tokens[place][-1] in ".:")):
            yield is_word, line[matches[start].start() : matches[place].end()]
            start = place + 1


def _spare(string: str) -> int:
    """How many more brackets it opens than it closes."""
    return string.count("(") - string.count(")")


def _unbalanced(formula: Text, is_opened: bool, is_closed: bool) -> tuple[Text, Text, Text]:
    """A formula without the punctuation of its sentence, or a bracket that the words beside it open or close."""
    string = formula.string
    start, end = 0, len(string.rstrip(".,;:?!"))
    if is_opened and _spare(string) < 0 and string[:end].endswith(")"):
        end = len(string[: end - 1].rstrip(".,;:?!"))
    if is_closed and _spare(string) > 0:
        remark = re.search(r"\s\([^()]*$", string[:end])
        start, end = (0, remark.start()) if remark else (int(string[0] == "("), end)
    return formula[:start], formula[start:end], formula[end:]


def _with_subscripts(line: Text, names: BareNames) -> Text:
    parts, done = [], 0
    for at, mark in names.missing_marks(line.string):
        parts += [line[done:at], Text.made(mark, line.origins[at - 1])]
        done = at
    return Text.join([*parts, line[done:]])


def _line(typed: str, above: str, below: str, names: BareNames, origins: Sequence[int]) -> Iterator[Block]:
    line = Text(typed, origins).replace(_LEFT_DIVISION, lambda _: r"\backslash").replace(_POINTER, lambda _: "#")
    line = _with_subscripts(line, names) if names.entries and _RELATION.search(line.string) else line
    runs = list(_runs(line.replace(_SIDE_REMARK, lambda _: r" \quad "), names))
    space = Text.made(" ", line.origins[0])
    for place, (is_word, run) in enumerate(runs):
        left = "".join(each.string for _, each in runs[max(place - _NEAR, 0) : place])
        right = "".join(each.string for _, each in runs[place + 1 : place + _NEAR])
        # Where no words stand between a formula and the end of its line, a bracket on that side is its own.
        is_opened = bool(left) and max(_spare(left), _spare(above + left)) > 0
        is_closed = bool(right) and min(_spare(right), _spare(right + below)) < 0
        before, formula, after = (run, Text(), Text()) if is_word else _unbalanced(run, is_opened, is_closed)
        yield Prose(Text.join([space, before]))
        if formula:
            stands_alone = place == 0 and (
                len(runs) == 1 or _RELATION.search(formula.string) or formula.string[0] in _SIGNS
            )
            yield from formulas(lex(formula, MARKDOWN), is_display=bool(stands_alone))
            yield Prose(after)


def scan_plain(text: Text, names: BareNames) -> Iterator[Block]:
    """Lines of words and bare formulas."""
    lines = list(re.finditer(r"[^\n]*\n?", text.string))
    dashes = [line[0].lstrip().startswith("- ") for line in lines]
    for number, match in enumerate(lines):
        line = text.group(match)
        if bullet := _BULLET.match(line.string):
            is_listed = any(dashes[max(number - 1, 0) : number] + dashes[number + 1 : number + 2])
            if (
                not bullet["dash"]
                or (is_listed and _RELATION.search(line.string))
                or re.match(r"[^\W\d]{3}", line.string[bullet.end() :])
            ):
                line = line[bullet.end() :]
                yield Break()
        if line.string.strip() and not _RULE.fullmatch(line.string.strip()):
            above, below = (lines[at][0] if 0 <= at < len(lines) else "" for at in (number - 1, number + 1))
            key = line.string, above, below, names
            yield from made_once((_line, *key), line.origins, partial(_line, *key))
        if line.string.endswith("\n"):
            yield Prose(line[-1:])


def bare_lines(prose: Text, names: BareNames | None = None) -> Iterator[Block]:
    """Markdown prose, in which a whole line may be a formula that was typed without dollar signs."""
    done = 0
    for match in re.finditer(r"(?<=\n)[^\n|]*[=⇒⟹][^\n]*(?=\n)", prose.string):
        line = prose.group(match)
        if re.search(r"[ᵀ∇‖∂²−]|\^T|\\(?:frac|nabla|top)|^\s*= ", line.string) and not _RULE.fullmatch(line.string):
            yield Prose(prose[done : match.start()])
            yield from scan_plain(line, names or BareNames.of(prose.string))
            done = match.end()
    yield Prose(prose[done:])
