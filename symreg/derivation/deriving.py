"""From a loss to a whole derivation."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal, get_args

from symreg import notation
from symreg.derivation import rules
from symreg.derivation.algebra import Algebra, TooManyTermsError
from symreg.derivation.convexity import Blocks, hessian, show_sign
from symreg.derivation.differentiating import Differentiator
from symreg.derivation.rewriting import Rewriter
from symreg.derivation.script import Script, listed
from symreg.derivation.setting import Setting
from symreg.derivation.stationary import Stationary, stationary
from symreg.derivation.steps import Derivation, Goal
from symreg.derivation.structure import Unknowns, bottom_up, replaced
from symreg.derivation.terms import write
from symreg.derivation.vectorising import without_index
from symreg.errors import SymregError
from symreg.expr import (
    SCALAR,
    Add,
    Claim,
    Derivative,
    Entry,
    Expr,
    Inverse,
    Look,
    Mul,
    Named,
    Neg,
    Relation,
    Statement,
    Sum,
    Symbol,
    free_indices,
    symbols,
    walk,
)
from symreg.notation.printing import unicode
from symreg.verify import judge

Detail = Literal["full", "brief"]
Method = Literal["auto", "expand", "chain"]


def derive_text(
    text: str,
    wrt: Sequence[str],
    let: Sequence[str] = (),
    *,
    detail: Detail = "full",
    method: Method = "auto",
    narrate: bool = True,
) -> Derivation:
    formula = notation.read_expression(text, let, wrt)
    options = {"name": formula.name, "detail": detail, "method": method, "narrate": narrate}
    return derive(formula.expr, formula.variables, formula.assumptions, **options)  # type: ignore[arg-type]


def derive(
    loss: Expr,
    variables: Sequence[Symbol],
    assumptions: Sequence[Statement] = (),
    *,
    name: Named | None = None,
    detail: Detail = "full",
    method: Method = "auto",
    narrate: bool = True,
) -> Derivation:
    """Without `narrate` there are no sections, and only the gradients are judged."""
    _check_call(loss, variables, detail, method)
    setting = Setting(loss, variables, assumptions)
    if name is None:
        letter = setting.new_name("JLFEf")
        name = Named(letter, loss, tuple(variables), look=Look(letter))
    else:
        setting.new_name([name.name])
    author = _Author(setting, name)
    derivation = author.derivation(method)
    if not narrate:
        _confirm_gradients(derivation)
        return derivation
    sections = (
        script.judged(setting, brief=detail == "brief") for script in author.scripts if script.lines or script.remark
    )
    return replace(derivation, sections=tuple(sections))


def _check_call(loss: Expr, variables: Sequence[Symbol], detail: str, method: str) -> None:
    for option, value, allowed in (("detail", detail, get_args(Detail)), ("method", method, get_args(Method))):
        if value not in allowed:
            raise SymregError(f"{option} is {value!r}, and must be one of {', '.join(allowed)}")
    if loss.shape != SCALAR:
        raise SymregError(f"a loss must be a scalar, and {unicode(loss)} is {loss.shape}")
    if not variables or len(set(variables)) < len(variables):
        raise SymregError("name each unknown once")
    for variable in variables:
        if variable.name not in symbols(loss):
            raise SymregError(f"the loss does not depend on {unicode(variable)}; it holds {', '.join(symbols(loss))}")


def _confirm_gradients(derivation: Derivation) -> None:
    for variable, gradient in zip(derivation.variables, derivation.gradients, strict=True):
        claim = Claim(Relation("=", Derivative(derivation.loss, variable), gradient), derivation.assumptions)
        if judge(claim, explain=False).verdict.is_wrong:
            raise RuntimeError(f"internal error: a wrong gradient was derived for {unicode(derivation.loss)}")


class _Author:
    """Writes the sections in order."""

    def __init__(self, setting: Setting, name: Named) -> None:
        self.setting, self.name, self.variables = setting, name, setting.variables
        self.informed = Algebra(setting)
        free = setting.before_differentiating()
        self.algebra = self.informed if free is setting else Algebra(free)
        self.unknowns = Unknowns(*self.variables)
        self.scripts: list[Script] = []
        self.names: list[Named] = []  # the author's, which were written out
        self.prepared = setting.loss

    def _section(self, title: str, about: Symbol | None = None) -> Script:
        self.scripts.append(Script(title, about=about if len(self.variables) > 1 else None))
        return self.scripts[-1]

    def derivation(self, method: Method) -> Derivation:
        rewritten = self._rewrite(method)
        differentiator = Differentiator(self.algebra, self.informed)
        plain, shown = {}, {}
        for variable in self.variables:
            script = self._section("Differentiate", variable)
            plain[variable] = differentiator.gradient(script, self.name, rewritten, variable)
            self._restate(script)
            shown[variable] = script.current
        point = stationary(self.informed, self.name, shown)
        self.scripts += point.scripts
        blocks, goal = self._curvature(plain, point)
        descent, newton = self._updates(shown, blocks, goal, point)
        return Derivation(
            self.setting.loss,
            self.name,
            self.variables,
            self.setting.assumptions,
            tuple(shown.values()),
            blocks,
            tuple(solved.equation for solved in point.solved.values()),
            point.solutions,
            point.conditions if point.solutions else (),
            goal,
            descent,
            newton,
            point.means,
        )

    def _rewrite(self, method: Method) -> Expr:
        script = self._section("Rewrite the loss")
        script.begin(self.name, self.setting.loss)
        rewriter = Rewriter(script, self.algebra)
        self.names = rewriter.prepare()
        self.prepared = script.current
        if method == "expand" or (method == "auto" and self._suits_expanding(self.prepared)):
            written = len(script.lines)
            try:
                rewriter.expand()
            except TooManyTermsError:
                if method == "expand":
                    raise
                del script.lines[written:]
                return self.prepared
            script.title = "Expand the loss"
        return script.current

    def _suits_expanding(self, loss: Expr) -> bool:
        in_sum = any(isinstance(node, Sum) and self.unknowns.occur_in(node) for node in walk(loss))
        return len(self.variables) == 1 and self.unknowns.degree(loss) == 2 and not in_sum

    def _restate(self, script: Script) -> None:
        """End a chain in the author's own names, or else with the matrix of the rows that it sums over."""
        result = script.current
        for name in self.names:
            if self.unknowns.degree(name) > 1:
                result = replaced(result, name.value, name)
        if result != script.current:
            script.equals(result, "write with ", *listed(name for name in self.names if name in walk(result)))
        elif len(self.variables) == 1 and not free_indices(result):
            stacked = self.informed.tidy(bottom_up(result, self._as_product))
            rows = (node.base for node in walk(result) if isinstance(node, Entry) and node.shape != SCALAR)
            if not any(isinstance(node, Sum) for node in walk(stacked)) and any(rows):
                script.equals(stacked, rules.SUM_OF_ROWS)

    def _as_product(self, node: Expr) -> Expr:
        is_weighted = isinstance(node, Sum) and isinstance(node.body, Mul) and node.shape != SCALAR
        return (without_index(self.informed, node) if is_weighted and isinstance(node, Sum) else None) or node

    def _curvature(self, gradients: Mapping[Symbol, Expr], point: Stationary) -> tuple[Blocks | None, Goal]:
        script = self._section("Find the Hessian")
        blocks = hessian(script, self.algebra, self.name, gradients, self._restate)
        if blocks is None:
            script.lines.clear()
        script = self._section("Look at the curvature")
        sign = show_sign(script, self.algebra, self.name, self.prepared, self.variables, blocks)
        if sign:
            shape, goal = ("convex", "minimum") if sign > 0 else ("concave", "maximum")
            script.title = f"Show that it is a {goal}"
            script.say("So ", self.name, f" is {shape}, and every stationary point is a {goal}.")
        elif sign == 0:
            script.say(self.name, " is linear, apart from any kinks.")
        else:
            self._curvature_apart(script, blocks)
        return blocks, "maximum" if sign == -1 else "minimum"

    def _curvature_apart(self, script: Script, blocks: Blocks | None) -> None:
        for place, variable in enumerate(self.variables if len(self.variables) > 1 else ()):
            block = blocks and ((blocks[place][place],),)
            if sign := show_sign(script, self.algebra, self.name, self.prepared, [variable], block):
                script.say(self.name, f" is {'convex' if sign > 0 else 'concave'} in ", variable, " alone.")
        together = " in all its unknowns together" if len(self.variables) > 1 else ""
        script.say(
            "It is not shown that ", self.name, f" is convex{together}, so a stationary point need not be a minimum."
        )

    def _updates(
        self, gradients: Mapping[Symbol, Expr], blocks: Blocks | None, goal: Goal, point: Stationary
    ) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
        rate = self.setting.new_symbol(("eta", "alpha", "gamma"), SCALAR)
        against = Neg(rate) if goal == "minimum" else rate
        descent = tuple(self._moved(variable, Mul((against, gradient))) for variable, gradient in gradients.items())
        newton: tuple[Expr, ...] = ()
        if blocks and len(gradients) == 1 and self.algebra.terms(blocks[0][0]):
            ((variable, gradient),) = gradients.items()
            newton = (self._moved(variable, Neg(Mul((Inverse(blocks[0][0]), gradient)))),)
        if point.solutions is None:
            script = self._section("Iterate")
            method = "gradient descent" if goal == "minimum" else "gradient ascent"
            for variable, value in zip(self.variables, descent, strict=True):
                script.update(variable, value, f"{method}, with step size ", rate)
            for value in newton:
                script.update(self.variables[0], value, "Newton's method, if the Hessian is invertible")
            last = point.scripts[-1]
            if len(point.solved) == len(self.variables):
                last.say(
                    "No closed form is found for all the unknowns together. Solving for each in turn is one way to iterate."
                )
            elif not last.remark:
                last.say("No closed form is found for this equation, so it is solved by iteration.")
        return descent, newton

    def _moved(self, variable: Symbol, step: Expr) -> Expr:
        written = write(self.informed.factor(step), variable.shape)
        return Add((variable, written))
