"""Numbers, sums, brackets, powers and transposes."""

from dataclasses import replace
from fractions import Fraction
from itertools import pairwise

from symreg.errors import LimitError
from symreg.expr import (
    Add,
    Apply,
    Count,
    Dot,
    Expr,
    Filled,
    Identity,
    Inverse,
    MatrixPower,
    Mul,
    Named,
    Neg,
    Number,
    Power,
    Size,
    Transpose,
    UnequalShapesError,
    WholePower,
    children,
    number,
)
from symreg.notation import tree
from symreg.notation.meaning.attempt import MAX_PARTS, Attempt, Term, scalar, span_of
from symreg.notation.meaning.constants import is_exponential
from symreg.notation.names import keys_in, reference
from symreg.notation.sizes import UNIT, Axis, typed_size
from symreg.notation.syntax import (
    MAX_EXPONENT,
    Node,
    ReadError,
    constant,
    core_of,
    factors_of,
    is_name,
    is_number,
    names_in,
    nodes,
    terms_of,
    transposed_part,
    unwrapped,
)


def literal(attempt: Attempt, node: Node) -> Term:
    if node.style in ("bold", "vec") and node.text in ("0", "1"):
        return ones(attempt, node)
    value = Number(constant(node) or Fraction(0), span=span_of(node), style="" if node.text.isdigit() else "decimal")
    return Term(UNIT, UNIT, lambda: value, node if node.text == "0" else None)


def filled(node: Node, rows: Axis, cols: Axis, style: str = "") -> Term:
    value, span = Fraction(int(core_of(node).text)), span_of(node)
    if rows is UNIT and cols is UNIT:
        return scalar(lambda: Number(value, span=span))
    term: Term = Term(rows, cols, lambda: Filled(Number(value), term.shape, span=span, style=style))
    return term


def ones(attempt: Attempt, node: Node) -> Term:
    """𝟏 or 𝟎: a column, unless it is added to something else."""
    declared = attempt.known.declared.get("1") if node.text == "1" else None
    axis = attempt.axes.fresh()
    attempt.ones.append(axis)
    if declared and declared.rows and not attempt.ask(("ones", node.span), 2, node):
        attempt.axes.tie(axis, attempt.axes.of(declared.rows))
    if not attempt.known.is_closed and node.text == "1" and attempt.ask("square ones", 2, node):
        return filled(node, axis, axis)  # as in I − 𝟏/n
    term = filled(node, axis, UNIT)
    term.fill = node
    return term


def sized(attempt: Attempt, node: Node, name: str, items: tuple[Node, ...]) -> Term:
    """I_n, 𝟏_n, 0_{m×n}, eye(n) and ones((m, n))."""
    if len(items) == 1 and type(items[0]) is tree.Group:
        items = items[0].args
    if len(items) == 1 and type(items[0]) is tree.Product and "×" in items[0].text:
        items = items[0].args
    sizes = [size for item in items if (size := typed_size(item)) and size.terms]
    if len(sizes) != len(items) or len(sizes) > 2:
        raise ReadError("a size was expected here", items[0].span)
    known = attempt.known.sizes | attempt.evidence.sizes
    if not all(size.names <= known for size in sizes):
        attempt.doubt("this size is not among those declared", items[0])
    if not attempt.known.is_closed and type(items[0]) is tree.Name:
        attempt.loose.setdefault(items[0].text, node)
    rows, cols = attempt.axes.of(sizes[0]), attempt.axes.of(sizes[-1])
    if name == "I":
        return Term(rows, rows, lambda: Identity(rows.size, span=span_of(node), style="sized"))
    return filled(tree.Number(name, span=node.span), rows, cols if len(sizes) == 2 else UNIT, "sized")


def adapted(attempt: Attempt, term: Term, model: Term) -> Term:
    """`term` tied to the shape of `model`, which a 0 or a 𝟏 simply takes."""
    if term.reshaped and term is not model:
        term = term.reshaped(model)
    if term.fill and not (term.is_column and model.is_column) and not (term.fill.text == "1" and model.is_scalar):
        if not term.is_scalar:
            attempt.axes.tie(term.rows, model.rows if model.rows is not UNIT else term.rows)
        return filled(term.fill, model.rows, model.cols, "" if term.fill.style else "bare")
    attempt.same_shape(term, model)
    return term


