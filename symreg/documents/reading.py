"""Going through a document's chains in order, and deciding what each sign in them does."""

import re
from collections import deque
from dataclasses import dataclass, replace

from symreg.documents import cues
from symreg.documents.chains import Chain, Side
from symreg.documents.conditions import ZERO, Gradient, Thread
from symreg.documents.equations import Equations
from symreg.documents.fairness import Bench, Slip, holds, is_near_miss, unreadable
from symreg.documents.givens import Givens, Loss
from symreg.documents.objectives import OPTIMA, same_optimum, slope
from symreg.documents.setting import has_derivative, keys_in
from symreg.documents.steps import Note, NoteKind, Step, StepKind
from symreg.documents.text import Text
from symreg.notation.names import Head, head_of
from symreg.notation.syntax import Link, Mark, Node, factors_of, is_zero, nodes, unwrapped
from symreg.verify.judgement import Judgement, Mistake, Verdict

_REVERSED = {
    "<": ">",
    "<=": ">=",
    ">": "<",
    ">=": "<=",
    "succ": "prec",
    "succeq": "preceq",
    "prec": "succ",
    "preceq": "succeq",
}
_SIGNS = {
    "<=": r"\le",
    ">=": r"\ge",
    "!=": r"\ne",
    **{name: "\\" + name for name in ("succ", "succeq", "prec", "preceq")},
}


@dataclass(eq=False)
class Run:
    """A chain as far as it has been read. A row that starts with = takes it further."""

    head: Side
    last: Side
    number: int
    display: bool
    entry: Step | Note | None = None
    sound: Side | None = None  # the last side before a wrong or unread one
    slip: Slip | None = None
    variable: Node | None = None  # what its head is a derivative by
    thread: Thread | None = None  # if it is an equation, the condition that it belongs to
    names: Node | None = None  # the name that it defines
    is_zero: bool = False  # it has been set to zero

    @property
    def is_new(self) -> bool:
        return self.last is self.head


