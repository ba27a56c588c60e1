"""Text to tokens: LaTeX, Unicode and NumPy spellings of one thing become the same token."""

import re
import unicodedata
from collections.abc import Collection

from symreg.notation.bars import pair_bars
from symreg.notation.syntax import ReadError, Token, check_length
from symreg.notation.vocabulary import (
    ACCENT_WORDS,
    COMBINING,
    FUNCTIONS,
    IGNORED,
    INDEX_LETTERS,
    LABELS,
    MATRIX_ENVIRONMENTS,
    OUTSIDE,
    PROPERTIES,
    PROSE,
    SPELLED,
    SUBSCRIPTS,
    SUPERSCRIPTS,
    TOKENS,
    WORD_NAMES,
)

_ARGUMENT = r"\s*\{(?:[^{}]|\{[^{}]*\})*\}"
_TOKEN = re.compile(
    rf"""\s*+(?:
      (?:np|numpy|jnp)\.(?P<numpy>var|where)\b
    | (?P<foreign>(?:torch\.(?:std|var)|(?:np|numpy|jnp|torch)\.cov)\b|(?:exp2|lg|sd|se)(?=\())
    | (?:np|numpy|jnp|torch)\.(?P<extreme>max|min)\b
    | \\(?:operatorname\*?|mathop)\s*\{{\s*\\mathbb\s*\{{(?P<spaced>[EPV])\}}\s*\}}
    | \\(?:math(?:bbm?|ds)|Bbb)\s*(?:\{{\s*(?P<board>[EPV])\s*\}}|(?P<bare>[EPV]))
    | (?P<upright_mean>\\(?:mathrm|operatorname|text(?:rm)?)\s*\{{\s*E\s*\}}(?=\s*(?:\\left|\\[bB]igg?l?)?\s*\())
    | (?P<mean>(?:\\(?:math(?:rm|sf|bf|op)|operatorname\*?|text(?:rm)?)\s*\{{\s*E\s*\}}|E)
        (?=\s*(?:_(?:\w|\\[A-Za-z]+|{_ARGUMENT}))?\s*(?:\\[,!]\s*|\\left|\\[bB]igg?l?)*\s*\[(?![a-z:0-9]\s*,)))
    | (?P<skip>(?:np|numpy|torch|jnp|scipy|sp)\.(?:linalg\.|special\.)?
        | \b(?:ord|axis|dim)\s*=(?!=) | \\\s | [_^]\s*\{{\s*\}} | [\u200b-\u200d\u2061\u2062\ufeff]
        | \\(?:label|tag|hspace|vspace|[hv]?phantom|color|textcolor)\*?{_ARGUMENT})
    | (?P<column>\[:,\s?(?:None|np\.newaxis)\])
    | (?P<optimum>(?:\\operatorname\*?\s*\{{|\\)?arg(?:\s|\\[,;!\ ])*\\?(?P<goal>min|max)(?![a-z]))
    | (?P<spelled>[Ss]um\ over\ (?P<index>[a-z])\ of\b)
    | (?P<before>\{{\s*\}}\^(?:\{{\s*(?:t|T|\\top)\s*\}}|t|T|\\top))
    | log(?P<base>2|10)(?=\(|\ +[\w(])
    | (?P<cross>(?<=\d\ )x(?=\ \d)|(?<=\d\d)x(?=\d\d))
    | (?P<letters>lambda_(?![\w{{\\(])|matrix_power|log_softmax|column_stack|log1p|[A-Za-z]+)
    | (?P<recurring>(?P<whole>[0-9]{{0,20}})\.(?P<fixed>[0-9]{{0,20}})
        (?P<period>\\(?:overline|bar)\s*(?:\{{\s*[0-9]{{1,20}}\s*\}}|[0-9])|(?:[0-9][\u0304\u0305]){{1,20}}))
    | (?P<number>[0-9]{{1,3}}(?:\{{,\}}[0-9]{{3}})+|(?:[0-9]+\.[0-9]+|[0-9]+|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    | \\(?P<upright>text(?:rm|it|normal|sf|tt|sc)?|mbox|mathrm|operatorname)
        \*?\s*\{{(?P<words>[^{{}}]*)\}}
    | \\(?P<sized>left|right|middle|[bB]igg?[lrm]?)(?![A-Za-z])\s*(?P<delimiter>\\?\||\\[vV]ert|[.<>‖])?
    | \\(?:stackrel|overset)(?P<over>{_ARGUMENT}|\s*[!?])\s*(?:\{{\s*(?P<under>[^{{}}\s]+)\s*\}}|=)
    | \\(?P<edge>begin|end)\s*\{{(?P<environment>\w+)\*?\}}(?:(?<=array\}})\s*\{{[lcr|:\s]*\}})?
    | (?P<raised>[{"".join(SUPERSCRIPTS)}]+) | (?P<lowered>[{"".join(SUBSCRIPTS)}]+)
    | (?P<sign>\\\\(?:\[[-0-9.]+[a-z]{{2}}\])?|\\not=|\\[A-Za-z]+|\\.
        |(?<![_^])(?:\+/-|(?<![\w)\]}}])\+-|\+-(?=\s|\\?sqrt|√))
        |<=+>|<->|<==|==?>|--?>|[=!<>]=|:\ ?=|=:|\*\*|\.\.\.|\.[*/^]|\S)
    )""",
    re.VERBOSE,
)
_SUMMED_TWIN = re.compile(r"(?:\\sum|∑)_\{?([x-z])['′]")
_COUNTS = re.compile(r"\b(?:[TF][PN]|[tf][pn])\b")  # of true and false positives and negatives
_SUM_OF_SQUARES = re.compile(r"\bSS_\{?(?:\\\w+\{)?[A-Za-z]{3}")
_DIFFERENTIALS = re.compile(r"[A-Za-z]{0,2}(?:d[A-Za-z])+")  # the xydxdy of an integral
_CODE = re.compile(r"@|\*\*|\.T\b|\bnp\.")
_EMBEDDED = re.compile(
    "|".join(sorted((w for w in (*SPELLED, "log", "exp", "det", "diag", "sqrt") if len(w) > 2), key=len, reverse=True))
    + "|^tr(?=[A-Z])|^ln(?=.)|."
)
# Of the short spellings only PD and its like count: the others could be products of letters.
_PREDICATE = re.compile(
    r"(?:\\text\{\s?|\s)(?:is\s)?(?![A-Za-z]{1,2}[a-z]\b|[A-Za-z]?[a-z][A-Z])"
    rf"(?i:{'|'.join(f'({each})' for each in PROPERTIES.values())})\s?\}}?"
    r"(?=\s*+(?:$|\.|,|and\b|\\text\{\s?and|=>|<=>|[⟹⇒⟺⇔]|\\(?:implies|iff|Right|Long|Left)))"
)
_ESCAPES = dict(zip("\a\b\f\n\r\t\v", "abfnrtv", strict=True))


