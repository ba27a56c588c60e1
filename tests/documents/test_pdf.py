"""Typeset PDFs, made here with Typst and, where it is installed, with pdflatex."""

import shutil
import struct
import subprocess
from pathlib import Path

import pytest
import typst

import symreg
from symreg.api.documents import check_pdf
from symreg.documents.source.pdf import fonts, painting, programs, read_pages
from symreg.documents.steps import Cause

HOMEWORK = Path(__file__).parents[2] / "docs" / "examples" / "homework"
TYPST_FORMULAS = {
    "hat(beta) = (X^T X)^(-1) X^T y": r"\hat{β} = ( X^{T} X )^{- 1} X^{T} y",
    "1/n sum_(i=1)^n x_i^2 != overline(x y)": r"\frac{1}{n} ∑_{i = 1}^{n} x_{i}^{2} ≠ \overline{x y}",
    "e^(-z_i) = (a/b)^2 sqrt(1 + x)": r"e^{- z_{i}} = ( \frac{a}{b} )^{2} \sqrt{1 + x}",
    "e^(x/2) = 1/(1 + 1/x)": r"e^{\frac{x}{2}} = \frac{1}{1 + \frac{1}{x}}",
    'mat(delim: "[", a, b; c, d) = 0.25 A': r"\begin{bmatrix} a & b \\ c & d \end{bmatrix} = 0.25A",
    "y = integral_0^1 x": r"y = ∫_{0}^{1} x",
    "underbrace(a + b, c) = log bold(w)": r"a + b = \log \boldsymbol{w}",
}
TEX_FORMULAS = {
    r"\left( \frac{\bar x}{\sqrt{n}} \right)^T \ne \sum_{i=1}^n x_i": (
        r"( \frac{\bar{x}}{\sqrt{n}} )^{T} ≠ ∑_{i = 1}^{n} x_{i}"
    ),
    r"\left\| \frac{a}{b} \right\|^2 \implies \mathbf{w}' \in \mathbb{R}": (
        r"‖ \frac{a}{b} ‖^{2} ⟹ \mathbf{w}' ∈ \mathbb{R}"
    ),
    r"\min_w tr(\Theta) \overset{(a)}{=} e^{\frac{x}{2}}": r"\min_{w} tr( Θ ) = e^{\frac{x}{2}}",
    r"\binom{n}{k} \ne \begin{pmatrix} n \\ k \end{pmatrix}": r"\binom{n}{k} ≠ \begin{bmatrix} n \\ k \end{bmatrix}",
    r"Z'^T = log|A| + const": r"Z'^{T} = log | A | + const",
    r"s = \sqrt{\frac1n \sum_{\substack{j = 1 \\ j \ne k}}^n x_j}": (
        r"s = \sqrt{\frac{1}{n} ∑_{\substack{j = 1 \\ j ≠ k}}^{n} x_{j}}"
    ),
    r"a = \frac{\left(\dfrac{x}{y}\right)^2}{\displaystyle\sum_i x_i}": r"a = \frac{( \frac{x}{y} )^{2}}{∑_{i} x_{i}}",
    r"f = \begin{cases} \mathbf{1} & x > 0 \\ dx & x \le 0 \end{cases}": (
        r"f = \begin{cases} \mathbf{1} & x > 0 \\ dx & x ≤ 0 \end{cases}"
    ),
    r"det(A) = diag(b) [H(Y - Z)]_i - ln L": r"det( A ) = diag( b ) [ H( Y - Z ) ]_{i} - ln L",
    r"0 \preceq A \otimes B \stackrel{set}{=} x sin(z)": r"0 ⪯ A ⊗ B \overset{\text{set}}{=} x sin( z )",
    r"\begin{pmatrix} A & 2B \\ & A \end{pmatrix} = x .* y": r"\begin{bmatrix} A & 2B \\  & A \end{bmatrix} = x.* y",
    r"\begin{vmatrix} a & b \\ c & d \end{vmatrix} = \left|\frac{a}{b}\right|": (
        r"\begin{vmatrix} a & b \\ c & d \end{vmatrix} = | \frac{a}{b} |"
    ),
    r"f \Big|_{s=0} = g \Big|_{s=1}": "f |_{s = 0} = g |_{s = 1}",
    r"b = a \operatorname{E} \left[ x \right]": r"b = a \mathrm{E}[ x ]",
    r"a = 0 \qquad b_1 = c": r"a = 0 \quad b_{1} = c",
    r"P(\text{no rain}) = bias": r"P( \text{no rain} ) = bias",
    r"\nabla_\mu f \le \partial a / b - 0.5 \Sigma": r"∇_{μ} f ≤ ∂ a / b - 0.5\Sigma",
    r"x = \frac{-b + \sqrt{b^2 - 4ac}}{2a}": r"x = \frac{- b + \sqrt{b^{2} - 4a c}}{2a}",
    r"s = \sqrt{\overline{x} + \hat{\bar y}}": r"s = \sqrt{\overline{x} + \hat{\bar{y}}}",
    r"z = {x^{(i)}}^T w + \mathop{\mathbb{E}}_x [x]": r"z = {x^{( i )}}^{T} w + \mathbb{E}_{x}[ x ]",
    r"p = e^{-\frac{(x - m)^2}{2 s_y^2}}": r"p = e^{- \frac{( x - m )^{2}}{2s_{y}^{2}}}",
    r"a = \binom{n}{k} \sum_{t = k}^{m - n + k} t": r"a = \binom{n}{k} ∑_{t = k}^{m - n + k} t",
    r"x \overset{iid}{\sim} Normal(0, 1) \notin \bigcup_i Poi(i)": (
        r"x \overset{\text{iid}}{∼} Normal( 0 , 1 ) ∉ ⋃_{i} Poi( i )"
    ),
    r"m = \frac{\sum\limits_{i=1}^n x_i}{n}": r"m = \frac{∑_{i = 1}^{n} x_{i}}{n}",
    r"p = \log \mathrm{Gamma}(x)": r"p = \log \mathrm{Gamma}( x )",
    r"a = \overbrace{b + c}^{\text{fixed}} + e": "a = b + c + e",
    r"D = \begin{bmatrix} a & & 0 \\ & \ddots & \\ 0 & & b \end{bmatrix}": (
        r"D = \begin{bmatrix} a &  & 0 \\  & ⋱ &  \\ 0 &  & b \end{bmatrix}"
    ),
    r"g = \begin{bmatrix} \frac{a}{x_1} \\ \frac{a}{x_2} \\ \vdots \\ \frac{a}{x_n} \end{bmatrix}": (
        r"g = \begin{bmatrix} \frac{a}{x_{1}} \\ \frac{a}{x_{2}} \\ ⋮ \\ \frac{a}{x_{n}} \end{bmatrix}"
    ),
    r"X = \begin{bmatrix} \mathbf{a} & \mathbf{b} \end{bmatrix}": (
        r"X = \begin{bmatrix} \mathbf{a} & \mathbf{b} \end{bmatrix}"
    ),
    r"a = e^{-\left(\frac{x}{2}\right)} e^{\left(x_i^T b\right)^2}": (
        r"a = e^{- ( \frac{x}{2} )} e^{( x_{i}^{T} b )^{2}}"
    ),
    r"a = \frac{(\frac{1}{2})(\frac{1}{30})}{(\frac{1}{2})(\frac{1}{30}) + (\frac{1}{4})}": (
        r"a = \frac{( \frac{1}{2} ) ( \frac{1}{30} )}{( \frac{1}{2} ) ( \frac{1}{30} ) + ( \frac{1}{4} )}"
    ),
    r"a = t_k^{z_{nk}} \int\limits_0^1 u^\parallel": r"a = t_{k}^{z_{n k}} ∫_{0}^{1} u^{\parallel}",
    r"a \overset{?}{=} b \overset{(1)}{=} \mathbb{1}": r"a \overset{?}{=} b = \mathbb{1}",
    r"\frac{d log p}{dt} = SSR + \mathrm{deg}(x) + x[i]": r"\frac{d log p}{dt} = SSR + \mathrm{deg}( x ) + x[ i ]",
    r"p = e^{-\frac{1}{2 s_k^2}} k_{\mbox{new}} \mathbb{E}[Y \mid t]": (
        r"p = e^{- \frac{1}{2s_{k}^{2}}} k_{\text{new}} \mathbb{E}[ Y | t ]"
    ),
    r"\begin{pmatrix} a & \\ & b \end{pmatrix} \xrightarrow{(1)} B >= d\left(1 - p\right)": (
        r"\begin{bmatrix} a &  \\  & b \end{bmatrix} ⟶ B >= d ( 1 - p )"
    ),
    r"v = \begin{pmatrix} \frac{1}{\hat p(1 - \hat p)} \\ \frac{1}{\hat q(1 - \hat q)} \end{pmatrix}": (
        r"v = \begin{bmatrix} \frac{1}{\hat{p}( 1 - \hat{p} )} \\ \frac{1}{\hat{q}( 1 - \hat{q} )} \end{bmatrix}"
    ),
    r"a = \pmb{\alpha}^T \pmb{xy} + \frac{b}{c}.2": (
        r"a = \boldsymbol{α}^{T} \boldsymbol{x} \boldsymbol{y} + \frac{b}{c}.2"
    ),
    r"2<x, y> = \left\lceil \frac{a}{\mathbf{100}} \right\rceil": r"2 <x , y > = ⌈ \frac{a}{100} ⌉",
    r"\text{3 red} = \binom{6}{3}": r"\text{3 red} = \binom{6}{3}",
    r"r \overset{\text{def}}{=} \Pr_B(x)": r"r \overset{\text{def}}{=} \operatorname{Pr}_{B}( x )",
    r"r \overset{\Delta}{=} s": r"r \overset{\Delta}{=} s",
    r"k = \begin{bmatrix} k(a, b) & k(a, c) \end{bmatrix}": (
        r"k = \begin{bmatrix} k( a , b ) & k( a , c ) \end{bmatrix}"
    ),
    r"r = \begin{cases} z & z > 0 \\ 0 & z < 0 \end{cases} = \max(0, z)": (
        r"r = \begin{cases} z & z > 0 \\ 0 & z < 0 \end{cases} = \max( 0 , z )"
    ),
}
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")


