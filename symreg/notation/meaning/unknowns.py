"""The shape of a name: as declared, as inferred before, or as its letter and its use suggest."""

from itertools import pairwise

from symreg.expr import ONE, Expr, Look, Size, Symbol, dim
from symreg.notation import tree
from symreg.notation.evidence import VECTOR_LETTERS
from symreg.notation.knowledge import Declared
from symreg.notation.meaning.attempt import Attempt, Term, Unknown, scalar, span_of
from symreg.notation.meaning.recurrences import doubt_other_steps
from symreg.notation.names import keys_in
from symreg.notation.sizes import UNIT, Axis
from symreg.notation.syntax import EMPTY, Node, ReadError, is_name

SCALAR, VECTOR, ROW, MATRIX = "scalar", "vector", "row", "matrix"
SIZE_LETTERS = frozenset("nmdNMD")

_COEFFICIENTS = ("c", "k", "s", "alpha", "gamma", "eta", "lambda")
_CAPITAL_VECTORS = frozenset((*"YWBEZUT", "Delta", "Theta"))
_CAPITAL_SCALARS = frozenset("NKTLJEZC")


def symbol(attempt: Attempt, node: Node, key: str, look: Look, kind: str = "") -> Term:
    """The unknown of that name. `kind` is what its use here demands, if it is new."""
    unknown = attempt.unknowns.get(key)
    if unknown is None:
        if key not in attempt.known.declared:
            kind = kind or _guess(attempt, node, key, look)
            if kind == SCALAR and _may_count(attempt, key):
                return _loose_size(attempt, node, key, look)
        unknown = attempt.unknowns[key] = Unknown(*_axes(attempt, key, kind), look)
    attempt.uses.append(key)
    term: Term = Term(unknown.rows, unknown.cols, lambda: Symbol(key, term.shape, look, span=span_of(node)))
    return term


def _may_count(attempt: Attempt, key: str) -> bool:
    """n counts something, but the m of mx + b is a slope."""
    evidence = attempt.evidence
    if key not in SIZE_LETTERS or key in evidence.variables or key in attempt.known.sought:
        return False
    return key in "nN" or key in evidence.thin or (attempt.has_matrices and not attempt.known.sought)


def _loose_size(attempt: Attempt, node: Node, key: str, look: Look) -> Term:
    """The n of 1/n counts something if an axis is left without a name, and is an ordinary number otherwise."""
    attempt.loose.setdefault(key, node)
    size, span = dim(key), span_of(node)

    def make() -> Expr:
        if size in attempt.axes.named:
            return Size(size, span=span)
        return Symbol(f"{key}_scalar" if key in attempt.unknowns else key, look=look, span=span)  # d beside dⱼ

    return scalar(make)


def declared_axes(attempt: Attempt, declared: Declared) -> tuple[Axis, Axis]:
    rows, cols = attempt.axes.of(declared.rows), attempt.axes.of(declared.cols)
    if declared.is_square and None in declared[:2]:
        attempt.axes.tie(rows, cols)
    return rows, cols


def _axes(attempt: Attempt, key: str, kind: str) -> tuple[Axis, Axis]:
    known, declared = attempt.known, attempt.known.declared.get(key)
    if declared and key in known.unoriented and attempt.ask(("row", key), 2, EMPTY):
        declared = Declared(declared.cols, declared.rows)
    if declared and None not in declared[:2]:
        return declared_axes(attempt, declared)
    declared = declared or Declared(ONE if kind in (SCALAR, ROW) else None, None if kind in (MATRIX, ROW) else ONE)
    rows, cols = declared_axes(attempt, declared)
    if UNIT not in (rows, cols) and not declared.is_square and not known.may_square:
        attempt.axes.apart += [(rows, cols)] * (
            key in attempt.evidence.oblong or (key in attempt.evidence.grams and key not in attempt.evidence.traced)
        )
        attempt.axes.oblong += [(rows, cols)] * (key in attempt.evidence.designs)
    return rows, cols


