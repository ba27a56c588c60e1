"""Let items on chance: what is random, independent or uncorrelated, and named laws with their moments."""

import re
from itertools import chain
from typing import TYPE_CHECKING

from symreg.expr import ONE
from symreg.notation import tree
from symreg.notation.knowledge import Declared, Randomness, RandomnessKind
from symreg.notation.names import reference
from symreg.notation.phrases import ZERO
from symreg.notation.reach import free_script_letters
from symreg.notation.rows import parse
from symreg.notation.syntax import (
    EMPTY,
    Link,
    Node,
    ReadError,
    constant,
    is_name,
    is_zero,
    names_in,
    product,
    with_args,
)
from symreg.notation.vocabulary import LAWS

if TYPE_CHECKING:
    from symreg.notation.items import Item

_LAW_NAMES = "|".join(sorted(LAWS, key=len, reverse=True))
_LAW = rf"(?:\\(?:math\w+|text|operatorname)\s*\{{?\s*)?\\?(?:𝒩|{_LAW_NAMES})\}}?\s*(?:\\left)?[(\[]"
_IID = r"\bi\.?\s?i\.?\s?d\b\.?|\bindependent(?:ly)?,? (?:and )?identically distributed"
_TILDE = re.compile(rf"~(?=\s*(?:(?:{_IID})\s*)?{_LAW})")
_DRAWN = re.compile(
    rf"(?:\\(?:overset|stackrel)\{{(?:[^{{}}]|\{{[^{{}}]*\}})*\}}\s*\{{?\s*)?(?:∼|\\sim\b)\}}?|\s(?:is|are)\b(?=\s*{_LAW})"
)
_APART = re.compile(r"(?:\\perp|⊥|⫫|⟂|\\indep|\\!)+")
_MAY_BE_ABOUT = re.compile(
    r"[∼⊥⫫⟂]|\\(?:sim|perp|indep|!)|(?<![\\A-Za-z])(?:[a-z]{2}|i\.)"
)  # most items are only shapes
_GIVEN = re.compile(r"\s(?:given|conditional(?:ly)? on)\s|\||\\mid\b")
_WORDS = re.compile(
    rf"{_IID}|\b(?:random|(?<!linearly )independent(?:ly)?(?! (?:columns|rows))"
    r"|uncorrelated|deterministic|non-?random)\b"
)
_MOMENT = re.compile(r"\b(mean|expectation|variance|covariance(?: matrix)?) (?!and\b)(.+?)(?=,? and\b|, |$)")
_FILLERS = re.compile(
    r"\b(?:is|are|be|has|have|an?(?= [a-z]{3})|with|and|both|all|each|mutually|jointly|conditionally|drawn|real"
    r"|variables?|samples?|noise)\b|,"
)
# The mean and the variance of each law, from its parameters a and b.
_MOMENTS = {
    ("normal", 2): ("a", "b"),
    ("any", 2): ("a", "b"),  # x ∼ (μ, σ²)
    ("bernoulli", 1): ("a", "a (1 - a)"),
    ("binomial", 2): ("a b", "a b (1 - b)"),
    ("poisson", 1): ("a", "a"),
    ("exponential", 1): ("1/a", "1/a^2"),
    ("laplace", 2): ("a", "2 b^2"),
    ("uniform", 2): ("(a + b)/2", "(b - a)^2/12"),
    ("beta", 2): ("a/(a + b)", r"\frac{a b}{(a + b)^2 (a + b + 1)}"),
}


def with_tilde(text: str) -> str:
    """A ~ before a law is no space."""
    return _TILDE.sub("∼", text) if "~" in text else text


def is_about(text: str) -> bool:
    return bool(_WORDS.search(text) or _DRAWN.search(text))


def is_one_statement(text: str) -> bool:
    """In "x iid, with mean μ and variance σ²" no comma starts another."""
    found = _WORDS.search(text)
    is_described = found is not None or _MOMENT.search(text) is not None
    return (
        is_described
        and not re.search(r"[=<>∈]|\\in\b|\sin\s", text)
        and len(_WORDS.findall(text)) < 2 + bool(_MOMENT.search(text))
    )


def say(item: "Item", text: str) -> bool:
    """Whether `text` is such an item."""
    if not _MAY_BE_ABOUT.search(text):
        return False
    if drawn := _DRAWN.search(text) or re.search(rf"(?:{_IID})(?=\s*{_LAW})", text):
        _say_law(item, text, drawn)
    elif (
        "=" not in text and _APART.search(statement := _GIVEN.split(text)[0]) and not re.search(r"\^\s*\{?\\perp", text)
    ):
        groups = tuple(tuple(_subjects(item, part)) for part in _APART.split(statement) if part.strip())
        are_vectors = all(item.known.is_declared(name) for group in groups for name in group)
        if are_vectors and statement == text and not item.known.randomness:
            return False  # these may be at right angles
        _note_groups(item, "independent", list(groups), _given(item, text))
    elif _WORDS.search(text) or re.search(r"\s(?:has|have|with) (?:mean|expectation|variance|covariance) ", text):
        _say_words(item, text)
    else:
        return False
    return True