def with_typst(text):
    return typst.compile(text.encode(), ignore_system_fonts=True)


def with_latex(text, folder, engine="pdflatex"):
    (folder / "a.tex").write_text(text)
    subprocess.run([engine, "-interaction=batchmode", "a.tex"], cwd=folder, check=True, capture_output=True)
    return (folder / "a.pdf").read_bytes()


def article(body, folder, options="", preamble=""):
    start = rf"\documentclass[{options}]{{article}}\usepackage{{amsmath,amssymb}}{preamble}"
    return with_latex(rf"{start}\begin{{document}}{body}\end{{document}}", folder)


def lines(content):
    return [line for page in read_pages(content, "a.pdf") for line in page.text.splitlines() if line]


def with_fonts(page, *fonts, to_unicode=b""):
    """A PDF of one page, whose fonts /A, /B and so on are given as their names and encodings."""
    font = b"<< /Type /Font /Subtype /Type1 /BaseFont /ABCDEF+%s /FontDescriptor << /FontName /%s >> %s >>"
    names = b" ".join(b"/%c %d 0 R" % (65 + at, 6 + at) for at in range(len(fonts)))
    table = b"1 begincodespacerange <00><FF> endcodespacerange 1 beginbfrange %s endbfrange" % to_unicode
    objects = [
        b"<< /Type /Catalog /Pages 2 0 R >>",
        b"<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        b"<< /Type /Page /MediaBox [0 0 99 99] /Contents 4 0 R /Resources << /Font << %s >> >> >>" % names,
        *(b"<< /Length %d >>\nstream\n%s\nendstream" % (len(each), each) for each in (page, table)),
        *(font % (name, name, encoding) for name, encoding in fonts),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % pair for pair in enumerate(objects, 1))
    (painted,) = painting.paintings(b"%PDF-1.4\n" + body + b"trailer\n<< /Root 1 0 R >>\n", "a.pdf")
    return painted.glyphs


