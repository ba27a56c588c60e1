"""How an expression depends on the unknowns, and which pieces a loss is made of."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from math import inf

from symreg import expr as e
from symreg.derivation.algebra import whole_exponent
from symreg.derivation.terms import product
from symreg.expr import SCALAR, Expr, Named, Symbol, children, number, walk

_LINEAR = (e.Add, e.Neg, e.Transpose, e.Trace, e.Sum, e.Entry, e.Diag, e.Vec, e.Filled, e.Block, e.Build)
_BILINEAR = (e.Mul, e.Hadamard, e.Dot, e.Kron)
Change = Callable[[Expr], Expr]


class Unknowns:
    def __init__(self, *variables: Symbol) -> None:
        self.names = {variable.name for variable in variables}
        self._degrees: dict[int, tuple[Expr, float]] = {}

    def occur_in(self, node: Expr) -> bool:
        return self.degree(node) > 0

    def degree(self, node: Expr) -> float:
        """As a polynomial in all the unknowns together; infinite for anything else."""
        if type(node) is Symbol:
            return node.name in self.names
        if (known := self._degrees.get(id(node))) is None:
            known = self._degrees[id(node)] = (
                node,
                self._degree(node),
            )  # holding the node keeps its id from being reused
        return known[1]

    def _degree(self, node: Expr) -> float:
        if isinstance(node, Symbol):
            return node.name in self.names
        if isinstance(node, Named):
            return self.degree(node.value)
        degrees = [self.degree(child) for child in children(node)]
        if not any(degrees):
            return 0
        if isinstance(node, _LINEAR) or (isinstance(node, e.Div) and not degrees[1]):
            return max(degrees)
        if isinstance(node, _BILINEAR):
            return sum(degrees)
        if isinstance(node, e.MatrixPower) and node.exponent.denominator == 1 and node.exponent > 0:
            return degrees[0] * int(node.exponent)
        exponent = whole_exponent(node) or 0
        if isinstance(node, e.Power) and exponent > 0:
            is_square_of_norm = isinstance(node.base, e.Norm) and node.base.order == 2 and exponent % 2 == 0
            return exponent * self.degree(children(node.base)[0] if is_square_of_norm else node.base)
        return inf

    def split(self, piece: Expr) -> tuple[tuple[Expr, ...], Expr]:
        """The constant scalar factors of a piece, and the rest."""
        if isinstance(piece, e.Div) and piece.bottom.shape == SCALAR and not self.occur_in(piece.bottom):
            front, core = self.split(piece.top)
            return (e.Div(product(*front) if front else number(1), piece.bottom),), core
        if isinstance(piece, e.Mul):
            front = tuple(f for f in piece.factors if f.shape == SCALAR and not self.occur_in(f))
            rest = [f for f in piece.factors if f.shape != SCALAR or self.occur_in(f)]
            if front and rest:
                more, core = self.split(product(*rest))
                return front + more, core
        return (), piece

    def map_pieces(self, node: Expr, change: Change, is_piece: Callable[[Expr], bool] = lambda node: False) -> Expr:
        """Change each term of `node`, looking through signs, sums and constant factors of brackets."""

        def visit(node: Expr) -> Expr:
            if not (self.occur_in(node) or isinstance(node, e.Neg)) or is_piece(node):
                return change(node)
            if isinstance(node, e.Add | e.Neg | e.Sum):
                return flattened(e.map_children(node, visit))
            front, core = self.split(node)
            if not isinstance(core, e.Add | e.Neg | e.Sum):
                return change(node)
            return node if (new := visit(core)) is core else joined(*front, new)

        return visit(node)

    def map_cores(self, node: Expr, change: Change) -> Expr:
        """Change each term that is not constant, leaving its constant factors in front."""

        def change_core(piece: Expr) -> Expr:
            front, core = self.split(piece)
            return piece if not self.occur_in(core) or (new := change(core)) is core else joined(*front, new)

        return self.map_pieces(node, change_core)

    def inner_function(self, node: Expr) -> Expr | None:
        """The affine z for which `node` is a function of z alone, as wᵀx in log(1 + exp(wᵀx)) − y wᵀx."""
        parts = list(walk(node))
        if any(isinstance(part, e.At | e.Build | e.Derivative) for part in parts):
            return None
        bound = {part.index for part in parts if isinstance(part, e.Sum | e.Product)}
        for inner in self._affine_parts(node):
            is_bound = bound & {*e.free_indices(inner)}
            if not is_bound and not self.occur_in(replaced(node, inner, Symbol("", inner.shape))):
                return inner
        return None

    def _affine_parts(self, node: Expr) -> Iterator[Expr]:
        """The largest affine parts, each followed by its own core."""
        if self.degree(node) > 1:
            for child in node.args if isinstance(node, Named) and node.args else children(node):
                yield from self._affine_parts(child)
        elif self.occur_in(node):
            if isinstance(node, e.Neg | e.Transpose) and "silent" not in node.style:
                yield from self._affine_parts(node.arg)
            else:
                yield node
                yield self.split(node)[1]


def linear_unknowns(loss: Expr, variables: Sequence[Symbol]) -> list[Symbol]:
    return [variable for variable in variables if Unknowns(variable).degree(loss) == 1]


def joined(*factors: Expr) -> Expr:
    """A product, without brackets around a last factor that is itself a product."""
    *front, last = factors
    if isinstance(last, e.Mul) and all(factor.shape == SCALAR for factor in front):
        return product(*front, *last.factors)
    return product(*factors)


def flattened(node: Expr) -> Expr:
    """A sum without brackets around those of its terms that are sums, unless the author wrote them."""
    if not isinstance(node, e.Add) or not any(isinstance(term, e.Add) and not term.style for term in node.terms):
        return node
    terms = [
        part for term in node.terms for part in (term.terms if isinstance(term, e.Add) and not term.style else [term])
    ]
    return replace(node, terms=tuple(terms))


def spliced(node: Expr) -> Expr:
    """A product without brackets around those of its factors that are products, unless the author wrote them."""
    if not isinstance(node, e.Mul):
        return node
    factors: list[Expr] = []
    for factor in node.factors:
        is_loose = factor.shape != SCALAR or all(other.shape == SCALAR for other in node.factors)
        is_word = isinstance(factor, e.Mul) and (
            not factors or factor.shape == SCALAR or factor.factors[0].shape != SCALAR
        )
        factors += children(factor) if is_word and is_loose and not factor.style else [factor]
    return replace(node, factors=tuple(factors)) if len(factors) > len(node.factors) else node


def bottom_up(root: Expr, change: Change) -> Expr:
    """Apply `change` to every node, children first. What a name stands for is left alone."""

    def visit(node: Expr) -> Expr:
        return change(node if isinstance(node, Named) and not node.args else e.map_children(node, visit))

    return visit(root)


def replaced(root: Expr, old: Expr, new: Expr) -> Expr:
    """`root` with `new` wherever `old` stands, be it only some of the factors of a product."""

    def visit(node: Expr) -> Expr:
        if node == old:
            return new
        if isinstance(node, e.Mul) and isinstance(old, e.Mul):
            node = _with_run_replaced(node, old.factors, new)
        return node if isinstance(node, Named) and not node.args else e.map_children(node, visit)

    return visit(root)


def _with_run_replaced(node: e.Mul, run: Sequence[Expr], new: Expr) -> Expr:
    for start in range(len(node.factors) - len(run) + 1):
        if node.factors[start : start + len(run)] == run:
            try:
                return e.Mul((*node.factors[:start], new, *node.factors[start + len(run) :]))
            except e.ShapeError:
                break
    return node


def shown_in(root: Expr) -> Iterator[Expr]:
    """The nodes that can be seen, each as often as it stands."""
    yield root
    for child in root.args if isinstance(root, Named) else children(root):
        yield from shown_in(child)


def length(*nodes: Expr) -> int:
    """Roughly how much ink a formula takes."""
    return sum(1 + length(*(node.args if isinstance(node, Named) else children(node))) for node in nodes)
