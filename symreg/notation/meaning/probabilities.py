"""p(x, y) and p(x | y): one unknown positive function of all the variables, its sums, and their quotients."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import NamedTuple

from symreg import expr as ex
from symreg.expr import Expr, Look
from symreg.notation import tree
from symreg.notation.meaning.attempt import Attempt, Place, Term, scalar, span_of
from symreg.notation.meaning.calls import calls_in
from symreg.notation.meaning.cases import as_numbers
from symreg.notation.meaning.indices import bind, counted, place_of
from symreg.notation.meaning.integrals import bound_symbol, listed_values
from symreg.notation.meaning.references import whole
from symreg.notation.meaning.unknowns import SCALAR
from symreg.notation.names import Reference, key_of, keys_in, reference
from symreg.notation.printing import unicode
from symreg.notation.syntax import EMPTY, Node, ReadError, constant, is_name, names_in, nodes, with_args

_LETTERS = ("p", "P", "Pr", "q")
_CLASSES = ("C", "omega")  # in p(x | C₁), the subscript is the value
MAX_VARIABLES = 5
OF_A_LAW = "law"  # the style of the bracket of a q that is known to be a density
_UNUSED_PRIMES = 20  # keeps the variables of these sums apart from those of the author's
_ZERO, _ONE = tree.Number("0"), tree.Number("1")


class _Item(NamedTuple):
    variable: str
    look: Look
    value: Node
    subject: Node = EMPTY  # the y of y = 1


class _Parts(NamedTuple):
    """Of one probability, as it is written."""

    letter: str
    outcomes: list[_Item]
    conditions: list[_Item]
    parameters: tuple[Node, ...]
    indices: tuple[Node, ...]  # of its variables

    @property
    def items(self) -> list[_Item]:
        return self.outcomes + self.conditions


def _parts(attempt: Attempt, head: Node, group: Node) -> _Parts | None:
    """None unless each argument is a variable, or says what value one takes."""
    base, below = (head.args[0], head.args[1:]) if type(head) is tree.Sub else (head, ())
    if not is_name(base, *_LETTERS) or attempt.known.knows(base.text) or base.text in attempt.known.signatures:
        return None
    if not all(is_name(each, "theta", "phi", "w") for each in below):
        return None
    marks = [*(mark.replace("∪", ",") for mark in group.marks), *"," * len(group.args)][: len(group.args) - 1]
    stop = marks.index(";") + 1 if ";" in marks else len(group.args)
    count = min(marks.index("|") + 1 if "|" in marks else stop, stop)
    indices: list[Node] = []
    items = [_item(arg, indices) for arg in group.args[:stop]]
    found = [item for item in items if item]
    if len({item.variable for item in found}) < len(items) or "‖" in marks or "|" in marks[stop - 1 :]:
        return None
    return _Parts(base.text.lower()[0], found[:count], found[count:], (*below, *group.args[stop:]), tuple(indices))


def _item(node: Node, indices: list[Node]) -> _Item | None:
    is_event = type(node) is tree.Event and node.marks == ("=",)
    is_opposite = type(node) is tree.Sup and is_name(node.args[1], "c", "C")
    is_opposite |= type(node) is tree.Accent and node.text == "bar" and node.args[0].text.isupper()
    subject = node.args[0] if is_event or is_opposite else node
    name = reference(subject)
    if name is None or any(type(index) is not tree.Name for index in name.indices):
        return None
    if name.look.base in _CLASSES and type(subject) is tree.Sub and subject is node and len(node.args) == 2:
        return _Item(name.look.base, name.look._replace(sub=""), node.args[1], node.args[0])
    indices += [index for index in name.indices if index not in indices]
    variable = name.key.rstrip("′") + "".join(f"#{place}" for place in map(indices.index, name.indices) if place)
    if is_opposite:
        return _Item(variable, name.look, _ZERO, node)
    return _Item(variable, name.look, node.args[1], subject) if is_event else _Item(variable, name.look, node)


@dataclass
class _Variable:
    look: Look
    values: list[Node] = field(default_factory=list)  # as they are written
    is_event: bool = False  # its opposite is written, so it is 1 or 0
    model: Term | None = None  # of the shape of its values


@dataclass
class _Joint:
    """The probabilities of a claim that are of one law."""

    name: str
    parameters: tuple[Node, ...]
    variables: dict[str, _Variable] = field(default_factory=dict)

    def remedies(self) -> Iterator[str]:
        names = [unicode(ex.Symbol(key_of(each.look), look=each.look)) for each in self.variables.values()]
        pairs = list(combinations(names, 2))
        yield from (f"{a} and {b} are independent" for a, b in pairs)
        yield from (f"{a} and {b} are independent given {c}" for a, b in pairs for c in names if c not in (a, b))


def _joint(attempt: Attempt, own: _Parts) -> _Joint:
    """A list of parameters that is part of a longer one is taken to leave out those that do not matter."""
    written = [parts for head, group in calls_in(attempt.stated) if (parts := _parts(attempt, head, group))]
    written = [
        parts for parts in (*written, own) if (parts.letter, len(parts.indices)) == (own.letter, len(own.indices))
    ]

    variants = [(each.letter, tuple(each.outcomes), tuple(each.conditions), each.parameters) for each in written]

    def longest(parameters: tuple[Node, ...]) -> tuple[Node, ...]:
        if len({each[1:4] for each in variants}) > len({each[1:3] for each in variants}):
            return parameters  # p(x; a) stands beside p(x; b), so the parameters matter
        lists = [each.parameters for each in written if _is_within(parameters, each.parameters)]
        plain = [each for each in lists if all((name := reference(part)) and not name.indices for part in each)]
        return max(plain, key=len, default=parameters)

    def family(parts: _Parts) -> Hashable:
        return tuple(names_in(each)[:1] for each in longest(parts.parameters))

    key = own.letter, len(own.indices), family(own)
    if key not in attempt.operators.joints:
        joint = attempt.operators.joints[key] = _Joint(own.letter + "′" * len(attempt.operators.joints), ())
        item: _Item | None
        for item in (item for parts in written if family(parts) == family(own) for item in parts.items):
            variable = joint.variables.setdefault(item.variable, _Variable(item.look))
            variable.values.append(item.value)
            variable.is_event |= item.value is _ZERO
        for name in (name for said in attempt.known.randomness for name in said.given if not own.indices):
            if item := _item(name, []):
                joint.variables.setdefault(item.variable, _Variable(item.look, [name]))
    joint = attempt.operators.joints[key]
    if any(item.variable not in joint.variables for item in own.items):
        raise ReadError("the variables of these probabilities could not be told", own.items[0].value.span)
    joint.parameters = longest(own.parameters)
    return joint


def _is_within(short: tuple[Node, ...], long: tuple[Node, ...]) -> bool:
    return tuple(each for each in long if each in short) == short


Values = dict[str, Expr]
Weight = Callable[[Values], Expr]
Summer = Callable[[Values, Weight], Expr]  # the sum over one variable, given the values of the others


def probability(attempt: Attempt, node: Node, name: Reference) -> Term | None:
    if "∪" in node.marks:
        return attempt.term(_by_inclusion(node))
    own = _parts(attempt, node.args[0], with_args(node, *node.args[1:])) if not node.text else None
    signs = (is_name(head, "p") or group.marks or group.style == OF_A_LAW for head, group in calls_in(attempt.written))
    if own is None or (own.letter == "q" and not any(signs)):
        if (
            name.look.base in _LETTERS[:3]
            and name.key not in attempt.known.signatures
            and any(type(arg) in (tree.Event, tree.Opaque) for arg in node.args)
        ):
            raise ReadError(
                "a probability can be read only of variables, or of their being equal to a value", node.span
            )
        return None
    joint = _joint(attempt, own)
    if len(joint.variables) > MAX_VARIABLES:
        raise ReadError(f"probabilities of more than {MAX_VARIABLES} variables cannot be checked", node.span)
    _refuse_unclear(attempt, node, own, joint)
    with attempt.within(places=as_numbers(attempt, node)):
        terms = {item.variable: _value(attempt, joint.variables[item.variable], item) for item in own.items}
    extras = [attempt.term(each) for each in joint.parameters]
    extras += [counted(index, place) for index in own.indices if (place := place_of(attempt, index))]
    summers = {key: _summer(attempt, node, joint, key, terms.get(key)) for key in joint.variables}
    groups, given = _independence(attempt, node, joint)
    _doubt(attempt, node, joint)

    def summed(keys: Iterable[str], values: Values, weight: Weight) -> Expr:
        first, *rest = [*keys, ""]
        return summers[first](values, lambda more: summed(rest[:-1], more, weight)) if first else weight(values)

    def factor(tag: str, keys: list[str]) -> Weight:
        def weight(values: Values) -> Expr:
            args = (*(values[key] for key in keys), *(extra.expr for extra in extras))
            letters = " ".join(key_of(joint.variables[key].look) for key in keys)
            shapes, look = tuple(arg.shape for arg in args), Look(own.letter, sub=tag)
            function = ex.Function(f"{joint.name}#{tag}", look=look, parameters=shapes, is_positive=True, style=letters)
            return ex.Call(attempt.operators.one(function, node), args)

        return weight

    def conditional(tag: str, keys: list[str], others: list[str]) -> Weight:
        weight = factor(tag, [*others, *keys])
        return lambda values: ex.Div(weight(values), summed(keys, values, weight))

    def marginal(kept: list[_Item]) -> Expr:
        values = {item.variable: terms[item.variable].expr for item in kept}
        if not groups:
            return summed(
                (key for key in joint.variables if key not in values), values, factor("", list(joint.variables))
            )
        tied = [*given, *(key for group in groups for key in group)]
        rest = [key for key in joint.variables if key not in tied]
        parts = [factor("0", given)] * bool(given)
        needs_rest = any(key in values for key in rest)
        used = [group for group in groups if needs_rest or any(key in values for key in group)]
        parts += [conditional(str(groups.index(group) + 1), group, given) for group in used]
        parts += [conditional(str(len(groups) + 1), rest, tied)] * needs_rest
        keys = [*given, *(key for group in used for key in group), *(rest if needs_rest else ())]
        return summed(
            (key for key in keys if key not in values),
            values,
            lambda at: ex.Mul((ex.number(1), *(part(at) for part in parts))),
        )

    def make() -> Expr:
        args: list[Expr] = []
        separators: list[str] = []
        for place, item in enumerate(own.items):
            separators += ["|" if place == len(own.outcomes) else ","] * bool(place)
            if item.subject is not EMPTY or joint.variables[item.variable].is_event:
                args.append(ex.Named(item.variable, ex.number(0), look=item.look))
                separators.append("=")
            args.append(terms[item.variable].expr)
        shown = [extra.expr for each, extra in zip(joint_parameters, extras, strict=False) if each in own.parameters]
        separators += [";", *"," * len(shown)][: len(shown)]
        value = ex.Div(marginal(own.items), marginal(own.conditions))
        letter, marks = name.look.base, tuple(separators)
        return ex.Named(
            letter, value, (*args, *shown), look=Look(letter), separators=marks, style="law", span=span_of(node)
        )

    joint_parameters = joint.parameters
    return scalar(make)


def _refuse_unclear(attempt: Attempt, node: Node, own: _Parts, joint: _Joint) -> None:
    """The joint is taken as positive. What then holds with = or ≤ holds in the limit where it is 0, but < need not."""
    if attempt.reading and attempt.reading.operator in ("<", ">", "!=") and not attempt.is_given:
        raise ReadError("a strict inequality between probabilities cannot be checked", node.span)
    random = {key for key in joint.variables if key[0].isupper()} - set(_CLASSES)
    random |= {
        key
        for said in attempt.known.randomness
        for group in said.groups * (said.kind != "constant")
        for key in keys_in(*group)
    }
    for item in (item for item in own.items if item.subject is not EMPTY):
        if item.value is not item.subject and not random.isdisjoint(keys_in(item.value)):
            raise ReadError("an event can be read only if its right side is not random", item.value.span)
        listed, value = listed_values(attempt, item.subject), constant(item.value)
        if listed and value is not None and value not in listed:
            raise ReadError(f"{item.variable} is declared not to take this value", item.value.span)


def _by_inclusion(node: Node) -> Node:
    """P(A ∪ B) is P(A) + P(B) − P(A, B)."""
    if node.marks[0] != "∪" or node.marks[1:2] not in ((), ("|",)) or "∪" in node.marks[1:]:
        raise ReadError("a union can be read only of two events", node.span)
    head, first, second, *given = node.args
    alone = [replace(node, args=(head, each, *given), marks=node.marks[1:]) for each in (first, second)]
    both = replace(node, marks=(",", *node.marks[1:]))
    return tree.Group("paren", (tree.Add(args=(*alone, tree.Neg(args=(both,))), span=node.span),), node.span)


def _outcome(attempt: Attempt, node: Node) -> Term:
    """The A of P(A) is no matrix."""
    name = reference(node) if type(node) is tree.Name and node.text.isupper() else None
    is_event = name and name.key not in (*attempt.evidence.firm, *attempt.frame.places)
    return whole(attempt, node, name, SCALAR) if name and is_event else attempt.term(node)


def _value(attempt: Attempt, variable: _Variable, item: _Item) -> Term:
    term = _outcome(attempt, _ONE if variable.is_event and item.subject is EMPTY else item.value)
    variable.model = variable.model or term
    attempt.same_shape(term, variable.model)
    return term


def _summer(attempt: Attempt, node: Node, joint: _Joint, key: str, term: Term | None) -> Summer:
    """A variable is summed over as the author sums over it: by an index, by listing its values, or as a space."""
    variable = joint.variables[key]
    if listed := _listed(attempt, node, variable):
        if term:
            attempt.same_shape(term, scalar(lambda: ex.number(0)))
        return lambda values, weight: ex.Add(tuple(weight(values | {key: ex.number(each)}) for each in listed))
    totals = [
        part for part in attempt.stated if type(part) in (tree.Sum, tree.Integral) and part.args[1] in variable.values
    ]
    counting = [
        part for part in totals if type(part) is tree.Sum and (part.args[2] is not EMPTY or part.args[1].text in "ijkl")
    ]
    if counting:
        _, index, low, high = counting[0].args
        if (
            len({part.args[2:] for part in counting}) > 1
            or type(high) not in (tree.Name, tree.Empty)
            or low not in (EMPTY, _ZERO, _ONE)
        ):
            raise ReadError("it is not clear that this sum runs over all the values of its variable", counting[0].span)
        laws = (said for said in attempt.known.randomness if said.kind in ("normal", "summarised"))
        numbers = [value for each in variable.values if (value := constant(each)) is not None]
        if min(numbers, default=1) < (low != _ZERO) or any(
            key.partition("#")[0] in keys_in(*group) for said in laws for group in said.groups
        ):
            raise ReadError("it is not clear that this sum runs over all the values of its variable", counting[0].span)
        slot = bind(attempt, index, low, high)
        for other in attempt.slots:
            if other.name in [part.args[1].text for part in counting]:
                attempt.axes.tie(slot.count, other.count)
        slot.name += "′" * (1 + list(joint.variables).index(key))
        count = counted(index, Place(slot))
        return lambda values, weight: ex.Sum(slot.index, weight(values | {key: count.expr}))
    space = reference(totals[0].args[1]) if totals else None
    if variable.model is None and term is None:
        variable.model = (
            _outcome(attempt, variable.values[0])
            if not set(names_in(variable.values[0])) - keys_in(variable.values[0])
            else None
        )

    def summer(values: Values, weight: Weight) -> Expr:
        primes = _UNUSED_PRIMES + list(joint.variables).index(key)
        symbol = bound_symbol(space.key if space else key, variable.model or count_model, variable.look, primes).expr
        assert isinstance(symbol, ex.Symbol)
        return ex.Integral(weight(values | {key: symbol}), symbol, "space")

    count_model = scalar(lambda: ex.number(0))
    return summer


def _listed(attempt: Attempt, node: Node, variable: _Variable) -> list[int]:
    """The values of a variable, if there are known to be only two, or if the author seems to list them all."""
    name = tree.Name(key_of(variable.look))
    if declared := [0, 1] * variable.is_event or listed_values(attempt, name):
        return declared
    numbers = sorted(
        {int(value) for each in variable.values if (value := constant(each)) is not None and value.denominator == 1}
    )
    doubt = f"{name.text} could take only the values that are written: declare them, as in {name.text} in {{0, 1}}"
    is_all = len(numbers) > 1 and attempt.ask(("values", name.text), 2, node, doubt, is_cure=False)
    return numbers if is_all else []


def _independence(attempt: Attempt, node: Node, joint: _Joint) -> tuple[list[list[str]], list[str]]:
    """The groups of variables that are independent, and those that they are so given."""

    def variables(names: Iterable[Node]) -> list[str]:
        keys = {name.key for name in map(reference, names) if name}
        return [key for key in joint.variables if key.partition("#")[0] in keys]

    found = []
    is_spoken_of = joint.name[0] == "p" or not any(is_name(head, "p", "P") for head, _ in calls_in(attempt.stated))
    for said in attempt.known.randomness:
        groups, given = [each for each in map(variables, said.groups) if each], variables(said.given)
        flat = [key for group in (given, *groups) for key in group]
        if (
            said.kind in ("independent", "iid")
            and is_spoken_of
            and groups[1:]
            and len(given) == len(said.given)
            and len(set(flat)) == len(flat)
        ):
            found.append((groups, given))
            if said.kind == "iid":
                attempt.doubt("that these variables have one law could not be used", node)
        elif (
            said.kind not in ("random", "constant")
            and groups
            and (said.given or groups[1:] or said.kind != "independent")
        ):
            attempt.doubt("a part of what is said of these variables could not be used", node)
    if found[1:]:
        attempt.doubt("only one of the independences could be used at a time", node)
    return found[-1] if found else ([], [])


def _has_probability(attempt: Attempt, *sides: Node) -> bool:
    return any(_parts(attempt, *call) for call in calls_in(nodes(*attempt.known.bodies(*sides))))


def _doubt(attempt: Attempt, node: Node, joint: _Joint) -> None:
    """A counterexample counts only against a rule that should hold of every law."""
    is_given = any(_has_probability(attempt, *link[1:]) for link in attempt.known.assumptions)
    is_rule = all(_has_probability(attempt, side) or side == _ONE for side in attempt.sides)
    is_given |= any(key in attempt.known.definitions for key in joint.variables)
    if is_given or len(attempt.operators.joints) > 1 or joint.parameters or any("#" in key for key in joint.variables):
        attempt.doubt("how these probabilities depend on one another was not fully understood", node)
    elif attempt.reading and attempt.reading.operator not in ("=", "propto"):
        attempt.doubt("these could be probabilities or densities", node)
    elif not is_rule:
        attempt.doubt("this probability is defined nowhere", node)