def displays(content):
    (page,) = read_pages(content, "a.pdf")
    return [
        line.split("{align*}")[1].removesuffix(r"\end").strip() for line in page.text.splitlines() if "align" in line
    ]


def test_formulas_of_typst_are_rebuilt():
    text = "".join(f"Some words stand between them:\n$ {formula} $\n" for formula in TYPST_FORMULAS)
    assert displays(with_typst(text)) == list(TYPST_FORMULAS.values())


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
def test_formulas_of_tex_are_rebuilt(tmp_path, engine):
    if not shutil.which(engine):
        pytest.skip(f"{engine} is not installed")
    body = "".join(rf"Some words stand between them: \[ {formula} \]" for formula in TEX_FORMULAS)
    start = r"\documentclass{article}\usepackage{amsmath,amssymb}\usepackage[paperheight=90cm]{geometry}"
    text = rf"{start}\begin{{document}}{body}\end{{document}}"
    assert displays(with_latex(text, tmp_path, engine)) == list(TEX_FORMULAS.values())


@needs_latex
def test_a_pdf_gets_the_mark_of_its_source(tmp_path):
    source = (HOMEWORK / "submissions" / "expanded.tex").read_text().replace(r"&= X\T y \\", r"&= -X\T y \\")
    with_latex(source, tmp_path)
    grades = symreg.grade(HOMEWORK / "problem.toml", [tmp_path / "a.tex", tmp_path / "a.pdf"])
    assert [mark.score for mark in grades.marks] == [9, 9]