def spread(term: Term, model: Term) -> Term:
    """A scalar in every entry."""
    return model.like(lambda: Filled(term.expr, model.shape, span=term.expr.span, style="bare"))


def model_among(terms: list[Term]) -> Term:
    """The term whose shape the others must have."""
    return min(
        terms,
        key=lambda term: (
            term.is_scalar + 2 * (term.reshaped is not None) + 4 * (term.fill is not None and term.fill.text == "0"),
            bool(term.fill),
        ),
    )


def addition(attempt: Attempt, node: Node) -> Term:
    parts = terms_of(node)
    terms = [attempt.term(part) for part in parts]
    if node.style == "numpy":
        terms = broadcast(attempt, parts, terms)
    model = model_among(terms)
    _refuse_primed_twins(parts, model)
    if all(term.is_scalar or _is_identity(attempt, part) for part, term in zip(parts, terms, strict=True)):
        terms = _without_identities(attempt, parts, terms)
        model = model_among(terms)
    terms = [_fitted(attempt, part, term, model, parts) for part, term in zip(parts, terms, strict=True)]

    def make() -> Expr:
        signed = zip(node.args, terms, strict=True)
        exprs = [Neg(term.expr, span=span_of(arg)) if type(arg) is tree.Neg else term.expr for arg, term in signed]
        return Add(tuple(exprs), span=span_of(node))

    return model.like(make)


def broadcast(attempt: Attempt, parts: list[Node], terms: list[Term]) -> list[Term]:
    """As NumPy does: a vector is repeated as a row, v[:, None] as a column, and a number in every entry."""
    is_upright = [any(type(each) is tree.Column for each in nodes(part)) for part in parts]
    vectors = [(term, flag) for term, flag in zip(terms, is_upright, strict=True) if term.is_column and not term.fill]
    matrix = next((term for term in terms if term.is_matrix), None)
    rows = matrix.rows if matrix else next((term.rows for term, flag in vectors if flag), None)
    cols = matrix.cols if matrix else next((term.rows for term, flag in vectors if not flag), None)
    if rows is None or cols is None:
        return terms

    def repeated(part: Node, term: Term, is_column: bool) -> Term:
        attempt.axes.tie(term.rows, rows if is_column else cols)
        left = term if is_column else filled(tree.Number("1"), rows, UNIT)
        right = filled(tree.Number("1"), UNIT, cols) if is_column else transposed(term, part, "top")
        return Term(rows, cols, lambda: Mul((left.expr, right.expr), span=span_of(part)))

    triples = zip(parts, terms, is_upright, strict=True)
    terms = [repeated(*each) if each[1].is_column and not each[1].fill else each[1] for each in triples]
    model = model_among(terms)
    return [spread(term, model) if term.is_scalar and not (term.fill or term.reshaped) else term for term in terms]


def _is_identity(attempt: Attempt, node: Node) -> bool:
    return is_name(node, "I") and not attempt.known.knows("I")


def _without_identities(attempt: Attempt, parts: list[Node], terms: list[Term]) -> list[Term]:
    """Beside nothing but numbers, as in I + uᵀAu, an identity may be 1×1."""
    numbers = [term for term in terms if term.is_scalar and not term.fill]
    if not numbers or len(numbers) == len(terms) or not attempt.ask(("identity", parts[0].span), 2, parts[0]):
        return terms
    attempt.take_liberty("terms of a sum need equal shapes", model_among(terms), numbers[0], error=UnequalShapesError)
    return [term if term.is_scalar else scalar(lambda: number(1)) for term in terms]


def _refuse_primed_twins(parts: list[Node], model: Term) -> None:
    for part in parts:
        if type(part) is tree.Prime and model.is_vector and part.args[0] in parts:
            raise ReadError("this prime could mark a second vector: declare both, the unprimed one first", part.span)


def _fitted(attempt: Attempt, node: Node, term: Term, model: Term, siblings: list[Node]) -> Term:
    if (
        term.is_scalar
        and not model.is_scalar
        and not (term.fill or term.reshaped)
        and _spreads(attempt, node, model, siblings)
    ):
        return spread(term, model)
    if term.is_column and model.is_matrix and is_name(core_of(node), "b"):
        return _bias(attempt, node, term, model, is_per_column=any(is_name(factors_of(s)[0], "X") for s in siblings))
    if term.is_vector and not term.is_column and model.is_matrix and _is_declared_row(attempt, node):
        return _bias(attempt, node, transposed(term, node, "silent"), model, is_per_column=True)
    return adapted(attempt, term, model)


