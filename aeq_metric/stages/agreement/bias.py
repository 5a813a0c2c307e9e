"""Judge minus people, by system, emotion, reply length and speaker.

A score is finer than a grade, and a judge may be strict throughout or use only part of the scale. None of
that favours anyone. So a level is tested against the other levels, not against zero, and a finding must
hold up once the scores are put, in order, onto people's own grades.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ...ratings import scales
from ...stats.coefficients import Array
from ...stats.jackknife import (
    FEW_GROUPS,
    Contrast,
    Statistic,
    against_zero,
    numbered,
    pooled_contrast,
    with_room,
)
from ...stats.means import estimate
from ...stats.multiplicity import ALPHA, holm
from .rated import JudgeScores, Rated

# A tenth of the step from Fair to Good. Rounding to grades can move a mean by about as much.
MIN_BIAS = 0.05
EVERYTHING = "all"


@dataclass(frozen=True)
class Bias:
    by: str  # "all", "system", "emotion", "length" or "speaker"
    level: str
    replies: int
    judge: float
    people: float
    gap: Statistic  # judge minus people
    beyond_others: float | None = None  # the gap less that of the other levels, flagged ones aside
    p_value: float | None = None  # Holm-corrected by `flagged`; None where there was no test
    p_rescaled: float | None = None  # of the same gap, with the judge's scores on people's scale
    flagged: bool = False


class _Test(NamedTuple):
    gap: float
    p_value: float
    p_rescaled: float


def measure(judge: JudgeScores, scored: Sequence[tuple[Rated, float]], criterion: str) -> list[Bias]:
    """Every level's gap, with p-values that are not yet corrected for their number."""
    if not scored:
        return []
    rated = [reply for reply, _ in scored]
    names = [reply.group for reply in rated]
    scores = np.array([score for _, score in scored])
    people = np.array([fmean(reply.grades.values()) for reply in rated]) / scales.top(criterion)

    def row(by: str, level: str, mask: Array, test: _Test | None) -> Bias:
        found = estimate(((names[at], scores[at] - people[at]) for at in np.flatnonzero(mask)), (-1, 1))
        assert found is not None
        gap = Statistic(found.mean, found.low, found.high, FEW_GROUPS if found.low is None else None)
        if found.low is not None and np.ptp((scores - people)[mask]) < 1e-9:
            gap = Statistic(found.mean, *with_room(found.mean, 0, found.n, -1))
        means = float(scores[mask].mean()), float(people[mask].mean())
        beyond_others, p_value, p_rescaled = test or (None, None, None)
        return Bias(by, level, found.n, *means, gap, beyond_others, p_value, p_rescaled)

    rounded = np.array([scales.nearest_grade(criterion, score) for score in scores]) / scales.top(criterion)
    whole = _test(*(against_zero(view - people, names) for view in (scores, rounded)))
    rows = [replace(row(EVERYTHING, EVERYTHING, np.ones(len(rated), dtype=bool), whole), beyond_others=None)]
    views = (scores - people, _on_their_scale(scores, people) - people)
    for by, labels in _factors(judge, rated):
        masks = {level: np.array(labels) == level for level in _ordered(by, labels)}
        if len(masks) > 1:
            tests = _against_others(masks, views, numbered(names))
            rows += [row(by, level, mask, tests.get(level)) for level, mask in masks.items()]
    return rows


def flagged(tables: Sequence[Sequence[Bias]]) -> list[list[Bias]]:
    """One judge's tables, with Holm's correction over all of their tests together."""
    corrected = iter(holm([row.p_value for table in tables for row in table if row.p_value is not None]))

    def decided(row: Bias) -> Bias:
        if row.p_value is None:
            return row
        p_value = next(corrected)
        size = row.gap.value if row.by == EVERYTHING else row.beyond_others
        clear = max(p_value, row.p_rescaled or 0) <= ALPHA
        return replace(row, p_value=p_value, flagged=clear and abs(size or 0) >= MIN_BIAS)

    return [[decided(row) for row in table] for table in tables]


def _against_others(masks: dict[str, Array], views: Sequence[Array], groups: Array) -> dict[str, _Test]:
    """A level that stands out is set aside, so that the rest do not seem biased the other way beside it."""
    left = dict(masks)
    tests: dict[str, _Test] = {}
    while len(left) > 1:
        pool = np.any(list(left.values()), axis=0)
        found = {
            level: test
            for level, mask in left.items()
            if (test := _test(*(pooled_contrast(view, groups, mask, pool & ~mask) for view in views)))
        }
        if len(left) == len(found) == 2:
            # Two levels make one test. It goes to the level that is further from people.
            level = max(found, key=lambda name: abs(views[0][left[name]].mean()))
            return {**tests, level: found[level]}
        clear = [level for level in found if found[level].p_value <= ALPHA / len(found)]
        if not clear:
            return {**tests, **found}
        level = max(clear, key=lambda name: abs(found[name].gap))
        tests[level] = found[level]
        del left[level]
    return tests


def _test(gap: Contrast, rescaled: Contrast) -> _Test | None:
    """None with too few groups, or where judge and people agree on every reply."""
    if math.isnan(gap.error) or max(abs(gap.value), gap.error) < 1e-9:
        return None
    return _Test(gap.value, gap.p_value, rescaled.p_value if gap.value * rescaled.value > 1e-12 else 1.0)


def _on_their_scale(scores: Array, people: Array) -> Array:
    """The judge's lowest score becomes people's lowest, and so on upwards; ties share their mean."""
    _, which, ties = np.unique(scores, return_inverse=True, return_counts=True)
    return (np.bincount(np.sort(which), np.sort(people)) / ties)[which]


def _factors(judge: JudgeScores, rated: Sequence[Rated]) -> Iterator[tuple[str, list[str]]]:
    """Each reply's level, or the empty string where it has none."""
    yield "system", [reply.system for reply in rated]
    if not all(reply.id in judge.results[reply.system].by_id for reply in rated):
        return  # whole groups were rated
    items = [judge.results[reply.system].by_id[reply.id] for reply in rated]
    yield "emotion", [item.emotion or "" for item in items]
    yield "length", _lengths(np.array([len((item.reply or "").split()) for item in items]))
    yield "speaker", [judge.results[reply.system].data.by_id[reply.id].speaker for reply in rated]


def _lengths(words: Array) -> list[str]:
    third = np.searchsorted(np.quantile(words, [1 / 3, 2 / 3]), words)
    names = {at: f"{words[third == at].min()} to {words[third == at].max()} words" for at in set(third)}
    return [names[at] for at in third]


def _ordered(by: str, labels: Sequence[str]) -> list[str]:
    levels = sorted(set(labels) - {""})
    return sorted(levels, key=lambda name: int(name.split()[0])) if by == "length" else levels
