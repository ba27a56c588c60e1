"""From SymPy expressions to a verdict, or to a loss that can be derived."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from symreg import expr as e
from symreg.errors import LimitError, SymregError
from symreg.expr import SCALAR, Claim, Expr, ShapeError, Statement
from symreg.expr.bridge import SympyReader, UnsupportedError, is_sympy
from symreg.notation import Formula, ReadError, Scope, head_of, parse, read_assumptions
from symreg.verify.judge import judge
from symreg.verify.judgement import Judgement, Verdict
from symreg.verify.proving import prove
from symreg.verify.text import Judged, noting_layout, shapes_clash

_UNREADABLE = (UnsupportedError, ReadError, LimitError)


@dataclass(frozen=True)
class SympyFormula(Formula):
    originals: dict[str, Any] = field(default_factory=dict)  # the user's own symbols, by name


def judge_sympy(lhs: Any, rhs: Any = None, let: Sequence[Any] = (), layout: str | None = None) -> Judged:
    """Two sides of an equation, or one relation. Each item of `let` is a text or a SymPy relation."""
    layout = Scope(layout).layout
    sides = (lhs,) if rhs is None else (lhs, rhs)
    if any(isinstance(side, str) for side in sides):
        raise SymregError("give the whole claim as one text, or both of its sides in SymPy")
    try:
        reader = _reader(sides, let, layout)
    except LimitError as error:
        return Judged((Judgement(Verdict.UNREADABLE, message=str(error)),), {})

    def holds(other: str) -> bool:
        try:
            return prove(_claim(_reader(sides, let, other), sides, let))
        except (ShapeError, *_UNREADABLE):
            return False

    try:
        judgement = judge(_claim(reader, sides, let))
    except _UNREADABLE as error:
        judgement = Judgement(Verdict.UNREADABLE, message=str(error))
    except ShapeError as error:
        judgement = shapes_clash(error)
    if judgement.verdict.is_wrong and reader.has_derivative:
        judgement = noting_layout(judgement, layout, holds)
    return Judged((judgement,), _shapes(reader))


def read_sympy_loss(loss: Any, wrt: Iterable[Any], let: Sequence[Any] = ()) -> SympyFormula:
    """Each of `wrt` is a SymPy symbol or its name."""
    reader = _reader([loss], let, "mixed")
    expr = reader.expression(loss)
    known = dict(reader.names.symbols)
    variables = []
    for unknown in wrt:
        name = reader.names.name(unknown) if hasattr(unknown, "name") else unknown
        variable = known.get(name) or {_key(own): known[own] for own in known}.get(_key(str(name)))
        if variable is None:
            raise SymregError(f"{unknown} is not a symbol of the loss, which holds {', '.join(known) or 'none'}")
        if is_sympy(unknown) and not hasattr(unknown, "label"):
            reader.expression(unknown)  # refuses another shape under the same name
        variables.append(variable)
    assumptions = _assumptions(reader, let)
    return SympyFormula(expr, assumptions, tuple(variables), _shapes(reader), originals=reader.names.originals)


def _reader(roots: Sequence[Any], let: Sequence[Any], layout: str) -> SympyReader:
    return SympyReader(*roots, *(item for item in let if not isinstance(item, str)), lay_out=partial(_laid_out, layout))


def _laid_out(layout: str, derivative: e.Derivative) -> Expr:
    turning = "numerator" if derivative.body.shape == SCALAR else "denominator"
    turned = layout == turning and derivative.variable.shape != SCALAR
    return e.Transpose(derivative, style="silent") if turned else derivative


def _claim(reader: SympyReader, sides: Sequence[Any], let: Sequence[Any]) -> Claim:
    conclusion = reader.relation("=", *sides) if len(sides) == 2 else reader.statement(sides[0])
    return Claim(conclusion, _assumptions(reader, let))


def _shapes(reader: SympyReader) -> dict[str, e.Shape]:
    return {name: symbol.shape for name, symbol in reader.names.symbols.items()}


def _assumptions(reader: SympyReader, let: Sequence[Any]) -> tuple[Statement, ...]:
    stated = reader.statements(item for item in let if not isinstance(item, str))
    if texts := [item for item in let if isinstance(item, str)]:
        symbols = {_key(name): symbol for name, symbol in reader.names.symbols.items()}
        read = read_assumptions(texts, {key: symbol.shape for key, symbol in symbols.items()})
        stated += [_in_symbols(statement, symbols) for statement in read]
    return (*reader.assumptions, *stated)


def _key(name: str) -> str:
    r"""What the text reader calls a SymPy symbol: \theta and θ are theta, and lamda is lambda."""
    sides, marks = parse("lambda" if name == "lamda" else name, words={name} if name.isalpha() else set())
    head = None if marks else head_of(sides[0])
    return head.key if head and not head.indices and not head.params else name


def _in_symbols(statement: Statement, symbols: dict[str, e.Symbol]) -> Statement:
    for name, found in e.symbols(*statement.sides).items():
        if name in symbols and symbols[name].shape != found.shape:
            raise UnsupportedError(f"let makes {name} {found.shape}, but in SymPy it is {symbols[name].shape}")
    renamed = {key: symbol for key, symbol in symbols.items() if key != symbol.name}
    return replace(statement.changed(lambda side: e.substitute(side, renamed)), span=None)
