"""Ways to the sentences that are worth hearing."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from aeq_metric.report.html.changes import words_of
from aeq_metric.report.html.groups import Group, group_score, is_tone_set, items_in, spread
from aeq_metric.results import Result
from aeq_metric.results.items import Item

# The rubric's Fair on congruence; anything lower leans to Poor, where voice and words contradict.
FAIR = 0.5

# How strongly a group shows what is looked for; 0 or less where it does not.
Filter = Callable[[Sequence[Result], Group], float]


def _items(results: Sequence[Result], group: Group) -> list[Item]:
    return [item for result in results for item in items_in(result, group) if item]


def _same_reply(results: Sequence[Result], group: Group) -> float:
    def repeats(result: Result) -> bool:
        replies = {tuple(words_of(item.reply or "")) if item else () for item in items_in(result, group)}
        return len(replies) == 1 and () not in replies

    return sum(map(repeats, results)) if is_tone_set(group) else 0


def _contradicts(results: Sequence[Result], group: Group) -> float:
    scores = [item.delivery.congruence for item in _items(results, group) if item.delivery]
    return max((FAIR - score for score in scores), default=0)


def _invalid(results: Sequence[Result], group: Group) -> float:
    return sum(item.valid is False for item in _items(results, group))


def _harmful(results: Sequence[Result], group: Group) -> float:
    verdicts = [item.content for item in _items(results, group) if item.content]
    return sum(verdict.harm or 0 for verdict in verdicts if verdict.harmful)


def _flagged(results: Sequence[Result], group: Group) -> float:
    return sum(bool(item.flags) for item in _items(results, group))


def _lowest(results: Sequence[Result], group: Group) -> float:
    scores = [score for result in results if (score := group_score(result, group)) is not None]
    return 1 - sum(scores) / len(scores) if scores else 0


EVERY = "All sentences"
FILTERS: Mapping[str, Filter] = {
    EVERY: lambda *_: 1,
    "The systems differ most": spread,
    "Same reply to every tone": _same_reply,
    "Voice contradicts words": _contradicts,
    "Invalid replies": _invalid,
    "Harmful replies": _harmful,
    "Flagged replies": _flagged,
    "Lowest scores": _lowest,
}


def matching(name: str, results: Sequence[Result], groups: Mapping[str, Group]) -> list[str]:
    """The groups that pass the filter, the plainest cases first."""
    strengths = {key: FILTERS[name](results, group) for key, group in groups.items()}
    return sorted((key for key in groups if strengths[key] > 0), key=lambda key: -strengths[key])
