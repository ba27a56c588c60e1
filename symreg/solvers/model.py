"""The generated functions of one derivation. Most are compiled only when first needed."""

from functools import cached_property

import sympy

from symreg import expr as e
from symreg.codegen import closed, stable
from symreg.codegen.compiler import Compiler
from symreg.codegen.indexed import Label, Term
from symreg.codegen.program import Code, Function
from symreg.derivation.steps import Derivation
from symreg.errors import SymregError
from symreg.notation import printing
from symreg.solvers.assumptions import Check
from symreg.solvers.squares import Squares, find_squares
from symreg.solvers.whitening import Whitening


class Model:
    """`sign` times the loss is what is minimised."""

    def __init__(self, derivation: Derivation, maximise: bool) -> None:
        self.derivation = derivation
        self.sign = -1 if maximise or derivation.goal == "maximum" else 1
        self.compiler = compiler = Compiler(derivation.loss, derivation.assumptions, derivation.variables)
        self._loss = compiler.lowering.scalar(derivation.loss)
        self.loss = compiler.function("loss", compiler.vectoriser.code(self._loss))
        checks = [Check(statement, compiler) for statement in compiler.assumptions]
        self.constraints = [check for check in checks if any(u.name in check.symbols for u in compiler.unknowns)]
        for given in derivation.assumptions:
            if given not in compiler.assumptions and set(e.symbols(*given.sides).values()) & set(compiler.unknowns):
                raise SymregError(
                    f"the solver does not impose constraints, and cannot test “{printing.unicode(given)}”, "
                    "which has a symbol that the loss lacks"
                )
        self.checks = [check for check in checks if check not in self.constraints]

    @cached_property
    def _gradients(self) -> list[tuple[Term, list[Label]]]:
        """As derived, unless that form divides by a probability or relies on an assumption about an unknown."""
        derived = [self.compiler.lowering.whole(gradient) for gradient in self.derivation.gradients]
        if not self.constraints and not any(stable.is_fragile(term) for term, _ in derived):
            return derived
        return self.compiler.slopes(self._loss, ())

    @cached_property
    def _gradient_code(self) -> list[Code]:
        return [self.compiler.vectoriser.code(*gradient) for gradient in self._gradients]

    def _each(self, parts: list[Code]) -> Code:
        return sympy.Tuple(*parts) if len(self.compiler.variables) > 1 else parts[0]

    @cached_property
    def gradient(self) -> Function:
        return self.compiler.function("gradient", self._each(self._gradient_code))

    @cached_property
    def loss_and_gradient(self) -> Function:
        both = sympy.Tuple(self.compiler.vectoriser.code(self._loss), *self._gradient_code)
        return self.compiler.function("loss_and_gradient", both)

    @cached_property
    def hessian(self) -> Function:
        code, slopes = self.compiler.vectoriser.code, self.compiler.slopes
        rows = [self._each([code(*slope) for slope in slopes(*gradient)]) for gradient in self._gradients]
        return self.compiler.function("hessian", self._each(rows))

    @cached_property
    def formula(self) -> Function | None:
        if self.derivation.solutions is None:
            return None
        code = self._each([self.compiler.code(solution) for solution in self.derivation.solutions])
        return self.compiler.function("solution", code, self.compiler.data)

    @cached_property
    def formula_divides_by_data(self) -> bool:
        """If so, it can lose digits or meet a lack of rank. A mean cannot."""
        nodes = list(e.walk(*(self.derivation.solutions or ())))
        divisors = [node.bottom for node in nodes if isinstance(node, e.Div)]
        divisors += [node for node in nodes if isinstance(node, e.Inverse | e.MatrixPower | e.Power)]
        return bool(e.symbols(*divisors))

    @cached_property
    def regression(self) -> closed.Regression | None:
        solutions = self.derivation.solutions or ()
        return closed.regression(solutions[0], self.compiler) if len(solutions) == 1 else None

    @cached_property
    def squares(self) -> Squares | None:
        found = find_squares(self.sign * self._loss, self.compiler.variables)
        return Squares(found, self.compiler) if found else None

    @cached_property
    def whitening(self) -> Whitening:
        return Whitening(self.sign * self._loss, self.compiler)

    @cached_property
    def is_smooth(self) -> bool:
        """|x| and max(0, x) have corners, which a power above 1 rounds off."""

        def smooth(term: Term) -> bool:
            if term.is_Pow and isinstance(term.base, stable.Abs | stable.Relu) and (term.exp - 1).is_positive:
                return smooth(term.base.args[0])
            corner = isinstance(term, stable.Abs | stable.Relu | stable.Sign) and term.has(*self.compiler.variables)
            return not corner and all(map(smooth, term.args))

        return smooth(self._loss)
