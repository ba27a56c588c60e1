"""Let items: shapes, properties, rows, definitions and equations, in symbols or in words."""

import re
from collections.abc import Callable, Iterator

from symreg.expr import ONE, Dim, Look, dim
from symreg.notation.dots import expand_matrix
from symreg.notation.knowledge import Declared, Family, Knowledge, name_in
from symreg.notation.names import Reference, head_of, reference
from symreg.notation.rows import parse
from symreg.notation.sizes import typed_size
from symreg.notation.syntax import (
    Link,
    Node,
    ReadError,
    constant,
    core_of,
    is_zero,
    product,
    transposed_part,
    unwrapped,
)
from symreg.notation.vocabulary import FUNCTIONS, SPELLED, SUPERSCRIPTS

_ZERO, _ONE, _IDENTITY = Node("number", "0"), Node("number", "1"), Node("name", "I")
_ONES = Node("number", "1", style="bold")


def _t(x: Node) -> Node:
    return Node("transpose", "", (x,), x.span, "top")


def _gram(x: Node) -> Node:
    return product([_t(x), x])


def _outer(x: Node) -> Node:
    return product([x, _t(x)])


def _is(kind: str) -> Callable[[Node], list[Link]]:
    return lambda x: [Link(kind, x)]


def _versus_zero(operator: str) -> Callable[[Node], list[Link]]:
    return lambda x: [Link(operator, x, _ZERO)]


# Each adjective or noun, as a pattern, and what it assumes of its subject. Longer phrases come first.
_PHRASES: dict[str, Callable[[Node], list[Link]]] = {
    r"pos(?:itive|\.)?[ -]?semi[ -]?def(?:inite)?|non-?negative[ -]definite|s?psd": _is("positive semidefinite"),
    r"pos(?:itive|\.)?[ -]?def(?:inite)?|s?pd|covariance|precision": _is("positive definite"),
    r"negative[ -]semi-?definite": _versus_zero("preceq"),
    r"negative[ -]definite": _versus_zero("prec"),
    r"(?:skew|anti)[ -]?symmetric": lambda x: [Link("=", _t(x), Node("neg", "", (x,), x.span))],
    r"symmetric|symm?": _is("symmetric"),
    r"diagonal": _is("diagonal"),
    r"invertible|non-?singular|regular": _is("invertible"),
    r"full[ -]column[ -]rank|(?:linearly )?independent columns": lambda x: [Link("invertible", _gram(x))],
    r"full[ -]row[ -]rank|(?:linearly )?independent rows": lambda x: [Link("invertible", _outer(x))],
    r"full[ -]rank": _is("full rank"),
    r"orthonormal columns|semi-?orthogonal": lambda x: [Link("=", _gram(x), _IDENTITY)],
    r"orthonormal rows": lambda x: [Link("=", _outer(x), _IDENTITY)],
    r"orthogonal projection|orthogonal projector": lambda x: [Link("symmetric", x), Link("=", product([x, x]), x)],
    r"idempotent|projection|projector": lambda x: [Link("=", product([x, x]), x)],
    r"orthogonal|orthonormal|unitary": _is("orthogonal"),
    r"non-?negative": _versus_zero(">="),
    r"non-?zero": _versus_zero("!="),
    r"(?:strictly )?positive": _versus_zero(">"),
    r"negative": _versus_zero("<"),
    r"unit(?: length| norm)?|normali[sz]ed": lambda x: [Link("=", _gram(x), _ONE)],
    r"cent(?:e?red|ered)|zero[ -]mean": lambda x: [Link("=", product([_t(_ONES), x]), _ZERO)],
    r"one-?hot": lambda x: [Link("binary", x), Link("=", product([_t(_ONES), x]), _ONE)],
    r"probability|sums to (?:1|one)": lambda x: [Link("=", product([_t(_ONES), x]), _ONE)],
    r"binary": _is("binary"),
}
_NOUNS = {
    r"scalars?|numbers?": Declared(ONE, ONE),
    r"row vectors?": Declared(ONE, None),
    r"(?:column )?vectors?": Declared(None, ONE),
    r"square": Declared(None, None, is_square=True),
    r"matri(?:x|ces)": Declared(None, None),
}
_FILLERS = (
    r"is|are|be|has|have|an|the|and|with|of|both|all|real|reals|fixed|constants?|given|known|entries|any|arbitrary"
)
_SQUARE = ("symmetric", "diagonal", "invertible", "positive definite", "positive semidefinite", "orthogonal")

