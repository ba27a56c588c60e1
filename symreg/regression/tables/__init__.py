"""Tables as people save them (CSV, Parquet, spreadsheets, data frames), read in batches of checked columns."""

from symreg.regression.tables.batches import Batch
from symreg.regression.tables.opening import open_source
from symreg.regression.tables.source import Source
from symreg.regression.tables.table import Table

__all__ = ["Batch", "Source", "Table", "open_source"]
