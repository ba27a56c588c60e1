"""What a name stands for: a parameter, a definition, a size, a row of a matrix, or an unknown."""

from collections.abc import Callable
from functools import partial

from symreg.expr import (
    ONE,
    Apply,
    Div,
    Entry,
    Expr,
    Identity,
    Look,
    Mul,
    Named,
    Pi,
    Position,
    Size,
    Sum,
    Transpose,
    dim,
    number,
)
from symreg.notation import tree
from symreg.notation.evidence import use_of
from symreg.notation.knowledge import Definition, Family
from symreg.notation.meaning.attempt import Attempt, Place, Term, scalar, span_of
from symreg.notation.meaning.constants import doubt_second_pi, is_constant
from symreg.notation.meaning.definitions import assembled, instance, stays_an_equation, unfolded
from symreg.notation.meaning.indices import counted, entry, place_of
from symreg.notation.meaning.resolving import is_bound, resolved
from symreg.notation.meaning.unknowns import MATRIX, SCALAR, VECTOR, symbol
from symreg.notation.names import Reference, key_of, keys_in, reference, with_index_as_label
from symreg.notation.phrases import flipped
from symreg.notation.sizes import Axis, typed_size
from symreg.notation.syntax import (
    EMPTY,
    Link,
    Node,
    OperatorError,
    ReadError,
    names_in,
    product,
)
from symreg.notation.vocabulary import INDEX_LETTERS


def lookup(attempt: Attempt, node: Node, name: Reference) -> Term:
    name = resolved(attempt, node, name)
    if name.key in attempt.frame.places and name.key not in attempt.frame.params:
        place = attempt.frame.places[name.key]
        if name.indices or (place.slot and place.slot.low is None and name.key not in INDEX_LETTERS):
            raise OperatorError(f"which values {name.key} takes in this sum is not said", node.span)
        return counted(node, place)
    if name.indices:
        return indexed(attempt, node, name, [place_of(attempt, index) for index in name.indices])
    return whole(attempt, node, name)


def last_entry(attempt: Attempt, node: Node) -> Term | None:
    """x_n or x_{n+1}, where n is a size and x has other indices too."""
    size = typed_size(node.args[1]) if type(node) is tree.Sub and len(node.args) == 2 else None
    stem, known = reference(node.args[0]) if size and size.names else None, attempt.known
    if not (size and stem) or stem.indices or stem.key in known.indexed or len(size.names) > 1:
        return None
    sizes = known.sizes | attempt.evidence.sizes
    if not size.names <= sizes or not size.names.isdisjoint((*attempt.frame.places, *known.ranges)):
        return None
    if stem.key[0].isupper() and stem.key not in "XYZ":
        return None
    own = reference(node)
    if own and not own.indices and known.knows(own.key):
        return None
    twins = (part for part in attempt.stated if type(part) is tree.Sub and part.args[0] == node.args[0])
    if not any(set(names_in(part.args[1])) - sizes for part in twins):
        return None
    if not known.is_closed:
        attempt.doubt("this could be the last entry, or a name of its own", node)
    return indexed(attempt, node, stem._replace(indices=node.args[1:]), [Place(None, 0, attempt.axes.of(size).size)])


def whole(attempt: Attempt, node: Node, name: Reference, kind: str = "") -> Term:
    known, key, span = attempt.known, name.key, span_of(node)
    if key in attempt.frame.params:
        attempt.uses.append(key)
        return attempt.again(attempt.frame.params[key])
    if key in known.definitions and not stays_an_equation(attempt, node, known.definitions[key]):
        value = unfolded(attempt, node, known.definitions[key])
        return value.like(lambda: Named(key, value.expr, look=name.look, span=span))
    if key in known.indexed and not stays_an_equation(attempt, node, known.indexed[key]):
        return assembled(attempt, node, name, known.indexed[key])
    if key in known.declared or key in attempt.unknowns:
        return symbol(attempt, node, key, name.look)
    if name.look.sup == "+":
        return _pseudo_inverse(attempt, node, name)
    if key == "I":
        size = attempt.axes.fresh()
        return Term(size, size, lambda: Identity(size.size, span=span))
    is_pi = key == "pi" and not kind and key not in attempt.evidence.firm | attempt.evidence.shares
    if is_pi and is_constant(attempt, node, key):
        return scalar(lambda: Pi(span=span))
    if key == "pi" and not kind:
        doubt_second_pi(attempt, node)
    if not kind and (key in known.sizes or key in attempt.evidence.sizes or attempt.answers.get(("count", key))):
        return scalar(lambda: Size(dim(key), span=span))
    is_e = key == "e" and not (kind or attempt.has_matrices or "e[]" in attempt.evidence.used)
    if is_e and is_constant(attempt, node, key):
        return scalar(lambda: Named("e", Apply("exp", number(1)), span=span))
    if name.look.accent == "bar" and _is_mean(attempt, node, name):
        return _mean(attempt, node, name)
    return symbol(attempt, node, key, name.look, kind)


