"""What the user hears of a full-duplex model, and when its reply is over. No event says so."""

from __future__ import annotations

import math

import numpy as np

from ...runtime.measures import Latency
from ..pcm import PCM_RATE, samples_of

# Sound is a 10 ms frame above this RMS: -46 dBFS, 20 dB under the usual level of speech.
SOUND, FRAME_SECONDS = 0.005, 0.01
# A model that has said nothing since the user finished gets this long to begin.
PATIENCE_SECONDS = 15.0
# A shorter gap between chunks is the network's; a longer one is a pause, and is kept as silence.
JITTER_SECONDS = 0.25
# The silence that is kept on each side of the speech.
MARGIN_SECONDS = 0.1
# Words may come this long before their sound.
LEAD_SECONDS = 1.0


class Heard:
    """Times are in seconds on any one clock."""

    def __init__(self, quiet: float, limit: float, rate: int = PCM_RATE) -> None:
        self._quiet, self._limit, self._rate = quiet, limit, rate
        self._pcm = bytearray()
        self._text = ""
        # Where it fell silent and later went on: the time, and how much audio and text had come.
        self._pauses: list[tuple[float, int, int]] = []
        self._user_end = self._user_silent = math.inf
        self._delegations = 0  # that have no result yet
        self._last_result = -math.inf
        self._first: float | None = None  # the first output after the user's end
        self._last = -math.inf  # the arrival of the last output
        self._sound_until = -math.inf  # when a listener would hear its end
        self._played_until: float | None = None  # the same with the silence that was sent

    def user_finished(self, now: float, silence: float = 0.0) -> None:
        """The clip is over. Its last `silence` seconds held no sound."""
        self._user_end, self._user_silent = now, now - silence
        if self._sound_until > now:
            self._first = now

    def words(self, delta: str, now: float) -> None:
        if delta.strip():
            self._output(now, now)
        self._text += delta

    def delegated(self) -> None:
        self._delegations += 1

    def result_came(self, now: float) -> None:
        if self._delegations:
            self._delegations, self._last_result = self._delegations - 1, now

    def audio(self, pcm: bytes, now: float) -> None:
        seconds, sound = len(pcm) / 2 / self._rate, sound_in(pcm, self._rate)
        played_until = now if self._played_until is None else self._played_until
        self._played_until = max(played_until, now) + seconds
        if sound:
            self._output(now + sound.start / self._rate, now)
            self._sound_until = max(self._sound_until, now) + sound.stop / self._rate
        elif now < self._user_end and now > self._sound_until + JITTER_SECONDS:
            return  # it is listening, which is no pause in its speech
        if now - played_until > JITTER_SECONDS:
            pause = max(now - max(played_until, self._user_end), JITTER_SECONDS)
            self._pcm += bytes(2 * round(pause * self._rate))
        self._pcm += pcm

    def _output(self, start: float, arrival: float) -> None:
        gap = JITTER_SECONDS if self._sound_until + JITTER_SECONDS >= self._last else LEAD_SECONDS
        if start > self._ended + gap:
            self._pauses.append((self._ended, len(self._pcm), len(self._text)))
        self._last = arrival
        if self._first is None and arrival >= self._user_end:
            self._first = start

    @property
    def _ended(self) -> float:
        return max(self._last, self._sound_until)

    @property
    def on_hold(self) -> bool:
        """It handed the question on, and has said nothing since the result."""
        return self._delegations > 0 or self._last < self._last_result

    def is_over(self, now: float) -> bool:
        # An "mm-hm" while the user spoke is not yet the reply.
        gap = (
            max(self._quiet, PATIENCE_SECONDS) if self._last < self._user_end or self.on_hold else self._quiet
        )
        silent_since = math.inf if self._delegations else max(self._user_end, self._ended, self._last_result)
        return now >= min(silent_since + gap, self._user_end + self._limit)

    @property
    def cut_short(self) -> bool:
        """The limit came before a whole quiet gap."""
        return self._last + self._quiet > self._user_end + self._limit and self._last >= self._user_end

    def _start(self) -> tuple[int, int]:
        """Of the reply, in the audio and the text: after any greeting or "mm-hm" that ended before the user did."""
        ends = [(-math.inf, 0, 0), *self._pauses, (self._ended, len(self._pcm), len(self._text))]
        return max((audio, text) for ended, audio, text in ends if ended <= self._user_silent)

    @property
    def text(self) -> str:
        return self._text[self._start()[1] :].strip()

    def speech(self) -> bytes:
        pcm, margin = bytes(self._pcm[self._start()[0] :]), round(MARGIN_SECONDS * self._rate)
        sound = sound_in(pcm, self._rate)
        return pcm[2 * max(sound.start - margin, 0) : 2 * (sound.stop + margin)] if sound else b""

    def latency(self) -> Latency:
        """0 for a model that spoke before the user had finished and did not begin again."""
        first = 0.0 if self._first is None else self._first - self._user_end
        return Latency(round(first, 4), round(max(first, self._last - self._user_end), 4))


def sound_in(pcm: bytes, rate: int) -> range:
    """The samples from the first frame of sound to the last."""
    samples, frame = samples_of(pcm), round(FRAME_SECONDS * rate)
    frames = np.pad(samples, (0, -len(samples) % frame)).reshape(-1, frame)
    loud = np.flatnonzero(np.square(frames).mean(axis=1) > SOUND**2)
    return range(loud[0] * frame, min((loud[-1] + 1) * frame, len(samples))) if len(loud) else range(0)
