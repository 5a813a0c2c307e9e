"""A table of plain text, and its forms in Markdown and LaTeX. Users' text stays text in each."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..runtime.escaping import terminal

NONE = "–"
# A bracket is markup only as a link's start, which no interval is; "://" and "www." make links unasked.
_MARKDOWN = re.compile(r"[\\`*_<>|&~#$!@]|\](?=[(\[:])|(?<=\])[(\[]|:(?=//)|(?<=www)\.", re.IGNORECASE)
# What tabulate leaves alone, and LaTeX's default fonts would print wrongly.
_LATEX = {"|": r"\textbar{}", NONE: "--"}


@dataclass(frozen=True)
class Table:
    """`terminal.show` draws it in a terminal, and the template `table.html` on a page."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()  # go under the table
    detail: bool = False  # for look-up: a page may fold it away

    def markdown(self) -> str:
        cells = self._tabulated("github", markdown_text)
        return "\n\n".join((f"### {markdown_text(self.title)}", cells, *map(markdown_text, self.notes)))

    def latex(self) -> str:
        lines = (
            r"\begin{table*}",
            r"\centering\footnotesize",
            rf"\caption{{{latex_text(self.title)}}}",
            self._tabulated("latex_booktabs", _one_line).translate(str.maketrans(_LATEX)),
            r"\end{table*}",
        )
        return "\n\n".join(("\n".join(lines), *map(latex_text, self.notes)))

    def _tabulated(self, form: str, text: Callable[[str], str]) -> str:
        from tabulate import tabulate

        header, *rows = ([text(cell) for cell in row] for row in (self.header, *self.rows))
        return tabulate(rows, header, form, disable_numparse=True)


def markdown_text(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", _one_line(text))


def latex_text(text: str) -> str:
    from tabulate import LATEX_ESCAPE_RULES

    return _one_line(text).translate(str.maketrans(LATEX_ESCAPE_RULES | _LATEX))


def _one_line(text: str) -> str:
    return terminal(" ".join(text.split()))
