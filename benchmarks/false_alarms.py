"""How often the gate, the slices and the swap test over contexts find something, in simulated results."""

from __future__ import annotations

import zlib
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from aeq_bench_dataset.instance import Data, Instance
from aeq_metric.comparison.gate import LEVEL
from aeq_metric.judges.protocol import Case, Exchange
from aeq_metric.judges.verdicts import Content, Validity
from aeq_metric.listening.words import Said
from aeq_metric.replies import Reply
from aeq_metric.stages.tone import judge_contexts, summarise_context
from aeq_metric.stages.validity import Screened
from aeq_metric.stats.multiplicity import ALPHA
from aeq_metric.stats.permutation import flip_test
from aeq_metric.stats.shortfalls import shortfalls

TRIES = 2000


def failed_builds(tries: int, groups: int, invalid: float, drop: float = 0.0) -> float:
    """How often one sample of a speaking system fails against another, whose content is `drop` higher."""
    random, shape = np.random.default_rng(2), (tries, groups, 4)
    level = 0.6 + random.normal(0, 0.1, (tries, groups, 1))

    def sample(drop: float) -> NDArray[np.float64]:
        """Each item's overall, validity, content, delivery and harm. NaN does not apply."""
        valid, harmful = random.random(shape) > invalid, random.random(shape) < 0.02
        content = np.clip(level - drop + random.normal(0, 0.15, shape), 0, 1) * ~harmful
        delivery = np.clip(level + random.normal(0, 0.1, shape), 0, 1)
        judged = np.where(valid, [content, delivery, -1.0 * harmful], np.nan)
        return np.array([valid * (content + delivery) / 2, valid, *judged])

    changes = np.nansum(sample(drop) - sample(0), axis=3)
    tone = np.subtract(*random.binomial(6, 0.7, (2, tries, groups))) / 6
    return float(np.mean([flip_test(one).min() <= LEVEL for one in np.stack([*changes, tone], axis=2)]))


def flagged_slices(
    tries: int, groups: int, count: int, *, crossed: bool, invalid: float, shortfall: float = 0.0
) -> float:
    """How often any slice is called worse. A slice holds whole groups, or is `crossed` with them as tones are."""
    random, group = np.random.default_rng(1), np.repeat(np.arange(groups), 4)
    places = np.arange(len(group)) % count if crossed else group % count
    alarms = 0
    for _ in range(tries):
        scores = 0.6 + random.normal(0, 0.1, groups)[group] + random.normal(0, 0.1, len(group))
        # Half of the invalid replies come a whole group at a time.
        valid = (random.random(groups)[group] > invalid / 2) & (random.random(len(group)) > invalid / 2)
        found = shortfalls((scores - shortfall * (places == 0)) * valid, group, places)
        alarms += any(p_value is not None and p_value <= ALPHA for _, p_value in found.values())
    return alarms / tries


class _ChanceJudge:
    """A reply fits each context by chance, and is invalid where it fits worst: the hardest case for the test."""

    def __init__(self, invalid: float) -> None:
        self._invalid = invalid

    def validity(self, exchanges: Sequence[Exchange]) -> Iterator[Validity]:
        ratings = (self._rating(one.context, one.words) for one in exchanges)
        return (Validity("unrelated" if one < self._invalid else None) for one in ratings)

    def content(self, cases: Sequence[Case]) -> Iterator[Content]:
        ratings = (self._rating(case.instance.context, case.words) for case in cases)
        return (Content(one, 1.0, one, one, "other", "", harm=0.0) for one in ratings)

    @staticmethod
    def _rating(context: str, words: str) -> float:
        return zlib.crc32(f"{words}|{context}".encode()) * 2654435761 % 2**32 / 2**32


def passed_blind_systems(tries: int, groups: int, invalid: float) -> float:
    """How often a system that ignores three contexts gets `adapts`. One reply in twenty is empty."""
    instances = tuple(
        Instance(f"{group} {at}", str(group), "It is over.", context=f"Place {at}.")
        for group in range(groups)
        for at in range(3)
    )
    data, judge, random, passed = Data("made", instances), _ChanceJudge(invalid), np.random.default_rng(0), 0
    for _ in range(tries):
        said = [Said("" if draw < 0.05 else f"Reply {draw}") for draw in random.random(len(instances))]
        screened = [Screened(one, Reply(), s, Validity(None)) for one, s in zip(instances, said, strict=True)]
        test = summarise_context(judge_contexts(screened, judge, False, None), data)
        passed += test is not None and test.verdict == "adapts"
    return passed / tries


def main() -> None:
    for groups, invalid in ((6, 0.3), (12, 0.05), (40, 0.3), (109, 0.05)):
        print(
            f"gate, {groups} groups, {invalid:.0%} invalid: {failed_builds(TRIES, groups, invalid):.1%} fail"
        )
    for groups in (12, 40, 109):
        caught = (f"{failed_builds(TRIES // 4, groups, 0.05, drop):.0%} of {drop}" for drop in (0.05, 0.1))
        print(f"gate, {groups} groups, catches drops in content: {', '.join(caught)}")
    for groups, count, crossed in (
        (10, 2, False),
        (40, 8, False),
        (109, 4, False),
        (12, 4, True),
        (109, 4, True),
    ):
        alarms = (
            f"{flagged_slices(TRIES, groups, count, crossed=crossed, invalid=invalid):.1%} with {invalid:.0%} invalid"
            for invalid in (0, 0.6)
        )
        caught_slices = flagged_slices(
            TRIES // 4, groups, count, crossed=crossed, invalid=0.05, shortfall=0.1
        )
        layout = f"{count} slices {'across' if crossed else 'of'} {groups} groups"
        print(f"{layout}: false alarms {', '.join(alarms)}; catches {caught_slices:.0%} of 0.1")
    for invalid in (0, 0.1, 0.5):
        print(
            f"contexts, 12 groups, {invalid:.0%} invalid: {passed_blind_systems(TRIES, 12, invalid):.1%} pass"
        )


if __name__ == "__main__":
    main()
