"""What a failed request means: stop everything, give up on this one, or try it again."""

from __future__ import annotations

import math
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from typing import Literal

from .completions import Broken, reason_in

Kind = Literal[
    "fatal",  # every request would fail so
    "unfit",  # this request is too long, or was filtered
    "refused",  # the server objects, and does not say whether to this request or to all
    "unreachable",
    "passing",
]

_UNFIT = r"context.{0,3}(length|size|window)|too (long|large)|maximum.{0,20}length|filter|policy|inspection"
TEXT_ONLY = (
    "if it cannot hear, it cannot be the system under test; as a judge, write openai:MODEL,text-only "
    "and another judge takes delivery"
)
# Matched against the server's code and message whatever the status: llama.cpp says the first with a 500.
_FATAL = {
    r"audio.{0,20}(not supported|unsupported)|(not support|that support|unsupported).{0,12}audio(?![.\w]\w)"
    r"|not a multimodal model|either text or image_url|at most 0 audio": TEXT_ONLY,
    r"at most \d+ audio": "let the server take more clips in a request, or send no examples",
    r"insufficient_quota|arrearage": "check the account's credit",
    r"model_not_found|model\b.{0,200}(not found|does not exist)|(invalid|unknown) model|is pinned to": (
        "check the model's name"
    ),
    r"api.?key": "check the key",
    r"audio\.voice|(invalid|unknown|unsupported) (voice|speaker)": "check --voice",
}
_FATAL_STATUS = {
    401: "check the key",
    402: "check the account's credit",
    403: "check that the key may use this model",
    404: "check the model's name and the address, which usually ends in /v1",
    405: "check the address, which usually ends in /v1",
}


@dataclass(frozen=True)
class Setback:
    kind: Kind
    reason: str
    remedy: str = ""
    wait: float | None = None  # seconds, where the server asked for them


def setback_of(error: Exception) -> Setback:
    import openai

    if isinstance(error, openai.APIStatusError):
        return _of_status(error.status_code, error.body, error.response.headers)
    if isinstance(error, Broken):
        return Setback("passing", str(error))
    cause = error.__cause__ if isinstance(error, openai.APIConnectionError) and error.__cause__ else error
    # By name, since the HTTP library under the client differs between its versions.
    name = type(cause).__name__
    if name in ("ConnectError", "ConnectTimeout"):
        return Setback(
            "unreachable", f"no connection ({cause})", "check the address, and that the server runs"
        )
    if "Timeout" in name:
        return Setback("passing", "it timed out")
    return Setback("passing", f"the answer was cut or damaged ({name}: {cause})")


def _of_status(status: int, body: object, headers: Mapping[str, str]) -> Setback:
    reason = f"HTTP {status}: {reason_in(body)}"
    details = body if isinstance(body, dict) else {}
    said = f"{reason} {details.get('code')} {details.get('param')}"
    if status == 429 and "insufficient_quota" not in said:
        return Setback("passing", reason, wait=retry_after(headers))
    if status in _FATAL_STATUS:
        return Setback("fatal", reason, _FATAL_STATUS[status])
    for pattern, remedy in _FATAL.items():
        if (status < 500 or remedy is TEXT_ONLY) and re.search(pattern, said, re.IGNORECASE):
            return Setback("fatal", reason, remedy)
    if status >= 500 or status in (408, 409):
        return Setback("passing", reason, wait=retry_after(headers))
    if status == 413 or re.search(_UNFIT, said, re.IGNORECASE):
        return Setback("unfit", reason)
    return Setback("refused", reason, "check the model and --dialect")


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The wait that a response asks for, as milliseconds, seconds or a date."""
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
    return None
