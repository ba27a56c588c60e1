"""Equations that are imposed, such as a gradient set to zero, and how far each has been solved."""

import re
from collections import deque
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from symreg.documents.setting import Setting, keys_in
from symreg.documents.slopes import ZERO, letter_of, slope
from symreg.documents.steps import Note, Step
from symreg.documents.text import Text
from symreg.notation import Link, Node, head_of, nodes
from symreg.notation.names import reference
from symreg.notation.syntax import is_name, with_args

_ITERATES = ("new", "old", "t", "k", "t+1", "k+1", "t-1", "k-1", "next", "prev", "prior", "true", "init")
_MULTIPLIERS = ("lambda", "mu", "nu")
_PARAMETERS = {"beta", "theta", "mu", "sigma"}  # a hat on these marks an estimate, even if nothing is solved for them
_KEPT = 6  # of each kind of thing below


class Loss(NamedTuple):
    """Something that could be minimised."""

    node: Node
    variables: tuple[Node, ...]
    text: str


class Gradient(NamedTuple):
    """The author's latest form of a derivative."""

    head: Node
    value: Node
    text: Text
    variable: Node
    entry: Step | Note | None = None
    is_whole: bool = True  # of a loss, and not of one term of it
    sound: Node | None = None  # its last form before a mistake


@dataclass(eq=False)
class Thread:
    """A condition, and the equations that have been drawn from it."""

    root: Link
    text: Text
    gradient: Gradient | None = None
    is_announced: bool = False  # the text sets it to zero in so many words
    is_noted: bool = False  # it stands in the report
    is_solved: bool = False
    entry: Step | Note | None = None
    number: int = 0
    latest: Link = field(init=False)
    sound: list[Link] = field(default_factory=list)  # what held before each mistake

    def __post_init__(self) -> None:
        self.latest = self.root

    def advance(self, equation: Link, step: Step) -> None:
        if not step.holds:
            self.sound, self.root = [self.latest, *self.sound[:1]], equation
        self.latest, self.entry = equation, step


