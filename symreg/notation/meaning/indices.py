"""Indices: entries, rows and columns, and the sums that bind them."""

from collections.abc import Callable
from dataclasses import replace

from symreg.expr import (
    ONE,
    Add,
    Count,
    Dim,
    Entry,
    Expr,
    Named,
    Position,
    Product,
    ShapeError,
    Sum,
    Symbol,
    Transpose,
    dim,
    number,
)
from symreg.notation import tree
from symreg.notation.meaning.attempt import Attempt, Place, Slot, Term, scalar, span_of
from symreg.notation.names import index_parts, keys_in, reference
from symreg.notation.ranges import is_count, is_index, letter_of
from symreg.notation.reach import free_indices_in, free_script_letters
from symreg.notation.sizes import UNIT, Axis, counts_from_zero, typed_size
from symreg.notation.syntax import (
    EMPTY,
    Node,
    ReadError,
    addition,
    constant,
    factors_of,
    is_name,
    names_in,
    nodes,
    product,
    replaced,
    unwrapped,
    with_args,
)
from symreg.notation.vocabulary import INDEX_LETTERS

MAX_WRITTEN_OUT = 12

_SPARE_INDICES = frozenset((*"abcpqrs", "ell"))


def limits(low: Node, high: Node) -> tuple[int, Dim]:
    """The first value of an index, and how many it takes."""
    size = typed_size(high)
    if not (type(low) is tree.Number and low.text.isdigit()) or size is None:
        raise ReadError("an index must run from a number to a size, as in i = 1 … n", high.span)
    count = size.minus(dim(int(low.text) - 1))
    if not any(coefficient > 0 for _, coefficient in count.terms) or count == ONE:
        raise ReadError("an index must take more than one value", high.span)
    return int(low.text), count


def bind(attempt: Attempt, index: Node, low: Node = EMPTY, high: Node = EMPTY) -> Slot:
    name = attempt.unused_index(index.text) if attempt.unfolding else index.text
    if high is EMPTY:
        if low is not EMPTY and constant(low) not in (0, 1):
            raise ReadError("this sum lacks its upper limit", low.span)
        return attempt.slot(name)
    known = attempt.known
    if not known.is_closed and type(high) is tree.Bars and keys_in(high).isdisjoint(attempt.frame.places):
        high = tree.Name(f"|{''.join(sorted(keys_in(high)))}|", span=high.span)  # the size of a set
    first, count = limits(low, high)
    if _is_running(attempt, high) or any(
        letter in attempt.frame.places or known.knows(letter)
        for letter in count.names - known.sizes - known.equal_sizes.keys()
    ):
        raise ReadError("a sum must end at a size", high.span)
    return attempt.slot(name, attempt.axes.of(count), first)


def _is_running(attempt: Attempt, limit: Node) -> bool:
    """Whether a limit is an index. A k that no sum binds is a size, unless a whole sum stands beside this one."""
    letter = letter_of(limit)
    if letter in attempt.frame.places or letter in attempt.known.sizes or letter not in ("i", "j", "k", "l", "t"):
        return letter in attempt.frame.places
    totals = [part for part in nodes(*attempt.sides) if isinstance(part, tree.Total)]
    bare = {part.args[1] for part in totals if part.args[3] is EMPTY}
    return letter in ("i", "j") or any(part.args[3] is limit and part.args[1] in bare for part in totals)


def big_operator(attempt: Attempt, node: Node) -> Term:
    body_node, index, low, high = node.args
    is_counted = is_count(low) and is_count(high) and index.text in attempt.evidence.used
    powers: list[Node] = [
        part for part in nodes(body_node) if type(part) is tree.Sup and _is_power(attempt, part, index, low)
    ]
    if (
        (is_counted or powers)
        and is_count(low)
        and is_count(high)
        and 0 <= int(high.text) - int(low.text) < MAX_WRITTEN_OUT
    ):
        return attempt.term(_written_out(node))
    body_node = _with_powers(body_node, powers) if powers else body_node
    if index.style == "implied" and len(set(free_indices_in(body_node)) - attempt.frame.places.keys()) > 1:
        attempt.doubt("this sum names no index, and its terms have several", node)
    if (both := _over_both_indices(attempt, node)) is not None:
        return attempt.term(both)
    if is_index(low) or _is_running(attempt, low) or _is_running(attempt, high):
        slot = _bind_beside(attempt, node)
        for sign, limit in ((">=", low), ("<=", high))[: 1 + _is_running(attempt, high)]:
            condition = tree.Compare(sign, (index, limit), limit.span)
            body_node = tree.Masked("sum" if type(node) is tree.Sum else "prod", (body_node, condition), body_node.span)
    else:
        slot = bind(attempt, index, low, high)
    with attempt.within(places={index.text: Place(slot)}):
        body = attempt.term(body_node)
    if type(node) is tree.Prod and not body.is_scalar:
        raise ReadError("a product over an index can only be read for scalars", node.span)
    kind = Sum if type(node) is tree.Sum else Product
    return body.like(lambda: kind(slot.index, body.expr, span=span_of(node), style=node.style))


