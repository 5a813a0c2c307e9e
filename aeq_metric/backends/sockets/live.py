"""`live:MODEL`: OpenAI's full-duplex Live protocol. The clip is played at its real pace, then silence."""

from __future__ import annotations

import asyncio
import base64
import math
import time
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain, repeat
from typing import Any

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import Clip

from ..conversation import instructions_and_turns, text_of
from ..faults import Fault, Kind
from ..pcm import PCM_RATE, clip_of, pcm_of, pieces
from ..protocol import Answer, Connection, Request
from ..remote import RemoteModel
from .duplex import Heard, sound_in
from .events import SOCKET_OPTIONS, Events
from .formats import AudioFormat

# Longer than a pause between sentences, and longer than any reply to one utterance should be.
QUIET_SECONDS, LIMIT_SECONDS = 2.0, 60.0
FRAME_SECONDS = 0.04
# For `session.closed`, which brings the usage. The reply is whole without it.
CLOSING_SECONDS = 2.0
_DELEGATE = 'give it a `delegation` of type "responses" with --extra-body'


class LiveModel(RemoteModel):
    hears_history = False
    own_forms = ("quiet=SECONDS", "limit=SECONDS")

    def __init__(self, spec: str, connection: Connection) -> None:
        super().__init__(spec, connection)
        quiet, limit = self._seconds("quiet", QUIET_SECONDS), self._seconds("limit", LIMIT_SECONDS)
        self._quiet, self._limit = quiet, min(limit, connection.timeout)
        self.own_settings = {**self.own_settings, "quiet": quiet, "limit": limit}

    def _seconds(self, name: str, default: float) -> float:
        with suppress(ValueError):
            if 0 < (seconds := float(self._settings.get(name, default))) < math.inf:
                return seconds
        raise InputError(f"{name} is {self._settings[name]!r}; give a number of seconds above 0")

    @cached_property
    def _client(self) -> Any:
        return self.endpoint.openai_client().live

    def _check(self, request: Request) -> None:
        if not request.speak:
            raise InputError(f"{self.name} always speaks; leave out --no-speak")
        if request.temperature is not None:
            self._warn_of_temperature()

    def _attempt(self, request: Request) -> Answer:
        clip = Clip.of(request.messages[-1].parts[-1])
        # The reply has a limit of its own, so --timeout is left for a session that does not start.
        seconds = self._connection.timeout + clip.seconds + self._limit + CLOSING_SECONDS
        return self._awaited(self._converse(request, clip), seconds)

    async def _converse(self, request: Request, clip: Clip) -> Answer:
        asked, billed = self._with_extras(self._session(request)), None
        async with self._client.connect(websocket_connection_options=SOCKET_OPTIONS) as connection:
            events = Events(connection)
            await events.send("session.start", session=asked)
            started = await asyncio.wait_for(events.until("session.started"), self._connection.timeout)
            audio = _format_of(started.get("session") or {}, asked)
            pcm = await asyncio.to_thread(pcm_of, clip, audio.rate)
            heard = Heard(self._quiet, self._limit, audio.rate)
            listening = asyncio.create_task(_listen(events, audio, heard))
            try:
                await _play(events, pcm, audio, heard, listening)
                if listening.done():
                    reason = listening.result()["reason"]
                    kind: Kind = "unfit" if reason == "content" else "passing"
                    raise Fault(kind, f"the session was closed before the reply was over ({reason})")
                if heard.on_hold:
                    raise Fault("unfit", "it delegated the question, and never gave the answer")
                if not (speech := clip_of(heard.speech(), audio.rate)):
                    raise Fault("unfit", "it gave no speech in reply to the user")
                answer = Answer(heard.text, speech, cut_short=heard.cut_short, latency=heard.latency())
                await events.send("session.close")
                with suppress(Exception):
                    billed = float((await asyncio.wait_for(listening, CLOSING_SECONDS))["usage"]["seconds"])
            finally:
                listening.cancel()
        return replace(answer, seconds=billed)

    def _session(self, request: Request) -> dict[str, Any]:
        instructions, (*history, _) = instructions_and_turns(request.messages)
        audio: dict[str, Any] = {"format": {"type": "audio/pcm", "rate": PCM_RATE}}
        if self._connection.voice:
            audio["output"] = {"voice": self._connection.voice}
        written = {"user": "input_text", "assistant": "output_text"}
        turns = [
            {"type": "message", "role": t.role, "content": [{"type": written[t.role], "text": text_of(t)}]}
            for t in history
        ]
        return {"model": self._model, "instructions": instructions, "audio": audio} | (
            {"input": turns} if turns else {}
        )


def _format_of(*sessions: dict[str, Any]) -> AudioFormat:
    """That of the first to state one. It holds in both directions."""
    stated = ((session.get("audio") or {}).get("format") for session in sessions)
    return AudioFormat.named(next(filter(None, stated), None))


async def _play(
    events: Events, pcm: bytes, audio: AudioFormat, heard: Heard, listening: asyncio.Task[Any]
) -> None:
    """As a microphone would, each frame once it is over."""
    frames = pieces(pcm, audio.rate, FRAME_SECONDS) or [bytes(2)]
    silent_end = (len(pcm) // 2 - sound_in(pcm, audio.rate).stop) / audio.rate
    due, silence = time.monotonic(), bytes(2 * round(FRAME_SECONDS * audio.rate))
    for number, frame in enumerate(chain(frames, repeat(silence)), 1):
        due += len(frame) / 2 / audio.rate
        await asyncio.sleep(due - time.monotonic())
        if listening.done() or heard.is_over(time.monotonic()):
            return
        if number == len(frames):
            heard.user_finished(time.monotonic(), silent_end)
        await events.send("session.input_audio.append", audio=base64.b64encode(audio.encoded(frame)).decode())


async def _listen(events: Events, audio: AudioFormat, heard: Heard) -> dict[str, Any]:
    while (event := await events.next())["type"] != "session.closed":
        if event["type"] == "session.output_audio.delta":
            heard.audio(audio.decoded(base64.b64decode(event["delta"])), time.monotonic())
        elif event["type"] == "session.output_transcript.delta":
            heard.words(event["delta"], time.monotonic())
        elif event["type"] == "session.delegation.created":
            if (event.get("delegation") or {}).get("target") not in ("responses", "decisions"):
                raise Fault("unfit", f"it delegated the question in place of answering; {_DELEGATE}")
            heard.delegated()
        elif event["type"] in ("response.event", "decision.event"):
            if (kind := event["event"].get("type")) in ("response.failed", "response.incomplete", "error"):
                raise Fault("passing", f"the model to which it delegated sent {kind}")
            if kind in ("response.completed", "decision.completed"):
                heard.result_came(time.monotonic())
    return event
