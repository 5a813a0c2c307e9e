"""What is heard in a clip, and the model that hears it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Protocol

from aeq_bench_dataset.files.audio import Samples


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


class VoiceModel(Protocol):
    """Tells speech from other sound, and reads its tone. `judges.embedded.voice` is the one in use."""

    def revision(self) -> str:
        """Changes whenever a hearing could."""

    def hear(self, samples: Samples) -> Hearing:
        """From mono samples at 16 kHz, of any gain and length."""
