"""Every spelling that the reader knows, and the token that it stands for."""

import unicodedata

from symreg import expr

Meaning = tuple[str, str]  # a token's kind and text


def _table(kind: str, **spellings: str) -> dict[str, Meaning]:
    return {spelling: (kind, text) for text, listed in spellings.items() for spelling in listed.split()}


def _signs(kind: str, spellings: dict[str, str]) -> dict[str, Meaning]:
    return _table(kind, **spellings)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_GREEK_LETTERS = {
    letter: (str.capitalize if letter.isupper() else str.lower)(name.replace("LAMDA", "LAMBDA"))
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ"
    for name in unicodedata.name(letter).split()[-1:]
}
GREEK = frozenset(_GREEK_LETTERS.values())

# Names that are typed without a backslash, beside the Greek letters.
SPELLED = {name: name for name in GREEK} | {"ell": "ell", "eps": "epsilon"}
SPELLED |= dict.fromkeys(("lam", "lamb", "lambd", "lamda", "lmbda", "lambda_"), "lambda")

FUNCTIONS = {name: name for name in (*expr.FUNCTIONS, *_words("ln tan sqrt det logdet diag vec norm"))}
FUNCTIONS |= {
    name: name for name in _words("dot inner vdot outer kron sum mean logit log1p square eye ones zeros solve")
}
FUNCTIONS |= {name: name for name in _words("hstack vstack block array matmul matrix_power transpose sech adj pinv")}
FUNCTIONS |= {
    spelling: name
    for name, spellings in {
        "sum": "Sum SUM",
        "trace": "tr Tr trace Trace",
        "det": "Det",
        "sqrtm": "sqrtm",
        "diag": "Diag",
        "vec": "Vec",
        "inv": "inv inverse",
        "hadamard": "hadamard multiply",
        "sigmoid": "sigmoid Sigmoid expit logistic sigm",
        "softmax": "softmax Softmax",
        "logsoftmax": "logsoftmax log_softmax",
        "logsumexp": "logsumexp LogSumExp lse LSE",
        "relu": "relu ReLU Relu RELU",
        "sign": "sign sgn",
        "Aug": "Aug aug",
        "eye": "identity",
        "hstack": "column_stack",
        "vstack": "concatenate",
        "grad": "grad gradient diff",
        "hessian": "hessian Hessian hess Hess",
        "jacobian": "jacobian Jacobian jac",
        "max": "maximum",
        "min": "minimum",
        "factorial": "factorial",
        "std": "std",
        "len": "len",
    }.items()
    for spelling in spellings.split()
}
KINKED = ("abs", "relu", "max", "min")

# Real mathematics that the language lacks. Split into letters, these would be read as products.
OUTSIDE = _words("rank eig svd span null lim sup inf dim ker Bias const constant Const Constant")
PROSE = _words("is if of for the all any let so to as by on at be or we it are has not set get iid")
WORD_NAMES = _words("RSS SSE SSR SST TSS ESS MSE RMSE MAE NLL BCE loss Loss cost Cost risk err obj lr reg")
LAWS = {
    spelling: name
    for name, spellings in {
        "normal": "N Normal Gaussian Norm MVN",
        "bernoulli": "Bernoulli Bern Ber",
        "binomial": "Binomial Binom Bin",
        "categorical": "Categorical Cat Multinoulli",
        "poisson": "Poisson Pois Poi",
        "exponential": "Exponential Exp",
        "laplace": "Laplace Lap",
        "uniform": "Uniform Unif U",
        "beta": "Beta",
        "gamma": "Gamma Gam Ga",
    }.items()
    for spelling in spellings.split()
}
WORD_NAMES |= {"Pr", *(spelling for spelling in LAWS if spelling[2:] and spelling not in ("Gamma", "Norm"))}
LABELS = _words(
    "sq ls LS ML MLE MAP OLS ols GLS gls WLS wls new old opt reg hat bar star tilde ridge true pred min max res tot"
)
ACCENT_WORDS = ("hat", "bar", "tilde")

