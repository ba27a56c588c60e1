"""What the way a name is used says about it, for names that were never declared."""

import re
from collections.abc import Iterator
from itertools import pairwise

from symreg.notation import tree
from symreg.notation.names import Reference, reference
from symreg.notation.sizes import typed_size
from symreg.notation.syntax import (
    EMPTY,
    Node,
    constant,
    core_of,
    factors_of,
    is_name,
    nodes,
    terms_of,
    transposed_part,
    unwrapped,
)

VECTOR_LETTERS = frozenset((*"xywuvzbr", "theta", "beta", "mu"))
_ALGEBRAIC = re.compile("@|trace|det|norm|dot|inner")
_SIZE_CAPITALS = frozenset("NMDKC")
_CAPITAL_NUMBERS = frozenset((*"TLJEZ", "Delta"))
_ONE_LESS_PI = (tree.Number("1"), tree.Neg(args=(tree.Name("pi"),)))
_RATES = ("gamma", "rho", "eta")  # which are raised to a horizon T
_WEIGHTS = ("w", "theta", "beta")


def use_of(found: Reference) -> str:
    """The key under which evidence is kept: x, x_i and x_{ij} are used differently."""
    return found.key + "[]" * len(found.indices)


class Evidence:
    def __init__(self) -> None:
        self.used: set[str] = set()
        self.firm: set[str] = set()  # certainly no scalar: transposed, bold, alone in a norm, right of a matrix
        self.wide: set[str] = set()  # probably no scalar
        self.thin: set[str] = set()  # probably a scalar
        self.small_matrices: set[str] = set()  # the a and b of tr(ab), which would say nothing of scalars
        self.paired: set[str] = set()  # the x_i of wᵀx_i
        self.grams: set[str] = set()  # used as XᵀX or XXᵀ
        self.oblong: set[str] = set()  # declared so, though the names of the sizes are forgotten
        self.traced: set[str] = set()  # the H of tr(H), which is square if it is anything
        self._designs: set[str] = set()
        self._turned: set[str] = set()  # the A of Aᵀr
        self._mapping: set[str] = set()  # the A of b − Ax
        self.intercepts: set[str] = set()  # the b of Xw + b, which is one number for all samples
        self.data: set[str] = set()  # the x and y of sum((y − a − bx)²)
        self.polynomial: set[str] = set()  # the letters of Ax² + Bx + C, which are numbers
        self.times: set[str] = set()  # the t of e^{At}, which is no vector
        self.shares: set[str] = set()  # the π of 1 − π, which is not 3.14…
        self.capitals: set[str] = set()
        self.random: set[str] = set()  # the X and Y of E[XY], which are seldom matrices
        self.sampled: set[str] = set()  # the P of E[Pᵢ]
        self.spread: set[str] = set()  # the X of Var(X), which is none
        self.beside_vectors: set[str] = set()  # added to one, as the X of X − μ is
        self.origins: set[str] = set()  # the x₀ of x − x₀, which is no entry of x
        self.variables: set[str] = set()  # differentiated by
        self.sizes: set[str] = set()
        self.ranges: dict[str, tuple[Node, Node]] = {}  # the limits last given for each index
        self.counts_from_zero = False  # some sum does
        self.has_vectors = False
        self.has_iterates = False  # a bold name has a superscript t + 1
        self.is_algebraic = False  # something is transposed, or put in a norm or a trace

    @property
    def designs(self) -> set[str]:
        """The X of Xw, XᵀWX or rows xᵢ, and the A of ‖Ax − b‖ or Aᵀ(Ax − b), which are seldom square."""
        has_rows = "x[]" in self.firm or "x" in self.paired
        return self._designs | (self._turned & self._mapping) | ({"X"} if has_rows else set())

    def add(self, node: Node, bound: frozenset[str] = frozenset()) -> None:
        found = reference(node, bound)
        if found:
            self.used.add(use_of(found))
            if found.key[0].isupper() and found.key != "N" and len(found.indices) != 1:
                self.capitals.add(found.key)
            if found.look.font in ("bold", "vec"):
                self._note(self.firm if not found.indices else self.wide, found)
            if found.numbered:
                self.used.add(f"{found.numbered.key}[{found.look.sub}]")
            return
        if type(node) in (tree.Sum, tree.Prod, tree.Stack):
            self._range(bound, *node.args[1:])
            self.add(node.args[0], bound | {node.args[1].text})
            return
        if type(node) is tree.Compare:
            return
        self._operands(node, bound)
        for arg in node.args[:1] if type(node) in (tree.Sub, tree.Index) else node.args[type(node) is tree.Moment :]:
            self.add(arg, bound)

    def _range(self, bound: frozenset[str], index: Node, low: Node, high: Node) -> None:
        size = None if high is EMPTY else typed_size(high)
        if size is not None and type(low) is tree.Number and size.names.isdisjoint({"i", "j", *bound}):
            self.sizes |= size.names
            self.counts_from_zero |= low.text == "0"
            self.ranges[index.text] = low, high

    def _note(self, kind: set[str], found: Reference | None) -> None:
        if found:
            kind.add(use_of(found))
            self.has_vectors |= kind is not self.thin

    def _whole(self, node: Node, bound: frozenset[str]) -> None:
        """An operand that would be pointless as a scalar."""
        found = reference(node, bound)
        self._note(self.firm, found if found and not found.indices else None)

    def _terms(self, kind: set[str], node: Node, bound: frozenset[str]) -> None:
        """A lone name is of that kind, and so, probably, is a term of a sum."""
        terms = terms_of(unwrapped(node.args[1] if type(node) is tree.Moment and node.text == "E" else node))
        for term in terms:
            self._note(self.wide if len(terms) > 1 and kind is self.firm else kind, reference(term, bound))

    def _operands(self, node: Node, bound: frozenset[str]) -> None:
        self.is_algebraic |= (
            type(node) in (tree.Norm, tree.Angle, tree.Transpose, tree.Prime)
            or _ALGEBRAIC.search(node.text) is not None
        )
        if type(node) is tree.Sup and node.args[0].style in ("bold", "vec") and type(node.args[1]) is tree.Add:
            self.has_iterates |= is_name(node.args[1].args[0], "t", "k")
        if type(node) is tree.Sup and is_name(node.args[0], "e"):
            rate, *rest = (factor.text for factor in factors_of(terms_of(unwrapped(node.args[1]))[0]))
            self.times.update(rest if rest == ["t"] and rate.isupper() and rate != "T" else ())
        if type(node) is tree.Moment:
            self.random.update(part.text for part in nodes(*node.args[1:]) if is_name(part, *"XYZUVT"))
            members = (reference(part, bound) for part in nodes(*node.args[1:]) if type(part) is tree.Sub)
            self.sampled.update(each.key for each in members if each and len(each.indices) == 1)
            terms = (term for operand in node.args[1:2] for term in terms_of(operand) if node.text != "E")
            self.spread.update(term.text for term in terms if type(term) is tree.Name)
        elif type(node) is tree.Call and node.text in ("sum", "mean"):
            self.data.update(part.text for part in nodes(node) if is_name(part, *"xyt"))
            self._whole(node.args[0], bound)
            self._residual(core_of(node.args[0]), bound, is_vector=False)
        elif type(node) is tree.Call and node.text in ("trace", "det", "vec"):
            self._matrices(node.args[0])
            self.traced.update([node.args[0].text] * (node.text == "trace" and type(node.args[0]) is tree.Name))
        elif type(node) is tree.Product:
            self._product(node, bound)
        elif type(node) is tree.Transpose and node.style == "T" and is_name(unwrapped(node.args[0]), *_RATES):
            is_number = "T" in self.sizes or unwrapped(node.args[0]).text in self.thin
            self._terms(self.thin if is_number else self.wide, node.args[0], bound)
            self.thin.add("T")
        elif type(node) is tree.Prime and type(node.args[0]) is tree.Group and reference(unwrapped(node.args[0])):
            pass  # the argument of σ(z)′
        elif type(node) in (tree.Norm, tree.Angle) or transposed_part(node):
            self.has_vectors |= type(node) is not tree.Prime
            for arg in node.args if type(node) is tree.Angle else node.args[:1]:
                self._residual(arg, bound)
                self._terms(self.wide if type(node) in (tree.Prime, tree.Sup) else self.firm, arg, bound)
        elif type(node) is tree.Add:
            self._intercepts(node)
            self.polynomial.update(_polynomial_letters(node))
            self.shares.update(["pi"] * (node.args == _ONE_LESS_PI))
            self._mapping.update(matrix.key for matrix, _ in _mapped_terms(node, bound))
            named = [found for term in terms_of(node) if (found := reference(term, bound))]
            names = {each.key for each in named if not each.indices}
            self.origins.update(each.key for each in named if each.numbered and each.numbered.key in names)
            self.beside_vectors |= names if names & VECTOR_LETTERS - {"b"} else set()
        elif type(node) is tree.Frac or (type(node) is tree.Sup and node.args[0].text != "e"):
            for term in terms_of(unwrapped(node.args[1])) if type(node) is tree.Frac else node.args[1:]:
                self._scalars(term, bound)
            if type(node) is tree.Frac and type(node.args[1]) is tree.Number and is_name(node.args[0], *_SIZE_CAPITALS):
                self._scalars(node.args[0], bound)
            if type(node) is tree.Sup and type(node.args[1]) is tree.Sub:
                self._note(self.thin, reference(node.args[1], bound))
        elif type(node) is tree.Derivative:
            self.variables.update(variable.text for variable in node.args[1:])
            self._note(self.wide, reference(node.args[1], bound) if node.text == "nabla" else None)
        elif type(node) is tree.Index or (type(node) is tree.Call and node.text in _OF_VECTORS):
            self._terms(self.wide, node.args[0], bound)
            shifts = terms_of(node.args[0])[1:] if node.text in ("softmax", "logsumexp") else ()
            self.intercepts.update(term.text for term in shifts if is_name(term, *"ckm", "alpha"))
            self._residual(node.args[0] if node.text in ("norm", "dot", "inner", "vdot") else EMPTY, bound)
            self._whole(node.args[0] if node.text != "Aug" else EMPTY, bound)
        elif type(node) is tree.Call and node.text in ("eye", "ones", "zeros"):
            self.sizes.update(name for arg in node.args if (size := typed_size(arg)) for name in size.names)

    def _residual(self, node: Node, bound: frozenset[str], is_vector: bool = True) -> None:
        """A sum such as y − Xw whose length is taken. Unless it `is_vector`, it may be a curve such as y − At."""
        for matrix, operand in _mapped_terms(node, bound):
            self._designs.add(matrix.key)
            is_weight = operand.look.base in (*_WEIGHTS, "x")
            if is_weight or (is_vector and matrix.key != "N"):
                self._note(self.firm, matrix)
            if not operand.indices and (is_weight or (is_vector and operand.key in (*VECTOR_LETTERS, "a", "c"))):
                self._note(self.firm, operand)

    def _matrices(self, operand: Node) -> None:
        self.firm.update(term.text for term in terms_of(operand) if type(term) is tree.Name and term.text.isupper())
        names = [part.text for part in nodes(operand) if type(part) is tree.Name]
        is_plain = all(
            type(part) in (tree.Name, tree.Number, tree.Add, tree.Neg, tree.Product, tree.Group)
            for part in nodes(operand)
        )
        if is_plain and all(name.islower() for name in names):
            self.small_matrices.update(names)

    def _intercepts(self, node: Node) -> None:
        """Not the b of Wx + b, which has an entry for each output, nor that of Xw − b, which is the target."""
        terms = [term for outer in terms_of(node) for term in terms_of(unwrapped(outer))]
        products = [[core_of(factor).text for factor in term.args] for term in terms if type(term) is tree.Product]
        if any(len(names) == 2 and names[0][:1].isupper() and names[1] in _WEIGHTS for names in products):
            for found in map(reference, terms if len(terms) > 2 else node.args):
                if found and (found.key in ("b", "c") or found.look.sub == "0") and not found.indices:
                    self.intercepts.add(found.key)

    def _scalars(self, node: Node, bound: frozenset[str]) -> None:
        factors = factors_of(unwrapped(node))
        if all(
            type(factor) in (tree.Name, tree.Number, tree.Sup) and not transposed_part(factor) for factor in factors
        ):
            for factor in factors:
                self._note(self.thin, reference(core_of(factor), bound))

    def _product(self, node: Node, bound: frozenset[str]) -> None:
        for place, (left, sign, right) in enumerate(zip(node.args, node.text, node.args[1:], strict=False)):
            if (flipped := transposed_part(left)) and (name := reference(flipped, bound)) and not name.indices:
                self._turned.add(name.key)
                self._designs.update([name.key] if flipped in node.args[place + 2 : place + 3] else [])
            if is_name(left, "E", "V") and type(core_of(right)) is tree.Group and sign == " ":
                self.random.update(part.text for part in nodes(right) if is_name(part, *"XYZ"))
            if sign == "/":
                self._scalars(right, bound)
            elif sign in "⊙⊗" or (sign == "·" and _is_vector_letter(left) and _is_vector_letter(right)):
                for operand in (left, right):
                    if _is_coefficient(node, place + (operand is right)):
                        continue
                    self._note(self.wide, reference(operand, bound))
                    self._whole(operand if sign == "⊗" else EMPTY, bound)
            elif sign in " @":
                self._neighbours(left, sign, right, bound)

    def _neighbours(self, left: Node, sign: str, right: Node, bound: frozenset[str]) -> None:
        flipped, found = transposed_part(left), reference(right, bound)
        if flipped == right or transposed_part(right) == left:
            matrix = reference(flipped or left, bound)
            self.grams.update([matrix.key] if matrix and not matrix.indices else [])
        first = reference(left, bound)
        if sign == "@" and first and first.look.font == "roman":
            self.used.add(first.key + "[][]")  # a word before @ most likely has two axes
        if flipped or _is_vector_letter(right):  # nobody writes xᵀΣ⁻¹ or A⁻¹b of a number
            self._note(self.firm, _inverted_capital(right if flipped else left, bound))
        if found is None:
            return
        row = flipped and reference(flipped, bound)
        if row and row.key.islower() and not row.indices and len(found.indices) == 1 and found.key not in ("y", "t"):
            self.paired.add(found.key)
        if first and {first.key, found.key} <= _SIZE_CAPITALS and found.key not in self.thin:  # MN, but not ND/2
            self._note(self.wide, first)
            self._note(self.wide, found)
        is_matrix = first and first.key[0].isupper() and first.key not in _SIZE_CAPITALS and not first.indices
        is_matrix = is_matrix and not (first and len(first.look.sub) == 2 and first.numbered)
        is_matrix = is_matrix and not (first and first.key in self.random and found.look.base not in _WEIGHTS)
        if flipped or is_matrix or sign == "@":
            is_firm = found.look.base in VECTOR_LETTERS and not found.indices
            self._note(self.firm if is_firm else self.wide, found)
            if (
                is_firm
                and is_matrix
                and first
                and first.look.base not in _CAPITAL_NUMBERS
                and first.look.font != "roman"
            ):
                self._note(self.firm, first)
        if first and first.key in ("X", "Phi") and not first.indices and found.look.base in _WEIGHTS:
            self._designs.add(first.key)


