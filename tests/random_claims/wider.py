"""Seeded random claims on expectations, unknown functions, probabilities, integrals, series and cases.

Each is a law whose holes are filled with random formulas. About half then lose a let item or have a token changed.
"""

import re
from contextlib import suppress
from random import Random

from symreg import expr as ex
from symreg.errors import SymregError
from symreg.notation import read_claim

# A hole such as <xy> is a formula in those names and the constants a and b. A digit keeps two such holes apart.
LAWS = [
    law.split(" :: ")
    for law in r"""
x, y random :: E[<xy> + c <xy2>] = E[<xy>] + c E[<xy2>]
x, y random :: Var(<xy> + <xy2>) = Var(<xy>) + Var(<xy2>) + 2 Cov(<xy>, <xy2>)
x, y random ; x, y independent :: E[<x> <y>] = E[<x>] E[<y>]
x, y, z random ; x, y independent ; x, z independent :: E[<x> <y> <z>] = E[<x>] E[<y> <z>]
x, y random ; x, y uncorrelated :: Cov(a x + <>, y) = 0
x, y random :: E[<x> E[<xy> | x]] = E[<x> <xy>]
x, y, z random :: E[E[<xyz> | x, y] | x] = E[<xyz> | x]
x, y, z random :: E[E[<xyz> | x] | y] = E[<xyz> | y]
x, y random ; x, y independent :: E[<x> <y> | x] = <x> E[<y>]
x, y random :: Var(<xy>) = E[Var(<xy> | x)] + Var(E[<xy> | x])
x, y random :: \frac{d}{da} E[<xy>] = E[\frac{d}{da} <xy>]
x, y random :: E[<xy>^2] \ge E[<xy>]^2
x, y random ; x > 0 :: E[|x| <y>] = E[x <y>]
u in R^n ; u random ; u_i iid :: E[(\sum_i <u>)^2] = \sum_i E[<u>^2] + (1 - 1/n) (\sum_i E[<u>])^2
u in R^n ; u random ; u_i independent :: Var(\sum_i <u>) = \sum_i Var(<u>)
u, v in R^n ; u random ; u_i iid :: \sum_i E[<uv>] = n E[<uv>]
u, v in R^n ; u, v random ; (u_i, v_i) iid :: Cov(\sum_i <uv>, \sum_i <uv2>) = \sum_i Cov(<uv>, <uv2>)
u in R^n ; A, B in R^(n x n) ; u random ; E[u] = m ; Cov(u) = B :: E[u^T A u] = tr(A B) + m^T A m
x random ; x \sim N(a, b^2) :: E[(x - a) x^3] = 3 b^2 E[x^2]
u in R^n ; A in R^(n x n) ; u random ; u \sim N(0, a^2 I) :: Var(u^T A u) = a^4 (tr(A A) + tr(A^T A))
f: R -> R :: \frac{d}{dx} f(<x>) = f'(<x>) \frac{d}{dx} <x>
f: R -> R ; g: R -> R :: \frac{d^2}{dx^2} f(g(<x>)) = \frac{d}{dx} [f'(g(<x>)) g'(<x>) \frac{d}{dx} <x>]
h: R x R -> R :: \frac{d}{dx} \frac{d}{dy} h(<xy>, <xy2>) = \frac{d}{dy} \frac{d}{dx} h(<xy>, <xy2>)
h: R x R -> R :: h(<x> + <y>, <y>) = h(<y> + <x>, <y>)
F: R^n -> R ; A in R^(n x n) ; u in R^n :: \nabla_u^2 F(<> A u) = <>^2 A^T \nabla^2 F(<> A u) A
f: R -> R ; u, v in R^n :: \nabla_u \sum_i v_i f(<> u_i) = <> v \odot f'(<> u)
 :: p(x | y, z) p(y | z) = p(y | x, z) p(x | z)
 :: \sum_x \sum_y <x> p(x | y) p(y) = \sum_x <x> p(x)
x, z independent given y :: p(x, z) = \sum_y p(x | y) p(z | y) p(y)
x, z independent :: \sum_y p(x, y | z) = p(x)
 :: \int_a^b (<x> + c <x2>) dx = \int_a^b <x> dx + c \int_a^b <x2> dx
 :: \int_0^1 \int_0^2 <x> <y> dx dy = \int_0^2 <x> dx \cdot \int_0^1 <y> dy
 :: \frac{d}{da} \int_b^a <x> dx = <x>|_{x = a} + \int_b^a \frac{d}{da} <x> dx
c > 0 :: \int_0^\infty x^2 e^{-c x} dx = \frac{2}{c} \int_0^\infty x e^{-c x} dx
c > 0 :: \int_{-\infty}^\infty x e^{a x - c x^2} dx = \frac{a}{2c} \int_{-\infty}^\infty e^{a x - c x^2} dx
u in R^n :: \sum_{i=1}^{n-1} (u_{i+1}^2 - u_i^2) <> = (u_n^2 - u_1^2) <>
 :: (1 - <>) \sum_{k=0}^{n-1} <>^k = 1 - <>^n
 :: \sum_{k=1}^n (<> k + <2>) = <> n (n + 1)/2 + n <2>
A, B in R^(n x n) :: (A + <> I)^k A = A (A + <> I)^k
A, B in R^(n x n) :: (I - A B) \sum_{j=0}^{k-1} (A B)^j = I - (A B)^k
A, B in R^(n x n) :: \frac{d}{da} tr((A + a B)^k) = k tr((A + a B)^{k-1} B)
 :: 1[<x> > <y>] + 1[<x> \le <y>] = 1
 :: <xy> 1[<xy> > 0] = \max(<xy>, 0)
 :: \begin{cases} <x> & x > a \\ <x2> & \text{else} \end{cases} = <x2> + 1[x > a] (<x> - <x2>)
x > 0 :: \Gamma(x + 2) = (x + 1) x \Gamma(x)
""".strip("\n").splitlines()
]
_SLIPS = (("+", "-"), (" - ", " + "), ("^T", ""), ("> ", r"\ge "), *map(tuple, ("23", "10", "xy", "yx", "ab")))
_SHAPES = ("({} + {})", "({} - {})", "({} {})", "({} {})", "({}^2)", r"\exp({})", "|{}|", r"\frac{{{}}}{{1 + {}^2}}")


def _formula(names, depth, random):
    if depth == 0 or random.random() < 0.25:
        name = random.choice([*names, *names, "a", "b"])
        return f"{name}_i" if name in "uv" else name
    return random.choice(_SHAPES).format(*(_formula(names, depth - 1, random) for _ in range(2)))


def random_wider_text(random):
    let, claim = random.choice(LAWS)
    items, holes = ["a, b, c, x, y, z in R", *let.split(" ; ")], {}

    def fill(hole):
        return holes.setdefault(hole[0], f"({_formula(hole[1], random.choice((0, 1, 1, 2)), random)})")

    claim = re.sub(r"<([a-z]*)\d?>", fill, claim)
    if random.random() < 0.2 and items[2:]:
        items.pop()
    elif random.random() < 0.6:
        old, new = random.choice(_SLIPS)
        places = [found.start() for found in re.finditer(re.escape(old), claim)]
        place = random.choice(places) if places else None
        claim = claim if place is None else claim[:place] + new + claim[place + len(old) :]
    return claim, items


def random_wider_claim(seed):
    random = Random(seed)
    while True:
        with suppress(SymregError, ex.ShapeError):
            return read_claim(*random_wider_text(random)).claims[0]
