"""Everything that the functions made from one formula share: names, sizes and the order of arguments."""

from collections.abc import Mapping, Sequence
from typing import Any

import sympy

from symreg import expr as e
from symreg.codegen.arguments import Data, matched, measures, stored_axes
from symreg.codegen.indexed import Label, Term
from symreg.codegen.naming import CodeNames, keyword
from symreg.codegen.program import Code, call, program, written
from symreg.codegen.running import Function, compiled
from symreg.codegen.slopes import Differentiating, derivative
from symreg.codegen.vectorising import Vectoriser
from symreg.errors import SymregError
from symreg.expr import Expr, Property, Statement, Symbol


class Compiler:
    """`data` holds the symbols that are not unknowns: matrices, then vectors, then scalars, each by alphabet.

    So x comes before y, as callers expect, even in y − ax. The symbols of `others`, such as constraints, count too.
    """

    def __init__(
        self,
        formula: Expr,
        assumptions: Sequence[Statement],
        unknowns: Sequence[Symbol] = (),
        others: Sequence[Expr] = (),
    ) -> None:
        formulas = [e.unfold(each) for each in (formula, *others)]
        symbols = {unknown.name: unknown for unknown in unknowns} | e.symbols(*formulas)
        self.unknowns = tuple(unknowns)
        given = (symbol for symbol in symbols.values() if symbol not in unknowns)
        self.data = tuple(sorted(given, key=lambda symbol: (-len(stored_axes(symbol)), keyword(symbol.name).lower())))
        sizes = e.size_names(*formulas, *unknowns)
        self.assumptions = tuple(
            statement
            for statement in assumptions
            if e.symbols(*map(e.unfold, statement.sides)).keys() <= symbols.keys()
            and set(e.size_names(*statement.sides)) <= set(sizes)
        )
        subjects = [e.unfold(s.subject) for s in self.assumptions if isinstance(s, Property) and s.kind == "diagonal"]
        self.diagonal = frozenset(symbol.name for symbol in self.data if symbol in subjects)
        self.names = CodeNames(symbols, sizes)
        self.variables = [self.names.symbols[unknown.name] for unknown in unknowns]
        self.lowering = Differentiating(self.names, self.diagonal)
        self.vectoriser = Vectoriser({self.names.sizes[name] for name in self._sample_sizes(sizes)})

    def _sample_sizes(self, sizes: list[str]) -> set[str]:
        """Those that the unknowns do not have or, with no unknowns, those that no data matrix has as its width."""
        if self.unknowns:
            return set(sizes) - set(e.size_names(*self.unknowns))
        widths = [symbol.shape.cols for symbol in self.data if not symbol.shape.is_square]
        return set(sizes).difference(*(width.names for width in widths))

    def code(self, node: Expr) -> Code:
        return self.vectoriser.code(*self.lowering.whole(node))

    def slopes(self, term: Term, axes: Sequence[Label]) -> list[tuple[Term, list[Label]]]:
        """The derivative of an entry by each unknown, with the unknown's axes after its own."""
        entries = map(self.lowering.whole, self.unknowns)
        return [(derivative(term, by), [*axes, *along]) for by, along in entries]

    def jacobians(self, slopes: Sequence[Sequence[tuple[Term, list[Label]]]]) -> Function:
        rows = (sympy.Tuple(*(self.vectoriser.code(*slope) for slope in row)) for row in slopes)
        return self.function("jacobians", sympy.Tuple(*rows))

    def named_values(self, *roots: Expr) -> dict[Code, Code]:
        """The variable for each layer or other part that has a name, by its code."""
        found: dict[Code, Code] = {}
        for node in e.walk(*roots):
            is_part = isinstance(node, e.Named) and not node.args and not node.indices and not e.free_indices(node)
            if isinstance(node, e.Named) and is_part and (code := self.code(node)) not in found and code.args:
                found[code] = self.names.spare(node.name)
        return found

    def function(
        self,
        name: str,
        result: Code,
        symbols: Sequence[Symbol] | None = None,
        called: Mapping[Code, Code] | None = None,
    ) -> Function:
        """A function of `symbols`, by default the unknowns and the data, and of any size that they leave open."""
        symbols = (*self.unknowns, *self.data) if symbols is None else symbols
        diagonals = (self.names.symbols[s.name] for s in symbols if s.name in self.diagonal and s.shape != e.SCALAR)
        steps = [(matrix, call("diagonal", matrix)) for matrix in diagonals]
        data_first = tuple(sorted(symbols, key=self.unknowns.__contains__))
        for size, symbol, axis, times, rest in measures(data_first, self.diagonal):
            length = written(f"{{}}.shape[{axis}]", self.names.symbols[symbol.name]) - self.names.size(rest)
            if times != e.ONE:
                length = written("(({}) // ({}))", length, self.names.size(times))
            steps.append((self.names.sizes[size], length))
        left_open = [size for size in self.names.sizes.values() if size not in dict(steps) and result.has(size)]
        parameters = [*(self.names.symbols[symbol.name] for symbol in symbols), *left_open]
        return compiled(program(name, parameters, result, steps, called))

    def bind(self, positional: Sequence[Any], keywords: Mapping[str, Any]) -> Data:
        """A size may be given by name, and must be where no argument shows it."""
        data = Data(self.names, self.diagonal)
        sizes = keywords.keys() & self.names.sizes.keys() - self.names.symbols.keys()
        for name in sizes:
            data.set_size(name, keywords[name])
        data.take(matched(self.data, positional, {name: v for name, v in keywords.items() if name not in sizes}))
        return data

    def require_sizes(self, data: Data) -> None:
        for name in self.names.sizes:
            if name not in data.sizes:
                raise SymregError(f"the arguments do not show the size {name}: pass it too, as in {name}=2")
