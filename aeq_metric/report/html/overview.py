"""The figures of one or several results: ranks, verdicts, differences and plots."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from aeq_bench_dataset.instance import EMOTIONS

from ...comparison import Comparison
from ...comparison.differences import COMPARED
from ...results import Result
from ...rubric import CONTENT_CRITERIA, DELIVERY_CRITERIA, PAPER_SCALES, STRATEGIES
from ...stats.means import Estimate, estimate
from ..findings import findings
from .templating import TEMPLATES, fill

# So that a difference of 0.001 between two checkpoints does not fill the plot.
MIN_REACH = 0.1

Plot = dict[str, list[tuple[Result, Estimate]]]  # the points under each label


@dataclass(frozen=True)
class Matrix:
    """Counts of replies. Each of the user's tones is a column, shaded by the share of that column."""

    tones: list[str]
    rows: dict[str, list[tuple[float, float]]]  # by label: the count and the share in each column


def overview_html(results: Sequence[Result], comparison: Comparison, slices: str = "") -> str:
    """`slices` is HTML to go before the other breakdowns."""
    return fill(
        TEMPLATES / "overview.html",
        results=results,
        slices=slices,
        comparison=comparison,
        colours={result.name: at for at, result in enumerate(results)},
        findings=findings(results, comparison),
        gaps={m: found for m in COMPARED if (found := [d for d in comparison.differences if d.measure == m])},
        reach=_reach(comparison),
        by_emotion=_by_emotion(results),
        by_criterion=_by_criterion(results),
        confusions={
            r.name: _matrix(r.summary.tone.confusion, EMOTIONS, square=True)
            for r in results
            if r.summary.tone and r.summary.tone.confusion
        },
        strategies={r.name: _matrix(r.summary.strategies, STRATEGIES) for r in results if r.summary.content},
    )


def _reach(comparison: Comparison) -> float:
    """How far the plot of differences runs to either side of zero: one scale for all of them."""
    tests = [difference.test for difference in comparison.differences if difference.test]
    return max([MIN_REACH, *(abs(end or 0) for t in tests for end in (t.difference, t.low, t.high))])


def _by_emotion(results: Sequence[Result]) -> dict[str, Plot]:
    emotions = _in_order({name for result in results for name in result.summary.by_emotion}, EMOTIONS)

    def plot(stage: str) -> Plot:
        return _plot(results, emotions, lambda r, e: getattr(r.summary.by_emotion.get(e), stage, None))

    # Not `overall`, which means one thing for a system that speaks and another for one that does not.
    return {stage: found for stage in ("validity", "content", "delivery") if (found := plot(stage))}


def _by_criterion(results: Sequence[Result]) -> dict[str, Plot]:
    def heard(result: Result, name: str) -> Estimate | None:
        return estimate((item.group, getattr(item.delivery, name, None)) for item in result.items)

    plots = {
        "content": _plot(results, CONTENT_CRITERIA, lambda r, name: r.summary.criteria.get(name)),
        "delivery": _plot(results, (*DELIVERY_CRITERIA, "expressiveness"), heard),
        "the paper's scales, normalised": _plot(results, PAPER_SCALES, lambda r, s: r.summary.paper.get(s)),
    }
    return {title: plot for title, plot in plots.items() if plot}


def _plot(
    results: Sequence[Result], labels: Iterable[str], pick: Callable[[Result, str], Estimate | None]
) -> Plot:
    rows = {label: [(r, found) for r in results if (found := pick(r, label))] for label in labels}
    return {label: points for label, points in rows.items() if points}


def _matrix(counts: Mapping[str, Mapping[str, float]], order: Iterable[str], square: bool = False) -> Matrix:
    tones = _in_order(set(counts), EMOTIONS)
    labels = {label for column in counts.values() for label, count in column.items() if count}
    totals = {tone: sum(counts[tone].values()) or 1 for tone in tones}
    rows = {
        label: [(counts[tone].get(label, 0), counts[tone].get(label, 0) / totals[tone]) for tone in tones]
        for label in _in_order(labels | set(tones) if square else labels, order)
    }
    return Matrix(tones, rows)


def _in_order(names: set[str], order: Iterable[str]) -> list[str]:
    known = [name for name in order if name in names]
    return [*known, *sorted(names - set(known))]
