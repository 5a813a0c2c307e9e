"""The one reader of users' tables (instances, replies, ratings): JSON Lines, JSON, CSV, Excel, Parquet."""

from __future__ import annotations

import csv
import io
import json
import re
import zipfile
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..errors import MAX_LISTED, InputError, listing
from .archives import MAX_UNPACKED_BYTES
from .columns import Columns, is_blank
from .text import DECODER, MAX_FILE_BYTES, check_nesting, check_size, parse_json, read_text

SUFFIXES = (".jsonl", ".ndjson", ".json", ".csv", ".tsv", ".txt", ".xlsx", ".parquet")
# Over 200 times the benchmark, and days of judging.
MAX_ROWS = 100_000
# How far down a header is looked for, under titles and notes.
HEADER_WITHIN = 30
_DELIMITERS = (",", ";", "\t", "|")
_SPACE = re.compile(r"\s*")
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
    first, second = [*islice(filter(str.strip, _lines(text)), 2), "", ""][:2]
    first = first.strip()
    # A first line that opens something and does not close it starts a document, unless the next is a row.
    next_is_row = second.startswith("{") and first.startswith("{")
    spans_lines = first.startswith(("[", "{")) and not first.endswith("}") and not next_is_row
    values = _documents(table, text) if spans_lines else _json_lines(table, text)
    head = list(islice(values, 2))
    rows = ((f"line {number}", value) for number, value in chain(head, values))
    if len(head) == 1 and not table.problems and (entries := _entries(head[0][1], table.columns)) is not None:
        rows = ((f"entry {number}", entry) for number, entry in enumerate(entries, 1))
    for place, value in rows:
        if isinstance(value, dict):
            table.add(place, value.items())
        else:
            table.refuse(place, f"found {json.dumps(value)[:40]}, not an object with named fields")


def _json_lines(table: InputTable, text: str) -> Iterator[tuple[int, Any]]:
    for number, line in enumerate(_lines(text), 1):
        try:
            if line.strip():
                yield number, parse_json(line.strip().removesuffix(","))
        except json.JSONDecodeError as error:
            table.refuse(f"line {number}", f"not valid JSON ({error.msg}, column {error.colno})")
        except InputError as error:
            table.refuse(f"line {number}", str(error))


def _documents(table: InputTable, text: str) -> Iterator[tuple[int, Any]]:
    """JSON values that span lines, one after another, each with the line that it starts on."""
    text, at, line = text.rstrip(), 0, 1
    try:
        check_nesting(text)
        while at < len(text):
            space = _SPACE.match(text, at)
            start = space.end() if space else at
            line += text.count("\n", at, start)
            value, at = DECODER.raw_decode(text, start)
            yield line, value
            line += text.count("\n", start, at)
    except json.JSONDecodeError as error:
        table.refuse(f"line {error.lineno}", f"not valid JSON ({error.msg}, column {error.colno})")
    except InputError as error:
        table.refuse(f"line {line}", str(error))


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

    def body() -> Iterator[str]:
        return islice(_lines(text), start + 1, None)

    def unquoted() -> Iterator[tuple[int, list[str]]]:
        return enumerate((line.rstrip("\n").split("\t") for line in body()), start + 2)

    try:
        deque(_records(body(), delimiter, start + 2), maxlen=0)
        records = _records(body(), delimiter, start + 2)
    except _BadQuote as error:
        # Tab-separated files are often written with no quoting at all.
        if delimiter != "\t" or any(len(cells) != len(header) for _, cells in unquoted() if any(cells)):
            table.refuse(f"line {error.args[0]}", error.args[1])
            return
        records = unquoted()
    for number, cells in records:
        _add_cells(table, f"line {number}", header, cells)


class _BadQuote(Exception):
    pass


def _records(lines: Iterable[str], delimiter: str, first_line: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for cells in reader:
            yield line, cells
            line = first_line + reader.line_num
    except csv.Error as error:
        if "field limit" in str(error):
            raise _BadQuote(
                line, "a cell is over the limit of 50,000 characters, or lacks a quote"
            ) from error
        raise _BadQuote(
            line, 'a quoted cell is not closed properly; write a quote inside one as ""'
        ) from error


def _best_header(table: InputTable, candidates: Sequence[Sequence[Any]]) -> int:
    required = set(table.columns.required)
    known = [table.columns.among(cells) for cells in candidates]
    best = max(range(len(known)), key=lambda at: (required <= known[at], len(known[at])))
    if not required <= known[best]:
        raise _no_header(table, candidates[best])
    return best


def _add_cells(table: InputTable, place: str, header: Sequence[Any], cells: Sequence[Any]) -> None:
    width = max(at for at, name in enumerate(header, 1) if not is_blank(name))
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
        sheets = {}
        for sheet in book.worksheets:
            # The stated size can be a million empty rows, or too small.
            sheet.reset_dimensions()
            sheets[sheet.title] = list(_up_to_the_limit(sheet.iter_rows(values_only=True)))
    except Exception as error:  # openpyxl has no one error for a damaged workbook
        raise InputError(f"{table.path} cannot be read as an Excel workbook: {error}") from error
    required = set(table.columns.required)
    tops = {title: rows[:HEADER_WITHIN] or [()] for title, rows in sheets.items()}
    matching = [title for title, top in tops.items() if any(required <= table.columns.among(r) for r in top)]
    if len(matching) > 1:
        raise InputError(
            f"{table.path}: the sheets {' and '.join(matching)} could each be the table; keep one"
        )
    title = (matching or list(sheets))[0]
    start = _best_header(table, tops[title])
    for number, cells in enumerate(sheets[title][start + 1 :], start + 2):
        header = sheets[title][start]
        _add_cells(table, f"row {number}", header, cells[: len(header)])


def _up_to_the_limit(rows: Iterable[Sequence[Any]]) -> Iterator[Sequence[Any]]:
    """With enough rows over it for the table to be refused."""
    filled = 0
    for row in rows:
        yield row
        filled += not all(map(is_blank, row))
        if filled > 2 * MAX_ROWS:
            return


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
