"""Functions that have no definition. What is claimed of one must hold for every smooth function."""

from symreg import expr as ex
from symreg.expr import ONE, Expr, Look, Position
from symreg.notation import tree
from symreg.notation.knowledge import Definition, Signature
from symreg.notation.meaning.attempt import Attempt, Term, scalar, span_of
from symreg.notation.meaning.calls import calls_in
from symreg.notation.meaning.dependence import parameters_in_scripts
from symreg.notation.meaning.indices import counted, place_of
from symreg.notation.meaning.unknowns import declared_axes
from symreg.notation.names import Reference, keys_in, reference
from symreg.notation.sizes import UNIT, Axis
from symreg.notation.syntax import EMPTY, Node, ReadError, core_of, nodes

_NUMBER, _ENTRYWISE, _VECTOR = "a number", "applied to each entry", "a vector"
_ARBITRARY = frozenset((*"fghkK", "phi", "psi"))  # letters for which "any function" is what is usually meant
MAX_PRIMES = 4


def introduce(attempt: Attempt, name: Reference) -> None:
    """A declared function that stands without arguments has those of its first plain call."""
    signature = attempt.known.signatures.get(name.key)
    if signature is None or name.key in (
        *attempt.operators.functions,
        *attempt.known.definitions,
        *attempt.frame.params,
    ):
        return
    written = (group.args for head, group in calls_in(attempt.written) if keys_in(head) == {name.key})
    variables = (
        part.args[1:2] for part in attempt.written if type(part) is tree.Derivative and part.args[1] is not EMPTY
    )
    stems = (tuple(core_of(each) for each in args) for args in variables)
    for args in (*written, *stems):
        if len(args) == len(signature.parameters) and all(type(arg) in (tree.Name, tree.Accent) for arg in args):
            attempt.operators.functions[name.key] = Definition(tree.Name(name.key), name, args, EMPTY)
            return


def without_arguments(attempt: Attempt, node: Node, name: Reference) -> Term | None:
    if name.key not in attempt.known.signatures or name.key in (*attempt.known.definitions, *attempt.frame.params):
        return None
    introduce(attempt, name)
    if name.key not in attempt.operators.functions:
        raise ReadError(f"the function {name.key} stands without its arguments", node.span)
    return attempt.term(tree.Apply(args=(node, *attempt.operators.functions[name.key].params), span=node.span))


def call(attempt: Attempt, node: Node, name: Reference) -> Term:
    known, primes = attempt.known, len(node.text)
    signature = known.signatures.get(name.key)
    if known.knows(name.key) or name.key in known.functions or primes > MAX_PRIMES:
        raise ReadError(f"{name.key} is used as a function, but is defined as none", node.span)
    args = [attempt.term(arg) for arg in node.args[1:]]
    places = [place_of(attempt, index) for index in name.indices]
    labels = [counted(index, place) for index, place in zip(name.indices, places, strict=True) if place]
    if labels and signature and signature.result.is_wide:
        raise ReadError(f"write an entry of {name.key} after its arguments, as in {name.key}(x)_i", node.span)
    labels += map(attempt.term, parameters_in_scripts(attempt, node.args[0]))
    kind = _kind(attempt, node, name, args, signature)
    if primes and (len(args) > 1 or not (kind == _ENTRYWISE or args[0].is_scalar)):
        raise ReadError("a prime needs a function of one number", node.span)
    marks = "".join(() if signature else node.marks) or "," * (len(args) - 1)
    key = f"{name.key}({marks}){'[]' * len(labels)}"  # which no symbol is called
    inputs = [scalar(lambda: ex.number(0))] if kind == _ENTRYWISE else args
    *wanted, result = attempt.operators.shapes.setdefault(key, _shapes(attempt, node, inputs, kind, signature))
    if len(inputs) != len(wanted):
        raise ReadError(f"{name.key} is called with different numbers of arguments", node.span)
    for arg, model in zip(inputs, wanted, strict=True):
        attempt.same_shape(arg, model)
    attempt.uses.append(name.key)
    _doubt(attempt, node, name, signature)
    shape = args[0] if kind == _ENTRYWISE else result
    slots = [
        None if axis is UNIT else attempt.slot(attempt.unused_index(letter) + "′", axis)
        for letter, axis in zip("ij", (shape.rows, shape.cols), strict=True)
    ]

    def make() -> Expr:
        row, col = (slot.index if slot else None for slot in slots)
        values = [arg.expr for arg in args]
        extras = [label.expr for label in labels]
        if kind == _ENTRYWISE:
            values = [ex.Entry(values[0], row and Position(row), col and Position(col))]
        else:
            extras += [ex.Entry(ex.Identity(index.size), None, Position(index)) for index in (row, col) if index]
        parameters = (*(each.shape for each in wanted), *(extra.shape for extra in extras))
        function = ex.Function(
            key, look=name.look, parameters=parameters, is_positive=bool(signature and signature.is_positive)
        )
        attempt.operators.one(function, node)
        value = _slope(function, values, extras, primes) if primes else ex.Call(function, (*values, *extras))
        value = ex.Build(row, col, value) if row or col else value
        look, shown = name.look._replace(sup=name.look.sup + "′" * primes), tuple(arg.expr for arg in args)
        indices = tuple(
            Position(place.slot.index if place.slot else None, place.shift - (not place.slot))
            for place in places
            if place
        )
        return ex.Named(name.key + node.text, value, shown, indices, look, node.marks, span=span_of(node))

    return shape.like(make)


