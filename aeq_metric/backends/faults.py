"""What a failed request means: stop everything, give up on this one, or try it again."""

from __future__ import annotations

import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from ..runtime.concurrency import TimedOut

Kind = Literal[
    "fatal",  # every request would fail so
    "unfit",  # this request is too long or was filtered, or its answer is of no use
    "refused",  # the server objects, and does not say whether to this request or to all
    "unreachable",
    "throttled",
    "passing",
]

_UNFIT = r"context.{0,3}(length|size|window)|too (long|large)|maximum.{0,20}length|filter|policy|inspection"
_THROTTLED = r"rate.?limit|resource.?exhausted|quota|too many"
_NO_CREDIT = r"insufficient_quota|credit.balance|billing_hard_limit"
# DashScope says `insufficient_quota` of its limit per minute, and links to its own help.
_DASHSCOPE = r"aliyun\.com|alibabacloud\.com|Throttling\.|Allocated quota exceeded"
_NO_FREE_CREDIT = r"arrearage|free allocated quota|FreeTierOnly"
_CREDIT = "check the account's credit"
KEY, ACCESS = "check the key", "check that the key may use this model"
TEXT_ONLY = (
    "if it cannot hear, it cannot be the system under test; as a judge, write openai:MODEL,text-only "
    "and another judge takes delivery"
)
# Matched against the server's code and message whatever the status: llama.cpp says the first with a 500.
_FATAL = {
    r"audio.{0,20}(not supported|unsupported)|(not support|that support|unsupported).{0,12}audio(?![.\w]\w)"
    r"|not a multimodal model|either text or image_url|at most 0 audio": TEXT_ONLY,
    r"at most \d+ audio": "let the server take more clips in a request, or send no examples or spoken history",
    r"model_not_found|models?\b.{0,200}(not found|does not exist)|(invalid|unknown) model|is pinned to": (
        "check the model's name"
    ),
    r"api.?key": KEY,
    r"(audio|output)\.voice|(invalid|unknown|unsupported) (voice|speaker)|voice.{0,40}not available": (
        "check --voice"
    ),
}
_FATAL_STATUS = {
    401: KEY,
    402: _CREDIT,
    403: ACCESS,
    404: "check the model's name and the address, which usually ends in /v1",
    405: "check the address, which usually ends in /v1",
}


@dataclass(eq=False)
class Fault(Exception):
    kind: Kind
    reason: str
    remedy: str = ""
    wait: float | None = None  # seconds, where the server asked for them


def tool_called(name: str | None) -> Fault:
    """Whatever was said beside the call only holds the line: the reply would follow the tool's result."""
    return Fault("unfit", f"it called a tool{f' ({name})' if name else ''} in place of answering")


@dataclass(eq=False)
class Reported(Exception):
    """An error that came in place of an answer, after the server had taken the request."""

    body: Any


def fault_of(error: Exception, *, dashscope: bool = False) -> Fault:
    # Mostly by name: each SDK has classes of its own, and their HTTP library differs between versions.
    cause: Any = error.__cause__ if type(error).__name__.startswith("API") and error.__cause__ else error
    name = type(cause).__name__
    if isinstance(cause, Fault):
        return cause
    if isinstance(error, Reported):
        codes = [layer.get("code") for layer in _layers(error.body) if isinstance(layer, dict)]
        # OpenRouter, vLLM and llama.cpp put the status here once they have sent a 200.
        stated = next((code for code in codes if isinstance(code, int) and 400 <= code < 600), 0)
        return _of_status(stated, error.body, {}, dashscope)
    if status := getattr(getattr(error, "response", None), "status_code", None):
        refusal: Any = error
        body = refusal.body if hasattr(refusal, "body") else refusal.response.body.decode(errors="replace")
        return _of_status(status, body, refusal.response.headers, dashscope)
    if isinstance(error, TimedOut) or ("Timeout" in name and name != "ConnectTimeout"):
        return Fault("passing", "it timed out")
    if name in ("ConnectError", "ConnectTimeout") or (
        isinstance(cause, OSError) and not isinstance(cause, (ConnectionResetError, BrokenPipeError))
    ):
        return Fault("unreachable", f"no connection ({cause})", "check the address, and that the server runs")
    return Fault("passing", f"the answer was cut or damaged ({name}: {cause})")


def _of_status(status: int, body: Any, headers: Mapping[str, str], dashscope: bool) -> Fault:
    """A status of 0 is an error that states none, as on a socket."""
    layers = list(_layers(body))
    message = " ".join(str(layers[-1]).split())
    reason = f"HTTP {status}: {message}" if status else f"it sent {message}"
    fields = [layer for layer in layers if isinstance(layer, dict)]
    codes = [layer.get(key) for layer in fields for key in ("code", "type", "param", "status")]
    said = " ".join([message, *(str(code) for code in codes if code)])

    def says(pattern: str) -> bool:
        return re.search(pattern, said, re.IGNORECASE) is not None

    if says(_NO_FREE_CREDIT) or (says(_NO_CREDIT) and not dashscope and not says(_DASHSCOPE)):
        return Fault("fatal", reason, _CREDIT)
    if status == 429 or (not status and says(_THROTTLED)):
        return Fault("throttled", reason, wait=retry_after(headers, said))
    if status in _FATAL_STATUS:
        return Fault("fatal", reason, _FATAL_STATUS[status])
    remedy = next((remedy for pattern, remedy in _FATAL.items() if says(pattern)), None)
    if remedy and (status < 500 or remedy is TEXT_ONLY):
        return Fault("fatal", reason, remedy)
    if status >= 500 or status in (408, 409):
        return Fault("passing", reason, wait=retry_after(headers))
    if status == 413 or says(_UNFIT):
        return Fault("unfit", reason)
    if not status:
        return Fault("unfit" if says("invalid.(request|argument)") else "passing", reason)
    return Fault("refused", reason, "check the model, --dialect and --extra-body")


def _layers(body: Any) -> Iterator[Any]:
    """Gemini wraps an error in a list, and OpenRouter holds the provider's as text in `metadata.raw`."""
    if isinstance(body, str) and body.lstrip().startswith(("{", "[")):
        with suppress(ValueError):
            body = json.loads(body)
    yield body
    if isinstance(body, list) and body:
        yield from _layers(body[0])
    elif isinstance(body, dict):
        raw = metadata.get("raw") if isinstance(metadata := body.get("metadata"), dict) else None
        if inner := raw or body.get("error") or body.get("message") or body.get("detail"):
            yield from _layers(inner)


def retry_after(headers: Mapping[str, str], message: str = "") -> float | None:
    """The wait that a response asks for: as milliseconds, seconds or a date, or else in its message."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if (value := headers.get(name)) is None:
            continue
        try:
            seconds = float(value) * unit
        except ValueError:
            try:
                seconds = parsedate_to_datetime(value).timestamp() - time.time()
            except (ValueError, OverflowError):
                continue
        if not math.isnan(seconds):
            return max(seconds, 0.0)
    asked = re.search(r"(?:retry|try again) in (\d+(?:\.\d+)?)s\b", message)
    return float(asked[1]) if asked else None
