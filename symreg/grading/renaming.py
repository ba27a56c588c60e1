"""A question in the student's own names: θ for the unknown w, or m for the size n.

Every given and the goal are renamed alike, so it is still the question that was set.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import lru_cache

from symreg.documents.steps import Note, Report, Step
from symreg.errors import SymregError
from symreg.expr import symbols
from symreg.grading.problem import Question
from symreg.notation import Node, head_of, nodes, parse, tree
from symreg.notation.tokens import tokenize
from symreg.notation.vocabulary import SPELLED, SUPERSCRIPTS
from symreg.verify.judgement import Verdict

Entries = Sequence[Step | Note]
_COUNTS = frozenset("nmN")
_RAISED = re.compile(f"[{''.join(SUPERSCRIPTS)}]+")


def in_own_names(question: Question, read: Callable[[Question], tuple[Report, Entries]]) -> Question:
    """`read` gives the submission as checked under a question's givens, and the lines that answer it."""
    question = _renamed(question, _own_unknown(question, *read(question)))
    resized = _renamed(question, _own_sizes(question, *read(question)))
    # X ∈ ℝ^{d×n} may also be meant as the transpose of the given X, and then nothing is wrong but our reading.
    is_clash = any(isinstance(entry, Step) and entry.verdict is Verdict.ILL_FORMED for entry in read(resized)[1])
    return question if is_clash else resized


def _own_unknown(question: Question, report: Report, own: Entries) -> dict[str, str]:
    """The one new letter that the student differentiates by or gives to the loss, if ours is never written."""
    unknowns = {variable.name for variable in question.variables}
    if len(unknowns) != 1 or any(name in unknowns for name in _names(entry.text for entry in own)):
        return {}
    taken = set(_names(question.texts))
    for entries in (own, report.entries):
        heads = (head_of(node) for entry in entries for node in _variables(entry.text, taken))
        if letters := {head.base for head in heads if head} - taken:
            return {unknowns.pop(): letters.pop()} if len(letters) == 1 else {}
    return {}


def _variables(text: str, functions: set[str]) -> Iterator[Node]:
    for node in _nodes(text):
        if type(node) is tree.Derivative:
            yield from node.args[1:]
        elif (head := head_of(node)) and head.key in functions:
            yield from head.params


def _own_sizes(question: Question, report: Report, own: Entries) -> dict[str, str]:
    """What the student's declarations call our sizes. Empty unless the names match one to one."""
    given = symbols(*question.goal.expressions)
    names = {name: name for symbol in given.values() for size in symbol.shape for name in size.names}
    end = max((at for at, entry in enumerate(report.entries) if own and entry is own[-1]), default=0)
    declared = {name: shape for e in report.entries[:end] if isinstance(e, Note) for name, shape in e.shapes.items()}
    for name in sorted(declared.keys() & given.keys()):
        for ours, theirs in zip(given[name].shape, declared[name], strict=True):
            if len(ours.names) == len(theirs.names) == 1:
                names.update(zip(ours.names, theirs.names, strict=True))
    changed = {old: new for old, new in names.items() if old != new} or _own_count(names.keys(), own)
    names |= changed
    if not changed or len(set(names.values())) < len(names):
        return {}
    dropped, added = names.keys() - names.values(), set(names.values()) - names.keys()
    is_mixed = dropped & set(_names(entry.text for entry in own)) or added & set(_names(question.texts))
    return {} if is_mixed else changed


def _own_count(sizes: Set[str], own: Entries) -> dict[str, str]:
    """People write 1/m or ∑ up to N for our n without declaring anything. Only a line that fails is read so."""
    failing = [entry for entry in own if isinstance(entry, Step) and not entry.holds]
    defined = {entry.name for entry in own if isinstance(entry, Note) and entry.value}
    ours, theirs = sizes & _COUNTS, _COUNTS.intersection(_names(step.text for step in failing)) - sizes - defined
    return dict(zip(ours, theirs, strict=True)) if len(ours) == len(theirs) == 1 else {}


def _renamed(question: Question, names: Mapping[str, str]) -> Question:
    if names:
        with suppress(SymregError):  # the question stays as it was set, and a person will look
            return question.restated(lambda text: _with_names(text, names))
    return question


def _with_names(text: str, names: Mapping[str, str]) -> str:
    # The letters of ℝⁿˣᵈ have no places of their own.
    text = _RAISED.sub(lambda raised: f"^{{{''.join(map(SUPERSCRIPTS.__getitem__, raised[0]))}}}", text)
    has_differentials = any(type(node) is tree.Derivative and node.text == "d" for node in _nodes(text))
    for token in reversed(tokenize(text)):
        if token.kind == "name" and (name := names.get(token.text)) and not (has_differentials and token.text == "d"):
            spelling = f"\\{name}" if name in SPELLED else name
            text = f"{text[: token.start]} {spelling} {text[token.end :]}"
    return text


def _names(texts: Iterable[str]) -> Iterator[str]:
    return (node.text for text in texts for node in _nodes(text) if type(node) is tree.Name)


@lru_cache(maxsize=4096)
def _nodes(text: str) -> Sequence[Node]:
    try:
        return tuple(nodes(*parse(text).sides))
    except SymregError:
        return ()
