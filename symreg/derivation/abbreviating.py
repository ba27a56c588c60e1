"""Naming a part that repeats, so that the lines which hold it stay short."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from symreg.derivation.author import Author
from symreg.derivation.script import Line, Script, look_alike
from symreg.derivation.slopes import is_call, is_softmax
from symreg.derivation.steps import GRADIENTS
from symreg.derivation.structure import length, replaced
from symreg.expr import (
    SCALAR,
    Apply,
    At,
    Derivative,
    Expr,
    Inverse,
    Mul,
    Named,
    Sum,
    Symbol,
    children,
    free_indices,
    symbols,
    walk,
)
from symreg.verify.steps import StepKind

_LONG_LINE = 30  # in nodes; a constant part is named only in a line longer than this
_SHORTEST_PART = 5
_MOST_NAMES = 6


def abbreviate(scripts: Sequence[Script], author: Author) -> None:
    """A name is used from the section in which its part first stands twice in one line, after the gradients."""
    names: list[Named] = []
    ends = [place for place, script in enumerate(scripts) if any(line.called in GRADIENTS for line in script.lines)]
    for script in scripts[max(ends, default=len(scripts)) + 1 :]:
        for name in names:
            _write_with(script, name)
        while len(names) < _MOST_NAMES and (part := _repeated_part(script, author)):
            own = next((name for name in author.names if name.value == part), None)
            name = own or _name_for(part, names, author)
            names.append(name)
            _write_with(script, name)
            if not own:
                why = "the predicted probabilities" if _is_probability(part) else "for short"
                why = (
                    "the vector of predicted probabilities"
                    if any(other.name == name.name for other in names[:-1])
                    else why
                )
                place = sum(line.kind is StepKind.DEFINITION and line.lhs in names for line in script.lines)
                script.lines.insert(place, Line(name, name.value, (why,), StepKind.DEFINITION))


def _is_probability(part: Expr) -> bool:
    return is_softmax(part) or is_call(part, "sigmoid")


def _name_for(part: Expr, names: Sequence[Named], author: Author) -> Named:
    """σ(Xw) gets the letter of its entries σ(wᵀxᵢ)."""
    if is_call(part, "sigmoid") and part.shape.is_vector:
        for name in (*names, *author.names):
            if is_call(name.value, "sigmoid") and name.indices and name.shape == SCALAR:
                whole = Named(name.name, part, look=name.look)
                if author.setting.are_entries(name, whole):
                    return whole
    wishes = "pqs" if _is_probability(part) else "mks" if part.shape != SCALAR else "abckm"
    return author.setting.name_for(part, wishes)


def _shown(node: Expr) -> Iterator[Expr]:
    yield node
    for child in node.args if isinstance(node, Named) else children(node):
        yield from _shown(child)


def _repeated_part(script: Script, author: Author) -> Expr | None:
    """The one whose name saves most."""
    savings: dict[Expr, int] = {}
    for line in script.lines:
        if line.kind is StepKind.DEFINITION and not line.lhs.shape.is_square:
            continue
        is_long = length(line.rhs) + (length(line.lhs) if line.kind is StepKind.CONSEQUENCE else 0) > _LONG_LINE
        sides = (line.lhs, line.rhs) if line.kind is StepKind.CONSEQUENCE else (line.rhs,)
        parts = [part for side in sides for part in _shown(side) if _deserves_name(part, author, in_long_line=is_long)]
        for part, count in Counter(parts).items():
            if count > 1:
                savings[part] = savings.get(part, 0) + (count - 1) * length(part)
    return max(savings, key=lambda part: (bool(free_indices(part)), savings[part]), default=None)


def _deserves_name(part: Expr, author: Author, *, in_long_line: bool) -> bool:
    if isinstance(part, Apply | Named) and _is_probability(part):
        argument = children(part)[-1]
        is_of_loss = symbols(part).keys() <= symbols(author.setting.loss).keys()
        return is_of_loss and not isinstance(argument, Symbol | Named) and len(free_indices(part)) < 2
    is_closed = isinstance(part, Inverse | Sum) or (
        isinstance(part, Mul) and part.shape == SCALAR and SCALAR not in (f.shape for f in part.factors)
    )
    if not (in_long_line and is_closed and length(part) >= _SHORTEST_PART) or free_indices(part):
        return False
    has_data_only = symbols(part).keys() <= author.setting.data_names
    return has_data_only and not any(isinstance(node, Derivative | At) for node in walk(part))


def _write_with(script: Script, name: Named) -> None:
    done: dict[int, tuple[Expr, Expr]] = {}

    def change(node: Expr) -> Expr:
        """One new node for one old, since a chain is held together by identity."""
        return done.setdefault(id(node), (node, replaced(node, name.value, name)))[1]

    lines: list[Line] = []
    for old in script.lines:
        line = replace(
            old,
            lhs=change(old.lhs),
            rhs=change(old.rhs),
            why=tuple(change(word) if isinstance(word, Expr) else word for word in old.why),
            before=old.before and old.before.changed(change),
            conditions=tuple(given.changed(change) for given in old.conditions),
        )
        if line.kind is StepKind.REWRITE and line.relation == "=" and look_alike(line.lhs, line.rhs):
            done[id(old.rhs)] = old.rhs, line.lhs
        else:
            lines.append(line)
    script.lines = lines
