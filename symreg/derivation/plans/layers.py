"""A network as layers: each a name whose value is made of the unknowns and of earlier layers."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

from symreg import expr as e
from symreg.derivation.author import Author
from symreg.derivation.plans import Request
from symreg.derivation.slopes import is_softmax, softmax
from symreg.derivation.structure import Unknowns
from symreg.derivation.terms import entry_behind, total, unsigned
from symreg.expr import ONE, SCALAR, Expr, Named, Symbol, children, walk

_ACTIVATIONS = ("sigmoid", "tanh", "relu", "softplus", "sin", "cos")


def is_layer(node: Expr, unknowns: Unknowns) -> bool:
    """A name of the author's or ours, other than that of a function, a row or an entry."""
    return isinstance(node, Named) and not node.args and unknowns.occur_in(node) and not entry_behind(node)


def layers_of(root: Expr, unknowns: Unknowns) -> list[Named]:
    """In the order of the forward pass."""
    found: dict[str, Named] = {}

    def visit(node: Expr) -> None:
        if isinstance(node, Named) and is_layer(node, unknowns) and node.name in found:
            return
        for child in filter(unknowns.occur_in, children(node)):
            visit(child)
        if isinstance(node, Named) and is_layer(node, unknowns):
            found[node.name] = node

    visit(root)
    return list(found.values())


def with_layers_named(author: Author, request: Request) -> Author | None:
    """An author for the same loss with a name for every layer; None unless it calls for backpropagation."""
    loss, unknowns = author.setting.loss, author.unknowns
    hidden = [part for node in walk(loss) for part in _hidden_inputs(node, unknowns, loosely=request.ends_at_gradient)]
    is_chain = any(layers_of(layer.value, unknowns) for layer in layers_of(loss, unknowns))
    if request.method != "auto" or not (hidden or (is_chain and request.ends_at_gradient)):
        return None
    named = _Namer(author, hidden, loosely=request.ends_at_gradient).visit(loss)
    layers = layers_of(named, unknowns)
    indices = {index for layer in layers for index in e.free_indices(layer)}
    sums = [
        node for node in walk(named) if isinstance(node, e.Sum) and node.index in indices and unknowns.occur_in(node)
    ]
    if len(indices) > 1 or len(sums) > 1 or not _has_one_form(named, layers, unknowns):
        return None
    author.setting.adopt_names()
    return Author(author.setting.about(named), replace(author.name, value=named, args=()))


def _has_one_form(loss: Expr, layers: list[Named], unknowns: Unknowns) -> bool:
    """Not hᵢ beside hⱼ, which would be two layers of one name."""
    return all(node in layers for node in walk(loss) if is_layer(node, unknowns))


def _activation(node: Expr, unknowns: Unknowns) -> Expr | None:
    """`node` if it is one, looking through names and transposes."""
    if is_softmax(node) or (isinstance(node, e.Apply) and node.function in _ACTIVATIONS):
        return node if unknowns.occur_in(node) else None
    return _activation(children(node)[0], unknowns) if isinstance(node, Named | e.Transpose) else None


def _hidden_inputs(node: Expr, unknowns: Unknowns, *, loosely: bool) -> list[Expr]:
    """The vectors of activations that a product weighs by another unknown; `loosely`, scalars too, or by a matrix."""
    factors = children(node) if isinstance(node, e.Mul | e.Dot) else []
    has_matrix = any(isinstance(factor, Symbol) and ONE not in factor.shape for factor in factors)
    if not (any(unknowns.degree(factor) == 1 for factor in factors) or (loosely and has_matrix)):
        return []
    found = (_activation(factor, unknowns) for factor in factors)
    return [each for each in found if each and (loosely or each.shape != SCALAR)]


class _Namer:
    def __init__(self, author: Author, hidden: list[Expr], *, loosely: bool) -> None:
        self.hidden, self.loosely = set(hidden), loosely
        self.author, self.unknowns = author, author.unknowns
        self.numbers = {letter: count(1) for letter in "zh"} if len(self.hidden) > 1 else {}
        self.done: dict[Expr, Expr] = {}

    def visit(self, node: Expr) -> Expr:
        if not self.unknowns.occur_in(node):
            return node
        if node not in self.done:
            self.done[node] = self._changed(node)
        new = self.done[node]
        return replace(new, style=node.style) if type(new) is type(node) else new

    def _changed(self, node: Expr) -> Expr:
        if isinstance(node, Named) and is_layer(node, self.unknowns):
            return replace(node, value=self._value(node.value))
        if isinstance(node, e.Apply) and node.function in _ACTIVATIONS and self._is_hidden(node):
            return self._name(self._value(node), "hau")
        return self._with_output_named(node) if isinstance(node, e.Add) else self._value(node)

    def _is_hidden(self, activation: Expr) -> bool:
        """A scalar one that nothing weighs is the output, which goes with the loss."""
        return activation.shape != SCALAR or activation in self.hidden

    def _value(self, node: Expr) -> Expr:
        """With names for the layers inside it, but none for itself."""
        if is_softmax(node):
            return softmax(self._name(self._value(node.args[0]), "zas"))
        if isinstance(node, e.Apply) and node.function in _ACTIVATIONS:
            return replace(node, arg=self._name(self._value(node.arg), "zas"))
        return self.visit(node) if is_layer(node, self.unknowns) else e.map_children(node, self.visit)

    def _with_output_named(self, node: e.Add) -> Expr:
        """The terms of ŷ − y that hold unknowns, if they are the last layer's."""
        is_output = any(_hidden_inputs(unsigned(term), self.unknowns, loosely=self.loosely) for term in node.terms)
        changed = e.map_children(node, self.visit)
        assert isinstance(changed, e.Add)
        own = [term for term in changed.terms if self.unknowns.occur_in(term)]
        if not is_output or len(own) == len(changed.terms):
            return changed
        is_subtracted = all(isinstance(term, e.Neg) for term in own)
        value = total([children(term)[0] if is_subtracted else term for term in own], node.shape)
        output = self._name(value, ["y_hat", "o", "f"])
        terms = [(e.Neg(output) if is_subtracted else output) if term is own[0] else term for term in changed.terms]
        return replace(changed, terms=tuple(term for term in terms if not any(term is other for other in own)))

    def _name(self, value: Expr, wishes: Sequence[str]) -> Expr:
        if is_layer(value, self.unknowns) or isinstance(value, Symbol):
            return value
        if wishes[0] in self.numbers:
            number = next(self.numbers[wishes[0]])
            wishes = [f"{wish}_{number}" for wish in wishes]
        return self.author.setting.name_for(value, wishes)
