"""Figures in words, the same in the terminal, the report and the app."""

from __future__ import annotations

from ..results.summary import LatencySummary, Percentiles, Summary, SwapTest
from ..results.waiting import concurrency
from ..runtime.english import counted
from ..runtime.measures import SystemUsage
from ..stats.means import Estimate


def interval(estimate: Estimate | None) -> str:
    if estimate is None:
        return "–"
    bounds = "" if estimate.low is None else f" [{estimate.low:.2f}, {estimate.high:.2f}]"
    return f"{estimate.mean:.2f}{bounds}"


def p_value(value: float) -> str:
    return f"p = {value:.4f}" if value < 0.01 else f"p = {value:.3f}"


def swap_accuracy(test: SwapTest) -> str:
    return interval(test.estimate)


def tone_sentence(summary: Summary) -> str:
    """Stage 1's verdict, for someone who has not read how the swap test works."""
    tone = summary.tone
    if tone is None:
        if "tone" not in summary.states:
            return "The tone stage was not run."
        if summary.states["tone"].unscored:
            return "No tone result: the judge failed on every group."
        if summary.flawed_clips:
            return "No tone result: the test audio is flat or misspoken, which says nothing about the system."
        return "No tone result: the data has no sentence in two different tones."
    flawed = counted(sum(summary.flawed_clips.values()), "flat or misspoken test clip")
    left_out = f" This leaves out {flawed}." if summary.flawed_clips else ""
    return _swap_sentence(tone, "the user's tone", "tones", "a tone-deaf system") + left_out


def context_sentence(summary: Summary) -> str:
    """The same for the swap test over contexts."""
    test = summary.context
    if test is None:
        if "context" in summary.states:
            return "No context result: the judge failed on every group."
        return "No context result: no sentence was tested in one tone under two contexts."
    return _swap_sentence(test, "the context", "contexts", "a system that ignores it")


def _swap_sentence(test: SwapTest, what: str, others: str, baseline: str) -> str:
    finding = {
        "adapts": f"The replies follow {what}",
        "adapts the wrong way": f"The replies suit other {others} better than the one that they answer",
        "no evidence": f"There is no evidence that the replies follow {what}",
    }[test.verdict]
    return (
        f"{finding}: swap accuracy {swap_accuracy(test)} over {counted(test.groups, 'group')}, "
        f"where {baseline} gets 0.50 ({p_value(test.p_value)})."
    )


def harm_share(summary: Summary) -> str:
    """With the count, since a few harmful replies among hundreds round to a share of 0.00."""
    if summary.harm_share is None or summary.content is None:
        return "–"
    judged = summary.content.n
    harmful = round(summary.harm_share * judged)
    return f"{summary.harm_share:.2f} ({harmful:,} of {counted(judged, 'scored reply', 'scored replies')})"


def percentiles(seconds: Percentiles | None) -> str:
    """The median and the 95th percentile."""
    return f"{seconds.median:.2f} / {seconds.p95:.2f}" if seconds else "–"


def latency_sentence(latency: LatencySummary) -> str:
    waits = {"the first audio or text": latency.first, "the whole reply": latency.total}
    parts = [
        f"{what} after a median of {one.median:.2f} s (95th percentile {one.p95:.2f} s)"
        for what, one in waits.items()
        if one
    ]
    return f"{', and '.join(parts)}, at concurrency {concurrency(latency)}"


def system_usage(used: SystemUsage | None) -> str:
    if used is None:
        return "–"
    counts = {
        "prompt tokens": used.prompt_tokens,
        "completion tokens": used.completion_tokens,
        "billed seconds": used.seconds,
    }
    return ", ".join(f"{count:,.0f} {what}" for what, count in counts.items() if count is not None)
