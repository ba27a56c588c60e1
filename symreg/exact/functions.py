"""Functions of entries, each with its derivative. A result is rational wherever that is easy to see."""

from collections.abc import Callable

from flint import acb, arb, fmpq

from symreg.exact.values import (
    Dual,
    Real,
    Undefined,
    Value,
    check_bits,
    each,
    hadamard,
    negate,
    scale,
    shift,
)

_LARGEST_ARGUMENT = 10**6  # of exp and its relatives: past it a ball says nothing, and is slow to print


def _transcendental(name: str, at_zero: int) -> Callable[[Real], Real]:
    def function(x: Real) -> Real:
        if not abs(x) < _LARGEST_ARGUMENT:
            raise Undefined(f"{name} of a number past the limit of {_LARGEST_ARGUMENT:,}")
        return fmpq(at_zero) if x == 0 else getattr(arb(x), name)()

    return function


_exp = _transcendental("exp", 1)


def _log(x: Real) -> Real:
    if not x > 0:
        raise Undefined("log of a number that is not positive")
    return fmpq(0) if x == 1 else arb(x).log()


def _sign(x: Real) -> Real:
    if x > 0 or x < 0:
        return fmpq(1 if x > 0 else -1)
    raise Undefined("the sign of zero")


def _of_gamma(order: int) -> Callable[[Real], Real]:
    """log Γ and its derivatives."""

    def function(x: Real) -> Real:
        if not 0 < x < _LARGEST_ARGUMENT:
            raise Undefined("Γ of a number that is not positive")
        return acb(x).polygamma(order - 1).real if order else fmpq(0) if x in (1, 2) else arb(x).lgamma()

    return function


def _no_slope(x: Value, y: Value) -> Value:
    raise Undefined("a third derivative of log Γ")


def _square(a: Value) -> Value:
    return hadamard(a, a)


# name: the function of one number, and its derivative from the argument x and the result y
_FUNCTIONS: dict[str, tuple[Callable[[Real], Real], Callable[[Value, Value], Value]]] = {
    "exp": (_exp, lambda x, y: y),
    "log": (_log, lambda x, y: power(x, fmpq(-1))),
    "abs": (abs, lambda x, y: apply("sign", x)),
    "sin": (_transcendental("sin", 0), lambda x, y: apply("cos", x)),
    "cos": (_transcendental("cos", 1), lambda x, y: negate(apply("sin", x))),
    "sigmoid": (lambda x: 1 / (1 + _exp(-x)), lambda x, y: hadamard(y, apply("sigmoid", negate(x)))),
    "softplus": (lambda x: arb(_exp(x)).log1p(), lambda x, y: apply("sigmoid", x)),
    "tanh": (_transcendental("tanh", 0), lambda x, y: shift(1, negate(_square(y)))),
    "sinh": (_transcendental("sinh", 0), lambda x, y: apply("cosh", x)),
    "cosh": (_transcendental("cosh", 1), lambda x, y: apply("sinh", x)),
    "relu": (
        lambda x: x.max(0) if type(x) is arb else max(x, fmpq(0)),
        lambda x, y: scale(fmpq(1, 2), shift(1, apply("sign", x))),
    ),
    "sign": (_sign, lambda x, y: scale(fmpq(0), y)),
    "signum": (lambda x: fmpq(0) if x == 0 else _sign(x), lambda x, y: scale(fmpq(0), apply("sign", x))),
    "loggamma": (_of_gamma(0), lambda x, y: apply("digamma", x)),
    "digamma": (_of_gamma(1), lambda x, y: apply("trigamma", x)),
    "trigamma": (_of_gamma(2), _no_slope),
}


def apply(name: str, a: Value) -> Value:
    function, derivative = _FUNCTIONS[name]
    if type(a) is not Dual:
        return each(function, a)
    value = apply(name, a.value)
    return _chain(a, value, derivative(a.value, value))


def power(a: Value, exponent: fmpq) -> Value:
    """Each entry to a rational power."""
    if exponent == 1:
        return a
    if type(a) is Dual and exponent != 0:
        return _chain(a, power(a.value, exponent), scale(exponent, power(a.value, exponent - 1)))
    if type(a) is Dual:
        return power(a.value, exponent)
    if abs(exponent.p) > 2:
        check_bits(a, abs(int(exponent.p)) // int(exponent.q))
    return each(lambda x: _power(x, exponent), a)


def _chain(a: Dual, value: Value, derivative: Value) -> Dual:
    return Dual(a.level, value, [hadamard(derivative, slope) for slope in a.slopes])


def _power(x: Real, exponent: fmpq) -> Real:
    if exponent < 0 and not (x > 0 or x < 0):
        raise Undefined("division by zero")
    if exponent.q != 1:
        if not x >= 0:
            raise Undefined("a root of a negative number")
        root = _rational_root(x, int(exponent.q))
        return arb(x) ** exponent if root is None else root ** int(exponent.p)
    if exponent == 0:
        return fmpq(1)
    if type(x) is arb and x.contains(0):
        return arb(0, abs(x).upper() ** int(exponent.p))  # arb gives no power of a ball around zero
    return x ** int(exponent.p)


def _rational_root(x: Real, degree: int) -> fmpq | None:
    if x == 0 or x == 1:
        return fmpq(0 if x == 0 else 1)
    if type(x) is arb or degree > x.height_bits():
        return None
    root = fmpq(x.p.root(degree), x.q.root(degree))
    return root if root**degree == x else None
