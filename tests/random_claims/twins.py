"""Random formulas, each written twice: as text, and as NumPy loops that share nothing with the reader."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

import numpy as np

SIZES = {"n": 3, "d": 2}
SHAPES = {"a": "", "b": "", "x": "n", "y": "n", "w": "d", "v": "d", "A": "nn", "B": "nn", "X": "nd", "W": "dd"}
LET = ["a, b in R", "x, y in R^n", "w, v in R^d", "A, B in R^(n x n)", "X in R^(n x d)", "W in R^(d x d)"]
STYLES = ("latex", "unicode", "numpy")
SUM, SIGNED, PRODUCT, POWER, ATOM = range(5)  # how tightly a text holds together
_STEP = 1e-4


class Twin(NamedTuple):
    text: str
    level: int
    value: Callable  # of a dict that has the arrays and the indices


def _slope(function, name, at):
    """By central differences, with the axes of the variable last."""
    variable = np.asarray(at[name], dtype=float)
    slopes = []
    for place in np.ndindex(variable.shape):
        step = np.zeros(variable.shape)
        step[place] = _STEP
        near, far = (
            function(at | {name: variable + k * step}) - function(at | {name: variable - k * step}) for k in (1, 2)
        )
        slopes.append((8 * near - far) / (12 * _STEP))
    return np.moveaxis(np.array(slopes), 0, -1).reshape(np.shape(slopes[0]) + variable.shape)


def _softmax(values):
    return np.array([1 / sum(np.exp(other - own) for other in values) for own in values])


class Writer:
    """A shape is "" for a number, "n" for a vector and "nd" for a matrix. Brackets are written only where needed."""

    def __init__(self, seed):
        self.random = Random(seed)
        self.style = self.random.choice(STYLES)
        self.indices = {}  # the size of each that a sum has bound
        self.is_smooth = False  # under a derivative

    def pick(self, latex, unicode=None, numpy=None):
        """One spelling of this style. Several are divided by " ;; "."""
        spellings = {"latex": latex, "unicode": unicode or latex, "numpy": numpy or unicode or latex}[self.style]
        return self.random.choice(spellings.split(" ;; "))

    def held(self, twin, level):
        if twin.level >= level and self.random.random() < 0.95:
            return twin.text
        return self.pick(r"(#) ;; \left(#\right) ;; \big(#\big)", "(#)").replace("#", twin.text)

    def form(self, spellings, level, value, *parts):
        """Each part comes with the level that its place needs."""
        text = self.pick(*spellings)
        for number, (part, needed) in enumerate(parts, 1):
            text = text.replace(f"#{number}", self.held(part, needed))
        return Twin(text, level, lambda at: value(*(part.value(at) for part, _ in parts)))

    def of(self, shape, depth):
        if depth <= 0:
            return self.leaf(shape)
        rules = [self.added, self.added, self.negated, self.scaled, self.divided, self.entrywise]
        rules += [
            [self.inner, self.total, self.total, self.of_matrix, self.squared, self.entry, self.norm, self.case],
            [self.applied, self.applied, self.hadamard, self.softmax, self.gradient],
            [self.applied, self.applied, self.transposed, self.outer, self.hadamard, self.square],
        ][len(shape)]
        return self.random.choice(rules)(shape, depth - 1)

    def size(self):
        return self.random.choice("nd")

    def leaf(self, shape):
        if not shape and self.indices and self.random.random() < 0.6:
            return self.entry(shape, 0)
        if not shape and self.random.random() < 0.3:
            number = self.random.choice(("2", "3", "0.5"))
            return Twin(number, ATOM, lambda at: float(number))
        if shape == "dn":
            return self.transposed(shape, 0)
        name = self.random.choice([name for name in SHAPES if SHAPES[name] == shape])
        return Twin(name, ATOM, lambda at: at[name])

    def added(self, shape, depth):
        left, right = (self.of(shape, depth), SUM), (self.of(shape, depth), PRODUCT)
        if self.random.random() < 0.5:
            return self.form(["#1 + #2"], SUM, np.add, left, right)
        return self.form(["#1 - #2", "#1 − #2", "#1 - #2"], SUM, np.subtract, left, right)

    def negated(self, shape, depth):
        return self.form(["-#1"], SIGNED, np.negative, (self.of(shape, depth), PRODUCT))

    def scaled(self, shape, depth):
        factor, rest = self.of("", depth), self.of(shape, depth)
        is_plain = not rest.text[0].isdigit() and self.random.random() < 0.7
        spellings = ["#1 #2", "#1 #2", "#1 * #2"] if is_plain else [r"#1 \cdot #2", "#1 · #2", "#1 * #2"]
        return self.form(spellings, PRODUCT, np.multiply, (factor, PRODUCT), (rest, POWER))

    def divided(self, shape, depth):
        top, bottom = self.of(shape, depth), self.of("", depth)
        if self.style == "latex":
            return self.form([r"\frac{#1}{#2} ;; \dfrac{#1}{#2}"], POWER, np.divide, (top, SUM), (bottom, SUM))
        return self.form(["#1 / #2"], SIGNED, np.divide, (top, PRODUCT), (bottom, POWER))

    def entrywise(self, shape, depth):
        functions = [
            ([r"\tanh(#1)", "tanh(#1)", "np.tanh(#1)"], np.tanh),
            ([r"\sigma(#1)", "σ(#1)", "sigmoid(#1)"], lambda x: 1 / (1 + np.exp(-x))),
        ]
        functions += [([r"\exp(#1) ;; e^{#1}", "exp(#1)", "np.exp(#1)"], np.exp)] * (len(shape) < 2)
        functions += [([r"\log(#1) ;; \ln(#1)", "log(#1)", "np.log(#1)"], np.log)] * (len(shape) < 2)
        functions += [([r"\max(0, #1)", "relu(#1)", "np.maximum(#1, 0)"], lambda x: np.maximum(x, 0))] * (
            not self.is_smooth
        )
        spellings, function = self.random.choice(functions)
        return self.form(spellings, POWER, function, (self.of(shape, depth), SUM))

    def inner(self, _, depth):
        size = self.size()
        left, right = self.of(size, depth), self.of(size, depth)

        def value(u, v):
            return sum(u[k] * v[k] for k in range(len(u)))

        if self.random.random() < 0.3:
            spellings = [r"\langle #1, #2 \rangle", "⟨#1, #2⟩", "np.dot(#1, #2)"]
            return self.form(spellings, ATOM, value, (left, SUM), (right, SUM))
        spellings = [r"#1^T #2 ;; #1^\top #2", "#1ᵀ #2", "#1.T @ #2 ;; #1 @ #2"]
        return self.form(spellings, PRODUCT, value, (left, ATOM), (right, POWER))

    def norm(self, _, depth):
        norms = [([r"\|#1\|^2 ;; \lVert #1 \rVert_2^2", "‖#1‖²", "np.linalg.norm(#1)**2"], lambda u: sum(u * u))]
        norms += [([r"\|#1\|_1", "‖#1‖₁", "np.sum(np.abs(#1))"], lambda u: sum(abs(u)))] * (not self.is_smooth)
        spellings, value = self.random.choice(norms)
        return self.form(spellings, POWER, value, (self.of(self.size(), depth), SUM))

    def squared(self, _, depth):
        spellings = ["#1^2 ;; #1^{2}", "#1² ;; #1^2", "#1**2"]
        return self.form(spellings, POWER, np.square, (self.of("", depth), ATOM))

    def of_matrix(self, _, depth):
        spellings, value = self.random.choice(
            (
                ([r"\operatorname{tr}(#1) ;; \mathrm{Tr}(#1)", "tr(#1)", "np.trace(#1)"], np.trace),
                ([r"\det(#1)", "det(#1)", "np.linalg.det(#1)"], np.linalg.det),
                ([r"\|#1\|_F^2", "‖#1‖_F^2", "np.sum(#1**2)"], lambda m: np.sum(m * m)),
            )
        )
        return self.form(spellings, POWER, value, (self.of(self.size() * 2, depth), ATOM))

    def entry(self, _, depth):
        if not self.indices:
            return self.total(_, depth)
        letters = self.random.choices(sorted(self.indices), k=self.random.choice((1, 1, 2)))
        base = self.of("".join(self.indices[letter] for letter in letters), min(depth, 1))
        script = "".join(letters)
        lowered = script.translate(str.maketrans("ijk", "ᵢⱼₖ"))
        text = self.held(base, ATOM) + self.pick(f"_{{{script}}}", lowered, f"[{', '.join(letters)}]")
        return Twin(text, POWER, lambda at: base.value(at)[tuple(at[letter] for letter in letters)])

    def total(self, _, depth):
        letter = next((each for each in "ijk" if each not in self.indices), None)
        if letter is None:
            return self.entry(_, 0)
        size = self.size()
        ranges = {f"_{{{letter}=1}}^{size}": lambda at, k: True}
        for outer in (each for each in self.indices if self.indices[each] == size):
            ranges[rf"_{{{letter} \ne {outer}}}"] = lambda at, k, outer=outer: k != at[outer]
            ranges[f"_{{{letter} < {outer}}}"] = lambda at, k, outer=outer: k < at[outer]
            ranges[f"_{{{letter}=1}}^{outer}"] = lambda at, k, outer=outer: k <= at[outer]
        limits, takes = self.random.choice(list(ranges.items()))
        self.indices[letter] = size
        vector, rest = self.leaf(size), self.of("", depth)
        del self.indices[letter]
        sign, combine = self.random.choice(((r"\sum", np.sum), (r"\sum", np.sum), (r"\prod", np.prod)))
        text = f"{sign}{limits} {vector.text}_{letter} {self.pick(chr(92) + 'cdot', '·', '*')} {self.held(rest, POWER)}"

        def value(at):
            places = (k for k in range(SIZES[size]) if takes(at, k))
            return combine([vector.value(at)[k] * rest.value(at | {letter: k}) for k in places])

        return Twin(f"({text})", ATOM, value)

    def case(self, _, depth):
        if self.is_smooth:
            return self.squared(_, depth)
        parts = [(self.of("", depth), SUM), *((self.leaf(""), SUM) for _ in range(2))]
        spellings = [r"\begin{cases} #2 & #1 > 0.1 \\ #3 & \text{otherwise} \end{cases}"]
        spellings += ["(1[#1 > 0.1] · #2 + 1[#1 ≤ 0.1] · #3)", "np.where(#1 > 0.1, #2, #3)"]
        return self.form(spellings, POWER, lambda test, yes, no: yes if test > 0.1 else no + 0 * test, *parts)

    def applied(self, shape, depth):
        size = self.size()
        left, right = self.of(shape[0] + size, depth), self.of(size + shape[1:], depth)

        def value(m, u):
            return np.array([sum(row[k] * u[k] for k in range(len(u))) for row in m])

        return self.form(["#1 #2", "#1 #2", "#1 @ #2"], PRODUCT, value, (left, PRODUCT), (right, POWER))

    def hadamard(self, shape, depth):
        parts = ((self.of(shape, depth), POWER) for _ in range(2))
        return self.form([r"#1 \odot #2 ;; #1 \circ #2", "#1 ⊙ #2", "np.multiply(#1, #2)"], SIGNED, np.multiply, *parts)

    def softmax(self, shape, depth):
        return self.form([r"\operatorname{softmax}(#1)", "softmax(#1)"], POWER, _softmax, (self.of(shape, depth), SUM))

    def transposed(self, shape, depth):
        spellings = [r"#1^T ;; #1^{\top} ;; #1'", "#1ᵀ", "#1.T"]
        return self.form(spellings, POWER, np.transpose, (self.of(shape[::-1], depth), ATOM))

    def outer(self, shape, depth):
        parts = (self.of(shape[0], depth), POWER), (self.of(shape[1], depth), ATOM)
        return self.form(["#1 #2^T", "#1 #2ᵀ", "np.outer(#1, #2)"], PRODUCT, np.outer, *parts)

    def square(self, shape, depth):
        if shape[0] != shape[1]:
            return self.transposed(shape, depth)
        if self.random.random() < 0.5:
            return self.form(
                [r"\operatorname{diag}(#1)", "diag(#1)", "np.diag(#1)"], POWER, np.diag, (self.of(shape[0], depth), SUM)
            )
        return self.form(["#1^{-1}", "#1⁻¹", "np.linalg.inv(#1)"], POWER, np.linalg.inv, (self.of(shape, depth), ATOM))

    def gradient(self, shape, depth):
        if self.is_smooth:
            return self.softmax(shape, depth)
        name, self.is_smooth = {"n": "x", "d": "w"}[shape], True
        body, self.is_smooth = self.of("", depth + 1), False
        spellings = (
            rf"(\nabla_{name} (#)) ;; \frac{{\partial (#)}}{{\partial {name}}}",
            f"(∇_{name} (#))",
            f"grad(#, {name})",
        )
        return Twin(self.pick(*spellings).replace("#", body.text), POWER, lambda at: _slope(body.value, name, at))


def random_twin(seed):
    """A formula, and quarters to put in it."""
    writer = Writer(seed)
    random = writer.random
    twin = writer.of(random.choice(("", "", "n", "d", "nn", "nd")), random.randint(1, 3))
    extents = {name: [SIZES[size] for size in shape] for name, shape in SHAPES.items()}
    quarters = [k / 4 for k in (-5, -3, -2, -1, 1, 2, 3, 4, 5, 6, 7)]
    return twin, {
        name: np.reshape(random.choices(quarters, k=int(np.prod(extent))), extent) for name, extent in extents.items()
    }
