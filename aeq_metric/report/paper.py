"""The paper's table, in every form. It is in two parts, so that each fits a page and a row has one judge."""

from __future__ import annotations

import csv
import io
import json
from collections.abc import Callable, Sequence
from dataclasses import asdict, fields, replace

from ..comparison import published
from ..comparison.paper import Figure, PaperTable, judge_of
from ..rubric import PAPER_SCALES
from ..runtime.english import listed
from ..runtime.escaping import spreadsheet_cell
from ..stats.means import Estimate
from .phrasing import interval
from .table import NONE, Table, latex_text, markdown_text

_READ = (*(name for name, scale in PAPER_SCALES.items() if not scale.heard), "discrimination")
_HEARD = tuple(name for name, scale in PAPER_SCALES.items() if scale.heard)
_HEADINGS = {"discrimination": "discrimination (1 to 6)", "paper_delivery": "delivery"}
METHOD = (
    "Scales run from 0 to 1, except discrimination. Means are over valid replies, with 95% intervals over "
    f"groups. Rows marked as published are from {published.SOURCE}, on its EmoV-DB subset, and were not "
    "measured here. There, Qwen-Audio had the highest discrimination by describing the speaker instead of replying."
)


def tables(paper: PaperTable) -> list[Table]:
    return [_table(paper, "from text", _READ), _table(paper, "from audio", _HEARD)]


def notes(paper: PaperTable) -> list[str]:
    return [*paper.warnings, METHOD]


def blocks(paper: PaperTable) -> list[str | Table]:
    """For the terminal."""
    return [*tables(paper), *notes(paper)]


def markdown(paper: PaperTable) -> str:
    return "\n\n".join([*map(Table.markdown, tables(paper)), *map(markdown_text, notes(paper))]) + "\n"


def latex(paper: PaperTable) -> str:
    """A table is pasted into a paper without the notes around it, so its caption holds what must stay with it."""
    caution = " ".join((f"Published rows are from {published.SOURCE}.", *paper.comparability))
    floats = (replace(table, title=f"{table.title}. {caution}").latex() for table in tables(paper))
    rest = (latex_text(note) for note in notes(paper) if note not in paper.comparability)
    return "\n\n".join([r"% Needs \usepackage{booktabs}.", *floats, *rest]) + "\n"


def as_csv(paper: PaperTable) -> str:
    """A row for each figure, at full precision."""
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(field.name for field in fields(Figure))
    for figure in paper.figures:
        writer.writerow(spreadsheet_cell(v) if isinstance(v, str) else v for v in vars(figure).values())
    return buffer.getvalue()


def as_json(paper: PaperTable) -> str:
    whole = {"warnings": paper.warnings, "source": published.SOURCE, "figures": [*map(asdict, paper.figures)]}
    return json.dumps(whole, indent=2, allow_nan=False) + "\n"


# By the name that `--format` takes.
WRITERS: dict[str, Callable[[PaperTable], str]] = {
    "markdown": markdown,
    "latex": latex,
    "csv": as_csv,
    "json": as_json,
}


def _table(paper: PaperTable, how: str, scales: Sequence[str]) -> Table:
    figures = [figure for figure in paper.figures if figure.scale in scales]
    shown = [s for s in scales if s != "fine_delivery" or any(figure.scale == s for figure in figures)]

    def cells(own: Sequence[Figure]) -> list[str]:
        means = {one.scale: Estimate(one.mean, one.low, one.high, one.n or 0) for one in own}
        return [interval(means.get(scale)) for scale in shown]

    rows = []
    for result in paper.results:
        own = [one for one in figures if not one.published and one.system == result.name]
        judges = listed(dict.fromkeys(judge_of(result, scale) for scale in shown))
        valid = f"{sum(item.valid is True for item in result.items)}/{result.summary.n}"
        rows.append((result.name, judges, valid, *cells(own)))
    rows += [
        (f"{one.system} (published)", one.judge, NONE, *cells([one])) for one in figures if one.published
    ]
    header = ("system", "judge", "valid", *(_HEADINGS.get(s, s.replace("_", " ")) for s in shown))
    return Table(f"The paper's scales, judged {how}", header, rows)
