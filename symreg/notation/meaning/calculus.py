"""Derivatives: by what, of how much, at which point, and in which layout."""

from dataclasses import replace

from symreg.expr import (
    FUNCTIONS,
    Apply,
    At,
    Block,
    Derivative,
    Div,
    Dot,
    Entry,
    Expr,
    Identity,
    Index,
    Kron,
    Look,
    Mul,
    Named,
    Position,
    Shape,
    Sum,
    Symbol,
    Transpose,
    filled,
    number,
    variable_symbol,
)
from symreg.notation import tree
from symreg.notation.knowledge import name_in
from symreg.notation.meaning import undefined
from symreg.notation.meaning.applications import arguments
from symreg.notation.meaning.arithmetic import inverse, transposed
from symreg.notation.meaning.attempt import Attempt, Term, span_of
from symreg.notation.meaning.calls import definition_of, is_data, merge_calls
from symreg.notation.meaning.references import whole
from symreg.notation.meaning.resolving import resolved
from symreg.notation.meaning.ties import tied
from symreg.notation.meaning.variables import is_compound, iterate_for, with_name_for
from symreg.notation.names import Reference, parameter, reference
from symreg.notation.sizes import UNIT
from symreg.notation.syntax import (
    EMPTY,
    Node,
    ReadError,
    constant,
    cover,
    nodes,
    product,
    replaced,
    transposed_part,
    unwrapped,
    with_args,
)

_USUAL_VARIABLES = ("w", "theta", "beta", "W", "Theta", "x")
_CONSTANTS = frozenset("abcC")
_RESULTS = frozenset("refghpqszuvEFJLRZ")  # letters that usually name something computed from the unknown


def derivative(attempt: Attempt, node: Node) -> Term:
    shorter = _shorter_reach(attempt, node) if node.style == "operator" else None
    if shorter:
        return attempt.term(shorter)
    body = node.args[0]
    if body is EMPTY:
        raise ReadError("this derivative has nothing to act on", node.span)
    if len(node.args) == 2 and is_compound(unwrapped(node.args[1])):
        return _by_formula(attempt, node, unwrapped(node.args[1]))
    call = _call_in(attempt, body)
    variables = [_implied(attempt, node, call) if each is EMPTY else unwrapped(each) for each in node.args[1:]]
    variables[1:] = [transposed_part(each) or each for each in variables[1:]]
    if len(variables) == 2:
        variables[0] = transposed_part(variables[0]) or variables[0]
    point = _point(attempt, node, call, variables[0]) if call else None
    if not (call or attempt.known.is_closed):
        variables = [iterate_for(attempt, body, each) for each in variables]
    if point:
        body, bound = point
        with attempt.within(params=bound):
            return _taken(attempt, node, body, variables)
    return _taken(attempt, node, body, variables)


def _by_formula(attempt: Attempt, node: Node, variable: Node) -> Term:
    name = tree.Name("u" + "′" * (2 + len(attempt.varying)), span=variable.span)
    body = with_name_for(attempt, node.args[0], variable, name)
    with attempt.within(params={name.text: attempt.term(variable)}):
        return _taken(attempt, node, body, [name])


def _call_in(attempt: Attempt, body: Node) -> Node | None:
    """The f(x) or bare f that is differentiated, if that is all."""
    body = unwrapped(body)
    if type(body) is tree.Product:
        parts, _ = merge_calls(attempt, body)
        body = parts[0] if len(parts) == 1 else body
    if type(body) is tree.Derivative and body.args[1] is EMPTY:
        return _call_in(attempt, body.args[0])
    head = body.args[0] if type(body) is tree.Apply and not body.text else body
    name = reference(head, attempt.frame.places)
    if name and head is body:
        undefined.introduce(attempt, name)
    if definition_of(attempt, name) is None:
        return None
    return body if head is not body else tree.Apply(args=(head,), span=head.span)


def _shorter_reach(attempt: Attempt, node: Node) -> Node | None:
    """∇f(x)ᵀv is (∇f(x))ᵀv, though an operator otherwise takes the whole product after it."""
    body = node.args[0]
    parts, signs = merge_calls(attempt, body) if type(body) is tree.Product else ([body], "")
    first = operand = parts[0]
    while transposed_part(operand) or (type(operand) is tree.Sup and constant(operand.args[1]) == -1):
        operand = operand.args[0]
    is_call = type(operand) is not tree.Group and _call_in(attempt, operand) is not None
    is_function = is_call and (type(operand) is tree.Apply or node.args[1] is EMPTY)
    if operand is not first and not is_function:
        return None
    if operand is first and (len(parts) == 1 or not (is_call or type(first) in (tree.Group, tree.Norm))):
        return None
    is_usual = is_function and (node.args[1] is EMPTY or (node.text == "nabla" and attempt.term(operand).is_scalar))
    doubt = "this derivative could act on the next factor or on the whole product: add brackets"
    if attempt.ask(("reach", node.span), 2, node, doubt) == is_usual:
        return None
    short = tree.Derivative(node.text, (operand, *node.args[1:]), cover(node, operand))
    shortened = product([replaced(first, operand, short), *parts[1:]], signs)
    return replace(shortened, style=body.style) if len(parts) > 1 else shortened