def _slope(function: ex.Function, values: list[Expr], extras: list[Expr], order: int) -> Expr:
    variable = ex.Symbol("t#", look=Look("t"))
    value: Expr = ex.Call(function, (variable, *extras))
    for _ in range(order):
        value = ex.Derivative(value, variable, style="d")
    return ex.At(value, variable, values[0])


def _kind(attempt: Attempt, node: Node, name: Reference, args: list[Term], signature: Signature | None) -> str:
    if signature:
        if len(args) != len(signature.parameters):
            raise ReadError(f"{name.key} is declared with {len(signature.parameters)} parameters", node.span)
        is_of_numbers = len(args) == 1 and not (signature.parameters[0].is_wide or signature.result.is_wide)
        return _ENTRYWISE if is_of_numbers and not args[0].is_scalar else _NUMBER
    kinds = [_NUMBER] if name.look.font not in ("bold", "vec") else []
    kinds += [_VECTOR] * attempt.has_matrices + [_ENTRYWISE] * (len(args) == 1 and not args[0].is_scalar)
    is_primed = any(
        type(head) is tree.Prime and core_of(head) == core_of(node.args[0]) for head, _ in calls_in(attempt.written)
    )
    usual = _ENTRYWISE if is_primed else _VECTOR if name.look.base in ("phi", "Phi", "psi", "T") else _NUMBER
    kinds = sorted(kinds or [_VECTOR], key=lambda kind: kind != usual)
    doubt = f"{name.key} could be {' or '.join(kinds)}: declare it, as in {name.key}: R^n -> R"
    return kinds[attempt.ask(("function", name.key, len(kinds)), len(kinds), node, doubt)]


def _shapes(attempt: Attempt, node: Node, inputs: list[Term], kind: str, signature: Signature | None) -> list[Term]:
    """A term of the shape of each parameter, and one of that of the value."""

    def of(rows: Axis, cols: Axis) -> Term:
        return Term(rows, cols, lambda: ex.number(0))

    if signature:
        return [of(*declared_axes(attempt, shape)) for shape in (*signature.parameters, signature.result)]
    return [*inputs, of(attempt.axes.fresh() if kind == _VECTOR else attempt.axes.of(ONE), UNIT)]


def _is_chain_rule(attempt: Attempt, name: Reference) -> bool:
    """Whoever differentiates g(…) and writes g′ for its slope has not put in a particular g."""
    is_primed = any(type(head) is tree.Prime and name.key in keys_in(head) for head, _ in calls_in(attempt.written))
    return is_primed and any(type(part) is tree.Derivative and name.key in keys_in(part) for part in attempt.written)


def _doubt(attempt: Attempt, node: Node, name: Reference, signature: Signature | None) -> None:
    """A claim that is false of some function says nothing against its author, unless any function is meant."""
    known = attempt.known
    if any(name.key in known.mentions(*link[1:]) for link in known.assumptions):
        attempt.doubt(f"what is given of {name.key} was used only at the arguments that it names", node)
    if signature and (known.is_closed or _is_chain_rule(attempt, name)):
        return
    sides = [side for side in attempt.sides if name.key in known.mentions(side)]
    is_arbitrary = name.look.base in _ARBITRARY and not (name.look.sub or name.look.accent) and known.is_closed
    if not is_arbitrary or len(sides) < 2 or not any(reference(part) for part in nodes(*node.args[1:])):
        attempt.doubt(f"{name.key} is used as a function, but is defined nowhere", node)
