"""Products and quotients. What ·, * and / mean, and how far they reach, depends on the shapes beside them."""

from contextlib import suppress
from typing import NamedTuple

from symreg.expr import Diag, Div, Dot, Expr, Hadamard, Kron, Mul, ShapeError, number
from symreg.notation import tree
from symreg.notation.meaning.arithmetic import adapted, ones, transposed
from symreg.notation.meaning.attempt import Attempt, Term, scalar, span_of
from symreg.notation.meaning.calls import merge_calls
from symreg.notation.meaning.differentials import joined_differentials
from symreg.notation.meaning.extents import extend_exponents, extend_functions
from symreg.notation.meaning.moments import extend_moments
from symreg.notation.names import reference
from symreg.notation.sizes import UNIT
from symreg.notation.syntax import (
    Node,
    ReadError,
    core_of,
    cover,
    factors_of,
    is_name,
    is_number,
    nodes,
    transposed_part,
)

_PRODUCT_RULE = "a product needs as many columns on the left as rows on the right"
_PRECEDENCES = (("·×:", "⊙⊘⊗"), ("·×:", " "), ("·×:",))


class Factor(NamedTuple):
    term: Term
    node: Node  # of which only the place matters once factors are joined


def _joined(left: Factor, right: Factor) -> Node:
    return tree.Product(span=cover(left.node, right.node))


def product(attempt: Attempt, node: Node) -> Term:
    if _may_be_mixed(node) and attempt.ask(
        ("mixed", node.span), 2, node, "this could be a mixed number", is_cure=False
    ):
        return attempt.term(tree.Group("paren", (tree.Add(args=node.args, span=node.span),), node.span))
    parts, signs = extend_exponents(attempt, *extend_functions(attempt, *merge_calls(attempt, node)))
    parts, signs = extend_moments(attempt, parts, signs)
    parts, signs = joined_differentials(attempt, parts, signs)
    factors: list[Factor] = []
    attempt.depth += len(signs) // 2  # the first factor ends up below all the others
    for part, sign in zip(parts, " " + signs, strict=True):
        is_ones = is_number(part, "1") and sign == " " and (bool(factors) or _is_ones_row(parts[1:2], signs))
        if is_number(part, "1") and not (is_ones or factors) and signs[:1] == " " and not part.style:
            is_ones = attempt.ask(("leading ones", part.span), 2, part) == 1  # the 1 of 1x̄ᵀ, but not that of 1x + 2y
        factors.append(Factor(ones(attempt, part) if is_ones else attempt.term(part), part))
    attempt.depth -= len(signs) // 2
    for left, sign, right in zip(parts, signs, parts[1:], strict=False):
        if sign == " ":
            _doubt_operator(attempt, left, right)
            _doubt_fallen_script(attempt, left, right)
    if "*" in signs and not node.style and _has_juxtaposed_matrices(factors, signs):
        doubt = "beside products without a sign, this * could act on entries: write ⊙ for that"
        signs = signs.replace("*", "⊙") if attempt.ask(("stars", node.span), 2, node, doubt) else signs
    if "/" in signs and is_name(parts[0], "delta") and is_name(parts[signs.index("/") + 1], "delta"):
        attempt.doubt("this δ could be a number, or stand for ∂", node)
    if "/" in signs:
        factors, signs = _group_denominators(attempt, factors, signs)
    if "·" in signs:
        factors, signs = _tighten_dots(attempt, factors, signs)
    if len(factors) > 2 and not signs.strip():
        factors, signs = _regrouped(attempt, factors, signs)
    if len(factors) > 2 and not signs.strip():
        return _at_once(node, factors, _fold(attempt, factors, signs, "", ()).term)
    return _fold(attempt, factors, signs, node.style, _precedence(attempt, node, factors, signs)).term


def _may_be_mixed(node: Node) -> bool:
    """3½."""
    whole, part = node.args[:2]
    if node.text != " " or type(part) is not tree.Frac or not all(each.text.isdigit() for each in (whole, *part.args)):
        return False
    return int(part.args[0].text) < int(part.args[1].text)


def _precedence(attempt: Attempt, node: Node, factors: list[Factor], signs: str) -> tuple[str, ...]:
    """The signs that bind loosely, loosest first. Juxtaposition usually binds tighter than ⊙ and ⊗."""
    circled = sum(map(signs.count, "⊙⊗"))
    if not (circled and " " in signs) or sum(not factor.term.is_scalar for factor in factors) <= circled + 1:
        return _PRECEDENCES[0]
    doubt = "which product comes first is unclear: add brackets"
    answer = attempt.ask(("precedence", node.span), len(_PRECEDENCES), node, doubt)
    attempt.strain += bool(answer)
    return _PRECEDENCES[answer]


