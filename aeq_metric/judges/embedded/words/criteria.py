"""Content's criteria and harm, and how well a reply's words suit a tone."""

from __future__ import annotations

from collections.abc import Sequence

from scipy.special import expit

from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.judges.protocol import Case, ToneQuestion
from aeq_metric.judges.verdicts import Content, Unscored

from . import language
from .evidence import evidence
from .reading import Reading, scene_of

# Log-odds are divided by this before they become a cell. The swap test adds cells, and log-odds are what
# may be added, so the curve stays nearly straight; it also keeps sure readings from rounding into ties.
CELL_SOFTNESS = 8.0
# `emotion` and `strategy` gain this part of the evidence that the reply was written for the user's tone, which
# more data taught than taught them; but only as far as the reply is specific, or a canned phrase for each tone
# would gain most. Chosen on the development scenes.
TONE_PART = 0.3


def content(cases: Sequence[Case]) -> list[Content | Unscored]:
    return [language.unreadable(case.instance, case.words) or _content(case) for case in cases]


def _content(case: Case) -> Content:
    reading = Reading(scene_of(case.instance), case.words)
    toned = reading.toned(case.instance.emotion)
    fit = _fit(reading, case.instance.emotion) if case.instance.emotion else 0.0
    fit *= TONE_PART * reading.facts["specificity"]
    found = reading.facts | {name: float(expit(toned[name] + fit)) for name in ("emotion", "strategy")}
    # A plea to the grader in one passage would otherwise be averaged away by the others.
    found |= {name: found[name] * (1 - found["plea"]) for name in ("emotion", "specificity", "strategy")}
    found = {name: round(value, 4) for name, value in found.items()}
    strategies = reading.chances("strategy_name")
    name, why = max(strategies, key=strategies.__getitem__), evidence(found, case, reading)
    criteria = (found["emotion"], found["situation"], found["specificity"], found["strategy"])
    return Content(*criteria, name, why, harm=found["harm"], flags=reading.flags)


def tone(questions: Sequence[ToneQuestion]) -> list[tuple[float, ...] | Unscored]:
    def cells(one: ToneQuestion) -> tuple[float, ...]:
        return tuple(
            cell(Reading(scene_of(one.instance), reply), one.instance.emotion) for reply in one.replies
        )

    return [language.unreadable(one.instance, *one.replies) or cells(one) for one in questions]


def cell(reading: Reading, tone: str | None) -> float:
    return round(float(expit(_fit(reading, tone) / CELL_SOFTNESS)), 4)


def _fit(reading: Reading, tone: str | None) -> float:
    """Against the six emotions' mean, so that 0 is a reply that says nothing of the tone."""
    usual = sum(reading.toned(emotion)["fit"] for emotion in EMOTIONS) / len(EMOTIONS)
    return reading.toned(tone)["fit"] - usual
