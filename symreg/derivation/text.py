"""A derivation as lines of Unicode text."""

from collections.abc import Callable, Iterator
from itertools import groupby

from symreg.derivation.steps import Derivation, Section, has_free_sizes
from symreg.derivation.vectorising import matrix_of_row
from symreg.expr import Add, Entry, Expr, Inverse, Named, Relation, Symbol, Transpose, symbols, walk
from symreg.notation.printing import Declaration, unicode, width
from symreg.notation.printing.statements import RELATIONS
from symreg.verify.judgement import Verdict
from symreg.verify.steps import Step, StepKind, plain

_MAX_INDENT = 16  # a chain lines up under its first equals sign, unless that is further to the right
_GAP = 3
_MIN_MARGIN = 10

Fit = Callable[[str], str]  # to the characters that the screen has
Paint = Callable[[str, str], str]  # a text in the colour of a verdict


def lines(derivation: Derivation, columns: int, fit: Fit, paint: Paint) -> Iterator[str]:
    """A reason stands beside its formula where `columns` allows, and else below it."""
    yield fit(unicode(Relation("=", derivation.stated, derivation.stated.value)))
    givens = [unicode(Declaration(symbol)) for symbol in _declared(derivation)]
    givens += _meanings(derivation.stated.value)
    givens += map(unicode, derivation.assumptions)
    if givens:
        yield fit(f"where {', '.join(givens)}")
    if derivation.constraints:
        yield fit(f"subject to {', '.join(map(unicode, derivation.constraints))}")
    for count, section in enumerate(derivation.sections, start=1):
        yield from ("", fit(f"{count}. {plain(section.title)}"))
        yield from _section(section, columns, fit, paint)
    if example := derivation.example:
        yield from ("", fit(f"{len(derivation.sections) + 1}. {plain(example.title)}"))
        yield fit(f"   {plain(example.setting)}")
        margin = max(width(plain(label)) for label, _ in example.values)
        for label, value in example.values:
            yield fit(f"   {plain(label)}{' ' * (margin - width(plain(label)))}  {value}")
        yield fit(f"   {plain(example.remark)}")
    yield from ("", _summary(derivation))
    for matrix in _maybe_symmetric(derivation):
        name, kind = unicode(matrix), "positive definite" if Inverse(matrix) in walk(derivation.loss) else "symmetric"
        yield fit(f'{name} is not assumed to be {kind}. If it is, let "{name} {kind}".')


def _maybe_symmetric(derivation: Derivation) -> list[Symbol]:
    """Square matrices that the loss never transposes, but its gradient does."""

    def transposed(*roots: Expr) -> set[Expr]:
        flipped = [node.arg for node in walk(*roots) if isinstance(node, Transpose)]
        return {node.arg if isinstance(node, Inverse) else node for node in flipped}

    sums = [node for node in walk(*derivation.gradients) if isinstance(node, Add) and node.shape.is_square]
    new = transposed(*sums) - transposed(derivation.loss)
    return [symbol for symbol in _declared(derivation) if symbol.shape.is_square and symbol in new]


def _declared(derivation: Derivation) -> list[Symbol]:
    sides = (side for constraint in derivation.constraints for side in constraint.sides)
    return [symbol for symbol in symbols(derivation.loss, *sides).values() if not symbol.shape.is_scalar]


def _meanings(loss: Expr) -> list[str]:
    """What the names in the loss stand for. A name with arguments, such as softmax(z), speaks for itself."""
    names = {node.name: node for node in walk(loss) if isinstance(node, Named) and not node.args}
    return [
        f"{unicode(name)} the rows of {unicode(matrix)}"
        if (matrix := matrix_of_row(name))
        else unicode(Relation("=", name, name.value))
        for name in names.values()
        if not (isinstance(name.value, Entry) and name.shape.is_scalar)
    ]


def _section(section: Section, columns: int, fit: Fit, paint: Paint) -> Iterator[str]:
    formulas = list(map(fit, _formulas(section.steps)))
    notes = [fit(f"[{step.label}] {step.reason}" if step.label else step.reason) for step in section.steps]
    margin = max((size for size in map(width, formulas) if size <= columns // 2), default=_MIN_MARGIN) + _GAP
    for step, formula, note in zip(section.steps, formulas, notes, strict=True):
        room = columns - width(note)
        if step.lead:
            yield fit(f"   {plain(step.lead)}")
        if step.verdict == step.label:
            note = note.replace(step.verdict, paint(step.verdict, step.verdict), 1)
        if width(formula) < margin <= room:
            yield formula + " " * (margin - width(formula)) + note
        else:
            yield from (formula, " " * max(min(margin, room), _MIN_MARGIN) + note)
    if section.remark:
        yield fit(f"   {plain(section.remark)}")


def _formulas(steps: tuple[Step, ...]) -> Iterator[str]:
    indent = 0
    for step in steps:
        sign = "←" if step.kind is StepKind.UPDATE else RELATIONS[step.relation]
        if step.kind is StepKind.REWRITE:
            start = " " * indent
        else:
            start = f"{'⟹ ' if step.kind is StepKind.CONSEQUENCE else ''}{unicode(step.lhs)} "
            indent = width(start) if width(start) <= _MAX_INDENT else 2
        yield f"   {start}{sign} {unicode(step.rhs)}"


def _summary(derivation: Derivation) -> str:
    verdicts = sorted((step.verdict for step in derivation.steps if step.claim), key=list(Verdict).index)
    if derivation.verdict is Verdict.PROVED:
        return f"Every step is proved{', for all dimensions' * has_free_sizes(derivation.steps)}."
    counts = (f"{len(list(group))} {verdict}" for verdict, group in groupby(verdicts))
    return f"Of {len(verdicts)} steps: {', '.join(counts)}."