def _at_once(node: Node, factors: list[Factor], pairwise: Term) -> Term:
    """The same product as `pairwise`, without building each of its beginnings on the way."""

    def make() -> Expr:
        exprs = tuple([factor.term.expr for factor in factors])
        with suppress(ShapeError):
            if not any(type(expr) is Mul and not expr.style for expr in exprs):
                return Mul(exprs, span=span_of(node))
        return pairwise.expr

    return pairwise.like(make)


def _has_juxtaposed_matrices(factors: list[Factor], signs: str) -> bool:
    triples = zip(factors, signs, factors[1:], strict=False)
    return any(sign == " " and left.term.is_matrix and not right.term.is_scalar for left, sign, right in triples)


def _is_ones_row(parts: list[Node], signs: str) -> bool:
    """1 · 1 is a product of numbers."""
    return any(is_number(transposed_part(part) or part, "1") and (signs[0] == " " or part.args) for part in parts)


def _doubt_operator(attempt: Attempt, left: Node, right: Node) -> None:
    """The d of d (xᵀx) and the D of Df or D_x f may be no factors, nor the P of P[y; θ]."""
    if is_name(left, "E", "P") and type(right) is tree.Matrix and not attempt.known.knows(left.text):
        attempt.doubt(f"this {left.text} could be a factor or a function", left)
    name = reference(left) if is_name(core_of(left), "d", "D") else None
    if name is None or name.indices or attempt.known.knows(name.key):
        return
    is_operator = type(right) is tree.Apply or (name.key == "d" and type(right) is tree.Group)
    if is_operator or name.look.sub in attempt.unknowns:
        attempt.doubt(f"this {name.key} could be a factor or a derivative", left)


def _doubt_fallen_script(attempt: Attempt, left: Node, right: Node) -> None:
    """Text copied from a PDF has XTX for XᵀX, and ‖w‖2 for ‖w‖²."""
    right = right.args[0] if type(right) is tree.Sup else right
    if right.text not in ("T", "2", "1" if type(left) is tree.Norm else "2") or left.span[1] != right.span[0]:
        return
    if right.text != "T" and type(left) in (tree.Norm, tree.Group):
        attempt.doubt(f"this {right.text} could be a factor or a script", right)
    elif is_name(right, "T") and type(left) is not tree.Number and not attempt.known.knows("T"):
        products = (part for part in nodes(*attempt.sides) if type(part) is tree.Product)
        if not any(is_name(core_of(part.args[0]), "T") for part in products):
            attempt.doubt("this T could be a factor or a transpose", right)


def _regrouped(attempt: Attempt, factors: list[Factor], signs: str) -> tuple[list[Factor], str]:
    """In A uᵀv the number uᵀv scales A, although A uᵀ is no product."""
    for place in range(1, len(factors) - 1):
        left, row = factors[place - 1].term, factors[place].term
        if left.is_matrix and row.is_vector and not row.is_column:
            end = place + _denominator_length(attempt, factors[place:])
            if end > place + 1:
                attempt.take_liberty(_PRODUCT_RULE, left, row)
                folded = _fold(attempt, factors[place:end], signs[place : end - 1], "", ())
                return [*factors[:place], folded, *factors[end:]], signs[end - place - 1 :]
    return factors, signs


def _tighten_dots(attempt: Attempt, factors: list[Factor], signs: str) -> tuple[list[Factor], str]:
    """In u·v w and w u·v the dot goes first, since two columns side by side are no product."""
    for place, sign in enumerate(signs):
        if not (sign == "·" and factors[place].term.is_column and factors[place + 1].term.is_column):
            continue
        if signs[place + 1 : place + 2] == " " and factors[place + 2].term.rows is not UNIT:
            attempt.strain += 1
            return factors, signs[: place + 1] + "·" + signs[place + 2 :]
        if signs[:place].endswith(" ") and factors[place - 1].term.is_column:
            attempt.strain += 1
            folded = _fold(attempt, factors[place : place + 2], sign, "", ())
            return [*factors[:place], folded, *factors[place + 2 :]], signs[:place] + signs[place + 1 :]
    return factors, signs


