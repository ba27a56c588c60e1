"""Tokens to a syntax tree, by precedence: sums of products of factors with scripts."""

from collections.abc import Callable
from dataclasses import replace
from itertools import pairwise

from symreg.errors import LimitError
from symreg.expr import Span
from symreg.notation import derivatives, evaluations, events, integrals, matrices, operators, scripts, tree, units
from symreg.notation.cursor import Cursor
from symreg.notation.dots import expand_matrix, expand_series
from symreg.notation.reach import gather_sums
from symreg.notation.syntax import (
    EMPTY,
    MAX_DIGITS,
    MAX_FACTORS,
    MAX_NESTING,
    MAX_TERMS,
    Node,
    ReadError,
    Token,
    addition,
    constant,
    core_of,
    is_name,
    nodes,
    product,
    unwrapped,
)
from symreg.notation.vocabulary import SPELLED

MAX_BARS = 8  # in one product; each with two limits doubles what is read

_ABBREVIATIONS = ("ie", "eg", "wr", "ii", "rv", "ae", "pd", "ps")
_STARTS_FACTOR = frozenset(
    "name number open function font accent frac root big optimum nabla partial macro wrapper dots top "
    "unknown integral moment infinity".split()
)
_BRACKETS = {"(": "paren", "[": "bracket", "\\{": "brace"}