def _guess(attempt: Attempt, node: Node, key: str, look: Look) -> str:
    is_special = (
        look.font == "roman" or look.accent == "hat" or look.sup == "*" or look.sub in attempt.known.definitions
    )
    if is_special:
        attempt.undefined.append((key, node))
    if key in attempt.evidence.polynomial:
        return (SCALAR, MATRIX if key.isupper() else VECTOR)[attempt.ask(("kind", key), 2, node)]
    if key in attempt.evidence.small_matrices:
        doubt = f"{key} could be a matrix or a scalar: declare its shape"
        return (MATRIX, SCALAR, VECTOR)[attempt.ask(("kind", key), 3, node, doubt)]
    look = look._replace(base=look.base.strip("Δ′"))
    kinds, is_fair = (_capital_kinds if look.base[:1].isupper() else _small_kinds)(attempt, key, look)
    if VECTOR in kinds and any(rows == ONE != cols for rows, cols, _ in attempt.known.declared.values()):
        kinds.insert(kinds.index(VECTOR) + 1, ROW)  # only for an author who is seen to use rows
    before = attempt.known.likely.get(key) or attempt.known.likely.get(look.base)
    if before:
        kind = SCALAR if not before.is_wide else ROW if before.rows == ONE else VECTOR if before.cols == ONE else MATRIX
        kinds = list(dict.fromkeys([kind] * (before.is_wide or SCALAR in kinds) + kinds))
    is_plain = (not attempt.has_matrices and not (before and before.is_wide)) or _is_curve(attempt, key)
    is_data = key in attempt.evidence.data or key + "[]" in attempt.evidence.used
    usual = kinds[0]
    if (is_plain or attempt.ask("all scalars", 2, node)) and not is_data:
        kinds.sort(key=lambda other: other != SCALAR)
    doubt = f"{key} could be a {' or a '.join(kinds)}: declare its shape" if is_fair else ""
    kind = kinds[attempt.ask(("kind", key), len(kinds), node, doubt)]
    if kind == SCALAR != usual and not is_plain:
        attempt.shrunk.add(key)
    return kind


def _is_curve(attempt: Attempt, key: str) -> bool:
    """Whether `key` is a parameter of a curve such as A exp(−kt), in which even a capital is a number."""
    evidence = attempt.evidence
    is_wide = key in evidence.firm or key in evidence.wide or key in ("W", "Theta")
    return key in attempt.known.sought and not evidence.is_algebraic and not is_wide


def _capital_kinds(attempt: Attempt, key: str, look: Look) -> tuple[list[str], bool]:
    evidence = attempt.evidence
    is_wide = key in evidence.firm or key + "[][]" in evidence.used
    is_penalty = key == "C" and "X" in evidence.used and evidence.used.isdisjoint("AB")
    is_number = key in evidence.thin or ((look.base == "N" or is_penalty) and key not in evidence.wide)
    if key in evidence.spread or (key in evidence.random and key not in evidence.grams | evidence.designs):
        return ([VECTOR, SCALAR] if is_wide or key in evidence.wide else [SCALAR, VECTOR]) + [MATRIX], False
    if not is_wide and (look.font == "roman" or is_number):
        return [SCALAR, MATRIX], False
    if look.font == "vec" or (key in evidence.beside_vectors and key not in evidence.grams):
        return [VECTOR, MATRIX], False
    kinds = [MATRIX] + [VECTOR] * (look.base in _CAPITAL_VECTORS)
    may_be_number = look.base in _CAPITAL_SCALARS or _is_curve(attempt, key)
    return kinds + [SCALAR] * (may_be_number and not is_wide), False


