"""Which names of a claim are random, and what is known of their law.

If anything is declared random, all that is not made from it is constant. If nothing is, a name that also stands outside
every expectation is constant, and the rest are random.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

from symreg import expr as ex
from symreg.expr import Chance, Claim, Expectation, Expr
from symreg.notation.meaning.attempt import Attempt, Term
from symreg.notation.printing import unicode
from symreg.notation.syntax import EMPTY, ReadError

_USUALLY_CONSTANT = frozenset((*"abcwABCHMPSW", "alpha", "beta", "gamma", "theta", "lambda", "mu", "sigma", "Sigma"))
_USUALLY_RANDOM = frozenset((*"eyYuU", "epsilon"))
_MOST_REMEDIES = 6


def said_of_chance(attempt: Attempt) -> None:
    """Read the names that let items speak of, if the claim has an expectation."""
    for said in attempt.known.randomness if attempt.operators.has_moments else ():
        attempt.free = {}
        attempt.operators.said.append((said, [[attempt.term(name) for name in group] for group in said.groups]))


def settled(attempt: Attempt, claim: Claim) -> Claim:
    means = _means(*claim.expressions) if attempt.operators.has_moments else []
    if not means:
        attempt.operators.taken.append("")
        return claim
    chance = _structure(attempt)
    random = _with_consequences(attempt, claim, _random(attempt, claim, means, chance.random))
    chance = chance._replace(random=frozenset(random))
    _refuse_what_varies(attempt, claim, random)
    laws = {mean.law for mean in means if mean.style != "law"}
    is_one_law = len(laws | {mean.law for mean in means}) == 1 or (
        len(laws) == 1 and all(m.law or m.style for m in means)
    )

    def change(node: Expr) -> Expr:
        if not isinstance(node, Expectation):
            return node
        given = tuple(symbol for symbol in node.given if symbol.name in random)
        return replace(node, given=given, law="" if is_one_law else node.law, chance=chance)

    return claim.changed(lambda side: ex.transformed(side, change))


def _whole(node: Expr) -> tuple[str, bool] | None:
    """The symbol that `node` is, or is any one row of; and whether it is such a row."""
    node = ex.unfold(node)
    node = node.arg if isinstance(node, ex.Transpose) else node
    if isinstance(node, ex.Symbol | ex.Call):
        return (node.function if isinstance(node, ex.Call) else node).name, False
    match node:
        case ex.Entry(base=ex.Symbol(name=name) as base, row=ex.Position(index=ex.Index(size=size)), col=None):
            return (name, True) if size == base.shape.rows else None
    return None


def _structure(attempt: Attempt) -> Chance:
    """What the let items say. One that cannot be used leaves a doubt."""
    chance = Chance()
    rows_only: set[str] = set()
    for said, terms in attempt.operators.said:
        found = [[_whole(term.expr) for term in group] for group in terms]
        groups = tuple(frozenset(each[0] for each in group if each) for group in found)
        names, are_rows = frozenset[str]().union(*groups), all(each and each[1] for group in found for each in group)
        if said.kind == "constant":
            continue
        parts = (
            term.expr for group in terms for term in group if not isinstance(term.expr, ex.Named) or term.expr.indices
        )
        chance = chance._replace(
            random=chance.random | names | {n for p in parts if _is_entry(p) for n in ex.symbols(p)}
        )
        is_sample = are_rows and (said.kind == "iid" or len(names) == 1)
        if any(None in group for group in found) or said.given or (said.kind == "iid" and not is_sample):
            attempt.doubt("a part of what is said of the random names could not be used", EMPTY)
        if any(None in group for group in found) or said.given:
            continue
        if said.kind in ("iid", "independent") and is_sample:
            identical = chance.identical | ({names} if said.kind == "iid" else set())
            chance = chance._replace(samples=(*chance.samples, names), identical=identical)
        elif said.kind in ("iid", "independent") and sum(map(len, groups)) == len(names):
            chance = chance._replace(independent=(*chance.independent, groups))
        elif said.kind == "normal":
            chance = chance._replace(normal=chance.normal | names)
            rows_only |= names if are_rows else set()
        elif said.kind == "summarised":
            chance = chance._replace(summarised=chance.summarised | names)
    loose = rows_only.difference(*chance.samples)  # normal entries need not be jointly normal
    if loose:
        attempt.doubt(f"the entries of {min(loose)} are not said to be independent", EMPTY)
    return chance._replace(normal=chance.normal - loose, summarised=chance.summarised | loose)


def _is_entry(node: Expr) -> bool:
    return all(isinstance(part, ex.Entry | ex.Symbol | ex.Transpose) for part in ex.walk(ex.unfold(node)))


def _means(*roots: Expr) -> list[Expectation]:
    return [node for node in ex.walk(*roots) if isinstance(node, Expectation)]


def _operands(means: Sequence[Expectation]) -> set[str]:
    """The names whose own mean is taken."""
    found = {whole[0] for mean in means if (whole := _whole(mean.arg))}
    return found | ex.outside_expectations(*(mean.arg for mean in means if _is_entry(mean.arg)))


def _random(attempt: Attempt, claim: Claim, means: list[Expectation], declared: frozenset[str]) -> set[str]:
    operators, names = attempt.operators, ex.symbols(*claim.expressions)
    stated = [side for each in claim.givens if _means(*each.sides) for side in each.sides]
    conditions = _names(operators.conditions)
    # What every expectation is conditioned on is as good as constant.
    fixed = {name for name in conditions if all(name in ex.symbols(*m.given) for m in means if m.style != "law")}
    constants = _names(term for said, terms in operators.said if said.kind == "constant" for [term] in terms)
    sure = (_names(operators.averaged) | conditions | _operands(_means(*stated))) - fixed - constants
    if declared and attempt.known.is_closed:
        operators.taken.append("")
        return sure | declared
    if not stated and not all(map(_means, claim.conclusion.sides)):
        attempt.doubt("nothing is given of the law of these names", EMPTY)
    inside = (ex.symbols(*(mean.arg for mean in means)).keys() & names.keys()) - fixed - constants
    sides = (ex.transformed(side, _without_conditions) for side in (*claim.conclusion.sides, *stated))
    sure |= declared - fixed
    likely = {name for name in inside if name in _USUALLY_RANDOM or "_hat" in name} | (_operands(means) & inside)
    random = (inside - ex.outside_expectations(*sides)) | sure
    if not attempt.known.is_closed:
        random |= likely - _USUALLY_CONSTANT
    match attempt.answers.get("constants"):
        case 1:
            random -= {name for name in inside - sure if _is_usually_constant(names[name])}
        case 2:
            random &= sure | likely
    if not random and not inside <= _USUALLY_CONSTANT:
        raise ReadError("nothing under this expectation seems to be random: declare what is")
    lists = {"random": random, "constant": inside - random}
    said = {kind: ", ".join(unicode(names[name]) for name in names if name in part) for kind, part in lists.items()}
    operators.taken.append(
        "taking " + " and ".join(f"{part} as {kind}" for kind, part in said.items() if part) if inside else ""
    )
    return random


def _names(terms: Iterable[Term]) -> set[str]:
    return set(ex.symbols(*(term.expr for term in terms)))


def _is_usually_constant(symbol: ex.Symbol) -> bool:
    return "_hat" not in symbol.name and (
        symbol.name.split("_")[0] in _USUALLY_CONSTANT or isinstance(symbol, ex.Function)
    )


def _without_conditions(node: Expr) -> Expr:
    return replace(node, given=()) if isinstance(node, Expectation) and node.given else node


def _with_consequences(attempt: Attempt, claim: Claim, random: set[str]) -> set[str]:
    """An equation with one random name would make that constant, so what it is equal to is random too."""
    equations = [each for each in claim.givens if isinstance(each, ex.Relation) and each.operator == "="]
    for equation in equations * 2:
        sides = [ex.outside_expectations(side) for side in equation.sides]
        names = sides[0] | sides[1]
        if len(names & random) != 1 or len(names) == 1:
            continue
        alone = [
            side for side, part in zip(sides, equation.sides, strict=True) if _is_entry(part) and not side & random
        ]
        others = alone[0] if alone else (names - random - _USUALLY_CONSTANT) or names - random
        random |= others
        if not alone:
            attempt.doubt(
                f"an equation ties {', '.join(sorted(others))} to a random name: declare what is random", EMPTY
            )
    return random


def _refuse_what_varies(attempt: Attempt, claim: Claim, random: set[str]) -> None:
    """The kernel differentiates first, with the law held fixed. So no law may depend on a derivative's variable."""
    if not random.isdisjoint(ex.outside_expectations(*(term.expr for term in attempt.operators.captured))):
        raise ReadError("a random argument of a function that has an expectation in it cannot be checked")
    tied = set(ex.symbols(*(side for each in claim.givens if _means(*each.sides) for side in each.sides))) | random
    for node in ex.walk(*claim.expressions):
        if isinstance(node, ex.Derivative | ex.At) and _means(node.body):
            names = ex.symbols(node.variable if isinstance(node, ex.Derivative) else node.value)
            for name in sorted(tied & names.keys()):
                if name in random or _moves_a_law(claim, name):
                    raise ReadError(
                        f"the law under this derivative may change with {name}, which cannot be checked", node.span
                    )


def _moves_a_law(claim: Claim, name: str) -> bool:
    """Whether a given says what a mean is in terms of this name, as E[x] = θ does and E[x(y − θx)] = 0 does not."""
    return any(name in ex.outside_expectations(*each.sides) for each in claim.givens if _means(*each.sides))


def remedies(attempt: Attempt, claims: Sequence[Claim]) -> tuple[str, ...]:
    """The independences that could be assumed, as let items."""
    found: list[str] = []
    for joint in attempt.operators.joints.values():
        found += joint.remedies()
    if attempt.operators.has_moments:
        means = _means(*claims[0].conclusion.sides)
        symbols = ex.symbols(*claims[0].conclusion.sides)
        random = [s for name, s in symbols.items() if means and name in means[0].chance.random and type(s) is ex.Symbol]
        found += [f"{unicode(a)} and {unicode(b)} are independent" for a, b in combinations(random, 2)]
        rows = (node for node in ex.walk(*means) if isinstance(node, ex.Entry) and node.base in random and _whole(node))
        found += [f"{unicode(node.base)}_i are independent" for node in rows]
    return tuple(dict.fromkeys(found))[:_MOST_REMEDIES]
