"""What text is read as, and which shapes are inferred."""

from fractions import Fraction

import pytest

from symreg import SymregError, check
from symreg import expr as ex
from symreg.notation import Link, ReadError, Scope, head_of, parse, read_assumptions, read_claim, read_expression, tree
from symreg.notation.printing import unicode

DATA = ["X in R^(n x d)", "y in R^n", "w in R^d"]
X, y, w = ex.Symbol("X", ex.shape("n", "d")), ex.Symbol("y", ex.shape("n")), ex.Symbol("w", ex.shape("d"))


def shapes(text, let=()):
    return {name: str(shape) for name, shape in read_claim(text, let).shapes.items()}


@pytest.mark.parametrize(
    "text",
    [
        r"\nabla_w \|y - Xw\|^2",
        r"\frac{\partial}{\partial \mathbf{w}} \left\lVert \mathbf{y} - \mathbf{Xw} \right\rVert_2^2",
        r"\dfrac{\mathrm d \| \vec y - X \vec w \|^{2}}{\mathrm d \vec w}",
        "∇_w ‖y − Xw‖²",
        "∂‖𝐲 − 𝐗𝐰‖²/∂𝐰",
        "d/dw ||y - X w||^2",
        "grad(norm(y - X@w)**2, w)",
        "grad(np.linalg.norm(y - X.dot(w))**2, w)",
    ],
)
def test_one_grammar_reads_every_style(text):
    residual = ex.Add((y, ex.Neg(ex.Mul((X, w)))))
    assert read_expression(text, DATA).expr == ex.Derivative(ex.Power(ex.Norm(residual), ex.number(2)), w)


@pytest.mark.parametrize(
    "item",
    [
        r"X \in \mathbb{R}^{n \times d}",
        r"$X \in \R^{n\times d}$",
        r"X \in M_{n \times d}(\mathbb R)",
        "X ∈ ℝⁿˣᵈ",
        "X in R^(nxd)",
        "X is an n-by-d matrix",
        "X has n rows and d columns",
        "X has shape (n, d)",
        "X: n × d",
        "X^T in R^(d x n)",
    ],
)
def test_ways_to_give_a_shape(item):
    assert shapes("X = X", [item]) == {"X": "n×d"}


@pytest.mark.parametrize(
    ("item", "assumed"),
    [
        ("A, B symmetric", [ex.Property("symmetric", ex.Symbol(name, ex.shape("n", "n"))) for name in "AB"]),
        ("A is SPD", [ex.Property("positive definite", ex.Symbol("A", ex.shape("n", "n")))]),
        ("X has full column rank", [ex.Property("invertible", ex.Mul((ex.Transpose(X), X)))]),
        (r"v \neq 0", [ex.Relation("!=", ex.Symbol("v", y.shape), ex.filled(0, y.shape))]),
        (r"y \in \{0,1\}^n", [ex.Property("binary", y)]),
        ("n > d", [ex.Relation(">", ex.Size(ex.dim("n")), ex.Size(ex.dim("d")))]),
    ],
)
def test_assumptions(item, assumed):
    claim = read_claim("y = y", [*DATA, "A, B in R^(n x n)", "v in R^n", item]).claims[0]
    assert list(claim.assumptions) == assumed


def test_the_authors_form_is_kept():
    text = r"\frac1n \left[ \vec y \cdot \vec y - 2 X' \vec y \cdot \vec w \right]"
    assert unicode(read_expression(text).expr) == "(1/n)[y⃗·y⃗ − 2X′y⃗·w⃗]"


def test_spans_point_into_the_text():
    text = r"\nabla_w f(w) = 2X^T (Xw - y)"
    conclusion = read_claim(text, [*DATA, r"f(w) = \|Xw - y\|^2"]).claims[0].conclusion
    assert [text[slice(*part.span)] for part in conclusion.rhs.factors] == ["2", "X^T", "(Xw - y)"]
    assert text[slice(*conclusion.lhs.body.span)] == "f(w)"
    assert conclusion.lhs.body.value.span is None


def test_a_decimal_is_exact():
    assert read_expression("0.1").expr == ex.number(Fraction(1, 10))


def test_chains_and_arrows_become_steps():
    assert [unicode(claim) for claim in read_claim("a = b ≤ c").claims] == ["a = b", "b ≤ c"]
    assert [unicode(claim) for claim in read_claim("a = b ⟺ b = a").claims] == ["a = b ⟹ b = a", "b = a ⟹ a = b"]


def test_shapes_are_inferred_over_the_whole_claim():
    assert shapes(r"\|y - Xw\|^2 + \lambda \|w\|^2 \geq 0") == {"y": "n×1", "X": "n×d", "w": "d×1", "lambda": "scalar"}
    assert shapes(r"\frac1m \|X\theta - y\|^2 \geq 0")["X"] == "m×d"
    assert shapes("(a + b)^2 = a^2 + b^2") == {"a": "scalar", "b": "scalar"}


@pytest.mark.parametrize(
    "text",
    ["(X^TX)^{-1} = X^{-1}X^{-T}", "X^TX = XX^T", "u^Tv = uv^T", "Ax = xA", r"\nabla_x a^Tx = a^T", r"\|x\| = x"],
)
def test_inference_makes_no_claim_true_by_shrinking_or_squaring(text):
    with pytest.raises(ex.ShapeError):
        read_claim(text)