def _implied(attempt: Attempt, node: Node, call: Node | None) -> Node:
    """What a bare ∇ differentiates by."""
    known = attempt.known
    definition = call and definition_of(attempt, reference(call.args[0], attempt.frame.places))
    if definition and definition.params and _has_one_unknown(definition.params):
        return definition.params[0]
    keys = known.mentions(node.args[0])
    named = [each for part in nodes(*attempt.sides) if type(part) is tree.Derivative for each in part.args[1:]]
    if call and len(call.args) == 2:
        named.append(call.args[1])
    stated = [each for each in (*named, known.variable or EMPTY) if reference(each)]
    usual = [tree.Name(key) for key in _USUAL_VARIABLES if key in keys]
    lone = [tree.Name(key) for key in keys if len(keys) == 1 and key.isalpha()]
    candidates = [each for each in stated if name_in(each).key in keys][:1] or usual or stated[:1] or lone
    if not candidates or (definition and len(definition.params) > 1):
        raise ReadError("∇ needs a subscript here, to say what it differentiates by", node.span)
    return candidates[attempt.ask("variable", len(candidates), node, "∇ does not say what it differentiates by")]


def _has_one_unknown(params: tuple[Node, ...]) -> bool:
    return len(params) == 1 or (not is_data(params[0]) and all(map(is_data, params[1:])))


def _point(attempt: Attempt, node: Node, call: Node, variable: Node) -> tuple[Node, dict[str, Term]] | None:
    """∇J(θ₀) is the gradient at θ₀: the call with its own parameters, and what they stand for."""
    definition = definition_of(attempt, reference(call.args[0], attempt.frame.places))
    name = reference(variable, attempt.frame.places) or parameter(variable)
    if not (definition and name):
        return None
    stem = (name.numbered or name).key
    changed = [parameter(param) for param, arg in zip(definition.params, call.args[1:], strict=False) if param != arg]
    if not any(each and each.key in (name.key, stem) for each in changed):
        return None
    is_named_point = all((each := reference(arg)) and each.numbered for arg in call.args[1:])  # dR(h₀)/dh
    may_compose = node.args[1] is not EMPTY and node.text != "prime" and not (is_named_point and not name.numbered)
    if may_compose and {name.key, stem} & attempt.known.mentions(*call.args[1:]):
        doubt = "this could be the gradient at a point, or of a composition"
        if not attempt.ask(("point", node.span), 2, node, doubt):
            return None
    own_call = with_args(call, call.args[0], *definition.params)
    inner = unwrapped(node.args[0])
    body = with_args(inner, own_call, *inner.args[1:]) if type(inner) is tree.Derivative else own_call
    return body, arguments(attempt, call, definition)[1]


def _disguise(variable: Node) -> str:
    """The function of a name that is differentiated by, as in ∂/∂σ², ∂/∂Σ⁻¹ and ∂/∂vec(X)."""
    if type(variable) is tree.Sup and reference(variable) is None:
        exponent = constant(variable.args[1])
        return "square" if exponent == 2 else "inverse" if exponent == -1 else ""
    return "vec" if type(variable) is tree.Call and variable.text == "vec" else ""


def _variable_name(attempt: Attempt, variable: Node) -> Reference:
    is_wrapped = _disguise(variable) or type(variable) is tree.Index or transposed_part(variable)
    name = reference(unwrapped(variable.args[0]) if is_wrapped else variable, attempt.frame.places)
    if name is None:
        raise ReadError("a derivative can be taken only by a name, or an entry of one", variable.span)
    return resolved(attempt, variable, name)


def _stand_in(attempt: Attempt, key: str, look: Look, value: Term) -> Term:
    """A new symbol, free to vary, that takes the value `value` once the derivative has been taken."""
    name = key + "′" * (1 + sum(each.startswith(key + "′") for each in attempt.uses))
    attempt.uses.append(name)
    return value.like(lambda: Symbol(name, value.shape, look))