def moment(name: str, *operands: Node, given: tuple[Node, ...] = (), style: str = "") -> Node:
    marks = (*"," * (len(operands) - 1), "|", *"," * (len(given) - 1)) if given else ()
    return tree.Moment(name, (EMPTY, *operands, *given), operands[0].span, style, marks=marks)


def _groups(item: "Item", text: str) -> list[tuple[Node, ...]]:
    """Of x₁, …, xₙ, the xᵢ. The two of (xᵢ, yᵢ) stay together."""
    written = item.subjects(text)
    written = [
        part
        for each in written
        for part in (each.args if type(each) is tree.Group and type(each.args[0]) is tree.Stack else (each,))
    ]
    runs = [each.args for each in written if type(each) is tree.Stack]
    if any(
        constant(low) not in (0, 1) or (constant(high) and item.known.is_declared(row)) for row, _, low, high in runs
    ):
        raise ReadError("only all the rows of a name can be said to be random")
    written = [each.args[0] if type(each) is tree.Stack else each for each in written]
    groups = [each.args if type(each) is tree.Group else (each,) for each in written]
    if not all(reference(each.args[0] if type(each) is tree.Product else each) for group in groups for each in group):
        raise ReadError("only a name can be said to be random")
    item.known.survey(*chain(*groups))
    return groups


def _subjects(item: "Item", text: str) -> list[Node]:
    return list(chain(*_groups(item, text)))


def _given(item: "Item", text: str) -> tuple[Node, ...]:
    return tuple(name for part in _GIVEN.split(text)[1:] for name in _subjects(item, part))


def _note(item: "Item", kind: RandomnessKind, subjects: list[Node], given: tuple[Node, ...] = ()) -> None:
    _note_groups(item, kind, [(subject,) for subject in subjects], given)


def _note_groups(item: "Item", kind: RandomnessKind, groups: list[tuple[Node, ...]], given: tuple[Node, ...]) -> None:
    if kind != "random" and any(map(_leaves_rows_out, item.provisos_of(*chain(*groups)))):
        raise ReadError("a law or an independence can be read only of all the rows of a name")
    item.known.randomness[Randomness(kind, tuple(groups), given)] = None


def _leaves_rows_out(proviso: Node) -> bool:
    """As i > 1 does, and i ≠ j does not."""
    return not (proviso.text == "!=" and all(type(side) is tree.Name for side in proviso.args))


def _state(item: "Item", name: str, subject: Node, value: Node, style: str = "", given: tuple[Node, ...] = ()) -> None:
    item.known.assume(Link("=", moment(name, subject, given=given, style=style), value), item.provisos_of(subject))


def _say_words(item: "Item", text: str) -> None:
    starts = (_WORDS, _MOMENT, re.compile(r"\s(?:is|are|be|has|have|with|mutually|conditionally|zero[ -]mean)\b"))
    cut = min(found.start() for pattern in starts if (found := pattern.search(text)))
    names, words = text[:cut], _GIVEN.split(text[cut:])[0]
    if shape := re.search(r"∈|\\in\b|\sin\s", names):
        item.membership(item.subjects(names[: shape.start()]), names[shape.end() :].strip(" ,"))
        names = names[: shape.start()]
    groups, given = _groups(item, names), _given(item, text[cut:])
    subjects = list(chain(*groups))
    if "conditionally" in words and not given:
        raise ReadError('say what is given, as in "x, y independent given z"')
    _note(item, "constant" if re.search("deterministic|non-?random", words) else "random", subjects)
    if other := re.search(r"\b(independent of|uncorrelated with) (.+)", words):
        partners, words = _subjects(item, other[2]), words[: other.start()]
        _note(item, "random", partners)
        if other[1] == "independent of":
            for group in groups if re.search(r"\b(?:each|both|all)\b", words) else [tuple(subjects)]:
                _note_groups(item, "independent", [group, tuple(partners)], given)
        for subject in subjects if other[1] != "independent of" else ():
            _uncorrelated(item, [subject, *partners], 1, given)
    if re.search(_IID, words):
        _note_groups(item, "iid", groups, given)
    elif "independent" in words:
        _note_groups(item, "independent", groups, given)
    elif "uncorrelated" in words:
        _uncorrelated(item, subjects, len(subjects), given)
    words, count = re.subn(r"\bzero[ -]mean\b|\bmean zero\b|\bcent(?:e?red)\b", " ", words)
    stated = [(found[1], item.subjects(found[2])[0]) for found in _MOMENT.finditer(words)] + [("mean", ZERO)] * bool(
        count
    )
    for subject in subjects:
        for name, value in stated:
            _state(item, "E" if name in ("mean", "expectation") else "Var", subject, value, given=given)
    if rest := _FILLERS.sub(" ", _WORDS.sub(" ", _MOMENT.sub(" ", words))).strip():
        item.predicate(subjects, " ".join(rest.split()))


