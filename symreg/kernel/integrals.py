"""Integrals. What is constant comes out, nested ones join in one atom, and a few have a closed form."""

from collections.abc import Hashable, Sequence
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from symreg.expr import Domain, Integral
from symreg.kernel.forms import Form, Head, OutOfReachError, add, add_into, constant, free_in, scale, subtract
from symreg.kernel.monomials import atom_of, depends_on, linearly, of_factors, of_head
from symreg.kernel.naming import Factor
from symreg.kernel.scalars import Scalars
from symreg.kernel.signs import POSITIVE, Sign

_NEGATIVE = Sign(-1, True)


class _Range(NamedTuple):
    domain: Domain
    bounds: list[Form]
    depends_on: frozenset[str]


class Integrals:
    def __init__(self, scalars: Scalars) -> None:
        self.scalars, self.algebra, self.signs = scalars, scalars.algebra, scalars.signs
        self.names: list[str] = []  # of the variables, by number
        self._numbers: dict[Hashable, int] = {}
        self._ranges: dict[str, _Range] = {}

    def variable(self, node: Integral, bounds: list[Form], around: set[int]) -> int:
        """Integrals over one range share their variable, unless one uses that of another which stands around it."""
        if any(map(free_in, bounds)):
            raise OutOfReachError("a limit with an index")
        space = node.symbol.name.partition(" ")[2].rstrip("′") if node.domain == "space" else ""
        key = node.domain, space, node.symbol.shape, *(tuple(sorted(bound.items())) for bound in bounds)
        number = next(
            found
            for depth in count()
            if (found := self._numbers.setdefault((key, depth), len(self.names))) not in around
        )
        if number == len(self.names):
            self.names.append(f"#variable {number}")
            names = frozenset().union(*(depends_on(self.algebra, bound) for bound in bounds))
            self._ranges[self.names[number]] = _Range(node.domain, bounds, names)
        return number

    def of(self, form: Form, variable: int) -> Form:
        return self._over(form, self.names[variable])

    def _over(self, form: Form, name: str) -> Form:
        return linearly(self.algebra, form, lambda names: name in names, lambda factors: self._product(factors, name))

    def _product(self, factors: list[Factor], name: str) -> Form:
        closed = self._closed_form(factors, name)
        if closed is not None:
            return closed
        names, product = self._joined(factors, name)
        total: Form = {}
        for (loose, sums), coefficient in product.items():
            if sums:
                return self._atom(factors, frozenset([name]))
            add_into(total, self._cancelled(list(loose), names), coefficient)
        return total

    def _joined(self, factors: list[Factor], name: str) -> tuple[frozenset[str], Form]:
        """Fubini: the variables of an inner integral join this one, if nothing else uses them."""
        algebra, names, parts = self.algebra, frozenset([name]), []
        for factor in factors:
            about = algebra.heads[factor[0]]
            inner = about.detail if about.kind == "integral" and factor[2] == 1 else None
            if (
                isinstance(inner, frozenset)
                and inner.isdisjoint(names | of_factors(algebra, factors) | self._ranges[name].depends_on)
                and self._may_swap(inner | names, algebra.argument(*factor[:2]), factors)
                and not any(name in self._ranges[each].depends_on for each in inner)
            ):
                names |= inner
                parts.append(algebra.argument(*factor[:2]))
            else:
                parts.append(algebra.term([factor], ()))
        return names, algebra.multiply(constant(1), *parts)

    def _may_swap(self, names: frozenset[str], inner: Form, outer: list[Factor]) -> bool:
        """The order may matter where a pole or an infinite range keeps the integrand from being integrable."""
        domains = {self._ranges[name].domain for name in names}
        factors = (*outer, *(factor for loose, _ in inner for factor in loose))
        has_pole = any(power < 0 and names & of_head(self.algebra, head) for head, _, power in factors)
        return domains == {"space"} or (domains <= {"space", "interval"} and not has_pole)

    def _cancelled(self, factors: list[Factor], names: frozenset[str]) -> Form:
        """In Σ_y Σ_x q(y) p(x, y) / Σ_x p(x, y), the sum over x goes first."""
        for name in sorted(names) if len(names) > 1 else ():
            inside = [factor for factor in factors if name in of_head(self.algebra, factor[0])]
            rest = [factor for factor in factors if factor not in inside]
            (((own,), _),) = alone = self._atom(inside, frozenset([name]))
            if any(factor[:2] == own[:2] and factor[2] < 0 for factor in rest):
                form = self.algebra.multiply(self.algebra.term(rest, ()), alone)
                for other in sorted(names - {name}):
                    form = self._over(form, other)
                return form
        return self._atom(factors, names)

    def _atom(self, factors: Sequence[Factor], names: frozenset[str]) -> Form:
        ranges = [self._ranges[name] for name in names]
        left = of_factors(self.algebra, factors).union(*(each.depends_on for each in ranges)) - names
        atom = atom_of(self.algebra, "integral", names, factors, left)
        sign = self.signs.of(self.algebra.term(factors, ()))
        if sign.direction and all(each.domain != "interval" for each in ranges):  # an interval may run backwards
            self.signs.assume(atom, sign)
        return atom

    def _closed_form(self, factors: list[Factor], name: str) -> Form | None:
        """Of xᵏ exp(ax + bx²): for b = 0 from its antiderivative, and over the whole line from Gauss's integral."""
        domain, bounds, _ = self._ranges[name]
        parts = self._exponents(factors, name) if domain != "space" else None
        if parts is None:
            return None
        power, linear, square = parts
        if square:
            return self._gauss(power, linear, square) if domain == "line" else None
        ends = {"interval": (-1, 1), "above": (-1,), "below": (1,)}.get(domain)
        vanishing = {"above": _NEGATIVE, "below": POSITIVE}.get(domain)
        sign = self.signs.of(linear)
        if ends is None or (vanishing and sign != vanishing) or (linear and not sign.nonzero):
            return None
        return add(*(scale(self._antiderivative(power, linear, at), end) for at, end in zip(bounds, ends, strict=True)))

    def _exponents(self, factors: list[Factor], name: str) -> tuple[int, Form, Form] | None:
        algebra, power = self.algebra, 0
        coefficients: dict[object, Form] = {1: {}, 2: {}}
        for head, indices, times in factors:
            if algebra.heads[head].kind == "variable" and times > 0 and times.denominator == 1:
                power += int(times)
                continue
            if algebra.heads[head].kind != "exp":
                return None
            for (loose, sums), coefficient in algebra.argument(head, indices).items():
                own = [factor for factor in loose if name in of_head(algebra, factor[0])]
                rest: Form = {(tuple(factor for factor in loose if factor not in own), sums): coefficient * times}
                is_plain = len(own) == 1 and algebra.heads[own[0][0]].kind == "variable" and own[0][2] in coefficients
                if not is_plain or name in depends_on(algebra, rest):
                    return None
                add_into(coefficients[own[0][2]], rest)
        return power, coefficients[1], coefficients[2]

    def _antiderivative(self, power: int, rate: Form, at: Form) -> Form:
        scalars, multiply = self.scalars, self.algebra.multiply
        if not rate:
            return scale(scalars.power(at, power + 1), Fraction(1, power + 1))
        whole = multiply(scalars.power(at, power), scalars.exp(multiply(rate, at)))
        lower = scale(self._antiderivative(power - 1, rate, at), power) if power else {}
        return multiply(subtract(whole, lower), scalars.power(rate, -1))

    def _gauss(self, power: int, linear: Form, square: Form) -> Form | None:
        scalars, algebra = self.scalars, self.algebra
        if self.signs.of(square) != _NEGATIVE:
            return None
        variance = scalars.power(scale(square, -2), -1)
        mean, pi = algebra.multiply(linear, variance), algebra.factor(algebra.intern("pi", Head("pi", ())))
        before, moment = constant(0), constant(1)
        for order in range(power):
            before, moment = (
                moment,
                add(algebra.multiply(mean, moment), scale(algebra.multiply(variance, before), order)),
            )
        width = scalars.power(scale(algebra.multiply(pi, variance), 2), Fraction(1, 2))
        return algebra.multiply(moment, width, scalars.exp(scale(algebra.multiply(linear, mean), Fraction(1, 2))))