def _is_power(attempt: Attempt, node: Node, index: Node, low: Node) -> bool:
    """x^i is the i-th sample, but a power of an x that is a number or also stands by itself, as in 1/(1 − x)."""
    name = reference(node.args[0]) if node.args[1] == index else None
    if name is None or name.key == "e":
        return index in nodes(node.args[1]) and _is_plain_exponent(node, index)
    known, evidence = attempt.known, attempt.evidence
    if name.key in known.families or name.key in known.indexed or name.key + "[]" in evidence.firm:
        return False
    if name.indices:
        return index.text != "i" and name.indices[0].text == "i"
    if name.key in known.declared:
        rows, cols, is_square = known.declared[name.key]
        return is_square or (rows == cols and rows is not None)
    may_be_wide = name.key in evidence.wide - evidence.thin and "t" not in evidence.sizes  # or βᵗ only seems so
    is_vector = name.key.islower() and (name.key in evidence.firm or may_be_wide)
    if low.text == "0" or not (index.text in ("i", "j", "n") or evidence.has_vectors):
        return not is_vector and name.key + "[]" not in evidence.wide
    return name.key in evidence.used and not is_vector and name.key not in ("X", "y")


def _is_plain_exponent(node: Node, index: Node) -> bool:
    """Whether the index stands in the exponent as a number, and not as a subscript or in the brackets of x^{(i)}."""
    exponent = node.args[1]
    return type(exponent) is not tree.Group and all(
        type(part) in (tree.Name, tree.Number, tree.Add, tree.Neg, tree.Product) for part in nodes(exponent)
    )


def _written_out(node: Node) -> Node:
    """A sum or a product between two numbers, term by term, so that its index may be a number."""
    body, index, low, high = node.args
    values = range(int(low.text), int(high.text) + 1)

    def put(part: Node, value: int) -> Node:
        if part == index:
            return tree.Number(str(value), (), part.span)
        if type(part) is tree.Product and any(is_name(factor, "p", "P", "Pr") for factor in part.args):
            part = with_args(part, *(_as_event(factor, index) for factor in part.args))
        if type(part) is tree.Event and part.style == "kept":
            return with_args(part, index, put(index, value))
        if type(part) in (tree.Sum, tree.Prod, tree.Stack) and part.args[1] == index:
            return part
        return with_args(part, *(put(arg, value) for arg in part.args)) if part.args else part

    terms = [tree.Group(args=(put(body, value),), span=body.span) for value in values]
    return addition(terms) if type(node) is tree.Sum else product(terms, "·" * (len(terms) - 1))


def _as_event(factor: Node, index: Node) -> Node:
    """In p(x | y), a number for y must still say whose value it is."""
    event = tree.Event(args=(index, index), span=index.span, style="kept", marks=("=",))
    return (
        with_args(factor, *(event if arg == index else arg for arg in factor.args))
        if type(factor) is tree.Group
        else factor
    )


def _with_powers(node: Node, powers: list[Node]) -> Node:
    """With these superscripts marked as exponents, and so as no indices."""
    marked = with_args(node, *(_with_powers(arg, powers) for arg in node.args)) if node.args else node
    return replace(marked, style="power") if node in powers and not node.style else marked


def counted(node: Node, place: Place) -> Term:
    """An index as a number."""
    slot = place.slot

    def make() -> Expr:
        if slot is None:
            return number(place.shift)
        start = number(slot.first + place.shift)
        value = Add((Count(Position(slot.index)), start))
        return Named(node.text, value, (), (Position(slot.index, place.shift),), span=span_of(node), style="count")

    return scalar(make)


