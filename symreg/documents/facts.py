"""What a text can establish about its names. Each fact knows the words or the formula that license it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from symreg.documents.outline import Anchor
from symreg.documents.steps import Licence
from symreg.expr import Expr
from symreg.notation import Link as Relation
from symreg.notation import Node, Scope, tree
from symreg.notation.knowledge import Declared
from symreg.notation.names import keys_in, reference
from symreg.notation.syntax import is_name, nodes, remembered


def letters_in(*roots: Node) -> frozenset[str]:
    """The names that are written, with the X that goes with x_i and the x that goes with x̄."""
    return frozenset().union(*map(_letters, roots))


def sizes_in(*roots: Node) -> frozenset[str]:
    """The letters at which sums end, and the k of Iₖ."""
    return frozenset().union(*map(_sizes, roots))


@remembered
def _sizes(root: Node) -> frozenset[str]:
    sums = [node for node in nodes(root) if isinstance(node, tree.Total)]
    identities = (node.args[1] for node in nodes(root) if type(node) is tree.Sub and is_name(node.args[0], "I"))
    ends = (end for end in (*(node.args[3] for node in sums), *identities) if type(end) is tree.Name)
    return frozenset(end.text for end in ends) - {node.args[1].text for node in sums} - {"i", "j"}


def variables_in(*roots: Node) -> set[str]:
    """The names that are written, but for the identity and the usual indices and counts."""
    limits = keys_in(*(limit for node in nodes(*roots) if isinstance(node, tree.Total) for limit in node.args[1:]))
    return {
        key for key in keys_in(*roots) - limits if key.partition("_")[0] != "I" and key not in ("i", "j", "k", "n", "N")
    }


@remembered
def _letters(root: Node) -> frozenset[str]:
    found = keys_in(root)
    for node in nodes(root):
        if type(node) in (tree.Sub, tree.Sup) and (name := reference(node)) and name.indices:
            found |= {name.key.capitalize(), name.key.lower()}
    return frozenset(found | {key.replace("_bar", "") for key in found})


class Telling(NamedTuple):
    """How a scope learns a fact. It has nothing of where the fact stands, so it outlasts an edit above that."""

    action: Callable[..., None]
    args: tuple[object, ...]

    def to(self, scope: Scope) -> None:
        self.action(scope, *self.args)


@dataclass(frozen=True, eq=False, kw_only=True)
class Fact:
    about: frozenset[str]  # the names that it says something of
    licence: Licence
    section: tuple[int, ...] = ()  # the headings that it stands under, numbered in the order of reading
    order: int = 0  # its number among all facts
    is_lasting: bool = False  # a let item, which no heading ends
    until: int | None = None  # for a case, the number of the last sentence in which it holds

    @property
    def is_given(self) -> bool:
        """Whether it is a let item from outside the document, which holds throughout."""
        return self.licence.line is None

    @property
    def letters(self) -> frozenset[str]:
        return self.about

    @property
    def telling(self) -> Telling | None:
        """None for a fact that no reading can use."""
        return None


@dataclass(frozen=True, eq=False, kw_only=True)
class Item(Fact):
    text: str  # as a let item

    @property
    def telling(self) -> Telling:
        return Telling(Scope.let, (self.text,))


@dataclass(frozen=True, eq=False, kw_only=True)
class Shape(Item):
    """A size, or the rows of a matrix."""

    bold: frozenset[str] = frozenset()  # the names that it is said of in bold
    listing: tuple[Node, Node] | None = None  # the two sides of x = (x₁, …, xₙ)

    @property
    def telling(self) -> Telling:
        return Telling(Scope.define, self.listing) if self.listing else Telling(_declare, (self.text,))


def _declare(scope: Scope, item: str) -> None:
    assumed = dict(scope.assumptions)
    scope.let(item)
    scope.assumptions = assumed


@dataclass(frozen=True, eq=False, kw_only=True)
class Assumption(Item):
    """A property, a sign or a range."""

    is_sign: bool = False
    is_supposed: bool = True  # words such as "let" say so, rather than its standing in the text


@dataclass(frozen=True, eq=False, kw_only=True)
class Law(Item):
    """That names are random or independent, their distribution or a moment; or that a name is a function."""

    is_drawn_from: bool = False  # it names a distribution, which ends any that was named before
    uses: frozenset[str] = frozenset()  # its parameters

    @property
    def telling(self) -> Telling:
        return Telling(_let_of_operators, (self.text,))


def _let_of_operators(scope: Scope, item: str) -> None:
    if scope.reads_operators:
        scope.let(item)


@dataclass(frozen=True, eq=False, kw_only=True)
class Definition(Fact):
    """What a name means, or a part that cannot be read, such as p(y | x)."""

    head: Node
    body: Node
    uses: frozenset[str]
    is_name: bool = True
    is_solution: bool = False  # the ŵ that a condition was solved for
    is_of_a_case: bool = False  # it was given after "if y = 1", so another case may give another
    is_unshown: bool = False  # the body comes after a step that was not checked
    value: Expr | None = field(default=None, repr=False)  # the name, with its meaning, if that could be read
    kind: Declared | None = None  # whether that is a scalar, a vector or a matrix

    @property
    def letters(self) -> frozenset[str]:
        return self.about | self.uses

    @property
    def telling(self) -> Telling:
        return Telling(Scope.define if self.is_name else Scope.explain, (self.head, self.body))


class Standing(Enum):
    SUPPOSED = auto()  # a model, a constraint or a case
    CONDITION = auto()  # a gradient set to zero, and what is drawn from it
    RESULT = auto()  # an identity that was shown
    SLIP = auto()  # what a chain with a wrong step in it arrives at


@dataclass(frozen=True, eq=False, kw_only=True)
class Equation(Fact):
    relation: Relation
    standing: Standing
    link: Anchor | None = None  # the one that it ends in
    is_drawn: bool = False  # it is a condition, or comes from one
    root: int | None = None  # the chain that it was first drawn from
    opaque: frozenset[str] | None = frozenset()  # its parts that cannot be read; None if none of it can
    by: Node | None = None  # the variable of the gradient that was set to zero there
    mentioned_in: int | None = None  # the sentence, for a special value that is not laid down for those after it

    @property
    def is_value(self) -> bool:
        """Whether it supposes a number for a name."""
        lhs, rhs = self.relation[1:]
        return self.standing is Standing.SUPPOSED and not keys_in(rhs) and reference(lhs) is not None

    def is_made_of(self, sides: Iterable[Node]) -> bool:
        """An equation that is cited as a reason is known before its own turn comes, but may not prove itself."""
        return any(side is own for side in sides for own in self.relation[1:])


@dataclass(frozen=True, eq=False, kw_only=True)
class Gradient(Fact):
    """A derivative that has been worked out, and so may be set to zero."""

    head: Node
    value: Node
    variable: Node
    is_whole: bool = True  # of a whole loss, and not of one term
    link: Anchor | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Unexplained(Fact):
    """Words or a formula that mention a name, and were not understood."""

    may_suppose: bool = True  # otherwise they seem only to tell what is being done
    sentence: int = -1
    is_equation: bool = False  # one that is assumed, and could not be used


@dataclass(frozen=True, eq=False, kw_only=True)
class Reservation(Fact):
    """Words by which a part does not mean what it is read as, so that no step with such a part gets a verdict."""

    message: str
    bears_on: Callable[[Expr], bool]


@dataclass(frozen=True, eq=False, kw_only=True)
class Function(Fact):
    """Words have called a name a function, so a bracket after it is no factor."""
