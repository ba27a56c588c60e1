"""What was typed, as a tree that knows nothing of shapes or definitions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import wraps
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from symreg.errors import LimitError, SymregError
from symreg.expr import Span

Value = TypeVar("Value")

MAX_LENGTH = 20_000  # characters in a formula
MAX_NESTING = 40  # brackets, scripts and operators inside one another
MAX_FACTORS = 100  # in one product
MAX_TERMS = 400  # in one sum, and cells in one matrix
MAX_DIGITS = 100  # in a number, and its power of ten
MAX_EXPONENT = 100  # of a power; powers of powers multiply


class ReadError(SymregError):
    """Text that is not understood, or has no single meaning. It is never held against the author."""

    def __init__(self, message: str, span: Span | None = None) -> None:
        super().__init__(message)
        self.span = span


class OperatorError(ReadError):
    """An expectation, an integral or an undefined function, in a reading that takes those as opaque."""


class Token(NamedTuple):
    kind: str  # those of vocabulary.TOKENS; number; prose; or unknown, whose text says what is wrong
    text: str
    start: int
    end: int
    note: str = ""


@dataclass(slots=True)
class Node:
    """Never changed once made. Equality ignores where and in which font something was typed.

    kind         text                      args
    name, number the letter, word, digits
    accent       hat, bar, tilde           what it stands over
    add, neg                               the terms; the operand
    product      a sign between each pair  the factors; " " stands for juxtaposition
    group        paren, bracket, brace     the items between commas
    sub, index                             the base, then the items of x_{i,j} or X[i, j]
    sup                                    the base and the superscript
    transpose, prime, frac, angle          the operands
    norm, bars   a norm's subscript        the operand
    call         the function              the arguments
    sum, prod                              the body, the index, the lower and the upper limit
    range                                  an index, its lower and its upper limit
    compare      a relation                an index, and another one or a number
    masked       sum, prod                 a body, and the comparison that says which terms count
    derivative   nabla, partial, d         the body, then a variable for each order
    at                                     the body, the variable and its value
    argmin, argmax, min, max               the body, then the variables
    matrix, row                            the rows; the cells
    stack        down, across              like sum: the entries that dots stand for
    dots, all, empty                       nothing: "…", the colon of X[:, j], a missing part
    column                                 the v of NumPy's v[:, None]
    differential                           the operand
    moment       E, Var, Cov, Corr         the subscript or nothing, the operands, then the conditions
    integral                               the body, the variable, the lower and the upper limit
    event                                  the sides of y = 1 or 0 < x ≤ 1, with the relations in `marks`
    indicator                              the events that must all hold
    cases                                  a value and its indicator, in turn; nothing stands for "otherwise"
    infinity
    opaque                                 a name or a sign for each token; `fault` says why it cannot be read
    error        why it cannot be read
    """

    kind: str
    text: str = ""
    args: tuple["Node", ...] = ()
    span: Span = field(default=(-1, -1), compare=False, repr=False)
    style: str = field(default="", compare=False, repr=False)
    fault: ReadError | None = field(default=None, compare=False, repr=False)
    marks: tuple[str, ...] = ()  # what stands between the items of a bracket, unless it is all commas
    memo: dict[object, Any] = field(default_factory=dict, init=False, compare=False, repr=False)

    def __hash__(self) -> int:
        if (found := self.memo.get(hash)) is None:
            found = self.memo[hash] = hash((self.kind, self.text, self.args))
        return found


def remembered(function: Callable[[Node], Value]) -> Callable[[Node], Value]:
    """A function of a node alone is worked out once: each formula is read many times."""

    @wraps(function)
    def recall(node: Node) -> Value:
        if function not in node.memo:
            node.memo[function] = function(node)
        return node.memo[function]

    return recall


EMPTY = Node("empty")


class Mark(NamedTuple):
    """A relation, arrow or comma between two sides. `note` is what was written over it."""

    kind: str
    span: Span
    note: str = ""


class Row(NamedTuple):
    """A line of mathematics: sides, with a mark between each pair."""

    sides: list[Node]
    marks: list[Mark]


class Link(NamedTuple):
    """A relation between two sides. `operator` is the kind of a mark, or a property such as "symmetric"."""

    operator: str
    lhs: Node
    rhs: Node = EMPTY


def check_length(text: str) -> None:
    if len(text) > MAX_LENGTH:
        raise LimitError(f"a formula or a let item may have at most {MAX_LENGTH:,} characters")


@remembered
def _preorder(root: Node) -> tuple[Node, ...]:
    found, stack = [], [root]
    while stack:
        found.append(node := stack.pop())
        stack += node.args[::-1]
    return tuple(found)


def nodes(*roots: Node) -> Iterator[Node]:
    """Every node, parents first and from left to right."""
    return chain.from_iterable(map(_preorder, roots))


@remembered
def names_in(node: Node) -> tuple[str, ...]:
    """The letters and words that are written in a node, in order, those in scripts too."""
    return tuple(dict.fromkeys(part.text for part in nodes(node) if part.kind == "name"))


def cover(first: Node, last: Node) -> Span:
    return first.span[0], last.span[1]


def with_args(node: Node, *args: Node) -> Node:
    return Node(node.kind, node.text, args, node.span, node.style, node.fault, node.marks)


def replaced(root: Node, old: Node, new: Node) -> Node:
    """`root` with one node, found by identity, exchanged for another."""
    if root is old:
        return new
    return with_args(root, *(replaced(arg, old, new) for arg in root.args)) if root.args else root


def product(factors: list[Node] | tuple[Node, ...], signs: str | None = None) -> Node:
    if len(factors) == 1:
        return factors[0]
    signs = " " * (len(factors) - 1) if signs is None else signs
    return Node("product", signs, tuple(factors), cover(factors[0], factors[-1]))


def addition(terms: list[Node] | tuple[Node, ...]) -> Node:
    return terms[0] if len(terms) == 1 else Node("add", "", tuple(terms), cover(terms[0], terms[-1]))


def bracketed(node: Node) -> Node:
    return Node("group", "paren", (node,), node.span) if node.kind in ("add", "neg") else node


def difference(left: Node, right: Node) -> Node:
    return addition([left, Node("neg", "", (bracketed(right),), right.span)])


def factors_of(node: Node) -> tuple[Node, ...]:
    return node.args if node.kind == "product" else (node,)


def spaced_apart(node: Node) -> list[Node]:
    """A product cut at its spaces, as the cells of [A BC] are."""
    runs: list[list[Node]] = []
    for factor in (node,) if node.text.strip() else factors_of(node):
        if runs and runs[-1][-1].span[1] >= factor.span[0]:
            runs[-1].append(factor)
        else:
            runs.append([factor])
    return [product(run) for run in runs]


def unwrapped(node: Node) -> Node:
    """`node` without the brackets around it."""
    while node.kind == "group" and len(node.args) == 1:
        node = node.args[0]
    return node


def is_name(node: Node, *texts: str) -> bool:
    return node.kind == "name" and node.text in texts


def is_number(node: Node, text: str) -> bool:
    return node.kind == "number" and node.text == text


def is_zero(node: Node) -> bool:
    """0 in any font, also with a size below it or transposed."""
    while node.kind in ("sub", "transpose"):
        node = node.args[0]
    return is_number(node, "0")


def is_list(node: Node) -> bool:
    """(a, b) or (x₁, …, xₙ), as against a bracketed expression."""
    return node.kind == "group" and (len(node.args) > 1 or node.args[0].kind == "stack")


def core_of(node: Node) -> Node:
    """What a chain of scripts and transposes stands on."""
    while node.kind in ("sup", "sub", "index", "transpose", "prime"):
        node = node.args[0]
    return node


def transposed_part(node: Node) -> Node | None:
    """The x of xᵀ, x′ and x^t."""
    is_marked = node.kind in ("transpose", "prime") or (node.kind == "sup" and is_name(node.args[1], "t"))
    return node.args[0] if is_marked and not is_name(node.args[0], "e") else None


def terms_of(node: Node) -> list[Node]:
    """The terms of a sum, without their signs."""
    return [term.args[0] if term.kind == "neg" else term for term in (node.args if node.kind == "add" else (node,))]


def constant(node: Node) -> Fraction | None:
    """The value of a number, a negated one, or a quotient of two."""
    node = unwrapped(node)
    if node.kind == "number":
        return Fraction(int(node.text) if node.text.isdigit() else node.text)
    if node.kind == "neg":
        value = constant(node.args[0])
        return None if value is None else -value
    if node.kind == "frac" or (node.kind == "product" and node.text == "/"):
        top, bottom = map(constant, node.args)
        return top / bottom if top is not None and bottom else None
    return None
