"""The value of an unknown function, and each of its partial derivatives, as an atom over its arguments."""

from itertools import permutations, product

from symreg.expr import Function
from symreg.kernel.axes import Place
from symreg.kernel.forms import Algebra, Form, Head, add, add_into
from symreg.kernel.monomials import depends_on

Blocks = list[tuple[Place, Place, Form]]


def called(algebra: Algebra, function: Function, args: list[Blocks], directions: list[tuple[int, Blocks]]) -> Form:
    """With `directions`, the derivative by each of those arguments in turn. Their order makes no difference."""
    tagged = (
        algebra.weighted(form, row[1] + col[1], (place, row[0], col[0]))
        for place, blocks in enumerate(args)
        for row, col, form in blocks
    )
    key, own, symmetries = algebra.abstract(add(*tagged))
    symbols = depends_on(algebra, dict(key)) | {function.name}
    total: Form = {}
    for choice in product(*([(by, *block) for block in blocks] for by, blocks in directions)):
        partials = sorted(((by, row[0], col[0]), row[1] + col[1]) for by, row, col, _ in choice)
        kinds = tuple(kind for kind, _ in partials)
        summed = tuple(index for _, indices in partials for index in indices)
        slots = [[len(own) + summed.index(index) for index in indices] for _, indices in partials]
        swaps = [
            tuple(slot for place in order for slot in slots[place])
            for order in permutations(range(len(kinds)))
            if tuple(kinds[place] for place in order) == kinds
        ]
        orders = [(*first, *rest) for first in (tuple(range(len(own))), *symmetries) for rest in swaps]
        kind = "positive" if function.is_positive and not kinds else "call"
        ranges = tuple(algebra.range_of[index] for index in own + summed)
        head = Head(kind, ranges, tuple(dict.fromkeys(orders))[1:], dict(key), function.name, depends_on=symbols)
        value = algebra.factor(algebra.intern((kind, function, key, kinds), head), own + summed)
        add_into(total, algebra.sum_over(algebra.multiply(value, *(form for *_, form in choice)), summed))
    return total
