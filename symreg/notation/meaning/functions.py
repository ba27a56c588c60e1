"""The built-in functions. Those that are no node of their own are names for what they abbreviate."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial

from symreg.errors import LimitError
from symreg.expr import (
    FUNCTIONS,
    Add,
    Apply,
    Block,
    Build,
    Det,
    Diag,
    Div,
    Dot,
    Expr,
    Filled,
    Mul,
    Named,
    Neg,
    Norm,
    Power,
    Size,
    Trace,
    Transpose,
    Vec,
    filled,
    number,
    shape,
)
from symreg.notation import tree
from symreg.notation.meaning import units
from symreg.notation.meaning.arithmetic import inverse, matrix_power, refuse_shrunk, sized, transposed
from symreg.notation.meaning.attempt import Attempt, Place, Term, scalar, span_of
from symreg.notation.meaning.blocks import stacked
from symreg.notation.meaning.calculus import slope
from symreg.notation.meaning.densities import binomial, factorial, gamma
from symreg.notation.meaning.indices import bind
from symreg.notation.meaning.products import entrywise, inner, kronecker, multiplied
from symreg.notation.names import reference
from symreg.notation.reach import first_free_index, free_script_letters
from symreg.notation.sizes import UNIT
from symreg.notation.syntax import (
    EMPTY,
    MAX_EXPONENT,
    Node,
    ReadError,
    addition,
    bracketed,
    constant,
    core_of,
    difference,
    factors_of,
    is_name,
    is_zero,
    names_in,
    nodes,
    product,
    terms_of,
    unwrapped,
    with_args,
)
from symreg.notation.vocabulary import INDEX_LETTERS


def _total(x: Expr) -> Expr:
    return x if x.shape.is_scalar else Dot(filled(1, x.shape), x)


def _logsumexp(x: Expr) -> Expr:
    return Apply("log", _total(Apply("exp", x)))


def _mean(x: Expr) -> Expr:
    return Div(_total(x), Size(x.shape.rows.times(x.shape.cols)))


def _variance(x: Expr) -> Expr:
    """As NumPy has it."""
    return _mean(Power(Add((x, Neg(Filled(_mean(x), x.shape)))), number(2)))


_OF_MATRICES = ("exp", "log", "ln", "sin", "cos")
_ON_ENTRIES: dict[str, Callable[[Expr], Expr]] = {
    "tan": lambda x: Div(Apply("sin", x), Apply("cos", x)),
    "sech": lambda x: Div(number(1), Apply("cosh", x)),
    "logit": lambda x: Apply("log", Div(x, Add((filled(1, x.shape), Neg(x))))),
    "log1p": lambda x: Apply("log", Add((filled(1, x.shape), x))),
    "square": lambda x: Power(x, number(2)),
    "Gamma": gamma,
    "factorial": factorial,
}
_VECTOR_TO_VECTOR: dict[str, Callable[[Expr], Expr]] = {
    "softmax": lambda x: Div(Apply("exp", x), _total(Apply("exp", x))),
    "logsoftmax": lambda x: Add((x, Neg(Filled(_logsumexp(x), x.shape)))),
}
_TO_SCALAR: dict[str, Callable[[Expr], Expr]] = {
    "sum": _total,
    "mean": _mean,
    "logsumexp": _logsumexp,
    "len": lambda x: Size(x.shape.rows),
    "variance": _variance,
    "std": lambda x: Power(_variance(x), number(Fraction(1, 2))),
}


def call(attempt: Attempt, node: Node) -> Term:
    name = node.text
    if name.endswith("′"):
        return slope(attempt, node)
    rewritten = _rewritten(attempt, node)
    if rewritten:
        return attempt.term(rewritten)
    if name in ("eye", "ones", "zeros"):
        return sized(attempt, node, {"eye": "I", "ones": "1", "zeros": "0"}[name], node.args)
    if name == "matrix_power" and len(node.args) == 2:
        value = constant(node.args[1])
        if value and abs(value) > MAX_EXPONENT:
            raise LimitError(f"an exponent may be at most {MAX_EXPONENT}")
        return matrix_power(attempt, node, attempt.term(node.args[0]), value)
    terms = [_entries(attempt, node.args[0]) if name == "diag" else attempt.term(arg) for arg in node.args]
    term = _unary(attempt, node, terms[0]) if len(terms) == 1 else _binary(attempt, node, terms)
    if term is None:
        raise ReadError(f"{name} with these arguments is outside the language that can be checked", node.span)
    return term


def _entries(attempt: Attempt, node: Node) -> Term:
    """The operand of diag. In diag(p_i), an index that nothing binds lists the diagonal."""
    letters = INDEX_LETTERS.intersection(free_script_letters(node)) - attempt.frame.places.keys() - attempt.known.sizes
    if len(letters) == 1:
        slot = bind(attempt, tree.Name(min(letters)))
        with attempt.within(places={min(letters): Place(slot)}):
            body = attempt.term(node)
        if body.is_scalar:
            return Term(slot.count, UNIT, lambda: Build(slot.index, None, body.expr, span=span_of(node)))
    return attempt.term(node)


def _rewritten(attempt: Attempt, node: Node) -> Node | None:
    """Calls that are only another spelling of something else."""
    name, args, span = node.text, node.args, node.span
    if name == "norm" and len(args) <= 2:
        return tree.Norm(_order(args[1]) if args[1:] else "", args[:1], span, node.style)
    if name == "max" and len(args) == 2 and any(map(is_zero, args)):
        return tree.Call("relu", (args[is_zero(args[0])],), span, "max")
    if name in ("max", "min") and len(args) == 2:
        excess = tree.Call("relu", (difference(*args),), span)
        return bracketed(addition([args[1], excess]) if name == "max" else difference(args[0], excess))
    if name == "pinv" and len(args) == 1:
        return tree.Sup(args=(args[0], tree.Name("+")), span=span)
    if name == "where" and len(args) == 3:
        chosen = tree.Indicator(args=args[:1], span=args[0].span)
        gain = product([chosen, bracketed(difference(*args[1:]))], "*")
        return bracketed(addition([args[2], replace(gain, style="array")]))
    if name == "softmax" and _is_of_an_entry(attempt, node):
        return replace(args[0], args=(with_args(node, args[0].args[0]), args[0].args[1]), span=span)
    if name == "logdet":
        return tree.Call("log", (tree.Call("det", args, span),), span)
    if name == "diag" and (len(args) > 1 or type(args[0]) is tree.Stack):
        return with_args(node, stacked(args, "down", span))
    if name in ("hstack", "vstack") and type(args[0]) is tree.Group:
        return stacked(args[0].args, "down" if name == "vstack" else "across", span)
    if name in ("array", "block") and len(args) == 1:
        return args[0]
    has_index = name == "sum" and INDEX_LETTERS.intersection(free_script_letters(node)) - attempt.frame.places.keys()
    if has_index and not any(type(part) is tree.All or part.style == "flat" for part in nodes(node)):
        return tree.Sum(args=(args[0], tree.Name(first_free_index(node)), EMPTY, EMPTY), span=span, style="bare")
    return None


def _order(argument: Node) -> str:
    """That of norm(x, 1), norm(x, p=1) and norm(A, "fro")."""
    is_keyword = type(argument) is tree.Event and argument.marks == ("=",) and is_name(argument.args[0], "p")
    order = (argument.args[1] if is_keyword else argument).text
    if order not in ("1", "2", "F", "fro"):
        raise ReadError("this norm is outside the language that can be checked", argument.span)
    return order[0].upper()


def _is_of_an_entry(attempt: Attempt, call: Node) -> bool:
    """People write softmax(zᵢ) for entry i of softmax(z). It may also be of a vector zᵢ, one for each sample."""
    found = reference(call.args[0]) if type(call.args[0]) is tree.Sub and not call.args[1:] else None
    if found is None or len(found.indices) != 1 or found.look.font or not found.key.islower():
        return False
    is_listed = found.key in attempt.known.indexed or found.key in attempt.known.families
    if is_listed or any(type(part) is tree.Sub and part.args[0] is call for part in attempt.written):
        return False
    doubt = "this could be an entry of the softmax of a vector, or the softmax of one of several vectors"
    return not attempt.ask("softmax of vectors", 2, call, doubt)


def _named(node: Node, meaning: Callable[..., Expr], *terms: Term) -> Callable[[], Expr]:
    def make() -> Expr:
        args = tuple(term.expr for term in terms)
        return Named(node.text, meaning(*args), args, span=span_of(node))

    return make


def _other_base(attempt: Attempt, log: Node) -> int:
    """2 or 10, if log 8 or a log beside 2ⁿ is taken so, and otherwise 0. In a document, only among numbers."""
    doubt = "this log could be to base e, 2 or 10: give its base"
    powers = [part.args for part in nodes(*attempt.sides) if type(part) is tree.Sup]
    is_beside_power = any(base.text in ("2", "10") and names_in(exponent) for base, exponent in powers)
    is_open = is_beside_power or not names_in(log)
    if is_open and (attempt.known.is_closed or not any(map(names_in, attempt.sides))):
        return (0, 2, 10)[attempt.ask("base", 3, log, doubt, is_cure=False)]
    if is_beside_power:
        attempt.doubt(doubt, log)
    return 0


def _unary(attempt: Attempt, node: Node, x: Term) -> Term | None:
    name, span = node.text, span_of(node)
    if name == "radians":
        return units.radians(attempt, node, x)
    if name in units.OF_ANGLES:
        x = units.angle(attempt, node, x)
    if name in _OF_MATRICES and x.is_matrix and node.style != "numpy":
        attempt.checks.append(lambda: _doubt_matrix_function(attempt, node, x))
    if name == "log" and node.style != "numpy" and (base := _other_base(attempt, node)):
        return x.like(lambda: Div(Apply("log", x.expr), Apply("log", number(base)), span=span))
    if name in FUNCTIONS or name == "ln":
        style = "ln" * (name == "ln") + "max" * (node.style == "max")
        return x.like(lambda: Apply(name.replace("ln", "log"), x.expr, span=span, style=style))
    if name == "trace" and is_name(node.args[0], "I") and not attempt.known.knows("I"):
        attempt.doubt("the size of this I is not said: write it as a subscript", node)
    if name in ("trace", "det"):
        attempt.axes.tie(x.rows, x.cols)
        if x.is_scalar and any(is_name(part, "I") for part in nodes(node)) and not attempt.known.knows("I"):
            attempt.checks.append(partial(_refuse, "the size of this I is not said: write it as a subscript", node))
        return scalar(lambda: (Trace if name == "trace" else Det)(x.expr, span=span))
    if name in _ON_ENTRIES or (name in _VECTOR_TO_VECTOR and not x.is_matrix):
        if name in _VECTOR_TO_VECTOR and x.is_scalar:
            attempt.axes.clashes += 1
            attempt.checks.append(partial(_refuse, f"the {name} of one number is constant: write {name}(z)_i", node))
        return x.like(_named(node, _ON_ENTRIES.get(name) or _VECTOR_TO_VECTOR[name], x))
    if name == "softmax":
        doubt = "this softmax could act on each row or on each column: give its axis"
        is_by_column = is_name(core_of(factors_of(terms_of(node.args[0])[0])[0]), "W", "Theta")
        return _along_axis(node, x, int(attempt.ask(("axis", node.span), 2, node, doubt) == is_by_column))
    if name == "std" and node.style != "numpy":
        return None
    if name in _TO_SCALAR:
        return scalar(_named(node, _TO_SCALAR[name], x))
    if name in ("sqrt", "sqrtm"):
        is_open = x.is_matrix and name == "sqrt" and node.style != "numpy"
        doubt = "this root could be of the matrix or its entries"
        if (x.is_matrix and name == "sqrtm") or (is_open and not attempt.ask(("root", node.span), 2, node, doubt)):
            return matrix_power(attempt, node, x, Fraction(1, 2))
        return x.like(lambda: Power(x.expr, number(Fraction(1, 2)), span=span, style="sqrt"))
    return _reshaping(attempt, node, x)


def _doubt_matrix_function(attempt: Attempt, node: Node, x: Term) -> None:
    """log A acts on entries. But of a square A it may be the matrix logarithm, and surely is in tr log A."""
    if not x.shape.is_square:
        return
    message = f"{node.text} of a square matrix could act on entries or be the matrix function"
    outer = (part for part in attempt.written if type(part) is tree.Call and part.text in ("trace", "det", "logdet"))
    if any(unwrapped(part.args[0]).span == node.span for part in outer):
        _refuse(message, node)
    attempt.doubt(message, node)


def _reshaping(attempt: Attempt, node: Node, x: Term) -> Term | None:
    name, span = node.text, span_of(node)
    if name == "inv":
        return inverse(attempt, node, x)
    if name == "transpose":
        return transposed(x, node, "T")
    if name == "adj":
        inverted = inverse(attempt, node, x)
        return x.like(_named(node, lambda matrix: Mul((Det(matrix), inverted.expr)), x))
    if name == "vec":
        return Term(attempt.axes.combine([x.cols, x.rows], is_sum=False), UNIT, lambda: Vec(x.expr, span=span))
    if name == "diag" and x.is_matrix and node.style != "numpy" and attempt.ask(("diag", node.span), 2, node):
        attempt.axes.tie(x.rows, x.cols)
        attempt.take_liberty(
            "the diagonal of a matrix is a column", Term(x.rows, UNIT, lambda: Diag(x.expr, span=span))
        )
        return x.like(lambda: Diag(Diag(x.expr), span=span))
    if name == "diag":
        attempt.axes.tie(x.rows, x.cols if x.is_matrix else x.rows)
        return Term(x.length, x.length if x.is_vector else UNIT, lambda: Diag(x.expr, span=span))
    if name == "Aug" and x.cols is UNIT:
        rows = attempt.axes.combine([UNIT, x.rows], is_sum=True)
        return Term(rows, UNIT, _named(node, lambda vector: Block(((number(1),), (vector,))), x))
    return None


def _binary(attempt: Attempt, node: Node, terms: list[Term]) -> Term | None:
    name, (left, right, *more) = node.text, terms
    if more:
        return None
    if name in ("dot", "matmul") and left.is_column and right.is_vector and node.args[1].text == "numpy":
        return attempt.term(tree.Product("@", node.args, node.span, node.style))  # .T leaves a flat vector as it is
    are_alike = left.is_vector and right.is_vector and left.is_column == right.is_column
    if name == "vdot" or (name in ("dot", "inner") and are_alike) or (name == "inner" and left.is_scalar):
        return inner(attempt, node, left, right, "cdot")
    if name == "inner":
        doubt = "this inner product of matrices could be a number or, as in NumPy, a matrix"
        if node.style != "numpy" or not (left.is_matrix and right.is_matrix):
            raise ReadError(doubt, node.span)
        return multiplied(attempt, node, left, transposed(right, node, "T"))
    if name in ("dot", "matmul") and left.is_column and right.is_matrix and node.style == "numpy":
        return multiplied(attempt, node, transposed(right, node, "T"), left)  # its vectors have no orientation
    if name in ("dot", "matmul"):
        return multiplied(attempt, node, left, right)
    if (
        name in ("sum", "mean", "logsumexp", "softmax")
        and left.is_matrix
        and (axis := constant(node.args[1])) in (0, 1, -1)
    ):
        return _along_axis(node, left, int(bool(axis)))
    if name == "binom" and left.is_scalar and right.is_scalar:
        return scalar(_named(node, binomial, left, right))
    if name == "solve":
        return multiplied(attempt, node, inverse(attempt, node, left), right)
    if name == "outer" and left.is_column and right.is_column:
        return Term(left.rows, right.rows, _named(node, lambda u, v: Mul((u, Transpose(v))), left, right))
    combine = {"kron": kronecker, "hadamard": entrywise}.get(name)
    return combine and combine(attempt, node, left, right)


def _along_axis(node: Node, matrix: Term, axis: int) -> Term:
    """A sum, mean, log-sum-exp or softmax of each column (axis 0) or of each row (axis 1)."""
    lines, span = matrix if axis else transposed(matrix, node, "T"), span_of(node)

    def totals(rows: Expr) -> Expr:
        return Mul((rows, filled(1, shape(lines.cols.size))), span=span)

    def softmax(x: Expr) -> Expr:
        spread = Mul((totals(Apply("exp", lines.expr)), filled(1, shape(1, lines.cols.size))))
        return Div(Apply("exp", x), spread if axis else Transpose(spread))

    if node.text == "softmax":
        return matrix.like(_named(node, softmax, matrix))
    meanings: dict[str, Callable[[], Expr]] = {
        "sum": lambda: totals(lines.expr),
        "mean": lambda: Div(totals(lines.expr), Size(lines.cols.size), span=span),
        "logsumexp": lambda: Apply("log", totals(Apply("exp", lines.expr)), span=span),
    }
    return Term(lines.rows, UNIT, meanings[node.text])


def norm(attempt: Attempt, node: Node) -> Term:
    x, span = attempt.term(node.args[0]), span_of(node)
    refuse_shrunk(attempt, node.args[0], x)
    if x.is_matrix and not node.text and node.style != "numpy":
        _doubt_matrix_norm(attempt, node)
    if node.text == "weighted":
        return _weighted_norm(attempt, node, x)
    if node.text not in ("", "1", "2", "F") or (x.is_matrix and node.text in ("1", "2")):
        raise ReadError(
            "of the norms of a matrix only the Frobenius norm can be checked, and of a vector ‖·‖₁ and ‖·‖₂", node.span
        )
    attempt.strain += node.text == "F" and not x.is_matrix
    return scalar(lambda: Norm(x.expr, 1 if node.text == "1" else 2, span=span, style=node.text.strip("1")))


def _doubt_matrix_norm(attempt: Attempt, node: Node) -> None:
    """A bare ‖A‖ is Frobenius beside a derivative or a trace, and is not beside a ‖·‖_F."""
    message = "this could be the Frobenius or the spectral norm: write ‖·‖_F for the first"
    if any(type(part) is tree.Norm and part.text == "F" for part in nodes(*attempt.sides)):
        attempt.checks.append(lambda: _refuse(message, node))
    elif not any(type(part) is tree.Derivative or part.text == "trace" for part in attempt.written):
        attempt.doubt(message, node)


def _refuse(message: str, node: Node) -> None:
    raise ReadError(message, node.span)


def _weighted_norm(attempt: Attempt, node: Node, x: Term) -> Term:
    """‖x‖_A is the root of xᵀAx, and ‖x‖₃ the third root of Σ|x_i|³."""
    order = constant(node.args[1])
    if order and 1 < order <= MAX_EXPONENT and x.is_vector:
        powers = x.like(lambda: Power(Apply("abs", x.expr), number(order)))
        return scalar(lambda: Power(_total(powers.expr), number(1 / order), span=span_of(node)))
    weight = attempt.term(node.args[1])
    if not (weight.is_matrix and x.is_column):
        raise ReadError("this norm is outside the language that can be checked", node.span)
    form = multiplied(attempt, node, multiplied(attempt, node, transposed(x, node, "top"), weight), x)
    return scalar(lambda: Power(form.expr, number(Fraction(1, 2)), span=span_of(node), style="sqrt"))


def bars(attempt: Attempt, node: Node) -> Term:
    """|·| is a determinant, a length or an absolute value."""
    x, span = attempt.term(node.args[0]), span_of(node)
    if x.is_matrix and not attempt.ask(("bars", node.span), 2, node):
        attempt.axes.tie(x.rows, x.cols)
        return scalar(lambda: Det(x.expr, span=span, style="bars"))
    if x.is_vector and not attempt.ask(("bars", node.span), 2, node, "these bars could be a length or act on entries"):
        return scalar(lambda: Norm(x.expr, span=span))
    return x.like(lambda: Apply("abs", x.expr, span=span))


def angle(attempt: Attempt, node: Node) -> Term:
    left, right = attempt.term(node.args[0]), attempt.term(node.args[1])
    if node.text != "weighted":
        return inner(attempt, node, left, right, "angle")
    weight = attempt.term(node.args[2])
    if not (weight.is_matrix and right.is_column):
        raise ReadError("this inner product is outside the language that can be checked", node.span)
    attempt.doubt("this subscript could be a matrix of weights or the name of a space", node.args[2])
    return multiplied(attempt, node, multiplied(attempt, node, transposed(left, node, "top"), weight), right)