def _at(node: Node, body: Term, symbol: Term, value: Term) -> Term:
    def make() -> Expr:
        assert isinstance(symbol.expr, Symbol)
        return At(body.expr, symbol.expr, value.expr, span=span_of(node))

    return body.like(make)


def _taken(attempt: Attempt, node: Node, body: Node, variables: list[Node]) -> Term:
    """A variable that stands for something else is set free while the derivative is taken."""
    known = attempt.known
    parts = _listed_unknowns(attempt, variables[0])
    if parts:
        return _stacked_partials(attempt, node, body, parts, variables[1:])
    freed: dict[str, Term] = {}
    points: list[tuple[Term, Term]] = []
    for place, variable in enumerate(variables):
        name = _variable_name(attempt, variable)
        key, disguise = name.key, _disguise(variable)
        is_defined = key in known.definitions or key in known.indexed
        if disguise in ("inverse", "vec"):
            if key not in freed:
                freed[key], symbol, value = _undisguised(attempt, variable, name)
                freed[f"{disguise} {key}"] = symbol
                points.append((symbol, value))
            variables[place] = tree.Name(f"{disguise} {key}")
        elif key not in freed and (is_defined or key in attempt.frame.params):
            if key not in attempt.frame.params and key not in known.mentions(body):
                raise ReadError(f"what is differentiated is not written in terms of {key}", node.span)
            value = whole(attempt, variable, name._replace(indices=()))
            freed[key] = _stand_in(attempt, key, name.look, value)
            points.append((freed[key], value))
    with attempt.within(params=freed):
        term = _differentiated(attempt, node, body, variables)
    for symbol, value in points:
        term = _at(node, term, symbol, value)
    return term


def _undisguised(attempt: Attempt, variable: Node, name: Reference) -> tuple[Term, Term, Term]:
    """For ∂/∂X⁻¹ and ∂/∂vec(X): X in terms of a new symbol, that symbol, and the value that it takes."""
    value, matrix = attempt.term(variable), attempt.term(variable.args[0])
    is_vec = _disguise(variable) == "vec"
    look = Look(f"vec {name.key}", "roman") if is_vec else name.look._replace(sup="-1")
    symbol = _stand_in(attempt, name.key, look, value)
    recovered = (
        matrix.like(lambda: _unstacked(symbol.expr, matrix.shape)) if is_vec else inverse(attempt, variable, symbol)
    )
    return matrix.like(lambda: Named(name.key, recovered.expr, look=name.look)), symbol, value


def _unstacked(columns: Expr, extent: Shape) -> Expr:
    """The matrix whose vec is `columns`: Σ_j (e_jᵀ ⊗ I) v e_jᵀ."""
    if not extent.is_scalar and not extent.is_vector:
        index = Index("j′", extent.cols)
        unit = Entry(Identity(extent.cols), Position(index), None)
        return Sum(index, Mul((Kron(unit, Identity(extent.rows)), columns, unit)))
    return columns if columns.shape == extent else Transpose(columns)


def _listed_unknowns(attempt: Attempt, variable: Node) -> list[Node]:
    """The parts of a w that is defined as [b; v] or (w₀, w₁)ᵀ."""
    name = reference(variable)
    definition = None if name is None or name.indices else definition_of(attempt, name)
    listing = definition and (transposed_part(definition.body) or definition.body)
    if not listing or type(listing) not in (tree.Matrix, tree.Group):
        return []
    parts = [cell for row in listing.args for cell in row.args] if type(listing) is tree.Matrix else list(listing.args)
    is_line = type(listing) is tree.Group or len(listing.args) in (1, len(parts))
    parts = [transposed_part(part) or part for part in parts]
    are_names = all(reference(part) and not attempt.known.is_defined(part) for part in parts)
    return parts if is_line and are_names and len(parts) > 1 else []


def _stacked_partials(attempt: Attempt, node: Node, body: Node, parts: list[Node], later: list[Node]) -> Term:
    terms = [_differentiated(attempt, node, body, [part], "mixed") for part in parts]
    is_jacobian = not attempt.term(body).is_scalar
    axis = attempt.axes.combine([term.cols if is_jacobian else term.rows for term in terms], is_sum=True)
    if is_jacobian:
        first = Term(terms[0].rows, axis, lambda: Block((tuple(term.expr for term in terms),), span=span_of(node)))
    else:
        first = Term(axis, UNIT, lambda: Block(tuple((term.expr,) for term in terms), span=span_of(node)))
    if not later:
        return _laid_out(attempt.known.layout, node, first, is_jacobian)
    return _taken(attempt, node, tree.Derivative(node.text, (body, later[0]), node.span), later)


