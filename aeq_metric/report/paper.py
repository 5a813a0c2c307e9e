"""The paper's table, in every form. It is in two parts, so that each fits a page and a row has one judge."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace

from ..comparison import published
from ..comparison.paper import Figure, PaperTable, judge_of
from ..rubric import PAPER_SCALES
from ..runtime.english import listed
from ..stats.means import Estimate
from .formats import as_csv, as_json, latex, markdown
from .phrasing import interval
from .table import NONE, Table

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
    return [*tables(paper), *notes(paper)]


def texts(paper: PaperTable) -> dict[str, str]:
    """By the name that `--format` takes."""
    # A table is pasted into a paper without the notes around it, so its caption holds what must stay with it.
    caution = " ".join((f"Published rows are from {published.SOURCE}.", *paper.comparability))
    floats = (replace(table, title=f"{table.title}. {caution}") for table in tables(paper))
    return {
        "markdown": markdown(*blocks(paper)),
        "latex": latex(*floats, *(note for note in notes(paper) if note not in paper.comparability)),
        "csv": as_csv([*map(asdict, paper.figures)]),
        "json": as_json({"warnings": paper.warnings, "source": published.SOURCE, "figures": paper.figures}),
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