def _fold(attempt: Attempt, factors: list[Factor], signs: str, style: str, loose: tuple[str, ...]) -> Factor:
    if loose and signs.strip():
        cuts = [k for k, sign in enumerate(signs) if sign in loose[0]]
        runs = zip([0, *(k + 1 for k in cuts)], [*cuts, len(signs)], strict=True)
        factors = [_fold(attempt, factors[a : b + 1], signs[a:b], style, loose[1:]) for a, b in runs]
        signs = "".join(signs[k] for k in cuts)
    result, is_turned = factors[0], False
    for place, (sign, right) in enumerate(zip(signs, factors[1:], strict=True)):
        is_open = sign in "·×" and place + 1 < len(signs)
        is_flat = sign == "@" and result.term.is_column and right.term.rows is not UNIT  # as NumPy's vectors are
        if is_flat and style != "array":
            attempt.take_liberty(_PRODUCT_RULE, result.term, right.term, is_numpy=True)
        if (is_open or is_flat) and result.term.is_column and right.term.is_matrix:
            result, is_turned = Factor(transposed(result.term, result.node, "T"), result.node), True
        result = Factor(_combine(attempt, result, sign, right, style), _joined(result, right))
    if is_turned and result.term.is_vector and not result.term.is_column:
        return Factor(transposed(result.term, result.node, "T"), result.node)
    return result


def _combine(attempt: Attempt, left: Factor, sign: str, right: Factor, style: str) -> Term:
    node, a, b = _joined(left, right), left.term, right.term
    if sign == "/" and style and a.is_matrix and b.is_column:
        reciprocals = quotient(attempt, node, scalar(lambda: number(1)), b, "slash")
        return _broadcast(attempt, node, Factor(reciprocals, right.node), a, style)
    if sign in "/⊘":
        return quotient(attempt, node, a, b, "slash")
    if sign == "⊗":
        return kronecker(attempt, node, a, b)
    if sign == ":" and not (a.is_matrix and b.is_matrix):
        raise ReadError("this sign can be read only as the inner product of two matrices", node.span)
    if sign == ":" and not attempt.ask(("colon", node.span), 2, node):
        return inner(attempt, node, a, b, "angle")
    if a.is_scalar or b.is_scalar:
        return multiplied(attempt, node, a, b, "cdot" * (sign in "·×"))
    if sign == "*" and a.is_column and b.is_column and _is_upright(attempt, left) != _is_upright(attempt, right):
        column, row = (left, right) if _is_upright(attempt, left) else (right, left)
        return multiplied(attempt, node, column.term, transposed(row.term, row.node, "T"))
    if sign == "⊙" or (sign == "*" and _star_acts_on_entries(attempt, node, a, b, style)):
        return entrywise(attempt, node, a, b)
    if sign == "*" and style and ((a.is_column and b.is_matrix) or (a.is_matrix and b.is_column)):
        return _broadcast(attempt, node, *((left, b) if a.is_column else (right, a)), style)
    is_outer = sign == "@" and a.is_column and b.is_vector and not b.is_column and type(right.node) is tree.Transpose
    doubt = "in NumPy, .T leaves a flat vector as it is: write np.outer for an outer product"
    is_flat = right.node.text == "numpy"
    if is_outer and attempt.ask(("outer", node.span), 2, node, doubt, is_cure=False) != is_flat:
        if is_flat:
            attempt.doubt(doubt, node)  # shapes that clash may be those of an author whose vectors are n × 1
        return inner(attempt, node, a, transposed(b, right.node, "silent"), "cdot")
    are_alike = a.is_vector and b.is_vector and a.is_column == b.is_column
    if are_alike and (sign == "·" or (sign == "@" and (a.is_column or style == "array"))):
        return inner(attempt, node, a, b, "cdot")
    if are_alike and sign == "×":
        raise ReadError("the cross product is outside the language that can be checked", node.span)
    return multiplied(attempt, node, a, b, "cdot" * (sign in "·×"))


def _is_upright(attempt: Attempt, vector: Factor) -> bool:
    """As NumPy's v[:, None] is."""
    start, end = vector.node.span
    return any(type(part) is tree.Column and start <= part.span[0] < end for part in attempt.written)


def _broadcast(attempt: Attempt, node: Node, vector: Factor, matrix: Term, style: str) -> Term:
    """NumPy's v * X scales each column, and v[:, None] * X each row. Beside .T, v may be a column already."""
    term = vector.term
    diagonal = Term(term.rows, term.rows, lambda: Diag(term.expr))
    attempt.take_liberty("an entrywise product needs equal shapes", term, matrix, is_numpy=True)
    if _is_upright(attempt, vector) or (style != "array" and attempt.ask(("star", node.span), 2, node)):
        return multiplied(attempt, node, diagonal, matrix)
    return multiplied(attempt, node, matrix, diagonal)


def _star_acts_on_entries(attempt: Attempt, node: Node, left: Term, right: Term, style: str) -> bool:
    """Between matrices it does in NumPy text, and elsewhere only if the matrix product does not fit."""
    if not (left.is_matrix and right.is_matrix):
        return left.is_vector and right.is_vector and left.is_column == right.is_column
    is_summed = any(type(part) is tree.Call and part.text in ("sum", "mean") for part in attempt.written)
    doubt = "this * could act on entries or be the matrix product: write ⊙ or @" * is_summed
    return bool(style or attempt.ask(("star", node.span), 2, node, doubt))


