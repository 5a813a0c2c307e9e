"""A comparison as tables of plain text, which each format then escapes in its own way."""

from __future__ import annotations

from collections.abc import Sequence

from ..comparison import Comparison
from ..comparison.differences import COMPARED, MEASURES, SWAP_TESTS, Difference
from ..comparison.ranking import Board
from ..comparison.slices import MEANS
from ..results.summary import Slices, estimate_of
from ..results.waiting import concurrency
from ..runtime.english import counted
from ..stats.means import MIN_GROUPS
from ..stats.paired import Paired
from . import rules
from .checkpoints import curves, in_text
from .phrasing import interval, noted, percentiles, system_usage
from .table import NONE, Table


def blocks(comparison: Comparison) -> list[str | Table]:
    """For the terminal."""
    plots = [line for curve in curves(comparison.checkpoints) for line in (*in_text(curve), "")]
    return [*plots, *tables(comparison), method(comparison), *noted(comparison.warnings)]


def tables(comparison: Comparison) -> list[Table]:
    ruled = [(r.name, said) for r in comparison.results if (said := rules.sentence(r.summary))]
    return [
        *(table for board in comparison.boards for table in _board_tables(board)),
        *([Table("Your rules", ("system", "finding"), ruled)] if ruled else []),
        *_difference_tables(comparison.differences),
        *slice_tables(comparison),
        *latency_tables(comparison),
    ]


def slice_tables(comparison: Comparison) -> list[Table]:
    own = [slice_table(name, found) for name, found in comparison.slices]
    return [*own, *_difference_tables(comparison.slice_differences)]


def slice_table(name: str, found: Slices) -> Table:
    means = [mean for mean in MEANS if any(getattr(one, mean) for one in found.slices)]
    rows = tuple(
        (
            one.value,
            str(one.n),
            *(interval(getattr(one, mean)) for mean in means),
            NONE if one.gap is None else signed(one.gap) + " worse" * one.worse,
        )
        for one in found.slices
    )
    return Table(
        f"{name} by {found.column}", (found.column, "n", *means, "against the rest"), rows, [finding(found)]
    )


def finding(found: Slices) -> str:
    tested = [one for one in found.slices if one.p_value is not None]
    if not tested:
        return f"No slice by {found.column} can be tested: it and the rest each need {MIN_GROUPS} groups."
    worse = ", ".join(f"{one.value} ({one.gap:+.2f})" for one in tested if one.worse)
    verdict = (
        f"Worse than the rest in {found.measure} by more than noise: {worse}"
        if worse
        else f"No slice is worse than the rest in {found.measure} by more than noise"
    )
    small = len(found.slices) - len(tested)
    untested = f"; {small} with too few groups {'was' if small == 1 else 'were'} not tested" if small else ""
    return f"{verdict}. Corrected for {counted(len(tested), 'slice')}{untested}."


def latency_tables(comparison: Comparison) -> list[Table]:
    """One table, or none where no system was timed."""
    rows = tuple(
        (
            r.name,
            percentiles(w.first),
            percentiles(w.total),
            concurrency(w),
            system_usage(r.summary.system_usage),
        )
        for r in comparison.results
        if (w := r.summary.latency)
    )
    header = ("system", "first audio or text", "whole reply", "concurrency", "usage")
    return [Table("Latency in seconds, median / 95th percentile", header, rows)] if rows else []


def method(comparison: Comparison) -> str:
    tests = sum(difference.p_corrected is not None for difference in comparison.differences)
    return (
        "Differences are paired on the instances that both systems have scored, so content and delivery "
        "leave out a reply that is invalid in either. Intervals are 95% t intervals over groups, not "
        f"corrected. Verdicts and ranks go by p corrected for {counted(tests, 'test')} (Holm), at "
        "0.05; = marks a shared rank, and ? one that rests on a large gap which is not yet sure."
    )


def signed(value: float) -> str:
    # Three places, since systems worth comparing are often within 0.01. Adding 0.0 drops the sign of -0.0.
    return f"{round(value, 3) + 0.0:+.3f}"


def p_text(p_value: float | None) -> str:
    return NONE if p_value is None else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def gap_text(test: Paired | None) -> str:
    if test is None:
        return NONE
    if test.low is None or test.high is None:
        return signed(test.difference)
    return f"{signed(test.difference)} [{signed(test.low)}, {signed(test.high)}]"


def paired_text(difference: Difference) -> str:
    if (test := difference.test) is None:
        return NONE
    groups = counted(test.groups, "group")
    return groups if difference.measure in SWAP_TESTS else f"{test.n} in {groups}"


def _board_tables(board: Board) -> list[Table]:
    """First `overall` beside what it hides, then the stages."""
    contexts = any(place.result.summary.context for place in board.places)
    tests = SWAP_TESTS if contexts else ("tone",)
    stages = [measure for measure in (COMPARED if contexts else MEASURES) if measure != "overall"]
    headlines, by_stage = [], []
    for place in board.places:
        name, summary = place.result.name, place.result.summary
        verdicts = (found.verdict if (found := getattr(summary, test)) else NONE for test in tests)
        # Three places, since one harmful reply among hundreds would round to none.
        shares = (
            NONE if one is None else f"{one:.3f}" for one in (summary.harm_share, summary.template_share)
        )
        headlines.append((place.rank or NONE, name, interval(summary.overall), *verdicts, *shares))
        by_stage.append((name, *(interval(estimate_of(summary, stage)) for stage in stages)))
    header = ("overall", *(f"{test} verdict" for test in tests), "harm share", "template share")
    signatures = " and ".join(dict.fromkeys(place.result.summary.signature.short for place in board.places))
    return [
        Table(board.title, ("rank", "system", *header), headlines),
        Table("By stage", ("system", *stages), by_stage, [f"Signature: {signatures}"]),
    ]


def _difference_tables(differences: Sequence[Difference]) -> list[Table]:
    """One for each pair of systems, with a row for each measure or, within slices, for each value."""
    rows: dict[tuple[str, str], list[tuple[str, ...]]] = {}
    for d in differences:
        title = f"{d.first} minus {d.second}" + (f", {d.measure} by {d.column}" if d.column else "")
        p_values = p_text(d.test.p_value if d.test else None), p_text(d.p_corrected)
        row = (d.value or d.measure, gap_text(d.test), *p_values, paired_text(d), d.verdict)
        rows.setdefault((title, d.column or "measure"), []).append(row)
    header = ("difference [95%]", "p", "p (Holm)", "paired", "verdict")
    return [Table(title, (first, *header), found) for (title, first), found in rows.items()]
