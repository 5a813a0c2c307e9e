"""A server's completion, whole or streamed and in any dialect, read into an `Answer`."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import AsyncIterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from aeq_bench_dataset.files.audio import Clip, pcm_wav

from ..runtime.measures import Latency, Stopwatch
from .faults import Fault, Reported, tool_called
from .pcm import clip_of
from .protocol import Answer

_CONTAINERS = (b"RIFF", b"fLaC", b"OggS", b"ID3")
# Finish reasons of a generation that broke off, as OpenRouter's "error" and vLLM's "abort".
_BROKE_OFF = re.compile(r"error|abort|cancel|fail|time.?out|insufficient", re.IGNORECASE)
_WITHHELD = re.compile(r"content_filter|safety|sensitive|recitation|prohibited", re.IGNORECASE)


@dataclass
class Completion:
    model: str = ""
    fingerprint: str = ""
    content: str = ""
    transcript: str = ""
    reasoned: bool = False
    tools: list[str] = field(default_factory=list)  # by name, which a stream's later pieces lack
    speech: list[str] = field(default_factory=list)  # base64, piece by piece
    finish_reasons: set[str] = field(default_factory=set)
    usage: dict[str, Any] = field(default_factory=dict)
    latency: Latency | None = None

    @property
    def has_output(self) -> bool:
        return bool(self.speech or self.transcript.strip() or self.content.strip())

    def add(self, chunk: Any) -> None:
        if not isinstance(chunk, dict) or chunk.get("error") or chunk.get("object") == "error":
            raise Reported(chunk)
        self.model = chunk.get("model") or self.model
        self.fingerprint = chunk.get("system_fingerprint") or self.fingerprint
        self.usage = chunk.get("usage") or self.usage
        # Every choice is read, since vLLM-Omni puts the speech in a second one.
        for choice in chunk.get("choices") or ():
            if choice.get("error"):
                raise Reported(choice)
            message = choice.get("message") or choice.get("delta") or {}
            content = message.get("content") or message.get("refusal") or ""
            if isinstance(content, list):
                content = "".join(part.get("text") or "" for part in content)
            audio = message.get("audio") or {}
            spoken = chunk.get("modality") == "audio"  # vLLM-Omni streams speech as content
            self.content += "" if spoken else content
            self.speech += filter(None, (content if spoken else "", audio.get("data")))
            self.transcript += audio.get("transcript") or ""
            self.reasoned |= bool(message.get("reasoning_content") or message.get("reasoning"))
            calls = [call.get("function") or {} for call in message.get("tool_calls") or ()]
            calls += filter(None, [message.get("function_call")])
            self.tools += [call.get("name") or "" for call in calls]
            if choice.get("finish_reason"):
                self.finish_reasons.add(str(choice["finish_reason"]))

    def answer(self) -> Answer:
        """It raises a `Fault` for what only looks like an answer."""
        for reason in sorted(self.finish_reasons):
            if _WITHHELD.search(reason):
                raise Fault("unfit", "its content filter withheld the answer")
            if _BROKE_OFF.search(reason):
                raise Fault("passing", f"the answer broke off, with the finish reason {reason!r}")
        if self.tools or self.finish_reasons & {"tool_calls", "function_call"}:
            raise tool_called(next(iter(self.tools), None))
        if not (self.has_output or self.finish_reasons or self.reasoned):
            raise Fault("passing", "it sent an empty answer with no finish reason")
        return Answer(
            text=(self.transcript or self.content).strip(),
            audio=_clip(self.speech),
            prompt_tokens=int(self.usage.get("prompt_tokens") or 0),
            completion_tokens=int(self.usage.get("completion_tokens") or 0),
            cut_short=any(reason.lower() in ("length", "max_tokens") for reason in self.finish_reasons),
            only_reasoning=self.reasoned and not self.has_output,
            latency=self.latency,
        )


def read_whole(body: bytes, latency: Latency | None = None) -> Completion:
    try:
        parsed = json.loads(body)
    except ValueError:
        raise Fault("passing", f"it sent no JSON but {body.decode(errors='replace')!r}") from None
    completion = Completion(latency=latency)
    completion.add(parsed)
    if not parsed.get("choices"):
        raise Fault("passing", "it sent no choices")
    return completion


async def read_stream(lines: AsyncIterable[str], watch: Stopwatch, *, speech: bool) -> Completion:
    """From server-sent events. The client's own reader would not tell a cut stream from a whole one."""
    completion, done = Completion(), False
    async for line in lines:
        if line.startswith("data:") and (data := line.removeprefix("data:").strip()):
            if done := data == "[DONE]":
                break
            completion.add(json.loads(data))
            if completion.has_output:
                watch.output()
    # Some servers send no [DONE]. With speech a finish reason proves nothing: the words finish first.
    if not done and (speech or not completion.finish_reasons):
        raise Fault("passing", "the stream was cut before its end")
    completion.latency = watch.latency()
    return completion


def _clip(pieces: list[str]) -> Clip | None:
    # A piece may be padded base64 of its own, or a slice of one long string.
    data = b"".join(base64.b64decode(f"{run}==") for run in "".join(pieces).split("=") if run)
    if not data.startswith(_CONTAINERS):
        return clip_of(data)
    # vLLM-Omni streams a whole WAV file per piece; joined as they are, only the first would be heard.
    starts = [header.start() for header in re.finditer(rb"RIFF.{4}WAVE", data, re.DOTALL)]
    if len(starts) < 2:
        return Clip(data)
    files = [Clip(data[start:end]).decode() for start, end in pairwise([*starts, len(data)])]
    return Clip(pcm_wav(np.concatenate([samples for samples, _ in files]), files[0][1]))
