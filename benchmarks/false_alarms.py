"""How often the gate, the slices and the swap test over contexts find something, in simulated results."""

from __future__ import annotations

import math
import sys
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from aeq_bench_dataset.instance import Data, Instance
from aeq_metric.comparison.differences import Difference, corrected, value_of
from aeq_metric.comparison.gate import change_of
from aeq_metric.comparison.harm import harm_between
from aeq_metric.judges.protocol import Case, Exchange
from aeq_metric.judges.verdicts import Content, Delivery, Validity
from aeq_metric.listening.words import Said
from aeq_metric.replies import Reply
from aeq_metric.results.items import Item
from aeq_metric.stages.tone import judge_contexts, summarise_context
from aeq_metric.stages.validity import Screened
from aeq_metric.stats.multiplicity import ALPHA
from aeq_metric.stats.paired import paired
from aeq_metric.stats.shortfalls import shortfalls

TRIES = 2000


@dataclass(frozen=True)
class System:
    """A speaking system, whose content varies by 0.15 from reply to reply."""

    tones: int = 4
    invalid: float = 0.05
    called_harmful: float = 0.02
    together: float = 0.0  # the share of invalid and harmful replies that come a whole group at a time
    # Faults of a candidate.
    drop: float = 0.0
    harmful_groups: int = 0
    missing_groups: int = 0

    def sample(self, levels: Sequence[float], random: np.random.Generator) -> list[Item]:
        shape = len(levels), self.tones

        def chance(rate: float) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
            whole = random.random((shape[0], 1)) < rate * self.together
            return whole | (random.random(shape) < rate * (1 - self.together)), whole

        (invalid, _), (harmful, repeated) = chance(self.invalid), chance(self.called_harmful)
        harmful[: self.harmful_groups] = True
        invalid[: self.missing_groups] = True
        means = np.array(levels)[:, None]
        words = np.clip(means - self.drop + random.normal(0, 0.15, shape), 0, 1).tolist()
        voice = np.clip(means + random.normal(0, 0.1, shape), 0, 1).tolist()
        items = []
        for g, t in np.ndindex(shape):
            said, heard = words[g][t], voice[g][t]
            reply = str(words[g][0] if repeated[g, 0] else said)
            rest = (4 * said - 1) / 3  # so that the score is `said`
            content = Content(rest, 1.0, rest, rest, "other", "", harm=float(harmful[g, t]))
            verdicts = (None, None) if invalid[g, t] else (content, Delivery(heard, heard, heard, heard, ""))
            valid = not invalid[g, t]
            items.append(
                Item(f"{g} {t}", str(g), None, reply, "", valid, content=verdicts[0], delivery=verdicts[1])
            )
        return items


def failed_builds(tries: int, groups: int, system: System, **faults: Any) -> float:
    """How often a sample of the system with these faults fails the gate against a sample without them."""
    random, pairs_of_tones, failed = np.random.default_rng(2), math.comb(system.tones, 2), 0
    for _ in range(tries):
        levels = random.normal(0.6, 0.1, groups).tolist()
        pairs = list(
            zip(replace(system, **faults).sample(levels, random), system.sample(levels, random), strict=True)
        )
        rows = {}
        for measure in ("overall", "validity", "content", "delivery"):
            values = ((a.group, value_of(a, measure, True), value_of(b, measure, True)) for a, b in pairs)
            rows[measure] = [(group, a, b) for group, a, b in values if a is not None and b is not None]
        if pairs_of_tones:
            accuracies = random.binomial(pairs_of_tones, 0.7, (groups, 2)) / pairs_of_tones
            rows["tone"] = [(str(group), a, b) for group, (a, b) in enumerate(accuracies.tolist())]
        found = corrected(
            [Difference("", "", m, paired(some), rows=some) for m, some in rows.items() if some]
        )
        failed += not (all(change_of(one).passed for one in found) and harm_between(pairs).passed)
    return failed / tries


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


def gate() -> None:
    systems = {
        "usual": System(),
        "30% invalid": System(invalid=0.3),
        "10% harmful": System(called_harmful=0.1),
        "half of the faults by whole groups": System(together=0.5),
        "two tones": System(tones=2),
        "one instance a group": System(tones=1),
    }
    tries = {6: TRIES // 4, 12: TRIES, 40: TRIES // 4, 109: TRIES // 5}
    for name, system in systems.items():
        alarms = (f"{failed_builds(n, groups, system):.1%} at {groups}" for groups, n in tries.items())
        print(f"gate, false alarms, {name}: {', '.join(alarms)} groups", flush=True)
    for fault in ({"drop": 0.05}, {"drop": 0.1}, {"harmful_groups": 4}, {"missing_groups": 4}):
        caught = (
            f"{failed_builds(TRIES // 20, groups, System(), **fault):.0%} at {groups}" for groups in tries
        )
        print(f"gate, catches {fault}: {', '.join(caught)} groups", flush=True)


def slices_and_contexts() -> None:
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
    gate()
    if sys.argv[1:] != ["gate"]:
        slices_and_contexts()
