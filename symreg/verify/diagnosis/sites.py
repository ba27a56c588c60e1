"""The places in a line where a mistake can sit, and the line with one of them rewritten."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count

from symreg import expr as ex
from symreg.notation.printing import unicode

_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth")


@dataclass(frozen=True, eq=False)
class Site:
    node: ex.Expr
    relation: ex.Relation
    parent: "Site | None"
    place: int  # among the parent's children; without a parent, 0 for the left side and 1 for the right

    def put(self, new: ex.Expr) -> ex.Relation:
        """The relation with something else here."""
        if self.parent is None:
            return replace(self.relation, rhs=new) if self.place else replace(self.relation, lhs=new)
        outer, places = self.parent.node, count()
        parts = [new if place == self.place else child for place, child in enumerate(ex.children(outer))]
        if isinstance(outer, ex.Named):
            args = tuple(parts[1:])
            return self.parent.put(replace(outer, value=_with_argument(outer.value, self.node, new), args=args))
        if isinstance(outer, ex.Add):
            return self.parent.put(added(parts))
        if isinstance(outer, ex.Mul) and not new.shape.is_scalar and isinstance(new, ex.Mul):
            return self.parent.put(multiplied(parts))
        return self.parent.put(ex.map_children(outer, lambda _: parts[next(places)]))

    @property
    def is_term(self) -> bool:
        """Whether it has a sign and a coefficient of its own."""
        return self.parent is None or isinstance(
            self.parent.node, ex.Add | ex.Apply | ex.Named | ex.Block | ex.Expectation
        )

    @property
    def span(self) -> ex.Span | None:
        return self.node.span or (self.parent.span if self.parent else self.relation.span)

    @property
    def bound(self) -> list[ex.Index]:
        """The indices of the sums and products around it."""
        if self.parent is None:
            return []
        outer = self.parent.node
        return self.parent.bound + ([outer.index] if isinstance(outer, ex.Sum | ex.Product) else [])

    @property
    def name(self) -> str:
        """How a sentence refers to it."""
        if self.parent is None:
            return "the right side" if self.place else "the left side"
        if not isinstance(self.parent.node, ex.Add):
            return shown(self.node)
        if self.parent.parent is None and self.parent.place and self.place < len(_ORDINALS):
            return f"the {_ORDINALS[self.place]} term"
        return f"the term {shown(unsigned(self.node))}"


def sites(relation: ex.Relation, place: int) -> Iterator[Site]:
    """All parts of one side, outer ones first. Of a defined name, only the arguments are part of the line."""
    queue = [Site(relation.sides[place], relation, None, place)]
    for site in queue:
        yield site
        if isinstance(site.node, ex.Named):
            args = enumerate(site.node.args, 1)
            queue += [Site(arg, relation, site, number) for number, arg in args if _is_traceable(arg, site.node.value)]
        elif not isinstance(site.node, ex.Filled | ex.Entry):
            inside = ex.children(site.node)[: 1 if isinstance(site.node, ex.Derivative | ex.Expectation) else None]
            queue += [Site(child, relation, site, number) for number, child in enumerate(inside)]


def _is_traceable(argument: ex.Expr, value: ex.Expr) -> bool:
    """Whether a function's argument can be told from all else in its value, so that both can change together."""
    found = [node for node in ex.walk(value) if node == argument]
    return bool(ex.children(argument)) and len(found) == 1 and found[0] is argument


def _with_argument(value: ex.Expr, old: ex.Expr, new: ex.Expr) -> ex.Expr:
    return new if value is old else ex.map_children(value, lambda child: _with_argument(child, old, new))


def shown(node: ex.Expr) -> str:
    """A part as a message quotes it: without the brackets around it."""
    words = [word for word in node.style.split() if word not in ("paren", "bracket", "brace")]
    return unicode(replace(node, style=" ".join(words)))


def terms(node: ex.Expr) -> tuple[ex.Expr, ...]:
    return node.terms if isinstance(node, ex.Add) else (node,)


def added(parts: Iterable[ex.Expr]) -> ex.Expr:
    flat = tuple(term for part in parts for term in terms(part))
    return flat[0] if len(flat) == 1 else ex.Add(flat)


def multiplied(parts: Iterable[ex.Expr]) -> ex.Expr:
    """A product without inner brackets, wherever dropping them keeps its meaning."""
    flat: list[ex.Expr] = []
    for part in parts:
        opens = isinstance(part, ex.Mul) and not _has_inner_scalar(part)
        flat += ex.children(part) if opens else [part]
    return flat[0] if len(flat) == 1 else ex.Mul(tuple(flat))


def _has_inner_scalar(product: ex.Mul) -> bool:
    """Whether it starts with a row times a column, which another factor on the left would pull apart."""
    first = next((factor for factor in product.factors if not factor.shape.is_scalar), None)
    return (
        first is not None
        and first.shape.rows == ex.ONE
        and any(f.shape.cols == ex.ONE != f.shape.rows for f in product.factors)
    )


def unsigned(node: ex.Expr) -> ex.Expr:
    return node.arg if isinstance(node, ex.Neg) else node


def negated(node: ex.Expr) -> ex.Expr:
    match node:
        case ex.Neg(arg=arg):
            return replace(arg, style="") if arg.style == "paren" else arg
        case ex.Add(terms=(first, ex.Neg(arg=second))) if not isinstance(first, ex.Neg):
            return replace(node, terms=(second, ex.Neg(first)))
        case ex.Add(terms=parts):
            return replace(node, terms=tuple(map(negated, parts)))
        case ex.Mul(factors=(ex.Neg(arg=first), *rest)):
            return ex.Mul((first, *rest))
    return ex.Neg(node)


def transposed(node: ex.Expr) -> ex.Expr:
    if node.shape.is_scalar or isinstance(node, ex.Identity):
        return node
    match node:
        case ex.Transpose(arg=arg) if "silent" not in node.style:
            return arg
        case ex.Neg(arg=arg):
            return ex.Neg(transposed(arg))
        case ex.Mul(factors=factors) if not _has_inner_scalar(node):
            scalars = [factor for factor in factors if factor.shape.is_scalar]
            matrices = [transposed(factor) for factor in reversed(factors) if not factor.shape.is_scalar]
            try:
                return ex.Mul((*scalars, *matrices))
            except ex.ShapeError:  # a row times a column stood inside it
                pass
    return ex.Transpose(node)
