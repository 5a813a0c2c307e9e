"""The swap test's cells for one utterance in several contexts: does the reply follow the situation?

Validity sees the context, so a reply's own verdict says something about which context it answered. Reusing
it would pass a system that ignores the context. So every reply is screened and scored under every context.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from typing import Protocol

from aeq_bench_dataset.instance import Instance

from ...judges.protocol import Case, ContentJudge, Exchange, ToneQuestion, ValidityJudge
from ...judges.verdicts import Unscored, Validity
from ...listening.words import is_empty
from ...results.items import ToneSet
from ...runtime.progress import Progress, answers
from ..validity import Screened
from .cells import Scores, cells_of, tone_set, yardstick_of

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
    cells = cells_of(sets, words, partial(_scores, "context", judge, progress))
    references = (
        yardstick_of(sets, partial(_scores, "context yardstick", judge, progress)) if yardstick else {}
    )
    return [tone_set(members, cells[at], references.get(at), None) for at, members in sets.items()]


def _scores(stage: str, judge: _Judge, progress: Progress | None, asked: Sequence[ToneQuestion]) -> Scores:
    """The content score of each reply where it is valid, and every failure."""
    # With fewer than two different replies every pair ties, whatever the judge would say.
    rivals = [one for one in asked if len(one.replies) > 1]
    cases = {(one.instance.id, reply): Case(one.instance, reply) for one in rivals for reply in one.replies}
    exchanges = {key: Exchange(c.instance.situation, c.instance.text, c.words) for key, c in cases.items()}
    screened = answers(f"{stage}: validity", judge.validity, exchanges, progress)
    valid = {
        key: cases[key] for key, v in screened.items() if isinstance(v, Validity) and not v.invalid_reason
    }
    scored = answers(stage, judge.content, valid, progress)
    failures = {key: verdict for key, verdict in screened.items() if isinstance(verdict, Unscored)}
    return {**failures, **{key: v if isinstance(v, Unscored) else v.score for key, v in scored.items()}}
