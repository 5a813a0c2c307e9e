"""Stage 1: have the judge rate every reply of a group against every tone, blind to which answered which."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from aeq_bench_dataset.instance import Instance

from ...judges.protocol import Case, DiscriminationJudge, ToneJudge, ToneQuestion
from ...judges.verdicts import Mark, Unscored
from ...results.items import ToneSet
from ...runtime.cache import key_of
from ...runtime.progress import Progress, answers
from ..validity import Screened

Cells = tuple[tuple[float | None, ...], ...]


class _Judge(ToneJudge, DiscriminationJudge, Protocol): ...


def tone_sets(instances: Sequence[Instance]) -> list[tuple[Instance, ...]]:
    """Instances that differ in nothing that a system is given but the tone, in a fixed order."""
    alike: dict[tuple[str, ...], list[Instance]] = {}
    for instance in sorted(instances, key=lambda one: (one.group, one.id)):
        if instance.emotion:
            key = (instance.group, instance.text, instance.situation, instance.role)
            alike.setdefault(key, []).append(instance)
    return [tuple(members) for members in alike.values() if len({one.emotion for one in members}) > 1]


def judge_tone(
    screened: Sequence[Screened], judge: _Judge, yardstick: bool, progress: Progress | None
) -> list[ToneSet]:
    instances = [one.instance for one in screened]
    cases: dict[str, Case] = {one.instance.id: case for one in screened if (case := one.case)}
    undecided = {one.instance.id for one in screened if isinstance(one.validity, Unscored)}
    sets = dict(enumerate(tone_sets(instances)))
    decided = {at: members for at, members in sets.items() if not undecided & {one.id for one in members}}
    cells = _cells("tone", decided, {id_: case.words for id_, case in cases.items()}, judge, progress)
    hidden = {
        at: tuple(replace(one, reference="") for one in members)
        for at, members in sets.items()
        if yardstick and all(one.reference for one in members)
    }
    reference_cells = _cells(
        "yardstick", hidden, {one.id: one.reference for one in instances}, judge, progress
    )
    answered = {
        at: tuple(cases[one.id] for one in members if one.id in cases) for at, members in decided.items()
    }
    comparable = {at: some for at, some in answered.items() if len({c.instance.emotion for c in some}) > 1}
    marks = answers("discrimination", judge.discrimination, comparable, progress)
    no_validity = Unscored("a reply's validity is unscored")
    return [
        tone_set(members, cells.get(at, no_validity), reference_cells.get(at), marks.get(at))
        for at, members in sets.items()
    ]


def _cells(
    stage: str,
    sets: Mapping[int, tuple[Instance, ...]],
    words: Mapping[str, str],
    judge: ToneJudge,
    progress: Progress | None,
) -> dict[int, Cells | Unscored]:
    questions: dict[str, ToneQuestion] = {}
    for members in sets.values():
        distinct = {words[one.id] for one in members if one.id in words}
        # With fewer than two different replies every pair ties, whatever the judge would say.
        if len(distinct) > 1:
            questions |= {one.id: ToneQuestion(one, _shuffled(distinct, one)) for one in members}
    ratings = answers(stage, judge.tone, questions, progress)
    found: dict[int, Cells | Unscored] = {}
    for at, members in sets.items():
        rows = []
        for tone in members:
            rating = ratings.get(tone.id, ())
            if isinstance(rating, Unscored):
                found[at] = rating
                break
            of_reply = dict(zip(questions[tone.id].replies, rating, strict=True)) if rating else {}
            rows.append(tuple(of_reply.get(words[r.id], 0.0) if r.id in words else None for r in members))
        else:
            found[at] = tuple(rows)
    return found


def _shuffled(replies: set[str], instance: Instance) -> tuple[str, ...]:
    """Ordered by a hash of the texts, so the order is the same whichever reply answered which tone."""
    return tuple(sorted(replies, key=lambda reply: key_of(instance.text, instance.emotion, reply)))


def tone_set(
    members: tuple[Instance, ...],
    cells: Cells | Unscored,
    reference_cells: Cells | Unscored | None,
    mark: Mark | Unscored | None,
) -> ToneSet:
    outcomes = {"tone": cells, "yardstick": reference_cells, "discrimination": mark}
    failed = {name: outcome for name, outcome in outcomes.items() if isinstance(outcome, Unscored)}
    return ToneSet(
        group=members[0].group,
        ids=tuple(one.id for one in members),
        cells=None if isinstance(cells, Unscored) else cells,
        reference_cells=None if isinstance(reference_cells, Unscored) else reference_cells,
        discrimination=None if isinstance(mark, Unscored) else mark,
        reasons={name: f"unscored: {failure.reason}" for name, failure in failed.items()},
        raw_answers={name: failure.raw_answer for name, failure in failed.items() if failure.raw_answer},
    )
