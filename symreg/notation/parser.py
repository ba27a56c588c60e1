"""Tokens to a syntax tree, by precedence: sums of products of factors with scripts."""

from dataclasses import replace

from symreg.errors import LimitError
from symreg.notation import operators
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
    addition,
    factors_of,
    is_name,
    is_number,
    product,
    unwrapped,
    with_args,
)
from symreg.notation.tokens import Token
from symreg.notation.vocabulary import ACCENT_WORDS, INDEX_LETTERS

_STARTS_FACTOR = frozenset(
    "name number open function font accent frac root big optimum nabla partial macro wrapper dots top".split()  # noqa: SIM905
)
_BRACKETS = {"(": "paren", "[": "bracket", "\\{": "brace"}


class Parser(Cursor):
    font = ""
    in_subscript = False
    is_operand = False  # of a derivative, which an evaluation bar then covers too

    def sum(self) -> Node:
        terms = [self.signed()]
        while self.token.kind == "sign":
            terms.append(self.signed())
        if len(terms) > MAX_TERMS:
            raise LimitError(f"a sum may have at most {MAX_TERMS} terms")
        return addition(gather_sums(expand_series(terms))) if len(terms) > 1 else terms[0]

    def signed(self) -> Node:
        start, is_negative = self.token.start, False
        while self.token.kind == "sign":
            is_negative ^= self.take().text == "-"
        term = self.product()
        return self.node("neg", "", (term,), start) if is_negative else term

    def product(self, stops: frozenset[str] = frozenset()) -> Node:
        """Factors in a row. Which signs bind tighter depends on shapes, so that is left open here."""
        factors, signs = [self.factor()], ""
        while True:
            token = self.token
            if token.kind in stops or token.text in stops:
                break
            if token.kind == "times":
                signs += self.take().text
                factors.append(self.negatable())
            elif token.kind in _STARTS_FACTOR:
                signs += " "
                factors.append(self.factor())
            else:
                break
        if len(factors) > MAX_FACTORS:
            raise LimitError(f"a product may have at most {MAX_FACTORS} factors")
        return product(factors, signs)

    def negatable(self) -> Node:
        if self.token.kind != "sign":
            return self.factor()
        sign = self.take()
        return self.node("neg", "", (self.factor(),), sign.start) if sign.text == "-" else self.factor()

    def factor(self) -> Node:
        depth = self.depth
        node = self.atom()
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
        node = _ATOMS[token.kind](self, self.take())
        self.depth -= 1
        return node

    def argument(self) -> Node:
        r"""What a LaTeX command takes: a group in braces or one token, so that \frac12 is a half."""
        token = self.token
        if token.kind == "number" and len(token.text) > 1 and token.text[:2].isdigit():
            self.token = token._replace(text=token.text[1:], start=token.start + 1)
            self.end = token.start + 1
            return Node("number", token.text[0], (), (token.start, token.start + 1), self.font)
        return self.atom()

    def name(self, token: Token) -> Node:
        if token.text == "d" and operators.is_slashed_derivative(self):
            return operators.partial(self, token)
        return Node("name", token.text, (), (token.start, token.end), self.font)

    def top(self, token: Token) -> Node:
        return Node("name", "T", (), (token.start, token.end), token.text)

    def number(self, token: Token) -> Node:
        digits, _, power = token.text.lower().partition("e")
        if len(token.text) > MAX_DIGITS or abs(int(power or 0)) > MAX_DIGITS:
            raise LimitError(f"a number may have at most {MAX_DIGITS} digits")
        if self.token.kind == "number" and self.token.start > token.end and len(self.token.text) == 3 >= len(digits):
            raise self.unexpected()
        if token.text == "11" and any(self.peek(ahead).text in ("T", "top", "prime") for ahead in range(3)):
            self.move_to(self.position - 1)  # the ones of 11ᵀ
            self.token = token
            return self.argument()
        return Node("number", token.text, (), (token.start, token.end), self.font)

    def dots(self, token: Token) -> Node:
        return Node("dots", "", (), (token.start, token.end))

    def in_font(self, token: Token) -> Node:
        if token.text == "vec" and self.token.text == "(":
            return operators.function(self, token)
        outer, self.font = self.font, token.text if token.text != "plain" else self.font
        node = self.argument()
        self.font = outer
        if token.note == "\\mathbb" and is_name(node, "E", "P", "V", "R"):
            raise self.error(f"the blackboard {node.text} is outside the language that can be checked", token)
        return replace(node, span=(token.start, self.end))

    def accent(self, token: Token) -> Node:
        return self.node("accent", token.text, (self.argument(),), token.start)

    def wrapper(self, token: Token) -> Node:
        node = self.argument()
        if token.text == "transposed":  # the French {}^tX
            return Node("transpose", "", (node,), (token.start, self.end), "T")
        if token.text == "braced" and self.token.kind in ("_", "^"):
            self.take()
            self.skip_argument()
        return self.node("group", "", (node,), token.start) if node.kind in ("add", "neg") else node

    def fraction(self, token: Token) -> Node:
        if operators.is_derivative_fraction(self, self.position):
            return operators.derivative_fraction(self, token)
        return self.node("frac", "", (self.argument(), self.argument()), token.start)

    def root(self, token: Token) -> Node:
        if self.token.text != "[":
            return self.node("call", "sqrt", (unwrapped(self.atom()),), token.start)
        exponent = Node("frac", "", (Node("number", "1"), unwrapped(self.atom())))
        return self.node(
            "sup", "", (self.node("group", "paren", (self.argument(),), token.start), exponent), token.start
        )

    def bracketed(self, token: Token) -> Node:
        if token.text == "matrix":
            return self.matrix(token)
        if token.text == "{":
            return self.braced(token)
        if token.text == "[" and self.has_cells():
            return self.spaced_matrix(token)
        outer, self.is_operand = self.is_operand, False
        items = self.items()
        self.is_operand = outer
        self.close(token)
        if token.text in _BRACKETS:
            if len(items) == 1 and items[0].kind == "derivative" and items[0].args[0] is EMPTY:
                return operators.apply_derivative(self, items[0], token.start)
            if any(item.kind == "dots" for item in items):
                items = list(expand_matrix([items], (token.start, self.end)).args[0].args)
            return self.node("group", _BRACKETS[token.text], tuple(items), token.start)
        if len(items) != (2 if token.text == "⟨" else 1):
            raise self.error("an inner product takes two operands, and a norm one", token)
        return self.node({"⟨": "angle", "‖": "norm", "|": "bars"}[token.text], "", tuple(items), token.start)

    def braced(self, token: Token) -> Node:
        if operators.is_derivative_fraction(self, self.position - 1, "/"):
            self.move_to(self.position - 1)
            return operators.derivative_fraction(self, token)
        node = self.sum()
        self.close(token)
        return node

    def items(self) -> list[Node]:
        items = [self.item()]
        while self.token.text == "," or self.token.kind == ";":
            self.take()
            items.append(self.item())
        return items

    def item(self) -> Node:
        token = self.token
        if token.text in (":", "·", "*", ".") and (self.peek().kind == "close" or self.peek().text == ","):
            self.take()
            return self.node("all", "", (), token.start)
        if token.kind == "prime" and self.peek().kind == "name":
            self.take()
            word = "".join(part.text for part in self.until("prime"))
            return self.node("name", word, (), token.start)
        return self.sum()

    def matrix(self, token: Token) -> Node:
        rows: list[list[Node]] = [[]]
        while self.token.kind != "close":
            rows[-1].append(EMPTY if self.token.kind in ("&", "break") else self.cell())
            if self.token.kind == "break":
                rows.append([])
            elif self.token.kind != "&":
                break
            if self.take().kind == "&" and self.token.kind == "close":
                rows[-1].append(EMPTY)
        self.close(token)
        node = expand_matrix([row for row in rows if row], (token.start, self.end))
        return self.node("call", "det", (node,), token.start) if token.note == "vmatrix" else node

    def cell(self) -> Node:
        """A cell, without the rules that people draw on both sides of a row: — xᵀ —."""
        is_ruled = self.token.kind == "sign" and self.cell_end().kind == "sign"
        if not is_ruled:
            return self.sum()
        while self.token.kind == "sign":
            self.take()
        node = self.product()
        while self.token.kind == "sign":
            self.take()
        return node

    def has_cells(self) -> bool:
        """Whether a square bracket holds a matrix whose cells are set apart by semicolons or spaces: [1 x]."""
        inside = self.outermost()
        if any(token.kind == ";" for token in inside):
            return True
        if any(token.kind in ("sign", "times", "mark") for token in inside):
            return False
        first = self.tokens[self.position : self.position + 6]
        ones = next((k for k, token in enumerate(first) if token.kind not in ("font", "open")), 0)
        after = next((token for token in first[ones + 1 :] if token.text != "}"), first[ones])
        return first[ones].text == "1" and after.kind in ("name", "font") and after.start > first[ones].end

    def spaced_matrix(self, token: Token) -> Node:
        rows = [self.spaced_row()]
        while self.token.kind == ";":
            self.take()
            rows.append(self.spaced_row())
        self.close(token)
        return expand_matrix(rows, (token.start, self.end))

    def spaced_row(self) -> list[Node]:
        cells = [self.sum()]
        while self.token.text == ",":
            self.take()
            cells.append(self.sum())
        if len(cells) > 1 or cells[0].kind != "product" or cells[0].text.strip():
            return cells
        runs: list[list[Node]] = []
        for factor in cells[0].args:
            if runs and runs[-1][-1].span[1] >= factor.span[0]:
                runs[-1].append(factor)
            else:
                runs.append([factor])
        return [product(run) for run in runs]

    def postfix(self, node: Node) -> Node | None:
        token, start = self.token, node.span[0]
        if token.kind == "^":
            return self.superscript(node, self.take())
        if token.kind == "_":
            self.take()
            if node.kind == "group" and self.token.text == "{" and self.peek(2).text == "=":
                return operators.listing(self, node)
            return self.subscript(node, self.script())
        if token.kind == "top":
            return self.raised(node, self.atom(), "")
        if token.kind == "prime":
            self.take()
            return self.node("prime", "", (node,), start)
        if token.kind == "." and self.peek().kind in ("name", "function") and self.peek().start == token.end:
            self.take()
            return operators.method(self, node)
        if token.kind == "at" and not self.is_operand:
            return operators.evaluated(self, node)
        if token.start != self.end:
            return None
        if token.kind == "number" and node.kind == "name" and token.text.isdigit() and not self.in_subscript:
            return self.subscript(node, [self.atom()])
        if token.text == "*" and node.kind != "number" and self.is_star():
            self.take()
            return self.node("sup", "", (node, Node("name", "*")), start)
        if token.text == "[" and self.is_index():
            self.take()
            items = self.items()
            self.close(token)
            return self.node("index", "", (node, *items), start)
        return None

    def is_star(self) -> bool:
        """Whether the * of w* has nothing to multiply."""
        after = self.peek()
        return after.kind in ("close", "mark", "end", "^") or (after.kind == "sign" and after.start > self.token.end)

    def is_index(self) -> bool:
        inside = self.outermost(self.position + 1)
        return 0 < len(inside) <= 3 and all(
            token.text in INDEX_LETTERS or token.text in (":", ",") or token.text.isdigit() for token in inside
        )

    def script(self) -> list[Node]:
        """The items after _, in braces or bare."""
        token, outer = self.token, (self.font, self.in_subscript)
        self.font, self.in_subscript = "", True
        if token.kind == "open" and token.text in "{(":
            self.take()
            self.descend()
            items = self.script_items()
            self.depth -= 1
            self.close(token)
        else:
            items = [self.whole_axis() if token.text == "*" else self.atom()]
        self.font, self.in_subscript = outer
        return items

    def script_items(self) -> list[Node]:
        """X_{i,:}, X_{i:} and X_{\\cdot j} all hold two items."""
        inside = self.outermost()
        if len(inside) == 2 and any(token.text in (":", "·", "*", ".") for token in inside):
            return [self.atom() if token.kind in ("name", "number") else self.whole_axis() for token in inside]
        return self.items()

    def whole_axis(self) -> Node:
        return self.node("all", "", (), self.take().start)

    def subscript(self, node: Node, items: list[Node]) -> Node:
        start, first = node.span[0], items[0]
        if node.kind in ("norm", "bars", "angle") and not node.text:
            order = "".join(part.text for part in factors_of(first.args[-1] if first.kind == "sub" else first))
            if node.kind == "norm" and order not in ("1", "2", "F", "Fro", "fro", "f"):
                return self.node("norm", "weighted", (*node.args, first), start)
            return self.node("norm" if node.kind == "bars" else node.kind, order[:1].upper(), node.args, start)
        if first.kind == "name" and first.text in ACCENT_WORDS:
            return self.node("accent", first.text, (node,), start)
        if first.kind == "all" and len(items) == 1:
            return self.node("sub", "", (node, Node("name", "*")), start)
        if is_name(first, "star"):
            return self.node("sup", "", (node, Node("name", "*")), start)
        if node.kind in ("sup", "transpose", "prime") and _is_beneath(node, items):
            inner = self.subscript(node.args[0], items)
            return replace(node, args=(inner, *node.args[1:]), span=inner.span)
        return self.node("sub", "", (node, *items), start)

    def superscript(self, node: Node, caret: Token) -> Node:
        if node.kind == "sup" and node.args[1].kind == "number" and self.token.kind == "number":
            raise self.error("a power of a power needs brackets", caret)
        outer, self.font = self.font, ""
        self.descend()
        exponent, style = self.exponent(caret)
        self.depth -= 1
        self.font = outer
        parts = factors_of(exponent)
        if len(parts) == 2 and (parts[0].kind == "group" or is_name(parts[0], "*")) and not is_name(node, "e"):
            is_label = parts[0].kind == "name" or unwrapped(parts[0]).kind != "add" or is_name(parts[1], "T")
            if is_label and (is_name(parts[1], "T") or is_number(parts[1], "2")):
                return self.raised(self.raised(node, parts[0], style), parts[1], style)
        return self.raised(node, exponent, style)

    def exponent(self, caret: Token) -> tuple[Node, str]:
        token = self.token
        style = {"**": "code", "∘": "entrywise"}.get(caret.text, "")
        if caret.text == "**":
            return unwrapped(self.negatable()), style
        if token.text in ("*", "+") or token.kind == "prime":
            return Node("name", self.take().text), style
        if token.kind == "sign":
            self.take()
            return self.node("neg", "", (self.atom(),), token.start), style
        if token.text == "{" and self.peek().text in ("*", "prime", "⊙", "+"):
            return self.marked_exponent()
        exponent = self.atom()
        if token.text == "(" and not is_name(factors_of(unwrapped(exponent))[0], *"ijkt"):
            inner = unwrapped(exponent)
            exponent = exponent if inner.kind == "add" and is_name(inner.args[0], "k", "t") else inner
        return exponent, style

    def marked_exponent(self) -> tuple[Node, str]:
        r"""{*}, {*T}, {\prime} and the entrywise {\circ 2}."""
        brace, mark = self.take(), self.take()
        parts = [] if mark.text == "⊙" else [Node("name", mark.text)]
        if self.token.kind != "close" or not parts:
            parts.append(self.sum())
        self.close(brace)
        return product(parts), "entrywise" * (mark.text == "⊙")

    def raised(self, node: Node, exponent: Node, style: str) -> Node:
        start = node.span[0]
        if is_name(exponent, "prime"):
            return self.node("prime", "", (node,), start)
        if is_name(exponent, "T"):
            mark = exponent.style if exponent.style in ("top", "intercal", "mathsf") else "T"
            return Node("transpose", "", (node,), (start, self.end), mark)
        if exponent.kind == "neg" and is_name(exponent.args[0], "T"):
            inverse = self.node("sup", "", (node, with_args(exponent, Node("number", "1"))), start)
            return self.raised(inverse, exponent.args[0], style)
        return Node("sup", "", (node, exponent), (start, self.end), style)


def _is_beneath(node: Node, items: list[Node]) -> bool:
    """Whether a subscript typed after a superscript belongs to its base: x^T_i does, A^{-1}_{ij} does not."""
    if node.kind == "sup" and node.args[1].kind != "neg":
        return True
    parts = [part for item in items for part in factors_of(item)]
    is_entry = len(parts) == 2 and all(part.text in INDEX_LETTERS for part in parts)
    return not is_entry and node.args[0].kind != "group"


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
    "nabla": operators.nabla,
    "partial": operators.partial,
    "macro": operators.macro,
}
