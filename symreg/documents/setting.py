"""What has been declared, defined and assumed so far, and how firmly."""

from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import pairwise

from symreg.errors import SymregError
from symreg.expr import ONE, Expr, symbols
from symreg.notation import Scope
from symreg.notation.knowledge import Declared
from symreg.notation.names import Head, Reference, head_of, reference
from symreg.notation.syntax import Link, Node, nodes

Change = Callable[[Scope], object]
Section = tuple[int, ...]

# How far back a failing step looks. Fixed, so that time stays in proportion to the length of a document.
_CHANGES, _SPARE = 80, 12
_CONSTANTS = frozenset(("I", "e", "pi", "n", "N", "m", "d"))


def keys_in(*roots: Node) -> set[str]:
    """The names that are written, without looking through definitions."""
    found: set[str] = set()
    stack = list(roots)
    while stack:
        node = stack.pop()
        if named := reference(node):
            found.add(named.key)
        elif node.kind in ("sum", "prod", "stack"):
            stack.append(node.args[0])
        else:
            stack += node.args[:1] if node.kind in ("sub", "index") else node.args
    return found


class Setting:
    """The scope holds what is firm. The rest is used only where a step fails without it."""

    def __init__(self, let: list[str], layout: str | None) -> None:
        self._let, self._layout = let, layout
        self.scope = self._start()
        self.section: Section = ()
        self.version = 0  # counts changes to the scope
        self.spare_items: deque[str] = deque(maxlen=_SPARE)  # what prose says of a product or a defined name
        self.spare_equations: deque[Link] = deque(maxlen=_SPARE)  # constraints, models and special cases
        self.general: set[str] = set()  # names said to have no special form
        self.unread: dict[str, Section] = {}  # names that an assumption which could not be read is about
        self.obscure: dict[str, Section] = {}  # names whose definition could not be read
        self.accepted: set[str] = set()  # the symbols of the definitions and right steps so far
        self.has_samples = False  # x_i is written in this section, and stands for a part of X
        self._changes: deque[tuple[Section, Change]] = deque(maxlen=_CHANGES)
        self._hints: dict[str, Section] = {}
        self._homes: dict[str, Section] = {}

    def _start(self) -> Scope:
        scope = Scope(self._layout)
        scope.let_all(self._let)
        return scope

    def change(self, change: Change, *keys: str) -> None:
        """Raises if the scope does not understand it."""
        change(self.scope)
        self.version += 1
        self._changes.append((self.section, change))
        self._homes |= dict.fromkeys(keys, self.section)

    def accept(self, *expressions: Expr) -> None:
        """A name such as β̂ that a definition or a right step leaves free is an unknown like any other."""
        for key, symbol in symbols(*expressions).items():
            self.accepted.add(key)
            look = symbol.look
            if look and (look.accent == "hat" or look.sup == "*") and not self.scope.knows(key):
                rows, cols = (ONE if size == ONE else None for size in symbol.shape)
                self.scope.declare(Reference(key, look), Declared(rows, cols))

    def is_stale(self, key: str) -> bool:
        """Whether all that is known of a name was said in a section that has ended."""
        return key in self._homes and not self._is_open(self._homes[key])

    def _is_open(self, section: Section) -> bool:
        return self.section[: len(section)] == section

    def is_in_doubt(self, key: str) -> bool:
        return key in self.unread and self._is_near(self.unread[key])

    def is_obscure(self, key: str) -> bool:
        return key in self.obscure and key not in self.defined and self._is_near(self.obscure[key])

    def _is_near(self, home: Section) -> bool:
        """Whether something was said in this question, or before the first."""
        return self._is_open(home[:-1] if home[1:] else home)

    def hint(self, words: str) -> None:
        self._hints[words.lower()] = self.section

    @property
    def hints(self) -> list[str]:
        return [words for words, home in self._hints.items() if self._is_near(home)]

    def generous(self) -> Scope | None:
        if not self.spare_items:
            return None
        scope = self.scope.copy()
        for item in self.spare_items:
            with suppress(SymregError):
                scope.let(item)
        return scope

    def afresh(self, sides: Sequence[Node]) -> Scope | None:
        """Without what other formulas suggested. A new question, or a new rule in a list, may use names anew."""
        is_free = not keys_in(*sides) & (self.defined | self.scope.in_bodies)
        if not (is_free or self.section):
            return None
        scope = self._start()
        scope.survey(*sides)
        for section, change in self._changes:
            if self._is_open(section):
                with suppress(SymregError):
                    change(scope)
        scope.variable = self.scope.variable
        return scope

    def expression(self, node: Node) -> Expr | None:
        try:
            return self.scope.expression(node)
        except SymregError:
            return None

    def unknowns_in(self, *sides: Node) -> set[str]:
        """The names that the sides come down to once definitions are unfolded. Sizes are left out."""
        scope = self.scope
        bodies = scope.bodies(*sides)
        applied = {head.key for node in nodes(*bodies) if node.kind == "product" for head in _applied(node)}
        dummies = {id(each.body): keys_in(*each.params) for key in applied if (each := scope.definitions.get(key))}
        found = {key for body in bodies for key in keys_in(body) - dummies.get(id(body), set())}
        rows = {key for key in found if key in scope.families and scope.families[key].matrix}
        found = {key.removesuffix("_bar") for key in found - self.defined - rows - scope.sizes - _CONSTANTS}
        return {"X" if key == "x" and self.has_samples else key for key in found}

    @property
    def defined(self) -> set[str]:
        return self.scope.definitions.keys() | self.scope.indexed.keys()


def _applied(product: Node) -> list[Head]:
    return [head for name, group in pairwise(product.args) if group.kind == "group" and (head := head_of(name))]
