"""Stage 1's part of the summary."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, replace

from aeq_bench_dataset.instance import Data

from ... import rubric
from ...results import Result
from ...results.items import Item, ToneSet
from ...results.summary import Tone
from ...stats.means import estimate
from .swap_test import accuracy_by_group, confusion, grids, swap_test
from .voice_shift import voice_shift


def summarise_context(sets: Sequence[ToneSet], data: Data) -> Tone | None:
    """The swap test with its yardstick, which is all that sets of contexts have."""
    if (test := swap_test(grids(sets, data))) is None:
        return None
    return Tone(
        **asdict(test),
        groups_unscored=len({one.group for one in sets if one.cells is None}),
        yardstick=swap_test(grids(sets, data, references=True)),
    )


def summarise_tone(tones: Sequence[ToneSet], items: Sequence[Item], data: Data) -> Tone | None:
    if (test := summarise_context(tones, data)) is None:
        return None
    top = len(rubric.DISCRIMINATION.levels)
    marks = [(one.group, 1 + one.discrimination.value * (top - 1)) for one in tones if one.discrimination]
    discrimination = estimate(marks, (1, top))
    return replace(
        test,
        discrimination=discrimination.mean if discrimination else None,
        discrimination_estimate=discrimination,
        confusion=confusion(grids(tones, data)),
        recognised=swap_test(grids(tones, data, recognised=True)),
        voice_shift=voice_shift(tones, {item.id: item for item in items}),
    )


def group_accuracies(result: Result, test: str = "tone") -> dict[str, float]:
    """Each scored group's accuracy in the "tone" or "context" test, for comparing systems group by group."""
    return accuracy_by_group(grids(result.tones if test == "tone" else result.contexts, result.data))
