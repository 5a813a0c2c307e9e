"""`realtime:MODEL`: OpenAI's Realtime protocol, with a session for each request and turn detection off."""

from __future__ import annotations

import asyncio
import base64
import re
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from aeq_bench_dataset.files.audio import Clip

from ...runtime.measures import Stopwatch
from ..conversation import instructions_and_turns
from ..dialects import DIALECTS, SPEECH_ALLOWANCE
from ..faults import Fault, Kind, Reported, tool_called
from ..pcm import PCM_RATE, clip_of, pcm_of, pieces
from ..protocol import Answer, Connection, Message, Request
from ..remote import RemoteModel
from .events import SOCKET_OPTIONS, Events
from .formats import AudioFormat

# The protocol's bounds on a committed buffer and on `max_output_tokens`.
SHORTEST_SECONDS, MOST_TOKENS = 0.1, 4096
# Far below OpenAI's 15 MiB to an append, since other servers take 1 MiB to a message.
APPEND_SECONDS = 1.0
# How long `session.updated` is waited for, so that the set-up is not timed. Some servers never send it.
UPDATE_SECONDS = 2.0
# Enough to read the events that have already arrived.
ARRIVED_SECONDS = 0.005
# DashScope hears PCM at this rate, also under the name that means 24 kHz to OpenAI.
DASHSCOPE_INPUT_RATE = 16_000
_DASHSCOPE_MODEL = re.compile(r"qwen[\w.-]*-realtime")
# Each by its name in the released protocol, then in the beta that other servers copy.
_AUDIO = ("response.output_audio.delta", "response.audio.delta")
_TRANSCRIPT = ("response.output_audio_transcript.delta", "response.audio_transcript.delta")
_TEXT = ("response.output_text.delta", "response.text.delta")


class RealtimeModel(RemoteModel):
    own_forms = ("dialect=NAME",)

    def __init__(self, spec: str, connection: Connection) -> None:
        super().__init__(spec, connection)
        if self._dashscope:
            self.own_settings = {**self.own_settings, "dialect": "dashscope"}

    @cached_property
    def _client(self) -> Any:
        return self.endpoint.openai_client().realtime

    def _attempt(self, request: Request) -> Answer:
        return self._awaited(self._converse(request))

    async def _converse(self, request: Request) -> Answer:
        instructions, (*history, user) = instructions_and_turns(request.messages)
        opening = self._client.connect(model=self._model, websocket_connection_options=SOCKET_OPTIONS)
        async with opening as connection:
            events = Events(connection)
            offered = (await events.until("session.created")).get("session") or {}
            beta = "type" not in offered and bool(offered.keys() & {"modalities", "input_audio_format"})
            # Behind a proxy, DashScope is known by its own name for a format, or by its names for models.
            if beta and (
                offered.get("output_audio_format") == "pcm24" or _DASHSCOPE_MODEL.match(self._model)
            ):
                self._dialect = DIALECTS["dashscope"]
            asked = self._with_extras((self._beta_session if beta else self._session)(request, instructions))
            await events.send("session.update", session=asked)
            with suppress(asyncio.TimeoutError):
                await asyncio.wait_for(events.until("session.updated"), UPDATE_SECONDS)
            rate = DASHSCOPE_INPUT_RATE if self._dashscope else PCM_RATE
            hears = _format("input", rate, events.confirmed, asked, offered)
            for turn in history:
                await events.send("conversation.item.create", item=_item(turn, beta, hears))
            # Not on the event loop, where decoding would lengthen the other sessions' latency.
            pcm = await asyncio.to_thread(pcm_of, Clip.of(user.parts[-1]), hears.rate)
            pcm = pcm.ljust(2 * round(SHORTEST_SECONDS * hears.rate), b"\0")
            for piece in pieces(pcm, hears.rate, APPEND_SECONDS):
                await events.send("input_audio_buffer.append", audio=_sent(piece, hears))
            await _skip_greeting(events)
            watch = Stopwatch()
            await events.send("input_audio_buffer.commit")
            await events.send("response.create")
            answer, speech = await _response(events, watch)
        speaks = _format("output", PCM_RATE, events.confirmed, asked, offered)
        return replace(answer, audio=clip_of(speaks.decoded(speech), speaks.rate))

    def _session(self, request: Request, instructions: str) -> dict[str, Any]:
        if request.temperature is not None:
            self._warn_of_temperature()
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
        # DashScope's names for its one format differ by model, so its own defaults stand.
        formats = {} if self._dashscope else {"input_audio_format": "pcm16", "output_audio_format": "pcm16"}
        return {
            "instructions": instructions,
            "modalities": ["text", "audio"] if request.speak else ["text"],
            "max_response_output_tokens": _token_limit(request),
            **formats,
            "turn_detection": None,
            **self._voice(),
            **({} if request.temperature is None else {"temperature": request.temperature}),
        }

    def _voice(self) -> dict[str, str]:
        return {"voice": self._connection.voice} if self._connection.voice else {}