class Reader:
    def __init__(self, bench: Bench, givens: Givens) -> None:
        self.bench = bench
        self.givens = givens
        self.equations = Equations(bench, givens)
        self.setting, self.ledger = givens.setting, givens.ledger
        self._runs: deque[Run] = deque(maxlen=3)
        self._linked: Thread | None = None

    def hear(self, words: str) -> None:
        if cues.SETS_TO_ZERO.search(words):
            self.equations.conditions.is_announced = True

    def skip(self, chain: Chain) -> None:
        """Nothing is judged, but the next row may go on from here."""
        self.ledger.note(NoteKind.PASSED, chain.text, reason="a comment says to skip it")
        if chain.continues and self._runs:
            run = self._runs[-1]
            run.sound, run.last = run.sound or run.last, chain.sides[-1]
        elif chain.formula.display and not chain.continues:
            self._runs.append(Run(chain.sides[0], chain.sides[-1], self.ledger.new_chain(), True, sound=chain.sides[0]))

    def read(self, chain: Chain, aside: bool = False) -> None:
        if is_declaration(chain, self.setting.defined):
            self.givens.declare(chain)
            return
        if not chain.marks or all(mark.kind == "," for mark in chain.marks):
            self._mention(chain)
            return
        run = self._run_of(chain)
        self._linked = None
        for mark, side in zip(chain.marks, chain.sides[1:], strict=True):
            if mark.kind in ("in", ",") or side.node.kind == "empty":
                break
            self._link(run, mark, side, chain)
        self.givens.used |= keys_in(*(side.node for side in chain.sides))
        if not (aside or chain.formula.aside):
            self.equations.last = self._linked or run.thread
            if run in self._runs:
                self._runs.remove(run)
            self._runs.append(run)

    def _mention(self, chain: Chain) -> None:
        side = chain.sides[0]
        head, losses = head_of(side.node), self.equations.losses
        if side.node.kind in OPTIMA:
            self._objective(side)
        elif (
            head
            and head.params
            and losses
            and not self.setting.scope.is_defined(side.node)
            and head_of(losses[0].node) is None
        ):
            if re.search(r"(?i)\b(?:call|denot|name|writ)", chain.before):
                self.givens.define(side, Side(losses[0].node, losses[0].text), "the objective before it")
        elif re.search(r"(?i)mi[sz]e\W*$|(?:loss|cost|objective|function) ?(?:is)?\W*$", chain.before) and not head:
            self.equations.add_loss(Loss(side.node, (), side.text))
        if chain.formula.display and not chain.formula.aside and not chain.continues:
            self._runs.append(self._start(side, chain))
            self.ledger.note(NoteKind.PASSED, chain.text, reason="it states nothing by itself")

    def _objective(self, side: Side) -> None:
        body, *variables = side.node.args
        self.equations.add_loss(Loss(body, tuple(variables), side.text))
        self.equations.conditions.unknowns |= {part.text for part in nodes(*variables) if part.kind == "name"}
        if len(variables) == 1:
            self.setting.scope.variable = variables[0]

    def _start(self, head: Side, chain: Chain) -> Run:
        return Run(head, head, self.ledger.new_chain(), chain.formula.display)

    def _run_of(self, chain: Chain) -> Run:
        """The run that a chain goes on with, or a new one."""
        first, runs = chain.sides[0], list(reversed(self._runs))
        if not chain.continues:
            is_repeated = bool(runs) and runs[0].head.node == first.node and not runs[0].is_new and not runs[0].thread
            if (
                is_repeated
                and chain.marks[0].kind == "="
                and runs[0].sound
                and (chain.formula.stacked or has_derivative(first.node))
            ):
                return runs[0]
            return self._start(first, chain)
        if chain.formula.display and not chain.formula.stacked:  # a formula in the words between is a reason
            runs.sort(key=lambda run: not run.display)
            for run in runs if runs[1:] else []:
                if holds(self.bench.plainly(Link("=", run.last.node, chain.sides[1].node))):
                    return run
        if runs and not (chain.formula.aside and not chain.formula.display):
            return runs[0]
        return self._start(
            Side(Node("error", "nothing stands before this sign", span=first.node.span), chain.text[:0]), chain
        )

    def _link(self, run: Run, mark: Mark, side: Side, chain: Chain) -> None:
        if mark.kind in _REVERSED or mark.kind == "!=":
            self._bound(run, mark, side, chain)
        elif mark.kind in ("approx", "<-"):
            self._pass(run, chain, "an approximation or a distribution" if mark.kind == "approx" else "an update")
        elif run.is_new and (head := head_of(run.head.node)) and self._names(run, head, mark, side, chain):
            pass
        elif not self._optimum(run, side, chain) and not self._names_after(run, mark, side):
            self._equality(run, mark, side, chain)
        if run.is_zero and is_zero(side.node):
            return
        run.last = side
        self._keep_up(run)

    def _pass(self, run: Run, chain: Chain, reason: str) -> None:
        run.entry = self.ledger.note(NoteKind.PASSED, chain.text, reason=reason)
        run.head = Side(Node("empty"), run.head.text)
        run.variable = run.thread = run.names = run.sound = None

    def _keep_up(self, run: Run) -> None:
        """Remember the latest form of what the run is about."""
        value, equations = run.last.node, self.equations
        if run.variable is None and run.entry and run.head.node.kind != "empty":
            run.variable = self._variable(run.head.node) or (self._variable(value) if run.names else None)
        if run.variable and not run.is_zero:
            body = next((node.args[0] for node in nodes(run.head.node) if node.kind == "derivative"), run.head.node)
            whole = self._is_whole(body, run.variable)
            if whole is not None:
                equations.conditions.record(
                    Gradient(run.head.node, value, run.last.text, run.variable, run.entry, whole)
                )
        if run.slip and run.slip in self.bench.slips:
            self.bench.slips.remove(run.slip)
        if run.slip:
            wrong = self.setting.expression(value)
            run.slip = run.slip._replace(wrong=wrong if wrong and wrong.shape == run.slip.right.shape else None)
            self.bench.slips.append(run.slip)

    def _variable(self, side: Node) -> Node | None:
        """What a side is a first derivative by, also if it is scaled or transposed."""
        side = unwrapped(side)
        if side.kind in ("neg", "transpose", "at", "product"):
            last = side.args[-1] if side.kind == "product" else side.args[0]
            return self._variable(last) if not any(map(has_derivative, factors_of(side)[:-1])) else None
        if side.kind != "derivative" or len(side.args) > 2 or has_derivative(side.args[0]):
            return None
        variable = side.args[1] if side.args[1:] and side.args[1].kind != "empty" else self.setting.scope.variable
        return variable and unwrapped(variable.args[0] if variable.kind == "transpose" else variable)

    def _is_whole(self, body: Node, variable: Node) -> bool | None:
        """Whether this differentiates a whole loss, one term of it, or (None) what nobody sets to zero."""
        expression = self.setting.expression(body)
        if (
            expression
            and not expression.shape.is_scalar
            and has_derivative(body) == (head_of(body) is None)
            and head_of(body) is None
        ):
            return None
        named = head_of(unwrapped(body)) or any(
            head_of(part) and keys_in(part) & self.setting.defined for part in factors_of(body)
        )
        return (
            bool(named)
            or not any(keys_in(variable) & self.setting.scope.mentions(loss.node) for loss in self.equations.losses)
            or any(unwrapped(body) == unwrapped(loss.node) for loss in self.equations.losses)
        )

    def _names(self, run: Run, head: Head, mark: Mark, side: Side, chain: Chain) -> bool:
        """Deal with a first link that gives a name its meaning. False if it does not."""
        scope, name, value = self.setting.scope, run.head.node, side.node
        is_marked = mark.kind == ":=" or bool(re.search("def|Delta|triangle", mark.note))
        if value.kind in ("argmin", "argmax"):
            self._objective(side)
            self.equations.optima.add(head.key)
            run.entry = self.ledger.note(NoteKind.DEFINITION, chain.text, name=head.key, reason="an optimum")
            return True
        if (
            head.key in keys_in(value)
            and not head.indices
            and not head.params
            and (is_marked or not chain.arrow and _is_update(name, value))
        ):
            self._pass(run, chain, "an update")
            return True
        if scope.is_defined(name) and head.key not in self.equations.optima:
            return (is_marked or self._is_redefined(head, name, value, chain)) and self._define(run, head, side)
        if not is_marked and self._is_equation(head, name, value, chain):
            return False
        return self._define(run, head, side)

    def _is_equation(self, head: Head, name: Node, value: Node, chain: Chain) -> bool:
        """Whether `name = value` says something of a thing that is already there."""
        if head.params:
            return False
        if self.equations.is_unknown(name) and not (
            has_derivative(value) or re.search(r"(?i)\b(?:let|define|substitut\w+)\W*$", chain.before)
        ):
            return True
        if self.givens.is_model(head.key, value) or not keys_in(value) and value.kind in ("number", "neg", "frac"):
            return True
        if chain.formula.quoted and head.key in self.givens.used:
            return True
        if head.key in self.setting.scope.mentions(value) and not head.indices:
            return True
        losses = self.equations.losses
        is_parameter = any(head.key in keys_in(*loss.variables) for loss in losses)
        is_concluded = (
            chain.arrow
            or (chain.formula.stacked and self.equations.last)
            or (cues.CONCLUDES.search(chain.before) and self.equations.conditions.threads)
        )
        is_used = head.key in self.givens.used
        return is_used and not cues.DEFINES.search(chain.before) and bool(is_parameter or is_concluded)

    def _is_redefined(self, head: Head, name: Node, value: Node, chain: Chain) -> bool:
        """Whether a defined name is given another meaning, and not another form of the same one."""
        link = Link("=", name, value)
        if holds(found := self.bench.attempt(link)) or value.kind == "error":
            return False
        old, new = self.setting.unknowns_in(name), self.setting.unknowns_in(value)
        is_elsewhere = self.givens.homes.get(head.key) != self.setting.section
        if cues.REWRITES.search(chain.before) and not cues.REDEFINES.search(chain.before) and new <= old:
            return False
        if (
            cues.REDEFINES.search(chain.before)
            or cues.DEFINES.search(chain.before)
            or (is_elsewhere and not new <= old)
        ):
            return True
        is_asked_anew = is_elsewhere and self.ledger.headings and self.ledger.headings[-1].opens
        if found.verdict.is_wrong and (is_elsewhere or not chain.formula.stacked):
            found = self.bench.plainly(link, explain=True)
            is_slip = is_near_miss(found) and not (is_asked_anew and (found.mistake is Mistake.FACTOR or new != old))
            return not is_slip and (is_elsewhere or new != old)
        return found.claim is None and is_elsewhere

    def _define(self, run: Run, head: Head, side: Side) -> bool:
        if side.node.kind in ("min", "max"):
            side = Side(side.node.args[0], side.text)
        run.names = run.head.node
        run.entry = self.givens.define(run.head, side) or self.ledger.note(
            NoteKind.PASSED, side.text, reason=f"this definition of {head.key} could not be read"
        )
        value = run.entry.value if isinstance(run.entry, Note) else None
        if value and value.shape.is_scalar and not head.indices and not has_derivative(side.node):
            self.equations.add_loss(Loss(run.head.node, head.params, run.head.text))
        return True

    def _names_after(self, run: Run, mark: Mark, side: Side) -> bool:
        """Deal with `… = H` where H is new, which names what stands before it."""
        head = head_of(side.node)
        if not head or (mark.kind not in ("=:", ":=") and not self._is_new(head, run)):
            return False
        run.entry = self.givens.define(side, run.last) or run.entry
        return True

    def _is_new(self, head: Head, run: Run) -> bool:
        known = (
            self.givens.used
            | self.setting.defined
            | self.setting.scope.mentions(run.last.node)
            | self.setting.scope.mentions(run.head.node)
        )
        is_plain = (
            head.base not in ("I", "n", "N", "m", "d", "D", "p", "k", "K") and head.base not in self.equations.unknowns
        )
        return is_plain and head.key not in known and not run.is_new and run.last.node.kind != "error"

    def _optimum(self, run: Run, side: Side, chain: Chain) -> bool:
        """Deal with a link that has argmin, or the like, on its left."""
        old, new = run.last.node, side.node
        if old.kind not in OPTIMA:
            return False
        body, *variables = old.args
        self._objective(run.last)
        head = head_of(body)
        if old.kind in ("min", "max") or (head and head.params and not self.setting.scope.is_defined(body)):
            run.head = run.last = Side(body, run.last.text)
            inner = Side(new.args[0], side.text) if new.kind in OPTIMA else side
            if head and not self.setting.scope.is_defined(body):
                self._define(run, head, inner)
            elif holds(found := self.bench.attempt(Link("=", body, inner.node))):
                self._step(run, found, side, chain, StepKind.REWRITE)
            else:
                self._pass(run, chain, "the value of an optimum is not checked")
        elif not variables:
            self._step(
                run,
                Judgement(Verdict.UNREADABLE, message="the variable of this optimum is not given"),
                side,
                chain,
                StepKind.OBJECTIVE,
            )
        elif new.kind in OPTIMA:
            found = same_optimum(self.bench, body, new.args[0], variables, old.kind[-3:] != new.kind[-3:])
            self._step(run, found, side, chain, StepKind.OBJECTIVE)
        elif len(variables) == 1:
            value = slope(body, variables[0])
            self.equations.last = self.equations.set_to_zero(
                Gradient(value, value, run.last.text, variables[0], run.entry), run.last.text
            )
            self._consequence(run, Link("=", variables[0], new), side, replace(chain, arrow="=>"))
        if new.kind in OPTIMA:
            self._objective(side)
        return True

    def _equality(self, run: Run, mark: Mark, side: Side, chain: Chain) -> None:
        left, right = run.last.node, side.node
        link = Link("=", left, right)
        if is_zero(left) and run.is_new and self._variable(right):
            run.head, run.variable = side, self._variable(right)
            self._set_to_zero(run, side, chain)
            return
        self._adopt_objective(left)
        found = self.bench.attempt(link)
        plain = self.equations.unmarked(link)
        if not holds(found) and plain != link and has_derivative(left):
            found = self.bench.attempt(link := plain)
        variable = run.variable or self._variable(left)
        if holds(found) and not (variable and is_zero(right) and re.search("set|!", mark.note)):
            self._step(run, found, side, chain)
            if run.is_zero and run.thread:
                run.thread.latest = self.equations.unmarked(Link("=", right, ZERO))
        elif variable and is_zero(right):
            run.variable = variable
            self._set_to_zero(run, run.last, chain)
        elif run.is_zero and self._consequence(
            run, self.equations.unmarked(Link("=", right, ZERO)), side, chain, only_right=True
        ):
            pass
        elif chain.formula.quoted:
            self._remark(run, link, chain)
        elif self._is_value(run, link, chain):
            self._value(run, link, found, side, chain)
        elif not self._consequence(run, plain, side, chain):
            self._given(run, link, found, side, chain)

    def _adopt_objective(self, side: Node) -> None:
        """∇L, where L was never defined, is about the objective that has no name."""
        losses = self.equations.losses
        body = unwrapped(side.args[0]) if side.kind == "derivative" else None
        head = body and head_of(body)
        if (
            body
            and head
            and losses
            and not head_of(losses[0].node)
            and head.base in ("J", "L", "F", "f", "E", "ell", "R")
        ):
            if not self.setting.scope.is_defined(body) and head.key not in self.setting.scope.mentions(losses[0].node):
                self.givens.bind(body, losses[0].node)

    def _set_to_zero(self, run: Run, side: Side, chain: Chain) -> None:
        assert run.variable is not None
        known = self.equations.conditions.gradients.get(run.variable)
        gradient = Gradient(run.head.node, side.node, side.text, run.variable, run.entry)
        if (
            known
            and known.is_whole
            and (side is run.head or known.value is side.node)
            and self._is_same(known.head, run.head.node)
        ):
            gradient = known
        self.equations.conditions.record(gradient)
        text = Text.join([side.text, Text.made(" = 0", side.text.origins[-1])])
        run.thread, run.is_zero = self.equations.set_to_zero(gradient, text), True
        run.entry = run.thread.entry

    def _is_same(self, old: Node, new: Node) -> bool:
        """Whether two derivatives by one variable are of one function."""
        functions = [keys_in(node) & self.setting.defined - self.equations.optima for node in (old, new)]
        return (
            old == new or bool(functions[0] & functions[1]) or self.setting.expression(new) is None or not functions[0]
        )

    def _is_value(self, run: Run, link: Link, chain: Chain) -> bool:
        """Whether the sides are offered as equal for all values, and not as an equation to be met."""
        if is_zero(link.rhs) or is_zero(link.lhs):
            return False
        if not run.is_new or has_derivative(link.lhs):
            return True
        head = head_of(link.lhs)
        if head:
            return self.setting.scope.is_defined(link.lhs) and head.key not in self.equations.optima
        left, right = (self.setting.unknowns_in(side) for side in (link.lhs, link.rhs))
        is_solving = self.equations.last is not None and bool(chain.arrow or chain.formula.stacked)
        if not right or not right <= left or (is_solving and (chain.arrow or right != left)):
            return False
        is_property = (
            len(left) == 1
            and next(iter(keys_in(link.lhs)))[0].isupper()
            and not keys_in(link.lhs) & self.setting.defined
        )
        is_swap = factors_of(link.lhs) == factors_of(link.rhs)[::-1]
        is_bare = head_of(link.rhs) is not None and not keys_in(link.lhs, link.rhs) & self.setting.defined
        is_reason = cues.EXPLAINS.search(chain.before) or not chain.formula.display
        return not (cues.ASSUMES.search(chain.before) and not chain.formula.display) and not (
            is_reason and (is_property or is_swap or is_bare)
        )

    def _value(self, run: Run, link: Link, found: Judgement, side: Side, chain: Chain) -> None:
        if run.sound and holds(again := self.bench.attempt(Link("=", run.sound.node, link.rhs))):
            run.last = run.sound
            run.sound = run.slip = None
            self._step(run, replace(again, message="judged against the last line that was right"), side, chain)
            return
        if run.sound and self.setting.expression(link.lhs) is None:
            found = unreadable(found, "the line before this one is ill-formed, or could not be read")
        else:
            spare = self.equations.conditions.in_force(run.variable or self._variable(run.head.node))
            found = self._with_marks(link, found, spare)
        if found.verdict.is_wrong:
            if cues.DISOWNS_BEFORE.search(chain.before) or cues.DISOWNS_AFTER.match(chain.after):
                self._pass(run, chain, "the text says that it does not always hold")
                return
            found = self._excused(run, link, found, chain)
        self._step(run, found, side, chain)

    def _with_marks(self, link: Link, found: Judgement, spare: list[Link]) -> Judgement:
        """A value may use ŵ as its definition has it, or as the unknown that meets the conditions."""
        plain = self.equations.unmarked(link)
        if plain != link and not keys_in(link.lhs, link.rhs) & self.equations.unknowns:
            other = self.bench.attempt(plain)
            other = other if holds(other) else self.bench.value(plain, other, spare)
            if holds(other) or not found.verdict.is_wrong or not keys_in(link.lhs, link.rhs) & self.equations.optima:
                return other
        return self.bench.value(link, found, spare)

    def _excused(self, run: Run, link: Link, found: Judgement, chain: Chain) -> Judgement:
        """`found`, unless the words around a false step say that it is not meant as an identity."""
        words = f"{chain.before[-200:]} {chain.formula.remark} {chain.after[:120]}"
        variable = self.setting.scope.variable
        if chain.formula.guessed:
            return unreadable(found, "it is not clear whether the row below belongs to this one")
        if cues.DROPS_CONSTANTS.search(words) and variable and not run.variable and not has_derivative(link.lhs):
            loosely = same_optimum(self.bench, link.lhs, link.rhs, [variable], is_flipped=False)
            if holds(loosely):
                return replace(loosely, message="equal up to the constants that the text drops")
        if cues.APPROXIMATES.search(f"{chain.before[-120:]} {chain.formula.remark}") and not cues.SETS_TO_ZERO.search(
            words
        ):
            return unreadable(found, "the sides differ, but the text speaks of an approximation")
        is_cited = run.is_new and not chain.formula.display and cues.EXPLAINS.search(chain.before)
        if (
            is_cited
            and found.mistake is Mistake.NEEDS_ASSUMPTION
            and not keys_in(link.lhs) <= self.givens.used | self.setting.general
        ):
            return unreadable(found, f"this cites a rule without its condition: {found.message}")
        has_lost = self.setting.unknowns_in(link.lhs) - self.setting.unknowns_in(link.rhs) and not has_derivative(
            link.lhs
        )
        if (
            has_lost
            and not is_near_miss(found)
            and found.verdict is Verdict.REFUTED
            and re.search(r"(?i)\b(?:since|because|by|as|assum\w+)\b", words)
        ):
            return unreadable(found, "this does not hold in general, and the reason given for it was not understood")
        return found

    def _consequence(self, run: Run, equation: Link, side: Side, chain: Chain, only_right: bool = False) -> bool:
        if run.thread and not run.is_new:
            self.equations.last, chain = run.thread, replace(chain, arrow="=>")
        result = self.equations.follow(equation, chain)
        if result is None or (only_right and not holds(result[1])):
            return False
        thread, found = result
        if not thread.is_stated and thread.gradient and found.verdict is not Verdict.UNREADABLE:
            zero = Text.join([thread.gradient.text, Text.made(" = 0", side.text.origins[0])])
            self.equations.state(thread, zero, "the next equation takes it for granted")
        run.entry, run.number = thread.entry, thread.number or run.number
        step = self._step(run, found, side, chain, StepKind.CONSEQUENCE)
        thread.advance(equation, step)
        self.equations.conditions.touch(thread)
        run.thread = self._linked = thread
        if self.equations.is_unknown(equation.lhs) and not keys_in(equation.lhs) & keys_in(equation.rhs):
            thread.is_solved, self.equations.conditions.is_announced = True, False
            self._name_optimum(run, equation, side)
        return True

    def _name_optimum(self, run: Run, equation: Link, side: Side) -> None:
        head = head_of(run.head.node)
        if head and run.head.node != equation.lhs and not head.indices and self.givens.bind(run.head.node, side.node):
            self.equations.optima.add(head.key)
            run.names = run.head.node

    def _given(self, run: Run, link: Link, found: Judgement, side: Side, chain: Chain) -> None:
        """An equation that is no identity and follows from nothing."""
        head = head_of(link.lhs)
        if found.claim is None and found.verdict is Verdict.UNREADABLE and (chain.formula.display or not run.is_new):
            self._step(run, found, side, chain)
        elif (
            cues.ASKS.search(chain.before)
            or cues.DISOWNS_BEFORE.search(chain.before)
            or cues.DISOWNS_AFTER.match(chain.after)
        ):
            self._pass(run, chain, "it is spoken of, and not claimed")
        elif (
            head
            and head.key not in self.givens.used | self.equations.unknowns
            and keys_in(link.rhs)
            and self.equations.is_unknown(link.lhs)
        ):
            self._define(run, head, side)
        elif not run.is_new or (
            chain.formula.display
            and cues.CONCLUDES.search(chain.before)
            and not cues.ASSUMES.search(chain.before)
            and not head
        ):
            self._doubtful(run, link, found, side, chain)
        else:
            self.setting.spare_equations.append(link)
            self.equations.impose(self.equations.unmarked(link), chain, "it is no identity, so it is taken as given")
            run.thread = self._linked = self.equations.last
            run.entry = run.thread and run.thread.entry

    def _doubtful(self, run: Run, link: Link, found: Judgement, side: Side, chain: Chain) -> None:
        """`… = 0` at the end of a chain, or an equation that is offered as a result."""
        found = self._with_marks(link, found, self.equations.conditions.in_force())
        if not holds(found):
            self.equations.impose(self.equations.unmarked(link), chain, "it is no identity, so it is taken as given")
            run.thread = self._linked = self.equations.last
        else:
            self._step(run, found, side, chain)

    def _remark(self, run: Run, link: Link, chain: Chain) -> None:
        if not has_derivative(link.lhs) and not self._is_value(run, link, chain):
            self.setting.spare_equations.append(link)
        self._pass(run, chain, "a remark")

    def _bound(self, run: Run, mark: Mark, side: Side, chain: Chain) -> None:
        """An inequality is wrong only if it points the wrong way. Otherwise it may rest on what the text says."""
        link = Link(mark.kind, run.last.node, side.node)
        found = self.bench.attempt(link)
        is_supposed = run.is_new and (not chain.formula.display or cues.ASSUMES.search(chain.before))
        if found.verdict is not Verdict.PROVED and (is_supposed or mark.kind == "!=" or chain.formula.quoted):
            if cues.ASSUMES.search(chain.before) and mark.kind != "!=":
                self.setting.spare_equations.append(link)
            self._pass(run, chain, "a condition, or a remark")
            return
        if found.verdict.is_wrong:
            opposite = self.bench.attempt(link._replace(operator=_REVERSED[mark.kind]))
            if opposite.verdict is Verdict.PROVED and not run.sound and not self.bench.slips:
                found = self.bench.fair(link, self.bench.plainly(link, explain=True))
            else:
                found = unreadable(found, "this holds only under conditions that were not found in the text")
        self._step(run, found, side, chain, StepKind.BOUND, _SIGNS.get(mark.kind, mark.kind))
        run.head = Side(Node("empty"), run.head.text)
        run.variable = run.names = run.sound = run.slip = None

    def _step(
        self, run: Run, found: Judgement, side: Side, chain: Chain, kind: StepKind | None = None, sign: str = "="
    ) -> Step:
        kind = kind or (StepKind.CLAIM if run.is_new else StepKind.REWRITE)
        left = found.claim.conclusion.sides[0] if found.claim else self.setting.expression(run.last.node)
        text = f"{run.last.text.string} {sign} {side.text.string}"
        details = {
            "kind": kind,
            "chain": run.number,
            "follows": run.entry,
            "remark": chain.formula.remark,
            "left": left,
        }
        run.entry = step = self.ledger.step(found, text, side.text, **details)
        if kind in (StepKind.CLAIM, StepKind.REWRITE):
            self._after_value(run, step, side)
        return step

    def _after_value(self, run: Run, step: Step, side: Side) -> None:
        if not holds(step.judgement):
            run.sound = run.sound or run.last
        if (
            run.thread
            and not run.is_zero
            and not run.is_new
            and run.thread.latest.rhs == self.equations.unmarked(Link("=", ZERO, run.last.node)).rhs
        ):
            run.thread.advance(self.equations.unmarked(run.thread.latest._replace(rhs=side.node)), step)
            self._linked = run.thread
        if (
            step.verdict.is_wrong
            and not run.slip
            and not run.thread
            and (right := self.setting.expression(run.head.node))
        ):
            run.slip = Slip(right, None, step.mistake, step.line)
        is_optimum = run.names is not None and run.thread is not None
        if run.names and (is_optimum or (step.verdict is Verdict.UNREADABLE and self.setting.expression(side.node))):
            self.givens.bind(run.names, side.node)


def is_declaration(chain: Chain, defined: set[str]) -> bool:
    """Whether this is a shape, or a sign given to names: a, x ∈ ℝⁿ, λ > 0, m > n, A ≻ 0."""
    kinds = [mark.kind for mark in chain.marks if mark.kind != ","]
    if not kinds or chain.continues:
        return False
    if kinds[0] == "in":
        return True
    sides = [side.node for side in chain.sides]
    is_simple = all(head_of(side) or not keys_in(side) for side in sides) and not any(
        side.kind == "error" for side in sides
    )
    return is_simple and all(kind in _REVERSED or kind == "!=" for kind in kinds) and not keys_in(*sides) & defined


def _is_update(name: Node, value: Node) -> bool:
    return value.kind == "add" and value.args[0] == name or has_derivative(value)