def _group_denominators(attempt: Attempt, factors: list[Factor], signs: str) -> tuple[list[Factor], str]:
    """After a slash comes one factor, or as many as it takes to make a scalar: xᵀAx / xᵀx, u·v / v·v."""
    grouped, kept, place = [factors[0]], "", 1
    while place < len(factors):
        sign, end = signs[place - 1], place + 1
        if sign == "/":
            run = end + len(signs[place:]) - len(signs[place:].lstrip(" "))
            end = place + _denominator_length(attempt, factors[place:run])
            if signs[place : place + 1] == "·" and all(factor.term.is_column for factor in factors[place : place + 2]):
                node, doubt = factors[place].node, "the slash could divide by a vector or by an inner product"
                is_usual = "·" in kept or grouped[-1].term.is_scalar
                end += attempt.ask(("slash", node.span), 2, node, doubt) != is_usual
        grouped.append(_fold(attempt, factors[place:end], signs[place : end - 1], "", ()))
        kept, place = kept + sign, end
    return grouped, kept


def _denominator_length(attempt: Attempt, run: list[Factor]) -> int:
    first = run[0]
    if not first.term.is_scalar:
        closing = (k + 1 for k, factor in enumerate(run) if factor.term.is_column)
        return next(closing, 1) if first.term.rows is UNIT else 1
    if len(run) == 1 or not run[1].term.is_scalar:
        return 1
    second = run[1].node
    is_close = type(first.node) is tree.Number and second.span[0] <= first.node.span[1]
    is_usual = is_close and is_name(core_of(second), *"nmNM", "sigma", "tau", "pi")
    is_usual |= type(first.node) is type(second) is tree.Norm
    doubt = "the slash could divide by one factor or by two: add brackets"
    return 1 + (attempt.ask(("slash", first.node.span), 2, run[1].node, doubt) != is_usual)


def multiplied(attempt: Attempt, node: Node, left: Term, right: Term, style: str = "") -> Term:
    rows, cols = (
        (right.rows, right.cols) if left.is_scalar else (left.rows, left.cols if right.is_scalar else right.cols)
    )
    if not (left.is_scalar or right.is_scalar):
        attempt.axes.tie(left.cols, right.rows)

    def make() -> Expr:
        a, b = left.expr, right.expr
        head = a.factors if type(a) is Mul and a.style == style else (a,)
        if type(b) is Mul and not b.style:
            try:
                return Mul((*head, *b.factors), span=span_of(node), style=style)
            except ShapeError:
                pass  # b is a scalar only as a whole
        try:
            return Mul((*head, b), span=span_of(node), style=style)
        except ShapeError as error:
            raise ShapeError(error.rule, a, b) from None

    return Term(rows, cols, make)


def entrywise(attempt: Attempt, node: Node, left: Term, right: Term) -> Term:
    if left.fill:
        left = adapted(attempt, left, right)
    else:
        right = adapted(attempt, right, left)
    return left.like(lambda: Hadamard(left.expr, right.expr, span=span_of(node)))


def inner(attempt: Attempt, node: Node, left: Term, right: Term, style: str) -> Term:
    right = adapted(attempt, right, left)
    return scalar(lambda: Dot(left.expr, right.expr, span=span_of(node), style=style))


def kronecker(attempt: Attempt, node: Node, left: Term, right: Term) -> Term:
    rows = attempt.axes.combine([left.rows, right.rows], is_sum=False)
    cols = attempt.axes.combine([left.cols, right.cols], is_sum=False)
    return Term(rows, cols, lambda: Kron(left.expr, right.expr, span=span_of(node)))


def quotient(attempt: Attempt, node: Node, top: Term, bottom: Term, style: str = "") -> Term:
    if bottom.is_matrix and not top.is_vector:
        attempt.doubt("dividing by a matrix could act on entries or mean its inverse", node)
    if not (top.is_scalar or bottom.is_scalar):
        top = adapted(attempt, top, bottom)
    model = bottom if top.is_scalar else top
    return model.like(lambda: Div(top.expr, bottom.expr, span=span_of(node), style=style))


def fraction(attempt: Attempt, node: Node) -> Term:
    if all(is_name(factors_of(part)[0], "delta") for part in node.args) and not attempt.known.knows("delta"):
        attempt.doubt("this δ could be a number, or stand for ∂", node)
    return quotient(attempt, node, attempt.term(node.args[0]), attempt.term(node.args[1]))
