"""Backpropagation: the gradient by each layer, from the last to the first, and by each unknown on the way.

A layer is differentiated in its local form, where earlier layers are plain symbols. In a step, the layer that is
differentiated by stays a symbol, and the others get their values back.
"""

from dataclasses import replace

from symreg import expr as e
from symreg.derivation import rules
from symreg.derivation.algebra import Algebra
from symreg.derivation.author import Author
from symreg.derivation.calculus import Calculus
from symreg.derivation.factoring import plus_first, simplest
from symreg.derivation.iterating import descent
from symreg.derivation.plans import Request
from symreg.derivation.plans.layers import is_layer, layers_of
from symreg.derivation.rules import Rule
from symreg.derivation.script import Script, Words, cited, listed
from symreg.derivation.slopes import is_call, is_softmax
from symreg.derivation.steps import Derivation
from symreg.derivation.structure import Unknowns, replaced
from symreg.derivation.terms import total, write
from symreg.expr import ONE, SCALAR, Expr, Named, Relation, Symbol, symbols, walk


def backpropagate(author: Author, request: Request) -> Derivation:
    setting, loss = author.setting, author.setting.loss
    indices = {index for layer in layers_of(loss, author.unknowns) for index in e.free_indices(layer)}
    sums = (node for node in walk(loss) if isinstance(node, e.Sum) and author.unknowns.occur_in(node))
    over_examples = next((node for node in sums if node.index in indices), None)
    if over_examples:
        one = setting.new_function(("ell", "e", "c"), over_examples.body)
        gradients = _summed(author, over_examples, one, _Pass(author, one).gradients())
    else:
        gradients = _Pass(author, author.name).gradients()
    if not request.ends_at_gradient:
        script = author.section("Iterate")
        descent(script, author.informed, gradients, request.goal)
        script.say(author.name, f" is not shown to be convex, so the steps may end at a local {request.goal}.")
    return replace(author.result(request.goal, gradients), ends_at_gradient=request.ends_at_gradient)


def _summed(author: Author, examples: e.Sum, one: Named, gradients: dict[Symbol, Expr]) -> dict[Symbol, Expr]:
    script, algebra, letter = author.section("Sum over the examples"), author.informed, Symbol("∘")
    outer = replaced(author.setting.loss, examples, letter)
    weight, found = Calculus(algebra, letter).gradient(outer), {}
    for variable in author.variables:
        through = [e.Mul((weight, replace(examples, body=gradients[variable])))] if variable in gradients else []
        gradient = total([*through, Calculus(algebra, variable).gradient(outer)], variable.shape)
        script.begin(author.setting.derivative(author.name, variable))
        script.equals(algebra.tidy(e.substitute(gradient, {letter.name: examples})), rules.LINEARITY)
        script.call("the gradient")
        found[variable] = script.current
    return found