def _is_declared_row(attempt: Attempt, node: Node) -> bool:
    """In a document, a 1 × d name that is taken from a matrix is taken from each row."""
    return not attempt.known.is_closed and attempt.known.is_declared(node)


def _bias(attempt: Attempt, node: Node, bias: Term, model: Term, is_per_column: bool) -> Term:
    """A layer's b is added to each column of WX, and to each row of XW."""
    if attempt.known.is_closed and attempt.known.is_declared(node):
        attempt.take_liberty("terms of a sum need equal shapes", model, bias, error=UnequalShapesError)
    if attempt.ask(("bias", node.span), 2, node) != is_per_column:
        attempt.axes.tie(bias.rows, model.cols)
        left, right = filled(tree.Number("1"), model.rows, UNIT), transposed(bias, node, "top")
    else:
        attempt.axes.tie(bias.rows, model.rows)
        left, right = bias, filled(tree.Number("1"), UNIT, model.cols)
    return model.like(lambda: Mul((left.expr, right.expr), span=span_of(node)))


def _spreads(attempt: Attempt, node: Node, model: Term, siblings: list[Node]) -> bool:
    """1 − p and Xw + b act on entries. XᵀX + λ lacks an identity, and Xᵀy + wᵀw is a slip."""
    if model.is_matrix:
        is_entrywise = any(_acts_on_entries(attempt, sibling) for sibling in siblings)
        return type(node) is tree.Number and (is_entrywise or model.rows.root is not model.cols.root)
    factors = factors_of(unwrapped(node))
    if any(
        transposed_part(part) or type(core_of(part)) in (tree.Norm, tree.Angle) or part.text == "trace"
        for part in factors
    ):
        return False
    if type(node) is tree.Product and any(sign in node.text for sign in "·@") and len(factors) == 2:
        return False
    name = reference(node)
    is_meant = name and (attempt.known.knows(name.key) or name.look.accent or name.key in attempt.evidence.intercepts)
    if type(node) is not tree.Number and not is_meant:
        attempt.strain += attempt.evidence.is_algebraic or not attempt.evidence.data
    return True


def _acts_on_entries(attempt: Attempt, node: Node) -> bool:
    definition = attempt.known.definitions.get(core_of(node).text)
    node = core_of(definition.body if definition else node)
    return type(node) is tree.Call or (
        type(node) is tree.Product and ("⊙" in node.text or is_name(node.args[0], "sigma"))
    )


def negation(attempt: Attempt, node: Node) -> Term:
    term = attempt.term(node.args[0])
    return term.like(lambda: Neg(term.expr, span=span_of(node)))


def bracketed(attempt: Attempt, node: Node) -> Term:
    term = attempt.term(node.args[0])
    is_argument = is_name(unwrapped(node), *attempt.frame.params)

    def make() -> Expr:
        expr = term.expr
        span = expr.span if is_argument else span_of(node)  # an argument was written where its function is called
        return replace(expr, span=span, style=f"{expr.style} {node.text}".strip())

    inner = Term(term.rows, term.cols, make, term.fill)
    inner.is_opaque = term.is_opaque
    return inner


def transposed(term: Term, node: Node, style: str) -> Term:
    return Term(term.cols, term.rows, lambda: Transpose(term.expr, span=span_of(node), style=style))


def refuse_shrunk(attempt: Attempt, operand: Node, term: Term) -> None:
    """Nobody transposes a mere number or takes its norm, so a reading that fits by making one of `operand` is none."""
    if not (term.is_scalar and attempt.shrunk) or attempt.shrunk.isdisjoint(keys_in(operand)):
        return
    if all(
        type(part) not in (tree.Transpose, tree.Prime, tree.Norm, tree.Angle) and "·" not in part.text
        for part in nodes(operand)
    ):
        attempt.axes.clashes += MAX_PARTS

        def refuse() -> None:
            raise ReadError("the shapes fit only if this is a scalar: declare its shape", operand.span)

        attempt.checks.insert(0, refuse)


