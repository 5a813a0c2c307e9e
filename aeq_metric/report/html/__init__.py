"""`report.html`: one file that works offline, with the figures and the replies behind them."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from statistics import fmean

from ...comparison import compare
from ...results import Result, shareable
from ...results.summary import Summary
from .groups import MAX_ROWS, Group, group_html, group_score, groups_of, spread
from .overview import overview_html
from .playback import Embedder
from .templating import TEMPLATES, asset, fill

GROUPS_PER_HEADING = 2
# Some minutes of speech, in a file that can still be sent by mail.
AUDIO_BYTES = 12 * 2**20


def render(results: Sequence[Result], sections: Sequence[str] = ()) -> str:
    """The report on one or several results. `sections` are further HTML, which the caller has escaped."""
    results = [shareable(result) for result in results]
    comparison = compare(results)
    groups = groups_of(instance for result in results for instance in result.data.instances)
    chosen = _examples(results, groups)
    embed = Embedder(AUDIO_BYTES)
    # The first of each heading is drawn before any second, so that each gets some of the audio.
    in_turn = [name for names in zip_longest(*chosen.values()) for name in names if name is not None]
    drawn = {name: group_html(groups[name], results, embed) for name in in_turn}
    return fill(
        TEMPLATES / "report.html",
        results=results,
        warnings=comparison.warnings,
        overview=overview_html(results, comparison),
        examples={heading: [drawn[name] for name in names] for heading, names in chosen.items() if names},
        faulty=[result for result in results if _has_faults(result.summary)],
        shown={instance.id for name in drawn for instance in groups[name][:MAX_ROWS]},
        sections=sections,
        asset=asset,
    )


def _has_faults(summary: Summary) -> bool:
    return any((*summary.invalid_reasons.values(), summary.harm_share, summary.flags))


def _examples(results: Sequence[Result], groups: dict[str, Group]) -> dict[str, list[str]]:
    """The groups to show under each heading. None is shown twice."""
    means = {}
    for name, group in groups.items():
        if scores := [score for result in results if (score := group_score(result, group)) is not None]:
            means[name] = fmean(scores)
    if len(set(means.values())) < 2:
        return {"Replies": list(groups)[:GROUPS_PER_HEADING]}
    ranked = sorted(means, key=means.__getitem__, reverse=True)
    count = min(GROUPS_PER_HEADING, len(ranked) // 2)
    gaps = {name: gap for name in ranked[count:-count] if (gap := spread(results, groups[name]))}
    return {
        "Best groups": ranked[:count],
        "Worst groups": ranked[::-1][:count],
        "Other groups where the systems differ most": sorted(gaps, key=lambda name: -gaps[name])[:count],
    }
