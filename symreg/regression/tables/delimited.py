"""CSV and its relatives. The first rows show the separator and the header; Polars parses the rest, chunk by chunk."""

import csv
import io
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice, pairwise, zip_longest
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import polars as pl

from symreg.errors import LimitError, SymregError
from symreg.files import decoded
from symreg.regression.tables.cells import MISSING_WORDS, holds_labels
from symreg.regression.tables.source import HEAD_ROWS, Cells, Source, filled, find_header, no_header, without_blank_rows

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
USUAL_MARKS = {",": {".": ".", ",": "."}, ";": {",": ","}}  # semicolons explain a comma, but say nothing of a point
SAMPLE_BYTES = 1 << 17
CHUNK_BYTES = 1 << 23
LONGEST_LINE = 1 << 24
MOST_LINES_IN_A_CELL = 1000
SPLIT_NUMBER = re.compile(r"\W*[1-9][0-9]{0,2},[0-9]{3}(\.[0-9]+)?\W*")


class Delimited(Source):
    is_sheet = True

    def __init__(self, path: Path, names: Sequence[str]) -> None:
        self.path, self.name = path, str(path)
        with path.open("rb") as file:
            sample = file.read(SAMPLE_BYTES)
        self.encoding = _encoding(sample, path)
        self.is_plain_utf8 = self.encoding == "utf_8" and not re.search(rb"\r[^\n]", sample)
        with path.open(encoding=self.encoding, errors="replace") as text:
            lines = (text.read(SAMPLE_BYTES) + text.readline(LONGEST_LINE)).removeprefix("\ufeff").split("\n")
        self.quoted = set(re.findall(r'"([^"]*)"', "\n".join(lines[:HEAD_ROWS])))
        if not any(name.startswith("#") for name in names):
            lines = [line.removeprefix("# ") for line in lines]  # as NumPy writes a header
        self.separator, records, header = _layout(lines, names, self.name)
        self.usual_marks = USUAL_MARKS.get(self.separator, {})
        self.columns, self.header_lines = records[header]
        self.first_row = header + 2
        rows = [row for row, _ in records[header + 1 :]]
        self.has_unnamed_tail = not self.columns[-1].strip()
        while not self.columns[-1].strip():
            self.columns.pop()
        width = len(self.columns)
        columns = islice(zip_longest([None] * width, *rows), width)
        self.heads = [pl.Series(cells, dtype=pl.String).drop_nulls() for cells in columns]
        self.usual_width = min((len(row) for row in rows if len(row) >= width), default=width)
        for number, row in enumerate(rows, self.first_row):
            self._refuse_split_number(row, number)
        # A short row may only have left out a closing remark, but among numbers it may have lost any of its cells.
        last = self.heads[-1]
        self.can_shift = bool(last.str.contains("[0-9]").any()) and not holds_labels(last)

    def _refuse_split_number(self, row: Sequence[str], number: int) -> None:
        """An unquoted 85,000 pushes the last cell out of its row, which nothing else shows if that cell is empty."""
        is_long = len(row) > self.usual_width
        if self.separator != "," or not (is_long or "000" in row):
            return
        for column, (left, right) in enumerate(pairwise(row), 1):
            is_stray = right == "000" and (len(row) > len(self.columns) or column not in self._columns_of_digits)
            if (is_long or is_stray) and SPLIT_NUMBER.fullmatch(f"{left},{right}"):
                raise SymregError(
                    f"{self.place(number)} seems to have the number {left},{right} split over two cells. "
                    "Put it in quotes, or leave out its comma"
                )

    @cached_property
    def _columns_of_digits(self) -> set[int]:
        """Those in which 000 may be a code like any other."""
        cells = (set(head) - {"", "000"} for head in self.heads)
        return {column for column, found in enumerate(cells) if any(map(str.isdigit, found))}

    def head(self, column: int) -> pl.Series:
        return self.heads[column]

    def words_kept(self, name: str) -> dict[str, bool]:
        """Where all text is in quotes and no number is, as R writes it, a missing cell has none either."""
        head = self.head(self.find(name))
        is_quoted = (set(cells) - {"", "NA"} <= self.quoted for cells in (head, *self.heads))
        if next(is_quoted) and not all(is_quoted) and head.str.contains(r"^\w+$").filter(head != "NA").any():
            return {word: True for word in MISSING_WORDS if word in self.quoted or word != "NA"}
        return super().words_kept(name)

    def read(self, wanted: Sequence[int], floats: Collection[int]) -> Iterator[Cells]:
        first_row = self.first_row
        for chunk, done in self._chunks():
            if self.separator == " " and b'"' not in chunk:
                chunk = _single_spaced(chunk)
            frame = self._parse(chunk, wanted, floats) if self._is_regular(chunk, wanted) else None
            if frame is None:
                frame = self._parse(self._rewritten(chunk, first_row, wanted), wanted, floats)
            assert frame is not None
            rows, kept = without_blank_rows(frame, first_row)
            yield Cells(rows, {index: kept[str(index)] for index in wanted}, done)
            first_row += len(frame)

    def _chunks(self) -> Iterator[tuple[bytes, float]]:
        """Whole rows in UTF-8, under a header of column positions, with one more for cells that should not be there."""
        header = self.separator.join(map(str, range(len(self.columns) + 1))).encode() + b"\n"
        size = self.path.stat().st_size
        with self.path.open("rb") as file:
            stream: IO[Any] = file if self.is_plain_utf8 else io.TextIOWrapper(file, self.encoding, "replace")
            for _ in range(self.header_lines):
                self._line(stream)
            while body := _as_bytes(stream.read(CHUNK_BYTES)):
                parts = [header, body, self._line(stream)]
                quotes = sum(part.count(b'"') for part in parts if b'"' in part)
                while quotes % 2 and len(parts) < MOST_LINES_IN_A_CELL:
                    parts.append(self._line(stream))
                    quotes += parts[-1].count(b'"')
                if not next(filter(None, reversed(parts))).endswith(b"\n"):
                    parts.append(b"\n")
                yield b"".join(parts), file.tell() / size

    def _line(self, stream: IO[Any]) -> bytes:
        line = stream.readline(LONGEST_LINE)
        if len(line) == LONGEST_LINE:
            raise LimitError(f"{self.name}: a line may have {LONGEST_LINE >> 20} MB, and one has more")
        return _as_bytes(line)

    def _is_regular(self, chunk: bytes, wanted: Sequence[int]) -> bool:
        """Whether Polars may have the chunk. That takes any quote to open a cell, and would swallow the rows up to the
        next. Nor does it tell an empty cell from one that is not there, so the separators are counted.
        """
        counts, width = _counted(chunk, self.separator), len(self.columns)
        if counts is None or counts.most_enclosed >= width or (self.separator == " " and b'"' in chunk):
            return False
        is_short = self.can_shift and width - 1 not in wanted and counts.cells < counts.rows * width
        return not is_short and counts.cells <= counts.rows * self.usual_width

    def _parse(self, chunk: bytes, wanted: Sequence[int], floats: Collection[int]) -> pl.DataFrame | None:
        """The wanted columns straight to floats if they allow it, or else all as text. None if a row is too long."""
        width = len(self.columns)

        def parsed(columns: list[int] | None, floats: Collection[int]) -> pl.DataFrame:
            return pl.read_csv(
                chunk,
                separator=self.separator,
                schema={str(i): pl.Float64 if i in floats else pl.String for i in range(width + 1)},
                columns=columns,
                # Only among numbers, since NA may be a label, and only if need be, since it slows the parser.
                null_values={str(i): "NA" for i in floats} if floats and b"N" in chunk else None,
                truncate_ragged_lines=True,
                encoding="utf8-lossy",
            )

        frame = None
        with suppress(pl.exceptions.PolarsError):
            frame = parsed([*wanted, width], floats) if floats else None
        # A row with none of the numbers is either blank or dropped, and only its other cells tell which.
        if frame is None or frame.select(pl.all_horizontal(pl.col(pl.Float64).is_null()).any()).item():
            frame = parsed(None, ())
        return frame if frame[str(width)].null_count() == len(frame) else None

    def _rewritten(self, chunk: bytes, first_row: int, wanted: Sequence[int]) -> bytes:
        """The same cells in strict form, which also puts right a stray quote, as in 5'11"."""
        output = io.StringIO()
        writer = csv.writer(output, delimiter=self.separator, lineterminator="\n")
        if _counted(chunk, self.separator) is None:
            chunk = chunk.replace(b'\\"', b'""')
        lines = io.StringIO(chunk.decode(errors="replace"), newline=None).read().removesuffix("\n").split("\n")
        reader, row = _reader(lines, self.separator, strict=True), first_row
        try:
            writer.writerow(next(reader))
            for cells in reader:
                self._refuse_misshapen(cells, row, wanted)
                writer.writerow(cells[: len(self.columns)])
                row += 1
        except csv.Error as error:
            raise SymregError(f"{self.place(row)}: a quotation mark is misplaced or never closed ({error})") from error
        return output.getvalue().encode()

    def _refuse_misshapen(self, cells: list[str], row: int, wanted: Sequence[int]) -> None:
        width, text = len(self.columns), self.separator.join(cells)
        self._refuse_split_number(cells, row)
        if "\n" in text and all(self._looks_like_row(line) for line in text.split("\n") if line):
            raise SymregError(
                f"{self.place(row)}: a quotation mark opens a cell that takes in the rows below it. "
                'Remove it, or write it as """"'
            )
        if self.can_shift and max(1, *wanted) < len(cells) < width and any(cells):
            raise SymregError(
                f"{self.place(row)} has {len(cells)} cells under {width} names, and it is not clear which is missing: "
                "write NA there"
            )
        # A cell past the last name is often half of a number such as 85,000, and the cells before it are shifted.
        if cells[width:] and re.match(r"\s*[-+]?[0-9]" if self.has_unnamed_tail else r"\s*\S", cells[width]):
            raise SymregError(
                f"{self.place(row)} has more cells than the header has names. Cells are separated by "
                f'{SEPARATORS[self.separator]}, so a value with one needs quotes, as in "85{self.separator}000", '
                "and a column of row names needs a name"
            )

    def _looks_like_row(self, line: str) -> bool:
        cells = line.split(self.separator)
        return len(cells) >= len(self.columns) and any(re.fullmatch(r" *-?[0-9][0-9.,]* *", cell) for cell in cells)


