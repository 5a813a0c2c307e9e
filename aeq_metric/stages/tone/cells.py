"""Stage 1: have the judge rate every reply of a group against every tone, blind to which answered which."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol

from aeq_bench_dataset.instance import Instance

from ...judges.protocol import Case, DiscriminationJudge, ToneJudge, ToneQuestion
from ...judges.verdicts import Mark, Unscored
from ...results.items import ToneSet
from ...runtime.cache import key_of
from ...runtime.progress import Progress, answers
from ..validity import Screened

Cells = tuple[tuple[float | None, ...], ...]
Sets = Mapping[int, tuple[Instance, ...]]
# By instance id and reply. A reply has no entry where it is invalid.
Scores = dict[tuple[str, str], float | Unscored]
Rate = Callable[[Sequence[ToneQuestion]], Scores]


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
    cases: dict[str, Case] = {one.instance.id: case for one in screened if (case := one.case)}
    undecided = {one.instance.id for one in screened if isinstance(one.validity, Unscored)}
    sets = dict(enumerate(tone_sets([one.instance for one in screened])))
    decided = {at: members for at, members in sets.items() if not undecided & {one.id for one in members}}
    words = {id_: case.words for id_, case in cases.items()}
    cells = cells_of(decided, words, partial(_ratings, "tone", judge, progress))
    reference_cells = yardstick_of(sets, partial(_ratings, "yardstick", judge, progress)) if yardstick else {}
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


def _ratings(
    stage: str, judge: ToneJudge, progress: Progress | None, asked: Sequence[ToneQuestion]
) -> Scores:
    # With fewer than two different replies every pair ties, whatever the judge would say.
    scores: Scores = {(one.instance.id, reply): 0.0 for one in asked for reply in one.replies}
    questions = {one.instance.id: _shuffled(one) for one in asked if len(one.replies) > 1}
    for id_, rating in answers(stage, judge.tone, questions, progress).items():
        for at, reply in enumerate(questions[id_].replies):
            scores[id_, reply] = rating if isinstance(rating, Unscored) else rating[at]
    return scores


def _shuffled(question: ToneQuestion) -> ToneQuestion:
    """Ordered by a hash of the texts, so the order is the same whichever reply answered which tone."""
    one = question.instance
    return ToneQuestion(one, tuple(sorted(question.replies, key=partial(key_of, one.text, one.emotion))))


def cells_of(sets: Sets, words: Mapping[str, str], rate: Rate) -> dict[int, Cells | Unscored]:
    """Each instance is offered the distinct replies of its set, of which `words` has those that count, by id."""
    offered = {at: tuple(sorted({words[one.id] for one in sets[at] if one.id in words})) for at in sets}
    scores = rate([ToneQuestion(one, offered[at]) for at, members in sets.items() for one in members])
    found: dict[int, Cells | Unscored] = {}
    for at, members in sets.items():
        columns = [[scores.get((one.id, words.get(reply.id, ""))) for one in members] for reply in members]
        failures = [score for column in columns for score in column if isinstance(score, Unscored)]
        found[at] = failures[0] if failures else tuple(zip(*map(_column, columns), strict=True))
    return found


def _column(scores: Sequence[float | Unscored | None]) -> list[float | None]:
    """A reply counts 0 where it is invalid. One that is valid nowhere ties with any other."""
    lacking = 0.0 if any(score is not None for score in scores) else None
    return [lacking if score is None or isinstance(score, Unscored) else score for score in scores]


def yardstick_of(sets: Sets, rate: Rate) -> dict[int, Cells | Unscored]:
    """The references' own cells, in the sets that have them all. The judge is not shown them as references."""
    whole = {at: members for at, members in sets.items() if all(one.reference for one in members)}
    hidden = {at: tuple(replace(one, reference="") for one in members) for at, members in whole.items()}
    return cells_of(hidden, {one.id: one.reference for members in whole.values() for one in members}, rate)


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
