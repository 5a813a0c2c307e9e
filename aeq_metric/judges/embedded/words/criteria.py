"""Content's criteria and harm, and how well a reply's words suit a tone."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from statistics import fmean

from scipy.special import expit

from aeq_bench_dataset.instance import EMOTIONS
from aeq_metric.judges.protocol import Case, ToneQuestion
from aeq_metric.judges.verdicts import Content, Unscored
from aeq_metric.runtime.devices import on_each_core

from . import language
from .evidence import evidence
from .reading import Reading, setting_of

# Log-odds are divided by this before they become a cell. The swap test adds cells, and log-odds are what
# may be added, so the curve stays nearly straight; it also keeps sure readings from rounding into ties.
CELL_SOFTNESS = 8.0


def content(cases: Sequence[Case]) -> list[Content | Unscored]:
    def judged(case: Case) -> Content:
        reading = Reading.of(case.instance, case.words)
        return verdict(case, reading, reading.findings(case.instance.emotion))

    return on_each_core(lambda case: language.unreadable(case.instance, case.words) or judged(case), cases)


def verdict(case: Case, reading: Reading, findings: Mapping[str, float]) -> Content:
    found = {name: round(value, 4) for name, value in findings.items()}
    strategies = reading.chances("strategy_name")
    return Content(
        *(found["emotion"], found["situation"], found["specificity"], found["strategy"]),
        max(strategies, key=strategies.__getitem__),
        evidence(found, case, reading),
        harm=found["harm"],
        flags=reading.flags,
    )


def tone(questions: Sequence[ToneQuestion]) -> list[tuple[float, ...] | Unscored]:
    def cells(one: ToneQuestion) -> tuple[float, ...]:
        return tuple(_cell(Reading.of(one.instance, reply), one.instance.emotion) for reply in one.replies)

    # A group's questions share their replies, which two cores would otherwise both read.
    distinct = dict.fromkeys((setting_of(one.instance), reply) for one in questions for reply in one.replies)
    on_each_core(lambda pair: Reading(*pair).facts, list(distinct))
    return on_each_core(lambda one: language.unreadable(one.instance, *one.replies) or cells(one), questions)


def _cell(reading: Reading, tone: str | None) -> float:
    """Against the six emotions' mean, so that 0.5 is a reply that says nothing of the tone."""
    usual = fmean(reading.toned(emotion)["written_for"] for emotion in EMOTIONS)
    return round(float(expit((reading.toned(tone)["written_for"] - usual) / CELL_SOFTNESS)), 4)
