"""From a loss to a whole derivation: choosing the plan, and having every line of it judged."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, get_args

from symreg.derivation.abbreviating import abbreviate
from symreg.derivation.author import Author, Method
from symreg.derivation.constraints import refuse_constraints, unmet_constraints
from symreg.derivation.plans import Request
from symreg.derivation.plans.backpropagation import backpropagate
from symreg.derivation.plans.free import optimise_freely
from symreg.derivation.plans.lagrangian import can_be_imposed, optimise_subject_to
from symreg.derivation.plans.layers import with_layers_named
from symreg.derivation.plans.likelihood import of_logarithm
from symreg.derivation.recalling import recalled
from symreg.derivation.setting import Setting
from symreg.derivation.steps import Derivation
from symreg.errors import SymregError
from symreg.expr import ONE, SCALAR, Claim, Derivative, Expr, Named, Product, Relation, Statement, Symbol, symbols
from symreg.notation.printing import unicode
from symreg.verify import judge
from symreg.verify.proving import prove
from symreg.verify.steps import StepKind
from symreg.verify.together import judge_together

Detail = Literal["full", "brief"]
Until = Literal["gradient", "solution"]


def derive(
    loss: Expr,
    variables: Sequence[Symbol],
    assumptions: Sequence[Statement] = (),
    *,
    name: Named | None = None,
    maximise: bool = False,
    until: Until = "solution",
    detail: Detail = "full",
    method: Method = "auto",
    narrate: bool = True,
) -> Derivation:
    """An assumption about an unknown is a constraint, unless it holds anyway.

    Without `narrate` there are no sections, and only the gradients and the solving are checked. The loss is then taken
    as it stands, and constraints are left to the caller, who can test them on numbers.
    """
    _check_call(loss, variables, assumptions if narrate else (), detail=detail, method=method, until=until)
    request = Request(method, "maximum" if maximise else None, until == "gradient")

    def author() -> Author:
        setting = Setting(loss, variables, assumptions)
        return Author(setting, _named(setting, name))

    if not narrate:
        return _confirmed(author(), request)
    equations = [given for given in assumptions if _is_equation_in(given, variables)]
    derivation, writer = _planned(author(), request, equations)
    unmet = [] if request.ends_at_gradient else unmet_constraints(derivation)
    if unmet and all(map(can_be_imposed, unmet)):
        derivation, writer = _planned(author(), request, [*equations, *unmet])
    elif unmet:
        refuse_constraints(derivation)
    return _narrated(derivation, writer, brief=detail == "brief")


def _check_call(loss: Expr, variables: Sequence[Symbol], assumptions: Sequence[Statement], **options: str) -> None:
    for option, kind in (("detail", Detail), ("method", Method), ("until", Until)):
        if options[option] not in get_args(kind):
            raise SymregError(f"{option} is {options[option]!r}, and must be one of {', '.join(get_args(kind))}")
    if loss.shape != SCALAR:
        raise SymregError(f"a loss must be a scalar, and {unicode(loss)} is {loss.shape}")
    if not variables:
        raise SymregError("name the unknown to differentiate by")
    if len(set(variables)) < len(variables):
        raise SymregError("name each unknown once")
    for variable in variables:
        if variable.name not in symbols(loss, *(side for given in assumptions for side in given.sides)):
            raise SymregError(f"the loss does not depend on {unicode(variable)}; it holds {', '.join(symbols(loss))}")


def _named(setting: Setting, name: Named | None) -> Named:
    variables = setting.variables
    if name is None:
        return replace(
            setting.new_function("LJFEf" if isinstance(setting.loss, Product) else "JLFEf", setting.loss, variables),
            indices=(),
        )
    setting.new_name([name.name])
    if len(variables) > 1 or variables[0].shape.cols != ONE:  # the steps will speak of J(W + tV)
        return replace(name, args=(*name.args, *(v for v in variables if v not in name.args)))
    return name


def _is_equation_in(given: Statement, variables: Sequence[Symbol]) -> bool:
    is_equation = isinstance(given, Relation) and given.operator == "="
    return is_equation and any(variable.name in symbols(*given.sides) for variable in variables)


def _planned(author: Author, request: Request, constraints: Sequence[Statement]) -> tuple[Derivation, Author]:
    relations = [given for given in constraints if isinstance(given, Relation)]
    if relations:
        author = Author(author.setting.without(relations), author.name)
    elif layered := with_layers_named(author, request):
        return backpropagate(layered, request), layered
    stated, opened = author.name, None
    if logarithm := of_logarithm(author, request):
        author, opened = logarithm, logarithm.scripts[-1]
    if relations:
        derivation = optimise_subject_to(author, request, relations, opened)
    else:
        derivation = optimise_freely(author, request, opened)
    return replace(derivation, likelihood=stated, loss=author.prepared) if opened else derivation, author


def _narrated(derivation: Derivation, author: Author, *, brief: bool) -> Derivation:
    scripts = [script for script in author.scripts if script.lines or script.remark]
    abbreviate(scripts, author)
    setting = author.setting
    written = [list(script.claims(setting, brief=brief)) for script in scripts]
    judgements = iter(judge_together([claim for lines in written for _, claim in lines if claim]))
    sections = tuple(script.judged(setting, lines, judgements) for script, lines in zip(scripts, written, strict=True))
    cited = (rule for script in scripts for line in script.lines for rule in line.rules)
    narrated = replace(derivation, sections=sections, recalled=recalled(cited, author.setting))
    return replace(narrated, solutions=None, eigenproblem=None) if narrated.verdict.is_wrong else narrated


def _confirmed(author: Author, request: Request) -> Derivation:
    derivation = optimise_freely(author, request)
    for variable, gradient in zip(derivation.variables, derivation.gradients, strict=True):
        _confirm(Claim(Relation("=", Derivative(derivation.loss, variable), gradient), derivation.assumptions))
    for line, claim in (pair for script in author.scripts for pair in script.claims(author.setting, brief=True)):
        if claim and line.kind is StepKind.CONSEQUENCE:
            _confirm(claim)
    return derivation


def _confirm(claim: Claim) -> None:
    """For results that nobody will read. The kernel alone is quicker than a full verdict, and mostly enough."""
    if not prove(claim) and judge(claim, explain=False).verdict.is_wrong:
        raise AssertionError(f"internal error: a false step was derived, {unicode(claim)}")
