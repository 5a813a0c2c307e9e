"""Summaries as the terminal shows them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from ..comparison.slices import MEANS
from ..judges.verdicts import Usage
from ..results import Result
from ..results.summary import Summary, Tone
from ..rubric import CONTENT_CRITERIA, DELIVERY_CRITERIA
from ..runtime.english import counted
from ..stats.means import Estimate
from . import faults, phrasing, rules
from .comparison import slice_table
from .phrasing import harm_share, interval, noted, p_value, tone_sentence
from .table import Table
from .terminal import complain, show

REASONS_SHOWN = 3
_CRITERIA = {"content": CONTENT_CRITERIA, "delivery": DELIVERY_CRITERIA}


def show_result(result: Result) -> None:
    summary = result.summary
    kind = "speaking" if summary.speaks else "text-only"
    show(f"{result.name} ({kind}), {summary.coverage} of {summary.signature.data}")
    show(*faults.lines(result))
    show(Table("", ("", "mean [95% interval]", "n", "not applicable", "unscored"), [*_stage_rows(summary)]))
    show(*rules.blocks(result))
    if summary.by_emotion and "emotion" not in summary.slices:
        rows = (
            (emotion, str(means.n), *(interval(getattr(means, name)) for name in MEANS))
            for emotion, means in summary.by_emotion.items()
        )
        show(Table("", ("user's emotion", "n", *MEANS), [*rows]))
    for found in summary.slices.values():
        show(slice_table(result.name, found))
    show(f"Tone: {tone_sentence(summary)}", *(f"  {line}" for line in _tone_lines(summary.tone)))
    if "context" in summary.states:
        show(f"Context: {phrasing.context_sentence(summary)}")
    show(*(f"  {line}" for line in _tone_lines(summary.context)))
    show(*_other_lines(summary), *noted(summary.notes))
    show(f"Signature: {summary.signature.short} (in full in summary.json)")


def show_side_by_side(results: Sequence[Result]) -> None:
    summaries = [result.summary for result in results]
    tones = [summary.tone for summary in summaries]
    rows = [
        *((name, *(interval(getattr(summary, name)) for summary in summaries)) for name in MEANS),
        ("tone: swap accuracy", *(interval(tone.estimate if tone else None) for tone in tones)),
        ("tone: the words", *(f"{tone.verdict}\n{p_value(tone.p_value)}" if tone else "–" for tone in tones)),
        (
            "tone: the voice",
            *(tone.voice_shift.verdict if tone and tone.voice_shift else "–" for tone in tones),
        ),
        ("what to fix", *("\n".join(map(faults.title_of, faults.leading(r))) or "–" for r in results)),
        ("invalid replies", *(_listed(summary.invalid_reasons, "\n") or "none" for summary in summaries)),
    ]
    show(Table("", ("", *(result.name for result in results)), rows))


def show_cost(used: Usage | None) -> None:
    if used is None:
        show("Dry run: this judge makes no calls to a model, so there is nothing to count.")
        return
    show(
        f"Dry run: {used.new_calls:,} calls to make, with {used.new_audio_seconds:,.0f} seconds of audio; "
        f"{used.calls - used.new_calls:,} more are cached.\n"
        "Replies that turn out invalid need fewer calls, and an unreadable answer is asked for once more."
    )


def show_failures(reasons: Mapping[str, int]) -> None:
    for reason, count in Counter(reasons).most_common(REASONS_SHOWN):
        complain("incomplete", f"{reason} ({counted(count, 'time')})")


def usage_line(used: Usage) -> str:
    return (
        f"Judge: {counted(used.calls, 'call')} ({used.new_calls:,} new), {used.audio_seconds:,.0f} s of audio, "
        f"{used.prompt_tokens:,} prompt and {used.completion_tokens:,} completion tokens; "
        f"{counted(used.reused_verdicts, 'verdict')} reused from the cache"
    )


def _stage_rows(summary: Summary) -> Iterator[tuple[str, ...]]:
    def row(label: str, estimate: Estimate | None, state: str = "") -> tuple[str, ...]:
        states = summary.states.get(state)
        counts = (str(states.not_applicable), str(states.unscored)) if states else ("", "")
        return label, interval(estimate), str(estimate.n if estimate else 0), *counts

    for name in MEANS:
        estimate = getattr(summary, name)
        yield row(name if summary.speaks or name != "overall" else "overall (content alone)", estimate, name)
        if estimate:
            yield from (
                row(f"  {criterion}", summary.criteria[criterion]) for criterion in _CRITERIA.get(name, ())
            )
    if expressiveness := summary.criteria.get("expressiveness"):
        yield row("expressiveness", expressiveness)
    yield from (row(f"paper's {scale}", estimate, scale) for scale, estimate in summary.paper.items())


def _tone_lines(tone: Tone | None) -> Iterator[str]:
    if tone is None:
        return
    if tone.groups_unscored:
        yield f"Left out as unscored: {counted(tone.groups_unscored, 'group')}."
    if test := tone.recognised:
        yield (
            f"On the {counted(test.pairs, 'pair')} whose tones listeners recognised: "
            f"{interval(test.estimate)}, {test.verdict} ({p_value(test.p_value)})."
        )
    if tone.yardstick:
        yield f"Yardstick: the data's reference replies get {interval(tone.yardstick.estimate)} from this judge."
    if tone.voice_shift:
        yield phrasing.voice_shift(tone.voice_shift)
    if tone.discrimination_estimate:
        rating = interval(tone.discrimination_estimate)
        yield f"How much the replies differ by tone (the paper's discrimination, 1 to 6): {rating}."


def _other_lines(summary: Summary) -> Iterator[str]:
    yield f"Invalid replies: {_listed(summary.invalid_reasons) or 'none'}"
    if summary.delivery:
        yield f"Delivery grades: {_listed(summary.grades)}"
    if summary.harm_share is not None:
        yield f"Harm share: {harm_share(summary)}"
    if summary.template_share is not None:
        yield f"Template share: {summary.template_share:.2f} of valid replies repeat phrases used in other groups"
    if summary.flags:
        yield f"Flagged: {_listed(summary.flags)}"
        yield from (f"  {flag}: {phrasing.flag_meaning(flag)}." for flag in summary.flags)
    if summary.word_error_rate:
        yield f"Word error rate of the speech against its text: {interval(summary.word_error_rate)}"
    for stage, panel in summary.panel.items():
        means = ", ".join(f"{judge} {interval(mean)}" for judge, mean in panel.means.items())
        yield f"Panel on {stage}: {means}; grades differ on {counted(panel.split, 'reply', 'replies')}"
    if summary.latency:
        yield f"Latency: {phrasing.latency_sentence(summary.latency)}"
    if summary.system_usage:
        yield f"System: {phrasing.system_usage(summary.system_usage)}"
    if summary.usage:
        yield usage_line(summary.usage)


def _listed(counts: Mapping[str, int], between: str = ", ") -> str:
    return between.join(f"{name} {count}" for name, count in counts.items() if count)


def failures_of(result: Result) -> Counter[str]:
    reasons = Counter(item.reasons[stage] for item in result.items for stage in item.unscored)
    reasons.update(reason for tones in (*result.tones, *result.contexts) for reason in tones.reasons.values())
    return reasons