def is_code(text: str) -> bool:
    """Whether this is NumPy style, where `*` can act on entries and letters run together make one name."""
    return _CODE.search(text) is not None


def check_typed(text: str) -> None:
    r"""Refuse text that is too long, or in which Python has made a tab and "op" of "\top"."""
    check_length(text)
    for found in re.finditer(r"([\a\x08\f\n\r\t\v])([A-Za-z]{2,})", text):
        command = "\\" + _ESCAPES[found[1]] + found[2]
        if command in TOKENS or command == "\\begin":
            raise ReadError(f'{command} has lost its backslash: in Python, write the text as r"…"', found.span())
    if loose := re.search(r"_t[-+]1\b|\b([nk])[ *]?[a-z]\^\1-1\b", text):
        raise ReadError("this 1 could be part of the script: put that in braces, or add spaces", loose.span())


def tokenize(text: str, offset: int = 0, words: Collection[str] = (), is_claim: bool = False) -> list[Token]:
    """`words` are the names known so far; a run of letters that is none of them is a product.

    In a claim, "is symmetric" is a relation with nothing on its right.
    """
    check_length(text)
    if summed := _SUMMED_TWIN.findall(text):
        words = {*words, *(letter + "′" for letter in summed)}
    if len(counts := set(_COUNTS.findall(text))) > 1:
        words = {*words, *counts}
    scanner = _Scanner(text, offset, {*words, "SS"} if _SUM_OF_SQUARES.search(text) else words)
    scanner.scan(list(_PREDICATE.finditer(text)) if is_claim else [])
    tokens = _join_names(scanner.tokens, words) if re.search("[Δ'′]|Delta", text) else scanner.tokens
    return pair_bars(tokens) if scanner.has_bars else tokens


