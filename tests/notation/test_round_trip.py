"""Printing an expression and reading it back gives the same expression."""

from fractions import Fraction

from hypothesis import given, settings
from hypothesis import strategies as st

from symreg import expr as ex
from symreg.expr import ONE, SCALAR, Shape
from symreg.notation import read_expression
from symreg.notation.printing import Declaration, latex, unicode

N, D = ex.dim("n"), ex.dim("d")
NAMES = {
    SCALAR: ("a", "lambda"),
    Shape(N, ONE): ("y", "r"),
    Shape(D, ONE): ("w", "beta_hat"),
    Shape(N, D): ("X", "Phi"),
    Shape(N, N): ("K",),
    Shape(D, D): ("A", "B_1"),
}
SYMBOLS = {shape: [ex.Symbol(name, shape) for name in names] for shape, names in NAMES.items()}
LET = [unicode(Declaration(symbol)) for symbols in SYMBOLS.values() for symbol in symbols]


@st.composite
def expressions(draw, shape, depth=3):
    def part(rows=ONE, cols=ONE):
        return draw(expressions(Shape(rows, cols), depth - 1))

    def pick(*options):
        return draw(st.sampled_from(options))

    if depth == 0:
        return pick(*SYMBOLS[shape]) if shape in SYMBOLS else ex.Transpose(pick(*SYMBOLS[shape.transposed]))
    (rows, cols), inner = shape, pick(N, D)
    index = ex.Index("ijk"[depth - 1], inner)
    makers = [
        lambda: part(*shape),
        lambda: ex.Add((part(*shape), part(*shape))),
        lambda: ex.Add((part(*shape), ex.Neg(part(*shape)))),
        lambda: ex.Mul((part(rows, inner), part(inner, cols))),
        lambda: ex.Mul((pick(ex.number(2), ex.Size(N), part()), part(*shape))),
        lambda: ex.Div(part(*shape), part()),
        lambda: ex.Apply(pick("exp", "log", "sigmoid", "tanh"), part(*shape)),
        lambda: ex.Derivative(part(*shape), SYMBOLS[SCALAR][0]),
        lambda: ex.Sum(index, ex.Mul((ex.Entry(part(inner), ex.Position(index), None), part(*shape)))),
    ]
    if shape == SCALAR:
        makers += [
            lambda: ex.Power(part(), ex.number(pick(2, 3))),
            lambda: ex.Dot(part(inner), part(inner)),
            lambda: ex.Norm(part(inner, pick(ONE, D))),
            lambda: pick(ex.Trace, ex.Det)(part(inner, inner)),
        ]
    else:
        makers += [lambda: ex.Transpose(part(cols, rows)), lambda: ex.Hadamard(part(*shape), part(*shape))]
    if shape in SYMBOLS:
        makers.append(lambda: ex.Derivative(part(), SYMBOLS[shape][0]))
    if shape.is_square and shape != SCALAR:
        makers += [
            lambda: ex.Inverse(part(*shape)),
            lambda: ex.MatrixPower(part(*shape), Fraction(2)),
            lambda: ex.Diag(part(rows)),
            lambda: ex.Add((part(*shape), ex.Identity(rows))),
        ]
    return pick(*makers)()


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.sampled_from(list(NAMES)).flatmap(expressions))
def test_print_then_parse(expr):
    for printer in (latex, unicode):
        assert read_expression(printer(expr), LET).expr == expr, printer(expr)
