"""Agreement reply by reply: a judge against people, people against each other, and a constant judge.

Each rating makes one pair, so a judge meets one person at a time, just as another person does.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, permutations
from statistics import fmean

import numpy as np

from ...ratings import scales
from ...stats import coefficients
from ...stats.coefficients import Array
from ...stats.jackknife import Statistic, coefficient, numbered, share
from .rated import Rated

MEASURES = ("exact", "kappa", "spearman", "alpha", "icc", "consistency")
# Of two replies, any correlation is 1 or -1.
MIN_REPLIES = 3
_ALL_ALIKE = "every rating is the same"
_NO_PAIRS = "it needs two systems' replies to one instance, rated by the same person"


@dataclass(frozen=True)
class Concordance:
    replies: int
    measures: dict[str, Statistic]
    confusion: list[list[int]]  # rows: a person's grade; columns: the judge's, or the other person's


def among_people(rated: Sequence[Rated], criterion: str) -> Concordance:
    size = len(scales.grades(criterion))
    shared = [reply for reply in rated if len(reply.grades) > 1]
    if not shared:
        alone = len({rater for reply in rated for rater in reply.grades}) < 2
        return _undefined("there is only one rater" if alone else "no reply has two raters", MEASURES, size)
    pairs = [(r.group, *pair) for r in shared for pair in permutations(r.grades.values(), 2)]
    groups, first, second = _columns(pairs)
    measures = _paired(groups, first, second, second, size)
    counts = np.array([np.bincount(list(reply.grades.values()), minlength=size) for reply in shared])
    units = numbered([reply.group for reply in shared])
    measures["alpha"] = coefficient(lambda keep: coefficients.alpha(counts[keep]), units, _ALL_ALIKE)
    measures["icc"] = coefficient(lambda keep: coefficients.icc(counts[keep]), units, _ALL_ALIKE)
    measures["consistency"] = _consistency(
        [
            (one.group, one.grades[a] - other.grades[a], one.grades[b] - other.grades[b])
            for one, other in _rivals(shared)
            for a, b in combinations(sorted(one.grades.keys() & other.grades.keys()), 2)
        ]
    )
    return _finished(len(shared), measures, coefficients.confusion(first, second, size))


def with_judge(scored: Sequence[tuple[Rated, float]], criterion: str) -> Concordance:
    """Spearman's correlation takes the judge's score as it is; the rest take the nearest grade."""
    size = len(scales.grades(criterion))
    if not scored:
        names = [name for name in MEASURES if name != "icc"]
        return _undefined("the judge scored none of the replies that people graded", names, size)
    given = {(r.system, r.id): scales.nearest_grade(criterion, score) for r, score in scored}
    pairs = [(r.group, g, given[r.system, r.id], score) for r, score in scored for g in r.grades.values()]
    groups, people, judge, scores = _columns(pairs)
    measures = _paired(groups, people, judge, scores, size)
    counts = np.eye(size)[people] + np.eye(size)[judge]
    measures["alpha"] = coefficient(lambda keep: coefficients.alpha(counts[keep]), groups, _ALL_ALIKE)
    steps = []
    for one, other in _rivals([reply for reply, _ in scored]):
        if both := one.grades.keys() & other.grades.keys():
            theirs = fmean(one.grades[rater] - other.grades[rater] for rater in both)
            steps.append((one.group, theirs, given[one.system, one.id] - given[other.system, other.id]))
    measures["consistency"] = _consistency(steps)
    return _finished(len(scored), measures, coefficients.confusion(people, judge, size))


def with_constant(rated: Sequence[Rated], criterion: str) -> tuple[str, Concordance]:
    """A judge that always gives the grade that people gave most often, and that grade."""
    usual = int(np.bincount([grade for reply in rated for grade in reply.grades.values()]).argmax())
    found = with_judge([(reply, usual / scales.top(criterion)) for reply in rated], criterion)
    if found.measures["kappa"].value is not None:
        found = replace(found, measures={**found.measures, "kappa": Statistic(0.0, 0.0, 0.0)})
    return scales.grades(criterion)[usual], found


def _paired(groups: Array, people: Array, other: Array, scores: Array, size: int) -> dict[str, Statistic]:
    def kappa(keep: Array) -> float:
        return coefficients.weighted_kappa(coefficients.confusion(people[keep], other[keep], size))

    flat = _ALL_ALIKE if np.ptp(people) == 0 else "the judge's score never varies"
    return {
        "exact": share(people == other, groups, ""),
        "kappa": coefficient(kappa, groups, _ALL_ALIKE),
        "spearman": coefficient(lambda keep: coefficients.spearman(people[keep], scores[keep]), groups, flat),
    }


def _rivals(rated: Sequence[Rated]) -> list[tuple[Rated, Rated]]:
    by_id: dict[str, list[Rated]] = {}
    for reply in rated:
        by_id.setdefault(reply.id, []).append(reply)
    return [pair for replies in by_id.values() for pair in combinations(replies, 2)]


def _consistency(steps: Sequence[tuple[str, float, float]]) -> Statistic:
    if not steps:
        return Statistic(None, reason=_NO_PAIRS)
    groups, first, second = _columns(steps)
    return share(coefficients.consistent(first, second), groups, _NO_PAIRS)


def _columns(rows: Sequence[tuple]) -> list[Array]:
    groups, *others = zip(*rows, strict=True)
    return [numbered(groups), *map(np.array, others)]


def _finished(replies: int, measures: dict[str, Statistic], table: Array) -> Concordance:
    if replies < MIN_REPLIES:
        few = Statistic(None, reason=f"too few replies: it needs {MIN_REPLIES}")
        measures = {
            name: found if name in ("exact", "consistency") else few for name, found in measures.items()
        }
    return Concordance(replies, measures, table.tolist())


def _undefined(reason: str, names: Sequence[str], size: int) -> Concordance:
    measures = dict.fromkeys(names, Statistic(None, reason=reason))
    return Concordance(0, measures, [[0] * size for _ in range(size)])
