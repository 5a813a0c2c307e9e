"""Figures in words, the same in the terminal, the report and the app."""

from __future__ import annotations

from .summary import Estimate, Summary, SwapTest


def interval(estimate: Estimate | None) -> str:
    if estimate is None:
        return "–"
    return _with_bounds(estimate.mean, estimate.low, estimate.high)


def p_value(value: float) -> str:
    return f"p = {value:.4f}" if value < 0.01 else f"p = {value:.3f}"


def swap_accuracy(test: SwapTest) -> str:
    return _with_bounds(test.accuracy, test.low, test.high)


def tone_sentence(summary: Summary) -> str:
    """Stage 1's verdict, for someone who has not read how the swap test works."""
    tone = summary.tone
    if tone is None:
        if "tone" not in summary.states:
            return "The tone stage was not run."
        if summary.states["tone"].unscored:
            return "No tone result: the judge failed on every group."
        return "No tone result: the data has no sentence in two different tones."
    finding = {
        "adapts": "The replies follow the user's tone",
        "adapts the wrong way": "The replies suit other tones better than the one that they answer",
        "no evidence": "There is no evidence that the replies follow the user's tone",
    }[tone.verdict]
    return (
        f"{finding}: swap accuracy {swap_accuracy(tone)} over {counted(tone.groups, 'group')}, "
        f"where a tone-deaf system gets 0.50 ({p_value(tone.p_value)})."
    )


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def _with_bounds(value: float, low: float | None, high: float | None) -> str:
    return f"{value:.2f}" if low is None or high is None else f"{value:.2f} [{low:.2f}, {high:.2f}]"