def _token_limit(request: Request) -> int | str:
    limit = request.max_tokens * (SPEECH_ALLOWANCE if request.speak else 1)
    return limit if limit <= MOST_TOKENS else "inf"


def _format(side: str, pcm_rate: int, *sessions: dict[str, Any]) -> AudioFormat:
    """Of the session as it was confirmed, asked for and first offered."""
    confirmed, asked, offered = (
        one.get(f"{side}_audio_format") or ((one.get("audio") or {}).get(side) or {}).get("format")
        for one in sessions
    )
    found = AudioFormat.named(confirmed or asked or offered, pcm_rate)
    if not confirmed and offered and AudioFormat.named(offered, pcm_rate) != found:
        reason = f"it offered {offered!r} as its {side} format, and did not confirm {asked!r}"
        raise Fault("fatal", reason, "ask for its own format with --extra-body")
    return found


def _sent(pcm: bytes, hears: AudioFormat) -> str:
    return base64.b64encode(hears.encoded(pcm)).decode()


async def _skip_greeting(events: Events) -> None:
    """A response that began before the user's turn was closed is no reply to it."""
    with suppress(asyncio.TimeoutError):
        while True:
            await asyncio.wait_for(events.next(), None if events.responding else ARRIVED_SECONDS)


def _item(turn: Message, beta: bool, hears: AudioFormat) -> dict[str, Any]:
    written = "input_text" if turn.role == "user" else "text" if beta else "output_text"
    content = [
        {"type": written, "text": part}
        if isinstance(part, str)
        else {"type": "input_audio", "audio": _sent(pcm_of(part, hears.rate), hears)}
        for part in turn.parts
    ]
    return {"type": "message", "role": turn.role, "content": content}


async def _response(events: Events, watch: Stopwatch) -> tuple[Answer, bytes]:
    """The answer, and its speech still in the session's format."""
    speech, transcript, text = bytearray(), "", ""
    while (event := await events.next())["type"] != "response.done":
        if event["type"] in _AUDIO:
            speech += base64.b64decode(event["delta"])
        elif event["type"] in _TRANSCRIPT:
            transcript += event["delta"]
        elif event["type"] in _TEXT:
            text += event["delta"]
        elif event["type"] == "response.function_call_arguments.done":
            raise tool_called(event.get("name"))
        if speech or transcript.strip() or text.strip():
            watch.output()
    latency, response = watch.latency(), event["response"]
    _check_status(response)
    items = response.get("output") or []
    for item in items:
        # The server runs an MCP tool itself, and may go on to answer.
        if item.get("type") == "function_call" or (item is items[-1] and "mcp" in item.get("type", "")):
            raise tool_called(item.get("name"))
    # The finished items have the words too, and on some servers only they do.
    parts = [part for item in items for part in item.get("content") or ()]
    whole = " ".join(filter(None, (part.get("transcript") or part.get("text") for part in parts)))
    usage = response.get("usage") or {}
    return Answer(
        text=(whole or transcript or text).strip(),
        prompt_tokens=int(usage.get("input_tokens") or 0),
        completion_tokens=int(usage.get("output_tokens") or 0),
        latency=latency,
    ), bytes(speech)


def _check_status(response: dict[str, Any]) -> None:
    status, details = response.get("status"), response.get("status_details") or {}
    if status == "completed":
        return
    if error := details.get("error"):
        cause = error.get("message") or error.get("code") or error.get("type")
        raise Reported({**error, "message": f"a response that ended as {status}: {cause}"})
    reason = details.get("reason") or "no reason given"
    remedy = "; raise --max-tokens" if reason == "max_output_tokens" else ""
    kind: Kind = "unfit" if status == "incomplete" else "passing"
    raise Fault(kind, f"the response ended as {status} ({reason}){remedy}")
