"""The baseline system: Whisper writes down the words, a chat model answers, and Piper says the answer."""

from __future__ import annotations

import importlib.util
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import SPEECH_RATE, Clip

from .. import listening
from ..backends import connect
from ..backends.protocol import Answer, Connection, Failure, Message, Request
from ..judges.embedded import voice
from ..replies import Reply
from ..runtime.cache import Cache
from .piper import DEFAULT_VOICE, Piper
from .protocol import Sampling, Turn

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
        self._model = connect(chat, connection)
        self._sampling = sampling
        self._tell_tone = tell_tone

    def settings(self) -> dict[str, Any]:
        return {
            "model": "cascade",
            "chat": self._model.name,
            "revision": self._model.revision,
            "tell_tone": self._tell_tone,
            "speak": self._piper is not None,
            "voice": self._piper.name if self._piper else None,
        }

    def reply(self, turns: Iterable[Turn]) -> Iterator[tuple[int, Reply | Failure]]:
        cache = Cache.default()
        for position, answer in self._model.answer(self._request(turn, cache) for turn in turns):
            if isinstance(answer, Failure):
                yield position, answer
            else:
                text = _whole_sentences(answer)
                yield position, Reply(text, self._piper.say(text) if self._piper else None)

    def _request(self, turn: Turn, cache: Cache) -> Request:
        (hearing,) = listening.listen([Clip.from_array(turn.samples, SPEECH_RATE)], [True], cache, voice)
        # The user's turn is the transcript alone: a small model repeats whatever else it finds there.
        briefing = [self._sampling.prompt, f"Context: {turn.context}" if turn.context else ""]
        if self._tell_tone and hearing.voice:
            briefing.append(f"The user sounds {max(hearing.voice, key=hearing.voice.__getitem__)}.")
        system = Message("system", ("\n".join(filter(None, briefing)),))
        messages = (system, Message("user", (hearing.transcript or "",)))
        return Request(messages, self._sampling.temperature, turn.seed, self._sampling.max_tokens)


def _whole_sentences(answer: Answer) -> str:
    """An answer that ran into the token limit is not spoken to the middle of a sentence."""
    finished = re.match(r'.*[.!?]["”]?(?=\s|$)', answer.text, re.DOTALL) if answer.cut_short else None
    return (finished[0] if finished else answer.text).strip()