def _uncorrelated(item: "Item", subjects: list[Node], firsts: int, given: tuple[Node, ...]) -> None:
    """A lone xᵢ is uncorrelated with each other xⱼ."""
    name = reference(subjects[0])
    if len(subjects) == 1 and name and len(name.indices) == 1:
        index = name.indices[0]
        other = tree.Name("k" if index.text == "j" else "j")
        pair = moment("Cov", subjects[0], _put(subjects[0], {index.text: other}), given=given)
        item.known.assume(Link("=", pair, ZERO), (tree.Compare("!=", (index, other)),))
    elif len(subjects) == 1:
        raise ReadError("uncorrelated with what is not said")
    for place, first in enumerate(subjects[:firsts]):
        for second in subjects[place + 1 :]:
            item.known.assume(Link("=", moment("Cov", first, second, given=given), ZERO))


def _say_law(item: "Item", text: str, drawn: re.Match[str]) -> None:
    is_iid, is_independent = re.search(_IID, text) is not None, re.search(r"\bind(?:ep\w*)?\b", text) is not None
    names, law = (
        re.sub(rf"{_IID}|\bindependent(?:ly)?\b|\b(?:is|are)\b", " ", part).strip(" ,")
        for part in (text[: drawn.start()], text[drawn.end() :])
    )
    subjects, call = _subjects(item, _GIVEN.split(names)[0]), item.subjects(law.replace("𝒩", "N"))[0]
    head, group = call.args if type(call) is tree.Product and len(call.args) == 2 else (EMPTY, EMPTY)
    kind = LAWS.get(head.text, "") if type(head) is tree.Name and type(group) is tree.Group else ""
    if type(call) is tree.Group and call.text == "paren":
        kind, group = "any", call
    if (kind, len(group.args)) not in _MOMENTS or _GIVEN.search(names):
        raise ReadError(f'"{law}" is not a law that can be read here')
    known, values = item.known, dict(zip("ab", group.args, strict=False))
    is_two_valued = kind == "bernoulli" and constant(group.args[0]) is None
    if kind == "normal" and is_name(values["b"], "sigma"):
        known.caveats["σ was taken as the variance, but could be the standard deviation"] = None
    if kind == "exponential" and not is_name(values["a"], "lambda"):
        known.caveats["the parameter of the exponential law was taken as its rate, but could be its mean"] = None
    for subject in subjects:
        is_vector = type(subject) is tree.Name and known.declared.get(subject.text, Declared(ONE, ONE)).is_wide
        if kind == "normal" and is_vector and not any(name[0].isupper() for name in names_in(values["b"])):
            values["b"] = product([values["b"], tree.Name("I")])
        for name, formula in zip(("E", "Var"), _MOMENTS[kind, len(group.args)][: 2 - is_two_valued], strict=False):
            _state(item, name, subject, _put(parse(formula, -len(formula) - 1).sides[0], values), "law")
        if is_two_valued:
            known.assume(Link("binary", subject))
    for value in (
        group.args if kind not in ("normal", "any", "uniform", "laplace") else group.args[1:] * (kind == "laplace")
    ):
        if reference(value) and not is_zero(value):
            known.assume(Link(">", value, ZERO))
    _note(
        item, "random" if is_two_valued or kind == "any" else "normal" if kind == "normal" else "summarised", subjects
    )
    if is_iid or is_independent:
        is_alike = is_iid and not free_script_letters(group)
        for subject in subjects if subjects[1:] and is_iid else ():
            if free_script_letters(subject):
                _note(item, "iid" if is_alike else "independent", [subject])
        _note(item, "iid" if is_alike and not subjects[1:] else "independent", subjects)


def _put(node: Node, values: dict[str, Node]) -> Node:
    if type(node) is tree.Name and node.text in values:
        value = values[node.text]
        return value if reference(value) or type(value) is tree.Number else tree.Group(args=(value,), span=value.span)
    return with_args(node, *(_put(arg, values) for arg in node.args)) if node.args else node
