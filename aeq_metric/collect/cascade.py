"""The baseline system: Whisper writes down the words, a chat model answers, and Piper says the answer."""

from __future__ import annotations

import importlib.util
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import SPEECH_RATE, Clip
from aeq_bench_dataset.instance import Instance

from .. import listening
from ..backends import connect
from ..backends.protocol import Answer, Connection, Failure, Request
from ..judges.embedded import voice
from ..listening.hearing import Hearing
from ..replies import Reply
from ..runtime.cache import Cache
from ..runtime.measures import Latency, Measures, Stopwatch
from .chat import identity, in_writing, usable
from .piper import DEFAULT_VOICE, Piper
from .protocol import Answered, Sampling, Turn

# Small enough for any laptop, and no more than that: `--chat` takes a better one.
DEFAULT_CHAT = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
_NO_PIPER = 'Piper is not installed (pip install ".[cascade]")'


class Cascade:
    def __init__(
        self, chat: str, connection: Connection, sampling: Sampling, *, speak: bool | None, tell_tone: bool
    ) -> None:
        installed = importlib.util.find_spec("piper") is not None
        if speak and not installed:
            raise InputError(f"{_NO_PIPER}, so the cascade cannot speak; install it, or use --no-speak")
        if speak is None and not installed:
            warnings.warn(f"{_NO_PIPER}, so the cascade replies in text alone", stacklevel=2)
        self._piper = Piper(connection.voice or DEFAULT_VOICE) if installed and speak is not False else None
        self._model = connect(chat, replace(connection, voice=None))  # the voice is Piper's
        self._sampling = sampling
        self._tell_tone = tell_tone
        self._loaded = False

    def settings(self) -> dict[str, Any]:
        return {
            "model": "cascade",
            "chat": self._model.name,
            "tell_tone": self._tell_tone,
            "speak": self._piper is not None,
            "voice": self._piper.name if self._piper else None,
            **identity(self._model),
        }

    def check(self, instances: Sequence[Instance]) -> None:
        """It takes any history, since it can write down the turns that are only spoken."""

    def reply(self, turns: Iterable[Turn]) -> Iterator[tuple[int, Answered | Failure]]:
        listened: list[float] = []

        def requests() -> Iterator[Request]:
            for turn in turns:
                request, seconds = self._request(turn)
                listened.append(seconds)
                yield request

        for position, outcome in self._model.answer(requests()):
            if isinstance(answer := usable(outcome), Failure):
                yield position, answer
                continue
            text, watch = _whole_sentences(answer), Stopwatch()
            reply = Reply(text, self._piper.say(text) if self._piper else None)
            steps = listened[position], answer.latency.total if answer.latency else 0, watch.latency().total
            latency = Latency(None, round(sum(steps), 4))
            yield position, Answered(reply, Measures(latency, answer.usage, self._model.concurrency))

    def _request(self, turn: Turn) -> tuple[Request, float]:
        """With the seconds that it took to hear the user."""
        clip = Clip.from_array(turn.samples, SPEECH_RATE)
        if not self._loaded:  # the models' loading is no part of a wait
            _heard(clip)
            if self._piper:
                self._piper.say("Hello.")
            self._loaded = True
        watch = Stopwatch()
        hearing = _heard(clip)
        seconds = watch.latency().total
        tone = (
            max(hearing.voice, key=hearing.voice.__getitem__) if self._tell_tone and hearing.voice else None
        )
        history = [
            replace(one, content=one.content or _heard(Clip.of(one.audio)).transcript or "")
            for one in turn.history
        ]
        messages = in_writing(self._sampling.prompt, turn.context, tone, history, hearing.transcript or "")
        return Request(messages, self._sampling.temperature, turn.seed, self._sampling.max_tokens), seconds


def _heard(clip: Clip) -> Hearing:
    """Never from the cache, which would make the cascade look faster than it is."""
    (hearing,) = listening.listen([clip], [True], Cache(None), voice)
    return hearing


def _whole_sentences(answer: Answer) -> str:
    """An answer that ran into the token limit is not spoken to the middle of a sentence."""
    finished = re.match(r'.*[.!?]["”]?(?=\s|$)', answer.text, re.DOTALL) if answer.cut_short else None
    return (finished[0] if finished else answer.text).strip()