def test_a_step_has_its_page_and_line_and_a_chain_goes_on_overleaf():
    text = '#set page(numbering: "1")\nFor matrices,\n$ (A B)^T &= B^T A^T $\n#pagebreak()\n$ = A^T B^T $'
    report = check_pdf(with_typst(text), name="a.pdf", let=["A, B in R^(n x n)"])
    assert [(step.place, step.verdict) for step in report.steps] == [
        ("a.pdf:page 1:2", "proved"),
        ("a.pdf:page 2:1", "refuted"),
    ]
    assert (report.steps[1].page, report.steps[1].cell) == (2, None)


@pytest.mark.parametrize(
    "formula",
    [
        "binom(n, k) + x = binom(n, j) + x",
        "abs(x) = cases(x, -x)",
        "5/11 = 0.overline(45)",
        'mat(delim: "[", 2, 3) = 6',
        "x + attach(limits(y), t: 2) = x + y",
    ],
)
def test_what_cannot_be_rebuilt_is_not_checked(formula):
    report = check_pdf(with_typst(f"$ {formula} $"))
    assert report.steps and all(step.verdict == "unreadable" for step in report.steps)


@pytest.mark.parametrize(
    "style", ["fill: white", "size: 1pt", "fill: black.transparentize(100%)"], ids=["white", "tiny", "clear"]
)
def test_invisible_text_is_left_out(style):
    report = check_pdf(with_typst(f"$ a + b = b + a $\n#text({style})[$ a b = b a $]"))
    assert len(report.steps) == 1 and [note.cause for note in report.passed] == [Cause.HIDDEN]


def test_words_that_are_smaller_than_the_formulas_are_no_scripts():
    text = "#show math.equation: set text(size: 1.2em)\nWe have $(A B)^T = B^T A^T$, and so on for more of them."
    assert check_pdf(with_typst(text))


def test_white_on_a_dark_page_is_read():
    assert check_pdf(with_typst("#set page(fill: black)\n#set text(fill: white)\n$ a + b = b + a $"))


def test_a_running_header_and_a_hyphen_are_no_part_of_the_text():
    text = "#set page(header: [Homework on gradients, week 3])\nIt is sym-\\\nmetric here.\n#pagebreak()\nMore."
    assert [page.text.split() for page in read_pages(with_typst(text), "a.pdf")] == [
        ["It", "is", "symmetric", "here."],
        ["More."],
    ]