TOKENS: dict[str, Meaning] = {
    **{letter: ("name", name) for letter, name in _GREEK_LETTERS.items()},
    **{f"\\{prefix}{name}": ("name", name) for name in GREEK for prefix in ("", "var", "up")},
    **{greek: ("name", latin) for greek, latin in zip("ΑΒΕΖΗΙΚΜΝΟΡΤΥΧ", "ABEZHIKMNOPTYX", strict=True)},
    **_table("name", ell=r"\ell ℓ", epsilon="ϵ", phi="ϕ", theta="ϑ", mu="µ"),
    **{f"\\{spelling}": ("function", name) for spelling, name in FUNCTIONS.items()},
    **_table("top", top=r"\top ⊤", intercal=r"\intercal ⊺", T=r"\T"),
    **_table(
        "font",
        bold=r"\mathbf \boldsymbol \bm \pmb \bf \vb \bold \mathbfit \symbf \textbf \Bbb \mathbb \mathds \mathbbm",
        vec=r"\vec \overrightarrow \va",
        cal=r"\mathcal \cal \mathscr \mathfrak",
        roman=r"\mathrm \rm \textrm \text \operatorname \mathtt",
        mathsf=r"\mathsf \sf \textsf",
        plain=r"\mathit \it \underline \mathop \mathnormal",
    ),
    **_table("accent", hat=r"\hat \widehat", bar=r"\bar \overline", tilde=r"\tilde \widetilde"),
    **_table("frac", frac=r"\frac \tfrac \dfrac \cfrac \nicefrac \sfrac", binom=r"\binom \dbinom \tbinom"),
    **_table("over", frac=r"\over", binom=r"\choose"),
    **_table(
        "moment",
        E=r"𝔼 \E \EE",
        Var=r"𝕍 Var var VAR \Var \var",
        Cov=r"Cov cov COV \Cov \cov",
        Corr=r"Corr corr \Corr \corr",
    ),
    **_table("name", Pr=r"ℙ \Pr"),
    **_table("infinity", infinity=r"\infty \infin ∞"),
    **_table("cap", cap=r"\cap ∩", cup=r"\cup ∪"),
    **_table("root", sqrt=r"\sqrt √"),
    **_table("big", sum=r"\sum ∑", prod=r"\prod ∏"),
    **_table("integral", single=r"\int ∫", double=r"\iint ∬"),
    **_table("optimum", argmin=r"\argmin argmin", argmax=r"\argmax argmax", min=r"\min min", max=r"\max max"),
    **_table("nabla", nabla=r"\nabla ∇ nabla \grad \triangledown \bigtriangledown ▽"),
    **_table("partial", partial=r"\partial ∂ partial"),
    **_signs("name", {"d": r"\dd", "+": r"\dagger †"}),
    **_table("macro", norm=r"\norm", bars=r"\abs", partial=r"\pdv", d=r"\dv", under=r"\underset"),
    **_table("wrapper", boxed=r"\boxed \fbox \ensuremath \cancel", braced=r"\underbrace \overbrace"),
    **_table("wrapper", complement=r"\neg \lnot ¬"),
    **_table("dots", dots=r"\dots \ldots \cdots \vdots \ddots \dotsc \dotsb \hdots ... … ⋯ ⋮ ⋱"),
    **_table("prime", prime=r"' ′ ’ ´ \prime"),
    **_table("quote", quote='"'),
    **_signs("sign", {"+": "+", "-": "- − – —", "±": r"± \pm \plusmn +/- +-", "∓": r"∓ \mp"}),
    **_signs("unit", {"%": r"% \%", "°": r"° \degree \textdegree"}),
    **_signs(
        "times",
        {
            "*": r"* ∗ \ast \star ⋆ ★",
            "@": "@",
            "/": r"/ ÷ \div ∕ ⁄ ./",
            "·": r"· ⋅ ∙ • \cdot \centerdot \bullet \cdotp",
            "×": r"× \times",
            "⊙": r"⊙ ∘ ○ \odot \circ .*",
            "⊘": r"⊘ \oslash",
            "⊗": r"⊗ \otimes",
        },
    ),
    **_signs("open", {"(": "( （", "[": r"[ \lbrack", "{": "{", "\\{": r"\{ \lbrace", "⟨": r"⟨ 〈 \langle"}),
    **_signs("close", {")": ") ）", "]": r"] \rbrack", "}": "}", "\\}": r"\} \rbrace", "⟩": r"⟩ 〉 \rangle"}),
    **_signs("bar", {"|": r"| \vert \mid ∣", "‖": r"\| \Vert \Arrowvert ‖ ∥ \parallel"}),
    **_signs("left bar", {"|": r"\lvert", "‖": r"\lVert"}),
    **_signs("right bar", {"|": r"\rvert", "‖": r"\rVert"}),
    **_signs(
        "mark",
        {
            "=": r"= == ＝ \equiv ≡",
            ":=": r":= ≔ \coloneqq \triangleq ≜ \doteq \defeq ≝",
            "=:": r"=: \eqqcolon",
            "!=": r"!= ≠ \ne \neq \not=",
            "<": r"< \lt",
            ">": r"> \gt",
            "<=": r"<= ≤ ⩽ \le \leq \leqslant",
            ">=": r">= ≥ ⩾ \ge \geq \geqslant",
            "succ": r"≻ \succ",
            "succeq": r"⪰ ≽ \succeq \succcurlyeq",
            "prec": r"≺ \prec",
            "preceq": r"⪯ ≼ \preceq \preccurlyeq",
            "=>": r"=> ==> -> --> ⇒ ⟹ → ⟶ ∴ implies \implies \Rightarrow \Longrightarrow \rightarrow "
            r"\longrightarrow \to \therefore",
            "<=>": r"<=> <==> <-> ⇔ ⟺ ↔ iff \iff \Leftrightarrow \Longleftrightarrow \leftrightarrow",
            "<==": r"<== ⇐ ⟸ \impliedby \Leftarrow \Longleftarrow",
            "<-": r"← ⟵ \leftarrow \gets \longleftarrow",
            "approx": r"≈ ≃ \approx \simeq \cong",
            "propto": r"∝ \propto",
            "sim": r"∼ \sim",
            "in": r"∈ \in in",
            ",": r", ， and ∧ \land \wedge",
        },
    ),
    **_signs("^", {"^": "^", "**": "**", "∘": ".^"}),
    **{sign: (sign, sign) for sign in ("_", ";", ":", "&", ".", "!")},
    **_signs("break", {"\\\\": r"\\ \cr \newline"}),
}