class Counts(NamedTuple):
    """Of the rows under the header. `most_enclosed` is how many cells a quoted one of several lines would fall into."""

    cells: int
    rows: int
    most_enclosed: int = 0


def _counted(chunk: bytes, separator: str) -> Counts | None:
    """None if a quote stands where RFC 4180 allows none."""
    codes, marks = np.frombuffer(chunk, np.uint8, offset=chunk.index(b"\n")), (ord(separator), ord("\n"))
    if b'"' not in chunk:
        separators, lines = (int(np.count_nonzero(codes[1:] == mark)) for mark in marks)
        return Counts(separators + lines, lines)
    quotes, allowed = np.flatnonzero(codes == ord('"')), [*marks, *b'\r"']
    if len(quotes) % 2 or not np.isin([codes[quotes[::2] - 1], codes[quotes[1::2] + 1]], allowed).all():
        return None
    places = [np.flatnonzero(codes == mark) for mark in marks]
    enclosed, breaks = (np.diff(found.searchsorted(quotes))[::2] for found in places)
    rows = len(places[1]) - 1 - breaks.sum()
    return Counts(len(places[0]) - enclosed.sum() + rows, rows, (enclosed[breaks > 0] + 1).max(initial=0))


def _single_spaced(chunk: bytes) -> bytes:
    text = pl.Series([chunk.decode(errors="replace")]).str.replace_all(r"[ \t]{2,}|\t", " ")
    return _as_bytes(text.str.replace_all(r" ?\r?\n ?", "\n")[0])


