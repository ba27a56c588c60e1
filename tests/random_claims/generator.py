"""Seeded random claims, true ones and near misses, and the check that holds the kernel against the evaluator."""

from contextlib import suppress
from dataclasses import replace
from itertools import chain, count, islice
from random import Random

from symreg import expr as ex
from symreg.errors import LimitError
from symreg.exact import Trials
from symreg.exact.families import GENERIC, SPARSE
from symreg.expr import ONE, SCALAR, Claim, Relation, Shape
from symreg.verify import proving, readback
from tests.random_claims.expressions import Expressions, T, add, mul
from tests.random_claims.laws import FAMILIES

KINDS = ("symmetric", "diagonal", "orthogonal", "invertible", "positive definite", "positive semidefinite")


def random_claim(seed):
    random = Random(seed)
    while True:
        with suppress(ex.ShapeError, LimitError):
            source = Expressions(random)
            claim = _worked_out(source) if random.random() < 0.35 else _law(source)
            if claim:
                return _near_miss(claim, source) if random.random() < 0.4 else claim


def _law(source):
    random, depth, numbers = source.random, source.random.choice((0, 0, 1, 1, 2)), {}

    def part(rows=ONE, cols=ONE):
        shape = Shape(rows, cols)
        if depth and random.random() < 0.5:
            return source.any(shape, depth)
        return source.symbol(shape, next(numbers.setdefault(shape, count())) % 3)

    first, *rest = random.choice(list(random.choice(FAMILIES)(part, source.size(), source.size())))
    conclusion = _in_context(first, rest.pop(0), source) if isinstance(first, ex.Expr) else first
    split = random.randint(0, len(rest))
    return Claim(conclusion, tuple(rest[:split]), tuple(rest[split:]))


def _in_context(left, right, source):
    """Both sides inside the same random surroundings. A derivative among them tempts a prover to use facts early."""
    random, shape = source.random, left.shape
    other, beside = source.any(shape, 1), source.any(Shape(source.size(), shape.rows), 1)
    variable = source.variable(left, random.choice([s.shape for s in ex.symbols(left).values()] or [SCALAR]))
    surround = random.choice(
        (
            *[lambda side: side] * 6,
            lambda side: mul(beside, side),
            lambda side: add(other, T(T(side))),
            lambda side: ex.Apply("exp", side),
            lambda side: ex.Norm(add(side, other)),
            lambda side: ex.Derivative(ex.Dot(side, other), variable),
        )
    )
    return Relation("=", surround(left), surround(right))


def _worked_out(source):
    """Any expression against the kernel's own reading of it."""
    random = source.random
    left = inner = source.any(source.shape(), random.randint(1, 4))
    if random.random() < 0.5:
        left = ex.Dot(source.bent(left), source.symbol(left.shape, 2))
    if random.random() < 0.7 and (left.shape.is_scalar or left.shape.is_vector):
        shapes = [s.shape for s in ex.symbols(inner).values() if left.shape.is_scalar or ONE in s.shape]
        left = ex.Derivative(left, source.variable(inner, random.choice(shapes or [SCALAR])))
    assumptions = tuple(_assumption(s, random) for s in ex.symbols(left).values() if random.random() < 0.2)
    right = readback.simplified(left, assumptions)
    return None if right is None else Claim(Relation("=", left, right), assumptions)


def _assumption(symbol, random):
    if symbol.shape.is_square and not symbol.shape.is_scalar:
        return ex.Property(random.choice(KINDS), symbol)
    if random.random() < 0.3:
        return ex.Property(random.choice(("binary", "plus-minus")), symbol)
    return Relation(random.choice((">", ">=", "<", "!=")), symbol, ex.filled(0, symbol.shape))


def _near_miss(claim, source):
    random = source.random
    if claim.givens and random.random() < 0.5:
        givens = list(claim.givens)
        lost = givens.pop(random.randrange(len(givens)))
        subjects = list(ex.symbols(*lost.sides).values())
        if subjects and random.random() < 0.5:
            givens.append(_assumption(random.choice(subjects), random))
        return Claim(claim.conclusion, tuple(givens))
    side = claim.conclusion.sides[-1]
    target = random.choice(_parts(side))
    changed = _replaced(
        side, target, random.choice([new for new in _slips(target, source) if new.shape == target.shape])
    )
    return replace(claim, conclusion=replace(claim.conclusion, **{_last_field(claim.conclusion): changed}))


def _last_field(statement):
    return "rhs" if isinstance(statement, Relation) else "subject"


def _parts(root):
    """All but the variables of derivatives, which must stay variables."""
    inside = ex.children(root)[: 1 if isinstance(root, ex.Derivative) else None]
    return [root, *(part for child in inside for part in _parts(child))]


def _replaced(root, target, new):
    if root is target:
        return new
    if isinstance(root, ex.Derivative):
        return replace(root, body=_replaced(root.body, target, new))
    return ex.map_children(root, lambda child: _replaced(child, target, new))


def _slips(node, source):
    yield from (
        ex.Neg(node),
        mul(2, node),
        T(node),
        source.symbol(node.shape),
        ex.Apply("abs", node),
        *ex.children(node),
    )
    if isinstance(node, ex.Mul):
        with suppress(ex.ShapeError):
            yield ex.Mul(node.factors[::-1])
    if isinstance(node, ex.Kron):
        yield ex.Kron(node.right, node.left)


def examine(claim):
    """One of "proved", "refuted", "open", "undefined" and "limit", or "DISAGREEMENT"."""
    try:
        proved = proving.prove(claim)
        trials = Trials(claim)
        sizes = trials.sampler.sizes
        # A proof speaks of size 1 too.
        tiny = trials.run(sizes.below(dict.fromkeys(sizes.names, 2), 3), (GENERIC, SPARSE))
        seen = list(filter(None, chain([trials.witness()], tiny, islice(trials.search(), 12) if proved else ())))
    except LimitError:
        return "limit"
    if any(trial.refutes for trial in seen):
        return "DISAGREEMENT" if proved else "refuted"
    return "undefined" if not seen else "proved" if proved else "open"


def minimised(claim, is_faulty):
    """A smaller claim with the same fault."""
    smaller = next(filter(is_faulty, _smaller(claim)), None)
    return minimised(smaller, is_faulty) if smaller else claim


def _smaller(claim):
    for given in claim.givens:
        yield Claim(claim.conclusion, tuple(other for other in claim.givens if other is not given))
    for target in (part for side in claim.expressions for part in _parts(side) if ex.children(part)):
        fresh = ex.Symbol(f"z_{len(ex.symbols(*claim.expressions))}{target.shape}", target.shape)
        for new in (*(child for child in ex.children(target) if child.shape == target.shape), fresh):
            *givens, conclusion = (_statement_with(s, target, new) for s in (*claim.givens, claim.conclusion))
            yield Claim(conclusion, tuple(givens))


def _statement_with(statement, target, new):
    names = ("lhs", "rhs") if isinstance(statement, Relation) else ("subject",)
    return replace(statement, **{name: _replaced(getattr(statement, name), target, new) for name in names})
