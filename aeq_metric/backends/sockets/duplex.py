"""What the user hears of a full-duplex model, and when its reply is over. No event says so."""

from __future__ import annotations

import math

import numpy as np

from ...runtime.measures import Latency
from ..pcm import PCM_RATE, samples_of

# Sound is a 10 ms frame above this RMS: -46 dBFS, 20 dB under the usual level of speech.
SOUND, FRAME = 0.005, PCM_RATE // 100
# A model that has said nothing since the user finished gets this long to begin.
PATIENCE_SECONDS = 15.0
# A shorter gap between chunks is the network's; a longer one is a pause, and is kept as silence.
JITTER_SECONDS = 0.25
# The silence that is kept on each side of the speech.
MARGIN_SECONDS = 0.1


class Heard:
    """Times are in seconds on any one clock."""

    def __init__(self, quiet: float, limit: float) -> None:
        self._quiet, self._limit = quiet, limit
        self._pcm = bytearray()
        self.text = ""
        self._user_end = math.inf
        self._first: float | None = None  # the first output after the user's end
        self._last = -math.inf  # the arrival of the last output
        self._sound_until = -math.inf  # when a listener would hear its end
        self._played_until: float | None = None  # the same with the silence that was sent

    def user_finished(self, now: float) -> None:
        self._user_end = now
        if self._sound_until > now:
            self._first = now

    def words(self, delta: str, now: float) -> None:
        self.text += delta
        if delta.strip():
            self._output(now, now)

    def audio(self, pcm: bytes, now: float) -> None:
        seconds, sound = len(pcm) / 2 / PCM_RATE, _sound_in(pcm)
        played_until = now if self._played_until is None else self._played_until
        self._played_until = max(played_until, now) + seconds
        if sound:
            self._sound_until = max(self._sound_until, now) + sound.stop / PCM_RATE
            self._output(now + sound.start / PCM_RATE, now)
        elif now < self._user_end and now > self._sound_until + JITTER_SECONDS:
            return  # it is listening, which is no pause in its speech
        if now - played_until > JITTER_SECONDS:
            pause = max(now - max(played_until, self._user_end), JITTER_SECONDS)
            self._pcm += bytes(2 * round(pause * PCM_RATE))
        self._pcm += pcm

    def _output(self, start: float, arrival: float) -> None:
        self._last = arrival
        if self._first is None and arrival >= self._user_end:
            self._first = start

    def is_over(self, now: float) -> bool:
        # An "mm-hm" while the user spoke is not yet the reply.
        gap = max(self._quiet, PATIENCE_SECONDS) if self._last < self._user_end else self._quiet
        silent_since = max(self._user_end, self._last, self._sound_until)
        return now >= min(silent_since + gap, self._user_end + self._limit)

    @property
    def cut_short(self) -> bool:
        """The limit came before a whole quiet gap."""
        return self._last + self._quiet > self._user_end + self._limit and self._last >= self._user_end

    def speech(self) -> bytes:
        pcm, margin = bytes(self._pcm), round(MARGIN_SECONDS * PCM_RATE)
        sound = _sound_in(pcm)
        return pcm[2 * max(sound.start - margin, 0) : 2 * (sound.stop + margin)] if sound else b""

    def latency(self) -> Latency:
        """0 for a model that spoke before the user had finished and did not begin again."""
        first = 0.0 if self._first is None else self._first - self._user_end
        return Latency(round(first, 4), round(max(first, self._last - self._user_end), 4))


def _sound_in(pcm: bytes) -> range:
    """The samples from the first frame of sound to the last."""
    samples = samples_of(pcm)
    frames = np.pad(samples, (0, -len(samples) % FRAME)).reshape(-1, FRAME)
    loud = np.flatnonzero(np.square(frames).mean(axis=1) > SOUND**2)
    return range(loud[0] * FRAME, min((loud[-1] + 1) * FRAME, len(samples))) if len(loud) else range(0)
