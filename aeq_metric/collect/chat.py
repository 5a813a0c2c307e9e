"""A system that is an audio chat model: `openai:MODEL` or `hf:REPO_OR_FOLDER`."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from typing import Any

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import SPEECH_RATE, Clip

from ..backends import connect
from ..backends.protocol import Connection, Failure, Message, Request
from ..replies import Reply
from ..results.phrasing import counted
from .protocol import Sampling, Turn


class ChatSystem:
    def __init__(self, spec: str, connection: Connection, sampling: Sampling, speak: bool | None) -> None:
        self._model = connect(spec, connection)
        if self._model.hears is False:
            raise InputError(
                f"{self._model.name} cannot hear audio; test it as `--model cascade --chat SPEC`"
            )
        self._sampling = sampling
        self._speak = self._model.speaks if speak is None else speak
        self._voice = connection.voice if self._speak else None

    def settings(self) -> dict[str, Any]:
        return {
            "model": self._model.name,
            "revision": self._model.revision,
            "speak": self._speak,
            "voice": self._voice,
        }

    def reply(self, turns: Iterable[Turn]) -> Iterator[tuple[int, Reply | Failure]]:
        cut = 0
        for position, answer in self._model.answer(map(self._request, turns)):
            cut += not isinstance(answer, Failure) and answer.cut_short
            yield position, answer if isinstance(answer, Failure) else Reply(answer.text, answer.audio)
        if cut:
            limit = self._sampling.max_tokens
            warnings.warn(f"--max-tokens {limit} cut {counted(cut, 'reply', 'replies')} short", stacklevel=2)

    def _request(self, turn: Turn) -> Request:
        """The prompt as the system message; the context, then the recording, as the user's."""
        sampling = self._sampling
        system = (Message("system", (sampling.prompt,)),) if sampling.prompt else ()
        context = (f"Context: {turn.context}\n",) if turn.context else ()
        user = Message("user", (*context, Clip.from_array(turn.samples, SPEECH_RATE)))
        return Request((*system, user), sampling.temperature, turn.seed, sampling.max_tokens, self._speak)
