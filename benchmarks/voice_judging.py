"""The embedded judge's delivery of any clips, to a user of any feeling."""

from __future__ import annotations

import random
from collections.abc import Collection, Sequence
from typing import Any, Protocol

import aeq_metric
from aeq_bench_dataset.files.audio import Clip
from aeq_metric.judges.embedded import voice
from aeq_metric.judges.protocol import Case, Exchange
from aeq_metric.judges.verdicts import Delivery, Validity
from aeq_metric.stats.means import estimate

from .figures import Figure

MOODS = {"sad": "sympathetic", "angry": "sympathetic", "amused": "cheerful", "neutral": "plain"}


class Reply(Protocol):
    @property
    def audio(self) -> Clip: ...
    @property
    def text(self) -> str: ...


class VoiceAlone:
    """The clips' words answer no user, so they all pass as valid, in the mood that suits the user."""

    def validity(self, exchanges: Sequence[Exchange]) -> list[Validity]:
        return [Validity(None)] * len(exchanges)

    def delivery(self, cases: Sequence[Case]) -> list[Delivery]:
        feelings = [str(case.instance.emotion) for case in cases]
        moods = [{MOODS[feeling]: 1.0} for feeling in feelings]
        return voice.delivery(cases, moods, [{feeling: 1.0} for feeling in feelings])


def deliveries(
    replies: Sequence[Reply], users: str | Sequence[str] = "sad", **options: Any
) -> list[Delivery | None]:
    """Of one system's replies, through `aeq_metric.score`. None where it finds no speech."""
    users = [users] * len(replies) if isinstance(users, str) else users
    result = aeq_metric.score(
        [{"text": one.text, "audio": one.audio} for one in replies],
        [{"id": at, "text": "Well.", "emotion": user} for at, user in enumerate(users)],
        judge=VoiceAlone(),
        stages=("delivery",),
        **options,
    )
    return [item.delivery for item in result.items]


def some(things: list, limit: int | None) -> list:
    return things if limit is None or limit >= len(things) else random.Random(0).sample(things, limit)


def tone_heard(delivery: Delivery | None, among: Collection[str]) -> str | None:
    return max(among, key=delivery.voice.__getitem__) if delivery else None


def mean(what: str, values: Sequence[tuple[str, float]], **notes: str) -> Figure:
    """Of values by speaker or system."""
    found = estimate(values)
    assert found is not None
    # Where every speaker gives the same value, a t interval would claim a certainty that is not there.
    low, high = (None, None) if found.low == found.high else (found.low, found.high)
    return Figure(what, found.mean, low, high, found.n, **notes)


def mean_recall(what: str, hits: Sequence[tuple[str, str, float]]) -> Figure:
    """Of (speaker, tone, hit). Each tone counts alike, so hits are weighted by their tone's rarity."""
    tones = [tone for _, tone, _ in hits]
    weights = {tone: len(tones) / len(set(tones)) / tones.count(tone) for tone in set(tones)}
    weighted = [(speaker, hit * weights[tone]) for speaker, tone, hit in hits]
    return mean(what, weighted, baseline=f"{1 / len(weights):.2f} (chance)")
