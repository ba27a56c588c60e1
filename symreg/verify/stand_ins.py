"""The parts of a counterexample that are no numbers: a polynomial for a function, and a law for random names."""

from collections.abc import Callable, Iterator, Mapping
from decimal import Decimal
from fractions import Fraction
from math import prod
from typing import Any, NamedTuple

from symreg import expr as ex
from symreg.exact import Point, polynomials
from symreg.exact import values as v
from symreg.exact.outcomes import TABLE
from symreg.notation.printing import unicode

# Row by row. A Fraction is exact, and a Decimal is an irrational number rounded for display.
Table = tuple[tuple[Fraction | Decimal, ...], ...]


class Polynomial(NamedTuple):
    """A positive function is 1 plus its square."""

    function: ex.Function
    entries: tuple[str, ...]  # of its arguments
    terms: dict[tuple[int, ...], Fraction]

    def assignment(self) -> tuple[str, str]:
        names, terms = [ex.Symbol(name) for name in self.entries], list[ex.Expr]()
        for powers, number in self.terms.items():
            factors = [ex.Power(x, ex.number(k)) if k > 1 else x for x, k in zip(names, powers, strict=True) if k]
            term = ex.Mul((*[ex.number(abs(number))] * (abs(number) != 1 or not factors), *factors))
            terms.append(term if number > 0 else ex.Neg(term))
        value: ex.Expr = ex.Add(tuple(terms)) if terms[1:] else terms[0] if terms else ex.number(0)
        if self.function.is_positive:
            value = ex.Add((ex.number(1), ex.Power(value, ex.number(2)))) if terms else ex.number(1)
        note = " up to a constant, with 0, 1 and 2 for the values" * bool(self.function.style)
        return f"{unicode(self.function)}({', '.join(map(unicode, names))})", unicode(value) + note

    def to_sympy(self) -> Any:
        import sympy

        names = tuple(map(sympy.Symbol, self.entries))
        value = sympy.Add(*(sympy.Rational(c) * prod(map(pow, names, powers)) for powers, c in self.terms.items()))
        return sympy.Lambda(names, 1 + value**2 if self.function.is_positive else value)


def polynomials_at(point: Point, symbols: Mapping[str, ex.Symbol]) -> Iterator[Polynomial]:
    for name, symbol in symbols.items():
        if isinstance(symbol, ex.Function):
            lengths = [prod(point.extent(shape)) for shape in symbol.parameters]
            letters = symbol.style.split() or ("t" if lengths == [1] else "uvwabcpqrs")
            entries = [
                letter if length == 1 else f"{letter}_{k + 1}"
                for letter, length in zip([*letters, *"uvwabcpqrs"], lengths, strict=False)
                for k in range(length)
            ]
            yield Polynomial(symbol, tuple(entries), polynomials.terms(point.values[name]))


class Law(NamedTuple):
    """Some random names, independent of all others, and their equally likely outcomes."""

    symbols: tuple[ex.Symbol, ...]
    outcomes: tuple[tuple[Table, ...], ...]
    is_by_row: bool  # each row takes an outcome of its own
    is_identical: bool  # and the outcomes are those of one row

    def assignment(self, text: Callable[[Table, bool], str]) -> tuple[str, str]:
        def listed(parts: list[str]) -> str:
            return f"({', '.join(parts)})" if parts[1:] else parts[0]

        names = [unicode(symbol) + "ᵢ" * self.is_identical for symbol in self.symbols]
        *first, last = (listed([text(t, len(t) == len(t[0]) == 1) for t in row]) for row in self.outcomes)
        how = "each row by itself and " * self.is_by_row + "equally likely"
        return listed(names), f"{', '.join(first)} or {last} ({how})"


def laws_at(
    point: Point, claim: ex.Claim, symbols: Mapping[str, ex.Symbol], table: Callable[[v.Matrix], Table]
) -> Iterator[Law]:
    """A name with a named law is left out: the assumptions say what it is."""
    means = (node for node in ex.walk(*claim.expressions) if isinstance(node, ex.Expectation))
    chance = next((node.chance for node in means), ex.Chance())
    for block in point.world.blocks if point.world else ():
        own = [symbols[name] for name in block.names if name not in chance.normal | chance.summarised]

        def outcome(symbol: ex.Symbol, row: int, is_identical: bool = block.is_identical) -> Table:
            assert point.world
            entries = point.values[symbol.name + TABLE].tolist()[row]
            return table(v.matrix(*((len(entries), 1) if is_identical else point.world.extents[symbol.name]), entries))

        if own:
            outcomes = tuple(tuple(outcome(symbol, row) for symbol in own) for row in range(block.count_))
            yield Law(tuple(own), outcomes, bool(block.rows), block.is_identical)
