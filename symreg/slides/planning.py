"""A derivation as a lecture: the goal, the facts to recall, the steps, a summary, and the fit on a table."""

from dataclasses import replace

from symreg.derivation.steps import ESTIMATOR, GRADIENTS, SOLUTION, Derivation
from symreg.expr import Expr, Named, Relation, Statement, Symbol, substitute, walk
from symreg.notation.printing import unicode
from symreg.slides.lecture import (
    Item,
    Lecture,
    Remark,
    Sentence,
    Setting,
    Topic,
    Values,
    definition,
    heads,
    sentence_of,
    unbroken,
)
from symreg.verify.steps import Prose, Step, StepKind, clause

_LONGEST_CITED = 42  # characters; a longer formula that has been recalled is cited by its name


def lecture_of(derivation: Derivation, *, with_summary: bool = True) -> Lecture:
    setting = Setting(keeps_meanings=True)
    topics = [Topic(("The goal",), tuple(_goal(derivation, setting)), large=True)]
    setting.unsaid = []  # the steps say what z or η is, and only a checker needs to be told that it is a number
    if derivation.recalled:
        topics.append(Topic(("Recall",), derivation.recalled, is_list=True, is_aside=True))
    for count, section in enumerate(derivation.sections):
        told = (setting.tell(replace(step, why=_shortened(step.why, derivation))) for step in section.steps)
        items = (*unbroken(item for some in told for item in some), *[Remark(section.remark)] * bool(section.remark))
        topics.append(
            Topic(section.title, items, new_frame=not count, is_aside=any(map(_claims_nothing, section.steps)))
        )
    if with_summary and len(results := _results(derivation)) > 2:
        topics.append(Topic(("Summary",), tuple(results), is_list=True, is_aside=True))
    if example := derivation.example:
        shown = Remark(example.setting, leads=True), Values(example.values), Remark(example.remark)
        topics.append(Topic(example.title, shown, is_aside=True))
    verb = "Maximising" if derivation.goal == "maximum" else "Minimising"
    title = "The gradient of " if derivation.ends_at_gradient else f"{verb} ", derivation.stated
    givens = (*derivation.assumptions, *derivation.constraints)
    equations = [given for given in givens if isinstance(given, Relation) and given.operator == "="]
    return Lecture(title, tuple(topics), givens=(*setting.unsaid, *equations))


def _claims_nothing(step: Step) -> bool:
    """An update, or a KKT or subgradient condition: neither an identity nor a gradient set to zero."""
    is_demand = step.kind is StepKind.CONDITION and bool(step.called or (step.claim and step.claim.premises))
    return is_demand or step.kind is StepKind.UPDATE


def _shortened(why: Prose, derivation: Derivation) -> Prose:
    names = {Relation("=", fact.lhs, fact.rhs): fact.why[0] for fact in derivation.recalled}
    parts: list[str | Expr | Statement] = []
    for part in why:
        name = names.get(part) if isinstance(part, Relation) and len(unicode(part)) > _LONGEST_CITED else None
        if name and parts and isinstance(parts[-1], str):
            parts[-1] = parts[-1].removesuffix(f"{name}: ")
        parts.append(name or part)
    return tuple(parts)


def _goal(derivation: Derivation, setting: Setting) -> list[Item]:
    name, constraints = derivation.stated, derivation.constraints
    shown = [name.value, *(side for constraint in constraints for side in constraint.sides)]
    items = setting.introduce(shown, derivation.assumptions) + setting.tell(definition(name))
    unknowns = sentence_of("", [(variable,) for variable in derivation.variables])[:-1]
    extreme = "largest" if derivation.goal == "maximum" else "smallest"
    goal: Sentence = ("We look for the ", *unknowns, " at which ", name, f" is {extreme}")
    if derivation.ends_at_gradient:
        goal = ("We look for the gradient of ", name, " with respect to ", *unknowns)
    bounds = sentence_of(", subject to ", [(constraint,) for constraint in constraints]) or (".",)
    return [*items, (*goal, *bounds)]


def _results(derivation: Derivation) -> list[Item]:
    """The loss, and each step that has a name, with the left side that its chain began with."""
    starts, stated = heads(derivation.steps), derivation.stated
    named = [step for step in derivation.steps if step.called]
    if derivation.constraints:
        named = [step for step in named if step.called not in GRADIENTS or derivation.ends_at_gradient]
    elif derivation.solutions and len(derivation.variables) > 1:
        named = [step for step in named if step.called in (SOLUTION, ESTIMATOR)] or named
    used = {
        node for step in named for node in walk(starts.get(id(step), step.rhs), step.rhs) if isinstance(node, Named)
    }
    solved = (step.lhs for step in named if isinstance(step.lhs, Named))
    best: dict[str, Expr] = {name.value.name: name for name in solved if isinstance(name.value, Symbol)}
    kind = "likelihood" if derivation.likelihood else "loss" if derivation.goal == "minimum" else "objective"
    results = [Step(Relation("=", stated, stated.value), (f"the {kind}",))]
    if not any(step.kind is StepKind.CONDITION for step in named):
        results += [Step(constraint, ("the constraint",)) for constraint in derivation.constraints]
    for step in derivation.steps:
        if any(step is other for other in named):
            needs = derivation.conditions if step is named[-1] else ()
            ifs = (
                word for count, given in enumerate(needs) for word in (" and " if count else ", if ", *clause(given))
            )
            kind = StepKind.UPDATE if step.kind is StepKind.UPDATE else StepKind.CLAIM
            value = substitute(step.rhs, best) if step.lhs in best.values() else step.rhs
            result = Relation(step.relation, starts.get(id(step), step.lhs), value)
            results.append(Step(result, (step.called, *ifs), kind))
        elif (
            step.kind is StepKind.DEFINITION and step.lhs in used and all(step.lhs != starts.get(id(s)) for s in named)
        ):
            results.append(Step(step.statement, step.why))
    return [*results, *[Remark(derivation.sections[-1].remark)] * bool(derivation.eigenproblem)]
