"""`--tts openai:MODEL`: a synthesiser behind an OpenAI-compatible `/audio/speech`."""

from __future__ import annotations

from typing import Any

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import Clip

from .conversation import text_of
from .faults import Fault
from .protocol import Answer, Request
from .remote import RemoteModel


class SpeechModel(RemoteModel):
    """A request is two messages: how to speak, and the words."""

    def _attempt(self, request: Request) -> Answer:
        manner, words = map(text_of, request.messages)
        body = {
            "model": self._model,
            "input": words,
            "voice": self._connection.voice,
            "instructions": manner,
            "response_format": "wav",
        }
        clip = Clip(self._awaited(self._sent(self._with_extras(body))))
        try:
            if not clip.seconds:
                raise InputError("the audio is empty")
        except InputError as error:
            raise Fault("passing", str(error)) from None
        return Answer(words, clip)

    async def _sent(self, body: dict[str, Any]) -> bytes:
        # As `extra_body`, the server's own options go out as they are.
        named = {name: body[name] for name in ("model", "input", "voice")}
        response = await self._client.audio.speech.create(**named, extra_body=body)
        return bytes(response.content)
