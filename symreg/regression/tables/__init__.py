"""Tables as people save them (CSV, Parquet, spreadsheets, data frames), read in batches of checked columns."""

from symreg.regression.tables.opening import open_source
from symreg.regression.tables.source import Source, find_column
from symreg.regression.tables.table import Batch, Table, declared_levels, is_categorical, known_labels

__all__ = [
    "Batch",
    "Source",
    "Table",
    "declared_levels",
    "find_column",
    "is_categorical",
    "known_labels",
    "open_source",
]
