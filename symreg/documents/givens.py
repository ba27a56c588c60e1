"""Taking in what a document declares, assumes and defines."""

import re
from contextlib import suppress

from symreg.documents import cues
from symreg.documents.chains import Chain, Side
from symreg.documents.facts import Fact, facts_in
from symreg.documents.hints import hints_in
from symreg.documents.ledger import Ledger
from symreg.documents.sentences import Sentence
from symreg.documents.setting import Setting, keys_in
from symreg.documents.steps import Note, NoteKind
from symreg.documents.text import Text
from symreg.errors import SymregError
from symreg.expr import Statement
from symreg.notation import Scope, parse
from symreg.notation.names import head_of, reference
from symreg.notation.syntax import Link, Node, is_name, nodes, unwrapped

_SHAPES = re.compile(r"\\in|is a (?:scalar|row)|rows of|columns of")
_SYMMETRIC = ("symmetric", "diagonal", "positive definite", "positive semidefinite", "succ", "succeq")
_LOOSE = ("> 0", "has full column rank")  # "full rank" may be said of a wide matrix too
_EXCLUDED = {"<": (">", ">="), "<=": (">",), ">": ("<", "<="), ">=": ("<",)}
_DATA = frozenset("yYtTb")


class Givens:
    def __init__(self, setting: Setting, ledger: Ledger) -> None:
        self.setting = setting
        self.ledger = ledger
        self.used: set[str] = set()  # names that some formula has used
        self.homes: dict[str, tuple[int, ...]] = {}  # the section in which each name was defined
        self.foreseen: set[int] = set()  # definitions that were learned before they were reached
        self._residuals: list[tuple[set[str], set[str]]] = []

    def survey(self, chains: list[Chain]) -> None:
        """Look over a whole section before reading it."""
        sides = [side.node for chain in chains for side in chain.sides if side.node.kind not in ("error", "empty")]
        self.setting.scope.survey(*sides)
        self.setting.has_samples = any(n.args and is_name(n.args[0], "x") and reference(n) for n in nodes(*sides))
        differences = dict.fromkeys(unwrapped(n) for n in nodes(*sides) if n.kind in ("group", "norm") and n.args)
        self._residuals = []
        for difference in (unwrapped(node.args[0]) if node.kind == "norm" else node for node in differences):
            terms = [term.args[0] if term.kind == "neg" else term for term in difference.args]
            if difference.kind == "add" and (bare := keys_in(*filter(reference, terms)) & _DATA):
                self._residuals.append((bare, keys_in(difference)))

    def is_model(self, key: str, value: Node) -> bool:
        """Whether y = Xw stands beside a residual y − Xw, so that y is data and not a name for Xw."""
        return key in _DATA and any(key in bare and names & keys_in(value) for bare, names in self._residuals)

    def listen(self, sentence: Sentence, chains: list[Chain]) -> None:
        """Take in what a sentence says in words."""
        for word in hints_in(sentence.spelled(sentence.words)):
            self.setting.hint(word)
        heads = [head_of(chain.sides[0].node) for chain in chains if chain.marks and chain.marks[0].kind in ("=", ":=")]
        defined = {head.key for head in heads if head and not head.indices}
        if cues.DESCRIBES.search(sentence.words):
            described = keys_in(*(chain.sides[0].node for chain in chains if not chain.formula.display))
            self.setting.unread |= dict.fromkeys(described, self.setting.section)
        for fact in facts_in(sentence):
            if fact.subject:
                self._fact(fact, defined)
            elif not fact.denied:
                self.setting.hint(fact.predicate)

    def _fact(self, fact: Fact, being_defined: set[str]) -> None:
        subjects = parse(fact.subject[:500]).sides
        keys = [head.key for head in map(head_of, subjects) if head]
        item = Text.made(f"{fact.subject} {fact.predicate}", fact.origin)
        if fact.denied:
            self._deny(keys, fact.predicate)
        elif _SHAPES.match(fact.predicate):
            if keys or "of" in fact.predicate:
                self.let(item, NoteKind.DECLARATION, *keys)
        elif keys and not set(keys) & (being_defined | self.setting.defined) and fact.predicate not in _LOOSE:
            if not self.let(item, NoteKind.ASSUMPTION, *keys):
                self.setting.hint(fact.predicate.split()[-2:][0] if "ortho" in fact.predicate else fact.predicate)
        elif item.string not in self.setting.spare_items and not any(
            node.kind == "derivative" for node in nodes(*subjects)
        ):
            self.setting.spare_items.append(item.string)
            self.ledger.note(NoteKind.ASSUMPTION, item, reason="used only by a step that needs it")

    def _deny(self, keys: list[str], predicate: str) -> None:
        if predicate == "symmetric":
            self.setting.general.update(keys)
            self.setting.change(lambda scope: _generalise(scope, keys))

    def _forget_stale(self, subjects: list[Node]) -> None:
        """A name that a new section introduces again has lost what the last one said of it."""
        for subject in subjects:
            head = head_of(subject)
            if head and self.setting.is_stale(head.key):
                self.setting.change(lambda scope, subject=subject: scope.forget(subject), head.key)  # type: ignore[misc]

    def let(self, item: Text, kind: NoteKind, *keys: str) -> Note | None:
        try:
            self.setting.change(lambda scope: scope.let(item.string), *keys)
        except SymregError:
            return None
        self.setting.general.difference_update(keys if kind is NoteKind.ASSUMPTION else ())
        known = self.setting.scope.shapes if kind is NoteKind.DECLARATION else {}
        return self.ledger.note(
            kind, item, name=", ".join(keys), shapes={key: known[key] for key in keys if key in known}
        )

    def declare(self, chain: Chain) -> None:
        """A formula such as a, x ∈ ℝⁿ or λ > 0."""
        count = next(place for place, mark in enumerate(chain.marks) if mark.kind != ",") + 1
        subjects = [side.node for side in chain.sides[:count]]
        keys = [head.key for head in map(head_of, subjects) if head]
        is_shape = chain.marks[count - 1].kind == "in"
        if is_shape and (cues.INTRODUCES.search(chain.before) or not chain.before.strip(" ,:and")):
            self._forget_stale(subjects)
        if self._contradicts(Link(chain.marks[-1].kind, chain.sides[-2].node, chain.sides[-1].node)):
            self.setting.unread |= dict.fromkeys(keys, self.setting.section)
            self.ledger.note(NoteKind.PASSED, chain.text, reason="it contradicts what was assumed before")
        elif not self.let(chain.text, NoteKind.DECLARATION if is_shape else NoteKind.ASSUMPTION, *keys):
            self.setting.unread |= dict.fromkeys((key for key in keys if key[0].isupper()), self.setting.section)
            self.ledger.note(NoteKind.PASSED, chain.text, reason="not a shape or an assumption that can be used")

    def _contradicts(self, bound: Link) -> bool:
        """Whether λ < 0 follows λ > 0. With both, no later step could be judged."""
        assumed = self.setting.scope.assumptions
        return any(bound._replace(operator=other) in assumed for other in _EXCLUDED.get(bound.operator, ()))

    def define(self, name: Side, value: Side, reason: str = "") -> Note | None:
        head = head_of(name.node)
        assert head is not None
        replaces = self.setting.scope.is_defined(name.node) and id(name.node) not in self.foreseen
        text = Text.join([name.text, Text.made(" = ", value.text.origins[0]), value.text])
        if not self.bind(name.node, value.node):
            return None
        details = {"name": head.key, "value": self.setting.expression(name.node), "replaces": replaces}
        return self.ledger.note(NoteKind.DEFINITION, text, reason=reason, **details)

    def foresee(self, chain: Chain) -> None:
        name, value = chain.sides[0].node, chain.sides[1].node
        head = head_of(name)
        is_plain = (
            head and head.key not in keys_in(*self.setting.scope.bodies(value)) and not self.is_model(head.key, value)
        )
        if is_plain and keys_in(value) and self.bind(name, value):
            self.foreseen.add(id(name))

    def bind(self, name: Node, value: Node) -> bool:
        head = head_of(name)
        if head is None or value.kind in ("error", "empty"):
            return False
        try:
            self.setting.change(lambda scope: scope.define(name, value), head.key)
        except SymregError:
            return False
        self.homes[head.key] = self.setting.section
        return True

    def statement(self, link: Link) -> Statement | None:
        with suppress(SymregError):
            return self.setting.scope.read(link).claims[0].conclusion
        return None


def _generalise(scope: Scope, keys: list[str]) -> None:
    """Drop what was assumed of these matrices that would make them symmetric."""
    for link in list(scope.assumptions):
        if link.operator in _SYMMETRIC and keys_in(link.lhs) <= set(keys):
            del scope.assumptions[link]
