"""The swap test's cells for one utterance in several contexts: does the reply follow the situation?

Validity sees the context, so a reply's own verdict says something about which context it answered. Reusing
it would pass a system that ignores the context. So every reply is screened and scored under every context.
"""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Protocol

from aeq_bench_dataset.instance import Instance

from ...judges.protocol import Case, ContentJudge, Exchange, ValidityJudge
from ...judges.verdicts import Unscored, Validity
from ...listening.words import is_empty
from ...results.items import ToneSet
from ...runtime.progress import Progress, answers
from ..validity import Screened
from .cells import Cells, tone_set

# A set of k contexts takes k² verdicts, so a larger one is split. This holds the cost to six times stage 3's.
MAX_CONTEXTS = 6


class _Judge(ValidityJudge, ContentJudge, Protocol): ...


def context_sets(instances: Sequence[Instance]) -> list[tuple[Instance, ...]]:
    """Instances that differ in context or history alone. A tone that differed too would give the context away."""
    alike: dict[tuple[str | None, ...], list[Instance]] = {}
    for one in sorted(instances, key=lambda one: (one.group, one.situation, one.id)):
        alike.setdefault((one.group, one.text, one.emotion, one.role), []).append(one)
    sets = []
    for members in alike.values():
        parts = math.ceil(len(members) / MAX_CONTEXTS)
        sets += [tuple(members[start::parts]) for start in range(parts)]
    return [members for members in sets if len({one.situation for one in members}) > 1]


def judge_contexts(
    screened: Sequence[Screened], judge: _Judge, yardstick: bool, progress: Progress | None
) -> list[ToneSet]:
    sets = dict(enumerate(context_sets([one.instance for one in screened])))
    words = {one.instance.id: one.said.words for one in screened if one.said and not is_empty(one.said.words)}
    cells = _cells("context", sets, words, judge, progress)
    hidden = {
        at: tuple(replace(one, reference="") for one in members)
        for at, members in sets.items()
        if yardstick and all(one.reference for one in members)
    }
    references = {one.instance.id: one.instance.reference for one in screened}
    reference_cells = _cells("context yardstick", hidden, references, judge, progress)
    return [tone_set(members, cells[at], reference_cells.get(at), None) for at, members in sets.items()]


def _cells(
    stage: str,
    sets: Mapping[int, tuple[Instance, ...]],
    words: Mapping[str, str],
    judge: _Judge,
    progress: Progress | None,
) -> dict[int, Cells | Unscored]:
    cases: dict[tuple[str, str], Case] = {}
    for members in sets.values():
        distinct = sorted({words[one.id] for one in members if one.id in words})
        # With fewer than two different replies every pair ties, whatever the judge would say.
        if len(distinct) > 1:
            cases |= {(one.id, reply): Case(one, reply) for one in members for reply in distinct}
    scores = _scores(stage, cases, judge, progress)
    found: dict[int, Cells | Unscored] = {}
    for at, members in sets.items():
        columns = [[scores.get((one.id, words.get(reply.id, ""))) for one in members] for reply in members]
        failures = [score for column in columns for score in column if isinstance(score, Unscored)]
        found[at] = failures[0] if failures else tuple(zip(*map(_column, columns), strict=True))
    return found


def _scores(
    stage: str, cases: Mapping[tuple[str, str], Case], judge: _Judge, progress: Progress | None
) -> dict[tuple[str, str], float | Unscored]:
    """The content score of each case that is valid, and every failure."""
    exchanges = {key: Exchange(c.instance.situation, c.instance.text, c.words) for key, c in cases.items()}
    screened = answers(f"{stage}: validity", judge.validity, exchanges, progress)
    valid = {
        key: cases[key] for key, v in screened.items() if isinstance(v, Validity) and not v.invalid_reason
    }
    scored = answers(stage, judge.content, valid, progress)
    failures = {key: verdict for key, verdict in screened.items() if isinstance(verdict, Unscored)}
    return {**failures, **{key: v if isinstance(v, Unscored) else v.score for key, v in scored.items()}}


def _column(scores: Sequence[float | Unscored | None]) -> list[float | None]:
    """A reply counts 0 where it is invalid. One that is valid nowhere ties with any other."""
    valid_somewhere = any(score is not None for score in scores)
    return [
        score if isinstance(score, (int, float)) else 0.0 if valid_somewhere else None for score in scores
    ]
