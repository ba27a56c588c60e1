"""Where a problem or one of its parts begins, going by the words that number it."""

import re
from collections.abc import Iterator

from symreg.documents.source.blocks import Block, Break, Heading, Level, Prose
from symreg.documents.source.text import Text

_PROBLEM = r"(?:problem|exercise|question|task|example|aufgabe|exercice|ejercicio|problema|prob\.|ex\.|[QP])"
_LABEL = re.compile(
    rf"(?P<problem>(?i:{_PROBLEM})[ ~]*#?\d+(?:\.\d+)*(?: ?\(?[a-z]\)|[a-z]\b)?|第.{{1,3}}题|[问习]题 ?\d+)"
    r"|(?P<both>\d{1,2}\.? ?\(?[a-h][.)])"
    r"|(?P<part>(?i:part)(?![a-z])[ ~]*\(?(?:\d{1,2}[a-z]?|[A-Za-z]|(?i:[ivx]{2,4}|one|two|three|four))\b\)?"
    r"|\((?:[a-h]|[ivx]{1,4})\)|[a-h]\)(?= ))"
    r"|(?P<choice>\([ xX]?\)|\[[ xX]?\]|\(?[A-E]\)|\\(?:[Cc]orrect)?[Cc]hoice\b|[☐☑○◯])"
)
_NUMBERED = re.compile(rf"{_PROBLEM}[ ~]*#?(?P<number>\d+(?:\.\d+)*)", re.IGNORECASE)
_ANSWER = re.compile(rf"(?:answer|solution)s?\b[a-z :]*?{_NUMBERED.pattern}", re.IGNORECASE)
_LINE_LABEL = re.compile(
    r"(?<=\n)[ \t]*(?:[*_]|\\(?:med|big|small)skip\s*|\\textbf\s*\{|\{\\bf\w*\s*){0,8}"
    rf"(?P<label>{_LABEL.pattern}|(?<=[*{{])(?:\d{{1,2}}|(?P<letter>[a-h]))\.(?=[*}} ]))"
)


def heading(title: str, level: int) -> Heading:
    label = _LABEL.match(title.strip(" *"))
    return Heading(" ".join(title.split()), level, is_problem=bool(label and label["problem"]))


def asked_in(heading: Heading) -> str | None:
    """The number of the problem that a heading opens."""
    label = _NUMBERED.match(heading.title.strip(" *"))
    return label["number"] if label else None


def answered_in(heading: Heading) -> str | None:
    """The number of the problem that a heading such as "Solution to problem 2" goes back to."""
    label = _ANSWER.match(heading.title.strip(" *"))
    return label["number"] if label else None


def labelled(text: Text) -> Iterator[Block]:
    """Prose, with a heading wherever a line starts as "Problem 2" or "(b)" does."""
    done = 0
    for match in _LINE_LABEL.finditer(text.string):
        yield Prose(text[done : match.start()])
        if match["choice"]:
            yield Break(is_choice=True)
        else:
            is_part = bool(match["part"] or match["letter"])
            yield Heading(match["label"], Level.PART if is_part else Level.PROBLEM, not (is_part or match["both"]))
        done = match.end()
    yield Prose(text[done:])
