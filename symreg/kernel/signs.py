"""What is known to be positive, negative or not zero. Only this may be divided by."""

from typing import NamedTuple

from symreg.kernel.forms import Algebra, Form, Key, OutOfReachError, Term, factors_of, is_literal
from symreg.kernel.fractions import Parts, factorise
from symreg.kernel.naming import Factor, Indices, Rational


class Sign(NamedTuple):
    direction: int = 0  # 1 for ≥ 0, −1 for ≤ 0, 0 if unknown
    nonzero: bool = False

    def times(self, other: "Sign") -> "Sign":
        return Sign(self.direction * other.direction, self.nonzero and other.nonzero)

    def to_the(self, power: Rational) -> "Sign":
        return self if power.numerator % 2 else Sign(1, self.nonzero)


POSITIVE, NONNEGATIVE, NONZERO = Sign(1, True), Sign(1, False), Sign(0, True)


class Signs:
    def __init__(self, algebra: Algebra) -> None:
        self.algebra = algebra
        self.known: dict[tuple[int, Indices], Sign] = {}
        self._factorised: dict[Key, tuple[Rational, Parts]] = {}

    def parts(self, form: Form) -> tuple[Rational, Parts]:
        key = tuple(form.items())
        if key not in self._factorised:
            self._factorised[key] = factorise(self.algebra, form)
        return self._factorised[key]

    def head_of(self, part: Form) -> tuple[int, Indices]:
        """The head whose value is this part. A sum may have collapsed: x_i + x_j is 2x_i on the diagonal."""
        match list(part.items()):
            case [((((head, indices, 1),), ()), 1)]:
                return head, indices
        return self.algebra.atom("base", part)

    def assume(self, form: Form, sign: Sign) -> None:
        """Record a sign that `form` has at every value of its variables."""
        number, parts = self.parts(form)
        if not number:
            if sign.nonzero:
                raise OutOfReachError("zero where it must not be")
            return
        for part, power in parts:
            if sign.nonzero or power < 0:
                self._note(part, NONZERO)
        signs = [self._of_head(*self.head_of(part)).to_the(power) for part, power in parts]
        unknown = [at for at, found in enumerate(signs) if not found.direction]
        if sign.direction and len(unknown) == 1:
            others = _product(number, signs[: unknown[0]] + signs[unknown[0] + 1 :])
            if others.nonzero:  # a²b ≥ 0 says nothing of b where a may be 0
                self._note(parts[unknown[0]][0], Sign(sign.direction * others.direction))

    def _note(self, part: Form, sign: Sign) -> None:
        head, indices = self.head_of(part)
        if head < 0:
            if sign.nonzero:
                raise OutOfReachError("an identity matrix has zeros in it")
            return
        if sign.nonzero and self.algebra.heads[head].kind in ("abs", "power"):
            self.assume(self.algebra.argument(head, indices), NONZERO)
        key = head, _pattern(indices)
        self.known[key] = _both(sign, self.known.get(key, Sign()))

    def of(self, form: Form) -> Sign:
        if not form:
            return NONNEGATIVE
        plain = self._of_terms(form)
        if plain.nonzero:
            return plain
        number, parts = self.parts(form)
        if not number:
            return NONNEGATIVE
        return _both(plain, _product(number, [self._of_head(*self.head_of(part)).to_the(k) for part, k in parts]))

    def of_factor(self, factor: Factor) -> Sign:
        return self._of_head(factor[0], factor[1]).to_the(factor[2])

    def argument_at(self, factor: Factor) -> Form:
        """The argument of an atom, with fresh variables for its summed indices."""
        head, indices, _ = factor
        ranges = zip(indices, self.algebra.heads[head].ranges, strict=True)
        opened = {index: self.algebra.fresh(size) for index, size in ranges if index < 0}
        return self.algebra.argument(head, tuple(opened.get(index, index) for index in indices))

    def _of_terms(self, form: Form) -> Sign:
        signs = [self._of_term(term, coefficient) for term, coefficient in form.items()] or [NONNEGATIVE]
        direction = signs[0].direction
        if not direction or any(sign.direction != direction for sign in signs):
            return Sign()
        return Sign(direction, any(sign.nonzero for sign in signs))

    def _of_term(self, term: Term, coefficient: Rational) -> Sign:
        # Summing keeps a sign, though not the mere absence of zeros; the caller drops that.
        return _product(coefficient, [self.of_factor(factor) for factor in factors_of(term)])

    def _of_head(self, head: int, indices: Indices) -> Sign:
        about = self.algebra.heads[head]
        if about.kind in ("size", "pi", "exp", "positive"):
            return POSITIVE
        if about.kind in ("delta", "count"):
            return NONNEGATIVE
        everywhere = self.known.get((head, tuple(range(len(indices)))), Sign())
        sign = _both(self.known.get((head, _pattern(indices)), Sign()), everywhere)
        if about.kind not in ("base", "abs", "power", "mean"):
            return sign
        argument = self.argument_at((head, indices, 1))
        if about.kind in ("base", "mean"):
            return _both(sign, self._of_terms(argument))
        inner = self.of(argument)
        return _both(sign, Sign(int(about.kind == "abs" or inner.direction > 0), inner.nonzero))


def _pattern(indices: Indices) -> Indices:
    """Which entries these are: x_i stands for all of x, but x_1 and A_ii for only some."""
    return tuple(index if is_literal(index) else indices.index(index) for index in indices)


def _product(number: Rational, signs: list[Sign]) -> Sign:
    product = Sign(1 if number > 0 else -1, True)
    for sign in signs:
        product = product.times(sign)
    return product


def _both(first: Sign, second: Sign) -> Sign:
    return Sign(first.direction or second.direction, first.nonzero or second.nonzero)
