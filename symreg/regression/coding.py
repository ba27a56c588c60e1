"""Categories as columns of 0 and 1, with just enough of them left out that no column is redundant."""

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations

import polars as pl

from symreg.errors import SymregError
from symreg.regression.tables.source import folded

Coding = dict[str, bool]  # for each factor of a product: has it a column for every level, or none for the reference?


def ordered_levels(seen: Collection[str], declared: Sequence[str]) -> list[str]:
    """In the data frame's own order, or by value if all are numbers, or else by alphabet."""
    if declared:
        return [level for level in dict.fromkeys(declared) if level in seen]
    levels = sorted(seen)
    values = pl.Series(levels, dtype=pl.String).cast(pl.Float64, strict=False)
    return levels if values.has_nulls() else [levels[index] for index in values.arg_sort()]


def refuse_variant_spellings(name: str, levels: Iterable[str]) -> None:
    spellings: dict[str, str] = {}
    for level in levels:
        if (twin := spellings.setdefault(folded(level).rstrip("."), level)) != level:
            raise SymregError(
                f"{name} has both {twin!r} and {level!r}. Spell them alike or, if they do differ, write C({name})"
            )


def codings(terms: Iterable[Sequence[str]], categorical: Collection[str]) -> list[Coding]:
    """The products that span each term, less what earlier terms span. This is the coding that statsmodels uses.

    A category spans the constant and its contrasts, so a term spans one product of contrasts for each subset of its
    categories. Those not yet spanned are kept, and a pair that differs by one category merges into its full coding.
    """
    spanned: set[frozenset[str]] = set()
    result: list[Coding] = []
    for term in terms:
        categories = [factor for factor in term if factor in categorical]
        products: list[Coding] = []
        for size in range(len(categories) + 1):
            for subset in combinations(categories, size):
                product = {factor: False for factor in term if factor in subset or factor not in categorical}
                if frozenset(product) not in spanned:
                    spanned.add(frozenset(product))
                    products.append(product)
        while _merge_one_pair(products):
            pass
        result += products
    return result


def _merge_one_pair(products: list[Coding]) -> bool:
    for short, long in combinations(products, 2):
        if len(long) == len(short) + 1 and short.items() <= long.items():
            (extra,) = long.keys() - short.keys()
            long[extra] = True
            products.remove(short)
            return True
    return False
