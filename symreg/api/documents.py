"""Checking whole documents."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from os import cpu_count
from pathlib import Path

from symreg.documents import Report
from symreg.documents.checking import check_file, check_pdf, check_source
from symreg.documents.source.files import SUFFIXES, find_documents
from symreg.errors import SymregError

__all__ = ["SUFFIXES", "Report", "check_file", "check_files", "check_pdf", "check_source", "find_documents"]


def check_files(
    paths: Sequence[Path], *, let: Sequence[str] = (), layout: str | None = None
) -> Iterator[Report | SymregError]:
    """The report on each file in turn, or why it has none. The files are shared among all cores."""
    check = partial(_report_or_error, let=let, layout=layout)
    if len(paths) < 2:
        yield from map(check, paths)
        return
    pool = ProcessPoolExecutor(min(cpu_count() or 1, len(paths)))
    try:
        yield from pool.map(check, paths)
    finally:
        pool.shutdown(cancel_futures=True)


def _report_or_error(path: Path, let: Sequence[str], layout: str | None) -> Report | SymregError:
    try:
        return check_file(path, let=let, layout=layout)
    except SymregError as error:
        return SymregError(str(error))  # the subclasses hold parts that need not cross between processes
