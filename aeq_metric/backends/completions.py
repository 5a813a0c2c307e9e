"""A server's completion, whole or streamed and in any dialect, read into an `Answer`."""

from __future__ import annotations

import base64
import json
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any

import numpy as np

from aeq_bench_dataset.files.audio import Clip, pcm_wav

from .protocol import Answer

# Of speech that comes without a header: OpenAI's `pcm16`, and all that DashScope streams.
PCM_RATE = 24_000
_CONTAINERS = (b"RIFF", b"fLaC", b"OggS", b"ID3")


class Broken(Exception):
    """What came is not a whole completion."""


@dataclass
class Completion:
    model: str = ""
    content: str = ""
    transcript: str = ""
    speech: list[str] = field(default_factory=list)  # base64, piece by piece
    finish_reasons: set[str] = field(default_factory=set)
    usage: dict[str, Any] = field(default_factory=dict)

    def add(self, chunk: Any) -> None:
        if not isinstance(chunk, dict) or chunk.get("error") or chunk.get("object") == "error":
            raise Broken(f"it sent {reason_in(chunk)}")
        self.model = chunk.get("model") or self.model
        self.usage = chunk.get("usage") or self.usage
        # Every choice is read, since vLLM-Omni puts the speech in a second one.
        for choice in chunk.get("choices") or ():
            message = choice.get("message") or choice.get("delta") or {}
            content = message.get("content") or message.get("refusal") or ""
            if isinstance(content, list):
                content = "".join(part.get("text") or "" for part in content)
            audio = message.get("audio") or {}
            if chunk.get("modality") == "audio":  # vLLM-Omni streams speech as content
                self.speech.append(content)
            else:
                self.content += content
            self.transcript += audio.get("transcript") or ""
            self.speech.append(audio.get("data") or "")
            if choice.get("finish_reason"):
                self.finish_reasons.add(choice["finish_reason"])

    def answer(self) -> Answer:
        return Answer(
            text=(self.transcript or self.content).strip(),
            audio=_clip([piece for piece in self.speech if piece]),
            prompt_tokens=int(self.usage.get("prompt_tokens") or 0),
            completion_tokens=int(self.usage.get("completion_tokens") or 0),
            cut_short="length" in self.finish_reasons,
        )


def read_whole(body: bytes) -> Completion:
    try:
        parsed = json.loads(body)
    except ValueError:
        raise Broken(f"it sent no JSON but {body.decode(errors='replace')!r}") from None
    completion = Completion()
    completion.add(parsed)
    if not parsed.get("choices"):
        raise Broken("it sent no choices")
    return completion


def read_stream(lines: Iterable[str], *, speech: bool) -> Completion:
    """From server-sent events. The client's own reader would not tell a cut stream from a whole one."""
    completion = Completion()
    for line in lines:
        if line.startswith("data:") and (data := line.removeprefix("data:").strip()):
            if data == "[DONE]":
                return completion
            completion.add(json.loads(data))
    # Some servers send no [DONE]. With speech a finish reason proves nothing: the words finish first.
    if speech or not completion.finish_reasons:
        raise Broken("the stream was cut before its end")
    return completion


def reason_in(body: Any) -> str:
    """The message in an error's body, however it is nested."""
    while isinstance(body, dict) and (
        inner := body.get("error") or body.get("message") or body.get("detail")
    ):
        body = inner
    return " ".join(str(body).split())


def _clip(pieces: list[str]) -> Clip | None:
    # A piece may be padded base64 of its own, or a slice of one long string.
    data = b"".join(base64.b64decode(f"{run}==") for run in "".join(pieces).split("=") if run)
    if not data:
        return None
    if not data.startswith(_CONTAINERS):
        return Clip(pcm_wav(np.frombuffer(data[: len(data) // 2 * 2], "<i2") / np.float32(2**15), PCM_RATE))
    # vLLM-Omni streams a whole WAV file per piece; joined as they are, only the first would be heard.
    starts = [header.start() for header in re.finditer(rb"RIFF.{4}WAVE", data, re.DOTALL)]
    if len(starts) < 2:
        return Clip(data)
    files = [Clip(data[start:end]).decode() for start, end in pairwise([*starts, len(data)])]
    return Clip(pcm_wav(np.concatenate([samples for samples, _ in files]), files[0][1]))
