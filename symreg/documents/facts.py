"""What a sentence says in words about shapes, rows and properties, put as `let` items."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from symreg.documents.sentences import SLOT, Sentence


class Fact(NamedTuple):
    subject: str  # as it was typed; empty if the sentence does not say of what it holds
    predicate: str  # the rest of a `let` item
    origin: int
    denied: bool = False


# Words, and the property that each gives. Longer phrases come first.
PROPERTIES = {
    r"positive[- ]semi[- ]?definite|non-?negative[- ]definite|PSD|p\.s\.d|psd|半正定": "positive semidefinite",
    r"positive[- ]definite|S?PD|p\.d|正定": "positive definite",
    r"(?<!skew-)(?<!skew )(?<!anti-)symm?(?:etric|etrisch)?|symétrique|simétrica|对称": "symmetric",
    r"(?:covariance|precision)(?: matri\w+)?|协方差矩阵": "positive definite",
    r"(?:kernel|gram|laplacian|scatter|correlation|information) matri\w+|(?<=be the |is the )Hessian": "symmetric",
    r"diagonale?(?! (?:entr|element|term|of))|对角": "diagonal",
    r"orthonormal columns|columns (?:\w+ )?orthonormal": "has orthonormal columns",
    r"(?:orthogonal|orthonormal|rotation)(?! (?:to|proj|compl|rows|basis|vectors|columns))|正交矩阵": "orthogonal",
    r"full[- ](?:column[- ])?rank|independent columns|列满秩": "has full column rank",
    r"invertible|non-?singular|可逆": "invertible",
    r"scalars?(?![- ](?:product|valued|function|multipl))|real numbers?|标量": "is a scalar",
    r"row vectors?|行向量": "is a row vector",
    r"positive(?![- ](?:semi|def|entr|diag|eig|class|label|examp))": "> 0",
}

_FONT = r"\\(?:math[a-z]+|boldsymbol|bm|pmb|vec|bf|underline|textbf|mathop)(?![A-Za-z])"
_LETTER = r"(?:\\[A-Za-z]+|[^\W\d_][\u0300-\u036f]?)"
_NAME = re.compile(rf"(?:\\(?:hat|tilde|bar|widehat)\b)?{_LETTER}(?:_(?:\\[A-Za-z]+)?\w+|\^\(?\w\)|\^i|[ᵢₙ₀-₉])*")
_LENGTH = r"(?:\(?[A-Za-z\d]{1,3}(?:_\w)?(?: ?[-+] ?\d)?\)?)"
_SIZE = re.compile(
    rf"(?P<rows>{_LENGTH}) ?(?:\\times|×|\bx\b|\*|-? ?by ?-?) ?(?P<cols>{_LENGTH})"
    r"|\((?P<first>\w(?:\+1)?), ?(?P<second>\w(?:\+1)?)?\)"
)
_SPACE = re.compile(r"(?:\\mathbb ?R|ℝ|R)[\^ⁿᵈᵖᵐᵏ].*")
_RELATION = re.compile(r"=|∈|\\in(?![a-z])|>|\\succ")
_SLOT = r"⟦(\d+)⟧"
_COUNT = rf"(⟦\d+⟧|\b{_LENGTH})"

# Each gives one or two lengths.
_SHAPE_PHRASES = [
    rf"{_COUNT} rows?,? (?:and |by )?{_COUNT} columns?",
    rf"{_COUNT} ?(?:-? ?by ?-?|×| x ) ?{_COUNT}(?!\w)",
    rf"{_COUNT} ?(?:-| )?(?:dimensional|dim|D)? ?-? ?(?:column )?vectors?",
    rf"vectors? (?:of|with) (?:length|size|dimension) {_COUNT}(?!\w)",
    rf"{_COUNT} ?维列?向量",
]
# Each gives an equation between the formulas in it.
_IS = rf"{_SLOT} (?:is|be|lies?) "
_EQUATION_PHRASES = {
    rf"{_IS}an? (?:\w+ )?eigenvector of {_SLOT} (?:,|with|for|and)[a-z ]* eigenvalue {_SLOT}": "({1}) {0} = {2} {0}",
    rf"{_IS}(?:\w+ ){{0,2}}in the (?:null[- ]?space|kernel) of {_SLOT}": "({1}) {0} = 0",
    rf"{_IS}(?:orthogonal|perpendicular) to (?:\w+ columns? (?:space )?of )?{_SLOT}": "({1})^T ({0}) = 0",
}
_ADJECTIVES = (
    r"an?|the|any|some|all|real|square|known|fixed|given|constant|both|also|and|symmetric|positive|semi"
    r"|definite|invertible|diagonal|matri\w+|vectors?|design|data|weights?|feature|target|label|parameter|input"
    r"|column|noise|prior|sample|valued|▭|-|,|的|矩阵"
)
_NEGATION = re.compile(r"\b(?:not|non|no|never|nor|without|need|unless|whether)\b|n't|n’t|不|非")
_DENIAL = re.compile(r"(?:\bnot|n't|n’t|\bnever|\bwithout) (?:\w+ )?(?:assum|requir|suppos|know|say)\w* [^,;]*$")
_COPULA = re.compile(
    r"\s*[(,:|]?\s*(?:(?:which|that|here|now|itself) )?"
    r"(?:(?:is|are|be|being|as|has|have|denotes?|to be|of|with|in|ist|est|es|isn.t|needs?|may|是|为|不是)"
    r"(?![a-z])(?:\s?[\w▭'’,-]+){0,7}?|"
    rf"(?:(?:{_ADJECTIVES}|not|non|necessarily) ?)*)[\s:(-]*",
    re.I,
)
_CLAUSE = re.compile(r"\b(?:so|then|thus|hence|because|since|if|when|where|while|whose|by|for|from|times|than)\b")
_ATTRIBUTE = re.compile(rf"\s*(?!(?:,|and) ⟦)(?:(?:{_ADJECTIVES})(?![a-z])\s*){{0,5}}{_SLOT}")
_LIST_LINK = re.compile(r"⟦(\d+)⟧ (?:,|and|, and|和|、) $")
_BARE_LETTER = re.compile(r"(?<![\w⟦(-])([B-HJ-Z]|A(?= (?:is|be|has|symm))|[Α-Ω])(?= (?:is|be|has|are|symm|diag))")


def _plain(formula: str) -> str:
    return " ".join(re.sub(rf"{_FONT}|\\[,;:! ]|[{{}}]", " ", formula).split()).replace(" _", "_").replace("_ ", "_")


def _is_name(formula: str) -> bool:
    return all(_NAME.fullmatch(part.replace(" ", "")) for part in _plain(formula).split(","))


class _Reader:
    def __init__(self, sentence: Sentence) -> None:
        self.texts = [formula.text.string.strip(" \n.,;") for formula in sentence.formulas]
        self.sentence = sentence
        self.words = _BARE_LETTER.sub(self._adopt, sentence.words)

    def _adopt(self, letter: re.Match[str]) -> str:
        self.texts.append(letter[1])
        return f"⟦{len(self.texts) - 1}⟧"

    def _subject(self, slot: int) -> str | None:
        """What a formula is about: itself, or what it declares or defines."""
        formulas, text = self.sentence.formulas, self.texts[slot]
        subject = _RELATION.split(text)[0].strip(" :")
        is_row = slot < len(formulas) and formulas[slot].display and not _is_name(subject)
        return (
            None
            if is_row or not subject or _SIZE.fullmatch(_plain(text)) or _SPACE.fullmatch(_plain(text))
            else subject
        )

    def _masked(self, words: str) -> str:
        """With ▭ for each formula that is only a size."""
        return SLOT.sub(lambda slot: "▭" if _SIZE.fullmatch(_plain(self.texts[int(slot[1])])) else slot[0], words)

    def _origin(self, slot: int) -> int:
        formulas = self.sentence.formulas
        return formulas[slot].text.origins[0] if slot < len(formulas) else self.sentence.origin

    def about(self, start: int, end: int, predicate: str) -> list[Fact]:
        """The facts that the phrase at `start:end` gives: "A and B are symmetric", "a symmetric matrix A"."""
        before, after = self._masked(self.words[max(start - 200, 0) : start]), self._masked(self.words[end : end + 200])
        gap = before.rpartition("⟧")[2]
        denied = bool(_NEGATION.search(" ".join(gap.split()[-4:])) or _DENIAL.search(before))
        earlier, later = self._earlier(before, gap, after), self._later(after)
        if earlier and not gap.strip() and self._is_displayed(later):  # "Q symmetric", and then a new line
            later = []
        found = earlier if earlier and (not later or re.match(r"\s*an?\b|.*\b(?:is|are|be|has|have)\b", gap)) else later
        facts = [
            Fact(subject, predicate, self._origin(slot), denied) for slot in found if (subject := self._subject(slot))
        ]
        return facts or [Fact("", predicate, self.sentence.origin, denied)]

    def _is_displayed(self, slots: list[int]) -> bool:
        return any(formula.display for slot in slots for formula in self.sentence.formulas[slot : slot + 1])

    def _earlier(self, before: str, gap: str, after: str) -> list[int]:
        slots = list(SLOT.finditer(before))
        if not slots or not _COPULA.fullmatch(gap) or _CLAUSE.search(gap):
            return []
        found, place = [int(slots[-1][1])], slots[-1].start()
        is_plural = re.search(r"\b(?:are|have|both)\b|都", gap) or re.match(r"[\w ]{0,20}(?:matrices|vectors)", after)
        while is_plural and (link := _LIST_LINK.search(before[:place])):
            found.append(int(link[1]))
            place = link.start()
        return found

    def _later(self, after: str) -> list[int]:
        attribute = _ATTRIBUTE.match(after)
        if not attribute or not _is_name(self._subject(int(attribute[1])) or ""):
            return []
        more = re.match(r"(?: (?:,|and) ⟦\d+⟧)+", after[attribute.end() :]) if "matrices" in attribute[0] else None
        return [int(slot) for slot in SLOT.findall(attribute[0] + (more[0] if more else ""))]

    def properties(self) -> Iterator[Fact]:
        for match in _PROPERTY.finditer(self.words):
            predicate = list(PROPERTIES.values())[(match.lastindex or 1) - 1]
            if predicate == "orthogonal" and re.search(r"columns of ⟦\d+⟧ \w+ $", self.words[: match.start()]):
                predicate = "has orthonormal columns"
            for fact in self.about(*match.span(), predicate):
                is_matrix = re.match(r"[A-ZΑ-Ω]|\\[A-Z]", _plain(fact.subject))
                yield (
                    fact
                    if is_matrix or predicate in ("is a scalar", "is a row vector", "> 0")
                    else fact._replace(subject="")
                )
        for match in re.finditer(r"\b(?:(?<!in )general|arbitrary|any square)\b", self.words):
            yield from (fact._replace(denied=True) for fact in self.about(*match.span(), "symmetric") if fact.subject)

    def shapes(self) -> Iterator[Fact]:
        for start, end, space in self._spaces():
            yield from (fact for fact in self.about(start, end, space) if _is_name(fact.subject) and not fact.denied)

    def _spaces(self) -> Iterator[tuple[int, int, str]]:
        for slot in SLOT.finditer(self.words):
            text = _plain(self.texts[int(slot[1])])
            is_cell = self.words[: slot.start()].endswith("| ") and self.words[slot.end() :].startswith(" |")
            if (size := _SIZE.fullmatch(text)) and (size["rows"] or is_cell or re.search("shape|size|dim", self.words)):
                yield *slot.span(), _space(*filter(None, size.groups()))
            elif _SPACE.fullmatch(text):
                yield *slot.span(), rf"\in {self.texts[int(slot[1])]}"
            elif is_cell and slot.start() > 2 and re.fullmatch(r"[dkmnpDKMNP](?: ?\+ ?1)?", text):
                yield *slot.span(), _space(text)
        for phrase in _SHAPE_PHRASES:
            for match in re.finditer(phrase, self.words):
                lengths = [_plain(SLOT.sub(lambda slot: self.texts[int(slot[1])], part)) for part in match.groups()]
                is_worded = len(lengths) == 1 and not re.search(r"-|dim|length|size|维", match[0])
                if not is_worded and all(
                    re.fullmatch(r"\(?(?:[A-Za-z](?:_\w)?|\d+)(?: ?[-+] ?\d)?\)?", part) for part in lengths
                ):
                    yield *match.span(), _space(*lengths)

    def rows(self) -> Iterator[Fact]:
        """From "the rows of X are the x_i", "X has rows x_i" and "stack the x_i as the rows of X"."""
        slots = {slot.start(): self._subject(int(slot[1])) or "" for slot in SLOT.finditer(self.words)}
        matrices = {at: name for at, name in slots.items() if re.fullmatch(r"[A-Z]|\\[A-Z][a-z]+|[Α-Ω]", _plain(name))}
        vectors = {at: found for at, name in slots.items() if (found := _one_of_many(name))}
        for match in re.finditer(
            r"(?<!⟧ )\b(row|column)s?\b(?! (?:vector|rank))|(?<=⟧ )(row|column)s(?= are)|(行)|(列)(?!向量|满)",
            self.words,
        ):
            of = re.match(r" (?:of|in) (?:[\w▭-]+ ){0,4}⟦", self._masked(self.words[match.end() :]))
            places = [at for at in matrices if (at > match.start()) == bool(of) and not self._is_length(at)] or list(
                matrices
            )
            if not places or not vectors:
                return
            matrix = matrices[min(places, key=lambda at: abs(at - match.start()))]
            letter = _plain(matrix).lower()
            place = min(vectors, key=lambda at: (letter not in _plain(vectors[at]), abs(at - match.start())))
            if match[0][0] in "r行":
                is_transposed = re.search(r"(?:T|top|intercal|ᵀ|')\W*$", vectors[place])
                yield Fact(vectors[place] + ("" if is_transposed else " ^T"), f"rows of {matrix}", self.sentence.origin)
            else:
                yield Fact(vectors[place], f"columns of {matrix}", self.sentence.origin)

    def equations(self) -> Iterator[Fact]:
        for phrase, equation in _EQUATION_PHRASES.items():
            for match in re.finditer(phrase, self.words):
                left, right = equation.format(*(self._subject(int(slot)) for slot in match.groups())).split(" = ")
                yield Fact(left, f"= {right}", self.sentence.origin)

    def _is_length(self, at: int) -> bool:
        return re.match(r"⟦\d+⟧ (?:rows|columns|points|samples|examples|-)", self.words[at:]) is not None


_PROPERTY = re.compile("|".join(rf"(?<![A-Za-z])({words})(?![A-Za-z])" for words in PROPERTIES), re.I)


def _one_of_many(formula: str) -> str | None:
    """x_i, for a formula such as x_i or x_1, …, x_n."""
    last = formula.split(",")[-1].strip()
    if "dots" in formula or "…" in formula or "..." in formula:
        return re.sub(r"_\s*\{?\w\}?", "_i", re.sub(r"\^\s*\{\(\w\)\}", "^{(i)}", last))
    return (
        formula
        if re.search(r"_\s*[ijnkt](?!\w)|\^\s*\([ijnkt]\)|[ᵢₙ]|⁽ⁱ⁾", _plain(formula).replace("^ ", "^"))
        else None
    )


def _space(*lengths: str) -> str:
    lengths = tuple(f"({length})" if re.fullmatch(r"\w ?[-+] ?\d", length) else length for length in lengths)
    return r"\in R^{" + r" \times ".join(lengths) + "}"


def facts_in(sentence: Sentence) -> list[Fact]:
    reader = _Reader(sentence)
    return [*reader.shapes(), *reader.rows(), *reader.properties(), *reader.equations()]
