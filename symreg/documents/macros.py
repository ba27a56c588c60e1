"""Learning an author's macros, and expanding them."""

import re
from collections import ChainMap
from collections.abc import Callable
from typing import NamedTuple

from symreg.documents.packages import COMMANDS, SHORTHANDS
from symreg.documents.text import Sources, Text, argument, option, skip_space
from symreg.errors import LimitError

MAX_DEPTH = 100
MAX_EXPANSIONS = 200_000
MAX_EXPANDED = 4_000_000

_COMMAND = re.compile(r"\\([A-Za-z]+|.)", re.S)
_PARAMETER = re.compile(r"#(#|[1-9])")
_OVERLAY = re.compile(r"<[-+.,|@:\w ()]*>")
_XPARSE = re.compile(r"[ms]|o|O\{([^{}]*)\}")
_DEF_PARAMETERS = re.compile(r"[^{}]{0,60}(?=\{)")
_LET_SIGN = re.compile(r"\s*=?")
_ENVIRONMENT = re.compile(r"\s*\{([^{}]{1,40})\}")
_SIZE = re.compile(r"\s*\[\\[Bb]igg?\]")


class Macro(NamedTuple):
    """`parameters` has a letter for each: m must be given, o may be, s is a star, and u runs up to `closer`."""

    body: str
    parameters: str = ""
    defaults: tuple[str, ...] = ()
    closer: str = ""
    final: bool = False  # \let copied a command of TeX's own, which a later definition of it must not reach
    sized: bool = False  # may be called with a star or [\big], which change only the size of its brackets


class _Frame:
    __slots__ = ("at", "depth", "text")

    def __init__(self, text: Text, depth: int) -> None:
        self.text, self.at, self.depth = text, 0, depth


Include = Callable[[str, str, int], Text | None]