class _Pass:
    """The backward pass for one function, which is the loss or that of one example."""

    def __init__(self, author: Author, top: Named) -> None:
        self.author, self.setting, self.top = author, author.setting, top
        self.algebra = Algebra(author.setting)
        self.layers = {layer.name: layer for layer in layers_of(top.value, author.unknowns)}
        self.symbols = {name: Symbol(name, layer.shape, layer.look) for name, layer in self.layers.items()}
        self.local = {name: self._frozen(layer.value) for name, layer in self.layers.items()}
        self.loss = self._frozen(top.value)
        self.fused = [name for name in self.layers if self._is_fused(name)]
        for name in self.fused:
            self.loss = e.substitute(self.loss, {name: self.local[name]})
        self.setting.keep(self.loss)
        self.order = [name for name in reversed(self.layers) if name not in self.fused]
        self.weighted = [name for name in self.order[::-1] if author.unknowns.occur_in(self.local[name])]
        self.parts: dict[Symbol, list[tuple[Expr, list[Words]]]] = {}
        self.errors: dict[str, Expr] = {}
        self.found: dict[Symbol, Expr] = {}

    def _frozen(self, node: Expr) -> Expr:
        if isinstance(node, Named) and is_layer(node, self.author.unknowns):
            return self.symbols[node.name]
        return e.map_children(node, self._frozen)

    def _thawed(self, node: Expr, free: Symbol | None = None) -> Expr:
        values: dict[str, Expr] = {}
        for name, layer in self.layers.items():
            is_free = self.symbols[name] == free
            value = self.symbols[name] if is_free else e.substitute(self.local[name], values)
            values[name] = value if is_free and not layer.indices else replace(layer, value=value, style="")
        return e.substitute(node, values)

    def _is_fused(self, name: str) -> bool:
        """A last softmax or σ under a logarithm goes with the loss, since most of their slopes cancel."""
        is_last = not any(name in symbols(value) for value in self.local.values())
        is_logged = any(is_call(node, "log") and name in symbols(node) for node in walk(self.loss))
        return is_last and is_logged and (is_softmax(self.local[name]) or is_call(self.local[name], "sigmoid"))

    def gradients(self) -> dict[Symbol, Expr]:
        script = self.author.section("Start at the loss")
        if self.top is not self.author.name:
            script.define(self.top, "the term of one example")
        self._pull_loss()
        self._write_finished(script, self.order)
        for place, name in enumerate(self.order):
            self._pull_layer(name)
            self._write_finished(
                self.author.section("Go back through ", self._definition(name)), self.order[place + 1 :]
            )
        return self.found

    def _shown(self, name: str) -> Named:
        return replace(self.layers[name], style="")

    def _definition(self, name: str) -> Relation:
        return Relation("=", self._shown(name), self.layers[name].value)

    def _inputs(self, value: Expr) -> list[Symbol]:
        return [symbol for symbol in (*self.author.variables, *self.symbols.values()) if symbol.name in symbols(value)]

    def _pull_loss(self) -> None:
        for symbol in self._inputs(self.loss):
            calculus = Calculus(self.algebra, symbol)
            calculus.gradient(self.loss)
            alone = Author(self.setting.by(symbol, self.loss), Named("", self.loss))
            alone.differentiate("chain")
            equations = [", and ", *listed(used)] if (used := alone.setting.equations_used) else []
            why = cited([rules.CHAIN] * (len(calculus.facts) > 1) + calculus.facts) or ["it is linear in ", symbol]
            self.parts.setdefault(symbol, []).append((alone.gradients[symbol], [*why, *equations]))

    def _pull_layer(self, name: str) -> None:
        value, error = self.local[name], self.errors[name]
        for symbol in self._inputs(value):
            calculus, probe = Calculus(self.algebra, symbol), Symbol("∙", error.shape)
            gradient = e.substitute(simplest(self.algebra, calculus.gradient(value, probe)), {probe.name: error})
            why = self._why(name, symbol, calculus.facts, is_passed_on=gradient == error)
            self.parts.setdefault(symbol, []).append((gradient, why))

    def _why(self, name: str, symbol: Symbol, facts: list[Rule], *, is_passed_on: bool) -> list[Words]:
        layer, by = self._shown(name), self._thawed(symbol)
        if is_passed_on:
            return [rules.CHAIN, ", as ", layer, " moves one for one with ", by]
        if Unknowns(symbol).degree(self.local[name]) > 1:
            return cited([rules.CHAIN, *facts])
        has_matrix = any(ONE not in part.shape for part in symbols(self.local[name]).values())
        if layer.shape.is_vector and layer.shape.cols == ONE and symbol.shape != SCALAR and has_matrix:
            return cited([rules.CHAIN, rules.THROUGH_MATRIX if symbol.shape.is_vector else rules.BILINEAR_FORM])
        return [rules.CHAIN, ", as ", layer, " is linear in ", by]

    def _write_finished(self, script: Script, waiting: list[str]) -> None:
        """The gradients to which no layer that is still `waiting` adds."""
        for symbol in [
            symbol for symbol in self.parts if not any(symbol.name in symbols(self.local[n]) for n in waiting)
        ]:
            parts = self.parts.pop(symbol)
            gradient = total([part for part, _ in parts], symbol.shape)
            if not isinstance(gradient, e.Hadamard):  # whose first factor is the error that came back, best left whole
                gradient = write(plus_first(self.algebra.terms(gradient)), symbol.shape)
            gradient = self._with_layers(gradient)
            why: list[Words] = (
                parts[0][1] if len(parts) == 1 else ["add up the ways in which ", symbol, " reaches the loss"]
            )
            self._write(script, symbol, gradient, why)

    def _with_layers(self, gradient: Expr) -> Expr:
        """h for σ(z), as the forward pass has it already."""
        for name, value in self.local.items():
            if not isinstance(value, Symbol):
                gradient = replaced(gradient, value, self.symbols[name])
        return gradient

    def _write(self, script: Script, symbol: Symbol, gradient: Expr, why: list[Words]) -> None:
        top = self._thawed(replace(self.top, value=self._frozen(self.top.value)), symbol)
        by = self._thawed(symbol, symbol)
        subject = replace(
            self.setting.derivative(top, symbol), variable=by, style="partial" if by.shape == SCALAR else "nabla"
        )
        value, error = self._thawed(gradient, symbol), None
        self.errors[symbol.name] = gradient
        if symbol.name in self.weighted:
            self.errors[symbol.name] = self._error(symbol, gradient)
            error = self._thawed(self.errors[symbol.name], symbol)
        is_apart = bool(e.free_indices(subject))  # δᵢ = ∂ℓᵢ/∂zᵢ would not say whether zᵢ is free in later steps
        if isinstance(error, Named) and not is_apart:
            script.define(error, "the error of ", self._shown(symbol.name), shown=subject)
        else:
            script.begin(subject)
        script.equals(value, *why)
        if isinstance(error, Named) and is_apart:
            script.define(error, "call this the error of ", self._shown(symbol.name))
        if symbol in self.author.variables:
            self.found[symbol] = script.current
            script.call("the gradient" if self.top is self.author.name else "")
        elif error:
            script.call("the error")

    def _error(self, symbol: Symbol, gradient: Expr) -> Named:
        letter = "delta" if symbol.shape.is_vector or symbol.shape == SCALAR else "Delta"
        number = self.weighted.index(symbol.name) + 1
        name = self.setting.new_name([f"{letter}_{number}" if self.weighted[1:] else letter, "epsilon", "g"])
        base, _, sub = name.partition("_")
        return Named(name, gradient, indices=self.layers[symbol.name].indices, look=e.Look(base, sub=sub))
