"""Writing a derivation down line by line, and then having every line judged."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import starmap, zip_longest
from operator import eq

from symreg.derivation.changes import differences
from symreg.derivation.recalling import formula
from symreg.derivation.rules import CHAIN, Rule
from symreg.derivation.setting import Setting, unenclosed
from symreg.derivation.steps import Section
from symreg.expr import Add, Claim, Expr, Mul, Named, Neg, Operator, Relation, Statement, Symbol, children, filled
from symreg.notation.printing import unicode
from symreg.verify.judgement import Judgement
from symreg.verify.steps import NOT_JUDGED, Prose, Step, StepKind, clause


@dataclass(frozen=True)
class FormulaOf:
    """A rule, cited without its name."""

    rule: Rule


Words = str | Expr | Statement | Rule | FormulaOf


@dataclass(frozen=True)
class Line:
    lhs: Expr
    rhs: Expr
    why: tuple[Words, ...]
    kind: StepKind
    relation: Operator = "="
    conditions: tuple[Statement, ...] = ()
    before: Relation | None = None  # the equation that it follows from
    minor: bool = False  # a brief derivation does it together with the next line
    judged_as: Claim | None = None
    lead: tuple[Words, ...] = ()
    called: str = ""

    @property
    def rules(self) -> list[Rule]:
        return [w.rule if isinstance(w, FormulaOf) else w for w in self.why if isinstance(w, Rule | FormulaOf)]

    @property
    def statement(self) -> Relation:
        return Relation(self.relation, self.lhs, self.rhs)


@dataclass
class Script:
    """The lines of one section."""

    title: Prose
    lines: list[Line] = field(default_factory=list)
    remark: list[Words] = field(default_factory=list)
    _subject: Expr | None = None  # the left side of a chain that has no line yet
    _given: Expr | None = None  # what the subject is by definition
    _lead: tuple[Words, ...] = ()

    def announce(self, *sentence: Words) -> None:
        """Say this before the next line."""
        self._lead += (" ",) * bool(self._lead) + sentence

    def _add(self, line: Line) -> None:
        self.lines.append(replace(line, lead=self._lead) if self._lead else line)
        self._lead = ()

    def call(self, name: str) -> None:
        """Mark the last line as a result."""
        self.lines[-1] = replace(self.lines[-1], called=name)

    def begin(self, subject: Expr, given: Expr | None = None) -> None:
        self._subject, self._given = subject, given

    @property
    def current(self) -> Expr:
        return (self._given or self._subject) if self._subject else self.lines[-1].rhs

    def equals(
        self,
        rhs: Expr,
        *why: Words,
        minor: bool = False,
        relation: Operator = "=",
        conditions: Sequence[Statement] = (),
    ) -> None:
        """Continue the chain, unless that would change nothing."""
        if relation == "=" and look_alike(self.current, rhs):
            return
        rhs = unenclosed(rhs)
        kind = StepKind.CLAIM if self._subject else StepKind.REWRITE
        self._add(Line(self._subject or self.current, rhs, why, kind, relation, tuple(conditions), minor=minor))
        self._subject = None

    def impose(self, derivative: Expr, gradient: Expr, called: str = "") -> None:
        """The equation itself claims nothing. What is judged is that its left side is the derivative."""
        why, identity = ("set ", called or derivative, " to zero"), Claim(Relation("=", derivative, gradient))
        self._add(Line(gradient, filled(0, gradient.shape), why, StepKind.CONDITION, judged_as=identity))

    def require(self, condition: Relation, *why: Words, judged_as: Claim | None = None) -> None:
        lhs, rhs = condition.sides
        self._add(Line(unenclosed(lhs), rhs, why, StepKind.CONDITION, condition.operator, judged_as=judged_as))

    def follows(
        self,
        lhs: Expr,
        rhs: Expr,
        *why: Words,
        minor: bool = False,
        conditions: Sequence[Statement] = (),
        using: Sequence[Statement] = (),
    ) -> None:
        """Go on from the last equation, and from those in `using`, unless that would change nothing."""
        last = next(line for line in reversed(self.lines) if line.kind is not StepKind.DEFINITION)
        if not (look_alike(last.lhs, lhs) and look_alike(last.rhs, rhs)):
            claim = Claim(Relation("=", lhs, rhs), premises=(last.statement, *using)) if using else None
            lhs, rhs = unenclosed(lhs), unenclosed(rhs)
            self._add(Line(lhs, rhs, why, StepKind.CONSEQUENCE, "=", tuple(conditions), last.statement, minor, claim))

    def put_in(
        self, old: Expr, new: Expr, values: Sequence[Statement], *why: Words, conditions: Sequence[Statement]
    ) -> None:
        """The last equation with `new` for its side `old`. What is judged is that, given these values, both agree."""
        last, same = self.lines[-1].statement, Claim(Relation("=", old, new), premises=tuple(values))
        lhs, rhs = (new, last.rhs) if last.lhs is old else (last.lhs, new)
        if new != old:
            self._add(Line(lhs, rhs, why, StepKind.CONSEQUENCE, "=", tuple(conditions), last, judged_as=same))

    def rename(self, lhs: Expr) -> None:
        """The last line with another name on its left."""
        self.lines[-1] = replace(self.lines[-1], lhs=lhs)

    @property
    def conditions(self) -> tuple[Statement, ...]:
        return tuple(dict.fromkeys(given for line in self.lines for given in line.conditions))

    def define(self, name: Named, *why: Words, shown: Expr | None = None) -> None:
        """`shown` is another way to write its value, which the next line has to prove equal to it."""
        self._add(Line(name, unenclosed(shown or name.value), why, StepKind.DEFINITION))
        self._subject = None

    def update(self, variable: Expr, value: Expr, *why: Words) -> None:
        self._add(Line(variable, value, why, StepKind.UPDATE))

    def say(self, *sentence: Words) -> None:
        self.remark += [" "] * bool(self.remark) + list(sentence)

    def claims(self, setting: Setting, *, brief: bool) -> Iterator[tuple[Line, Claim | None]]:
        """A condition holds from the line that first needs it to the end of the section."""
        assumptions = setting.assumptions
        for line in _merged(self.lines) if brief else self.lines:
            assumptions += line.conditions
            is_claim = line.judged_as or line.kind not in (StepKind.DEFINITION, StepKind.UPDATE, StepKind.CONDITION)
            claim = line.judged_as or Claim(line.statement, premises=(line.before,) if line.before else ())
            yield line, replace(claim, assumptions=assumptions) if is_claim else None

    def judged(
        self, setting: Setting, lines: Iterable[tuple[Line, Claim | None]], judgements: Iterator[Judgement]
    ) -> Section:
        """`lines` are its `claims`, and `judgements` goes on with one for each claim among them."""
        steps = [_step(line, setting, next(judgements) if claim else NOT_JUDGED) for line, claim in lines]
        is_sound = not any(step.verdict.is_wrong for step in steps)
        return Section(self.title, tuple(steps), _prose(self.remark, setting) if is_sound else ())


def listed(items: Iterable[Words | tuple[Words, ...]], between: str = ", ", last: str = " and ") -> list[Words]:
    """a, b and c"""
    each = [item if isinstance(item, tuple) else (item,) for item in dict.fromkeys(items)]
    gaps = ["", *[between] * (len(each) - 2), last]
    return [word for gap, item in zip(gaps, each, strict=False) for word in (gap, *item) if word != ""]


def provided(conditions: Sequence[Statement]) -> list[Words]:
    return [", if ", *listed(map(clause, conditions))] if conditions else []


def cited(facts: Iterable[Rule]) -> list[Words]:
    """Formulas are given for at most two rules, and not for a linear one beside another."""
    used = list(dict.fromkeys(facts))
    shown = [rule for rule in used if rule.shown]
    given = ([rule for rule in shown if "linear" not in rule.name] or shown)[-2:]
    if CHAIN in used and given and len(used) == len(shown) + 1:
        return [CHAIN, ", with ", *listed(map(FormulaOf, given))]
    return listed((rule if rule in given or not rule.shown else rule.name for rule in used), "; ", "; ")


def look_alike(first: Expr, second: Expr) -> bool:
    """Printing is the slow test, and is needed only where the two differ in nothing but grouping."""
    if first == second:
        return True
    return all(starmap(eq, zip_longest(_leaves(first), _leaves(second)))) and unicode(first) == unicode(second)


def _leaves(root: Expr) -> Iterator[str]:
    stack = [root]
    while stack:
        if isinstance(node := stack.pop(), Symbol | Named):
            yield node.name
        else:
            yield from [type(node).__name__] * (type(node) not in (Add, Mul, Neg))
            stack += children(node)[::-1]


def _merged(lines: Sequence[Line]) -> Iterator[Line]:
    """Each run of minor lines joined to the line that ends it."""
    run: list[Line] = []
    for line, following in zip_longest(lines, lines[1:]):
        run.append(line)
        is_chain = line.kind in (StepKind.CLAIM, StepKind.REWRITE)
        next_kind = StepKind.REWRITE if is_chain else StepKind.CONSEQUENCE
        if line.minor and following and following.kind is next_kind and following.relation == "=":
            continue
        if len(run) > 1:
            reasons = (tuple(word.name if isinstance(word, Rule) else word for word in part.why) for part in run)
            line = replace(
                line,
                lhs=run[0].lhs if is_chain else line.lhs,
                kind=run[0].kind,
                why=tuple(listed(reasons, "; ", "; ")),
                conditions=tuple(condition for part in run for condition in part.conditions),
                before=run[0].before,
                lead=tuple(word for part in run for word in part.lead),
            )
        yield line
        run = []


def _step(line: Line, setting: Setting, judgement: Judgement) -> Step:
    why, changed = _prose(line.why, setting), _highlights(line) if judgement.claim else ()
    said = _prose(line.lead, setting)
    return Step(
        line.statement,
        why,
        line.kind,
        judgement,
        changed=changed,
        conditions=line.conditions,
        lead=said,
        called=line.called,
    )


def _prose(words: Iterable[Words], setting: Setting) -> Prose:
    parts: list[str | Expr | Statement] = []
    for word in words:
        for part in _citation(word, setting) if isinstance(word, Rule | FormulaOf) else [word]:
            if isinstance(part, str) and parts and isinstance(parts[-1], str):
                parts[-1] += part
            else:
                parts.append(unenclosed(part) if isinstance(part, Add) else part)
    return tuple(parts)


def _citation(cited: Rule | FormulaOf, setting: Setting) -> Prose:
    if isinstance(cited, FormulaOf):
        return (formula(cited.rule, setting),)
    return (f"{cited.name}: ", formula(cited, setting)) if cited.shown else (cited.name,)


def _highlights(line: Line) -> tuple[Expr, ...]:
    if line.before:
        return (*differences(line.before.lhs, line.lhs), *differences(line.before.rhs, line.rhs))
    before = line.lhs.value if isinstance(line.lhs, Named) and line.kind is StepKind.CLAIM else line.lhs
    return differences(before, line.rhs) if line.kind is not StepKind.CONDITION and line.relation == "=" else ()
