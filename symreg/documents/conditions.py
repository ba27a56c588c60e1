"""Equations that are imposed, such as a gradient set to zero, and what is concluded from them."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from symreg.documents.fairness import Bench, holds
from symreg.documents.steps import Note, Step
from symreg.documents.text import Text
from symreg.notation.names import reference
from symreg.notation.syntax import Link, Node, nodes, with_args
from symreg.verify.judgement import Judgement, Verdict

ZERO = Node("number", "0")

_ITERATES = ("new", "old", "t", "k", "t+1", "k+1", "t-1", "k-1", "next", "prev", "prior", "true", "init")
_THREADS = 6


class Gradient(NamedTuple):
    """The author's latest form of a derivative."""

    head: Node
    value: Node
    text: Text
    variable: Node
    entry: Step | Note | None
    is_whole: bool = True  # of a loss, and not of one term of it


@dataclass(eq=False)
class Thread:
    """A condition, and how far it has been solved."""

    root: Link
    entry: Step | Note | None
    number: int
    gradient: Gradient | None = None
    is_stated: bool = True  # the text sets it to zero in so many words
    is_solved: bool = False
    latest: Link = field(init=False)
    sound: list[Link] = field(default_factory=list)  # what held before each mistake

    def __post_init__(self) -> None:
        self.latest = self.root

    def advance(self, equation: Link, step: Step) -> None:
        if not holds(step.judgement):
            self.sound, self.root = [self.latest, *self.sound[:1]], equation
        self.latest, self.entry = equation, step


def base_of(node: Node) -> str:
    """The letter of a variable such as w, w_j or σ²."""
    return next((part.text for part in nodes(node) if part.kind == "name"), "")


def unmarked(node: Node, unknowns: set[str], kept: set[str]) -> Node:
    """With w in place of ŵ, w* and w_ML, for each unknown w. The names in `kept` are things of their own."""
    named = reference(node)
    if named is None or named.look.base not in unknowns:
        changed = [unmarked(arg, unknowns, kept) for arg in node.args]
        return (
            node if all(new is old for new, old in zip(changed, node.args, strict=True)) else with_args(node, *changed)
        )
    look = named.look
    if (
        named.key in kept
        or node.kind == "name"
        or look.sub in _ITERATES
        or look.sup.strip("()") in _ITERATES
        or look.sup[:1] == "("
    ):
        return node
    inner = unmarked(node.args[0], unknowns, kept)
    below = reference(node.args[0])
    is_label = (
        below is not None and below.key != named.key and not (node.kind == "sub" and node.args[-1].kind == "number")
    )
    if is_label:
        return replace(inner, span=node.span)
    return node if inner is node.args[0] else with_args(node, inner, *node.args[1:])


class Conditions:
    def __init__(self, bench: Bench) -> None:
        self._bench = bench
        self.threads: deque[Thread] = deque(maxlen=_THREADS)  # the latest first
        self.gradients: dict[Node, Gradient] = {}  # by variable
        self.pending: dict[Node, Gradient] = {}  # those not yet set to zero
        self.unknowns: set[str] = set()  # the letters that something is differentiated or minimised by
        self.is_announced = False  # the words "set to zero" have been said

    def record(self, gradient: Gradient) -> None:
        self.unknowns.add(base_of(gradient.variable))
        for table in (self.gradients, self.pending):
            table.pop(gradient.variable, None)
            table[gradient.variable] = gradient
            if len(table) > _THREADS:
                del table[next(iter(table))]

    def forget(self, letters: set[str]) -> None:
        """A new loss has these unknowns, so what was found about them no longer holds."""
        for table in (self.gradients, self.pending):
            for variable in [variable for variable in table if base_of(variable) in letters]:
                del table[variable]
        self._drop([t for t in self.threads if t.gradient is None or base_of(t.gradient.variable) in letters])

    def _drop(self, threads: list[Thread]) -> None:
        for thread in threads:
            self.threads.remove(thread)

    def open(self, thread: Thread) -> Thread:
        if gradient := thread.gradient:
            self.pending.pop(gradient.variable, None)
            self._drop(
                [
                    t
                    for t in self.threads
                    if t.gradient
                    and t.gradient.variable == gradient.variable
                    and t.gradient.is_whole <= gradient.is_whole
                ]
            )
            if gradient.head is not gradient.value:
                thread.sound.append(Link("=", gradient.head, ZERO))
        self.threads.appendleft(thread)
        return thread

    def touch(self, thread: Thread) -> None:
        self._drop([thread])
        self.threads.appendleft(thread)

    def in_force(self, but: Node | None = None) -> list[Link]:
        """The equations that a value may be rewritten with. A gradient is never judged by its own vanishing."""
        threads = [t for t in self.threads if t.is_stated and not (but and t.gradient and t.gradient.variable == but)]
        found = [
            *(t.latest for t in threads),
            *reversed(self._bench.setting.spare_equations),
            *(t.root for t in threads),
        ]
        return list(dict.fromkeys(found))

    def derive(self, equation: Link, threads: list[Thread]) -> tuple[Thread, Judgement]:
        """The thread that `equation` follows from, or else the first, with the kindest verdict."""
        verdicts: list[tuple[Thread, Judgement]] = []
        for thread, premises in self._premises(equation, threads):
            found = self._bench.attempt(equation, premises)
            if found.verdict is Verdict.PROVED:
                return thread, found
            verdicts.append((thread, found))
        return next(((thread, found) for thread, found in verdicts if holds(found)), verdicts[0])

    def _premises(self, equation: Link, threads: list[Thread]) -> Iterator[tuple[Thread, list[Link]]]:
        unknowns_in = self._bench.setting.unknowns_in
        names = unknowns_in(equation.lhs, equation.rhs)
        first = threads[0]
        for thread in threads:
            yield thread, [thread.latest]
        for premise in dict.fromkeys([first.root, *first.sound]):
            if premise != first.latest:
                yield first, [premise]
        names |= unknowns_in(first.latest.lhs, first.latest.rhs)
        others = [t.latest for t in self.threads if t is not first] + list(
            reversed(self._bench.setting.spare_equations)
        )
        others = [other for other in dict.fromkeys(others) if names & unknowns_in(other.lhs, other.rhs)][:4]
        for other in others:
            yield first, [first.latest, other]
        if others[1:]:
            yield first, [first.latest, *others]
