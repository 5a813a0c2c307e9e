"""How OpenAI-compatible servers differ, and the request that each one takes."""

from __future__ import annotations

import base64
import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from aeq_bench_dataset.errors import InputError
from aeq_bench_dataset.files.audio import SPEECH_RATE, Clip, pcm_wav

from .conversation import clips_in, text_of, under_qwen_speaking_prompt
from .endpoint import GOOGLE, OPENAI, within
from .protocol import Message, Request

# Audio that tells a model nothing, for one that takes no request without some. OpenAI's minimum is 0.1 s.
_SILENCE = Clip(pcm_wav(np.zeros(SPEECH_RATE // 2, np.float32), SPEECH_RATE))
# DashScope takes seeds below this; the others take more.
_SEEDS = 2**31
# Speech counts against OpenAI's limit on tokens, at several times the tokens of its words.
SPEECH_ALLOWANCE = 8


@dataclass(frozen=True)
class Dialect:
    name: str
    stream: bool = False
    streams_speech: bool = False  # it gives speech only in a stream
    audio_prefix: str = ""  # before the base64 of a clip
    limit_field: str = "max_tokens"
    speech_allowance: int = 1  # how many times the limit on words a spoken answer gets
    can_speak: bool = True
    voice_field: str | None = None  # where the voice is named besides `audio.voice`
    streamed_format: str = "pcm16"
    states_modalities: bool = False  # it speaks unless it is told not to
    needs_audio: bool = False
    takes_temperature: bool = True
    takes_seed: bool = True
    steady_fingerprint: bool = True  # OpenAI's `system_fingerprint` differs between the machines of one model


DIALECTS = {
    dialect.name: dialect
    for dialect in (
        Dialect("generic"),
        Dialect(
            "openai",
            limit_field="max_completion_tokens",
            speech_allowance=SPEECH_ALLOWANCE,
            steady_fingerprint=False,
        ),
        Dialect(
            "openrouter", speech_allowance=SPEECH_ALLOWANCE, streams_speech=True, steady_fingerprint=False
        ),
        Dialect("gemini", takes_seed=False),
        Dialect("vllm", can_speak=False),
        Dialect("llama.cpp", can_speak=False),
        Dialect("vllm-omni", voice_field="speaker", streamed_format="wav", states_modalities=True),
        Dialect("dashscope", stream=True, audio_prefix="data:;base64,", streamed_format="wav"),
    )
}
_DOMAINS = {
    **dict.fromkeys(OPENAI.domains, "openai"),
    **dict.fromkeys(GOOGLE.domains, "gemini"),
    "openrouter.ai": "openrouter",
    "aliyuncs.com": "dashscope",
}

# Refusals that say what to send instead. They depend on the model, or on what stands behind a proxy.
_REMEDIES: tuple[tuple[str, dict[str, Any]], ...] = (
    (r"input content or output modality contain audio", {"needs_audio": True}),
    (r"use .?max_completion_tokens", {"limit_field": "max_completion_tokens"}),
    (r"(unknown|unrecognized|unsupported|extra).{0,40}\bseed\b", {"takes_seed": False}),
    (r"(unknown|unrecognized|extra).{0,40}max_completion_tokens", {"limit_field": "max_tokens"}),
    (r"unsupported (value|parameter): .?temperature", {"takes_temperature": False}),
    (r"requires? stream|stream\b.{0,30}\b(must|required)|must\b.{0,30}\bstream", {"stream": True}),
    (r"only supports? stream", {"stream": True, "streamed_format": "wav"}),
    (r"supported values are: .?pcm16", {"streamed_format": "pcm16"}),
    (r"URL does not appear to be valid|data.UR[LI]", {"audio_prefix": "data:;base64,"}),
)


def dialect_for(name: str | None, host: str) -> Dialect:
    if name is None:
        name = next((name for domain, name in _DOMAINS.items() if within(host, domain)), "generic")
    if name.lower() not in DIALECTS:
        raise InputError(f"there is no dialect {name!r}; use one of {', '.join(DIALECTS)}")
    return DIALECTS[name.lower()]


def mended(dialect: Dialect, refusal: str) -> Dialect:
    """The dialect with the change that a server's refusal asks for, if it asks for one."""
    for pattern, change in _REMEDIES:
        if re.search(pattern, refusal, re.IGNORECASE):
            dialect = replace(dialect, **change)
    return dialect


def body_of(dialect: Dialect, model: str, request: Request, voice: str | None) -> dict[str, Any]:
    """The JSON of a chat completion request."""
    messages = request.messages
    if request.speak and re.search(r"qwen2[._]5-omni", model, re.IGNORECASE):
        messages = under_qwen_speaking_prompt(messages)
    if dialect.needs_audio and not request.speak and not clips_in(messages):
        *earlier, last = messages
        note = "The clip below is silent and carries no meaning. Go by the text alone."
        messages = (*earlier, Message(last.role, (*last.parts, note, _SILENCE)))

    body: dict[str, Any] = {
        "model": model,
        "messages": [{"role": message.role, "content": _content(message, dialect)} for message in messages],
        dialect.limit_field: request.max_tokens * (dialect.speech_allowance if request.speak else 1),
    }
    if dialect.takes_seed:
        body["seed"] = request.seed % _SEEDS
    if dialect.takes_temperature and request.temperature is not None:
        body["temperature"] = request.temperature
    if stream := dialect.stream or (dialect.streams_speech and request.speak):
        body |= {"stream": True, "stream_options": {"include_usage": True}}
    if request.speak:
        body["modalities"] = ["text", "audio"]
        body["audio"] = {"voice": voice, "format": dialect.streamed_format if stream else "wav"}
        if dialect.voice_field:
            body[dialect.voice_field] = voice
    elif dialect.states_modalities:
        body["modalities"] = ["text"]
    return body


def _content(message: Message, dialect: Dialect) -> str | list[dict[str, Any]]:
    if not clips_in([message]):
        return text_of(message)
    return [_part(part, dialect) for part in message.parts if part != ""]


def _part(part: str | Clip, dialect: Dialect) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    data = base64.b64encode(pcm_wav(part.samples(), SPEECH_RATE)).decode()
    return {"type": "input_audio", "input_audio": {"data": dialect.audio_prefix + data, "format": "wav"}}
