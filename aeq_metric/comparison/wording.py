"""A comparison as tables of plain text, which each format then escapes in its own way."""

from __future__ import annotations

from dataclasses import dataclass

from ..results.phrasing import counted, interval
from ..results.summary import Estimate, Summary, SwapTest
from . import Comparison
from .differences import MEASURES, Difference
from .ranking import Board

NONE = "–"


@dataclass(frozen=True)
class Table:
    title: str
    header: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


def tables(comparison: Comparison) -> list[Table]:
    pairs = [
        Table(
            f"{first} minus {second}",
            ("measure", "difference [95%]", "p", "p (Holm)", "paired", "verdict"),
            tuple(_difference_row(d) for d in found),
        )
        for (first, second), found in by_pair(comparison).items()
    ]
    return [*map(_board_table, comparison.boards), *pairs]


def by_pair(comparison: Comparison) -> dict[tuple[str, str], list[Difference]]:
    pairs: dict[tuple[str, str], list[Difference]] = {}
    for difference in comparison.differences:
        pairs.setdefault((difference.first, difference.second), []).append(difference)
    return pairs


def method(comparison: Comparison) -> str:
    tests = sum(difference.p_corrected is not None for difference in comparison.differences)
    return (
        "Differences are paired on the instances that both systems have scored, so content and delivery "
        "leave out a reply that is invalid in either. Intervals are 95% t intervals over groups, not "
        f"corrected. Verdicts and ranks go by p corrected for {counted(tests, 'test')} (Holm), at "
        "0.05; = marks a shared rank."
    )


def estimate_of(summary: Summary, measure: str) -> Estimate | None:
    found = getattr(summary, measure)
    return swap_estimate(found) if isinstance(found, SwapTest) else found


def swap_estimate(test: SwapTest) -> Estimate:
    return Estimate(test.accuracy, test.low, test.high, test.groups)


def signed(value: float) -> str:
    # Three places, since systems worth comparing are often within 0.01. Adding 0.0 drops the sign of -0.0.
    return f"{round(value, 3) + 0.0:+.3f}"


def p_text(p_value: float | None) -> str:
    return NONE if p_value is None else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"


def gap_text(difference: Difference) -> str:
    if (test := difference.test) is None:
        return NONE
    if test.low is None or test.high is None:
        return signed(test.difference)
    return f"{signed(test.difference)} [{signed(test.low)}, {signed(test.high)}]"


def paired_text(difference: Difference) -> str:
    if (test := difference.test) is None:
        return NONE
    groups = counted(test.groups, "group")
    return groups if difference.measure == "tone" else f"{test.n} in {groups}"


def _board_table(board: Board) -> Table:
    rows = []
    for place in board.places:
        figures = (interval(estimate_of(place.result.summary, measure)) for measure in MEASURES)
        rows.append((place.rank or NONE, place.result.name, *figures))
    return Table(board.title, ("rank", "system", *MEASURES), tuple(rows))


def _difference_row(d: Difference) -> tuple[str, ...]:
    p_value = d.test.p_value if d.test else None
    return (d.measure, gap_text(d), p_text(p_value), p_text(d.p_corrected), paired_text(d), d.verdict)