def _bind_beside(attempt: Attempt, node: Node) -> Slot:
    """An index that starts or ends at another one runs as far as that does, and a condition then cuts it short."""
    _, index, low, high = node.args
    is_cut_above = _is_running(attempt, high)
    limit = high if is_cut_above else low
    place = place_of(attempt, limit)
    other = place and place.slot
    too_far = ReadError(f"this limit takes {index.text} outside the range of {letter_of(limit)}", limit.span)
    if not (place and other) or letter_of(limit) == index.text or (is_cut_above and place.shift > 0):
        raise too_far
    if not (is_count(low) or letter_of(low)) or (is_cut_above and not is_count(low) and not is_index(low)):
        raise ReadError("an index must start at a number or at another index", low.span)
    if not is_cut_above:
        slot = bind(attempt, index, EMPTY if high is EMPTY else tree.Number(str(int(other.low != 0))), high)
    else:
        slot = bind(attempt, index)
        if other.low is not None:
            slot.low = min(int(low.text), other.low) if is_count(low) else other.low
        before = dim((other.low or 0) - (slot.low or 0))
        slot.count = other.count if other.low is None else attempt.axes.of(other.count.size.plus(before))
    start = place_of(attempt, low)

    def check() -> None:
        assert start
        if start.shift + (start.slot.first if start.slot else 0) < slot.first:
            raise too_far

    attempt.checks.append(check)
    return slot


def _over_both_indices(attempt: Attempt, node: Node) -> Node | None:
    """Σ_{i≠j} runs over j as well, or over j alone, if no other sum does."""
    body, index, *ends = node.args
    condition = body.args[1] if type(body) is tree.Masked else EMPTY
    if condition is EMPTY or index != condition.args[0] or type(condition.args[1]) is not tree.Name:
        return None
    other = condition.args[1]
    if other.text in attempt.frame.places or index.span != condition.args[0].span:
        return None
    if index.text in attempt.frame.places and not attempt.unfolding:
        return with_args(node, body, other, *ends)
    doubt = f"this sum could run over {index.text} alone or over {other.text} too"
    is_alone = index.text > other.text or any(other.text in _letters_beside(side, node) for side in attempt.sides)
    if attempt.ask(("pairs", node.span), 2, node, doubt) != is_alone:
        return None
    return with_args(node, with_args(node, body, other, *ends), index, *ends)


def _letters_beside(side: Node, total: Node) -> list[str]:
    """The free indices of a side, outside all sums that compare two indices as `total` does."""
    for part in nodes(side):
        if type(part) is type(total) and type(part.args[0]) is tree.Masked:
            return _letters_beside(replaced(side, part, EMPTY), total)
    return free_script_letters(side)


def place_of(attempt: Attempt, node: Node) -> Place | None:
    """None for the colon of X[:, j]."""
    if type(node) is tree.All:
        return None
    if type(node) is tree.Number:
        return Place(None, int(node.text))
    letter, step = (node.args[0].text, int(constant(node.args[1]) or 0)) if type(node) is tree.Add else (node.text, 0)
    if letter not in attempt.frame.places and letter not in attempt.free:
        attempt.free[letter] = attempt.slot(letter)
    place = attempt.frame.places.get(letter) or Place(attempt.free[letter])
    return place._replace(shift=place.shift + step)


def unusual_indices(attempt: Attempt) -> dict[str, Place]:
    """The p and q of A_pq, which elsewhere would be labels, if they stand on a declared vector or matrix."""
    known = attempt.known
    found: dict[str, Node] = {}
    parts = list(nodes(*attempt.sides))
    for node in parts:
        declared = known.declared.get(node.args[0].text) if type(node) is tree.Sub else None
        name = reference(node) if declared else None
        if declared is None or name is None or name.indices or known.knows(name.key):
            continue
        letters = [part.text for item in node.args[1:] for part in factors_of(item)]
        if len(letters) == 2 - declared[:2].count(ONE) and set(letters) <= _SPARE_INDICES | INDEX_LETTERS:
            found |= {letter: node for letter in letters if letter in _SPARE_INDICES}
    compared = {
        name
        for part in parts
        if type(part) is tree.Compare
        for name in names_in(part)
        if name in _SPARE_INDICES or (part.text == "!=" and name not in INDEX_LETTERS)
    }
    bound = {part.args[1].text for part in parts if isinstance(part, tree.Total | tree.Stack)} if compared else set()
    sure = compared - bound - known.sizes  # as the c of k ≠ c is
    return {letter: Place(attempt.slot(letter)) for letter in sorted(sure) if not known.knows(letter)} | {
        letter: Place(attempt.slot(letter))
        for letter, node in found.items()
        if not (letter in sure or known.knows(letter) or letter in known.sizes or letter in attempt.evidence.used)
        and not attempt.ask(("index", letter), 2, node, f"the subscript {letter} could be an index or part of a name")
    }