def _small_kinds(attempt: Attempt, key: str, look: Look) -> tuple[list[str], bool]:
    evidence = attempt.evidence
    if look.font == "roman" and key + "[][]" in evidence.used:
        return [MATRIX, VECTOR], False
    if key in evidence.firm:
        return [VECTOR], False
    if key in evidence.times:
        return [SCALAR], False
    if key in evidence.intercepts:
        return [SCALAR, VECTOR], True
    has_entries = key + "[]" in evidence.used and key + "[]" not in evidence.firm
    if key in evidence.wide or key in evidence.data or has_entries:
        return [VECTOR, SCALAR], not has_entries and look.base in _COEFFICIENTS
    if key in evidence.thin or key in SIZE_LETTERS:
        return [SCALAR, VECTOR], False
    is_intercept = look.sub == "0" and key not in evidence.origins
    return [VECTOR, SCALAR] if look.base in VECTOR_LETTERS and not is_intercept else [SCALAR, VECTOR], True


def doubts_about_names(attempt: Attempt) -> None:
    """Undeclared names that probably stand for something which the reader was not told."""
    for key, node in attempt.undefined:
        if attempt.is_guessed(key):
            attempt.doubt(f"{key} is neither declared nor defined", node)
    doubt_other_steps(attempt)
    for caveat in attempt.known.caveats:
        attempt.doubt(caveat, EMPTY)
    for key in sorted((attempt.known.ranges.keys() | attempt.known.integers) & attempt.unknowns.keys()):
        attempt.doubt(f"{key} is neither an index nor a size here, so it was taken as any real number", EMPTY)
    for key in sorted(attempt.known.optima):
        attempt.doubt(f"this does not follow from a zero gradient, which is all that is used of {key}", EMPTY)


def doubts_about_unknowns(attempt: Attempt) -> None:
    """Undeclared names that may be no names at all, which would also explain shapes that do not fit."""
    if "E" in attempt.unknowns and "E" not in attempt.known.declared and _always_leads(attempt, "E"):
        attempt.doubt("E could be an expectation that lacks its brackets: write E[…]", attempt.sides[-1])
    for key, unknown in attempt.unknowns.items():
        if attempt.is_guessed(key) and (message := _other_meaning(attempt, key, unknown)):
            attempt.doubt(message, attempt.sides[-1])


def _always_leads(attempt: Attempt, letter: str) -> bool:
    """Whether a factor follows it wherever it stands, and a usual name of a random variable is among those."""
    products = (part.args for part in attempt.written if type(part) is tree.Product)
    led = [after for args in products for before, after in pairwise(args) if is_name(before, letter)]
    return len(led) == sum(is_name(part, letter) for part in attempt.written) and bool({*"XYZ"} & keys_in(*led))


def _other_meaning(attempt: Attempt, key: str, unknown: Unknown) -> str:
    (rows, cols, look), known = unknown, attempt.known
    is_part = look.base in known.declared and rows is UNIT  # a power of p, or a feature of x
    is_sample = look.sup[1:-1].isdigit() and look.base + "[]" in attempt.evidence.used
    if look.sup not in ("", "!") and (is_part or look.base in known.families or is_sample):
        return f"the superscript of {key} was taken as part of its name"
    if (is_part and look.sub in known.sizes) or any(slot.name == look.sub for slot in attempt.slots if slot.axes):
        return f"the subscript of {key} was taken as part of its name"
    if key in ("i", "j"):
        return f"{key} was taken as a real number, but could be an index"
    if key == "E" and "E[][]" in attempt.evidence.used:
        return "E with two indices could be an entry of E, or a matrix with a single 1"
    twin = attempt.unknowns.get(key.swapcase()) if key != key.swapcase() else None
    if twin and rows is not UNIT and (rows.size, cols.size) == (twin.rows.size, twin.cols.size):
        return f"{key} and {key.swapcase()} could be the same"
    return ""


def undefined(node: Node, name: str) -> ReadError:
    return ReadError(f"{name} is used as a function, but is defined nowhere", node.span)