class Expander:
    """Holds the macros of one document. The author's definition wins over every other."""

    def __init__(self, sources: Sources, include: Include) -> None:
        self._sources = sources
        self._include = include
        self._learned: dict[str, Macro] = {}
        self._macros = ChainMap({}, self._learned)
        self._frames: list[_Frame] = []
        self._expansions = self._expanded = 0

    def expand(self, text: Text) -> Text:
        out: list[Text] = []
        self._frames = [_Frame(text, 0)]
        while self._frames:
            frame = self._frames[-1]
            match = self._next_call(frame)
            out.append(frame.text[frame.at : match.start() if match else None])
            if match is None:
                self._frames.pop()
                continue
            frame.at = match.end()
            origin = frame.text.origins[match.start()]
            macro = self._macros.get(match[1])
            if macro and macro.final:
                out.append(Text.made(macro.body, origin))
            else:  # never nothing, or the dollars around a definition would meet and open a display
                body = self._call(match[1], frame, origin) or Text.made(" ", origin)
                self._push(body, frame.depth + 1, match[0], origin)
        return Text.join(out)

    def insist(self, definitions: Text) -> None:
        """Learn macros that no later definition replaces."""
        learner = Expander(self._sources, self._include)
        learner.expand(definitions)
        self._macros.maps[0].update(learner._macros)

    def _next_call(self, frame: _Frame) -> re.Match[str] | None:
        for match in _COMMAND.finditer(frame.text.string, frame.at):
            name = match[1]
            if name in ("begin", "end"):
                environment = _ENVIRONMENT.match(frame.text.string, match.end())
                if environment and f"{name} {environment[1]}" in self._macros:
                    return match
            elif (
                name in self._macros
                or name in _DEFINERS
                or name in _INCLUDERS
                or name in COMMANDS
                or name in SHORTHANDS
            ):
                return match
        return None

    def _push(self, body: Text, depth: int, command: str, origin: int) -> None:
        self._expansions += 1
        self._expanded += len(body)
        if depth > MAX_DEPTH:
            raise LimitError(f"{self._sources.place(origin)}: {command} calls itself, or nests over {MAX_DEPTH} deep")
        if self._expansions > MAX_EXPANSIONS or self._expanded > MAX_EXPANDED:
            raise LimitError(
                f"{self._sources.place(origin)}: macros may expand {MAX_EXPANSIONS:,} times, "
                f"to {MAX_EXPANDED:,} characters, and these go further"
            )
        self._frames.append(_Frame(body, depth))

    def _call(self, name: str, frame: _Frame, origin: int) -> Text | None:
        if name in ("begin", "end"):
            name += " " + self._argument().string
        if name in self._macros:
            return self._apply(self._macros[name], origin)
        if name in _DEFINERS:
            _DEFINERS[name](self, name)
            return None
        if name in _INCLUDERS:
            self._option()
            files = [
                self._include(file.strip(), _INCLUDERS[name], origin) for file in self._argument().string.split(",")
            ]
            return Text.join(file for file in files if file)
        if overlay := _OVERLAY.match(frame.text.string, frame.at):
            frame.at = overlay.end()
            if name == "only" and self._is_replaced(frame, overlay[0]):
                return None
        if name in SHORTHANDS:
            parameters, body = SHORTHANDS[name]
            return self._apply(Macro(body, parameters), origin)
        template, arguments, frame.at = COMMANDS[name](frame.text, frame.at)
        return _fill(template, arguments, origin)

    def _is_replaced(self, frame: _Frame, slides: str) -> bool:
        r"""Pass over the first of \only<1>{?}\only<2>{answer}: a slide is read as it stands at the end."""
        _, end = argument(frame.text, frame.at)
        if slides.endswith("->") or not frame.text.string.startswith(r"\only", skip_space(frame.text.string, end)):
            return False
        frame.at = end
        return True

    def _apply(self, macro: Macro, origin: int) -> Text:
        if macro.sized:
            self._star()
            self._skip(_SIZE)
        defaults = iter(macro.defaults)
        arguments = []
        for parameter in macro.parameters:
            if parameter == "o":
                given, default = self._option(), next(defaults, "")
                arguments.append(Text.made(default, origin) if given is None else given)
            elif parameter == "u":
                arguments.append(self._up_to(macro.closer))
            else:
                arguments.append(self._star() if parameter == "s" else self._argument())
        return _fill(macro.body, arguments, origin)

    def _reading(self) -> _Frame:
        """The frame that the next argument comes from: a macro's body may end in a call."""
        for frame in reversed(self._frames):
            if skip_space(frame.text.string, frame.at) < len(frame.text):
                return frame
        return self._frames[-1]

    def _argument(self) -> Text:
        frame = self._reading()
        found, frame.at = argument(frame.text, frame.at)
        return found

    def _up_to(self, closer: str) -> Text:
        frame = self._reading()
        start, end = frame.at, frame.text.string.find(closer, frame.at, frame.at + 20_000)
        frame.at = start if end < 0 else end + len(closer)
        return frame.text[start : max(start, end)]

    def _option(self) -> Text | None:
        frame = self._reading()
        found, frame.at = option(frame.text, frame.at)
        return found

    def _star(self) -> Text:
        frame = self._reading()
        frame.at += frame.text.string.startswith("*", frame.at)
        return Text()

    def _skip(self, pattern: re.Pattern[str]) -> str:
        frame = self._reading()
        match = pattern.match(frame.text.string, frame.at)
        frame.at = match.end() if match else frame.at
        return match[0] if match else ""

    def _name(self) -> str:
        self._star()
        self._skip(re.compile("<>"))
        return self._argument().string.strip().removeprefix("\\")

    def _signature(self) -> tuple[str, tuple[str, ...]]:
        digit, default = self._option(), self._option()
        count = int(digit.string) if digit and re.fullmatch(r" *[0-9] *", digit.string) else 0
        return ("m" * count, ()) if default is None else ("o" + "m" * (count - 1), (default.string,))

    def _newcommand(self, definer: str) -> None:
        name, signature, body = self._name(), self._signature(), self._argument().string
        if name not in _STRUCTURE and (definer != "providecommand" or name not in self._macros):
            self._learned[name] = Macro(body, *signature)

    def _newenvironment(self, _: str) -> None:
        name, signature = self._name(), self._signature()
        opening, closing = self._argument().string, self._argument().string
        if re.search(
            r"\\\[|\$|\\begin\{(?:equation|align|gather|eqnarray|multline|displaymath)|\\(?:align|equation)", opening
        ):
            self._learned[f"begin {name}"], self._learned[f"end {name}"] = Macro(opening, *signature), Macro(closing)

    def _document_command(self, _: str) -> None:
        name, kinds = self._name(), list(_XPARSE.finditer(self._argument().string))
        parameters = "".join(kind[0][0].lower() for kind in kinds)
        defaults = tuple(kind[1] or "" for kind in kinds if kind[0][0] in "oO")
        self._learned[name] = Macro(self._argument().string, parameters, defaults)

    def _def(self, _: str) -> None:
        name, parameters, body = self._name(), self._skip(_DEF_PARAMETERS), self._argument().string
        if closed := re.fullmatch(r"\s*#1(\\[A-Za-z]+)\s*", parameters):
            self._learned[name] = Macro(body, "u", closer=closed[1])
        # Other parameters with delimiters are left unexpanded, so that a formula which uses them is unreadable.
        if name not in _STRUCTURE and re.fullmatch(r"\s*(?:#\d)*\s*", parameters):
            self._learned[name] = Macro(body, "m" * parameters.count("#"))

    def _let(self, _: str) -> None:
        name = self._name()
        self._skip(_LET_SIGN)
        old = self._argument().string
        if old in (r"\relax", r"\undefined"):
            self._learned.pop(name, None)
        elif name not in _STRUCTURE:
            is_ours = old[1:] in SHORTHANDS or old[1:] in COMMANDS
            self._learned[name] = self._macros.get(old[1:]) or Macro(old + " ", final=not is_ours)

    def _operator(self, _: str) -> None:
        name = self._name()
        self._learned[name] = Macro(rf"\operatorname{{{self._argument().string}}}")

    def _delimiter(self, definer: str) -> None:
        name = self._name()
        parameters = self._signature()[0] or "m"
        left, right = self._argument().string, self._argument().string
        inside = self._argument().string if definer.endswith("X") else "#1"
        self._learned[name] = Macro(rf"\left{left} {inside} \right{right}", parameters, sized=True)


