"""What is heard in a clip, and the model that hears it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from aeq_bench_dataset.files.audio import Samples

DECIMALS = 4


@dataclass(frozen=True)
class Hearing:
    """What the embedded listener finds in one clip, whoever goes on to judge it."""

    seconds: float
    no_speech: str | None = None  # why there is nothing to judge: empty, NaN, silent, or not speech
    speech_seconds: float = 0.0  # from the first sound to the last
    voice: dict[str, float] = field(default_factory=dict)  # probabilities of `instance.EMOTIONS`
    # Finite numbers only, among them `pitch_hz` and `pitch_range` (semitones) where the clip has pitch.
    measures: dict[str, float] = field(default_factory=dict)
    transcript: str | None = None  # only where it was asked for, or the text was in doubt
    # What a baseline is made from and applied to: by window, a score for each of `instance.EMOTIONS`, which is
    # near 0 in a neutral voice; and a point that lies close to those of the same speaker's other clips.
    tone_scores: list[list[float]] = field(default_factory=list)
    timbre: list[float] = field(default_factory=list)
    # The mix of tones in the baseline that `voice` was heard against. Empty where there was none.
    usual: dict[str, float] = field(default_factory=dict)


def rounded(values: Mapping[str, float]) -> dict[str, float]:
    return {name: round(float(value), DECIMALS) for name, value in values.items()}


class VoiceModel(Protocol):
    """Tells speech from other sound, and reads its tone. `judges.embedded.voice` is the one in use."""

    def revision(self) -> str:
        """Changes whenever a hearing could."""

    def hear(self, samples: Samples) -> Hearing:
        """From mono samples at 16 kHz, of any gain and length."""