def _pseudo_inverse(attempt: Attempt, node: Node, name: Reference) -> Term:
    """X⁺ is (XᵀX)⁻¹Xᵀ or Xᵀ(XXᵀ)⁻¹, whichever inverse is assumed to exist."""
    matrix = node.args[0] if type(node) is tree.Sup else EMPTY
    turned = flipped(matrix)
    for square, order in ((product([turned, matrix]), 1), (product([matrix, turned]), -1)):
        if Link("invertible", square) in attempt.known.assumptions:
            value = attempt.term(product([tree.Call("inv", (square,), node.span), turned][::order]))
            break
    else:
        raise ReadError("a pseudo-inverse needs a let item: its definition, or full column or row rank", node.span)
    return value.like(lambda: Named(name.key, value.expr, look=name.look, span=span_of(node)))


def _is_mean(attempt: Attempt, node: Node, name: Reference) -> bool:
    stem, evidence = key_of(name.look._replace(accent="")), attempt.evidence
    if stem + "[]" in evidence.used or stem in attempt.known.families:
        return True
    if not (attempt.known.knows(stem) or stem in evidence.used):
        return False
    is_usual = name.key not in evidence.firm and (stem.islower() if attempt.has_matrices else stem in "xy")
    return attempt.ask(("mean", name.key), 2, node, f"{name.key} is not defined") != is_usual


def _mean(attempt: Attempt, node: Node, name: Reference) -> Term:
    slot, look = attempt.slot(attempt.unused_index("i")), name.look._replace(accent="")
    member = Reference(key_of(look), look, (tree.Name(slot.name),))
    item = indexed(attempt, tree.Empty(), member, [Place(slot)])

    def make() -> Expr:
        value = Mul((Div(number(1), Size(slot.count.size)), Sum(slot.index, item.expr)))
        return Named(name.key, value, look=name.look, span=span_of(node))

    return item.like(make)


def indexed(attempt: Attempt, node: Node, name: Reference, places: list[Place | None]) -> Term:
    known, key = attempt.known, name.key
    is_param = key in attempt.frame.params and not name.is_upper
    definition = None if key in attempt.frame.params else known.indexed.get(key)
    if definition and not stays_an_equation(attempt, node, definition):
        return defined_member(attempt, node, name, definition, places)
    if name.look.accent == "bar" and not is_bound(attempt, key) and name.indices[0].text == "n":
        attempt.doubt("this subscript could be an index, or the size of the sample whose mean this is", node)
    if key in known.families and not is_param:
        return member(attempt, node, name, known.families[key], places)
    if key == "delta" and len(places) == 2 and not known.knows(key):
        return entry(attempt, node, whole(attempt, node, Reference("I", Look("I"))), places)
    if len(places) == 1 and (diagonal := _diagonal_for(attempt, node, name)):
        return _member_of(attempt, node, name, diagonal, Family(), places * 2)
    if not key[0].isupper() and _is_member(attempt, node, name):
        if key == "e" and len(places) == 1 and not (known.knows("E") or "E" in attempt.evidence.used):
            return member(attempt, node, name, Family(tree.Name("I"), are_rows=False), places)
        return member(attempt, node, name, Family(), places)
    is_new = not (is_bound(attempt, key) or key in attempt.evidence.used)
    if key[0].isupper() and is_new and len(places) == 1:
        return _capital_member(attempt, node, name, places)
    is_line = key[0].isupper() and key != "Y" and use_of(name) not in attempt.evidence.thin
    kind = MATRIX if len(places) > 1 or is_line else VECTOR
    if _has_scalar_namesake(attempt, node, name):
        symbol(attempt, node, key, name.look, SCALAR)
    base = whole(attempt, node, name._replace(indices=()), kind)
    if base.is_scalar and not is_param:
        if key in attempt.given and key + "_all" not in attempt.given:
            attempt.doubt(f"what is assumed of the scalar {key} was not assumed of its indexed namesakes", node)
        base = symbol(attempt, node, key + "_all", name.look, kind)
    if base.is_matrix and len(places) == 1:
        digits = name.indices[0].text
        if not (len(digits) == 2 and digits.isdigit()):
            return _line(attempt, node, name, base, places)
        places = [Place(None, int(digit)) for digit in digits]
    return entry(attempt, node, base, places, 0 if f"{key}[0]" in attempt.evidence.used else None)


