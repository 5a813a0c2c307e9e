"""Agreement with people, as headings, sentences and tables of plain text, for any medium to draw."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from ..runtime.english import counted
from ..stages.agreement.analysis import Agreement, CriterionFindings, JudgeFindings, Standing
from ..stages.agreement.bias import Bias
from ..stages.agreement.concordance import MEASURES, Concordance
from ..stages.agreement.correction import Corrected
from ..stages.agreement.rated import OVERALL
from ..stats.jackknife import Statistic
from ..stats.multiplicity import ALPHA
from .phrasing import p_value
from .table import Table
from .terminal import show

_STYLES = {"verdict": "bold", "warning": "yellow", "muted": "dim"}
_NAMES = {
    "exact": "same grade",
    "kappa": "weighted kappa",
    "spearman": "Spearman",
    "alpha": "alpha (ordinal)",
    "icc": "ICC(1)",
    "consistency": "pairwise consistency",
}
# By the heading of a row or a column, for a page that has room to explain it there.
MEANINGS = {
    "same grade": "The share of grades that match. Compare it with always giving one grade.",
    "weighted kappa": "Agreement with partial credit for a near miss: 0 is chance, 1 is perfect.",
    "Spearman": "Whether replies come in the same order: 0 is no relation, 1 the same order.",
    "alpha (ordinal)": "Krippendorff's agreement beyond chance: 0 is chance, 1 is perfect.",
    "ICC(1)": "For people only: how much of the spread in grades is due to the replies, not the raters.",
    "pairwise consistency": "How often people's order of two replies is not reversed. It is lenient.",
    "another person": "How well people agree among themselves.",
    "corrected": "The score if people had graded every reply.",
    "outcome": "Open means that the ratings do not settle it yet.",
    "judge − people": "Above 0, the judge is kinder than people.",
    "beyond the rest": "How much kinder the judge is here than on the other replies.",
    "test (Holm)": "Allows for the number of tests.",
}


@dataclass(frozen=True)
class Line:
    kind: str  # "verdict", "warning" or "muted"
    text: str
    subject: str = ""  # of a verdict: the criterion and the judge
    outcome: str = ""  # of a verdict: "fit", "not fit" or "undecided"


@dataclass(frozen=True)
class Part:
    title: str
    blocks: list[Line | Table]


def show_agreement(agreement: Agreement) -> None:
    """The summary comes last, where a terminal leaves it in view."""
    summary, *parts = outline(agreement)
    for part in (*parts, summary):
        show(f"{part.title.upper()}\n", style="bold cyan")
        for block in part.blocks:
            if isinstance(block, Table):
                show(block, width=200)  # a file has no edge at which to fold a figure
            else:
                lead = {"warning": "Warning: ", "verdict": f"{block.subject}. "}.get(block.kind, "")
                show(lead + block.text, style=_STYLES[block.kind])


def outline(agreement: Agreement) -> list[Part]:
    """The verdicts and warnings first, then the figures behind them."""
    parts = [Part("Agreement with people", list(_summary(agreement)))]
    if agreement.overall:
        zeros = "An invalid reply counts 0, and so does a speaking system's absent voice."
        tables = (table for entry in agreement.overall.items() for table in _standing(*entry, zeros))
        parts.append(Part(_title(OVERALL), [*tables]))
    for name, found in agreement.criteria.items():
        parts.append(Part(_title(name), list(_criterion(found))))
    return parts


def _summary(agreement: Agreement) -> Iterator[Line]:
    standings = [(OVERALL, *entry) for entry in agreement.overall.items()]
    for name, found in agreement.criteria.items():
        standings += [(name, judge, findings.standing) for judge, findings in found.judges.items()]
    for criterion, judge, standing in standings:
        subject = f"{_title(criterion)}, judged by {judge}"
        yield Line("verdict", standing.verdict.sentence, subject, standing.verdict.outcome)
    yield from (Line("warning", warning) for warning in agreement.warnings)
    skips = f", and {counted(agreement.skips, 'skip')}" if agreement.skips else ""
    yield Line(
        "muted",
        f"{counted(agreement.ratings, 'grade')} of {counted(agreement.replies, 'reply', 'replies')}, by "
        f"{counted(len(agreement.raters), 'rater')}{skips}. Brackets hold 95% intervals over groups.",
    )
    yield from (Line("muted", note) for note in agreement.notes)


def _criterion(found: CriterionFindings) -> Iterator[Line | Table]:
    columns = {name: findings.concordance for name, findings in found.judges.items()}
    columns |= {"another person": found.people, f"always {found.constant_grade}": found.constant}
    left_out = [
        f"{judge} has no score for {counted(f.without_score, 'graded reply', 'graded replies')} "
        "(invalid, silent or unscored)."
        for judge, f in found.judges.items()
        if f.without_score
    ]
    rows = [[_NAMES[name], *(figure(c.measures.get(name)) for c in columns.values())] for name in MEASURES]
    yield Table(
        "Agreement with a person",
        ["", *columns],
        [["replies compared", *(str(column.replies) for column in columns.values())], *rows],
        (*left_out, *_reasons(columns)),
    )
    for judge, findings in found.judges.items():
        yield from _standing(judge, findings.standing)
        if findings.concordance.replies:
            yield _confusion(judge, findings.concordance, found.grades)
            yield _bias(judge, findings)


def _reasons(columns: Mapping[str, Concordance]) -> Iterator[str]:
    for column, found in columns.items():
        by_reason: dict[str, list[str]] = {}
        for name, measure in found.measures.items():
            if measure.reason:
                by_reason.setdefault(measure.reason, []).append(_NAMES[name])
        for reason, names in by_reason.items():
            which = "" if len(names) == len(found.measures) else f" ({', '.join(names)})"
            yield f"{column}{which}: {reason}."


def _standing(judge: str, standing: Standing, *notes: str) -> Iterator[Table]:
    if not standing.systems:
        return
    reasons = dict.fromkeys(score.corrected.reason for score in standing.systems)
    notes += tuple(f"Not corrected: {reason}." for reason in reasons if reason)
    if any(score.skipped and score.corrected.low is not None for score in standing.systems):
        notes += ("An interval allows for any grade of the skipped replies; rate those to narrow it.",)
    yield Table(
        f"Scores by {judge}, corrected by the ratings",
        ["system", "judge", "people", "replies rated", "skipped", "corrected"],
        [_score_row(score) for score in standing.systems],
        notes,
    )
    if standing.pairs:
        yield Table(
            f"Gaps between systems, by people and by {judge}",
            ["pair", "people", "judge", "outcome"],
            [
                [f"{p.first} − {p.second}", figure(p.people, "+"), figure(p.judge, "+"), p.outcome]
                for p in standing.pairs
            ],
            detail=True,
        )


def _score_row(score: Corrected) -> list[str]:
    means = [figure(Statistic(mean)) for mean in (score.judge, score.people)]
    return [score.system, *means, str(score.rated), str(score.skipped), figure(score.corrected)]


def _confusion(judge: str, found: Concordance, grades: tuple[str, ...]) -> Table:
    rows = [[f"person: {g}", *map(str, row)] for g, row in zip(grades, found.confusion, strict=True)]
    return Table(f"Grades by {judge}", ["", *(f"judge: {grade}" for grade in grades)], rows, detail=True)


def _bias(judge: str, found: JudgeFindings) -> Table:
    # There can be dozens of speakers with a reply or two each.
    shown = [row for row in found.bias if row.by != "speaker" or row.gap.low is not None]
    hidden = len(found.bias) - len(shown)
    return Table(
        f"Bias of {judge}",
        ["", "replies", "judge − people", "beyond the rest", "test (Holm)"],
        [_bias_row(row) for row in shown],
        (f"{counted(hidden, 'speaker')} with too few ratings to test: see the JSON.",) if hidden else (),
        detail=not any(row.flagged for row in shown),
    )


def _bias_row(row: Bias) -> list[str]:
    test = "–" if row.p_value is None else p_value(row.p_value) if row.p_value >= 1e-4 else "p < 0.0001"
    explained = row.p_value is not None and row.p_value <= ALPHA
    return [
        row.level if row.by == row.level else f"{row.by}: {row.level}",
        str(row.replies),
        figure(row.gap, "+"),
        figure(Statistic(row.beyond_others), "+"),
        f"{test}, biased" if row.flagged else f"{test}, scale only" if explained else test,
    ]


def figure(found: Statistic | None, sign: str = "") -> str:
    if found is None or found.value is None:
        return "–"
    # Adding 0.0 turns -0.0 into 0.0.
    value, low, high = (f"{round(v or 0, 2) + 0.0:{sign}.2f}" for v in (found.value, found.low, found.high))
    return value if found.low in (None, found.high) else f"{value} [{low}, {high}]"


def _title(criterion: str) -> str:
    return criterion.replace("_", " ").capitalize()
