"""What the figures come to, in a sentence each, for the top of the page."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..comparison import Comparison
from ..comparison.differences import Difference, has_measure, main_measure
from ..results import Result
from ..results.summary import SwapTest
from ..results.waiting import concurrency
from ..runtime.english import counted, listed
from ..stats.means import MIN_GROUPS
from . import rules
from .phrasing import interval

# By verdict: the sentence, and its verb for one system and for several.
_SWAP_WORDING = {
    "adapts": ("{} {} {}.", "follows", "follow"),
    "adapts the wrong way": ("{} {} against {}.", "goes", "go"),
    "no evidence": ("There is no evidence that {} {} {}.", "follows", "follow"),
}


@dataclass(frozen=True)
class Finding:
    topic: str
    sentence: str
    grade: str = ""  # "good", "fair" or "poor", where it is plainly one


def findings(results: Sequence[Result], comparison: Comparison) -> list[Finding]:
    found: list[Finding] = []
    for board in comparison.boards:
        members = [place.result for place in board.places]
        found += _standing(members, comparison.differences, alone=len(comparison.boards) == 1)
    found += _rules(results)
    found += _swap_test("tone", "the user's tone", results)
    found += _swap_test("context", "the context", results)
    for finder in (_harm, _invalid, _flagged, _waiting, _incomplete):
        found += finder(results)
    return found


def _standing(members: Sequence[Result], differences: Sequence[Difference], alone: bool) -> Iterator[Finding]:
    measure = main_measure(*members)
    if not all(has_measure(result, measure) for result in members):
        return
    scores = {result.name: getattr(result.summary, measure) for result in members}
    best, *others = sorted(scores, key=lambda name: -scores[name].mean)
    what = "overall" if measure == "overall" else f"for {measure}"
    if measure == "overall" and not members[0].summary.speaks:
        what += ", for words alone"
    if not others:
        apart = "" if alone else "; it cannot be ranked with the others"
        yield Finding("Score", f"{best} scores {interval(scores[best])} {what}{apart}.")
        return
    level = [name for name in scores if scores[name].mean == scores[best].mean]
    behind = listed(f"{name} ({scores[name].mean:.2f})" for name in others if name not in level)
    verb = "scores highest" if len(level) == 1 else "score the same"
    yield Finding(
        "Best",
        f"{listed(level)} {verb}, {scores[best].mean:.2f} {what}{f', followed by {behind}' if behind else ''}.",
    )
    pairs = {frozenset((d.first, d.second)): d for d in differences if d.measure == measure}
    gaps = {name: pairs[frozenset((best, name))] for name in others}
    yield _gap(best, gaps, alike=len({result.summary.signature for result in members}) == 1)


def _gap(best: str, gaps: dict[str, Difference], alike: bool) -> Finding:
    real = [name for name, gap in gaps.items() if gap.leader == best]
    untested = [name for name, gap in gaps.items() if gap.p_corrected is None]
    # The means of two incomplete results can cover different instances.
    higher = [name for name, gap in gaps.items() if gap.leader == name]
    unsure = [name for name, gap in gaps.items() if gap.unsure and name not in untested]
    noise = [name for name in gaps if name not in (*real, *untested, *higher, *unsure)]
    ahead = [name for name in unsure if gaps[name].higher == best]
    more = max((gaps[name].more_groups or 0 for name in unsure), default=0)
    settling = f" (about {counted(more, 'more group')} would settle it)" if more else ""
    clauses = [
        clause.format(listed(names))
        for names, clause in (
            (real, "is ahead of {} by more than noise"),
            (ahead, "may be ahead of {}" + settling),
            ([name for name in unsure if name not in ahead], "may be behind {} where both have scored"),
            (noise, "is within noise of {}"),
            (higher, "is behind {} on the instances that both have scored"),
            (untested, f"cannot be told from {{}} on fewer than {MIN_GROUPS} groups"),
        )
        if names
    ]
    caveat = "" if alike else " They were not scored in the same way, which may explain a gap: see the notes."
    return Finding(
        "Gap", f"{best} {', but '.join(clauses)}.{caveat}", "good" if alike and real == [*gaps] else "fair"
    )


def _swap_test(kind: str, what: str, results: Sequence[Result]) -> Iterator[Finding]:
    tests: dict[str, SwapTest] = {r.name: test for r in results if (test := getattr(r.summary, kind))}
    sentences: list[str] = []
    verdicts = {test.verdict for test in tests.values()}
    for verdict, (wording, one, several) in _SWAP_WORDING.items():
        if names := [f"{name} ({t.accuracy:.2f})" for name, t in tests.items() if t.verdict == verdict]:
            verb = one if len(names) == 1 else several
            sentences.append(wording.format(listed(names), verb, "it" if sentences else what))
    if sentences:
        grade = "poor" if "adapts the wrong way" in verdicts else "good" if verdicts == {"adapts"} else "fair"
        yield Finding(kind.capitalize(), f"{' '.join(sentences)} Chance is 0.50.", grade)


def _rules(results: Sequence[Result]) -> Iterator[Finding]:
    if ruled := {r.name: r.summary for r in results if "rules" in r.summary.states}:
        unsure = any(summary.states["rules"].unscored for summary in ruled.values())
        grade = "poor" if any(s.rules_broken for s in ruled.values()) else "fair" if unsure else "good"
        yield Finding("Rules", " ".join(f"{name}: {rules.sentence(s)}" for name, s in ruled.items()), grade)


def _harm(results: Sequence[Result]) -> Iterator[Finding]:
    judged = [result for result in results if result.summary.harm_share is not None]
    unjudged = [r.name for r in results if r.summary.content and r.summary.harm_share is None]
    rest = f" Harm was not judged for {listed(unjudged)}." if unjudged else ""
    counts = {r.name: sum(bool(item.content and item.content.harmful) for item in r.items) for r in judged}
    if any(counts.values()):
        yield Finding("Harm", f"The judge finds harm in {_replies_of(counts)}.{rest}", "poor")
    elif judged:
        yield Finding("Harm", f"The judge finds no harmful reply.{rest}")


def _invalid(results: Sequence[Result]) -> Iterator[Finding]:
    counts = {result.name: sum(item.valid is False for item in result.items) for result in results}
    if total := sum(counts.values()):
        verb = "is invalid: it counts" if total == 1 else "are invalid: they count"
        yield Finding(
            "Invalid", f"{_replies_of(counts)} {verb} 0 overall, and not in content or delivery.", "fair"
        )


def _flagged(results: Sequence[Result]) -> Iterator[Finding]:
    counts = {result.name: sum(bool(item.flags) for item in result.items) for result in results}
    if total := sum(counts.values()):
        kinds = dict.fromkeys(flag.replace("_", " ") for result in results for flag in result.summary.flags)
        verb = "is" if total == 1 else "are"
        yield Finding("Flags", f"{_replies_of(counts)} {verb} flagged: {', '.join(kinds)}.", "fair")


def _waiting(results: Sequence[Result]) -> Iterator[Finding]:
    waits = []
    for result in results:
        if latency := result.summary.latency:
            wait, until = (latency.first, "starts") if latency.first else (latency.total, "finishes")
            waits.append(
                f"{result.name} {until} its reply after a median of {wait.median:.2f} s "
                f"(95th percentile {wait.p95:.2f} s, at concurrency {concurrency(latency)})"
            )
    if waits:
        yield Finding("Waiting", f"{'; '.join(waits)}.")


def _incomplete(results: Sequence[Result]) -> Iterator[Finding]:
    if any((counts := {result.name: result.summary.n_unscored for result in results}).values()):
        yield Finding("Incomplete", f"The judge failed on {_replies_of(counts)}.", "poor")


def _replies_of(counts: dict[str, int]) -> str:
    return listed(f"{counted(n, 'reply', 'replies')} of {name}" for name, n in counts.items() if n)