CLOSERS = {"(": ")", "[": "]", "{": "}", "\\{": "\\}", "⟨": "⟩"}  # a bar or a matrix is closed by its own kind

IGNORED = _words(
    r"\, \; \: \! \> \quad \qquad ~ $ \displaystyle \textstyle \scriptstyle \limits \nolimits \notag \nonumber \qty "
    r"\IEEEnonumber \IEEEyesnumber \substack \displaylimits \scriptscriptstyle \mathstrut \allowbreak "
    r"\hfill \hline \enspace \thinspace \checkmark \qed \square \blacksquare \( \) \[ \] ✓ ✔ ∎ 。"
)

MATRIX_ENVIRONMENTS = _words("matrix bmatrix pmatrix Bmatrix vmatrix smallmatrix bsmallmatrix psmallmatrix array")

SUPERSCRIPTS = dict(
    zip(
        "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾ᐟᵃᵇᶜᵈᵉᶠᵍʰⁱʲᵏˡᵐⁿᵒᵖʳˢᵗᵘᵛʷˣʸᶻᴬᴮᴰᴱᴴᴷᴸᴹᴺᴾᵀᵂᶿᵝ",
        "0123456789+-=()/abcdefghijklmnoprstuvwxyzABDEHKLMNPTWθβ",
        strict=True,
    )
)
SUBSCRIPTS = dict(zip("₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎ₐₑₕᵢⱼₖₗₘₙₒₚᵣₛₜᵤᵥₓᵦᵧᵨᵩ", "0123456789+-=()aehijklmnoprstuvxβγρφ", strict=True))
COMBINING: dict[str, Meaning] = {
    "\u0302": ("accent", "hat"),
    "\u0303": ("accent", "tilde"),
    "\u0304": ("accent", "bar"),
    "\u0305": ("accent", "bar"),
    "\u20d7": ("font", "vec"),
}

INDEX_LETTERS = frozenset("ijklmn")

# How each property of a matrix is spelled, in a claim, a let item or prose.
PROPERTIES: dict[expr.Kind, str] = {
    "positive semidefinite": r"pos(?:itive|\.)?[ -]?semi[ -]?def(?:inite)?|non-?negative[ -]definite|s?psd",
    "positive definite": r"pos(?:itive|\.)?[ -]?def(?:inite)?|s?pd",
    "symmetric": r"symmetric|symm?",
    "diagonal": r"diagonal",
    "invertible": r"invertible|non-?singular",
    "orthogonal": r"orthogonal|orthonormal|unitary",
}
