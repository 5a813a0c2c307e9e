"""The audio formats that OpenAI's socket protocols name, to and from 16-bit PCM."""

from __future__ import annotations

import io
from dataclasses import dataclass
from typing import Any

import numpy as np
import soundfile

from aeq_bench_dataset.files.decoding import MAX_RATE, MIN_RATE

from ..faults import Fault
from ..pcm import PCM_RATE

G711_RATE = 8_000
# DashScope's "pcm24" is 16 bits at 24 kHz.
_PCM = ("audio/pcm", "pcm", "pcm16", "pcm24")
_G711 = {"audio/pcmu": "ULAW", "g711_ulaw": "ULAW", "audio/pcma": "ALAW", "g711_alaw": "ALAW"}


@dataclass(frozen=True)
class AudioFormat:
    rate: int
    law: str | None = None  # of G.711, by libsndfile's name

    @classmethod
    def named(cls, given: Any, pcm_rate: int = PCM_RATE) -> AudioFormat:
        """From a name or from `{"type", "rate"}`. `pcm_rate` holds where no rate is stated."""
        fields = given if isinstance(given, dict) else {"type": given}
        name, rate = str(fields.get("type") or "pcm"), fields.get("rate") or pcm_rate
        if name in _G711:
            return cls(G711_RATE, _G711[name])
        if name in _PCM and isinstance(rate, int) and MIN_RATE <= rate <= MAX_RATE:
            return cls(rate)
        raise Fault("fatal", f"its session's audio format is {given!r}", "set it to 16-bit PCM or G.711")

    def encoded(self, pcm: bytes) -> bytes:
        if self.law is None:
            return pcm
        buffer = io.BytesIO()
        # libsndfile's tables wrap around at the lowest sample.
        samples = np.frombuffer(pcm, "<i2").clip(1 - 2**15, None)
        soundfile.write(buffer, samples, self.rate, self.law, format="RAW")
        return buffer.getvalue()

    def decoded(self, data: bytes) -> bytes:
        if self.law is None:
            return data
        layout = {"samplerate": self.rate, "channels": 1, "format": "RAW", "subtype": self.law}
        return bytes(soundfile.read(io.BytesIO(data), dtype="int16", **layout)[0].astype("<i2").tobytes())
