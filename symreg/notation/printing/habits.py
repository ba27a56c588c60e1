"""What the printer asks about a node: how its author wrote it, and how a reader might mistake it."""

from fractions import Fraction

from symreg import expr as e
from symreg.expr import ONE, Dim, Expr, Position
from symreg.notation.printing.boxes import Box, leading, unmarked

BRACKETS = ("paren", "bracket", "brace")


def styled(node: Expr, word: str) -> bool:
    return bool(node.style) and word in node.style.split()


def own_brackets(node: Expr) -> str:
    return next((word for word in node.style.split() if word in BRACKETS), "") if node.style else ""


def is_matrix(node: Expr) -> bool:
    return ONE not in node.shape


def decimal_digits(value: Fraction) -> str | None:
    places = next((k for k in range(1, value.denominator.bit_length() + 1) if 10**k % value.denominator == 0), None)
    if places is None:
        return None
    whole, rest = divmod(int(value * 10**places), 10**places)
    return f"{whole}.{rest:0{places}}"


def origin(node: Expr, position: Position, size: Dim | None) -> int:
    """What the author calls the first place of an axis. Unless told, d + 1 places start at 0."""
    if position.index and not position.offset:
        return position.index.first
    if styled(node, "zero") or styled(node, "one") or size is None or position.offset < 0:
        return 0 if styled(node, "zero") else 1
    return 0 if len(size.terms) > 1 and size.terms[0] == ((), 1) else 1


def length(node: e.Named) -> Dim | None:
    """How many vectors there are in the family that `node` is one of."""
    entry = next((part for part in e.walk(node.value) if isinstance(part, e.Entry)), None)
    return entry.base.shape[entry.row is None] if entry else None


def is_simple(node: Expr) -> bool:
    """A name, perhaps with indices or arguments."""
    return not own_brackets(node) and isinstance(node.base if isinstance(node, e.Entry) else node, e.Symbol | e.Named)


def negated(term: Expr) -> Expr | None:
    """What stands after the minus sign, if the term starts with one."""
    if own_brackets(term):
        return None
    if isinstance(term, e.Number) and term.value < 0:
        return e.Number(-term.value, style=term.style)
    return term.arg if isinstance(term, e.Neg) else None


def would_reach(term: Expr, later: tuple[Expr, ...]) -> bool:
    """Whether the term ends in a sum that would take in later terms, because they use its index."""
    while isinstance(term, e.Neg | e.Mul):
        term = term.arg if isinstance(term, e.Neg) else term.factors[-1]
    if not later or not isinstance(term, e.Sum | e.Product):
        return False
    bound = {node.index.name for node in e.walk(term) if isinstance(node, e.Sum | e.Product)}
    return any(index.name in bound for index in e.free_indices(*later))


def would_merge(left: Box, right: Box) -> bool:
    """Side by side, these would read as one number, a mixed fraction or the logistic function."""
    left, start = unmarked(left), leading(right)
    if start.kind == "frac":
        return left.kind == "number" and start.parts[0].kind == "number"
    return start.kind == "number" or (left.text == "σ" and start.kind == "fence" and start.text in BRACKETS)


def dot_only_multiplies(node: e.Mul, count: int) -> bool:
    """After a vector, a dot could be an inner product."""
    rest_scales = all(factor.shape.is_scalar for factor in node.factors[count:])
    return rest_scales or not e.Mul(node.factors[:count]).shape.is_vector


def has_parens(box: Box) -> bool:
    return (box.kind == "fence" and box.text == "paren") or any(map(has_parens, box.parts))


def is_call(node: Expr) -> bool:
    return isinstance(node, e.Det) or (isinstance(node, e.Apply) and node.function == "sigmoid")


def orders(node: e.Derivative) -> tuple[Expr, list[Expr]]:
    """The function and the variables, outermost first: two where one sign can show both."""
    inner = node.body
    if isinstance(inner, e.Derivative) and not own_brackets(inner):
        both = [node.variable, inner.variable]
        if all(v.shape.is_scalar for v in both) or (both[0] == both[1] and inner.body.shape.is_scalar):
            return inner.body, both
    return inner, [node.variable]


def is_gradient(node: e.Derivative, body: Expr) -> bool:
    return body.shape.is_scalar and not node.variable.shape.is_scalar
