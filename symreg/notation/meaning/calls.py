"""f(x): a call if f was introduced as a function, and otherwise a product."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from symreg.expr import Span
from symreg.notation import tree
from symreg.notation.knowledge import Definition
from symreg.notation.meaning.attempt import Attempt
from symreg.notation.meaning.resolving import resolved
from symreg.notation.names import Reference, reference
from symreg.notation.syntax import (
    EMPTY,
    Node,
    ReadError,
    constant,
    core_of,
    cover,
    is_name,
    names_in,
    replaced,
    terms_of,
    transposed_part,
    with_args,
)

_FUNCTION_LETTERS = frozenset((*"fghFJL", "ell", "phi", "psi", "Gamma"))
_SPECTRUM = "an eigenvalue or singular value as a function of its matrix cannot be checked"
FEATURE_MAPS = frozenset(("phi", "psi"))


def merge_calls(attempt: Attempt, node: Node) -> tuple[list[Node], str]:
    """The factors and signs of a product, with each function joined to its arguments."""
    parts, signs = [node.args[0]], ""
    for sign, part in zip(node.text, node.args[1:], strict=True):
        group = core_of(part)
        call = _call(attempt, parts[-1], group) if sign == " " and type(group) is tree.Group and group.text else None
        if call is None:
            parts.append(part)
            signs += sign
        else:
            parts[-1] = replaced(part, group, call)
            parts[-1].span = cover(call, part)
    return parts, signs


def definition_of(attempt: Attempt, name: Reference | None) -> Definition | None:
    """The definition of a function, or of a name that is used as one."""
    if name is None or name.key in attempt.frame.params:
        return None
    defined = (attempt.known.indexed if name.indices else attempt.known.definitions).get(name.key)
    return defined or attempt.operators.functions.get(name.key)


def is_explained(attempt: Attempt, node: Node, name: Reference) -> bool:
    """Whether a call has a definition, or is a row of a matrix of features."""
    known = attempt.known
    if name.key in (known.indexed if name.indices else known.definitions) or name.key in known.families:
        return True
    is_feature = name.key in FEATURE_MAPS and name.key not in known.signatures and not node.text
    others = [group for head, group in calls_in(attempt.written) if core_of(head).text == name.key]
    return is_feature and (
        bool(sample_index(attempt, with_args(node, *node.args[1:])))
        if not known.reads_operators
        else all(sample_index(attempt, group) for group in others)
    )


def calls_in(parts: Iterable[Node]) -> Iterator[tuple[Node, Node]]:
    """Each factor that a bracket follows, with that bracket."""
    for part in parts:
        for left, sign, right in (
            zip(part.args, part.text, part.args[1:], strict=False) if type(part) is tree.Product else ()
        ):
            if sign == " " and type(core_of(right)) is tree.Group and core_of(right).text:
                yield left, core_of(right)


def _applied(head: Node, primes: int, group: Node, span: Span) -> Node:
    return tree.Apply("′" * primes, (head, *group.args), span, marks=group.marks)


def _unknown_call(attempt: Attempt, name: Reference, call: Node) -> Node:
    """Derivatives need the parameters of a function: those of a call with plain names, or else names of our own."""
    if attempt.known.reads_operators and name.key not in attempt.operators.functions:
        count = len(call.args) - 1
        written = (group.args for head, group in calls_in(attempt.written) if head == call.args[0])
        plain = (args for args in written if len(set(args)) == count and all(map(_is_plain_name, args)))
        params = next(plain, tuple(tree.Name("uvwabcpq"[k % 8] + "′" * (1 + k // 8)) for k in range(count)))
        attempt.operators.functions[name.key] = Definition(call.args[0], name, params, EMPTY)
    return call


def _is_plain_name(node: Node) -> bool:
    return (name := reference(node)) is not None and not name.indices


def _call(attempt: Attempt, head: Node, group: Node) -> Node | None:
    primes, inner = 0, head
    while type(inner) is tree.Prime:
        primes, inner = primes + 1, inner.args[0]
    name = reference(inner, attempt.frame.places)
    if name is None and (type(core_of(inner)) is tree.Opaque or _is_condition(group)):
        return _applied(inner, primes, group, cover(head, group))
    if name is None and type(inner) is tree.Transpose and is_name(core_of(inner), "phi", "Phi", "psi"):  # φᵀ(x)
        call = _call(attempt, inner.args[0], group) if _is_always_called(attempt, inner.args[0]) else None
        return call and tree.Transpose(args=(call,), span=cover(head, group), style=inner.style)
    if name is None:
        is_power = type(head) is tree.Sup and type(head.args[1]) in (tree.Number, tree.Neg)
        if is_power and _may_be_inverse_function(attempt, head, group):
            attempt.doubt("this could be an inverse function or a reciprocal", head)
        return _powered_call(attempt, head, group) if is_power else None
    known, span = attempt.known, cover(head, group)
    definition = definition_of(attempt, name)
    if definition is None and _is_of_spectrum(attempt, head, group):
        return tree.Opaque(args=(head, group), span=span, fault=ReadError(_SPECTRUM, span))
    if name.key in known.signatures and name.key not in (*known.definitions, *attempt.frame.params):
        return _unknown_call(attempt, name, _applied(inner, primes, group, span))
    if _is_factor(attempt, head, group, definition):
        return None
    if (definition and _takes(attempt, definition, group)) or (name.key in known.families and not name.indices):
        is_family = definition is None
        if not is_family or sample_index(attempt, group):
            return _applied(inner, primes, group, span)
    if name.look.base in ("d", "D") and type(inner) is tree.Sub and group.text == "bracket" and not definition:
        fault = ReadError("this could be a differential or a factor", span)
        return tree.Opaque(args=(head, group), span=span, fault=fault)
    if definition or name.key == "d" or name.key in attempt.frame.params or name.key in attempt.frame.places:
        return None
    if name.key == "sigma" and not name.indices and not known.knows("sigma"):
        is_number = not _is_always_called(attempt, inner)
        if not attempt.ask("sigma", 1 + is_number, head, "σ could be the logistic function or a number"):
            return tree.Call("sigmoid" + "′" * primes, group.args, span)
    if name.key in FEATURE_MAPS and not known.knows(name.key) and sample_index(attempt, group):
        return _applied(inner, primes, group, span)
    if not (_looks_like_function(attempt, name, head, group) or (primes and _is_slope(attempt, name, inner))):
        return None
    call = _applied(inner, primes, group, span)
    is_own = name.look.accent or name.key in known.functions or _is_value_or_error(attempt, name, group)
    if name.look.base in ("E", "V") and not (primes or is_own):
        label = tree.Row(args=inner.args[1:], span=inner.span) if type(inner) is tree.Sub else EMPTY
        return tree.Moment(
            "Var" * (name.look.base == "V") or "E", (label, *group.args), span, group.text, None, group.marks
        )
    if name.key == "Gamma" and not (primes or group.args[1:]):
        return tree.Call("Gamma", group.args, span)
    return _unknown_call(attempt, name, call)


def _is_value_or_error(attempt: Attempt, name: Reference, group: Node) -> bool:
    """The V(s) of a state and the E(w) of weights are no variance and no mean."""
    letters = {"V": ("s",), "E": ("w", "W")}.get(name.key, ())
    return group.text == "paren" and is_name(core_of(group.args[0]), *letters) and not attempt.known.randomness


def _is_of_spectrum(attempt: Attempt, head: Node, group: Node) -> bool:
    """λᵢ(A) and σ_max(AB). In λᵢ(A + B)v the bracket is a factor."""
    if type(head) is not tree.Sub or not is_name(head.args[0], "lambda", "sigma") or head.args[1].text.isdigit():
        return False
    products = (part.args for part in attempt.written if type(part) is tree.Product)
    is_last = any(args[-2] is head for args in products)
    return is_last and type(group.args[0]) is not tree.Add and all(name[0].isupper() for name in names_in(group))


def _may_be_inverse_function(attempt: Attempt, head: Node, group: Node) -> bool:
    base, exponent = head.args
    is_function = is_name(base, "sigma", "Phi", *_FUNCTION_LETTERS) and not attempt.known.is_declared(base)
    return is_function and constant(exponent) == -1 and type(group.args[0]) is not tree.Add


def _is_slope(attempt: Attempt, name: Reference, head: Node) -> bool:
    """The prime of a′(η) is a derivative if a is called too, and is no vector or matrix."""
    is_called = any(left == head for left, _ in calls_in(attempt.written))
    return is_called and not attempt.known.knows(name.key) and _is_always_called(attempt, head)


def _is_factor(attempt: Attempt, head: Node, group: Node, definition: Definition | None) -> bool:
    """The μ of μ(1 − μ), where a function μ(w) is also written without its arguments."""
    if definition is None and _is_between_twins(attempt, head, group):
        return True
    if group.args[1:] or type(group.args[0]) is not tree.Add or _is_always_called(attempt, head):
        return False
    return (definition is not None and len(definition.params) > 1) or head in terms_of(group.args[0])


def _is_between_twins(attempt: Attempt, head: Node, group: Node) -> bool:
    """The P of (x − z)ᵀP(x − z), which is a matrix and no probability."""
    products = (part.args for part in attempt.written if type(part) is tree.Product)
    lefts = (args[at - 1] for args in products for at in range(1, len(args)) if args[at] is head)
    return head.text.isupper() and type(group.args[0]) is tree.Add and group in map(transposed_part, lefts)


def _is_condition(group: Node) -> bool:
    """The (y = 1 | x) of a probability or an indicator, which is no factor."""
    signs = (part for arg in group.args if type(arg) is tree.Opaque for part in arg.args)
    return any(type(arg) is tree.Event for arg in group.args) or any(part.style == "mark" for part in signs)


def _powered_call(attempt: Attempt, head: Node, group: Node) -> Node | None:
    """f²(x) for a defined f. σ²(…) is a variance times a bracket, unless σ(…) is used too."""
    definition = definition_of(attempt, reference(head.args[0], attempt.frame.places))
    is_logistic = is_name(head.args[0], "sigma") and not attempt.known.knows("sigma")
    is_logistic = is_logistic and _is_always_called(attempt, head.args[0], powers=False)
    if not (is_logistic or (definition and definition.params)):
        return None
    if type(head.args[1]) is tree.Neg:
        if head.args[0].text.isupper() and type(group.args[0]) is tree.Add:
            return None  # the inverse of a matrix A(p), times a sum
        raise ReadError("this could be an inverse function or a reciprocal", head.span)
    span = cover(head, group)
    call = (
        tree.Call("sigmoid", group.args, span)
        if is_logistic
        else tree.Apply(args=(head.args[0], *group.args), span=span)
    )
    return tree.Sup(args=(call, head.args[1]), span=call.span)


def _takes(attempt: Attempt, definition: Definition, group: Node) -> bool:
    """J = … may later be written J(w), with names that it depends on."""
    if definition.params:
        return True
    names = [reference(arg) for arg in group.args]
    keys = {resolved(attempt, group, name).key for name in names if name}
    return all(names) and keys <= attempt.known.mentions(definition.body) and group.text == "paren"


def sample_index(attempt: Attempt, group: Node) -> Node | None:
    sample = reference(group.args[0], attempt.frame.places) if len(group.args) == 1 else None
    return sample.indices[0] if sample and len(sample.indices) == 1 else None


def _looks_like_function(attempt: Attempt, name: Reference, head: Node, group: Node) -> bool:
    if _is_condition(group) or name.key in attempt.known.functions:
        return True
    if len(group.args) > 1 and not all(type(arg) in (tree.Stack, tree.Number) for arg in group.args):
        return group.text == "paren" or name.look.base in "EPV" or bool(group.marks)
    if attempt.known.knows(name.key) or name.key in attempt.known.sizes:
        return False
    is_joint = name.look.base in ("p", "P") and type(group.args[0]) is tree.Stack
    if name.look.font == "roman" or is_joint or (name.look.base in ("P", "V") and group.text == "bracket"):
        return True
    is_typical = name.look.base in _FUNCTION_LETTERS or name.key in "EP"
    is_step = type(group.args[0]) is tree.Add and is_name(group.args[0].args[0], "t", "k")  # w(t + 1) beside w(t)
    groups = [each for other, each in calls_in(attempt.written) if other == head] if is_step else [group]
    has_lone_argument = not name.indices and any(_is_lone(attempt, name, each.args[0]) for each in groups)
    return (is_typical or has_lone_argument) and _is_always_called(attempt, head)


def _is_lone(attempt: Attempt, function: Reference, argument: Node) -> bool:
    """Nobody puts a mere name in brackets to multiply by it, nor the 0 of Φ(0)."""
    is_point = argument.text == "0" or (argument.text.isdigit() and function.key[0].isupper())
    return is_point or reference(_unprimed(argument), attempt.frame.places) is not None


def _is_always_called(attempt: Attempt, head: Node, powers: bool = True) -> bool:
    """Whether a bracket follows `head` wherever it stands. Unless `powers`, it must once stand without a power."""
    parts = attempt.written
    pairs = [pair for part in parts if type(part) is tree.Product for pair in pairwise(part.args)]
    called = [
        left
        for left, right in pairs
        if type(core_of(right)) is tree.Group and head in (left, *left.args[:1], _unprimed(left))
    ]
    return len(called) >= parts.count(head) and (powers or any(type(left) is not tree.Sup for left in called))


def _unprimed(node: Node) -> Node:
    return _unprimed(node.args[0]) if type(node) is tree.Prime else node


def is_data(node: Node) -> bool:
    """The X and y of L(θ; X, y), which are written or left out as the author pleases."""
    return is_name(node, *"XYxytD", "data")
