"""Does the judge order the systems as people do? Each pair is settled by itself, and the verdict by all."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ...runtime.english import counted
from ...stats.jackknife import FEW_GROUPS, Contrast, Statistic, contrast, numbered, unseen_share
from .correction import MIN_RATED, Corrected
from .rated import OVERALL, JudgeScores, Rated, ids_on

# Systems this close to people, a tenth of the step from Fair to Good, can be put in either order.
LEVEL = 0.05
# Normal quantile for an 80% chance that the further ratings settle a pair.
_POWER = 0.84
_FAULTS = {
    "reversed": "people put {0} above {1}, and the judge does the opposite",
    "missed": "people put {0} clearly above {1}, and the judge does not",
    "invented": "people find {0} and {1} level, and the judge sets them well apart",
}


@dataclass(frozen=True)
class SystemPair:
    """The gap between two systems, of which people put the first at least as high as the second."""

    first: str
    second: str
    people: Statistic
    judge: Statistic
    outcome: str  # "same order", "level", "open", "reversed", "missed" or "invented"
    instances_needed: int | None = None  # rated per system, to settle an open pair


@dataclass(frozen=True)
class Verdict:
    outcome: str  # "fit", "not fit" or "undecided"
    sentence: str
    more_ratings: int | None = None


def pairs_of(judge: JudgeScores, criterion: str, rated: Sequence[Rated], *, random: bool) -> list[SystemPair]:
    """A random sample speaks for the whole, so it is set against the judge's scores of every instance."""
    people: dict[str, list[tuple[str, float]]] = {}
    judged: dict[str, list[tuple[str, float]]] = {}
    for system in judge.systems_on(criterion):
        own = [reply for reply in rated if reply.system == system]
        ids = ids_on(judge.results[system], criterion) if random else {r.id: r.group for r in own}
        worths = {id_: w for id_ in ids if (w := judge.worth(system, id_, criterion)) is not None}
        if kept := [(reply.group, reply.worth) for reply in own if random or reply.id in worths]:
            people[system] = kept
            judged[system] = [(ids[id_], worth) for id_, worth in worths.items()]
    names = sorted(
        (system for system in people if judged[system]),
        key=lambda system: -math.fsum(worth for _, worth in people[system]) / len(people[system]),
    )
    speaks = {system: judge.results[system].summary.speaks for system in names}
    rivals = [(a, b) for a, b in combinations(names, 2) if criterion != OVERALL or speaks[a] == speaks[b]]
    return [
        _pair(
            (a, b),
            _gap(people[a], people[b]),
            _gap(judged[a], judged[b]),
            min(len(people[a]), len(people[b])),
            len(rivals),
        )
        for a, b in rivals
    ]


def verdict_on(
    pairs: Sequence[SystemPair], scores: Sequence[Corrected], instances: int, *, random: bool
) -> Verdict:
    if not pairs:
        return Verdict("undecided", "Cannot tell: ranking needs ratings of two comparable systems.")
    scope = "" if random else " This holds for the rated replies only, which are no recorded random draw."
    if faults := [_FAULTS[p.outcome].format(p.first, p.second) for p in pairs if p.outcome in _FAULTS]:
        return Verdict("not fit", f"Not fit for ranking systems: {'; '.join(faults)}.{scope}")
    ranked = [score for score in scores if any(score.system in (p.first, p.second) for p in pairs)]
    settled = sum(pair.outcome == "same order" for pair in pairs)
    needed = max([MIN_RATED, *(pair.instances_needed or 0 for pair in pairs)])
    if more := sum(max(0, needed - score.rated) for score in ranked):
        sentence = (
            f"Cannot tell yet: people confirm its order for {settled} of {_pairs(pairs)} of systems. "
            f"It would take about {more:,} more rated replies ({needed:,} instances per system in all)"
        )
        limit = f", which the data's {instances:,} instances do not allow" if needed > instances else ""
        return Verdict("undecided", f"{sentence}{limit}.", more)
    if not settled:
        return Verdict(
            "undecided", "Cannot tell: people find these systems level, so there is no order to check."
        )
    if skipped := sum(score.skipped for score in ranked):
        scope += f" Skipped replies ({skipped}) are not counted."
    return Verdict(
        "fit",
        f"Fit for ranking these {len(ranked)} systems: it has people's order wherever they find a "
        f"difference ({settled} of {_pairs(pairs)}).{scope}",
    )


def disorder(pairs: Sequence[SystemPair]) -> list[str]:
    """Each pair that the judge and people put the other way round, and whether that could be noise."""
    return [
        f"people put {pair.first} above {pair.second} by {pair.people.value:.2f}, the judge puts it below by "
        f"{-pair.judge.value:.2f}" + ("" if pair.outcome in _FAULTS else " (this may yet be noise)")
        for pair in pairs
        if pair.people.value and pair.judge.value and min(pair.people.value, -pair.judge.value) >= 0.005
    ]


def _pairs(pairs: Sequence[SystemPair]) -> str:
    return counted(len(pairs), "pair")


def _gap(first: Sequence[tuple[str, float]], second: Sequence[tuple[str, float]]) -> Contrast:
    groups, values = zip(*first, *second, strict=True)
    is_first = np.arange(len(values)) < len(first)
    return contrast(np.array(values), numbered(groups), is_first, ~is_first)


def _pair(names: tuple[str, str], people: Contrast, judge: Contrast, n: int, pairs: int) -> SystemPair:
    if math.isnan(people.error) or math.isnan(judge.error):
        gaps = [Statistic(gap.value, reason=FEW_GROUPS) for gap in (people, judge)]
        return SystemPair(*names, gaps[0], gaps[1], "open", max(MIN_RATED, 2 * n))
    low, high = _bounds(people, n, 0.95)
    # "Fit" needs every pair, and "not fit" only one: so only a fault must allow for the number of pairs.
    sure_low, sure_high = _bounds(people, n, 1 - 0.05 / pairs)
    judge_low, judge_high = judge.value - judge.half_width(), judge.value + judge.half_width()
    apart = max(judge_low, -judge_high) > LEVEL
    outcome, needed = "open", None
    if low > 0 and judge_low > 0:
        outcome = "same order"
    elif sure_low > 0 and judge_high < sure_low:
        outcome = "reversed" if judge_high < 0 else "missed"
    elif apart and max(-sure_low, sure_high) <= LEVEL:
        outcome = "invented"
    elif not apart and max(-low, high) <= LEVEL:
        outcome = "level"
    else:
        needed = max(_instances_needed(people, n), 2 * n if low > 0 else 0)
    gaps = [
        Statistic(gap.value, max(-1.0, bottom), min(1.0, top))
        for gap, bottom, top in ((people, low, high), (judge, judge_low, judge_high))
    ]
    return SystemPair(*names, gaps[0], gaps[1], outcome, needed)


def _bounds(gap: Contrast, n: int, level: float) -> tuple[float, float]:
    half, unseen = gap.half_width(level), unseen_share(n, level)
    return gap.value - max(half, unseen * (1 + gap.value)), gap.value + max(half, unseen * (1 - gap.value))


def _instances_needed(people: Contrast, n: int) -> int:
    """To settle the pair if the gap is as it seems now; rounded up to ten, since it is a rough figure."""
    gap = max(people.value, LEVEL)
    for_spread = n * ((people.half_width() + _POWER * people.error) / gap) ** 2
    for_unseen = n * unseen_share(n) * (1 + gap) / gap
    return math.ceil(max(for_spread, for_unseen, n + 1) / 10) * 10
