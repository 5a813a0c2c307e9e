"""The one reader of users' tables (instances, replies, ratings): JSON Lines, JSON, CSV, Excel, Parquet."""

from __future__ import annotations

import csv
import io
import json
import re
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..errors import MAX_LISTED, InputError, listing
from .archives import MAX_UNPACKED_BYTES
from .columns import Columns, is_blank
from .text import MAX_FILE_BYTES, check_size, json_at, read_text

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".txt", ".xlsx", ".parquet")
# Over 200 times the benchmark, and days of judging.
MAX_ROWS = 100_000
# How far down a header is looked for, under titles and notes.
HEADER_WITHIN = 30
_LONG_CELL = "a cell is over the limit of 50,000 characters, or lacks a quote"
_OPEN_QUOTE = 'a quoted cell is not closed properly; write a quote inside one as ""'
_DELIMITERS = (",", ";", "\t", "|")
_JSON_START = re.compile(r"[^\s,]")
_LINE = re.compile(r".*\n|.+")


@dataclass(frozen=True)
class Row:
    where: str
    values: dict[str, Any]


@dataclass
class InputTable:
    """The rows that could be read and the problems with the rest, for the caller to report with its own."""

    path: Path
    columns: Columns
    rows: list[Row] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    headers: dict[str, None] = field(default_factory=dict)

    def add(self, place: str, cells: Iterable[tuple[Any, Any]]) -> None:
        pairs = list(cells)
        if all(is_blank(value) for _, value in pairs):
            return
        if len(self.rows) == MAX_ROWS:
            raise InputError(f"{self.path} holds over the limit of {MAX_ROWS:,} rows; split it")
        self.headers.update((str(header), None) for header, _ in pairs)
        try:
            values = self.columns.pick(pairs)
        except InputError as error:
            self.refuse(place, str(error))
        else:
            self.rows.append(Row(f"{self.path}, {place}", values))

    def refuse(self, place: str, why: str) -> None:
        self.problems.append(f"{self.path}, {place}: {why}")
        if len(self.problems) > MAX_LISTED:
            raise listing(f"{self.path} cannot be read", self.problems)


def read_table(path: Path, columns: Columns) -> InputTable:
    """Read the wanted columns. A file that cannot be read at all, or lacks a required column, raises."""
    table = InputTable(path, columns)
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        _read_parquet(table)
    elif suffix == ".xlsx":
        _read_excel(table)
    elif suffix in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path}: {suffix} files are not read; save it as .xlsx or CSV")
    else:
        text = read_text(path)
        if suffix in (".jsonl", ".ndjson", ".json") or text.lstrip().startswith("{"):
            _read_json(table, text)
        elif text.strip():
            _read_delimited(table, text)
    if table.rows and not table.problems and not set(columns.required) <= columns.among(table.headers):
        raise _no_header(table, list(table.headers))
    if not table.rows and not table.problems:
        raise InputError(f"{path} is empty: it holds no rows")
    return table


def _no_header(table: InputTable, found: Sequence[Any]) -> InputError:
    missing = [name for name in table.columns.required if name not in table.columns.among(found)]
    shown = ", ".join(repr(str(header)[:40]) for header in found[:12] if not is_blank(header))
    return InputError(f"{table.path} has no column named {' or '.join(missing)}; found {shown or 'nothing'}")


def _lines(text: str) -> Iterator[str]:
    """One at a time, so that a huge file is refused before it is taken apart."""
    return (line[0] for line in _LINE.finditer(text))


def _read_json(table: InputTable, text: str) -> None:
    values = _json_values(table, text.rstrip())
    head = list(islice(values, 2))
    rows = ((f"line {number}", value) for number, value in chain(head, values))
    if len(head) == 1 and not table.problems and (entries := _entries(head[0][1], table.columns)) is not None:
        rows = ((f"entry {number}", entry) for number, entry in enumerate(entries, 1))
    for place, value in rows:
        if isinstance(value, dict):
            table.add(place, value.items())
        else:
            table.refuse(place, f"found {json.dumps(value)[:40]}, not an object with named fields")


def _json_values(table: InputTable, text: str) -> Iterator[tuple[int, Any]]:
    """One after another, on a line each or spread over several, with the line that each starts on."""
    line, start, end = 1, 0, 0
    while found := _JSON_START.search(text, end):
        line, start = line + text.count("\n", start, found.start()), found.start()
        try:
            value, end = json_at(text, start)
        except (json.JSONDecodeError, InputError) as error:
            # The rows after a broken one are still checked, unless they are part of the same list.
            next_row = -1 if found[0] == "[" else text.find("\n{", start)
            end = len(text) if next_row < 0 else next_row
            if isinstance(error, InputError):
                table.refuse(f"line {line}", str(error))
            elif error.pos > end:
                table.refuse(f"line {line}", "not valid JSON (it is cut short)")
            else:
                table.refuse(f"line {error.lineno}", f"not valid JSON ({error.msg}, column {error.colno})")
        else:
            yield line, value


