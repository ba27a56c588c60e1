"""What all routes ask of a line."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from symreg import expr as ex
from symreg.documents.steps import Step, StepKind
from symreg.expr import Derivative, Expr, Named, Relation, symbols, walk
from symreg.grading.forms import expanded, form, gap, has_derivative, multiplied_out, summands
from symreg.grading.jumps import by_length, hides_a_cancellation, length, obstacles, term_count, weight
from symreg.grading.lines import Line, Standing
from symreg.grading.problem import Question
from symreg.grading.quantities import Quantities
from symreg.grading.values import Values


@dataclass
class Progress:
    work: list[Line] = field(default_factory=list)  # before the answer, if there is one
    answer: Line | None = None
    is_right: bool = False
    is_complete: bool = False  # the work leaves no gap before the answer
    is_halfway: bool = False
    is_all_but_said: bool = False  # the answer is missing, but a sentence is enough to give it
    short: list[Line] = field(default_factory=list)  # lead to the answer, though none is plainly a step
    hints: list[Line] = field(default_factory=list)  # may be an argument, though not one that was followed


@dataclass(frozen=True)
class Earlier:
    """What the questions before this one asked, which may be used, and which of it the student has shown."""

    asked: tuple[Relation, ...] = ()
    shown: tuple[Relation, ...] = ()


class Route(ABC):
    def __init__(self, question: Question, lines: Sequence[Line], quantities: Quantities, earlier: Earlier) -> None:
        self.question, self.earlier, self.lines = question, earlier, [line for line in lines if line.relation]
        self.wanted = question.wanted
        self.lhs, self.rhs = self.wanted.lhs, self.wanted.rhs
        self.quantities, self.same, self.values = quantities, quantities.same, quantities.values
        asked = [side for each in (*question.goal.premises, self.wanted) for side in each.sides]
        self.losses = [n.body for n in walk(*asked) if isinstance(n, Derivative) and not has_derivative(n.body)]
        self._by_entry = {id(line.entry): line for line in self.lines}
        # After a few words, a chain may start again with the side at which the last one stopped.
        self._taken_up = {
            line: above
            for above, line in pairwise(self.lines)
            if above.is_equality and line.is_equality
            if form(above.sides[1]) == form(line.sides[0]) not in (form(self.lhs), form(self.rhs), frozenset())
        }

    @abstractmethod
    def progress(self) -> Progress: ...

    def short_argument(self, progress: Progress) -> list[Line]:
        """The lines before the answer that say more than the goal, unless one of them hides what is hard."""
        lines = [line for line in self.before(progress.answer) if line.standing is Standing.SOUND]
        if any(self.leaps(line) for line in lines if self.same(line.sides[0], self.lhs)):
            return []
        return [line for line in lines if line in progress.hints or self.says_more(line)]

    def only_respells(self, work: list[Line]) -> bool:
        """Each line has only respellings of the goal's two sides, so the one that crosses may be the goal itself."""
        if has_derivative(self.lhs, self.rhs) or not self._is_far():
            return False
        short, long = by_length(self.lhs, self.rhs)

        def is_an_end(side: Expr) -> bool:
            own, given = (self.values.proportions(summands(each)) for each in (side, long))
            is_regrouped = len(summands(side)) == len(summands(long)) < term_count(side) == term_count(long)
            is_regrouped &= weight(side).letters <= weight(long).letters and self.same(side, long)
            return own == given or is_regrouped or self.has_terms_of(side, short)

        return all(is_an_end(side) for line in work for side in line.sides)

    def has_terms_of(self, side: Expr, model: Expr) -> bool:
        """With or without their brackets, and with their scalars anywhere."""
        shares = self.values.proportions
        return any(shares(terms(side)) == shares(terms(model)) for terms in (summands, multiplied_out))

    def kinds_of_terms(self, side: Expr) -> set[Hashable]:
        """What stands there once every bracket and square is opened, whatever its sign and factor."""
        return {self.values.direction(term) or form(term) for term in expanded(side) if not self.values.is_zero(term)}

    def _is_far(self) -> bool:
        """Whether more than spelling parts the two sides: a bound, a cancellation, or inverses of different things."""
        if any(self.same(node, goal.lhs) for goal in self.earlier.asked for node in walk(self.lhs, self.rhs)):
            return False
        left, right = (
            {self.values.direction(node.arg) for node in walk(side) if isinstance(node, ex.Inverse)}
            for side in self.wanted.sides
        )
        is_bound = self.wanted.operator != "=" and bool(form(self.lhs) and form(self.rhs))
        return is_bound or bool(left - right and right - left) or hides_a_cancellation(self.lhs, self.rhs)

    def leaps(self, line: Line) -> bool:
        """It hides a cancellation, and neither quotes an earlier result nor goes term by term."""
        if not line.is_equality or has_derivative(*line.sides) or not hides_a_cancellation(*line.sides):
            return False
        if any(self.same(node, goal.lhs) for goal in self.earlier.asked for node in walk(line.sides[0])):
            return False
        terms = summands(gap(line.relation)) if line.relation else []
        pairs = Counter(self.values.direction(term) for term in terms if form(term) and not self.values.is_zero(term))
        return len(summands(line.sides[0])) < 2 or None in pairs or min(pairs.values()) < 2

    def says_more(self, line: Line) -> bool:
        ends = {(form(side), self.values.look(side)) for side in self.wanted.sides}
        own = {(form(side), self.values.look(side)) for side in line.sides}
        is_rearranged = len(self.chain(line)) == 1 and not self.same(line.sides[0], self.lhs)
        is_goal = self.goes_on_from_goal(line) or (is_rearranged and self.restates(line.relation, self.wanted))
        return len(own) > 1 and not own <= ends and self.is_in_our_letters(line) and not is_goal

    def before(self, end: Line | None) -> list[Line]:
        """The lines up to `end`, with it."""
        return self.lines[: self.lines.index(end) + 1] if end else self.lines

    def chain(self, line: Line) -> list[Line]:
        """The links of a = b = c up to `line`, with it."""
        is_link = isinstance(line.entry, Step) and line.entry.kind in (StepKind.REWRITE, StepKind.BOUND)
        above = self._by_entry.get(id(line.entry.follows)) if is_link else None
        above = above or self._taken_up.get(line)
        return [*self.chain(above), line] if above else [line]

    def whole(self, line: Line) -> Relation:
        """What the chain has come to say at `line`."""
        assert line.relation
        head = self.chain(line)[0].sides[0]
        return Relation("=", head, line.sides[1]) if head.shape == line.sides[1].shape else line.relation

    def goes_on_from_goal(self, line: Line) -> bool:
        return any(form(link.sides[1]) == form(self.rhs) != form(link.sides[0]) for link in self.chain(line)[:-1])

    def moves(self, line: Line) -> bool:
        """Whether it changes something, and is right or wrong only by a slip."""
        is_usable = line.standing is Standing.SOUND or line.is_slip_of_the_pen or line in self.quantities.carried
        is_usable |= isinstance(line.entry, Step) and line.entry.holds  # by an assumption of the student's own
        return is_usable and form(line.sides[0]) != form(line.sides[1])

    def is_in_our_letters(self, line: Line) -> bool:
        """And so no general rule, which anyone can copy."""
        names = symbols(*line.sides).keys()
        return len(names & self.question.letters.keys()) >= min(2, len(self.question.letters), len(names)) > 0

    def is_asked_before(self, side: Expr) -> bool:
        return any(self.same(side, goal.lhs) for goal in self.earlier.asked)

    def is_shown_before(self, side: Expr) -> bool:
        return any(self.same(side, goal.lhs) for goal in self.earlier.shown)

    def terms(self, node: Expr) -> list[Expr]:
        return [term for term in multiplied_out(node) if not self.values.is_zero(term)]

    def restates(self, own: Relation | None, goal: Relation) -> bool:
        """Whether the two differ only by brackets, order, a constant factor, and the side on which a term stands."""
        return own is not None and _outline(own, self.values) == _outline(goal, self.values)

    def says_nothing_new(self, line: Line) -> bool:
        given = [each for each in (*self.question.allowed, *self.question.goal.premises) if isinstance(each, Relation)]
        return any(self.restates(line.relation, each) for each in (self.wanted, *self.earlier.asked, *given))

    def rewrites_loss(self, line: Line) -> bool:
        """Also at a point nearby, as in J(w + h)."""
        if not line.is_equality or has_derivative(*line.sides):
            return False
        return self.is_shifted(line) or any(self.same(line.sides[0], loss) for loss in self.losses)

    def is_shifted(self, line: Line) -> bool:
        head = self.chain(line)[0].sides[0]
        calls = [term for term in (head.terms if isinstance(head, ex.Add) else (head,)) if isinstance(term, Named)]
        return any(isinstance(arg, ex.Add) for call in calls for arg in call.args)

    def prepares(self, line: Line) -> bool:
        """It rewrites the loss, or a part of it such as log p."""
        inner = _hard_parts(*self.losses)
        return self.rewrites_loss(line) or (line.is_equality and form(line.sides[0]) in inner)


@lru_cache(maxsize=64)
def _hard_parts(*losses: Expr) -> set[Hashable]:
    return {form(node) for node in walk(*losses) if obstacles(node, frozenset(symbols(node)))}


@lru_cache(maxsize=4096)
def _outline(relation: Relation, values: Values) -> Hashable:
    """The terms of a true identity add up to 0, so each is taken by itself."""
    terms = (term for term in multiplied_out(gap(relation)) if not values.is_zero(term))
    counts = Counter((values.direction(term) or form(term), *sorted(symbols(term))) for term in terms)
    return operations(gap(relation)), frozenset(counts.items())


def operations(node: Expr) -> frozenset[object]:
    """What `node` does beyond adding and multiplying."""
    return frozenset(
        part.function if isinstance(part, ex.Apply) else type(part)
        for part in walk(node)
        if isinstance(part, ex.Apply | ex.Inverse | ex.Derivative | ex.Expectation)
        or (isinstance(part, ex.Div) and length(part.bottom))
    )
