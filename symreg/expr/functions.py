"""The functions that act on entries."""

from collections.abc import Callable

from symreg.expr.nodes import Add, Apply, Div, Expr, Mul, Neg, filled, number

PRIMITIVES = ("exp", "log", "abs", "sin", "cos")


def _one_plus_exp(x: Expr) -> Expr:
    return Add((filled(1, x.shape), Apply("exp", x)))


def _tanh(x: Expr) -> Expr:
    return Add((filled(1, x.shape), Div(number(-2), _one_plus_exp(Mul((number(2), x))))))


# The kernel knows only the primitives, and reads every other function as its definition here.
DEFINITIONS: dict[str, Callable[[Expr], Expr]] = {
    "sigmoid": lambda x: Div(number(1), _one_plus_exp(Neg(x))),
    "softplus": lambda x: Apply("log", _one_plus_exp(x)),
    "tanh": _tanh,
    "sinh": lambda x: Div(Add((Apply("exp", x), Neg(Apply("exp", Neg(x))))), number(2)),
    "cosh": lambda x: Div(Add((Apply("exp", x), Apply("exp", Neg(x)))), number(2)),
    "relu": lambda x: Div(Add((x, Apply("abs", x))), number(2)),
    "sign": lambda x: Div(x, Apply("abs", x)),
}

FUNCTIONS = (*PRIMITIVES, *DEFINITIONS)

# Indicators and factorials are made of these. "signum" is 0 at 0, where "sign" has no value.
SPECIAL_FUNCTIONS = ("signum", "loggamma", "digamma", "trigamma")
KINKS = ("abs", "relu", "sign", "signum")
