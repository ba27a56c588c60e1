import doctest
from fractions import Fraction
from xml.etree import ElementTree

import pytest
import typst as typesetter
from hypothesis import given, settings
from hypothesis import strategies as st

from symreg import expr as e
from symreg.notation import printing, read_claim, read_expression
from symreg.notation.printing import Declaration, columns, latex, mathml, typst, underline, unicode

SHAPES = {
    "X": ("n", "d"),
    "A": ("d", "d"),
    "B": ("d", "d"),
    "y": ("n",),
    "w": ("d",),
    "v": ("d",),
    "a": (1,),
    "b": (1,),
}
SYMBOLS = {name: e.Symbol(name, e.shape(*sizes)) for name, sizes in SHAPES.items()}
X, A, B, y, w, v, a, b = SYMBOLS.values()
LET = [latex(Declaration(symbol)) for symbol in SYMBOLS.values()]
i = e.Index("i", e.dim("n"))
y_i = e.Entry(y, e.Position(i), None)


def mul(*factors):
    return e.Mul(factors)


def read(text):
    return read_expression(text, LET).expr


CASES = [
    (e.Add((y, e.Neg(mul(X, w)))), "y − Xw", "y - X w"),
    (e.Add((a, e.Neg(e.Add((a, b))))), "a − (a + b)", "a - (a + b)"),
    (mul(e.Div(e.number(1), e.Size(e.dim("n"))), y), "(1/n)y", r"\frac{1}{n} y"),
    (e.Div(a, mul(e.number(2), b)), "a/(2b)", r"\frac{a}{2 b}"),
    (mul(e.number(2), e.number(3), a), "2·3a", r"2 \cdot 3 a"),
    (mul(w, e.number(2), e.Transpose(v)), "w(2)vᵀ", r"w (2) v^\top"),
    (e.Inverse(e.Transpose(A)), "(Aᵀ)⁻¹", r"(A^\top)^{-1}"),
    (e.Power(e.Neg(a), e.number(2)), "(−a)²", "(-a)^2"),
    (e.Power(A, e.number(2)), "A^{⊙2}", r"A^{\odot2}"),
    (e.Power(w, e.number(2)), "w^{⊙2}", r"w^{\odot2}"),
    (e.MatrixPower(A, Fraction(1, 2)), "A^{1/2}", "A^{1/2}"),
    (e.Norm(X), "‖X‖_F", r"\|X\|_F"),
    (e.Apply("abs", w), "abs(w)", r"\operatorname{abs}(w)"),
    (e.Dot(A, B), "⟨A, B⟩", r"\langle A, B \rangle"),
    (mul(e.Dot(w, v), a), "(w·v)a", r"(w \cdot v) a"),
    (e.Hadamard(mul(X, w), y), "(Xw) ⊙ y", r"(X w) \odot y"),
    (e.Kron(e.Identity(e.dim("n")), A), "Iₙ ⊗ A", r"I_n \otimes A"),
    (mul(e.Apply("log", a), b), "log(a)b", r"\log(a) b"),
    (e.Power(e.Apply("log", e.Add((a, b))), e.number(2)), "(log(a + b))²", r"(\log(a + b))^2"),
    (mul(e.Sum(i, y_i), a), "(∑ᵢ₌₁ⁿ yᵢ)a", r"\left( \sum_{i = 1}^n y_i \right) a"),
    (e.Add((e.Sum(i, y_i), a)), "∑ᵢ₌₁ⁿ yᵢ + a", r"\sum_{i = 1}^n y_i + a"),
    (e.Add((e.Sum(i, y_i), y_i)), "(∑ᵢ₌₁ⁿ yᵢ) + yᵢ", r"\left( \sum_{i = 1}^n y_i \right) + y_i"),
    (mul(e.Derivative(e.Norm(w), w), a), "(∇_w ‖w‖)a", r"(\nabla_w \|w\|) a"),
    (e.Derivative(e.Derivative(e.Norm(w), w), w), "∇_w² ‖w‖", r"\nabla_w^2 \|w\|"),
    (e.Derivative(mul(A, w), w), "∂/∂w (Aw)", r"\frac{\partial}{\partial w} (A w)"),
    (e.Block(((a, b), (b, a))), "[a, b; b, a]", r"\begin{bmatrix} a & b \\ b & a \end{bmatrix}"),
]


@pytest.mark.parametrize(("node", "text", "source"), CASES, ids=[case[1] for case in CASES])
def test_brackets_stand_where_a_reader_needs_them(node, text, source):
    assert (unicode(node), latex(node)) == (text, source)
    assert read(text) == read(source) == node


@pytest.mark.parametrize(
    "source",
    [
        r"\frac{1}{n} \|\vec{y} - X \vec{w}\|_2^2",
        r"(\mathbf{y} - X \mathbf{w})' [\mathbf{y} - X \mathbf{w}]",
        r"w^T A^{\mathsf{T}} v + \langle w, v \rangle",
        r"\ln(a + 0.25) + e^{-b} + \sqrt{a}",
        r"\hat{\boldsymbol{\beta}}_{\mathrm{ML}} + \theta^{(0)}",
    ],
)
def test_the_authors_notation_is_kept(source):
    assert latex(read(source)) == source


