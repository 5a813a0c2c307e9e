"""Figures in words, the same in the terminal, the report and the app."""

from __future__ import annotations

from collections.abc import Iterable

from ..results.summary import LatencySummary, Percentiles, Summary, SwapTest, VoiceShift
from ..results.waiting import concurrency
from ..runtime.english import counted
from ..runtime.measures import SystemUsage
from ..stats.means import Estimate

_FLAGS = {
    "reasoning_removed": "Its reasoning was removed",
    "prompt_removed": "The prompt or a made-up next turn was removed",
    "tokens_removed": "Special tokens were removed",
    "markup_removed": "Markup that a voice would not say was removed",
    "speech_cut": "The speech stops before the text does, so the spoken words were judged",
    "speech_differs": "The speech is not the text, so the spoken words were judged",
    "context_cut": "The scene is too long for the judge, which read its start and its end",
    "reply_cut": "The reply is too long for the judge, which read its start and its end",
}


def interval(estimate: Estimate | None) -> str:
    if estimate is None:
        return "–"
    bounds = "" if estimate.low is None else f" [{estimate.low:.2f}, {estimate.high:.2f}]"
    return f"{estimate.mean:.2f}{bounds}"


def p_value(value: float) -> str:
    return f"p = {value:.4f}" if value < 0.01 else f"p = {value:.3f}"


def noted(notes: Iterable[str]) -> list[str]:
    return [f"Note: {note}" for note in notes]


def shortened(text: str, characters: int = 160) -> str:
    """On one line. It is not cut at a space, which Chinese or a loop may lack."""
    words = " ".join(text.split())
    return words[:characters] + " …" * (len(words) > characters)


def flag_meaning(flag: str) -> str:
    return _FLAGS.get(flag, flag.replace("_", " ").capitalize())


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
        f"{finding}: swap accuracy {interval(test.estimate)} over {counted(test.groups, 'group')}, "
        f"where {baseline} gets 0.50 ({p_value(test.p_value)})."
    )


def voice_shift(shift: VoiceShift) -> str:
    finding = "No evidence that its voice shifts with the user's tone"
    if shift.verdict == "shifts":
        finding = "Its voice shifts with the user's tone, for better or worse"
    return f"{finding} ({p_value(shift.p_value)})."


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
