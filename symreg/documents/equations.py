"""Deciding what an equation that is no identity is: a consequence, right or wrong, or a new condition."""

from dataclasses import replace

from symreg.documents import cues
from symreg.documents.chains import Chain
from symreg.documents.conditions import ZERO, Conditions, Gradient, Thread, base_of, unmarked
from symreg.documents.fairness import Bench, holds, is_near_miss, unreadable
from symreg.documents.givens import Givens, Loss
from symreg.documents.objectives import slope
from symreg.documents.setting import keys_in
from symreg.documents.steps import NoteKind
from symreg.documents.text import Text
from symreg.notation.names import head_of
from symreg.notation.syntax import Link, Node
from symreg.verify.judgement import Judgement


class Equations:
    def __init__(self, bench: Bench, givens: Givens) -> None:
        self.conditions = Conditions(bench)
        self.losses: list[Loss] = []
        self.optima: set[str] = set()  # names such as ŵ, which solving gave their values
        self.last: Thread | None = None  # that of the chain just read, which an arrow goes on from
        self._bench = bench
        self._givens = givens
        self._setting = givens.setting

    def add_loss(self, loss: Loss) -> None:
        letters = set(map(base_of, loss.variables))
        self.conditions.forget(letters)
        self.losses = [loss, *self.losses[:3]]

    @property
    def unknowns(self) -> set[str]:
        return self.conditions.unknowns | {
            base_of(v) for loss in self.losses[:1] for v in loss.variables if self.conditions.is_announced
        }

    def unmarked(self, link: Link) -> Link:
        """With the unknown in place of its name at the optimum, unless the two stand side by side."""
        written = keys_in(link.lhs, link.rhs)
        values = [gradient.value for gradient in self.conditions.gradients.values()] + [
            loss.node for loss in self.losses
        ]
        if not any("_" in key for key in written):
            return link
        kept = (self._setting.scope.mentions(*values) | self._setting.defined) - self.optima
        return Link(link.operator, *(unmarked(side, self.unknowns, kept) for side in (link.lhs, link.rhs)))

    def is_unknown(self, node: Node) -> bool:
        """Whether this is something being solved for, under any of its names."""
        head = head_of(self.unmarked(Link("=", node, ZERO)).lhs)
        if head is None or head.params or head.base not in self.unknowns:
            return False
        variables = [*self.conditions.gradients, *(v for loss in self.losses[:1] for v in loss.variables)]
        return head.key in keys_in(*variables) | {head.base} or head.key.removeprefix(head.base + "_").isdigit()

    def set_to_zero(self, gradient: Gradient, text: Text, is_stated: bool = True) -> Thread:
        root = self.unmarked(Link("=", gradient.value, ZERO))
        number = gradient.entry.chain if gradient.entry and hasattr(gradient.entry, "chain") else 0
        thread = self.conditions.open(Thread(root, gradient.entry, number, gradient, is_stated))
        if is_stated:
            self.state(thread, text)
        return thread

    def state(self, thread: Thread, text: Text, reason: str = "") -> None:
        ledger = self._givens.ledger
        statement = self._givens.statement(thread.root)
        thread.entry = ledger.note(NoteKind.CONDITION, text, statement=statement, follows=thread.entry, reason=reason)
        thread.number, thread.is_stated = ledger.new_chain(), thread.is_stated or thread.gradient is not None

    def impose(self, equation: Link, chain: Chain, reason: str) -> None:
        """An equation that nothing leads to. What follows may be judged from it."""
        self.last = self.conditions.open(Thread(equation, None, 0, is_stated=False))
        self.state(self.last, chain.text, reason)

    def candidates(self, equation: Link, chain: Chain) -> list[Thread]:
        """The threads that an equation could belong to, the likeliest first."""
        conditions = self.conditions
        names = self._setting.unknowns_in(equation.lhs, equation.rhs)
        for gradient in [*self._implied(names), *conditions.pending.values()]:
            if self._setting.unknowns_in(gradient.variable) & names or conditions.is_announced:
                zero = Text.join([gradient.text, Text.made(" = 0", gradient.text.origins[-1])])
                self.set_to_zero(gradient, zero, conditions.is_announced)
        solved_for = base_of(equation.lhs) if head_of(equation.lhs) else ""

        def distance(thread: Thread) -> tuple[object, ...]:
            known = self._setting.unknowns_in(thread.latest.lhs, thread.latest.rhs)
            variable = thread.gradient and thread.gradient.variable
            is_target = (
                variable is not None
                and solved_for != ""
                and (variable == equation.lhs or base_of(variable) == solved_for)
            )
            is_part = thread.gradient is not None and not thread.gradient.is_whole
            is_linked = thread is self.last and (bool(chain.arrow) or chain.formula.stacked)
            return not is_linked, variable != equation.lhs, not is_target, is_part, len(known ^ names)

        return sorted(
            (t for t in conditions.threads if names & self._setting.unknowns_in(t.latest.lhs, t.latest.rhs)),
            key=distance,
        )

    def _implied(self, names: set[str]) -> list[Gradient]:
        """The gradient of the loss, where the author sets it to zero without having written it out whole."""
        conditions = self.conditions
        known = [*conditions.gradients.values(), *(t.gradient for t in conditions.threads if t.gradient)]
        if not conditions.is_announced or any(gradient.is_whole for gradient in known):
            return []
        for loss in self.losses:
            variables = [gradient.variable for gradient in known] or list(loss.variables)
            if self._setting.unknowns_in(*variables) & names & self._setting.unknowns_in(loss.node):
                slopes = [(slope(loss.node, variable), variable) for variable in dict.fromkeys(variables)]
                label = Text.join([Text.made(r"\nabla ", loss.text.origins[0]), loss.text])
                return [Gradient(value, value, label, variable, None) for value, variable in slopes]
        return []

    def follow(self, equation: Link, chain: Chain) -> tuple[Thread, Judgement] | None:
        """The verdict on an equation as a consequence, or None if it does not claim to be one."""
        threads = self.candidates(equation, chain)
        if not threads:
            return None
        thread, found = self.conditions.derive(equation, threads)
        if holds(found):
            return thread, self._both_ways(equation, thread, found) if chain.arrow == "<=>" else found
        is_linked = bool(chain.arrow) and thread is self.last
        words = f"{chain.before} {chain.after[:80]}"
        if not is_linked and (
            cues.CONTRASTS.search(chain.before) or _is_assumed(chain) or cues.DISOWNS_AFTER.match(chain.after)
        ):
            return None
        is_expected = is_linked or (thread.is_stated and not thread.is_solved and thread.gradient is not None)
        if found.verdict.is_wrong:
            found = self._bench.fair(equation, self._bench.plainly(equation, [thread.latest], explain=True))
        if found.verdict.is_wrong and not self._is_meant(equation, chain, thread, found, is_expected):
            found = unreadable(found, "this does not follow from the equation before it, but may not be meant to")
        is_claimed = is_expected or chain.formula.stacked or cues.CONCLUDES.search(words)
        return (thread, found) if found.verdict.is_wrong or (is_claimed and (is_expected or thread.gradient)) else None

    def _is_meant(self, equation: Link, chain: Chain, thread: Thread, found: Judgement, is_expected: bool) -> bool:
        """Whether a false consequence is plainly offered as one, and not as something that is known otherwise."""
        new, old = (self._setting.unknowns_in(link.lhs, link.rhs) for link in (equation, thread.latest))
        if not new <= old or chain.arrow == "<==" or not holds_premise(thread):
            return False
        if is_expected:
            return is_near_miss(found) or (len(old - new) <= 1 < len(new))
        if chain.formula.stacked and thread is self.last:
            return is_near_miss(found) or (new == old and thread.gradient is not None)
        is_concluded = cues.CONCLUDES.search(chain.before) or chain.arrow or self.is_unknown(equation.lhs)
        return bool(is_concluded) and is_near_miss(found) and (new == old or not thread.is_solved)

    def _both_ways(self, equation: Link, thread: Thread, forwards: Judgement) -> Judgement:
        others = [t for t in self.conditions.threads if t is not thread and t.is_stated]
        if thread is not self.last or forwards.claim is None or len(forwards.claim.premises) != 1 or others:
            return forwards
        back = self._bench.attempt(thread.latest, [equation])
        if not back.verdict.is_wrong:
            return forwards
        message = "this follows from the equation before it, but not the other way round: write ⟹"
        return replace(back, message=message, span=equation.rhs.span)


def holds_premise(thread: Thread) -> bool:
    return all(side.kind != "error" for side in (thread.latest.lhs, thread.latest.rhs))


def _is_assumed(chain: Chain) -> bool:
    """Whether the words before it lay it down. "It is zero when …" and "ŵ satisfies …" draw a conclusion."""
    cue = cues.ASSUMES.search(chain.before) or cues.EXPLAINS.search(chain.before)
    if not cue or cues.SETS_TO_ZERO.search(chain.before):
        return False
    return not (chain.formula.display and cues.CONCLUDES.search(chain.before[cue.start() + 4 :]))
