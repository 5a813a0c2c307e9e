"""Markdown, LaTeX, CSV and JSON. Users' text stays text in each."""

from __future__ import annotations

import csv
import io
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

from tabulate import LATEX_ESCAPE_RULES, tabulate

from ..runtime.escaping import spreadsheet_cell, terminal
from .table import NONE, Table

# By the name that `--format` takes.
ENDINGS = {"markdown": ".md", "latex": ".tex", "csv": ".csv", "json": ".json"}
# A bracket is markup only as a link's start, which no interval is; "://" and "www." make links unasked.
_MARKDOWN = re.compile(r"[\\`*_<>|&~#$!@]|\](?=[(\[:])|(?<=\])[(\[]|:(?=//)|(?<=www)\.", re.IGNORECASE)
# What tabulate leaves alone, and LaTeX's default fonts would print wrongly.
_LATEX = {"|": r"\textbar{}", NONE: "--"}


def markdown(*blocks: str | Table) -> str:
    def drawn(table: Table) -> str:
        return f"### {markdown_text(table.title)}\n\n{_tabulated(table, 'github', markdown_text)}"

    return "\n\n".join(_paragraphs(blocks, drawn, markdown_text)) + "\n"


def latex(*blocks: str | Table) -> str:
    def drawn(table: Table) -> str:
        cells = _tabulated(table, "latex_booktabs", _one_line).translate(str.maketrans(_LATEX))
        caption = rf"\caption{{{_latex_text(table.title)}}}"
        return "\n".join((r"\begin{table*}", r"\centering\footnotesize", caption, cells, r"\end{table*}"))

    return "\n\n".join((r"% Needs \usepackage{booktabs}.", *_paragraphs(blocks, drawn, _latex_text))) + "\n"


def as_csv(rows: Sequence[Mapping[str, Any]]) -> str:
    """At full precision. The fullest row names the columns."""
    buffer = io.StringIO()
    writer = csv.DictWriter(buffer, max(rows, key=len), lineterminator="\n")
    writer.writeheader()
    for row in rows:
        writer.writerow({key: spreadsheet_cell(v) if isinstance(v, str) else v for key, v in row.items()})
    return buffer.getvalue()


def as_json(whole: Mapping[str, Any]) -> str:
    """A dataclass in it becomes an object of its fields."""
    return json.dumps(whole, indent=2, allow_nan=False, default=asdict) + "\n"


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _one_line(text))


def _latex_text(text: str) -> str:
    return _one_line(text).translate(str.maketrans(LATEX_ESCAPE_RULES | _LATEX))


def _one_line(text: str) -> str:
    return terminal(" ".join(text.split()))


def _paragraphs(
    blocks: Sequence[str | Table], drawn: Callable[[Table], str], text: Callable[[str], str]
) -> Iterator[str]:
    for block in blocks:
        yield from [text(block)] if isinstance(block, str) else [drawn(block), *map(text, block.notes)]


def _tabulated(table: Table, form: str, text: Callable[[str], str]) -> str:
    header, *rows = ([text(cell) for cell in row] for row in (table.header, *table.rows))
    return tabulate(rows, header, form, disable_numparse=True)