def test_a_glyph_without_a_name_is_known_by_its_code_in_computer_modern():
    glyphs = [("ABCDEF+CMMI10", 61), ("CMMI7", 64), ("CMSY10", 0), ("CMSY10", 114), ("CMR10", 6), ("Arial", 61)]
    assert [fonts.tex_text(*glyph) for glyph in glyphs] == ["/", "∂", "−", "∇", "Σ", ""]


def test_a_pdf_that_was_saved_again_on_a_mac_keeps_its_signs():
    glyphs = with_fonts(
        b'BT /A 10 Tf 10 50 Td (|) Tj /B 10 Tf (!"#) Tj /C 10 Tf (*) Tj ET',
        (b"CMSY10", b"/Encoding /MacRomanEncoding"),
        (b"CMSY10", b"/Encoding << /Differences [33 /minus /infinity /nabla] >> /ToUnicode 5 0 R"),
        (b"CMEX10", b"/Encoding << /Differences [42 /parenrighttp] >>"),
        to_unicode=b"<21><21><0000> <22><22><0031> <23><23><0072>",
    )
    assert [glyph.text for glyph in glyphs] == ["|", "-", "∞", "∇", ")"]


def test_a_font_that_became_truetype_keeps_its_names_and_no_code_is_guessed():
    cmap = struct.pack(">4HI6H", 0, 1, 1, 0, 12, 6, 12, 0, 33, 1, 1)
    post = struct.pack(">H30x3H", 2, 2, 0, 258) + b"\x0dsummationtext"
    tables = struct.pack(">4sH6x4s4xII4s4xII", b"true", 2, b"cmap", 44, len(cmap), b"post", 44 + len(cmap), len(post))
    assert programs.truetype_names(tables + cmap + post) == {33: "summationtext"}
    assert programs.truetype_names(tables + cmap) == {}
    assert [fonts.meaning("EUEX10", 33, "", text).text for text in ("\U000f0053", "∞")] == ["\ufffd", "∞"]


@needs_latex
def test_three_columns_are_read_one_after_another(tmp_path):
    column = r"\begin{minipage}[t]{3.5cm} $%s = 1$ " + "and some more words " * 12 + r"\end{minipage}\quad"
    found = lines(article(r"\noindent" + "".join(column % letter for letter in "abc"), tmp_path))
    assert [line[:7] for line in found if "=" in line] == ["$a = 1$", "$b = 1$", "$c = 1$"]


def test_the_strokes_of_a_plot_count_for_less_than_letters(monkeypatch):
    monkeypatch.setattr(painting, "MAX_MARKS", 50)
    assert check_pdf(with_typst("$ a + b = b + a $" + "#box(circle(radius: 3pt))" * 100))
    with pytest.raises(symreg.SymregError, match="letters and strokes"):
        check_pdf(with_typst("a" * 60))


@needs_latex
def test_the_line_under_a_header_is_no_fraction_and_the_number_of_an_item_no_factor(tmp_path):
    body = r"""\noindent Some Name \hfill Second sheet\par\vspace{2pt}\hrule\vspace{2pt}\noindent
    1. Symmetry: $k(a, b) = k(b, a)$ 2. Growth: this holds as well, and it fills the rest of the line."""
    assert "$k( a , b ) = k( b , a )$ 2." in lines(article(body, tmp_path))[1]


def test_a_page_may_start_with_a_minus_sign():
    assert displays(with_typst("$ -a = b $")) == ["- a = b"]


@needs_latex
def test_slides_have_letters_in_the_font_of_their_text_and_titles_that_end_no_section(tmp_path):
    frames = r"\begin{frame}{Model} Let $y = 2 x$ and $\mathnormal{k} = 1$. \end{frame}"
    frames += r"\begin{frame}{Use} \pause Then $\log y - \log x = \log 2$ holds. \end{frame}"
    start = r"\documentclass{beamer}\setbeamertemplate{navigation symbols}{}"
    content = with_latex(rf"{start}\begin{{document}}{frames}\end{{document}}", tmp_path)
    assert lines(content)[2:] == [r"\frametitle{Use}", r"Then $\log y - \log x = \log 2$ holds."]


