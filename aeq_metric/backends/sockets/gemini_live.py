"""`gemini-live:MODEL`: Gemini Live, with a session for each request and activity detection off."""

from __future__ import annotations

import importlib.util
import re
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from websockets import ConnectionClosed

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import SPEECH_RATE, Clip, pcm_wav

from ...runtime.measures import Latency, Stopwatch
from ..conversation import instructions_and_turns
from ..endpoint import GOOGLE
from ..faults import TEXT_ONLY, Fault, Reported, fault_of, tool_called
from ..limits import check_size
from ..pcm import PCM_RATE, clip_of, pcm_of, pieces
from ..protocol import Answer, Connection, Message, Request
from ..remote import RemoteModel

APPEND_SECONDS = 1.0
# The code with which the socket is closed on a request that the model does not take.
INVALID = 1007


class GeminiLiveModel(RemoteModel):
    vendor = GOOGLE

    def __init__(self, spec: str, connection: Connection) -> None:
        super().__init__(spec, connection)
        if not (importlib.util.find_spec("google") and importlib.util.find_spec("google.genai")):
            raise InputError(f'{self.name} needs google-genai: pip install ".[gemini]"')
        if urlsplit(self.endpoint.url).scheme != "https":
            raise InputError("Google's SDK opens its socket over TLS only; give an https:// --base-url")

    @cached_property
    def _client(self) -> Any:
        key = self.endpoint.key
        from google import genai

        url, _, version = (whole := self.endpoint.url.rstrip("/")).rpartition("/")
        versioned = re.fullmatch(r"v\d\w*", version)
        where = {"base_url": url, "api_version": version} if versioned else {"base_url": whole}
        return genai.Client(vertexai=False, api_key=key or "none", http_options=where)

    def _attempt(self, request: Request) -> Answer:
        instructions, (*history, user) = instructions_and_turns(request.messages)
        config = self._config(request, instructions, bool(history))
        turns, pcm = [_content(turn) for turn in history], pcm_of(Clip.of(user.parts[-1]), SPEECH_RATE)
        try:
            return self._awaited(self._converse(config, turns, pcm))
        except Fault as fault:
            if fault.kind != "refused" or request.speak:
                raise
            remedy = "native-audio models always speak, so leave out --no-speak and score with --text-only"
            raise Fault("fatal", fault.reason, remedy) from None

    def _config(self, request: Request, instructions: str, has_history: bool) -> Any:
        from google.genai import types
        from pydantic import ValidationError

        config: dict[str, Any] = {
            "response_modalities": ["AUDIO" if request.speak else "TEXT"],
            "system_instruction": instructions or None,
            "temperature": request.temperature,
            "realtime_input_config": {"automatic_activity_detection": {"disabled": True}},
        }
        if request.speak:
            config["output_audio_transcription"] = {}
        if request.speak and (voice := self._connection.voice):
            config["speech_config"] = {"voice_config": {"prebuilt_voice_config": {"voice_name": voice}}}
        if has_history:
            config["history_config"] = {"initial_history_in_client_content": True}
        try:
            return types.LiveConnectConfig.model_validate(self._with_extras(config))
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            raise InputError(
                f"--extra-body does not fit LiveConnectConfig: {where}: {first['msg']}"
            ) from None

    async def _converse(self, config: Any, history: list[Any], pcm: bytes) -> Answer:
        async with self._client.aio.live.connect(model=self._model, config=config) as session:
            watch = Stopwatch()
            try:
                if history:
                    await session.send_client_content(turns=history, turn_complete=True)
                await session.send_realtime_input(activity_start={})
                for piece in pieces(pcm, SPEECH_RATE, APPEND_SECONDS):
                    audio = {"data": piece, "mime_type": f"audio/pcm;rate={SPEECH_RATE}"}
                    await session.send_realtime_input(audio=audio)
                watch.restart()
                await session.send_realtime_input(activity_end={})
            except ConnectionClosed:
                pass  # reading gives the server's reason
            return await _turn(session, watch)

    def _fault_of(self, error: Exception) -> Fault:
        from google.genai.errors import APIError

        if not isinstance(error, APIError):
            return fault_of(error)
        # The SDK gives the reason for which a socket was closed as the details of this.
        fault = fault_of(Reported(error.details or "a close of the socket"))
        if error.code == INVALID and fault.kind != "throttled" and fault.remedy in ("", TEXT_ONLY):
            return Fault("refused", fault.reason, "check the model, --voice and --extra-body")
        return fault


def _content(turn: Message) -> dict[str, Any]:
    parts = [
        {"text": part}
        if isinstance(part, str)
        else {"inline_data": {"data": pcm_wav(part.samples(), SPEECH_RATE), "mime_type": "audio/wav"}}
        for part in turn.parts
    ]
    return {"role": "user" if turn.role == "user" else "model", "parts": parts}


async def _turn(session: Any, watch: Stopwatch) -> Answer:
    speech, rate, transcript, text = bytearray(), PCM_RATE, "", ""
    usage: Any = None
    latency: Latency | None = None
    async for message in session.receive():
        usage = message.usage_metadata or usage
        if message.tool_call:
            raise tool_called(next((call.name for call in message.tool_call.function_calls or ()), None))
        if not (content := message.server_content):
            continue
        if content.interrupted:
            raise Fault("passing", "the reply was interrupted")
        if (reason := content.turn_complete_reason) and "UNSPECIFIED" not in reason.name:
            raise Fault("unfit", f"the turn ended as {reason.name}")
        before = len(speech), transcript, text
        transcript += getattr(content.output_transcription, "text", None) or ""
        for part in getattr(content.model_turn, "parts", None) or ():
            text += "" if part.thought else part.text or ""
            if blob := part.inline_data:
                speech += blob.data or b""
                rate = int(named[1]) if (named := re.search(r"rate=(\d+)", blob.mime_type or "")) else rate
        check_size(len(speech) + len(transcript) + len(text))
        # The clock stops at the last output: the turn's end waits until the speech would have been played.
        if (len(speech), transcript, text) != before:
            watch.output()
            latency = watch.latency()
    return Answer(
        text=(transcript if speech else text).strip(),
        audio=clip_of(bytes(speech), rate),
        prompt_tokens=getattr(usage, "prompt_token_count", None) or 0,
        completion_tokens=getattr(usage, "response_token_count", None) or 0,
        latency=latency or watch.latency(),
    )