def _diagonal_for(attempt: Attempt, node: Node, name: Reference) -> Term | None:
    """In a document, the dⱼ beside a diagonal D is on its diagonal."""
    known, capital = attempt.known, name.key.capitalize()
    if known.is_closed or is_bound(attempt, name.key) or name.key == capital or capital not in attempt.evidence.used:
        return None
    is_diagonal = any(link.operator == "diagonal" and keys_in(link.lhs) == {capital} for link in known.assumptions)
    doubt = f"{name.key} with an index could be on the diagonal of {capital}, or a name of its own"
    if not is_diagonal or attempt.ask(("diagonal", name.key), 2, node, doubt):
        return None
    return whole(attempt, node, Reference(capital, Look(capital)), MATRIX)


def _has_scalar_namesake(attempt: Attempt, node: Node, name: Reference) -> bool:
    """Whether the λ beside λ_i is a number of its own, and not the vector of them all."""
    key, evidence = name.key, attempt.evidence
    if is_bound(attempt, key) or key not in evidence.used or key in evidence.firm | evidence.wide:
        return False
    if not key.islower() or len(name.indices) != 1 or key in attempt.unknowns:
        return False
    doubt = f"{key} could be the vector of the {key}_{name.indices[0].text} or a number of its own: declare it"
    return attempt.ask(("namesake", key), 2, node, doubt) != (key in ("lambda", "sigma"))


def _is_member(attempt: Attempt, node: Node, name: Reference) -> bool:
    """Whether x_i is one of several vectors, rather than an entry of the vector x."""
    key, known = name.key, attempt.known
    if key in known.definitions or (key in attempt.frame.params and not name.is_upper):
        return False
    declared = known.declared.get(key)
    if len(name.indices) > 1:
        return declared is None or dim(1) in declared[:2]
    if declared and not name.is_upper and known.is_closed:
        return False
    evidence, use = attempt.evidence, use_of(name)
    if key in evidence.paired and not declared:
        return True
    if type(name.indices[0]) is tree.Number and not _has_rows(attempt, key):
        return False  # a vector x₀ is then a name of its own
    is_vector = use in evidence.firm or key + "[][]" in evidence.used
    is_likely = use in evidence.wide and key not in ("y", "t")
    is_recalled = key == "x" and (likely := known.likely.get("X")) is not None and ONE not in likely[:2]
    is_usual = (
        is_vector or is_likely or is_recalled or (key == "x" and known.knows("X") and "X" not in known.definitions)
    )
    return _ask_member(attempt, node, key, is_usual and not (declared and key != "x"))


def _has_rows(attempt: Attempt, key: str) -> bool:
    """Whether the text has a matrix X, or vectors xᵢ, of which x₁ could be one."""
    capital = key.capitalize()
    return attempt.known.knows(capital) or not attempt.evidence.used.isdisjoint((capital, key + "[]", key + "[][]"))


def _ask_member(attempt: Attempt, node: Node, key: str, is_usual: bool) -> bool:
    is_member = attempt.ask(("member", key), 2, node) != is_usual
    if is_usual and not is_member and key not in attempt.known.declared:
        attempt.shrunk.add(key)
    return is_member


def _capital_member(attempt: Attempt, node: Node, name: Reference, places: list[Place | None]) -> Term:
    """X_i and Y_i of a statistics course; a list of matrices A_i is beyond the language, but one A_k is a name."""
    labelled = with_index_as_label(name)
    evidence = attempt.evidence
    is_plain = not name.look.font and any(part.style == "bold" and part.text.isupper() for part in attempt.written)
    if is_plain and name.look.base not in "XYZ" and not attempt.known.is_closed and use_of(name) not in evidence.firm:
        return entry(attempt, node, symbol(attempt, node, name.key, name.look, VECTOR), places)  # matrices are bold
    if name.look.base in "XYZ" or name.key in evidence.sampled:
        is_vector = use_of(name) in (evidence.firm | evidence.wide) - evidence.thin and name.key != "Y"
        if _ask_member(attempt, node, name.key, is_vector):
            return _line(attempt, node, name, symbol(attempt, node, name.key, name.look, MATRIX), places)
        return entry(attempt, node, symbol(attempt, node, name.key, name.look, VECTOR), places)
    if labelled is None or name.indices[0].text in attempt.frame.places:
        raise ReadError(f"{name.key} with an index could be a list of matrices: declare {name.key}", node.span)
    return symbol(attempt, node, labelled.key, labelled.look)