_REALS = r"(?:\\(?:mathbb|mathbf|mathrm|Bbb|mathds|mathcal)\s*(?:\{\s*%s\s*\}|%s)|\\%s%s?\b|\\?%s%s?|%s)"
_FIELD = _REALS % (*"RRRRRR", r"ℝ|\\Re|\\reals|reals?")
_CONE = _REALS % (*"SSSSSS", "𝕊")
_MEMBERSHIP = re.compile(r"(.+?)(?:\s*(?:∈|\\in(?![A-Za-z]))\s*|\s+(?:is |are )?in\s+)(.+)", re.DOTALL)
_SPACE = re.compile(rf"(?:({_FIELD})|{_CONE})(?P<before>_\S+?(?=\^))?(?:\^?(?P<sizes>[^_]+?))?(?P<after>_.+)?")
_TIMES = re.compile(r"\\times(?![a-z])|×|ˣ|-?\bby\b-?|,|\*|(?<=[\w)\s])x(?=[\w(\s])")
_SIZE = r"(?:\([^()]*\)|[A-Za-z0-9]+?)"
_LINES = re.compile(
    r"(?P<member>.+?)(?:\s+(?:is|are|as|be))?(?:\s+the)?(?:\s+\w-?th)?\s+(?P<line>row|column|entr|element)\w*(?:\s+\w)?\s+of\s+(?P<matrix>.+)"
)
_LINES_FIRST = re.compile(
    r"(?:the )?(?:(?:\w-?th )?(?P<line>row|column|entr)\w* of (?P<matrix>.+?) (?:is|are)(?: the)?|(?P<owner>\S+) has (?P<kind>row|column|entr)\w*) (?P<member>.+)"
)


def say(known: Knowledge, text: str, offset: int) -> None:
    """Add one item to what is known."""
    _Item(known, text, offset).read()


def _prose(text: str) -> str:
    r"""`text` without $ and \text{}, its length kept so that places stay right."""
    text = re.sub(r"\\(?:text|mbox)\{([^{}]*[ ][^{}]*|[a-z-]{6,})\}", lambda m: f"{m[1]} ".rjust(len(m[0])), text)
    return re.sub(r"\$|~|(?<!\\)\\[,;: ]|\\q?quad|^\s*(?:let|where|assume|suppose)\b|\.\s*$", lambda m: " " * len(m[0]), text)