@needs_latex
def test_a_limit_a_repeated_sign_and_a_close_number_stay_where_they_belong(tmp_path):
    body = r"""\noindent So $a + b =$\\ $= b + a$, and so on. \hfill This line reaches the margin.\linebreak
    \begin{gather*} 0 = \frac{\partial}{\partial W_k} \mathbb{E}[\log p] \\ 0 = P \sum_{i=1}^N r_{ik} \end{gather*}
    \noindent\mbox{}\hfill $c = d$\hspace{0.5em}(7)\linebreak Its size is $\frac{\mbox{Tr}(A)}{2}$."""
    text = "\n".join(lines(article(body, tmp_path, "12pt")))
    for part in ("$a + b =$", r"\mathbb{E}[", "∑_{i = 1}^{N}", r"c = d \end", r"\operatorname{Tr}( A )"):
        assert part in text


def test_spacing_follows_the_last_glyph_of_a_string_too():
    glyphs = with_fonts(b"BT /A 10 Tf 5 Tc 10 50 Td (ab) Tj (c) Tj ET", (b"CMMI10", b""))
    assert [glyph.left for glyph in glyphs] == [10, 15, 20]


@needs_latex
@pytest.mark.parametrize(
    "claim",
    [
        r"\log \left(\frac{a}{b}\right)^2 = 2 \log(a / b)",
        r"\log(a)^2 = \log a \log a",
        r"0.25 + 0.7 = 95\%",
        r"(y_1 + 1)^2 = y1^2 + 2 y_1 + 1",
        r"3 \cdot 1,000 = 3,000",
    ],
)
def test_spaces_and_signs_mean_what_they_do_in_the_source(tmp_path, claim):
    article(f"We see that ${claim}$ holds.", tmp_path)
    source, pdf = ([step.verdict for step in symreg.check_file(tmp_path / name).steps] for name in ("a.tex", "a.pdf"))
    assert source == pdf != []


@needs_latex
def test_the_mark_of_a_footnote_is_no_power(tmp_path):
    body = r"""We know $2 a = a + a$.\footnote{As $b = b$ shows.} And $a (b + 1) = a b + a$\footnote{Too.} holds."""
    steps = check_pdf(article(body, tmp_path)).steps
    assert [str(step.verdict) for step in steps[:2]] == ["proved", "unreadable"]
    assert lines(article(body, tmp_path))[1:] == ["As $b = b$ shows.", "Too."]


@needs_latex
def test_only_a_label_that_starts_something_is_a_heading(tmp_path):
    body = r"""\begin{enumerate} \item \begin{enumerate} \item $a = b$ \end{enumerate} \end{enumerate}
    \noindent Each of these terms is either 0 or\linebreak 1. This is what was shown in\linebreak Problem 2 before."""
    assert lines(article(body, tmp_path)) == [
        r"\item[1.] \item[(a)] $a = b$",
        "Each of these terms is either 0 or",
        "1. This is what was shown in",
        "{}Problem 2 before.",
    ]


@needs_latex
def test_the_title_of_a_plot_is_no_heading(tmp_path):
    (tmp_path / "plot.pdf").write_bytes(with_typst("#set page(width: 5cm, height: 2cm)\n#text(20pt)[Losses]"))
    body = "These words stand before it. " * 9 + r"\par\includegraphics{plot.pdf}"
    assert lines(article(body, tmp_path, preamble=r"\usepackage{graphicx}"))[-1] == "Losses"


@needs_latex
def test_a_footer_is_known_by_its_place_and_may_hold_dots(tmp_path):
    feet = ["Problem 1 goes on overleaf\\ldots"] * 3 + ["Problem 2 ends"]
    body = "".join(rf"\gdef\foot{{{foot}}} ${n} = {n}$\newpage" for n, foot in enumerate(feet))
    preamble = r"\makeatletter\def\@oddfoot{\foot\hfil}\makeatother"
    assert not any("Problem" in line for line in lines(article(body, tmp_path, preamble=preamble)))


