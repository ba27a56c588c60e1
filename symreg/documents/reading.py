"""Going through a document's chains in order, and deciding what each sign in them does."""

import re
from collections import deque
from dataclasses import replace

from symreg.documents import cues
from symreg.documents.chains import Chain, Side
from symreg.documents.conditions import Gradient
from symreg.documents.doubts import is_near_miss
from symreg.documents.equations import set_to_zero, take_consequence, take_estimate, take_given
from symreg.documents.fairness import holds
from symreg.documents.naming import adopt_objective, define, take_mention, take_name, take_objective
from symreg.documents.objectives import same_optimum
from symreg.documents.runs import Desk, Move, Run
from symreg.documents.setting import keys_in
from symreg.documents.slopes import ZERO, differentiated, has_derivative, slope
from symreg.documents.steps import Note, NoteKind, Step, StepKind
from symreg.documents.text import Text
from symreg.documents.values import OPPOSITES, is_value, take_bound, take_value
from symreg.errors import SymregError
from symreg.notation import Link, Mark, Node, head_of, is_zero
from symreg.notation.syntax import unwrapped
from symreg.verify.judgement import Judgement, Verdict

FAULT = "a fault in symreg kept this step from being checked"

_OPTIMA = ("argmin", "argmax", "min", "max")


class Reader:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._runs: deque[Run] = deque(maxlen=3)  # the latest first

    def is_declaration(self, chain: Chain) -> bool:
        """Whether this is a shape, or a sign given to names: a, x ∈ ℝⁿ, λ > 0, m > n, A ≻ 0."""
        kinds = [mark.kind for mark in chain.marks if mark.kind != ","]
        if not kinds or chain.continues:
            return False
        sides = [side.node for side in chain.sides]
        is_simple = all(head_of(side) or (not keys_in(side) and side.kind != "error") for side in sides)
        is_order = all(kind in OPPOSITES or kind == "!=" for kind in kinds)
        return kinds[0] == "in" or (is_simple and is_order and not keys_in(*sides) & self._desk.setting.defined)

    def skip(self, chain: Chain) -> None:
        """Nothing is judged, but the next row may go on from here."""
        if not chain.marks:
            return
        self._desk.ledger.note(NoteKind.PASSED, chain.text, reason="a comment says to skip it")
        if not chain.continues and chain.formula.display:
            self._runs.appendleft(self._start(chain.sides[0], chain))
        if self._runs and (chain.continues or chain.formula.display):
            self._runs[0].stray()
            self._runs[0].last = chain.sides[-1]

    def read(self, chain: Chain, aside: bool = False) -> None:
        """The row after an aside goes on from the chain before it."""
        desk, aside = self._desk, aside or chain.formula.aside
        if self.is_declaration(chain):
            desk.givens.declare(chain)
        elif all(mark.kind == "," for mark in chain.marks):
            take_mention(desk, chain)
            self._gradient_in_words(chain)
            if chain.formula.display and not aside and not chain.continues:
                self._runs.appendleft(self._start(chain.sides[0], chain))
        else:
            run, before = self._run_of(chain), desk.conditions.last
            for mark, side in zip(chain.marks, chain.sides[1:], strict=True):
                if mark.kind in ("in", ",") or side.node.kind == "empty":
                    break
                self._safely(Move(run, mark, side, chain))
            desk.givens.used |= keys_in(*(side.node for side in chain.sides))
            is_remark = aside or not (run.thread or chain.formula.display or run.variable)
            desk.conditions.last = before if is_remark else run.thread
            if not aside:
                self._runs = deque([run, *(other for other in self._runs if other is not run)][:3], maxlen=3)

    def _gradient_in_words(self, chain: Chain) -> None:
        """A formula after "the gradient is" is a step if it is true of the latest loss, or nearly so."""
        desk, side = self._desk, chain.sides[0]
        loss = desk.conditions.losses[0] if desk.conditions.losses else None
        if not loss or len(loss.variables) != 1 or head_of(side.node) or not cues.GRADIENT_IS.search(chain.before):
            return
        head = Side(slope(loss.node, loss.variables[0]), Text.made(rf"\nabla {loss.text}", side.text.origins[0]))
        link = Link("=", head.node, side.node)
        if not has_derivative(desk.scope, side.node) and (
            holds(desk.bench.attempt(link)) or is_near_miss(desk.bench.explained(link))
        ):
            self._safely(Move(self._start(head, chain), Mark("=", side.node.span), side, chain))

    def _start(self, head: Side, chain: Chain) -> Run:
        return Run(head, head, self._desk.ledger.new_chain(), chain.formula.display)

    def _run_of(self, chain: Chain) -> Run:
        """The run that a chain goes on with, or a new one."""
        first, runs = chain.sides[0], list(self._runs)
        if not chain.continues:
            # After a wrong line, the same left side again stands for what that line said of it.
            is_repeated = runs and runs[0].head.node == first.node and runs[0].sound and not runs[0].thread
            is_near = chain.formula.stacked or has_derivative(self._desk.scope, first.node)
            return runs[0] if is_repeated and is_near and chain.marks[0].kind == "=" else self._start(first, chain)
        is_interrupted = not chain.formula.stacked or (bool(runs) and isinstance(runs[0].entry, Note))
        if chain.formula.display and is_interrupted and runs[1:]:
            runs.sort(key=lambda run: not run.display)  # a formula among the words in between is only a reason
            links = ((run, Link("=", run.last.node, chain.sides[1].node)) for run in runs)
            return next((run for run, link in links if holds(self._desk.bench.plainly(link))), runs[0])
        if runs and not chain.formula.aside:
            return runs[0]
        return self._start(first._replace(node=Node("error", "nothing stands before this sign")), chain)

    def _safely(self, move: Move) -> None:
        """Whatever goes wrong with one step, the others still get their verdicts."""
        self._desk.bench.clear()
        try:
            self._link(move)
        except Exception as error:
            cause = str(error) if isinstance(error, SymregError) else f"{FAULT}: {error!r}"
            failed = Judgement(Verdict.UNREADABLE, message=cause)
            self._desk.ledger.step(failed, move.chain.text.string, move.side.text, chain=move.run.number)
            move.run.stray()
            move.run.last = move.side

    def _link(self, move: Move) -> None:
        desk, (run, mark, side, _) = self._desk, move
        if run.is_new and mark.kind == "=" and is_zero(side.node) and (gradient := self._named_gradient(run.head.node)):
            run.head = run.last = run.head._replace(node=gradient)
        if mark.kind in OPPOSITES or mark.kind == "!=":
            take_bound(desk, move)
        elif mark.kind in ("approx", "<-"):
            desk.pass_over(move, "an update" if mark.kind == "<-" else "an approximation or a distribution")
        elif run.last.node.kind in _OPTIMA:
            self._optimum(move)
        elif not (take_estimate(desk, move) or take_name(desk, move)):
            self._equality(move)
        if not (run.is_zero and is_zero(side.node)):
            run.last = side
            if not move.chain.formula.quoted:
                self._keep_up(run)

    def _named_gradient(self, name: Node) -> Node | None:
        """What g stands for after g = ∇J, so that g = 0 sets that gradient to zero."""
        scope, head = self._desk.scope, head_of(name)
        definition = scope.definitions.get(head.key) if head else None
        return definition.body if definition and differentiated(scope, definition.body) else None

    def _equality(self, move: Move) -> None:
        desk, (run, _, side, _), link = self._desk, move, move.link
        if run.is_new and is_zero(link.lhs) and (derivative := differentiated(desk.scope, link.rhs)):
            run.head = side
            set_to_zero(desk, move, side, derivative[1])
        elif not (run.is_zero and is_zero(link.rhs)):
            adopt_objective(desk, link.lhs)
            if run.is_new and (derivative := differentiated(desk.scope, link.lhs)):
                run.variable = derivative[1]
                desk.conditions.meet(run.variable)
            found, plain = desk.bench.attempt(link), desk.conditions.unmarked(link)
            if not holds(found) and plain != link and has_derivative(desk.scope, link.lhs):
                found = desk.bench.attempt(link := plain)
            self._settle(move, link, found)

    def _settle(self, move: Move, link: Link, found: Judgement) -> None:
        """`found` is the verdict on `link` as an identity."""
        desk, (run, mark, _, chain) = self._desk, move
        variable = run.variable if is_zero(link.rhs) and not chain.formula.quoted else None
        if variable and (re.search("set|!", mark.note) or not (holds(found) or is_value(desk, move))):
            if not (
                self._rewrites_condition(move, variable)
                and take_consequence(desk, move, desk.conditions.unmarked(link))
            ):
                set_to_zero(desk, move, run.last, variable)
        elif holds(found):
            desk.step(move, found)
        elif chain.formula.quoted:
            self._remark(move)
        else:
            self._no_identity(move, link, found)

    def _rewrites_condition(self, move: Move, variable: Node) -> bool:
        """Whether ∇(…) = 0 is drawn from ∇J = 0, with the function written out."""
        thread, derivative = self._desk.conditions.last, differentiated(self._desk.scope, move.link.lhs)
        is_next = move.run.is_new and (move.chain.arrow or move.chain.formula.stacked)
        is_same = thread and thread.gradient and thread.gradient.variable == variable and not thread.is_solved
        return bool(is_next and is_same and derivative and not head_of(derivative[0]))

    def _no_identity(self, move: Move, link: Link, found: Judgement) -> None:
        desk, run = self._desk, move.run
        plain = desk.conditions.unmarked(link)
        whole = plain._replace(lhs=run.thread.latest.lhs) if run.thread and not run.is_zero else plain
        is_condition = run.is_zero or self._restates_condition(move)
        if is_condition and take_consequence(desk, move, Link("=", plain.rhs, ZERO), only_if_right=True):
            run.is_zero = True
        elif not is_value(desk, move):
            if not take_consequence(desk, move, plain, only_if_right=run.is_given):
                take_given(desk, move, link, found)
        elif not (self._may_follow(move) and take_consequence(desk, move, whole, only_if_right=True)):
            take_value(desk, move, link, found)

    def _restates_condition(self, move: Move) -> bool:
        """In ∇J = … = 0, a gradient that was found earlier may be written without its constant factor."""
        run, sides = move.run, move.chain.sides
        is_known = run.is_new and run.variable in self._desk.conditions.gradients
        return is_known and len(sides) == 3 and is_zero(sides[2].node)

    def _may_follow(self, move: Move) -> bool:
        """Whether what looks like an identity could be drawn from a condition, as Ax = R(x)x is."""
        run, conditions = move.run, self._desk.conditions
        if run.thread and isinstance(run.entry, Step) and run.entry.verdict.is_wrong:
            return True
        is_solving = conditions.is_announced or conditions.last is not None
        return run.is_new and is_solving and not has_derivative(self._desk.scope, move.link.lhs)

    def _remark(self, move: Move) -> None:
        """A formula in a remark has letters of its own, so it is never held against the author."""
        if not is_value(self._desk, move):
            self._desk.setting.spare_equations.append(move.link)
        self._desk.pass_over(move, "a remark")

    def _optimum(self, move: Move) -> None:
        """A link that has argmin, or the like, on its left."""
        desk, (run, _, side, chain) = self._desk, move
        old, new = run.last.node, side.node
        body, *variables = old.args
        take_objective(desk, run.last)
        inner = side._replace(node=new.args[0]) if new.kind in _OPTIMA else side
        if head_of(body) and not desk.scope.is_defined(body) and (new.kind in _OPTIMA or old.kind[0] == "m"):
            run.head = run.last._replace(node=body)
            define(desk, run, inner)
        elif old.kind[0] == "m" and holds(found := desk.bench.attempt(Link("=", body, inner.node))):
            desk.step(move, found, StepKind.OBJECTIVE)
        elif old.kind[0] == "m" and new.kind not in _OPTIMA:
            desk.pass_over(move, "the value at an optimum is not checked")
        elif new.kind in _OPTIMA and variables:
            is_flipped = old.kind[-3:] != new.kind[-3:]
            desk.step(move, same_optimum(desk.bench, body, inner.node, variables, is_flipped), StepKind.OBJECTIVE)
        elif len(variables) == 1:
            gradient = Gradient(value := slope(body, variables[0]), value, run.last.text, variables[0], run.entry)
            desk.conditions.last = desk.conditions.set_to_zero(gradient, is_announced=True)
            take_consequence(desk, move._replace(chain=replace(chain, arrow="=>")), Link("=", variables[0], new))
        else:
            unsure = Judgement(Verdict.UNREADABLE, message="it is not clear what this optimum is taken over")
            desk.step(move, unsure, StepKind.OBJECTIVE)
        if new.kind in _OPTIMA:
            take_objective(desk, side)

    def _keep_up(self, run: Run) -> None:
        """Remember the latest form of what a run is about."""
        desk, value = self._desk, run.last.node
        derivative = differentiated(desk.scope, run.head.node)
        if run.names and not run.variable and (derivative := differentiated(desk.scope, value)):
            run.variable, run.head = derivative[1], run.last._replace()
        if derivative and run.variable and not run.is_zero and self._is_general(run) and self._is_scalar(derivative[0]):
            is_whole, sound = self._is_whole(*derivative), run.sound and run.sound.node
            gradient = Gradient(run.head.node, value, run.last.text, run.variable, run.entry, is_whole, sound)
            desk.conditions.record(gradient)
        if run.slip:
            desk.bench.forgive(run.slip)
            wrong = desk.setting.expression(value)
            run.slip = run.slip._replace(wrong=wrong if wrong and wrong.shape == run.slip.right.shape else None)
            desk.bench.slips.append(run.slip)

    def _is_general(self, run: Run) -> bool:
        """Whether this is the gradient itself, and not a known one taken at some point."""
        conditions, mentions = self._desk.conditions, self._desk.scope.mentions
        known = conditions.gradients.get(run.variable) if run.variable else None
        if known is None or known.head is run.head.node or not keys_in(known.variable) & mentions(known.value):
            return True
        return bool(keys_in(known.variable) & mentions(conditions.unmarked(Link("=", run.last.node, ZERO)).lhs))

    def _is_scalar(self, body: Node) -> bool:
        """Nobody sets a Jacobian to zero. What cannot be read is taken for a loss."""
        if any(loss.node == body for loss in self._desk.conditions.losses):
            return True
        value = self._desk.setting.expression(body)
        return value is None or value.shape.is_scalar

    def _is_whole(self, body: Node, variable: Node) -> bool:
        """Whether this differentiates a whole loss, and not one term of it or a step on the way to it."""
        desk = self._desk
        losses = [loss.node for loss in desk.conditions.losses if keys_in(variable) & desk.scope.mentions(loss.node)]
        meanings = [unwrapped(node) for node in desk.scope.bodies(*losses[:1])[:2]]
        head = head_of(body)
        return not losses or body in meanings or (head is not None and not head.indices)
