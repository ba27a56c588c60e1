"""A loss with kinks: the subgradient condition, convexity term by term, and a method that needs no smoothness."""

from dataclasses import replace

from symreg import expr as e
from symreg.derivation.author import Author
from symreg.derivation.concluding import MEANINGS
from symreg.derivation.convexity import show_sign
from symreg.derivation.curvature import is_smooth, kinks
from symreg.derivation.iterating import descent, step_size, stepped
from symreg.derivation.plans import Request
from symreg.derivation.plans.subgradients import impose_subgradients
from symreg.derivation.script import Script, provided
from symreg.derivation.slopes import is_call
from symreg.derivation.steps import Derivation, Goal
from symreg.derivation.terms import Term, minus, positive_part, write
from symreg.expr import SCALAR, Expr, Named, Relation, Statement, Symbol, children, number


def optimise_with_kinks(author: Author, request: Request) -> Derivation:
    impose_subgradients(author.section("Look for a zero subgradient"), author)
    smooth, kinked = split_at_kinks(author)
    goal = show_convexity(author.section("Look at the curvature"), author, request.wanted) or request.goal
    script = author.section("Iterate")
    if any(is_call(kink, "sign") for kink in kinks(author.setting, author.prepared)):
        descent(script, author.informed, author.gradients, goal, "subgradient")
        script.say("No slope shows the jump of a sign, so put a smooth function such as tanh in its place.")
    elif not (smooth and _proximal_steps(script, author, smooth, kinked, goal)):
        descent(script, author.informed, author.gradients, goal, "subgradient")
        script.say("At a kink, any slope between those on either side will do.")
    found = author.hessian(Script(()))
    return replace(author.result(goal), hessian=found and found.shown)


def split_at_kinks(author: Author) -> tuple[list[Term], list[Term]]:
    """The smooth terms that hold an unknown, and the terms with kinks."""

    def has_kinks(node: Expr) -> bool:
        return any(kinks(author.setting, node))

    def is_loose(bracket: Expr) -> bool:
        return has_kinks(bracket) and not isinstance(bracket, e.Norm)

    terms = [(term, write([term], SCALAR)) for term in author.algebra.opening(is_loose).terms(author.prepared)]
    terms = [(term, node) for term, node in terms if author.unknowns.occur_in(node)]
    return [term for term, node in terms if not has_kinks(node)], [term for term, node in terms if has_kinks(node)]


def show_convexity(script: Script, author: Author, wanted: Goal | None) -> Goal | None:
    """The kind of point that a zero subgradient marks, if the smooth part and every kink bend the same way."""
    smooth, kinked = split_at_kinks(author)
    conditions: list[Statement] = []
    signs = {_bend(author, term, conditions) for term in kinked}
    if smooth and len(signs) == 1 and None not in signs:
        part = author.setting.new_function("gfh", write(smooth, SCALAR), author.variables)
        script.define(part, "the smooth part")
        sign = show_sign(script, author.informed, part, part.value, author.variables, None)
        signs |= {sign if is_smooth(author.setting, part.value) else None} - {0}
        conditions += script.conditions
    sign = signs.pop() if len(signs) == 1 else None
    if sign is None or wanted not in (None, MEANINGS[sign][1]):
        script.lines.clear()
        shape, goal = MEANINGS[-1 if wanted == "maximum" else 1]
        script.say(author.name, f" is not shown to be {shape}, so such a point need not be a {goal}.")
        return None
    shape, goal = MEANINGS[sign]
    script.title = (f"Show that it is a {goal}",)
    script.say("A norm, an absolute value or a maximum with 0 is convex in anything linear.")
    script.say("So", *provided(conditions), ", " if conditions else " ", author.name, f" is a sum of {shape} terms,")
    script.say(f"and the condition above marks a global {goal}.")
    return goal


def _bend(author: Author, term: Term, conditions: list[Statement]) -> int | None:
    """1 for a convex kink, −1 for a concave one. A weight of unknown sign is taken not to be negative."""
    varying = [(base, power) for base, power in term.scalars if author.unknowns.occur_in(base)]
    if len(varying) != 1 or varying[0][1] != 1:
        return None
    weights = (Relation(">=", base, number(0)) for base, power in term.scalars if (base, power) not in varying)
    conditions += [weight for weight in weights if not author.setting.shows(weight)]
    core, sign = varying[0][0], 1 if term.number > 0 else -1
    if isinstance(core, e.Sum):
        inner = {_bend(author, part, conditions) for part in author.algebra.terms(core.body)}
        return sign * bend if len(inner) == 1 and (bend := inner.pop()) else None
    if isinstance(core, e.Mul | e.Dot) and len(children(core)) == 2 and _are_ones(children(core)[0]):
        core = children(core)[1]
    is_corner = isinstance(core, e.Norm) or is_call(core, "abs") or is_call(core, "relu")
    return sign if is_corner and author.unknowns.degree(children(core)[0]) == 1 else None


def _are_ones(node: Expr) -> bool:
    return (isinstance(node, e.Filled) and node.value == number(1)) or [*map(_are_ones, children(node))] == [True]


def _proximal_steps(script: Script, author: Author, smooth: list[Term], kinked: list[Term], goal: Goal) -> bool:
    """If the only kink is a multiple of a norm of one unknown, whose proximal map is known."""
    (term, *others), setting, algebra = kinked, author.setting, author.informed
    norms = [(power, found) for power in term.scalars if power[1] == 1 and (found := _norm_of_unknown(power[0]))]
    if others or len(norms) != 1 or (term.number > 0) != (goal == "minimum"):
        return False
    ((power, (penalised, order)),) = norms
    weight = Term(term.unsigned.number, tuple(other for other in term.scalars if other is not power))
    if penalised not in author.variables or author.unknowns.occur_in(write([weight], SCALAR)):
        return False
    threshold = algebra.tidy(e.Mul((step_size(algebra), write([weight], SCALAR))))
    gradients = author.aside(Named("f", write(smooth, SCALAR))).gradients
    moved = setting.name_for(stepped(algebra, penalised, gradients.pop(penalised), goal), "zusq")
    script.announce("The proximal gradient method can land on a kink exactly, which subgradient steps cannot.")
    script.define(moved, "a gradient step on the smooth part, with step size ", step_size(algebra))
    if order == 1:
        level = threshold if moved.shape == SCALAR else e.Filled(threshold, moved.shape, style="bare")
        sides = e.Apply("sign", moved), positive_part(minus(e.Apply("abs", moved), level))
        shrunk = e.Mul(sides) if moved.shape == SCALAR else e.Hadamard(*sides)
        script.update(penalised, shrunk, "soft thresholding: move each entry by ", threshold, " towards 0, or to 0")
    else:
        share = positive_part(minus(number(1), e.Div(threshold, e.Norm(moved))))
        script.update(penalised, e.Mul((share, moved)), "shorten ", moved, " by ", threshold, ", or to 0")
    script.call("the proximal gradient method")
    for variable, gradient in gradients.items():
        script.update(variable, stepped(algebra, variable, gradient, goal), variable, " has no kink")
    return True


def _norm_of_unknown(node: Expr) -> tuple[Symbol, int] | None:
    match node:
        case e.Norm(Symbol() as symbol, order):
            return symbol, order
        case e.Apply("abs", Symbol() as symbol) | e.Mul(
            (e.Transpose(e.Filled(e.Number(1))), e.Apply("abs", Symbol() as symbol))
        ):
            return symbol, 1
    return None
