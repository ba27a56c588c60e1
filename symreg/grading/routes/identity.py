"""To an identity: from either side to the other, from both to the middle, or with its terms moved across."""

from collections import Counter

from symreg import expr as ex
from symreg.expr import Claim, Expr, Mul, Named, Relation, symbols, transformed, walk
from symreg.grading.allowance import holds
from symreg.grading.forms import expanded, folded, form, multiplied_out, parts, size, summands, written
from symreg.grading.jumps import flattened, length, operands
from symreg.grading.lines import Line, Standing
from symreg.grading.routes.common import Progress, Route, operations
from symreg.verify.judgement import Mistake


class ToIdentity(Route):
    def progress(self) -> Progress:
        answer = self._answer()
        stated = next((at for at, line in enumerate(self.lines) if self._states_goal(line)), len(self.lines))
        usable = [line for at, line in enumerate(self.lines) if at < stated or not self._uses_goal(line)]
        usable = [line for line in usable if not line.is_bound] if self._opens_definitions() else []
        main = [line for line in usable if self._is_main(line)]
        lemmas = [line for line in usable if line not in main and self._is_lemma(line)]
        if answer is None:
            work = [line for line in usable if line in (*main, *lemmas)]
            return Progress(work, is_halfway=len(main) > 1, is_all_but_said=self._covers_a_side(work))
        done, helping = ([line for line in some if line in self.before(answer)] for some in (main, lemmas))
        aside = [line for line in usable if line in self.before(answer) and self._is_side_calculation(line)]
        is_put_to_use = (
            any(map(self._substitutes, self.before(answer)))
            or len(aside) > 1 + (len(self.chain(answer)) == 1)
            or self._covers(helping)
        )
        is_followed = any(line.standing is Standing.SOUND or self._is_an_attempt(line) for line in (*done, *helping))
        is_complete = is_followed and bool(done or is_put_to_use)
        if is_complete and done and not (helping or aside) and self._jumps(done):
            return Progress(done, answer, self._arrives(answer))
        if is_complete and self.only_respells([*done, *helping, *aside]):
            return Progress([], answer, self._arrives(answer), hints=done)
        work = [*done, *helping] if is_complete else []
        backwards = [line for line in self.lines[stated + 1 :] if self._is_plain_truth(line)]
        undoing = [line for line in usable if line in self.before(answer) and self._undoes_an_inverse(line)]
        hints = [*helping, *main, *backwards, *undoing]
        return Progress(work, answer, self._arrives(answer), is_complete, hints=hints)

    def _undoes_an_inverse(self, line: Line) -> bool:
        """With like terms joined, such a line may pass for the goal, which does not show why the inverse goes."""
        is_new = not any(map(_shows_what_cancels, walk(self.lhs, self.rhs)))
        return is_new and line.standing is Standing.SOUND and any(map(_shows_what_cancels, walk(*line.sides)))

    def _is_plain_truth(self, line: Line) -> bool:
        """An argument may work back from the goal to such a line, and a person has to see that each step reverses."""
        left, right = (self.values.terms(multiplied_out(side)) for side in line.sides)
        return left == right and not self.same(line.sides[0], self.lhs) and self.is_in_our_letters(line)

    def _is_an_attempt(self, line: Line) -> bool:
        """A term or an order may happen to repair a formula that was made up. A sign or a factor hardly does."""
        is_small = line.judgement is not None and line.judgement.mistake in (Mistake.SIGN, Mistake.FACTOR)
        is_goal_rescaled = len(summands(self.rhs)) == 1 and self.has_terms_of(line.sides[1], self.rhs)
        return is_small and not is_goal_rescaled

    def _jumps(self, done: list[Line]) -> bool:
        """One step is taken, or the left side is only opened, and then what is hard is done with nothing to show."""
        middle = [side for line in done for side in line.sides if not self._is_an_end(side)]
        start, end = map(self.kinds_of_terms, self.wanted.sides)
        is_opened = all(self.kinds_of_terms(side) == start for side in middle)
        is_thin = is_opened or len(set(map(self.values.look, middle))) < 2
        # Terms that the left side does not have must be brought in and gathered into the brackets of the right one.
        is_regrouped = is_opened and bool(end - start) and 1 < len(summands(self.rhs)) < len(expanded(self.rhs))
        is_at_an_end = self.values.look(done[-1].sides[1]) in map(self.values.look, self.wanted.sides)
        is_hard = is_regrouped or self.leaps(done[-1])
        return is_thin and is_at_an_end and done[-1].standing is Standing.SOUND and is_hard

    def _is_side_calculation(self, line: Line) -> bool:
        """It is about something else than the two sides, and is more than another spelling."""
        if not (line.is_equality and self.moves(line) and self.is_in_our_letters(line)):
            return False
        is_goal = self.same(line.sides[0], self.lhs) or self.restates(line.relation, self.wanted)
        return not is_goal and self.values.look(line.sides[0]) != self.values.look(line.sides[1])

    def _covers_a_side(self, work: list[Line]) -> bool:
        """All that is left is to drop terms that vanish, or to put in or add up what was found on the side."""
        sound = [line.sides for line in work if line.standing is Standing.SOUND]
        if any(self.values.terms(summands(end)) == self.values.terms(summands(self.rhs)) for _, end in sound[-1:]):
            return True
        aside = (line for line in self.lines if line.is_equality and not self.same(line.sides[0], self.lhs))
        found = {form(self.whole(line).lhs): line.sides[1] for line in aside if line.standing is Standing.SOUND}
        for end in (end for _, end in sound if self.same(end, self.lhs)):
            put_in = transformed(
                end, lambda node: new if (new := found.get(form(node))) and new.shape == node.shape else node
            )
            if put_in is not end and self._looks_like(put_in, self.rhs):
                return True
        sums = [terms for terms in map(summands, (self.lhs, self.rhs)) if terms[1:]]
        return any(all(any(self.values.are_multiples(a, b) for b, _ in sound) for a in terms) for terms in sums)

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
        own, wanted, other = map(self.values.look, (side, model, opposite))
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
        spare = 2 * any(isinstance(node, ex.Sum) for node in walk(end))  # a norm may be spelt out
        is_as_simple = length(end) - spare <= length(self.rhs) < length(self.lhs) and operations(end) <= operations(
            self.rhs
        )
        is_as_simple &= self.values.of(end) == self.values.of(self.rhs) or None in map(self.values.of, (end, self.lhs))
        return self._looks_like(end, self.rhs) or is_as_simple or (form(end) != form(self.lhs) and form(end) in ends)

    def _answer(self) -> Line | None:
        """The last arrival or, after a slip, the end of a chain that is long, or ends as short as the goal."""
        about = [line for line in self.lines if line.is_equality and self.same(line.sides[1], self.lhs)]
        if about and self.values.of(end := about[-1].sides[1]) not in (None, self.values.of(self.lhs)):
            is_worked_out = len(self.chain(about[-1])) > 2
            return about[-1] if is_worked_out or size(end) <= 1.5 * size(self.rhs) + 3 else None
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
        used = [
            node for node in walk(self.lhs, self.rhs) if isinstance(node, Named) and not (node.args or node.indices)
        ]
        names, inside = {node.name for node in used}, symbols(*used).keys()
        shown = [node for line in self.lines for side in line.sides for node in written(side, names)]
        own = symbols(*(node for node in shown if isinstance(node, ex.Symbol)))
        if (
            not inside
            or ex.Expectation in operations(self.lhs)
            or inside <= symbols(*self._opaque(self.wanted, names).sides).keys()
            or any(name in inside or not (own[name].shape.is_scalar or name in self.question.letters) for name in own)
        ):
            return True
        known = tuple(self._opaque(goal, names) for goal in self.earlier.asked)
        return holds(Claim(self._opaque(self.wanted, names), (*self.question.allowed, *known)))

    def _opaque(self, relation: Relation, names: set[str]) -> Relation:
        lhs, rhs = (folded(side, names) for side in relation.sides)
        return Relation(relation.operator, lhs, rhs)

    def _is_main(self, line: Line) -> bool:
        if self.goes_on_from_goal(line) and self.same(line.sides[0], self.lhs):
            return False
        if not self.same(line.sides[0], self.lhs):
            is_about = form(self.lhs) in parts(*line.sides) and not self._is_bare_name()
            return (is_about or self._is_moved_across(line)) and self.moves(line) and not self.says_nothing_new(line)
        is_opened = isinstance(self.lhs, Mul | ex.MatrixPower) and self._substitutes(line)  # in tr(H) it shows nothing
        if line.standing is Standing.SOUND and is_opened and _shows_what_cancels(line.sides[1]):
            return True
        is_alone = len(self.chain(line)) == 1 and not any(line in self.chain(other)[:-1] for other in self.lines)
        if is_alone and self.restates(line.relation, self.wanted) and any(map(self._states_goal, self.before(line))):
            return False
        return self.moves(line) and (not all(map(self._is_an_end, line.sides)) or self._is_plain_crossing(line))

    def _is_plain_crossing(self, line: Line) -> bool:
        """Two sides that are only respelt may both be chosen so that the step between them is plain."""
        left, right = (self._looks_like(side, self.lhs) for side in line.sides)
        return left != right and not set(map(form, line.sides)) & set(map(form, self.wanted.sides))

    def _is_an_end(self, side: Expr) -> bool:
        is_name = isinstance(side, Named) and not side.args
        is_like = self._looks_like(side, self.lhs) or self._looks_like(side, self.rhs)
        own, wanted, start = (self.values.terms(multiplied_out(each)) for each in (side, self.rhs, self.lhs))
        # The right side with its brackets opened is no nearer to a left side that needs more than that.
        is_opened = own == wanted != start and set(operands(side)) == set(operands(self.rhs)) != set(operands(self.lhs))
        return is_name or ((is_opened or is_like) and not self._shows_terms_cancel(side))

    def _shows_terms_cancel(self, side: Expr) -> bool:
        """As a − 2b + b does, or x − x + b with the terms of the left side. A pair from nowhere is padding."""
        own, opened = [term for term in summands(side) if form(term)], multiplied_out(self.lhs)
        is_new = bool(form(side)) and form(side) == form(self.rhs) and length(side) > length(self.rhs)
        is_new |= form(side) == form(self.lhs) and len(own) > len(summands(self.lhs))  # on the way back
        # In 0 = a − a, it is a form of the terms that the goal does not have, as n x̄ for Σ xᵢ, that shows why.
        is_zero = bool(own) and not (form(side) or form(self.rhs))
        is_new |= is_zero and set(map(form, own)).isdisjoint(map(form, opened))
        values = Counter(map(self.values.of, own))
        has_opposites = any(self.values.of(ex.Neg(term)) in values for term in own)
        is_plain = is_new and (not has_opposites or values == Counter(map(self.values.of, opened)))
        return is_plain or (has_opposites and self._cancels_what_it_must(own))

    def _cancels_what_it_must(self, terms: list[Expr]) -> bool:
        """Its pairs are of terms that only one side of the goal has when it is opened, as in completing a square."""
        values = set(map(self.values.of, terms)) - {None}
        pairs = {self.values.direction(term) for term in terms if self.values.of(ex.Neg(term)) in values}
        return bool(pairs) and pairs <= self.kinds_of_terms(self.lhs) ^ self.kinds_of_terms(self.rhs)

    def _substitutes(self, line: Line) -> bool:
        names = self.question.defined.keys()
        left, right = (sum(isinstance(node, ex.Symbol) for node in written(side, names)) for side in line.sides)
        return form(line.sides[0]) == form(line.sides[1]) == form(self.lhs) and left < right

    def _is_lemma(self, line: Line) -> bool:
        """It rewrites a part of either side, or takes a mean, or has an earlier result multiplied through."""
        pieces = [node for node in walk(self.lhs, self.rhs) if ex.children(node) and symbols(node)]
        traces = [node for node in pieces if isinstance(node, ex.Trace)]
        terms = (term for node in traces for term in summands(node.arg) if symbols(term))
        pieces += [ex.Trace(term.arg if isinstance(term, ex.Neg) else term) for term in terms]
        has_means = all(
            any(isinstance(node, ex.Expectation) for node in walk(*sides)) for sides in (line.sides, self.wanted.sides)
        )
        is_about = any(self.same(side, piece) for side in line.sides for piece in pieces)
        is_about |= (has_means or self.is_shifted(line)) and self.is_in_our_letters(line)
        return (
            is_about and self.moves(line) and not self.same(line.sides[0], self.lhs) and not self.says_nothing_new(line)
        )


def _shows_what_cancels(side: Expr) -> bool:
    """Written out, it has an inverse beside what that undoes, as HX has, or beside a sum with all of those terms."""
    factors = flattened(ex.unfold(side))
    return any(
        set(map(form, summands(factor.arg))) <= set(map(form, summands(Mul(tuple(beside)))))
        for at, factor in enumerate(factors)
        if isinstance(factor, ex.Inverse)
        for count in (1, 2, 3)
        for beside in (factors[max(at - count, 0) : at], factors[at + 1 : at + 1 + count])
        if beside
    )


def _starts_or_ends(product: Mul, factor: Expr) -> bool:
    factors = product.factors
    return any(
        form(Mul(part)) == form(factor) for at in range(1, len(factors)) for part in (factors[:at], factors[at:])
    )