class Conditions:
    def __init__(self, setting: Setting) -> None:
        self._setting = setting
        self.losses: deque[Loss] = deque(maxlen=_KEPT)  # here and below, the latest first
        self.threads: deque[Thread] = deque(maxlen=_KEPT)
        self.results: deque[Link] = deque(maxlen=_KEPT)  # equations that give an unknown
        self.last: Thread | None = None  # that of the chain just read, which an arrow goes on from
        self.gradients: dict[Node, Gradient] = {}  # by variable
        self.letters: set[str] = set()  # of what has been differentiated or minimised by
        self.solved: set[str] = set()  # names such as ŵ, which solving gave their values
        self.is_announced = False  # "set to zero" has been said, and nothing solved since
        self._called: dict[str, str] = {}  # the name that each unknown of the latest loss has at the optimum
        self._pending: set[Node] = set()  # variables whose gradient is not yet set to zero

    def add_loss(self, loss: Loss) -> None:
        """What was found about its unknowns belongs to an earlier loss."""
        letters = set(map(letter_of, loss.variables))
        self.gradients = {by: found for by, found in self.gradients.items() if letter_of(by) not in letters}
        self._drop([t for t in self.threads if t.gradient and letter_of(t.gradient.variable) in letters])
        for result in [result for result in self.results if letter_of(result.lhs) in letters]:
            self.results.remove(result)
        self._called.clear()
        self.losses.appendleft(loss)

    def meet(self, variable: Node) -> None:
        """Something is differentiated by it. A defined name, such as ŷ in a network, is not solved for."""
        if variable.kind == "name" or not self._setting.scope.is_defined(variable):
            self.letters.add(letter_of(variable))

    def record(self, gradient: Gradient) -> None:
        self.meet(gradient.variable)
        self.gradients.pop(gradient.variable, None)
        self.gradients[gradient.variable] = gradient
        self._pending.add(gradient.variable)
        if len(self.gradients) > _KEPT:
            del self.gradients[next(iter(self.gradients))]

    def _drop(self, threads: list[Thread]) -> None:
        for thread in threads:
            self.threads.remove(thread)

    def put_first(self, thread: Thread) -> Thread:
        self._drop([thread] if thread in self.threads else [])
        self.threads.appendleft(thread)
        return thread

    def set_to_zero(self, gradient: Gradient, is_announced: bool) -> Thread:
        self.meet(gradient.variable)
        self._pending.discard(gradient.variable)
        rivals = [(t, t.gradient) for t in self.threads if t.gradient and t.gradient.variable == gradient.variable]
        self._drop([thread for thread, rival in rivals if rival.is_whole <= gradient.is_whole])
        text = Text.join([gradient.text, Text.made(" = 0", gradient.text.origins[-1])])
        thread = Thread(self.unmarked(Link("=", gradient.value, ZERO)), text, gradient, is_announced)
        thread.entry = gradient.entry
        earlier = [form for form in (gradient.sound, gradient.head) if form and form is not gradient.value]
        thread.sound = [self.unmarked(Link("=", form, ZERO)) for form in earlier]
        return self.put_first(thread)

    def open_for(self, names: set[str], origin: int) -> None:
        """Set to zero every gradient that an equation in these names could come from."""
        if self.is_announced:
            for thread in self.threads:
                thread.is_announced |= thread.gradient is not None and not thread.is_noted
        waiting = [gradient for by, gradient in self.gradients.items() if by in self._pending]
        for gradient in [*waiting, *self._implied(names, origin)]:
            is_meant = self.is_announced and self._is_of_a_loss(gradient.variable)
            if is_meant or self._setting.unknowns_in(gradient.variable) & names:
                self.set_to_zero(gradient, self.is_announced)

    def _is_of_a_loss(self, variable: Node) -> bool:
        """A rule that is cited on the way has letters of its own, and nobody sets it to zero."""
        mentions = self._setting.scope.mentions
        return not self.losses or any(mentions(variable) & mentions(loss.node) for loss in self.losses)

    def _implied(self, names: set[str], origin: int) -> list[Gradient]:
        """The gradient of the loss, where the author sets it to zero without having written it out whole."""
        unknowns_in = self._setting.unknowns_in
        known = [*self.gradients.values(), *(thread.gradient for thread in self.threads if thread.gradient)]
        known = [gradient for gradient in known if unknowns_in(gradient.variable) & names]
        if not self.is_announced or any(gradient.is_whole for gradient in known):
            return []
        for loss in self.losses:
            variables = list(dict.fromkeys(gradient.variable for gradient in known)) or _variables(loss)
            if unknowns_in(*variables) & names & unknowns_in(loss.node):
                label = Text.made(rf"\nabla {loss.text}", origin)
                return [Gradient(value := slope(loss.node, by), value, label, by) for by in variables]
        return []

    def constraints(self) -> list[Link]:
        """What the multipliers of the latest Lagrangian stand for."""
        if not self.losses or letter_of(self.losses[0].node) not in ("L", "Lambda"):
            return []
        loss = self.losses[0]
        multipliers = [by for by in loss.variables[1:] if by not in self.gradients and letter_of(by) in _MULTIPLIERS]
        return [Link("=", slope(loss.node, by), ZERO) for by in multipliers]

    def in_force(self, but: Node | None = None, as_they_were: bool = False) -> list[Link]:
        """The equations that a value may be rewritten with. A gradient is never judged by its own vanishing.

        `as_they_were` gives those that a mistake has since replaced, which may contradict the others.
        """
        threads = [t for t in self.threads if t.is_noted and not (but and t.gradient and t.gradient.variable == but)]
        if as_they_were:
            return [link for thread in threads for link in thread.sound[:1] if thread.is_solved]
        results = [result for result in self.results if not but or letter_of(result.lhs) != letter_of(but)]
        given = [*reversed(self._setting.spare_equations), *results, *(t.root for t in threads), *self.constraints()]
        return list(dict.fromkeys([*(thread.latest for thread in threads), *given]))

    @property
    def optima(self) -> set[str]:
        """The names of unknowns at the optimum that have a value, found by solving or stated beforehand."""
        stated = {f"{letter}_{mark}" for letter in self.letters for mark in ("hat", "star")} & self._setting.defined
        return {key for key in self.solved | stated if self._called.get(_without_mark(key), key) == key}

    def note_marks(self, typed: Link, plain: Link) -> None:
        """Once this loss's optimum is called β̃, a β̂ from before is another thing."""
        marked = keys_in(typed.lhs, typed.rhs) - keys_in(plain.lhs, plain.rhs) - self._setting.defined
        self._called |= {_without_mark(key): key for key in sorted(marked)}

    @property
    def unknowns(self) -> set[str]:
        parameters = self.losses[0].variables if self.losses and self.is_announced else ()
        return self.letters | set(map(letter_of, parameters))

    def unmarked(self, link: Link) -> Link:
        """With w in place of ŵ, w* and w_ML, for each unknown w."""
        if not any("_" in key for key in keys_in(link.lhs, link.rhs)) or self.has_both(link):
            return link
        values = [gradient.value for gradient in self.gradients.values()] + [loss.node for loss in self.losses]
        kept = (self._setting.scope.mentions(*values) | self._setting.defined) - self.optima
        return Link(
            link.operator, *(_unmarked(side, self.unknowns | _PARAMETERS, kept) for side in (link.lhs, link.rhs))
        )

    def at_optimum(self, equations: list[Link], link: Link) -> list[Link]:
        """Where w* stands beside w in `link`, it is w* that meets the conditions."""
        scope = self._setting.scope
        written = scope.mentions(link.lhs, link.rhs) - self._setting.defined
        marked = {
            named.look.base: node
            for node in nodes(*scope.bodies(link.lhs, link.rhs))
            if (named := reference(node)) and not named.indices and named.look.base in self.unknowns
            if named.key in written & {f"{named.look.base}_hat", f"{named.look.base}_star"}
        }
        if not marked:
            return equations
        moved = (Link(sign, _renamed(left, marked), _renamed(right, marked)) for sign, left, right in equations)
        return list(dict.fromkeys([*moved, *(each for each in equations if each in self._setting.spare_equations)]))

    def has_both(self, link: Link) -> bool:
        """Whether an estimate stands beside what it estimates, as in β̂ − β."""
        written = keys_in(link.lhs, link.rhs)
        is_derivative = any(node.kind == "derivative" for node in nodes(link.lhs, link.rhs))
        return not is_derivative and any({f"{key}_hat", f"{key}_star"} & written for key in written)

    def is_unknown(self, node: Node) -> bool:
        """Whether this is something being solved for, under any of its names."""
        head = head_of(self.unmarked(Link("=", node, ZERO)).lhs)
        if head is None or head.params or head.base not in self.unknowns:
            return False
        variables = [*self.gradients, *(self.losses[0].variables if self.losses else ())]
        return head.key in keys_in(*variables) or head.key == head.base


