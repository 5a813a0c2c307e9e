"""Does the judge order the systems as people do? Each pair is settled by itself."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from statistics import fmean

import numpy as np

from ...stats.jackknife import FEW_GROUPS, Contrast, Statistic, contrast, numbered, unseen_share, with_room
from ...stats.multiplicity import ALPHA
from ...stats.paired import POWER_MARGIN
from .correction import MIN_RATED
from .rated import OVERALL, JudgeScores, Rated, ids_on

# Systems this close to people, a tenth of the step from Fair to Good, can be put in either order.
LEVEL = 0.05
FAULTS = {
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
    untypical: bool = False  # it is open because the rated replies alone give another outcome


def pairs_of(judge: JudgeScores, criterion: str, rated: Sequence[Rated], *, random: bool) -> list[SystemPair]:
    """People's gaps against those between the judge's published means.

    Only a random sample speaks for the whole. Other ratings settle a pair if the judge's scores of the rated
    replies give the same outcome as its means.
    """
    replies = {s: [r for r in rated if r.system == s] for s in judge.systems_on(criterion)}
    people = {s: own for s in replies if (own := {r.id: r.worth for r in replies[s] if r.worth is not None})}
    judged = {system: judge.scores(system, criterion) for system in people}
    groups = {system: ids_on(judge.results[system], criterion) for system in people}
    names = sorted(people, key=lambda system: -fmean(people[system].values()))
    speaks = {system: judge.results[system].summary.speaks for system in names}
    rivals = [(a, b) for a, b in combinations(names, 2) if criterion != OVERALL or speaks[a] == speaks[b]]

    def settled(pair: tuple[str, str], *, whole: bool) -> SystemPair | None:
        both = {system: people[system].keys() & judged[system].keys() for system in pair}
        theirs, its = (
            [[(groups[s][id_], v) for id_, v in side[s].items() if whole or id_ in both[s]] for s in pair]
            for side in (people, judged)
        )
        if not all(its):
            return None
        answered = min(len(replies[system]) for system in pair)
        return _pair(pair, _gap(*theirs), _gap(*its), min(map(len, theirs)), answered, len(rivals))

    pairs = []
    for pair in rivals:
        found = settled(pair, whole=True)
        assert found is not None
        alone = found if random else settled(pair, whole=False)
        outcomes = {found.outcome, alone.outcome if alone else "open"}
        if len(outcomes) > 1 and not outcomes <= FAULTS.keys():
            needed = found.instances_needed or (alone.instances_needed if alone else None)
            found = replace(found, outcome="open", instances_needed=needed, untypical="open" not in outcomes)
        pairs.append(found)
    return pairs


def disorder(pairs: Sequence[SystemPair]) -> list[str]:
    """Each pair that the judge and people put the other way round, and whether that could be noise."""
    return [
        f"people put {pair.first} above {pair.second} by {pair.people.value:.2f}, the judge puts it below by "
        f"{-pair.judge.value:.2f}" + ("" if pair.outcome in FAULTS else " (this may yet be noise)")
        for pair in pairs
        if pair.people.value and pair.judge.value and min(pair.people.value, -pair.judge.value) >= 0.005
    ]


def _gap(first: Sequence[tuple[str, float]], second: Sequence[tuple[str, float]]) -> Contrast:
    groups, values = zip(*first, *second, strict=True)
    is_first = np.arange(len(values)) < len(first)
    return contrast(np.array(values), numbered(groups), is_first, ~is_first)


def _pair(
    names: tuple[str, str], people: Contrast, judge: Contrast, n: int, answered: int, pairs: int
) -> SystemPair:
    """Of the replies that people `answered` for per system, `n` have a grade."""
    if math.isnan(people.error) or math.isnan(judge.error):
        gaps = [Statistic(gap.value, reason=FEW_GROUPS) for gap in (people, judge)]
        return SystemPair(*names, gaps[0], gaps[1], "open", max(MIN_RATED, 2 * answered))
    low, high = with_room(people.value, people.half_width(), n, -1)
    # "Fit" needs every pair, and "not fit" only one: so only a fault must allow for the number of pairs.
    sure = 1 - ALPHA / pairs
    sure_low, sure_high = with_room(people.value, people.half_width(sure), n, -1, sure)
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
        needed = max(_instances_needed(people, n, answered), 2 * answered if low > 0 else 0)
    gaps = [
        Statistic(gap.value, max(-1.0, bottom), min(1.0, top))
        for gap, bottom, top in ((people, low, high), (judge, judge_low, judge_high))
    ]
    return SystemPair(*names, gaps[0], gaps[1], outcome, needed)


def _instances_needed(people: Contrast, n: int, answered: int) -> int:
    """To settle the pair if the gap is as it seems now; rounded up to ten, since it is a rough figure."""
    gap = max(people.value, LEVEL)
    for_spread = n * ((people.half_width() + POWER_MARGIN * people.error) / gap) ** 2
    for_unseen = n * unseen_share(n) * (1 + gap) / gap
    return math.ceil(max(for_spread, for_unseen, n + 1) * answered / n / 10) * 10
