"""What is given in one derivation: the assumptions, and the author's way of writing."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from itertools import chain, count

from symreg import expr as e
from symreg.expr import ONE, SCALAR, Expr, Named, Relation, Statement, Symbol, children, number, symbols, walk
from symreg.notation.printing.habits import BRACKETS
from symreg.notation.printing.names import default_look
from symreg.notation.printing.printer import TRANSPOSES
from symreg.verify.proving import prove

_MAX_ASIDE = 45  # nodes; a longer statement is not tried, since a search that fails is slow


class Setting:
    def __init__(self, loss: Expr, variables: Sequence[Symbol], assumptions: Sequence[Statement]) -> None:
        self.loss, self.variables, self.assumptions = loss, tuple(variables), tuple(assumptions)
        sides = [side for statement in assumptions for side in statement.sides]
        nodes = list(walk(loss, *sides))
        self.mark = transpose_mark(nodes)
        self._authors = {id(node): node for node in nodes if isinstance(node, e.Add | e.Dot)}
        self._names = {node.name for node in nodes if isinstance(node, Symbol | Named)} | {*e.size_names(loss, *sides)}
        self._names |= {node.index.name for node in nodes if isinstance(node, e.Sum | e.Product)}
        built = [index for node in nodes if isinstance(node, e.Build) for index in (node.row, node.col) if index]
        self._names |= {index.name for index in (*built, *e.free_indices(loss))}
        self._given_names = frozenset(self._names)
        self._letters: dict[Hashable, Symbol] = {}
        self._derivatives: dict[Hashable, e.Derivative] = {}
        self._shown: dict[Statement, bool] = {}
        relations = [given for given in assumptions if isinstance(given, Relation)]
        self._constrained = symbols(*(side for given in relations for side in given.sides)).keys()
        self._values = {
            statement.rhs
            for statement in assumptions
            if isinstance(statement, Relation) and statement.operator == "=" and isinstance(statement.rhs, e.Number)
        }
        self.estimates = False  # whether the best values are estimators, which wear a hat
        self.formulas: dict[Hashable, Relation] = {}  # of the rules cited so far, in this author's letters
        self.equations_used: list[Relation] = []
        self.has_equations = any(isinstance(given, Relation) and given.operator == "=" for given in assumptions)

    def freeing(self, *variables: Symbol) -> "Setting":
        """Without what is assumed of these unknowns, since a derivative moves all their entries freely."""
        names = {variable.name for variable in variables}
        kept = [given for given in self.assumptions if _is_open(given) or not names & symbols(*given.sides).keys()]
        definite = (variable for variable in variables if self.is_given(variable, "positive definite"))
        still = [Relation(">", e.Det(matrix), number(0)) for matrix in definite]
        return self if len(kept) == len(self.assumptions) else self._with([*kept, *still])

    def assuming(self, *more: Statement) -> "Setting":
        return self._with((*self.assumptions, *more))

    def by(self, variable: Symbol, loss: Expr) -> "Setting":
        """For a function of another unknown, such as a layer."""
        other = self.about(loss)
        other.variables, other._letters, other._names = (variable,), {}, set(self._names)
        return other

    def about(self, loss: Expr, *more: Symbol) -> "Setting":
        """For another function of the same unknowns, such as a Lagrangian."""
        other = self._with(self.assumptions, loss, more)
        other.keep(loss)
        return other

    def _with(
        self, assumptions: Sequence[Statement], loss: Expr | None = None, more: Sequence[Symbol] = ()
    ) -> "Setting":
        other = Setting(loss or self.loss, (*self.variables, *more), assumptions)
        other._names, other._authors, other._letters, other.mark = self._names, self._authors, self._letters, self.mark
        other.estimates, other._given_names, other._derivatives = self.estimates, self._given_names, self._derivatives
        return other

    def without(self, constraints: Sequence[Statement]) -> "Setting":
        return self._with([given for given in self.assumptions if given not in constraints])

    # What is known

    def shows(self, statement: Statement) -> bool:
        if statement not in self._shown:
            is_short = sum(1 for _ in walk(*statement.sides)) <= _MAX_ASIDE
            is_given = statement in self.assumptions
            self._shown[statement] = is_given or (is_short and prove(e.Claim(statement, self.assumptions)))
        return self._shown[statement]

    def is_given(self, matrix: Expr, *kinds: str) -> bool:
        properties = (given for given in self.assumptions if isinstance(given, e.Property))
        return any(given.kind in kinds and given.subject == matrix for given in properties)

    def is_given_invertible(self, matrix: Expr) -> bool:
        return self.is_given(matrix, "invertible", "positive definite", "orthogonal")

    def is_positive(self, node: Expr) -> bool:
        if isinstance(node, e.Mul | e.Div | e.Power) and all(child.shape == SCALAR for child in children(node)):
            parts = [node.base] if isinstance(node, e.Power) else children(node)
            if all(map(self.is_positive, parts)):
                return True
        match node:
            case e.Number(value):
                return value > 0
            case e.Apply("exp" | "sigmoid"):
                return True
            case Named(value=value) if self.is_positive(value):
                return True
            case e.Mul((e.Transpose(ones), e.Inverse(matrix) | matrix, e.Filled(e.Number(value)) as same)) if (
                ones == same and value
            ):
                return self.is_given(matrix, "positive definite")
        return isinstance(node, e.Size | e.Pi) or self.shows(Relation(">", node, e.filled(0, node.shape)))

    def is_symmetric(self, matrix: Expr) -> bool:
        """By what is assumed of it."""
        is_tied = isinstance(matrix, Symbol) and matrix.shape.is_square and matrix.name in self._constrained
        return self.is_given(matrix, *e.SYMMETRIC_KINDS) or (
            is_tied and self.shows(Relation("=", e.Transpose(matrix), matrix))
        )

    def are_entries(self, entry: Named, whole: Expr) -> bool:
        (place,) = entry.indices
        is_as_long = place.index is not None and whole.shape == e.Shape(place.index.size, ONE)
        return is_as_long and self.shows(Relation("=", e.Entry(whole, place, None), entry.value))

    @property
    def data_names(self) -> frozenset[str]:
        return self._given_names - {variable.name for variable in self.variables}

    def known_value(self, node: Expr) -> Expr:
        """The number that an assumed equation gives a constant, as 1 for the sum of a one-hot label; else `node`."""
        if not self.has_equations or node.shape != SCALAR:
            return node
        if any(variable.name in symbols(node) for variable in self.variables):
            return node
        values = sorted({number(1), *self._values}, key=repr)
        for equation in (Relation("=", unbracketed(node), value) for value in values):
            if self.shows(equation):
                self.equations_used.append(equation)
                return equation.rhs
        return node

    # How things are written

    def is_authors(self, node: Expr) -> bool:
        return id(node) in self._authors

    def keep(self, root: Expr) -> None:
        """From now on, leave the brackets in `root` as they stand."""
        self._authors |= {id(node): node for node in walk(root) if isinstance(node, e.Add | e.Dot)}

    def transpose(self, node: Expr) -> Expr:
        return node if node.shape == SCALAR else e.Transpose(unbracketed(node), style=self.mark)

    def with_mark(self, node: Expr) -> Expr:
        node = e.map_children(node, self.with_mark)
        return replace(node, style=self.mark) if isinstance(node, e.Transpose) and "silent" not in node.style else node

    def inner(self, left: Expr, right: Expr) -> Expr:
        """The sum of the products of matching entries, written with a transpose."""
        if left.shape.cols == ONE:
            return e.Mul((self.transpose(left), right))
        if left.shape.rows == ONE:
            return e.Mul((left, self.transpose(right)))
        return e.Trace(e.Mul((self.transpose(left), right)))

    def derivative(self, body: Expr, variable: Expr, style: str = "") -> e.Derivative:
        """The same node whenever it is asked for again, so that the checker takes it only once."""
        if variable.shape != SCALAR:
            style = style or ("nabla" if body.shape == SCALAR else "partial")
        style = style or ("partial" if len(self.variables) > 1 and variable in self.variables else "d")
        key = id(body), id(variable), style
        if key not in self._derivatives:
            self._derivatives[key] = e.Derivative(body, variable, style=style)
        return self._derivatives[key]

    def second_derivative(self, body: Expr, variable: Symbol) -> e.Derivative:
        first = self.derivative(body, variable)
        return self.derivative(first, variable, first.style)

    def at_best(self, variable: Symbol) -> Named:
        """The unknown at the stationary point: w*, or μ̂ for an estimator."""
        look = variable.look or default_look(variable.name)
        if (self.estimates or look.sup) and not look.accent and self.is_free(f"{variable.name}_hat"):
            return Named(f"{variable.name}_hat", variable, look=look._replace(accent="hat"))
        return Named(f"{variable.name}_star", variable, look=look._replace(sup=look.sup or "*"))

    def new_function(self, wishes: Iterable[str], value: Expr, args: Sequence[Expr] = (), font: str = "") -> Named:
        letter = self.new_name(wishes)
        base, _, sub = letter.partition("_")
        indices = tuple(map(e.Position, e.free_indices(value)))
        return Named(letter, value, tuple(args), indices, e.Look(base, font, sub=sub))

    def name_for(self, value: Expr, wishes: Iterable[str]) -> Named:
        """A new name for a part, with the indices that are free in it."""
        letter = self._new_symbol(wishes, value.shape)
        value = unenclosed(unbracketed(value))
        return Named(letter.name, value, indices=tuple(map(e.Position, e.free_indices(value))), look=letter.look)

    def new_name(self, wishes: Iterable[str]) -> str:
        """The first of `wishes` that is free, which is taken from then on."""
        first, *others = wishes
        name = next(filter(self.is_free, chain([first], others, (f"{first}_{k}" for k in count(1)))))
        self._names.add(name)
        return name

    def letter_for(self, purpose: Hashable, wishes: Iterable[str], shape: e.Shape = SCALAR) -> Symbol:
        """A new symbol, and the same one whenever it is asked for again."""
        if purpose not in self._letters:
            self._letters[purpose] = self._new_symbol(wishes, shape)
        return self._letters[purpose]

    def _new_symbol(self, wishes: Iterable[str], shape: e.Shape) -> Symbol:
        """A matrix gets a capital, and a vector the bold face or arrow that the author gives an unknown."""
        is_matrix = shape != SCALAR and not shape.is_vector
        name = self.new_name(wish.capitalize() if is_matrix else wish for wish in wishes)
        alike = (v.look for v in self.variables if v.look and v.shape != SCALAR and v.shape.is_vector != is_matrix)
        font = "" if shape == SCALAR else next((look.font for look in alike), "")
        return Symbol(name, shape, default_look(name)._replace(font=font))

    def new_index(self, size: e.Dim) -> e.Index:
        return e.Index(self.new_name("ijklm"), size)

    def adopt_names(self) -> None:
        """From now on, the names made so far count as the author's."""
        self._given_names = frozenset(self._names)

    def is_authors_name(self, name: str) -> bool:
        return name in self._given_names

    def is_free(self, name: str) -> bool:
        return name not in self._names


def _is_open(statement: Statement) -> bool:
    """Whether it still holds after any small enough move."""
    return isinstance(statement, Relation) and statement.operator in ("<", ">", "!=")


def unbracketed(node: Expr) -> Expr:
    """`node` without the brackets that the author put around it; the printer adds those that are needed."""
    style = " ".join(word for word in node.style.split() if word not in BRACKETS)
    return node if isinstance(node, e.Add) or style == node.style else replace(node, style=style)


def unenclosed(node: Expr) -> Expr:
    """A sum that stands alone needs none of the brackets that the author gave it."""
    return replace(node, style="") if isinstance(node, e.Add) and node.style else node


def transpose_mark(nodes: Iterable[Expr]) -> str:
    marks = (word for node in nodes if isinstance(node, e.Transpose) for word in node.style.split())
    return next((mark for mark in marks if mark in TRANSPOSES), "")