class Parser(Cursor):
    font = ""
    in_subscript = False
    integrals = 0  # that are open within the present bracket, so that a dx ends a product
    is_operand = False  # of a derivative, which an evaluation bar then covers too

    def sum(self) -> Node:
        terms = [self.signed()]
        while self.token.kind == "sign":
            terms.append(self.signed())
        if len(terms) > MAX_TERMS:
            raise LimitError(f"a sum may have at most {MAX_TERMS} terms")
        return addition(gather_sums(expand_series(terms))) if len(terms) > 1 else terms[0]

    def signed(self) -> Node:
        start, signs = self.token.start, ""
        while self.token.kind == "sign":
            signs += self.take().text
        return self.with_signs(signs, self.product(), start)

    def with_signs(self, signs: str, term: Node, start: int) -> Node:
        is_negative = (signs.count("-") + signs.count("∓")) % 2 == 1
        if choices := signs.count("±") + signs.count("∓"):
            if choices > 1:
                raise ReadError("a term can have only one ±", (start, self.end))
            return self.node(tree.Choice, "∓" if is_negative else "±", (term,), start)
        return self.node(tree.Neg, "", (term,), start) if is_negative else term

    def product(self, stops: frozenset[str] = frozenset()) -> Node:
        """Factors in a row. Which signs bind tighter depends on shapes, so that is left open here."""
        factors = self.letters()
        signs = " " * (len(factors) - 1)
        while True:
            token = self.token
            if token.kind in stops or token.text in stops or (self.integrals and integrals.is_at_differential(self)):
                break
            if self.is_matrix_inner_product(factors[-1]):
                self.take()
                signs += ":"
                factors.append(self.factor())
            elif (token.text, self.peek().text) == ("{", "}") and self.peek(2).kind not in ("^", "_"):
                self.skip_argument()
            elif token.kind == "." and self.is_low_dot():
                self.take()
                signs += "·"
                factors.append(self.factor())
            elif token.kind == "times":
                signs += self.take().text
                factors.append(self.negatable())
            elif token.kind == "number" and token.text != "1" and type(factors[-1]) is tree.Number:
                raise self.error("a sign is missing between these numbers", token)
            elif token.kind in _STARTS_FACTOR:
                factors += self.letters()
                signs = signs.ljust(len(factors) - 1)
            elif token.kind == "at" and not self.is_operand:
                factors, signs = self.under_bar(factors, signs)
            else:
                break
        if len(factors) > MAX_FACTORS:
            raise LimitError(f"a product may have at most {MAX_FACTORS} factors")
        return product(factors, signs)

    def under_bar(self, factors: list[Node], signs: str) -> tuple[list[Node], str]:
        """An evaluation bar takes the factors before it, back to an earlier bar."""
        start = max((place + 1 for place, factor in enumerate(factors[:-1]) if type(factor) is tree.At), default=0)
        if sum(type(part) is tree.At for part in nodes(*factors)) > MAX_BARS:
            raise LimitError(f"a product may have at most {MAX_BARS} evaluation bars")
        node = self.with_scripts(evaluations.evaluated(self, product(factors[start:], signs[start:])))
        return [*factors[:start], node], signs[:start]

    def letters(self) -> list[Node]:
        r"""One factor, or those of \mathbf{Ax}: the braces of a font do not show, so they group nothing."""
        is_in_font = (self.peek() if self.token.text == "{" else self.token).kind == "font"
        node = self.factor()
        return list(node.args) if is_in_font and type(node) is tree.Product and not node.text.strip() else [node]

    def is_matrix_inner_product(self, left: Node) -> bool:
        """A : B and A • B. The colon of a label or a range is spaced unevenly, or follows a small letter."""
        token = self.token
        if token.kind != ":" and token.note not in ("•", "\\bullet"):
            return False
        following = self.peek()
        if token.kind != ":":
            return core_of(left).text[:1].isupper() and following.text[:1].isupper()
        is_even = (token.start > self.end) == (following.start > token.end)
        return (
            is_even
            and not self.in_subscript
            and (core_of(left).text[:1].isupper() or type(core_of(left)) is tree.Group)
        )

    def is_low_dot(self) -> bool:
        """The dot of a.(b + c) multiplies. A full stop is spaced unevenly, and those of A.T, x.sum() and s.t. don't."""
        dot, following = self.token, self.peek()
        is_even = (dot.start > self.end) == (following.start > dot.end)
        is_command = following.end - following.start > len(following.text)
        is_attribute = len(following.text) > 2 and following.text.islower() and following.text not in SPELLED
        is_word = (following.kind in ("function", "moment", "unknown") or is_attribute) and not is_command
        is_short = (self.peek(-1).text + following.text) in _ABBREVIATIONS or following.text in ("T", "t", "I", "H")
        return is_even and following.kind in _STARTS_FACTOR - {"dots", "number"} and not (is_word or is_short)

    def negatable(self) -> Node:
        if self.token.kind != "sign":
            return self.factor()
        sign = self.take()
        return self.with_signs(sign.text, self.factor(), sign.start)

    def factor(self) -> Node:
        is_in_font, node = self.token.kind == "font", self.atom()
        before: tuple[Node, ...] = ()
        if is_in_font and type(node) is tree.Product and not node.text.strip():  # \mathbf{xx}^T looks like x xᵀ
            before, node = node.args[:-1], node.args[-1]
        node = self.with_scripts(node)
        return product((*before, node)) if before else node

    def with_scripts(self, node: Node) -> Node:
        depth = self.depth
        while (scripted := self.postfix(node)) is not None:
            node = scripted
            self.descend()
        self.depth = depth
        return node

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise LimitError(f"a formula may be nested at most {MAX_NESTING} deep")

    def atom(self) -> Node:
        self.descend()
        token = self.token
        if token.kind not in _STARTS_FACTOR:
            raise self.unexpected()
        is_mask = token.text == "[" or (token.text == "(" and self.peek(-1).kind == "times")  # NumPy's g * (z > 0)
        step = events.indicator(self, int(not is_mask)) if is_mask or token.text in ("1", "I") else None
        node = step or _ATOMS[token.kind](self, self.take())
        self.depth -= 1
        return node

    def argument(self) -> Node:
        r"""What a LaTeX command takes: a group in braces or one token, so that \frac12 is a half."""
        token = self.token
        if token.kind == "number" and len(token.text) > 1 and token.text[:2].isdigit():
            self.token = token._replace(text=token.text[1:], start=token.start + 1)
            self.end = token.start + 1
            return tree.Number(token.text[0], (), (token.start, token.start + 1), self.font)
        return self.atom()

    def name(self, token: Token) -> Node:
        if token.text == "d" and derivatives.is_slashed_derivative(self):
            return derivatives.partial(self, token)
        return tree.Name(token.text, (), (token.start, token.end), self.font)

    def top(self, token: Token) -> Node:
        return tree.Name("T", (), (token.start, token.end), token.text)

    def number(self, token: Token) -> Node:
        digits, _, power = token.text.lower().partition("e")
        if len(token.text) > MAX_DIGITS or abs(int(power or 0)) > MAX_DIGITS:
            raise LimitError(f"a number may have at most {MAX_DIGITS} digits")
        if self.token.kind == "number" and self.token.start > token.end and len(self.token.text) == 3 >= len(digits):
            raise self.unexpected()
        if token.text == "11" and self.is_transposed_next():
            self.move_to(self.position - 1)  # the ones of 11ᵀ
            self.token = token
            return self.argument()
        return tree.Number(token.text, (), (token.start, token.end), self.font)

    def is_transposed_next(self) -> bool:
        ahead = (self.peek(count) for count in range(4))
        marks = (token.text for token in ahead if token.kind not in ("^", "font") and token.text not in ("{", "}"))
        return next(marks, "") in ("T", "top", "intercal", "prime")

    def dots(self, token: Token) -> Node:
        return tree.Dots(args=(), span=(token.start, token.end))

    def in_font(self, token: Token) -> Node:
        if token.text == "vec" and self.token.text == "(":
            return operators.function(self, token)
        if self.token.text == "{" and self.peek().text in ("1", "I") and (step := events.indicator(self, 3)):
            return replace(step, span=(token.start, self.end))
        outer, self.font = self.font, token.text if token.text != "plain" else self.font
        node = self.argument()
        self.font = outer
        if token.note == "\\mathbb" and is_name(node, "R"):
            fault = self.error("the blackboard R is outside the language that can be checked", token)
            node = tree.Opaque(args=(tree.Sign("ℝ"),), fault=fault)
        return replace(node, span=(token.start, self.end))

    def accent(self, token: Token) -> Node:
        return self.node(tree.Accent, token.text, (self.argument(),), token.start)

    def wrapper(self, token: Token) -> Node:
        node = self.argument()
        if token.text == "transposed":  # the French {}^tX
            return tree.Transpose(args=(node,), span=(token.start, self.end), style="T")
        if token.text == "complement":
            return self.node(tree.Sup, "", (node, tree.Name("c")), token.start)
        if token.text == "braced" and self.token.kind in ("_", "^"):
            self.take()
            self.skip_argument()
        return self.node(tree.Group, "", (node,), token.start) if type(node) in (tree.Add, tree.Neg) else node

    def infinity(self, token: Token) -> Node:
        return tree.Infinity(args=(), span=(token.start, token.end))

    def fraction(self, token: Token) -> Node:
        if token.text == "binom":
            return self.node(tree.Call, "binom", (self.argument(), self.argument()), token.start)
        if derivatives.is_derivative_fraction(self, self.position):
            return derivatives.derivative_fraction(self, token)
        return self.node(tree.Frac, "", (self.argument(), self.argument()), token.start)

    def root(self, token: Token) -> Node:
        if self.token.text != "[":
            is_open = self.token.kind != "open"  # √2πσ² may be the root of it all
            call = self.node(tree.Call, "sqrt", (unwrapped(self.atom()),), token.start)
            return replace(call, style="open") if is_open and token.end == token.start + 1 else call
        exponent = tree.Frac(args=(tree.Number("1"), unwrapped(self.atom())))
        return self.node(
            tree.Sup, "", (self.node(tree.Group, "paren", (self.argument(),), token.start), exponent), token.start
        )

    def bracketed(self, token: Token) -> Node:
        if token.text == "matrix":
            return events.cases(self, token) if token.note == "cases" else matrices.matrix(self, token)
        if token.text == "{":
            return self.braced(token)
        if token.text == "[" and matrices.has_cells(self):
            return matrices.spaced_matrix(self, token)
        outer, self.is_operand = self.is_operand, False
        opener, marks = self.position - 1, list[str]()
        items = self.enclosed(lambda: self.items(marks))
        self.is_operand = outer
        self.close(token)
        if token.text in _BRACKETS:
            if len(items) == 1 and type(items[0]) is tree.Derivative and items[0].args[0] is EMPTY:
                return derivatives.apply_derivative(self, items[0], token.start)
            items, marks = _without_dots(items, marks, (token.start, self.end))
            group = self.node(tree.Group, _BRACKETS[token.text], tuple(items), token.start)
            if "∪" in marks and self.tokens[opener - 1].text not in ("p", "P", "Pr"):
                raise self.error("a union can be read only inside a probability", token)
            group.marks = tuple(marks) if set(marks) - {","} else ()
            return group
        if len(items) != (2 if token.text == "⟨" else 1) or (items[1:] and None not in map(constant, items)):
            raise self.error("an inner product takes two vectors, and a norm one operand", token)
        return self.node({"⟨": tree.Angle, "‖": tree.Norm, "|": tree.Bars}[token.text], "", tuple(items), token.start)

    def braced(self, token: Token) -> Node:
        if derivatives.is_derivative_fraction(self, self.position - 1, "/"):
            self.move_to(self.position - 1)
            return derivatives.derivative_fraction(self, token)
        (node,) = self.enclosed(lambda: [self.sum()])
        self.close(token)
        return node

    def enclosed(self, read: Callable[[], list[Node]]) -> list[Node]:
        """What stands in the bracket just opened. If that cannot be read, it is one opaque part."""
        opener, state = self.position - 1, (self.depth, self.font, self.in_subscript)
        outer, self.integrals = self.integrals, 0
        try:
            items = read()
            if self.token.kind not in ("close", "end"):
                raise self.unexpected()
        except ReadError as fault:
            self.depth, self.font, self.in_subscript = state
            if self.tokens[self.after_group(opener) - 1].kind != "close":
                raise self.never_closed(self.tokens[opener]) from None
            return [self.opaque_inside(opener, fault)]
        finally:
            self.integrals = outer
        return items

    def unknown(self, token: Token) -> Node:
        """A command that is not known takes the groups after it. With none, it may act on the whole product."""
        first, stop = self.position - 1, self.position
        while self.tokens[stop].text == "{":
            stop = self.after_group(stop)
        if stop == first + 1 and self.token.kind not in ("_", "^") and self.token.text not in _BRACKETS:
            while self.tokens[stop].kind not in ("sign", "close", "end", "mark", "&", "break"):
                stop = self.after_group(stop)
        self.tokens[first] = token._replace(text=token.note or token.text)
        return self.opaque(first, stop, self.error(token.text, token))

    def items(self, marks: list[str] | None = None) -> list[Node]:
        """`marks` gets the comma, bar or semicolon that follows each but the last."""
        items = [self.item()]
        while self.token.text == "," or self.token.kind == ";" or (self.token.kind == "cap" and marks is not None):
            token = self.take()
            if marks is not None:
                marks.append(";" if token.kind == ";" else "∪" if token.text == "cup" else token.note or ",")
            items.append(self.item())
        return items

    def item(self) -> Node:
        token = self.token
        if token.text in (":", "·", "*", ".") and (self.peek().kind == "close" or self.peek().text == ","):
            self.take()
            return self.node(tree.All, "", (), token.start)
        if token.kind in ("prime", "quote") and self.peek().kind == "name":
            self.take()
            word = "".join(part.text for part in self.until(token.kind))
            return self.node(tree.Name, word, (), token.start)
        return events.event(self)

    def postfix(self, node: Node) -> Node | None:
        token, start = self.token, node.span[0]
        if token.kind in ("unit", "^") and (measured := units.with_unit(self, node)):
            return measured
        if type(node) is tree.Group and token.kind in ("_", "^") and evaluations.has_limits(self, node):
            return evaluations.between(self, node)
        if token.kind == "^":
            return scripts.superscript(self, node, self.take())
        if token.kind == "_":
            self.take()
            if type(node) is tree.Group and self.token.text == "{" and self.peek(2).text == "=":
                return operators.listing(self, node)
            return scripts.subscript(self, node, scripts.script(self))
        if token.kind == "top":
            return scripts.raised(self, node, self.atom(), "")
        if token.kind == "column":
            self.take()
            return self.node(tree.Column, "", (node,), start)
        if token.kind == "prime":
            self.take()
            return self.node(tree.Prime, "", (node,), start)
        if token.kind == "." and self.peek().kind in ("name", "function", "moment") and self.peek().start == token.end:
            if self.is_low_dot():
                return None
            self.take()
            return operators.method(self, node)
        if token.kind == "at" and not self.is_operand and evaluations.clings(self, node):
            return evaluations.evaluated(self, node, is_point=True)
        if token.kind == "!" and (token.start == self.end or self.peek().kind != "end"):  # or else it exclaims
            self.take()
            return self.node(tree.Call, "factorial", (unwrapped(node),), start)
        if token.start != self.end:
            return None
        if token.kind == "number" and type(node) is tree.Name and token.text.isdigit() and not self.in_subscript:
            return scripts.subscript(self, node, [self.atom()])
        if token.text == "*" and type(node) is not tree.Number and scripts.is_star(self):
            self.take()
            return self.node(tree.Sup, "", (node, tree.Name("*")), start)
        if token.text == "[" and scripts.is_index(self):
            self.take()
            items = self.items()
            self.close(token)
            return self.node(tree.Index, "", (node, *items), start)
        return None


