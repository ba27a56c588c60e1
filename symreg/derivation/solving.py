"""Solving one equation, gradient = 0, for one unknown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from symreg.derivation import rules
from symreg.derivation.algebra import Algebra
from symreg.derivation.calculus import Calculus
from symreg.derivation.factoring import (
    common_coefficient,
    divided,
    factored,
    of_word,
    plus_first,
    shared_length,
    shortest,
)
from symreg.derivation.means import Means
from symreg.derivation.script import Script, Words
from symreg.derivation.structure import Unknowns, length
from symreg.derivation.terms import UNIT, Term, atom, bare_one, is_ones, minus, negated, write
from symreg.expr import (
    ONE,
    SCALAR,
    Add,
    Apply,
    Block,
    Div,
    Expr,
    Inverse,
    Look,
    Mul,
    Named,
    Neg,
    Pi,
    Power,
    Property,
    Relation,
    Shape,
    Size,
    Statement,
    Symbol,
    children,
    filled,
    number,
    substitute,
    walk,
)

_INVERSES: dict[str, Callable[[Expr], Expr]] = {
    "exp": lambda value: Apply("log", value),
    "log": lambda value: Apply("exp", value),
    "sigmoid": lambda value: Apply("log", Div(value, minus(bare_one(value.shape), value))),
}


@dataclass(frozen=True)
class Solved:
    value: Expr
    equation: Relation  # the last one before the unknown stood alone
    conditions: tuple[Statement, ...]


def starred(variable: Symbol) -> Named:
    """The unknown at the stationary point."""
    look = variable.look or Look(*variable.name.partition("_")[:1], sub=variable.name.partition("_")[2])
    return Named(f"{variable.name}_star", variable, look=look if look.sup else look._replace(sup="*"))


class Solver:
    """Goes on from the equation that ends `script`, whose right side is zero."""

    def __init__(self, script: Script, algebra: Algebra, variable: Symbol, means: Means) -> None:
        self.script, self.algebra, self.setting, self.variable = script, algebra, algebra.setting, variable
        self.means = means
        self.unknown = Unknowns(variable)
        self.shape = variable.shape
        self.terms = algebra.terms(script.lines[-1].lhs)
        self.is_linear = self.unknown.degree(script.lines[-1].lhs) == 1
        self.conditions: list[Statement] = []

    def solve(self) -> Solved | None:
        """Where there is no closed form, the script keeps only the steps that made the equation simpler."""
        if not any(map(self._varies, self.terms)):
            self.script.say("This equation does not depend on ", self.variable, ", so it singles out no value of it.")
            return None
        self._drop_factor()
        kept = len(self.script.lines)
        self._clear_inverses()
        for _ in range(2):  # multiplying out may bring a denominator out of a sum
            self._clear_denominators()
            opened = self.algebra.opening(self.unknown.occur_in).terms(write(self.terms, self.shape))
            self._restate(opened, rules.MULTIPLY_OUT)
        if self._as_eigenvalue_problem():
            return None
        solved = self._isolate()
        if solved is None and not self.script.remark:
            del self.script.lines[kept:]
        return solved

    def _restate(self, terms: list[Term], *why: Words) -> None:
        if terms == self.terms:
            return
        self.terms = self.algebra.terms(write(terms, self.shape))
        self.script.follows(write(self.terms, self.shape), filled(0, self.shape), *why, minor=True)

    def _varies(self, term: Term) -> bool:
        return any(map(self.unknown.occur_in, (*term.word, *(base for base, _ in term.scalars))))

    def _is_nonzero(self, scalar: Expr) -> bool:
        return isinstance(scalar, Size | Pi) or self.setting.shows(Relation(">", scalar, number(0)))

    def _safe(self, coefficient: Term) -> Term:
        """The part of a coefficient that cannot be zero."""
        scalars = [(base, power) for base, power in coefficient.scalars if power < 0 or self._is_nonzero(base)]
        return Term(coefficient.number, tuple(scalars))

    def _scaling(self, divisor: Term) -> list[Words]:
        if divisor == Term(-UNIT):
            return ["change the sign"]
        if divisor.number.denominator == 1 and all(power > 0 for _, power in divisor.scalars):
            return ["divide by ", write([divisor], SCALAR)]
        return ["multiply by ", write([self.algebra.power(divisor, -1)], SCALAR)]

    def _drop_factor(self) -> None:
        if len(self.terms) == 1 and self.terms[0].coefficient != Term():
            divisor = self._safe(self.terms[0])
            rest = divided(self.algebra, self.terms, divisor)
            if self._varies(rest[0]):
                self._restate(rest, *self._scaling(divisor))

    def _as_eigenvalue_problem(self) -> bool:
        """a·Ax − b·Bx = 0 has solutions other than zero just where b/a is an eigenvalue."""
        if len(self.terms) != 2 or self.terms[0].number * self.terms[1].number > 0 or not self.shape.is_vector:
            return False
        first, second = sorted(self.terms, key=lambda term: (-len(term.word), term.number < 0))
        is_linear = all(self.unknown.degree(write([term.matrix], self.shape)) == 1 for term in self.terms)
        if not is_linear or any(term.word[-1] != self.variable for term in self.terms) or len(first.word) < 2:
            return False
        if not second.scalars or (self._safe(first) != first.coefficient and not self._varies(first.coefficient)):
            return False
        (right,) = divided(self.algebra, negated([second]), first.coefficient)
        why = ["move one term across, and ", *self._scaling(first.coefficient)] if first.coefficient != Term() else []
        self.script.follows(
            write([first.matrix], self.shape), write([right], self.shape), *why or ["move one term across"]
        )
        kind = "an eigenvector" if len(second.word) == 1 else "a generalised eigenvector"
        self.script.say("So a stationary ", self.variable, f" other than zero is {kind}, with eigenvalue ")
        eigenvalue = write([right.coefficient], SCALAR)
        is_loss = self.setting.shows(Relation("=", eigenvalue, self.setting.loss))
        self.script.remark += [eigenvalue, ", which is the loss there." if is_loss else "."]
        return True

    def _clear_inverses(self) -> None:
        for side, end in (("left", 0), ("right", -1)):
            ends = [term.word[end] for term in self.terms if term.word]
            shared = len(ends) == len(self.terms) and shared_length(self.algebra, [[factor] for factor in ends])
            for factor in ends:
                if isinstance(factor, Inverse) and (shared or self.unknown.occur_in(factor)):
                    by: Expr = factor.arg
                elif shared and not self.unknown.occur_in(factor) and self._is_given_invertible(factor):
                    by = Inverse(factor)
                else:
                    continue
                pairs = [(atom(by), term) if end == 0 else (term, atom(by)) for term in self.terms]
                self._restate([self.algebra.times(*pair) for pair in pairs], f"multiply on the {side} by ", by)
                break

    def _is_given_invertible(self, matrix: Expr) -> bool:
        return self.setting.is_given(matrix, "invertible", "positive definite", "orthogonal")

    def _clear_denominators(self) -> None:
        lowest: dict[object, tuple[Expr, int]] = {}
        for base, power in (power for term in self.terms for power in term.scalars):
            if power < lowest.get(self.algebra.key(base), (base, 0))[1] and self.unknown.occur_in(base):
                lowest[self.algebra.key(base)] = base, power
        if lowest:
            divisor = Term(UNIT, tuple(lowest.values()))
            self._restate(divided(self.algebra, self.terms, divisor), *self._scaling(divisor))

    def _isolate(self) -> Solved | None:
        left = [term for term in self.terms if self._varies(term)]
        if not left or (len(left) == len(self.terms) and not self.is_linear):
            return None  # zero would solve it, but may be just where a cleared denominator vanishes
        lead = max(left, key=self._prominence)
        shared = self._safe(common_coefficient(self.algebra, self.terms)).scalars
        below = tuple(power for power in lead.scalars if power[1] < 0 and not self.unknown.occur_in(power[0]))
        above = tuple(power for power in shared if power[1] > 0 and not self.unknown.occur_in(power[0]))
        is_whole = self.shape == SCALAR or not lead.word[:-1]
        common = common_coefficient(self.algebra, self.terms).number * (1 if lead.number > 0 else -1)
        divisor = Term(common if is_whole else lead.number, above + below)
        left = divided(self.algebra, left, divisor)
        right = divided(self.algebra, negated(term for term in self.terms if not self._varies(term)), divisor)
        why: list[Words] = ["move the constant terms across"] if right else []
        if divisor not in (Term(), Term(-UNIT)) or not right:
            why += [", and "] * bool(right) + self._scaling(divisor)
        sides = write(plus_first(left), self.shape), self._short(plus_first(right))
        self.script.follows(*sides, *why)
        return self._linear(*sides) if self.unknown.degree(sides[0]) == 1 else self._through_function(left, sides[1])

    def _prominence(self, term: Term) -> tuple[int, ...]:
        """The main term, as XᵀXw or w Σxᵢ², is the one to get a plain positive coefficient."""
        longest = max((length(base) for base, _ in term.scalars), default=0)
        return self._varies(term.matrix), length(*term.word), longest

    def _short(self, terms: list[Term]) -> Expr:
        plain = write(terms, self.shape)
        shared = write([factored(self.algebra, terms)], self.shape) if len(terms) > 1 else plain
        return shared if length(shared) < length(plain) - 3 else plain

    def _linear(self, lhs: Expr, rhs: Expr) -> Solved | None:
        if any(map(self._hides_constant, walk(lhs))):
            return None
        if self.means.are_introduced(self.script, lhs, rhs, self.variable):
            lhs, rhs = self.script.lines[-1].lhs, self.script.lines[-1].rhs
        sides = self._coefficients(lhs)
        if sides is None or any(map(self._has_rank_one, sides)):
            return None
        before, after = sides
        why: list[Words] = ["take out ", self.variable]
        self.script.follows(self._applied(before, self.variable, after), rhs, *why)
        before, after, rhs = map(self.means.centred, (before, after, rhs))
        self.script.follows(self._applied(before, self.variable, after), rhs, rules.CENTRING)
        return self._divide(before, after, rhs)

    def _hides_constant(self, node: Expr) -> bool:
        """As the y of (y − Xw)ᵢ, which multiplying out does not reach."""
        parts = children(node) if isinstance(node, Add | Block) and self.unknown.occur_in(node) else ()
        return not all(map(self.unknown.occur_in, parts))

    def _has_rank_one(self, matrix: Expr) -> bool:
        (term,) = self.algebra.factor(matrix)
        return any(factor.shape.cols == ONE or is_ones(factor) for factor in term.word)

    def _applied(self, before: Expr, middle: Expr, after: Expr) -> Expr:
        """The unknown stands last, where the algebra would put a letter first."""
        (front,), (back,) = self.algebra.factor(before), self.algebra.factor(after)
        if middle.shape == SCALAR and any(not isinstance(base, Size | Symbol) for base, _ in front.scalars):
            return Mul((before, middle)) if isinstance(before, Add) else self.algebra.tidy(Mul((before, middle)))
        return write([self.algebra.times(front, atom(middle), back)], self.shape)

    def _coefficients(self, lhs: Expr) -> tuple[Expr, Expr] | None:
        """A and B, where the left side is A·unknown·B."""
        if self.shape.cols == ONE:
            matrix = Calculus(self.algebra, self.variable).jacobian(lhs)
            terms = self.algebra.terms(matrix) if matrix else []
            return (self._coefficient(terms), number(1)) if terms else None
        terms = self.algebra.terms(lhs)
        if any(self.variable not in term.word for term in terms):
            return None
        rows, cols = (Shape(size, size) for size in self.shape)
        cuts = [(term, term.word.index(self.variable)) for term in terms]
        befores = [of_word(self.algebra, term.word[:cut], rows) for term, cut in cuts]
        afters = [of_word(self.algebra, term.word[cut + 1 :], cols) for term, cut in cuts]
        for shared, others in ((afters, befores), (befores, afters)):
            if len({self.algebra.term_key(part) for part in shared}) == 1:
                scaled = [self.algebra.times(term.coefficient, part) for term, part in zip(terms, others, strict=True)]
                pair = self._coefficient(scaled), self._coefficient(shared[:1])
                return pair if shared is afters else pair[::-1]
        return None

    def _coefficient(self, terms: Sequence[Term]) -> Expr:
        """A multiple of the identity is written as a scalar."""
        is_scalar = not any(term.word for term in terms)
        terms = plus_first(shortest(self.algebra, [term.coefficient for term in terms]) if is_scalar else terms)
        return write(terms, terms[0].shape)

    def _divide(self, before: Expr, after: Expr, rhs: Expr) -> Solved:
        equation = self.script.lines[-1].statement
        left, right = self._inverse(before), self._inverse(after)
        value = Mul((left, rhs, right))
        if self.shape == SCALAR and not all(
            isinstance(base, Size | Symbol) for base, _ in self.algebra.factor(before)[0].scalars
        ):
            value_written: Expr = Div(rhs, before)
        else:
            opened = self.algebra.opening(lambda bracket: bracket is rhs).tidy(value)
            value_written = min(self.algebra.tidy(value), opened, key=length)
        why: list[Words] = []
        for matrix in (part for part in (before, after) if part != number(1)):
            is_matrix = any(term.word for term in self.algebra.terms(matrix))
            why += [" and "] * bool(why) + (
                ["multiply by the inverse of ", matrix] if is_matrix else ["divide by ", matrix]
            )
        return self._finish(value_written, equation, *why)

    def _inverse(self, coefficient: Expr) -> Expr:
        """Notes the conditions under which it exists."""
        (term,) = self.algebra.factor(coefficient)
        for base, power in term.scalars:
            if power > 0 and not self._is_nonzero(base):
                self.conditions.append(Relation("!=", base, number(0)))
        if not term.word:
            return Div(number(1), coefficient)
        matrix = write([term.matrix], term.shape)
        is_known = isinstance(matrix, Inverse) or self._is_given_invertible(matrix)
        if not is_known and not self._is_definite(matrix):
            self.conditions.append(Property("invertible", matrix))
        return Div(Inverse(matrix), write([term.coefficient], SCALAR))

    def _is_definite(self, matrix: Expr) -> bool:
        """Asked only of a sum with a term like λI, since a search that fails is slow."""
        words = (term.word for term in self.algebra.terms(matrix))
        is_likely = any(all(self.setting.is_given(factor, "positive definite") for factor in word) for word in words)
        return is_likely and matrix.shape != SCALAR and self.setting.shows(Property("positive definite", matrix))

    def _through_function(self, left: list[Term], rhs: Expr) -> Solved | None:
        """c·f(unknown) = rhs, for a square or a function that has an inverse."""
        parts = {power for term in left for power in term.scalars if self.unknown.occur_in(power[0])}
        if self.shape != SCALAR or len(parts) != 1 or not self.algebra.terms(rhs):
            return None
        (part,) = parts
        base, power = part
        is_square = base == self.variable and power == 2
        is_function = (
            power == 1 and isinstance(base, Apply) and base.function in _INVERSES and base.arg == self.variable
        )
        if not (is_square or is_function):
            return None
        coefficient = write(divided(self.algebra, left, Term(UNIT, (part,))), SCALAR)
        value = self.algebra.tidy(Mul((self._inverse(coefficient), rhs)))
        alone = write([Term(UNIT, (part,))], SCALAR)
        self.script.follows(alone, value, "divide by ", coefficient, *self._provided(), conditions=self.conditions)
        if is_square and not self._takes_positive_root():
            self.script.say("Both square roots are stationary points, where they exist.")
            return None
        equation, earlier, self.conditions = self.script.lines[-1].statement, tuple(self.conditions), []
        if isinstance(base, Apply):
            solved = self._finish(_INVERSES[base.function](value), equation, "apply the inverse function")
        else:
            positive = Relation(">", self.variable, number(0))
            self.conditions += [positive] * (not self.setting.shows(positive))
            solved = self._finish(Power(value, number(Fraction(1, 2)), style="sqrt"), equation, "take the root")
        return replace(solved, conditions=earlier + solved.conditions)

    def _takes_positive_root(self) -> bool:
        """The other root may be a different kind of point, unless the loss rules it out or is the same there."""
        loss, variable = self.setting.loss, self.variable
        return (
            Apply("log", variable) in walk(loss)
            or self.setting.shows(Relation(">", variable, number(0)))
            or self.setting.shows(Relation("=", substitute(loss, {variable.name: Neg(variable)}), loss))
        )

    def _provided(self) -> list[Words]:
        return [word for count, given in enumerate(self.conditions) for word in (" and " if count else ", if ", given)]

    def _finish(self, value: Expr, equation: Relation, *why: Words) -> Solved:
        if len(self.conditions) == 1 and isinstance(self.conditions[0], Property) and len(why) == 2:
            why = ("if ", self.conditions[0].subject, " is invertible, multiply by its inverse")
        elif not self.conditions and len(why) == 2 and isinstance(why[1], Add) and self._is_definite(why[1]):
            why = (why[1], " is positive definite, so multiply by its inverse")
        else:
            why = (*(why or ["name the solution"]), *self._provided())
        self.script.follows(starred(self.variable), value, *why, conditions=self.conditions)
        return Solved(value, equation, tuple(self.conditions))
