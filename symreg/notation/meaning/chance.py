"""Which names of a claim are random, and what is known of their law.

If anything is declared random, all that is not made from it is constant. If nothing is, a name that also stands outside
every expectation is constant, and the rest are random.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

from symreg import expr as ex
from symreg.expr import ONE, Chance, Claim, Expectation, Expr
from symreg.notation.meaning.attempt import Attempt, Term
from symreg.notation.meaning.dependence import refuse_averaged_steps
from symreg.notation.meaning.moments import PARAMETERS
from symreg.notation.printing import unicode
from symreg.notation.syntax import EMPTY, ReadError

_USUALLY_CONSTANT = frozenset((*"abcwABCHMPSW", "alpha", "beta", "gamma", "theta", "lambda", "mu", "sigma", "Sigma"))
USUALLY_RANDOM = frozenset((*"eyYuU", "epsilon"))
_USUALLY_MOMENT = re.compile(r"(?:mu|m|sigma|Sigma|rho)(?:_|$)|.*_bar")
_MOST_REMEDIES = 6


def said_of_chance(attempt: Attempt) -> None:
    """Read the names that let items speak of, if the claim has an expectation."""
    for said in attempt.known.randomness if attempt.operators.has_moments else ():
        attempt.free = {}
        attempt.operators.said.append((said, [[attempt.term(name) for name in group] for group in said.groups]))


def settled(attempt: Attempt, claim: Claim) -> Claim:
    if attempt.operators.has_moments or attempt.operators.has_integrals:
        refuse_averaged_steps(claim)
    means = _means(*claim.expressions) if attempt.operators.has_moments else []
    if not means:
        attempt.operators.taken.append("")
        return claim
    chance = _structure(attempt, claim)
    random = _with_consequences(attempt, claim, _random(attempt, claim, means, chance))
    chance = chance._replace(random=frozenset(random))
    _refuse_what_varies(attempt, claim, random)
    is_one_law = _is_one_law(claim, means, chance)
    if attempt.operators.averaged and any(symbol.name in random for mean in means for symbol in mean.given):
        attempt.doubt("a subscript was taken to hold the other random names fixed", EMPTY)

    def change(node: Expr) -> Expr:
        if not isinstance(node, Expectation):
            return node
        given = tuple(symbol for symbol in node.given if symbol.name in random)
        return replace(node, given=given, law="" if is_one_law else node.law, chance=chance)

    return claim.changed(lambda side: ex.transformed(side, change))


def _is_one_law(claim: Claim, means: list[Expectation], chance: Chance) -> bool:
    """Let items speak of one law. It may be that of a subscript, unless they name it themselves."""
    for given in claim.givens:
        random = ex.outside_expectations(*given.sides) & chance.random
        if random and any(mean.style == "law" for mean in _means(*given.sides)):
            raise ReadError(f"a law whose parameter {min(random)} is random cannot be checked")
    laws = {mean.law for mean in means if mean.style != "law"}
    is_named = any(mean.style == "law" for mean in means)
    is_parameter = all(law.partition("#")[0] in ("", *PARAMETERS) for law in laws)
    if len(laws) <= 1 and (is_parameter or not is_named):
        return True
    if is_named or chance != Chance(random=chance.random):
        raise ReadError("it is not clear which of these laws the let items speak of")
    return False


def _whole(node: Expr) -> tuple[str, bool] | None:
    """The symbol that `node` is, or is any one row of; and whether it is such a row."""
    node = ex.unfold(node)
    node = node.arg if isinstance(node, ex.Transpose) else node
    if isinstance(node, ex.Symbol | ex.Call):
        return (node.function if isinstance(node, ex.Call) else node).name, False
    match node:
        case ex.Entry(base=ex.Symbol(name=name) as base, row=ex.Position(ex.Index(size=size), 0), col=None):
            return (name, True) if size == base.shape.rows else None
    return None


def _structure(attempt: Attempt, claim: Claim) -> Chance:
    """What the let items say. One that cannot be used leaves a doubt."""
    chance = Chance()
    rows_only: set[str] = set()
    sampled: set[str] = set()
    for said, terms in sorted(attempt.operators.said, key=lambda each: len(each[1]) > 1):
        found = [[_whole(term.expr) for term in group] for group in terms]
        groups = tuple(frozenset(each[0] for each in group if each) for group in found)
        names, are_rows = frozenset[str]().union(*groups), all(each and each[1] for group in found for each in group)
        if said.kind == "constant":
            continue
        chance = chance._replace(
            random=chance.random | names | {n for group in terms for term in group for n in _random_in(term.expr)}
        )
        # Whether "xᵢ and yᵢ are iid" makes them alike or not, the pairs are.
        is_sample = are_rows and (said.kind == "iid" or len(groups) == 1)
        # That xᵢ is independent of yᵢ says nothing of yⱼ, unless the rows are independent too.
        rows = {each[0] for group in found for each in group if each and each[1]}
        is_apart = sum(map(len, groups)) == len(names) and rows <= sampled
        is_lost = any(None in group for group in found) or bool(said.given)
        is_lost |= any(_has_other_calls(claim, term.expr) for group in terms for term in group)
        is_partial = (said.kind == "iid" and (not is_sample or len(groups) > 1)) or (
            said.kind == "independent" and not is_sample and not is_apart
        )
        if is_lost or is_partial:
            attempt.doubt("a part of what is said of the random names could not be used", EMPTY)
        if is_lost:
            continue
        if said.kind in ("iid", "independent") and is_sample:
            sampled |= names
            identical = chance.identical | ({names} if said.kind == "iid" else set())
            chance = chance._replace(samples=(*chance.samples, names), identical=identical)
        elif said.kind in ("iid", "independent") and is_apart:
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


def _has_other_calls(claim: Claim, node: Expr) -> bool:
    """What is said of f(x) is not said of f(u)."""
    own = ex.unfold(node)
    calls = (ex.unfold(part) for part in ex.walk(*claim.expressions) if isinstance(part, ex.Call))
    return isinstance(own, ex.Call) and any(
        isinstance(call, ex.Call) and call.function == own.function and call != own for call in calls
    )


def _random_in(node: Expr) -> set[str]:
    """What must be random for `node` to be. Of a definition, that is left until the rest is known."""
    is_defined = isinstance(node, ex.Named) and not node.indices
    return set(ex.symbols(node)) if not is_defined and _is_entry(node) else set()


def _is_entry(node: Expr) -> bool:
    return all(isinstance(part, ex.Entry | ex.Symbol | ex.Transpose) for part in ex.walk(ex.unfold(node)))


def _means(*roots: Expr) -> list[Expectation]:
    return [node for node in ex.walk(*roots) if isinstance(node, Expectation)]


def _operands(means: Sequence[Expectation]) -> set[str]:
    """The names whose own mean is taken."""
    found = {whole[0] for mean in means if (whole := _whole(mean.arg))}
    return found | ex.outside_expectations(*(mean.arg for mean in means if _is_entry(mean.arg)))


def _random(attempt: Attempt, claim: Claim, means: list[Expectation], chance: Chance) -> set[str]:
    operators, names = attempt.operators, ex.symbols(*claim.expressions)
    declared = _with_sources(attempt, chance.random)
    stated = [side for each in claim.givens if _means(*each.sides) for side in each.sides]
    conditions = _names(operators.conditions)
    # What every expectation is conditioned on is as good as constant.
    fixed = {name for name in conditions if all(name in ex.symbols(*m.given) for m in means if m.style != "law")}
    if fixed and (chance != Chance(random=chance.random) or any(mean.style == "law" for mean in means)):
        # What is said without the condition may fail under it. Only a design matrix is fixed by custom.
        designs = {name for name in fixed - declared if ONE not in names.get(name, ex.Symbol(name)).shape}
        if fixed - designs:
            attempt.doubt(f"whether the let items hold given {min(fixed - designs)} is not said", EMPTY)
        fixed = designs
    constants = _names(term for said, terms in operators.said if said.kind == "constant" for [term] in terms)
    sure = (_names(operators.averaged) | conditions | _operands(_means(*stated))) - fixed - constants
    if declared and attempt.known.knows_what_is_random:
        operators.taken.append(f"taking {', '.join(sorted(fixed - declared))} as constant" * bool(fixed - declared))
        averaged = ex.outside_expectations(*(mean.arg for mean in _means(*stated))) - ex.outside_expectations(*stated)
        return (
            sure | declared | {name for name in averaged - fixed - constants if not _is_usually_constant(names[name])}
        )
    if not stated and not all(map(_means, claim.conclusion.sides)):
        attempt.doubt("nothing is given of the law of these names", EMPTY)
    moments = (names[name] for name in names if name not in ex.symbols(*stated) and _USUALLY_MOMENT.match(name))
    shown = ex.outside_expectations(*claim.conclusion.sides) if attempt.known.is_closed else set()
    for symbol in (each for each in moments if each.name not in shown):
        attempt.doubt(f"{unicode(symbol)} could stand for a mean or a variance, but nothing says so", EMPTY)
    inside = (ex.symbols(*(mean.arg for mean in means)).keys() & names.keys()) - fixed - constants
    sides = (ex.transformed(side, _without_conditions) for side in (*claim.conclusion.sides, *stated))
    sure |= declared - fixed
    likely = {name for name in inside if name in USUALLY_RANDOM or "_hat" in name} | (_operands(means) & inside)
    outside = ex.outside_expectations(*sides)
    random = (inside - outside) | sure
    likely -= outside & {"u", "U"} if random else set()  # the u of Var(uᵀx) = uᵀΣu is a direction, and no noise
    if not attempt.known.is_closed:
        random |= likely - _USUALLY_CONSTANT
    if stated:  # beside noise whose moments are given, a design matrix is fixed by custom
        random -= {name for name in inside - sure if ONE not in names[name].shape}
    usual = set(random)
    if not (declared or stated):  # nobody takes the mean of a constant, unless the text has said what else is random
        sure |= random & {whole[0] for mean in means if (whole := _whole(mean.arg))}
    match attempt.answers.get("constants"):
        case 1:
            random -= {name for name in inside - sure if _is_usually_constant(names[name])}
        case 2:
            random &= sure | likely
    if any(_is_stilled(operand, usual, random) for operand in _spreading(claim)):
        raise ReadError("a variance would be taken of what does not vary: declare what is random")
    if not random and (usual or not inside <= _USUALLY_CONSTANT):
        raise ReadError("nothing under this expectation seems to be random: declare what is")
    lists = {"random": random, "constant": inside - random}
    said = {kind: ", ".join(unicode(names[name]) for name in names if name in part) for kind, part in lists.items()}
    operators.taken.append(
        "taking " + " and ".join(f"{part} as {kind}" for kind, part in said.items() if part) if inside else ""
    )
    return random


def _spreading(claim: Claim) -> list[Expr]:
    """The operands of each variance and covariance."""
    named = (node for node in ex.walk(*claim.conclusion.sides) if isinstance(node, ex.Named))
    return [operand for node in named if node.name in ("Var", "Cov", "Corr") for operand in node.args]


def _is_stilled(operand: Expr, usual: set[str], random: set[str]) -> bool:
    """With fewer random names its term would vanish, and any slip in it. Only a design matrix is fixed by custom."""
    names = ex.symbols(operand)
    varying = [names[name] for name in usual & names.keys() if ONE in names[name].shape]
    return random.isdisjoint(names) and not all(map(_is_usually_constant, varying))


def _with_sources(attempt: Attempt, declared: frozenset[str]) -> set[str]:
    """A defined name that is said to be random is made from something that is."""
    random = set(declared)
    for said, terms in attempt.operators.said:
        for term in (term for group in terms for term in group if said.kind != "constant"):
            if random.isdisjoint(parts := ex.outside_expectations(term.expr)):
                random |= parts - _USUALLY_CONSTANT or parts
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
        if not names & random or names <= random:
            continue
        alone = [
            side for side, part in zip(sides, equation.sides, strict=True) if _is_entry(part) and not side & random
        ]
        others = alone[0] if alone else names - random - _USUALLY_CONSTANT
        others = others or (names - random if len(names & random) == 1 else set())
        random |= others
        if others and not alone:
            attempt.doubt(
                f"an equation ties {', '.join(sorted(others))} to a random name: declare what is random", EMPTY
            )
    return random


def _refuse_what_varies(attempt: Attempt, claim: Claim, random: set[str]) -> None:
    """The kernel differentiates first, with the law held fixed. So no law may depend on a derivative's variable."""
    if not random.isdisjoint(ex.outside_expectations(*(term.expr for term in attempt.operators.captured))):
        raise ReadError("a random argument of a function that has an expectation in it cannot be checked")
    for node in ex.walk(*claim.expressions):
        if isinstance(node, ex.Derivative | ex.At) and _means(node.body):
            names = ex.symbols(node.variable if isinstance(node, ex.Derivative) else node.value)
            for name in sorted(names):
                if name in random or _moves_a_law(claim, name):
                    raise ReadError(
                        f"the law under this derivative may change with {name}, which cannot be checked", node.span
                    )


def _moves_a_law(claim: Claim, name: str) -> bool:
    """Whether a given says what a mean is in terms of this name, as E[x] = θ does and E[x(y − θx)] = 0 does not."""
    givens = (each for each in claim.givens if _means(*each.sides) and not _is_stationary(each))
    return any(name in ex.outside_expectations(*each.sides) for each in givens)


def _is_stationary(given: ex.Statement) -> bool:
    return isinstance(given.sides[0], ex.Derivative) and not ex.symbols(given.sides[-1])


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
