"""The rules that a derivation cites, written in letters that suit its author."""

from collections.abc import Iterable
from dataclasses import replace

from symreg.derivation.rules import DEFINED_BY, ELEMENTARY, Rule
from symreg.derivation.setting import Setting
from symreg.derivation.slopes import is_call
from symreg.expr import ONE, SCALAR, Derivative, Expr, Named, Property, Relation, Symbol, map_children, symbols
from symreg.verify.steps import Step, clause

_MOST_RECALLED = 6  # as many as one slide holds
_SPARE = {"scalar": "tcsqab", "vector": "zuvcaqs", "matrix": "ABMCNPQ"}


def formula(rule: Rule, setting: Setting) -> Relation:
    if rule not in setting.formulas:
        stated = rule.claim.conclusion
        assert isinstance(stated, Relation)
        letters = _letters(stated, setting)
        lhs, rhs = (setting.with_mark(_relettered(side, letters)) for side in stated.sides)
        setting.formulas[rule] = Relation(stated.operator, lhs, rhs)
    return setting.formulas[rule]


def recalled(rules: Iterable[Rule], setting: Setting) -> tuple[Step, ...]:
    """The formulas that are least likely to be known. The table of rules is proved by the tests, and not here."""
    steps: dict[Relation, Step] = {}
    cited = list(dict.fromkeys(each for rule in rules if rule.shown for each in (DEFINED_BY.get(rule, rule), rule)))
    chosen = sorted(cited, key=lambda rule: (rule in ELEMENTARY, -len(rule.formula)))[:_MOST_RECALLED]
    for rule in cited:
        if rule in chosen:
            stated = formula(rule, setting)
            needs = [given for given in rule.claim.assumptions if isinstance(given, Property)]
            assert isinstance(rule.claim.conclusion, Relation)
            letters = _letters(rule.claim.conclusion, setting) if needs else {}
            clauses = (clause(replace(given, subject=_relettered(given.subject, letters))) for given in needs)
            why = (rule.name, *(word for each in clauses for word in (", where ", *each)))
            steps.setdefault(stated, Step(stated, why))
    return tuple(steps.values())


def _kind(symbol: Expr) -> str:
    return "scalar" if symbol.shape == SCALAR else "vector" if ONE in symbol.shape else "matrix"


def _letters(stated: Relation, setting: Setting) -> dict[str, Symbol]:
    """The unknown for the variable of a gradient, and a free letter for each that the author uses otherwise."""
    used = symbols(*stated.sides)
    letters: dict[str, Symbol] = {}
    by = (
        stated.lhs.variable
        if isinstance(stated.lhs, Derivative)
        else stated.lhs.arg
        if is_call(stated.lhs, "sigmoid")
        else None
    )
    unknown, *others = setting.variables
    if isinstance(by, Symbol) and by.shape == SCALAR and by.name not in symbols(setting.loss):
        letters[by.name] = by
    elif isinstance(by, Symbol) and by.shape != SCALAR and not others and _kind(unknown) == _kind(by):
        letters[by.name] = unknown
    for name, symbol in used.items():
        is_taken = any(letter.name == name for letter in letters.values())
        if name not in letters and (is_taken or setting.is_authors_name(name)):
            taken = {*used, *(letter.name for letter in letters.values())}
            spare = (wish for wish in _SPARE[_kind(symbol)] if wish not in taken and not setting.is_authors_name(wish))
            letters[name] = Symbol(next(spare, f"{name}_0"))
    return letters


def _relettered(node: Expr, letters: dict[str, Symbol]) -> Expr:
    if isinstance(node, Symbol):
        letter = letters.get(node.name)
        return replace(node, name=letter.name, look=letter.look) if letter else node
    if isinstance(node, Named) and (letter := letters.get(node.name.removesuffix("_bar"))) and node.look:
        return replace(node, look=node.look._replace(base=letter.name))
    return map_children(node, lambda child: _relettered(child, letters))
