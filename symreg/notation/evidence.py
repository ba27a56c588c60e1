"""What the way a name is used says about it, for names that were never declared."""

from symreg.notation.names import Reference, reference
from symreg.notation.sizes import typed_size
from symreg.notation.syntax import EMPTY, Node, core_of, factors_of, terms_of, transposed_part, unwrapped

VECTOR_LETTERS = frozenset((*"xywuvzbr", "theta", "beta", "mu"))
_SIZE_CAPITALS = frozenset("NMDKC")


def use_of(found: Reference) -> str:
    """The key under which evidence is kept: x, x_i and x_{ij} are used differently."""
    return found.key + "[]" * len(found.indices)


class Evidence:
    def __init__(self) -> None:
        self.used: set[str] = set()
        self.firm: set[str] = set()  # certainly no scalar: transposed, bold, alone in a norm, right of a matrix
        self.wide: set[str] = set()  # probably no scalar
        self.thin: set[str] = set()  # probably a scalar
        self.grams: set[str] = set()  # used as XᵀX or XXᵀ
        self.variables: set[str] = set()  # differentiated by
        self.sizes: set[str] = set()
        self.ranges: dict[str, tuple[Node, Node]] = {}  # the limits last given for each index
        self.has_matrices = False

    def add(self, node: Node, bound: frozenset[str] = frozenset()) -> None:
        found = reference(node, bound)
        if found:
            self.used.add(use_of(found))
            self.has_matrices |= found.key[0].isupper() and found.key not in _SIZE_CAPITALS
            if found.look.font in ("bold", "vec"):
                self._note(self.firm if not found.indices else self.wide, found)
            if found.numbered:
                self.used.add(f"{found.numbered.key}[{found.look.sub}]")
            return
        if node.kind in ("sum", "prod", "stack"):
            self._range(*node.args[1:])
            self.add(node.args[0], bound | {node.args[1].text})
            return
        self._operands(node, bound)
        for arg in node.args[:1] if node.kind in ("sub", "index") else node.args:
            self.add(arg, bound)

    def _range(self, index: Node, low: Node, high: Node) -> None:
        size = None if high is EMPTY else typed_size(high)
        if size is not None:
            self.sizes |= size.names
            self.ranges[index.text] = low, high

    def _note(self, kind: set[str], found: Reference | None) -> None:
        if found:
            kind.add(use_of(found))
            self.has_matrices |= kind is not self.thin

    def _terms(self, kind: set[str], node: Node, bound: frozenset[str]) -> None:
        """A lone name is of that kind, and so, probably, is a term of a sum."""
        terms = terms_of(unwrapped(node))
        for term in terms:
            self._note(self.wide if len(terms) > 1 and kind is self.firm else kind, reference(term, bound))

    def _operands(self, node: Node, bound: frozenset[str]) -> None:
        if node.kind == "product":
            self._product(node, bound)
        elif node.kind in ("norm", "angle") or transposed_part(node):
            self.has_matrices |= node.kind != "prime"
            for arg in node.args if node.kind == "angle" else node.args[:1]:
                self._terms(self.wide if node.kind in ("prime", "sup") else self.firm, arg, bound)
        elif node.kind == "frac" or (node.kind == "sup" and node.args[0].text != "e"):
            self._scalars(node.args[1], bound)
        elif node.kind == "derivative":
            self.variables.update(variable.text for variable in node.args[1:])
            self._note(self.wide, reference(node.args[1], bound) if node.text == "nabla" else None)
        elif node.kind == "index" or (node.kind == "call" and node.text in _OF_VECTORS):
            self._terms(self.wide, node.args[0], bound)
        elif node.kind == "call" and node.text in ("eye", "ones", "zeros"):
            self.sizes.update(name for arg in node.args if (size := typed_size(arg)) for name in size.names)

    def _scalars(self, node: Node, bound: frozenset[str]) -> None:
        factors = factors_of(unwrapped(node))
        if all(factor.kind in ("name", "number", "sup") and not transposed_part(factor) for factor in factors):
            for factor in factors:
                self._note(self.thin, reference(core_of(factor), bound))

    def _product(self, node: Node, bound: frozenset[str]) -> None:
        for left, sign, right in zip(node.args, node.text, node.args[1:], strict=False):
            if sign == "/":
                self._scalars(right, bound)
            elif sign in "⊙⊗" or (sign == "·" and _is_vector_letter(left) and _is_vector_letter(right)):
                self._note(self.wide, reference(left, bound))
                self._note(self.wide, reference(right, bound))
            elif sign in " @":
                self._neighbours(left, sign, right, bound)

    def _neighbours(self, left: Node, sign: str, right: Node, bound: frozenset[str]) -> None:
        flipped, found = transposed_part(left), reference(right, bound)
        if flipped == right or transposed_part(right) == left:
            matrix = reference(flipped or left, bound)
            self.grams.update([matrix.key] if matrix and not matrix.indices else [])
        if found is None:
            return
        first = reference(left, bound)
        is_matrix = first and first.key[0].isupper() and first.key not in _SIZE_CAPITALS and not first.indices
        is_matrix = is_matrix and not (first and len(first.look.sub) == 2 and first.numbered)
        if flipped or is_matrix or sign == "@":
            is_firm = found.look.base in VECTOR_LETTERS and not found.indices
            self._note(self.firm if is_firm else self.wide, found)


_OF_VECTORS = frozenset(("norm", "diag", "dot", "outer", "sum", "mean", "softmax", "logsumexp", "Aug"))


def _is_vector_letter(node: Node) -> bool:
    return core_of(node).text in VECTOR_LETTERS or core_of(node).text == "a"