def _fill(body: str, arguments: list[Text], origin: int) -> Text:
    """A macro's body with its arguments put in, spaced so that no command runs into the letters after it."""
    parts = []
    for place, piece in enumerate(_PARAMETER.split(body)):
        if place % 2 == 0 or piece == "#":
            part = Text.made(piece, origin)
        else:
            part = arguments[int(piece) - 1] if int(piece) <= len(arguments) else Text()
        parts.append(part)
        if re.search(r"\\[A-Za-z]+$", part.string[-40:]):
            parts.append(Text.made(" ", origin))
    if sum(map(len, parts)) > MAX_EXPANDED:
        raise LimitError(f"a macro may expand to {MAX_EXPANDED:,} characters, and one here goes further")
    return Text.join(parts)


# Restyling these changes how a page looks, not where its parts begin.
_STRUCTURE = frozenset(
    ["section", "subsection", "subsubsection", "paragraph", "item", "begin", "end", "par", "left", "right"]
)
_INCLUDERS = {"input": ".tex", "include": ".tex", "subfile": ".tex", "usepackage": ".sty", "RequirePackage": ".sty"}
_DEFINERS: dict[str, Callable[[Expander, str], None]] = {
    **dict.fromkeys(("newcommand", "renewcommand", "providecommand", "DeclareRobustCommand"), Expander._newcommand),
    **dict.fromkeys(("newenvironment", "renewenvironment"), Expander._newenvironment),
    **{f"{verb}DocumentCommand": Expander._document_command for verb in ("New", "Renew", "Provide", "Declare")},
    **dict.fromkeys(("def", "gdef", "edef"), Expander._def),
    **dict.fromkeys(("DeclarePairedDelimiter", "DeclarePairedDelimiterX"), Expander._delimiter),
    "let": Expander._let,
    "DeclareMathOperator": Expander._operator,
}