class _Scanner:
    def __init__(self, text: str, offset: int, words: Collection[str]) -> None:
        self.text, self.offset, self.words = text.rstrip(), offset, words
        self.tokens: list[Token] = []
        self.has_bars = False
        self.is_tex = "\\" in text or "{" in text
        self.braces: list[tuple[int, bool]] = []  # the place of each open brace, and whether it is part of a subscript
        self.last_braces = (0, 0)  # the places of the pair that was closed last
        self.start = self.end = 0

    def scan(self, predicates: list[re.Match[str]]) -> None:
        position = 0
        while match := _TOKEN.match(self.text, position):
            if predicates and match.end() > predicates[0].start():
                found = predicates.pop(0)
                self.start, self.end = found.span()
                self.emit("mark", list(PROPERTIES)[(found.lastindex or 1) - 1])
                position = self.end
                continue
            position = match.end()
            self.end = position
            self.start = position - len(match[0].lstrip())
            group = match.lastgroup
            if group == "sign":
                self.sign(match[group].replace(": =", ":="))
            elif group == "letters":
                position = self.letters(match[group])
            elif group == "number":
                self.number(match[group].replace("{,}", ""))
            elif group == "recurring":
                self.recurring(match["whole"], match["fixed"], re.sub("[^0-9]", "", match["period"]))
            elif group == "base":
                for meaning in (("function", "log"), ("_", "_"), ("number", match[group])):
                    self.emit(*meaning)
            elif group == "cross":
                self.emit(*TOKENS["×"])
            elif group == "foreign":
                self.emit("unknown", f"{match[group]} is outside the language that can be checked", match[group])
            elif group == "column":
                self.emit("column", match[group])
            elif group == "extreme":
                self.emit("optimum", match[group], "module")
            elif group == "numpy":
                self.emit("function", match[group].replace("var", "variance"))
            elif group in ("spaced", "board", "bare", "mean", "upright_mean"):
                self.emit(*TOKENS[{"P": "ℙ", "V": "𝕍"}.get(match[group], "𝔼")])
            elif group != "skip":
                self.construct(match)

    def emit(self, kind: str, text: str, note: str = "") -> None:
        self.tokens.append(Token(kind, text, self.start + self.offset, self.end + self.offset, note))

    def previous(self) -> str:
        return self.tokens[-1].kind if self.tokens else ""

    def in_subscript(self) -> bool:
        return bool(self.braces) and self.braces[-1][1]

    def recurring(self, whole: str, fixed: str, period: str) -> None:
        """0.1666… as 15/90, when a bar marks the digits that recur."""
        self.emit("frac", "frac")
        for digits in (int(whole + fixed + period) - int("0" + whole + fixed), "9" * len(period) + "0" * len(fixed)):
            for meaning in (("open", "{"), ("number", str(digits)), ("close", "}")):
                self.emit(*meaning)

    def number(self, digits: str) -> None:
        """Directly after an operand, the dot of (a + b).2 multiplies."""
        is_attached = self.previous() in ("close", "name") and self.tokens[-1].end == self.start + self.offset
        if digits[0] == "." and is_attached:
            self.emit(*TOKENS["·"])
        self.emit("number", digits.removeprefix(".") if is_attached else digits)

    def sign(self, sign: str) -> None:
        meaning = TOKENS.get(sign)
        if meaning is None:
            self.unusual(sign)
            return
        if sign == "{":
            self.braces.append((len(self.tokens), self.previous() == "_" or self.in_subscript()))
        elif meaning[0] == "over" and self.braces:  # {a \over b} is \frac{a}{b}
            opener = self.tokens[self.braces[-1][0]]
            self.tokens.insert(self.braces[-1][0], opener._replace(kind="frac", text=meaning[1]))
            self.emit("close", "}")
            meaning = ("open", "{")
        elif sign == "}" and self.braces:
            start = self.braces.pop()[0]
            if self.without_idle_braces(start) or self.without_font(start):
                return
            if self.last_braces == (start + 1, len(self.tokens) - 1) and self.tokens[start].kind == "open":
                del self.tokens[-1], self.tokens[start + 1]  # equation editors double them
            self.last_braces = start, len(self.tokens)
        elif meaning[0].endswith("bar") or sign == "<":
            self.has_bars = True
        elif meaning[0] == "optimum" and (self.in_subscript() or self.previous() == "_"):
            meaning = ("name", meaning[1])
        elif meaning[1] == "Sigma" and self.is_summation(sign):
            meaning = ("big", "sum")
        elif sign == "^" and not self.is_tex:
            self.emit(*meaning, "plain")
            return
        self.emit(*meaning, sign if meaning[0] in ("font", "times") or sign == "\\%" else "")

    def without_idle_braces(self, opener: int) -> bool:
        """The braces of x{^T} and of {)}, which equation editors write, group nothing."""
        kinds = [token.kind for token in self.tokens[opener : opener + 4]]
        is_script = kinds[1:2] in (["^"], ["_"]) and len(kinds) == 3
        is_idle = is_script or (kinds[1:] in (["open"], ["close"]) and self.tokens[-1].text in "()[]")
        if is_idle and (not opener or self.tokens[opener - 1].kind not in ("^", "_", "frac", "font", "accent", "root")):
            del self.tokens[opener]
            return True
        return False

    def without_font(self, opener: int) -> bool:
        r"""The name of an operator is the same in \mathbf{Var} and {\rm cov}."""
        *fonts, word = self.tokens[opener:][:4]
        is_word = word.kind in ("function", "moment") and word is self.tokens[-1]
        start = opener - (opener > 0 and self.tokens[opener - 1].kind == "font")
        if not is_word or any(each.kind != "font" for each in fonts[1:]):
            return False
        if start and self.tokens[start - 1].kind in ("^", "_", "frac", "accent"):
            return False
        self.tokens[start:] = [word._replace(start=self.tokens[start].start, end=self.end + self.offset)]
        return True

    def is_summation(self, sign: str) -> bool:
        """People type the letter Σ for ∑: with limits, or before an index unless it stands in a quadratic form."""
        ahead = self.text[self.end : self.end + 24]
        if re.match(r"_[{(]?[a-z]=|[ᵢⱼₖₙ]₌", ahead):
            return True
        is_factor = any(token.text in ("T", "top", "prime") for token in self.tokens[-2:])
        is_alone = not re.search(r"[\^ᵀ']|\\sum|\\mathbf|\\bold", self.text) and re.search(r"\bn\b", self.text)
        is_plain = (sign == "Σ" or bool(is_alone)) and "Sigma" not in self.words and not is_factor
        return (
            is_plain
            and re.match(r"(?!\S{0,4}(?:⁻|\^\{?-)|ᵀ|\^T)[^=]*?(?:_\{?[ijkn]|[ᵢⱼₖₙ̄ȳ]|\(i\)|⁽ⁱ⁾)", ahead) is not None
        )

    def unusual(self, sign: str) -> None:
        if sign == "~" and not self.is_tex and self.tokens and self.tokens[-1].text in ("(", "|", ","):
            self.emit(*TOKENS["¬"])
        elif sign in IGNORED:
            return
        elif sign.startswith("\\\\"):
            self.emit("break", "\\\\")
        elif sign in COMBINING and self.previous() in ("name", "number"):
            letter = self.tokens.pop()
            self.start = letter.start - self.offset
            self.emit(*COMBINING[sign])
            self.emit(letter.kind, letter.text)
        elif sign.startswith("\\"):
            self.emit("unknown", f"the command {sign} is not known", sign)
        else:
            self.character(sign)

    def character(self, character: str) -> None:
        """A letter or digit with its font or accent built in, or a fraction such as ½."""
        plain, name = unicodedata.normalize("NFKD", character), unicodedata.name(character, "")
        if "FRACTION" in name and re.fullmatch("[0-9]⁄[0-9]", plain):
            for meaning in (("frac", "frac"), ("number", plain[0]), ("number", plain[2])):
                self.emit(*meaning)
        elif plain == character or any(mark not in COMBINING for mark in plain[1:]):
            self.emit("unknown", f"the character {character!r} is not known")
        else:
            if "BOLD" in name or "DOUBLE-STRUCK" in name or "SCRIPT " in name:
                self.emit("font", "cal" if "SCRIPT" in name else "bold", "\\mathbb" * ("DOUBLE" in name))
            for part in plain:
                self.simple(part)

    def simple(self, character: str) -> None:
        if character.isascii() and character.isalnum():
            self.emit("number" if character.isdigit() else "name", character)
        else:
            self.sign(character)

    def construct(self, match: re.Match[str]) -> None:
        if match["optimum"]:
            self.emit("optimum", "arg" + match["goal"])
            if "{" in match["optimum"]:
                self.text = self.text[: self.end] + self.text[self.end :].replace("}", " ", 1)
        elif match["spelled"]:
            for meaning in (("big", "sum"), ("_", "_"), ("name", match["index"])):
                self.emit(*meaning)
        elif match["before"]:
            self.emit("wrapper", "transposed")
        elif match["upright"]:
            self.upright(match)
        elif match["sized"]:
            self.sized(match["sized"], match["delimiter"])
        elif match["over"]:
            kind, text = TOKENS.get(match["under"] or "=", ("", ""))
            note = re.sub(r"\\text\w*|\\mathrm|\\rm|[{}\s]", "", match["over"])
            self.emit(*((kind, text, note) if kind == "mark" else ("unknown", "only a relation can carry a note")))
        elif match["edge"]:
            self.environment(match["edge"], match["environment"])
        elif match["raised"]:
            self.script("^", "".join(SUPERSCRIPTS[character] for character in match["raised"]))
        else:
            self.script("_", "".join(SUBSCRIPTS[character] for character in match["lowered"]))

    def script(self, sign: str, content: str) -> None:
        self.emit(sign, sign)
        self.emit("open", "{")
        for part in re.findall("[0-9]+|.", content):
            if part.isdigit():
                self.emit("number", part)
            else:
                self.simple(part)
        self.emit("close", "}")

    def sized(self, size: str, delimiter: str | None) -> None:
        if delimiter in ("<", ">"):
            self.emit(*TOKENS["⟨" if delimiter == "<" else "⟩"])
        elif delimiter and delimiter != ".":
            side = "left " if size == "left" or size[-1] == "l" else "right " * (size == "right" or size[-1] == "r")
            self.has_bars = True
            self.emit(side + "bar", TOKENS[delimiter][1])

    def environment(self, edge: str, name: str) -> None:
        if name in MATRIX_ENVIRONMENTS:
            self.emit("open" if edge == "begin" else "close", "matrix", name)
            if edge == "end" and re.match(r"\s*\\right\s*\.", self.text[self.end :]):
                self.open_brace_as_cases()
        elif name in ("cases", "dcases"):
            self.emit("open" if edge == "begin" else "close", "matrix", "cases")
        elif name not in ("aligned", "align", "split", "equation", "gathered"):
            self.emit("unknown", f"the environment {name} is not known")

    def open_brace_as_cases(self) -> None:
        """An array with a brace on its left, and none on its right."""
        start = max((k for k, token in enumerate(self.tokens) if token[:2] == ("open", "matrix")), default=0)
        if start and self.tokens[start - 1][:2] == ("open", "\\{"):
            self.tokens[start - 1 : start + 1] = [self.tokens[start]._replace(note="cases")]

    def upright(self, match: re.Match[str]) -> None:
        r"""\text{…} and its kin hold a function, a name, or a remark."""
        word, is_text = match["words"].strip(), match["upright"] not in ("mathrm", "operatorname")
        is_script = self.previous() in ("_", "^") or self.in_subscript()
        if not (word.isascii() and word.isalpha()) or re.fullmatch("d[a-z]", word):
            if is_script and word:
                self.emit("name", re.sub(r"\W", "", word) or word)
            elif not is_text:
                self.rescan(match.start("words"), word)
            elif word:
                self.emit("prose", word)
        elif len(word) == 1:
            self.emit("font", "roman")
            self.emit("name", word)
        elif is_script or not self.known_word(word):
            in_script = any(token.kind == "^" for token in self.tokens[-3:]) and self.previous() == "open"
            is_name = is_script or in_script or not is_text or not self.tokens or word.isupper()
            self.emit("name" if is_name else "prose", word)

    def rescan(self, start: int, content: str) -> None:
        self.emit("open", "{")
        self.tokens += tokenize(content, start + self.offset, self.words)
        self.emit("close", "}")

    def known_word(self, word: str) -> bool:
        if word in self.words and word not in SPELLED:
            self.emit("name", word)
        elif word in FUNCTIONS:
            self.emit("function", FUNCTIONS[word])
        elif word in TOKENS:
            self.emit(*TOKENS[word])
        elif word in WORD_NAMES:
            self.emit("name", word)
        elif word in OUTSIDE:
            self.emit("unknown", f"{word} is outside the language that can be checked", word)
        else:
            return False
        return True

    def letters(self, run: str) -> int:
        """Emit as much of a run of letters as belongs together, and return where to go on."""
        previous = self.previous()
        if len(run) == 1:
            self.emit("name", run)
        elif previous in ("_", "^") and self.tokens[-1].text != "**":
            self.bare_script(run, previous)
        elif run in SPELLED and (len(run) > 2 or "\\" not in self.text):
            self.emit("name", SPELLED[run])
        elif self.in_subscript():
            self.split(run)
        elif run in LABELS and self.braces and any(token.kind == "^" for token in self.tokens[-3:]):
            self.emit("name", run)
        elif not self.known_word(run):
            self.unknown_word(run)
        return self.end

    def bare_script(self, run: str, sign: str) -> None:
        """TeX takes one letter after ^ or _. People who are not writing TeX also mean A_ij and w_new."""
        is_tex = "\\" in self.text or self.text[self.end : self.end + 1] in ("_", "^")
        is_pair = run in ("ij", "ji", "ii", "jj") and self.text[self.end : self.end + 1] != "_"
        if run in LABELS or (run in SPELLED and len(run) > 2):
            self.emit("name", SPELLED.get(run, run))
        elif sign == "_" and (is_pair or (not is_tex and INDEX_LETTERS.issuperset(run))):
            self.emit("open", "{")
            for letter in run:
                self.emit("name", letter)
            self.emit("close", "}")
        elif sign == "_" and not is_tex and (is_code(self.text) or (len(run) > 3 and run.islower())):
            self.emit("name", run)
        else:
            self.end = self.start + 1
            self.emit("name", run[0])

    def unknown_word(self, run: str) -> None:
        for suffix in (*ACCENT_WORDS, "star"):
            stem = run.removesuffix(suffix)
            if stem != run and (len(stem) == 1 or stem in SPELLED):
                for meaning in (("name", SPELLED.get(stem, stem)), ("_", "_"), ("name", suffix)):
                    self.emit(*meaning)
                return
        if _DIFFERENTIALS.fullmatch(run) and re.search(r"\\i+nt|[∫∬]", self.text[: self.start]):
            self.split(run)
            return
        parts = self.parts(run)
        strange = "".join(part if len(part) == 1 and part not in self.words else " " for part in parts)
        is_called = self.text[self.end : self.end + 1] == "("
        if run in PROSE and strange.strip():
            self.emit("unknown", f'the word "{run}" is not mathematics', run)
        elif is_code(self.text) and strange.strip() and run[0] != "d":
            self.emit("name", run)
        elif re.search("[a-z]{4}", strange) or (is_called and re.fullmatch("[A-Za-z][a-z]{2,}", strange)):
            self.emit("unknown", f'the word "{run}" is not known', run)
        else:
            self.split(run)

    def parts(self, run: str) -> list[str]:
        """The names and functions in a run such as Xtheta or dRSS, and the letters between them."""
        if run[0] == "d" and (run[1:] in self.words or run[1:] in WORD_NAMES):
            return ["d", run[1:]]
        return _EMBEDDED.findall(run)

    def split(self, run: str) -> None:
        for part in self.parts(run):
            self.end = self.start + len(part)
            if part in FUNCTIONS and not self.in_subscript():
                self.emit("function", FUNCTIONS[part])
            else:
                self.emit("name", SPELLED.get(part, part))
            self.start = self.end


def _join_names(tokens: list[Token], words: Collection[str]) -> list[Token]:
    """Δw is one name unless Δ is one, and so are an x′ declared beside x and the index of x_{i′}, but not of x_i′."""
    joined = tokens[:1]
    for token in tokens[1:]:
        last = joined[-1]
        is_script = [each.kind for each in joined[-2:-1]] == ["_"]
        is_index = last.text in ("i", "j") and not is_script
        if last.kind == "name" and token.kind == "prime" and (is_index or last.text + "′" in words):
            joined[-1] = last._replace(text=last.text + "′", end=token.end)
        elif last.text == "Delta" and token.kind == "name" and "Delta" not in words and not is_script:
            joined[-1] = last._replace(text="Δ" + token.text, end=token.end)
        else:
            joined.append(token)
    return joined