_OF_VECTORS = frozenset(("norm", "diag", "dot", "inner", "vdot", "outer", "softmax", "logsumexp", "Aug"))


def _is_vector_letter(node: Node) -> bool:
    return core_of(node).text in VECTOR_LETTERS or core_of(node).text == "a"


def _polynomial_letters(total: Node) -> set[str]:
    """None, unless a sum of bare products has a capital before the square of a small letter."""
    terms = [factors_of(term) for term in terms_of(total)]
    pairs = ((left, right) for term in terms for left, right in pairwise(term) if type(right) is tree.Sup)
    if not any(a.text.isupper() and b.args[0].text.islower() and b.args[1].text == "2" for a, b in pairs):
        return set()
    parts = list(nodes(total))
    kinds = (tree.Add, tree.Neg, tree.Product, tree.Frac, tree.Sup, tree.Number, tree.Name)
    is_bare = all(type(part) in kinds and not part.style for part in parts)
    letters = {part.text for part in parts if type(part) is tree.Name}
    return letters if is_bare and letters.isdisjoint(("I", "sigma", "lambda")) else set()


def _inverted_capital(node: Node, bound: frozenset[str]) -> Reference | None:
    found = reference(node.args[0], bound) if type(node) is tree.Sup and constant(node.args[1]) == -1 else None
    is_matrix = found and found.key[0].isupper() and found.look.base not in _SIZE_CAPITALS | _CAPITAL_NUMBERS
    return found if found and is_matrix and not found.indices else None


def _is_coefficient(node: Node, place: int) -> bool:
    """The β of A ⊗ βB or Aβ ⊗ B, which has a factor beside it that is more likely the operand."""
    beside = [node.args[k + (k == place)] for k in (place - 1, place) if k >= 0 and node.text[k : k + 1] == " "]
    name = node.args[place]
    if not beside or core_of(name).text[:1].isupper():
        return False
    return not _is_vector_letter(name) or (
        node.text[place : place + 1] == " " and core_of(beside[-1]).text[:1].isupper()
    )


def _mapped_terms(node: Node, bound: frozenset[str]) -> Iterator[tuple[Reference, Reference]]:
    """The capital and the name of each term such as Xw in a sum."""
    terms = terms_of(unwrapped(node))
    for term in terms if len(terms) > 1 else ():
        if type(term) is tree.Product and term.text in (" ", "@"):
            matrix, operand = (reference(factor, bound) for factor in term.args)
            if matrix and operand and matrix.key[0].isupper() and not matrix.indices:
                yield matrix, operand
