"""To an identity: from either side to the other, from both to the middle, or with its terms moved across."""

from symreg import expr as ex
from symreg.expr import Claim, Expr, Mul, Named, Relation, symbols, walk
from symreg.grading.allowance import holds
from symreg.grading.forms import folded, form, parts, size, summands, written
from symreg.grading.jumps import hides_a_cancellation
from symreg.grading.lines import Line, Standing
from symreg.grading.routes.common import Progress, Route
from symreg.verify.judgement import Mistake

_NOTATIONS = (ex.Norm, ex.Trace, ex.Dot, ex.Sum, ex.Det, ex.Inverse, ex.Expectation)


class ToIdentity(Route):
    def progress(self) -> Progress:
        answer = self._answer()
        stated = next((at for at, line in enumerate(self.lines) if self._states_goal(line)), len(self.lines))
        usable = [line for at, line in enumerate(self.lines) if at < stated or not self._uses_goal(line)]
        usable = [line for line in usable if not line.is_bound] if self._opens_definitions() else []
        main = [line for line in usable if self._is_main(line)]
        lemmas = [line for line in usable if line not in main and self._is_lemma(line)]
        if answer is None:
            return Progress([line for line in usable if line in (*main, *lemmas)], is_halfway=len(main) > 1)
        done, helping = ([line for line in some if line in self.before(answer)] for some in (main, lemmas))
        is_put_to_use = any(map(self._substitutes, self.before(answer))) or len(helping) > 2 or self._covers(helping)
        is_followed = any(line.standing is Standing.SOUND for line in (*done, *helping)) or any(
            map(_is_sign_slip, done)
        )
        is_complete = bool((done and is_followed) or (helping and is_put_to_use))
        if is_complete and not helping and self._jumps(done):
            return Progress(done, answer, self._arrives(answer))
        work = [*done, *helping] if is_complete else []
        return Progress(work, answer, self._arrives(answer), is_complete, hints=[*helping, *main])

    def _jumps(self, done: list[Line]) -> bool:
        """At most one step is taken, and the next does what is hard, with no earlier result or side calculation."""
        last = done[-1]
        is_helped = any(self._is_quoted(last, goal) for goal in self.earlier.asked) or any(
            self.moves(line) and not (self.same(line.sides[0], self.lhs) or self.restates(line.relation, self.wanted))
            for line in self.lines
            if line not in done and line.is_equality and self.is_in_our_letters(line)
        )
        first, end, *stops = (
            self.values.terms(summands(side))
            for side in (self.lhs, self.rhs, *(side for line in done for side in line.sides))
        )
        is_thin = len(set(stops) - {first, end}) <= 1
        return last.standing is Standing.SOUND and is_thin and not is_helped and hides_a_cancellation(*last.sides)

    def _is_quoted(self, line: Line, goal: Relation) -> bool:
        return any(self.same(node, goal.lhs) for node in walk(line.sides[0]) if node.shape == goal.lhs.shape)

    def _covers(self, lemmas: list[Line]) -> bool:
        """An earlier result, multiplied through, has all the letters of the goal."""
        letters = symbols(*(side for line in lemmas for side in line.sides)).keys()
        return bool(self.earlier.shown) and letters >= symbols(self.lhs, self.rhs).keys()

    def _looks_like(self, side: Expr, model: Expr) -> bool:
        """With each term spelt in any way, as yᵀy for y·y, unless that is all there is to show."""
        if isinstance(side, Named) and isinstance(model, Named) and not model.args:
            return side.name == model.name
        if isinstance(side, ex.Apply) and isinstance(model, Named) and model.args == (side.arg,):
            return self.same(side, model)  # tanh, where the question spells it out
        opposite = self.lhs if model is self.rhs else self.rhs
        own, wanted, other = (self.values.terms(summands(each)) for each in (side, model, opposite))
        return form(side) == form(model) or own == wanted != other

    def _states_goal(self, line: Line) -> bool:
        return (
            not line.is_bound
            and {form(self.lhs), form(self.rhs)} <= parts(*line.sides)
            and self.restates(line.relation, self.wanted)
        )

    def _is_moved_across(self, line: Line) -> bool:
        """Whether the chain of `line` says at some point what the goal does, as H² − H = … = 0."""
        links = [other for other in self.lines if line in self.chain(other) and not other.is_bound]
        wholes = [self.whole(other) for other in links]
        return any(not self.same(each.lhs, self.lhs) and self.restates(each, self.wanted) for each in wholes)

    def _arrives(self, line: Line) -> bool:
        head, end = self.whole(line).sides
        if not self.same(end, self.lhs):
            return self.restates(self.whole(line), self.wanted) and len(self.chain(line)) > 1
        if self._looks_like(head, self.rhs):  # backwards, or to where a chain from the other side has come
            others = [self.whole(other) for other in self.before(line)[:-1]]
            ends = [form(other.rhs) for other in others if self._looks_like(other.lhs, self.lhs)]
            return self._looks_like(end, self.lhs) or (form(end) != form(self.rhs) and form(end) in ends)
        others = [self.whole(other) for other in self.before(line)[:-1]]
        ends = [form(other.rhs) for other in others if self._looks_like(other.lhs, self.rhs)]
        return self._looks_like(end, self.rhs) or (form(end) != form(self.lhs) and form(end) in ends)

    def _answer(self) -> Line | None:
        """The last arrival or, after a slip, the end of a chain that has come to something as short as the goal."""
        about = [line for line in self.lines if line.is_equality and self.same(line.sides[1], self.lhs)]
        if about and self.values.of(end := about[-1].sides[1]) not in (None, self.values.of(self.lhs)):
            return about[-1] if size(end) <= 1.5 * size(self.rhs) + 3 else None
        return next((line for line in reversed(self.lines) if not line.is_bound and self._arrives(line)), None)

    def _is_bare_name(self) -> bool:
        return isinstance(self.lhs, Named) and not self.lhs.args

    def _uses_goal(self, line: Line) -> bool:
        """Once the goal is stated, an equation that has its left side as a part is drawn from it."""
        inner = [child for side in line.sides if not isinstance(side, Named) for child in ex.children(side)]
        has_own_steps = (
            self._is_moved_across(line)
            and len(self.chain(line)) + sum(line in self.chain(other) for other in self.lines) > 2
        )
        is_multiplied = any(isinstance(side, Mul) and _starts_or_ends(side, self.lhs) for side in line.sides)
        return (form(self.lhs) in parts(*inner) or is_multiplied) and not (has_own_steps or self._is_bare_name())

    def _opens_definitions(self) -> bool:
        """What is true of H by its definition cannot be shown in H alone, unless by what was asked before."""
        names = self.question.defined.keys()
        used = [node for node in walk(self.lhs, self.rhs) if isinstance(node, Named) and node.name in names]
        inside = symbols(*(node for node in used if not node.args)).keys()
        shown = [node for line in self.lines for side in line.sides for node in written(side, names)]
        own = symbols(*(node for node in shown if isinstance(node, ex.Symbol)))
        if not inside or any(
            name in inside or not (own[name].shape.is_scalar or name in self.question.letters) for name in own
        ):
            return True
        known = tuple(map(self._opaque, self.earlier.asked))
        return holds(Claim(self._opaque(self.wanted), (*self.question.allowed, *known)))

    def _opaque(self, relation: Relation) -> Relation:
        lhs, rhs = (folded(side, self.question.defined) for side in relation.sides)
        return Relation(relation.operator, lhs, rhs)

    def _is_main(self, line: Line) -> bool:
        if self.goes_on_from_goal(line) and self.same(line.sides[0], self.lhs):
            return False
        if not self.same(line.sides[0], self.lhs):
            is_about = form(self.lhs) in parts(*line.sides) and not self._is_bare_name()
            return (is_about or self._is_moved_across(line)) and self.moves(line) and not self.says_nothing_new(line)
        if line.standing is Standing.SOUND and self._substitutes(line) and self._shows_what_cancels(line.sides[1]):
            return True
        is_alone = len(self.chain(line)) == 1 and not any(line in self.chain(other)[:-1] for other in self.lines)
        if is_alone and self.restates(line.relation, self.wanted) and any(map(self._states_goal, self.before(line))):
            return False
        return self.moves(line) and not all(map(self._is_an_end, line.sides))

    def _shows_what_cancels(self, side: Expr) -> bool:
        """Writing H out in HX does. In tr(H) it shows nothing."""
        has_inverse = any(isinstance(node, ex.Inverse) for node in written(side, self.question.defined))
        return has_inverse and isinstance(self.lhs, Mul | ex.MatrixPower)

    def _is_an_end(self, side: Expr) -> bool:
        is_respelt = self._looks_like(side, self.rhs) and _notations(side) <= _notations(self.rhs)
        is_respelt &= len(summands(side)) == len(summands(self.rhs))
        match side:
            case Mul(factors=(ex.Transpose(arg=first), ex.Symbol() | Named() as second)) if first == second:
                is_respelt |= form(ex.Power(ex.Norm(second), ex.number(2))) == form(self.lhs)
        return (
            is_respelt or form(side) in (form(self.lhs), form(self.rhs)) or (isinstance(side, Named) and not side.args)
        )

    def _substitutes(self, line: Line) -> bool:
        names = self.question.defined.keys()
        left, right = (sum(isinstance(node, ex.Symbol) for node in written(side, names)) for side in line.sides)
        return form(line.sides[0]) == form(line.sides[1]) == form(self.lhs) and left < right

    def _is_lemma(self, line: Line) -> bool:
        """It rewrites a part of either side, or takes a mean, or has an earlier result multiplied through."""
        pieces = [node for node in walk(self.lhs, self.rhs) if ex.children(node) and symbols(node)]
        has_means = all(
            any(isinstance(node, ex.Expectation) for node in walk(*sides)) for sides in (line.sides, self.wanted.sides)
        )
        is_about = any(self.same(side, piece) for side in line.sides for piece in pieces) or (
            has_means and self.is_in_our_letters(line)
        )
        return (
            is_about and self.moves(line) and not self.same(line.sides[0], self.lhs) and not self.says_nothing_new(line)
        )


def _is_sign_slip(line: Line) -> bool:
    """A factor may happen to repair a formula that was made up. A sign hardly does."""
    return line.judgement is not None and line.judgement.mistake is Mistake.SIGN


def _notations(node: Expr) -> set[type]:
    return {type(part) for part in walk(node) if isinstance(part, _NOTATIONS)}


def _starts_or_ends(product: Mul, factor: Expr) -> bool:
    factors = product.factors
    return any(
        form(Mul(part)) == form(factor) for at in range(1, len(factors)) for part in (factors[:at], factors[at:])
    )