def test_a_sum_over_part_of_an_axis_skips_the_intercept():
    total = read_expression(r"\sum_{j=1}^d w_j", ["w in R^(d+1)"]).expr
    assert total.body.row == ex.Position(ex.Index("j", ex.dim("d")), 1)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"\sum_{j=1}^i x_j = 0", "∑ⱼ₌₁ᵐ [j ≤ i]xⱼ = 0"),
        (r"\sum_{j=i+1}^n x_j = 0", "∑ⱼ₌₁ⁿ [j ≥ i + 1]xⱼ = 0"),
        (r"\sum_{j \ne 2} x_j = 0", "∑ⱼ [j ≠ 2]xⱼ = 0"),
        (r"A_{ij} = 0 if i < j", "[i < j]Aᵢⱼ = 0"),
    ],
)
def test_a_condition_on_indices_is_shown_in_the_reading(text, shown):
    assert unicode(read_claim(text).claims[0]) == shown


def test_a_loss_cannot_order_its_indices():
    with pytest.raises(ReadError, match="not used in a loss"):
        read_expression(r"\sum_{i<j} (w_i - w_j)^2", wrt="w")


def test_a_sum_reaches_over_terms_with_its_index_and_no_further():
    total, penalty = read_expression(r"\sum_i a_i + b_i + \lambda").expr.terms
    assert (len(total.body.terms), penalty) == (2, ex.Symbol("lambda"))


def test_a_definition_does_not_capture_the_index_of_its_argument():
    outer = ex.unfold(read_expression(r"\sum_i f(x_i)", [r"f(c) = \sum_i c y_i", "x, y in R^n"]).expr)
    assert outer.body.index != outer.index
    assert ex.free_indices(outer.body) == [outer.index]


def test_a_named_loss_and_its_unknowns():
    formula = read_expression(r"R_{\text{sq}}(\vec w) = \frac1n \|\vec y - X\vec w\|^2", wrt="w")
    assert (formula.name.name, formula.name.args, formula.variables) == ("R_sq", (w,), (w,))
    assert formula.variables[0].look.font == "vec"
    assert ex.Size(ex.dim("n")) in list(ex.walk(formula.expr))


@pytest.mark.parametrize(
    ("loss", "wrt", "name", "shape"),
    [
        (r"\|y - Xw - b\|^2", "w, b", "b", "scalar"),
        (r"\|y - (X\beta + \beta_0)\|^2", r"\beta, \beta_0", "beta_0", "scalar"),
        (r"\|\sigma(Xw + b) - y\|^2", "w, b", "b", "scalar"),
        (r"\sum_i (m x_i + b - y_i)^2", "m, b", "m", "scalar"),
        ("sum((y - (m*x + c))**2)", "m, c", "c", "scalar"),
        ("sum((y - (m*x + c))**2)", "m, c", "x", "n×1"),
        ("sum((y - A*exp(-k*t))**2)", "A, k", "A", "scalar"),
        (r"\|Y - XW - b\|_F^2", "W, b", "b", "m×1"),
        (r"\sum_i (y_i - w \cdot x_i)^2", "w", "w", "d×1"),
        ("norm(target - features@coef)**2", "coef", "features", "m×n"),
        (r"\|Xw - b\|^2", "w", "b", "n×1"),
        (r"\|Wx + b - y\|^2", "W, b", "b", "n×1"),
    ],
)
def test_the_shapes_that_a_loss_implies(loss, wrt, name, shape):
    assert str(read_expression(loss, wrt=wrt).shapes[name]) == shape


def test_an_unknown_must_occur():
    with pytest.raises(ReadError, match="v is not an unknown"):
        read_expression(r"\|w\|^2", wrt="v")


def test_let_items_for_shapes_known_from_elsewhere():
    known = {"X": X.shape, "G": ex.shape("d", "d")}
    (equation,) = read_assumptions(["G = X^T X"], known)
    assert equation == ex.Relation("=", ex.Symbol("G", known["G"]), ex.Mul((ex.Transpose(X), X)))
    with pytest.raises(ReadError, match="another shape"):
        read_assumptions(["X in R^n"], known)


def test_an_unknown_layout_is_refused():
    with pytest.raises(SymregError, match="numerator"):
        read_claim("x = x", layout="sideways")


def test_a_row_keeps_the_sides_that_can_be_parsed():
    sides, marks = parse(r"= a + \stackrel{set}{=} 0", offset=100)
    assert list(map(type, sides)) == [tree.Empty, tree.Unparsed, tree.Number]
    assert (marks[0].span, marks[1].note) == ((100, 101), "set")


@pytest.mark.parametrize(
    ("text", "key"),
    [(r"\hat{\boldsymbol\beta}", "beta_hat"), ("w^*", "w_star"), ("h_θ(x)", "h_theta"), ("S_{ii}", "S"), ("Xw", None)],
)
def test_heads(text, key):
    head = head_of(parse(text).sides[0])
    assert (head and head.key) == key


def test_a_scope_learns_shapes_and_one_bad_formula_spoils_nothing():
    scope = Scope()
    scope.expression(parse(r"\frac1m \|Xw - y\|^2 + w^T X^T X w").sides[0])
    with pytest.raises(ex.ShapeError):
        scope.read(Link("=", *parse("X^{-1} y = w").sides))
    with pytest.raises(ReadError):
        scope.let("X is rather large")
    assert scope.read(Link("=", *parse("w = w").sides)).shapes["w"].is_vector
    assert Scope().read(Link("=", *parse("w = w").sides)).shapes["w"].is_scalar
    assert not scope.read(Link("=", *parse("X = X").sides)).shapes["X"].is_square


@pytest.mark.parametrize("gap", [r" \qquad ", "    "])
def test_the_number_of_an_equation_is_no_factor(gap):
    assert check(f"d/dx x^2 = 2x{gap}(3)")
    assert check(f"d/dx x^2 = x{gap}(2)").verdict == "refuted"