def _entries(document: Any, columns: Columns) -> list[Any] | None:
    """The rows of a whole-file document: a list, `{"any key": list}` or `{id: row or text}`."""
    if isinstance(document, list):
        return document
    if not isinstance(document, dict) or set(columns.required) <= columns.among(document):
        return None
    lists = [value for value in document.values() if isinstance(value, list)]
    if len(lists) == 1:
        return lists[0]
    if lists or columns.among(document):
        return None
    return [{"id": key, **(row if isinstance(row, dict) else {"text": row})} for key, row in document.items()]


def _read_delimited(table: InputTable, text: str) -> None:
    """The header is the line, and the separator the one, that gives the most of the wanted column names."""
    heads = [
        (number, delimiter, next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), []))
        for number, line in enumerate(line.rstrip("\n") for line in islice(_lines(text), HEADER_WITHIN))
        for delimiter in _DELIMITERS
    ]
    start, delimiter, header = heads[_best_header(table, [cells for _, _, cells in heads])]

    def records(quoting: Any) -> Iterator[tuple[int, list[str] | str]]:
        """Each row's line, and its cells or else why they cannot be read."""
        body = islice(_lines(text), start + 1, None)
        reader = csv.reader(body, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
        line = start + 2
        try:
            for cells in reader:
                yield line, cells
                line = start + 2 + reader.line_num
        except csv.Error as error:
            yield line, _LONG_CELL if "field limit" in str(error) else _OPEN_QUOTE

    # Tab-separated files are often written with no quoting at all.
    quoting: int = csv.QUOTE_MINIMAL
    if delimiter == "\t" and any(isinstance(cells, str) for _, cells in records(quoting)):
        unquoted = (cells for _, cells in records(csv.QUOTE_NONE) if any(cells))
        quoting = csv.QUOTE_NONE if all(len(cells) == len(header) for cells in unquoted) else quoting
    for number, cells in records(quoting):
        if isinstance(cells, str):
            table.refuse(f"line {number}", cells)
        else:
            _add_cells(table, f"line {number}", header, cells)


def _best_header(table: InputTable, candidates: Sequence[Sequence[Any]]) -> int:
    required = set(table.columns.required)
    known = [table.columns.among(cells) for cells in candidates]
    best = max(range(len(known)), key=lambda at: (required <= known[at], len(known[at]), any(candidates[at])))
    if not required <= known[best]:
        raise _no_header(table, candidates[best])
    return best


def _add_cells(table: InputTable, place: str, header: Sequence[Any], cells: Sequence[Any]) -> None:
    width = max((at for at, name in enumerate(header, 1) if not is_blank(name)), default=0)
    if list(cells[:width]) == list(header[:width]):
        return
    if not all(is_blank(cell) for cell in cells[len(header) :]):
        why = f"{len(cells)} cells under {width} headers; put text that holds the separator in double quotes"
        table.refuse(place, why)
    else:
        table.add(place, zip(header, [*cells, *[None] * len(header)], strict=False))


def _read_excel(table: InputTable) -> None:
    import openpyxl

    check_size(table.path)
    try:
        with zipfile.ZipFile(table.path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_FILE_BYTES:
                raise ValueError(f"it unpacks to over the limit of {MAX_FILE_BYTES // 2**20} MiB")
        book = openpyxl.load_workbook(io.BytesIO(table.path.read_bytes()), read_only=True, data_only=True)
        _read_sheets(table, book)
    except InputError:
        raise
    except Exception as error:  # openpyxl has no one error for a damaged workbook
        raise InputError(f"{table.path} cannot be read as an Excel workbook: {error}") from error


def _read_sheets(table: InputTable, book: Any) -> None:
    tops = {}
    for sheet in book.worksheets:
        # The stated size can be a million empty rows, or too small.
        sheet.reset_dimensions()
        tops[sheet.title] = list(islice(sheet.values, HEADER_WITHIN)) or [()]
    required = set(table.columns.required)
    matching = [title for title, top in tops.items() if any(required <= table.columns.among(r) for r in top)]
    if len(matching) > 1:
        raise InputError(
            f"{table.path}: the sheets {' and '.join(matching)} could each be the table; keep one"
        )
    title = (matching or list(tops))[0]
    start = _best_header(table, tops[title])
    header = tops[title][start]
    for number, cells in enumerate(islice(book[title].values, start + 1, None), start + 2):
        _add_cells(table, f"row {number}", header, cells[: len(header)])


def _read_parquet(table: InputTable) -> None:
    import pyarrow
    import pyarrow.parquet

    check_size(table.path, MAX_UNPACKED_BYTES)
    try:
        with pyarrow.parquet.ParquetFile(table.path) as file:
            groups = (file.metadata.row_group(at) for at in range(file.num_row_groups))
            if sum(group.total_byte_size for group in groups) > MAX_UNPACKED_BYTES:
                raise InputError(f"{table.path} unpacks to over the limit of {MAX_UNPACKED_BYTES >> 30} GiB")
            rows = (row for batch in file.iter_batches(batch_size=64) for row in batch.to_pylist())
            for number, row in enumerate(rows, 1):
                table.add(f"row {number}", row.items())
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{table.path} cannot be read as Parquet: {error}") from error
