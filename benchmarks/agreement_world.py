"""Simulated systems, judges and raters, whose truth is known. No person made any of these ratings."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.special import ndtr

from aeq_bench_dataset.instance import TONES, Data, Instance
from aeq_metric.judges.verdicts import Content
from aeq_metric.ratings.draw import Draw
from aeq_metric.ratings.matching import Rating, Ratings
from aeq_metric.results import Result
from aeq_metric.results.items import Item
from aeq_metric.results.summary import FORMAT, Signature, Summary

SPEAKERS = 6


@dataclass(frozen=True)
class World:
    """A reply has a hidden quality, which the judge and each rater see with noise of their own."""

    quality: Mapping[str, float] = field(default_factory=lambda: {"a": 0.7, "b": 0.55, "c": 0.4})
    groups: int = 109
    group_spread: float = 0.15
    reply_spread: float = 0.2
    rater_noise: float = 0.2
    judge_noise: float = 0.15
    judge_group_noise: float = 0.0  # an error that it makes alike on all of a group's replies
    judge_scale: Callable[[float], float] = float  # from quality to score
    bias: Mapping[str, float] = field(default_factory=dict)  # added to the score, by system or emotion
    invalid: float = 0.0  # the share of replies that are invalid; the judge finds half of them
    raters: int = 1
    rated: int = 32  # instances
    skips_poor: float = 0.0  # the chance that a rater skips a reply rather than call it Poor

    def truth(self, system: str) -> float:
        """People's mean over all the valid replies that the system could give."""
        spread = float(np.linalg.norm([self.group_spread, self.reply_spread, self.rater_noise]))
        above = [float(ndtr((self.quality[system] - cut) / spread)) for cut in (0.25, 0.75)]
        return sum(above) / 2

    def simulate(self, seed: int) -> tuple[Ratings, list[Result]]:
        random = np.random.default_rng(seed)
        data = simulated_data(self.groups)
        results, qualities = [], {}
        misreading = np.repeat(random.normal(0, self.judge_group_noise, self.groups), len(TONES))
        for system, mean in self.quality.items():
            shared = np.repeat(random.normal(mean, self.group_spread, self.groups), len(TONES))
            hidden = shared + random.normal(0, self.reply_spread, len(shared))
            seen, luck = hidden + random.normal(0, self.judge_noise, len(hidden)), random.random(len(hidden))
            words = random.integers(3, 40, len(hidden))
            items = []
            for at, instance in enumerate(data.instances):
                qualities[system, instance.id] = None if luck[at] < self.invalid else hidden[at]
                tilt = self.bias.get(system, 0) + self.bias.get(instance.emotion or "", 0)
                score = min(1.0, max(0.0, self.judge_scale(seen[at] + misreading[at]) + tilt))
                items.append(item_for(instance, None if luck[at] < self.invalid / 2 else score, words[at]))
            results.append(result_of(system, data, items))
        draw = Draw.of(results, seed)
        ratings = []
        for id_ in draw.order(data)[: self.rated]:
            for system in self.quality:
                for rater in range(self.raters):
                    for criterion, grade in self._answers(qualities[system, id_], random).items():
                        ratings.append(Rating(f"simulated {rater}", system, id_, criterion, grade, draw))
        return Ratings(tuple(ratings)), results

    def _answers(self, quality: float | None, random: np.random.Generator) -> dict[str, int | None]:
        if quality is None:
            return {"validity": 0}
        grade = int(np.digitize(quality + random.normal(0, self.rater_noise), (0.25, 0.75)))
        if grade == 0 and random.random() < self.skips_poor:
            return {"validity": None}
        return {"validity": 1, "content": grade}


def simulated_data(groups: int) -> Data:
    instances = [
        Instance(f"g{at}_{tone}", f"g{at}", f"Sentence {at}.", tone, speaker=f"s{at % SPEAKERS}")
        for at in range(groups)
        for tone in TONES
    ]
    return Data("simulated", tuple(instances))


def item_for(instance: Instance, score: float | None, words: int = 5) -> Item:
    """A text reply with this content score, or an invalid one."""
    valid = score is not None
    content = None if score is None else Content(score, score, score, score, "other", "")
    reason = None if valid else "echo"
    reply = " ".join(["word"] * words)
    return Item(
        instance.id, instance.group, instance.emotion, reply, f"h{words}", valid, reason, content=content
    )


def result_of(name: str, data: Data, items: Sequence[Item], judge: str = "simulated judge") -> Result:
    """A result whose summary holds only what agreement reads of it."""
    signature = Signature("0", data.name, data.fingerprint, judge, "", "", "1", "given")
    speaks = any(item.has_audio for item in items)
    summary = replace(_EMPTY, n=len(items), name=name, signature=signature, speaks=speaks)
    return Result(name, data, tuple(items), (), summary)


_EMPTY = Summary(
    **dict.fromkeys(("overall", "validity", "content", "delivery", "name", "signature", "tone"), None),  # type: ignore[arg-type]
    **dict.fromkeys(("template_share", "word_error_rate", "usage", "run"), None),  # type: ignore[arg-type]
    **{name: {} for name in ("states", "invalid_reasons", "criteria", "by_emotion", "strategies")},  # type: ignore[arg-type]
    **{name: {} for name in ("grades", "paper", "flags", "panel")},  # type: ignore[arg-type]
    n=0,
    format=FORMAT,
    speaks=False,
    synthetic_data=False,
    complete=True,
    n_unscored=0,
    notes=(),
)