@pytest.mark.parametrize(
    ("name", "text", "source"),
    [
        ("beta_hat", "β̂", r"\hat{\beta}"),
        ("lambda", "λ", r"\lambda"),
        ("w_0", "w₀", "w_0"),
        ("w_star", "w*", "w^*"),
        ("R_sq", "R_sq", r"R_{\mathrm{sq}}"),
    ],
)
def test_a_plain_name_gets_its_usual_look(name, text, source):
    assert (unicode(e.Symbol(name)), latex(e.Symbol(name))) == (text, source)


def test_statements_claims_and_shapes():
    claim = read_claim(r"A w = v \implies w = A^{-1} v", LET).claims[0]
    assert unicode(claim) == "Aw = v ⟹ w = A⁻¹v"
    assert latex(e.Property("positive definite", A)) == r"A \text{ positive definite}"
    assert unicode(Declaration.of("X", e.shape("n", e.dim("d").plus(e.ONE)))) == "X ∈ ℝ^{n×(d+1)}"


def test_a_highlight_goes_by_identity_and_columns_skip_combining_marks():
    loss = read(r"\vec{w} \cdot v - 2 a + 2 a")
    wrong = loss.terms[1]
    assert unicode(loss, [wrong]) == "w⃗·v ⟦− 2a⟧ + 2a"
    assert columns(loss, [wrong]) == [(4, 8)]
    assert underline(loss, [wrong]) == "    ^^^^"
    assert latex(loss, [wrong]) == r"\vec{w} \cdot v - {\color{red} 2 a} + 2 a"
    marked = ElementTree.fromstring(mathml(loss, [wrong])).findall(".//*[@class='highlight']")
    assert ["".join(part.itertext()) for part in marked] == ["2a"]


def test_typst_and_mathml_take_every_case():
    nodes = [node for node, _, _ in CASES]
    assert typesetter.compile("\n".join(f"$ {typst(node)} $" for node in nodes).encode()).startswith(b"%PDF")
    arity = {"msub": 2, "msup": 2, "mfrac": 2, "mover": 2, "munder": 2, "msubsup": 3, "munderover": 3}
    parts = [part for node in nodes for part in ElementTree.fromstring(mathml(node)).iter() if part.tag in arity]
    assert [len(part) for part in parts] == [arity[part.tag] for part in parts]


def test_names_stay_text():
    odd = e.Symbol("x", look=e.Look('<b>"$#panic()\\input{a}%\x1b'))
    assert "".join(ElementTree.fromstring(mathml(odd).replace("\x1b", "")).itertext()) == odd.look.base[:-1]
    assert latex(odd).startswith(r'\text{\textless{}b\textgreater{}"\$\#panic()\textbackslash{}input\{a\}\%')
    assert typesetter.compile(f"$ {typst(odd)} $".encode()).startswith(b"%PDF")
    assert unicode(odd).isprintable()


def expressions(kind, depth):
    """Scalars, vectors or square matrices."""
    leaves = st.sampled_from({"scalar": [a, b, e.number(2)], "vector": [w, v], "matrix": [A, B]}[kind])
    if not depth:
        return leaves
    scalar, vector, matrix, same = (
        st.deferred(lambda k=k: expressions(k, depth - 1)) for k in ("scalar", "vector", "matrix", kind)
    )
    forms = [
        st.builds(lambda p, q: e.Add((p, e.Neg(q))), same, same),
        st.builds(mul, scalar, same),
        st.builds(e.Div, same, scalar),
        st.builds(e.Neg, same),
    ]
    forms += {
        "scalar": [
            st.builds(e.Dot, vector, vector),
            st.builds(e.Norm, vector),
            st.builds(e.Trace, matrix),
            st.builds(e.Apply, st.sampled_from(["log", "exp", "sigmoid"]), scalar),
            st.builds(e.Power, scalar, st.just(e.number(3))),
        ],
        "vector": [st.builds(mul, matrix, vector), st.builds(e.Hadamard, vector, vector)],
        "matrix": [st.builds(mul, matrix, matrix), st.builds(e.Transpose, matrix), st.builds(e.Inverse, matrix)],
    }[kind]
    return st.one_of(leaves, *forms)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.one_of(*(expressions(kind, 3) for kind in ("scalar", "vector", "matrix"))))
def test_print_then_read_gives_the_same_expression(node):
    for text in (latex(node), unicode(node)):
        assert ungrouped(read(text)) == ungrouped(node), text


def ungrouped(node):
    """A dot between two numbers groups the factors of a product, which changes nothing."""
    node = e.map_children(node, ungrouped)
    if not isinstance(node, e.Mul):
        return node
    return mul(*(inner for part in node.factors for inner in (part.factors if isinstance(part, e.Mul) else [part])))


def test_the_example_in_the_docstring():
    assert doctest.testmod(printing).failed == 0