def _line(attempt: Attempt, node: Node, name: Reference, matrix: Term, places: list[Place | None]) -> Term:
    """X_i alone: a row, written as a column or not, or a column."""
    answer = attempt.ask(("line", name.key), 3, node, f"{name.key} with one index could be a row or a column")
    return _member_of(attempt, node, name, matrix, Family(None, answer < 2, answer == 1), places)


def member(attempt: Attempt, node: Node, name: Reference, family: Family, places: list[Place | None]) -> Term:
    """x_i, x^{(i)} or φ(x_i), perhaps with a second index for its entry."""
    if family.is_flat is None:
        family = family._replace(is_flat=bool(attempt.ask(("flat", name.key), 2, node)))
    if family.matrix:
        found = reference(family.matrix)
        matrix = whole(attempt, family.matrix, found, MATRIX) if found else attempt.term(family.matrix)
    else:
        matrix, is_hidden = _matrix_for(attempt, node, name)
        if not is_hidden and len(places) == 1:
            doubt = f"the vectors {name.key} could be rows or columns of {name.key.capitalize()}: declare which"
            family = family._replace(are_rows=not attempt.ask(("rows", name.key), 2, node, doubt))
    count, width = (matrix.rows, matrix.cols) if family.are_rows else (matrix.cols, matrix.rows)
    for axis, size in ((count, family.count_), (width, family.width)):
        if size:
            attempt.axes.tie(axis, attempt.axes.of(size))
    if family.width and attempt.known.is_closed:
        attempt.checks.append(partial(_require_width, node, width, attempt.axes.of(family.width)))
    return _member_of(attempt, node, name, matrix, family, places)


def _matrix_for(attempt: Attempt, node: Node, name: Reference) -> tuple[Term, bool]:
    """The X that goes with x_i, or a matrix of our own if X is something else; and whether it is never written."""
    known, look = attempt.known, Look(name.look.base.capitalize(), "", name.look.accent, name.look.sub)
    key = key_of(look)
    declared, definition = known.declared.get(key), known.definitions.get(key)
    is_other = key in known.sizes or key in attempt.evidence.sizes or key == "I" or key in known.indexed
    is_other |= bool(definition and (definition.params or name.key in known.mentions(definition.body)))
    if is_other or (declared and dim(1) in declared[:2]):
        look = look._replace(sub="all")
        return symbol(attempt, node, key_of(look), look, MATRIX), True
    return whole(attempt, node, Reference(key, look), MATRIX), not (known.knows(key) or key in attempt.evidence.used)


def _member_of(
    attempt: Attempt, node: Node, name: Reference, matrix: Term, family: Family, places: list[Place | None]
) -> Term:
    pair = [*places, None][:2] if len(places) < 3 else places
    is_entry = len(places) > 1
    part = entry(attempt, node, matrix, pair if family.are_rows or (is_entry and not name.is_upper) else pair[::-1])
    is_from_zero = attempt.evidence.counts_from_zero and f"{name.key}[0]" in attempt.evidence.used
    style = "upper" if name.is_upper else "zero" * is_from_zero
    is_turned = not is_entry and family.are_rows != family.is_flat

    def make() -> Expr:
        value = part.expr
        assert isinstance(value, Entry)
        shown = tuple(position for position in (value.row, value.col) if position)[: len(name.indices) or None]
        inner = Transpose(value, style="silent") if is_turned else value
        return Named(name.key, inner, (), shown, name.look, span=span_of(node), style=style)

    return Term(part.cols, part.rows, make) if is_turned else part.like(make)


def _require_width(node: Node, width: Axis, declared: Axis) -> None:
    if width.size != declared.size:
        raise ReadError("as it is declared, this is no row or column of the matrix with its letter", node.span)


def defined_member(
    attempt: Attempt,
    node: Node,
    name: Reference,
    definition: Definition,
    places: list[Place | None],
    args: Callable[[], tuple[Expr, ...]] = tuple,
) -> Term:
    """p_j where p_i is defined. What its body cannot give directly is an entry of the assembled whole."""
    letters = [index.text for index in definition.name.indices]
    given: dict[str, Place] = {}
    if len(places) < len(letters) or any(
        place is None or given.setdefault(letter, place) != place
        for letter, place in zip(letters, places, strict=False)
    ):
        return entry(attempt, node, assembled(attempt, node, name, definition), [*places, None][:2])
    value = instance(attempt, node, definition, given)

    def make() -> Expr:
        used = filter(None, places[: len(letters)])
        shown = tuple(Position(p.slot.index, p.shift) if p.slot else Position(None, max(p.shift - 1, 0)) for p in used)
        return Named(name.key, value.expr, args(), shown, name.look, span=span_of(node), style="upper" * name.is_upper)

    term = value.like(make)
    return entry(attempt, node, term, places[len(letters) :]) if len(places) > len(letters) else term
