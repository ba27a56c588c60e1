"""Words that take something back: an assumption, a name's independence of another, or how a sign is usually read."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from symreg import expr as ex
from symreg.documents.outline import Mention, Side
from symreg.documents.prose.descriptions import Description, Part, affirmed_clauses, clauses, spelt
from symreg.notation import tree
from symreg.notation.names import keys_in, reference
from symreg.notation.syntax import core_of, factors_of, is_name

_TRAIT = r"(?:symmetr|diagonal|invertib|definite|positive|negative|ortho|cent|idempotent|unit|binary|full)\w*"
_NAMED = re.compile(
    rf"#(?P<place>\d+) (?:(?:is|are|be|need|may|might|does) )?(?:not|no longer|isn't)(?: \w+){{0,3}}? {_TRAIT}"
    r"|#(?P<other>\d+) (?:be|is|are) (?:now )?(?:any|an? (?:arbitrary|general)|arbitrary)\b"
    r"|\b(?:general|arbitrary|non ?symmetric|asymmetric)(?: square)?(?: matrix| real)? #(?P<last>\d+)"
)
_UNFIXED = re.compile(
    r"\b(?:for (?:any|all|every|(?:an? )?(?:general|arbitrary))|whatever|regardless of|in general ,? ?for)"
    r"(?: (?:the|other))?(?: (?:values?|choices?) of)? #(\d+)"
)
_ARBITRARY = re.compile(r"#(\d+) (?:be|is|are) (?:\w+ )?(?:arbitrary|general|free|unknown)\b")
_OTHER_VALUES = re.compile(r"\bfor (?:(?:any|all|every) )?other\b|\b(?:in|for) (?:the|a) general |^otherwise\b")
_DEPENDENT = re.compile(r"\b(?:for|are|is|now) (?:\w+ )?(?:dependent|correlated|not independent)\b(?! on\b| var)")
_UNNAMED = re.compile(
    rf"\b(?:drop|remove|relax|lift|abandon|without)\w*(?: \w+){{0,2}}? (?:assum\w+|hypothes\w+|restriction|{_TRAIT})"
    r"|\bno longer (?:assum|suppos|requir)|^(?:case \S+ : )?otherwise\b|\b(?:in|for) the general case"
    rf"|\b(?:for|in|now|with)(?: the| an?)? (?:general|arbitrary|original|(?:non ?|un|a)(?!positive|negative){_TRAIT})"
    r" (?:case|setting|data|design|features|matri(?:x|ces)|vectors)\b(?! #)|\bnow\b.* non ?zero mean"
)
_DEPENDS = re.compile(r"#(\d+) (?:(?:is|are|be|as) (?:an? )?(?:\w+ )?functions? of|(?:\w+ )?depends? on) #(\d+)")
_IS = r"#(\d+) (?:be|is|denotes?|for|stands? for) (?:\w+ ){0,3}?"
_NOUN = r"(?:function|loss|kernel|density|delta|map)"
_FUNCTION = re.compile(rf"{_IS}{_NOUN}(?=$| [,.;:)]| and )|\b{_NOUN} #(\d+)(?! (?:matri|vector))")
_NO_MEAN = re.compile(_IS + r"(?:median|mode|conjugate|complement|negation|maximum|minimum)\b")
_ACTIVATION = re.compile(
    _IS
    + r"(?:(relu|tanh|softplus)|(?:any|arbitrary|generic|general) (?:\w+ ){0,2}(?:activation|function|nonlinearity))\b"
)
_OTHER_BASE = re.compile(r"\blog\w*(?: \S+){0,6}? base (?:2|10|two|ten|#\d+)|\bbase (?:2|10|two|ten) log")
_BLANK_NORM = re.compile(r"\s*(?:\\left|\\l[vV]ert|\\\||[|‖\s])+(?:\\[,;]|\s)*(?:\\cdot|\\bullet|[.·])(?!.*_)")
_OTHER_NORM = re.compile(r"(?:ell|[lL])?\W*(?:1|\\infty)\W*|(?i:manhattan|spectral|operator|nuclear|max|any|arbitrary)")
_UNNORMALISED = re.compile(r"\b(?:un|non|not(?: \w+)?) ?-? ?normali[sz]ed\b|\bnot (?:sum|integrate) to\b|\bimproper\b")
_COMPLEX = re.compile(r"(?:\\in|∈)\s*(?:\\mathbb\s*\{?C\b|ℂ)")


class Reservation(NamedTuple):
    names: frozenset[str]  # none, if it is about a sign
    message: str
    bears_on: Callable[[ex.Expr], bool]


def withdrawn(parts: Sequence[Part]) -> Iterator[frozenset[str] | None]:
    """The names of which nothing more is assumed. None stands for all that were last spoken of."""
    for clause in clauses(parts):
        text = spelt(clause)
        for found in _NAMED.finditer(text):
            yield _names(clause[int(found[found.lastindex or 0])])
        if _UNNAMED.search(text):
            yield None


def unfixed(parts: Sequence[Part]) -> Iterator[frozenset[str] | None]:
    """The names that no longer have the value that an example gave them. None stands for all."""
    text = spelt(parts)
    for found in (*_UNFIXED.finditer(text), *_ARBITRARY.finditer(text)):
        yield _names(parts[int(found[1])])
    if _OTHER_VALUES.search(text):
        yield None


def says_dependent(parts: Sequence[Part]) -> bool:
    return any(_DEPENDENT.search(spelt(clause)) for clause in clauses(parts))


def reservations(parts: Sequence[Part]) -> Iterator[Reservation]:
    for clause in (each for each in clauses(parts) if _UNNORMALISED.search(spelt(each))):
        sides = (side.node for part in clause if isinstance(part, Mention) for side in part.subjects[:1])
        for letter in {head.text.lower() for side in sides if is_name(head := core_of(factors_of(side)[0]), *"pPq")}:
            yield Reservation(frozenset(), f"the text says that {letter} is not normalised", partial(_is_law, letter))
    for clause in affirmed_clauses(parts):
        text = spelt(clause)
        for found in _DEPENDS.finditer(text):
            tied, free = (_names(clause[int(place)]) for place in found.groups())
            message = f"{', '.join(sorted(tied))} depends on {', '.join(sorted(free))}, and the text does not say how"
            yield Reservation(tied, message, partial(_holds_fixed, tied, free))
        for found in _NO_MEAN.finditer(text):
            if names := frozenset(name for name in _names(clause[int(found[1])]) if name.endswith("_bar")):
                yield Reservation(
                    names, "the text gives this bar another meaning than the mean", partial(_is_mean, names)
                )
        if any(activations(clause)):
            yield Reservation(frozenset(["sigma"]), "the text says that σ is not the logistic function", _is_logistic)
        mentions = [part.text.string for part in clause if isinstance(part, Mention)]
        if _OTHER_BASE.search(text) and "e" not in mentions:
            yield Reservation(frozenset(), "this may depend on the base of the logarithm", _needs_natural_log)
        if any(map(_BLANK_NORM.match, mentions)) and any(
            _OTHER_NORM.fullmatch(each) for each in (*mentions, *text.split())
        ):
            yield Reservation(frozenset(), "the text gives a bare norm another meaning", _is_bare_norm)
        for part in clause:
            if isinstance(part, Mention) and _COMPLEX.search(part.text.string) and (names := _names(part)):
                yield Reservation(names, "complex numbers cannot be checked", partial(_is_symbol, names))


def functions(parts: Sequence[Part]) -> Iterator[Side]:
    """The ρ of "the Huber loss ρ" and the γ of "let γ be the autocovariance function"."""
    for clause in affirmed_clauses(parts):
        for found in _FUNCTION.finditer(spelt(clause)):
            part = clause[int(found[1] or found[2])]
            sides = part.subjects if isinstance(part, Mention) and part.is_bare else ()
            yield from (side for side in sides if type(side.node) is tree.Name and not is_name(side.node, "sigma"))


def activations(parts: Sequence[Part]) -> Iterator[Description]:
    """A σ that is said not to be the logistic function."""
    for clause in affirmed_clauses(parts):
        found = _ACTIVATION.search(spelt(clause))
        part = clause[int(found[1])] if found else None
        for side in part.subjects[:1] if isinstance(part, Mention) and part.is_bare else ():
            if found and is_name(side.node.args[0] if type(side.node) is tree.Product else side.node, "sigma"):
                yield Description(side, f"σ(z) = {found[2]}(z)" if found[2] else "σ: R -> R", ())


def _names(part: Part) -> frozenset[str]:
    sides = part.subjects if isinstance(part, Mention) else ()
    return frozenset(keys_in(*(side.node for side in sides if reference(side.node))))


def _holds_fixed(tied: frozenset[str], free: frozenset[str], node: ex.Expr) -> bool:
    is_slope = isinstance(node, ex.Derivative) and ex.variable_symbol(node.variable).name in free
    return is_slope and not tied.isdisjoint(ex.symbols(ex.children(node)[0]))


def _is_law(letter: str, node: ex.Expr) -> bool:
    return isinstance(node, ex.Call) and node.function.is_positive and node.function.name.startswith(letter)


def _is_mean(names: frozenset[str], node: ex.Expr) -> bool:
    return isinstance(node, ex.Named) and node.name in names


def _is_symbol(names: frozenset[str], node: ex.Expr) -> bool:
    return isinstance(node, ex.Symbol) and node.name in names


def _is_logistic(node: ex.Expr) -> bool:
    return isinstance(node, ex.Apply) and node.function == "sigmoid"


def _is_bare_norm(node: ex.Expr) -> bool:
    return isinstance(node, ex.Norm) and node.order == 2 and not {"2", "F"} & set(node.style.split())


def _is_bare_log(node: ex.Expr) -> bool:
    return isinstance(node, ex.Apply) and node.function == "log" and "ln" not in node.style.split()


def _needs_natural_log(node: ex.Expr) -> bool:
    """The rules for products and powers hold in every base. A slope, or a log that meets an exp, does not."""
    is_exp = isinstance(node, ex.Apply) and node.function == "exp"
    inside = list(ex.walk(*ex.children(node))) if is_exp or isinstance(node, ex.Apply | ex.Derivative) else []
    if _is_bare_log(node):
        return any(isinstance(part, ex.Apply) and part.function == "exp" for part in inside)
    return (is_exp or isinstance(node, ex.Derivative)) and any(map(_is_bare_log, inside))