class _Item:
    def __init__(self, known: Knowledge, text: str, offset: int) -> None:
        self.known, self.text, self.offset = known, _prose(text), offset

    def read(self) -> None:
        text = " ".join(self.text.split())
        membership = _MEMBERSHIP.fullmatch(text)
        if membership and not re.search(r"[=<>]|\bfor\b", re.sub(r"\{[^{}]*\}", "", membership[1])):
            self.membership(self.subjects(membership[1]), membership[2])
        elif re.search("row|column|entr|element", text) and self.lines(text):
            return
        elif not self.relations():
            self.description(text)

    def error(self, message: str) -> ReadError:
        return ReadError(message, (self.offset, self.offset + len(self.text)))

    def parsed(self, text: str) -> list[Node]:
        row = parse(text, self.offset, self.known.words | self.new_words(text))
        for side in row.sides:
            if side.kind == "error":
                raise ReadError(side.text, side.span)
        if any(mark.kind != "," for mark in row.marks):
            raise self.error("this is neither a shape, a property, a definition nor an equation")
        return [side for side in row.sides if side.kind != "empty"]

    def new_words(self, text: str) -> set[str]:
        """A run of letters that an item begins with is a name, unless it reads as a product: RSS, but not Xw."""
        runs = re.findall(r"(?:^|,)\s*([A-Za-z]{2,})(?=\s*(?:$|,|[:>]?=|>|(\()))", text)
        return {
            run
            for run, bracket in runs
            if run not in FUNCTIONS
            and run not in SPELLED
            and not re.fullmatch(r".+(?:bar|hat|tilde|star)", run)
            and not self.known.words.issuperset(run)
            and (
                run.islower()
                or re.search("[a-z]{2}", run)
                or re.fullmatch("[A-Z]t[A-Za-z]|d[A-Z]|S[xy]+", run)
                or bracket
            )
        }

    def subjects(self, text: str) -> list[Node]:
        found = self.parsed(re.sub(r"\s+(?:is|are|be)$", "", text))
        if not found:
            raise self.error("this item names nothing")
        if any(side.kind == "dots" for side in found):
            return list(expand_matrix([found], found[0].span).args[0].args)
        return found

    def size(self, text: str) -> Dim:
        sides = parse(text).sides
        size = typed_size(sides[0]) if len(sides) == 1 else None
        if size is None or not any(count > 0 for _, count in size.terms):
            raise self.error(f'"{text.strip()}" is not a size')
        return size

    def shape(self, text: str) -> Declared:
        text = text.strip()
        if text.isalnum() and len(text) == 1 and text.isascii() and text != "0":
            return Declared(dim(int(text) if text.isdigit() else text), ONE)
        text = "".join(SUPERSCRIPTS.get(character, character) for character in text)
        if text[:1] + text[-1:] in ("{}", "()", "[]") and not re.match(r"\([^()]*\).", text):
            text = text[1:-1]
        sizes = [self.size(part) for part in _TIMES.split(text) if part.strip()]
        if not 0 < len(sizes) <= 2:
            raise self.error("a shape has one or two sizes")
        return Declared(sizes[0], sizes[1] if len(sizes) == 2 else ONE)

    def declare(self, subjects: list[Node], shape: Declared) -> None:
        for subject in subjects:
            if subject.kind == "stack":
                self.declare_one(subject.args[0], shape, typed_size(subject.args[3]))
            elif (flipped := transposed_part(subject)) is not None:
                self.declare_one(flipped, Declared(shape.cols, shape.rows))
            else:
                self.declare_one(subject, shape)

    def declare_one(self, subject: Node, shape: Declared, count: Dim | None = None) -> None:
        if subject.kind == "number" or subject == _IDENTITY:
            if subject.text == "1":
                self.known.declare(Reference("1", Look("1")), shape)
            return
        name = self.member_name(subject)
        if not name.indices:
            self.known.declare(name, shape)
        elif shape[:2] == (ONE, ONE):
            if len(name.indices) == 1 and (name.key not in self.known.declared or count):
                self.known.declare(name, Declared(count, ONE))
        elif len(name.indices) == 1 and ONE in shape[:2]:
            is_flat = shape.rows == ONE
            self.known.declare_family(name, Family(None, True, is_flat, shape.cols if is_flat else shape.rows, count))
        else:
            raise self.error("a list of matrices is outside the language that can be checked")

    def member_name(self, subject: Node) -> Reference:
        """x_i, and φ(x_i) as if it were φ_i."""
        head = head_of(subject)
        if head and head.params:
            return name_in(subject.args[0])._replace(indices=name_in(head.params[0]).indices)
        return name_in(subject)

    def membership(self, subjects: list[Node], space: str) -> None:
        space, *rest = re.split(r",? (?=(?:is|are|be|with|and|for|[a-z-]{3,})\b(?<!\bby))", space, maxsplit=1)
        values = re.sub(r"\\left|\\right|\s", "", space)
        if found := re.fullmatch(r"\\?\{([^{}]*?)\\?\}(?:\^?(.+))?", values):
            self.finite_set(subjects, found[1], found[2])
        elif found := re.fullmatch(r"([(\[])([^,]+),([^,]+)([)\]])(?:\^?(.+))?", values):
            self.interval(subjects, found)
        elif found := re.fullmatch(r"(?:\\mathcal\{?)?M\}?_(.+?)(?:\([^()]*[Rℝ]\}?\))?", space):
            rows, cols, _ = self.shape(found[1])
            self.declare(subjects, Declared(rows, rows if cols == ONE else cols))
        elif re.fullmatch(r"(?:\\mathbb\{?)?[NZℕℤ]\}?(?:[_^].*)?", values):
            self.known.sizes.update(name_in(subject).key for subject in subjects)
        else:
            self.real_space(subjects, space)
        if rest and not rest[0].startswith("for"):
            self.predicate(subjects, rest[0])

    def real_space(self, subjects: list[Node], space: str) -> None:
        found = _SPACE.fullmatch(re.sub(r"\^\{?\+\}?$|⁺$|₊", "_+", space).replace("_+_+", "_++"))
        if found is None:
            raise self.error(f'"{space}" is not a space that can be read: write R^n or R^(m x n)')
        sizes, sign = found["sizes"], re.sub(r"[_{}\s]", "", found["before"] or found["after"] or "")
        if sign not in ("", "+", "++", ">0", r"\geq0", r"\ge0", "≥0"):
            sizes, sign = (sizes or "") + (found["after"] or ""), ""
        shape = self.shape(sizes) if sizes else Declared(ONE, ONE)
        is_strict = sign in ("++", ">0") or (sign == "+" and not sizes)
        if found[1]:
            self.declare(subjects, shape)
            links = _versus_zero(">" if is_strict else ">=") if sign else None
        else:
            self.declare(subjects, Declared(shape.rows, shape.rows))
            links = _is("positive definite" if is_strict else "positive semidefinite" if sign else "symmetric")
        self.assume(subjects, links) if links else None

    def finite_set(self, subjects: list[Node], values: str, sizes: str | None) -> None:
        kinds = {"0,1": "binary", "-1,1": "plus-minus", "1,-1": "plus-minus", "±1": "plus-minus", r"\pm1": "plus-minus"}
        kind = kinds.get(values.replace("+", "").replace("−", "-"))
        if kind is None:
            if re.match(r"[01],.*(?:dots|\.\.|…)", values) and all(subject.kind == "name" for subject in subjects):
                return  # the range of an index, which its use implies
            raise self.error("of finite sets only {0, 1} and {−1, 1} can be read")
        self.declare(subjects, self.shape(sizes)) if sizes else None
        self.assume(subjects, _is(kind))

    def interval(self, subjects: list[Node], found: re.Match[str]) -> None:
        self.declare(subjects, self.shape(found[5])) if found[5] else None
        for end, operator in ((found[2], ">" + "=" * (found[1] == "[")), (found[3], "<" + "=" * (found[4] == "]"))):
            if not re.search("inf|∞", end):
                for bound in self.subjects(end):
                    self.assume(subjects, lambda x: [Link(operator, x, bound)])  # noqa: B023

    def assume(self, subjects: list[Node], links: Callable[[Node], list[Link]]) -> None:
        for subject in subjects:
            for link in links(subject.args[0] if subject.kind == "stack" else subject):
                self.assume_one(link)

    def assume_one(self, link: Link) -> None:
        name = reference(link.lhs)
        declared = self.known.declared.get(name.key) if name else None
        is_oblong = declared is not None and None not in declared[:2] and declared.rows != declared.cols
        if link.operator == "full rank":
            link = Link(
                "invertible", link.lhs if declared and declared.rows == declared.cols != None else _gram(link.lhs)
            )
        elif link.operator == "orthogonal" and is_oblong:
            link = Link("=", _gram(link.lhs), _IDENTITY)
        elif name and not name.indices and link.operator in (*_SQUARE, "succ", "succeq") and not is_oblong:
            if not (declared and ONE in declared[:2]):
                self.known.declare(name, Declared(None, None, is_square=True))
        self.known.assume(link)

    def lines(self, text: str) -> bool:
        """x_iᵀ rows of X, and its variants."""
        first, second = _LINES_FIRST.fullmatch(text), _LINES.fullmatch(text)
        found = first or second
        if found is None or (first and re.search(r"\brank\b|\bare\b|[a-z]{6}\b(?<!mathbf)$", first["member"])):
            return False
        line = found["line"] or found["kind"]
        member = self.subjects(found["member"])[0]
        count = typed_size(member.args[3]) if member.kind == "stack" else None
        member = member.args[0] if member.kind == "stack" else member
        flipped = transposed_part(member)
        if member.kind == "product" and (argument := transposed_part(member.args[-1])):
            flipped = product([*member.args[:-1], argument])
        name = self.member_name(unwrapped(flipped or member))
        matrix = self.subjects(found["matrix"] or found["owner"])[0]
        if line in ("entr", "element") and len(name.indices) == 1:
            self.known.alias(core_of(member), matrix)
        else:
            self.known.declare_family(name, Family(matrix, line != "column", count_=count))
        return True

    def relations(self) -> bool:
        """Equations, inequalities and definitions, several to a line if commas part them."""
        text = re.sub(r",?\s+(?:for (?:all|each|every)|\\forall|∀).*", "", self.text)
        row = parse(text, self.offset, self.known.words | self.new_words(text))
        if all(mark.kind == "," for mark in row.marks):
            return False
        for side in row.sides:
            if side.kind in ("error", "empty"):
                raise ReadError(side.text or "a side of this relation is missing", side.span)
        waiting: list[Node] = []
        for place, mark in enumerate(row.marks):
            lhs, rhs = row.sides[place : place + 2]
            if mark.kind != ",":
                for each in (*waiting, lhs):
                    self.relation(Link(mark.kind, each, rhs), is_first=place == 0 or row.marks[place - 1].kind == ",")
                waiting = []
            elif place == 0 or row.marks[place - 1].kind == ",":
                waiting.append(lhs)
        if row.marks[-1].kind == ",":
            raise ReadError("this part of the item says nothing", row.sides[-1].span)
        return True

    def relation(self, link: Link, is_first: bool) -> None:
        known, (operator, lhs, rhs) = self.known, link
        if operator in ("=>", "<=>", "<==", "<-", "approx", "in"):
            raise self.error("an item must be a shape, a property, a definition, an equation or an inequality")
        if operator == "=:":
            operator, lhs, rhs = ":=", rhs, lhs
        head = head_of(lhs)
        is_new = head and not known.is_defined(lhs) and head.key not in known.sizes and head.key != "I"
        if operator == ":=" or (head and operator == "=" and is_new and is_first and self.defines(head.key, lhs, rhs)):
            known.define(lhs, rhs)
            return
        for side, other in ((lhs, rhs), (rhs, lhs)):
            if operator in ("<", "<=", ">", ">=") and (name := reference(side)) and constant(other) is not None:
                known.evidence.thin.add(name.key)
        self.assume_one(Link(operator, lhs, rhs))

    def defines(self, key: str, lhs: Node, rhs: Node) -> bool:
        """Not A = Aᵀ, not the product A(x) = …, and not x_i = 0 for a vector that exists already."""
        is_declared = key in self.known.declared
        if lhs.kind == "product":
            return not is_declared or key not in self.known.mentions(rhs)
        if is_declared and is_zero(rhs):
            return False
        return key not in self.known.mentions(rhs) or _lists_entries(rhs)

    def description(self, text: str) -> None:
        """A, B symmetric; X is an n by d matrix with full column rank."""
        for cut in _cuts(text):
            if _starts_predicate(text[cut:].strip(" :")):
                self.predicate(self.subjects(text[:cut]), text[cut:].strip(" :"))
                return
        raise self.error("this is neither a shape, a property, a definition nor an equation")

    def predicate(self, subjects: list[Node], text: str) -> None:
        if re.search(r"\b(?:ones|all-ones)\b", text):
            for subject in subjects:
                self.known.define(subject, _ONES) if subject.kind != "number" else None
            return
        if re.fullmatch(
            r"(?:is )?(?:the )?(?:identity(?: matrix)?|logistic(?: function)?|sigmoid(?: function)?)", text
        ):
            if all(subject.text in ("I", "sigma") for subject in subjects):
                return
        text = self.sizes_in(subjects, text)
        if len(subjects) == 2 and re.fullmatch(r"(?:are )?(?:orthogonal|perpendicular)", text.strip()):
            if not name_in(subjects[0]).key[0].isupper():
                self.known.assume(Link("=", product([_t(subjects[0]), subjects[1]]), _ZERO))
                return
        found: list[Callable[[Node], list[Link]]] = []
        for pattern, links in _PHRASES.items():
            text, count = re.subn(rf"\b(?:{pattern})\b", " ", text, flags=re.IGNORECASE)
            found += [links] * bool(count)
        nouns = []
        for pattern, shape in _NOUNS.items():
            text, count = re.subn(rf"\b(?:{pattern})\b", " ", text)
            nouns += [shape] * bool(count)
        if unknown := re.sub(rf"\b(?:{_FILLERS}|a)\b|[,\s]", " ", text).strip():
            raise self.error(f'"{unknown}" is not a property that can be read')
        for shape in nouns[:1]:
            self.declare([subject for subject in subjects if head_of(subject) or subject.kind == "stack"], shape)
        for links in found:
            self.assume(subjects, links)

    def sizes_in(self, subjects: list[Node], text: str) -> str:
        """Declare the sizes that `text` gives, and return the rest of it."""
        for pattern, shape in (
            (rf"shape\s*(\(.*\))|(?<!\S)({_SIZE}\s*(?:\\times|×|-?by-?|x)\s*{_SIZE})(?![\w(])", self.shape),
            (
                rf"(?<!\S)({_SIZE})[ -](?:dimensional|vectors?)\b(?<!a vector)|(?:length|dimension|size) ({_SIZE})\b",
                self.shape,
            ),
            (rf"(?<!\S)({_SIZE}|\w\s*\+\s*1) rows\b", lambda size: Declared(self.size(size), None)),
            (rf"(?<!\S)({_SIZE}|\w\s*\+\s*1) columns\b", lambda size: Declared(None, self.size(size))),
        ):
            for found in re.finditer(pattern, text):
                size = found[found.lastindex or 0]
                if not re.search("[a-z]{4}", size.replace("times", "")):
                    self.declare(subjects, shape(size))
                    text = text.replace(found[0], " ")
        return text


def _lists_entries(rhs: Node) -> bool:
    listing = transposed_part(rhs) or rhs
    return listing.kind == "matrix" or (
        listing.kind == "group" and (len(listing.args) > 1 or listing.args[0].kind == "stack")
    )


def _cuts(text: str) -> Iterator[int]:
    return (found.start() for found in re.finditer(r"[ :]", text))


def _starts_predicate(text: str) -> bool:
    words = "|".join((*_PHRASES, *_NOUNS, _FILLERS.replace("|and|", "|"), "identity", r"a(?= [a-z]{3})"))
    return bool(re.match(rf"(?:{words})\b|{_SIZE}\s*(?:\\times|×|-?by-?| x )\s*{_SIZE}$|\wx\w$", text, re.IGNORECASE))