def _differentiated(attempt: Attempt, node: Node, body: Node, variables: list[Node], layout: str = "") -> Term:
    outer, keys = attempt.varying, [_variable_name(attempt, each).key for each in variables]
    with attempt.within(params=tied(attempt, node, body, set(keys))):
        attempt.varying = [*outer, *keys]
        term = first = attempt.term(body)
        _require_known(attempt, node, body, variables)
    attempt.varying = outer
    for variable in variables:
        is_square = _disguise(variable) == "square"
        by = attempt.term(unwrapped(variable.args[0]) if is_square else variable)
        if is_square and not by.is_scalar:
            raise ReadError("a derivative by a square can be read only for a scalar", variable.span)
        term = _once(attempt, node, term, by, is_square)
    if len(variables) > 1 or by.is_scalar or transposed_part(variables[0]):
        return term
    is_gradient_of_gradient = type(unwrapped(body)) is tree.Derivative
    return (
        term if is_gradient_of_gradient else _laid_out(layout or attempt.known.layout, node, term, not first.is_scalar)
    )


def _laid_out(layout: str, node: Node, term: Term, is_jacobian: bool) -> Term:
    return transposed(term, node, "silent") if layout == ("denominator" if is_jacobian else "numerator") else term


def _once(attempt: Attempt, node: Node, body: Term, by: Term, is_square: bool) -> Term:
    def make() -> Expr:
        try:
            variable_symbol(by.expr)
        except TypeError:
            raise ReadError("a derivative can be taken only by an unknown, or an entry of one", node.span) from None
        if not (body.is_scalar or by.is_scalar or (body.is_vector and by.is_vector)):
            raise ReadError("this derivative has more than two axes, which is outside the language", node.span)
        taken = Derivative(body.expr, by.expr, span=span_of(node), style=node.text.replace("prime", "d"))
        return Div(taken, Mul((number(2), by.expr)), span=span_of(node)) if is_square else taken

    if body.is_scalar or by.is_scalar:
        return (by if body.is_scalar else body).like(make)
    attempt.axes.clashes += not (body.is_vector and by.is_vector)
    return Term(body.length, by.length, make)


def _require_known(attempt: Attempt, node: Node, body: Node, variables: list[Node]) -> None:
    """∂L/∂w for an L that is defined nowhere is not 0: we cannot know how L depends on w."""
    known = attempt.known
    wanted = {_variable_name(attempt, each).look.base.lower() for each in variables}
    lone = reference(unwrapped(body), attempt.frame.places)
    for part in nodes(body):
        name = reference(part) if type(part) in (tree.Name, tree.Accent) else None
        if name is None or name.look.base.lower() in wanted or name.key in attempt.frame.params:
            continue
        is_whole = lone is not None and name.key == lone.key
        if is_whole and (
            name.key in attempt.operators.functions
            or known.is_defined(unwrapped(body))
            or name.look.accent == "bar"
            or name.key in _CONSTANTS
        ):
            continue
        is_estimate = name.look.accent == "hat" and _lacks(known.bodies(body), wanted)
        if (is_whole or is_estimate) and not known.knows(name.key):
            raise ReadError(f"{name.key} is differentiated, but is defined nowhere", body.span)
        if is_whole or (
            name.key in _RESULTS - attempt.operators.functions.keys()
            and not known.knows(name.key)
            and _lacks(known.bodies(body), wanted)
        ):
            attempt.doubt(f"{name.key} is not defined, so it was taken as a constant", part)


def _lacks(bodies: list[Node], letters: set[str]) -> bool:
    return all(part.text.lower() not in letters for part in nodes(*bodies))


def slope(attempt: Attempt, node: Node) -> Term:
    """σ′(z) and tanh′(z), entry by entry."""
    name, order = node.text.rstrip("′"), node.text.count("′")
    argument = attempt.term(node.args[0])
    if len(node.args) > 1 or order > 4 or name not in FUNCTIONS:
        raise ReadError(f"a prime on {name} is not understood", node.span)
    symbol = _stand_in(attempt, "z", Look("z"), argument)

    def make() -> Expr:
        value: Expr = Apply(name, symbol.expr)
        for _ in range(order):  # each entry depends on its own argument only, so their total has all the slopes
            value = Derivative(
                value if symbol.is_scalar else Dot(filled(1, value.shape), value), symbol.expr, style="d"
            )
        return value

    slopes = _at(node, symbol.like(make), symbol, argument)
    look = Look(name.replace("sigmoid", "sigma"), sup="′" * order)
    return slopes.like(lambda: Named(node.text, slopes.expr, (argument.expr,), look=look, span=span_of(node)))