def _without_dots(items: list[Node], marks: list[str], span: Span) -> tuple[list[Node], list[str]]:
    """Each run between two bars or semicolons has its dots folded by itself."""
    if len(marks) != len(items) - 1 or all(type(item) is not tree.Dots for item in items):
        return items, marks[: len(items) - 1]
    cuts = [place + 1 for place, mark in enumerate(marks) if mark != ","]
    if any(type(items[cut]) is tree.Dots for cut in cuts):  # (w₁; …; wₙ) is a column
        cuts = []
    folded: list[Node] = []
    kept: list[str] = []
    for start, stop in pairwise([0, *cuts, len(items)]):
        run = expand_matrix([items[start:stop]], span).args[0].args
        folded += run
        kept += marks[start - 1 : start] * bool(start) + [","] * (len(run) - 1)
    return folded, kept


_ATOMS = {
    "name": Parser.name,
    "top": Parser.top,
    "number": Parser.number,
    "dots": Parser.dots,
    "open": Parser.bracketed,
    "font": Parser.in_font,
    "accent": Parser.accent,
    "wrapper": Parser.wrapper,
    "frac": Parser.fraction,
    "root": Parser.root,
    "function": operators.function,
    "big": operators.big_operator,
    "optimum": operators.optimum,
    "nabla": derivatives.nabla,
    "partial": derivatives.partial,
    "macro": operators.macro,
    "unknown": Parser.unknown,
    "integral": integrals.integral,
    "moment": operators.moment,
    "infinity": Parser.infinity,
}
