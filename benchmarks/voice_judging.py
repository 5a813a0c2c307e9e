"""The embedded judge's delivery of any clip in any scene, with the shipped weights or a refit.

The scene states the user's feeling and the words' mood, so the figures are the voice's alone. `aeq_metric.score`
would find that an actor's sentence is no reply.
"""

from __future__ import annotations

import random
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from unittest import mock

from safetensors.numpy import load_file

from aeq_bench_dataset.instance import Instance
from aeq_metric.judges.embedded import voice
from aeq_metric.judges.embedded.voice import heads, top
from aeq_metric.judges.protocol import Case
from aeq_metric.judges.verdicts import Delivery
from aeq_metric.listening.hearing import Hearing
from aeq_metric.stats.means import estimate
from training.voice import assistants, corpora

from .figures import Figure
from .voice_pairs import Take

_heard: dict[str, Hearing] = {}


@contextmanager
def left_out(fold: str) -> Iterator[None]:
    """The judge as it is when fitted without "ravdess", or without the fold that starts with this family."""
    stored = load_file(assistants.LEFT_OUT)
    layer = {name: stored[f"{fold}/{name}"] for name in top.shipped()}
    weights = heads.load(corpora.HEADS_WITHOUT_RAVDESS) if fold == "ravdess" else heads.shipped()
    with (
        mock.patch.object(top, "shipped", return_value=layer),
        mock.patch.object(heads, "shipped", return_value=weights),
        mock.patch.dict(_heard, clear=True),
    ):
        yield


def deliveries(takes: Sequence[Take]) -> list[Delivery]:
    cases = []
    for take in takes:
        if take.audio.digest not in _heard:
            _heard[take.audio.digest] = voice.hear(take.audio.samples())
        asked = Instance(take.speaker, take.speaker, "")
        cases.append(Case(asked, take.words, take.audio, _heard[take.audio.digest]))
    moods, feelings = ([{getattr(take.scene, name): 1.0} for take in takes] for name in ("mood", "emotion"))
    judged = zip(
        voice.delivery(cases, moods, feelings), (_heard[take.audio.digest] for take in takes), strict=True
    )
    return [replace(verdict, voice=heard.voice, measures=heard.measures) for verdict, heard in judged]


def some(things: list, limit: int | None) -> list:
    return things if limit is None or limit >= len(things) else random.Random(0).sample(things, limit)


def tone_heard(delivery: Delivery, among: Collection[str]) -> str:
    return max(among, key=delivery.voice.__getitem__)


def mean(what: str, values: Sequence[tuple[str, float]], **notes: str) -> Figure:
    """Of values by speaker or system."""
    found = estimate(values)
    assert found is not None
    # Where every speaker gives the same value, a t interval would claim a certainty that is not there.
    low, high = (None, None) if found.low == found.high else (found.low, found.high)
    return Figure(what, found.mean, low, high, found.n, **notes)


def mean_recall(what: str, hits: Sequence[tuple[str, str, float]], **notes: str) -> Figure:
    """Of (speaker, tone, hit). Each tone counts alike, so hits are weighted by their tone's rarity."""
    tones = [tone for _, tone, _ in hits]
    weights = {tone: len(tones) / len(set(tones)) / tones.count(tone) for tone in set(tones)}
    return mean(what, [(speaker, hit * weights[tone]) for speaker, tone, hit in hits], **notes)