def transpose(attempt: Attempt, node: Node) -> Term:
    inner = node.args[0]
    may_be_power = node.style == "T" and (_is_horizon(attempt) or _is_discount(attempt, node))
    if may_be_power and (raised := _power_of_number(attempt, node)):
        return raised
    term = ones(attempt, inner) if is_number(inner, "1") or is_number(inner, "0") else attempt.term(inner)
    if type(node) is tree.Prime and term.is_scalar and type(inner) is not tree.Group:
        raise ReadError("a prime on a scalar could be a derivative or part of its name", node.span)
    if type(node) is tree.Prime and term.is_scalar:
        attempt.doubt("this prime could be a transpose or a derivative", node)
    refuse_shrunk(attempt, inner, term)
    attempt.strain += term.is_opaque and term.is_scalar
    attempt.transposes_vectors |= term.is_vector
    return transposed(term, node, "prime" if type(node) is tree.Prime else node.style)


def _is_discount(attempt: Attempt, node: Node) -> bool:
    """γᵀ is a power, unless it stands beside other transposes, as in (γv)ᵀ = vᵀγᵀ."""
    is_rate = is_name(node.args[0], "gamma", "rho")
    return is_rate and not any(transposed_part(part) and part != node for part in attempt.written)


def _is_horizon(attempt: Attempt) -> bool:
    if "T" not in attempt.known.sizes and not attempt.known.has_letter("T"):
        return False
    if "T" in attempt.evidence.sizes or "T" in attempt.known.sizes:
        return True
    return "T" in attempt.evidence.used and not any(map(_calls_statistic, attempt.written))


def _calls_statistic(node: Node) -> bool:
    """As in the ηᵀT(y) of an exponential family."""
    pairs = pairwise(node.args) if type(node) in (tree.Product, tree.Apply) else ()
    return any(is_name(head, "T") and type(rest) is tree.Group and reference(unwrapped(rest)) for head, rest in pairs)


def _power_of_number(attempt: Attempt, node: Node) -> Term | None:
    """Where T is a number too, γᵀ is a power. Only an inner product such as (xᵀy)ᵀ is transposed as a scalar."""
    if any(transposed_part(part) or type(part) is tree.Angle for part in nodes(node.args[0])):
        return None
    base = attempt.term(node.args[0])
    if not base.is_scalar or base.fill:
        return None
    exponent = attempt.term(tree.Name("T", span=(node.span[1] - 1, node.span[1])))
    return scalar(lambda: Power(base.expr, exponent.expr, span=span_of(node))) if exponent.is_scalar else None


def power(attempt: Attempt, node: Node) -> Term:
    base_node, exponent_node = node.args
    if is_exponential(attempt, node):
        return _exponential(attempt, node)
    value, outer = constant(exponent_node), attempt.power
    attempt.power *= max(abs(value.numerator), value.denominator) if value and abs(value) <= MAX_EXPONENT else 1
    if (value and abs(value) > MAX_EXPONENT) or attempt.power > 10 * MAX_EXPONENT or _is_tower(exponent_node):
        raise LimitError(f"an exponent may be at most {MAX_EXPONENT}")
    base = attempt.term(base_node)
    attempt.power = outer
    if attempt.evidence.has_iterates and reference(base_node) and names_in(exponent_node) in (("t",), ("k",)):
        raise ReadError("this superscript could be a power or the number of an iterate", exponent_node.span)
    if is_name(exponent_node, "t") and not base.is_scalar and not _may_count(attempt, node, base):
        if any(type(part) is tree.Add and is_name(part.args[0], "t") for part in attempt.written):
            attempt.doubt("this t could be a transpose or a power", node)
        return transposed(base, node, "T")
    if is_name(exponent_node, "*", "+", "H") or (
        type(exponent_node) is tree.Group and not base.is_scalar and value is None
    ):
        raise ReadError("this superscript is not understood", exponent_node.span)
    exponent = attempt.term(exponent_node)
    attempt.axes.clashes += not exponent.is_scalar
    if base.is_matrix and value is None and node.style in ("", "power"):
        return _whole_power(attempt, node, base, exponent)
    if base.is_matrix and node.style != "entrywise" and not _is_entrywise(attempt, node, value):
        return matrix_power(attempt, node, base, value)
    if base.is_vector and value == -1 and not node.style:
        attempt.take_liberty("an inverse needs a square matrix", base)
    if base.is_vector and value == 2 and not node.style and attempt.ask(("square", node.span), 2, node):
        attempt.strain += 1
        return scalar(lambda: Dot(base.expr, base.expr, span=span_of(node), style="cdot"))
    return base.like(lambda: Power(base.expr, exponent.expr, span=span_of(node)))