def position(
    attempt: Attempt, node: Node, base: Term, place: Place, axis: Axis, first: int | None = None
) -> Callable[[], Position]:
    """`place` along `axis`, counted from 0. `first` is what the author calls the first place, if that is known."""
    slot, is_free = place.slot, place.slot in attempt.free.values()
    is_granted = attempt.is_given and attempt.known.is_closed
    if slot:
        slot.axes.append(axis)
        slot.ahead = max(slot.ahead, place.shift)
        slot.origin = slot.origin if first is None else first
        if slot.low is None:
            attempt.axes.tie(slot.count, axis)

    def make() -> Position:
        # An axis of d + 1 starts at 0, unless an index is seen to run along all of it from 1.
        is_from_one = counts_from_zero(axis.size) and _first_of(attempt, axis) == 1
        is_from_zero = (counts_from_zero(axis.size) and not is_from_one) or (slot and slot.low == 0)
        start = first if first is not None else int(not is_from_zero)
        if place.end:
            return _from_the_end(attempt, node, base, axis, place.end.plus(dim(place.shift)))
        if slot is None:
            _keep_origin(attempt, node, base, axis, start)
            return Position(None, max(place.shift - start, 0))
        if is_free and slot.name in axis.size.names:
            message = f"the subscript {slot.name} could be any index or the last one"
            if is_granted:
                raise ReadError(message, node.span)
            attempt.doubt(message, node)
        spare = axis.size.minus(slot.count.size).literal
        offset = place.shift + (0 if spare == 0 or slot.low is None else slot.low - start)
        if spare is None and slot.count.size.names <= attempt.known.sizes >= axis.size.names:
            raise ShapeError(f"the index {slot.name} needs {slot.count.size} places to run along", base.expr)
        if spare is None or not 0 <= offset <= spare or (spare and slot.low is None):
            raise ReadError(f"{slot.name} takes {slot.count.size} values, but there are {axis.size} here", node.span)
        if slot.low is not None:
            _keep_origin(attempt, node, base, axis, slot.low + place.shift - offset)
        return Position(slot.index, offset)

    return make


def _first_of(attempt: Attempt, axis: Axis) -> int | None:
    """Where an index starts that runs along all of an axis."""
    whole = (slot for slot in attempt.slots if axis in slot.axes and slot.count.size.plus(dim(slot.ahead)) == axis.size)
    return next((slot.low for slot in whole if slot.low is not None), None)


def _from_the_end(attempt: Attempt, node: Node, base: Term, axis: Axis, number: Dim) -> Position:
    lows = [slot.low for slot in attempt.slots if slot.low is not None and axis in slot.axes]
    start = _first_of(attempt, axis)
    start = int(0 not in lows and (number == axis.size or not counts_from_zero(axis.size))) if start is None else start
    offset = number.minus(axis.size).minus(dim(start)).literal
    if offset is None or offset >= 0:
        raise ReadError(f"there is no entry {number} among the {axis.size} here", node.span)
    _keep_origin(attempt, node, base, axis, start)
    return Position(None, offset + (axis.size.literal or 0))


def _keep_origin(attempt: Attempt, node: Node, base: Term, axis: Axis, origin: int) -> None:
    """One name cannot count its entries from 0 in one place and from 1 in another. NumPy's x[0] counts by itself."""
    if type(node) is tree.Index or not isinstance(base.expr, Symbol):
        return
    if origin > 1 or attempt.origins.setdefault((base.expr.name, axis is base.rows), origin) != origin:
        raise ReadError(f"the entries of {base.expr.name} seem to be numbered in two ways: declare its size", node.span)