@needs_latex
def test_bold_words_and_small_capitals_stay_out_of_formulas(tmp_path):
    body = r"""\textbf{Show $a = b$ and $c = d$.} \textbf{Answer:} $\mathbf{x} = 2 y$. P{\footnotesize ROOF} $a = 1$."""
    assert lines(article(body, tmp_path)) == [r"Show $a = b$ and $c = d$. Answer: $\mathbf{x} = 2y$. PROOF $a = 1$."]


@needs_latex
def test_wide_spacing_a_heading_and_a_line_between_blocks_change_no_formula(tmp_path):
    body = r"""\subsection*{f} \[ z = \sum_i \sum_j z_j \] and \[ x = \begin{pmatrix} a \\ b \end{pmatrix} \] and
    \[ M = \left[\begin{array}{cc} A & B \\ \hline C & D \end{array}\right] \]"""
    first, second, _ = displays(article(body, tmp_path, preamble=r"\linespread{1.5}"))
    assert (first, second) == ("z = ∑_{i} ∑_{j} z_{j}", r"x = \begin{bmatrix} a \\ b \end{bmatrix}")
    assert "frac" not in displays(article(body, tmp_path, "12pt"))[2]


@needs_latex
def test_headings_notes_and_broken_lines_keep_their_formulas_whole(tmp_path):
    body = r"""\section*{Why $X^T X \succeq 0$} a. Let $f : \mathbb{R}^d \to \mathbb{R}$ and $B = (A^T)^T$ ($A$ is any).
    \subsubsection*{2.1.3 Small} \begin{flalign*} (a + b)^2 &= a^2 + 2ab + b^2 & \text{rule for $(a + b)$} \\
    &= b^2 + 2ab + a^2 & \text{sum} \end{flalign*} So $2 (a + \linebreak b) \cdot 2 = 4 (a + b)$ holds."""
    text = rf"\documentclass{{article}}\usepackage{{amsmath,amssymb}}\begin{{document}}{body}\end{{document}}"
    content = with_latex(text, tmp_path)
    assert r"$f : \mathbb{R}^{d} → \mathbb{R}$ and $B = ( A^{T} )^{T}$ ($A$ is" in read_pages(content, "a.pdf")[0].text
    steps = check_pdf(content).steps
    assert [str(step.verdict) for step in steps] == ["proved"] * 4
    assert steps[-1].section[1:] == ("2.1.3",)


@needs_latex
def test_limits_stay_with_their_row_and_labels_with_their_words(tmp_path):
    body = r"""\textbf{Q1} $(AB)^T = B^T A^T$, and as in Problem 2 $x^T y = y^T x$ with gradient $\nabla_x x^T y = y$.
    \begin{align*} \sum_{i=1}^n (x_i + y_i) &= \sum_{i=1}^n x_i + \sum_{i=1}^n y_i \\
    &= \sum_{i=1}^n y_i + \sum_{i=1}^n x_i \end{align*}"""
    text = rf"\documentclass{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    assert [str(step.verdict) for step in check_pdf(with_latex(text, tmp_path)).steps] == ["proved"] * 5


@needs_latex
def test_sums_in_large_latin_modern_a_letter_sigma_and_a_number_in_a_sentence(tmp_path):
    body = r"""We show (1) $x^T y = y^T x$ and (2) $(AB)^T = B^T A^T$.
    \[ \sum_{i=1}^n (x_i + y_i) = \sum_{i=1}^n x_i + \sum_{i=1}^n y_i \] Then \[ \Sigma^T (u_n - v) = (v - u_n) \]"""
    text = rf"\documentclass[12pt]{{article}}\usepackage{{lmodern}}\begin{{document}}{body}\end{{document}}"
    steps = check_pdf(with_latex(text, tmp_path)).steps
    assert [str(step.verdict) for step in steps[:3]] == ["proved"] * 3 and r"\Sigma^{T}" in steps[3].text