def _may_count(attempt: Attempt, node: Node, base: Term) -> bool:
    """Whether the t of Aᵗ counts factors, and is no transpose."""
    if "t" in (*attempt.frame.places, *attempt.known.integers, *attempt.evidence.sizes):
        return True
    doubt = "this t could be a transpose or a power"
    return base.is_matrix and attempt.known.is_closed and bool(attempt.ask("power t", 2, node, doubt, is_cure=False))


def _is_tower(exponent: Node) -> bool:
    """A numerical exponent that is itself a power, as in 9^(9^9)."""
    exponent = unwrapped(exponent)
    return (
        type(exponent) is tree.Sup
        and constant(exponent.args[0]) is not None
        and type(exponent.args[1]) is not tree.Name
    )


def _is_entrywise(attempt: Attempt, node: Node, value: Fraction | None) -> bool:
    if node.style in ("", "power") or (value == -1 and node.style not in ("numpy", "strict")):
        return False
    if node.style == "strict":
        return True
    doubt = "** could act on entries or be a matrix power: write inv(A) or A@A for the latter"
    answer = attempt.ask("code power", 2, node, doubt)
    return answer != (node.style == "numpy")


def _whole_power(attempt: Attempt, node: Node, base: Term, exponent: Term) -> Term:
    """The k of Aᵏ counts factors, so the whole formula is read again with it as a size."""
    known, size = attempt.known, typed_size(node.args[1])
    letters = sorted(size.names - attempt.frame.places.keys() - known.sizes) if size else []
    if (
        size is None
        or not known.reads_operators
        or any(known.knows(letter) or not letter.islower() for letter in letters)
    ):
        return matrix_power(attempt, node, base, None)
    is_counted = all([attempt.ask(("count", key), 2, node) for key in letters if key not in attempt.evidence.sizes])  # noqa: C419
    attempt.axes.clashes += not is_counted
    attempt.axes.tie(base.rows, base.cols)
    if not known.integers.issuperset(letters) and not all(
        part.text.isupper() for part in nodes(node.args[0]) if type(part) is tree.Name
    ):
        attempt.doubt("this superscript could be a power or the number of an iterate", node.args[1])

    def make() -> Expr:
        if not (is_counted and _is_whole(exponent.expr)):
            raise ReadError("a matrix can be raised only to a whole number or a number of halves", node.span)
        return WholePower(base.expr, exponent.expr, span=span_of(node))

    return base.like(make)


def _is_whole(exponent: Expr) -> bool:
    if isinstance(exponent, Number):
        return exponent.value.denominator == 1
    is_made_of_counts = isinstance(exponent, Add | Neg | Mul | Named) and all(map(_is_whole, children(exponent)))
    return isinstance(exponent, Size | Count) or is_made_of_counts


def matrix_power(attempt: Attempt, node: Node, base: Term, value: Fraction | None) -> Term:
    if value is None or value.denominator > 2:
        raise ReadError("a matrix can be raised only to a whole number or a number of halves", node.span)
    span = span_of(node)
    if value == -1:
        attempt.axes.tie_for_inverse(base.rows, base.cols)
        return Term(base.cols, base.rows, lambda: Inverse(base.expr, span=span))
    attempt.axes.tie(base.rows, base.cols)
    return base.like(lambda: MatrixPower(base.expr, value, span=span))


def inverse(attempt: Attempt, node: Node, base: Term) -> Term:
    if base.is_scalar:
        return scalar(lambda: Power(base.expr, Neg(number(1)), span=span_of(node)))
    return matrix_power(attempt, node, base, Fraction(-1))


def _exponential(attempt: Attempt, node: Node) -> Term:
    exponent = attempt.term(node.args[1])

    def make() -> Expr:
        if exponent.is_matrix and exponent.shape.is_square:
            raise ReadError(
                "e^A could be the matrix exponential or act on entries: write exp(A) for entries", node.span
            )
        return Apply("exp", exponent.expr, span=span_of(node), style="power")

    return exponent.like(make)
