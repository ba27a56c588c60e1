"""Verdicts on claims that have much in common, as the lines of one derivation have.

"Proved" means what it does for one claim: the kernel accepts it, and there is a witness. But one sample is the witness
of many, and the kernel works out shared parts once. Whatever is not proved in this way is judged alone.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache
from itertools import islice

from symreg import expr as e
from symreg.errors import LimitError
from symreg.exact import Point, Test, Truth, Undefined, conditions, families
from symreg.exact.domains import Exponent, exponent_kind
from symreg.exact.sampling import Sampler
from symreg.expr import Claim, Expr, Relation, Statement
from symreg.kernel.certificates import Checker, Lemma, Move, Use
from symreg.kernel.forms import Form, OutOfReachError, constant
from symreg.kernel.fractions import over_one_denominator
from symreg.kernel.sharing import SharedProblem
from symreg.verify import proving
from symreg.verify.judge import judge
from symreg.verify.judgement import Judgement, Verdict
from symreg.verify.search.equations import solve_directly
from symreg.verify.search.rewriting import Rules

_STYLES = (families.FRACTIONS, families.BELOW_ONE, families.FRACTIONS)
# What these take for granted is in no list of conditions, so it could pass from one claim to another.
_WITH_TACIT_CONDITIONS = (e.Expectation, e.Integral, e.Call, e.WholePower, e.Triangle, e.Count)

Conditions = tuple[Statement, ...]


def judge_together(claims: Sequence[Claim]) -> list[Judgement]:
    """A false claim gets no diagnosis."""
    proved: dict[int, Conditions] = {}
    with suppress(LimitError, RecursionError):
        proved.update(_proved(dict(enumerate(claims))))
    return [
        Judgement(Verdict.PROVED, claim, conditions=proved[place]) if place in proved else judge(claim, explain=False)
        for place, claim in enumerate(claims)
    ]


def _proved(claims: Mapping[int, Claim]) -> Iterator[tuple[int, Conditions]]:
    sides = {id(side): side for claim in claims.values() for side in claim.expressions}
    nodes = list(e.walk(*sides.values()))
    sizes = _sizes(nodes)
    if not _can_be_shared(nodes, sizes):
        parts = {place: list(e.walk(*claim.expressions)) for place, claim in claims.items()}
        plain = {place: claims[place] for place, own in parts.items() if _can_be_shared(own, _sizes(own))}
        yield from _proved(plain) if 0 < len(plain) < len(claims) else ()
        return
    needs = {key: conditions(side) for key, side in sides.items()}
    witnesses = _Witnesses(nodes, sizes)
    # Only claims that are defined under the same conditions share a problem.
    groups: dict[Hashable, dict[int, Conditions]] = defaultdict(dict)
    for place, claim in claims.items():
        needed = tuple(dict.fromkeys(need for side in claim.expressions for need in needs[id(side)]))
        if not witnesses.exist_for(claim, needed):
            continue
        if all(isinstance(each, Relation) and each.operator == "=" for each in (claim.conclusion, *claim.premises)):
            unassumed = frozenset(need for need in needed if need not in claim.assumptions)
            groups[tuple(map(id, claim.assumptions)), unassumed][place] = needed
        elif proving.prove(claim):
            yield place, needed
    for group in groups.values():
        accepted = _accepted([claims[place] for place in group]) if len(group) > 1 else [False]
        for (place, needed), is_accepted in zip(group.items(), accepted, strict=True):
            if is_accepted or proving.prove(claims[place]):
                yield place, needed


def _can_be_shared(nodes: Sequence[Expr], sizes: Sequence[e.Dim]) -> bool:
    """Each name has one shape, and no claim assumes anything about a size or an exponent without saying so."""
    shapes: dict[str, e.Shape] = {}
    for node in nodes:
        if type(node) is e.Symbol:
            if shapes.setdefault(node.name, node.shape) != node.shape:
                return False
        elif type(node) is e.Entry:
            places = zip((node.row, node.col), node.base.shape, strict=True)
            if any(place and (place.index is None or place.index.size != size) for place, size in places):
                return False
        elif type(node) is e.Power:
            if exponent_kind(node.exponent) is Exponent.REAL and e.symbols(node.exponent):
                return False
        elif isinstance(node, _WITH_TACIT_CONDITIONS):
            return False
    return all(count > 0 for size in sizes for _, count in size.terms)


def _sizes(nodes: Sequence[Expr]) -> list[e.Dim]:
    of_shapes = (size for shape in dict.fromkeys(node.shape for node in nodes) for size in shape)
    of_indices = (node.index.size for node in nodes if isinstance(node, (e.Sum, e.Product)))
    return list(dict.fromkeys((*of_shapes, *of_indices, *(node.size for node in nodes if type(node) is e.Size))))


class _Witnesses:
    """Samples with a value for every symbol of every claim, at unequal sizes."""

    def __init__(self, nodes: Sequence[Expr], sizes: Sequence[e.Dim]) -> None:
        symbols = {node.name: node for node in nodes if type(node) is e.Symbol}.values()
        parts = (*symbols, *(e.Identity(size) for size in sizes if size != e.ONE))
        self._everything = Relation("=", e.Add((e.number(0), *map(e.Dot, parts, parts))), e.number(0))
        is_indexed = any(type(node) is e.Entry or (type(node) is e.Named and node.indices) for node in nodes)
        self._indices = None if is_indexed else ()
        # Identities are not tried at a solution of some equation, where much that is false holds too.
        self._points: dict[bool, list[Point]] = {False: [], True: []}
        self._truths: dict[Hashable, Truth] = {}

    def exist_for(self, claim: Claim, needed: Conditions) -> bool:
        points = self._points[bool(claim.premises)]
        point = next((point for point in reversed(points) if self._suits(point, claim)), None)
        for drawn in () if point else self._drawn(claim, needed):
            points.append(drawn)
            if self._suits(drawn, claim):
                point = drawn
                break
        return point is not None and self._truth(claim.conclusion, point) is not Truth.FAILS

    def _drawn(self, claim: Claim, needed: Conditions) -> Iterator[Point]:
        sampler = Sampler(Claim(self._everything, claim.assumptions + needed, claim.premises))
        for sizes in islice(sampler.sizes.distinct(), 1):
            yield from (sample.point for style in _STYLES if (sample := sampler.sample(sizes, style)))

    def _suits(self, point: Point, claim: Claim) -> bool:
        """The givens are met, and the conclusion has a value. Balls cannot show more of an equation than closeness."""
        with suppress(Undefined):
            for given in claim.givens:
                is_equation = isinstance(given, Relation) and given.operator == "="
                if self._truth(given, point) > (Truth.CLOSE if is_equation else Truth.HOLDS):
                    return False
            self._truth(claim.conclusion, point)
            return True
        return False

    def _truth(self, statement: Statement, point: Point) -> Truth:
        key = id(point), _identity(statement)
        if key not in self._truths:
            self._truths[key] = Test(statement, self._indices).at(point).truth
        return self._truths[key]


def _identity(statement: Statement) -> Hashable:
    """Equal for statements that are made of the very same sides, which is quicker to see than equality."""
    return statement.operator if isinstance(statement, Relation) else statement.kind, *map(id, statement.sides)


def _accepted(claims: Sequence[Claim]) -> list[bool]:
    """For equations under the same assumptions and conditions. A premise is supposed for its own claim alone."""
    stated = (each for claim in claims for each in (*claim.premises, claim.conclusion))
    equations = {_identity(each): each for each in stated if isinstance(each, Relation)}
    numbers = {key: number for number, key in enumerate(equations)}
    try:
        problem = SharedProblem(list(equations.values()), claims[0].assumptions, proving.BUDGET)
    except OutOfReachError:
        return [False] * len(claims)
    differences, unsupposing = cache(problem.differences), Rules(Checker(problem))

    def is_accepted(claim: Claim) -> bool:
        problem.algebra.budget = proving.BUDGET
        premises = [form for premise in claim.premises for form in differences(numbers[_identity(premise)])]
        goals = differences(numbers[_identity(claim.conclusion)])
        checker = Checker(problem, [over_one_denominator(problem.algebra, form)[0] for form in premises])
        goals = [goal for goal in goals if not checker.closes(goal, _as_multiple(goal, checker.supposed))]
        rules = Rules(Checker(problem, checker.supposed)) if premises and goals else unsupposing
        return all((moves := solve_directly(rules, goal)) is not None and checker.closes(goal, moves) for goal in goals)

    accepted = [False] * len(claims)
    for place, claim in enumerate(claims):
        with suppress(OutOfReachError):
            accepted[place] = is_accepted(claim)
    return accepted


def _as_multiple(goal: Form, supposed: Sequence[Form]) -> list[Move]:
    """Most steps of solving only move terms across, or divide by a number. They need no search."""
    for number, form in enumerate(supposed):
        if goal and goal.keys() == form.keys():
            term = next(iter(goal))
            return [Lemma([Use(~number, {}, constant(Fraction(goal[term]) / form[term]))])]
    return []
