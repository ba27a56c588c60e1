"""To a bound: by bounds on the parts, or on another form of the left side or, for a matrix M, of vᵀMv."""

from collections.abc import Sequence

from symreg import expr as ex
from symreg.expr import Claim, Expr, Mul, Relation, Transpose, symbols, walk
from symreg.grading.allowance import holds
from symreg.grading.forms import form, gap, has_derivative, summands
from symreg.grading.lines import Line, Standing
from symreg.grading.problem import Question
from symreg.grading.quantities import Quantities
from symreg.grading.routes.common import Earlier, Progress, Route

_STRICT = frozenset((">", "<", "succ"))


def _matrix_in(product: Mul) -> list[Expr]:
    factors = tuple(factor for factor in product.factors if not factor.shape.is_scalar)
    return [Mul(factors)] if factors and not product.shape.is_scalar else []


class ToBound(Route):
    def __init__(self, question: Question, lines: Sequence[Line], quantities: Quantities, earlier: Earlier) -> None:
        """The side that is bounded is taken as the left one, also in 0 ≤ f and in M ⪯ 0, which is read as 0 ⪰ M."""
        super().__init__(question, lines, quantities, earlier)
        self.is_upper = "<" in self.wanted.operator
        if not form(self.lhs):
            self.lhs, self.rhs, self.is_upper = self.rhs, self.lhs, not self.is_upper
        self.gap = gap(Relation("=", self.lhs, self.rhs))

    def progress(self) -> Progress:
        bounds = [line for line in self.lines if line.standing is Standing.SOUND and self._is_bounded(line)]
        answer = next((line for line in reversed(bounds) if self._concludes(line)), None)
        work = [line for line in self.lines if self._is_work(line)]
        if answer is None:
            return Progress(
                work,
                is_halfway=len(work) > 1,
                is_all_but_said=any(map(self._has_plain_signs, work)),
                hints=[line for line in bounds if line in work or self._is_on_subject(line)],
            )
        done = [line for line in work if line in self.before(answer)]
        is_complete = bool(done) and self._letters() <= symbols(*(side for line in done for side in line.sides)).keys()
        is_complete &= not (self.only_respells(done) or self._only_opens(done))
        return Progress(done if is_complete else [], answer, True, is_complete, hints=work)

    def _only_opens(self, work: list[Line]) -> bool:
        """The left side is multiplied out and no more, though the bound is not found among its terms."""
        start, bound = map(self.kinds_of_terms, (self.lhs, self.rhs))
        is_opened = all(self.kinds_of_terms(side) in (start, bound) for line in work for side in line.sides)
        return is_opened and not bound <= start and not has_derivative(self.lhs)

    def _is_bounded(self, line: Line) -> bool:
        return any(link.is_bound and link.standing is Standing.SOUND for link in self.chain(line))

    def _has_plain_signs(self, line: Line) -> bool:
        """The left side has become squares, or several terms, each of which has the wanted sign."""
        end = line.sides[1]
        if form(self.rhs) or not (line.is_equality and end.shape.is_scalar and self._is_on_subject(line)):
            return False
        written = end.terms if isinstance(end, ex.Add) else (end,)
        terms = [ex.Neg(term) if self.is_upper else term for term in written]
        is_plain = len(terms) > 1 or any(isinstance(node, ex.Power) for node in walk(end))
        return is_plain and all(
            holds(Claim(Relation(">=", term, ex.number(0)), self.question.allowed)) for term in terms
        )

    def _letters(self) -> set[str]:
        """Those that the left side really has, each of which the argument must deal with."""
        seen = [node for line in self.lines for node in walk(*line.sides)] + [goal.rhs for goal in self.earlier.asked]
        forms = [node for node in seen if node.shape == self.lhs.shape and self.same(node, self.lhs)]
        # That the number in front of a matrix is positive, as σ(z) is, may be said in words.
        forms += [each for node in forms if isinstance(node, Mul) for each in _matrix_in(node)]
        return min((symbols(node).keys() for node in (*forms, self.lhs)), key=len) & self.question.letters.keys()

    def _is_turned(self, side: Expr) -> bool:
        """The right side less the left, which has the other sign."""
        return bool(form(self.rhs)) and self.same(side, ex.Neg(self.gap))

    def _is_subject(self, side: Expr) -> bool:
        if self.same(side, self.lhs) or self.same(side, self.gap) or self._is_turned(side):
            return True
        if not self.wanted.operator.startswith("succ"):
            return False
        vectors = [each for each in symbols(side).values() if each.shape == ex.shape(self.lhs.shape.rows)]
        # The student may have had the matrix wrong before.
        wrong = [
            each
            for each in self.quantities.since_a_mistake
            if each.shape == self.lhs.shape and self.same(each, self.lhs)
        ]
        quadratic = (Mul((Transpose(vector), matrix, vector)) for vector in vectors for matrix in (self.lhs, *wrong))
        return any(self.same(side, each) or self.values.are_multiples(side, each) for each in quadratic)

    def _is_on_subject(self, line: Line) -> bool:
        return any(self._is_subject(link.sides[0]) for link in self.chain(line))

    def _concludes(self, line: Line) -> bool:
        """Its chain leads from the side that is bounded to the bound, or back."""
        signs = {link.relation.operator for link in self.chain(line) if link.relation} - {"="}
        head, end, bounds = self.chain(line)[0].sides[0], line.sides[1], (form(self.rhs), frozenset[object]())
        is_backwards = form(head) in bounds and self._is_subject(end)
        is_turned = self._is_turned(end if is_backwards else head) != is_backwards
        is_one_way = all(("<" in sign) == (self.is_upper != is_turned) for sign in signs)
        is_strict_enough = self.wanted.operator not in _STRICT or bool(signs & _STRICT)
        return (is_backwards or (form(end) in bounds and self._is_on_subject(line))) and is_one_way and is_strict_enough

    def _shows_its_sign(self, line: Line) -> bool:
        """The chain has come to a single term, such as a square, or to the bound and one such term."""
        side = line.sides[0]
        start = self.gap if form(self.rhs) else self.chain(line)[0].sides[0]
        is_rewritten = form(side) not in (form(start), form(self.lhs)) and not has_derivative(side)
        is_rewritten &= form(side) != form(self.chain(line)[0].sides[0]) or not form(line.sides[1])
        is_quoted = not side.shape.is_scalar and any(form(side) == form(goal.rhs) for goal in self.earlier.asked)
        bound = [form(term) for term in summands(self.rhs) if form(term)]
        terms = list(map(form, summands(side)))
        is_one_more = len(terms) == len(bound) + 1 and set(bound) <= set(terms)
        return is_rewritten and (len(terms) == 1 or is_one_more) and not is_quoted

    def _is_work(self, line: Line) -> bool:
        if not self.moves(line) or not symbols(*line.sides).keys() & self.question.letters.keys():
            return False
        if line.is_bound:
            is_given = any(each.sides == line.sides for each in self.question.allowed) or self.restates(
                line.relation, self.wanted
            )
            is_goal = self._is_subject(line.sides[0]) and self._concludes(line)
            return not is_given and (not is_goal or self._shows_its_sign(line))
        if any(form(line.sides[1]) == form(goal.rhs) for goal in self.earlier.asked):
            return False
        is_side_calculation = has_derivative(*line.sides) and not self.is_asked_before(line.sides[0])
        return self._is_subject(line.sides[0]) or self.rewrites_loss(line) or is_side_calculation
