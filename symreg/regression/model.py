"""A formula bound to a table: its rows as the least-squares routine takes them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symreg.arrays import as_vector, require_aligned
from symreg.errors import LimitError, SymregError
from symreg.linear import Block
from symreg.regression.design import Design, require_defined
from symreg.regression.factors import Evaluator, columns_used, read_factor
from symreg.regression.formula import mentioned_names, parse
from symreg.regression.tables import Batch, Source, Table, open_source
from symreg.regression.tables.cells import POSSIBLE_LABELS

MOST_MAGNITUDE = 1e90
NA_MEANINGS = {"category": dict.fromkeys(POSSIBLE_LABELS, True), "missing": {}}


@dataclass
class ResponseSums:
    """The total weight, the rows of weight 0, and the weighted mean of the response with its squares about that."""

    weightless: int = 0
    weight: Any = 0
    mean: Any = 0
    squares: Any = 0

    def add(self, y: NDArray[Any], weights: NDArray[Any] | None) -> None:
        """Chan's update. Measured from one of its own values, a constant response has no spread at all."""
        weight = len(y) if weights is None else weights.sum()
        if not weight:
            return
        weights = np.ones(1, dtype=int) if weights is None else weights
        origin = y[np.argmax(weights)]
        offset = (weights * (y - origin)).sum() / weight
        shift, share = origin + offset - self.mean, (weight + 0 * origin) / (self.weight + weight)
        self.squares += (weights * (y - origin - offset) ** 2).sum() + self.weight * share * shift * shift
        self.mean += shift * share
        self.weight += weight


class Model:
    def __init__(
        self,
        data: Any,
        text: str,
        *,
        weights: Any,
        exact: bool,
        decimal: str | None,
        na: str | None,
        sheet: str | None,
        keep_totals: bool,
    ) -> None:
        require_aligned({"the data": data, "the weights": weights})
        self.text, self.decimal = text, decimal
        weights = weights if weights is None or isinstance(weights, str) else as_vector("weights", weights)
        if weights is not None and not len(weights):
            raise SymregError("the weights are empty")
        weight_names = [weights] if isinstance(weights, str) else []
        names = mentioned_names(text)
        self.source = source = open_source(data, [*names, *weight_names], sheet)
        formula = parse(text, _other_columns(source, text, weight_names))
        codes = dict.fromkeys(code for term in formula.terms for code in term)
        factors = {code: read_factor(code, formula, source.is_categorical) for code in codes}
        response = read_factor(formula.response, formula, lambda _: False)
        numeric = [response, *(factor for factor in factors.values() if not factor.category)]
        numbers = [*(name for factor in numeric for name in columns_used(factor, formula)), *weight_names]
        if na and na not in NA_MEANINGS:
            raise SymregError(f"na must be 'category' or 'missing', not {na!r}")
        categories = [factor.category for factor in factors.values() if factor.category]
        labels = {name: NA_MEANINGS[na] if na else source.words_kept(name) for name in categories}
        if response.category or not any(columns_used(response, formula)):
            raise SymregError(f"the response must be a column of numbers or a function of such, not {response.shown}")
        self.table = Table(
            source, numbers, labels, weights=weights, decimal=decimal, exact=exact, keep_totals=keep_totals
        )
        with np.errstate(all="ignore"):
            (self.response, self._response), *more = Evaluator(formula, self.table).columns(response).items()
            if more:
                raise SymregError(f"the response must be one column, and {response.shown} is several")
            self.sums = self._sum_response()
            self.design = Design(formula, factors, self.table)
        for name, levels in self.design.levels.items():
            for word in (word for word, is_sure in labels[name].items() if word in levels and not is_sure):
                raise SymregError(
                    f"{source.name}: {name} is {word} in some rows, which may be a category or a missing cell. "
                    "Say which, as --na category or --na missing (na= in Python), or leave missing cells empty"
                )

    def _sum_response(self) -> ResponseSums:
        sums = ResponseSums()
        for batch in self.table:
            y, weights = self.response_of(batch), batch.weights
            _require_moderate(y, self.response)
            if weights is not None:
                if (weights < 0).any():
                    place = self.source.place(batch.rows[np.argmax(weights < 0)])
                    raise SymregError(f"{place}: the weight is negative")
                _require_moderate(weights, "the weights")
                sums.weightless += int((weights == 0).sum())
            sums.add(y, weights)
        if not sums.weight:
            raise SymregError("every weight is zero")
        return sums

    def response_of(self, batch: Batch) -> NDArray[Any]:
        with np.errstate(all="ignore"):
            y = self._response(batch)
        require_defined(y, self.response, batch, self.source)
        return y

    def blocks(self) -> Iterator[Block]:
        for batch in self.table:
            for part in self.design.split(batch):
                weights = None if part.weights is None else part.weights[:, None]
                yield Block(self.design.matrix(part, self.source), self.response_of(part)[:, None], weights)

    def new_table(self, data: Any) -> Table:
        """The columns that a prediction needs. If it needs none, those of the fit tell how many rows there are."""
        numbers, labels = self.design.variables, self.design.levels
        numbers = numbers if numbers or labels else list(self.table.numbers)
        source = open_source(data, [*numbers, *labels])
        return Table(source, numbers, labels, decimal=self.decimal, exact=self.table.exact, to_fit=False)


def _require_moderate(values: NDArray[Any], name: str) -> None:
    """The statistics are made of weighted squares, which must neither overflow nor vanish."""
    largest = np.abs(values).max(initial=0)
    if largest and not 1 / MOST_MAGNITUDE < largest < MOST_MAGNITUDE:
        bounds = f"between {1 / MOST_MAGNITUDE:g} and {MOST_MAGNITUDE:g}"
        raise LimitError(f"rescale {name}: the largest value is {float(largest):.3g}, and must lie {bounds}")


def _other_columns(source: Source, text: str, weight_names: list[str]) -> list[str]:
    """What a dot stands for: every named column but the response and the weights, spelt as in the formula."""
    spelling = {source.find(name): name for name in mentioned_names(text)}
    left = text.partition("~")[0]
    taken = {source.find(name) for name in (*(mentioned_names(left + "~") if left.strip() else ()), *weight_names)}
    names = {index: spelling.get(index, name.strip()) for index, name in enumerate(source.columns)}
    return [name for index, name in names.items() if name and index not in taken]
