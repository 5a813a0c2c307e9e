"""`realtime:MODEL`: OpenAI's Realtime protocol, with a session for each request and turn detection off."""

from __future__ import annotations

import asyncio
import base64
import warnings
from contextlib import suppress
from functools import cached_property
from typing import Any

from aeq_bench_dataset.files.audio import Clip

from ...runtime.measures import Stopwatch
from ..conversation import instructions_and_turns
from ..dialects import SPEECH_ALLOWANCE
from ..faults import Fault, Reported
from ..pcm import PCM_RATE, clip_of, pcm_of, pieces
from ..protocol import Answer, Message, Request
from ..remote import RemoteModel
from .events import SOCKET_OPTIONS, Events

# The protocol's bounds on a committed buffer and on `max_output_tokens`.
SHORTEST_SECONDS, MOST_TOKENS = 0.1, 4096
# Far below OpenAI's 15 MiB to an append, since other servers take 1 MiB to a message.
APPEND_SECONDS = 1.0
# How long `session.updated` is waited for, so that the set-up is not timed. Some servers never send it.
UPDATE_SECONDS = 2.0
# Each by its name in the released protocol, then in the beta that other servers copy.
_AUDIO = ("response.output_audio.delta", "response.audio.delta")
_TRANSCRIPT = ("response.output_audio_transcript.delta", "response.audio_transcript.delta")
_TEXT = ("response.output_text.delta", "response.text.delta")


class RealtimeModel(RemoteModel):
    @cached_property
    def _client(self) -> Any:
        return self._endpoint.openai_client().realtime

    def _attempt(self, request: Request) -> Answer:
        *_, clip = request.messages[-1].parts
        pcm = pcm_of(Clip.of(clip), PCM_RATE).ljust(2 * round(SHORTEST_SECONDS * PCM_RATE), b"\0")
        return self._awaited(self._converse(request, pcm))

    async def _converse(self, request: Request, pcm: bytes) -> Answer:
        instructions, (*history, _) = instructions_and_turns(request.messages)
        opening = self._client.connect(model=self._model, websocket_connection_options=SOCKET_OPTIONS)
        async with opening as connection:
            events = Events(connection)
            offered = (await events.until("session.created")).get("session") or {}
            beta = "type" not in offered and bool(offered.keys() & {"modalities", "input_audio_format"})
            session = (self._beta_session if beta else self._session)(request, instructions)
            await events.send("session.update", session=self._with_extras(session))
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(events.until("session.updated"), UPDATE_SECONDS)
            for turn in history:
                await events.send("conversation.item.create", item=_item(turn, beta))
            for piece in pieces(pcm, PCM_RATE, APPEND_SECONDS):
                await events.send("input_audio_buffer.append", audio=base64.b64encode(piece).decode())
            watch = Stopwatch()
            await events.send("input_audio_buffer.commit")
            await events.send("response.create")
            return await _response(events, watch)

    def _session(self, request: Request, instructions: str) -> dict[str, Any]:
        if request.temperature is not None:
            warnings.warn(f"{self.name} takes no temperature, so it samples at its own", stacklevel=1)
        pcm = {"type": "audio/pcm", "rate": PCM_RATE}
        return {
            "type": "realtime",
            "instructions": instructions,
            "output_modalities": ["audio" if request.speak else "text"],
            "max_output_tokens": _token_limit(request),
            "audio": {
                "input": {"format": pcm, "turn_detection": None},
                "output": {"format": pcm, **self._voice()},
            },
        }

    def _beta_session(self, request: Request, instructions: str) -> dict[str, Any]:
        return {
            "instructions": instructions,
            "modalities": ["text", "audio"] if request.speak else ["text"],
            "max_response_output_tokens": _token_limit(request),
            "input_audio_format": "pcm16",
            "output_audio_format": "pcm16",
            "turn_detection": None,
            **self._voice(),
            **({} if request.temperature is None else {"temperature": request.temperature}),
        }

    def _voice(self) -> dict[str, str]:
        return {"voice": self._connection.voice} if self._connection.voice else {}


def _token_limit(request: Request) -> int | str:
    limit = request.max_tokens * (SPEECH_ALLOWANCE if request.speak else 1)
    return limit if limit <= MOST_TOKENS else "inf"


def _item(turn: Message, beta: bool) -> dict[str, Any]:
    written = "input_text" if turn.role == "user" else "text" if beta else "output_text"
    content = [
        {"type": written, "text": part}
        if isinstance(part, str)
        else {"type": "input_audio", "audio": base64.b64encode(pcm_of(part, PCM_RATE)).decode()}
        for part in turn.parts
    ]
    return {"type": "message", "role": turn.role, "content": content}


async def _response(events: Events, watch: Stopwatch) -> Answer:
    speech, transcript, text = bytearray(), "", ""
    while (event := await events.next())["type"] != "response.done":
        if event["type"] in _AUDIO:
            speech += base64.b64decode(event["delta"])
        elif event["type"] in _TRANSCRIPT:
            transcript += event["delta"]
        elif event["type"] in _TEXT:
            text += event["delta"]
        if speech or transcript.strip() or text.strip():
            watch.output()
    latency, response = watch.latency(), event["response"]
    _check_status(response)
    # The finished items have the words too, and on some servers only they do.
    parts = [part for item in response.get("output") or () for part in item.get("content") or ()]
    whole = " ".join(filter(None, (part.get("transcript") or part.get("text") for part in parts)))
    usage = response.get("usage") or {}
    return Answer(
        text=(whole or transcript or text).strip(),
        audio=clip_of(bytes(speech)),
        prompt_tokens=int(usage.get("input_tokens") or 0),
        completion_tokens=int(usage.get("output_tokens") or 0),
        latency=latency,
    )


def _check_status(response: dict[str, Any]) -> None:
    status, details = response.get("status"), response.get("status_details") or {}
    if status == "completed":
        return
    if error := details.get("error"):
        cause = error.get("message") or error.get("code") or error.get("type")
        raise Reported({**error, "message": f"a response that ended as {status}: {cause}"})
    reason = details.get("reason") or "no reason given"
    remedy = "; raise --max-tokens" if reason == "max_output_tokens" else ""
    kind: Any = "unfit" if status == "incomplete" else "passing"
    raise Fault(kind, f"the response ended as {status} ({reason}){remedy}")