def _variables(loss: Loss) -> list[Node]:
    """Those that the text names, or else the letter that weights usually have."""
    return list(loss.variables) or [node for node in nodes(loss.node) if is_name(node, "w", "theta", "beta")][:1]


def _without_mark(key: str) -> str:
    return re.sub(r"_[A-Za-z]+", "", key)


def _renamed(node: Node, names: dict[str, Node]) -> Node:
    if named := reference(node):
        return node if named.indices else names.get(named.key, node)
    return with_args(node, *(_renamed(arg, names) for arg in node.args))


def _unmarked(node: Node, unknowns: set[str], kept: set[str]) -> Node:
    """The names in `kept` are things of their own."""
    named = reference(node)
    if named is None or named.look.base not in unknowns:
        changed = [_unmarked(arg, unknowns, kept) for arg in node.args]
        is_same = all(new is old for new, old in zip(changed, node.args, strict=True))
        return node if is_same else with_args(node, *changed)
    is_iterate = named.look.sub in _ITERATES or named.look.sup in _ITERATES or named.look.sup.startswith("(")
    if named.key in kept or node.kind == "name" or is_iterate or named.look.accent == "bar":
        return node
    inner, below = _unmarked(node.args[0], unknowns, kept), reference(node.args[0])
    if below and below.key != named.key and not (node.kind == "sub" and node.args[-1].kind == "number"):
        return replace(inner, span=node.span)
    return node if inner is node.args[0] else with_args(node, inner, *node.args[1:])