@needs_latex
def test_prose_beside_a_long_listing_is_no_heading_and_brackets_and_numbers_stay_with_their_formula(tmp_path):
    listing = "gradient = residuals.dot(features) + penalty\n" * 9
    body = rf"""\raggedright We assume symmetry here.\par (a) [2 points] $f(x) = g(x)$\par
    We see that $a + b = \linebreak 1$. So it is.\par \footnotesize\begin{{verbatim}}{listing}\end{{verbatim}}"""
    text = rf"\documentclass{{article}}\begin{{document}}{body}\end{{document}}"
    (page,) = read_pages(with_latex(text, tmp_path), "a.pdf")
    assert page.text.splitlines()[:4] == [
        "We assume symmetry here.",
        "(a) [2 points] $f( x ) = g( x )$",
        "We see that $a + b =",
        "1$. So it is.",
    ]


@needs_latex
def test_a_root_keeps_its_bar_and_a_sentence_its_brackets(tmp_path):
    body = r"""\begin{align*} a &= \frac{2}{\sqrt{2\pi}} (-x e^{-\frac{x^2}{2}} + 1) \\
    &= \frac{2}{\sqrt{2\pi}} (0 + \frac{\sqrt{2\pi}}{2}) \end{align*}
    It is idempotent (so that\linebreak $P^2 = P$), and by the rule ($a (b + c) = ab + ac$) this holds."""
    text = rf"\documentclass[11pt]{{article}}\usepackage{{amsmath}}\begin{{document}}{body}\end{{document}}"
    (page,) = read_pages(with_latex(text, tmp_path), "a.pdf")
    for part in (r"\frac{x^{2}}{2}", r"\frac{\sqrt{2π}}{2}", "$P^{2} = P$)", "($a( b + c ) = a b + a c$)"):
        assert part in page.text


@pytest.mark.parametrize("angle", [0, 90, 180])
def test_a_page_on_its_side_is_read_and_so_is_a_file_with_bytes_in_front(angle):
    content = b"\r\n" + with_typst(f"#rotate({angle}deg, reflow: true, box(width: 9cm)[$ (A B)^T = B^T A^T $])")
    assert [str(step.verdict) for step in check_pdf(content).steps] == ["proved"]


@needs_latex
def test_what_is_cropped_away_is_left_out(tmp_path):
    text = (
        r"\documentclass{article}\pdfpageattr{/CropBox [0 0 600 300]}\begin{document}$(AB)^T = B^T A^T$\end{document}"
    )
    report = check_pdf(with_latex(text, tmp_path))
    assert not report.steps and [note.cause for note in report.passed] == [Cause.HIDDEN]


def test_a_scan_is_not_checked():
    scan = '#image(bytes((0, 255, 255, 0)), format: (encoding: "luma8", width: 2, height: 2), width: 100%)'
    report = check_pdf(with_typst(scan))
    assert report.verdict == "unreadable" and [note.cause for note in report.passed] == [Cause.PICTURE]


@pytest.mark.parametrize("handout", [True, False])
def test_the_reasons_beside_our_own_steps_are_no_rows(tmp_path, handout):
    symreg.derive(r"\|y - Xw\|^2", wrt="w").save(tmp_path / "a.pdf", handout=handout)
    report = symreg.check_file(tmp_path / "a.pdf")
    assert len(report.steps) > 20 and all(step.verdict == "proved" for step in report.steps)


def test_a_locked_pdf_is_not_called_damaged():
    lock = b"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O (%s) /U (%s) >> /Root" % (b"o" * 32, b"u" * 32)
    start, _, end = with_typst("a").rpartition(b"/Root")
    with pytest.raises(symreg.SymregError, match="locked with a password"):
        check_pdf(start + lock + end)


def test_a_long_or_damaged_pdf_is_refused(monkeypatch):
    monkeypatch.setattr(painting, "MAX_PAGES", 1)
    content = with_typst("a #pagebreak() b")
    with pytest.raises(symreg.SymregError, match="may have 1 pages"):
        check_pdf(content)
    with pytest.raises(symreg.SymregError, match="damaged"):
        check_pdf(content[:300])
