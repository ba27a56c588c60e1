"""Reading one claim or one expression, with its let items."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise

from symreg import expr as ex
from symreg.errors import LimitError
from symreg.expr import ONE, Expr, Look, Named, Shape, Statement, Symbol, walk
from symreg.notation import optima, tree
from symreg.notation.items import MAX_PROSE, restrict, shaped
from symreg.notation.knowledge import Declared, name_in
from symreg.notation.meaning.attempt import Attempt
from symreg.notation.names import Reference, head_of
from symreg.notation.quantifiers import quantified
from symreg.notation.ranges import comparison, is_index
from symreg.notation.rows import parse
from symreg.notation.scope import Reading, Scope, Step
from symreg.notation.syntax import Link, Mark, Node, ReadError, Row, choices_in
from symreg.notation.tokens import check_typed, tokenize
from symreg.notation.vocabulary import PROPERTIES

Items = str | Iterable[str]

MAX_RELATIONS = 100

_ARROWS = ("=>", "<=>", "<==")
_CONDITION = re.compile(
    r"(?:[\s,]|\\q?quad|\\text\{\s?)(?:where|if|when|given|provided|assuming|for(?: all| any| every)?)\b\s*\}?"
    r"|\\forall\b|∀"
)
_ONLY_NAMES = re.compile(r"[\s$]*+\\?\w+(?:\s*+,\s*+\w)*+[\s$.]*")
_EQUATION_NUMBER = re.compile(r"(?:\\q?quad ?|  )\(\d{1,2}\) ?$")
_HAS_WORDS = re.compile(r"\\text|\\mbox")
_ONLY_IN_CLAIMS: dict[type[Expr], str] = {
    ex.Triangle: "an order between indices",
    ex.Count: "an index as a number",
    ex.WholePower: "a matrix to the power of a letter",
    ex.Call: "an unknown function",
    ex.Expectation: "an expectation",
    ex.Integral: "an integral",
}


@dataclass(frozen=True)
class Formula:
    expr: Expr
    assumptions: tuple[Statement, ...]
    variables: tuple[Symbol, ...]
    shapes: dict[str, Shape]
    name: Named | None = None  # the J(w) of "J(w) = …"


def read_claim(text: str, let: Items = (), layout: str | None = None) -> Reading:
    """One claim for each link of a chain and each direction of an arrow."""
    scope = Scope(layout, is_closed=True)
    scope.let_all(let)
    return scope.read_steps(steps_of(text, scope))


def steps_of(text: str, scope: Scope) -> list[Step]:
    """The steps that `text` claims. A condition after "where" or "if" goes to the scope."""
    check_typed(text)
    text = _EQUATION_NUMBER.sub("", text)
    if len(text) < MAX_PROSE and (found := quantified(text, 0)).statement.strip() not in ("", text.strip()):
        restrict(scope, found.clauses)
        if found.rest:
            scope.let(text[found.rest :])
        text = found.statement
    if condition := next((each for each in _CONDITION.finditer(text) if not _is_in_cases(text, each.start())), None):
        text, item = text[: condition.start()].rstrip().removesuffix("\\text{"), text[condition.end() :]
        if not _ONLY_NAMES.fullmatch(item):
            scope.let(item)
    row = parse(text, words=scope.words, is_claim=True)
    for token in tokenize(text, words=scope.words, is_claim=True) if _HAS_WORDS.search(text) else ():
        if token.kind == "prose" and not _is_in_cases(text, token.start):
            scope.caveats[f'the words "{token.text}" were not read'] = None
    marks = row.marks
    for side in row.sides:
        if type(side) is tree.Unparsed:
            raise ReadError(side.text, side.span)
    for side, mark in zip(row.sides, marks, strict=False):
        if mark.kind in PROPERTIES:
            shaped(scope, Link(mark.kind, side))
    if len(marks) > MAX_RELATIONS:
        raise LimitError(f"a claim may have at most {MAX_RELATIONS} relations")
    if not marks:
        raise ReadError("there is nothing to check: a claim needs = or another relation", (0, len(text)))
    steps = _steps(row)
    if len(steps) == 1:
        steps = [_with_conditions_assumed(steps[0], scope)]
    if len(steps) > 1 and not steps[0].premises and optima.names_optimum(scope, steps[0].conclusion):
        del steps[0]
    return [part for step in steps for part in _spelled_out(step, scope)]


def _is_in_cases(text: str, place: int) -> bool:
    return text.count("\\begin", 0, place) > text.count("\\end", 0, place)


def _with_conditions_assumed(step: Step, scope: Scope) -> Step:
    """The premise i ≠ j says which entries the conclusion is about."""
    conditions = [link for link in step.premises if comparison(*link) and is_index(link.lhs)]
    for link in conditions:
        scope.assume(link)
    return step._replace(premises=tuple(link for link in step.premises if link not in conditions))


def _spelled_out(step: Step, scope: Scope) -> list[Step]:
    if any(map(choices_in, step.conclusion[1:])):
        return [step._replace(fault="this is false, whichever way the ± is meant")]
    if not optima.is_optimum(step.conclusion):
        return [step]
    return [Step(link, step.premises, fault) for link, fault in optima.claimed(scope, step.conclusion)]


def _steps(row: Row) -> list[Step]:
    groups: list[list[Link]] = [[]]
    arrows: list[Mark] = []
    for (lhs, rhs), mark in zip(pairwise(row.sides), row.marks, strict=True):
        if mark.kind in _ARROWS:
            groups.append([])
            arrows.append(mark)
        elif mark.kind != ",":
            groups[-1].append(Link(mark.kind, lhs, rhs))
    related = {id(side) for group in groups for link in group for side in link[1:]}
    for side in row.sides:
        if id(side) not in related:
            raise ReadError("this part is not in an equation or an inequality", side.span)
    if not arrows:
        return [Step(link) for link in groups[0]]
    steps = []
    for (before, after), arrow in zip(pairwise(groups), arrows, strict=True):
        if arrow.kind != "<==":
            steps += [Step(link, tuple(before)) for link in after]
        if arrow.kind != "=>":
            steps += [Step(link, tuple(after)) for link in before]
    return steps


def read_expression(text: str, let: Items = (), wrt: Items = (), subject_to: Iterable[str] = ()) -> Formula:
    """An expression, or `J(w) = …`, with the unknowns `wrt` that it will be differentiated by.

    Each of `subject_to` is assumed, even one such as b = Ax that as a let item would be a definition.
    """
    scope = Scope(is_closed=True)
    scope.let_all(let)
    wanted = [wrt] if isinstance(wrt, str) else list(wrt)
    scope.words.update(word for each in wanted for word in re.findall(r"(?<![\\\w])[a-z]{3,}(?<!hat)(?<!bar)\b", each))
    variables = [side for each in wanted for side in parse(each, -len(each) - 1, scope.words).sides]
    head, body = _head_and_body(text, scope)
    for variable in variables:
        if head_of(variable) is None or name_in(variable).indices:
            raise ReadError(f"{', '.join(wanted)}: only a name can be an unknown")
    scope.sought = {name_in(variable).key for variable in variables}
    scope.apart |= scope.sought
    for constraint in subject_to:
        _constrain(scope, constraint)
    params = list(found.params) if head and (found := head_of(head)) else []

    def job(attempt: Attempt) -> Callable[[], list[Expr]]:
        terms = [attempt.term(body)]
        attempt.axes.clashes += not terms[0].is_scalar
        attempt.strain += 2 * (not terms[0].is_scalar)
        for variable in variables:
            if name_in(variable).key not in attempt.uses:
                raise ReadError(f"{name_in(variable).key} is not an unknown of this expression", (0, len(text)))
        terms += map(attempt.term, (*variables, *params))
        return lambda: [term.expr for term in terms]

    _, attempt, ((expr, *others), assumptions) = scope.solve([body, *variables], job)
    for part in walk(expr):
        function = part.function if isinstance(part, ex.Apply) else ""
        is_special = function in ex.SPECIAL_FUNCTIONS
        if function == "loggamma" and not scope.sought & ex.symbols(part).keys():
            continue  # the factorial of a count, in a likelihood
        if what := "an indicator, or a factorial of an unknown," if is_special else _ONLY_IN_CLAIMS.get(type(part)):
            raise ReadError(f"{what} can be checked in a claim, but not used in a loss", part.span or body.span)
    symbols = tuple(
        replace(other, look=attempt.unknowns[other.name].look)
        for other in others[: len(variables)]
        if isinstance(other, Symbol)
    )
    name = name_in(head.args[0] if params else head) if head else None
    named = name and Named(name.key, expr, tuple(others[len(variables) :]), look=name.look)
    return Formula(expr, assumptions, symbols, scope.shapes_in(attempt), named)


def _constrain(scope: Scope, text: str) -> None:
    known = dict(scope.definitions), len(scope.assumptions)
    sides, marks = parse(text, -len(text) - 1, scope.words) if text.count("=") == 1 else ([], [])
    if [mark.kind for mark in marks] == ["="] and head_of(sides[0]):
        scope.assume(Link("=", *sides))
    else:
        scope.let(text)
    added = list(scope.assumptions)[known[1] :]
    if scope.definitions != known[0] or not all(scope.sought & scope.mentions(link.lhs, link.rhs) for link in added):
        raise ReadError(f'"{text}" is no equation or bound on an unknown: give it as a let item')


def _head_and_body(text: str, scope: Scope) -> tuple[Node | None, Node]:
    check_typed(text)
    words = scope.words | set(re.findall(r"^\s*+([A-Za-z]{2,}+)\s*+(?:\([^()]*\))?\s*:?=", text))
    sides, marks = parse(text, words=words)
    for side in sides:
        if type(side) is tree.Unparsed:
            raise ReadError(side.text, side.span)
    body = sides[-1].args[0] if type(sides[-1]) in (tree.ArgMin, tree.Min) else sides[-1]
    if len(marks) > 1 or (marks and (marks[0].kind not in ("=", ":=") or head_of(sides[0]) is None)):
        raise ReadError("an expression was expected, or a name and its definition", marks[-1].span)
    if type(body) is tree.Empty:
        raise ReadError("an expression was expected", body.span)
    return sides[0] if marks and body is sides[-1] else None, body


def read_assumptions(let: Items, shapes: Mapping[str, Shape]) -> tuple[Statement, ...]:
    """Let items about names whose shapes are known from elsewhere. A definition is read as an equation."""
    scope = Scope(is_closed=True)
    for key, shape in shapes.items():
        scope.declare(Reference(key, Look(key)), Declared(*shape))
    scope.let_all(let)
    for key, given in shapes.items():
        rows, cols, _ = scope.declared[key]
        if (rows == ONE, cols == ONE) != (given.rows == ONE, given.cols == ONE):
            raise ReadError(f"{key} is {given} in the expressions, but a let item gives it another shape")
        scope.declared[key] = Declared(*given)
    for key in shapes.keys() & scope.definitions.keys():
        definition = scope.definitions.pop(key)
        scope.assume(Link("=", definition.head, definition.body))
    return scope.solve([], lambda attempt: lambda: None)[2][1]