def _as_bytes(text: str | bytes) -> bytes:
    return text.encode() if isinstance(text, str) else text


def _encoding(sample: bytes, path: Path) -> str:
    text = decoded(sample if len(sample) < SAMPLE_BYTES else sample.rpartition(b"\n")[0])
    if text is None or "\0" in str(text):
        raise SymregError(f"{path} is not a table that can be read: give CSV in UTF-8, Parquet or xlsx")
    return text.encoding


def _reader(lines: Sequence[str], separator: str, *, strict: bool = False) -> Any:
    tidy = (line.replace("\t", " ").strip() if separator == " " else line for line in lines)
    return csv.reader((line + "\n" for line in tidy), delimiter=separator, skipinitialspace=True, strict=strict)


Record = tuple[list[str], int]  # a row's cells, and the number of lines up to its end


def _layout(lines: Sequence[str], names: Sequence[str], table: str) -> tuple[str, list[Record], int]:
    """The separator under which some row holds all the names, the first records, and which of them is that row."""
    tried: list[list[str]] = []
    layouts: list[tuple[str, list[Record], int]] = []
    for separator in SEPARATORS:
        records: list[Record] = []
        reader = _reader(lines, separator)
        with suppress(csv.Error):  # reported, with its place, when the rows are read
            records.extend((row, reader.line_num) for row in islice(reader, HEAD_ROWS))
        rows = [row for row, _ in records]
        header = find_header(rows, names)
        # Split at spaces, a title or a header with other separators falls into words, among which may be the names.
        if separator == " " and (layouts or any(filled(row) > 1 for row in tried)) and not _is_aligned(rows, header):
            break
        tried += rows
        if header is not None:
            layouts.append((separator, records, header))
            if filled(rows[header]) > 1:
                return layouts[-1]
    if not layouts:
        raise no_header(table, tried, names)
    return layouts[0]


def _is_aligned(rows: Sequence[Sequence[str]], header: int | None) -> bool:
    if header is None or any(mark in cell for cell in rows[header] for mark in ",;|"):
        return False
    return next(map(len, filter(None, rows[header + 1 :])), 0) == len(rows[header])
