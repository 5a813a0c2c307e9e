"""Ways to the sentences that are worth hearing, and to the replies in them that are the reason."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from aeq_metric.comparison.differences import main_measure, value_of
from aeq_metric.report.html.changes import words_of
from aeq_metric.report.html.groups import (
    Group,
    Marks,
    group_score,
    is_tone_set,
    items_in,
    lacks_voice,
    spread,
)
from aeq_metric.results import Result
from aeq_metric.results.items import Item

# The rubric's Fair on congruence; anything lower leans to Poor, where voice and words contradict.
FAIR = 0.5


@dataclass(frozen=True)
class Match:
    strength: float  # how plainly the group shows what is looked for; 0 where it does not
    marks: Marks = field(default_factory=dict)


Filter = Callable[[Sequence[Result], Group], Match]


def _replies(results: Sequence[Result], group: Group) -> Iterator[tuple[Result, Item]]:
    return ((result, item) for result in results for item in items_in(result, group) if item)


def _where(label: str, strength: Callable[[Result, Item], float]) -> Filter:
    def match(results: Sequence[Result], group: Group) -> Match:
        found = {(r.name, i.id): s for r, i in _replies(results, group) if (s := strength(r, i)) > 0}
        return Match(sum(found.values()), dict.fromkeys(found, label))

    return match


def _same_reply(results: Sequence[Result], group: Group) -> Match:
    def repeats(result: Result) -> bool:
        replies = {tuple(words_of(item.reply or "")) if item else () for item in items_in(result, group)}
        return len(replies) == 1 and () not in replies

    found = list(filter(repeats, results)) if is_tone_set(group) else []
    return Match(len(found), {(r.name, i.id): "The same for every tone" for r, i in _replies(found, group)})


def _contradicts(results: Sequence[Result], group: Group) -> Match:
    heard = {(r.name, i.id): i.delivery.congruence for r, i in _replies(results, group) if i.delivery}
    marks = {key: f"Voice contradicts words: congruence {v:.2f}" for key, v in heard.items() if v < FAIR}
    return Match(FAIR - min(heard.values(), default=FAIR), marks)


def _scores(results: Sequence[Result], group: Group) -> dict[tuple[str, str], float]:
    found = {
        (r.name, i.id): value_of(i, main_measure(r), r.summary.speaks) for r, i in _replies(results, group)
    }
    return {key: score for key, score in found.items() if score is not None}


def _differ(results: Sequence[Result], group: Group) -> Match:
    """It marks the two ends of the widest gap between replies to one instance."""
    kinds = [[result for result in results if result.summary.speaks == speaks] for speaks in (True, False)]
    rows = [row for instance in group for kind in kinds if (row := _scores(kind, (instance,)))]
    widest = max(rows, key=lambda row: max(row.values()) - min(row.values()), default={})
    low, high = min(widest.values(), default=0), max(widest.values(), default=0)
    ends = {low: f"Widest gap: lowest, {low:.2f}", high: f"Widest gap: highest, {high:.2f}"}
    return Match(spread(results, group), {key: ends[score] for key, score in widest.items() if score in ends})


def _lowest(results: Sequence[Result], group: Group) -> Match:
    means = [score for result in results if (score := group_score(result, group)) is not None]
    scores = _scores(results, group)
    least = min(scores.values(), default=0)
    marks = {key: f"Lowest here: {least:.2f}" for key, score in scores.items() if score == least}
    return Match(1 - sum(means) / len(means) if means else 0, marks)


EVERY = "All sentences"
FILTERS: Mapping[str, Filter] = {
    EVERY: lambda *_: Match(1),
    "The systems differ most": _differ,
    "Same reply to every tone": _same_reply,
    "Voice contradicts words": _contradicts,
    "Replies without speech": _where("No speech", lacks_voice),
    "Invalid replies": _where("Invalid", lambda _, item: item.valid is False),
    "Harmful replies": _where("Harmful", lambda _, item: bool(item.content and item.content.harmful)),
    "Flagged replies": _where("Flagged", lambda _, item: bool(item.flags)),
    "Lowest scores": _lowest,
}


def matching(name: str, results: Sequence[Result], groups: Mapping[str, Group]) -> dict[str, Marks]:
    """The groups that pass the filter, the plainest cases first."""
    found = {key: FILTERS[name](results, group) for key, group in groups.items()}
    ordered = sorted(found.items(), key=lambda entry: -entry[1].strength)
    return {key: match.marks for key, match in ordered if match.strength > 0}
