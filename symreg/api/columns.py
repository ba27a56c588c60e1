"""Which columns of a lecturer's table stand for which symbols of a loss."""

from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from symreg.codegen.arguments import stored_axes
from symreg.codegen.compiler import Compiler
from symreg.codegen.naming import keyword
from symreg.derivation.steps import Derivation
from symreg.errors import SymregError
from symreg.expr import SCALAR, Add, Filled, Neg, Symbol, children, symbols, unfold, walk
from symreg.regression.tables import Source, Table, open_source

ONES = "1"

Use = Mapping[str, float | str | Sequence[str]]  # a number, or the names of columns, for each symbol by its name


class Assignment(NamedTuple):
    columns: dict[Symbol, list[str]]
    values: dict[Symbol, Any]
    rows: int
    dropped: int  # rows with a blank cell


def assigned(derivation: Derivation, compiler: Compiler, data: Any, use: Use) -> Assignment:
    """What `use` leaves open goes by the name of a column, or else y is the last column and X or x the rest."""
    by_name = {keyword(symbol.name): symbol for symbol in compiler.data}
    if strangers := [name for name in use if keyword(name) not in by_name]:
        raise SymregError(f"{strangers[0]} is not a given of the loss: those are {', '.join(by_name)}")
    given = {by_name[keyword(name)]: value for name, value in use.items()}
    numbers = {symbol: _number(symbol, given.pop(symbol, None)) for symbol in compiler.data if symbol.shape == SCALAR}
    arrays = {s: len(stored_axes(s, compiler.diagonal)) for s in compiler.data if s.shape != SCALAR}
    columns = {symbol: _names(value) for symbol, value in given.items()}
    source = open_source(data, [name for names in columns.values() for name in names if name != ONES])
    for symbol, names in columns.items():
        columns[symbol] = [name if name == ONES else source.columns[source.find(name)].strip() for name in names]
    design = _fill_in(columns, arrays, source)
    wanted = list(dict.fromkeys(name for names in columns.values() for name in names if name != ONES))
    if not wanted:
        raise SymregError(f"nothing in the loss stands for a column of {source.name}: leave out the data")
    table = Table(source, wanted, {})
    batches, rows = list(table), table.count
    cells = {name: np.concatenate([batch.numbers[name] for batch in batches]) for name in batches[0].numbers}
    if design and not _has_offset(derivation, design) and all(np.ptp(cells[name]) for name in columns[design]):
        columns[design].insert(0, ONES)
    values: dict[Symbol, Any] = dict(numbers)
    for symbol, names in columns.items():
        if arrays[symbol] == 1 and len(names) != 1:
            raise SymregError(f"{keyword(symbol.name)} is one column, and {len(names)} are given for it")
        stacked = np.column_stack([np.ones(rows) if name == ONES else cells[name] for name in names])
        values[symbol] = stacked if arrays[symbol] == 2 else stacked[:, 0]
    return Assignment(columns, values, rows, table.dropped)


def _names(value: Any) -> list[str]:
    return [str(name).strip() for name in (value.split(",") if isinstance(value, str) else np.atleast_1d(value))]


def _number(symbol: Symbol, value: Any) -> float:
    name = symbol.name
    try:
        if isfinite(number := float(value)):
            return number
    except (TypeError, ValueError):
        pass
    raise SymregError(f"a fit needs a number for {name}: give one, as in --use {name}=0.1")


def _fill_in(columns: dict[Symbol, list[str]], arrays: Mapping[Symbol, int], source: Source) -> Symbol | None:
    """Returns the matrix that was given the remaining columns, if they are to explain another."""
    numeric = [name for column in source.columns if (name := column.strip()) and not source.is_categorical(name)]
    columns |= {s: [s.name] for s, axes in arrays.items() if s not in columns and axes == 1 and s.name in numeric}
    spare = [name for name in numeric if all(name not in names for names in columns.values())]
    waiting = [symbol for symbol in arrays if symbol not in columns]
    for symbol in waiting:
        if arrays[symbol] == 2 and symbol.shape.is_square:
            raise SymregError(f"{symbol.name} is a square matrix, and no table: write the loss in the rows of the data")
    vectors = [symbol for symbol in waiting if arrays[symbol] == 1]
    target = next((symbol for symbol in vectors if symbol.name == "y"), None)
    if not target and len(vectors) == 1 and all(arrays[symbol] == 2 for symbol in columns):
        target = vectors[0]
    if target and spare:
        columns[target] = [spare.pop()]
        waiting.remove(target)
    if not waiting:
        return None
    if len(waiting) > 1 or not spare or (arrays[waiting[0]] == 1 and len(spare) > 1):
        name = keyword(waiting[0].name)
        raise SymregError(
            f"say which columns of {source.name} are {name}, as in --use {name}={(spare or ['NAME'])[0]}. "
            f"Those of numbers are {', '.join(numeric) or 'none'}"
        )
    columns[waiting[0]] = spare
    return waiting[0] if arrays[waiting[0]] == 2 and len(columns) > 1 else None


def _has_offset(derivation: Derivation, design: Symbol) -> bool:
    """Whether an unknown is added to a product with the design, as the b of Xw + b is."""
    for node in walk(unfold(derivation.loss)):
        if isinstance(node, Add) and design.name in symbols(node):
            for term in node.terms:
                while isinstance(term, Neg | Filled):
                    (term,) = children(term)
                if term in derivation.variables:
                    return True
    return False