def entry(attempt: Attempt, node: Node, base: Term, places: list[Place | None], first: int | None = None) -> Term:
    """One index picks an entry of a vector; two pick an entry, a row or a column of a matrix."""
    if len(places) == 1 and not base.is_matrix:
        places = [None, places[0]] if base.rows is UNIT else [places[0], None]
    if len(places) != 2 or any(p and axis is UNIT for p, axis in zip(places, (base.rows, base.cols), strict=True)):
        if not attempt.questions:
            raise ReadError("the number of indices does not suit what they stand on", node.span)
        attempt.axes.clashes += 1
        return Term(UNIT, UNIT, lambda: _refuse(node))
    base = _for_these_ranges(attempt, node, base, places)
    row = places[0] and position(attempt, node, base, places[0], base.rows, first)
    col = places[1] and position(attempt, node, base, places[1], base.cols, first)
    is_upper = (found := reference(node, attempt.frame.places)) is not None and found.is_upper
    style = "upper" if is_upper else {0: "zero", 1: "one", None: ""}[first]
    return Term(
        UNIT if row else base.rows,
        UNIT if col else base.cols,
        lambda: Entry(base.expr, row() if row else None, col() if col else None, span=span_of(node), style=style),
    )


def _for_these_ranges(attempt: Attempt, node: Node, base: Term, places: list[Place | None]) -> Term:
    """The xᵢ of a sum to m₁ and those of a sum to m₂, as two unknowns. What holds of any two holds of one."""
    slot, row = places[0] and places[0].slot, places[0]
    if attempt.known.is_closed or attempt.known.reads_operators or not (slot and row) or slot.low is None or row.shift:
        return base
    key = next((key for key, each in attempt.unknowns.items() if each[:2] == (base.rows, base.cols)), "")
    varied = {name.lower() for name in attempt.evidence.variables | {*attempt.varying}}
    counts = [each.count.size for each in attempt.slots if each.low is not None and base.rows in each.axes]
    length = base.rows.value or next(iter(counts), slot.count.size)
    if not key or key.lower() in varied or length.minus(slot.count.size).literal is not None:
        return base
    if not attempt.ask("ranges apart", 2, node):
        return base
    attempt.doubt(f"the sums over {key} have different ranges, so their terms were not compared", node)

    def make() -> Expr:
        if type(base.expr) is not Symbol:
            raise ReadError(f"{slot.name} takes {slot.count.size} values, but there are {length} here", node.span)
        return replace(base.expr, name=f"{base.expr.name} to {slot.count.size}", extent=part.shape)

    part: Term = Term(slot.count, base.cols, make)
    return part


def _refuse(node: Node) -> Expr:
    raise ReadError("the number of indices does not suit what they stand on", node.span)


def entry_of_expression(attempt: Attempt, node: Node) -> Term:
    """(Xw)_i, [A⁻¹]_{ij} and NumPy's X[i, j]."""
    parts = index_parts(node.args[1:], {*attempt.frame.places, *"pqrst"})
    if parts is None:
        raise ReadError("this subscript is neither an index nor part of a name", node.args[1].span)
    if len(parts) == 1 and len(parts[0].text) == 2 and type(node) is tree.Sub:
        parts = [tree.Number(digit) for digit in parts[0].text]
    inner = node.args[0]
    letters = {part.text for part in parts if type(part) is tree.Name} - attempt.frame.places.keys()
    if type(inner) is tree.Group and len(letters) == len(parts) and letters.intersection(free_script_letters(inner)):
        listed = inner.args[0]  # [x_i y_j]_{ij} gives a matrix by its entries
        for part, direction in reversed(list(zip(parts, ("down", "across"), strict=False))):
            listed = tree.Stack(direction, (listed, part, EMPTY, EMPTY), node.span)
        if not attempt.ask(("listing", node.span), 2, node):
            return attempt.term(listed)
    base = attempt.term(unwrapped(inner) if inner.text == "bracket" else inner)
    places = [place_of(attempt, part) for part in parts]
    if base.is_matrix and len(places) == 1:
        places.append(None)
    taken = entry(attempt, node, base, places, 0 if type(node) is tree.Index else None)
    is_flat_row = node.style == "flat" and taken.is_vector and not taken.is_column  # as NumPy's X[i] is
    return Term(taken.cols, taken.rows, lambda: Transpose(taken.expr, style="silent")) if is_flat_row else taken
